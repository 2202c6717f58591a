//! Input past a limit is refused, and the refusal names the limit.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use serde_json::json;
use simulator::{Effect, Fault};

use crate::support::{Home, answer_in, console};

/// JSON in strings in JSON, escaped so that it grows slowly with the layers, though it doubles when written again.
fn layered(layers: usize, depth: usize) -> String {
    (0..layers).fold(r#"{"password":"planted-secret"}"#.into(), |inner: String, _| {
        let escaped = inner.replace('\\', r"\u005c").replace('"', r"\u0022");
        format!(r#"{}{{"a":"{escaped}"}}{}"#, "[".repeat(depth), "]".repeat(depth))
    })
}

#[test]
fn layers_of_json_in_strings_exhaust_neither_stack_nor_memory() {
    let console = console();
    let home = Home::new(&console);
    let client = home.serve();
    for text in [layered(4, 120), layered(40, 0), layered(60, 120)] {
        client.error("unifi_get_device", json!({"device_id": text}));
        console.edit("wlanconf", "Home", json!({"wpa_mode": text}));
        assert!(!client.data("unifi_get_wlan", json!({"wlan_id": "Home"})).to_string().contains("planted-"));
        let line = json!({"tool": "rename_device", "args": {"name": text}});
        assert!(!home.replay_with_input(&["log", "-"], &line.to_string()).exits(0).stdout.contains("planted-"));
    }
    assert!(home.log_text().len() < 10_000 && !home.log_text().contains("planted-"));
}

#[test]
fn arguments_are_measured_as_they_were_sent() {
    let home = Home::empty();
    let client = home.serve();
    for (id, item) in [(100, "0.12345678901234,"), (101, r#""\"\"\"\"\"\"\"","#)] {
        let params = format!(r#"{{"name":"unifi_find_tools","arguments":{{"query":[{}0]}}}}"#, item.repeat(70_000));
        client.write(&format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},\"method\":\"tools/call\",\"params\":{params}}}\n"));
        let answer = answer_in(&client.receive(|message| message["id"] == id));
        assert!(answer["error"].as_str().unwrap().contains("over 1 MiB"), "{answer}");
        assert_eq!(home.last_record()["id"], answer["audit_id"]);
    }
}

#[test]
fn a_name_that_a_list_repeats_is_looked_up_once() {
    let console = console();
    let client = Home::new(&console).serve();
    client.preview("unifi_create_ap_group", json!({"name": "Echo", "device_macs": vec!["Office AP"; 100]}));
    assert!(console.stats().requests < 10, "{:?}", console.stats());
}

