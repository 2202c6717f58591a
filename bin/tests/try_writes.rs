//! `doctor --try-writes`.

use std::time::Duration;

use model::Kind;
use serde_json::json;
use simulator::{Contents, Effect, Fault, Firewall, Options, Simulator};

use crate::{
    compat::{assert_discreet, assert_lines, lines},
    support::{Home, Output, console, console_with, differences},
};

const TRY: &[&str] = &["doctor", "--try-writes", "--yes"];

#[track_caller]
fn assert_unchanged(console: &Simulator, before: &serde_json::Value, output: &Output) {
    assert_eq!(differences(before, &console.configuration()), [""; 0], "\n{}", output.text());
}

/// Runs each command that the output gives for removing something, and returns their exit statuses.
fn remove_leftovers(home: &Home, output: &Output) -> Vec<i32> {
    let commands = output.stderr.lines().filter_map(|line| shlex::split(line.strip_prefix("  unifi-mcp ")?));
    commands.map(|words| home.mcp(&words.iter().map(String::as_str).collect::<Vec<_>>()).status).collect()
}

/// A home that lets only these kinds be written.
fn allowing(console: &Simulator, kinds: &[Kind]) -> Home {
    let others = Kind::ALL.iter().filter(|kind| kind.can_be_created() && !kinds.contains(kind));
    Home::new(console).env("MCP_UNIFI_DENY", others.map(|kind| format!("{kind}:*")).collect::<Vec<_>>().join(","))
}

#[test]
fn it_tries_each_kind_touches_nothing_else_and_leaves_nothing() {
    for (firewall, reordered) in [(Firewall::Zones, "firewall policy"), (Firewall::Legacy, "firewall rule")] {
        let console = console_with(Options { firewall, ..Options::default() });
        let (home, before) = (Home::new(&console), console.configuration());
        let output = home.mcp(TRY).exits(0).says(&format!("reorder {reordered}")).says("nothing is left");
        assert_unchanged(&console, &before, &output);
        assert_discreet(&output.stdout, &console, &[]);

        for kind in Kind::ALL.iter().filter(|kind| kind.can_be_created()) {
            let is_about_it = |line: &String| {
                [format!("ok {kind} create"), format!("-- {kind} ")].iter().any(|start| line.starts_with(start))
            };
            assert!(lines(&output).iter().any(is_about_it), "{kind} in:\n{}", output.stdout);
        }
        let is_difference = |line: &&String| ["adds ", "drops ", "stores "].iter().any(|verb| line.starts_with(verb));
        assert_eq!(lines(&output).iter().find(is_difference), None);

        // Every write is in the log, is to an object of the run's own, and leaves that object off.
        let changes: Vec<_> =
            home.done().iter().flat_map(|record| record["changes"].as_array().unwrap().clone()).collect();
        assert!(changes.len() >= console.writes().len() && console.writes().len() > 35);
        for change in &changes {
            assert!(format!("{}{}", change["key"], change["name"]).contains("unifi-mcp-test-"), "{change}");
            let has_switch = change["kind"].as_str().unwrap().parse::<Kind>().unwrap().field("enabled").is_some();
            assert!(change["op"] != "create" || !has_switch || change["after"]["enabled"] == false, "{change}");
        }
    }
}

#[test]
fn it_needs_a_yes_and_obeys_the_write_mode_and_the_deny_list() {
    let console = console();
    let home = Home::new(&console);
    home.mcp(&TRY[..2]).exits(2).says("disabled, on the unused VLAN").says("give --yes");
    for mode in ["off", "preview", "approve"] {
        home.clone().env("MCP_UNIFI_WRITES", mode).mcp(TRY).exits(2).says(&format!("the write mode is {mode}"));
    }
    home.clone().password_login(&console).mcp(TRY).exits(2).says("UNIFI_PASSWORD_WRITES forbids it");
    home.clone().env("MCP_UNIFI_DENY", "*:delete").mcp(TRY).exits(2).says("MCP_UNIFI_DENY forbids it");
    home.mcp(&["doctor", "--yes"]).exits(2);
    assert!(console.writes().is_empty());

    let output = home.env("MCP_UNIFI_DENY", "network:delete").mcp(TRY).exits(0);
    assert_lines(
        &output,
        &["-- network passed over: MCP_UNIFI_DENY", "-- wlan passed over: MCP_UNIFI_DENY", "ok route"],
    );
    assert!(console.writes().iter().all(|write| !write.path.contains("networkconf")));
}

