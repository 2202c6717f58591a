//! Access's developer API: its pages, and its objects in the form that their kinds describe.

use controller::{Api, Request};
use model::{Change, Kind, Object, Op, SCRUBBED, Timestamp, Ty, put};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Result, Site, error::refuse};

const PAGE_SIZE: usize = 200;
const MAX_OBJECTS: usize = 100_000;

/// Access lists doors and groups together, as `resources`. Apart, each id's kind is known.
const RESOURCES: [(&str, &str); 2] = [("door_ids", "door"), ("door_group_ids", "door_group")];

/// Some versions number these from 1.
const VISITOR_STATUSES: [&str; 6] = ["UPCOMING", "VISITED", "VISITING", "CANCELLED", "NO_VISIT", "ACTIVE"];

/// The rows of a list, up to about `most`, and whether those are all. `pointer` leads to them inside `data`.
pub(crate) async fn pages(site: &Site, request: Request, pointer: &str, most: usize) -> Result<(Vec<Value>, bool)> {
    #[derive(Deserialize)]
    struct Paged {
        pagination: Value,
    }
    let mut rows = Vec::new();
    for number in 1.. {
        let reply = site.read(request.clone().query("page_num", number).query("page_size", PAGE_SIZE)).await?;
        let page = match reply.data::<Value>()?.pointer_mut(pointer).map(Value::take) {
            Some(Value::Array(page)) => page,
            Some(Value::Null) => Vec::new(),
            _ => refuse!("Access answered with something that is not a list. Check UNIFI_ACCESS_URL."),
        };
        let paged = serde_json::from_slice::<Paged>(reply.bytes()).ok();
        let total = paged.and_then(|paged| Ty::Int(0, 0).read(&paged.pagination["total"]).as_u64());
        let is_last = page.is_empty() || total.is_none_or(|total| (rows.len() + page.len()) as u64 >= total);
        rows.extend(page);
        if is_last {
            return Ok((rows, true));
        }
        if rows.len() >= most {
            break;
        }
    }
    Ok((rows, false))
}

/// A read of a collection, with the parts that Access leaves out unless asked.
pub(super) fn get(kind: Kind, path: &str) -> Request {
    let parts: &[&str] = match kind {
        Kind::AccessUser => &["access_policy"],
        Kind::Visitor => &["resource", "pin_code"],
        _ => &[],
    };
    parts.iter().fold(Request::get(Api::Access, path), |request, part| request.query("expand[]", part))
}

pub(super) async fn read_all(site: &Site, kind: Kind, path: &str) -> Result<Vec<Object>> {
    let (rows, true) = pages(site, get(kind, path), "", MAX_OBJECTS).await? else {
        refuse!("Access holds over {MAX_OBJECTS} {}s, which is more than unifi-mcp reads.", kind.label());
    };
    // Devices come as a list of lists.
    let rows = rows.into_iter().flat_map(|row| if let Value::Array(rows) = row { rows } else { vec![row] });
    Ok(rows.map(|raw| object(kind, raw)).collect())
}

pub(super) fn object(kind: Kind, mut raw: Value) -> Object {
    let numbered = raw["status"].as_u64().and_then(|number| VISITOR_STATUSES.get(number.checked_sub(1)? as usize));
    if let Some(status) = numbered.filter(|_| kind == Kind::Visitor) {
        raw["status"] = (*status).into();
    }
    // A cancelled visit opens nothing, and must not do so again if a snapshot or an undo brings it back.
    let resources = raw["resources"].as_array().filter(|_| raw["status"] != "CANCELLED").cloned().unwrap_or_default();
    put(&mut raw, "resources", None);
    for (field, sort) in RESOURCES {
        // A group lists only doors, and need not say so.
        let own = resources.iter().filter(|resource| resource["type"].as_str().unwrap_or("door") == sort);
        put(&mut raw, field, Some(own.map(|resource| resource["id"].clone()).collect()));
    }
    let has_pin = raw["pin_code"].get("token").unwrap_or(&raw["pin_code"]).as_str().is_some_and(|pin| !pin.is_empty());
    put(&mut raw, "pin_code", has_pin.then(|| SCRUBBED.into()));
    if kind == Kind::AccessUser {
        raw["nfc_card_count"] = raw["nfc_cards"].as_array().map_or(0, Vec::len).into();
    }
    Object::new(kind, raw)
}

/// Puts one field of an object into a body, as Access takes it.
pub(super) fn lower(object: &Object, path: &str, body: &mut Value) {
    let Some(field) = object.kind.field(path) else { return };
    let value = Some(object.get(path)).filter(|value| !value.is_null()).or_else(|| field.clearing());
    let seconds = || Some(value.as_ref()?.as_str()?.parse::<Timestamp>().ok()?.millis() / 1000);
    match field.ty {
        _ if RESOURCES.iter().any(|(name, _)| *name == path) => body["resources"] = resources(object),
        Ty::Time => body[path] = seconds().into(),
        _ => body[path] = value.into(),
    }
}

pub(super) fn write(path: &str, change: &Change, after: &Object) -> Request {
    let mut body = json!({});
    change.after.keys().for_each(|path| lower(after, path, &mut body));
    let route = change.after.keys().find_map(|path| change.kind.field(path)?.own_route).unwrap_or_default();
    match change.op {
        Op::Create => Request::post(Api::Access, path).json(body),
        Op::Update if body["pin_code"] == "" => Request::delete(Api::Access, path).segment(&change.id).path(route),
        Op::Update => Request::put(Api::Access, path).segment(&change.id).path(route).json(body),
        // Without `is_force`, a visitor is only cancelled.
        Op::Delete | Op::Action => Request::delete(Api::Access, path).segment(&change.id).query("is_force", true),
    }
}

fn resources(object: &Object) -> Value {
    let of = |(field, sort)| object.texts(field).into_iter().map(move |id| json!({"id": id, "type": sort}));
    RESOURCES.into_iter().flat_map(of).collect()
}
