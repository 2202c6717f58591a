//! A write: lock, plan, gate, then preview or apply.

use std::sync::Arc;

use audit::Approval;
use commands::{Options, Placeholders, Plan, Planner, Preview, Site, Tool, Write, storage};
use model::{Change, DeniedBy, Module, Op, Outcome, lock};
use serde_json::{Map, Value, json};

use crate::{
    Consent, Question, Scopes, Writes,
    account::{Account, Reply, Stop},
    engine::Core,
    executor::{Executor, Report},
    locks::{Claim, Held},
    pipeline::{in_time, open_site},
    target::Console,
};

/// An answer has a limited size, and its words must leave room for the exact fields.
pub(crate) const MOST_OBJECTS_IN_WORDS: usize = 50;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode<'a> {
    Preview,
    /// A preview in place of an apply, since the person must approve and the client cannot ask.
    PreviewUnasked,
    /// A preview of exactly what would be applied, to put to the person.
    Ask,
    Apply,
    /// An apply of the plan with this digest and no other.
    ApplyApproved(&'a str),
}

impl Mode<'_> {
    pub fn is_asked_to_apply(writes: Writes, options: &Options) -> bool {
        options.applies().unwrap_or(writes == Writes::Bypass)
    }

    fn applies(self) -> bool {
        matches!(self, Self::Apply | Self::ApplyApproved(_))
    }
}

/// What an apply has once it is planned under its locks.
struct Locked {
    held: Held,
    /// The view that it was planned on.
    view: Site,
    site_id: Option<String>,
}

impl Core {
    /// A write by an assistant, which the write mode binds.
    pub(crate) async fn write_for_assistant(
        &self,
        console: &Console,
        scopes: &Scopes,
        options: &Options,
        consent: &Consent,
        write: Arc<Write>,
        account: &mut Account,
    ) -> Result<Reply, Stop> {
        console.admit_scopes(scopes, None)?;
        console.admit_writes()?;
        let writes = console.settings.writes;
        let mode = match (writes, consent) {
            _ if !Mode::is_asked_to_apply(writes, options) => Mode::Preview,
            (Writes::Preview, _) => {
                let message = "this server only previews (MCP_UNIFI_WRITES=preview). Preview the change, and the person \
                               applies it with `unifi-replay --apply --session last`.";
                return Err(Stop::denied(DeniedBy::Policy, message));
            }
            (Writes::Approve, Consent::CannotAsk) => Mode::PreviewUnasked,
            (Writes::Approve, Consent::CanAsk) => Mode::Ask,
            (Writes::Approve, Consent::Granted { plan }) => Mode::ApplyApproved(plan),
            (Writes::Approve, Consent::Declined { plan }) => {
                (account.record.approval, account.record.plan) = (Some(Approval::Declined), Some(plan.clone()));
                let message = "the person declined. If this client declines without asking, set MCP_UNIFI_WRITES=preview \
                               and apply plans with `unifi-replay --apply`.";
                return Err(Stop::denied(DeniedBy::Approval, message));
            }
            _ => Mode::Apply,
        };
        self.write(console, scopes, options, mode, write, account).await
    }

