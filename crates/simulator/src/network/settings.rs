//! Writes to a section of the site's settings.

use serde_json::{Value, json};

use crate::json::{Loose, among};
use crate::schema::rules::{check, rule_for};
use crate::schema::settings::{NTP_SERVERS, SECTIONS};
use crate::site::Site;
use crate::wire::{Answer, Refusal, Reply};

pub fn update(site: &mut Site, key: &str, body: &Value) -> Answer {
    let (_, fields) = SECTIONS.iter().find(|(name, _)| *name == key).ok_or(Refusal::bad("InvalidObject"))?;
    check(site, "", fields, body)?;
    // A section may not exist until it is first written.
    let mut section =
        site.find_by("setting", "key", key).unwrap_or_else(|| site.fresh_ids("setting").with(json!({"key": key})));
    for (name, value) in body.fields() {
        if rule_for(fields, name).is_some() || (section.has(name) && !among("_id site_id key", name)) {
            section[name] = value.clone();
        }
    }
    if key == "ntp" && section["setting_preference"] == "auto" {
        for (position, field) in NTP_SERVERS.split(' ').enumerate() {
            section[field] = format!("{position}.ubnt.pool.ntp.org").into();
        }
    }
    site.put("setting", &section);
    Ok(Reply::rows([section]))
}
