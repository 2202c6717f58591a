//! One of the two consoles of a twin test, with the server that takes its calls.

use serde_json::{Value, json};
use simulator::{Options, Simulator};

use super::{
    assistant,
    sessions::{Call, Session},
};
use crate::support::{Client, Home, confirmed, console_with};

pub struct Side {
    pub console: Simulator,
    pub home: Home,
    pub client: Client,
    /// The audit ids of the session's history.
    history: Vec<Value>,
}

/// A home that reaches every application, and seals secrets so that replay and undo have them.
pub fn home_of(console: &Simulator) -> Home {
    let home = Home::in_memory(console).all_modules(console).env("UNIFI_PASSWORD_WRITES", "true");
    let key = home.write("audit.key", "an-audit-key-of-enough-length");
    home.env("UNIFI_PROTECT_USERNAME", console.username())
        .env("UNIFI_PROTECT_PASSWORD", console.password())
        .env("MCP_UNIFI_AUDIT_KEY_FILE", key)
        .env("MCP_UNIFI_AUDIT_SEAL_SECRETS", "true")
}

impl Side {
    /// A console that has had the session's history, and whose server may write.
    pub fn writing(session: &Session) -> Self {
        let console = console_with(Options { firewall: session.firewall, clients: 10, ..Options::default() });
        let home = home_of(&console);
        let mut side = Self { client: home.serve(), console, home, history: Vec::new() };

        for call in &session.history {
            let answer = side.apply(call);
            if answer["data"]["outcome"] == "applied" {
                side.history.push(answer["data"]["audit_id"].clone());
            }
        }
        side.console.clear_requests();
        side
    }

    /// The same console, whose server may only preview.
    pub fn previewing(session: &Session) -> Self {
        let side = Self::writing(session);
        Self { client: assistant(&side.home), ..side }
    }

    pub fn preview(&self, call: &Call) -> Value {
        self.client.call(&call.tool, self.filled(&call.arguments))
    }

    pub fn apply(&self, call: &Call) -> Value {
        self.client.call(&call.tool, confirmed(self.filled(&call.arguments)))
    }

    /// The arguments, with this console's own ids where a template left room for one.
    pub fn filled(&self, value: &Value) -> Value {
        match value {
            Value::Object(members) => members.iter().map(|(name, member)| (name, self.filled(member))).collect(),
            Value::Array(items) => items.iter().map(|item| self.filled(item)).collect(),
            Value::String(text) => self.id_for(text).unwrap_or_else(|| value.clone()),
            _ => value.clone(),
        }
    }

    fn id_for(&self, text: &str) -> Option<Value> {
        if text == "@voucher" {
            return Some(self.console.objects("voucher")[0]["_id"].clone());
        }
        if let Some(position) = text.strip_prefix('@') {
            return self.history.get(position.parse::<usize>().ok()?).cloned();
        }
        let network = self.client.call("unifi_get_network", json!({"network_id": text.strip_prefix('#')?}));
        network["data"].get("id").cloned()
    }
}

/// Whether a controller could have given this id.
pub fn is_real_id(text: &str) -> bool {
    matches!(text.len(), 24 | 36) && text.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}

/// A console's configuration with names for ids. A controller lets some objects be deleted while others still refer
/// to them, and such an id, which has no name and differs from console to console, shows as `<deleted>`.
pub fn configuration_of(console: &Simulator) -> Value {
    fn hide_ids(value: &mut Value) {
        match value {
            Value::String(text) if is_real_id(text) => *text = "<deleted>".into(),
            Value::Object(members) => members.values_mut().for_each(hide_ids),
            Value::Array(items) => {
                // The simulator has sorted the list by those ids.
                let before = items.clone();
                items.iter_mut().for_each(hide_ids);
                if *items != before {
                    items.sort_by_cached_key(Value::to_string);
                }
            }
            _ => {}
        }
    }

    let mut configuration = console.portable_configuration();
    hide_ids(&mut configuration);
    configuration
}
