//! Where a preview that is planned again departs from what the person read.

use std::collections::HashSet;

use audit::{Fingerprinter, Record, Side};
use commands::Site;
use model::{Change, Coverage, Identities, Op, holds_marker, printable, show};
use serde_json::Value;

/// How `planned` differs from what the record showed, if it writes or overwrites anything that the record did not.
///
/// Its old values count only if the object `is_as_read`: otherwise they follow from steps that are judged themselves.
pub(super) fn between(record: &Record, planned: &Change, refs: &Identities, is_as_read: bool) -> Option<String> {
    if planned.only_marks_place() || record.v == 0 {
        return None;
    }
    let is_alike = |shown: &&Change| {
        (shown.op, shown.kind, shown.action) == (planned.op, planned.kind, planned.action)
            && (shown.id == planned.id || shown.key == planned.key)
    };
    let alike: Vec<_> = record.changes.iter().filter(is_alike).collect();
    if alike.is_empty() {
        return Some(format!("the preview did not {}", planned.headline()));
    }

    // Release 0.1.0 knew fewer fields, so it showed fewer defaults and less of what a delete takes away.
    let is_unknown = |path: &str| {
        record.coverage() == Coverage::Partial && (planned.op == Op::Delete || planned.derived.contains(path))
    };
    let differs = |path: &String, value: &Value, side: fn(&Change) -> &model::Fields| {
        let now = portable(planned, path, value, refs);
        let shown: Vec<_> = alike.iter().filter_map(|shown| side(shown).get(path)).collect();
        let is_same = |then: &&Value| {
            if *then == value {
                return true;
            }
            let then = portable(planned, path, then, &record.refs);
            let is_scrubbed = then.is_string() && holds_marker(&then);
            is_scrubbed || planned.field(path).is_none_or(|field| field.derived || field.same(&then, &now))
        };
        let is_unset = planned.op != Op::Update && planned.field(path).is_some_and(|field| field.is_unset(value));
        let is_explained = shown.iter().any(is_same) || (shown.is_empty() && (is_unset || is_unknown(path)));
        (!is_explained).then(|| (printable(path).into_owned(), show(&now)))
    };

    let subject = planned.subject();
    if let Some((path, now)) = planned.after.iter().find_map(|(path, value)| differs(path, value, |one| &one.after)) {
        return Some(format!("`{path}` of {subject} would be {now}"));
    }
    let mut before = planned.before.iter().filter(|_| is_as_read);
    let (path, now) = before.find_map(|(path, value)| differs(path, value, |one| &one.before))?;
    Some(format!("`{path}` of {subject} has since become {now}"))
}

/// Names a secret that `planned` would overwrite, if it is no longer the one that the preview would have.
pub(super) fn of_secret(record: &Record, planned: &Change, fingerprinter: &Fingerprinter) -> Option<String> {
    let index = record.changes.iter().position(|shown| shown.id == planned.id && shown.op == planned.op)?;
    let is_another = |(path, live): &(&String, &Value)| {
        fingerprinter.matches(record, index, Side::Before, path, live) == Some(false)
    };
    let (path, _) = planned.before.iter().find(is_another)?;
    Some(format!("`{}` of {} has been changed since", printable(path), planned.subject()))
}

/// For a preview that now changes nothing: the object that does not hold the secret which it was to be given.
pub(super) async fn unset_secret(
    record: &Record,
    site: &Site,
    fingerprinter: &Fingerprinter,
    touched: &HashSet<String>,
) -> commands::Result<Option<String>> {
    let changes = record.changes.iter().enumerate().filter(|_| record.fingerprints.is_some());
    for (index, change) in changes.filter(|(_, change)| change.op == Op::Update && !touched.contains(&change.id)) {
        let Some(object) = site.by_id(change.kind, &change.id).await? else { continue };
        let holds = |side, path: &String| fingerprinter.matches(record, index, side, path, &object.get(path));
        if change
            .after
            .keys()
            .any(|path| holds(Side::Before, path) == Some(true) && holds(Side::After, path) == Some(false))
        {
            return Ok(Some(change.subject()));
        }
    }
    Ok(None)
}

/// A value without its secrets, and with names for ids, since a previewed object may have a real id by now.
fn portable(change: &Change, path: &str, value: &Value, refs: &Identities) -> Value {
    let mut value = change.kind.hidden(path, value.clone());
    if let Some(field) = change.field(path) {
        field.ty.visit_references(&mut value, &mut |_, id| {
            if let Some(identity) = refs.get(id) {
                id.clone_from(&identity.key);
            }
        });
    }
    value
}
