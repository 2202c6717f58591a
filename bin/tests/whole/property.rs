//! Every catalogued field of every kind, filled with seeded values: undo and restore each give the same raw object.

use std::collections::HashMap;

use model::{Field, Kind, Lifecycle, Module, Object, Storage, Ty, put};
use serde_json::{Value, json};
use simulator::{Contents, Firewall, Options, Simulator};

use super::{Bench, filled::Filler};
use crate::support::differences;

const NAME: &str = "Filled";
const SWITCH: &str = "02:00:00:00:00:09";
const ACCESS_POINT: &str = "02:00:00:00:00:05";
const PDU: &str = "02:00:00:00:00:07";

pub fn collection(kind: Kind) -> &'static str {
    match kind.spec().storage {
        Storage::Rest(path) | Storage::V2(path) => path.rsplit('/').next().unwrap(),
        Storage::Devices => "device",
        Storage::Clients => "user",
        Storage::Settings => "setting",
        _ => "",
    }
}

/// Values that must agree with each other for a controller to take the object. No field is left out.
fn agreeing(kind: Kind, bench: &Bench) -> Value {
    let all_day = json!({"schedule.time_all_day": true});
    match kind {
        Kind::Network => json!({
            "purpose": "corporate", "vlan": 77, "vlan_enabled": true, "ip_subnet": "10.0.77.1/24", "dhcp_relay_enabled": false,
            "dhcpd_start": "10.0.77.10", "dhcpd_stop": "10.0.77.99", "dhcpd_gateway": "10.0.77.1",
        }),
        Kind::Wlan => json!({
            "security": "wpapsk", "wpa_mode": "wpa2", "wpa3_support": false, "wpa3_transition": false, "wlan_bands": ["5g"],
            "ap_group_mode": "groups", "schedule": ["mon-fri|0800-1800"],
        }),
        Kind::PortProfile => json!({"forward": "customize", "tagged_vlan_mgmt": "custom"}),
        Kind::FirewallGroup => json!({"group_type": "address-group", "group_members": ["198.51.100.9"]}),
        Kind::FirewallRule => json!({"rule_index": 20_500, "protocol": "ospf"}),
        Kind::FirewallPolicy => json!({
            "protocol": "tcp", "action": "ALLOW", "source.matching_target": "MAC", "destination.matching_target": "REGION",
            "source.matching_target_type": "SPECIFIC", "destination.matching_target_type": "SPECIFIC", "index": 10_900,
            "source.future_filter": {"via": bench.id("networkconf", "Servers")}, "predefined": false, "create_allow_respond": false,
            "icmp_typename": "ANY", "icmp_v6_typename": "ANY",
        }),
        Kind::DnsRecord => json!({"record_type": "SRV", "value": "sip.example"}),
        Kind::Client => {
            json!({"mac": "02:00:00:aa:bb:cc", "use_fixedip": true, "fixed_ip": "10.0.10.77", "fixed_ap_enabled": true})
        }
        Kind::TrafficRule => all_day,
        _ => json!({}),
    }
}

/// Adds the objects that the filled ones refer to, to both consoles where a restore cannot create them.
fn referable(bench: &Bench) -> HashMap<Kind, Value> {
    let mut ids = HashMap::new();
    for kind in [Kind::DpiGroup, Kind::WlanGroup, Kind::ClientGroup] {
        bench.b.insert(collection(kind), json!({"name": "Shared"}));
        ids.insert(kind, bench.a.insert(collection(kind), json!({"name": "Shared"})).into());
    }
    ids.insert(Kind::RadiusProfile, bench.a.insert("radiusprofile", json!({"name": "Staff"})).into());
    for (kind, name) in [
        (Kind::Network, "Servers"),
        (Kind::FirewallGroup, "Storage Hosts"),
        (Kind::UserGroup, "Throttled"),
        (Kind::ApGroup, "Indoors"),
        (Kind::PortProfile, "Things Only"),
        (Kind::FirewallZone, "Internal"),
    ] {
        ids.extend(bench.a.object(collection(kind), name).map(|object| (kind, object["_id"].clone())));
    }
    ids
}

fn without_invented(object: &mut Value) {
    object.as_object_mut().unwrap().retain(|name, _| !name.starts_with("future_"));
}

