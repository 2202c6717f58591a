use std::{
    collections::HashSet,
    fs,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
    time::Duration,
};

use simulator::{Effect, Fault, Simulator};

use super::*;
use crate::support::{confirmed, console, json_lines, wait_until};

/// A longer run: `KILLS=200 cargo test --test end_to_end killed_writers`.
const DEFAULT_KILLS: usize = 12;
const WRITERS: usize = 4;

pub fn device_mac(console: &Simulator, index: usize) -> Value {
    console.objects("device")[index]["mac"].clone()
}

pub fn renaming(console: &Simulator, name: &str) -> Value {
    confirmed(json!({"device_id": device_mac(console, 0), "name": name}))
}

fn every_file(home: &Home) -> Vec<String> {
    let paths = fs::read_dir(home.path("")).unwrap().map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension().is_some_and(|end| end == "jsonl"))
        .map(|path| fs::read_to_string(path).unwrap())
        .collect()
}

#[test]
fn killed_writers_leave_a_whole_chain_and_an_intent_for_every_write() {
    let kills = std::env::var("KILLS").map_or(DEFAULT_KILLS, |kills| kills.parse().unwrap());
    let console = console();
    let home = Home::new(&console).env("MCP_UNIFI_AUDIT_ROTATE_BYTES", "8000");
    let rounds = AtomicUsize::new(0);
    let write_until_killed = |writer: usize| {
        let mut random = fastrand::Rng::with_seed(writer as u64);
        while let Some(round) = Some(rounds.fetch_add(1, Ordering::Relaxed)).filter(|round| *round < kills) {
            let server = home.serve();
            let start = |call| {
                server.start("unifi_list_networks", json!({}));
                let name = format!("round {round} call {call}");
                server.start(
                    "unifi_rename_device",
                    confirmed(json!({"device_id": device_mac(&console, writer), "name": name})),
                )
            };
            (0..8).map(start).collect::<Vec<_>>().swap_remove(0).answer();
            thread::sleep(Duration::from_micros(random.u64(..15_000)));
            server.kill();
        }
    };
    thread::scope(|scope| (0..WRITERS).for_each(|writer| drop(scope.spawn(move || write_until_killed(writer)))));

    let verdict = run(&home, "verify --json").exits(0).json_lines().remove(0);
    assert_eq!(verdict["chains"].as_array().unwrap().len(), 1, "{verdict}");
    let files = every_file(&home);
    let records =
        files.iter().flat_map(|text| text.lines()).filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let intended: HashSet<_> =
        records.filter(|record| record["stage"] == "intent").map(|record| record["args"]["name"].to_string()).collect();
    let writes = console.writes();
    assert!(files.len() > 2 && writes.len() >= kills, "{} files, {} writes", files.len(), writes.len());
    writes
        .iter()
        .for_each(|write| assert!(intended.contains(&write.body["name"].to_string()), "no intent for {write:?}"));
    let unknown = run(&home, "log --outcome unknown --json").json_lines().len();
    println!(
        "{kills} kills, {} files, {} records, {} writes, {unknown} unknown",
        files.len(),
        verdict["records"],
        writes.len()
    );
}

#[test]
fn a_write_cut_off_by_a_crash_is_unknown_and_the_chain_goes_on() {
    let console = console();
    let home = Home::new(&console);
    console.inject(Fault::on_write(1).does(Effect::HangAfter));
    let server = home.serve();
    server.start("unifi_rename_device", renaming(&console, "Attic AP"));
    wait_until("the write arrives", || !console.writes().is_empty());
    server.kill();
    home.write("audit.jsonl", home.log_text() + "{\"v\":1,\"chain\":\"to");

    let page = home.serve().data("unifi_search_audit", json!({"object": "Attic AP"}));
    assert_eq!((&page["total"], &page["items"][0]["outcome"]), (&json!(1), &json!("unknown")), "{page}");
    run(&home, "log").says("UNKNOWN").says("audit.jsonl:2: passed over a torn line");
    run(&home, "verify").exits(0).says("records 1 to 2");

    let drift = format!("drift --only {}", audit::short_id(page["items"][0]["audit_id"].as_str().unwrap()));
    assert!(!run(&home, &drift).exits(0).text().contains("unknown outcome"));
    let old_name =
        serde_json::from_str::<Value>(home.log_text().lines().next().unwrap()).unwrap()["changes"][0]["name"].take();
    console.edit("device", "Attic AP", json!({"name": old_name}));
    run(&home, &drift).exits(1).says("Attic AP");
}

#[test]
fn setting_a_key_starts_a_new_chain() {
    let console = console();
    let plain = Home::new(&console);
    let keyed = plain.clone().env("MCP_UNIFI_AUDIT_KEY_FILE", plain.write("key", "0123456789abcdef-the-key\n"));
    for home in [&plain, &keyed, &keyed] {
        home.mcp(&["call", "unifi_list_sites"]).exits(0);
    }
    run(&keyed, "verify")
        .exits(0)
        .says("(not keyed), records 1 to 1")
        .says("(keyed), records 1 to 2")
        .says("before the key was set");
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(plain.log_path()).unwrap()) & 0o777, 0o600);
}

#[test]
fn a_search_pages_newest_first_within_its_size() {
    let long =
        |minute| Record { reason: Some("r".repeat(5000)), error: Some("e".repeat(5000)), ..rename(minute, "a", "b") };
    let console = console();
    let home = Home::new(&console);
    let here = |record| Record { controller: Some("default".into()), ..record };
    home.write("audit.jsonl", chained((1..=120).map(long).map(here).collect(), None).concat());
    let (server, mut offset, mut seen) = (home.serve(), json!(0), Vec::new());
    while !offset.is_null() {
        let page = server.data("unifi_search_audit", json!({"limit": 100, "offset": offset}));
        assert!(page.to_string().len() < 40_000 && page["total"] == 120, "{}", page["total"]);
        seen.extend(page["items"].as_array().unwrap().iter().map(|row| row["audit_id"].clone()));
        offset = page["next_offset"].clone();
    }
    assert_eq!(seen, (1..=120).rev().map(|minute| json!(read(minute).id)).collect::<Vec<_>>());
    assert_eq!(json_lines(&home.log_text()).last().unwrap()["tool"], "unifi_search_audit");
}
