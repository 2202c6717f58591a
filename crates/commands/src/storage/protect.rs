//! Protect's devices. A password opens the private API and a key the official one; both are brought to one form.

use controller::{Api, Request};
use model::{Change, Field, Kind, Module, Needs, Object, put};
use serde_json::{Value, json};

use super::privacy;
use crate::{Result, Site, error::refuse};

/// The one field that the two APIs keep in different places: the official name, and the private one.
const LIGHT_FORCED: (&str, &str) = ("isLightForceEnabled", "lightOnSettings.isLedForceOn");

impl Site {
    /// The API that Protect's credential opens.
    pub(crate) fn protect(&self) -> Api {
        if self.has(Needs::Password) { Api::ProtectPrivate } else { Api::ProtectOfficial }
    }

    pub(crate) fn has(&self, needs: Needs) -> bool {
        self.reader().uses_password(Module::Protect) == (needs == Needs::Password)
    }

    /// Refuses what only Protect's other API offers.
    pub(crate) fn require(&self, needs: Needs, what: &str) -> Result<()> {
        match needs {
            _ if self.has(needs) => Ok(()),
            Needs::Password => refuse!(
                "{what} needs Protect's private API, which an API key does not open. Set UNIFI_PROTECT_USERNAME and \
                 UNIFI_PROTECT_PASSWORD to a local account's."
            ),
            Needs::ApiKey => refuse!(
                "{what} needs Protect's official API, which a password does not open. Set UNIFI_PROTECT_API_KEY."
            ),
        }
    }

    pub fn serves(&self, field: &Field) -> bool {
        field.needs.is_none_or(|needs| self.has(needs))
    }

    /// Refuses fields that the credential can neither read nor write, which must never pass for unset ones.
    pub fn check_served<'a>(&self, kind: Kind, paths: impl IntoIterator<Item = &'a String>) -> Result<()> {
        let check = |path: &String| match kind.field(path.split('[').next().unwrap_or(path)) {
            Some(Field { needs: Some(needs), name, .. }) => self.require(*needs, &format!("`{name}`")),
            _ => Ok(()),
        };
        paths.into_iter().try_for_each(check)
    }

    /// Says in an answer which of its fields are null only because of the credential.
    pub(crate) fn note_unserved<'a>(&self, answer: &mut Value, fields: impl IntoIterator<Item = &'a Field>) {
        let names = fields
            .into_iter()
            .filter(|field| !self.serves(field))
            .map(|field| field.name)
            .collect::<Vec<_>>()
            .join(", ");
        if names.is_empty() {
            return;
        }

        let other = if self.has(Needs::Password) { "an API key" } else { "a password login" };
        let mut note = format!("Only {other} shows these, so they are null: {names}.");
        let device = answer.pointer("/items/0").unwrap_or(answer);
        if device.get("mac").is_some_and(Value::is_null) {
            note += " Protect before 6.2 shows an API key no `mac` either, so name a device by its id or name.";
        }
        answer["note"] = note.into();
    }
}

pub(super) fn object(site: &Site, kind: Kind, mut raw: Value) -> Object {
    match kind {
        Kind::Camera if site.has(Needs::Password) => privacy::lift(&mut raw),
        Kind::Light if site.has(Needs::Password) => {
            let forced = Field::flag(LIGHT_FORCED.1).read(&raw);
            put(&mut raw, LIGHT_FORCED.0, Some(forced));
        }
        _ => {}
    }
    // The official API shows no MAC before Protect 6.2. The id then serves as the key, which holds on this console
    // alone. It does not read as a MAC, so answers still show `mac` as null.
    if raw["mac"].is_null() {
        let id = raw["id"].clone();
        put(&mut raw, "mac", Some(id));
    }

    // A snapshot must hold nothing that the same credential could not restore.
    let unserved = kind.fields().iter().filter(|field| !site.serves(field));
    unserved.for_each(|field| put(&mut raw, field.source, None));
    Object::new(kind, raw)
}

/// The reverse of what reading does, for the private API.
pub(super) fn lower(device: &Object, stored: &mut Value) {
    match device.kind {
        Kind::Camera => stored["privacyZones"] = privacy::zones(device),
        _ => put(stored, LIGHT_FORCED.1, Some(device.has(LIGHT_FORCED.0, true).into())),
    }
}

/// Nested objects merge, so only what changes is sent. An array goes whole, as it was read.
pub(super) fn patch(site: &Site, path: &str, change: &Change, after: &Object) -> Request {
    let mut body = json!({});
    for field in change.after.keys().filter_map(|path| change.kind.field(path.split('[').next()?)) {
        let held = field.source.split('.').fold(after.raw(), |value, step| &value[step]);
        let value = Some(held.clone()).filter(|value| !value.is_null()).or_else(|| field.clearing());
        match field.name {
            "privacyMode" | "beforePrivacyMode" | "privacyZones" => body["privacyZones"] = privacy::zones(after),
            name if name == LIGHT_FORCED.0 && site.has(Needs::Password) => put(&mut body, LIGHT_FORCED.1, value),
            _ => put(&mut body, field.source, value),
        }
    }
    Request::patch(site.protect(), path).segment(&change.id).json(body)
}
