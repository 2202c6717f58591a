//! Locks bind every process that shares a log, however each reaches the console, and no other console.

use std::time::Duration;

use serde_json::{Value, json};
use simulator::{Effect, Fault, Options, Simulator};

use crate::support::{Client, Home, confirmed, console, console_with, wait_until};

fn by_address_and_by_name(console: &Simulator) -> [Client; 2] {
    let home = Home::new(console);
    let by_name = console.url().replace("127.0.0.1", "localhost");
    assert!(by_name.contains("localhost"));
    [home.serve(), home.env("UNIFI_URL", by_name).serve()]
}

fn slow_console() -> Simulator {
    console_with(Options { latency: Duration::from_millis(100), ..Options::default() })
}

fn name_port(port: u32) -> Value {
    confirmed(json!({"device_id": "02:00:00:00:00:02", "ports": [{"port_idx": port, "name": format!("Port {port}")}]}))
}

#[test]
fn two_processes_that_spell_the_address_differently_both_keep_their_ports() {
    let console = slow_console();
    let [one, other] = by_address_and_by_name(&console);

    // In the first round neither knows the site's id yet.
    for port in [5, 7] {
        let calls =
            [one.start("unifi_set_ports", name_port(port)), other.start("unifi_set_ports", name_port(port + 1))];
        for pending in calls {
            assert_eq!(pending.answer()["data"]["verified"], true);
        }
    }

    let ports = console.object("device", "Core Switch").unwrap()["port_overrides"].to_string();
    assert!((5..=8).all(|port| ports.contains(&format!("Port {port}"))), "{ports}");
}

#[test]
fn a_create_and_an_update_take_the_same_lock() {
    let console = slow_console();
    let [one, other] = by_address_and_by_name(&console);
    let create = json!({"name": "Lab", "vlan_id": 50, "subnet": "10.50.0.0/24", "confirm": true});
    let update = json!({"network_id": "Visitors", "updates": {"vlan": 50}, "confirm": true});

    let calls = [one.start("unifi_create_vlan", create), other.start("unifi_update_vlan", update)];
    let answers = calls.map(|pending| pending.answer());

    // The later one is refused by its own plan, which saw the earlier one.
    assert_eq!(console.writes().len(), 1, "{answers:?}");
}

#[test]
fn a_write_that_hangs_on_one_console_does_not_hold_up_another() {
    let (stuck, healthy) = (console(), console());
    let client = Home::with_controllers(&[("stuck", &stuck), ("healthy", &healthy)]).serve();
    stuck.inject(Fault::on_write(1).does(Effect::HangBefore));
    let _hanging = client.start("unifi_create_user_group", confirmed(json!({"controller": "stuck", "name": "Slow"})));
    wait_until("the write arrives", || !stuck.writes().is_empty());
    stuck.clear_requests();

    client.apply("unifi_create_user_group", json!({"controller": "healthy", "name": "Slow"}));
    assert!(stuck.requests().is_empty(), "the hanging write had ended and been read back");
}
