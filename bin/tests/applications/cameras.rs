//! Protect's two APIs, and changes to its devices.

use serde_json::json;
use simulator::{Effect, Fault};

use super::{assert_holds, camera, column, undoing, with_key, with_password};
use crate::support::{confirmed, console};

#[test]
fn a_key_uses_the_official_api_and_a_password_the_private_one() {
    let console = console();
    for (home, base, host) in [
        (with_key(&console), "/proxy/protect/integration/v1/", json!(null)),
        (with_password(&console), "/proxy/protect/api/", json!("192.168.1.232")),
    ] {
        console.clear_requests();
        let cameras = home.serve().data("protect_list_cameras", json!({}));
        assert_eq!(column(&cameras, "name"), json!(["Front Door", "Driveway", "Back Garden", "Shed"]));
        let driveway = &cameras["items"][1];
        assert_eq!([&driveway["mac"], &driveway["type"]], ["02:00:00:fe:00:02", "UVC G5 PTZ"]);
        assert_eq!(driveway["host"], host);
        assert_eq!(cameras["note"].as_str().is_some_and(|note| note.contains("password")), host.is_null());
        let asked: Vec<_> = console.requests().into_iter().filter(|one| one.path.starts_with("/proxy")).collect();
        assert!(matches!(&asked[..], [only] if only.path == format!("{base}cameras")), "{asked:?}");
    }
}

#[test]
fn what_the_credential_cannot_serve_says_which_it_needs() {
    let console = console();
    let (key, password) = (with_key(&console).serve(), with_password(&console).serve());
    for (tool, arguments) in [
        ("protect_list_events", json!({})),
        ("protect_list_smart_detections", json!({})),
        ("protect_get_event_thumbnail", json!({"event_id": "1"})),
        ("protect_set_camera_recording_mode", json!({"camera_id": "Driveway", "mode": "never"})),
        // Unreadable is not the same as already off.
        ("protect_set_camera_privacy_mode", json!({"camera_id": "Driveway", "enabled": false})),
        ("protect_set_motion_sensitivity", json!({"camera_id": "Driveway", "sensitivity": 10})),
        ("protect_provision_camera", json!({"camera_id": "Driveway", "retention_days": 7})),
        ("protect_update_chime", json!({"chime_id": "Hall Chime", "updates": {"volume": 5}})),
        ("protect_reboot_camera", json!({"camera_id": "Driveway"})),
    ] {
        assert_holds(key.error(tool, arguments), "UNIFI_PROTECT_PASSWORD");
    }
    let preset = json!({"camera_id": "Driveway", "slot": 1});
    assert_holds(password.error("protect_goto_ptz_preset", preset), "UNIFI_PROTECT_API_KEY");

    let log = with_password(&console);
    let stopped =
        log.serve().apply("protect_set_camera_recording_mode", json!({"camera_id": "Driveway", "mode": "never"}));
    let by_key = log.env("UNIFI_USERNAME", "").env("UNIFI_PASSWORD", "").env("UNIFI_API_KEY", console.api_key());
    assert_holds(by_key.serve().error("unifi_undo", undoing(&stopped)), "UNIFI_PROTECT_PASSWORD");
    assert_eq!(console.writes().len(), 1);
}

#[test]
fn protect_may_log_in_while_network_uses_a_key() {
    let console = console();
    let home = with_key(&console).env("UNIFI_PROTECT_USERNAME", console.username());
    let client = home.env("UNIFI_PROTECT_PASSWORD", console.password()).serve();
    assert_eq!(client.data("protect_list_smart_detections", json!({}))["total"], 2);
    let refused = client.call("protect_rename_camera", confirmed(json!({"camera_id": "Shed", "name": "Hut"})));
    assert_holds(&refused["error"], "UNIFI_PASSWORD_WRITES");
    client.apply("unifi_rename_device", json!({"device_id": "Office AP", "name": "Den AP"}));
}

#[test]
fn the_stub_has_both_credentials() {
    let client = crate::support::Home::empty().env("MCP_UNIFI_MODULES_ENABLED", "protect").serve_with(&["--stub"]);
    client.apply("protect_set_camera_privacy_mode", json!({"camera_id": "Shed", "enabled": true}));
    client.apply("protect_goto_ptz_preset", json!({"camera_id": "Driveway", "slot": -1}));
}

#[test]
fn a_burst_of_writes_keeps_within_the_official_rate_limit() {
    let console = console();
    let rename = |name| ("protect_rename_camera", confirmed(json!({"camera_id": name, "name": format!("{name} 2")})));
    let answers = with_key(&console).serve().call_all(["Front Door", "Driveway", "Back Garden", "Shed"].map(rename));
    assert!(answers.iter().all(|answer| answer["data"]["verified"] == true), "{answers:?}");
    assert!(console.requests().len() > 10 && console.writes().len() == 4);
}

#[test]
fn a_read_waits_when_another_client_has_used_the_limit_but_a_write_is_not_sent_again() {
    let console = console();
    let client = with_key(&console).serve();
    console.inject(Fault::on_path("GET", "cameras").does(Effect::Status(429)));
    console.inject(Fault::on_write(1).does(Effect::Status(429)));
    assert_holds(client.error("protect_rename_camera", confirmed(json!({"camera_id": "Shed", "name": "Hut"}))), "429");
    assert_eq!(console.writes().len(), 1);
}

