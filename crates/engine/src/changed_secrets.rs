//! Telling, by a record's fingerprints, that a secret which its call set has been changed since.

use std::collections::{HashMap, HashSet};

use audit::{Fingerprinter, Record, Side};
use commands::{Error, Site};
use model::holds_marker;

/// Whether the record holds a value that only its fingerprint can be compared with.
pub(crate) fn sets_scrubbed_secret(record: &Record) -> bool {
    record.fingerprints.is_some() && record.undoable().any(|change| change.after.values().any(holds_marker))
}

/// Refuses the undo of a record if it would overwrite or delete a secret that someone has set since.
///
/// `checked` holds the ids and paths that later records of the same undo have set, and takes this one's.
pub async fn check_secrets(
    site: &Site,
    fingerprinter: &Fingerprinter,
    record: &Record,
    successors: &HashMap<String, String>,
    checked: &mut HashSet<(String, String)>,
) -> commands::Result<()> {
    // Newest first: where a batch set a secret twice, only the last value can still be there.
    for change in record.undoable().rev() {
        for (path, logged) in &change.after {
            if !checked.insert((change.id.clone(), path.clone())) || !holds_marker(logged) {
                continue;
            }

            let object = site.by_id(change.kind, successors.get(&change.id).unwrap_or(&change.id)).await?;
            let Some(object) = object.filter(|object| !object.get(path).is_null()) else { continue };

            // A value from before the call means that it never landed, or is undone already.
            let live = object.get(path);
            let same_object = record.changes.iter().enumerate().filter(|(_, other)| other.id == change.id);
            let answers: Vec<bool> = same_object
                .flat_map(|(index, _)| [(index, Side::Before), (index, Side::After)])
                .filter_map(|(index, side)| fingerprinter.matches(record, index, side, path, &live))
                .collect();
            let is_unset_again = change.before.get(path).is_some_and(|before| object.has(path, before.clone()));

            if !answers.is_empty() && !answers.contains(&true) && !is_unset_again {
                return Err(Error::Conflict(format!(
                    "{} has changed since: its `{path}` is not the one that the call set. Undo the later change \
                     first, or change it with a tool.",
                    object.subject()
                )));
            }
        }
    }
    Ok(())
}
