//! What a console starts with: objects from the tables in `data/`, and generated hardware and clients.
//!
//! A table is a list of `[collection, [objects]]`, loaded in order. In its strings, `@collection/name` is the id of an
//! object loaded earlier, and `@ms/N`, `@s/N` and `@iso/N` are the time N minutes ago.

pub mod applications;
mod clients;
mod hardware;

use std::sync::Arc;

use serde_json::{Value, json};

use crate::json::{Loose, iso_time, now, parse};
use crate::network::{devices, firewall};
use crate::options::{Contents, Options, Platform};
use crate::raw::RawSite;
use crate::site::Site;

const BUILT_IN: &str = include_str!("../../data/built-in.json");

pub fn sites(options: &Options) -> Vec<Site> {
    let mut first = match &options.raw {
        Some(raw) => copied(raw, options),
        None => furnished(options),
    };
    if options.platform == Platform::UnifiOs {
        applications::install(&mut first);
    }
    let slug = || std::iter::repeat_with(fastrand::lowercase).take(8).collect();
    let others = (2..=options.sites).map(|number| built_in(slug(), format!("Site {number}"), options));
    let mut sites: Vec<_> = [first].into_iter().chain(others).collect();
    sites.iter_mut().for_each(firewall::generate_policies);
    sites
}

fn built_in(slug: String, label: String, options: &Options) -> Site {
    let mut site = Site::new(slug, label, options.clone());
    if site.has_zones() {
        for name in ["Internal", "External", "Gateway", "Vpn", "Hotspot", "Dmz"] {
            let zone =
                json!({"name": name, "zone_key": name.to_lowercase(), "default_zone": true, "attr_no_edit": true});
            site.insert("zone", zone.with(json!({"network_ids": []})));
        }
    }
    load(&mut site, BUILT_IN);
    site
}

/// The default site, from raw collections. One that they leave out gets its built-in objects.
fn copied(raw: &RawSite, options: &Options) -> Site {
    let mut site = Site::new("default".into(), "Default".into(), options.clone());
    raw.fill(&mut site);

    // A section of the settings need not exist.
    let mut missing = rows(BUILT_IN);
    missing.retain(|(collection, _)| collection != "setting" && !raw.has(collection));
    insert_all(&mut site, missing);

    site.original = Some(Arc::new(site.clone()));
    site
}

fn furnished(options: &Options) -> Site {
    let mut site = built_in("default".into(), "Default".into(), options);
    if options.contents != Contents::Empty {
        furnish(&mut site, options);
    }
    site
}

fn furnish(site: &mut Site, options: &Options) {
    let home = options.contents == Contents::Home;
    if home {
        load(site, include_str!("../../data/home.json"));
    }
    let attachments = hardware::install(site);
    clients::connect(site, &attachments);
    if home {
        let rules = if site.has_zones() {
            include_str!("../../data/home-zones.json")
        } else {
            include_str!("../../data/home-rules.json")
        };
        load(site, rules);
        if options.short_rule_indexes {
            shorten_rule_indexes(site);
        }
        load(site, include_str!("../../data/home-history.json"));
        customise(site, include_str!("../../data/home-customised.json"));
    }
}

fn shorten_rule_indexes(site: &mut Site) {
    for (rule, index) in Vec::from_iter(site.all("firewallrule")).iter().zip(2000..) {
        site.patch("firewallrule", rule.id(), json!({"rule_index": index}));
    }
}

fn rows(table: &str) -> Vec<(String, Value)> {
    let groups: Vec<(String, Vec<Value>)> =
        serde_json::from_value(parse(table)).expect("a seed table is a list of groups");
    groups
        .into_iter()
        .flat_map(|(collection, objects)| objects.into_iter().map(move |object| (collection.clone(), object)))
        .collect()
}

fn load(site: &mut Site, table: &str) {
    insert_all(site, rows(table));
}

fn insert_all(site: &mut Site, rows: Vec<(String, Value)>) {
    for (collection, mut object) in rows {
        resolve(site, &mut object);
        let mut object = site.insert(&collection, object);
        if collection == "networkconf" {
            if let Some(hotspot) = site.find_by("zone", "zone_key", "hotspot").filter(|_| object["purpose"] == "guest")
            {
                object["firewall_zone_id"] = hotspot.id().into();
            }
            firewall::place_in_zone(site, &mut object, &Value::Null);
        }
    }
}

/// Merges each row into the object with its MAC, where the site is large enough to have one.
fn customise(site: &mut Site, table: &str) {
    for (collection, mut patch) in rows(table) {
        resolve(site, &mut patch);
        let Some(mut object) = site.get(&collection, patch.text("mac")) else { continue };
        object.merge_deep(&patch);
        match collection.as_str() {
            "device" => devices::provision(&mut object, &Value::Null),
            "user" => site.patch("sta", patch.text("mac"), patch.clone()),
            _ => {}
        }
        site.put(&collection, &object);
    }
}

fn resolve(site: &Site, value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| resolve(site, item)),
        Value::Object(fields) => fields.values_mut().for_each(|field| resolve(site, field)),
        Value::String(text) => {
            let Some((kind, name)) = text.strip_prefix('@').and_then(|reference| reference.split_once('/')) else {
                return;
            };
            *value = match (kind, name.parse::<i64>().map(|minutes| now() - minutes * 60)) {
                ("ms", Ok(time)) => (time * 1000).into(),
                ("s", Ok(time)) => time.into(),
                ("iso", Ok(time)) => iso_time(time).into(),
                _ => site.find(kind, name).expect("a seed table refers only to earlier objects").id().into(),
            };
        }
        _ => {}
    }
}

/// The MAC `number` places after `base`.
fn mac(base: u64, number: usize) -> String {
    let octets = (base + number as u64).to_be_bytes();
    octets[2..].iter().map(|octet| format!("{octet:02x}")).collect::<Vec<_>>().join(":")
}
