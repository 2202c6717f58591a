//! What the controller would refuse is refused before anything is written.

use serde_json::json;
use simulator::Options;

use super::call;
use crate::support::{Home, confirmed, console, console_with};

#[test]
fn a_delete_of_something_in_use_names_what_uses_it() {
    let console = console();
    let home = Home::new(&console);
    let client = home.serve();
    let delete = json!({"network_id": "Servers"});
    for arguments in [delete.clone(), confirmed(delete)] {
        let error = client.error("unifi_delete_vlan", arguments);
        for user in [
            "WLAN 'Home Shared' (private_preshared_keys)",
            "client 'NAS' (network_id)",
            "firewall policy 'Things stay off servers' (destination.network_ids)",
            "device 'Core Switch' (port_overrides[3].native_networkconf_id)",
        ] {
            assert!(error.contains(user), "{error}");
        }
    }
    assert_eq!(console.writes(), []);
}

#[test]
fn a_group_can_be_deleted_from_under_a_policy_only_before_network_11() {
    for uuid_ids in [false, true] {
        let console = console_with(Options { uuid_ids, ..Options::default() });
        let home = Home::new(&console);
        let answer = home.serve().call("unifi_delete_firewall_group", json!({"group_id": "Storage Hosts"}));
        let expected = if uuid_ids { "is still used by firewall policy" } else { "leads nowhere" };
        assert!(answer["success"] != uuid_ids && answer.to_string().contains(expected), "{answer}");
    }
}

#[test]
fn values_that_the_controller_refuses_never_reach_it() {
    let network = |updates| call("unifi_update_vlan", json!({"network_id": "Servers", "updates": updates}));
    let wlan = |updates| call("unifi_update_wlan", json!({"wlan_id": "Home", "updates": updates}));
    let policy = |updates| {
        call("unifi_update_firewall_policy", json!({"policy_id": "Things stay off servers", "updates": updates}))
    };
    let text = json!({"key": "a.example", "record_type": "TXT", "value": "x", "ttl": 90_000});
    let cases = [
        (vec![network(json!({"vlan_enabled": false}))], "needs `vlan_enabled`"),
        (vec![network(json!({"ipv6_interface_type": "pd"})), network(json!({"ipv6_pd_start": ""}))], "`ipv6_pd_start`"),
        (vec![wlan(json!({"security": "open", "pmf_mode": "required"}))], "an open WLAN cannot"),
        (
            vec![policy(json!({"connection_states": "any"})), policy(json!({"connection_state_type": "CUSTOM"}))],
            "CUSTOM needs",
        ),
        (
            vec![
                policy(json!({"destination.ips": ["10.0.0.1"]})),
                policy(json!({"destination.matching_target_type": "OBJECT"})),
            ],
            "must be SPECIFIC",
        ),
        (vec![call("unifi_create_dns_record", text)], "at most 86400"),
        (
            vec![
                network(json!({"ip_subnet": "10.99.0.0/24"})),
                call("unifi_update_client", json!({"mac": "NAS", "updates": {"name": "Vault"}})),
            ],
            "no network holds any more",
        ),
    ];

    let console = console();
    let home = Home::new(&console);
    let client = home.serve();
    for (commands, expected) in cases {
        let error = client.error("unifi_batch", confirmed(json!({"commands": commands})));
        assert!(error.contains(expected), "{expected}: {error}");
    }
    assert_eq!(console.writes(), []);
}
