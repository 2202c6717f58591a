use super::*;

#[test]
fn the_timeline_says_who_changed_what_and_why() {
    let output = run(&incident_home(), "log --writes --until 2027-01-02T10:04:00Z").exits(0);
    assert_eq!(
        output.stdout,
        "Times are in UTC.
2027-01-02 10:01:00  00000001  applied      unifi_rename_device on home/default by laptop (session aaaaaaaa)
    update device 'AP 3', name: 'AP 3' → 'Attic AP'
    reason: tidy names
2027-01-02 10:02:00  00000002  applied      unifi_update_wlan on home/default by laptop (session aaaaaaaa)
    update WLAN 'home', enabled: true → false
2027-01-02 10:03:00  00000003  denied       unifi_restart_device on home/default by kiosk (session aaaaaaaa)
    arguments: {\"device_id\":\"Attic AP\"}
    denied by: readonly
2027-01-02 10:04:00  00000004  UNKNOWN      unifi_update_vlan on home/default by laptop (session aaaaaaaa)
    update network 'iot', vlan: 20 → 30
    note: begun, with no outcome logged: it may have landed, or still be running
    to see whether it landed: unifi-replay drift --only 00000004
"
    );
}

#[test]
fn each_filter_selects_its_calls_whatever_the_layout() {
    let lines = chained(incident(), None);
    // Lines that a tool has reformatted take the slow path, which must agree with the quick one.
    let spaced: Vec<_> = lines.iter().map(|line| line.replace("\":", "\": ")).collect();
    // Nor may a respelling, which changes no hash, hide a record.
    let respelt = |line: &String| line.replace("\"write\":", "\"write\" : ").replace(":\"denied", ":\"\\u0064enied");
    for home in [home_with(&lines), home_with(&spaced), home_with(&lines.iter().map(respelt).collect::<Vec<_>>())] {
        for (filters, expected) in [
            ("--session all", &[0, 1, 2, 3, 4, 5, 6][..]),
            ("--writes", &[1, 2, 3, 4, 5]),
            ("--denied", &[3]),
            ("--failed", &[4, 6]),
            ("--denied --outcome OK", &[0, 3]),
            ("--outcome unknown", &[4]),
            ("--tool Rename_Device,unifi_update_wlan", &[1, 2, 5]),
            ("--kind device.name", &[1, 5]),
            ("--kind device", &[1, 3, 5]),
            ("--kind wlan.name", &[]),
            ("--from home/barn", &[6]),
            ("--client Kiosk", &[3]),
            ("--session last", &[5, 6]),
            ("--session last --kind wlan", &[2]),
            ("--session BBBBBBBB --writes", &[5]),
            ("--since 2027-01-02T11:02:00+01:00 --until 2027-01-02T10:03:00Z", &[2, 3]),
            ("--until 2027-01-02 --skip 00000000,00000002", &[1, 3, 4, 5, 6]),
            ("--only 00000005 --only 01a2b3c4-0000-7000-8000-000000000004", &[4, 5]),
        ] {
            assert_eq!(minutes(&home, &format!("log {filters}")), expected, "{filters}");
        }
    }
}

#[test]
fn a_mistyped_filter_is_bad_usage() {
    let home = incident_home();
    run(&home, "log --kind devise").exits(2).says("did you mean 'device'");
    run(&home, "log --kind device.nam").exits(2).says("did you mean 'name'");
    run(&home, "log --since 01/02/2027").exits(2).says("year first");
    run(&Home::empty(), "log").exits(2).says("there is no audit log at");
}

#[cfg(unix)]
#[test]
fn times_are_typed_and_shown_in_the_local_zone() {
    let home = incident_home().env("TZ", "EST5");
    home.replay(&["log", "--since", "2027-01-02 05:06"]).says("Times are in UTC-05:00.\n2027-01-02 05:06:00  00000006");
}

#[test]
fn an_intent_is_unknown_only_if_no_outcome_follows_however_far() {
    let (slow, lost) = (rename(1, "a", "b"), rename(2, "b", "c"));
    let busy = (10..2500).map(|number| Record { ts: read(3).ts, ..read(number) });
    let records =
        [intent_of(&slow), intent_of(&lost)].into_iter().chain(busy).chain([Record { ts: read(4).ts, ..slow }]);
    let home = home_with(&chained(records.collect(), None));
    assert_eq!(minutes(&home, "log --outcome unknown"), [2]);
    assert_eq!(minutes(&home, "log --until 2027-01-02T10:02:00Z"), [2]);
    assert_eq!(minutes(&home, "log").len(), 2492);
    assert_eq!(minutes(&home, "log --session last --writes"), [2, 1]);
    run(&home, "show 00000001").says("outcome    applied").says("audit.jsonl:2493");
}

#[test]
fn history_follows_an_object_through_its_renames() {
    let home = incident_home();
    for object in ["ap 3", "Attic AP", "02-00-00-00-00-01", "id-of-device", HOSTILE] {
        let ids: Vec<_> = home
            .replay(&["history", object, "--json"])
            .exits(0)
            .json_lines()
            .iter()
            .map(|record| record["seq"].clone())
            .collect();
        assert_eq!(ids, [3, 5, 8], "{object}");
    }
    run(&home, "history Cellar").exits(1).says("No selected write is about 'Cellar'");
}

#[test]
fn show_takes_a_short_id_unless_it_is_ambiguous() {
    let home = home_with(&chained(vec![rename(1, "AP 3", "Attic AP"), read(10_001)], None));
    run(&home, "show 00000001")
        .exits(0)
        .says("name: 'AP 3' → 'Attic AP'")
        .says("matches the record")
        .says("undo --only 00000001");
    run(&home, "show 0001").exits(1).says("several ids");
    run(&home, "show 01a2b3c4").exits(1).says("no record has the id");
    home.write("audit.jsonl", home.log_text().replace("laptop", "nobody"));
    run(&home, "show 00000001").says("DOES NOT MATCH");
}

#[test]
fn a_hostile_name_stays_text() {
    let home = incident_home();
    for command in ["log", "log --csv", "log --json", "show 00000005", "report", "report --format markdown"] {
        let text = run(&home, command).exits(0).stdout;
        assert!(
            text.contains("alert(1)") && !text.contains(['\u{1b}', '\u{202e}']) && !text.contains("\n`[x]"),
            "{command}: {text}"
        );
    }
    let table = run(&home, "log --csv --only 00000005").stdout;
    assert!(table.contains(",update,device,Attic AP,id-of-device,applied,name,Attic AP,'=cmd()"), "{table}");
    assert_eq!(table.lines().count(), 2);
}

#[test]
fn review_needs_no_working_controller_settings() {
    let home = incident_home().env("UNIFI_URL", "not a url").env("UNIFI_API_KEY_FILE", "missing");
    assert_eq!(minutes(&home, "log --denied"), [3]);
    run(&home, "verify").exits(0);
}
