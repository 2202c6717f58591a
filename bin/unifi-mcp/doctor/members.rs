//! Where an object's members depart from our field tables. Nothing here gives a value.

use std::collections::BTreeSet;

use model::{Field, Kind, Lifecycle, Object, SCRUBBED, Ty, at, split_keyed};
use serde_json::Value;

use super::discretion::{Discretion, WITHHELD};

/// The table's choices for `purpose` are those that a caller may give. These are the other networks that we know.
const REMOTE_PURPOSES: [&str; 4] = ["wan", "remote-user-vpn", "site-vpn", "vpn-client"];

/// Paths, each with what was found there.
pub type Findings = BTreeSet<(String, String)>;

pub fn json_type(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// The known fields that hold something which their tables do not allow.
pub fn unexpected(object: &Object) -> Findings {
    let mut found = Findings::new();
    check_fields(object.kind.fields_of(&object.key), object.raw(), "", &mut found);

    if object.kind == Kind::Network && REMOTE_PURPOSES.contains(&object.text("purpose").as_str()) {
        found.retain(|(path, _)| path != "purpose");
    }
    found
}

fn check_fields(fields: &[Field], holder: &Value, prefix: &str, found: &mut Findings) {
    for field in fields.iter().filter(|field| !field.hashed) {
        let raw = at(holder, field.source);
        let is_unset = field.clearing().is_some_and(|clearing| clearing == *raw || clearing == field.ty.read(raw));
        if !is_unset || raw.is_array() {
            check_value(&field.ty, raw, &format!("{prefix}{}", field.name), found);
        }
    }
}

fn check_value(ty: &Ty, raw: &Value, path: &str, found: &mut Findings) {
    let what = match (ty, raw) {
        _ if raw.is_null() || *raw == "" => return,
        (Ty::Json | Ty::Order(_), _) | (Ty::Time, Value::Number(_)) | (Ty::Text(_) | Ty::Secret, Value::String(_)) => {
            return;
        }
        (Ty::Object(fields), Value::Object(_)) => return check_fields(fields, raw, &format!("{path}."), found),
        (Ty::List(item), Value::Array(items)) => {
            return items.iter().for_each(|one| check_value(item, one, &format!("{path}[]"), found));
        }
        (Ty::Keyed(fields), Value::Array(items)) => {
            return items.iter().for_each(|one| check_value(&Ty::Object(fields), one, &format!("{path}[]"), found));
        }
        _ if ty.read(raw).is_null() || ty.check(raw).is_err() => json_type(raw),
        _ => return,
    };
    found.insert((path.into(), format!("{what} that is not {}", ty.expected())));
}

/// The members that no table names, each with its JSON type.
///
/// It never looks inside one, since that may be a map whose keys are names or addresses.
pub fn unknown(object: &Object, discretion: &Discretion) -> Findings {
    let mut found = Findings::new();
    // The table of a kind that is never written names only what is shown.
    if object.kind.spec().lifecycle == Lifecycle::ReadOnly {
        return found;
    }

    let mut members = object.carried();

    // A kind that takes back only what we know carries nothing, but its new members are news all the same.
    if object.kind.spec().strict {
        let all = object.raw().as_object().into_iter().flatten();
        let new = all.filter(|(name, value)| object.field(name).is_none() && !object.owns(name) && !value.is_null());
        members.extend(
            new.map(|(name, value)| (name.clone(), if name.contains('.') { SCRUBBED.into() } else { value.clone() })),
        );
    }

    for (path, value) in &members {
        let field = object.field(path);
        if field.is_none() && *value == SCRUBBED {
            // Its name has a dot or a bracket, as a host or an address does.
            found.insert((WITHHELD.into(), "unknown type".into()));
            continue;
        }

        let shown = |steps: &str| steps.split('.').map(|step| discretion.member(step)).collect::<Vec<_>>().join(".");
        let pattern = match split_keyed(path) {
            Some((array, _, member)) => format!("{}[].{}", shown(array), shown(member)),
            None => shown(path),
        };
        match field {
            None => drop(found.insert((pattern, json_type(value).into()))),
            Some(_) if object.get(path).is_null() => {}
            Some(field) => unknown_inside(&field.ty, value, &pattern, discretion, &mut found),
        }
    }
    found
}

/// `leftover` is what is carried of a known list or object. A list's items go by their positions.
fn unknown_inside(ty: &Ty, leftover: &Value, path: &str, discretion: &Discretion, found: &mut Findings) {
    for (name, value) in leftover.as_object().into_iter().flatten() {
        match ty {
            Ty::List(item) if name.parse::<usize>().is_ok() => {
                unknown_inside(item, value, &format!("{path}[]"), discretion, found);
            }
            Ty::Object(fields) => match fields.iter().find(|field| field.name.split('.').next() == Some(name)) {
                Some(field) => unknown_inside(&field.ty, value, &format!("{path}.{name}"), discretion, found),
                None => drop(found.insert((format!("{path}.{}", discretion.member(name)), json_type(value).into()))),
            },
            _ => {}
        }
    }
}
