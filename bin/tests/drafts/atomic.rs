//! With a fault at each write in turn, `--atomic` leaves the site as it was, or says exactly what stands.

use std::collections::BTreeSet;

use serde_json::Value;
use simulator::{Effect, Fault};

use super::{
    sessions::{Counts, Session, check_sessions},
    twin::{Previewed, expect_none},
};
use crate::support::differences;

/// The words with which a run begins to list what it has left changed.
const STANDS: &str = "this stands:";

/// Every session has at most this many calls, since each of its writes costs a run.
const MOST_CALLS: usize = 10;

/// What a person might call each object that is not the same in both configurations.
fn changed_objects(before: &Value, after: &Value) -> Vec<BTreeSet<String>> {
    let mut changed = Vec::new();
    for collection in before.as_object().unwrap().keys() {
        let [before, after] = [before, after].map(|site| site[collection].as_array().unwrap());
        for object in before.iter().chain(after).filter(|one| !(before.contains(one) && after.contains(one))) {
            let fields = ["name", "key", "description", "host_name", "mac", "first_name"];
            changed.push(fields.iter().filter_map(|field| object[field].as_str()).map(String::from).collect());
        }
    }
    changed
}

fn check_with(session: &Session, counts: &Counts, fault: fn(usize) -> Fault) -> Result<(), String> {
    let mut both = Previewed::all_of(session, &Counts::default())?;
    for write in 1.. {
        let console = &both.draft.console;
        let before = console.portable_configuration();
        console.clear_requests();
        console.inject(fault(write));
        let run = both.apply(&["--atomic", "--yes"]);
        console.clear_faults();

        let in_context = |fault: String| format!("with a fault at write {write}, {fault}\n{}", run.text());
        let is_past_the_last = console.writes().len() < write;
        if run.status == 0 {
            counts.add("runs finished");
            both.compare_consoles().map_err(in_context)?;
        } else if is_past_the_last {
            return Err(in_context("which was not reached, the run failed".into()));
        }
        if is_past_the_last {
            break;
        }

        let after = console.portable_configuration();
        let listing = run.text().split_once(STANDS).map(|(_, listing)| listing.to_owned());
        if run.status != 0 && after == before && listing.is_none() {
            // A run that was taken back applied nothing, so the next one has the same draft to apply.
            counts.add("runs taken back");
            continue;
        }
        if run.status != 0 {
            counts.add("runs that left something standing");
            let Some(listing) = listing else {
                return expect_none("the site has changed", &differences(&before, &after)).map_err(in_context);
            };
            let unnamed = changed_objects(&before, &after)
                .into_iter()
                .filter(|names| !names.iter().any(|name| listing.contains(name)));
            let unnamed: Vec<_> = unnamed.map(|names| format!("{names:?}")).collect();
            expect_none("these stand and are not named", &unnamed).map_err(in_context)?;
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
