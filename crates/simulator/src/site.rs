//! One site's collections. The default site also holds those of Protect and Access.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::json::{Loose, object_id, uuid};
use crate::options::{Firewall, Options};
use crate::schema::{Api, Collection};
use crate::table::Table;

#[derive(Clone)]
pub struct Site {
    pub id: String,
    pub external_id: String,
    pub slug: String,
    pub label: String,
    pub options: Options,
    /// How a site that was copied from raw collections began.
    pub original: Option<Arc<Site>>,
    tables: BTreeMap<String, Table>,
}

impl Site {
    pub fn new(slug: String, label: String, options: Options) -> Self {
        let id = if options.uuid_ids { uuid() } else { object_id() };
        Self { id, external_id: uuid(), slug, label, options, original: None, tables: BTreeMap::new() }
    }

    pub fn has_zones(&self) -> bool {
        self.options.firewall == Firewall::Zones
    }

    pub fn table(&mut self, collection: &str) -> &mut Table {
        self.tables.entry(collection.to_owned()).or_default()
    }

    pub fn all(&self, collection: &str) -> impl Iterator<Item = Value> {
        self.tables.get(collection).into_iter().flat_map(Table::iter)
    }

    pub fn mentioning(&self, collection: &str, text: &str) -> impl Iterator<Item = Value> {
        self.tables.get(collection).into_iter().flat_map(move |table| table.mentioning(text))
    }

    pub fn get(&self, collection: &str, id_or_mac: &str) -> Option<Value> {
        self.tables.get(collection)?.get(id_or_mac)
    }

    /// As a URL finds it: a MAC in place of an id is no match.
    pub fn by_id(&self, collection: &str, id: &str) -> Option<Value> {
        self.get(collection, id).filter(|object| object.id() == id)
    }

    /// As a command finds it: an id in place of a MAC is no match.
    pub fn find_mac(&self, collection: &str, mac: &str) -> Option<Value> {
        self.get(collection, &mac.to_lowercase()).filter(|_| mac.contains(':'))
    }

    pub fn find_by(&self, collection: &str, field: &str, value: &str) -> Option<Value> {
        self.mentioning(collection, &json!(value).to_string()).find(|object| object[field] == value)
    }

    /// By id, MAC or name.
    pub fn find(&self, collection: &str, wanted: &str) -> Option<Value> {
        let names = ["name", "key", "zone_key", "description", "host_name", "user_email", "first_name", "hostname"];
        self.get(collection, wanted).or_else(|| names.iter().find_map(|field| self.find_by(collection, field, wanted)))
    }

    pub fn put(&mut self, collection: &str, object: &Value) {
        self.table(collection).put(object, Duration::ZERO);
    }

    /// Stores a new object, with the ids that its API would give it unless it has them.
    pub fn insert(&mut self, collection: &str, object: Value) -> Value {
        let object = self.fresh_ids(collection).with(object);
        self.put(collection, &object);
        object
    }

    pub fn fresh_ids(&self, collection: &str) -> Value {
        let id = if self.options.uuid_ids { uuid() } else { object_id() };
        let ids = match Collection::named(collection).map(|collection| collection.api) {
            Some(Api::Protect) => json!({"id": object_id()}),
            Some(Api::Access) => json!({"id": uuid()}),
            Some(Api::V2) if collection == "network-members-groups" => json!({"id": id}),
            Some(Api::V2) => json!({"_id": id}),
            None if collection == "system-log" => json!({"id": id}),
            _ => json!({"_id": id, "site_id": self.id}),
        };
        match collection {
            "networkconf" | "wlanconf" | "firewallgroup" | "zone" => ids.with(json!({"external_id": uuid()})),
            _ => ids,
        }
    }

    /// Overwrites some fields of an object, if it exists.
    pub fn patch(&mut self, collection: &str, id_or_mac: &str, patch: Value) {
        if let Some(object) = self.get(collection, id_or_mac) {
            self.put(collection, &object.with(patch));
        }
    }

    pub fn remove(&mut self, collection: &str, id_or_mac: &str) -> Option<Value> {
        self.table(collection).remove(id_or_mac)
    }
}
