//! The timeline as CSV: a row for each changed field, or for a change or call that has none.

use std::{
    borrow::Cow,
    io::{self, Write},
};

use audit::Record;
use model::{Change, printable};
use serde_json::Value;

const COLUMNS: &str = "time,id,outcome,denied_by,client,session,controller,site,stub_mode,tool,reason,error,\
    op,kind,object,object_id,result,field,before,after";

pub struct Table<W: Write>(csv::Writer<W>);

/// A spreadsheet would run a cell that starts like a formula, and some split cells at semicolons.
fn inert(text: &str) -> Cow<'_, str> {
    let is_formula = |text: &str| text.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']);
    let text = printable(text);
    if !text.split(';').any(is_formula) || text.parse::<f64>().is_ok_and(f64::is_finite) {
        return text;
    }
    let guarded = text.split(';').map(|piece| format!("{}{piece}", if is_formula(piece) { "'" } else { "" }));
    guarded.collect::<Vec<_>>().join(";").into()
}

fn cell(value: Option<&Value>) -> Cow<'_, str> {
    match value {
        None | Some(Value::Null) => "".into(),
        Some(Value::String(text)) => text.into(),
        Some(other) => other.to_string().into(),
    }
}

fn word(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

impl<W: Write> Table<W> {
    pub fn new(out: W) -> io::Result<Self> {
        let mut table = Self(csv::Writer::from_writer(out));
        table.row(COLUMNS.split(','))?;
        Ok(table)
    }

    pub fn write(&mut self, record: &Record) -> io::Result<()> {
        let (time, outcome, denied_by) = (record.ts.to_string(), word(record.outcome), word(record.denied_by));
        let [controller, site, reason, error] = [&record.controller, &record.site, &record.reason, &record.error]
            .map(|text| text.as_deref().unwrap_or_default());
        let stub_mode = if record.stub_mode { "true" } else { "false" };
        let Record { id, client_id, session, tool, .. } = record;
        let call =
            [&time, id, &outcome, &denied_by, client_id, session, controller, site, stub_mode, tool, reason, error];
        if record.changes.is_empty() {
            return self.row(call.into_iter().chain([""; 8]));
        }
        record.changes.iter().try_for_each(|change| self.write_change(&call, change))
    }

    fn write_change(&mut self, call: &[&str], change: &Change) -> io::Result<()> {
        let op = change.action.map_or_else(|| change.op.to_string(), |action| action.verb().into());
        let (name, result) = (change.name.as_deref().unwrap_or(&change.key), word(change.result));
        let object = [op.as_str(), change.kind.into(), name, &change.id, &result];
        let only_before = change.before.keys().filter(|path| !change.after.contains_key(*path));
        let mut paths: Vec<&str> = change.after.keys().chain(only_before).map(String::as_str).collect();
        paths.resize(paths.len().max(1), "");
        paths.into_iter().try_for_each(|path| {
            let (before, after) = (cell(change.before.get(path)), cell(change.after.get(path)));
            self.row(call.iter().copied().chain(object).chain([path, &before, &after]))
        })
    }

    fn row<'a>(&mut self, mut cells: impl Iterator<Item = &'a str>) -> io::Result<()> {
        let written = cells.try_for_each(|text| self.0.write_field(&*inert(text)));
        // The cause is kept, so that a closed pipe can be told from a fault.
        written.and_then(|()| self.0.write_record(None::<&str>)).map_err(|error| match error.kind() {
            csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
            _ => error.into(),
        })
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.0.flush()
    }
}
