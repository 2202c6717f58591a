use super::*;

#[test]
fn the_page_stands_alone_and_has_every_part() {
    let home = incident_home();
    run(&home, "report --output report.html").exits(0);
    let page = home.read("report.html");
    for part in [
        "7 calls: 3 applied, 1 failed, 1 refused and 1 with an unknown outcome. 2 objects changed.",
        "<rect class=\"denied\"",
        "Unknown outcomes (1)",
        "denied by readonly",
        "The chain is intact: 9 records.",
        "unifi-replay undo --only 00000001 --only 00000002 --only 00000005",
    ] {
        assert!(page.contains(part), "{part} is not in {page}");
    }
    assert!(["<script", "href=", "src=", "url("].iter().all(|active| !page.contains(active)), "{page}");
    run(&home, "report --output audit.jsonl").exits(2).says("the log itself");
}

#[test]
fn net_change_sets_first_values_against_last() {
    let wlan = |minute, before: bool| {
        write(minute, "unifi_update_wlan", update(Kind::Wlan, "home", "enabled", before.into(), (!before).into()))
    };
    let route = |minute, op| write(minute, "unifi_batch", Change::new(op, Kind::Route, "r", "lab"));
    let records = vec![
        rename(1, "a", "b"),
        wlan(2, true),
        route(3, Op::Create),
        rename(4, "b", "c|`d"),
        wlan(5, false),
        route(6, Op::Delete),
    ];
    let home = home_with(&chained(records, None));
    run(&home, "report --output ticket.md").exits(0);
    let ticket = home.read("ticket.md");
    for row in [
        "| `device 'a'` | `home/default` | changed (2 changes) | `` name: 'a' → 'c\\|`d' `` | `laptop` |",
        "| `WLAN 'home'` | `home/default` | changed, then changed back (2 changes) |  |",
        "created, then deleted",
    ] {
        assert!(ticket.contains(row), "{row} is not in {ticket}");
    }
}

#[test]
fn a_long_undo_command_keeps_the_filters_and_pins_the_period() {
    let home = home_with(&chained((1..=20).map(|minute| rename(minute, "a", "b")).collect(), None));
    run(&home, "report audit.jsonl --format md --session last --client laptop --since 2000-01-01").says(
        "unifi-replay undo audit.jsonl --since 2027-01-02T10:01:00.000Z --until 2027-01-02T10:20:00.000Z \
         --session 5e551011-0000-4000-8000-0000aaaaaaaa --client laptop\n",
    );
}

#[test]
fn a_broken_chain_and_an_empty_period_are_said_plainly() {
    let mut lines = chained(incident(), None);
    lines.remove(3);
    run(&home_with(&lines), "report --client nobody")
        .exits(0)
        .says("No call matches")
        .says("does not verify")
        .says("record 4 is missing");
}

#[test]
fn the_undo_command_in_a_report_takes_the_changes_back() {
    let console = crate::support::console();
    let (home, before) = (Home::new(&console), console.configuration());
    let server = home.serve();
    for name in ["one", "two"] {
        server.apply("unifi_rename_device", durability::renaming(&console, name));
    }
    let ticket = run(&home, "report --format markdown").stdout;
    let command = ticket.lines().find_map(|line| line.strip_prefix("    unifi-replay ")).unwrap();
    run(&home, &format!("{command} --apply --yes")).exits(0);
    assert_eq!(console.configuration(), before);
}
