//! Under `auto`, a switch such as `setting_preference` makes the controller store its own values in some fields,
//! whatever is sent. Each field's table names its switch.

use std::collections::BTreeSet;

use model::{Change, Field, Fields, Kind, Object, put};
use serde_json::Value;

use super::Draft;
use crate::{Planner, Result, error::refuse};

const MANUAL: &str = "manual";

fn switches(object: &Object) -> BTreeSet<&'static str> {
    object.modelled().filter_map(|field| field.auto).collect()
}

fn under(object: &Object, switch: &'static str) -> impl Iterator<Item = &'static Field> + use<> {
    object.modelled().filter(move |field| field.auto == Some(switch))
}

/// The fields that hold values which `auto` would replace.
fn at_stake(object: &Object, switch: &'static str) -> impl Iterator<Item = &'static Field> {
    under(object, switch).filter(|field| !field.is_stock(&object.get(field.name)))
}

/// Going back to `auto` erases the values that it owns, so they are part of the change, and undo restores them.
pub(super) fn complete(draft: &mut Draft) -> Result<()> {
    let subject = draft.subject;
    for switch in switches(subject).into_iter().filter(|switch| draft.gives(switch, "auto")).collect::<Vec<_>>() {
        let is_given = |field: &&Field| draft.values.get(field.name).is_some_and(|value| !field.is_stock(value));
        if let Some(field) = under(subject, switch).find(is_given) {
            refuse!("the controller ignores `{}` while `{switch}` is auto. Leave one of the two out.", field.name);
        }

        let Some(held) = draft.held else { continue };
        if held.has(switch, MANUAL) {
            at_stake(held, switch).for_each(|field| draft.imply(field.name, field.stock()));
        }
        // Stating the rest as they are overrules an earlier preview of them.
        under(held, switch).for_each(|field| draft.imply(field.name, held.get(field.name)));
    }
    Ok(())
}

/// Switches to `manual` where a value needs it. `object` is blank for a create.
pub(crate) fn accompany(object: &Object, is_new: bool, values: &mut Fields) {
    for switch in switches(object) {
        let is_overruled = |field: &Field| match values.get(field.name) {
            Some(value) if is_new => !field.is_stock(value),
            Some(value) => {
                let stays_stock = !field.stock().is_null() && *value == field.stock();
                !stays_stock && !object.has(field.name, value.clone())
            }
            None => false,
        };
        if under(object, switch).any(is_overruled) && !values.contains_key(switch) && !object.has(switch, MANUAL) {
            values.insert(switch.into(), MANUAL.into());
        }
    }
}

/// Shows what the controller stores under `auto`. A new object that does not say is under it.
pub(super) fn store(kind: Kind, is_new: bool, raw: &mut Value) {
    const MAIN_SWITCH: &str = "setting_preference";
    if is_new && raw[MAIN_SWITCH].is_null() && kind.fields().iter().any(|field| field.auto == Some(MAIN_SWITCH)) {
        put(raw, MAIN_SWITCH, Some("auto".into()));
    }

    let key = raw[kind.spec().key].as_str().unwrap_or_default().to_owned();
    for field in kind.fields_of(&key) {
        if field.auto.is_some_and(|switch| raw[switch] == "auto") && !field.is_stock(&field.read(raw)) {
            put(raw, field.source, Some(field.stock()).filter(|stock| !stock.is_null()).or_else(|| field.clearing()));
        }
    }
}

pub(super) fn put_stock(kind: Kind, raw: &mut Value, path: &str) {
    put(raw, path, kind.field(path).map(Field::stock));
}

/// Keeps `manual` where a logged return to `auto` would also erase a value that it never saw.
pub(crate) fn spare_later_settings(planner: &mut Planner<'_>, object: &Object, change: &mut Change) {
    for switch in switches(object).into_iter().filter(|switch| object.has(switch, MANUAL)) {
        let is_erased = |field: &&Field| change.hands_back(field.name) && !change.after.contains_key(field.name);
        if let Some(field) = at_stake(object, switch).find(is_erased) {
            change.after.shift_remove(switch);
            planner.warn(format!("`{switch}` stays manual, since auto would erase `{}`.", field.name));
        }
    }
}

/// Whether the controller chose what an object holds in a field, so that it is no part of the configuration.
///
/// An object from before the switch existed has none, and its own values count.
pub fn is_controllers_choice(object: &Object, path: &str) -> bool {
    let Some((field, switch)) = object.field(path).and_then(|field| Some((field, field.auto?))) else { return false };
    match object.get(switch).as_str() {
        Some(setting) => setting != MANUAL,
        None => field.is_stock(&object.get(path)),
    }
}

/// Whether a field is a switch of this sort.
pub fn is_switch(object: &Object, path: &str) -> bool {
    object.modelled().any(|field| field.auto == Some(path))
}
