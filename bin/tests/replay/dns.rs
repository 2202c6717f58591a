//! A DNS record is known by its value too, yet an edited one must not pass for a missing one.

use serde_json::{Value, json};
use simulator::Simulator;

use super::{Pair, set, without_writes};
use crate::support::{Home, confirmed};

const CREATE: &str = "unifi_create_dns_record";
const NAME: &str = "files.example";

fn record(record_type: &str, value: &str) -> Value {
    json!({"key": NAME, "record_type": record_type, "value": value})
}

fn values(console: &Simulator) -> Vec<String> {
    let records = console.objects("static-dns").into_iter().filter(|record| record["key"] == NAME);
    let mut values: Vec<String> = records.map(|record| record["value"].as_str().unwrap().into()).collect();
    values.sort();
    values
}

#[test]
fn a_restore_takes_an_edited_record_for_the_same_one() {
    for (record_type, [kept, old, new]) in [("A", ["10.0.0.4", "10.0.0.5", "10.0.0.9"]), ("TXT", ["a", "b", "c"])] {
        let pair = Pair::new();
        let (a, b) = (pair.home.serve(), Home::new(&pair.b).serve());
        for (client, value) in [(&a, old), (&a, kept), (&b, kept), (&b, new)] {
            client.apply(CREATE, record(record_type, value));
        }
        pair.home.write("a.jsonl", pair.home.replay(&["snapshot"]).exits(0).stdout);
        let restore = ["a.jsonl", "--controller", "b", "--kind", "dns_record"];
        let drift = || pair.home.replay(&[&["drift"], &restore[..]].concat());
        drift().exits(1).says(&format!("value: '{new}' → '{old}'")).says("0 to create, 1 to change");
        without_writes(&pair.b, || pair.home.replay(&restore)).exits(1).says("--force");
        pair.home.replay(&[&restore[..], &["--force"]].concat()).exits(0);
        assert_eq!(values(&pair.b), [kept, old]);
        drift().exits(0);
    }
}

#[test]
fn a_logged_address_joins_only_those_that_it_joined_at_the_time() {
    let pair = Pair::new();
    let (unlogged, b) = (Home::new(&pair.a).serve(), Home::new(&pair.b).serve());
    for (client, record) in
        [(&unlogged, record("A", "10.0.0.4")), (&b, record("A", "10.0.0.4")), (&b, record("TXT", "b"))]
    {
        client.apply(CREATE, record);
    }
    let stranger = b.apply(CREATE, record("A", "10.0.0.9"))["changes"][0]["id"].take();
    for record in [record("A", "10.0.0.5"), record("A", "10.0.0.6"), record("TXT", "a")] {
        pair.home.serve().apply(CREATE, record);
    }
    without_writes(&pair.b, || pair.carry(&[])).exits(1).says("`value` is '10.0.0.9'");
    b.apply("unifi_delete_dns_record", json!({"record_id": stranger}));
    pair.carry(&[]).exits(0);
    assert_eq!(values(&pair.b), ["10.0.0.4", "10.0.0.5", "10.0.0.6", "a", "b"]);
    without_writes(&pair.b, || pair.carry(&[])).exits(0);
}

#[test]
fn a_deleted_address_does_not_come_back_beside_its_successor() {
    let pair = Pair::new();
    let client = pair.home.serve();
    let id = |value| client.apply(CREATE, record("A", value))["changes"][0]["id"].take();
    let (sibling, old) = (id("10.0.0.4"), id("10.0.0.5"));
    let deletion = client.apply("unifi_delete_dns_record", json!({"record_id": old}))["audit_id"].take();
    client.apply("unifi_update_dns_record", set("record_id", sibling.as_str().unwrap(), json!({"value": "10.0.0.3"})));
    let successor = id("10.0.0.9");
    let undo = ["undo", "--only", deletion.as_str().unwrap(), "--apply"];
    without_writes(&pair.a, || pair.home.replay(&undo)).exits(1).says("10.0.0.9");
    assert!(client.error("unifi_undo", confirmed(json!({"audit_id": deletion}))).contains("10.0.0.9"));
    client.apply("unifi_delete_dns_record", json!({"record_id": successor}));
    client.apply("unifi_undo", json!({"audit_id": deletion}));
    assert_eq!(values(&pair.a), ["10.0.0.3", "10.0.0.5"]);
}

#[test]
fn a_previewed_address_replaces_an_earlier_one_unless_they_share_a_call() {
    let pair = Pair::new();
    let client = pair.home.serve();
    for record in [record("A", "10.0.0.5"), record("TXT", "a"), record("TXT", "b"), record("A", "10.0.0.6")] {
        client.preview(CREATE, record);
    }
    let both = ["fd00::1", "fd00::2"].map(|value| json!({"tool": CREATE, "arguments": record("AAAA", value)}));
    client.preview("unifi_batch", json!({"commands": both}));
    let apply = || pair.home.replay(&["--session", "last", "--apply"]);
    apply().exits(0).says("1 replaced by a later call");
    assert_eq!(values(&pair.a), ["10.0.0.6", "a", "b", "fd00::1", "fd00::2"]);
    without_writes(&pair.a, apply).exits(0);
}

#[test]
fn an_alias_and_an_address_take_each_others_place() {
    let pair = Pair::new();
    let (a, b) = (pair.home.serve(), Home::new(&pair.b).serve());
    a.preview(CREATE, record("A", "10.0.0.5"));
    a.preview(CREATE, record("CNAME", "nas.example"));
    pair.home.replay(&["--session", "last", "--apply"]).exits(0);
    assert_eq!(values(&pair.a), ["nas.example"]);
    assert!(a.error(CREATE, record("TXT", "a")).contains("a CNAME cannot share its name"));

    b.apply(CREATE, record("A", "10.0.0.9"));
    pair.home.write("a.jsonl", pair.home.replay(&["snapshot"]).exits(0).stdout);
    pair.home.replay(&["a.jsonl", "--controller", "b", "--kind", "dns_record", "--force"]).exits(0);
    assert_eq!(values(&pair.b), ["nas.example"]);
}

#[test]
fn a_secret_in_a_records_value_is_kept_out_of_every_identity_that_the_log_gives() {
    let (pair, secret) = (Pair::new().sealed(), "rtsp://admin:planted-password@10.0.0.9/live");
    let client = pair.home.serve();
    [secret, "other"].into_iter().for_each(|value| drop(client.apply(CREATE, record("TXT", value))));
    let snapshot = pair.home.replay(&["snapshot"]).exits(0).stdout;
    assert!(!pair.home.log_text().contains("planted-") && !snapshot.contains("planted-"));
    pair.carry(&["--carry-secrets"]).exits(0);
    assert_eq!(values(&pair.b), ["other", secret]);
    without_writes(&pair.b, || pair.carry(&["--carry-secrets"])).exits(0);
}
