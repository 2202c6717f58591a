//! Sessions that go wrong unless each preview is planned on what the earlier ones leave.

use serde_json::{Value, json};

use super::{APPLY, Planning, assistant, forward, open_wlan};
use crate::{
    replay::{Pair, assert_same, rename, set, vlan, without_writes},
    support::{Home, confirmed, console},
};

/// The form in which output names a record.
fn short(audit_id: &str) -> &str {
    audit::short_id(audit_id)
}

#[test]
fn a_name_means_the_device_that_the_draft_gives_it_to() {
    let planning = Planning::new();
    let old_radios = planning.stored("device", "Office AP")["radio_table"].take();
    planning.preview("unifi_rename_device", rename("Office AP", "Spare AP"));
    planning.preview("unifi_rename_device", rename("Garage AP", "Office AP"));
    planning.preview("unifi_set_radio", json!({"device_id": "Office AP", "band": "5g", "channel": 36}));
    planning.apply(&[]).exits(0);

    let renamed = planning.stored("device", "Office AP");
    assert_eq!((&renamed["mac"], &renamed["radio_table"][1]["channel"]), (&json!("02:00:00:00:00:06"), &json!(36)));
    assert_eq!(planning.stored("device", "Spare AP")["radio_table"], old_radios);
}

#[test]
fn a_vlan_id_that_a_preview_frees_can_be_taken() {
    let planning = Planning::new();
    planning.preview("unifi_update_vlan", set("network_id", "Visitors", json!({"vlan": 99})));
    planning.preview("unifi_create_vlan", json!({"name": "Printers", "vlan_id": 30, "subnet": "10.0.31.0/24"}));
    planning.apply(&[]).exits(0);
    assert_eq!(["Visitors", "Printers"].map(|name| planning.stored("networkconf", name)["vlan"].take()), [99, 30]);
}

#[test]
fn a_port_that_a_previewed_delete_frees_can_be_forwarded() {
    let planning = Planning::new();
    planning.preview("unifi_delete_port_forward", json!({"forward_id": "Media Server"}));
    planning.preview("unifi_create_port_forward", forward("NVR", 32400));
    planning.apply(&["--yes"]).exits(0);
    assert_eq!(planning.console.object("portforward", "Media Server"), None);
    assert_eq!(planning.stored("portforward", "NVR")["dst_port"], "32400");
}

#[test]
fn reading_a_list_and_adding_to_it_twice_keeps_both_members() {
    let planning = Planning::new();
    for address in ["10.0.10.71", "10.0.10.81"] {
        let mut group = planning.assistant.data("unifi_get_firewall_group", json!({"group_id": "Storage Hosts"}));
        group["group_members"].as_array_mut().unwrap().push(address.into());
        let members = json!({"group_members": group["group_members"]});
        planning.preview("unifi_update_firewall_group", set("group_id", "Storage Hosts", members));
    }
    planning.apply(&[]).exits(0);
    let members = planning.stored("firewallgroup", "Storage Hosts")["group_members"].take();
    assert_eq!(members, json!(["10.0.10.51", "10.0.10.61", "10.0.10.71", "10.0.10.81"]));
}

#[test]
fn a_port_does_not_widen_the_protocol_that_an_earlier_preview_chose() {
    let planning = Planning::new();
    for updates in [json!({"protocol": "udp"}), json!({"destination.port": "53"})] {
        planning.preview("unifi_update_firewall_policy", set("policy_id", "Things stay off servers", updates));
    }
    planning.apply(&[]).exits(0);
    let policy = planning.stored("firewall-policies", "Things stay off servers");
    assert_eq!([&policy["protocol"], &policy["destination"]["port"]], ["udp", "53"]);
}

#[test]
fn an_update_of_what_a_preview_deletes_is_refused_and_names_that_preview() {
    let planning = Planning::new();
    let deletion = planning.preview("unifi_delete_port_forward", json!({"forward_id": "Media Server"}));
    let update = set("forward_id", "Media Server", json!({"log": true}));
    let refusal = planning.assistant.error("unifi_update_port_forward", update);
    assert!(refusal.contains(short(&deletion)), "{refusal}");

    planning.apply(&["--yes"]).exits(0);
    assert_eq!(planning.console.object("portforward", "Media Server"), None);
}

#[test]
fn a_delete_of_what_the_draft_still_uses_is_refused_and_names_the_user() {
    let planning = Planning::new();
    let first = planning.preview("unifi_delete_wlan", json!({"wlan_id": "Home Things"}));
    let refusal = planning.assistant.error("unifi_delete_vlan", json!({"network_id": "Smart Home"}));
    assert!(refusal.contains("Home Shared") && !refusal.contains("Home Things"), "{refusal}");
    assert_eq!(planning.pending(), [first]);
}

