//! A planning session is a draft: applying it gives what its calls would have given.

mod applying;
mod atomic;
mod cases;
mod contract;
mod outside_edits;
mod partly;
mod reads;
mod revisions;
mod sessions;
mod side;
mod templates;
mod twin;

use serde_json::{Value, json};
use simulator::Simulator;

use crate::support::{Client, Home, Output, console};

const APPLY: &[&str] = &["--session", "last", "--apply"];

/// A console, and an assistant that may only preview on it.
struct Planning {
    console: Simulator,
    home: Home,
    assistant: Client,
}

impl Planning {
    fn new() -> Self {
        Self::on(console())
    }

    fn on(console: Simulator) -> Self {
        let home = Home::new(&console);
        Self { assistant: assistant(&home), console, home }
    }

    /// Previews a call that must be accepted, and gives its audit id.
    #[track_caller]
    fn preview(&self, tool: &str, arguments: Value) -> String {
        self.assistant.preview(tool, arguments)["audit_id"].as_str().unwrap().into()
    }

    fn pending(&self) -> Vec<String> {
        pending(&self.assistant.data("unifi_get_draft", json!({})))
    }

    fn apply(&self, more: &[&str]) -> Output {
        self.home.replay(&[APPLY, more].concat())
    }

    /// An object that the console must hold.
    #[track_caller]
    fn stored(&self, collection: &str, name: &str) -> Value {
        self.console.object(collection, name).unwrap_or_else(|| panic!("{collection} holds no {name:?}"))
    }
}

/// A server that may only preview.
pub fn assistant(home: &Home) -> Client {
    home.clone().env("MCP_UNIFI_WRITES", "preview").serve()
}

/// The audit ids in an answer of `unifi_get_draft`.
fn pending(draft: &Value) -> Vec<String> {
    let previews = draft["previews"].as_array().unwrap_or_else(|| panic!("no previews in {draft}"));
    previews.iter().map(|preview| preview["audit_id"].as_str().unwrap().into()).collect()
}

fn forward(name: &str, port: u16) -> Value {
    json!({"name": name, "fwd": "10.0.10.9", "fwd_port": port, "dst_port": port})
}

fn open_wlan(name: &str, network: &str) -> Value {
    json!({"name": name, "network_id": network, "security": "open"})
}
