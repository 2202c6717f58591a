//! `unifi_undo`, beyond the round trip that every tool gets.

use serde_json::{Value, json};

use crate::support::{Home, confirmed, console};

fn of(applied: &Value) -> Value {
    confirmed(json!({"audit_id": applied["audit_id"]}))
}

#[test]
fn undo_works_after_a_restart_previews_first_and_names_its_source() {
    let console = console();
    let home = Home::new(&console);
    let applied = home.serve().apply("unifi_rename_device", json!({"device_id": "Office AP", "name": "Attic AP"}));
    let (client, id) = (home.serve(), applied["audit_id"].as_str().unwrap());
    let preview = client.preview("unifi_undo", json!({"audit_id": audit::short_id(id)}));
    assert_eq!(preview["would_update"]["after"], json!({"name": "Office AP"}));
    client.apply("unifi_undo", of(&applied));
    assert_eq!(home.last_record()["source"], json!({"undo": [id]}));
    assert!(console.object("device", "Office AP").is_some());
    assert_eq!(client.data("unifi_undo", of(&applied))["outcome"], "unchanged");
    assert!(client.error("unifi_undo", of(&preview)).contains("its outcome was previewed"));
}

#[test]
fn a_field_that_has_changed_since_is_refused_and_other_fields_survive() {
    let console = console();
    let client = Home::new(&console).serve();
    let applied = client.apply("unifi_update_wlan", json!({"wlan_id": "Home", "updates": {"name": "House"}}));
    console.edit("wlanconf", "House", json!({"name": "Theirs", "hide_ssid": true}));
    assert!(
        client.error("unifi_undo", of(&applied)).contains("has changed since: its `name` is 'Theirs', not 'House'")
    );
    console.edit("wlanconf", "Theirs", json!({"name": "House"}));
    client.apply("unifi_undo", of(&applied));
    assert_eq!(console.object("wlanconf", "Home").unwrap()["hide_ssid"], true);
}

#[test]
fn a_scrubbed_secret_stops_the_whole_undo() {
    let console = console();
    let client = Home::new(&console).serve();
    let commands = json!([
        {"tool": "delete_wlan", "arguments": {"wlan_id": "Home"}},
        {"tool": "delete_route", "arguments": {"route_id": "Workshop"}},
    ]);
    let deleted = client.apply("unifi_batch", json!({"commands": commands}));
    let changed = client
        .apply("unifi_update_wlan", json!({"wlan_id": "Home Things", "updates": {"x_passphrase": "long enough"}}));
    console.clear_requests();
    for applied in [deleted, changed] {
        assert!(
            client.error("unifi_undo", of(&applied)).contains("secret `x_passphrase`, which the log does not hold")
        );
    }
    assert_eq!(console.writes(), []);
}

#[test]
fn undo_follows_objects_that_came_back_under_new_ids() {
    let console = console();
    let (client, before) = (Home::new(&console).serve(), console.portable_configuration());
    let calls = [
        ("unifi_create_vlan", json!({"name": "Lab", "vlan_id": 50, "subnet": "10.50.0.0/24"})),
        ("unifi_update_vlan", json!({"network_id": "Lab", "updates": {"name": "Bench"}})),
        ("unifi_create_port_profile", json!({"name": "Bench", "native_networkconf_id": "Bench"})),
        ("unifi_delete_port_profile", json!({"profile_id": "Bench"})),
        ("unifi_delete_vlan", json!({"network_id": "Bench"})),
    ];
    let applied = calls.map(|(tool, arguments)| client.apply(tool, arguments));
    assert!(client.error("unifi_undo", of(&applied[3])).contains("no network 'Bench'"));
    applied.iter().rev().for_each(|applied| drop(client.apply("unifi_undo", of(applied))));
    assert_eq!(console.portable_configuration(), before);
}

#[test]
fn undoing_a_reservation_does_not_erase_a_client_that_has_connected_since() {
    let console = console();
    let client = Home::new(&console).serve();
    let applied =
        client.apply("unifi_create_static_dhcp_lease", json!({"mac": "02:00:00:aa:00:01", "ip": "10.0.10.9"}));
    console.edit("user", "02:00:00:aa:00:01", json!({"hostname": "git", "last_seen": 1_798_000_000, "note": "Theirs"}));
    client.apply("unifi_undo", of(&applied));
    let kept = console.object("user", "02:00:00:aa:00:01").unwrap();
    assert_eq!((&kept["use_fixedip"], &kept["note"]), (&json!(false), &json!("Theirs")));
}

#[test]
fn undo_goes_to_the_controller_that_was_logged_and_no_other() {
    let (first, second) = (console(), console());
    let home = Home::with_controllers(&[("first", &first), ("second", &second)]);
    let client = home.serve();
    let applied = client.apply("unifi_delete_route", json!({"controller": "first", "route_id": "Workshop"}));
    let mut elsewhere = of(&applied);
    elsewhere["controller"] = "second".into();
    assert!(client.error("unifi_undo", elsewhere).contains("goes elsewhere"));
    client.apply("unifi_undo", of(&applied));
    assert_eq!((first.writes().len(), second.requests().len()), (2, 0));
}

