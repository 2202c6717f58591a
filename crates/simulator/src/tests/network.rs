use std::time::Duration;

use serde_json::json;

use super::*;
use crate::schema::Collection;
use crate::schema::rules::check;
use crate::{Contents, Firewall, Platform};

fn lab() -> Value {
    json!({"name": "Lab", "purpose": "corporate", "vlan_enabled": true, "vlan": 40, "ip_subnet": "10.0.40.1/24"})
}

#[test]
fn every_seeded_object_passes_its_own_rules() {
    for firewall in [Firewall::Zones, Firewall::Legacy] {
        Simulator::start(Options { firewall, ..Options::default() }).unwrap().with_site(|site| {
            for collection in Collection::all() {
                for object in site.all(collection.name) {
                    let checked = check(site, collection.required, collection.fields, &object);
                    assert!(checked.is_ok(), "{} {}: {checked:?}", collection.name, object["name"]);
                }
            }
        });
    }
}

#[tokio::test]
async fn consoles_configured_alike_compare_equal_though_their_ids_differ() {
    let (one, other) = (Rig::home(), Rig::new(Options { uuid_ids: true, ..Options::default() }));
    assert_ne!(one.configuration(), other.configuration());
    assert_eq!(one.portable_configuration(), other.portable_configuration());

    let network = one.rest_path("networkconf", "Smart Home");
    assert_eq!(one.verdict("PUT", &network, json!({"enabled": false})).await, "ok");
    assert_ne!(one.portable_configuration(), other.portable_configuration());
    assert_eq!(one.verdict("PUT", &network, json!({"enabled": true, "dhcpd_dns_1": ""})).await, "ok");
    assert_eq!(one.portable_configuration(), other.portable_configuration());
}

#[tokio::test]
async fn bad_networks_are_refused_by_name() {
    let rig = Rig::home();
    for (change, verdict) in [
        (json!({"vlan": 30}), "VlanUsed"),
        (json!({"vlan_enabled": false}), "VlanUsed"),
        (json!({"vlan": 0}), "InvalidPayload"),
        (json!({"site_id": "x"}), "InvalidPayload"),
        (json!({"ip_subnet": "10.0.40.0/24"}), "GatewayIpNotInSubnet"),
        (json!({"ip_subnet": "10.0.0.1/16"}), "SubnetOverlapped"),
        (json!({"dhcpd_enabled": true, "dhcpd_start": "10.0.41.5", "dhcpd_stop": "10.0.41.9"}), "Invalid"),
        (
            json!({"purpose": "guest", "network_isolation_enabled": true}),
            "NetworkIsolationAppliedOnNonCorporateNetwork",
        ),
        (json!({}), "ok"),
    ] {
        assert_eq!(rig.verdict("POST", "rest/networkconf", lab().with(change.clone())).await, verdict, "{change}");
    }
}

#[tokio::test]
async fn an_acknowledged_field_is_not_always_stored() {
    let rig = Rig::home();
    let path = rig.rest_path("networkconf", "Smart Home");
    let asked = json!({"dhcpd_dns_enabled": true, "dhcpd_leasetime": 600, "no_such_field": 1});
    let fields = "dhcpd_dns_enabled dhcpd_leasetime no_such_field";
    assert_eq!(rig.verdict("PUT", &path, asked.clone()).await, "ok");
    assert_eq!(rig.rows(&path).await[0].pick(fields), json!({"dhcpd_dns_enabled": false, "dhcpd_leasetime": 86400}));
    rig.verdict("PUT", &path, asked.with(json!({"setting_preference": "manual"}))).await;
    assert_eq!(rig.rows(&path).await[0].pick(fields), json!({"dhcpd_dns_enabled": true, "dhcpd_leasetime": "600"}));
}

#[tokio::test]
async fn sending_one_port_resets_the_others_and_reads_lag() {
    let rig = Rig::new(Options { read_lag: Duration::from_secs(3600), ..Options::default() });
    let path = rig.rest_path("device", CORE_SWITCH);
    let overrides = json!([{"port_idx": 5, "name": "Camera"}]);
    assert_eq!(rig.verdict("PUT", &path, json!({"port_overrides": null})).await, "InvalidPayload");
    assert_eq!(rig.verdict("PUT", &path, rig.stored("device", CORE_SWITCH)).await, "InvalidPayload");
    assert_eq!(rig.verdict("PUT", &format!("rest/device/{CORE_SWITCH}"), json!({"name": "x"})).await, "IdInvalid");
    assert_eq!(rig.verdict("PUT", &path, json!({"port_overrides": overrides})).await, "ok");
    let stored = rig.stored("device", CORE_SWITCH);
    assert_eq!((&stored["port_overrides"], stored["port_table"][2].text("name")), (&overrides, "Port 3"));
    assert_eq!(rig.rows(&format!("stat/device/{CORE_SWITCH}")).await[0]["port_table"][2]["name"], "NAS");
}