#[test]
fn only_what_changes_is_sent() {
    let console = console();
    let (key, password) = (with_key(&console).serve(), with_password(&console).serve());
    key.apply(
        "protect_update_camera",
        json!({"camera_id": "Shed", "updates": {"ledSettings.isEnabled": false, "micVolume": 100}}),
    );
    key.apply("protect_update_light", json!({"light_id": "Driveway Light", "updates": {"isLightForceEnabled": true}}));
    password.apply(
        "protect_update_light",
        json!({"light_id": "Driveway Light", "updates": {"isLightForceEnabled": false}}),
    );
    let mode =
        password.apply("protect_set_camera_recording_mode", json!({"camera_id": "Back Garden", "mode": "always"}));
    assert_holds(&mode["warnings"], "global");
    assert_eq!(
        console.writes().into_iter().map(|write| write.body).collect::<Vec<_>>(),
        [
            json!({"ledSettings": {"isEnabled": false}}),
            json!({"isLightForceEnabled": true}),
            json!({"lightOnSettings": {"isLedForceOn": false}}),
            json!({"useGlobal": false}),
        ]
    );
}

#[test]
fn what_a_camera_cannot_do_fails_in_the_preview() {
    let console = console();
    let client = with_key(&console).serve();
    let update = |updates| client.error("protect_update_camera", json!({"camera_id": "Driveway", "updates": updates}));
    assert_holds(update(json!({"smartDetectSettings": {"objectTypes": ["package"]}})), "does not offer 'package'");
    assert_holds(update(json!({"videoMode": "sport"})), "highFps");
    assert_holds(update(json!({"isMicEnabled": false})), "no field `isMicEnabled`");
    assert_holds(client.error("protect_goto_ptz_preset", json!({"camera_id": "Back Garden", "slot": 0})), "cannot pan");
    let found = client.data("unifi_find_tools", json!({"query": "disable microphone permanently"}));
    assert!(!found.to_string().contains("permanent"), "{found}");
}

#[test]
fn only_a_password_mutes_a_microphone() {
    let console = console();
    let (key, password) = (with_key(&console).serve(), with_password(&console).serve());
    let volume = |volume| json!({"camera_id": "Driveway", "updates": {"micVolume": volume}});
    assert_holds(key.error("protect_update_camera", volume(0)), "`micVolume` of 0 needs Protect's private API");
    password.apply("protect_update_camera", volume(0));

    // A camera that is muted already can still be changed.
    key.apply("protect_update_camera", json!({"camera_id": "Driveway", "updates": {"micVolume": 0, "name": "Lane"}}));
    let unmuted = key.apply("protect_update_camera", json!({"camera_id": "Lane", "updates": {"micVolume": 1}}));
    assert_holds(&unmuted["warnings"], "only with a password login");
}

#[test]
fn every_night_vision_mode_can_be_set() {
    let console = console();
    let client = with_password(&console).serve();
    for mode in ["on", "off", "autoFilterOnly", "custom", "customFilterOnly", "manual", "auto"] {
        client.apply("protect_update_camera", json!({"camera_id": "Shed", "updates": {"ispSettings.irLedMode": mode}}));
        assert_eq!(camera(&console, "Shed")["ispSettings"]["irLedMode"], mode);
    }
}

#[test]
fn each_motion_zone_gets_its_own_sensitivity_back() {
    let console = console();
    let zone = |id, level| json!({"id": id, "name": "Zone", "color": "#fff", "points": [[0, 0], [1, 1], [0, 1]], "sensitivity": level, "isTriggerLightEnabled": true});
    console.edit("cameras", "Driveway", json!({"motionZones": [zone(1, 20), zone(4, 90)]}));
    let client = with_password(&console).serve();
    let applied = client.apply("protect_set_motion_sensitivity", json!({"camera_id": "Driveway", "sensitivity": 0}));
    assert_eq!(camera(&console, "Driveway")["motionZones"], json!([zone(1, 0), zone(4, 0)]));
    client.apply("unifi_undo", undoing(&applied));
    assert_eq!(camera(&console, "Driveway")["motionZones"], json!([zone(1, 20), zone(4, 90)]));
}

#[test]
fn provisioning_rolls_back_from_any_step() {
    let console = console();
    let (client, before) = (with_password(&console).serve(), console.configuration());
    let arguments = confirmed(json!({
        "camera_id": "Back Garden", "recording_mode": "detections", "sensitivity": 70, "retention_days": 14, "privacy_enabled": true,
    }));
    let steps = ["sensitivity", "recording", "privacy", "retention"];
    for failing in 1..steps.len() {
        for effect in [Effect::Refuse, Effect::Ignore] {
            console.inject(Fault::on_write(failing + 1).does(effect));
            let answer = client.call("protect_provision_camera", arguments.clone());
            assert_eq!([&answer["outcome"], &answer["rolled_back"]], [&json!("rolled_back"), &json!(steps[..failing])]);
            assert_eq!(console.configuration(), before);
        }
    }
    client.apply("protect_provision_camera", arguments.clone());
    assert_eq!(camera(&console, "Back Garden")["recordingSettings"]["retentionDurationMs"], 14 * 86_400_000);
    assert_eq!(client.data("protect_provision_camera", arguments)["outcome"], "unchanged");
}
