//! Planning many creates on one view.

use std::time::{Duration, Instant};

use serde_json::json;

use super::call;
use crate::support::{Home, console};

/// How long replay takes to plan a session that previewed this many hundreds of VLANs.
fn time_to_plan(hundreds: u32) -> Duration {
    let console = console();
    let home = Home::new(&console);
    let client = home.serve();
    for hundred in 1..=hundreds {
        let vlan = |number: u32| {
            let (id, subnet) = (hundred * 100 + number, format!("10.{}.{number}.0/24", 100 + hundred));
            call("unifi_create_vlan", json!({"name": format!("v{id}"), "vlan_id": id, "subnet": subnet}))
        };
        client.preview("unifi_batch", json!({"commands": (0..100).map(vlan).collect::<Vec<_>>()}));
    }

    let start = Instant::now();
    home.replay(&["--session", "last", "--apply", "--dry-run"]).exits(0).says(&format!("'v{}'", hundreds * 100 + 99));
    start.elapsed()
}

#[test]
#[ignore = "it measures time, which other tests disturb"]
fn planning_vlans_is_linear() {
    let (few, many) = (time_to_plan(3), time_to_plan(30));
    println!("300 in {few:?}, 3,000 in {many:?}");
    assert!(many < few * 20, "300 in {few:?}, 3,000 in {many:?}");
}
