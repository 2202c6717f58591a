//! Lines with no `v`: those of mcp-unifi, and those written by hand.

use std::path::Path;

use serde_json::{Value, json};

use super::{PASSPHRASE, SWITCH, rename, set, vlan, without_writes};
use crate::support::{Home, console};

const NETWORK_ID: &str = "0123456789abcdef01234567";

fn log(calls: &[(&str, Value)]) -> String {
    let line = |(tool, args): &(&str, Value)| {
        let ids = if *tool == "create_vlan" { vec![NETWORK_ID] } else { vec![] };
        format!("{}\n", json!({"tool": tool, "args": args, "result_shape": {"kind": "ok", "ids": ids}}))
    };
    calls.iter().map(line).collect()
}

#[test]
fn hand_written_lines_replay_and_converge() {
    let log = log(&[
        ("create_vlan", vlan("lab", 42)),
        ("create_wlan", json!({"name": "lab", "passphrase": "***", "network_id": NETWORK_ID})),
        ("update_vlan", set("network_id", NETWORK_ID, json!({"name": "bench"}))),
        ("rename_device", json!({"device_mac": SWITCH, "name": "Rack"})),
        ("set_port_state", json!({"device_mac": SWITCH, "port_idx": 5, "poe_mode": "off"})),
        ("rename_device", rename("Office AP", "Study AP")),
        ("delete_route", json!({"route_id": "Workshop"})),
        ("restart_device", json!({"mac": SWITCH})),
    ]);
    let console = console();
    let home = Home::new(&console);
    home.write("secrets.toml", format!("'wlan/lab' = '{PASSPHRASE}'"));
    without_writes(&console, || home.replay_with_input(&["-"], &log)).exits(1).says("\"wlan/lab\" = \"\"");
    home.replay_with_input(&["-", "--secrets", "secrets.toml"], &log).exits(0).says("1 with a one-off action");
    let wlan = console.object("wlanconf", "lab").unwrap();
    assert_eq!(wlan["networkconf_id"], console.object("networkconf", "bench").unwrap()["_id"]);
    assert_eq!((&wlan["x_passphrase"], console.writes().len()), (&json!(PASSPHRASE), 7));
    without_writes(&console, || home.replay_with_input(&["-"], &log)).exits(0);
    Home::empty().replay_with_input(&["-", "--stub"], &log).exits(0).says("commands applied");
    home.replay_with_input(&["undo", "-"], &log).exits(1).says("no earlier values");
}

#[test]
fn a_write_that_cannot_be_translated_is_a_listed_problem() {
    let log = log(&[("frobnicate_gateway", json!({})), ("delete_route", json!({"route_id": NETWORK_ID}))]);
    let console = console();
    let home = Home::new(&console);
    let output = without_writes(&console, || home.replay_with_input(&["-"], &log)).exits(1);
    output.says("input:1: cannot replay unifi_frobnicate_gateway").says("input:2: the log knows route").says("--map");
    home.replay_with_input(&["-", "--tool", "delete_route", "--map", &format!("{NETWORK_ID}=Workshop")], &log).exits(0);
    assert_eq!(console.object("routing", "Workshop"), None);
}

#[test]
fn the_sample_logs_replay() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/mcp-unifi-logs");
    if !folder.exists() {
        return eprintln!("note: the sample logs are absent");
    }
    for (name, writes) in [("documented", 2), ("schema-1", 1), ("schema-2", 1)] {
        let (console, path) = (console(), folder.join(format!("{name}.jsonl")));
        let (home, path) = (Home::new(&console), path.to_str().unwrap());
        home.write("secrets.toml", format!("'wlan/lab' = '{PASSPHRASE}'"));
        let args = [path, "--from", "default", "--apply", "--secrets", "secrets.toml"];
        home.replay(&args).exits(0);
        assert_eq!(
            (console.writes().len(), &console.object("networkconf", "lab").unwrap()["vlan"]),
            (writes, &json!(42))
        );
        without_writes(&console, || home.replay(&args)).exits(0);
        home.replay(&[path, "--from", "default", "--stub"]).exits(0);
        if name != "documented" {
            let delete =
                [path, "--from", "home", "--controller", "default", "--map", "66a1b2c3d4e5f60718293a77=Home Things"];
            home.replay(&delete[..5]).exits(1).says("only by an id");
            home.replay(&delete).exits(0).says("- WLAN 'Home Things'");
            home.replay(&[path, "--from", "home", "--stub"]).exits(0).says("1 to delete");
        }
    }
}
