use serde_json::{Value, json};
use simulator::{Effect, Fault, Options};

use super::{LAPTOP, Rig, row, table};

fn older() -> Rig {
    Rig::with(Options { old_events: true, ..Options::default() })
}

/// 2020-09-13T12:26:40Z
const LONG_AGO_MS: usize = 1_600_000_000_000;

#[test]
fn the_system_log_is_filtered_and_its_placeholders_filled() {
    let rig = Rig::new();
    let messages = |arguments| table(&rig.data("list_events", arguments)["items"], "message");
    let (joined, offline) = ("Work Laptop joined Home on Garage AP.", "Garden AP went offline.");
    let intrusion = "An intrusion attempt from 198.51.100.66 on NAS was detected.";
    assert_eq!(rig.data("list_events", json!({}))["total"], 5);
    assert_eq!(messages(json!({"since": "10m"})), json!([joined]));
    assert_eq!(messages(json!({"since": "3h", "until": "1h"})), json!([intrusion, offline]));
    assert_eq!(messages(json!({"min_severity": "high"})), json!([intrusion, offline]));
    assert_eq!(messages(json!({"category": "internet_and_wan"})), json!(["Internet 1 was slow for {DURATION}."]));
    assert_eq!(messages(json!({"search": "02-00-00-01-00-02"})), json!([joined]));
    assert_eq!(messages(json!({"search": "garden ap WENT"})), json!([offline]));
    rig.fails("list_events", json!({"since": "01/02/2027"}), "`since` is not valid");
    rig.fails("list_events", json!({"since": "1h", "until": "2h"}), "is after `until`");
}

#[test]
fn a_name_is_never_taken_for_a_placeholder() {
    let rig = Rig::new();
    let parameters = json!({"A": {"name": "{B}", "x_secret": "s"}, "B": {"id": "b"}});
    rig.console.insert(
        "system-log",
        json!({"timestamp": LONG_AGO_MS, "message_raw": "{A} met {B} {", "parameters": parameters}),
    );
    let events = rig.data("list_events", json!({"until": "2020-09-13T13:00Z"}));
    assert_eq!(
        table(&events["items"], "message parties"),
        json!([["{B} met b {", {"A": {"name": "{B}"}, "B": {"id": "b"}}]])
    );
}

#[test]
fn a_long_log_is_paged_by_the_controller() {
    let rig = Rig::new();
    for number in 0..250 {
        rig.console.insert("system-log", json!({"id": format!("e{number}"), "timestamp": LONG_AGO_MS - number}));
    }
    let arguments = |offset| json!({"until": "2020-09-13T13:00Z", "offset": offset, "limit": 4});
    let page = rig.data("list_events", arguments(198));
    assert_eq!(table(&page["items"], "id"), json!(["e198", "e199", "e200", "e201"]));
    assert_eq!(row(&page, "total next_offset"), json!([250, 202]));
    assert_eq!(row(&rig.data("list_events", arguments(248)), "returned has_more"), json!([2, false]));
    assert_eq!(row(&rig.data("list_events", arguments(900)), "returned total"), json!([0, 250]));
    assert_eq!(rig.routes("list_events", arguments(210)), ["system-log/all"]);
    let search = rig.data("list_events", json!({"until": "2020-09-13T13:00Z", "search": "nothing"}));
    assert_eq!((&search["total"], search.get("incomplete")), (&json!(0), None));
}

#[test]
fn a_search_that_could_not_read_the_whole_period_says_so() {
    let rig = Rig::new();
    let page = json!({"data": vec![json!({"key": "OTHER"}); 100], "total_element_count": 5000});
    rig.always("POST", "system-log/all", Effect::Body(page.to_string()));
    for (tool, arguments) in [("list_events", json!({"search": "nas"})), ("list_threats", json!({}))] {
        let answer = rig.data(tool, arguments);
        assert_eq!(answer["total"], 0);
        assert!(answer["incomplete"].as_str().unwrap().contains("newest 3000"), "{answer}");
    }
}

#[test]
fn older_controllers_answer_from_their_own_routes() {
    let rig = older();
    let items = |tool, arguments, members| table(&rig.data(tool, arguments)["items"], members);
    assert_eq!(items("list_events", json!({}), "key"), json!(["EVT_WU_Connected", "EVT_AP_Lost_Contact"]));
    assert_eq!(
        items("list_events", json!({"since": "7d", "until": "1d"}), "key category parties"),
        json!([["EVT_SW_Upgraded", "lan", {"SWITCH": {"id": "02:00:00:00:00:02", "name": "Core Switch"}}]])
    );
    assert_eq!(items("list_events", json!({"search": "garden"}), "key"), json!(["EVT_AP_Lost_Contact"]));
    rig.fails("list_events", json!({"min_severity": "HIGH"}), "has no severities");
    assert_eq!(items("list_alarms", json!({}), "key"), json!(["EVT_AP_Lost_Contact"]));
    assert_eq!(items("list_alarms", json!({"include_archived": true}), "archived"), json!([false, true]));
    assert_eq!(
        items("list_threats", json!({}), "title action parties/SRC_IP/id dest_port"),
        json!([["Port scan", "allowed", "198.51.100.66", 32400]])
    );
    rig.always("POST", "system-log/all", Effect::Body(json!({"data": []}).to_string()));
    assert_eq!(items("list_threats", json!({}), "title"), json!(["Port scan"]), "beside a log that holds none");
}