    pub(crate) async fn write(
        &self,
        console: &Console,
        scopes: &Scopes,
        options: &Options,
        mode: Mode<'_>,
        write: Arc<Write>,
        account: &mut Account,
    ) -> Result<Reply, Stop> {
        let _permit = console.enter()?;
        account.record.dry_run = !mode.applies();
        let tool = Tool::named(&account.record.tool).ok();
        let module = module_of(&write, tool);
        let site = in_time(open_site(console, scopes, module, options.site.as_deref(), account)).await?;
        let place = console.place(&site.slug);
        let call = Preview::new(&account.record.id, &account.record.tool, write.clone());
        let (mut plan, locked) = match mode {
            Mode::Preview if console.settings.writes == Writes::Preview => {
                (in_time(self.plan_on_draft(console, &site, call, account)).await?, None)
            }
            Mode::Preview | Mode::PreviewUnasked | Mode::Ask => {
                (in_time(self.plan_live(console, &site, call, mode != Mode::Ask, account)).await?, None)
            }
            Mode::Apply | Mode::ApplyApproved(_) => {
                let known_id = lock(&console.site_ids).get(&site.slug).cloned();
                let claim = Claim::expected(&write, tool, &account.record.args, &place, known_id);
                let (plan, locked) = in_time(self.plan_under_lock(console, &site, &write, claim)).await?;
                (plan, Some(locked))
            }
        };
        plan.warnings.append(&mut account.warnings);
        let digest = plan.digest(&place, self.log.fingerprinter())?;
        account.name_plan(&plan);
        account.record.plan = Some(digest.clone());
        if !account.record.rollback {
            self.admit_changes(scopes, console, plan.changes(), mode.applies() || mode == Mode::Ask)?;
        }
        if let Mode::ApplyApproved(approved) = mode {
            if approved != digest && !plan.steps.is_empty() {
                let message =
                    "the plan changed after the person approved it. Call again, and they will see the new one.";
                return Err(Stop::denied(DeniedBy::Approval, message));
            }
            account.record.approval = Some(Approval::Granted);
        }
        if plan.steps.is_empty() {
            account.ids = plan.unchanged;
            let summary = "It is already so; nothing to do.";
            let data = json!({"outcome": Outcome::Unchanged, "verified": true, "summary": summary, "changes": [], "warnings": plan.warnings});
            return Ok(Reply::new(Outcome::Unchanged, data));
        }
        if mode != Mode::Preview && options.plan.as_ref().is_some_and(|previewed| previewed.trim() != digest) {
            return Err(Stop::failed(
                "the plan has changed since that preview, so nothing was sent. Preview it again.",
            ));
        }
        let Some(locked) = locked else {
            account.record.site_id = site_id(&site, &plan).await;
            return Ok(self.preview(console, &site, plan, mode, digest));
        };
        account.record.site_id = locked.site_id;
        let recorded = account.record_intent(&self.log, plan).await?;
        let report = Executor::new(&site, &locked.view, console.controller.writer()).run(&recorded).await;
        self.locks.release_after_write(locked.held);
        conclude(&recorded, report, account)
    }

    /// Which locks a write needs is known only once it is planned, so `claim` is a guess. After a wrong one it takes the
    /// right locks, and plans again if another write has ended since it began.
    async fn plan_under_lock(
        &self,
        console: &Console,
        site: &Site,
        write: &Write,
        mut claim: Claim,
    ) -> Result<(Plan, Locked), Stop> {
        let mut held = self.locks.acquire(&claim, Held::default()).await?;
        loop {
            let last_write = self.locks.last_write()?;
            site.reader().refresh();
            let view = site.fresh();
            let mut planner = Planner::new(&view, Placeholders::default(), false);
            write.plan(&mut planner).await?;
            let plan = planner.finish();

            let site_id = site_id(site, &plan).await;
            if let Some(id) = &site_id {
                lock(&console.site_ids).insert(site.slug.clone(), id.clone());
            }

            if claim.extend(site_id.clone(), plan.changes()) {
                held = self.locks.acquire(&claim, held).await?;
                if self.locks.last_write()? != last_write {
                    continue;
                }
            }
            return Ok((plan, Locked { held, view, site_id }));
        }
    }

