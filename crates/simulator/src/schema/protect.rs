//! What can be patched on Protect's devices, under the private API's names.

use super::rules::Rule::*;
use super::rules::{Fields, LIST, Rule, TEXT};
use super::{Api, Collection};

const PERCENT: Rule = Int(0, 100);
const DEVICE_NAME: Rule = Nullable(&Text(0, 128));
const RETENTION: Rule = Nullable(&Int(0, i64::MAX));
const ZONES: Rule = List(&Object("id name color points", &[("points", LIST), ("sensitivity", PERCENT)]));

const CAMERA: Fields = &[
    ("name", DEVICE_NAME),
    ("micVolume", PERCENT),
    ("useGlobal hdrMode", Bool),
    ("videoMode", OneOf("default highFps sport slowShutter")),
    ("hdrType", OneOf("auto on off")),
    ("privacyZones motionZones smartDetectZones", ZONES),
    (
        "recordingSettings",
        Object("", &[("mode", OneOf("always never detections schedule adaptive")), ("retentionDurationMs", RETENTION)]),
    ),
    ("smartDetectSettings", Object("", &[("objectTypes audioTypes", List(&TEXT))])),
    ("ledSettings", Object("", &[("isEnabled welcomeLed floodLed", Bool)])),
    ("osdSettings", Object("", &[("isNameEnabled isDateEnabled isLogoEnabled isDebugEnabled", Bool)])),
    ("ispSettings", Object("", &[("irLedMode", OneOf("auto on off autoFilterOnly custom customFilterOnly manual"))])),
    ("lcdMessage", Nullable(&Object("", &[]))),
];

const LIGHT: Fields = &[
    ("name", DEVICE_NAME),
    ("lightOnSettings", Object("", &[("isLedForceOn", Bool)])),
    ("lightModeSettings", Object("", &[("mode", OneOf("motion always off")), ("enableAt", OneOf("fulltime dark"))])),
    (
        "lightDeviceSettings",
        Object(
            "",
            &[
                ("ledLevel", Int(1, 6)),
                ("pirSensitivity", PERCENT),
                ("pirDuration", Int(0, 900_000)),
                ("isIndicatorEnabled", Bool),
            ],
        ),
    ),
];

const CHIME: Fields = &[
    ("name", DEVICE_NAME),
    ("volume", PERCENT),
    ("cameraIds", List(&Id("cameras"))),
    (
        "ringSettings",
        List(&Object(
            "cameraId repeatTimes ringtoneId volume",
            &[("cameraId", Id("cameras")), ("repeatTimes", Int(1, 10)), ("volume", PERCENT)],
        )),
    ),
];

const fn device(name: &'static str, fields: Fields) -> Collection {
    Collection::new(name, Api::Protect, "mac", fields).live_with("mac")
}

pub const COLLECTIONS: &[Collection] = &[
    device("cameras", CAMERA),
    device("lights", LIGHT),
    device("sensors", &[("name", DEVICE_NAME), ("mountType", OneOf("door window garage leak none"))]),
    device("chimes", CHIME),
    device("nvr", &[("name", DEVICE_NAME), ("recordingRetentionDurationMs", RETENTION)]),
    Collection::new("events", Api::Protect, "", &[]),
];
