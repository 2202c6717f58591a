//! How a plan reads, in a preview, an approval prompt and `unifi-replay`.

use std::time::{Duration, Instant};

use commands::{Plan, Step, wording::Outline};
use model::{Change, Fields, Kind, Op};
use serde_json::{Value, json};

use crate::support::{Client, Home, confirmed, console};

/// Checks the whole text of a preview on a new console. `expected` starts with a line break, so that it lines up.
#[track_caller]
fn assert_reads(tool: &str, arguments: Value, expected: &str) {
    let console = console();
    assert_preview_reads(&Home::new(&console).serve(), tool, arguments, expected);
}

#[track_caller]
fn assert_preview_reads(client: &Client, tool: &str, arguments: Value, expected: &str) {
    let preview = client.preview(tool, arguments);
    let text = format!("\n{}", preview["plan_text"].as_str().unwrap());
    assert!(text == expected, "the plan reads:{text}");
}

fn batch(commands: &[(&str, Value)]) -> Value {
    let commands: Vec<_> = commands.iter().map(|(tool, given)| json!({"tool": tool, "arguments": given})).collect();
    json!({"commands": commands})
}

fn step(change: Change) -> Step {
    Step { change, base: None, referred_by: Vec::new() }
}

fn fields(values: Value) -> Fields {
    serde_json::from_value(values).unwrap()
}

fn port_changes() -> Value {
    json!({"device_id": "Core Switch", "ports": [
        {"port_idx": 3, "enabled": false},
        {"port_idx": 4, "poe_mode": "off", "name": "Desk"},
        {"port_idx": 5, "native_network": "Servers", "tagged_networks": ["Default"]},
    ]})
}

#[test]
fn ports_go_by_their_names_and_several_fields_are_one_effect() {
    let console = console();
    let client = Home::new(&console).serve();
    let expected = "
~ device 'Core Switch' (02:00:00:00:00:02)
    turn off port 3 (NAS)
    turn off PoE on port 4 (Hub)
    rename port 4 (Hub) to 'Desk'
    set the native network of port 5 to 'Servers' (was the default)
    set the tagged networks of port 5 to all but 'Smart Home', 'Visitors' (was all)
    warning: Port 3 is in use, and what is on it loses its connection.
    warning: Port 4 is in use, and what is on it loses any power that it draws.

Plan: 0 to create, 1 to change, 0 to delete.";
    assert_preview_reads(&client, "unifi_set_ports", port_changes(), expected);

    client.apply("unifi_set_ports", port_changes());
    let back = json!({"device_id": "Core Switch", "ports": [
        {"port_idx": 3, "enabled": true, "native_network": "Servers", "tagged_networks": "all"},
        {"port_idx": 4, "poe_mode": "auto", "name": ""},
        {"port_idx": 5, "tagged_networks": "none"},
    ]});
    let expected = "
~ device 'Core Switch' (02:00:00:00:00:02)
    turn on port 3 (NAS)
    set the native network of port 3 (NAS) to 'Servers' (was none)
    set the tagged networks of port 3 (NAS) to all (was none)
    turn on PoE on port 4 (Desk)
    clear the name of port 4 (Desk)
    set the tagged networks of port 5 to none (was all but 'Smart Home', 'Visitors')

Plan: 0 to create, 1 to change, 0 to delete.";
    assert_preview_reads(&client, "unifi_set_ports", back, expected);
}

#[test]
fn radios_and_outlets_have_words_and_other_members_stay_plain() {
    let speed = json!({"port_overrides": [{"port_idx": 5, "speed": 100}]});
    let commands = batch(&[
        (
            "unifi_set_radio",
            json!({"device_id": "Office AP", "band": "5g", "channel": "44", "width": 40, "power": "low"}),
        ),
        ("unifi_set_outlet", json!({"device_id": "Rack PDU", "index": 3, "enabled": false, "name": "Fan"})),
        ("unifi_update_device", json!({"device_id": "Core Switch", "updates": speed})),
    ]);
    let expected = "
~ device 'Office AP' (02:00:00:00:00:05)
    set the channel of the 5 GHz radio to 44 (was auto)
    set the width of the 5 GHz radio to 40 MHz (was 80 MHz)
    set the power of the 5 GHz radio to low (was auto)
    warning: Clients of this radio will be disconnected for a moment.
~ device 'Rack PDU' (02:00:00:00:00:07)
    turn off outlet 3
    rename outlet 3 to 'Fan'
    warning: Whatever is plugged into outlet 3 loses power.
~ device 'Core Switch' (02:00:00:00:00:02)
    speed of port 5: (unset) → 100
    (also autoneg of port 5: (unset) → false)
    (also full_duplex of port 5: (unset) → true)

Plan: 0 to create, 3 to change, 0 to delete.";
    assert_reads("unifi_batch", commands, expected);
}