    fn preview(&self, console: &Console, site: &Site, mut plan: Plan, mode: Mode, digest: String) -> Reply {
        if !self.settings.audit.seal_secrets && plan.changes().any(Change::loses_secret) {
            plan.warnings.push("The log keeps no secrets, so undo will not be able to put the old one back.".into());
        }
        if mode == Mode::PreviewUnasked {
            plan.warnings.push(
                "Not applied: each change needs the person's approval, and this client cannot ask. They can apply it \
                 with `unifi-replay --apply --session last`."
                    .into(),
            );
        }
        let question = (mode == Mode::Ask).then(|| Question {
            plan: digest.clone(),
            message: format!("Apply this on {} ({})?\n\n{}", console.name, site.slug, plan.text(usize::MAX)),
        });
        let mut preview = Map::from_iter([
            ("dry_run".into(), true.into()),
            ("controller".into(), json!(console.name)),
            ("site".into(), json!(site.slug)),
            ("summary".into(), format!("Would {}", plan.summary()).into()),
            ("plan_text".into(), plan.text(MOST_OBJECTS_IN_WORDS).into()),
        ]);
        preview.extend(plan.would());
        if let Some(names) = plan.names() {
            preview.insert("names".into(), names);
        }
        preview.extend([("warnings".into(), json!(plan.warnings)), ("plan".into(), digest.into())]);
        Reply { question, ..Reply::new(Outcome::Previewed, preview.into()) }
    }
}

/// The one module that a write stays within, if it does.
fn module_of(write: &Write, tool: Option<&Tool>) -> Option<Module> {
    let mut modules: Vec<_> = match write.restated() {
        Some(changes) => changes.iter().map(|change| change.kind.spec().module).collect(),
        None => write.members().into_iter().chain(tool).filter_map(|tool| tool.module).collect(),
    };
    modules.dedup();
    modules.pop().filter(|_| modules.is_empty())
}

/// Tells replay whether a target is the very site that was logged. Most objects carry it, which spares a request.
async fn site_id(site: &Site, plan: &Plan) -> Option<String> {
    if !plan.changes().any(|change| change.kind.spec().module == Module::Network) {
        return None;
    }
    let carried = plan.steps.iter().find_map(|step| step.base.as_ref()?.raw()["site_id"].as_str());
    match carried {
        Some(id) => Some(id.into()),
        None => storage::site_id(site).await.ok().flatten(),
    }
}

/// Puts what the executor found into the record and the answer.
fn conclude(plan: &Plan, report: Report, account: &mut Account) -> Result<Reply, Stop> {
    let standing = report.changes.iter().filter(|change| change.stands() && !change.only_marks_place());
    account.ids = standing.map(|change| change.id.clone()).collect();
    account.record.refs = report.refs;
    account.record.changes = report.changes;
    let changes = json!(account.record.changes.iter().map(Change::without_carried).collect::<Vec<_>>());
    account.scrubber.learn(&changes);
    let Some(problem) = report.problem else {
        account.record.verified = Some(report.verified);
        let verb = if plan.changes().all(|change| change.op == Op::Action) { "Sent" } else { "Applied" };
        let warnings: Vec<_> = plan.warnings.iter().chain(&report.warnings).collect();
        let data = json!({
            "outcome": report.outcome, "verified": report.verified, "summary": format!("{verb}: {}", plan.summary()),
            "changes": changes, "warnings": warnings,
        });
        return Ok(Reply { revealed: report.revealed, ..Reply::new(report.outcome, data) });
    };
    // A controller's complaint may quote any value of the object that it was sent.
    for base in plan.steps.iter().filter_map(|step| step.base.as_ref()) {
        account.scrubber.learn(base.raw());
    }
    let mut details = Map::from_iter([("changes".into(), changes)]);
    if plan.steps.len() > 1 {
        let labelled: Vec<_> = plan.labels().into_iter().zip(&account.record.changes).collect();
        let steps = |test: fn(&Change) -> bool| -> Value {
            labelled
                .iter()
                .filter(|(_, change)| test(change) && !change.only_marks_place())
                .map(|(label, _)| label.as_str())
                .collect()
        };
        details.insert("partial".into(), steps(Change::stands));
        details.insert("rolled_back".into(), steps(|change| change.result == Some(model::StepResult::RolledBack)));
    }
    Err(Stop { outcome: report.outcome, details: details.into(), ..Stop::failed(problem) })
}
