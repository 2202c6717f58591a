//! Showing, describing and setting the fields that schemas do not name.

use std::{collections::HashSet, fs};

use model::{Field, Kind};
use serde_json::{Value, json};
use simulator::{Contents, Fault, Options};

use super::Bench;
use crate::support::confirmed;

#[test]
fn any_field_can_be_created_shown_changed_and_undone() {
    let bench = Bench::new();
    let schedule =
        json!([{"start_days_of_week": ["mon"], "start_hour": 8, "start_minute": 0, "duration_minutes": 600}]);
    let more = json!({
        "schedule_with_duration": schedule, "minrate_ng_data_rate_kbps": 12_000, "hotspot2": {"venue_group": 2, "venue_type": 3},
    });
    bench.client.apply(
        "unifi_create_wlan",
        json!({"name": "Lab", "passphrase": "planted-key", "network_id": "Servers", "updates": more}),
    );
    let shown = bench.client.data("unifi_get_wlan", json!({"wlan_id": "Lab"}));
    assert_eq!((&shown["schedule_with_duration"], &shown["minrate_setting_preference"]), (&schedule, &json!("manual")));
    assert_eq!((shown.get("radiusprofile_id"), shown.get("dtim_6e")), (Some(&Value::Null), None));

    bench.client.apply("unifi_update_wlan", json!({"wlan_id": "Lab", "updates": {"hotspot2.venue_type": 4}}));
    assert_eq!(bench.a.object("wlanconf", "Lab").unwrap()["hotspot2"], json!({"venue_group": 2, "venue_type": 4}));
    bench.round_trip("unifi_delete_wlan", json!({"wlan_id": "Lab"}));
    bench.round_trip("unifi_update_wlan", json!({"wlan_id": "Lab", "updates": {"minrate_setting_preference": "auto"}}));
    bench.restore();
    bench.assert_alike("wlanconf");
}

#[test]
fn a_flag_whose_default_is_only_a_guess_is_sent_when_asked_for() {
    let bench = Bench::new();
    bench.client.apply("unifi_update_wlan", json!({"wlan_id": "Home", "updates": {"rrm_enabled": false}}));
    assert_eq!(bench.a.object("wlanconf", "Home").unwrap()["rrm_enabled"], false);
}

#[test]
fn each_settings_section_has_its_own_fields() {
    let bench = Bench::new();
    let update = |section: &str, updates: Value| json!({"section": section, "updates": updates});
    bench.client.apply("unifi_update_settings", update("netflow", json!({"server": "flows.example", "port": 2055})));
    assert_eq!(bench.client.data("unifi_get_settings", json!({"section": "netflow"}))["server"], "flows.example");
    assert_eq!(bench.home.done()[0]["changes"][0]["after"]["server"], "flows.example");

    bench.client.preview("unifi_update_settings", update("rsyslogd", json!({"port": 514})));
    assert!(bench.client.error("unifi_update_settings", update("netflow", json!({"port": 514}))).contains("1024"));
    assert!(
        bench.client.error("unifi_update_settings", update("ntp", json!({"port": 514}))).contains("no field `port`")
    );
}

#[test]
fn describe_lists_and_searches_a_kinds_fields() {
    let bench = Bench::new();
    let describe = |kind: &str, query: &str| bench.client.data("unifi_describe", json!({"kind": kind, "query": query}));
    assert_eq!(
        describe("WLANs", "minrate ng data")["items"],
        json!([{"name": "minrate_ng_data_rate_kbps", "type": "a whole number", "needs_manual": "minrate_setting_preference"}])
    );
    assert_eq!(
        describe("device", "port lldpmed notify")["items"][0]["name"],
        "port_overrides[].lldpmed_notify_enabled"
    );
    assert_eq!(describe("ntp", "")["total"], 5);
    assert!(bench.client.error("unifi_describe", json!({"kind": "netwrok"})).contains("Did you mean network?"));
    assert_eq!(bench.a.requests().len(), 0);
}

#[test]
fn a_value_that_the_controller_holds_is_never_why_a_call_is_refused() {
    let bench = Bench::new();
    let id = bench.add_policy("Odd", json!({"matching_target": "REGION", "regions": ["EUROPE"]}), json!({}));
    let update = |regions: Value| json!({"policy_id": id, "updates": {"source": {"regions": regions}}});
    bench.client.preview("unifi_update_firewall_policy", update(json!(["EUROPE", "NZ"])));
    assert!(bench.client.error("unifi_update_firewall_policy", update(json!(["ASIA"]))).contains("two-letter"));

    bench.a.edit("networkconf", "Servers", json!({"vlan": 4015}));
    bench
        .client
        .preview("unifi_update_vlan", json!({"network_id": "Servers", "updates": {"vlan": 4015, "name": "Rack"}}));
    let long = "planted-".repeat(10);
    bench.a.edit("wlanconf", "Home", json!({"x_passphrase": long}));
    bench.round_trip("unifi_delete_wlan", json!({"wlan_id": "Home"}));
}

