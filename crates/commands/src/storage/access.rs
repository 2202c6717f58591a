//! Access's developer API: its pages, and its objects in the form that their kinds describe.

use controller::{Api, Reply, Request};
use futures::{StreamExt, TryStreamExt, stream};
use model::{Change, Kind, Object, Op, SCRUBBED, Timestamp, Ty, put};
use serde_json::{Value, json};

use crate::{Error, Result, Site, error::refuse};

const PAGE_SIZE: usize = 200;
const MAX_OBJECTS: usize = 100_000;
pub(super) const READ_AT_ONCE: usize = 8;

/// Access lists doors and groups together, as `resources`. Apart, each id's kind is known.
const RESOURCES: [(&str, &str); 2] = [("door_ids", "door"), ("door_group_ids", "door_group")];

/// Some versions number these from 1.
const VISITOR_STATUSES: [&str; 6] = ["UPCOMING", "VISITED", "VISITING", "CANCELLED", "NO_VISIT", "ACTIVE"];

/// The rows of a list, up to about `most`, and whether those are all. `pointer` leads to them inside `data`.
///
/// A total never ends the reading: some versions give none, and some repeat the page size there.
pub(crate) async fn pages(site: &Site, request: Request, pointer: &str, most: usize) -> Result<(Vec<Value>, bool)> {
    let mut rows: Vec<Value> = Vec::new();
    for number in 1.. {
        let reply = site.read(request.clone().query("page_num", number).query("page_size", PAGE_SIZE)).await?;
        let page = match reply.data::<Value>()?.pointer_mut(pointer).map(Value::take) {
            Some(Value::Array(page)) => page,
            Some(Value::Null) => Vec::new(),
            _ => refuse!("Access answered with something that is not a list. Check UNIFI_ACCESS_URL."),
        };

        // Doors, groups and devices are not paged, and come whole whichever page is asked for.
        let is_repeat = page.first().map(row_id) == rows.first().map(row_id);
        if page.is_empty() || is_repeat {
            break;
        }
        if rows.len() >= most {
            return Ok((rows, false));
        }

        let is_full = page.len() == PAGE_SIZE;
        rows.extend(page);
        // A short page is not the last if Access has cut the page size down.
        if !is_full && stated_total(&reply) <= rows.len() as u64 {
            break;
        }
    }
    Ok((rows, true))
}

/// What tells a row from the others: the id of an object, of a log entry or of a door's first device, or else all of it.
fn row_id(row: &Value) -> &Value {
    ["/id", "/_id", "/0/id"].iter().filter_map(|path| row.pointer(path)).find(|id| **id != "").unwrap_or(row)
}

/// The log has its total inside `data`, and other lists beside it. 0 if there is none.
fn stated_total(reply: &Reply) -> u64 {
    let answer: Value = serde_json::from_slice(reply.bytes()).unwrap_or_default();
    let totals = [&answer["data"]["total"], &answer["pagination"]["total"]];
    totals.iter().find_map(|total| Ty::Int(0, 0).read(total).as_u64()).unwrap_or(0)
}

/// A read of a collection, with the parts that Access leaves out unless asked.
fn get(kind: Kind, path: &str) -> Request {
    let parts: &[&str] = match kind {
        Kind::AccessUser => &["access_policy"],
        Kind::Visitor => &["resource", "schedule", "pin_code"],
        _ => &[],
    };
    parts.iter().fold(Request::get(Api::Access, path), |request, part| request.query("expand[]", part))
}

pub(super) async fn read_all(site: &Site, kind: Kind, path: &str) -> Result<Vec<Object>> {
    let (rows, true) = pages(site, get(kind, path), "", MAX_OBJECTS).await? else {
        refuse!("Access holds over {MAX_OBJECTS} {}s, which is more than unifi-mcp reads.", kind.label());
    };
    // Devices come as a list of lists.
    let mut rows: Vec<_> =
        rows.into_iter().flat_map(|row| if let Value::Array(rows) = row { rows } else { vec![row] }).collect();
    if kind == Kind::DoorGroup {
        add_buildings(site, &mut rows).await?;
    }

    let objects: Vec<_> = rows.into_iter().map(|raw| object(site, kind, raw)).collect();
    stream::iter(objects).buffered(READ_AT_ONCE).try_collect().await
}

