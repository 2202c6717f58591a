//! A call that succeeds on the simulator's home.

use engine::{TOOLS, Tool};
use serde_json::{Value, json};
use simulator::Firewall;

use super::{applications, network};

#[derive(Clone)]
pub struct Example {
    pub tool: String,
    /// An argument such as `"@/items/0/id"` is taken from the answer of a set-up call.
    pub arguments: Value,
    pub set_up: Vec<(String, Value)>,
    pub firewall: Firewall,
    pub needs_password: bool,
}

impl Example {
    pub fn new(tool: &str, arguments: Value) -> Self {
        Self { tool: tool.into(), arguments, set_up: Vec::new(), firewall: Firewall::Zones, needs_password: false }
    }

    /// Makes this call first.
    pub fn after(mut self, tool: &str, arguments: Value) -> Self {
        self.set_up.push((tool.into(), arguments));
        self
    }

    pub fn legacy(self) -> Self {
        Self { firewall: Firewall::Legacy, ..self }
    }

    pub fn with_password(self) -> Self {
        Self { needs_password: true, ..self }
    }
}

pub fn examples() -> Vec<Example> {
    [network::reads(), network::changes(), network::actions(), applications::protect(), applications::access()].concat()
}

/// Each example of the tools that pass the test. A tool that needs no arguments is its own example.
pub fn examples_of(wanted: impl Fn(&Tool) -> bool) -> Vec<Example> {
    let all = examples();
    let of = |tool: &Tool| {
        let mut own: Vec<_> = all.iter().filter(|example| example.tool == tool.name).cloned().collect();
        if own.is_empty() {
            assert!(tool.schema().get("required").is_none(), "{} has no example in bin/tests/every_tool", tool.name);
            own.push(Example::new(&tool.name, json!({})));
        }
        own
    };
    TOOLS.iter().filter(|tool| wanted(tool)).flat_map(of).collect()
}

/// `example!(unifi_get_wlan {"wlan_id": "Home"})`
macro_rules! example {
    ($tool:ident $arguments:tt) => {
        $crate::every_tool::example::Example::new(stringify!($tool), serde_json::json!($arguments))
    };
}
pub(super) use example;
