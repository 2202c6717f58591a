//! Protect and Access, which only a console has.

use serde_json::{Value, json};

use super::{load, resolve, rows};
use crate::json::{Loose, parse};
use crate::options::Contents;
use crate::site::Site;

/// A Protect device with the usual settings, but for its own.
pub fn device(site: &Site, collection: &str, own: &Value) -> Value {
    let templates = parse(include_str!("../../data/protect-templates.json"));
    let mut device = templates["device"].clone();
    device.merge_deep(&templates[collection]);
    device.merge_deep(own);
    resolve(site, &mut device);
    device
}

pub fn install(site: &mut Site) {
    let contents = site.options.contents;
    for (collection, own) in rows(include_str!("../../data/protect-devices.json")) {
        if contents == Contents::Empty && collection != "nvr" {
            continue;
        }
        let mut device = device(site, &collection, &own);
        if contents == Contents::Factory && collection != "nvr" {
            device["name"] = json!(null);
        }
        site.insert(&collection, device);
    }
    site.insert("schedules", json!({"name": "Always Access", "is_default": true, "type": "access"}));
    site.insert("emergency", json!({"lockdown": false, "evacuation": false}));
    if contents != Contents::Empty {
        load(site, include_str!("../../data/access-hardware.json"));
    }
    if contents == Contents::Home {
        load(site, include_str!("../../data/home-protect-access.json"));
    }
}
