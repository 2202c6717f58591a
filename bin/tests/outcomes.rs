//! A write is sent once, read back, and reported as what happened.

use std::time::Duration;

use serde_json::{Value, json};
use simulator::{Effect, Fault, Options};

use crate::support::{Home, confirmed, console, console_with, wait_until};

const AP: &str = "02:00:00:00:00:05";

fn rename(name: &str) -> Value {
    json!({"device_id": AP, "name": name, "confirm": true})
}

fn lab() -> Value {
    json!({"name": "Lab", "vlan_id": 50, "subnet": "10.50.0.0/24", "confirm": true})
}

#[test]
fn a_rename_is_one_small_write_between_two_reads_and_two_records() {
    let console = console();
    let home = Home::new(&console);
    let mut arguments = rename("Attic AP");
    arguments["reason"] = "It moved".into();
    let data = home.serve().data("unifi_rename_device", arguments);
    assert_eq!((&data["outcome"], &data["verified"]), (&json!("applied"), &json!(true)));

    let requests: Vec<_> = console.requests().into_iter().map(|request| (request.method, request.body)).collect();
    assert_eq!(
        requests,
        [("GET".into(), Value::Null), ("PUT".into(), json!({"name": "Attic AP"})), ("GET".into(), Value::Null)]
    );

    let [intent, done] = &home.records()[..] else { panic!("{}", home.log_text()) };
    assert_eq!((intent.get("success"), intent.get("outcome"), &intent["stage"]), (None, None, &json!("intent")));
    let id = &console.object("device", AP).unwrap()["_id"];
    let change = json!({
        "op": "update", "kind": "device", "id": id, "key": AP, "name": "Office AP",
        "before": {"name": "Office AP"}, "after": {"name": "Attic AP"}, "result": "applied",
    });
    assert_eq!(done["changes"], json!([change]));
    assert_eq!(
        (&done["id"], &done["reason"], &done["client_id"]),
        (&data["audit_id"], &json!("It moved"), &json!("test"))
    );
    assert_eq!((&done["result_shape"], &done["stub_mode"]), (&json!({"kind": "ok", "ids": [id]}), &json!(true)));
    assert_eq!(done["args"], json!({"device_id": AP, "name": "Attic AP"}));
}

#[test]
fn what_is_already_so_sends_nothing() {
    let console = console();
    let client = Home::new(&console).serve();
    client.apply("unifi_create_vlan", lab());
    console.clear_requests();
    assert_eq!(client.data("unifi_rename_device", rename("Office AP"))["outcome"], "unchanged");
    assert_eq!(client.data("unifi_create_vlan", lab())["outcome"], "unchanged");
    assert_eq!(console.writes(), []);
}

#[test]
fn a_refused_adoption_may_have_worked() {
    let console = console();
    let client = Home::new(&console).serve();
    for code in ["CannotAdopt", "CanNotAdoptUnknownDevice"] {
        let refusal = json!({"meta": {"rc": "error", "msg": format!("api.err.{code}")}, "data": []});
        console.inject(Fault::on_write(1).does(Effect::Body(refusal.to_string())));
        let answer = client.call("unifi_adopt_device", confirmed(json!({"device_id": "02:00:00:00:00:0a"})));
        assert_eq!(answer["outcome"], "unknown", "{answer}");
    }
    assert_eq!(console.writes().len(), 2);
}

#[test]
fn an_acknowledged_but_ignored_write_has_failed_unless_hardware_may_yet_show_it() {
    let console = console();
    let client = Home::new(&console).serve();
    console.inject(Fault::on_write(1).always().does(Effect::Ignore));
    let delete = confirmed(json!({"route_id": "Workshop"}));
    let calls =
        [("unifi_rename_device", rename("Attic AP")), ("unifi_create_vlan", lab()), ("unifi_delete_route", delete)];
    let answers = client.call_all(calls);
    let outcomes: Vec<_> = answers.iter().map(|answer| &answer["outcome"]).collect();
    assert_eq!(outcomes, ["unknown", "failed", "failed"], "{answers:?}");
    assert!(answers[0]["error"].as_str().unwrap().contains("so far `name` is 'Office AP'"), "{}", answers[0]);
    assert_eq!(console.writes().len(), 3);
}

