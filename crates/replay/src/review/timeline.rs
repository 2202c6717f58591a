//! Calls in plain words, one after another.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use audit::{Record, short_id};
use model::{Outcome, Timestamp, printable};

use super::{arguments, client, target};

pub struct Timeline {
    colour: bool,
    /// The zone last announced, as its offset. It changes with daylight saving.
    offset: Option<i32>,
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

impl Timeline {
    pub fn new(colour: bool) -> Self {
        Self { colour, offset: None }
    }

    pub fn write(&mut self, record: &Record, out: &mut impl Write) -> io::Result<()> {
        self.announce_zone(record.ts, out)?;
        let outcome = record.outcome.unwrap_or(Outcome::Unknown);
        let style = if self.colour { style_of(outcome) } else { Style::new() };
        // The two that need a person stand out without colour too.
        let word = match outcome {
            Outcome::Unknown => "UNKNOWN",
            Outcome::Partial => "PARTIAL",
            other => other.into(),
        };
        let (id, session) = (printable(short_id(&record.id)), printable(short_id(&record.session)));
        let (time, tool, target, client) = (record.ts.local(), printable(&record.tool), target(record), client(record));
        writeln!(out, "{time}  {id}  {style}{word:<11}{style:#}  {tool} on {target} by {client} (session {session})")?;

        for change in &record.changes {
            match &change.details(&record.refs)[..] {
                [only] => writeln!(out, "    {}, {only}", Record::headline(change))?,
                details => {
                    writeln!(out, "    {}", Record::headline(change))?;
                    details.iter().try_for_each(|detail| writeln!(out, "        {detail}"))?;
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
        for (label, text) in remarks {
            text.iter().try_for_each(|text| writeln!(out, "    {label}: {}", printable(text)))?;
        }
        if outcome == Outcome::Unknown && !record.changes.is_empty() {
            writeln!(out, "    to see whether it landed: unifi-replay drift --only {id}")?;
        }
        Ok(())
    }

    fn announce_zone(&mut self, time: Timestamp, out: &mut impl Write) -> io::Result<()> {
        let offset = time.local_offset_seconds();
        if self.offset.replace(offset) == Some(offset) {
            return Ok(());
        }
        writeln!(out, "Times are in {}.", time.local_zone())
    }
}
