//! Consoles that start from a site's raw collections.

use std::path::Path;

use serde_json::json;

use super::*;

fn copy_of(collections: &Value) -> Rig {
    Rig::new(Options::from_raw(collections).unwrap())
}

/// Asserts that every read route answers, that `collections` are served as given, and that each object can be written.
async fn exercise(collections: &Value) {
    let rig = copy_of(collections);
    let site_id = rig.call("GET", "/proxy/network/api/self/sites", json!({})).await.1["data"][0].id().to_owned();
    let served = rig.raw_collections();
    for (name, rows) in collections.fields() {
        let old_id = collections["networkconf"][0].text("site_id");
        assert_ne!(old_id, site_id);
        assert_eq!(served[name].to_string(), rows.to_string().replace(old_id, &site_id), "{name}");
    }

    for route in "health sysinfo device device-basic sta alluser voucher portforward rogueap".split(' ') {
        assert_eq!(rig.verdict("GET", &format!("stat/{route}"), json!({})).await, "ok", "{route}");
    }
    for route in "firewall/zone-matrix clients/active speedtest wan/enriched-configuration".split(' ') {
        assert_eq!(rig.v2_verdict("GET", route, json!({})).await, "ok", "{route}");
    }
    assert_eq!(rig.call("POST", &format!("{V2}/system-log/all"), json!({})).await.1["data"], json!([]));
    let gateways = rig.rows("stat/health").await[1]["num_adopted"].clone();
    assert_eq!(gateways, collections.list("device").len().min(1));

    for collection in "networkconf wlanconf portconf portforward firewallgroup device".split(' ') {
        for object in rig.objects(collection).iter().filter(|object| object["adopted"] != false) {
            let echo = if collection == "device" { object.pick("port_overrides radio_table") } else { object.clone() };
            let name = format!("New {}", &object.id()[object.id().len() - 6..]);
            assert_eq!(rig.change(collection, object.id(), echo.with(json!({"name": name}))).await, "ok", "{object}");
        }
    }
}

#[tokio::test]
async fn a_copy_of_a_simulated_site_is_the_same_site_with_a_new_id() {
    for firewall in [Firewall::Zones, Firewall::Legacy] {
        let options = Options { firewall, uuid_ids: true, short_rule_indexes: true, ..Options::default() };
        let collections = Rig::new(options).raw_collections();
        let read = Options::from_raw(&collections).unwrap();
        assert_eq!(
            (read.firewall, read.uuid_ids, read.short_rule_indexes),
            (firewall, true, firewall == Firewall::Legacy)
        );
        exercise(&collections).await;
    }
}

#[tokio::test]
async fn captured_sites_are_served_and_can_be_written() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/unifi-api/sites");
    let Ok(files) = Path::new(folder).read_dir() else {
        return eprintln!("note: not checked, since there are no captured sites in {folder}");
    };
    for path in files.map(|file| file.unwrap().path()).filter(|path| path.extension() == Some("json".as_ref())) {
        exercise(&serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()).await;
    }
}

#[test]
fn only_an_absent_collection_gets_built_in_objects() {
    let zone = json!({"_id": "z", "name": "Internal", "zone_key": "internal", "network_ids": []});
    let rig = copy_of(&json!({"networkconf": [], "firewall/zone": [zone]}));
    let count = |collection| rig.objects(collection).len();
    assert_eq!(["networkconf", "zone", "usergroup", "apgroups", "setting", "device"].map(count), [0, 1, 1, 1, 0, 0]);
    assert_eq!(rig.stored(POLICIES, "Allow All Traffic")["source"]["zone_id"], "z");
}

#[tokio::test]
async fn what_the_file_holds_is_known_and_allowed_but_nothing_else_is() {
    let group = json!({"_id": "g", "name": "Gone", "device_macs": []});
    let odd = json!({
        "name": "Odd", "security": "wpa4", "wpa3_support": true, "usergroup_id": "dangling", "ap_group_ids": ["g"],
        "novel": {"depth": 1}, "hotspot2": {"novel": 2},
    });
    let rig = copy_of(&json!({"apgroups": [group], "wlanconf": [odd]}));
    let cases = [
        (odd.clone().with(json!({"hide_ssid": true})), "ok"),
        (json!({"security": "wpa5"}), INVALID),
        (json!({"ap_group_ids": []}), "ApGroupMissing"),
    ];
    rig.expect("wlanconf", "Odd", cases).await;

    rig.verdict("DELETE", &rig.rest_path("wlanconf", "Odd"), json!({})).await;
    assert_eq!(rig.verdict("POST", "rest/wlanconf", odd.clone().with(json!({"unseen": 3}))).await, "ok");
    assert_eq!(rig.stored("wlanconf", "Odd").pick("novel hotspot2 unseen"), odd.pick("novel hotspot2"));

    rig.remove("apgroups", "Gone");
    assert_eq!(rig.change("wlanconf", "Odd", json!({"ap_group_ids": ["g"]})).await, INVALID);
}

#[tokio::test]
async fn a_files_predefined_policies_last_as_long_as_their_cause() {
    let home = Rig::home();
    let mut extra = home.stored(POLICIES, "Block All Traffic");
    extra.merge(&json!({"_id": "extra", "name": "Allow mDNS", "index": 30_007}));
    home.insert(POLICIES, extra);
    let rig = copy_of(&home.raw_collections());

    let before = rig.objects(POLICIES);
    assert_eq!(rig.change(POLICIES, "Things stay off servers", json!({})).await, "ok");
    assert_eq!(rig.objects(POLICIES), before);
    rig.change(POLICIES, "Things reach media", json!({"create_allow_respond": false})).await;
    assert_eq!(rig.object(POLICIES, "Things reach media (Return)"), None);
    assert_eq!(rig.objects(POLICIES).len(), before.len() - 1);
}

#[test]
fn a_bad_file_is_refused_with_the_next_step() {
    for (collections, advice) in [
        (json!([]), "Give one JSON object"),
        (json!({"networks": []}), "use one of: networkconf"),
        (json!({"device": {"data": []}}), "Give its rows alone"),
        (json!({"device": [{}, 5]}), "row 2 of \"device\" is not an object"),
        (json!({"device": [{"_id": {"$oid": "a"}}]}), "is not a string"),
        (json!({"device": [{"_id": "a"}, {"_id": "a"}]}), "repeats the id"),
        (json!({"firewall-policies": [{}]}), "Add the site's \"firewall/zone\""),
    ] {
        let error = Options::from_raw(&collections).unwrap_err();
        assert!(error.contains(advice), "{error}");
    }
}
