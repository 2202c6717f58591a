//! Replay, snapshots and undo between consoles whose ids differ.

use serde_json::{Value, json};
use simulator::{Contents, Options, Simulator};

use super::{camera, with_key, with_password};
use crate::support::{Home, Output, console, console_with, differences};

fn factory() -> Simulator {
    console_with(Options { contents: Contents::Factory, ..Options::default() })
}

/// Replays the source's whole log from the target's home.
fn replay(source: &Home, target: &Home, flags: &[&str]) -> Output {
    let log = source.log_path();
    target.replay(&[&[log.to_str().unwrap(), "--controller", "default", "--yes"], flags].concat())
}

#[track_caller]
fn assert_alike(source: &Simulator, target: &Simulator, collections: &[&str]) {
    let (source, target) = (source.portable_configuration(), target.portable_configuration());
    for collection in collections {
        assert_eq!(differences(&source[collection], &target[collection]), [""; 0], "{collection}");
    }
}

const DEVICES: &[&str] = &["cameras", "lights", "sensors", "chimes"];

#[test]
fn renames_and_settings_move_by_mac_with_either_credential() {
    for home_of in [with_key, with_password] {
        let (source, target) = (factory(), factory());
        let (from, to) = (home_of(&source), home_of(&target));
        let client = from.serve();
        client.apply("protect_rename_camera", json!({"camera_id": "020000FE0002", "name": "Gate"}));
        client
            .apply("protect_update_camera", json!({"camera_id": "Gate", "updates": {"micVolume": 5, "name": "Lane"}}));
        client.apply(
            "protect_update_chime",
            json!({"chime_id": "02:00:00:fe:00:31", "updates": {"cameraIds": ["Lane"]}}),
        );

        replay(&from, &to, &[]).exits(0);
        assert_ne!(camera(&source, "Lane")["id"], camera(&target, "Lane")["id"]);
        assert_alike(&source, &target, DEVICES);
        target.clear_requests();
        replay(&from, &to, &[]).exits(0);
        assert_eq!(target.writes(), []);
    }
}

#[test]
fn privacy_mode_moves_without_touching_the_targets_zones_and_needs_a_password_there() {
    let (source, target) = (console(), console());
    target.edit("cameras", "Driveway", json!({"privacyZones": []}));
    let (from, to, before) = (with_password(&source), with_password(&target), target.configuration());
    let provision = json!({"camera_id": "Driveway", "sensitivity": 9, "retention_days": 3, "privacy_enabled": true});
    from.serve().apply("protect_provision_camera", provision);

    replay(&from, &with_key(&target), &[]).exits(1).says("UNIFI_PROTECT_PASSWORD");
    assert_eq!(target.writes(), []);
    replay(&from, &to, &[]).exits(0);
    let moved = to.serve().data("protect_get_camera", json!({"camera_id": "Driveway"}));
    let settings = json!([moved["privacyMode"], moved["privacyZones"], moved["motionZones"][0]["sensitivity"]]);
    assert_eq!(settings, json!([true, [], 9]));
    target.clear_requests();
    replay(&from, &to, &[]).exits(0);
    assert_eq!(target.writes(), []);
    to.replay(&["undo", "--tool", "protect_provision_camera", "--apply", "--yes"]).exits(0);
    assert_eq!(differences(&before, &target.configuration()), [""; 0]);
}

