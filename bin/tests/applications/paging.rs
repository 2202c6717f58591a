//! Access's lists are read to their end, whatever they say of their length.

use std::ops::Range;

use model::Timestamp;
use serde_json::{Value, json};
use simulator::{Effect, Fault, Simulator};

use super::{assert_holds, with_key};
use crate::support::console;

/// The home's own log has two grants and one refusal.
fn add_refusals(console: &Simulator, numbers: Range<i64>) {
    let now = Timestamp::now().millis();
    for number in numbers {
        console.insert("logs", json!({"event": {"result": "BLOCKED", "published": now - 1000 * number}}));
    }
}

fn total_repeats_page_size(mut answer: Value, size: u64) -> String {
    answer["data"].as_object_mut().unwrap().remove("total");
    answer["pagination"] = json!({"page_size": size, "total": size});
    answer.to_string()
}

#[test]
fn events_are_counted_across_pages_and_say_when_they_are_not_all() {
    let console = console();
    let client = with_key(&console).serve();
    let counts = || {
        let events = client.data("access_list_events", json!({}));
        json!([events["total"], events["granted"], events["refused"], events["incomplete"]])
    };
    add_refusals(&console, 3..900);
    assert_eq!(counts(), json!([900, 2, 898, null]));

    console.inject(Fault::on_path("POST", "system/logs").always().does(Effect::Rewrite(total_repeats_page_size, 200)));
    assert_eq!(counts(), json!([900, 2, 898, null]));

    add_refusals(&console, 900..2000);
    assert_eq!(counts(), json!([2000, 2, 1998, null]));
    add_refusals(&console, 2000..2001);
    assert_holds(&counts()[3], "Only the newest 2000");
}

#[test]
fn a_list_that_is_not_paged_is_read_once_however_long() {
    let console = console();
    let client = with_key(&console).serve();
    for number in 4..=201 {
        console.insert("doors", json!({"name": format!("Door {number}"), "full_name": format!("Door {number}")}));
        if number >= 199 {
            assert_eq!(client.data("access_list_doors", json!({}))["total"], number);
        }
    }
}
