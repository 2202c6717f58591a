//! What a draft holds, who sees it, and how a preview leaves it.

use serde_json::{Value, json};

use super::{APPLY, Planning, assistant, forward, open_wlan, pending};
use crate::{
    replay::{rename, set, vlan, without_writes},
    support::{Client, Home, HttpServer, confirmed, console},
};

/// A VLAN, a WLAN that needs it, and a rename that does not.
fn three_previews(planning: &Planning) -> [String; 3] {
    [
        planning.preview("unifi_create_vlan", vlan("lab", 60)),
        planning.preview("unifi_create_wlan", open_wlan("lab", "lab")),
        planning.preview("unifi_rename_device", rename("Office AP", "Attic AP")),
    ]
}

fn row<'a>(page: &'a Value, name: &str) -> Option<&'a Value> {
    page["items"].as_array().unwrap().iter().find(|row| row["name"] == name)
}

#[test]
fn the_draft_lists_the_pending_previews_in_order_until_they_are_applied() {
    let planning = Planning::new();
    assert_eq!(planning.pending(), [""; 0]);
    let ids = three_previews(&planning);
    planning.assistant.error("unifi_create_vlan", vlan("other", 60));
    assert_eq!(planning.pending(), ids);

    let last = planning.assistant.data("unifi_get_draft", json!({}))["previews"][2].take();
    assert_eq!(last["tool"], "unifi_rename_device");
    assert!(last["summary"].as_str().unwrap().contains("Attic AP"), "{last}");

    planning.apply(&[]).exits(0);
    assert_eq!(planning.pending(), [""; 0]);
    let networks = planning.assistant.data("unifi_list_networks", json!({}));
    assert_eq!(row(&networks, "lab").unwrap()["id"], planning.stored("networkconf", "lab")["_id"]);
    without_writes(&planning.console, || planning.apply(&[])).exits(0).says("Nothing to write");
}

#[test]
fn reads_show_the_draft_and_mark_it_unless_they_ask_for_the_controller_alone() {
    let planning = Planning::new();
    three_previews(&planning);

    let drafted = planning.assistant.data("unifi_list_networks", json!({}));
    assert_eq!(drafted["draft"], 3);
    let is_marked = |name| row(&drafted, name).unwrap().get("pending").is_some();
    assert!(is_marked("lab") && !is_marked("Servers"), "{drafted}");

    let live = planning.assistant.data("unifi_list_networks", json!({"live": true}));
    assert_eq!((row(&live, "lab"), live.get("draft")), (None, None));
    planning.assistant.data("unifi_get_device", json!({"device_id": "Attic AP"}));
    planning.assistant.error("unifi_get_device", json!({"device_id": "Attic AP", "live": true}));

    let another_session = assistant(&planning.home).data("unifi_list_networks", json!({}));
    assert_eq!(row(&another_session, "lab"), None);
}

#[test]
fn where_writes_are_allowed_reads_are_live_and_a_preview_names_what_it_builds_on() {
    let console = console();
    let client = Home::new(&console).serve();
    client.preview("unifi_update_vlan", set("network_id", "Visitors", json!({"vlan": 99})));
    let visitors = client.data("unifi_get_network", json!({"network_id": "Visitors"}));
    assert_eq!((&visitors["vlan"], visitors.get("draft")), (&json!(30), None));

    let printers = json!({"name": "Printers", "vlan_id": 30, "subnet": "10.0.31.0/24"});
    let warnings = client.preview("unifi_create_vlan", printers.clone())["warnings"].to_string();
    assert!(warnings.contains("Visitors"), "{warnings}");
    assert!(client.error("unifi_create_vlan", confirmed(printers)).contains("VLAN 30 is already used"));
}

#[test]
fn a_discard_takes_the_previews_that_need_it_and_is_logged() {
    let planning = Planning::new();
    let [network, wlan, renaming] = three_previews(&planning);
    let answer = planning.assistant.data("unifi_discard_preview", json!({"audit_id": network}));
    assert_eq!(answer["discarded"], json!([network, wlan]));
    assert_eq!(planning.home.last_record()["tool"], "unifi_discard_preview");

    assert_eq!(planning.pending(), [renaming]);
    planning.assistant.error("unifi_get_network", json!({"network_id": "lab"}));
    planning.apply(&[]).exits(0);
    assert_eq!(planning.console.writes().len(), 1);
    assert_eq!(planning.stored("device", "02:00:00:00:00:05")["name"], "Attic AP");
}

