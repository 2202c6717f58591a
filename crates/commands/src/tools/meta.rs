//! Tools about the engine itself. The engine runs them, since they need the log, the settings or the caller's scopes.

use model::Paging;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::batch::{call_schema, split_call};
use crate::{
    Result, Tool,
    arguments::{Arguments, Members},
    error::refuse,
    tool::Row,
};

#[derive(Deserialize, JsonSchema)]
pub struct ListSites {
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Deserialize, JsonSchema)]
pub struct ListControllers {
    #[serde(flatten)]
    pub paging: Paging,
}

pub use audit::SearchArguments as SearchAudit;

#[derive(Deserialize, JsonSchema)]
pub struct Undo {
    /// The audit_id of the change, or its short form
    pub audit_id: String,
    /// Go on even if an object would come back without something that it had
    #[serde(default)]
    pub accept_loss: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct GetDraft {
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Deserialize, JsonSchema)]
pub struct DiscardPreview {
    pub audit_id: Option<String>,
    /// The whole draft
    #[serde(default)]
    pub all: bool,
}

/// A call of another tool.
pub struct Forward {
    pub tool: &'static Tool,
    pub arguments: Members,
}

impl Arguments for Forward {
    fn schema(_: &Row) -> Members {
        call_schema()
    }

    fn parse(_: &Row, arguments: Members) -> Result<Self> {
        split_call(arguments).map(|(tool, arguments)| Self { tool, arguments })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct FindTools {
    /// What you want to do, such as "delete a DNS record"
    query: String,
}

/// Words that people use, and the word that tool names use.
const SYNONYMS: &[(&str, &[&str])] = &[
    ("create", &["add", "new", "make"]),
    ("delete", &["remove", "drop"]),
    ("update", &["change", "edit", "modify", "set", "disable", "enable"]),
    ("list", &["show", "all"]),
    ("wlan", &["wifi", "ssid", "wireless"]),
    ("vlan", &["network", "subnet"]),
    ("lease", &["reservation", "reserve"]),
    ("restart", &["reboot"]),
    ("upgrade", &["firmware"]),
    ("references", &["everywhere", "mentions", "uses"]),
    ("search audit", &["outage", "incident", "history", "who", "happened"]),
];

/// The lower-case words of a text, without plural endings.
fn words(text: &str) -> Vec<String> {
    let stem = |word: &str| word.trim_end_matches("ies").trim_end_matches(['s', 'y']).to_owned();
    let text = text.to_lowercase().replace("wi-fi", "wifi");
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 1).map(stem).collect()
}

impl FindTools {
    /// The best matches, with their schemas.
    pub fn among(&self, tools: impl Iterator<Item = &'static Tool>) -> Result<Value> {
        const SHOWN: usize = 6;
        let mut wanted = words(&self.query);
        wanted.truncate(32);
        if wanted.is_empty() {
            refuse!("`query` is empty. Say what you want to do.");
        }
        let implied =
            SYNONYMS.iter().filter(|(_, others)| others.iter().any(|other| wanted.contains(&words(other)[0])));
        let implied: Vec<_> = implied.flat_map(|(word, _)| words(word)).collect();
        let score = |tool: &Tool| {
            let (name, description) = (words(&tool.name), words(&tool.description));
            let hits = |sought: &[String], held: &[String]| sought.iter().filter(|word| held.contains(word)).count();
            let hits = 6 * hits(&wanted, &name) + 4 * hits(&implied, &name) + 2 * hits(&wanted, &description);
            (hits * 10).saturating_sub(name.len())
        };
        let mut scored: Vec<_> = tools.map(|tool| (score(tool), tool)).filter(|(score, _)| *score > 0).collect();
        scored.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
        let shown = |(_, tool): &(usize, &Tool)| {
            let through = if tool.writes() { "unifi_write" } else { "unifi_read" };
            json!({"name": tool.name, "description": tool.description, "call_through": through, "input_schema": tool.schema()})
        };
        let also: Vec<_> = scored.iter().skip(SHOWN).take(20).map(|(_, tool)| tool.name.as_str()).collect();
        Ok(json!({"tools": scored.iter().take(SHOWN).map(shown).collect::<Vec<_>>(), "also": also}))
    }
}
