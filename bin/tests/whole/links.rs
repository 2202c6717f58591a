//! Fields that are tied to something else, or that a controller does not simply store.

use serde_json::{Value, json};
use simulator::{Options, Simulator};

use super::Bench;
use crate::support::confirmed;

const SWITCH: &str = "02:00:00:00:00:09";

fn twins() -> Bench {
    Bench::of(Options::default(), Options::default())
}

fn section(console: &Simulator, key: &str) -> Value {
    console.objects("setting").into_iter().find(|section| section["key"] == key).unwrap()
}

fn edit_section(console: &Simulator, key: &str, patch: Value) {
    console.edit("setting", section(console, key)["_id"].as_str().unwrap(), patch);
}

fn port(console: &Simulator, index: &Value) -> Value {
    let switch = console.object("device", SWITCH).unwrap();
    switch["port_overrides"].as_array().unwrap().iter().find(|port| port["port_idx"] == *index).unwrap().clone()
}

#[test]
fn from_network_10_a_networks_mdns_flag_is_neither_judged_nor_drift() {
    let bench = Bench::new();
    let lab = json!({"name": "Lab", "purpose": "vlan-only", "vlan": 71, "vlan_enabled": true, "mdns_enabled": true});
    bench.a.insert("networkconf", lab);
    bench.restore();
    assert_eq!(bench.b.object("networkconf", "Lab").unwrap()["mdns_enabled"], false);

    bench.undo(&bench.client.apply("unifi_delete_vlan", json!({"network_id": "Lab"})));
    let call = json!({"network_id": "Lab", "updates": {"mdns_enabled": true}});
    assert!(bench.client.error("unifi_update_vlan", call).contains("ignore `mdns_enabled`"));
}

#[test]
fn on_network_9_the_mdns_flag_is_a_setting() {
    let old = || Options { old_events: true, ..Options::default() };
    let bench = Bench::of(old(), old());
    bench.client.apply("unifi_update_vlan", json!({"network_id": "Servers", "updates": {"mdns_enabled": true}}));
    bench.snapshot();
    bench.on_b(&["drift"], &[]).exits(1).says("mdns_enabled");
    bench.on_b(&[], &["--force"]).exits(0);
    assert_eq!(bench.b.object("networkconf", "Servers").unwrap()["mdns_enabled"], true);
}

#[test]
fn a_dhcp_options_value_follows_the_option_to_its_new_id() {
    const DOMAINS: &str = "lan2.my-home.example,corp.example";
    let member = |console: &Simulator| {
        format!("dhcpd_user_option_{}", console.object("dhcpoption", "search").unwrap()["_id"].as_str().unwrap())
    };
    let value = |console: &Simulator| console.object("networkconf", "Servers").unwrap()[member(console)].clone();
    let bench = Bench::new();
    bench.a.insert("dhcpoption", json!({"name": "search", "code": "119", "type": "text"}));
    bench.a.edit("networkconf", "Servers", json!({member(&bench.a): DOMAINS}));
    bench.restore();
    assert_eq!(value(&bench.b), DOMAINS);

    let bench = bench.unsealed();
    let delete = || bench.client.apply("unifi_delete_dhcp_option", json!({"option_id": "search"}));
    let deleted = delete();
    assert_eq!(deleted["warnings"], json!(["network 'Servers' loses its value for DHCP option 'search'."]));
    bench.undo(&deleted);
    assert_eq!(value(&bench.a), DOMAINS);

    let deleted = delete();
    bench.home.replay(&["undo", "--only", deleted["audit_id"].as_str().unwrap(), "--apply", "--yes"]).exits(0);
    assert_eq!(value(&bench.a), DOMAINS);
}

#[test]
fn a_snapshot_names_what_it_leaves_out() {
    let bench = Bench::new();
    bench.a.insert("setting", json!({"key": "roaming_assistant", "enabled": true}));
    bench.snapshot().says("settings section 'roaming_assistant'").says("NAT rules").says("mDNS is on for");
}

