//! Examples of the Protect and Access tools.

use serde_json::json;

use super::example::{Example, example};

pub fn protect() -> Vec<Example> {
    let either = [
        example!(protect_list_cameras {}),
        example!(protect_list_lights {}),
        example!(protect_list_sensors {}),
        example!(protect_list_chimes {}),
        example!(protect_get_system_info {}),
        example!(protect_get_camera {"camera_id": "020000FE0002"}),
        example!(protect_get_snapshot {"camera_id": "Back Garden", "high_quality": true}),
        example!(protect_rename_camera {"camera_id": "Shed", "name": "Workshop"}),
        example!(protect_update_camera {"camera_id": "Front Door", "updates": {
            "micVolume": 20, "ledSettings": {"isEnabled": false}, "smartDetectSettings.objectTypes": ["package"], "videoMode": "highFps",
        }}),
        example!(protect_update_light {"light_id": "Driveway Light", "updates": {"isLightForceEnabled": true, "lightDeviceSettings": {"ledLevel": 6}}}),
        example!(protect_update_chime {"chime_id": "Hall Chime", "updates": {
            "cameraIds": ["Driveway"], "ringSettings": [{"cameraId": "Driveway", "repeatTimes": 2, "ringtoneId": "default", "volume": 10}],
        }}),
    ];
    let by_password = [
        example!(protect_list_events {"since": "7d", "camera_id": "Driveway"}),
        example!(protect_list_smart_detections {"types": ["person"]}),
        example!(protect_get_event_thumbnail {"event_id": "@/items/0/id"})
            .after("protect_list_events", json!({"types": ["ring"]})),
        example!(protect_set_camera_recording_mode {"camera_id": "Back Garden", "mode": "detections"}),
        example!(protect_set_camera_privacy_mode {"camera_id": "Driveway", "enabled": true}),
        example!(protect_set_camera_privacy_mode {"camera_id": "Back Garden", "enabled": false})
            .after("protect_set_camera_privacy_mode", json!({"camera_id": "Back Garden", "enabled": true})),
        example!(protect_set_motion_sensitivity {"camera_id": "Driveway", "sensitivity": 80}),
        example!(protect_provision_camera {
            "camera_id": "Back Garden", "recording_mode": "detections", "sensitivity": 70, "retention_days": 14, "privacy_enabled": true
        }),
        example!(protect_reboot_camera {"camera_id": "Driveway"}),
    ];
    let by_key = [
        example!(protect_goto_ptz_preset {"camera_id": "Driveway", "slot": 0}),
        example!(protect_update_camera {"camera_id": "Driveway", "updates": {"hdrType": "off"}}),
    ];
    let logged_in = either.clone().into_iter().chain(by_password).map(Example::with_password);
    logged_in.chain(either).chain(by_key).collect()
}

pub fn access() -> Vec<Example> {
    vec![
        example!(access_get_door {"door_id": "Home - Ground - Side Gate"}),
        example!(access_list_events {"topic": "all"}),
        example!(access_set_door_lock_rule {"door_id": "Front Door", "type": "keep_lock"}),
        example!(access_set_user_status {"user_id": "gardener@home.example", "status": "deactivated"}),
        example!(access_set_user_policies {"user_id": "Lodger Three", "policy_ids": ["Garden Only"]}),
        example!(access_set_user_policies {"user_id": "Resident One", "policy_ids": []}),
        example!(access_create_visitor {
            "first_name": "Courier", "last_name": "Five", "start_time": "2033-05-18T09:00:00+02:00", "end_time": 2_000_100_000,
            "door_ids": ["Side Gate"], "door_group_ids": ["Outside Doors"],
        }),
        example!(access_delete_visitor {"visitor_id": "Plumber Four"}),
        example!(access_unlock_door {"door_id": "Front Door"}),
    ]
}
