//! Access's developer API, on its own port and with its own token.

use serde_json::{Value, json};

use crate::json::{Loose, among, iso_time, now, now_ms};
use crate::network::history::period;
use crate::network::rest::known_fields;
use crate::schema::rules::{Rule, check};
use crate::schema::{Api, Collection};
use crate::site::Site;
use crate::wire::{Answer, Refusal, Reply, Request, refuse_if};

const DEFAULT_PAGE: usize = 25;
const INVALID: &str = "CODE_PARAMS_INVALID";
const EDITABLE: &str = "users visitors access_policies door_groups";
/// The groups that Access makes of the doors that a visitor is given. They outlive the visitor.
const PRIVATE_GROUPS: &str = "visitor-groups";

/// A failure that comes with a 200, so that only its `code` tells.
fn quiet_failure(code: &str) -> Refusal {
    Refusal::new(200, code)
}

fn success(data: Value) -> Value {
    json!({"code": "SUCCESS", "msg": "success", "data": data})
}

fn existing(site: &Site, collection: &str, id: &str) -> Answer<Value> {
    let code = if collection == "users" { "CODE_USER_WORKER_NOT_EXISTS" } else { "CODE_RESOURCE_NOT_FOUND" };
    site.by_id(collection, id).ok_or(quiet_failure(code))
}

pub fn answer(site: &mut Site, token: &str, request: &Request, path: &[&str]) -> Answer {
    let unknown = || {
        Reply::json(json!({"code": 404, "codeS": "CODE_NOT_FOUND", "msg": "No such API", "error": "not found"}))
            .status(404)
    };
    let ["api", "v1", "developer", path @ ..] = path else { return Ok(unknown()) };
    if request.header("authorization").and_then(|header| header.strip_prefix("Bearer ")) != Some(token) {
        return Err(Refusal::new(401, "CODE_ACCESS_TOKEN_INVALID"));
    }
    let body = &request.body;
    let editable = |name: &str| Collection::served_by(Api::Access, name).filter(|_| among(EDITABLE, name));
    let data = match (request.method.as_str(), path) {
        ("GET", ["doors"]) => site.all("doors").map(shown_door).collect(),
        ("GET", ["doors", id]) => shown_door(existing(site, "doors", id)?),
        ("PUT", ["doors", id, "unlock"]) => unlock(site, id, body)?,
        ("GET", ["doors", id, "lock_rule"]) => {
            let door = existing(site, "doors", id)?;
            json!({"type": door["lock_rule"].text("type"), "ended_time": door.number("lock_rule_end").unwrap_or(0)})
        }
        ("PUT", ["doors", id, "lock_rule"]) => set_lock_rule(site, id, body)?,
        (method @ ("GET" | "PUT"), ["doors", "settings", "emergency"]) => {
            emergency(site, (method == "PUT").then_some(body))?
        }
        ("GET", ["door_groups"]) => site.all("door_groups").filter(|group| group["type"] != "building").collect(),
        ("GET", ["door_groups", "topology"]) => site.all("door_groups").map(|group| topology(site, &group)).collect(),
        ("GET", ["door_groups", id]) => {
            let group = site.by_id("door_groups", id).or_else(|| site.by_id(PRIVATE_GROUPS, id));
            group.ok_or(quiet_failure("CODE_SYSTEM_ERROR"))?
        }
        // An array of arrays, one for each door.
        ("GET", ["devices"]) => Vec::from_iter(site.all("devices"))
            .chunk_by(|one, next| one["location_id"] == next["location_id"])
            .collect(),
        ("GET", ["access_policies", "schedules"]) => site.all("schedules").collect(),
        ("GET", ["users", id, "access_policies"]) => policies_of(site, &existing(site, "users", id)?),
        ("PUT", ["users", id, "access_policies"]) => {
            existing(site, "users", id)?;
            check(site, "access_policy_ids", &[("access_policy_ids", Rule::List(&Rule::Id("access_policies")))], body)?;
            site.patch("users", id, body.pick("access_policy_ids"));
            Value::Null
        }
        (method @ ("PUT" | "DELETE"), [name @ ("users" | "visitors"), id, "pin_codes"]) => {
            set_pin(site, name, id, (method == "PUT").then(|| body.text("pin_code")))?
        }
        ("POST", ["system", "logs"]) => return logs(site, request),
        (method, [name, id @ ..]) if let Some(collection) = editable(name) => match (method, id) {
            ("GET", []) => {
                let (rows, pagination) = page(request, site.all(name).collect())?;
                let rows = rows.into_iter().map(|row| listed(site, request, name, row)).collect();
                return Ok(Reply::json(success(rows).with(json!({"pagination": pagination}))));
            }
            ("GET", [id]) => {
                let object = existing(site, name, id)?;
                shown(site, request, name, object)
            }
            ("POST", []) => {
                check(site, collection.required, &[], body)?;
                let created = write(site, collection, site.fresh_ids(name).with(collection.default_values()), body)?;
                shown(site, request, name, created)
            }
            ("PUT", [id]) => write(site, collection, existing(site, name, id)?, body).map(|_| Value::Null)?,
            ("DELETE", [id]) => delete(site, request, name, id)?,
            _ => return Ok(unknown()),
        },
        _ => return Ok(unknown()),
    };
    Ok(Reply::json(success(data)))
}