#[test]
fn a_value_stored_otherwise_is_partial_and_undoes_from_what_stands() {
    let console = console();
    let (client, before) = (Home::new(&console).serve(), console.portable_configuration());
    console.inject(Fault::on_write(1).does(Effect::StoreInstead("purpose".into(), "corporate".into())));
    let mut arguments = lab();
    arguments["purpose"] = "guest".into();
    let answer = client.call("unifi_create_vlan", arguments);
    assert_eq!(answer["outcome"], "partial");
    assert!(answer["error"].as_str().unwrap().contains("`purpose` is 'corporate'"), "{answer}");
    let change = &answer["changes"][0];
    assert_eq!((&change["after"]["purpose"], &change["asked"]), (&json!("corporate"), &json!({"purpose": "guest"})));
    client.apply("unifi_undo", json!({"audit_id": answer["audit_id"]}));
    assert_eq!(console.portable_configuration(), before);
}

#[test]
fn a_write_without_a_usable_answer_is_sent_once_and_judged_by_reading() {
    let cases = [
        (Effect::DropAfter, "applied"),
        (Effect::HangAfter, "applied"),
        (Effect::ApplyThenStatus(502), "applied"),
        (Effect::ApplyThenStatus(401), "applied"),
        (Effect::ApplyThenStatus(408), "applied"),
        (Effect::ApplyThenStatus(429), "applied"),
        (Effect::Status(401), "failed"),
        (Effect::Status(429), "failed"),
        (Effect::Html(403), "failed"),
        (Effect::Status(408), "unknown"),
        (Effect::DropBefore, "unknown"),
        (Effect::HangBefore, "unknown"),
        (Effect::Status(500), "unknown"),
        (Effect::Body("{\"meta\":".into()), "unknown"),
        (Effect::Refuse, "failed"),
    ];
    let console = console();
    let home = Home::new(&console).env("UNIFI_TIMEOUT", "2");
    let client = home.serve();
    for (index, (effect, outcome)) in cases.into_iter().enumerate() {
        console.clear_requests();
        console.inject(Fault::on_write(1).does(effect.clone()));
        let name = format!("Group {index}");
        let answer = client.call("unifi_create_user_group", confirmed(json!({"name": name})));
        let record = home.last_record();
        assert_eq!(record["outcome"], outcome, "{effect:?}: {answer}");
        assert_eq!(console.writes().len(), 1, "{effect:?}");
        match console.object("usergroup", &name) {
            Some(group) => assert_eq!(record["changes"][0]["id"], group["_id"]),
            None => assert_eq!(answer["success"], false),
        }
        assert_eq!(outcome == "unknown", answer["error"].to_string().contains(&format!("Check user group '{name}'")));
    }
}

#[test]
fn an_acknowledged_write_that_cannot_be_read_back_is_applied_but_not_verified() {
    let console = console();
    let client = Home::new(&console).serve();
    console.inject(Fault::on_write(1).does(Effect::Delay(Duration::from_millis(500))));
    let pending = client.start("unifi_create_vlan", lab());
    wait_until("the write arrives", || !console.writes().is_empty());
    console.inject(Fault::on_path("GET", "networkconf").always().does(Effect::Html(502)));
    let data = pending.answer()["data"].take();
    assert_eq!((&data["outcome"], &data["verified"]), (&json!("applied"), &json!(false)), "{data}");
    assert_eq!(data["changes"][0]["id"], console.object("networkconf", "Lab").unwrap()["_id"]);
}

