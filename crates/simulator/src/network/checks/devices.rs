//! A device's overrides, against its hardware.

use serde_json::{Value, json};

use super::Problems;
use crate::json::Loose;
use crate::network::devices::{legal_channels, supplies};

pub fn device(device: &Value, found: &mut Problems) {
    for (overrides, table, key) in
        [("port_overrides", "port_table", "port_idx"), ("outlet_overrides", "outlet_table", "index")]
    {
        for entry in device.list(overrides) {
            let uses = |list| device.list(list).iter().filter(|row| row[key] == entry[key]).count();
            found.add_about(uses(table) != 1 || uses(overrides) != 1, "Invalid", entry.pick(key));
        }
    }

    for entry in device.list("port_overrides") {
        let port = device.list("port_table").iter().find(|port| port["port_idx"] == entry["port_idx"]);
        if let (Some(port), Some(mode)) = (port, entry["poe_mode"].as_str()) {
            found.add_about(!supplies(port, mode), "InvalidPoeMode", entry.pick("port_idx poe_mode"));
        }
    }

    let channels = legal_channels();
    for radio in device.list("radio_table") {
        let legal = channels.list(&format!("channels_{}", radio.text("radio")));
        if let Some(channel) = radio.number("channel") {
            let is_illegal = !legal.is_empty() && !legal.contains(&channel.into());
            found.add_about(is_illegal, "InvalidChannel", json!({"radio": radio["radio"], "channel": channel}));
        }
    }
}