#[test]
fn a_record_that_was_edited_is_not_undone() {
    let console = console();
    let home = Home::new(&console);
    let applied =
        home.serve().apply("unifi_rename_device", json!({"device_id": "02:00:00:00:00:05", "name": "Attic AP"}));
    home.write("audit.jsonl", home.log_text().replace("Office AP", "Forged"));
    assert!(home.serve().error("unifi_undo", of(&applied)).contains("edited"));
    assert!(console.object("device", "Attic AP").is_some());
}

#[test]
fn undoing_one_field_deletes_nothing_and_a_mistyped_filter_is_no_success() {
    let console = console();
    let home = Home::new(&console);
    let client = home.serve();
    client.apply("unifi_create_wlan", json!({"name": "Lab", "network_id": "Default", "passphrase": "long enough"}));
    client.apply("unifi_update_wlan", json!({"wlan_id": "Home", "updates": {"enabled": false, "hide_ssid": true}}));
    home.replay(&["undo", "--since", "1h", "--kind", "wlan.enabled", "--apply"]).exits(0);
    let wlan = console.object("wlanconf", "Home").unwrap();
    assert_eq!((&wlan["enabled"], &wlan["hide_ssid"]), (&json!(true), &json!(true)));
    assert!(console.object("wlanconf", "Lab").is_some());
    home.replay(&["undo", "--from", "typo", "--apply"]).exits(1).says("No write in the log matches");
}

#[test]
fn undoing_a_policy_leaves_the_others_in_their_order() {
    let console = console();
    let client = Home::new(&console).serve();
    let (media, servers) = ("Things reach media", "Things stay off servers");
    let insert = |name: &str, before: &str| {
        let zones = json!({"source_zone": "Internal", "destination_zone": "Internal"});
        let mut policy = json!({"name": name, "action": "BLOCK", "destination_ports": 22, "before": before});
        policy.as_object_mut().unwrap().extend(zones.as_object().unwrap().clone());
        client.apply("unifi_create_firewall_policy", policy)
    };
    let assert_order = |wanted: &[&str]| {
        let page = client.data("unifi_list_firewall_policies", json!({"limit": 100}));
        let names = page["items"].as_array().unwrap().iter().map(|policy| policy["name"].as_str().unwrap());
        assert_eq!(names.filter(|name| wanted.contains(name)).collect::<Vec<_>>(), wanted);
    };
    let first = insert("A", media);
    insert("B", media);
    let undone = client.apply("unifi_undo", of(&first));
    assert_order(&["B", media, servers]);
    insert("C", servers);
    client.apply("unifi_undo", of(&undone));
    assert_order(&["A", "B", media, "C", servers]);

    let reordered = client.apply("unifi_reorder_firewall_policies", json!({"policy_ids": [media, "A"]}));
    insert("D", "A");
    client.apply("unifi_undo", of(&reordered));
    assert_order(&["D", "A", "B", media, "C", servers]);
}

#[test]
fn an_object_that_was_edited_since_its_creation_is_not_deleted_and_counts_as_drift() {
    let console = console();
    let home = Home::new(&console);
    let client = home.serve();
    let created = client.apply("unifi_create_vlan", json!({"name": "Lab", "vlan_id": 50, "subnet": "10.50.0.0/24"}));
    home.replay(&["drift"]).exits(0);
    let edit = json!({"network_id": "Lab", "updates": {"internet_access_enabled": false}});
    let (elsewhere, field) = (Home::new(&console), "internet_access_enabled");
    let edited = elsewhere.serve().apply("unifi_update_vlan", edit);
    assert!(client.error("unifi_undo", of(&created)).contains(field));
    home.replay(&["undo", "--session", "all", "--apply"]).exits(1).says(field);
    home.replay(&["drift"]).exits(1).says(field);
    elsewhere.serve().apply("unifi_undo", of(&edited));
    client.apply("unifi_undo", of(&created));
    assert!(console.object("networkconf", "Lab").is_none());
}

#[test]
fn a_delete_that_the_controller_refuses_says_how_to_find_what_is_in_the_way() {
    let console = console();
    // The plan cannot see a reference in a member that no table names.
    let group = console.insert("usergroup", json!({"name": "Spare"}));
    console.edit("wlanconf", "Home", json!({"future_group_id": group}));

    let error = Home::new(&console).serve().error("unifi_delete_user_group", confirmed(json!({"group_id": "Spare"})));
    assert!(error.contains("Something still uses it; unifi_find_references"), "{error}");
}

#[test]
fn a_conflict_names_the_objects_that_a_field_refers_to() {
    let console = console();
    let client = Home::new(&console).serve();
    let lead_to =
        |network| client.apply("unifi_update_wlan", json!({"wlan_id": "Home", "updates": {"networkconf_id": network}}));
    let first = lead_to("Servers");
    lead_to("Visitors");
    let error = client.error("unifi_undo", json!({"audit_id": first["audit_id"]}));
    assert!(error.contains("`networkconf_id` is 'Visitors', not 'Servers'"), "{error}");
}

#[test]
fn deleting_a_wlan_that_could_not_be_created_again_says_so() {
    let console = console();
    console.edit("wlanconf", "Home", json!({"ap_group_ids": []}));
    let client = Home::new(&console).serve();
    let says_so = |name| {
        client.preview("unifi_delete_wlan", json!({"wlan_id": name}))["warnings"]
            .to_string()
            .contains("cannot be undone")
    };
    assert_eq!(["Home", "Home Shared"].map(says_so), [true, false]);
}
