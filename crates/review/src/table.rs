//! The timeline as CSV: a row for each changed field, or for a change or call that has none.

use std::borrow::Cow;

use audit::Record;
use model::{Change, printable};
use serde_json::Value;

pub const CSV_HEADER: &str = "time,id,outcome,denied_by,client,session,controller,site,stub_mode,tool,reason,error,\
    op,kind,object,object_id,result,field,before,after\n";

const USUAL_BYTES: usize = 256;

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
    value.map_or_default(|value| value.to_string())
}

pub fn csv_rows(record: &Record) -> String {
    let (time, outcome, denied_by) = (record.ts.to_string(), word(record.outcome), word(record.denied_by));
    let [controller, site, reason, error] = [&record.controller, &record.site, &record.reason, &record.error]
        .map(|text| text.as_deref().unwrap_or_default());
    let stub_mode = if record.stub_mode { "true" } else { "false" };
    let Record { id, client_id, session, tool, .. } = record;
    let call = [&time, id, &outcome, &denied_by, client_id, session, controller, site, stub_mode, tool, reason, error];
    let mut rows = String::with_capacity(USUAL_BYTES);
    if record.changes.is_empty() {
        push_row(&mut rows, call.into_iter().chain([""; 8]));
    }
    record.changes.iter().for_each(|change| push_change(&mut rows, &call, change));
    rows
}

fn push_change(rows: &mut String, call: &[&str], change: &Change) {
    let op = change.action.map_or_else(|| change.op.to_string(), |action| action.verb().into());
    let (name, result) = (change.name.as_deref().unwrap_or(&change.key), word(change.result));
    let object = [op.as_str(), change.kind.into(), name, &change.id, &result];
    let only_before = change.before.keys().filter(|path| !change.after.contains_key(*path));
    let mut paths: Vec<&str> = change.after.keys().chain(only_before).map(String::as_str).collect();
    paths.resize(paths.len().max(1), "");
    for path in paths {
        let (before, after) = (cell(change.before.get(path)), cell(change.after.get(path)));
        push_row(rows, call.iter().copied().chain(object).chain([path, &before, &after]));
    }
}

/// RFC 4180. An inert cell has no line break, so only commas and quotes need quoting.
fn push_row<'a>(rows: &mut String, cells: impl Iterator<Item = &'a str>) {
    for text in cells.map(inert) {
        match text.bytes().any(|byte| matches!(byte, b',' | b'"')) {
            true => rows.extend(["\"", &text.replace('"', "\"\""), "\","]),
            false => rows.extend([&text, ","]),
        }
    }
    rows.pop();
    rows.push('\n');
}
