//! Policies, rules and groups.

use serde_json::json;

use super::*;

const ALLOW: &str = "Things reach media";
const BLOCK: &str = "Things stay off servers";

#[tokio::test]
async fn policies_are_reordered_by_their_v2_ids_on_either_side_of_the_generated_ones() {
    let rig = Rig::home();
    assert!(rig.objects(POLICIES).iter().all(|policy| !policy.has("external_id")));
    let [allow, block] = [ALLOW, BLOCK].map(|name| rig.id(POLICIES, name));
    let [internal, dmz] = ["Internal", "Dmz"].map(|name| rig.id("zone", name));
    let path = format!("{V2}/{POLICIES}/batch-reorder");
    let order = json!({
        "source_zone_id": internal, "destination_zone_id": internal,
        "before_predefined_ids": [allow], "after_predefined_ids": [block],
    });

    for (change, status) in [
        (json!({"after_predefined_ids": null}), 400),
        (json!({"after_predefined_ids": []}), 400),
        (json!({"after_predefined_ids": [allow, block]}), 400),
        (json!({"destination_zone_id": dmz}), 404),
    ] {
        assert_eq!(rig.call("PUT", &path, order.clone().with(change.clone())).await.0, status, "{change}");
    }

    let before = rig.portable_configuration();
    let credentials = json!({"username": rig.username(), "password": rig.password()});
    let session = rig.bare("POST", "/api/auth/login").json(&credentials).send().await.unwrap();
    let header = |name: &str| session.headers()[name].to_str().unwrap().split(';').next().unwrap();
    let request = rig.bare("PUT", &path).header("cookie", header("set-cookie"));
    let (_, answer) = send(request.header("x-csrf-token", header("x-csrf-token")).json(&order)).await;
    assert_eq!((answer[0].number("index"), answer[1].number("index")), (Some(10_000), Some(40_000)));
    assert_ne!(rig.portable_configuration(), before);

    rig.change(POLICIES, BLOCK, json!({"enabled": false})).await;
    assert_eq!(rig.stored(POLICIES, BLOCK)["index"], 40_000);
}

#[tokio::test]
async fn each_selector_needs_its_own_members() {
    let rig = Rig::home();
    let domains = json!({"name": "Feed", "group_type": "domain-group", "source": "URL", "url": "https://lists.example/ads",
        "update_interval_seconds": 3600, "group_members": ["ads.example"]});
    assert_eq!(rig.verdict("POST", "rest/firewallgroup", domains).await, "ok");
    assert_eq!(rig.stored("firewallgroup", "Feed")["update_interval_seconds"], 3600);
    let clients = rig.insert("network-members-groups", json!({"name": "Children"}));

    let from = |target: &str, rest: Value| json!({"source": rest.with(json!({"matching_target": target}))});
    let web = |rest: Value| json!({"destination": rest.with(json!({"matching_target": "WEB", "web_matching_type": "CUSTOM"}))});
    let cases = [
        (from("REGION", json!({"regions": ["CN"]})), "ok"),
        (from("REGION", json!({"regions": ["China"]})), INVALID),
        (from("MAC", json!({"macs": [CORE_SWITCH]})), "ok"),
        (from("MAC", json!({"mac_group_id": clients})), "ok"),
        (from("MAC", json!({"client_macs": [CORE_SWITCH]})), INVALID),
        (from("NETWORK", json!({"match_mac": true, "mac": CORE_SWITCH})), "ok"),
        (from("NETWORK", json!({"match_mac": true})), INVALID),
        (from("VPN_USER", json!({"wireguard_user_ids": ["peer"]})), "ok"),
        (from("IID", json!({"iid": "::1:2/::ffff:ffff"})), "ok"),
        (from("IID", json!({})), INVALID),
        (web(json!({"web_domains": [], "web_group_id": rig.id("firewallgroup", "Feed")})), "ok"),
        (web(json!({"web_domains": []})), INVALID),
        (json!({"match_ip_sec": true, "match_ip_sec_type": "MATCH_NON_IP_SEC"}), "ok"),
        (json!({"match_ip_sec": true}), INVALID),
        (json!({"protocol": "ospf"}), "ok"),
        (json!({"protocol": "255"}), "ok"),
        (json!({"protocol": "256"}), INVALID),
        // Within one zone.
        (json!({"action": "ALLOW", "create_allow_respond": true}), "ok"),
    ];
    rig.expect(POLICIES, BLOCK, cases).await;
}

