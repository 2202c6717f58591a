//! A visit's doors and hours, which Access shows in another form than it takes them.

use serde_json::{Value, json};
use simulator::{Effect, Fault, Simulator};

use super::{assert_holds, column, with_key};
use crate::support::{confirmed, console};

fn id(console: &Simulator, collection: &str, name: &str) -> Value {
    console.object(collection, name).unwrap()["id"].clone()
}

fn visit(doors: Value, groups: Value) -> Value {
    json!({
        "first_name": "Courier", "last_name": "Five", "start_time": 2_000_000_000, "end_time": 2_000_003_600,
        "door_ids": doors, "door_group_ids": groups, "pin_code": "739142",
    })
}

fn tuesday_mornings() -> Value {
    json!({
        "sunday": [], "monday": [], "tuesday": [{"start_time": "09:00:00", "end_time": "12:00:59"}], "wednesday": [],
        "thursday": [], "friday": [], "saturday": [],
    })
}

fn failing_with(code: &str) -> Effect {
    Effect::Body(json!({"code": code, "msg": "failed"}).to_string())
}

#[test]
fn doors_are_read_back_listed_and_restored_as_doors() {
    let console = console();
    // A group of the site's own is not a private one, though its name starts alike.
    console.edit("door_groups", "Outside Doors", json!({"name": "visitor-2"}));
    let client = with_key(&console).serve();
    let created = client.apply("access_create_visitor", visit(json!(["Cellar"]), json!(["visitor-2"])));
    assert_eq!(created["verified"], true);

    let listed = client.data("access_list_visitors", json!({}));
    let doors = json!([[id(&console, "doors", "Front Door")], [id(&console, "doors", "Cellar")]]);
    assert_eq!(column(&listed, "door_ids"), doors);
    assert_eq!(column(&listed, "door_group_ids"), json!([[], [id(&console, "door_groups", "visitor-2")]]));

    let resources = || console.object("visitors", "Courier").unwrap()["resources"].clone();
    let before = resources();
    let deleted = client.apply("access_delete_visitor", json!({"visitor_id": "Courier Five"}));
    client.apply("unifi_undo", json!({"audit_id": deleted["audit_id"], "accept_loss": true}));
    assert_eq!(resources(), before);
}

#[test]
fn a_private_group_that_cannot_be_read_never_passes_for_no_doors() {
    let console = console();
    let client = with_key(&console).serve();
    for effect in [failing_with("CODE_SYSTEM_ERROR"), Effect::Status(403)] {
        console.inject(Fault::on_path("GET", "door_groups/").does(effect));
        let listed = client.data("access_list_visitors", json!({}));
        assert_eq!(listed["items"][0]["door_group_ids"].as_array().unwrap().len(), 1, "{listed}");
    }
    console.inject(Fault::on_path("GET", "door_groups/").always().does(Effect::Html(200)));
    assert_holds(client.error("access_list_visitors", json!({})), "web page");
}

#[test]
fn the_building_is_listed_and_can_be_given() {
    let console = console();
    let client = with_key(&console).serve();
    let groups = client.data("access_list_door_groups", json!({}));
    assert_eq!(column(&groups, "name"), json!(["Outside Doors", "Home"]));
    let every_door = ["Front Door", "Side Gate", "Cellar"].map(|name| id(&console, "doors", name));
    assert_eq!(groups["items"][1]["door_ids"], json!(every_door));

    client.apply("access_create_visitor", visit(json!([]), json!(["Home"])));
    let building = json!([{"id": id(&console, "door_groups", "Home"), "type": "door_group"}]);
    assert_eq!(console.object("visitors", "Courier").unwrap()["resources"], building);
}

#[test]
fn undoing_a_delete_keeps_a_recurring_visit_to_its_hours() {
    let console = console();
    console.edit("visitors", "Plumber", json!({"week_schedule": tuesday_mornings()}));
    let client = with_key(&console).serve();
    assert_eq!(column(&client.data("access_list_visitors", json!({})), "week_schedule"), json!([tuesday_mornings()]));

    let deleted = client.apply("access_delete_visitor", json!({"visitor_id": "Plumber Four"}));
    assert_holds(&deleted["warnings"], "`pin_code` of visitor 'Plumber Four'.");
    client.apply("unifi_undo", json!({"audit_id": deleted["audit_id"], "accept_loss": true}));
    assert_eq!(console.objects("visitors")[0]["week_schedule"], tuesday_mornings());
}

#[test]
fn a_snapshot_keeps_a_recurring_visit_to_its_hours() {
    let (source, target) = (console(), console());
    source.edit("visitors", "Plumber", json!({"week_schedule": tuesday_mornings()}));
    let [from, to] = [&source, &target].map(|console| with_key(console).env("MCP_UNIFI_MODULES_ENABLED", "access"));
    to.write("snapshot.jsonl", from.replay(&["snapshot"]).exits(0).stdout);
    let drift = ["drift", "snapshot.jsonl", "--controller", "default"];
    let restore_sends_the_hours = || {
        target.clear_requests();
        to.replay(&["snapshot.jsonl", "--controller", "default", "--force", "--accept-loss", "--yes"]).exits(0);
        assert_eq!(target.writes()[0].body["week_schedule"], tuesday_mornings());
        to.replay(&drift).exits(0);
    };

    to.replay(&drift).exits(1).says("week_schedule");
    restore_sends_the_hours();
    target.edit("visitors", "Plumber", json!({"visitor_company": "Other Pipes"}));
    restore_sends_the_hours();
    target.remove("visitors", "Plumber");
    restore_sends_the_hours();
}

#[test]
fn a_deleted_visitor_is_known_to_be_gone_by_any_of_the_codes_for_it() {
    for code in ["CODE_USER_ACCOUNT_NOT_EXIST", "CODE_USER_WORKER_NOT_EXISTS", "CODE_NOT_EXISTS"] {
        let console = console();
        console.inject(Fault::on_path("GET", "visitors/").always().does(failing_with(code)));
        let delete = confirmed(json!({"visitor_id": "Plumber Four"}));
        assert_eq!(with_key(&console).serve().data("access_delete_visitor", delete)["verified"], true, "{code}");
    }
}
