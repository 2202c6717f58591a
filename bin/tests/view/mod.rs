//! The view of a site: it shows what the controller would hold, and refuses what the controller would.

mod refusals;
mod round_trips;
mod scale;

use serde_json::{Value, json};
use simulator::Simulator;

use crate::support::{Client, Home, confirmed, console, differences};

fn call(tool: &str, arguments: Value) -> Value {
    json!({"tool": tool, "arguments": arguments})
}

fn vlan(name: &str, id: u8, purpose: &str) -> Value {
    json!({"name": name, "vlan_id": id, "subnet": format!("10.{id}.0.0/24"), "purpose": purpose})
}

fn drafting(console: &Simulator) -> (Home, Client) {
    let home = Home::new(console).env("MCP_UNIFI_WRITES", "preview");
    let client = home.serve();
    (home, client)
}

/// The names of the networks in a zone.
fn members(client: &Client, zone: &str) -> Vec<String> {
    let zone = client.data("unifi_get_firewall_zone", json!({"zone_id": zone}));
    let ids = zone["network_ids"].as_array().unwrap().iter();
    ids.map(|id| zone["names"][id.as_str().unwrap()].as_str().unwrap().into()).collect()
}

#[test]
fn a_new_guest_network_that_a_zone_takes_is_recorded_as_turning_corporate() {
    let console = console();
    let (home, before) = (Home::new(&console), console.portable_configuration());
    let client = home.serve();
    let commands = [
        call("unifi_create_vlan", vlan("G", 60, "guest")),
        call("unifi_create_firewall_zone", json!({"name": "Z", "network_ids": ["G"]})),
    ];
    let applied = client.apply("unifi_batch", json!({"commands": commands}));

    assert_eq!(console.object("networkconf", "G").unwrap()["purpose"], "corporate");
    let record = home.last_record();
    let turns = |change: &Value| change["op"] == "update" && change["after"]["purpose"] == "corporate";
    assert!(record["changes"].as_array().unwrap().iter().any(turns), "{record}");

    client.data("unifi_undo", confirmed(json!({"audit_id": applied["audit_id"]})));
    assert_eq!(differences(&before, &console.portable_configuration()), [""; 0]);
}

#[test]
fn a_purpose_that_moves_a_network_needs_leave_to_change_zones() {
    let purpose = |network, purpose| confirmed(json!({"network_id": network, "updates": {"purpose": purpose}}));
    let console = console();
    let home = Home::new(&console).env("MCP_UNIFI_DENY", "firewall_zone:*");
    let client = home.serve();
    for arguments in [purpose("Servers", "guest"), purpose("Visitors", "corporate")] {
        let error = client.error("unifi_update_vlan", arguments);
        assert!(error.contains("MCP_UNIFI_DENY") && error.contains("firewall zone"), "{error}");
    }
    assert_eq!(console.writes(), []);
    client.apply("unifi_create_vlan", vlan("Lab", 60, "corporate"));

    let options = simulator::Options { firewall: simulator::Firewall::Legacy, ..Default::default() };
    let legacy = crate::support::console_with(options);
    let home = Home::new(&legacy).env("MCP_UNIFI_DENY", "firewall_zone:*");
    home.serve().data("unifi_update_vlan", purpose("Servers", "guest"));
}

