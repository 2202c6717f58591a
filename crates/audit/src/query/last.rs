//! Which session `--session last` means. It is the same one for every reader, so that what a person reviews is what
//! they then apply.

use std::collections::HashSet;

use model::Outcome;

use super::{Aliases, Filter};
use crate::{ReadError, Reader, Record, Source};

impl Reader {
    /// The newest session with a write or a preview, or else the newest of all.
    pub(super) fn last_session(
        &self,
        filter: &Filter,
        aliases: Option<&Aliases>,
        visible: &dyn Fn(&Record) -> bool,
    ) -> Result<Option<String>, ReadError> {
        let writes = Filter { writes: true, ..filter.clone() };
        let counts = |record: &Record| visible(record) && is_work(record);
        let mut last = self.newest(&writes, aliases, &counts)?;

        // This costs a pass over the whole log, so it waits until a replay's record turns up.
        if last.as_ref().is_some_and(|record| matches!(record.source, Some(Source::Replay(_)))) {
            let repeated = self.repeated_records()?;
            last = self.newest(&writes, aliases, &|record| counts(record) && !repeated.contains(&record.id))?;
        }
        if last.is_none() {
            last = self.newest(filter, aliases, visible)?;
        }
        Ok(last.map(|record| record.session))
    }

    /// The newest record that passes both the filter and the test.
    pub fn newest(
        &self,
        filter: &Filter,
        aliases: Option<&Aliases>,
        test: &dyn Fn(&Record) -> bool,
    ) -> Result<Option<Box<Record>>, ReadError> {
        let mut last = None;
        for end in self.ends() {
            for record in end.records(filter.clone(), aliases.cloned()) {
                last = Some(record?).filter(|record| test(record)).or(last);
            }
            if last.is_some() {
                break;
            }
        }
        Ok(last)
    }

    /// The ids of the records that a replay wrote from others which are also in this input.
    pub fn repeated_records(&self) -> Result<HashSet<String>, ReadError> {
        let writes = Filter { writes: true, ..Filter::default() };
        let mut replays = Vec::new();
        for record in self.records(Filter { client: Some(crate::REPLAY_CLIENT.into()), ..writes.clone() }, None) {
            let record = record?;
            if let Some(Source::Replay(sources)) = record.source {
                replays.push((record.id, sources));
            }
        }

        let mut absent: HashSet<&String> = replays.iter().flat_map(|(_, sources)| sources).collect();
        let mut records = self.records(writes, None);
        while !absent.is_empty()
            && let Some(record) = records.next()
        {
            absent.remove(&record?.id);
        }

        let has_source = |(_, sources): &&(String, Vec<String>)| sources.iter().any(|id| !absent.contains(id));
        Ok(replays.iter().filter(has_source).map(|(id, _)| id.clone()).collect())
    }
}

/// Whether a write's record is one that somebody might review or apply.
fn is_work(record: &Record) -> bool {
    let is_idle = record.dry_run && !record.is_preview();
    record.outcome != Some(Outcome::Denied) && !is_idle && !record.rollback
}