#[test]
fn newer_controllers_keep_alarms_and_threats_in_the_system_log() {
    let rig = Rig::new();
    assert_eq!(table(&rig.data("list_alarms", json!({}))["items"], "message"), json!(["Garden AP went offline."]));
    rig.console.edit("setting", "ips", json!({"ips_mode": "ids"}));
    let threats = rig.data("list_threats", json!({}));
    assert_eq!(table(&threats["items"], "title parties/DST_CLIENT/name"), json!([["Threat Detected", "NAS"]]));
    assert_eq!(threats["ips_mode"], "ids");
}

#[test]
fn alarms_that_were_read_or_have_no_list_of_their_own_come_from_the_whole_log() {
    let rig = Rig::new();
    let titles = |arguments| table(&rig.data("list_alarms", arguments)["items"], "title");
    let severe = json!(["Threat Detected", "Device Offline"]);
    rig.console.edit("system-log", "DEVICE_UNREACHABLE", json!({"status": "ARCHIVED"}));
    assert_eq!(titles(json!({})), json!([]));
    assert_eq!(titles(json!({"include_archived": true})), severe);
    rig.always("POST", "system-log/critical", Effect::Status(404));
    assert_eq!(titles(json!({})), severe);
}

#[test]
fn alarms_are_all_read_whether_or_not_they_come_in_pages() {
    let rig = Rig::new();
    let total = || rig.data("list_alarms", json!({"until": "2020-09-13T13:00Z"}))["total"].take();
    let alarm =
        |number| json!({"id": format!("a{number}"), "timestamp": LONG_AGO_MS - number, "severity": "VERY_HIGH"});
    for numbers in [0..100, 100..130] {
        let page = json!({"data": Value::from_iter(numbers.map(alarm))});
        rig.console.inject(Fault::on_path("POST", "system-log/critical").does(Effect::Body(page.to_string())));
    }
    assert_eq!(total(), 130);

    for numbers in [0..100, 100..130] {
        numbers.clone().for_each(|number| drop(rig.console.insert("system-log", alarm(number))));
        assert_eq!(total(), numbers.end);
    }
}

#[test]
fn admin_activity_and_uncategorised_entries_can_be_asked_for() {
    let rig = Rig::new();
    for category in ["AUDIT", "UNKNOWN"] {
        rig.console.insert("system-log", json!({"timestamp": LONG_AGO_MS, "category": category}));
    }
    for category in ["AUDIT", "UNKNOWN"] {
        let events = rig.data("list_events", json!({"until": "2020-09-13T13:00Z", "category": category}));
        assert_eq!(table(&events["items"], "category"), json!([category]));
    }
}

#[test]
fn top_talkers_come_from_traffic_history_or_else_from_the_counters() {
    let rig = Rig::with(Options { clients: 3, ..Options::default() });
    let ranked = |answer: &Value| table(&answer["items"], "hostname download_bytes upload_bytes");
    let expected = json!([
        ["phone-3", 3_762_011_286_u64, 752_402_257],
        ["nas-1", 2_921_008_763_u64, 584_201_752],
        ["laptop-2", 842_002_526, 168_400_505],
    ]);
    let from_history = rig.data("list_top_talkers", json!({}));
    assert_eq!((ranked(&from_history), from_history.get("note")), (expected.clone(), None));
    rig.always("GET", "/traffic", Effect::Status(404));
    let from_counters = rig.data("list_top_talkers", json!({}));
    assert_eq!((ranked(&from_counters), from_counters.get("since")), (expected, None));
    assert!(from_counters["note"].as_str().unwrap().contains("since it connected"));
}

#[test]
fn sessions_speed_tests_and_neighbours_keep_to_their_period() {
    let rig = Rig::new();
    let items = |tool, arguments, members| table(&rig.data(tool, arguments)["items"], members);
    assert_eq!(items("get_client_sessions", json!({"mac": "Work Laptop"}), "duration"), json!([14400, 28800]));
    assert_eq!(
        items("get_client_sessions", json!({"mac": LAPTOP, "since": "6h"}), "ap_mac"),
        json!(["02:00:00:00:00:05"])
    );
    let tests = || items("list_speedtests", json!({"since": "2d"}), "download_mbps upload_mbps latency_ms");
    assert_eq!(tests(), json!([[938.4, 110.2, 8], [702.3, 97.1, 21]]));
    rig.always("GET", "speedtest", Effect::Status(404));
    assert_eq!(tests(), json!([[938.4, 110.2, 8], [702.3, 97.1, 21]]));
    assert_eq!(
        items("list_rogue_aps", json!({}), "essid is_rogue signal"),
        json!([["Home", true, -61], ["Next Door", false, -78]])
    );
    assert_eq!(items("list_rogue_aps", json!({"only_rogue": true}), "essid"), json!(["Home"]));
    assert_eq!(items("list_rogue_aps", json!({"since": "15m"}), "essid"), json!(["Next Door"]));
}
