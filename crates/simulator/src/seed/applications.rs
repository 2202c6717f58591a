//! Protect and Access, which only a console has.

use serde_json::json;

use super::{load, resolve, rows};
use crate::json::{Loose, parse};
use crate::options::Contents;
use crate::site::Site;

pub fn install(site: &mut Site) {
    let contents = site.options.contents;
    let templates = parse(include_str!("../../data/protect-templates.json"));
    for (collection, own) in rows(include_str!("../../data/protect-devices.json")) {
        if contents == Contents::Empty && collection != "nvr" {
            continue;
        }
        let mut device = templates["device"].clone();
        device.merge_deep(&templates[&collection]);
        device.merge_deep(&own);
        resolve(site, &mut device);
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
