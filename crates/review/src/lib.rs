//! Post-incident review: the log in words, as a table and as a report. Nothing here contacts a controller.

mod activity;
mod detail;
mod net_change;
mod report;
mod table;
mod timeline;
mod undo_command;

use audit::Record;
pub use detail::write_detail;
use model::printable;
pub use report::Report;
pub use table::{CSV_HEADER, csv_rows};
pub use timeline::{Passage, Timeline};

/// Where a call was aimed, as in `home/default`.
fn target(record: &Record) -> String {
    let controller = printable(record.controller.as_deref().unwrap_or("-"));
    let (slash, site) = record.site.as_deref().map_or(("", "".into()), |site| ("/", printable(site)));
    [&*controller, slash, &site, if record.stub_mode { " (simulator)" } else { "" }].concat()
}

fn client(record: &Record) -> std::borrow::Cow<'_, str> {
    if record.client_id.is_empty() { "-".into() } else { printable(&record.client_id) }
}

/// The arguments on one line, for a call that has no changes to show.
fn arguments(record: &Record) -> Option<String> {
    const MAX_CHARS: usize = 300;
    record.args.as_object().filter(|arguments| !arguments.is_empty() && record.changes.is_empty())?;
    let mut text = serde_json::to_string(&record.args).ok()?;
    if let Some((end, _)) = text.char_indices().nth(MAX_CHARS) {
        text.replace_range(end.., "…");
    }
    Some(printable(&text).into_owned())
}