#[tokio::test]
async fn schedules_are_checked_and_kept_as_sent() {
    let rig = Rig::home();
    let weekly = json!({"mode": "EVERY_WEEK", "repeat_on_days": ["mon"], "time_range_start": "21:00", "time_range_end": "07:00"});
    let cases = [
        (json!({}), "ok"),
        (json!({"mode": "SOMETIMES"}), INVALID),
        (json!({"repeat_on_days": ["Funday"]}), INVALID),
        (json!({"repeat_on_days": []}), INVALID),
        (json!({"time_range_end": "25:99"}), INVALID),
        (json!({"time_range_end": ""}), INVALID),
        (json!({"time_range_end": "", "time_all_day": true}), "ok"),
        (json!({"mode": "ONE_TIME_ONLY", "date": "2027-02-28"}), "ok"),
        (json!({"mode": "ONE_TIME_ONLY", "date": "2027-02-30"}), INVALID),
    ];
    let cases = cases.map(|(change, verdict)| (json!({"schedule": weekly.clone().with(change)}), verdict));
    rig.expect(POLICIES, BLOCK, cases).await;

    let always = json!({"mode": "ALWAYS", "repeat_on_days": [], "time_all_day": false, "date_start": "2023-05-03"});
    rig.change(POLICIES, BLOCK, json!({"schedule": always})).await;
    assert_eq!(rig.stored(POLICIES, BLOCK)["schedule"], always);
}

#[tokio::test]
async fn groups_keep_their_type_and_hold_only_members_of_it() {
    let rig = Rig::home();
    let member = |member: &str| json!({"group_members": [member]});
    let cases = [
        (member("10.0.0.0/8"), "ok"),
        (member("0.0.0.0"), "FirewallGroupInvalidArgs"),
        (member("fd00::1"), "FirewallGroupInvalidArgs"),
        (json!({"name": "Media Ports"}), "FirewallGroupExisted"),
        (member("80").with(json!({"group_type": "port-group"})), "FirewallGroupTypeFixed"),
    ];
    rig.expect("firewallgroup", "Storage Hosts", cases).await;
    rig.expect("firewallgroup", "Media Ports", [(member("80,443"), "FirewallGroupInvalidArgs")]).await;
}

#[tokio::test]
async fn legacy_rules() {
    let rig = Rig::legacy_home();
    let second = rig.insert("firewallgroup", json!({"name": "More Hosts", "group_type": "address-group"}));
    let cases = [
        (
            json!({"dst_firewallgroup_ids": [rig.id("firewallgroup", "Storage Hosts"), second]}),
            "FirewallGroupTypeExists",
        ),
        (json!({"protocol": "ipv6-icmp"}), "ok"),
        (json!({"protocol": "icmpv6"}), INVALID),
        (json!({"protocol_v6": "icmp"}), INVALID),
        (json!({"rule_index": 2005}), "FirewallRuleIndexOutOfRange"),
    ];
    rig.expect("firewallrule", ALLOW, cases).await;

    let older = Rig::new(Options { firewall: Firewall::Legacy, short_rule_indexes: true, ..Options::default() });
    assert_eq!(older.stored("firewallrule", BLOCK)["rule_index"], 2001);
    let cases = [(json!({"rule_index": 4000}), "ok"), (json!({"rule_index": 20_005}), "FirewallRuleIndexOutOfRange")];
    older.expect("firewallrule", ALLOW, cases).await;
}

#[tokio::test]
async fn traffic_rules_exist_only_without_zones() {
    let (zones, legacy) = (Rig::home(), Rig::legacy_home());
    let rule = legacy.stored("trafficrules", "Tablet bedtime");
    assert_eq!(legacy.v2_verdict("POST", "trafficrules", rule.clone()).await, "ok");
    assert_eq!(zones.v2_verdict("POST", "trafficrules", rule).await, "TrafficRulesNotSupportedWithZones");
    assert_eq!(zones.call("GET", &format!("{V2}/trafficrules"), json!({})).await, (200, json!([])));
}
