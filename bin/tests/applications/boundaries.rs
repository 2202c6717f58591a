//! Who cannot reach these modules, and what they cost when they are off.

use engine::TOOLS;
use serde_json::{Value, json};

use super::{undoing, with_key, with_password};
use crate::support::{HttpServer, confirmed, console};

fn is_ours(name: &str) -> bool {
    name.starts_with("protect_") || name.starts_with("access_")
}

fn names(tools: &Value) -> Vec<&str> {
    tools.as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap()).collect()
}

#[test]
fn a_network_token_cannot_see_call_undo_or_search_them() {
    let console = console();
    for (round, home) in [with_key(&console), with_password(&console)].into_iter().enumerate() {
        let server = HttpServer::start(&home.env("MCP_UNIFI_TOOLS", "all"), "admin:admin,net:net:network");
        let rename = json!({"camera_id": "020000FE0004", "name": format!("Hut {round}")});
        let status = ["DEACTIVATED", "ACTIVE"][round];
        let mixed = json!({"commands": [
            {"tool": "unifi_rename_device", "arguments": {"device_id": "02:00:00:00:00:04", "name": format!("AP {round}")}},
            {"tool": "access_set_user_status", "arguments": {"user_id": "Resident One", "status": status}},
        ]});
        let made = [
            ("protect_rename_camera", rename.clone()),
            ("unifi_batch", mixed.clone()),
            ("access_unlock_door", json!({"door_id": "Side Gate"})),
        ];
        let made = made.map(|(tool, arguments)| server.call("admin", tool, confirmed(arguments))["data"].take());
        assert!(made.iter().all(|data| data["outcome"] == "applied"), "{made:?}");
        server.call("admin", "protect_get_snapshot", json!({"camera_id": "Driveway"}));

        let sees = |token| {
            let listed = server.request(token, "tools/list", json!({})).message();
            let found = server.call(token, "unifi_find_tools", json!({"query": "camera door"}));
            let logged = server.call(token, "unifi_search_audit", json!({})).to_string();
            let tools = [&listed["result"]["tools"], &found["data"]["tools"]];
            let tools = tools.map(|tools| names(tools).into_iter().any(is_ours));
            let records = ["Hut", "Resident", "Side Gate", "protect_get_snapshot"].map(|text| logged.contains(text));
            [&tools[..], &records[..]].concat()
        };
        assert_eq!((sees("admin"), sees("net")), (vec![true; 6], vec![false; 6]));

        console.clear_requests();
        let direct = TOOLS.iter().filter(|tool| is_ours(&tool.name)).map(|tool| (tool.name.as_str(), json!({})));
        let roundabout = [
            ("unifi_read", json!({"tool": "access_list_users"})),
            ("unifi_write", confirmed(json!({"tool": "protect_rename_camera", "arguments": rename}))),
            ("unifi_batch", confirmed(mixed)),
        ];
        for (tool, arguments) in direct.chain(roundabout).chain(made.iter().map(|data| ("unifi_undo", undoing(data)))) {
            assert_eq!(server.call("net", tool, arguments)["denied_by"], "scope", "{tool}");
        }
        assert_eq!(console.requests(), []);
    }
}

#[test]
fn a_module_that_is_off_is_neither_listed_nor_contacted() {
    let console = console();
    for home in [with_key(&console), with_password(&console)] {
        console.clear_requests();
        let client = home.env("MCP_UNIFI_MODULES_ENABLED", "").env("MCP_UNIFI_TOOLS", "all").serve();
        assert!(!names(&client.tools().into()).into_iter().any(is_ours));
        for tool in ["protect_list_cameras", "access_list_doors"] {
            super::assert_holds(client.error(tool, json!({})), "MCP_UNIFI_MODULES_ENABLED");
        }
        assert_eq!(console.requests(), []);
        client.data("unifi_diagnose_site", json!({}));
        client.data("unifi_find_references", json!({"value": "192.168.1.231"}));
        let is_foreign = |path: &str| path.contains("/protect/") || path.contains("/developer/");
        assert!(!console.requests().iter().any(|request| is_foreign(&request.path)));
    }
}

#[test]
fn the_default_list_stays_small_with_every_module_on() {
    let tools = Value::from(with_key(&console()).serve().tools());
    let ours: Vec<_> = names(&tools).into_iter().filter(|name| is_ours(name)).collect();
    assert_eq!(ours, ["access_list_doors", "protect_get_snapshot", "protect_list_cameras"]);
    assert!(names(&tools).len() <= 40 && tools.to_string().len() <= 40_000, "{}", tools.to_string().len());
}
