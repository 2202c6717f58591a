//! A plan and its run, in words or as JSON lines.

use std::{
    collections::{BTreeMap, HashSet},
    io::{self, BufWriter, Write},
};

use anstyle::{AnsiColor, Style};
use audit::{Record, Scrubber, short_id};
use commands::wording::{Line, Outline, Role, Totals};
use model::{Change, Op, plural, printable};
use replay::{Command, Job, Plan, Problem, Ran, Secrets, Selection, Skip, Tally};
use serde_json::{Value, json};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();

pub struct Printer {
    job: Job,
    json: bool,
}

fn style(role: Role) -> Style {
    match role {
        Role::Title(Op::Create) => AnsiColor::Green.on_default(),
        Role::Title(Op::Update) | Role::Warning => YELLOW,
        Role::Title(Op::Delete) => RED,
        Role::Title(Op::Action) => AnsiColor::Magenta.on_default(),
        Role::Derived => DIM,
        Role::Plain => Style::new(),
    }
}

/// The totals of the commands that `counts` picks. Each site's objects are its own.
fn totals(plans: &[Plan], counts: impl Fn(&Command) -> bool) -> Totals {
    let of_site = |plan: &Plan| {
        let mut outline = Outline::default();
        for command in plan.commands.iter().filter(|command| counts(command)) {
            outline.add(&command.descriptions, &[], None);
        }
        outline.totals()
    };
    plans.iter().map(of_site).sum()
}

impl Printer {
    pub fn new(job: Job, json: bool) -> Self {
        Self { job, json }
    }

    pub fn plans(&self, selection: &Selection, plans: &[Plan], may_write: bool) -> io::Result<()> {
        let mut skipped = selection.skipped.clone();
        plans
            .iter()
            .flat_map(|plan| &plan.skipped)
            .for_each(|(reason, count)| *skipped.entry(*reason).or_default() += count);
        let problems: Vec<_> = selection.problems.iter().chain(plans.iter().flat_map(|plan| &plan.problems)).collect();
        let mut out = BufWriter::new(anstream::stdout());
        if self.json {
            json_lines(plans, &problems, &skipped).iter().try_for_each(|line| writeln!(out, "{line}"))?;
            return out.flush();
        }
        plans.iter().try_for_each(|plan| self.plan(plan, &mut out))?;
        write_problems(plans, &problems, &mut out)?;

        let (writes, previews) = (totals(plans, |command| command.applies), totals(plans, |command| !command.applies));
        if !previews.is_empty() {
            writeln!(out, "{BOLD}Previews: {previews}.{BOLD:#}")?;
        }
        let has_writes = !writes.is_empty();
        let closing = match (self.job, has_writes) {
            _ if selection.is_empty() => "No write in the log matches.".into(),
            (Job::Drift, true) => format!("Drift: {writes}."),
            (_, true) => format!("Plan: {writes}."),
            _ if !problems.is_empty() || !previews.is_empty() => String::new(),
            (Job::Drift, false) if plans.iter().any(|plan| !plan.warnings.is_empty()) => {
                "No drift. What the warnings name was not compared.".into()
            }
            (Job::Drift, false) => "No drift.".into(),
            (_, false) => "Nothing to write.".into(),
        };
        if !closing.is_empty() {
            writeln!(out, "{BOLD}{closing}{BOLD:#}")?;
        }
        if !skipped.is_empty() {
            let reasons: Vec<_> = skipped.iter().map(|(reason, count)| format!("{count} {}", reason.words())).collect();
            writeln!(out, "Skipped: {}.", reasons.join(", "))?;
        }
        match self.job {
            Job::Drift => {}
            _ if !problems.is_empty() => {
                writeln!(out, "{RED}Nothing was written: {}.{RED:#}", plural(problems.len() as u64, "problem"))?
            }
            _ if may_write || !has_writes => {}
            Job::Undo => writeln!(out, "Nothing was written. Add --apply to make these changes.")?,
            Job::Replay => writeln!(out, "Nothing was written: this is a dry run.")?,
        }
        out.flush()
    }

