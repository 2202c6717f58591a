//! Pictures and events.

use serde_json::json;
use simulator::{Effect, Fault};

use super::{assert_holds, camera, column, with_key, with_password};
use crate::support::{answer_in, console};

/// How every JPEG starts, in base64.
const JPEG: &str = "/9j/";

#[test]
fn a_snapshot_is_an_image_and_the_log_says_only_who_looked_at_which_camera() {
    let console = console();
    for home in [with_key(&console), with_password(&console)] {
        let client = home.clone().env("RUST_LOG", "trace").serve();
        let response = client.start("protect_get_snapshot", json!({"camera_id": "Driveway"})).response();
        let image = &response["result"]["content"][1];
        assert_eq!([&image["type"], &image["mimeType"]], ["image", "image/jpeg"]);
        assert!(image["data"].as_str().unwrap().starts_with(JPEG));
        assert_eq!(answer_in(&response)["data"]["name"], "Driveway");
        let record = home.last_record();
        assert_eq!([&record["tool"], &record["client_id"]], ["protect_get_snapshot", "test"]);
        assert_eq!(record["result_shape"]["ids"], json!([camera(&console, "Driveway")["id"]]));
        assert!(!home.log_text().contains(JPEG) && !client.stderr().contains(JPEG));

        assert_holds(client.error("protect_get_snapshot", json!({"camera_id": "Shed"})), "not connected");
        console.inject(Fault::on_path("GET", "snapshot").does(Effect::Body("{}".into())));
        assert_holds(client.error("protect_get_snapshot", json!({"camera_id": "Driveway"})), "not a picture");
    }
}

#[test]
fn events_are_filtered_by_time_type_and_camera() {
    let console = console();
    let client = with_password(&console).serve();
    let types = |arguments| column(&client.data("protect_list_events", arguments), "type");
    assert_eq!(types(json!({"since": "1h"})), json!(["motion", "motion", "ring", "smartDetectZone"]));
    assert_eq!(types(json!({"since": "7d", "until": "1d"})), json!(["disconnect", "smartDetectZone"]));
    assert_eq!(types(json!({"camera_id": "Driveway", "types": ["MOTION", "ring"]})), json!(["motion"]));
    assert_eq!(types(json!({"limit": 1, "offset": 2})), json!(["ring"]));
    let people = client.data("protect_list_smart_detections", json!({"types": ["Person"]}));
    assert_eq!(json!([column(&people, "camera"), column(&people, "score")]), json!([["Front Door"], [93]]));
}

#[test]
fn a_thumbnail_is_logged_with_its_camera_and_needs_an_event_that_has_ended() {
    let console = console();
    let home = with_password(&console);
    let client = home.serve();
    let ids = column(&client.data("protect_list_events", json!({"types": ["motion"]})), "id");
    client.data("protect_get_event_thumbnail", json!({"event_id": format!("e-{}", ids[1].as_str().unwrap())}));
    assert_eq!(home.last_record()["result_shape"]["ids"], json!([ids[1], camera(&console, "Driveway")["id"]]));
    assert_holds(client.error("protect_get_event_thumbnail", json!({"event_id": ids[0]})), "still running");
    assert_holds(client.error("protect_get_event_thumbnail", json!({"event_id": "../nvr"})), "there is no event");
}

#[test]
fn no_answer_holds_a_stream_alias() {
    let console = console();
    let client = with_password(&console).serve();
    let answers = client.call_all([
        ("protect_list_cameras", json!({})),
        ("protect_get_camera", json!({"camera_id": "Driveway"})),
        ("protect_rename_camera", json!({"camera_id": "Driveway", "name": "Drive", "confirm": true})),
    ]);
    let alias = camera(&console, "Drive")["channels"][0]["rtspAlias"].take();
    assert!(answers.iter().all(|answer| answer["success"] == true));
    assert!(!json!(answers).to_string().contains(alias.as_str().unwrap()));
}
