//! Checks a log's chains, and says which line is at fault and how.
//!
//! An untouched log is one run per chain. Every break starts another run, and putting the runs in `seq` order shows
//! what happened: a gap is a removal, an overlap an insertion, and a fit out of file order a reordering.

mod runs;
mod verdict;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use model::Secret;
use runs::{Run, Scanner, Seen};
pub use verdict::{ChainSummary, Finding, Problem, Verdict};

use crate::{
    Flaw, Integrity, PassedOver, Place, ReadError, Reader,
    chain::{Link, NO_HASH},
    read::LogFile,
};

#[derive(Clone, Debug, Default)]
pub struct VerifyOptions {
    pub key: Option<Secret>,
    /// Hashes noted earlier, or their starts, in lower case. Each must still be in the log.
    pub heads: Vec<String>,
    pub allow_missing_start: bool,
}

/// A run and where it lies.
struct Placed {
    run: Run,
    start: Place,
    end: Place,
    log: usize,
    /// Counts up in reading order.
    position: u64,
}

#[derive(Default)]
struct Survey {
    verdict: Verdict,
    chains: HashMap<String, Vec<Placed>>,
    position: u64,
    watched: Vec<Link>,
    harmless: PassedOver,
    collected_out_of_order: u64,
    /// Chain and `seq` at which two copies overlap, and so must have one hash.
    overlaps: HashSet<(String, u64)>,
}

impl Reader {
    pub fn verify(&self, options: &VerifyOptions) -> Result<Verdict, ReadError> {
        let heads = options.heads.clone();
        let watch = Arc::new(move |link: &Link| heads.iter().any(|head| link.hash.starts_with(head)));
        let scanner = Scanner { key: options.key.clone(), watch };
        let mut survey = Survey::default();
        for (log, files) in self.logs.iter().enumerate() {
            survey.read(log, files, &scanner)?;
        }
        let mut chains: Vec<_> = survey.chains.drain().map(|(_, runs)| runs).collect();
        chains.sort_by_key(|runs| runs[0].position);
        let first_keyed =
            chains.iter().flatten().filter(|placed| placed.run.first.keyed).map(|placed| placed.position).min();
        for runs in &mut chains {
            survey.judge_hashes(runs, first_keyed);
            survey.stitch(runs, options);
        }
        survey.compare_copies(self, scanner)?;

        let Survey { mut verdict, watched, harmless, collected_out_of_order, .. } = survey;
        if collected_out_of_order > 0 {
            verdict.notes.push("some syslog lines are out of order, as they can be when several processes send".into());
        }
        for head in &options.heads {
            match watched.iter().find(|link| link.hash.starts_with(head)) {
                Some(link) => verdict.notes.push(format!("the given head is record {}", link.seq)),
                None => verdict.report(None, Problem::HeadNotFound),
            }
        }
        if chains.is_empty() {
            verdict.report(None, Problem::NoChain);
        }
        let crash = |(place, _): &(Place, Flaw)| {
            format!("{place}: a torn line, as a crash leaves it; it is no part of the chain")
        };
        verdict.notes.extend(harmless.lines.iter().map(crash));
        verdict.notes.extend(harmless.warnings().into_iter().skip(harmless.lines.len()));
        Ok(verdict)
    }
}

impl Survey {
    fn read(&mut self, log: usize, files: &[LogFile], scanner: &Scanner) -> Result<(), ReadError> {
        let (mut imported, mut collected, mut strays) = (0, false, PassedOver::default());
        // The chain being read and where it took over, and the chains that this log has left.
        let mut current: Option<(String, Place)> = None;
        let mut left = HashSet::new();
        scanner.scan(files, |place, seen| match seen {
            Seen::Run(run, lines) => {
                collected |= run.collected;
                if current.as_ref().is_none_or(|(chain, _)| *chain != run.first.chain) {
                    // A writer never goes back to an earlier chain.
                    let resumes = left.remove(&run.first.chain) && !collected;
                    match current.replace((run.first.chain.clone(), place.clone())) {
                        Some((_, start)) if resumes => self.verdict.report(Some(&start), Problem::Interrupting),
                        ended => left.extend(ended.map(|(chain, _)| chain)),
                    }
                }
                let end = Place { line: place.line + lines, ..place.clone() };
                self.position += 1;
                self.add(Placed { run: *run, start: place, end, log, position: self.position });
            }
            Seen::Watched(link) => self.watched.push(*link),
            Seen::Unhashed if current.is_none() && scanner.key.is_none() => imported += 1,
            Seen::Unhashed => self.verdict.report(Some(&place), Problem::Stray),
            Seen::Flawed(Flaw::Foreign) => strays.add(place, Flaw::Foreign),
            Seen::Flawed(Flaw::Torn) => self.harmless.add(place, Flaw::Torn),
            Seen::Flawed(flaw) => self.verdict.report(Some(&place), Problem::Malformed(flaw)),
            Seen::Part(_) => {}
        })?;
        if imported > 0 {
            self.verdict
                .notes
                .push(format!("{imported} lines in another tool's format have no hash of ours, and were not checked"));
        }
        // A collector's file holds other programs' lines too.
        if !collected {
            strays.lines.iter().for_each(|(place, _)| self.verdict.report(Some(place), Problem::Stray));
            self.verdict.problems += strays.count - strays.lines.len() as u64;
        }
        Ok(())
    }

