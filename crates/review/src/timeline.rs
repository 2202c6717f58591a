//! Calls in plain words, one after another.

use std::io;

use anstyle::{AnsiColor, Style};
use audit::{Record, short_id};
use model::{LocalTime, Op, Outcome, printable};

use super::{arguments, client, target};

const OUTCOME_COLUMN: &str = "             ";
const USUAL_BYTES: usize = 192;

/// One call in words. Making these is the slow part, and needs no order.
pub struct Passage {
    time: LocalTime,
    text: String,
}

/// Writes passages in turn.
#[derive(Default)]
pub struct Timeline {
    /// The zone last announced, as its offset. It changes with daylight saving.
    offset: Option<i32>,
}

impl Timeline {
    pub fn write(&mut self, passage: &Passage, out: &mut impl io::Write) -> io::Result<()> {
        let offset = passage.time.offset_seconds();
        if self.offset.replace(offset) != Some(offset) {
            writeln!(out, "Times are in {}.", passage.time.zone())?;
        }
        out.write_all(passage.text.as_bytes())
    }
}

fn style_of(outcome: Outcome) -> Style {
    match outcome {
        Outcome::Ok | Outcome::Unchanged => Style::new().dimmed(),
        Outcome::Previewed => AnsiColor::Cyan.on_default(),
        Outcome::Applied => AnsiColor::Green.on_default(),
        Outcome::Denied => AnsiColor::Yellow.on_default(),
        Outcome::Failed | Outcome::RolledBack => AnsiColor::Red.on_default(),
        Outcome::Partial | Outcome::Unknown => AnsiColor::Red.on_default().bold().invert(),
    }
}

impl Passage {
    pub fn new(record: &Record, colour: bool) -> Self {
        let (time, mut text) = (record.ts.local(), String::with_capacity(USUAL_BYTES));
        let mut line = |pieces: &[&str]| {
            text.extend(pieces.iter().copied());
            text.push('\n');
        };
        let outcome = record.outcome.unwrap_or(Outcome::Unknown);
        // The two that need a person stand out without colour too.
        let word = match outcome {
            Outcome::Unknown => "UNKNOWN",
            Outcome::Partial => "PARTIAL",
            other => other.into(),
        };
        let style = style_of(outcome);
        let (styled, gap) = (colour.then(|| format!("{style}{word}{style:#}")), &OUTCOME_COLUMN[word.len()..]);
        let (id, session) = (printable(short_id(&record.id)), printable(short_id(&record.session)));
        let (tool, target, client) = (printable(&record.tool), target(record), client(record));
        let (clock, word) = (time.to_string(), styled.as_deref().unwrap_or(word));
        line(&[
            &clock,
            "  ",
            &id,
            "  ",
            word,
            gap,
            &tool,
            " on ",
            &target,
            " by ",
            &client,
            " (session ",
            &session,
            ")",
        ]);

        for change in &record.changes {
            match &change.details(&record.refs)[..] {
                [only] => line(&["    ", &Record::headline(change), ", ", only]),
                details => {
                    line(&["    ", &Record::headline(change)]);
                    details.iter().for_each(|detail| line(&["        ", detail]));
                }
            }
        }
        let refusal = record.denied_by.map(|gate| gate.to_string());
        let remarks = [
            ("arguments", &arguments(record)),
            ("reason", &record.reason),
            ("denied by", &refusal),
            ("error", &record.error),
            ("note", &record.note()),
        ];
        for (label, remark) in remarks {
            remark.iter().for_each(|remark| line(&["    ", label, ": ", &printable(remark)]));
        }
        if outcome == Outcome::Unknown && record.changes.iter().any(|change| change.op != Op::Action) {
            line(&["    to see whether it landed: unifi-replay drift --only ", &id]);
        }
        Self { time, text }
    }
}
