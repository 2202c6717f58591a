//! Protect's devices, under the private API's field names. The official API shows a part of them.

use crate::{Field as F, Kind, KindSpec, Lifecycle, Module, Storage, Ty};

const MAC: F = F::new("mac", Ty::Mac).read_only().brief();
const NAME: F = F::new("name", Ty::Text(128)).brief();
const STATE: F = F::text("state").read_only().brief();
const MODEL: F = F::text("type").read_only().brief().needs_password();
const HOST: F = F::text("host").read_only().brief().needs_password();
const FIRMWARE: F = F::text("firmwareVersion").read_only().brief().needs_password();

const PERCENT: Ty = Ty::Int(0, 100);
const WORDS: Ty = Ty::List(&Ty::Text(64));
const CAMERA_REF: Ty = Ty::Ref(Kind::Camera);
const RECORDING_MODE: Ty = Ty::Choice(&["always", "never", "detections", "schedule", "adaptive"]);
const NIGHT_VISION: &[&str] = &["auto", "on", "off", "autoFilterOnly", "custom", "customFilterOnly", "manual"];
const DAY_MS: i64 = 86_400_000;

const ZONE: Ty = Ty::Keyed(&[
    F::int("id"),
    F::text("name"),
    F::text("color"),
    F::new("points", Ty::Json),
    F::new("sensitivity", PERCENT),
]);

const BEFORE_PRIVACY: Ty =
    Ty::Object(&[F::new("mode", RECORDING_MODE), F::new("micVolume", PERCENT), F::flag("useGlobal")]);

const fn device(label: &'static str, path: &'static str, id_argument: &'static str, fields: &'static [F]) -> KindSpec {
    KindSpec {
        module: Module::Protect,
        lifecycle: Lifecycle::Given,
        id: "id",
        key: "mac",
        fields,
        ..KindSpec::named(label, Storage::Protect(path), id_argument)
    }
}

pub static CAMERA: KindSpec = device(
    "camera",
    "cameras",
    "camera_id",
    &[
        MAC,
        NAME,
        STATE,
        // The official API has it from Protect 7.2.84.
        F::text("type").read_only().brief(),
        HOST,
        FIRMWARE,
        F::flag("isRecording").read_only().brief().needs_password(),
        F::new("lastMotion", Ty::Time).read_only().brief().needs_password(),
        F::new("lastRing", Ty::Time).read_only().needs_password(),
        F::new("upSince", Ty::Time).read_only().needs_password(),
        F::flag("privacyMode").brief().needs_password(),
        F::new("beforePrivacyMode", BEFORE_PRIVACY).absent("null").implied().needs_password(),
        F::new("recordingSettings.mode", RECORDING_MODE).brief().needs_password().rests_on(&["privacyMode"]),
        F::new("recordingSettings.retentionDurationMs", Ty::Int(DAY_MS, 3650 * DAY_MS)).absent("null").needs_password(),
        F::flag("useGlobal").brief().needs_password().rests_on(&["privacyMode"]),
        F::flag("isMicEnabled").read_only(),
        F::new("micVolume", PERCENT).rests_on(&["privacyMode"]),
        F::new("smartDetectSettings.objectTypes", WORDS),
        F::new("smartDetectSettings.audioTypes", WORDS),
        F::flag("ledSettings.isEnabled"),
        F::flag("ledSettings.welcomeLed"),
        F::flag("ledSettings.floodLed"),
        F::flag("osdSettings.isNameEnabled"),
        F::flag("osdSettings.isDateEnabled"),
        F::flag("osdSettings.isLogoEnabled"),
        F::flag("osdSettings.isDebugEnabled"),
        F::new("videoMode", Ty::Text(64)).absent("default"),
        F::choice("hdrType", &["auto", "on", "off"]).needs_api_key(),
        F::choice("ispSettings.irLedMode", NIGHT_VISION).needs_password(),
        F::new("motionZones", ZONE).needs_password(),
        F::new("privacyZones", ZONE).needs_password(),
        F::new("featureFlags.smartDetectTypes", WORDS).read_only(),
        F::new("featureFlags.smartDetectAudioTypes", WORDS).read_only(),
        F::new("featureFlags.videoModes", WORDS).read_only(),
        F::flag("featureFlags.supportFullHdSnapshot").read_only(),
        F::flag("featureFlags.hasPrivacyMask").read_only(),
        F::flag("featureFlags.isPtz").read_only(),
    ],
);

pub static LIGHT: KindSpec = device(
    "light",
    "lights",
    "light_id",
    &[
        MAC,
        NAME,
        STATE,
        MODEL,
        HOST,
        FIRMWARE,
        F::flag("isLightOn").read_only().brief(),
        F::flag("isDark").read_only().brief(),
        F::new("lastMotion", Ty::Time).read_only().brief(),
        F::new("camera", CAMERA_REF).read_only().brief(),
        F::flag("isLightForceEnabled").brief(),
        F::choice("lightModeSettings.mode", &["motion", "always", "off"]).brief(),
        F::choice("lightModeSettings.enableAt", &["fulltime", "dark"]).brief(),
        F::new("lightDeviceSettings.ledLevel", Ty::Int(1, 6)).brief(),
        F::new("lightDeviceSettings.pirSensitivity", PERCENT).brief(),
        F::new("lightDeviceSettings.pirDuration", Ty::Int(0, 900_000)).brief().about("Milliseconds"),
        F::flag("lightDeviceSettings.isIndicatorEnabled").brief(),
    ],
);

pub static SENSOR: KindSpec = device(
    "sensor",
    "sensors",
    "sensor_id",
    &[
        MAC,
        NAME,
        STATE,
        MODEL,
        FIRMWARE,
        F::text("mountType").read_only().brief(),
        F::flag("isOpened").read_only().brief(),
        F::new("openStatusChangedAt", Ty::Time).read_only().brief(),
        F::flag("isMotionDetected").read_only().brief(),
        F::new("motionDetectedAt", Ty::Time).read_only().brief(),
        F::int("batteryStatus.percentage").read_only().brief(),
        F::flag("batteryStatus.isLow").read_only().brief(),
        F::number("temperature").from("stats.temperature.value").read_only().brief(),
        F::number("humidity").from("stats.humidity.value").read_only().brief(),
        F::number("light").from("stats.light.value").read_only().brief(),
    ],
);

const RING: Ty = Ty::Object(&[
    F::new("cameraId", CAMERA_REF).required(),
    F::new("repeatTimes", Ty::Int(1, 10)).required(),
    F::text("ringtoneId").required(),
    F::new("volume", PERCENT).required(),
]);

pub static CHIME: KindSpec = device(
    "chime",
    "chimes",
    "chime_id",
    &[
        MAC,
        NAME,
        STATE,
        MODEL,
        HOST,
        FIRMWARE,
        F::new("lastRing", Ty::Time).read_only().brief().needs_password(),
        F::new("volume", PERCENT).brief().needs_password(),
        F::new("cameraIds", Ty::List(&CAMERA_REF)).brief(),
        F::new("ringSettings", Ty::List(&RING)).brief(),
    ],
);