/// A door's lock rule has a route of its own.
fn shown_door(door: Value) -> Value {
    door.pick("id name full_name floor_id type is_bind_hub door_lock_relay_status door_position_status")
}

fn wired_door(site: &Site, id: &str) -> Answer<Value> {
    Some(existing(site, "doors", id)?)
        .filter(|door| door.flag("is_bind_hub"))
        .ok_or(Refusal::new(402, "CODE_DEVICE_DEVICE_OFFLINE"))
}

fn unlock(site: &mut Site, id: &str, body: &Value) -> Answer<Value> {
    let door = wired_door(site, id)?;
    refuse_if(body.has("actor_id") != body.has("actor_name"), INVALID)?;
    site.insert(
        "logs",
        json!({
            "actor": {"id": body.text("actor_id"), "type": "open_api", "display_name": body["actor_name"].as_str().unwrap_or("API token")},
            "event": {"type": "access.door.unlock", "result": "ACCESS", "display_message": "Access Granted (Remote)", "published": now_ms()},
            "authentication": {"credential_provider": "REMOTE_THROUGH_UAH", "issuer": ""},
            "target": [{"type": "door", "id": id, "display_name": door["name"]}],
        }),
    );
    Ok("success".into())
}

fn set_lock_rule(site: &mut Site, id: &str, body: &Value) -> Answer<Value> {
    wired_door(site, id)?;
    let (rule, relay, end) = match (body.text("type"), body["interval"].as_u64()) {
        ("keep_lock", _) => ("keep_lock", "lock", 0),
        ("keep_unlock", _) => ("keep_unlock", "unlock", 0),
        ("custom", Some(minutes @ 1..=525_600)) => ("custom", "unlock", now() + minutes as i64 * 60),
        // These end a rule, and leave none behind.
        ("reset" | "lock_early" | "lock_now", _) => ("", "lock", 0),
        _ => return Err(Refusal::bad(INVALID)),
    };
    site.patch(
        "doors",
        id,
        json!({"lock_rule": {"type": rule}, "lock_rule_end": end, "door_lock_relay_status": relay}),
    );
    Ok("success".into())
}

/// Reads show a token in the PIN's place.
fn set_pin(site: &mut Site, collection: &str, id: &str, pin: Option<&str>) -> Answer<Value> {
    let mut person = existing(site, collection, id)?;
    if pin.is_some_and(|pin| !(4..=8).contains(&pin.len()) || !pin.bytes().all(|byte| byte.is_ascii_digit())) {
        return Err(quiet_failure("CODE_CREDS_PIN_CODE_CREDS_LENGTH_INVALID"));
    }
    person["pin_code"] = pin.map(|_| json!({"token": "simulated-pin-hash"})).into();
    site.put(collection, &person);
    Ok(Value::Null)
}

fn emergency(site: &mut Site, change: Option<&Value>) -> Answer<Value> {
    let state = site.all("emergency").next().ok_or(quiet_failure("CODE_NOT_EXISTS"))?;
    let Some(change) = change else { return Ok(state.pick("lockdown evacuation")) };
    check(site, "", Collection::named("emergency").map_or(&[], |collection| collection.fields), change)?;
    site.patch("emergency", state.id(), change.pick("lockdown evacuation"));
    Ok("success".into())
}

fn policies_of(site: &Site, user: &Value) -> Value {
    user.list("access_policy_ids").iter().filter_map(|id| site.get("access_policies", id.as_str()?)).collect()
}

/// A group with its doors by floor. Only the building says what type it is.
fn topology(site: &Site, group: &Value) -> Value {
    let doors = group.list("resources").iter().filter_map(|door| site.by_id("doors", door.id()));
    let doors: Vec<_> = doors.collect();
    let floors = doors.chunk_by(|one, next| one["floor_id"] == next["floor_id"]).map(|doors| {
        let resources: Value = doors.iter().map(|door| door.pick("id name type is_bind_hub")).collect();
        json!({"id": doors[0]["floor_id"], "name": doors[0]["floor_id"], "type": "floor", "resources": resources})
    });
    let members = if group["type"] == "building" { "id name type" } else { "id name" };
    group.pick(members).with(json!({"resource_topologies": Value::from_iter(floors)}))
}

fn expands(request: &Request, part: &str) -> bool {
    request.query_all("expand[]").iter().any(|asked| asked == part)
}

