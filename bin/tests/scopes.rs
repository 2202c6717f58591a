//! A token's scopes hold on every route to a tool.

use serde_json::{Value, json};
use simulator::{Options, Simulator};

use crate::support::{Home, HttpServer, confirmed, console, console_with};

/// Each token is also its holder's name.
struct Team {
    server: HttpServer,
    home: Home,
    consoles: [Simulator; 2],
    /// The slug of the second site of `house`.
    lab: String,
}

fn team() -> Team {
    let consoles = [console_with(Options { sites: 2, ..Options::default() }), console()];
    let home = Home::with_controllers(&[("house", &consoles[0]), ("office", &consoles[1])]);
    let home = home.env("MCP_UNIFI_MODULES_ENABLED", "network,protect").env("MCP_UNIFI_DEFAULT_CONTROLLER", "house");
    let sites = home.serve().data("unifi_list_sites", json!({}))["items"].clone();
    let lab = sites.as_array().unwrap().iter().find(|site| site["name"] != "default").unwrap()["name"]
        .as_str()
        .unwrap()
        .to_owned();
    let tokens =
        format!("admin:admin,viewer:viewer:readonly,guard:guard:protect,branch:branch:@office,lab:lab:@house/{lab}");
    Team { server: HttpServer::start(&home, &tokens), home, consoles, lab }
}

impl Team {
    #[track_caller]
    fn allowed(&self, token: &str, tool: &str, arguments: Value) -> Value {
        let answer = self.server.call(token, tool, arguments);
        assert_eq!(answer["success"], true, "{token}, {tool}: {answer}");
        answer["data"].clone()
    }

    #[track_caller]
    fn refused(&self, token: &str, tool: &str, arguments: Value) {
        let answer = self.server.call(token, tool, arguments);
        assert_eq!(answer["denied_by"], "scope", "{token}, {tool}: {answer}");
        let record = self.home.last_record();
        assert_eq!([&record["denied_by"], &record["client_id"], &record["outcome"]], ["scope", token, "denied"]);
    }

    fn writes(&self) -> usize {
        self.consoles.iter().map(|console| console.writes().len()).sum()
    }
}

fn rename() -> Value {
    json!({"device_id": "Office AP", "name": "Den AP"})
}

#[test]
fn no_route_takes_a_write_past_a_scope() {
    let team = team();
    let applied =
        team.allowed("admin", "unifi_rename_device", confirmed(json!({"device_id": "Garage AP", "name": "Shed AP"})));
    let inner = json!({"tool": "unifi_rename_device", "arguments": rename()});
    for token in ["viewer", "guard", "branch", "lab"] {
        for (tool, arguments) in [
            ("unifi_rename_device", rename()),
            ("unifi_write", inner.clone()),
            ("unifi_batch", json!({"commands": [inner]})),
            ("unifi_undo", json!({"audit_id": applied["audit_id"]})),
        ] {
            team.refused(token, tool, arguments.clone());
            team.refused(token, tool, confirmed(arguments));
        }
        let through_read = json!({"tool": "unifi_rename_device", "arguments": confirmed(rename())});
        assert_eq!(team.server.call(token, "unifi_read", through_read)["success"], false);
    }
    // The outer call is in scope, and the inner one points elsewhere.
    let elsewhere = json!({"tool": "unifi_rename_device", "arguments": {"controller": "house", "device_id": "Office AP", "name": "x"}});
    for (tool, mut arguments) in [("unifi_write", elsewhere.clone()), ("unifi_batch", json!({"commands": [elsewhere]}))]
    {
        arguments["controller"] = "office".into();
        assert_eq!(team.server.call("branch", tool, confirmed(arguments))["success"], false);
    }
    team.refused("branch", "unifi_undo", confirmed(json!({"controller": "office", "audit_id": applied["audit_id"]})));
    assert_eq!(team.writes(), 1);

    team.allowed(
        "branch",
        "unifi_write",
        confirmed(json!({"controller": "office", "tool": "unifi_rename_device", "arguments": rename()})),
    );
    team.allowed(
        "lab",
        "unifi_create_vlan",
        confirmed(json!({"site": "Site 2", "name": "bench", "vlan_id": 77, "subnet": "10.77.0.0/24"})),
    );
    assert!(team.consoles[1].writes().len() == 1 && team.consoles[0].writes()[1].path.contains(&team.lab));
}

#[test]
fn reads_and_listings_stay_in_scope() {
    let team = team();
    for token in ["guard", "branch", "lab"] {
        team.refused(token, "unifi_list_devices", json!({}));
        team.refused(token, "unifi_read", json!({"tool": "unifi_list_devices", "arguments": {"site": "Default"}}));
    }
    team.refused("guard", "unifi_list_sites", json!({}));
    team.refused("lab", "unifi_list_devices", json!({"site": "absent"}));
    team.refused("lab", "protect_list_cameras", json!({"site": team.lab}));
    team.allowed("guard", "protect_list_cameras", json!({}));
    team.allowed("viewer", "unifi_list_devices", json!({}));

    let only = |token, tool| {
        let page = team.allowed(token, tool, json!({}));
        assert_eq!(page["total"], 1, "{page}");
        page["items"][0]["name"].clone()
    };
    assert_eq!(only("lab", "unifi_list_sites"), team.lab);
    assert_eq!(only("branch", "unifi_list_controllers"), "office");
}

#[test]
fn tools_out_of_scope_are_hidden_from_the_list_and_the_search() {
    let team = team();
    for (token, tool, shown) in [
        ("admin", "unifi_rename_device", true),
        ("viewer", "unifi_rename_device", false),
        ("viewer", "unifi_list_devices", true),
        ("guard", "unifi_list_devices", false),
        ("guard", "protect_list_cameras", true),
    ] {
        let listed = team.server.request(token, "tools/list", json!({})).message()["result"].clone();
        let found = team.allowed(token, "unifi_find_tools", json!({"query": tool}));
        let holds = |value: &Value| value.to_string().contains(&format!(r#""name":"{tool}""#));
        assert_eq!((holds(&listed), holds(&found)), (shown, shown), "{token}, {tool}");
        assert_eq!(listed["cacheScope"], "private");
    }
}

#[test]
fn the_log_shows_only_what_the_scopes_cover() {
    let team = team();
    for (controller, name) in [("house", "House secret"), ("office", "Office secret")] {
        team.allowed(
            "admin",
            "unifi_rename_device",
            confirmed(json!({"controller": controller, "device_id": "Office AP", "name": name})),
        );
    }
    for (token, sees) in
        [("viewer", [true, true]), ("branch", [false, true]), ("guard", [false; 2]), ("lab", [false; 2])]
    {
        let found = team.allowed(token, "unifi_search_audit", json!({})).to_string();
        assert_eq!(["House secret", "Office secret"].map(|name| found.contains(name)), sees, "{token}: {found}");
    }
}
