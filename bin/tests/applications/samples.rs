//! Answers captured from real Protect consoles come through with the right values.

use std::{fs, path::Path};

use serde_json::{Value, json};
use simulator::{Contents, Options, Simulator};

use super::{assert_holds, column, with_password};
use crate::support::{Client, console_with, differences};

fn sample(name: &str) -> Option<Value> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/unifi-api/samples").join(name);
    let text = fs::read_to_string(path).inspect_err(|_| eprintln!("note: the sample {name} is absent")).ok()?;
    Some(serde_json::from_str(&text).unwrap())
}

/// A console that holds the captured objects and nothing else.
fn captured() -> Option<(Simulator, Client)> {
    let console = console_with(Options { contents: Contents::Empty, ..Options::default() });
    let bootstrap = sample("protect-bootstrap.excerpt.json")?;
    console.remove("nvr", "Console");
    for (collection, rows) in [
        ("nvr", json!([bootstrap["nvr"]])),
        ("cameras", json!([sample("protect-cameras-id.single.json")?])),
        ("cameras", bootstrap["cameras"].clone()),
        ("lights", sample("protect-lights.one.json")?),
        ("sensors", sample("protect-sensors.one.json")?),
        ("chimes", sample("protect-chimes.one.json")?),
        ("events", sample("protect-events.common.json")?),
    ] {
        rows.as_array().unwrap().iter().for_each(|row| drop(console.insert(collection, row.clone())));
    }
    let client = with_password(&console).serve();
    Some((console, client))
}

/// Asserts that the object has these members, among others.
#[track_caller]
fn assert_has(found: &Value, wanted: Value) {
    let kept = wanted.as_object().unwrap().keys().map(|name| (name.clone(), found[name].clone()));
    assert_eq!(differences(&wanted, &Value::Object(kept.collect())), [""; 0]);
}

#[test]
fn cameras() {
    let Some((_console, client)) = captured() else { return };
    let list = client.data("protect_list_cameras", json!({}));
    let states = json!(["CONNECTED", "DISCONNECTED", "DISCONNECTED", "DISCONNECTED", "CONNECTED"]);
    assert_eq!(column(&list, "state"), states);
    let camera = client.data("protect_get_camera", json!({"camera_id": "33-1a-fa-68-be-00"}));
    let wanted = json!({
        "id": "1c9a2db4df6efda47a3509be", "mac": "33:1a:fa:68:be:00", "name": "Oxnjk Ajfq", "type": "UVC G4 Doorbell Pro",
        "host": "192.168.10.22", "firmwareVersion": "4.48.16", "isRecording": true, "lastMotion": "2022-01-24T20:23:36.121Z",
        "privacyMode": false, "micVolume": 100, "recordingSettings": {"mode": "always", "retentionDurationMs": null},
        "smartDetectSettings": {"objectTypes": ["person", "vehicle"], "audioTypes": null},
    });
    assert_has(&camera, wanted);
    assert_eq!(camera["motionZones"][0]["sensitivity"], 50);
    assert!(!json!([list, camera]).to_string().contains("bVFsZBWTKrCRgZKO"), "a stream alias came through");
}

#[test]
fn lights_sensors_chimes_and_the_recorder() {
    let Some((_console, client)) = captured() else { return };
    let first = |tool| client.data(tool, json!({}))["items"][0].take();
    let light = json!({
        "mac": "53:4d:8b:00:1b:14", "isLightForceEnabled": false, "lightModeSettings": {"mode": "off", "enableAt": "fulltime"},
        "lightDeviceSettings": {"ledLevel": 6, "pirSensitivity": 46, "pirDuration": 120_000, "isIndicatorEnabled": false},
    });
    assert_has(&first("protect_list_lights"), light);
    assert_holds(&client.data("protect_list_lights", json!({}))["names"], "Oxnjk Ajfq");
    let sensor = json!({
        "mountType": "door", "isOpened": true, "openStatusChangedAt": "2022-01-24T20:23:18.932Z",
        "batteryStatus": {"percentage": 80, "isLow": false}, "temperature": 16.95, "humidity": 29, "light": 20,
    });
    assert_has(&first("protect_list_sensors"), sensor);
    assert_has(
        &first("protect_list_chimes"),
        json!({"name": "Xaorvu Tvsv", "volume": 100, "cameraIds": [], "ringSettings": null}),
    );
    let recorder = client.data("protect_get_system_info", json!({}));
    assert_has(
        &recorder,
        json!({"type": "UNVR-PRO", "version": "1.21.0-beta.3", "upSince": "2022-01-16T23:00:07.037Z"}),
    );
    assert_has(
        &recorder["storage"],
        json!({"total_bytes": 31_787_269_955_584_i64, "used_bytes": 16_409_797_038_080_i64}),
    );
    assert_eq!(recorder["storage"]["disks"][2]["healthy"], true);
}

#[test]
fn events() {
    let Some((_console, client)) = captured() else { return };
    let list = |tool, types| client.data(tool, json!({"since": "2022-01-01", "until": "2022-02-01", "types": types}));
    assert_eq!(list("protect_list_events", json!([]))["total"], 33);
    let ring = json!({
        "id": "433e706f29ca680d4101d5ce", "start": "2022-01-24T20:23:23.577Z", "end": "2022-01-24T20:23:24.577Z", "camera": "Oxnjk Ajfq",
    });
    assert_has(&list("protect_list_events", json!(["ring"]))["items"][0], ring);
    assert_holds(column(&list("protect_list_events", json!(["sensorOpened"])), "sensor"), "Zmyjfgs Vbyymv");
    assert_eq!(list("protect_list_smart_detections", json!([]))["total"], 5);
}
