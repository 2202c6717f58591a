//! What 0.1.0 wrote still opens. `fixtures/0.1.0/README.md` says what each file holds.

use std::{fs, path::Path};

use serde_json::{Value, json};
use simulator::{Contents, Options, Platform, Simulator};

use crate::support::{Home, Output, console, console_with, differences, json_lines};

const LOG_FILES: [&str; 3] = ["audit.000001.jsonl", "audit.000002.jsonl", "audit.jsonl"];
const RECORDS: usize = 37;
const CALLS: usize = 22;
const HEAD: &str = "3480470481c52e62eb47db44b3ae7ba5a16b680233c35cc714a0a351790e5ab9";
/// The session that applied changes, and the one that only previewed.
const WORK: &str = "99240ae8";
const PREVIEWS: &str = "31c64fb8";
const PASSPHRASE_CHANGE: &str = "569b21cc";

pub fn fixture(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("bin/tests/fixtures/0.1.0").join(name)).unwrap()
}

/// A home with the released key, whose controller has the name that the released records give.
fn home_with_key(console: &Simulator) -> Home {
    let home = Home::with_controllers(&[("home", console)]);
    let key = home.write("audit.key", fixture("audit.key"));
    home.env("MCP_UNIFI_AUDIT_KEY_FILE", key).env("MCP_UNIFI_AUDIT_SEAL_SECRETS", "true")
}

/// As after an upgrade: the configured log is the one that 0.1.0 left.
fn upgraded_home(console: &Simulator) -> Home {
    let home = home_with_key(console);
    for name in LOG_FILES {
        home.write(name, fixture(&format!("log/{name}")));
    }
    home
}

/// Runs `unifi-replay` on the released log, with the home's console as the target.
fn carry(home: &Home, command: &[&str], flags: &[&str]) -> Output {
    let log = LOG_FILES.map(|name| fixture(&format!("log/{name}"))).concat();
    home.write("released.jsonl", log);
    home.replay(&[command, &["released.jsonl", "--controller", "home", "--carry-secrets"], flags].concat())
}

#[track_caller]
fn object(console: &Simulator, collection: &str, name: &str) -> Value {
    console.object(collection, name).unwrap_or_else(|| panic!("{collection} holds no {name}"))
}

#[test]
fn the_config_opens_with_the_same_settings() {
    let (console, office) = (console(), console_with(Options { platform: Platform::Standalone, ..Options::default() }));
    let home = Home::empty().env("MCP_UNIFI_AUDIT_PATH", "");

    // The consoles that it names are gone, so only their addresses, pins and credentials are replaced.
    let mut config = fixture("config.toml");
    let document: toml_edit::DocumentMut = config.parse().unwrap();
    let tables = &document["controllers"];
    for (table, url, pin) in [
        (&tables["home"], console.url().to_string(), console.cert_sha256().to_string()),
        (&tables["home"]["access"], console.access_url().to_string(), console.access_cert_sha256().to_string()),
        (&tables["office"], office.url().to_string(), office.cert_sha256().to_string()),
    ] {
        config = config.replace(table["url"].as_str().unwrap(), &url);
        config = config.replace(table["cert_sha256"].as_str().unwrap(), &pin);
    }
    home.write_config(&config);
    home.write(".config/unifi-mcp/home.secret", console.api_key());
    home.write(".config/unifi-mcp/access.secret", console.access_token());
    home.write(".config/unifi-mcp/office.secret", office.password());
    home.write(".config/unifi-mcp/audit.key", fixture("audit.key"));

    home.mcp(&["doctor"])
        .says("dynamic_dns:delete, device:action")
        .says("network, protect, access")
        .says("home, office; default: home");

    let client = home.serve();
    assert!(client.tools().iter().any(|tool| tool["name"] == "unifi_delete_dynamic_dns"));
    client.data("protect_list_cameras", json!({}));
    client.data("access_list_doors", json!({}));
    client.apply("unifi_update_wlan", json!({"wlan_id": "Home", "updates": {"x_passphrase": "planted-passphrase"}}));
    assert_eq!(object(&console, "wlanconf", "Home")["x_passphrase"], "planted-passphrase");

    let restart = client.call("unifi_restart_device", json!({"device_id": "Office AP", "confirm": true}));
    assert_eq!(restart["denied_by"], "policy");
    let mut rename = json!({"controller": "office", "device_id": "Office AP", "name": "Desk AP"});
    client.preview("unifi_rename_device", rename.clone());
    rename["confirm"] = true.into();
    assert_eq!(client.call("unifi_rename_device", rename)["denied_by"], "policy");

    let records = json_lines(&home.read(".config/unifi-mcp/log/audit.jsonl"));
    assert!(records.iter().all(|record| record["keyed"] == true));
    assert!(records.iter().any(|record| record.get("sealed").is_some()));
}