#[test]
fn people_move_by_address_and_their_doors_and_policies_by_name() {
    let (source, target) = (console(), console());
    let (from, to) = (with_key(&source), with_key(&target));
    let client = from.serve();
    client.apply("access_set_user_policies", json!({"user_id": "Gardener Two", "policy_ids": ["Household"]}));
    client.apply("access_set_user_status", json!({"user_id": "Resident One", "status": "DEACTIVATED"}));
    client.apply("access_set_door_lock_rule", json!({"door_id": "Side Gate", "type": "keep_lock"}));
    client.apply("access_delete_visitor", json!({"visitor_id": "Plumber Four"}));
    let visit = json!({
        "first_name": "Courier", "last_name": "Five", "start_time": 2_000_000_000, "end_time": 2_000_003_600,
        "door_ids": ["Side Gate"], "pin_code": "739142",
    });
    client.apply("access_create_visitor", visit);

    replay(&from, &to, &[]).exits(1).says("visitor/Courier Five");
    assert_eq!(target.writes(), []);
    to.write("secrets.toml", r#""visitor/Courier Five" = "739142""#);
    replay(&from, &to, &["--secrets", "secrets.toml"]).exits(0);
    assert_alike(&source, &target, &["users", "visitors", "doors"]);
    assert!(target.writes().iter().any(|write| write.body == json!({"pin_code": "739142"})));
    target.clear_requests();
    replay(&from, &to, &["--secrets", "secrets.toml"]).exits(0);
    assert_eq!(target.writes(), []);
}

#[test]
fn a_key_does_not_take_privacy_mode_for_off() {
    let (source, target) = (console(), console());
    let privacy = |enabled| json!({"camera_id": "Driveway", "enabled": enabled});
    for console in [&source, &target] {
        with_password(console).serve().apply("protect_set_camera_privacy_mode", privacy(true));
    }
    let from = with_password(&source);
    from.serve().apply("protect_set_camera_privacy_mode", privacy(false));
    target.clear_requests();
    replay(&from, &with_key(&target), &[]).exits(1).says("UNIFI_PROTECT_PASSWORD");
    replay(&from, &with_key(&target), &["--skip-missing"]).exits(0).says("left out");
    assert_eq!(target.writes(), []);
}

#[test]
fn a_snapshot_taken_with_a_key_unsets_nothing_that_it_could_not_read() {
    let console = console();
    let home = with_password(&console).env("MCP_UNIFI_MODULES_ENABLED", "protect");
    home.serve().apply("protect_set_camera_privacy_mode", json!({"camera_id": "Driveway", "enabled": true}));
    let snapshot = with_key(&console).env("MCP_UNIFI_MODULES_ENABLED", "protect").replay(&["snapshot"]);
    home.write("snapshot.jsonl", snapshot.exits(0).says("cannot read of a camera: privacyMode").stdout);
    console.clear_requests();
    home.replay(&["snapshot.jsonl", "--skip-missing", "--force", "--yes"]).exits(0);
    assert_eq!(console.writes(), []);
}

#[test]
fn a_log_and_a_snapshot_replay_on_a_stub() {
    let console = console();
    let zone = json!({"id": 7, "name": "Path", "color": "#fff", "points": [[0, 0], [1, 1], [0, 1]], "sensitivity": 5});
    console.edit("cameras", "Driveway", json!({"motionZones": [zone]}));
    let privacy = |enabled| json!({"camera_id": "Shed", "enabled": enabled});
    with_password(&console).serve().apply("protect_set_camera_privacy_mode", privacy(true));
    let home = with_password(&console).env("MCP_UNIFI_MODULES_ENABLED", "protect,access");
    let calls = [
        ("protect_set_camera_privacy_mode", privacy(false)),
        ("protect_set_motion_sensitivity", json!({"camera_id": "Driveway", "sensitivity": 70})),
        (
            "protect_update_camera",
            json!({"camera_id": "Front Door", "updates": {"smartDetectSettings.objectTypes": ["package"]}}),
        ),
        ("protect_update_light", json!({"light_id": "Driveway Light", "updates": {"isLightForceEnabled": true}})),
        ("protect_update_chime", json!({"chime_id": "Hall Chime", "updates": {"cameraIds": ["Shed"]}})),
        ("access_set_user_policies", json!({"user_id": "Lodger Three", "policy_ids": ["Household"]})),
        ("access_set_door_lock_rule", json!({"door_id": "Side Gate", "type": "keep_lock"})),
        ("access_unlock_door", json!({"door_id": "Side Gate"})),
        ("access_delete_visitor", json!({"visitor_id": "Plumber Four"})),
        (
            "access_create_visitor",
            json!({
                "first_name": "A", "last_name": "B", "start_time": 2_000_000_000, "end_time": 2_000_003_600,
                "door_group_ids": ["Home"], "pin_code": "739142",
            }),
        ),
    ];
    let client = home.serve();
    calls.iter().for_each(|(tool, arguments)| drop(client.apply(tool, arguments.clone())));
    let snapshot = home.write("snapshot.jsonl", home.replay(&["snapshot"]).exits(0).stdout);

    let elsewhere = Home::empty();
    elsewhere.replay(&[home.log_path().to_str().unwrap(), "--stub", "--actions", "--yes"]).exits(0);
    let applied = elsewhere.done().into_iter().filter(|record| record["outcome"] == "applied");
    assert_eq!(applied.map(|mut record| record["tool"].take()).collect::<Vec<_>>(), calls.map(|(tool, _)| tool));
    elsewhere.replay(&[snapshot.to_str().unwrap(), "--stub", "--yes"]).exits(0);
}

fn bodies(console: &Simulator) -> Value {
    let writes = console.writes().into_iter().map(|write| write.body).collect();
    console.clear_requests();
    writes
}

#[test]
fn replay_opens_a_door_only_when_asked() {
    let source = console();
    let from = with_key(&source);
    let client = from.serve();
    client.apply("access_unlock_door", json!({"door_id": "Front Door"}));
    client.apply("access_set_door_lock_rule", json!({"door_id": "Side Gate", "type": "keep_unlock"}));
    // A call that changed nothing is logged without changes, and planned afresh on the target.
    let again = json!({"door_id": "Side Gate", "type": "keep_unlock", "confirm": true});
    assert_eq!(client.data("access_set_door_lock_rule", again)["outcome"], "unchanged");
    let held_open = json!({"door_id": "Front Door", "type": "custom", "interval": 5});
    client.apply("unifi_batch", json!({"commands": [{"tool": "access_set_door_lock_rule", "arguments": held_open}]}));
    let (unlock, keep, custom) = (json!({}), json!({"type": "keep_unlock"}), json!({"type": "custom", "interval": 5}));
    for (flags, sent) in [
        (&["--apply", "--force"][..], json!([])),
        (&["--kind", "door"], json!([])),
        (&["--tool", "unifi_batch"], json!([])),
        (&["--tool", "access_unlock_door"], json!([unlock])),
        (&["--tool", "access_set_door_lock_rule"], json!([keep])),
        (&["--actions"], json!([unlock, keep, custom])),
    ] {
        let target = console();
        replay(&from, &with_key(&target), flags).exits(0);
        assert_eq!(bodies(&target), sent, "{flags:?}");
    }
}

#[test]
fn the_undo_command_opens_a_door_only_when_asked() {
    let console = console();
    with_key(&console)
        .serve()
        .apply("access_set_door_lock_rule", json!({"door_id": "Side Gate", "type": "keep_unlock"}));
    let home = with_key(&console);
    home.serve().apply("access_set_door_lock_rule", json!({"door_id": "Side Gate", "type": "keep_lock"}));
    console.clear_requests();
    let undo = ["undo", "--session", "last", "--apply", "--yes"];
    home.replay(&undo);
    assert_eq!(bodies(&console), json!([]));
    home.replay(&[&undo[..], &["--actions"]].concat()).exits(0);
    assert_eq!(bodies(&console), json!([{"type": "keep_unlock"}]));
}

#[test]
fn a_snapshot_restores_cameras_and_people_but_opens_no_door() {
    for home_of in [with_key, with_password] {
        let (source, target) = (console(), console());
        let only_ours = |console| home_of(console).env("MCP_UNIFI_MODULES_ENABLED", "protect,access");
        let (from, to) = (only_ours(&source), only_ours(&target));
        source.edit("doors", "Front Door", json!({"lock_rule": {"type": "keep_unlock"}}));
        target.edit("cameras", "Shed", json!({"name": "Hut", "micVolume": 1}));
        target.edit("chimes", "Hall Chime", json!({"cameraIds": []}));
        target.edit("users", "Resident", json!({"status": "DEACTIVATED", "access_policy_ids": []}));
        target.remove("visitors", "Plumber");

        let snapshot = from.replay(&["snapshot"]).exits(0).stdout;
        assert!(!snapshot.contains("simulated"), "{snapshot}");
        to.write("snapshot.jsonl", snapshot);
        to.replay(&["snapshot.jsonl", "--controller", "default"]).exits(1).says("would lack `pin_code`");
        to.replay(&["snapshot.jsonl", "--controller", "default", "--accept-loss", "--yes"]).exits(0);
        assert_alike(&source, &target, &[DEVICES, &["users"]].concat());
        assert_eq!(target.object("visitors", "Plumber").unwrap()["visitor_company"], "Example Pipes");
        assert!(target.writes().iter().all(|write| !write.path.contains("/doors/")));
    }
}
