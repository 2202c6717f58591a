//! Privacy mode keeps a camera's other zones, and puts back what was there.

use serde_json::{Value, json};

use super::{assert_holds, camera, with_password};
use crate::support::console;

const TOOL: &str = "protect_set_camera_privacy_mode";

fn privacy(name: &str, enabled: bool) -> Value {
    json!({"camera_id": name, "enabled": enabled})
}

#[test]
fn another_process_with_another_log_turns_it_off_exactly() {
    let console = console();
    let before = console.configuration();
    for name in ["Driveway", "Back Garden"] {
        let zones = camera(&console, name)["privacyZones"].as_array().unwrap().clone();
        let client = with_password(&console).serve();
        client.apply(TOOL, privacy(name, true));
        assert_eq!(client.data(TOOL, privacy(name, true))["outcome"], "unchanged");

        let private = camera(&console, name);
        let (added, kept) = private["privacyZones"].as_array().unwrap().split_last().unwrap();
        assert_eq!((kept, &added["points"]), (&zones[..], &json!([[0, 0], [1, 0], [1, 1], [0, 1]])));
        assert_eq!(
            json!([private["micVolume"], private["isRecording"], private["useGlobal"]]),
            json!([0, false, false])
        );

        with_password(&console).serve().apply(TOOL, privacy(name, false));
        assert_eq!(console.configuration(), before);
    }
}

#[test]
fn a_setting_made_meanwhile_waits_until_it_is_off() {
    let console = console();
    let client = with_password(&console).serve();
    client.apply(TOOL, privacy("Driveway", true));
    let applied = client.apply("protect_set_camera_recording_mode", json!({"camera_id": "Driveway", "mode": "always"}));
    assert_holds(&applied["warnings"], "takes effect when");
    assert_eq!(camera(&console, "Driveway")["recordingSettings"]["mode"], "never");
    client.apply(TOOL, privacy("Driveway", false));
    let camera = camera(&console, "Driveway");
    assert_eq!(json!([camera["recordingSettings"]["mode"], camera["micVolume"]]), json!(["always", 60]));
}

#[test]
fn what_someone_changed_on_the_console_meanwhile_stays() {
    let console = console();
    let client = with_password(&console).serve();
    client.apply(TOOL, privacy("Driveway", true));
    let mut zones = camera(&console, "Driveway")["privacyZones"].take();
    zones
        .as_array_mut()
        .unwrap()
        .push(json!({"id": 9, "name": "Road", "color": "#000", "points": [[0, 0], [0.1, 0], [0, 0.1]]}));
    console.edit("cameras", "Driveway", json!({"micVolume": 25, "privacyZones": zones}));
    client.apply(TOOL, privacy("Driveway", false));
    let camera = camera(&console, "Driveway");
    assert_eq!(camera["privacyZones"], json!([zones[0], zones[2]]));
    assert_eq!(json!([camera["recordingSettings"]["mode"], camera["micVolume"]]), json!(["detections", 25]));
}

#[test]
fn a_mask_made_elsewhere_is_neither_removed_nor_passed_off_as_no_mask() {
    let console = console();
    let mask = json!({"id": 1, "name": "Other", "color": "#000", "points": [[0, 0], [1, 0], [1, 1], [0, 1]]});
    console.edit("cameras", "Front Door", json!({"privacyZones": [mask]}));
    assert_holds(with_password(&console).serve().error(TOOL, privacy("Front Door", false)), "made elsewhere");
}