#[test]
fn the_log_verifies_with_its_key_until_a_byte_changes() {
    let home = upgraded_home(&console());
    home.replay(&["verify"]).exits(0).says(HEAD).says(&format!("{RECORDS} records"));

    let other_key = home.write("other.key", "another-key-of-enough-length");
    home.clone().env("MCP_UNIFI_AUDIT_KEY_FILE", other_key).replay(&["verify"]).exits(1);

    for name in LOG_FILES {
        let text = home.read(name);
        home.write(name, text.replacen("assistant", "assistent", 1));
        home.replay(&["verify"]).exits(1).says(name);
        home.write(name, text);
    }
}

#[test]
fn every_reader_reads_the_whole_log() {
    let console = console();
    let home = upgraded_home(&console);
    let records = json_lines(&LOG_FILES.map(|name| home.read(name)).concat());
    let ids: Vec<_> =
        records.iter().filter(|one| one["stage"] == "done").map(|one| one["id"].as_str().unwrap()).collect();
    assert_eq!(ids.len(), CALLS);

    let listed = home.replay(&["log", "--json"]).exits(0).json_lines();
    assert_eq!(listed.iter().map(|record| record["id"].as_str().unwrap()).collect::<Vec<_>>(), ids);
    home.replay(&["log"]).exits(0).says("'Office AP' → 'Attic AP'").says("Moved upstairs").says("denied");
    home.replay(&["history", "Bench"]).exits(0).says("create network 'Lab'").says("'Lab' → 'Bench'");
    home.replay(&["show", PASSPHRASE_CHANGE]).exits(0).says("x_passphrase");
    for id in &ids {
        assert_eq!(home.replay(&["show", id, "--json"]).exits(0).json_lines()[0]["id"], *id);
    }

    let report = home.replay(&["report", "--format", "markdown"]).exits(0).says(&format!("{CALLS} calls"));
    let report = report.says("Use the NAS for DNS").says("Hub reaches DNS").says(HEAD);
    assert!(!report.text().contains("made-up-"));

    let found = home.serve().data("unifi_search_audit", json!({"limit": 100})).to_string();
    for id in ids {
        assert!(found.contains(id), "{id} is not in {found}");
    }
}

#[test]
fn new_calls_continue_the_chain() {
    let console = console();
    let home = upgraded_home(&console);
    let last = home.last_record();

    home.serve().apply("unifi_rename_device", json!({"device_id": "Core Switch", "name": "Rack"}));

    let next = home.records().into_iter().find(|record| record["seq"] == RECORDS + 1).unwrap();
    assert_eq!((&next["chain"], &next["prev"]), (&last["chain"], &json!(HEAD)));
    home.replay(&["verify", "--head", HEAD]).exits(0).says(&format!("{} records", RECORDS + 2));
}