/// Puts a filled object of each kind on `a`, and says how to find each again.
fn fill(bench: &Bench, firewall: Firewall, seed: u64) -> Vec<(Kind, String)> {
    let mut filler = Filler { rng: fastrand::Rng::with_seed(seed), ids: referable(bench) };
    let mut filled = Vec::new();
    let lacked = match firewall {
        Firewall::Zones => [Kind::FirewallRule, Kind::TrafficRule],
        Firewall::Legacy => [Kind::FirewallPolicy, Kind::FirewallZone],
    };

    for &kind in Kind::ALL.iter().filter(|kind| kind.spec().module == Module::Network && !lacked.contains(kind)) {
        if !kind.can_be_created() && kind != Kind::ContentFilter {
            continue;
        }
        let mut object = filler.object(kind.fields());
        object[kind.spec().key] = NAME.into();
        agreeing(kind, bench)
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(path, value)| put(&mut object, path, Some(value.clone())));
        match kind {
            // A zone takes no other member, and a client's others are its history.
            Kind::FirewallZone => object = json!({"name": NAME, "network_ids": []}),
            Kind::Client => without_invented(&mut object),
            Kind::ContentFilter => drop(bench.b.insert(
                collection(kind),
                json!({"name": NAME, "enabled": true, "schedule": {"mode": "ALWAYS"}, "categories": ["x"]}),
            )),
            _ => {}
        }
        filled.push((kind, object[kind.spec().key].as_str().unwrap().to_owned()));
        bench.a.insert(collection(kind), object);
    }

    for section in Kind::Setting.sections().iter().filter(|section| !Kind::Setting.is_console_wide(section)) {
        let mut object = filler.object(Kind::Setting.fields_of(section));
        object["key"] = (*section).into();
        if let Some(held) = find(&bench.a, Kind::Setting, section) {
            bench.a.remove("setting", held["_id"].as_str().unwrap());
        }
        bench.a.insert("setting", object);
        filled.push((Kind::Setting, (*section).into()));
    }

    for (mac, array, own) in [
        (
            SWITCH,
            "port_overrides",
            json!({"port_idx": 2, "poe_mode": "auto", "forward": "customize", "tagged_vlan_mgmt": "custom"}),
        ),
        (ACCESS_POINT, "radio_table", json!({"radio": "na", "channel": 44, "name": "wifi1"})),
        (PDU, "outlet_overrides", json!({"index": 2})),
    ] {
        let mut device = filler.object(Kind::Device.fields());
        without_invented(&mut device);
        let mut element = device[array][0].take();
        own.as_object().unwrap().iter().for_each(|(name, value)| element[name] = value.clone());
        device
            .as_object_mut()
            .unwrap()
            .retain(|name, _| !matches!(Kind::Device.field(name), Some(field) if matches!(field.ty, Ty::Keyed(_))));
        device["config_network"]["type"] = "static".into();
        let key = Kind::Device.field(array).unwrap().ty.members()[0].name;
        let held = bench.a.object("device", mac).unwrap()[array].as_array().cloned().unwrap_or_default();
        device[array] = held.into_iter().filter(|other| other[key] != element[key]).chain([element.clone()]).collect();
        bench.a.edit("device", mac, device);
        filled.push((Kind::Device, mac.into()));
    }
    filled
}

fn find(console: &Simulator, kind: Kind, key: &str) -> Option<Value> {
    console.objects(collection(kind)).into_iter().find(|object| object[kind.spec().key] == key)
}

/// A raw object with names for ids and text for numbers, which controllers store either way.
fn comparable(console: &Simulator, kind: Kind, key: &str) -> Value {
    fn rewrite(value: &mut Value, names: &HashMap<String, Value>) {
        match value {
            Value::String(text) if let Some(name) = names.get(text) => *value = name.clone(),
            Value::Number(number) => *value = number.to_string().into(),
            Value::Array(items) => items.iter_mut().for_each(|item| rewrite(item, names)),
            Value::Object(members) => members.values_mut().for_each(|member| rewrite(member, names)),
            _ => {}
        }
    }
    let listed = Kind::ALL.iter().filter(|kind| matches!(kind.spec().storage, Storage::Rest(_) | Storage::V2(_)));
    let all = listed.flat_map(|kind| console.objects(collection(*kind)));
    let names =
        all.filter_map(|one| Some((one["_id"].as_str().or(one["id"].as_str())?.to_owned(), one["name"].clone())));
    let mut object = find(console, kind, key).unwrap_or_else(|| panic!("there is no {kind} {key}"));
    rewrite(&mut object, &names.collect());
    object
}