#[test]
fn it_reports_what_the_controller_does_differently() {
    let console = console_with(Options { keeps_unknown_members: true, ..Options::default() });
    let before = console.configuration();
    let store = |route, field: &str, value| {
        console.inject(Fault::on_path("POST", route).does(Effect::StoreInstead(field.into(), value)))
    };
    store("rest/usergroup", "burst_size", json!("10.77.66.55"));
    store("rest/routing", "enabled", json!(true));
    store("rest/portconf", "isolation", json!(true));
    store("rest/firewallgroup", "name", json!("Zebulon"));
    console.inject(Fault::on_path("PUT", "static-dns"));

    let output = Home::new(&console).mcp(TRY).exits(1);
    let expected = [
        "adds the unknown member burst_size: string",
        "FAIL route create route: the controller stored other values than asked",
        "stores enabled otherwise: true, not false",
        "adds isolation: true",
        "stores name otherwise: string, not string",
        "FAIL dns_record update DNS record: refused with ",
        "ok nothing is left",
    ];
    assert_lines(&output, &expected);
    assert_discreet(&output.stdout, &console, &["10.77.66.55", "Zebulon"]);
    assert_unchanged(&console, &before, &output);
}

/// What happens to a write, and whether it happens to every later one too.
const FAULTS: [(Effect, bool); 3] = [(Effect::Refuse, false), (Effect::DropAfter, false), (Effect::Refuse, true)];

/// To save time, a run tries only the kind whose write is spoilt, and the kinds run side by side.
#[test]
fn after_a_fault_at_any_write_the_console_is_as_it_began_or_what_is_left_is_named_with_its_command() {
    let groups = Kind::ALL.iter().filter(|kind| kind.can_be_created()).filter_map(|&kind| match kind {
        // Their trials run along with those that need them.
        Kind::ApGroup | Kind::Network | Kind::FirewallZone => None,
        Kind::Wlan => Some(vec![kind, Kind::ApGroup, Kind::Network]),
        Kind::FirewallPolicy => Some(vec![kind, Kind::FirewallZone]),
        _ => Some(vec![kind]),
    });

    let spoilt: usize = std::thread::scope(|scope| {
        let runs: Vec<_> =
            groups.enumerate().map(|(turn, kinds)| scope.spawn(move || spoil_writes_of(&kinds, turn))).collect();
        runs.into_iter().map(|run| run.join().unwrap()).sum()
    });
    assert!(spoilt > 50, "{spoilt}");
}

/// Spoils each write, and returns how many there are.
///
/// One piece of code cleans up after every kind, so the faults take turns, and each meets every step of a trial in
/// several kinds. `TRY_WRITES_ALL=1` gives each write every fault.
fn spoil_writes_of(kinds: &[Kind], turn: usize) -> usize {
    let is_legacy = matches!(kinds[0], Kind::FirewallRule | Kind::TrafficRule);
    let firewall = if is_legacy { Firewall::Legacy } else { Firewall::Zones };
    let console = console_with(Options { firewall, contents: Contents::Empty, ..Options::default() });
    let (home, before) = (allowing(&console, kinds), console.configuration());
    home.mcp(TRY);

    let writes = console.writes().len();
    let each = if std::env::var_os("TRY_WRITES_ALL").is_some() { FAULTS.len() } else { 1 };
    for write in 1..=writes {
        for (effect, is_lasting) in FAULTS.into_iter().cycle().skip(turn + write).take(each) {
            let fault = Fault::on_write(write).does(effect.clone());
            console.inject(if is_lasting { fault.always() } else { fault });
            let output = home.mcp(TRY);
            console.clear_faults();

            if console.configuration() != before {
                assert!(is_lasting, "one fault at write {write} left something:\n{}", output.text());
                assert!(output.status == 1 && output.stdout.contains("is left"), "{}", output.text());
                assert!(remove_leftovers(&home, &output).iter().all(|status| *status == 0), "{}", output.text());
            }
            assert_unchanged(&console, &before, &output);

            // A write whose answer is lost succeeds once it has been read back.
            assert_eq!(output.status, i32::from(!matches!(effect, Effect::DropAfter)), "{}", output.text());
        }
    }
    writes
}

#[test]
fn a_create_that_may_still_land_is_named() {
    let console = console();
    let (home, before) = (Home::new(&console).env("UNIFI_TIMEOUT", "2"), console.configuration());
    console.inject(Fault::on_write(1).does(Effect::Delay(Duration::from_secs(12))));

    let output = home.mcp(TRY).exits(1).says("may be left");
    crate::support::wait_until("the create lands", || console.configuration() != before);
    assert_eq!(remove_leftovers(&home, &output), [0]);
    assert_unchanged(&console, &before, &output);
}

#[cfg(unix)]
#[test]
fn an_interrupt_cleans_up() {
    use crate::support::{Process, wait_until};

    let console = console();
    let (home, before) = (Home::new(&console), console.configuration());
    console.inject(Fault::on_path("POST", "rest/wlanconf").does(Effect::Delay(Duration::from_secs(2))));

    let process = Process::spawn(home.mcp_command(TRY));
    wait_until("the WLAN is being made", || home.log_text().contains("unifi_create_wlan"));
    assert!(home.command("/bin/sh", &["-c", &format!("kill -INT {}", process.pid())]).status().unwrap().success());

    let output = process.finish().exits(1);
    assert_lines(&output, &["ok nothing is left", "FAIL interrupted", "-- route not tried"]);
    assert_unchanged(&console, &before, &output);
}