fn shown(site: &mut Site, request: &Request, collection: &str, mut object: Value) -> Value {
    if collection == "visitors" {
        return shown_visitor(site, object);
    }
    if object.has("access_policy_ids") && expands(request, "access_policy") {
        object["access_policies"] = policies_of(site, &object);
    }
    object
}

/// A list of visitors leaves out the parts that were not asked for.
fn listed(site: &mut Site, request: &Request, collection: &str, object: Value) -> Value {
    let mut row = shown(site, request, collection, object);
    for (part, member) in [("resource", "resources"), ("schedule", "schedule"), ("pin_code", "pin_code")] {
        if collection == "visitors" && !expands(request, part) {
            row.unset(member);
        }
    }
    row
}

/// A visitor is stored as it was sent, so that two consoles can be compared, and reads back in another form: its doors
/// as one private group, and its weekly hours inside a schedule.
fn shown_visitor(site: &mut Site, mut visitor: Value) -> Value {
    let private_name = "visitor-1700000000000";
    let (doors, groups): (Vec<_>, Vec<_>) =
        visitor.list("resources").iter().cloned().partition(|resource| resource["type"] == "door");

    let mut groups: Vec<_> = groups.iter().filter_map(|group| site.by_id("door_groups", group.id())).collect();
    if !doors.is_empty() {
        let id = format!("group-of-{}", visitor.id());
        let private = json!({"id": id, "name": private_name, "type": "access", "resources": doors});
        site.put(PRIVATE_GROUPS, &private);
        groups.push(private);
    }
    visitor["resources"] =
        groups.iter().map(|group| group.pick("id name").with(json!({"type": "door_group"}))).collect();

    let schedule = json!({
        "id": format!("schedule-of-{}", visitor.id()), "name": private_name, "is_default": false, "type": "access",
        "weekly": visitor["week_schedule"],
    });
    visitor.unset("week_schedule");
    visitor.with(json!({"schedule_id": schedule["id"], "schedule": schedule}))
}

fn write(site: &mut Site, collection: &Collection, object: Value, body: &Value) -> Answer<Value> {
    check(site, "", collection.fields, body)?;
    for resource in body.list("resources") {
        existing(site, if resource["type"] == "door" { "doors" } else { "door_groups" }, resource.id())?;
    }
    let object = object.with(known_fields(collection, body));
    refuse_if(object.has("end_time") && object.number("end_time") <= object.number("start_time"), INVALID)?;
    site.put(collection.name, &object);
    Ok(object)
}

fn delete(site: &mut Site, request: &Request, collection: &str, id: &str) -> Answer<Value> {
    let object = existing(site, collection, id)?;
    match collection {
        "users" if object["status"] != "DEACTIVATED" => return Err(Refusal::new(402, "CODE_OPERATION_FORBIDDEN")),
        "visitors" if request.query("is_force").is_none_or(|force| force != "true") => {
            site.patch(collection, id, json!({"status": "CANCELLED"}));
        }
        _ => drop(site.remove(collection, id)),
    }
    Ok(Value::Null)
}

/// Pages count from 1.
fn page(request: &Request, rows: Vec<Value>) -> Answer<(Vec<Value>, Value)> {
    let asked = |name: &str, default: usize| {
        request.query(name).map_or(Some(default), |text| text.parse().ok().filter(|&n| n > 0))
    };
    let (number, size) = asked("page_num", 1).zip(asked("page_size", DEFAULT_PAGE)).ok_or(Refusal::bad(INVALID))?;
    let pagination = json!({"page_num": number, "page_size": size, "total": rows.len()});
    Ok((rows.chunks(size).nth(number - 1).unwrap_or_default().to_vec(), pagination))
}

fn logs(site: &Site, request: &Request) -> Answer {
    let body = &request.body;
    let topic = body.text("topic");
    refuse_if(!among("all door_openings critical updates device_events admin_activity visitor", topic), INVALID)?;
    // The filter is in seconds, and the rows in milliseconds.
    let seconds = |row: &Value| row["event"].number("published").unwrap_or(0) / 1000;
    let period = period(request, "since", "until");
    let mut rows: Vec<_> = site.all("logs").filter(|row| period.contains(&seconds(row))).collect();
    rows.retain(|row| {
        let own_topic = row["topic"].as_str().unwrap_or("door_openings");
        (topic == "all" || topic == own_topic)
            && (body.text("actor_id").is_empty() || row["actor"]["id"] == body["actor_id"])
    });
    rows.sort_by_key(|row| -seconds(row));
    let (rows, pagination) = page(request, rows)?;
    let hit = |row: &Value| json!({"@timestamp": iso_time(seconds(row)), "_id": row.id(), "_source": row.pick("actor event authentication target"), "tag": "access"});
    let hits: Value = rows.iter().map(hit).collect();
    // Unlike the other lists, the log has no `pagination`.
    Ok(Reply::json(success(json!({"hits": hits, "total": pagination["total"]}))))
}
