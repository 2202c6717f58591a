//! All that one record says.

use std::io::{self, Write};

use audit::{Entry, Integrity, Record, short_id};
use model::{Outcome, printable, show};

use super::{client, target};

pub fn write_detail(entry: &Entry, integrity: Integrity, out: &mut impl Write) -> io::Result<()> {
    let record = &entry.record;
    let outcome = record.outcome.unwrap_or(Outcome::Unknown);
    let read_back = if record.verified == Some(true) { ", and read back" } else { "" };
    let hash = match integrity {
        Integrity::Intact => "matches the record",
        Integrity::Edited => "DOES NOT MATCH: the record was edited, or written under another key",
        Integrity::NeedsKey => "not checked: the record is keyed, and no key is set",
        Integrity::NotKeyed => "matches the record, which was written without the key",
        Integrity::Unhashed => "none: the line is in another tool's format",
    };
    let facts = [
        ("id", Some(record.id.clone())),
        ("time", Some(format!("{} {} ({})", record.ts.local(), record.ts.local().zone(), record.ts))),
        ("tool", Some(record.tool.clone())),
        ("outcome", Some(format!("{outcome}{read_back}"))),
        ("denied by", record.denied_by.map(|gate| gate.to_string())),
        ("error", record.error.clone()),
        ("note", record.note()),
        ("reason", record.reason.clone()),
        ("client", Some(client(record).into())),
        ("session", Some(record.session.clone())),
        ("target", Some(target(record))),
        ("host", record.host.clone()),
        ("took", Some(format!("{} ms", record.latency_ms))),
        ("plan", record.plan.clone()),
        ("arguments", Some(record.args.to_string())),
        ("place", Some(entry.place.to_string())),
        ("hash", Some(hash.into())),
    ];
    for (label, text) in facts {
        text.iter().try_for_each(|text| writeln!(out, "{label:<10} {}", printable(text)))?;
    }
    for change in &record.changes {
        writeln!(out, "\n{} (id {})", Record::headline(change), printable(&change.id))?;
        change.details(&record.refs).iter().try_for_each(|detail| writeln!(out, "    {detail}"))?;
        let gone =
            change.before.iter().filter(|(path, _)| !change.after.contains_key(*path)).map(|field| ("was", field));
        for (word, (path, value)) in gone.chain(change.asked.iter().map(|field| ("was asked to be", field))) {
            writeln!(out, "    {} {word} {}", printable(path), show(value))?;
        }
    }
    if record.changes.iter().any(|change| change.stands() && change.inverse().is_some()) {
        writeln!(out, "\nTo preview taking it back: unifi-replay undo --only {}", printable(short_id(&record.id)))?;
    }
    Ok(())
}
