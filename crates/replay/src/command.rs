//! One step of a run.

use std::collections::HashMap;

use audit::{Place, Source};
use commands::wording::Description;
use model::{Change, Identities, holds_placeholder, printable, with_ids};
use serde_json::{Value, json};

use crate::{Cause, Job, Problem, Request, selection::Call, snapshot};

/// One logged call, as it will be made on the target.
#[derive(Clone, Debug)]
pub struct Command {
    pub place: Place,
    /// With the target's ids, or with placeholders for objects that the run makes. They may hold secrets.
    pub changes: Vec<Change>,
    pub refs: Identities,
    /// The changes in words.
    pub descriptions: Vec<Description>,
    pub warnings: Vec<String>,
    /// False for a preview that stays one.
    pub applies: bool,
    /// What in it a person must agree to.
    pub needs_yes: Option<&'static str>,
    /// Whether a stand-in takes the place of a secret that nobody has given.
    pub(crate) lacks_secret: bool,
    pub(crate) is_in_part: bool,
    pub(crate) tool: String,
    pub(crate) args: Value,
    pub(crate) reason: Option<String>,
    pub(crate) source: Source,
}

impl Command {
    /// `sources` are the ids of the records that it comes from.
    pub(crate) fn new(
        plan: commands::Plan,
        call: &Call,
        sources: Vec<String>,
        request: &Request,
        applies: bool,
    ) -> Self {
        let Call { record, place, .. } = call;
        let descriptions = plan.describe();

        // The engine gives out the same placeholders, and must not take these for its own.
        let planned =
            plan.refs.keys().filter(|id| holds_placeholder(id)).map(|id| (id.clone(), format!("planned {id}")));
        let ids: HashMap<_, _> = planned.collect();
        let mut changes: Vec<_> = plan.steps.into_iter().map(|step| step.change).collect();
        changes.iter_mut().for_each(|change| change.replace_ids(&ids));

        let (tool, args, reason, source) = match request.job {
            Job::Undo => ("unifi_undo".into(), json!({"audit_id": record.id}), None, Source::Undo(sources)),
            _ if record.tool == snapshot::TOOL => ("unifi_restore".into(), json!({}), None, Source::Replay(sources)),
            _ => (record.tool.clone(), record.args.clone(), record.reason.clone(), Source::Replay(sources)),
        };
        Self {
            place: place.clone(),
            changes,
            refs: with_ids(plan.refs, &ids),
            descriptions,
            warnings: plan.warnings,
            applies,
            needs_yes: None,
            lacks_secret: false,
            is_in_part: call.is_in_part,
            tool,
            args,
            reason,
            source,
        }
    }
}

pub(crate) fn missing_secret(call: &Call, name: &str, request: &Request) -> Problem {
    let remedy = match request.secrets.look_alike(name) {
        Some(given) => format!("The secrets file has \"{}\", whose letter case differs.", printable(given)),
        None if call.record.sealed.is_some() && !call.is_at_home => {
            "--carry-secrets takes it from the sealed record, given the audit key; --secrets FILE gives another.".into()
        }
        None if call.is_preview() => "--secrets FILE gives it.".into(),
        None => "--secrets FILE gives it; --accept-loss goes on without it.".into(),
    };
    call.problem(Cause::Secret, format!("the secret \"{}\" is not in the log.", printable(name)), remedy)
}
