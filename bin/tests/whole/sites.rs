//! The main job on dumps of real sites. The dumps are not part of the project, and without them these tests pass.

use std::fs;

use engine::{Effect, TOOLS};
use model::{Kind, Module};
use serde_json::{Value, json};
use simulator::{Contents, Firewall, Options};

use super::{Bench, property::collection};
use crate::support::differences;

fn sites() -> Vec<Value> {
    let Ok(folder) = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/unifi-api/sites")) else {
        eprintln!("the dumps of real sites are not here");
        return Vec::new();
    };
    let paths =
        folder.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|it| it == "json"));
    paths.map(|path| serde_json::from_str(&fs::read_to_string(path).unwrap()).unwrap()).collect()
}

fn rows(site: &Value, kind: Kind) -> Vec<Value> {
    let name = if kind == Kind::FirewallZone { "firewall/zone" } else { collection(kind) };
    site[name].as_array().cloned().unwrap_or_default()
}

fn twins(site: &Value) -> Bench {
    Bench::of(Options::from_raw(site).unwrap(), Options::from_raw(site).unwrap())
}

#[test]
fn every_read_answers_with_what_the_dump_holds() {
    for site in sites() {
        let (bench, mut answers) = (twins(&site), Vec::new());
        let plain = TOOLS.iter().filter(|tool| tool.effect == Effect::Read && tool.schema().get("required").is_none());
        for tool in plain.filter(|tool| tool.module == Some(Module::Network)) {
            let answer = bench.client.call(&tool.name, json!({}));
            let is_other_generation = answer["error"].as_str().is_some_and(|error| error.contains("this site uses"));
            assert!(answer["success"] == true || is_other_generation, "{}: {answer}", tool.name);
            answers.push(answer);
        }

        for tool in TOOLS.iter().filter(|tool| tool.name.starts_with("unifi_get_") && tool.kind != Kind::Site) {
            let kind = tool.kind;
            for row in rows(&site, kind) {
                let shown = bench.client.data(&tool.name, json!({kind.spec().id_argument: row[kind.spec().id]}));
                let fields = kind.fields_of(row["key"].as_str().unwrap_or_default());
                for field in
                    fields.iter().filter(|field| !field.ty.holds_secrets() && model::at(&row, field.name) != "")
                {
                    let [held, shown] = [&row, &shown].map(|object| model::at(object, field.name));
                    let [held_text, shown_text] = [held, shown].map(|value| value.to_string().replace('"', ""));
                    assert!(
                        shown == held || shown_text == held_text,
                        "{} {}: {shown}, not {held}",
                        tool.name,
                        field.name
                    );
                }
                answers.push(shown);
            }
        }
        for device in rows(&site, Kind::Device) {
            let shown = bench.client.data("unifi_get_device", json!({"device_id": device["mac"]}));
            assert_eq!(
                (&shown["name"], &shown["config_network"]["type"]),
                (&device["name"], &device["config_network"]["type"])
            );
            answers.push(shown);
        }
        assert!(!json!(answers).to_string().contains("CANARY"));
    }
}

#[test]
fn an_assistants_session_replays_on_a_twin_and_undoes() {
    for site in sites() {
        let bench = twins(&site);
        let start = bench.a.portable_configuration();
        let apply = |tool: &str, arguments: Value| drop(bench.client.apply(tool, arguments));
        apply("create_iot_network", json!({"name": "Sensors", "vlan_id": 66, "passphrase": "planted-key"}));
        apply(
            "update_vlan",
            json!({"network_id": "Default", "updates": {"dhcpd_dns_1": "10.0.66.53", "igmp_snooping": true}}),
        );
        apply("create_port_forward", json!({"name": "Hub", "fwd": "10.0.66.9", "fwd_port": 443, "dst_port": 4443}));
        for kind in [Kind::Wlan, Kind::PortForward, Kind::PortProfile, Kind::FirewallGroup] {
            for row in rows(&site, kind) {
                apply(&format!("delete_{kind}"), json!({kind.spec().id_argument: row["_id"]}));
            }
        }
        for device in rows(&site, Kind::Device) {
            apply(
                "rename_device",
                json!({"device_id": device["mac"], "name": format!("Rack {}", device["mac"].as_str().unwrap())}),
            );
        }

        bench.home.replay(&["audit.jsonl", "--controller", "b", "--carry-secrets", "--yes"]).exits(0);
        let mut unlike = differences(&bench.a.portable_configuration(), &bench.b.portable_configuration());
        // Each copy has its own site id, which devices repeat in their live tables.
        unlike.retain(|difference| !difference.contains("/site_id: "));
        assert_eq!(unlike, [""; 0]);
        bench.home.replay(&["undo", "--client", "test", "--apply", "--yes"]).exits(0);
        assert_eq!(differences(&start, &bench.a.portable_configuration()), [""; 0]);
        assert!(!bench.home.log_text().contains("CANARY"));
    }
}

#[test]
fn a_snapshot_restores_on_a_factory_console() {
    for site in sites() {
        let firewall = if site["firewall/zone"].is_null() { Firewall::Legacy } else { Firewall::Zones };
        let factory = Options { contents: Contents::Factory, firewall, ..Options::default() };
        let bench = Bench::as_given(Options::from_raw(&site).unwrap(), factory);
        let said = bench.restore().text();

        for kind in [
            Kind::Network,
            Kind::Wlan,
            Kind::PortForward,
            Kind::PortProfile,
            Kind::FirewallGroup,
            Kind::FirewallZone,
            Kind::Device,
        ] {
            for name in rows(&site, kind).iter().filter_map(|row| row["name"].as_str()) {
                let is_there = bench.b.object(collection(kind), name).is_some();
                assert!(
                    is_there
                        != said.lines().any(|line| line.contains(&format!("{} '{name}'", kind.label()))
                            && (line.contains("not restored") || line.contains("passed over"))),
                    "{kind} {name}: {said}"
                );
            }
        }
        assert!(!said.contains("CANARY") && !bench.home.read("snapshot.jsonl").contains("CANARY"));
    }
}
