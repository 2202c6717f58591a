//! Values that real controllers are reported to refuse or to change, and their neighbours that they accept.

use serde_json::json;

use super::*;

#[tokio::test]
async fn networks() {
    let delegated = json!({"ipv6_interface_type": "pd", "ipv6_pd_interface": "wan"});
    let cases = [
        (json!({"vlan": 4009}), "ok"),
        (json!({"vlan": 4010}), INVALID),
        (json!({"ipv6_interface_type": "pd"}), "PdRequiresAssignedDhcpv6Wan"),
        (delegated.clone(), "InvalidIpv6Addr"),
        (delegated.with(json!({"ipv6_pd_start": "::2", "ipv6_pd_stop": "::7d1"})), "ok"),
    ];
    Rig::home().expect("networkconf", "Servers", cases).await;
}

#[tokio::test]
async fn wlans() {
    let rig = Rig::home();
    let open = json!({"security": "open", "wpa3_support": false});
    let cases = [
        (json!({"security": "open"}), "InvalidSecurityPmfModeCombination"),
        (open.clone().with(json!({"pmf_mode": "required"})), "InvalidSecurityPmfModeCombination"),
        (open, "ok"),
        (json!({"security": "wep", "wpa3_support": false}), "ok"),
        (json!({"private_preshared_keys_enabled": true}), "PrivatePresharedKeysRequireWpa2"),
        (json!({"private_preshared_keys_enabled": true, "wpa3_support": false}), "ok"),
    ];
    rig.expect("wlanconf", "Home", cases).await;

    let rates = [(-1, "ok"), (0, INVALID), (1, INVALID), (2, "ok")];
    rig.expect("usergroup", "Throttled", rates.map(|(rate, verdict)| (json!({"qos_rate_max_up": rate}), verdict)))
        .await;
}

#[tokio::test]
async fn forwards_and_routes() {
    let rig = Rig::home();
    let ports = |count: u16| {
        let list = Vec::from_iter((1..=count).map(|port| port.to_string())).join(",");
        json!({"dst_port": list, "fwd_port": list})
    };
    let cases = [
        (json!({"dst_port": "8000-8010"}), "IncorrectMultiportFwdPort"),
        (ports(15), "ok"),
        (ports(16), INVALID),
        (json!({"pfwd_interface": "wan3", "src": "!203.0.113.5"}), "ok"),
        (json!({"destination_ips": [{"interface": "wan10"}]}), INVALID),
    ];
    rig.expect("portforward", "Media Server", cases).await;

    let cases = [
        (json!({"static-route_network": "0.0.0.0/0"}), INVALID),
        (json!({"static-route_nexthop": "192.168.1.0/24"}), INVALID),
        (json!({"static-route_interface": "WAN1"}), "ok"),
        (json!({"static-route_interface": rig.id("networkconf", "Servers")}), "ok"),
        (json!({"static-route_interface": "WAN10"}), INVALID),
    ];
    rig.expect("routing", "Workshop", cases).await;
}

#[tokio::test]
async fn names_and_addresses() {
    let rig = Rig::home();
    let cases = [
        (json!({"ttl": 86_400}), "ok"),
        (json!({"ttl": 86_401}), INVALID),
        (json!({"key": "a".repeat(128)}), INVALID),
        (json!({"key": "*.home.example"}), "ok"),
        (json!({"key": "printer.home.example"}), "StaticDnsOverlapsWithDeviceLocalDns"),
        (json!({"record_type": "SOA"}), "ok"),
    ];
    rig.expect("static-dns", "nas.home.example", cases).await;
    let cases =
        [(json!({"ttl": 604_800}), "ok"), (json!({"key": "*.home.example"}), "StaticDnsRecordInvalidParameters")];
    rig.expect("static-dns", "media.home.example", cases).await;

    let cases = [
        (json!({"login": ""}), INVALID),
        (json!({"x_password": ""}), INVALID),
        (json!({"service": "mine"}), INVALID),
        (json!({"service": "custom", "custom_service": "mine", "options": ["ssl"]}), "ok"),
    ];
    rig.expect("dynamicdns", "home.dyn.example", cases).await;

    let switch = rig.stored("device", CORE_SWITCH)["ip"].clone();
    rig.expect("user", "Printer", [(json!({"fixed_ip": switch}), "FixedIpAlreadyUsedByDevice")]).await;
}

#[tokio::test]
async fn snmp_credentials() {
    let rig = Rig::home();
    for (change, verdict) in [
        (json!({"x_password": "seven77"}), INVALID),
        (json!({"x_password": "it's quoted"}), INVALID),
        (json!({"username": "two words"}), INVALID),
        (json!({"username": "monitor_1", "x_password": "eight888"}), "ok"),
    ] {
        assert_eq!(rig.verdict("POST", "set/setting/snmp", change.clone()).await, verdict, "{change}");
    }
}

#[tokio::test]
async fn ports_and_radios() {
    let rig = Rig::home();
    let poe = |port: u8, mode: &str| json!({"port_overrides": [{"port_idx": port, "poe_mode": mode}]});
    let speed = |speed: u32| json!({"port_overrides": [{"port_idx": 1, "speed": speed}]});
    let cases = [
        (poe(12, "auto"), "InvalidPoeMode"),
        (poe(12, "passthrough"), "ok"),
        (poe(11, "pasv24"), "InvalidPoeMode"),
        (poe(1, "pasv24"), "ok"),
        (poe(1, "passthrough"), "InvalidPoeMode"),
        (speed(40_000), "ok"),
        (speed(1234), INVALID),
    ];
    rig.expect("device", "Media Switch", cases).await;

    let channel = json!({"radio_table": [{"radio": "na", "channel": 37}]});
    rig.expect("device", "Garage AP", [(channel, "InvalidChannel")]).await;
}

#[tokio::test]
async fn a_profiles_forward_is_derived_and_its_poe_starts_off() {
    let rig = Rig::home();
    rig.verdict("POST", "rest/portconf", json!({"name": "Access", "forward": "native"})).await;
    assert_eq!(rig.stored("portconf", "Access").pick("forward poe_mode"), json!({"forward": "all", "poe_mode": "off"}));

    for (change, forward) in [
        (json!({"tagged_vlan_mgmt": "block_all"}), "native"),
        (json!({"forward": "disabled"}), "native"),
        (json!({"tagged_vlan_mgmt": "custom"}), "customize"),
        (json!({"port_security_enabled": true}), "disabled"),
    ] {
        rig.change("portconf", "Access", change.clone()).await;
        assert_eq!(rig.stored("portconf", "Access")["forward"], forward, "{change}");
    }
}
