//! Prints the calls that the tests make of every tool, one JSON object a line, for the benchmark to time.

#[path = "../tests/every_tool"]
mod every_tool {
    mod applications;
    pub mod example;
    mod network;
}

use engine::Tool;
use serde_json::json;
use simulator::Firewall;

fn main() {
    let writes = |tool: &str| Tool::named(tool).is_ok_and(Tool::writes);
    for example in every_tool::example::examples_of(|_| true) {
        let set_up: Vec<_> = example.set_up.iter().map(|(tool, arguments)| (tool, arguments, writes(tool))).collect();
        let line = json!({
            "tool": example.tool, "arguments": example.arguments, "set_up": set_up, "writes": writes(&example.tool),
            "legacy_firewall": example.firewall == Firewall::Legacy, "needs_password": example.needs_password,
        });
        println!("{line}");
    }
}
