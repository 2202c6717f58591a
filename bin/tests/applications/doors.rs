//! Doors: opening them, their rules, and who came through.

use serde_json::{Value, json};
use simulator::{Effect, Fault, Simulator};

use super::{assert_holds, column, undoing, with_key};
use crate::support::{confirmed, console};

const SET_RULE: &str = "access_set_door_lock_rule";

fn front() -> Value {
    json!({"door_id": "Front Door"})
}

fn rule(sort: &str) -> Value {
    json!({"door_id": "Front Door", "type": sort, "interval": (sort == "custom").then_some(30)})
}

fn relay(console: &Simulator) -> Value {
    console.object("doors", "Front Door").unwrap()["door_lock_relay_status"].take()
}

#[test]
fn access_has_its_own_token_and_pin() {
    let console = console();
    let error = |name, value: &str| with_key(&console).env(name, value).serve().error("access_list_doors", json!({}));
    assert_holds(error("UNIFI_ACCESS_TOKEN", &console.api_key()), "Check the Access token");
    assert_holds(error("UNIFI_ACCESS_CERT_SHA256", &console.cert_sha256()), "fingerprint");
    let home = crate::support::Home::new(&console).env("MCP_UNIFI_MODULES_ENABLED", "access");
    assert_holds(home.serve().error("access_list_doors", json!({})), "UNIFI_ACCESS_TOKEN");
}