#[tokio::test]
async fn references_block_deletes() {
    let rig = Rig::home();
    for (collection, name, verdict) in [
        ("networkconf", "Smart Home", "ResourceReferredBy"),
        ("networkconf", "Default", "NoDelete"),
        ("usergroup", "Throttled", "ObjectReferredBy"),
        ("portconf", "Things Only", "ObjectReferredByDevice"),
        ("user", "NAS", "NotFound"),
        ("firewallgroup", "Media Ports", "ok"),
        ("networkconf", "Remote Access", "ok"),
    ] {
        assert_eq!(rig.verdict("DELETE", &rig.rest_path(collection, name), json!({})).await, verdict, "{name}");
    }
}

#[tokio::test]
async fn a_network_is_in_exactly_one_zone() {
    let rig = Rig::home();
    rig.verdict("POST", "rest/networkconf", lab().with(json!({"purpose": "guest"}))).await;
    let id = json!(rig.id("networkconf", "Lab"));
    let holders = || {
        Vec::from_iter(
            rig.objects("zone")
                .iter()
                .filter(|zone| zone.list("network_ids").contains(&id))
                .map(|zone| zone["name"].clone()),
        )
    };
    assert_eq!(holders(), ["Internal"]);
    assert_eq!(rig.stored("networkconf", "Lab")["purpose"], "corporate");
    let path = format!("{V2}/firewall/zone/{}", rig.id("zone", "Workbench"));
    assert_eq!(rig.call("PUT", &path, rig.stored("zone", "Workbench")).await.0, 400);
    assert_eq!(rig.call("PUT", &path, json!({"name": "Workbench"})).await.0, 500);
    rig.call("PUT", &path, json!({"name": "Workbench", "network_ids": [id]})).await;
    assert_eq!(holders(), ["Workbench"]);
    assert_eq!(rig.call("DELETE", &path, json!({})).await.0, 204);
    assert_eq!(holders(), ["Internal"]);
}

#[tokio::test]
async fn policies_are_replaced_whole_and_take_their_return_policy_with_them() {
    let rig = Rig::home();
    let allow = rig.stored("firewall-policies", "Things reach media");
    let path = format!("{V2}/firewall-policies/{}", allow.id());
    assert_eq!(rig.call("PUT", &path, json!({"enabled": false})).await.0, 400);
    let (_, refusal) = rig.call("PUT", &path, allow.clone().with(json!({"action": "BLOCK"}))).await;
    assert_eq!(refusal["code"], "api.err.FirewallPolicyCreateRespondTrafficPolicyNotAllowed");

    assert_eq!(rig.stored("firewall-policies", "Things reach media (Return)")["origin_id"], allow.id());
    rig.call("DELETE", &path, json!({})).await;
    assert_eq!(rig.object("firewall-policies", "Things reach media (Return)"), None);
}

#[tokio::test]
async fn the_wrong_firewall_generation_answers_with_nothing() {
    let (zones, legacy) = (Rig::home(), Rig::new(Options { firewall: Firewall::Legacy, ..Options::default() }));
    let rule = json!({"name": "x", "ruleset": "LAN_IN", "rule_index": 20_005, "action": "drop"});
    assert_eq!(zones.verdict("POST", "rest/firewallrule", rule.clone()).await, "FirewallRuleIndexOutOfRange");
    assert_eq!(legacy.verdict("POST", "rest/firewallrule", rule).await, "ok");
    assert_eq!(legacy.call("GET", &format!("{V2}/firewall-policies"), json!({})).await, (200, json!([])));
}

#[tokio::test]
async fn known_clients_stop_at_three_thousand_but_are_found_by_mac() {
    let rig = Rig::new(Options { contents: Contents::Empty, ..Options::default() });
    let mac = |number: u32| format!("02:00:00:01:{:02x}:{:02x}", number >> 8, number & 255);
    (1..=3001).for_each(|number| drop(rig.insert("user", json!({"mac": mac(number)}))));
    assert_eq!(rig.rows("rest/user").await.len(), 3000);
    assert_eq!(rig.rows(&format!("stat/user/{}", mac(3001))).await.len(), 1);
}

