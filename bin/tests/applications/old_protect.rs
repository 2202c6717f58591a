//! Protect before 6.2, whose official API shows no MAC addresses.

use serde_json::json;
use simulator::{Options, Simulator};

use super::{assert_holds, camera, column, undoing, with_key, with_password};
use crate::support::{Home, console, console_with};

fn old_console() -> Simulator {
    console_with(Options { old_protect: true, ..Options::default() })
}

fn only_protect(home: Home) -> Home {
    home.env("MCP_UNIFI_MODULES_ENABLED", "protect")
}

#[test]
fn a_rename_is_logged_under_the_id_and_undone() {
    let console = old_console();
    let client = with_key(&console).serve();
    let cameras = client.data("protect_list_cameras", json!({}));
    assert_eq!(column(&cameras, "mac"), json!([null, null, null, null]));
    assert_holds(&cameras["note"], "before 6.2");

    let renamed = client.apply("protect_rename_camera", json!({"camera_id": "Shed", "name": "Hut"}));
    let id = camera(&console, "Hut")["id"].clone();
    assert_eq!(renamed["changes"][0]["key"], id);
    client.apply("unifi_undo", undoing(&renamed));
    assert_eq!(camera(&console, "Shed")["id"], id);
}

#[test]
fn a_change_is_undone_with_the_credential_that_did_not_make_it() {
    let console = old_console();
    let password = with_password(&console);
    let key =
        password.clone().env("UNIFI_USERNAME", "").env("UNIFI_PASSWORD", "").env("UNIFI_API_KEY", console.api_key());
    for (maker, undoer) in [(&key, &password), (&password, &key)] {
        let renamed = maker.serve().apply("protect_rename_camera", json!({"camera_id": "Shed", "name": "Hut"}));
        undoer.serve().apply("unifi_undo", undoing(&renamed));
        assert_eq!(console.object("cameras", "Hut"), None);
    }
}

#[test]
fn a_snapshot_shows_drift_and_restores_on_the_same_console() {
    let console = old_console();
    let before = console.configuration();
    let snapshot = only_protect(with_key(&console)).replay(&["snapshot"]).exits(0).stdout;
    // A password cannot read the snapshot's `hdrType`.
    for (home, flags) in [(with_key(&console), &[][..]), (with_password(&console), &["--skip-missing"])] {
        let home = only_protect(home);
        let run = |arguments: &[&str]| home.replay(&[arguments, flags].concat());
        home.write("snapshot.jsonl", &snapshot);
        run(&["drift", "snapshot.jsonl"]).exits(0).says("No drift.");

        console.edit("cameras", "Shed", json!({"name": "Hut"}));
        console.edit("chimes", "Hall Chime", json!({"cameraIds": []}));
        run(&["drift", "snapshot.jsonl"]).exits(1).says("Hut");
        run(&["snapshot.jsonl", "--apply", "--force", "--yes"]).exits(0);
        assert_eq!(console.configuration(), before);
    }
}

#[test]
fn a_log_replays_on_the_same_console_and_on_a_stub() {
    let console = old_console();
    let home = with_key(&console);
    home.serve().apply("protect_rename_camera", json!({"camera_id": "Shed", "name": "Hut"}));
    let log = home.log_path();
    Home::empty().replay(&[log.to_str().unwrap(), "--stub", "--yes"]).exits(0);

    console.edit("cameras", "Hut", json!({"name": "Shed"}));
    with_key(&console).replay(&[log.to_str().unwrap(), "--controller", "default", "--yes"]).exits(0);
    assert_eq!(camera(&console, "Hut")["mac"], "020000FE0004");
}

#[test]
fn another_console_needs_each_device_named() {
    for (source, target) in [(old_console(), console()), (console(), old_console()), (old_console(), old_console())] {
        let (from, to) = (with_key(&source), with_key(&target));
        from.serve().apply("protect_rename_camera", json!({"camera_id": "Shed", "name": "Hut"}));
        let log = from.log_path();
        let replay = [log.to_str().unwrap(), "--controller", "default", "--yes"];

        to.replay(&replay).exits(1).says("Protect before 6.2").says("--map");
        assert_eq!(target.writes(), []);
        to.replay(&[&replay[..], &["--map", "Shed=Shed"]].concat()).exits(0);
        assert_eq!(camera(&target, "Hut")["mac"], "020000FE0004");
    }
}