#[test]
fn an_answer_is_judged_by_its_code_not_its_status() {
    let console = console();
    let client = with_key(&console).serve();
    let failure = Effect::Body(r#"{"code":"CODE_DEVICE_DEVICE_OFFLINE","msg":"offline","data":[]}"#.into());
    console.inject(Fault::on_path("GET", "doors").does(failure.clone()));
    assert_holds(client.error("access_list_doors", json!({})), "CODE_DEVICE_DEVICE_OFFLINE");
    console.inject(Fault::on_write(1).does(failure));
    assert_eq!(client.call("access_unlock_door", confirmed(front()))["outcome"], "failed");
}

#[test]
fn an_unlock_is_logged_with_who_and_which() {
    let console = console();
    let home = with_key(&console);
    let client = home.serve();
    assert_holds(client.error("access_unlock_door", confirmed(json!({"door_id": "Cellar"}))), "no hub");
    client.apply("access_unlock_door", json!({"door_id": "Front Door", "reason": "Parcel"}));
    let (record, door) = (home.last_record(), console.object("doors", "Front Door").unwrap());
    assert_eq!(
        [&record["client_id"], &record["reason"], &record["changes"][0]["action"]],
        ["test", "Parcel", "unlock"]
    );
    assert_eq!([&record["result_shape"]["ids"][0], &record["changes"][0]["key"]], [&door["id"], &door["full_name"]]);
    assert_eq!(console.writes().len(), 1);
}

#[test]
fn an_unlock_is_never_sent_again() {
    let console = console();
    let client = with_key(&console).serve();
    for (effect, outcome) in [
        (Effect::DropBefore, "unknown"),
        (Effect::DropAfter, "unknown"),
        (Effect::ApplyThenStatus(503), "unknown"),
        (Effect::ApplyThenStatus(429), "unknown"),
        (Effect::Status(401), "unknown"),
        (Effect::Status(429), "unknown"),
        (Effect::Refuse, "failed"),
    ] {
        console.clear_requests();
        console.inject(Fault::on_write(1).does(effect));
        assert_eq!(client.call("access_unlock_door", confirmed(front()))["outcome"], outcome);
        assert_eq!(console.writes().len(), 1);
    }
}

#[test]
fn undo_closes_a_door_but_never_opens_one() {
    let console = console();
    let client = with_key(&console).serve();
    for opening in ["keep_unlock", "custom"] {
        let opened = client.apply(SET_RULE, rule(opening));
        assert_eq!(relay(&console), "unlock");
        let closed = client.apply("unifi_undo", undoing(&opened));
        assert_holds(client.error("unifi_undo", undoing(&closed)), "would open it");

        client.apply(SET_RULE, rule(opening));
        let locked = client.apply(SET_RULE, rule("keep_lock"));
        assert_holds(&locked["warnings"], "Undo never opens a door");
        assert_holds(client.error("unifi_undo", undoing(&locked)), "would open it");
        assert_eq!(relay(&console), "lock");
    }
    console.edit("doors", "Front Door", json!({"lock_rule": {"type": "schedule"}}));
    assert_eq!(client.data(SET_RULE, rule("reset"))["outcome"], "unchanged");
    let locked = client.apply(SET_RULE, rule("keep_lock"));
    assert_holds(client.error("unifi_undo", undoing(&locked)), "would open it");
}

#[test]
fn a_timed_rule_shows_its_time_and_can_be_cut_short() {
    let console = console();
    let client = with_key(&console).serve();
    assert_holds(client.error(SET_RULE, json!({"door_id": "Front Door", "type": "custom"})), "`interval`");
    client.apply(SET_RULE, rule("custom"));
    let shown = client.data("access_get_door", front());
    assert_eq!(json!([shown["lock_rule"]["type"], shown["door_lock_relay_status"]]), json!(["custom", "unlock"]));
    assert!(shown["lock_rule"]["ended_time"].is_string(), "{shown}");
    client.apply(SET_RULE, rule("lock_now"));
    assert_eq!(relay(&console), "lock");
    let bodies: Vec<_> = console.writes().into_iter().map(|write| write.body).collect();
    assert_eq!(bodies, [json!({"type": "custom", "interval": 30}), json!({"type": "lock_now"})]);
}

#[test]
fn a_longer_unlock_is_verified_only_if_a_read_shows_it() {
    let console = console();
    let client = with_key(&console).serve();
    client.apply(SET_RULE, rule("custom"));
    let longer = json!({"door_id": "Front Door", "type": "custom", "interval": 90});
    console.inject(Fault::on_write(1).does(Effect::Ignore));
    assert_eq!(client.apply(SET_RULE, longer.clone())["verified"], false);
    console.inject(Fault::on_write(1).does(Effect::DropBefore));
    assert_eq!(client.call(SET_RULE, confirmed(longer.clone()))["outcome"], "unknown");
    assert_eq!(client.apply(SET_RULE, longer)["verified"], true);
}

#[test]
fn a_rollback_puts_a_rule_back_even_if_it_is_an_open_one() {
    let console = console();
    let client = with_key(&console).serve();
    client.apply(SET_RULE, rule("keep_unlock"));
    console.inject(Fault::on_write(2));
    let commands = json!([
        {"tool": SET_RULE, "arguments": rule("keep_lock")},
        {"tool": "access_set_user_status", "arguments": {"user_id": "Resident One", "status": "DEACTIVATED"}},
    ]);
    assert_eq!(client.call("unifi_batch", confirmed(json!({"commands": commands})))["outcome"], "rolled_back");
    assert_eq!(relay(&console), "unlock");
}

#[test]
fn denying_doors_covers_unlocks_and_rules() {
    let console = console();
    let client = with_key(&console).env("MCP_UNIFI_DENY", "door:*").serve();
    for (tool, arguments) in [("access_unlock_door", front()), (SET_RULE, rule("keep_unlock"))] {
        assert_eq!(client.call(tool, confirmed(arguments))["denied_by"], "policy");
    }
    assert_eq!(console.writes(), []);
}

#[test]
fn granted_and_refused_entries_are_kept_apart() {
    let console = console();
    let client = with_key(&console).serve();
    let all = client.data("access_list_events", json!({}));
    assert_eq!(column(&all, "result"), json!(["granted", "granted", "refused"]));
    assert_eq!([&all["granted"], &all["refused"]], [2, 1]);
    let refused = client.data("access_list_events", json!({"result": "refused"}));
    assert_eq!(json!([column(&refused, "actor"), column(&refused, "door")]), json!([["Gardener Two"], ["Front Door"]]));
    let one = client.data("access_list_events", json!({"door_id": "Front Door", "user_id": "resident@home.example"}));
    assert_eq!(column(&one, "method"), json!(["NFC"]));
    assert_eq!(client.data("access_list_events", json!({"since": "1h"}))["total"], 1);
}