pub(super) async fn read_one(site: &Site, kind: Kind, path: &str, id: &str) -> Result<Object> {
    object(site, kind, site.read(get(kind, path).segment(id)).await?.data()?).await
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The list of groups leaves out the building, which stands for all doors. The topology has it, with its doors by floor.
async fn add_buildings(site: &Site, groups: &mut Vec<Value>) -> Result<()> {
    let topology: Value = site.read(Request::get(Api::Access, "door_groups/topology")).await?.data()?;
    for building in items(&topology).filter(|group| group["type"] == "building") {
        let floors = items(&building["resource_topologies"]);
        let doors: Value = floors.flat_map(|floor| items(&floor["resources"])).cloned().collect();
        groups.retain(|group| group["id"] != building["id"]);
        groups.push(json!({"id": building["id"], "name": building["name"], "type": "building", "resources": doors}));
    }
    Ok(())
}

/// Access puts the doors that a visitor is given into a group of their own, named `visitor-` and the time in
/// milliseconds, which no list shows.
fn is_private_group(resource: &Value) -> bool {
    let time = resource["name"].as_str().and_then(|name| name.strip_prefix("visitor-")).unwrap_or_default();
    resource["type"] == "door_group" && time.len() >= 13 && time.bytes().all(|byte| byte.is_ascii_digit())
}

/// The same resources, with each private group replaced by its doors.
async fn expand_private_groups(site: &Site, resources: Vec<Value>) -> Result<Vec<Value>> {
    let mut expanded = Vec::new();
    for resource in resources {
        let (true, Some(id)) = (is_private_group(&resource), resource["id"].as_str()) else {
            expanded.push(resource);
            continue;
        };
        match site.read(Request::get(Api::Access, "door_groups").segment(id)).await {
            // The group stays as an id, so that one visitor does not spoil the list, nor pass for having no doors.
            Err(Error::Controller(error)) if is_gone_or_hidden(&error) => expanded.push(resource),
            reply => expanded.extend(items(&reply?.data::<Value>()?["resources"]).cloned()),
        }
    }
    Ok(expanded)
}

/// Access answers a lookup of a deleted group with a system error, and a token may see visitors but not doors.
fn is_gone_or_hidden(error: &controller::Error) -> bool {
    error.is_not_found() || error.code() == Some("CODE_SYSTEM_ERROR") || matches!(error.status(), Some(401 | 403))
}

/// Reads show a visit's hours inside a schedule that Access makes for it, and writes take them as `week_schedule`.
fn lift_schedule(visitor: &mut Value) {
    // The reference's samples say `weekly`, and its table of fields `week_schedule`.
    let hours = ["weekly", "week_schedule"].iter().map(|name| &visitor["schedule"][name]).find(|one| one.is_object());
    if let Some(hours) = hours.cloned() {
        put(visitor, "week_schedule", Some(hours));
    }
    put(visitor, "schedule", None);
    put(visitor, "schedule_id", None);
}

async fn object(site: &Site, kind: Kind, mut raw: Value) -> Result<Object> {
    let numbered = raw["status"].as_u64().and_then(|number| VISITOR_STATUSES.get(number.checked_sub(1)? as usize));
    if let Some(status) = numbered.filter(|_| kind == Kind::Visitor) {
        raw["status"] = (*status).into();
    }
    // A cancelled visit opens nothing, and must not do so again if a snapshot or an undo brings it back.
    let mut resources =
        if raw["status"] == "CANCELLED" { Vec::new() } else { items(&raw["resources"]).cloned().collect() };
    if kind == Kind::Visitor {
        resources = expand_private_groups(site, resources).await?;
        lift_schedule(&mut raw);
    }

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
    Ok(Object::new(kind, raw))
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
    // By the reference, a body without the hours means a visit that is open throughout.
    if route.is_empty() && !after.get("week_schedule").is_null() {
        lower(after, "week_schedule", &mut body);
    }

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
