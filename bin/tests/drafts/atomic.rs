//! With a fault at each write in turn, `--atomic` leaves the site as it was, or says exactly what stands.

use serde_json::Value;
use simulator::{Effect, Fault, Simulator};

use super::{
    sessions::{Counts, Session, check_sessions},
    twin::{Previewed, expect_none},
};
use crate::support::differences;

/// The words with which a run begins to list what it has left changed.
const STANDS: &str = "this stands:";

/// Every session has at most this many calls, since each of its writes costs a run.
const MOST_CALLS: usize = 10;

/// The fields that may hold what a person calls an object.
const NAMES: [&str; 7] = ["name", "key", "description", "host_name", "mac", "first_name", "last_name"];

/// What follows from other objects: a policy's number, and a network's zone as the network has it.
const FOLLOWING: [&str; 2] = ["index", "firewall_zone_id"];

/// A site's objects, each without what follows from others.
fn objects(configuration: &Value) -> Vec<Value> {
    let collections = configuration.as_object().unwrap().values();
    let mut objects: Vec<_> = collections.flat_map(|objects| objects.as_array().unwrap().clone()).collect();
    for members in objects.iter_mut().filter_map(Value::as_object_mut) {
        members.retain(|name, _| !FOLLOWING.contains(&name.as_str()));
        // Hotspot holds the networks whose purpose is `guest`, and Internal whatever no other zone does.
        if members.get("name").is_some_and(|name| name == "Internal" || name == "Hotspot") {
            members.remove("network_ids");
        }
    }
    objects
}

/// The objects that only one of the two configurations has.
fn changed(before: &Value, after: &Value) -> Vec<Value> {
    let (before, after) = (objects(before), objects(after));
    before.iter().chain(&after).filter(|one| !(before.contains(one) && after.contains(one))).cloned().collect()
}

fn names_of(object: &Value) -> Vec<&str> {
    NAMES.iter().filter_map(|field| object[field].as_str()).collect()
}

/// A console's configuration in both its forms. With ids, an object that was put back counts as changed. With names,
/// so does one that only refers to a renamed object. What has really changed shows in both.
struct State {
    with_ids: Value,
    with_names: Value,
}

impl State {
    fn of(console: &Simulator) -> Self {
        Self { with_ids: console.configuration(), with_names: console.portable_configuration() }
    }
}

/// Checks what a failed run says against what it did. Returns whether the site is as it was.
fn check_account(before: &State, after: &State, output: &str) -> Result<bool, String> {
    let differences = differences(&before.with_names, &after.with_names);
    let Some((_, listing)) = output.split_once(STANDS) else {
        return expect_none("the site has changed", &differences).map(|()| true);
    };
    if before.with_ids == after.with_ids {
        return Err("something is said to stand, though the site is as it was".into());
    }

    let (with_ids, with_names) =
        (changed(&before.with_ids, &after.with_ids), changed(&before.with_names, &after.with_names));
    let mut unnamed = Vec::new();
    for object in &with_ids {
        // An object that was renamed may be listed under either name.
        let forms = with_ids.iter().filter(|other| (&other["_id"], &other["id"]) == (&object["_id"], &object["id"]));
        let is_listed = forms.flat_map(names_of).any(|name| listing.contains(&format!("'{name}")));
        if !is_listed && with_names.iter().any(|other| names_of(other) == names_of(object)) {
            unnamed.push(names_of(object).join(" "));
        }
    }
    expect_none("these stand and are not named", &unnamed).map(|()| false)
}

fn check_with(session: &Session, counts: &Counts, fault: fn(usize) -> Fault) -> Result<(), String> {
    let mut both = Previewed::all_of(session, &Counts::default())?;
    for write in 1.. {
        let console = &both.draft.console;
        let before = State::of(console);
        console.clear_requests();
        console.inject(fault(write));
        let run = both.apply(&["--atomic", "--yes"]);
        console.clear_faults();

        let in_context = |fault: String| format!("with a fault at write {write}, {fault}\n{}", run.text());
        let is_past_the_last = console.writes().len() < write;
        if run.status == 0 {
            counts.add("runs finished");
            both.compare_consoles().map_err(in_context)?;
            if is_past_the_last {
                break;
            }
        } else if is_past_the_last {
            return Err(in_context("which was not reached, the run failed".into()));
        } else if check_account(&before, &State::of(console), &run.text()).map_err(in_context)? {
            // A run that was taken back applied nothing, so the next one has the same draft to apply.
            counts.add("runs taken back");
            continue;
        } else {
            counts.add("runs that left something standing");
        }
        both = Previewed::all_of(session, &Counts::default())?;
    }
    Ok(())
}

#[test]
fn a_run_is_taken_back_whichever_write_is_refused() {
    check_sessions(6, MOST_CALLS, |session, counts| check_with(session, counts, Fault::on_write));
}

#[test]
fn a_run_finishes_or_is_taken_back_whichever_answer_is_lost() {
    let lost = |session: &Session, counts: &Counts| {
        check_with(session, counts, |write| Fault::on_write(write).does(Effect::DropAfter))
    };
    check_sessions(2, MOST_CALLS, lost);
}

#[test]
fn a_run_that_cannot_be_taken_back_says_what_stands() {
    check_sessions(3, MOST_CALLS, |session, counts| {
        check_with(session, counts, |write| Fault::on_write(write).always())
    });
}
