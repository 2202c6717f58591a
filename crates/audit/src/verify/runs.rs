//! Reduces a log to runs of records that follow one another, checking each record's hash on the way.

use std::sync::Arc;

use model::Secret;

use crate::{
    Flaw, Integrity, Place, ReadError,
    chain::Link,
    read::{
        LogFile,
        lines::{self, Assembler, Content},
    },
    write::syslog::Part,
};

/// Picks out records that the caller wants to hear of.
pub(super) type Watch = Arc<dyn Fn(&Link) -> bool + Send + Sync>;

/// Neighbouring records of one chain, each naming the hash of the one before, all of one integrity.
#[derive(Clone)]
pub(super) struct Run {
    pub first: Link,
    pub last: Link,
    /// Whether it came from a syslog collector, which may repeat and reorder lines.
    pub collected: bool,
}

impl Run {
    pub fn leads_to(&self, next: &Link) -> bool {
        let last = &self.last;
        last.chain == next.chain
            && last.seq + 1 == next.seq
            && last.hash == next.prev
            && last.integrity == next.integrity
    }

    pub fn records(&self) -> u64 {
        self.last.seq - self.first.seq + 1
    }
}

pub(super) enum Seen {
    /// With the number of lines from its first record to its last.
    Run(Box<Run>, u64),
    Watched(Box<Link>),
    Unhashed,
    Flawed(Flaw),
    Part(Part),
}

#[derive(Clone)]
pub(super) struct Scanner {
    pub key: Option<Secret>,
    pub watch: Watch,
}

impl Scanner {
    fn check(&self, number: u64, json: &[u8], collected: bool, seen: &mut Vec<(u64, Seen)>) {
        let text = str::from_utf8(json).map_err(|_| "it is not UTF-8".to_owned());
        let link = match text.and_then(|text| Link::read(text, self.key.as_ref()).map_err(|cause| cause.to_string())) {
            Ok(Some(link)) => link,
            Ok(None) if json.starts_with(b"{") => return seen.push((number, Seen::Unhashed)),
            unreadable => {
                return seen.push((number, Seen::Flawed(Flaw::of(json, unreadable.err().unwrap_or_default()))));
            }
        };
        if (self.watch)(&link) {
            seen.push((number, Seen::Watched(link.clone().into())));
        }
        match seen.last_mut() {
            Some((start, Seen::Run(run, lines))) if run.leads_to(&link) && link.integrity != Integrity::Edited => {
                (run.last, *lines) = (link, number - *start);
            }
            _ => seen.push((number, Seen::Run(Run { first: link.clone(), last: link, collected }.into(), 0))),
        }
    }

    fn block(&self, block: &[u8]) -> (Vec<(u64, Seen)>, u64) {
        let mut seen = Vec::new();
        let lines = lines::split(block, |number, content| match content {
            Content::Json { json, collected } => self.check(number, json, collected, &mut seen),
            Content::Part(part) => seen.push((number, Seen::Part(part))),
            Content::Flawed(flaw) => seen.push((number, Seen::Flawed(flaw))),
        });
        (seen, lines)
    }

    /// Calls `each` with all that one log holds, in order, with parts put together.
    pub fn scan(&self, files: &[LogFile], mut each: impl FnMut(Place, Seen)) -> Result<(), ReadError> {
        let mut parts = Assembler::new();
        for file in files {
            let (scanner, mut first_line) = (self.clone(), 1);
            for block in file.blocks(Arc::new(move |block| scanner.block(block)))? {
                let (found, lines) = block.map_err(|cause| file.failed(cause))?;
                for (number, seen) in found {
                    let place = Place { file: Arc::clone(&file.name), line: first_line + number };
                    let Seen::Part(part) = seen else {
                        each(place, seen);
                        continue;
                    };
                    let mut whole = Vec::new();
                    parts.add(place.clone(), part).inspect(|json| self.check(0, json, true, &mut whole));
                    whole.into_iter().for_each(|(_, seen)| each(place.clone(), seen));
                }
                first_line += lines;
            }
        }
        parts.take_unfinished().for_each(|place| each(place, Seen::Flawed(Flaw::Torn)));
        Ok(())
    }
}