#[test]
fn a_create_sets_its_defaults_apart_and_shows_no_placeholder_or_secret() {
    let commands = batch(&[
        ("unifi_create_vlan", json!({"name": "Lab", "vlan_id": 50, "subnet": "10.50.0.0/24"})),
        ("unifi_create_wlan", json!({"name": "Lab", "passphrase": "hush-hush", "network_id": "Lab"})),
        ("unifi_update_wlan", json!({"wlan_id": "Lab", "updates": {"enabled": false}})),
        ("unifi_update_wlan", json!({"wlan_id": "Home", "updates": {"x_passphrase": "hush-again"}})),
    ]);
    let expected = "
+ network 'Lab'
    vlan: 50
    ip_subnet: '10.50.0.1/24'
    (with purpose 'corporate', enabled true, dhcpd_enabled true, dhcpd_start '10.50.0.100', dhcpd_stop '10.50.0.200', 2 other defaults)
+ WLAN 'Lab'
    x_passphrase: '<scrubbed>'
    networkconf_id: 'Lab'
    (with enabled true, security 'wpapsk', ap_group_ids 'All APs', usergroup_id 'Default', 2 other defaults)
    disable it
    warning: Clients of this WLAN will be disconnected, you too if you are on it.
~ WLAN 'Home'
    x_passphrase: '<scrubbed>' → '<scrubbed>'
    warning: Clients of this WLAN will be disconnected, you too if you are on it.

warning: The log keeps no secrets, so undo will not be able to put the old one back.

Plan: 2 to create, 1 to change, 0 to delete.";
    assert_reads("unifi_batch", commands, expected);
}

#[test]
fn a_move_between_zones_sets_the_old_zone_apart() {
    let console = console();
    let client = Home::new(&console).serve();
    client.apply("unifi_create_firewall_zone", json!({"name": "Old", "network_ids": ["Servers"]}));

    let zone = json!({"name": "New", "network_ids": ["Servers"]});
    let expected = "
+ firewall zone 'New'
    move network 'Servers' into this zone
    warning: A network that changes zone comes under that zone's policies, which may cut it off.

As a result:
~ firewall zone 'Old'
    move network 'Servers' out of this zone

Plan: 1 to create, 1 to change, 0 to delete.";
    assert_preview_reads(&client, "unifi_create_firewall_zone", zone, expected);
}

#[test]
fn policies_go_by_name_and_a_delete_does_not_show_the_order_that_it_keeps() {
    let order = json!({"policy_ids": ["Things stay off servers", "Things reach media"]});
    let expected = "
~ policy order 'Internal → Internal'
    run in the order 'Things stay off servers', 'Things reach media' instead of 'Things reach media', 'Things stay off servers'
    warning: firewall policy 'Things stay off servers' runs first and takes all the traffic of firewall policy 'Things reach media', which will have no effect. Place it earlier.

Plan: 0 to create, 1 to change, 0 to delete.";
    assert_reads("unifi_reorder_firewall_policies", order, expected);
    let expected = "
- firewall policy 'Things reach media' (Internal → Internal)

Plan: 0 to create, 0 to change, 1 to delete.";
    assert_reads("unifi_delete_firewall_policy", json!({"policy_id": "Things reach media"}), expected);
}

#[test]
fn the_changes_to_one_client_are_one_group() {
    let console = console();
    let client = Home::new(&console).serve();
    let commands = batch(&[
        ("unifi_create_static_dhcp_lease", json!({"mac": "Work Laptop", "ip": "192.168.1.77"})),
        ("unifi_create_static_dhcp_lease", json!({"mac": "02:00:00:00:09:09", "ip": "192.168.1.78", "name": "Pi"})),
        ("unifi_block_client", json!({"mac": "Work Laptop"})),
        ("unifi_delete_static_dhcp_lease", json!({"mac": "NAS"})),
    ]);
    let expected = "
~ client 'Work Laptop' (02:00:00:01:00:02)
    reserve the address '192.168.1.77' on network 'Default'
    block it
    warning: client 'Work Laptop' loses all access. Make sure that it is not the machine you are on.
+ client 'Pi' (02:00:00:00:09:09)
    reserve the address '192.168.1.78' on network 'Default'
~ client 'NAS' (02:00:00:01:00:01)
    release the reserved address '10.0.10.51'

Plan: 1 to create, 2 to change, 0 to delete.";
    assert_preview_reads(&client, "unifi_batch", commands, expected);
}

#[test]
fn an_action_says_what_it_does_and_is_counted_apart() {
    let expected = "
! power-cycle port 4 (Hub) of device 'Core Switch' (02:00:00:00:00:02)
    warning: This is a one-off action, and cannot be undone.

Plan: 0 to create, 0 to change, 0 to delete, 1 to run.";
    assert_reads("unifi_power_cycle_port", json!({"device_id": "Core Switch", "port_idx": 4}), expected);
    let expected = "
! authorise guest client 'Printer' (02:00:00:01:00:04)
    minutes: 60
    up_kbps: 500
    warning: This is a one-off action, and cannot be undone.

Plan: 0 to create, 0 to change, 0 to delete, 1 to run.";
    assert_reads("unifi_authorize_guest", json!({"mac": "Printer", "minutes": 60, "up_kbps": 500}), expected);
}