#[tokio::test]
async fn a_console_login_needs_its_csrf_token_and_can_expire() {
    let rig = Rig::home();
    let login = |password: &str| {
        rig.bare("POST", "/api/auth/login").json(&json!({"username": rig.username(), "password": password}))
    };
    let session = login(&rig.password()).send().await.unwrap();
    let header = |name: &str| session.headers()[name].to_str().unwrap().split(';').next().unwrap();
    let read = || rig.bare("POST", &format!("{LEGACY}/stat/device-basic")).header("cookie", header("set-cookie"));
    assert_eq!(send(read()).await.0, 403);
    assert_eq!(send(read().header("x-csrf-token", header("x-csrf-token"))).await.0, 200);
    rig.expire_logins();
    assert_eq!(send(read()).await.0, 401);
    rig.require_mfa();
    assert_eq!(send(login(&rig.password())).await.0, 499);
    for _ in 0..8 {
        assert_eq!(send(login("wrong")).await.0, 403);
    }
    assert_eq!(send(login(&rig.password())).await.0, 429);
    assert_eq!((rig.logins(), rig.writes().len()), (11, 0));
}

#[tokio::test]
async fn a_standalone_controller_ignores_api_keys() {
    let rig = Rig::new(Options { platform: Platform::Standalone, ..Options::default() });
    let (status, answer) = rig.call("GET", "/api/s/default/stat/health", json!({})).await;
    assert_eq!((status, answer["meta"].text("msg")), (401, "api.err.LoginRequired"));
}

#[tokio::test]
async fn health_follows_the_devices() {
    let rig = Rig::home();
    let wlan = async || rig.rows("stat/health").await[0].pick("status num_ap num_disconnected num_pending");
    assert_eq!(wlan().await, json!({"status": "warning", "num_ap": 3, "num_disconnected": 1, "num_pending": 1}));
    rig.edit("device", "Garden AP", json!({"state": 1}));
    rig.verdict("POST", "cmd/devmgr", json!({"cmd": "adopt", "mac": "02:00:00:00:00:0a"})).await;
    assert_eq!(wlan().await, json!({"status": "ok", "num_ap": 5, "num_disconnected": 0, "num_pending": 0}));
}

#[tokio::test]
async fn each_version_has_its_own_event_routes() {
    for (old_events, event, alarm, threats, log) in
        [(true, "ok", "ok", 1, 404), (false, "NotFound", "InvalidObject", 0, 200)]
    {
        let rig = Rig::new(Options { old_events, ..Options::default() });
        assert_eq!(rig.verdict("POST", "stat/event", json!({"within": 24})).await, event);
        assert_eq!(rig.verdict("GET", "list/alarm", json!({})).await, alarm);
        assert_eq!(rig.rows("stat/ips/event").await.len(), threats);
        assert_eq!(rig.call("POST", &format!("{V2}/system-log/all"), json!({})).await.0, log);
        assert!(rig.writes().is_empty());
    }
}

#[tokio::test]
async fn new_vouchers_take_a_second_request_to_see() {
    let rig = Rig::home();
    let order = json!({"cmd": "create-voucher", "n": 3, "expire": 60});
    let receipt = rig.call("POST", &format!("{LEGACY}/cmd/hotspot"), order).await.1["data"][0].clone();
    assert_eq!(receipt, receipt.pick("create_time"));
    assert_eq!(rig.call("POST", &format!("{LEGACY}/stat/voucher"), receipt).await.1.list("data").len(), 3);
}

#[tokio::test]
async fn a_factory_console_has_the_homes_hardware_without_its_names() {
    let (home, factory) =
        (Rig::home(), Rig::new(Options { contents: Contents::Factory, sites: 2, ..Options::default() }));
    for collection in ["device", "sta", "cameras"] {
        let macs = |rig: &Rig| Vec::from_iter(rig.objects(collection).iter().map(|one| one["mac"].clone()));
        assert_eq!(macs(&home), macs(&factory));
        assert!(factory.objects(collection).iter().all(|one| one["name"].is_null()));
    }
    assert_eq!(factory.call("GET", "/proxy/network/api/self/sites", json!({})).await.1["data"][1]["desc"], "Site 2");
}
