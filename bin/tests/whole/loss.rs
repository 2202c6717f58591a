//! An undo or restore never makes an object without something that it had, unless told to.

use serde_json::json;
use simulator::Options;

use super::Bench;
use crate::{released::fixture, support::confirmed};

fn with_unknown_secret() -> Bench {
    let bench = Bench::new().unsealed();
    bench.a.edit("routing", "Workshop", json!({"tunnel_key": "planted-tunnel-key", "metric_mode": "eager"}));
    bench
}

#[test]
fn undo_names_the_scrubbed_member_and_goes_on_only_when_the_loss_is_accepted() {
    let bench = with_unknown_secret();
    let deleted = bench.client.apply("unifi_delete_route", json!({"route_id": "Workshop"}));
    assert!(!bench.home.log_text().contains("planted-"));

    let id = deleted["audit_id"].as_str().unwrap();
    let refusal = bench.client.error("unifi_undo", confirmed(json!({"audit_id": id})));
    assert!(refusal.contains("without `tunnel_key`") && refusal.contains("accept_loss"), "{refusal}");
    bench.home.replay(&["undo", "--only", id, "--apply", "--yes"]).exits(1).says("`tunnel_key`").says("--accept-loss");
    assert_eq!(bench.a.object("routing", "Workshop"), None);

    let undone = bench.client.apply("unifi_undo", json!({"audit_id": id, "accept_loss": true}));
    assert_eq!(undone["warnings"], json!(["route 'Workshop' comes back without `tunnel_key`."]));
    let route = bench.a.object("routing", "Workshop").unwrap();
    assert_eq!((&route["metric_mode"], route.get("tunnel_key")), (&json!("eager"), None));
}

#[test]
fn a_restore_does_the_same() {
    let bench = with_unknown_secret();
    bench.snapshot();
    bench.on_b(&[], &["--kind", "route"]).exits(1).says("`tunnel_key`");
    assert_eq!(bench.b.writes().len(), 0);
    bench.on_b(&[], &["--kind", "route", "--accept-loss"]).exits(0).says("`tunnel_key`");
    assert_eq!(bench.b.object("routing", "Workshop").unwrap()["metric_mode"], "eager");
}

#[test]
fn a_carried_member_alone_is_neither_drift_nor_a_conflict() {
    let bench = Bench::new();
    bench.a.edit("routing", "Workshop", json!({"packets": 1}));
    bench.snapshot();
    let renamed =
        bench.client.apply("unifi_update_route", json!({"route_id": "Workshop", "updates": {"name": "Shed"}}));
    bench.a.edit("routing", "Shed", json!({"packets": 2}));
    bench.undo(&renamed);
    bench.home.replay(&["drift", "snapshot.jsonl"]).exits(0);
    assert_eq!(bench.a.object("routing", "Workshop").unwrap()["packets"], 2);
}

#[test]
fn a_forced_restore_writes_the_carried_members_that_are_lacking_and_names_those_that_differ() {
    let bench = Bench::new();
    let section = |console: &simulator::Simulator| {
        console.objects("setting").into_iter().find(|section| section["key"] == "dpi").unwrap()
    };
    bench.a.edit("setting", section(&bench.a)["_id"].as_str().unwrap(), json!({"depth": 3, "scans": 70}));
    bench.b.edit("setting", section(&bench.b)["_id"].as_str().unwrap(), json!({"scans": 2}));
    bench.restore().says("differs from the snapshot in `depth`, `scans`,");

    bench.on_b(&[], &["--force"]).exits(0).says("differs from the snapshot in `scans`,");
    assert_eq!((&section(&bench.b)["depth"], &section(&bench.b)["scans"]), (&json!(3), &json!(2)));
    bench.on_b(&[], &["--force"]).exits(0).says("Nothing to write");
}

#[test]
fn text_that_only_looks_like_a_secret_is_restored_and_text_that_holds_one_is_a_loss() {
    let bench = Bench::new().unsealed();
    bench.a.edit("user", "NAS", json!({"note": "stream at rtsp://10.0.20.9:554/main", "name": "[IoT]: Guest pass"}));
    bench.a.edit("user", "Printer", json!({"note": "admin at https://root:planted-password@10.0.0.9/ now"}));
    assert!(!bench.snapshot().text().contains("planted-"));
    bench.home.replay(&["drift", "snapshot.jsonl"]).exits(0);

    let only_notes = ["--kind", "client.note", "--kind", "client.name"];
    bench.on_b(&[], &only_notes).exits(1).says("would lack `note`");
    bench.on_b(&[], &[&only_notes[..], &["--accept-loss"]].concat()).exits(0);
    assert_eq!(bench.b.object("user", "[IoT]: Guest pass").unwrap()["note"], "stream at rtsp://10.0.20.9:554/main");
}

#[test]
fn a_record_of_0_1_0_is_refused_only_where_it_shows_the_loss() {
    let site = serde_json::from_str(&fixture("half-known-site.json")).unwrap();
    let bench = Bench::of(Options::from_raw(&site).unwrap(), Options::default());
    bench.home.write("audit.key", fixture("audit.key"));
    bench.home.write("old.jsonl", fixture("half-known.jsonl"));
    let undo = |flags: &[&str]| {
        let common = ["undo", "old.jsonl", "--controller", "a", "--carry-secrets", "--apply", "--yes"];
        bench.home.replay(&[&common, flags].concat())
    };

    undo(&[]).exits(1).says("would lack `source.macs`").says("would lack `match_ip_sec_type`");
    assert_eq!(bench.a.writes().len(), 0);
    let count = bench.a.objects("wlanconf").len();
    undo(&["--kind", "wlan"]).exits(0);
    assert_eq!(bench.a.objects("wlanconf").len(), count + 1);
}

#[test]
fn a_field_that_0_1_0_never_recorded_is_left_alone_by_its_snapshot() {
    let bench = Bench::new();
    bench.home.write("audit.key", fixture("audit.key"));
    bench.home.write("snapshot.jsonl", fixture("snapshot.jsonl"));
    bench.on_b(&[], &[]).exits(0);

    bench.b.edit("wlanconf", "Home", json!({"mlo_enabled": true}));
    bench.on_b(&["drift"], &[]).exits(0);
    bench.b.edit("wlanconf", "Home", json!({"hide_ssid": true}));
    bench.on_b(&[], &["--force"]).exits(0);
    let home = bench.b.object("wlanconf", "Home").unwrap();
    assert_eq!((&home["mlo_enabled"], &home["hide_ssid"]), (&json!(true), &json!(false)));
}