    fn plan(&self, plan: &Plan, out: &mut impl Write) -> io::Result<()> {
        let place = &plan.destination;
        let headings = [
            (
                true,
                if self.job == Job::Drift {
                    format!("To match the log, {place} would need:")
                } else {
                    format!("On {place}:")
                },
            ),
            (false, format!("Previews for {place}, which --apply would write:")),
        ];
        for (applies, heading) in headings {
            let commands: Vec<_> = plan.commands.iter().filter(|command| command.applies == applies).collect();
            let sources: Vec<_> = commands.iter().map(|command| source_of(command)).collect();
            let mut outline = Outline::default();
            for (command, source) in commands.iter().zip(&sources) {
                let warnings = if self.job == Job::Drift { &[][..] } else { &command.warnings };
                outline.add(&command.descriptions, warnings, Some(source));
            }

            let lines = outline.lines(usize::MAX);
            if !lines.is_empty() {
                writeln!(out, "{BOLD}{heading}{BOLD:#}")?;
                lines.iter().try_for_each(|line| write_line(line, out))?;
                writeln!(out)?;
            }
        }

        let mut seen = HashSet::new();
        for warning in plan.warnings.iter().filter(|warning| seen.insert(*warning)) {
            writeln!(out, "{YELLOW}warning:{YELLOW:#} {}", printable(warning))?;
        }
        if seen.is_empty() { Ok(()) } else { writeln!(out) }
    }

    /// In words, only a command that goes wrong gets a line of its own.
    pub fn tells_of(&self, ran: &Ran) -> bool {
        (self.json && !ran.command.changes.is_empty()) || ran.record.error.is_some()
    }

    pub fn ran(&self, Ran { command, outcome, record }: &Ran) -> io::Result<()> {
        let (error, audit_id) = (&record.error, &record.id);
        if self.json {
            let line = json!({"type": "result", "line": command.place.to_string(), "outcome": outcome, "error": error, "audit_id": audit_id});
            return writeln!(io::stdout(), "{line}");
        }
        let (error, id) = (printable(error.as_deref().unwrap_or_default()), short_id(audit_id));
        writeln!(anstream::stdout(), "{RED}{outcome}:{RED:#} {}: {error} {DIM}(record {id}){DIM:#}", command.place)
    }

    pub fn digest(&self, digest: &str) -> io::Result<()> {
        match self.json {
            true => writeln!(io::stdout(), "{}", json!({"type": "digest", "plan": digest})),
            false => writeln!(io::stdout(), "To write this plan and no other, give --plan {digest}"),
        }
    }

    /// What a run that stopped has left. `rolled_back` has what still stands after `--atomic` took it back, and why.
    pub fn aftermath(&self, written: &[Record], rolled_back: Option<Vec<(Change, String)>>) -> io::Result<()> {
        let (is_atomic, mut out) = (rolled_back.is_some(), anstream::stdout());
        let standing = rolled_back.unwrap_or_else(|| {
            let changes = written.iter().flat_map(Record::undoable).filter(|change| !change.only_marks_place());
            changes.map(|change| (change.clone(), String::new())).collect()
        });
        let mut scrubber = Scrubber::default();
        written
            .iter()
            .for_each(|record| record.changes.iter().for_each(|one| scrubber.learn_change(one, &record.refs)));
        let in_words = |(change, why): &(Change, String)| {
            let doubt = if change.stands() { "" } else { " (its outcome is unknown)" };
            scrubber.scrub_text(format!("{}{doubt}. {why}", change.headline()).trim_end()).into_owned()
        };
        let standing: Vec<_> = standing.iter().map(in_words).collect();
        let undo = written.first().filter(|_| !standing.is_empty());
        let undo = undo.map(|record| format!("unifi-replay undo --session {} --apply", short_id(&record.session)));

        if self.json {
            return writeln!(
                out,
                "{}",
                json!({"type": "standing", "atomic": is_atomic, "changes": standing, "undo": undo})
            );
        }
        let Some(undo) = undo else {
            let how = if is_atomic { "The run was taken back" } else { "Nothing was changed" };
            return writeln!(out, "{how}: the site is as it was.");
        };
        writeln!(out, "{}", if is_atomic { "The run was taken back, but this stands:" } else { "This stands:" })?;
        standing.iter().try_for_each(|line| writeln!(out, "  {}", printable(line)))?;
        writeln!(out, "To take it back: {undo}")
    }

