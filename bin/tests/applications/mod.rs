//! Protect and Access, beyond what the walk of the tool table shows.

mod boundaries;
mod cameras;
mod doors;
mod footage;
mod migration;
mod old_protect;
mod paging;
mod people;
mod privacy;
mod samples;
mod visits;

use serde_json::{Value, json};
use simulator::Simulator;

use crate::support::{Home, confirmed};

fn with_key(console: &Simulator) -> Home {
    Home::new(console).all_modules(console)
}

fn with_password(console: &Simulator) -> Home {
    with_key(console).password_login(console).env("UNIFI_PASSWORD_WRITES", "true")
}

/// One member of each row of a page.
fn column(page: &Value, member: &str) -> Value {
    page["items"].as_array().unwrap().iter().map(|row| row[member].clone()).collect()
}

fn undoing(applied: &Value) -> Value {
    confirmed(json!({"audit_id": applied["audit_id"]}))
}

fn camera(console: &Simulator, name: &str) -> Value {
    console.object("cameras", name).unwrap()
}

#[track_caller]
fn assert_holds(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "expected {part:?} in {text}");
}