#[test]
fn a_preview_whose_warning_put_the_assistant_off_can_be_discarded() {
    let planning = Planning::new();
    let disable = |port: u8| json!({"device_id": "Core Switch", "ports": [{"port_idx": port, "enabled": false}]});
    let uplink = planning.assistant.preview("unifi_set_ports", disable(16));
    assert!(uplink["warnings"].to_string().contains("is the uplink"), "{uplink}");
    planning.preview("unifi_set_ports", disable(15));
    planning.assistant.data("unifi_discard_preview", json!({"audit_id": uplink["audit_id"]}));
    planning.apply(&[]).exits(0);

    let overrides = planning.stored("device", "Core Switch")["port_overrides"].take();
    let ports: Vec<_> = overrides.as_array().unwrap().iter().map(|port| &port["port_idx"]).collect();
    assert_eq!(ports, [3, 4, 15]);
}

#[test]
fn a_preview_that_was_applied_and_undone_does_not_come_back() {
    let planning = Planning::new();
    planning.preview("unifi_update_port_forward", set("forward_id", "Old Game Server", json!({"enabled": true})));
    planning.apply(&[]).exits(0);
    planning.home.replay(&["undo", "--session", "last", "--apply"]).exits(0);

    planning.preview("unifi_rename_device", rename("Office AP", "Attic AP"));
    planning.console.clear_requests();
    planning.apply(&[]).exits(0);
    assert_eq!(planning.console.writes().len(), 1);
    assert_eq!(planning.stored("device", "02:00:00:00:00:05")["name"], "Attic AP");
    assert_eq!(planning.stored("portforward", "Old Game Server")["enabled"], false);
}

#[test]
fn without_apply_no_preview_is_written_on_another_site_either() {
    let pair = Pair::new();
    assistant(&pair.home).preview("unifi_create_port_forward", forward("Web", 443));
    let session = pair.home.last_record()["session"].take();
    pair.home.replay(APPLY).exits(0);
    pair.home.replay(&["undo", "--session", "last", "--apply"]).exits(0);

    let elsewhere = ["--session", session.as_str().unwrap(), "--controller", "b"];
    without_writes(&pair.b, || pair.home.replay(&elsewhere)).exits(0);
    pair.home.replay(&[&elsewhere[..], &["--apply"]].concat()).exits(0);
    assert!(pair.b.object("portforward", "Web").is_some());
}

#[test]
fn the_last_session_that_log_shows_is_the_one_that_is_applied() {
    let planning = Planning::new();
    planning.preview("unifi_create_port_forward", forward("Web", 443));
    assistant(&planning.home).data("unifi_list_networks", json!({}));

    planning.home.replay(&["log", "--session", "last"]).exits(0).says("Web");
    planning.apply(&[]).exits(0);
    assert_eq!(planning.stored("portforward", "Web")["dst_port"], "443");
}

#[test]
fn a_dry_run_of_previews_ends_with_their_totals() {
    let planning = Planning::new();
    planning.preview("unifi_create_vlan", vlan("lab", 60));
    planning.preview("unifi_create_wlan", open_wlan("lab", "lab"));
    planning.preview("unifi_rename_device", rename("Office AP", "Attic AP"));
    for flags in [&["--dry-run"][..], &["--dry-run", "--apply"]] {
        let run = || planning.home.replay(&[&["--session", "last"], flags].concat());
        let output = without_writes(&planning.console, run).exits(0).says("2 to create, 1 to change");
        assert!(!output.text().contains("Nothing to write"), "{}", output.text());
    }
}

#[test]
fn a_batch_records_that_a_zone_took_a_guest_networks_purpose_and_can_be_undone() {
    let console = console();
    let (before, client) = (console.portable_configuration(), Home::new(&console).serve());
    let commands = json!([
        {"tool": "unifi_create_vlan", "arguments": {"name": "G", "vlan_id": 60, "subnet": "10.0.60.0/24", "purpose": "guest"}},
        {"tool": "unifi_create_firewall_zone", "arguments": {"name": "Z", "network_ids": ["G"]}},
    ]);
    let applied = client.apply("unifi_batch", json!({"commands": commands}));

    let is_recorded = |change: &Value| change["kind"] == "network" && change["after"]["purpose"] == "corporate";
    assert!(applied["changes"].as_array().unwrap().iter().any(is_recorded), "{applied}");
    client.apply("unifi_undo", json!({"audit_id": applied["audit_id"]}));
    assert_same(&before, &console);
}

#[test]
fn a_ban_on_zones_covers_a_move_that_a_purpose_brings() {
    let console = console();
    let client = Home::new(&console).env("MCP_UNIFI_DENY", "firewall_zone:*").serve();
    let arguments = set("network_id", "Servers", json!({"purpose": "guest"}));
    for arguments in [arguments.clone(), confirmed(arguments)] {
        assert_eq!(client.call("unifi_update_vlan", arguments)["denied_by"], "policy");
    }
    assert_eq!(console.writes(), []);
}

#[test]
fn a_lock_rule_that_a_previewed_action_ends_can_be_set_again() {
    let console = console();
    let home = Home::new(&console).all_modules(&console);
    let client = assistant(&home);
    for rule in ["keep_lock", "lock_now", "keep_lock"] {
        client.preview("access_set_door_lock_rule", json!({"door_id": "Front Door", "type": rule}));
    }
    home.replay(&[APPLY, &["--actions"]].concat()).exits(0);
    assert_eq!(console.object("doors", "Front Door").unwrap()["lock_rule"]["type"], "keep_lock");
}