#[test]
fn a_poe_mode_that_a_port_without_poe_held_is_restored() {
    let bench = twins();
    let switch = bench.a.object("device", SWITCH).unwrap();
    let index =
        &switch["port_table"].as_array().unwrap().iter().find(|port| port["port_poe"] != true).unwrap()["port_idx"];
    bench.a.edit("device", SWITCH, json!({"port_overrides": [{"port_idx": index, "poe_mode": "auto"}]}));
    bench.restore();
    assert_eq!(port(&bench.b, index)["poe_mode"], "auto");
}

#[test]
fn an_unset_management_network_is_the_default_one() {
    let bench = Bench::new();
    let managed_on = || bench.a.object("device", SWITCH).unwrap()["mgmt_network_id"].clone();
    assert_eq!(managed_on(), Value::Null);
    bench.snapshot();

    let call = json!({"device_id": SWITCH, "updates": {"mgmt_network_id": "Servers"}});
    bench.undo(&bench.client.apply("unifi_update_device", call.clone()));
    assert_eq!(managed_on(), bench.id("networkconf", "Default"));
    bench.home.replay(&["snapshot.jsonl", "--yes"]).exits(0).says("Nothing to write");

    bench.client.apply("unifi_update_device", call);
    bench.home.replay(&["drift", "snapshot.jsonl"]).exits(1).says("mgmt_network_id");
    bench.home.replay(&["snapshot.jsonl", "--force", "--yes"]).exits(0);
    assert_eq!(managed_on(), bench.id("networkconf", "Default"));

    bench.a.edit("device", SWITCH, json!({"lcm_brightness": 40}));
    bench.home.replay(&["drift", "snapshot.jsonl"]).says("has `lcm_brightness` set");
}

#[test]
fn the_filters_of_older_versions_are_drift_and_are_restored() {
    let bench = twins();
    let filters = json!([{"filter": "family", "network_id": bench.id("networkconf", "Servers")}]);
    edit_section(&bench.a, "ips", json!({"ad_blocking_enabled": true, "dns_filtering": true, "dns_filters": filters}));
    edit_section(&bench.a, "usg", json!({"geo_ip_filtering_enabled": true, "geo_ip_filtering_countries": "KP"}));
    bench.snapshot();
    bench.on_b(&["drift"], &[]).exits(1).says("ad_blocking_enabled").says("geo_ip_filtering_countries");

    bench.restore();
    let servers = bench.b.object("networkconf", "Servers").unwrap();
    assert_eq!(section(&bench.b, "ips")["dns_filters"][0]["network_id"], servers["_id"]);
}

#[test]
fn a_client_is_restored_without_a_group_that_the_target_lacks() {
    let bench = Bench::new();
    let group = bench.a.insert("network-members-groups", json!({"name": "Kids"}));
    bench.a.edit("user", "NAS", json!({"blocked": true, "network_members_group_ids": [group]}));
    bench.restore().says("is left out of client group 'Kids'");
    assert_eq!(bench.b.object("user", "NAS").unwrap()["blocked"], true);
}

#[test]
fn a_wan_keeps_its_routing_table_and_a_vpn_its_key_pair() {
    let bench = twins().unsealed();
    for (console, table, side) in [(&bench.a, 202, "a"), (&bench.b, 201, "b")] {
        console.edit(
            "networkconf",
            "Internet 1",
            json!({"routing_table_id": table, "wan_load_balance_weight": table - 200}),
        );
        let vpn = json!({
            "name": "Tunnel", "purpose": "remote-user-vpn", "vpn_type": "wireguard-server", "local_port": 51_000 + table,
            "x_wireguard_private_key": format!("private-{side}"), "wireguard_public_key": format!("public-{side}"),
        });
        let mut members = console.object("zone", "Vpn").unwrap()["network_ids"].as_array().unwrap().clone();
        members.push(console.insert("networkconf", vpn).into());
        console.edit("zone", "Vpn", json!({"network_ids": members}));
    }
    bench.restore().says("keeps its `wireguard_public_key`");

    let [wan, vpn] = ["Internet 1", "Tunnel"].map(|name| bench.b.object("networkconf", name).unwrap());
    assert_eq!(json!([wan["routing_table_id"], wan["wan_load_balance_weight"]]), json!([201, 2]));
    assert_eq!(
        json!([vpn["x_wireguard_private_key"], vpn["wireguard_public_key"], vpn["local_port"]]),
        json!(["private-b", "public-b", 51_202])
    );
}