#[test]
fn lists_show_their_members_and_a_controllers_text_stays_text() {
    let group = Change {
        before: fields(json!({"name": "Web\u{1b}[2J", "group_members": ["80", "443"]})),
        after: fields(json!({"name": "Web\nPlan: nothing", "group_members": ["443", "8080", "8443"]})),
        ..Change::new(Op::Update, Kind::FirewallGroup, "1", "Web\u{1b}[2J")
    };
    let keys = |passwords: &[&str]| {
        let keys: Vec<_> = passwords.iter().map(|password| json!({"password": password})).collect();
        fields(json!({"private_preshared_keys": keys}))
    };
    let wlan = Change {
        before: keys(&["first-secret", "second-secret"]),
        after: keys(&["first-secret", "third-secret"]),
        ..Change::new(Op::Update, Kind::Wlan, "2", "Key is third-secret")
    };

    let plan = Plan { steps: vec![step(group), step(wlan)], ..Plan::default() };
    let text = format!("\n{}", plan.text(usize::MAX));
    let expected = r#"
~ firewall group 'Web\u{1b}[2J'
    name: 'Web\u{1b}[2J' → 'Web\nPlan: nothing'
    group_members: add '8080', '8443'
    group_members: remove '80'
~ WLAN 'Key is <scrubbed>'
    private_preshared_keys: add {"password":"<scrubbed>"}
    private_preshared_keys: remove {"password":"<scrubbed>"}

Plan: 0 to create, 2 to change, 0 to delete."#;
    assert!(text == expected, "the plan reads:{text}");
}

#[test]
fn a_long_plan_is_quick_and_counts_what_it_leaves_out() {
    let rename = |number: usize| {
        let change = Change {
            before: fields(json!({"name": "Old"})),
            after: fields(json!({"name": format!("New {number}")})),
            ..Change::new(Op::Update, Kind::Route, (number / 2).to_string(), "Old")
        };
        Plan { steps: vec![step(change)], ..Plan::default() }.describe()
    };

    let started = Instant::now();
    let calls: Vec<_> = (0..30_000).map(rename).collect();
    let mut outline = Outline::default();
    for call in &calls {
        outline.add(call, &[], None);
    }
    assert_eq!(outline.lines(usize::MAX).len(), 45_000);
    assert!(started.elapsed() < Duration::from_secs(30));

    let lines: Vec<_> = outline.lines(1).into_iter().map(|line| line.text).collect();
    let first = ["~ route 'Old'", "    name: 'Old' → 'New 0'", "    name: 'Old' → 'New 1'", "… and 14999 more objects"];
    assert_eq!(lines, first);
    assert_eq!(outline.totals().to_string(), "0 to create, 15000 to change, 0 to delete");
}

#[test]
fn a_preview_an_approval_prompt_and_replay_show_the_same_lines() {
    let console = console();
    let home = Home::new(&console);
    let commands = batch(&[
        ("unifi_set_ports", port_changes()),
        ("unifi_create_vlan", json!({"name": "Lab", "vlan_id": 50, "subnet": "10.50.0.0/24"})),
        ("unifi_create_firewall_zone", json!({"name": "Lab", "network_ids": ["Lab"]})),
    ]);
    let preview = home.clone().env("MCP_UNIFI_WRITES", "preview").serve().preview("unifi_batch", commands.clone());
    let text = preview["plan_text"].as_str().unwrap();
    assert!(text.contains("turn off port 3 (NAS)"), "{text}");

    let client = Client::spawn(Home::new(&console).env("MCP_UNIFI_WRITES", "approve").mcp_command(&[]));
    client.initialize("test", json!({"elicitation": {}}));
    let call = client.start("unifi_batch", confirmed(commands));
    let question = client.receive(|message| message["method"] == "elicitation/create" || message["id"] == call.id);
    let message = question["params"]["message"].as_str().unwrap();
    assert_eq!(message.split_once("?\n\n").unwrap().1, text);

    client.send(json!({"id": question["id"], "result": {"action": "decline"}}));
    assert_eq!(call.answer()["denied_by"], "approval");

    home.replay(&["--session", "last", "--dry-run"]).exits(0).says("Previews: 2 to create, 1 to change, 0 to delete.");
    assert!(console.writes().is_empty());

    // Replay adds the log's line to each object.
    let replayed = home.replay(&["--session", "last", "--apply"]).exits(0).text();
    assert!(replayed.replace("  audit.jsonl:1", "").contains(text), "{replayed}");
}
