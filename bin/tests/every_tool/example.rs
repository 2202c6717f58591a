//! A call that succeeds on the simulator's home.

use serde_json::Value;
use simulator::Firewall;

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

/// `example!(unifi_get_wlan {"wlan_id": "Home"})`
macro_rules! example {
    ($tool:ident $arguments:tt) => {
        $crate::every_tool::example::Example::new(stringify!($tool), serde_json::json!($arguments))
    };
}
pub(super) use example;