#[test]
fn the_log_replays_once_on_a_fresh_console() {
    let console = console();
    let home = home_with_key(&console);
    carry(&home, &[], &["--session", WORK]).exits(0);

    let id = |collection, name| object(&console, collection, name)["_id"].clone();
    for (collection, name, field, value) in [
        ("networkconf", "Smart Home", "dhcpd_dns_1", json!("10.0.10.51")),
        ("networkconf", "Smart Home", "domain_name", json!("iot.example")),
        ("networkconf", "Cameras", "ip_subnet", json!("10.0.50.1/24")),
        ("networkconf", "Bench", "vlan", json!(60)),
        ("device", "02:00:00:00:00:05", "name", json!("Attic AP")),
        ("user", "02:00:00:01:00:02", "fixed_ip", json!("10.0.10.9")),
        ("user", "02:00:00:01:00:02", "network_id", id("networkconf", "Servers")),
        ("wlanconf", "Home", "x_passphrase", json!("made-up-home-passphrase")),
        ("wlanconf", "Lab", "x_passphrase", json!("made-up-lab-passphrase")),
        ("wlanconf", "Lab", "networkconf_id", id("networkconf", "Bench")),
        ("wlanconf", "Sensors-wifi", "networkconf_id", id("networkconf", "Sensors")),
        ("setting", "ntp", "ntp_server_1", json!("time.example")),
        ("portforward", "Web", "src", json!("198.51.100.0/24")),
        ("firewall-policies", "Isolate Sensors", "action", json!("BLOCK")),
        ("routing", "Workshop", "static-route_nexthop", json!("192.168.1.40")),
    ] {
        assert_eq!(object(&console, collection, name)[field], value, "{field} of {name}");
    }

    let ports = object(&console, "device", "Core Switch")["port_overrides"].clone();
    let port = ports.as_array().unwrap().iter().find(|port| port["port_idx"] == 5).unwrap();
    assert_eq!((&port["native_networkconf_id"], &port["poe_mode"]), (&id("networkconf", "Cameras"), &json!("off")));

    let place = |name| object(&console, "firewall-policies", name)["index"].as_u64().unwrap();
    assert!(["Things reach media", "Hub reaches DNS", "Things stay off servers"].map(place).is_sorted());

    for (collection, name) in
        [("portforward", "Old Game Server"), ("static-dns", "media.home.example"), ("networkconf", "Studio")]
    {
        assert_eq!(console.object(collection, name), None);
    }
    object(&console, "dynamicdns", "home.dyn.example");

    console.clear_requests();
    carry(&home, &[], &["--session", WORK]).exits(0).says("Nothing to write");
    assert_eq!(console.writes(), []);
}

#[test]
fn its_previews_apply() {
    let console = console();
    carry(&home_with_key(&console), &[], &["--session", PREVIEWS, "--apply"]).exits(0);

    let (network, wlan) = (object(&console, "networkconf", "Studio"), object(&console, "wlanconf", "Studio"));
    assert_eq!(network["vlan"], 70);
    assert_eq!(wlan["networkconf_id"], network["_id"]);
    assert_eq!(wlan["x_passphrase"], "made-up-studio-passphrase");
    assert_eq!(object(&console, "device", "02:00:00:00:00:06")["name"], "Studio AP");
}

#[test]
fn undoing_the_log_where_it_was_replayed_restores_the_start() {
    let console = console();
    let (home, start) = (home_with_key(&console), console.portable_configuration());
    carry(&home, &[], &["--session", WORK]).exits(0);
    assert_ne!(console.portable_configuration(), start);

    carry(&home, &["undo"], &["--session", WORK, "--apply"]).exits(0);
    assert_eq!(differences(&start, &console.portable_configuration()), [""; 0]);
}

#[test]
fn the_snapshot_restores_on_a_factory_console() {
    let console = console_with(Options { contents: Contents::Factory, ..Options::default() });
    let home = home_with_key(&console);
    home.write("snapshot.jsonl", fixture("snapshot.jsonl"));
    home.replay(&["verify", "snapshot.jsonl"]).exits(0);

    // A snapshot cannot create VPNs or content filters, so what needs them is passed over.
    let restore = ["snapshot.jsonl", "--controller", "home", "--carry-secrets", "--skip-missing"];
    let drift = || home.replay(&[&["drift"], &restore[..]].concat());
    drift().exits(1);
    home.replay(&restore).exits(0);
    drift().exits(0).says("No drift");

    assert_eq!(object(&console, "wlanconf", "Home")["x_passphrase"], "simulated-home-passphrase");
    assert_eq!(object(&console, "networkconf", "Servers")["vlan"], 10);
    assert_eq!(object(&console, "device", "02:00:00:00:00:02")["name"], "Core Switch");
    assert_eq!(object(&console, "firewall-policies", "Things stay off servers")["action"], "BLOCK");
}