    pub fn tally(&self, Tally { done, failed, not_started }: Tally) -> io::Result<()> {
        let mut out = anstream::stdout();
        match (done, failed + not_started) {
            _ if self.json => {
                writeln!(out, "{}", json!({"type": "run", "done": done, "failed": failed, "not_started": not_started}))
            }
            (0, 0) => Ok(()),
            (_, 0) => writeln!(out, "{BOLD}Done: {} applied.{BOLD:#}", plural(done as u64, "command")),
            _ => writeln!(
                out,
                "{RED}Stopped: {done} applied, {failed} failed, {not_started} not started.{RED:#} Once the cause is gone, run it again to finish the job."
            ),
        }
    }
}

/// The file and line that a command is from, without the folder.
fn source_of(command: &Command) -> String {
    let place = command.place.to_string();
    place.rsplit(std::path::is_separator).next().unwrap_or(&place).to_owned()
}

fn write_line(Line { text, role, source }: &Line, out: &mut impl Write) -> io::Result<()> {
    let style = style(*role);
    match source {
        Some(source) => writeln!(out, "{style}{text}{style:#}  {DIM}{source}{DIM:#}"),
        None => writeln!(out, "{style}{text}{style:#}"),
    }
}

fn write_problems(plans: &[Plan], problems: &[&Problem], out: &mut impl Write) -> io::Result<()> {
    for Problem { place, message, remedy, .. } in problems {
        let place = place.as_ref().map_or_default(|place| format!("{place}: "));
        writeln!(out, "{RED}problem:{RED:#} {place}{}\n         {}", printable(message), printable(remedy))?;
    }
    let mut secrets = plans.iter().flat_map(|plan| &plan.missing_secrets).peekable();
    if secrets.peek().is_some() {
        writeln!(out, "\nFill these in, in the file that you give to --secrets:")?;
        secrets.try_for_each(|name| writeln!(out, "{}", Secrets::line(name)))?;
    }
    if problems.is_empty() { Ok(()) } else { writeln!(out) }
}

fn json_lines(plans: &[Plan], problems: &[&Problem], skipped: &BTreeMap<Skip, usize>) -> Vec<Value> {
    let mut lines = Vec::new();
    for plan in plans {
        let (controller, site) = (&plan.destination.controller, &plan.destination.site);
        lines.extend(plan.commands.iter().map(|command| {
            let changes: Vec<_> = command.changes.iter().map(Change::without_carried).collect();
            let mut line = json!({
                "type": "command", "controller": controller, "site": site, "line": command.place.to_string(),
                "dry_run": !command.applies, "changes": changes, "warnings": command.warnings,
            });
            let mut scrubber = Scrubber::default();
            scrubber.learn(&line);
            scrubber.scrub(&mut line);
            line
        }));
        lines.extend(plan.warnings.iter().map(|warning| json!({"type": "warning", "message": warning})));
    }
    lines.extend(problems.iter().map(|Problem { cause, place, message, remedy }| {
        let line = place.as_ref().map(ToString::to_string);
        json!({"type": "problem", "cause": cause, "line": line, "message": message, "remedy": remedy})
    }));
    let Totals { create, change: update, delete, run } = totals(plans, |command| command.applies);
    let missing_secrets: Vec<_> = plans.iter().flat_map(|plan| &plan.missing_secrets).collect();
    lines.push(json!({
        "type": "plan", "create": create, "update": update, "delete": delete, "run": run,
        "problems": problems.len(), "missing_secrets": missing_secrets, "skipped": skipped,
    }));
    lines
}
