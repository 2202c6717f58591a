//! Users and visitors.

use serde_json::{Value, json};

use super::{assert_holds, column, undoing, with_key};
use crate::support::{confirmed, console};

const PIN: &str = "73914268";

fn visit(more: Value) -> Value {
    let mut visit = json!({
        "first_name": "Courier", "last_name": "Five", "door_ids": ["Side Gate"],
        "start_time": "2033-05-18 09:00 +02:00", "end_time": "2033-05-18T17:00:00Z",
    });
    visit.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    visit
}

#[test]
fn users_are_read_across_pages_and_found_by_address_number_or_name() {
    let console = console();
    for number in 100..550 {
        let number = number.to_string();
        console.insert(
            "users",
            json!({"first_name": "Same", "last_name": "Name", "employee_number": number, "status": "ACTIVE"}),
        );
    }
    let client = with_key(&console).serve();
    let users = client.data("access_list_users", json!({"limit": 3}));
    assert_eq!(users["total"], 453);
    assert_eq!(
        json!([column(&users, "pin_code"), column(&users, "nfc_card_count")]),
        json!([["<scrubbed>", null, null], [1, 0, 0]])
    );
    let deactivate = |user| json!({"user_id": user, "status": "DEACTIVATED"});
    assert_holds(client.error("access_set_user_status", deactivate("Same Name")), "more than one user");
    for (user, key) in [("549", "549"), ("Resident One", "resident@home.example")] {
        assert_eq!(client.apply("access_set_user_status", deactivate(user))["changes"][0]["key"], key);
    }
}

#[test]
fn a_visitor_is_sent_in_seconds_with_doors_as_resources_and_a_pin_that_shows_nowhere() {
    let console = console();
    let home = with_key(&console).env("RUST_LOG", "trace");
    let client = home.serve();
    let arguments = visit(json!({"pin_code": PIN.parse::<u32>().unwrap()}));
    let preview = client.preview("access_create_visitor", arguments.clone());
    let applied = client.apply("access_create_visitor", arguments.clone());
    let [create, pin] = &console.writes()[..] else { panic!("{:?}", console.writes()) };
    let gate = console.object("doors", "Side Gate").unwrap();
    assert_eq!([&create.body["start_time"], &create.body["end_time"]], [2_000_012_400, 2_000_048_400]);
    assert_eq!(create.body["resources"], json!([{"id": gate["id"], "type": "door"}]));
    assert_eq!((pin.path.ends_with("/pin_codes"), &pin.body), (true, &json!({"pin_code": PIN})));

    let again = client.data("access_create_visitor", confirmed(arguments));
    assert_eq!(again["outcome"], "unchanged");
    assert_holds(&again["warnings"], "may be another");
    let listed = client.data("access_list_visitors", json!({}));
    let undone = client.apply("unifi_undo", undoing(&applied));
    assert_eq!(console.objects("visitors").len(), 1);
    for text in [json!([preview, applied, again, listed, undone]).to_string(), home.log_text(), client.stderr()] {
        assert!(!text.contains(PIN), "{text}");
    }
}

#[test]
fn a_refused_pin_takes_the_visitor_back() {
    let console = console();
    let home = with_key(&console);
    let answer = home.serve().call("access_create_visitor", confirmed(visit(json!({"pin_code": format!("{PIN}00")}))));
    assert_eq!((&answer["outcome"], console.objects("visitors").len()), (&json!("rolled_back"), 1), "{answer}");
    assert!(!answer.to_string().contains(PIN) && !home.log_text().contains(PIN));
}

#[test]
fn a_visit_that_makes_no_sense_is_refused() {
    let console = console();
    let client = with_key(&console).serve();
    for (more, cause) in [
        (json!({"end_time": "2033-05-18T06:00:00Z"}), "not after"),
        (json!({"start_time": "2h"}), "a date and time"),
        (json!({"end_time": "2033-05-19"}), "a date and time"),
        (json!({"end_time": i64::MAX}), "a date and time"),
        (json!({"door_ids": []}), "no door"),
        (json!({"door_ids": ["Side Gait"]}), "Did you mean 'Side Gate'"),
        (json!({"pin_code": "12ab"}), "digits"),
        (json!({"pin_code": "2033"}), "easy to guess"),
    ] {
        assert_holds(client.error("access_create_visitor", confirmed(visit(more))), cause);
    }
    assert_eq!(console.writes(), []);
}

#[test]
fn a_second_visit_of_one_person_is_another_visitor() {
    let console = console();
    let client = with_key(&console).serve();
    client.apply("access_create_visitor", visit(json!({})));
    client.apply("access_create_visitor", visit(json!({"start_time": "2033-05-18T12:00:00Z"})));
    assert_holds(client.error("access_delete_visitor", json!({"visitor_id": "Courier Five"})), "more than one");
}

#[test]
fn undoing_a_delete_brings_back_neither_a_pin_nor_a_cancelled_visit() {
    let console = console();
    console.edit("visitors", "Plumber", json!({"status": 4}));
    let client = with_key(&console).serve();
    assert_eq!(column(&client.data("access_list_visitors", json!({})), "status"), json!(["CANCELLED"]));
    let deleted = client.apply("access_delete_visitor", json!({"visitor_id": "Plumber Four"}));
    assert_holds(&deleted["warnings"], "`pin_code` of visitor 'Plumber Four'.");
    assert_eq!(console.objects("visitors").len(), 0);
    assert_holds(client.error("unifi_undo", undoing(&deleted)), "without `pin_code`");
    client.apply("unifi_undo", json!({"audit_id": deleted["audit_id"], "accept_loss": true}));
    assert_eq!(console.objects("visitors")[0]["resources"], json!([]));
}
