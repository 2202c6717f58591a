//! Hardware that shows a write later than the read-back waits.

use std::time::Duration;

use serde_json::{Value, json};
use simulator::{Effect, Fault, Options, Simulator};

use crate::support::{Home, confirmed, console, console_with, differences, wait_until};

fn slow_console() -> Simulator {
    console_with(Options { read_lag: Duration::from_secs(5), ..Options::default() })
}

fn disable_port() -> Value {
    json!({"device_id": "Core Switch", "ports": [{"port_idx": 5, "enabled": false}]})
}

fn disable_port_then_create() -> Value {
    confirmed(json!({"commands": [
        {"tool": "set_ports", "arguments": disable_port()},
        {"tool": "create_user_group", "arguments": {"name": "Slow"}},
    ]}))
}

#[test]
fn a_late_write_is_unknown_and_can_be_undone_at_once() {
    let console = slow_console();
    let (client, before) = (Home::new(&console).serve(), console.portable_configuration());

    let answer = client.call("unifi_set_ports", confirmed(disable_port()));
    assert_eq!(answer["outcome"], "unknown", "{answer}");
    assert_ne!(console.portable_configuration(), before);

    client.call("unifi_undo", json!({"audit_id": answer["audit_id"], "confirm": true}));
    assert_eq!(differences(&before, &console.portable_configuration()), [""; 0]);
}

#[test]
fn a_late_write_that_a_proxy_turned_away_is_unknown() {
    let console = slow_console();
    console.inject(Fault::on_write(1).does(Effect::ApplyThenStatus(429)));
    let answer = Home::new(&console).serve().call("unifi_set_ports", confirmed(disable_port()));
    assert_eq!((&answer["outcome"], console.writes().len()), (&json!("unknown"), 1), "{answer}");
}

#[test]
fn a_plan_with_a_step_that_may_still_land_is_not_rolled_back() {
    let console = slow_console();
    let batch = confirmed(json!({"commands": [
        {"tool": "create_user_group", "arguments": {"name": "Slow"}},
        {"tool": "set_ports", "arguments": disable_port()},
    ]}));

    let answer = Home::new(&console).serve().call("unifi_batch", batch);
    assert_eq!((&answer["outcome"], &answer["rolled_back"]), (&json!("unknown"), &json!([])), "{answer}");
    assert!(console.object("usergroup", "Slow").is_some());
}

#[test]
fn a_rollback_does_not_trust_a_read_that_may_be_behind() {
    let console = console_with(Options { read_lag: Duration::from_secs(60), ..Options::default() });
    let (client, before) = (Home::new(&console).serve(), console.portable_configuration());
    let pause = Effect::Delay(Duration::from_secs(1));
    console.inject(Fault::on_write(1).does(pause.clone()));
    let pending = client.start("unifi_batch", disable_port_then_create());

    // The port's write is acknowledged but cannot be read back, so the plan goes on.
    wait_until("the first write arrives", || console.writes().len() == 1);
    console.inject(Fault::on_path("GET", "stat/device").always().does(Effect::Status(502)));
    console.inject(Fault::on_path("POST", "usergroup").does(pause));

    // The second step then fails, as no list shows its group, and reads show the switch as it was before the plan.
    wait_until("the second write arrives", || console.writes().len() == 2);
    console.clear_faults();
    let groups = json!({"meta": {"rc": "ok"}, "data": console.objects("usergroup")}).to_string();
    console.inject(Fault::on_path("GET", "usergroup").always().does(Effect::Body(groups)));

    let answer = pending.answer();
    assert_eq!(answer["outcome"], "rolled_back", "{answer}");
    console.remove("usergroup", "Slow");
    assert_eq!(differences(&before, &console.portable_configuration()), [""; 0]);
}

#[test]
fn an_undo_says_when_the_write_has_still_not_shown() {
    let console = console();
    let client = Home::new(&console).serve();
    console.inject(Fault::on_write(1).does(Effect::Ignore));
    let answer = client.call("unifi_set_ports", confirmed(disable_port()));

    let undone = client.data("unifi_undo", json!({"audit_id": answer["audit_id"], "confirm": true}));
    assert_eq!(undone["outcome"], "unchanged");
    assert!(undone["warnings"].to_string().contains("If it lands later, undo again"), "{undone}");
}

#[test]
fn replay_waits_for_a_late_write_before_it_undoes_it() {
    let console = slow_console();
    let (home, before) = (Home::new(&console), console.portable_configuration());
    assert_eq!(home.serve().call("unifi_set_ports", confirmed(disable_port()))["outcome"], "unknown");

    home.replay(&["undo", "--session", "last", "--apply"]);
    assert_eq!(differences(&before, &console.portable_configuration()), [""; 0]);
}