#[test]
fn an_object_with_an_unreadable_member_shows_the_rest_and_is_never_written() {
    let console = console();
    let client = Home::new(&console).serve();
    for member in [&format!("{}{}", "[".repeat(100_000), "]".repeat(100_000)), r#""\ud83d""#, "1e999"] {
        let row = format!(r#"{{"_id":"1","name":"Slow","qos_rate_max_up":5,"unknown":{member}}}"#);
        let body = format!(r#"{{"meta":{{"rc":"ok"}},"data":[{row}]}}"#);
        console.inject(Fault::on_path("GET", "usergroup").always().does(Effect::Body(body)));
        assert_eq!(client.data("unifi_get_user_group", json!({"group_id": "Slow"}))["qos_rate_max_up"], 5);
        let update = json!({"group_id": "Slow", "updates": {"qos_rate_max_down": 100}, "confirm": true});
        assert!(client.error("unifi_update_user_group", update).contains("cannot be read as JSON"));
        console.clear_faults();
    }
    assert_eq!(console.writes(), []);
}

#[test]
fn a_call_past_those_in_flight_is_refused_at_once() {
    let console = console();
    console.inject(Fault::on_request(1).always().does(Effect::HangBefore));
    let client = Home::new(&console).serve();
    for _ in 0..513 {
        client.start("unifi_list_wlans", json!({}));
    }
    let first = answer_in(&client.receive(|message| message["method"].is_null()));
    assert!(first["error"].as_str().unwrap().contains("512 calls"), "{first}");
}

#[test]
fn a_replay_of_too_many_calls_is_refused_before_it_is_planned() {
    let home = Home::empty();
    home.write("long", "{\"tool\":\"rename_device\",\"args\":{},\"success\":true}\n".repeat(100_001));
    home.replay(&["long", "--stub"]).exits(2).says("over 100000 calls");
}

#[test]
#[cfg(target_os = "linux")]
fn an_answer_that_memory_cannot_hold_is_refused() {
    let console = console();
    console.inject(Fault::on_request(1).does(Effect::Body(" ".repeat(128 << 20))));
    let home = Home::new(&console);
    let mut capped = home.command("sh", &["-c", r#"ulimit -d 120000 && exec "$0" call list_wlans"#]);
    capped.arg(env!("CARGO_BIN_EXE_unifi-mcp"));
    crate::support::Process::spawn(capped).finish().exits(1).says("than memory allows");
}

#[test]
fn a_message_too_long_to_read_is_logged_once() {
    let home = Home::empty();
    let client = home.serve();
    client.send(json!({"id": "long", "method": "tools/call", "params": {"name": "x".repeat(33 << 20)}}));
    client.receive(|message| message["error"].is_object());
    client.data("unifi_list_controllers", json!({}));
    let records = home.records();
    assert_eq!(records.iter().map(|record| &record["outcome"]).collect::<Vec<_>>(), ["failed", "ok"]);
    assert!(records[0]["error"].as_str().unwrap().contains("over 16 MiB"));
}

#[test]
fn a_gzip_bomb_is_not_read_to_its_end() {
    let mut member = GzEncoder::new(Vec::new(), Compression::best());
    member.write_all(format!("{}\n", "x".repeat(9999)).repeat(50).as_bytes()).unwrap();
    let home = Home::empty();
    home.write("bomb.gz", member.finish().unwrap().repeat(2000));
    home.replay(&["log", "bomb.gz"]).exits(2).says("over 250 times its size");
}

#[test]
fn endless_indented_or_unclosed_lines_do_not_hide_the_records_after_them() {
    let home = Home::empty();
    let record = json!({"tool": "rename_device", "args": {"name": "Survivor"}});
    home.write("indented", format!("x\n{}{record}\n", " x\n".repeat(160_000)));
    home.replay(&["verify", "indented"]).exits(1).says("too many indented lines");
    home.write("unclosed", format!("{}{record}\n", "{\n\"a\":[\n".repeat(20_000)));
    home.replay(&["log", "unclosed"]).exits(0).says("rename_device");
}

#[test]
fn an_oversized_settings_file_or_list_is_refused() {
    let home = Home::empty();
    let hosts: Vec<_> = (0..1001).map(|number| format!("host{number}")).collect();
    let listing = home.clone().env("MCP_UNIFI_HTTP_ALLOWED_HOSTS", hosts.join(","));
    listing.mcp(&["call", "unifi_list_controllers"]).exits(2).says("at most 1000 items");
    home.write_config(&"#".repeat((16 << 20) + 1));
    home.mcp(&["call", "unifi_list_controllers"]).exits(2).says("larger than 16 MiB");
}

#[test]
#[cfg(target_os = "linux")]
fn a_replay_keeps_no_copy_of_a_device_for_each_call() {
    let console = console();
    let home = Home::new(&console);
    let client = home.serve();
    let rename = |name| client.apply("unifi_rename_device", json!({"device_id": "02:00:00:00:00:04", "name": name}));
    (0..150).for_each(|call| drop(rename(format!("AP {call}"))));
    // A copy for each call would come to 300 MiB.
    console.edit("device", "AP 149", json!({"name": "Living Room AP", "unmodelled": "x".repeat(2 << 20)}));
    let mut capped = home.command("sh", &["-c", r#"ulimit -d 200000 && exec "$0" audit.jsonl --dry-run"#]);
    capped.arg(env!("CARGO_BIN_EXE_unifi-replay")).env("RAYON_NUM_THREADS", "2").env("TOKIO_WORKER_THREADS", "2");
    crate::support::Process::spawn(capped).finish().exits(0).says("'AP 148' → 'AP 149'");
}
