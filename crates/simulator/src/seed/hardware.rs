//! Devices of realistic shape and size, wired into a tree.

use std::net::Ipv4Addr;

use serde_json::{Value, json};

use crate::json::{Loose, now, parse};
use crate::network::devices::provision;
use crate::options::Contents;
use crate::site::Site;

/// A real `stat/device` record is about this large; traffic counters make up the difference.
const RECORD_BYTES: usize = 11_000;
const COUNTER_BYTES: usize = 33;

#[derive(Clone, Copy, PartialEq)]
enum Model {
    Gateway,
    Switch,
    AccessPoint,
    Pdu,
}

/// Name, model, and the device and port that it hangs from.
const HOME: [(&str, Model, usize, usize); 10] = [
    ("Gateway", Model::Gateway, 0, 0),
    ("Core Switch", Model::Switch, 1, 1),
    ("Office Switch", Model::Switch, 2, 1),
    ("Living Room AP", Model::AccessPoint, 2, 2),
    ("Office AP", Model::AccessPoint, 3, 1),
    ("Garage AP", Model::AccessPoint, 2, 6),
    ("Rack PDU", Model::Pdu, 2, 7),
    ("Garden AP", Model::AccessPoint, 2, 8),
    ("Media Switch", Model::Switch, 2, 9),
    ("", Model::AccessPoint, 3, 2),
];
const UPGRADABLE: usize = 5;
const OFFLINE: usize = 8;
const PENDING: usize = 10;
/// Its last PoE port only passes through the power that the switch receives.
const PASSES_THROUGH: usize = 9;
const SWITCH_PORTS: usize = 16;
const POE_PORTS: usize = 12;
/// The ports that can also supply 24 V.
const PASSIVE_PORTS: usize = 8;

/// The MACs of the working devices that clients can join.
#[derive(Default)]
pub struct Attachments {
    pub switches: Vec<String>,
    pub access_points: Vec<String>,
}

pub fn mac(number: usize) -> String {
    super::mac(0x0200_0000_0000, number)
}

fn describe(number: usize) -> (String, Model, usize, usize) {
    match HOME.get(number - 1) {
        Some(&(name, model, parent, port)) => (name.to_owned(), model, parent, port),
        None if number % 4 == 3 => (format!("Switch {number}"), Model::Switch, 2, 10),
        None => (format!("AP {number}"), Model::AccessPoint, number - (number + 1) % 4, (number + 1) % 4),
    }
}

pub fn install(site: &mut Site) -> Attachments {
    let templates = parse(include_str!("../../data/hardware.json"));
    let blanks = [Model::Gateway, Model::Switch, Model::AccessPoint, Model::Pdu].map(|model| blank(&templates, model));
    let mut attachments = Attachments::default();
    for number in 1..=site.options.devices {
        let (name, model, parent, parent_port) = describe(number);
        let mut device = site.fresh_ids("device").with(identity(number));
        device["device_id"] = device.id().into();
        if site.options.contents == Contents::Home && !name.is_empty() {
            device["name"] = name.into();
        }
        device = device.with(blanks[model as usize].clone());
        if parent > 0 {
            device["uplink"]
                .merge(&json!({"mac": mac(number), "uplink_mac": mac(parent), "uplink_remote_port": parent_port}));
        }
        match (number, model) {
            (OFFLINE, _) => {
                device.merge(&json!({"state": 0, "last_seen": now() - 7200, "last_uplink": device["uplink"], "system-stats": {}}));
                ["uptime", "uplink", "radio_table_stats", "sys_stats"].iter().for_each(|field| device.unset(field));
            }
            (PENDING, _) => {
                device = device
                    .pick("_id device_id mac ip type model version serial last_seen")
                    .with(json!({"state": 2, "adopted": false}))
            }
            (_, Model::Switch) => attachments.switches.push(mac(number)),
            (_, Model::AccessPoint) => attachments.access_points.push(mac(number)),
            _ => {}
        }
        if number == PASSES_THROUGH {
            device["port_table"][POE_PORTS - 1].merge(&json!({"poe_caps": 8, "poe_mode": "passthrough"}));
        }
        if number == UPGRADABLE {
            device.merge(
                &json!({"version": "6.7.31.15618", "upgradable": true, "upgrade_to_firmware": device["version"]}),
            );
        }
        site.put("device", &device);
    }
    let everywhere = site.find_by("apgroups", "attr_hidden_id", "default").unwrap_or_default();
    site.patch("apgroups", everywhere.id(), json!({"device_macs": attachments.access_points}));
    attachments
}

fn identity(number: usize) -> Value {
    let base = if number < 50 { Ipv4Addr::new(192, 168, 1, 0) } else { Ipv4Addr::new(172, 31, 0, 0) };
    json!({
        "mac": mac(number), "ip": Ipv4Addr::from_bits(base.to_bits() + number as u32).to_string(),
        "serial": mac(number).replace(':', "").to_uppercase(), "uptime": 864_000 + number * 977, "last_seen": now(),
    })
}

/// Everything that devices of one model have in common.
fn blank(templates: &Value, model: Model) -> Value {
    let (template, ports, uplink) = match model {
        Model::Gateway => ("gateway", 9, 9),
        Model::Switch => ("switch", SWITCH_PORTS, SWITCH_PORTS),
        Model::AccessPoint => ("access_point", 1, 1),
        Model::Pdu => ("pdu", 1, 1),
    };
    let mut device = templates["device"].clone();
    device.merge_deep(&templates[template]);
    device["uplink"]["port_idx"] = uplink.into();
    let port = |index: usize| {
        let up = index <= POE_PORTS || index == uplink;
        let own =
            json!({"port_idx": index, "up": up, "speed": if up { 1000 } else { 0 }, "is_uplink": index == uplink});
        let port = own.with(templates["port"].clone());
        if model != Model::Switch || index > POE_PORTS {
            return port;
        }
        port.with(templates["poe"].clone()).with(json!({"poe_caps": if index <= PASSIVE_PORTS { 7 } else { 3 }}))
    };
    device["port_table"] = (1..=ports).map(port).collect();
    if model == Model::Pdu {
        device["outlet_table"] =
            (1..=8).map(|index| json!({"index": index}).with(templates["outlet"].clone())).collect();
    }
    provision(&mut device, &Value::Null);
    let counters = 0..RECORD_BYTES.saturating_sub(device.to_string().len()) / COUNTER_BYTES;
    device["stat"] =
        counters.map(|index| (format!("queue_{index:03}-tx_bytes"), json!(1e8 + index as f64 * 7919.5))).collect();
    device
}
