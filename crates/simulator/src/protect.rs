//! Protect: the private API, which takes only a login, and the official one, which takes only a key and shows less.

use serde_json::{Value, json};

use crate::json::{Loose, among, now_ms, token, uuid};
use crate::network::history::{during, period};
use crate::schema::rules::{check, rule_for};
use crate::schema::{Api, Collection};
use crate::site::Site;
use crate::wire::{Answer, Refusal, Reply, Request};

const VERSION: &str = "7.3.70";
const OLD_VERSION: &str = "6.1.79";

/// For each collection, the fields that the official API lets one patch, and those that it only shows.
const OFFICIAL: [(&str, &str, &str); 5] = [
    (
        "cameras",
        "name micVolume osdSettings ledSettings lcdMessage videoMode hdrType smartDetectSettings",
        "isMicEnabled activePatrolSlot featureFlags hasPackageCamera",
    ),
    (
        "lights",
        "name isLightForceEnabled lightModeSettings lightDeviceSettings",
        "isLightOn isDark lastMotion isPirMotionDetected camera",
    ),
    ("sensors", "name", "mountType isOpened isMotionDetected batteryStatus stats openStatusChangedAt motionDetectedAt"),
    ("chimes", "name cameraIds ringSettings", ""),
    ("nvr", "", "name doorbellSettings armMode"),
];

fn not_found() -> Refusal {
    Refusal::new(404, "Entity not found")
}

fn existing(site: &Site, collection: &str, id: &str) -> Answer<Value> {
    site.by_id(collection, id).ok_or_else(not_found)
}

fn nvr(site: &Site) -> Answer<Value> {
    site.all("nvr").next().ok_or_else(not_found)
}

pub fn private(site: &mut Site, user_id: &str, request: &Request, path: &[&str]) -> Answer {
    let is_device = |name: &str| among("cameras lights sensors chimes", name);
    match (request.method.as_str(), path) {
        ("GET", ["bootstrap"]) => bootstrap(site, user_id),
        ("GET", ["nvr"]) => nvr(site).map(Reply::json),
        ("PATCH", ["nvr"]) => patch(site, "nvr", nvr(site)?, &request.body).map(Reply::json),
        ("GET", ["keyrings" | "ulp-users"]) => Ok(Reply::json(json!([]))),
        ("GET", ["events"]) => events(site, request),
        ("GET", ["events", id]) => existing(site, "events", id).map(Reply::json),
        // There is no thumbnail until the event has ended.
        ("GET", ["events", id, "thumbnail"]) if !existing(site, "events", id)?["end"].is_null() => Ok(picture()),
        ("GET", [name]) if is_device(name) => Ok(Reply::json(Value::from_iter(site.all(name)))),
        ("GET", [name, id]) if is_device(name) => existing(site, name, id).map(Reply::json),
        ("PATCH", [name, id]) if is_device(name) => {
            patch(site, name, existing(site, name, id)?, &request.body).map(Reply::json)
        }
        ("GET", ["cameras", id, "snapshot" | "recording-snapshot"]) => connected_camera(site, id).map(|_| picture()),
        ("POST", ["cameras", id, "reboot"]) => {
            connected_camera(site, id)?;
            site.patch("cameras", id, json!({"upSince": now_ms(), "uptime": 0}));
            Ok(Reply::empty(200))
        }
        _ => Err(not_found()),
    }
}

pub fn official(site: &mut Site, request: &Request, path: &[&str]) -> Answer {
    let method = request.method.as_str();
    let is_old = site.options.old_protect;
    let version = if is_old { OLD_VERSION } else { VERSION };
    match (method, path) {
        ("GET", ["meta", "info"]) => return Ok(Reply::json(json!({"applicationVersion": version}))),
        ("GET", ["cameras", id, "snapshot"]) => {
            let full_hd = connected_camera(site, id)?["featureFlags"].flag("supportFullHdSnapshot");
            let too_fine = !full_hd && request.query("highQuality").is_some_and(|asked| asked == "true");
            return if too_fine {
                Err(Refusal::bad("The camera has no high quality snapshots"))
            } else {
                Ok(picture())
            };
        }
        ("POST", ["cameras", id, "ptz", "goto", slot]) => {
            let moves = connected_camera(site, id)?["featureFlags"].flag("isPtz");
            let slot: i8 = slot.parse().ok().filter(|_| moves).ok_or(Refusal::bad("The camera has no such preset"))?;
            site.patch("cameras", id, json!({"lastPresetSlot": slot}));
            return Ok(Reply::empty(204));
        }
        _ => {}
    }
    let served = |name: &str| path.first() == Some(&if name == "nvr" { "nvrs" } else { name });
    let &(name, patchable, shown) = OFFICIAL.iter().find(|(name, ..)| served(name)).ok_or_else(not_found)?;
    // The MAC came with 6.2, and a camera's model with 7.2.
    let hardware = match name {
        _ if is_old => "",
        "cameras" => "mac type",
        _ => "mac",
    };
    let view = |mut device: Value| {
        device["isLightForceEnabled"] = device["lightOnSettings"]["isLedForceOn"].clone();
        device.pick(&format!("id modelKey state {hardware} {patchable} {shown}"))
    };
    Ok(Reply::json(match (method, path) {
        ("GET", ["nvrs"]) => view(nvr(site)?),
        ("GET", [_]) => site.all(name).map(view).collect(),
        ("GET", [_, id]) => view(existing(site, name, id)?),
        ("PATCH", [_, id]) => {
            let mut body = request.body.clone();
            if let Some((field, _)) = body.fields().find(|(field, _)| !among(patchable, field)) {
                return Err(
                    Refusal::bad("AJV_PARSE_ERROR").saying(format!("must NOT have additional property {field}"))
                );
            }
            if body["micVolume"] == 0 {
                return Err(Refusal::bad("AJV_PARSE_ERROR").saying("micVolume must be >= 1".to_owned()));
            }
            if let Some(forced) = body.get("isLightForceEnabled") {
                body["lightOnSettings"] = json!({"isLedForceOn": forced});
            }
            view(patch(site, name, existing(site, name, id)?, &body)?)
        }
        _ => return Err(not_found()),
    }))
}