#[test]
fn two_processes_changing_one_lagging_switch_both_survive_with_the_unknown_fields() {
    let console = console_with(Options { read_lag: Duration::from_millis(300), ..Options::default() });
    let home = Home::new(&console);
    let (one, other) = (home.serve(), home.serve());
    let overrides = || console.object("device", "Core Switch").unwrap()["port_overrides"].as_array().unwrap().clone();
    let before = overrides();
    let name_port = |device: &str, port: u32| {
        confirmed(json!({"device_id": device, "ports": [{"port_idx": port, "name": format!("Port {port}")}]}))
    };
    let calls = [
        (&one, "Core Switch", 5),
        (&other, "02:00:00:00:00:02", 6),
        (&one, "02:00:00:00:00:02", 7),
        (&other, "Core Switch", 8),
    ];
    for pending in calls.map(|(client, device, port)| client.start("unifi_set_ports", name_port(device, port))) {
        assert_eq!(pending.answer()["data"]["verified"], true);
    }
    let after = overrides();
    assert_eq!(after[..2], before);
    assert!(
        (5..=8).all(|port| after.contains(&json!({"port_idx": port, "name": format!("Port {port}")}))),
        "{after:?}"
    );
}

#[test]
fn creates_of_one_name_at_once_make_one_object() {
    let console = console();
    let answers = Home::new(&console).serve().call_all((0..8).map(|_| ("unifi_create_vlan", lab())));
    assert_eq!(answers.iter().filter(|answer| answer["data"]["outcome"] == "unchanged").count(), 7);
    assert_eq!(console.writes().len(), 1);
}

#[test]
fn a_kill_during_a_write_leaves_an_intent_that_can_be_undone() {
    let console = console();
    let home = Home::new(&console);
    console.inject(Fault::on_write(1).does(Effect::HangAfter));
    let client = home.serve();
    let _pending = client.start("unifi_create_vlan", lab());
    wait_until("the write lands", || console.object("networkconf", "Lab").is_some());
    client.kill();
    let [intent] = &home.records()[..] else { panic!("{}", home.log_text()) };
    assert_eq!((&intent["stage"], &intent["changes"][0]["after"]["vlan"]), (&json!("intent"), &json!(50)));
    home.serve().apply("unifi_undo", json!({"audit_id": intent["id"]}));
    assert_eq!(console.object("networkconf", "Lab"), None);
}

#[test]
fn uuid_ids_and_a_standalone_login_write_like_any_other() {
    let console =
        console_with(Options { uuid_ids: true, platform: simulator::Platform::Standalone, ..Options::default() });
    let (client, before) =
        (Home::new(&console).env("UNIFI_PASSWORD_WRITES", "true").serve(), console.portable_configuration());
    let made =
        client.apply("unifi_create_iot_network", json!({"name": "iot", "vlan_id": 40, "passphrase": "correct horse"}));
    client.apply("unifi_undo", json!({"audit_id": made["audit_id"]}));
    assert_eq!((console.portable_configuration(), console.logins()), (before, 1));
}

#[test]
fn a_malformed_answer_is_an_error_and_a_record_never_an_empty_list() {
    let console = console();
    let home = Home::new(&console);
    let client = home.serve();
    let bodies = [
        "{\"meta\":{\"rc\":\"ok\"},\"data\":[1]}",
        "{\"meta\":{\"rc\":\"ok\"}}",
        "{\"data\":",
        "<html>Starting</html>",
        "",
    ];
    for body in bodies {
        console.inject(Fault::on_path("GET", "networkconf").does(Effect::Body(body.into())));
        let error = client.error("unifi_list_networks", json!({}));
        assert!(error.starts_with("Failed to list networks: ") && !error.contains("Starting"), "{error}");
        assert_eq!(home.last_record()["error"], error);
    }
}

#[test]
fn a_secret_in_the_controllers_complaint_is_scrubbed() {
    let console = console();
    let home = Home::new(&console).env("RUST_LOG", "trace");
    let client = home.serve();
    let complaint =
        json!({"meta": {"rc": "error", "msg": "bad 31415926535 beside simulated-home-passphrase"}, "data": []});
    console.inject(Fault::on_write(1).does(Effect::Body(complaint.to_string())));
    let answer = client.call(
        "unifi_update_wlan",
        confirmed(json!({"wlan_id": "Home", "updates": {"x_passphrase": 31_415_926_535_u64}})),
    );
    assert_eq!(answer["outcome"], "failed");
    for text in [answer.to_string(), home.log_text(), client.stderr()] {
        assert!(!text.contains("31415926535") && !text.contains("simulated-home"), "{text}");
    }
}