#[test]
fn a_discard_takes_a_preview_that_needs_the_port_which_it_freed() {
    let planning = Planning::new();
    let deletion = planning.preview("unifi_delete_port_forward", json!({"forward_id": "Media Server"}));
    let successor = planning.preview("unifi_create_port_forward", forward("NVR", 32400));
    let answer = planning.assistant.data("unifi_discard_preview", json!({"audit_id": deletion}));
    assert_eq!(answer["discarded"], json!([deletion, successor]));
}

#[test]
fn all_previews_can_be_discarded_but_only_when_that_is_said() {
    let planning = Planning::new();
    let ids = three_previews(&planning);
    planning.assistant.error("unifi_discard_preview", json!({}));
    planning.assistant.error("unifi_discard_preview", json!({"audit_id": "0123abcd"}));
    assert_eq!(planning.pending(), ids);

    assert_eq!(planning.assistant.data("unifi_discard_preview", json!({"all": true}))["discarded"], json!(ids));
    assert_eq!(planning.pending(), [""; 0]);
    without_writes(&planning.console, || planning.apply(&[])).exits(0).says("Nothing to write");
}

#[test]
fn another_process_can_discard_and_the_server_and_replay_agree() {
    let planning = Planning::new();
    let [network, wlan, renaming] = three_previews(&planning);
    let arguments = json!({"audit_id": network}).to_string();
    let output = planning.home.mcp(&["call", "unifi_discard_preview", &arguments]).exits(0);
    let answer: Value = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!(answer["data"]["discarded"], json!([network, wlan]));

    assert_eq!(planning.pending(), [renaming]);
    planning.apply(&[]).exits(0);
    assert_eq!(planning.console.writes().len(), 1);
    assert_eq!(planning.stored("device", "02:00:00:00:00:05")["name"], "Attic AP");
}

#[test]
fn a_declined_approval_discards_its_preview() {
    let console = console();
    let home = Home::new(&console);
    let client = Client::spawn(home.clone().env("MCP_UNIFI_WRITES", "approve").mcp_command(&[]));
    client.initialize("test", json!({"elicitation": {}}));
    let kept = client.preview("unifi_create_port_forward", forward("Web", 443))["audit_id"].take();

    let call = client.start("unifi_create_vlan", confirmed(vlan("lab", 60)));
    let question = client.receive(|message| message["method"] == "elicitation/create");
    client.send(json!({"id": question["id"], "result": {"action": "decline"}}));
    assert_eq!(call.answer()["denied_by"], "approval");

    assert_eq!(pending(&client.data("unifi_get_draft", json!({}))), [kept.as_str().unwrap()]);
    home.replay(APPLY).exits(0);
    assert!(console.object("portforward", "Web").is_some() && console.object("networkconf", "lab").is_none());
}

#[test]
fn a_create_that_is_previewed_again_is_revised_and_what_builds_on_it_is_planned_again() {
    let planning = Planning::new();
    let placeholder =
        |arguments| planning.assistant.preview("unifi_create_vlan", arguments)["would_create"]["id"].take();
    let first = placeholder(vlan("lab", 60));
    planning.preview("unifi_create_wlan", open_wlan("lab", first.as_str().unwrap()));
    assert_eq!(placeholder(vlan("lab", 61)), first);
    assert_eq!(planning.pending().len(), 2);

    planning.apply(&[]).exits(0);
    let network = planning.stored("networkconf", "lab");
    assert_eq!((&network["vlan"], planning.console.writes().len()), (&json!(61), 2));
    assert_eq!(planning.stored("wlanconf", "lab")["networkconf_id"], network["_id"]);
}

