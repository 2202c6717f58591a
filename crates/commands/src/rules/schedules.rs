//! When a policy, traffic rule or content filter is in force.

use super::{Edit, is_empty};
use crate::{Result, error::refuse};

/// Refuses a schedule that lacks what its mode needs, or holds what its mode ignores.
pub(super) fn check(edit: &Edit) -> Result<()> {
    let Some(field) = edit.after.field("schedule").filter(|field| !field.ty.members().is_empty()) else {
        return Ok(());
    };
    let schedule = edit.after.get("schedule");
    if schedule.is_null() || !edit.touches(&["schedule"]) {
        return Ok(());
    }

    let mode = schedule["mode"].as_str().unwrap_or_default();
    for member in field.ty.members() {
        let is_given = !is_empty(&schedule[member.name]) && schedule[member.name] != false;
        let is_needed = match member.name {
            "time_all_day" => false,
            "time_range_start" | "time_range_end" => schedule["time_all_day"] != true,
            "repeat_on_days" => mode == "EVERY_WEEK",
            _ => true,
        };
        match (member.is_in_force(&schedule), is_given) {
            (true, false) if is_needed => refuse!("a schedule in mode {mode} needs `{}`. Give it.", member.name),
            // A console leaves old dates and times behind, and a caller may pass them on.
            (false, true) if edit.before.is_none_or(|held| held.get("schedule")[member.name].is_null()) => {
                refuse!("a schedule in mode {mode} ignores `{}`. Leave it out, or give another mode.", member.name)
            }
            _ => {}
        }
    }
    Ok(())
}