#[test]
fn voucher_codes_are_shown_once_and_never_logged() {
    let console = console();
    let home = Home::new(&console);
    let client = home.serve();
    let made = client.apply("unifi_create_vouchers", json!({"minutes": 60, "count": 2}));
    let listed = client.data("unifi_list_vouchers", json!({})).to_string();
    assert_eq!(made["vouchers"].as_array().unwrap().len(), 2);
    for voucher in made["vouchers"].as_array().unwrap() {
        let code = voucher["code"].as_str().unwrap();
        assert_eq!(console.object("voucher", voucher["id"].as_str().unwrap()).unwrap()["code"], code);
        assert!(!listed.contains(code) && !home.log_text().contains(code));
    }
}

/// Sends a write, and spoils every read of the paths that hold `path` once it has arrived.
fn write_then_empty_lists(effect: Effect, path: &str, tool: &str, arguments: Value) -> Value {
    let console = console();
    let client = Home::new(&console).env("UNIFI_TIMEOUT", "2").serve();
    console.inject(Fault::on_write(1).does(effect));
    let pending = client.start(tool, confirmed(arguments));
    wait_until("the write arrives", || !console.writes().is_empty());

    let empty = json!({"meta": {"rc": "ok"}, "data": []}).to_string();
    console.inject(Fault::on_path("GET", path).always().does(Effect::Body(empty)));
    let answer = pending.answer();
    assert_eq!(console.writes().len(), 1);
    answer
}

#[test]
fn empty_lists_do_not_prove_an_unanswered_delete() {
    // The route is the only one of its kind; the forward has another beside it.
    for (path, tool, arguments) in [
        ("rest/", "unifi_delete_route", json!({"route_id": "Workshop"})),
        ("rest/portforward", "unifi_delete_port_forward", json!({"forward_id": "Media Server"})),
    ] {
        let answer = write_then_empty_lists(Effect::HangBefore, path, tool, arguments);
        assert_eq!(answer["outcome"], "unknown", "{answer}");
    }
}

#[test]
fn a_delete_that_gets_a_502_from_a_restarting_controller_is_unknown() {
    let console = console();
    let client = Home::new(&console).serve();
    let list = |rows: Vec<Value>| Effect::Body(json!({"meta": {"rc": "ok"}, "data": rows}).to_string());
    console.inject(Fault::on_write(1).does(Effect::Status(502)));
    console.inject(Fault::on_path("GET", "rest/routing").does(list(console.objects("routing"))));
    console.inject(Fault::on_path("GET", "rest/").always().does(list(Vec::new())));

    let answer = client.call("unifi_delete_route", confirmed(json!({"route_id": "Workshop"})));
    assert_eq!(answer["outcome"], "unknown", "{answer}");
    assert!(console.object("routing", "Workshop").is_some());
}

#[test]
fn empty_lists_do_not_disprove_an_acknowledged_create() {
    let data =
        &write_then_empty_lists(Effect::Delay(Duration::from_secs(1)), "rest/", "unifi_create_vlan", lab())["data"];
    assert_eq!((&data["outcome"], &data["verified"]), (&json!("applied"), &json!(false)), "{data}");
}

#[test]
fn the_last_of_a_kind_can_be_seen_deleted_after_a_502() {
    let console = console();
    console.inject(Fault::on_write(1).does(Effect::ApplyThenStatus(502)));
    let data = Home::new(&console).serve().apply("unifi_delete_route", json!({"route_id": "Workshop"}));
    assert_eq!((&data["verified"], console.objects("routing").len()), (&json!(true), 0));
}