    fn add(&mut self, next: Placed) {
        self.verdict.records += next.run.records();
        let runs = self.chains.entry(next.run.first.chain.clone()).or_default();
        match runs.last_mut() {
            Some(last) if last.log == next.log && last.run.leads_to(&next.run.first) => {
                (last.run.last, last.end) = (next.run.last, next.end);
            }
            _ => runs.push(next),
        }
    }

    fn judge_hashes(&mut self, runs: &[Placed], first_keyed: Option<u64>) {
        let with = |integrity| runs.iter().filter(move |placed| placed.run.first.integrity == integrity);
        let none_match =
            runs.iter().all(|placed| placed.run.first.keyed && placed.run.first.integrity == Integrity::Edited);
        if none_match {
            return self.verdict.report(Some(&runs[0].start), Problem::WrongKey);
        }
        for Placed { run, start, end, .. } in with(Integrity::Edited) {
            self.verdict.report(Some(start), Problem::Edited { seq: run.first.seq });
            if run.records() > 1 {
                self.verdict.report(Some(end), Problem::Edited { seq: run.last.seq });
                self.verdict.problems += run.records() - 2;
            }
        }
        if let Some(placed) = with(Integrity::NeedsKey).next() {
            self.verdict.report(Some(&placed.start), Problem::NeedsKey);
        }
        let is_keyed = runs.iter().any(|placed| placed.run.first.keyed);
        let predates_key = |placed: &Placed| !is_keyed && first_keyed.is_some_and(|keyed| placed.position < keyed);
        match with(Integrity::NotKeyed).find(|placed| !predates_key(placed)) {
            Some(placed) => self.verdict.report(Some(&placed.start), Problem::NotKeyed),
            None => self.verdict.notes.extend(with(Integrity::NotKeyed).next().map(|placed| {
                format!("{}: this chain is from before the key was set, so the key does not vouch for it", placed.start)
            })),
        }
    }

    fn stitch(&mut self, runs: &mut [Placed], options: &VerifyOptions) {
        runs.sort_by_key(|placed| {
            (placed.run.first.seq, placed.run.first.integrity == Integrity::Edited, placed.position)
        });
        let Some((mut reached, rest)) = runs.split_first() else { return };
        let first = &reached.run.first;
        match first.seq {
            1 if first.prev != NO_HASH && first.integrity != Integrity::Edited => {
                self.verdict.report(Some(&reached.start), Problem::Replaced { seq: 1 });
            }
            2.. if !options.allow_missing_start => {
                self.verdict.report(Some(&reached.start), Problem::MissingStart { to: first.seq - 1 });
            }
            _ => {}
        }
        for next in rest {
            self.join(reached, next);
            if next.run.last.seq > reached.run.last.seq {
                reached = next;
            }
        }
        let Link { chain, keyed, seq: last_seq, hash: head, .. } = reached.run.last.clone();
        self.verdict.chains.push(ChainSummary { chain, keyed, first_seq: first.seq, last_seq, head });
    }

    /// Judges the place where `next` takes over from the run that has come furthest.
    fn join(&mut self, reached: &Placed, next: &Placed) {
        let (last, first) = (&reached.run.last, &next.run.first);
        let in_one_file = reached.log == next.log && !next.run.collected;
        let is_reported = [last, first].iter().any(|link| link.integrity == Integrity::Edited);
        let (place, problem) = if first.seq > last.seq + 1 {
            (&next.start, Problem::Removed { from: last.seq + 1, to: first.seq - 1 })
        } else if first.seq <= last.seq && !in_one_file {
            self.overlaps.insert((first.chain.clone(), last.seq.min(next.run.last.seq)));
            return;
        } else if first.seq == last.seq && first.hash != last.hash && next.run.records() > 1 {
            // Of two records with one number, the true one is the one that the chain goes on from.
            (&reached.end, Problem::Inserted { seq: last.seq, rival: next.start.clone() })
        } else if first.seq <= last.seq {
            let rival = if first.seq == last.seq { &reached.end } else { &reached.start };
            (&next.start, Problem::Inserted { seq: first.seq, rival: rival.clone() })
        } else if first.prev != last.hash && !is_reported {
            (&reached.end, Problem::Replaced { seq: last.seq })
        } else if in_one_file && next.position < reached.position {
            (&next.start, Problem::Reordered { seq: first.seq, belongs_after: reached.end.clone() })
        } else {
            self.collected_out_of_order += u64::from(reached.log == next.log && next.position < reached.position);
            return;
        };
        self.verdict.report(Some(place), problem);
    }

    /// Copies that agree on one record's hash agree on all before it.
    fn compare_copies(&mut self, reader: &Reader, scanner: Scanner) -> Result<(), ReadError> {
        if self.overlaps.is_empty() {
            return Ok(());
        }
        let overlaps = std::mem::take(&mut self.overlaps);
        let watch = Arc::new(move |link: &Link| overlaps.contains(&(link.chain.clone(), link.seq)));
        let (scanner, mut hashes) = (Scanner { watch, ..scanner }, HashMap::new());
        reader.logs.iter().try_for_each(|files| {
            scanner.scan(files, |place, seen| {
                let Seen::Watched(link) = seen else { return };
                if *hashes.entry((link.chain, link.seq)).or_insert_with(|| link.hash.clone()) != link.hash {
                    self.verdict.report(Some(&place), Problem::Diverges { seq: link.seq });
                }
            })
        })
    }
}
