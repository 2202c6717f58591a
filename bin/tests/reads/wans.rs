use serde_json::{Value, json};

use super::{Rig, row, table};

fn with_gateway(patch: Value) -> Rig {
    let rig = Rig::new();
    rig.console.edit("device", "02:00:00:00:00:01", patch);
    rig
}

/// Each finding about WANs, with its severity and the WANs that it names.
fn findings(rig: &Rig) -> Value {
    let diagnosis = rig.data("diagnose_site", json!({}));
    let all = diagnosis["findings"].as_array().unwrap().iter();
    let about_wans = all.filter(|finding| finding["evidence"][0].get("wan").is_some());
    about_wans
        .map(|finding| json!([finding["check"], finding["severity"], table(&finding["evidence"], "wan")]))
        .collect()
}

#[test]
fn a_wan_whose_port_is_up_can_be_offline() {
    let unavailable = json!({"WAN": {"availability": 0}});
    for patch in [
        json!({"last_wan_status": {"WAN": "offline"}, "uptime_stats": unavailable}),
        json!({"last_wan_status": {"WAN": "offline"}}),
        json!({"last_wan_status": null, "uptime_stats": unavailable}),
    ] {
        let rig = with_gateway(patch);
        let status = rig.data("get_wan_status", json!({}));
        assert_eq!(table(&status["links"], "up status port_up"), json!([[false, "offline", true]]));
        assert_eq!(status["internet_status"], "error");
        assert_eq!(findings(&rig), json!([["internet_offline", "critical", ["WAN"]]]));
    }
}

#[test]
fn a_wan_that_has_just_come_back_is_online() {
    let rig = with_gateway(json!({"uptime_stats": {"WAN": {"availability": 0}}}));
    let status = rig.data("get_wan_status", json!({}));
    assert_eq!(row(&status, "internet_status links/0/up links/0/status"), json!(["ok", true, "online"]));
    assert_eq!(findings(&rig), json!([]));
}

#[test]
fn one_of_two_wans_being_down_is_a_warning_unless_it_is_a_spare_port() {
    let warning = |wan| json!([["wan_offline", "warning", [wan]]]);
    for (first, second, second_port_up, availability, expected) in [
        ("offline", "online", true, 100, warning("WAN")),
        ("online", "offline", true, 0, warning("WAN2")),
        ("online", "offline", false, 80, warning("WAN2")),
        ("online", "offline", false, 0, json!([])),
    ] {
        let rig = with_gateway(json!({
            "last_wan_status": {"WAN": first, "WAN2": second}, "wan2": {"up": second_port_up},
            "uptime_stats": {"WAN2": {"availability": availability}},
        }));
        assert_eq!(findings(&rig), expected);
    }
}
