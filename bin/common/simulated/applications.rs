//! Protect's and Access's objects.

use commands::storage::stored_form;
use model::{Fields, Kind, Object, Storage};
use serde_json::{Value, json};
use simulator::Simulator;

/// Adds the object, and returns its id. A Network kind gives nothing. `later` holds the values that it must accept.
pub fn provide(simulator: &Simulator, kind: Kind, fields: &Fields, later: &[(String, Value)]) -> Option<String> {
    let spec = kind.spec();
    let key = fields.get(spec.key).or(fields.get("name"))?.as_str()?;
    let name = fields.get("name").and_then(Value::as_str).unwrap_or(key);
    let stored = |raw: Value| stored_form(&Object::new(kind, raw).with(fields));
    Some(match (spec.storage, kind) {
        (Storage::Protect(collection), _) => {
            let id = simulator.adopt(collection, key);
            let mut device = stored(simulator.object(collection, &id)?);
            if kind == Kind::Camera {
                equip(&mut device, later);
            }
            simulator.edit(collection, &id, device);
            id
        }
        (_, Kind::Door | Kind::DoorLockRule) => {
            let known = simulator.objects("doors").into_iter().find(|door| door["full_name"] == key);
            let new = || simulator.insert("doors", json!({"name": name, "full_name": key, "is_bind_hub": true}));
            let id = known.and_then(|door| door["id"].as_str().map(str::to_owned)).unwrap_or_else(new);
            if let Some(rule) = fields.get("type") {
                simulator.edit("doors", &id, json!({"lock_rule": {"type": rule}}));
            }
            id
        }
        (Storage::Access(collection), Kind::AccessUser) => {
            simulator.insert(collection, stored(json!({"first_name": name, "user_email": key, "status": "ACTIVE"})))
        }
        (Storage::Access(collection), _) => simulator.insert(collection, stored(json!({"name": name}))),
        _ => return None,
    })
}

/// Makes a camera a model that can do whatever the log asks of it, with every zone that the log names.
fn equip(camera: &mut Value, later: &[(String, Value)]) {
    camera["featureFlags"]["isPtz"] = true.into();
    for (path, offered) in [
        ("smartDetectSettings.objectTypes", "smartDetectTypes"),
        ("smartDetectSettings.audioTypes", "smartDetectAudioTypes"),
        ("videoMode", "videoModes"),
    ] {
        let asked = later.iter().filter(|later| later.0 == path);
        let asked = asked.flat_map(|(_, value)| value.as_array().cloned().unwrap_or_else(|| vec![value.clone()]));
        camera["featureFlags"][offered] = asked.collect();
    }
    for zone in camera["motionZones"].as_array_mut().into_iter().flatten().filter(|zone| zone["points"].is_null()) {
        (zone["name"], zone["color"], zone["points"]) =
            (json!("assumed"), json!("#000"), json!([[0, 0], [1, 0], [1, 1]]));
    }
}
