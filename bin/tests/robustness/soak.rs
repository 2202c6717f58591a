//! Many mixed calls at once, against a controller that keeps failing.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
    time::Duration,
};

use serde_json::{Value, json};
use simulator::{Effect, Fault, Simulator};

use super::{mutator::Mutator, setting};
use crate::support::{Client, Home, answer_in, confirmed, console, json_lines};

const IN_FLIGHT: u64 = 32;
const CALLS_PER_FAULT: u64 = 25;
const SAMPLES: u64 = 10;

/// Each call's text is its own, so a write can be traced to the call that caused it.
fn mixed_call(number: u64, random: &mut Mutator, applied: &mut Vec<Value>) -> (&'static str, Value) {
    let text = format!("soak-{number}-");
    let device = format!("02:00:00:00:00:{:02x}", random.0.u8(1..10));
    let client = format!("02:00:00:01:00:{:02x}", random.0.u8(1..40));
    let rename = json!({"device_id": device, "name": text});
    let note = json!({"mac": client, "updates": {"note": text}});
    match random.0.u8(..100) {
        0..5 => ("unifi_list_devices", json!({"limit": 3})),
        5..15 => ("unifi_get_device", json!({"device_id": device})),
        15..30 => ("unifi_get_client", json!({"mac": client})),
        30..45 => ("unifi_list_wlans", json!({})),
        45..55 => ("unifi_rename_device", rename),
        55..60 => {
            ("unifi_create_wlan", json!({"name": text, "passphrase": "planted-passphrase", "network_id": "Servers"}))
        }
        60..66 => ("unifi_rename_device", confirmed(rename)),
        66..72 => ("unifi_update_client", confirmed(note)),
        72..74 => {
            let commands =
                json!([{"tool": "rename_device", "arguments": rename}, {"tool": "update_client", "arguments": note}]);
            ("unifi_batch", confirmed(json!({"commands": commands})))
        }
        74..79 => ("unifi_undo", confirmed(json!({"audit_id": applied.pop()}))),
        79..85 => ("unifi_update_wlan", confirmed(json!({"wlan_id": "Home", "updates": {"name": text}}))),
        85..90 => ("unifi_no_such_tool", json!({"password": "planted-password"})),
        90..95 => ("unifi_rename_device", random.anything()),
        _ => ("unifi_get_network", json!({"network_id": text})),
    }
}

fn fault(random: &mut Mutator) -> Fault {
    let effects = [
        Effect::Refuse,
        Effect::Ignore,
        Effect::Status(500),
        Effect::ApplyThenStatus(502),
        Effect::DropBefore,
        Effect::DropAfter,
        Effect::Html(503),
        Effect::Body("{\"meta\":".into()),
        Effect::Delay(Duration::from_millis(30)),
    ];
    let fault = if random.0.bool() { Fault::on_write(1) } else { Fault::on_request(1) };
    fault.does(random.pick(&effects).clone())
}

fn soak_texts(json: &Value) -> Vec<String> {
    json.to_string().split('"').filter(|text| text.starts_with("soak-")).map(String::from).collect()
}

/// Resident KiB and open files, where the system tells.
fn usage(server: &Client) -> Option<(u64, usize)> {
    let status = fs::read_to_string(format!("/proc/{}/status", server.pid())).ok()?;
    let resident = status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse().ok()?;
    Some((resident, fs::read_dir(format!("/proc/{}/fd", server.pid())).ok()?.count()))
}

fn assert_the_log_accounts_for(calls: u64, home: &Home, console: &Simulator) {
    let (mut done, mut intents, mut intended, mut most_writes) = (0, HashSet::new(), HashSet::new(), 0);
    let files = fs::read_dir(home.path("")).unwrap().map(|entry| entry.unwrap().path());
    let mut finished = HashSet::new();
    for path in files.filter(|path| path.extension().is_some_and(|extension| extension == "jsonl")) {
        let text = fs::read_to_string(path).unwrap();
        assert!(!text.contains("planted-") && !text.contains("simulated-"));
        for record in json_lines(&text) {
            if record["stage"] == "done" {
                done += 1;
                finished.insert(record["id"].clone());
            } else {
                intents.insert(record["id"].clone());
                intended.extend(soak_texts(&record["changes"]));
                // Each change is sent once, and once more if it is rolled back.
                most_writes += match record["changes"].as_array().unwrap().len() {
                    1 => 1,
                    changes => changes * 2,
                };
            }
        }
    }
    assert_eq!((done, finished.len() as u64), (calls, calls));
    assert!(intents.is_subset(&finished));
    let writes = console.writes();
    println!("{done} calls, {} intents, {} writes", intents.len(), writes.len());
    assert!((1..=most_writes).contains(&writes.len()), "{} writes for {most_writes} intended", writes.len());
    for write in writes {
        assert!(soak_texts(&write.body).iter().all(|text| intended.contains(text)), "no intent for {write:?}");
    }
    home.replay(&["verify"]).exits(0);
}

/// Gives the server's usage after each tenth of the calls.
fn soak(calls: u64) -> Vec<(u64, usize)> {
    let console = console();
    let home = Home::new(&console).env("MCP_UNIFI_DENY", "wlan:update");
    let home = home.env("MCP_UNIFI_AUDIT_ROTATE_BYTES", (calls * 200).to_string());
    let (server, mut random) = (home.serve(), Mutator::new(setting("MUTATION_SEED", 1)));
    let (mut applied, mut outcomes, mut samples) = (Vec::new(), BTreeMap::<String, u64>::new(), Vec::new());
    for number in 0..calls + IN_FLIGHT {
        if number >= IN_FLIGHT {
            let answer = answer_in(&server.receive(|message| message["method"].is_null()));
            let text = answer.to_string();
            assert!(!["internal fault", "planted-", "simulated-"].iter().any(|word| text.contains(word)), "{text}");
            let usual = if answer["preview"].is_null() { "ok" } else { "previewed" };
            let outcome = answer["outcome"].as_str().or(answer["data"]["outcome"].as_str()).unwrap_or(usual);
            *outcomes.entry(outcome.into()).or_default() += 1;
            applied.extend((outcome == "applied").then(|| answer["data"]["audit_id"].clone()));
        }
        if number < calls {
            let (tool, arguments) = mixed_call(number, &mut random, &mut applied);
            server.start(tool, arguments);
            if number % CALLS_PER_FAULT == 0 {
                console.inject(fault(&mut random));
            }
            samples.extend(((number + 1) % (calls / SAMPLES) == 0).then(|| usage(&server)).flatten());
        }
    }
    println!("{outcomes:?}\nresident KiB and open files: {samples:?}");
    assert!(["ok", "previewed", "applied", "denied", "failed"].iter().all(|outcome| outcomes.contains_key(*outcome)));
    server.finish().exits(0);
    assert_the_log_accounts_for(calls, &home, &console);
    samples
}

#[test]
fn the_log_accounts_for_every_call_and_write_under_faults() {
    soak(200);
}

#[test]
#[ignore = "takes minutes"]
#[cfg(target_os = "linux")]
fn memory_and_open_files_stay_flat_in_a_long_run() {
    let samples = soak(setting("SOAK_CALLS", 100_000));
    // By then the session remembers as many previews as it ever will.
    let (settled, _) = samples[3];
    assert!(samples.iter().all(|(resident, files)| *resident < settled * 5 / 4 && *files < 128), "{samples:?}");
}
