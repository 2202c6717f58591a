//! Writes to a section of the site's settings.

use serde_json::{Value, json};

use super::{intake, preference};
use crate::json::Loose;
use crate::schema::network::{is_section, section};
use crate::site::Site;
use crate::wire::{Answer, Reply, refuse_if};

pub fn update(site: &mut Site, key: &str, body: &Value) -> Answer {
    let held = site.find_by("setting", "key", key);
    refuse_if(held.is_none() && !is_section(key) && !site.options.keeps_unknown_members, "InvalidObject")?;

    // A section may not exist until it is first written.
    let mut object = held.unwrap_or_else(|| site.fresh_ids("setting"));
    object.merge(&intake::accept(site, section(key), "", body, &object)?);
    object["key"] = json!(key);
    preference::enforce(section(key), &mut object);

    site.put("setting", &object);
    Ok(Reply::rows([object]))
}