#[test]
fn a_revision_that_would_break_a_later_preview_is_refused() {
    let planning = Planning::new();
    let network = planning.preview("unifi_create_vlan", vlan("lab", 60));
    let lease = planning.preview("unifi_create_static_dhcp_lease", json!({"mac": "Work Laptop", "ip": "10.0.60.9"}));
    let refusal = planning.assistant.error("unifi_create_vlan", vlan("lab", 61));
    assert!(refusal.contains(audit::short_id(&lease)), "{refusal}");
    assert_eq!(planning.pending(), [network, lease]);
}

#[test]
fn a_create_is_no_revision_of_one_that_has_another_name_or_has_moved() {
    let planning = Planning::new();
    let iot = |name, id| json!({"name": name, "vlan_id": id, "ssid": "Things", "passphrase": "planted-passphrase"});
    let first = planning.preview("unifi_create_iot_network", iot("one", 60));
    assert!(planning.assistant.error("unifi_create_iot_network", iot("two", 61)).contains("already exists"));

    let policy = json!({"name": "A", "action": "block", "source_zone": "Internal", "destination_zone": "Dmz"});
    let moved = set("policy_id", "A", json!({"destination.zone_id": "External"}));
    let ids = [
        first,
        planning.preview("unifi_create_firewall_policy", policy.clone()),
        planning.preview("unifi_update_firewall_policy", moved),
        planning.preview("unifi_create_firewall_policy", policy),
    ];
    assert_eq!(planning.pending(), ids);
}

#[test]
fn a_digest_applies_the_plan_that_was_shown_and_no_other() {
    let planning = Planning::new();
    three_previews(&planning);
    let digest = || {
        let shown = without_writes(&planning.console, || planning.apply(&["--dry-run"])).exits(0).text();
        let (_, rest) = shown.rsplit_once("--plan ").unwrap_or_else(|| panic!("no digest in {shown}"));
        rest.chars().take_while(char::is_ascii_alphanumeric).collect::<String>()
    };
    let first = digest();
    assert_eq!(digest(), first);

    planning.preview("unifi_create_port_forward", forward("SSH", 22));
    without_writes(&planning.console, || planning.apply(&["--plan", &first, "--yes"])).exits(1);
    let second = digest();
    planning.console.edit("device", "Office AP", json!({"name": "Theirs"}));
    without_writes(&planning.console, || planning.apply(&["--plan", &second, "--yes"])).exits(1);

    planning.apply(&["--plan", &digest(), "--yes"]).exits(0);
    assert_eq!(planning.console.writes().len(), 4);
}

#[test]
fn over_http_without_sessions_each_token_has_a_draft_of_its_own() {
    const TOKENS: [&str; 2] = ["alice-0123456789-0123456789-0123456789", "bob-0123456789-0123456789-0123456789"];
    let console = console();
    let home = Home::new(&console).env("MCP_UNIFI_WRITES", "preview");
    let [alice, bob] = TOKENS;
    let server = HttpServer::start(&home, &format!("alice:{alice},bob:{bob}"));
    let preview = |token, tool, arguments| server.call(token, tool, arguments)["preview"]["audit_id"].take();
    let draft = |token| json!(pending(&server.call(token, "unifi_get_draft", json!({}))["data"]));

    let network = preview(alice, "unifi_create_vlan", vlan("lab", 60));
    let wlan = preview(alice, "unifi_create_wlan", open_wlan("lab", "lab"));
    assert_eq!(row(&server.call(bob, "unifi_list_networks", json!({}))["data"], "lab"), None);
    assert_eq!(server.call(bob, "unifi_create_wlan", open_wlan("lab", "lab"))["success"], false);
    let same_vlan = preview(bob, "unifi_create_vlan", vlan("shed", 60));
    assert_eq!([draft(alice), draft(bob)], [json!([network, wlan]), json!([same_vlan])]);

    assert_eq!(server.call(bob, "unifi_discard_preview", json!({"audit_id": network}))["success"], false);
    assert_eq!(
        server.call(bob, "unifi_discard_preview", json!({"all": true}))["data"]["discarded"],
        json!([same_vlan])
    );
    assert_eq!([draft(alice), draft(bob)], [json!([network, wlan]), json!([])]);
}
