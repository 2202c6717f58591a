//! What each collection accepts. Collections are data; one set of handlers serves them all.

mod access;
pub mod formats;
pub mod network;
pub mod precedents;
mod protect;
pub mod rules;
mod tables;

use serde_json::Value;

use self::rules::Fields;
use crate::json::parse;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Api {
    Legacy,
    V2,
    Protect,
    Access,
}

/// Lists of fields are separated by spaces.
pub struct Collection {
    /// The last part of its path.
    pub name: &'static str,
    pub api: Api,
    /// The fields that tell an object from the others on any console. Empty when it is not configuration.
    pub key: &'static str,
    pub fields: Fields,
    pub required: &'static str,
    /// JSON: what an absent field means, where that is not empty or false.
    pub defaults: &'static str,
    /// Each `*_preference` switch, and the fields that the controller overwrites while it is `auto`.
    pub switches: &'static [(&'static str, &'static str)],
    /// Members that a device or a client reports, which are never configuration.
    pub reported: &'static str,
    /// Whether objects mix configuration with live values, so that only `fields` and `state` are configuration.
    pub live: bool,
    /// Configuration that is set by a command, not by writing the field.
    pub state: &'static str,
}

impl Collection {
    const fn new(name: &'static str, api: Api, key: &'static str, fields: Fields) -> Self {
        Self {
            name,
            api,
            key,
            fields,
            required: "",
            defaults: "{}",
            switches: &[],
            reported: "",
            live: false,
            state: "",
        }
    }

    const fn requires(self, required: &'static str) -> Self {
        Self { required, ..self }
    }

    const fn defaults_to(self, defaults: &'static str) -> Self {
        Self { defaults, ..self }
    }

    const fn live_with(self, state: &'static str) -> Self {
        Self { live: true, state, ..self }
    }

    pub fn all() -> impl Iterator<Item = &'static Self> {
        [network::COLLECTIONS.as_slice(), protect::COLLECTIONS, access::COLLECTIONS].into_iter().flatten()
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().find(|collection| collection.name == name)
    }

    pub fn served_by(api: Api, name: &str) -> Option<&'static Self> {
        Self::named(name).filter(|collection| collection.api == api)
    }

    pub fn default_values(&self) -> Value {
        parse(self.defaults)
    }
}
