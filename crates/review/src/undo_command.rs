//! The command that takes back what a report shows.

use std::path::PathBuf;

use audit::{Filter, Record, short_id};
use model::{Op, Timestamp, printable};

/// Up to this many calls are named one by one, which is exact. More are named by the report's own filters.
const MAX_NAMED: usize = 12;

/// The calls that have something to take back.
#[derive(Default)]
pub(super) struct Undoable {
    ids: Vec<String>,
    period: Option<(Timestamp, Timestamp)>,
    session: String,
}

impl Undoable {
    pub fn add(&mut self, record: &Record) {
        if record.changes.iter().any(|change| change.stands() && change.op != Op::Action) {
            let (first, last) = self.period.unwrap_or((record.ts, record.ts));
            self.period = Some((first.min(record.ts), last.max(record.ts)));
            self.ids.push(short_id(&record.id).into());
            self.session.clone_from(&record.session);
        }
    }

    /// It holds no relative time and no `last`, so it means the same whenever it is run.
    pub fn command(&self, logs: &[PathBuf], filter: &Filter) -> Option<String> {
        let (first, last) = self.period?;
        let by_outcome = filter.denied || filter.failed || !filter.outcomes.is_empty();
        let mut flags: Vec<(&str, String)> = filter.kinds.iter().map(|kind| ("--kind", kind.to_string())).collect();
        if self.ids.len() <= MAX_NAMED || by_outcome || !filter.only.is_empty() {
            flags.extend(self.ids.iter().map(|id| ("--only", id.clone())));
        } else {
            let one_session = filter.session.as_ref().filter(|session| !session.eq_ignore_ascii_case("all"));
            flags.extend([("--since", first.to_string()), ("--until", last.to_string())]);
            flags.extend(one_session.map(|_| ("--session", self.session.clone())));
            flags.extend(filter.tools.iter().map(|tool| ("--tool", tool.clone())));
            flags.extend(filter.from.clone().map(|from| ("--from", from)));
            flags.extend(filter.client.clone().map(|client| ("--client", client)));
            flags.extend(filter.skip.iter().map(|id| ("--skip", id.clone())));
        }
        let logs = logs.iter().map(|log| quoted(&log.to_string_lossy()));
        let words = logs.chain(flags.iter().map(|(flag, value)| format!("{flag} {}", quoted(value))));
        Some(format!("unifi-replay undo {}", words.collect::<Vec<_>>().join(" ")))
    }
}

/// One word to a POSIX shell.
fn quoted(word: &str) -> String {
    // Quoting fails only on a NUL, which `printable` has replaced.
    shlex::try_quote(&printable(word)).unwrap_or_default().into_owned()
}
