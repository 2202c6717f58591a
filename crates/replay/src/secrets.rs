//! The secrets that the log does not hold: their names, and the file that gives them.

use std::{collections::HashMap, path::Path};

pub(crate) use commands::STAND_IN;
use model::{Field, Secret, Ty, holds_marker, printable};
use serde_json::Value;

/// Secrets by `kind/name`, or `kind/name/field` where an object has several.
#[derive(Clone, Default)]
pub struct Secrets(HashMap<String, Secret>);

impl Secrets {
    /// No message quotes the file's values.
    pub fn read(path: &Path) -> Result<Self, String> {
        let (text, file) = (engine::read_text_file(path)?, path.display());
        let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
            let line =
                error.span().map_or(1, |span| text.as_bytes()[..span.start].split(|byte| *byte == b'\n').count());
            format!(
                "{file}:{line}: {}; each line reads \"wlan/iot\" = \"its passphrase\", quotes included",
                error.message()
            )
        })?;
        let mut secrets = Self::default();
        for (name, value) in table {
            let shown = printable(&name).into_owned();
            match value.as_str() {
                None => return Err(format!("{file}: the value of \"{shown}\" must be text in quotes")),
                Some(text) if holds_marker(&text.into()) => {
                    return Err(format!("{file}: \"{shown}\" holds a redaction marker; give the real secret"));
                }
                // A pasted line that is not filled in yet.
                Some("") => {}
                Some(text) => secrets.insert(&name, Secret::new(text)),
            }
        }
        Ok(secrets)
    }

    pub fn insert(&mut self, name: &str, secret: Secret) {
        let (kind, rest) = name.trim().split_once('/').unwrap_or((name, ""));
        self.0.insert(format!("{}/{rest}", kind.to_lowercase().replace('-', "_")), secret);
    }

    /// The line that gives this secret, with its value left to fill in.
    pub fn line(name: &str) -> String {
        format!("{} = \"\"", printable(&Value::from(name).to_string()))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Secret> {
        self.0.get(name)
    }

    /// A given name that differs from this one only in letter case. Names on a controller can, so it is not used.
    pub(crate) fn look_alike(&self, name: &str) -> Option<&str> {
        self.0.keys().map(String::as_str).find(|given| given.to_lowercase() == name.to_lowercase())
    }
}

/// Calls `visit` on each secret that is set in a field's value, with the name of its slot.
///
/// A list's element is named after what it refers to, as in `private_preshared_keys.Servers`, then `….Servers.2`.
pub(crate) fn visit_slots(
    field: &Field,
    value: &mut Value,
    name_of: &dyn Fn(&str) -> String,
    visit: &mut dyn FnMut(&str, &mut Value),
) {
    let mut visit_within = |ty: &Ty, value: &mut Value, slot: &str| {
        ty.visit(value, &mut |ty, value| {
            if matches!(ty, Ty::Secret) && value.as_str().is_some_and(|text| !text.is_empty()) {
                visit(slot, value);
            }
        });
    };
    let (Ty::List(item_ty @ Ty::Object(_)), Value::Array(items)) = (field.ty, &mut *value) else {
        return visit_within(&field.ty, value, field.name);
    };
    let mut counts: HashMap<String, usize> = HashMap::new();
    for item in items {
        let slot =
            item_ty.references(item).iter().fold(field.name.to_owned(), |slot, (_, id)| slot + "." + &name_of(id));
        match *counts.entry(slot.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => visit_within(item_ty, item, &slot),
            count => visit_within(item_ty, item, &format!("{slot}.{count}")),
        }
    }
}

/// The secrets in a value by slot, with references as they stand.
pub(crate) fn slots(field: &Field, value: &Value) -> HashMap<String, Value> {
    let mut found = HashMap::new();
    visit_slots(field, &mut value.clone(), &str::to_owned, &mut |slot, secret| {
        drop(found.insert(slot.into(), secret.clone()))
    });
    found
}

/// Puts the secrets that `held` has in the same slots in place of markers.
pub(crate) fn keep_held(field: &Field, value: &mut Value, held: &Value) {
    let held = slots(field, held);
    visit_slots(field, value, &str::to_owned, &mut |slot, secret| {
        if let Some(kept) = held.get(slot).filter(|_| holds_marker(secret)) {
            secret.clone_from(kept);
        }
    });
}

/// Whether the log hides which secrets a change keeps: it replaces one, or removes one of several that look alike.
pub(crate) fn is_opaque(field: &Field, before: &Value, after: &Value) -> bool {
    if !holds_marker(after) {
        return false;
    }
    let (before, after) = (slots(field, before), slots(field, after));
    let removed: Vec<_> = before.keys().filter(|slot| !after.contains_key(*slot)).collect();
    let has_twin = |slot: &&String| slot.rsplit_once('.').is_some_and(|(first, _)| after.contains_key(first));
    (removed.is_empty() && before.len() == after.len()) || removed.iter().any(has_twin)
}
