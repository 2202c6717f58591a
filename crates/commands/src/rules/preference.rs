//! Under `setting_preference: auto` a controller acknowledges some fields and stores its own values instead.

use model::{Change, Field, Fields, Object, PREFERENCE};
use serde_json::Value;

use super::Draft;
use crate::{Planner, Result, error::refuse};

/// The fields that hold values which `auto` would replace.
fn at_stake(object: &Object) -> impl Iterator<Item = &'static Field> {
    let is_stock = |field: &Field| {
        let text = object.text(field.name);
        field.is_unset(&object.get(field.name)) || text == "localdomain" || text.ends_with(".ubnt.pool.ntp.org")
    };
    object.modelled().filter(move |field| field.auto_owned && !is_stock(field))
}

/// Going back to `auto` erases the values that it owns, so they are part of the change, and undo restores them.
pub(super) fn complete(draft: &mut Draft) -> Result<()> {
    let Some(held) = draft.held.filter(|_| draft.gives(PREFERENCE, "auto")) else { return Ok(()) };
    let is_given = |field: &&Field| draft.values.get(field.name).is_some_and(|value| !field.is_unset(value));
    if let Some(field) = held.modelled().filter(|field| field.auto_owned).find(is_given) {
        refuse!("the controller ignores `{}` while `{PREFERENCE}` is auto. Leave one of the two out.", field.name);
    }
    if held.has(PREFERENCE, "manual") {
        at_stake(held).for_each(|field| draft.imply(field.name, Value::Null));
    }
    // Stating the rest as they are overrules an earlier preview of them.
    let owned = held.modelled().filter(|field| field.auto_owned);
    owned.for_each(|field| draft.imply(field.name, held.get(field.name)));
    Ok(())
}

/// Switches to `manual` where a value needs it.
pub(crate) fn accompany(object: &Object, values: &mut Fields) {
    let is_overruled = |(path, value): (&String, &Value)| {
        object.kind.field(path).is_some_and(|field| field.auto_owned) && !object.has(path, value.clone())
    };
    if values.iter().any(is_overruled) && !values.contains_key(PREFERENCE) && !object.has(PREFERENCE, "manual") {
        values.insert(PREFERENCE.into(), "manual".into());
    }
}

/// Keeps `manual` where a logged return to `auto` would also erase a value that it never saw.
pub(crate) fn spare_later_settings(planner: &mut Planner<'_>, object: &Object, change: &mut Change) {
    let returns = object.has(PREFERENCE, "manual") && change.returns_to_auto();
    if let Some(field) = at_stake(object).find(|field| returns && !change.after.contains_key(field.name)) {
        change.after.shift_remove(PREFERENCE);
        planner.warn(format!("`{PREFERENCE}` stays manual, since auto would erase `{}`.", field.name));
    }
}