/// An object as it counts on another console, which has its own keys and hardware, and may leave a default unsaid.
fn portable(raw: &Value, kind: Kind) -> Value {
    fn reduce(value: &mut Value, fields: &[Field], owns: &dyn Fn(&str) -> bool) {
        value.as_object_mut().unwrap().retain(|name, _| !owns(name));
        for field in fields {
            let held = field.read(value);
            // Only where the table states what absence means. A guessed default must come back as it was.
            if !held.is_null() && field.is_unset(&held) && !field.has_guessed_default() {
                put(value, field.name, None);
            } else if let (Ty::Keyed(members), Some(Value::Array(elements))) = (field.ty, value.get_mut(field.name)) {
                let owns = |name: &str| owns(&format!("{}[].{name}", field.name));
                elements.iter_mut().for_each(|element| reduce(element, members, &owns));
                elements.retain(|element| element.as_object().unwrap().len() > 1);
            }
        }
    }
    let (object, mut reduced) = (Object::new(kind, raw.clone()), raw.clone());
    reduce(&mut reduced, kind.fields_of(&object.key), &|name| name != kind.spec().key && object.owns(name));
    reduced
}

/// Where an object differs from what it was, but for what the controller owns.
fn lost(was: &Value, is: &Value, kind: Kind, is_elsewhere: bool) -> Vec<String> {
    const OWNED: [&str; 9] =
        ["_id", "id", "site_id", "external_id", "index", "x_iapp_key", "firewall_zone_id", "zone_key", "default_zone"];
    let counts = |member: &str| match kind.fields().iter().find(|field| field.name.split('.').next() == Some(member)) {
        // On these versions it mirrors the site's mDNS scope, and takes no write.
        Some(_) if (kind, member) == (Kind::Network, "mdns_enabled") => false,
        Some(field) => field.writable && !field.passing && !(field.console && is_elsewhere),
        // The rest of a device or a client is its live state.
        None => !OWNED.contains(&member) && !kind.is_keyed_by_mac(),
    };
    let mut found = differences(was, is);
    found.retain(|line| counts(line[1..].split(['/', ':']).next().unwrap()));
    found.into_iter().map(|line| format!("{kind} {}{line}", was[kind.spec().key])).collect()
}

fn check(firewall: Firewall, seed: u64) {
    let factory = Options { firewall, contents: Contents::Factory, uuid_ids: true, ..Options::default() };
    let bench = Bench::of(Options { firewall, ..Options::default() }, factory);
    let filled = fill(&bench, firewall, seed);
    let originals: Vec<_> = filled.iter().map(|(kind, key)| comparable(&bench.a, *kind, key)).collect();
    let (mut shown, mut faults) = (Vec::new(), Vec::new());

    for ((kind, key), was) in filled.iter().zip(&originals) {
        let noun = if *kind == Kind::Setting { "settings".into() } else { kind.to_string() };
        let handle = json!({kind.spec().id_argument: key});
        shown.push(bench.client.data(&format!("unifi_get_{noun}"), handle.clone()));
        if kind.spec().lifecycle == Lifecycle::Managed {
            let tool = format!("unifi_delete_{}", noun.replace("network", "vlan"));
            shown.push(bench.client.preview(&tool, handle.clone()));
            let deleted = bench.client.apply(&tool, handle);
            shown.extend([bench.undo(&deleted), deleted]);
            faults.extend(lost(was, &comparable(&bench.a, *kind, key), *kind, false));
        }
    }
    assert_eq!(faults, [""; 0], "after undo, with seed {seed}");

    let mut printed = bench.snapshot().text();
    printed += &bench.on_b(&[], &["--force", "--dry-run", "--json"]).exits(0).text();
    printed += &bench.on_b(&[], &["--force"]).exits(0).text();
    for ((kind, key), was) in filled.iter().zip(&originals) {
        let is = comparable(&bench.b, *kind, key);
        faults.extend(lost(&portable(was, *kind), &portable(&is, *kind), *kind, true));
    }
    assert_eq!(faults, [""; 0], "after restore, with seed {seed}");
    bench.restore().says("Nothing to write");

    shown.push(bench.client.data("unifi_search_audit", json!({})));
    assert!(!json!(shown).to_string().contains("future_"), "an answer shows a carried member");
    printed += &[json!(shown).to_string(), bench.home.log_text(), bench.client.stderr()].concat();
    printed += &bench.home.replay(&["report"]).exits(0).text();
    for secret in ["planted-", "97531864", "5ec4e7ed"] {
        let around =
            printed.find(secret).map(|at| &printed[printed.floor_char_boundary(at.saturating_sub(200))..at + 8]);
        assert_eq!(around, None, "with seed {seed}");
    }
}

/// `WHOLE_SEEDS=50` tries more.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("WHOLE_SEEDS").map_or(1, |count| count.parse().unwrap())
}

#[test]
fn every_field_survives_with_zones() {
    seeds().for_each(|seed| check(Firewall::Zones, seed));
}

#[test]
fn every_field_survives_with_the_legacy_firewall() {
    seeds().for_each(|seed| check(Firewall::Legacy, seed + 1000));
}
