//! A record in words, as every timeline and report shows it.

use std::borrow::Cow;

use model::{Change, Outcome, StepResult};
use serde_json::json;

use crate::{Record, Source, Stage, short_id};

impl Record {
    /// The record on one line, given the JSON that it was read from.
    /// Ours still matches its hash; another tool's is given as converted and scrubbed.
    pub fn line<'a>(&self, json: &'a str) -> Cow<'a, str> {
        match self.v {
            0 => json!(self).to_string().into(),
            // JSON has no line break inside a string, so only the layout goes.
            _ if json.contains('\n') => json.lines().map(str::trim).collect(),
            _ => json.into(),
        }
    }

    /// One of its changes on one line, as in `update device 'AP 3' (name: 'AP 3' → 'Attic AP')`.
    pub fn describe(&self, change: &Change) -> String {
        let details = change.details(&self.refs).join(", ");
        let details = if details.is_empty() { details } else { format!(" ({details})") };
        format!("{}{details}", Self::headline(change))
    }

    /// A change in a few words, with its result unless that is the plain `applied`.
    pub fn headline(change: &Change) -> String {
        match change.result.filter(|result| *result != StepResult::Applied) {
            Some(result) => format!("{} [{result}]", change.headline()),
            None => change.headline(),
        }
    }

    /// What a reader should know beyond the outcome.
    pub fn note(&self) -> Option<String> {
        let from = |what: &str, ids: &[String]| {
            let more = if ids.len() > 3 { format!(" and {} more", ids.len() - 3) } else { String::new() };
            format!("{what} of {}{more}", ids.iter().take(3).map(|id| short_id(id)).collect::<Vec<_>>().join(", "))
        };
        match &self.source {
            _ if self.stage == Stage::Intent => {
                Some("begun, with no outcome logged: it may have landed, or still be running".into())
            }
            Some(Source::Replay(ids)) => Some(from("replay", ids)),
            Some(Source::Undo(ids)) if self.rollback => Some(from("rollback", ids)),
            Some(Source::Undo(ids)) => Some(from("undo", ids)),
            None if !self.discards.is_empty() => Some(from("discard", &self.discards)),
            None if self.write && self.dry_run && !matches!(self.outcome, Some(Outcome::Previewed | Outcome::Ok)) => {
                Some("only a preview was asked for".into())
            }
            None => {
                (self.outcome == Some(Outcome::Applied) && self.verified == Some(false)).then(|| "not read back".into())
            }
        }
    }
}