fn connected_camera(site: &Site, id: &str) -> Answer<Value> {
    let camera = existing(site, "cameras", id)?;
    if camera["state"] == "CONNECTED" { Ok(camera) } else { Err(Refusal::new(503, "The camera is offline")) }
}

fn picture() -> Reply {
    Reply::raw("image/jpeg", include_bytes!("../data/snapshot.jpg").as_slice())
}

fn bootstrap(site: &Site, user_id: &str) -> Answer {
    let permissions =
        ["nvr", "camera", "light", "sensor", "chime"].map(|kind| format!("{kind}:create,read,write,delete:*"));
    let mut everything = json!({
        "authUserId": user_id, "accessKey": token(), "lastUpdateId": uuid(), "nvr": nvr(site)?,
        "users": [{"id": user_id, "modelKey": "user", "name": "admin", "allPermissions": permissions}],
        "viewers": [], "liveviews": [], "groups": [], "bridges": [], "doorlocks": [], "aiports": [], "ringtones": [],
    });
    for name in ["cameras", "lights", "sensors", "chimes"] {
        everything[name] = site.all(name).collect();
    }
    Ok(Reply::json(everything))
}

/// Objects merge and arrays are replaced. Fields that cannot be set are dropped without a word.
fn patch(site: &mut Site, name: &str, mut device: Value, body: &Value) -> Answer<Value> {
    let collection = Collection::served_by(Api::Protect, name).ok_or_else(not_found)?;
    check(site, "", collection.fields, body)?;
    for (asked, supported) in [("objectTypes", "smartDetectTypes"), ("audioTypes", "smartDetectAudioTypes")] {
        if !body["smartDetectSettings"]
            .list(asked)
            .iter()
            .all(|kind| device["featureFlags"].list(supported).contains(kind))
        {
            return Err(Refusal::invalid(asked, supported));
        }
    }
    for (field, value) in body.fields().filter(|(field, _)| rule_for(collection.fields, field).is_some()) {
        let mut value = value.clone();
        if let Some(parts) = value.as_object_mut().filter(|_| field != "lcdMessage") {
            parts.retain(|part, _| device[field].has(part));
        }
        device[field].merge_deep(&value);
    }
    if name == "cameras" && !device.flag("useGlobal") {
        device["isRecording"] =
            (device["state"] == "CONNECTED" && device["recordingSettings"]["mode"] != "never").into();
    }
    site.put(name, &device);
    Ok(device)
}

fn events(site: &Site, request: &Request) -> Answer {
    let given = |name: &str| request.query(name).is_some();
    if given("start") != given("end") && !given("limit") {
        return Err(Refusal::bad("start and end go together, unless there is a limit"));
    }
    let [types, detections, cameras] = ["types", "smartDetectTypes", "cameras"].map(|name| request.query_all(name));
    let allows = |wanted: &[String], values: &[Value]| {
        wanted.is_empty() || wanted.iter().any(|one| values.contains(&json!(one)))
    };
    // Without `types`, the time filter is not applied.
    let mut events =
        during(site, "events", "start", if types.is_empty() { 0..=i64::MAX } else { period(request, "start", "end") });
    events.retain(|event| {
        allows(&types, &[event["type"].clone()])
            && allows(&cameras, &[event["camera"].clone()])
            && allows(&detections, event.list("smartDetectTypes"))
    });
    if request.query("orderDirection").is_none_or(|direction| direction != "DESC") {
        events.reverse();
    }
    let page = events
        .into_iter()
        .skip(request.count("offset").unwrap_or(0))
        .take(request.count("limit").unwrap_or(usize::MAX));
    let with_thumbnail = |event: Value| json!({"thumbnail": format!("e-{}", event.id())}).with(event);
    Ok(Reply::json(Value::from_iter(page.map(with_thumbnail))))
}
