//! A site as its raw collections: one JSON object, from the name of each collection to its rows.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use crate::json::Loose;
use crate::network::firewall::POLICIES;
use crate::options::{Contents, Firewall, Options};
use crate::schema::network::COLLECTIONS;
use crate::site::Site;

/// Zones go by their path in a file, since `zone` alone says little.
const ZONES: &str = "firewall/zone";

/// Lists that a site has besides its configuration.
const LIVE_LISTS: [&str; 3] = ["sta", "guest", "voucher"];

/// Raw collections that have been checked. [`Options::from_raw`] makes one.
#[derive(Clone, Debug)]
pub struct RawSite(Arc<Vec<(&'static str, Vec<Value>)>>);

fn names() -> impl Iterator<Item = &'static str> {
    COLLECTIONS.iter().map(|collection| collection.name).chain(LIVE_LISTS)
}

fn name_in_file(name: &str) -> &str {
    if name == "zone" { ZONES } else { name }
}

impl Options {
    /// A console whose default site holds these raw collections, with the firewall and the ids that they imply.
    ///
    /// The error says what is wrong with `collections`, and what to do about it.
    pub fn from_raw(collections: &Value) -> Result<Self, String> {
        let raw = RawSite::parse(collections)?;
        let has_zones = !raw.rows("zone").is_empty();
        if !has_zones && !raw.rows(POLICIES).is_empty() {
            return Err(format!("it has firewall policies but no zones. Add the site's \"{ZONES}\" collection"));
        }

        let is_uuid = |row: &Value| row.id().len() == 36 && uuid::Uuid::try_parse(row.id()).is_ok();
        let has_short_index = |rule: &Value| rule.number("rule_index").is_some_and(|index| index < 10_000);
        Ok(Self {
            firewall: if has_zones { Firewall::Zones } else { Firewall::Legacy },
            uuid_ids: raw.0.iter().any(|(_, rows)| rows.iter().any(is_uuid)),
            short_rule_indexes: raw.rows("firewallrule").iter().any(has_short_index),
            contents: Contents::Empty,
            raw: Some(raw),
            ..Self::default()
        })
    }
}

impl RawSite {
    fn parse(collections: &Value) -> Result<Self, String> {
        if collections.fields().next().is_none() {
            return Err(r#"it names no collections. Give one JSON object, such as {"networkconf": [...]}"#.into());
        }

        let mut parsed = Vec::new();
        for (given, rows) in collections.fields() {
            let Some(name) = names().find(|name| name_in_file(name) == given) else {
                let known = Vec::from_iter(names().map(name_in_file)).join(", ");
                return Err(format!("the simulator has no collection {given:?}. Remove it, or use one of: {known}"));
            };
            let Some(rows) = rows.as_array() else {
                return Err(format!("{given:?} is not a list. Give its rows alone, without the `data` around them"));
            };
            check_rows(given, rows)?;
            parsed.push((name, rows.clone()));
        }
        Ok(Self(Arc::new(parsed)))
    }

    fn rows(&self, collection: &str) -> &[Value] {
        self.0.iter().find(|(name, _)| *name == collection).map_or(&[], |(_, rows)| rows)
    }

    pub(crate) fn has(&self, collection: &str) -> bool {
        self.0.iter().any(|(name, _)| *name == collection)
    }

    /// Stores every row as it is, but for its `site_id`. A row with no id gets one.
    pub(crate) fn fill(&self, site: &mut Site) {
        for (collection, rows) in self.0.iter() {
            for mut row in rows.iter().cloned() {
                move_to_site(&mut row, &site.id);
                if row.id().is_empty() {
                    row.merge(&site.fresh_ids(collection).pick("_id id"));
                }
                site.put(collection, &row);
            }
        }
    }
}

fn check_rows(collection: &str, rows: &[Value]) -> Result<(), String> {
    let mut ids = HashSet::new();
    for (row, number) in rows.iter().zip(1..) {
        let place = || format!("row {number} of {collection:?}");
        if !row.is_object() {
            return Err(format!("{} is not an object. Remove it", place()));
        }
        if row.get("_id").is_some_and(|id| !id.is_string()) {
            return Err(format!("the _id in {} is not a string. Give it as the controller's API does", place()));
        }
        if !row.id().is_empty() && !ids.insert(row.id()) {
            return Err(format!("{} repeats the id {:?}. Remove one of the two rows", place(), row.id()));
        }
    }
    Ok(())
}

fn move_to_site(value: &mut Value, site_id: &str) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| move_to_site(item, site_id)),
        Value::Object(members) => {
            members.values_mut().for_each(|member| move_to_site(member, site_id));
            if let Some(old) = members.get_mut("site_id") {
                *old = site_id.into();
            }
        }
        _ => {}
    }
}

pub fn collections(site: &Site) -> Value {
    names().map(|name| (name_in_file(name), Value::from_iter(site.all(name)))).collect()
}
