//! Doors, and the people who may open them.

use model::{Action, Change, Fields, Kind, Object, Op, Timestamp};
use serde_json::json;

use super::{Draft, Edit, Rules};
use crate::{Planner, Result, Site, error::refuse, storage};

pub(crate) fn require_hub(door: &Object) -> Result<()> {
    if door.get("is_bind_hub") == false {
        refuse!("{} is wired to no hub, so nothing can move its lock. Bind it in Access first.", door.subject());
    }
    Ok(())
}

pub(super) struct Doors;

impl Rules for Doors {
    /// Locking a door at once also ends whatever rule it had.
    fn action_effect(action: &Change) -> Option<Change> {
        if !matches!(action.action, Some(Action::LockEarly | Action::LockNow)) {
            return None;
        }
        let after = [("type", json!("none")), ("interval", json!(null)), ("unlocked_by_schedule", json!(false))];
        let after = after.into_iter().map(|(path, value)| (path.into(), value)).collect();
        Some(Change {
            after,
            ..Change::new(Op::Update, Kind::DoorLockRule, storage::lock_rule_id(&action.id), &action.key)
        })
    }

    fn check_action(planner: &mut Planner<'_>, action: Action, door: &Object) -> Result<()> {
        if action == Action::Unlock {
            planner.warn(format!("This opens {} for whoever is standing there.", door.subject()));
        }
        require_hub(door)
    }
}

pub(super) struct LockRules;

impl Rules for LockRules {
    async fn prepare(planner: &mut Planner<'_>, edit: &Edit<'_>) -> Result<()> {
        let (rule, door) = (edit.after, model::printable(edit.after.title()));
        let opens = |rule: &Object| rule.has("type", "keep_unlock") || rule.has("type", "custom");
        match rule.text("type").as_str() {
            "custom" if !edit.is_set("interval") => refuse!("a custom rule needs `interval`. Give it in minutes."),
            "custom" => planner.warn(format!("Door '{door}' is open to anyone for {} minutes.", rule.get("interval"))),
            "keep_unlock" => planner.warn(format!("Door '{door}' is open to anyone until the rule is reset.")),
            "keep_lock" => planner.warn(format!("Door '{door}' stays locked, whatever its schedule says.")),
            _ => planner.warn(format!("Door '{door}' follows its unlock schedule again, if it has one.")),
        }
        if edit.before.is_some_and(|before| opens(before) || before.has("unlocked_by_schedule", true)) {
            planner.warn("The door is unlocked now. Undo never opens a door, so it will not take this back.");
        }
        Ok(())
    }
}

pub(super) struct AccessUsers;

impl Rules for AccessUsers {
    async fn prepare(planner: &mut Planner<'_>, edit: &Edit<'_>) -> Result<()> {
        let user = edit.after;
        if edit.touches(&["status"]) && user.has("status", "DEACTIVATED") {
            planner.warn(format!("No card or PIN of {} opens any door from now on.", user.subject()));
        }
        if edit.touches(&["access_policy_ids"]) && !edit.is_set("access_policy_ids") {
            planner.warn(format!("This takes every policy from {}. A user group may still give some.", user.subject()));
        }
        Ok(())
    }
}

pub(super) struct Visitors;

impl Rules for Visitors {
    const FILLED: &str = r#"{"door_ids": [], "door_group_ids": [], "status": "UPCOMING"}"#;

    /// Listing visitors takes two round trips itself, so the doors cannot wait for it.
    fn reads(_: &Fields) -> Vec<Kind> {
        vec![Kind::Door, Kind::DoorGroup]
    }

    async fn complete(_: &Site, draft: &mut Draft<'_>) -> Result<()> {
        if draft.given("door_ids").or(draft.given("door_group_ids")).is_none() {
            refuse!("no door is named. Give `door_ids` or `door_group_ids`.");
        }
        let is_pin = |pin: &str| pin.len() >= 4 && pin.bytes().all(|byte| byte.is_ascii_digit());
        if draft.given("pin_code").is_some_and(|pin| !pin.as_str().is_some_and(is_pin)) {
            refuse!("`pin_code` must be four or more digits. Correct it and call again.");
        }
        // Scrubbing such a PIN would also cut the year out of the logged times, and so give it away.
        let is_year =
            |pin: &str| ["start_time", "end_time"].iter().any(|path| draft.get(path).to_string().contains(pin));
        if draft.given("pin_code").and_then(|pin| pin.as_str()).is_some_and(is_year) {
            refuse!("`pin_code` is the year of the visit, which is too easy to guess. Choose another.");
        }
        Ok(())
    }

    async fn prepare(planner: &mut Planner<'_>, edit: &Edit<'_>) -> Result<()> {
        if !edit.touches(&["start_time", "end_time"]) {
            return Ok(());
        }
        let [start, end] = ["start_time", "end_time"].map(|path| edit.after.text(path).parse::<Timestamp>().ok());
        if end <= start {
            refuse!("`end_time` is not after `start_time`. Correct one of them.");
        }
        if end < Some(Timestamp::now()) {
            planner.warn(format!("The visit of {} is already over.", edit.after.subject()));
        }
        Ok(())
    }
}
