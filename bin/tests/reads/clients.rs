use serde_json::{Value, json};
use simulator::{Effect, Options};

use super::{LAPTOP, NAS, Rig, row, table};

#[test]
fn pages_cover_every_connected_client_once_in_mac_order() {
    let rig = Rig::new();
    rig.console.insert("sta", json!({"mac": "00:00:00:00:00:09", "hostname": "late"}));
    let (mut macs, mut offset) = (Vec::new(), json!(0));
    while !offset.is_null() {
        let page = rig.data("list_clients", json!({"limit": 20, "offset": offset}));
        macs.extend(table(&page["items"], "mac").as_array().unwrap().clone());
        offset = page["next_offset"].clone();
    }
    let seeded = (1..=50).map(|number| format!("02:00:00:01:00:{number:02x}"));
    assert_eq!(macs, Vec::from_iter(["00:00:00:00:00:09".to_owned()].into_iter().chain(seeded)));
}

#[test]
fn one_client_is_asked_for_by_mac_in_any_spelling() {
    let rig = Rig::new();
    for spelling in ["02-00-00-01-00-02", "020000010002", " 02:00:00:01:00:02 ", "Work Laptop"] {
        let client = rig.data("get_client", json!({"mac": spelling}));
        assert_eq!(
            row(&client, "mac name status current/ip current/essid current/signal current/connected_to"),
            json!([LAPTOP, "Work Laptop", "connected", "192.168.1.52", "Home", -56,
                {"role": "access_point", "mac": "02:00:00:00:00:06", "name": "Garage AP"}])
        );
    }
    let by_mac = [format!("stat/sta/{LAPTOP}"), format!("stat/user/{LAPTOP}")];
    assert_eq!(rig.routes("get_client", json!({"mac": LAPTOP}))[1..], by_mac);
    assert_eq!(rig.routes("find_clients", json!({"query": LAPTOP})), by_mac);
}

#[test]
fn history_claims_no_connection_and_no_reservation() {
    let rig = Rig::new();
    rig.console.edit("user", "02:00:00:ff:00:01", json!({"use_fixedip": false, "fixed_ip": "192.168.1.9"}));
    let client = rig.data("get_client", json!({"mac": "02:00:00:FF:00:01"}));
    assert_eq!(
        row(&client, "status current last_known/ip settings/use_fixedip settings/fixed_ip"),
        json!(["not_connected", null, "192.168.1.241", false, null])
    );
    assert_eq!(rig.data("find_clients", json!({"query": "192.168.1.9"}))["total"], 0);
    rig.fails("get_client", json!({"mac": "02:00:00:77:77:77"}), "there is no client '02:00:00:77:77:77'");
}

#[test]
fn an_unclear_attachment_is_not_named_and_a_duplicate_mac_is_an_error() {
    let rig = Rig::new();
    let place = || rig.data("get_client", json!({"mac": NAS}))["current"]["connected_to"].clone();
    let switch = "02:00:00:00:00:03";
    rig.serve_rows(
        "stat/device",
        json!([{"_id": "a", "mac": switch, "name": "A"}, {"_id": "b", "mac": switch, "name": "B"}]),
    );
    assert_eq!(place(), json!({"role": "switch", "mac": switch, "name": null}));
    rig.console.edit("sta", NAS, json!({"is_wired": null, "ap_mac": "02:00:00:00:00:04"}));
    assert_eq!(place(), Value::Null);
    rig.serve_rows("stat/sta", json!([{"mac": NAS}, {"mac": "02-00-00-01-00-01"}]));
    rig.fails("get_client", json!({"mac": NAS}), "lists 2 clients with the MAC");
}

#[test]
fn a_search_takes_addresses_whole_and_names_in_part() {
    let rig = Rig::with(Options { clients: 10, ..Options::default() });
    rig.console.edit("user", LAPTOP, json!({"name": "Éva's Laptop", "last_ip": "192.168.1.99"}));
    rig.console.edit("sta", LAPTOP, json!({"ipv6_addresses": ["2001:db8::5"]}));
    let found = |arguments| table(&rig.data("find_clients", arguments)["items"], "mac status");
    let (laptop, old) = (json!([LAPTOP, "connected"]), json!(["02:00:00:ff:00:01", "not_connected"]));
    assert_eq!(found(json!({"query": " LAPTOP "})), json!([laptop, old]));
    assert_eq!(found(json!({"query": "éVA"})), json!([laptop]));
    assert_eq!(found(json!({"query": "192.168.1.52"})), json!([laptop]));
    assert_eq!(found(json!({"query": "2001:DB8:0::5"})), json!([laptop]));
    assert_eq!(found(json!({"query": "192.168.1.241"})), json!([old]));
    for nothing in ["192.168.1.5", "192.168.1.99", "02:00:00:01", "02:00:00:77:77:77"] {
        assert_eq!(found(json!({"query": nothing})), json!([]), "{nothing}");
    }
    rig.always("GET", "/user", Effect::Status(500));
    assert_eq!(found(json!({"query": "laptop", "include_offline": false})), json!([laptop]));
    assert_eq!(found(json!({"query": "02:00:00:ff:00:01", "include_offline": false})), json!([]));
    rig.fails("find_clients", json!({"query": "  "}), "`query` is blank");
}

#[test]
fn a_history_that_was_cut_short_says_so_and_a_mac_still_reaches_the_rest() {
    let rig = Rig::with(Options { clients: 1, ..Options::default() });
    assert_eq!(rig.data("find_clients", json!({"query": "nas"})).get("incomplete"), None);
    for number in 0..3000 {
        rig.console.insert("user", json!({"mac": format!("02:00:00:02:{:02x}:{:02x}", number / 256, number % 256)}));
    }
    let last = "02:00:00:03:00:00";
    rig.console.insert("user", json!({"mac": last, "name": "Hidden", "use_fixedip": true, "fixed_ip": "10.0.10.9"}));
    for (tool, arguments) in [
        ("find_clients", json!({"query": "hidden"})),
        ("list_dhcp_leases", json!({})),
        ("find_references", json!({"value": "10.0.10.9"})),
    ] {
        assert!(rig.data(tool, arguments)["incomplete"].as_str().unwrap().contains("only 3000"), "{tool}");
    }
    assert_eq!(rig.data("get_client", json!({"mac": last}))["settings"]["fixed_ip"], "10.0.10.9");
    assert_eq!(table(&rig.data("find_clients", json!({"query": last}))["items"], "name"), json!(["Hidden"]));
    assert_eq!(table(&rig.data("find_references", json!({"value": last}))["items"], "name"), json!(["Hidden"]));
}

#[test]
fn reservations_are_listed_by_address_under_the_network_of_their_subnet() {
    let rig = Rig::new();
    let default = rig.console.object("networkconf", "Default").unwrap()["_id"].clone();
    rig.console.edit("user", LAPTOP, json!({"use_fixedip": "true", "fixed_ip": "10.0.10.9", "network_id": default}));
    rig.console.edit("user", "02:00:00:01:00:03", json!({"use_fixedip": false, "fixed_ip": "10.0.10.8"}));
    assert_eq!(
        table(&rig.data("list_dhcp_leases", json!({}))["items"], "fixed_ip name network local_dns_record"),
        json!([
            ["10.0.10.9", "Work Laptop", "Servers", null],
            ["10.0.10.51", "NAS", "Servers", null],
            ["192.168.1.54", "Printer", "Default", "printer.home.example"],
        ])
    );
}
