use serde_json::{Value, json};
use simulator::{Firewall, Options};

use super::{Rig, table};

fn hits(rig: &Rig, value: &str, members: &str) -> Value {
    table(&rig.data("find_references", json!({"value": value}))["items"], members)
}

#[test]
fn an_address_is_found_inside_subnets_ranges_and_groups() {
    let rig = Rig::with(Options { firewall: Firewall::Legacy, ..Options::default() });
    rig.console.edit("firewallgroup", "Storage Hosts", json!({"group_members": ["10.0.10.40-10.0.10.60"]}));
    rig.console.edit(
        "trafficrules",
        "Tablet bedtime",
        json!({"ip_ranges": [{"ip_start": "10.0.10.9", "ip_stop": "10.0.10.100"}]}),
    );
    rig.console.edit("user", "Work Laptop", json!({"use_fixedip": false, "fixed_ip": "10.0.10.51"}));
    assert_eq!(
        hits(&rig, "10.0.10.51", "match name field"),
        json!([
            ["exact", "Servers", "dhcpd_dns_1"],
            ["exact", "NAS", "fixed_ip"],
            ["exact", "Media Server", "fwd"],
            ["exact", "nas.home.example", "value"],
            ["range", "Storage Hosts", "group_members"],
            ["range", "Servers", "dhcpd_start"],
            ["range", "Tablet bedtime", "ip_ranges"],
            ["subnet", "Servers", "ip_subnet"],
            ["group", "Things reach media", "dst_firewallgroup_ids"],
        ])
    );
    assert_eq!(hits(&rig, "10.0.10.5", "match field"), json!([["subnet", "ip_subnet"]]));
    assert_eq!(hits(&rig, "198.18.0.1", "field"), json!([]));
}

#[test]
fn the_hits_make_one_batch_that_moves_a_server() {
    let rig = Rig::new();
    let destination =
        json!({"matching_target": "IP", "matching_target_type": "SPECIFIC", "ips": ["10.0.10.51"], "network_ids": []});
    rig.console.edit("firewall-policies", "Things stay off servers", json!({"destination": destination}));
    let exact = |address: &str| {
        let found = rig.data("find_references", json!({"value": address}));
        Vec::from_iter(found["items"].as_array().unwrap().iter().filter(|hit| hit["match"] == "exact").cloned())
    };
    let before = exact("10.0.10.51");
    let command = |hit: &Value| {
        let moved: Value = hit["value"].to_string().replace("10.0.10.51", "10.0.10.52").parse().unwrap();
        let mut arguments = hit["arguments"].clone();
        arguments["updates"] = json!({hit["field"].as_str().unwrap(): moved});
        json!({"tool": hit["tool"], "arguments": arguments})
    };
    rig.client.apply("unifi_batch", json!({"commands": Vec::from_iter(before.iter().map(command))}));
    assert_eq!((before.len(), exact("10.0.10.51").len(), exact("10.0.10.52").len()), (6, 0, 6));
    assert_eq!(rig.console.object("portforward", "Media Server").unwrap()["fwd"], "10.0.10.52");
}

#[test]
fn a_mac_a_host_name_and_an_object_are_found() {
    let rig = Rig::new();
    let target = json!([{"type": "CLIENT", "client_mac": "02:00:00:01:00:07"}]);
    rig.console.insert("trafficrules", json!({"description": "Bedtime", "target_devices": target}));
    assert_eq!(
        hits(&rig, "02-00-00-01-00-07", "kind field tool"),
        json!([["traffic_rule", "target_devices", "unifi_update_traffic_rule"], ["client", "mac", null]])
    );
    assert_eq!(hits(&rig, "Office AP", "name field"), json!([["All APs", "device_macs"], ["Indoors", "device_macs"]]));
    assert_eq!(hits(&rig, "nas.home.example", "name field"), json!([["media.home.example", "value"]]));
    assert!(hits(&rig, "nas", "name field").as_array().unwrap().contains(&json!(["Media Server", "fwd"])));
    rig.console.edit("static-dns", "media.home.example", json!({"value": "printer.home.example"}));
    assert!(hits(&rig, "Printer", "name").as_array().unwrap().contains(&json!("media.home.example")));
    let by_name = hits(&rig, "Things Only", "name field tool");
    assert_eq!(by_name, json!([["Core Switch", "port_overrides[4].portconf_id", "unifi_set_ports"]]));
    let id = rig.console.object("portconf", "Things Only").unwrap()["_id"].clone();
    rig.console.remove("portconf", "Things Only");
    assert_eq!(hits(&rig, id.as_str().unwrap(), "name field tool"), by_name, "a dangling id is still found");
}

#[test]
fn an_unclear_value_is_an_error_and_a_secret_cannot_be_guessed() {
    let rig = Rig::new();
    rig.fails("find_references", json!({"value": "Default"}), "names more than one object");
    let found = rig.data("find_references", json!({"value": "Default", "kind": "user_group"}));
    assert_eq!(table(&found["items"], "name"), json!(["Home", "Home Things", "Home Shared"]));
    rig.fails("find_references", json!({"value": "Default", "kind": "vlan"}), "`kind` must be one of");
    for unknown in ["Serverz", "simulated-home-passphrase", "simulated-private-key-1"] {
        rig.fails("find_references", json!({"value": unknown}), "nothing mentions it");
    }
}
