//! What an object had that its record cannot give back.

use model::{Change, Coverage, Object, holds_marker, printable};

use super::{Rules, with_rules};
use crate::Planner;

/// The members that an object would lack if this logged create made it again.
///
/// Secret fields are not among them, since the person can give those.
pub fn losses(create: &Change, coverage: Coverage) -> Vec<String> {
    let is_secret = |path: &str| create.field(path).is_some_and(|field| field.ty.holds_secrets());
    let fields = create.after.iter().filter(|(path, _)| !is_secret(path));
    let scrubbed = fields.chain(&create.carried.after).filter(|(_, value)| holds_marker(value));
    let mut lost: Vec<_> = scrubbed.map(|(path, _)| path.clone()).collect();

    if coverage == Coverage::Partial {
        let object = Object::planned(create.kind, "", &create.after);
        lost.extend(with_rules!(create.kind, R => R::unrecorded(&object)));
    }
    lost
}

/// Takes out of a logged change whatever the log has scrubbed, and returns the paths.
pub fn drop_scrubbed(change: &mut Change) -> Vec<String> {
    let mut dropped = Vec::new();
    for values in [&mut change.after, &mut change.carried.after] {
        dropped.extend(values.iter().filter(|(_, value)| holds_marker(value)).map(|(path, _)| path.clone()));
        values.retain(|_, value| !holds_marker(value));
    }
    dropped
}

/// Paths as they read in a sentence.
pub fn listed(paths: &[String]) -> String {
    paths.iter().map(|path| format!("`{}`", printable(path))).collect::<Vec<_>>().join(", ")
}

/// Says beforehand what no record of this object's deletion can hold.
pub(crate) fn advise_on_loss(planner: &mut Planner<'_>, object: &Object) {
    if let Some(warning) = with_rules!(object.kind, R => R::lost_by_delete(object)) {
        return planner.warn(warning);
    }
    let unreadable: Vec<_> =
        object.carried_or_lost().into_iter().filter(|(_, value)| holds_marker(value)).map(|(path, _)| path).collect();
    if !unreadable.is_empty() {
        planner.warn(format!("Undo would not restore {} of {}.", listed(&unreadable), object.subject()));
    }
}