#[test]
fn a_wan_cannot_leave_the_external_zone() {
    let bench = Bench::new();
    let update = |zone: &str, networks: Value| json!({"zone_id": zone, "updates": {"network_ids": networks}});
    for (tool, call) in [
        ("unifi_update_firewall_zone", update("Dmz", json!(["Internet 1"]))),
        ("unifi_update_firewall_zone", update("External", json!([]))),
        ("unifi_create_firewall_zone", json!({"name": "Open", "network_ids": ["Internet 1"]})),
    ] {
        let refusal = bench.client.error(tool, confirmed(call));
        assert!(refusal.contains("stays in the External zone"), "{refusal}");
    }
    assert_eq!(bench.a.writes().len(), 0);
}

#[test]
fn a_dhcp_time_offset_may_lie_west_of_greenwich() {
    let bench = Bench::new();
    bench
        .client
        .apply("unifi_update_vlan", json!({"network_id": "Servers", "updates": {"dhcpd_time_offset": -18_000}}));
    assert_eq!(bench.a.object("networkconf", "Servers").unwrap()["dhcpd_time_offset"], -18_000);
}

#[test]
fn a_providers_login_and_a_feeds_token_are_secrets() {
    let bench = Bench::new().unsealed();
    let options = json!([{"optionNumber": 61, "value": "me@isp|planted-login"}]);
    let url = "https://feeds.example/list?token=planted-token";
    let answers = [
        bench
            .client
            .apply("unifi_update_vlan", json!({"network_id": "Internet 1", "updates": {"wan_dhcp_options": options}})),
        bench
            .client
            .apply("unifi_update_firewall_group", json!({"group_id": "Storage Hosts", "updates": {"url": url}})),
        bench.client.data("unifi_get_network", json!({"network_id": "Internet 1"})),
        bench.client.data("unifi_get_firewall_group", json!({"group_id": "Storage Hosts"})),
    ];
    assert_eq!(answers[3]["url"], "https://feeds.example/list?<scrubbed>");
    assert_eq!(bench.a.object("firewallgroup", "Storage Hosts").unwrap()["url"], url);

    let mut printed = [json!(answers).to_string(), bench.home.log_text(), bench.snapshot().text()].concat();
    bench.home.replay(&["drift", "snapshot.jsonl"]).exits(0);
    bench.a.edit("firewallgroup", "Storage Hosts", json!({"url": "https://other.example/?token=planted-token"}));
    printed += &bench.home.replay(&["drift", "snapshot.jsonl"]).text();
    printed += &bench.home.replay(&["drift", "snapshot.jsonl", "--json"]).text();
    assert!(!printed.contains("planted-"));
}

#[test]
fn a_forced_speed_is_full_duplex_unless_told_otherwise() {
    let bench = Bench::new();
    let ports = json!([{"port_idx": 4, "speed": 100}, {"port_idx": 5, "speed": 10, "full_duplex": false}]);
    bench.client.apply("unifi_update_device", json!({"device_id": SWITCH, "updates": {"port_overrides": ports}}));
    assert_eq!([4, 5].map(|index| port(&bench.a, &json!(index))["full_duplex"].clone()), [true, false]);
}