#[test]
fn what_belongs_to_one_console_stays_there() {
    let bench = Bench::new();
    let apply = |section: &str, updates: Value| {
        bench.client.apply("unifi_update_settings", json!({"section": section, "updates": updates}))
    };
    apply("super_identity", json!({"name": "Console A"}));
    apply("mgmt", json!({"x_ssh_username": "operator", "x_ssh_password": "planted-ssh", "led_enabled": false}));
    let snapshot = bench.snapshot().stdout;
    assert!(!snapshot.contains("super_") && !snapshot.contains("x_ssh_password") && !snapshot.contains("operator"));

    let replay = bench.home.replay(&["audit.jsonl", "--controller", "b", "--carry-secrets"]);
    replay.exits(0).says("'super_identity' belongs to the console").says("`x_ssh_password`");
    let written: Vec<_> = bench.b.writes().into_iter().map(|write| write.body).collect();
    assert_eq!(written, [json!({"led_enabled": false})]);
}

#[test]
fn a_token_for_one_site_cannot_write_what_all_sites_share() {
    let bench = Bench::new();
    let tokens = "site:a-token-that-is-long-enough-1:@a/default,whole:a-token-that-is-long-enough-2:@a";
    let server = crate::support::HttpServer::start(&bench.home, tokens);
    let arguments = confirmed(json!({"section": "super_identity", "updates": {"name": "Mine"}}));
    assert_eq!(
        server.call("a-token-that-is-long-enough-1", "unifi_update_settings", arguments.clone())["denied_by"],
        "scope"
    );
    assert_eq!(server.call("a-token-that-is-long-enough-2", "unifi_update_settings", arguments)["success"], true);
}

#[test]
fn a_section_that_a_site_lacks_is_left_alone_on_the_target() {
    let bench = Bench::new();
    bench.b.insert("setting", json!({"key": "rsyslogd", "enabled": true, "ip": "10.0.0.9"}));
    bench.restore();
    assert!(bench.b.objects("setting").iter().any(|one| one["key"] == "rsyslogd" && one["ip"] == "10.0.0.9"));
}

#[test]
fn a_collection_that_is_not_served_stops_nothing_and_any_other_failure_does() {
    let bench = Bench::of(Options::default(), Options { contents: Contents::Factory, ..Options::default() });
    bench.a.inject(Fault::missing_route("content-filtering"));
    bench.snapshot().says("any content filter");
    bench.b.inject(Fault::missing_route("static-dns"));
    let restore = bench.home.replay(&["snapshot.jsonl", "--controller", "b", "--carry-secrets"]);
    restore.exits(0).says("DNS record 'nas.home.example' is not covered");

    bench.a.inject(Fault::on_path("GET", "rest/routing").always().does(simulator::Effect::Status(500)));
    assert_ne!(bench.home.replay(&["snapshot"]).status, 0);
}

#[test]
fn the_tables_know_every_field_of_the_controllers_schema() {
    fn paths(prefix: &str, fields: &[Field], all: &mut HashSet<String>) {
        for field in fields {
            all.insert(format!("{prefix}{}", field.name));
            paths(&format!("{prefix}{}.", field.name), field.ty.members(), all);
        }
    }
    let Ok(schema) = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/unifi-api/fields.tsv")) else {
        return eprintln!("the controller's schema is not here");
    };

    let mut unknown = Vec::new();
    for (collection, name) in schema.lines().skip(1).filter_map(|line| line.split_once('\t')) {
        let (collection, section) = collection.split_once('/').unwrap_or((collection, ""));
        let kind = *Kind::ALL.iter().find(|kind| super::property::collection(**kind) == collection).unwrap();
        let (name, mut known) = (name.split('\t').next().unwrap(), HashSet::new());
        paths("", kind.fields_of(section), &mut known);
        let object = model::Object::new(kind, json!({"key": section}));
        let is_owned = name.match_indices(['.', '[']).any(|(at, _)| object.owns(&name[..at])) || object.owns(name);
        let path = name.replace("[]", "");
        if !is_owned && !known.contains(&path) && !known.contains(&format!("{path}1")) {
            unknown.push(format!("{collection} {section} {name}"));
        }
    }
    assert_eq!(unknown, [""; 0]);
}