#[test]
fn a_draft_shows_zones_and_policies_as_the_controller_would_leave_them() {
    let allow = json!({"name": "P", "action": "ALLOW", "source_zone": "Z", "destination_zone": "Internal"});
    let calls = [
        ("unifi_create_vlan", vlan("A", 60, "corporate")),
        ("unifi_create_vlan", vlan("B", 61, "guest")),
        ("unifi_create_vlan", vlan("C", 62, "guest")),
        ("unifi_create_firewall_zone", json!({"name": "Z", "network_ids": ["Servers", "B"]})),
        ("unifi_update_firewall_zone", json!({"zone_id": "Z", "updates": {"network_ids": ["B"]}})),
        ("unifi_update_vlan", json!({"network_id": "A", "updates": {"purpose": "guest"}})),
        ("unifi_delete_vlan", json!({"network_id": "C"})),
        ("unifi_create_firewall_policy", allow),
    ];
    let (previewed, applied) = (console(), console());
    let ((_home, draft), twin_home) = (drafting(&previewed), Home::new(&applied));
    let twin = twin_home.serve();
    for (tool, arguments) in calls {
        draft.preview(tool, arguments.clone());
        twin.apply(tool, arguments);
    }

    for zone in ["Internal", "Hotspot", "Z"] {
        assert_eq!(members(&draft, zone), members(&twin, zone), "{zone}");
    }
    let policies = |client: &Client| {
        let page = client.data("unifi_list_firewall_policies", json!({"limit": 100}));
        let named = |policy: &Value| policy["name"] == "P" || policy["name"] == "P (Return)";
        (
            page["total"].clone(),
            page["items"].as_array().unwrap().iter().find(|one| named(one)).unwrap()["index"].clone(),
        )
    };
    assert_eq!(policies(&draft), policies(&twin));

    let network = draft.data("unifi_get_network", json!({"network_id": "B"}));
    assert_eq!(network["names"][network["firewall_zone_id"].as_str().unwrap()], "Z");
    assert_eq!(
        [&network["pending"], &network["purpose"], &network["domain_name"]],
        ["create", "corporate", "localdomain"]
    );
}

#[test]
fn reads_of_devices_and_clients_show_the_draft() {
    let console = console();
    let (_home, client) = drafting(&console);
    let ports = json!([{"port_idx": 3, "name": "Printer", "enabled": false}]);
    client.preview("unifi_set_ports", json!({"device_id": "Core Switch", "ports": ports}));
    client.preview("unifi_rename_devices", json!({"names": {"Core Switch": "Rack"}}));
    client.preview("unifi_update_client", json!({"mac": "NAS", "updates": {"name": "Vault"}}));

    for (tool, name) in
        [("unifi_list_devices", "Rack"), ("unifi_list_clients", "Vault"), ("unifi_list_dhcp_leases", "Vault")]
    {
        let page = client.data(tool, json!({"limit": 100}));
        let marked = page["items"].as_array().unwrap().iter().filter(|row| row["pending"] == "update");
        assert_eq!(marked.map(|row| &row["name"]).collect::<Vec<_>>(), [name], "{tool}");
    }
    let device = client.data("unifi_get_device", json!({"device_id": "Rack"}));
    assert_eq!([&device["pending"], &device["ports"][2]["name"]], ["update", "Printer"]);
    assert_eq!(device["ports"][2]["enable"], false);
    let vault = client.data("unifi_get_client", json!({"mac": "Vault"}));
    assert_eq!([&vault["pending"], &vault["name"]], ["update", "Vault"]);
    assert_eq!(client.data("unifi_find_clients", json!({"query": "Vault"}))["total"], 1);
}

#[test]
fn a_network_that_ports_only_keep_out_can_be_deleted_and_comes_back_kept_out() {
    let console = console();
    let client = Home::new(&console).serve();
    client.apply("unifi_create_vlan", vlan("Lab", 70, "corporate"));
    let ports = [6, 7].map(|port| json!({"port_idx": port, "tagged_networks": ["Servers"]}));
    client.apply("unifi_set_ports", json!({"device_id": "Core Switch", "ports": ports}));
    let id = console.object("networkconf", "Lab").unwrap()["_id"].to_string();
    let overrides = || console.object("device", "Core Switch").unwrap()["port_overrides"].to_string();
    assert_eq!(overrides().matches(&id).count(), 2);
    let before = console.portable_configuration();

    let deleted = client.apply("unifi_delete_vlan", json!({"network_id": "Lab"}));
    assert!(console.object("networkconf", "Lab").is_none() && !overrides().contains(&id));

    client.apply("unifi_undo", json!({"audit_id": deleted["audit_id"]}));
    assert_eq!(differences(&before, &console.portable_configuration()), [""; 0]);
}
