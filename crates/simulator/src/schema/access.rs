//! The collections of Access's developer API.

use super::rules::Rule::*;
use super::rules::{Fields, NAME, Rule, TEXT};
use super::{Api, Collection};

const TIME: Rule = Int(0, u32::MAX as i64);
const RESOURCES: Rule = List(&Object("id type", &[("type", OneOf("door door_group"))]));
const HOURS: Rule = List(&Object("start_time end_time", &[("start_time end_time", Text(8, 8))]));
const WEEK: Rule = Object("", &[("sunday monday tuesday wednesday thursday friday saturday", HOURS)]);

const fn access(name: &'static str, key: &'static str, fields: Fields) -> Collection {
    Collection::new(name, Api::Access, key, fields)
}

const USER: Fields = &[
    ("first_name last_name", NAME),
    ("user_email employee_number", TEXT),
    ("onboard_time", TIME),
    ("status", OneOf("ACTIVE DEACTIVATED")),
];

const VISITOR: Fields = &[
    ("first_name last_name", NAME),
    ("start_time end_time", TIME),
    ("visit_reason", OneOf("Interview Business Cooperation Others")),
    ("email mobile_phone visitor_company remarks", TEXT),
    ("resources", RESOURCES),
    ("week_schedule", Nullable(&WEEK)),
];

pub const COLLECTIONS: &[Collection] = &[
    access("doors", "full_name", &[]).live_with("name full_name lock_rule"),
    access("door_groups", "name", &[("name", NAME), ("resources", RESOURCES)]).requires("name"),
    access("users", "first_name last_name", USER).requires("first_name last_name").defaults_to(
        r#"{"status":"ACTIVE","access_policy_ids":[],"nfc_cards":[],"user_email":"","employee_number":""}"#,
    ),
    access("visitors", "first_name last_name", VISITOR)
        .requires("first_name last_name start_time end_time visit_reason")
        .defaults_to(r#"{"status":"UPCOMING","resources":[],"nfc_cards":[]}"#),
    access("access_policies", "name", &[("name", NAME), ("schedule_id", Id("schedules")), ("resources", RESOURCES)])
        .requires("name schedule_id"),
    access("schedules", "name", &[]),
    access("emergency", "name", &[("lockdown evacuation", Bool)]),
    access("devices", "", &[]),
    access("logs", "", &[]),
];
