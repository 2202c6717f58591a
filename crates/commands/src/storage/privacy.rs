//! Privacy mode, for which Protect has no switch. It is one zone over the whole picture, and that zone's name holds
//! the settings to go back to, as in `Privacy mode (always, mic 60, global)`. So any process can turn it off, with no log.

use model::{Object, put};
use serde_json::{Value, json};

const NAME_START: &str = "Privacy mode (";

pub(crate) fn whole_picture() -> Value {
    json!([[0, 0], [1, 0], [1, 1], [0, 1]])
}

/// The settings in a zone's name, if the zone is ours.
fn remembered(zone: &Value) -> Option<Value> {
    let mut before = json!({"useGlobal": false});
    for part in zone["name"].as_str()?.strip_circumfix(NAME_START, ')')?.split_terminator(", ") {
        match (part, part.strip_prefix("mic ")) {
            (_, Some(volume)) => before["micVolume"] = volume.parse::<u8>().ok()?.into(),
            ("global", _) => before["useGlobal"] = true.into(),
            (mode, _) => before["mode"] = mode.into(),
        }
    }
    (zone["points"] == whole_picture()).then_some(before)
}

/// Takes our zone out of a camera's own, and shows it as `privacyMode` and `beforePrivacyMode`.
pub(super) fn lift(camera: &mut Value) {
    let Some(zones) = camera.get_mut("privacyZones").and_then(Value::as_array_mut) else { return };
    let before = zones.iter().find_map(remembered);
    zones.retain(|zone| remembered(zone).is_none());
    put(camera, "privacyMode", Some(before.is_some().into()));
    put(camera, "beforePrivacyMode", before);
}

/// The zones that the console must hold for the camera to be like this.
pub(super) fn zones(camera: &Object) -> Value {
    let mut zones = camera.raw()["privacyZones"].as_array().cloned().unwrap_or_default();
    if camera.has("privacyMode", true) {
        let before = camera.get("beforePrivacyMode");
        let parts = [
            before["mode"].as_str().map(str::to_owned),
            before["micVolume"].as_i64().map(|volume| format!("mic {volume}")),
            (before["useGlobal"] == true).then(|| "global".into()),
        ];
        let name = format!("{NAME_START}{})", parts.into_iter().flatten().collect::<Vec<_>>().join(", "));
        let id = zones.iter().filter_map(|zone| zone["id"].as_i64()).max().unwrap_or(0).saturating_add(1);
        zones.push(json!({"id": id, "name": name, "color": "#586CED", "points": whole_picture()}));
    }
    zones.into()
}
