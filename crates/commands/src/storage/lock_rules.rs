//! A door's lock rule, as an object of its own. Each costs a request, which a list of doors should not pay.

use controller::{Api, Request};
use futures::{StreamExt, TryStreamExt, stream};
use model::{Kind, Object, Timestamp};
use serde_json::{Value, json};

use super::access;
use crate::{Result, Site};

const ID_START: &str = "lock-rule:";

fn route(request: fn(Api, &str) -> Request, rule_id: &str) -> Request {
    request(Api::Access, "doors").segment(rule_id.trim_start_matches(ID_START)).path("lock_rule")
}

/// The id of a door's rule, from the door's id or from its own.
pub(crate) fn lock_rule_id(id: &str) -> String {
    format!("{ID_START}{}", id.trim_start_matches(ID_START))
}

/// The rule of a door, or an earlier reading of a rule, as it is now.
pub(crate) async fn lock_rule(site: &Site, door: &Object) -> Result<Object> {
    let held: Value = site.read(route(Request::get, &door.id)).await?.data()?;
    let rule = held["type"].as_str().filter(|rule| matches!(*rule, "keep_lock" | "keep_unlock" | "custom"));
    let seconds_left = held["ended_time"].as_i64().map(|end| end.saturating_sub(Timestamp::now().millis() / 1000));
    let minutes_left = seconds_left.map(|seconds| seconds.max(1).unsigned_abs().div_ceil(60));
    let raw = json!({
        "id": lock_rule_id(&door.id), "full_name": door.key, "name": door.name,
        "type": rule.unwrap_or("none"), "interval": minutes_left.filter(|_| rule == Some("custom")),
        "unlocked_by_schedule": held["type"] == "schedule", "ended_time": held["ended_time"],
    });
    Ok(Object::new(Kind::DoorLockRule, raw))
}

/// Only a door that is wired to a hub has a rule.
pub(super) async fn read_all(site: &Site) -> Result<Vec<Object>> {
    let doors = access::read_all(site, Kind::Door, "doors").await?;
    let wired = doors.iter().filter(|door| door.has("is_bind_hub", true));
    let reads: Vec<_> = wired.map(|door| lock_rule(site, door)).collect();
    stream::iter(reads).buffered(access::READ_AT_ONCE).try_collect().await
}

pub(super) fn write(rule: &Object) -> Request {
    let body = match rule.text("type").as_str() {
        "custom" => json!({"type": "custom", "interval": rule.get("interval")}),
        "none" | "" => json!({"type": "reset"}),
        rule => json!({"type": rule}),
    };
    route(Request::put, &rule.id).json(body)
}
