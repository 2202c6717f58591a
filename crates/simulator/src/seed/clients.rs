//! Clients: wired and wireless, guests, and a few that have gone offline.

use std::net::Ipv4Addr;

use serde_json::{Value, json};

use super::hardware::{self, Attachments};
use super::mac;
use crate::json::{Loose, now, parse};
use crate::site::Site;

const CONNECTED_BASE: u64 = 0x0200_0001_0000;
const OFFLINE_BASE: u64 = 0x0200_00ff_0000;
const OFFLINE: [&str; 3] = ["old-laptop", "spare-tablet", "holiday-camera"];

/// Later clients would not fit the home's subnets.
const IN_HOME_SUBNETS: usize = 150;

/// Host name, whether wired, network and SSID, repeating every ten clients.
const SORTS: [(&str, bool, &str, &str); 10] = [
    ("nas", true, "Servers", ""),
    ("laptop", false, "Default", "Home"),
    ("phone", false, "Default", "Home"),
    ("printer", true, "Default", ""),
    ("thermostat", false, "Smart Home", "Home Things"),
    ("tv", true, "Default", ""),
    ("tablet", false, "Default", "Home"),
    ("speaker", false, "Smart Home", "Home Things"),
    ("desktop", true, "Default", ""),
    ("visitor", false, "Visitors", "Home Visitors"),
];

pub fn connect(site: &mut Site, attachments: &Attachments) {
    let templates = parse(include_str!("../../data/clients.json"));
    let networks = SORTS.map(|(_, _, name, _)| {
        site.find("networkconf", name).or(site.find("networkconf", "Default")).unwrap_or_default()
    });
    for number in 1..=site.options.clients {
        let sort = (number - 1) % SORTS.len();
        let ((host, wired, _, ssid), network) = (SORTS[sort], &networks[sort]);
        let ip = address(network, number);
        let known = record(mac(CONNECTED_BASE, number), format!("{host}-{number}"), wired, network, now());
        let user = site.insert("user", known.clone().with(json!({"last_ip": ip})));
        let common = json!({
            "_id": user.id(), "user_id": user.id(), "site_id": site.id, "ip": ip, "network": network["name"],
            "network_id": network.id(), "vlan": network.number("vlan").unwrap_or(0), "gw_mac": hardware::mac(1),
            "uptime": 600 + number * 131 % 86_400, "assoc_time": now() - 86_400, "latest_assoc_time": now() - 600,
        });
        let station = known.with(common).with(link(attachments, number, wired, ssid));
        let filler = templates[if wired { "wired" } else { "wireless" }].clone();
        site.put("sta", &station.with(templates["any"].clone()).with(filler));
    }
    for (host, number) in OFFLINE.into_iter().zip(1..) {
        let known =
            record(mac(OFFLINE_BASE, number), host.into(), false, &networks[1], now() - number as i64 * 3 * 86_400);
        site.insert("user", known.with(json!({"last_ip": format!("192.168.1.{}", 240 + number)})));
    }
}

fn address(network: &Value, number: usize) -> String {
    let subnet = network.text("ip_subnet").parse::<ipnet::Ipv4Net>().ok().filter(|_| number <= IN_HOME_SUBNETS);
    let base = subnet.map_or(Ipv4Addr::new(172, 16, 0, 0), |subnet| subnet.network());
    Ipv4Addr::from_bits(base.to_bits() + 50 + number as u32).to_string()
}

fn record(mac: String, hostname: String, wired: bool, network: &Value, last_seen: i64) -> Value {
    json!({
        "mac": mac, "hostname": hostname, "oui": "Example Devices", "is_wired": wired, "is_guest": network["purpose"] == "guest",
        "first_seen": last_seen - 90 * 86_400, "last_seen": last_seen,
        "last_connection_network_id": network.id(), "last_connection_network_name": network["name"],
    })
}

fn link(attachments: &Attachments, number: usize, wired: bool, ssid: &str) -> Value {
    let among = |macs: &[String]| macs.get(number % macs.len().max(1)).cloned();
    let sent = 1_000_003 * (number * 7919 % 4999 + 1);
    if wired {
        let port = [3, 4, 5, 11, 12][number / 3 % 5];
        return json!({"sw_mac": among(&attachments.switches), "sw_port": port, "wired-tx_bytes": sent, "wired-rx_bytes": sent / 5});
    }
    let (radio, channel) = if ssid == "Home Things" { ("ng", 6) } else { ("na", 44) };
    let weakness = (number * 7 % 38) as i64;
    json!({
        "ap_mac": among(&attachments.access_points), "essid": ssid, "radio": radio, "channel": channel,
        "signal": -42 - weakness, "rssi": 54 - weakness, "tx_bytes": sent, "rx_bytes": sent / 5,
    })
}
