//! The Network reads that are more than one kind's list or object.

mod clients;
mod devices;
mod diagnosis;
mod exposure;
mod history;
mod references;
mod samples;
mod wans;

use serde_json::{Value, json};
use simulator::{Effect, Fault, Options, Simulator};

use crate::support::{Client, Home, console_with};

const NAS: &str = "02:00:00:01:00:01";
const LAPTOP: &str = "02:00:00:01:00:02";

/// A console and a server that talks to it.
struct Rig {
    console: Simulator,
    client: Client,
    _home: Home,
}

impl Rig {
    fn new() -> Self {
        Self::with(Options::default())
    }

    fn with(options: Options) -> Self {
        let console = console_with(options);
        let home = Home::new(&console);
        Self { client: home.serve(), console, _home: home }
    }

    #[track_caller]
    fn data(&self, tool: &str, arguments: Value) -> Value {
        self.client.data(&format!("unifi_{tool}"), arguments)
    }

    #[track_caller]
    fn fails(&self, tool: &str, arguments: Value, saying: &str) {
        let error = self.client.error(&format!("unifi_{tool}"), arguments);
        assert!(error.contains(saying), "expected {saying:?} in: {error}");
    }

    /// Answers every such request with this effect from now on.
    fn always(&self, method: &str, path: &str, effect: Effect) {
        self.console.inject(Fault::on_path(method, path).always().does(effect));
    }

    /// Answers every GET of a legacy route with these rows.
    fn serve_rows(&self, path: &str, rows: Value) {
        self.always("GET", path, Effect::Body(json!({"meta": {"rc": "ok"}, "data": rows}).to_string()));
    }

    /// The site's routes that a call requests, sorted.
    fn routes(&self, tool: &str, arguments: Value) -> Vec<String> {
        self.console.clear_requests();
        self.data(tool, arguments);
        let requests = self.console.requests();
        let mut routes: Vec<_> =
            requests.iter().filter_map(|request| Some(request.path.split_once("/default/")?.1.to_owned())).collect();
        routes.sort();
        routes
    }
}

/// Some members of each row, given as names or as paths such as `current/ip`. One member is not wrapped in a list.
#[track_caller]
fn table(rows: &Value, members: &str) -> Value {
    rows.as_array().unwrap_or_else(|| panic!("not a list: {rows}")).iter().map(|one| row(one, members)).collect()
}

#[track_caller]
fn row(object: &Value, members: &str) -> Value {
    let member = |path| object.pointer(&format!("/{path}")).unwrap_or_else(|| panic!("no {path} in {object}")).clone();
    let mut values: Vec<_> = members.split(' ').map(member).collect();
    if values.len() == 1 { values.remove(0) } else { values.into() }
}

#[test]
fn a_source_that_fails_is_an_error_and_never_an_empty_list() {
    let rig = Rig::new();
    let sources = [
        ("list_devices", json!({}), "GET", "stat/device"),
        ("get_device", json!({"device_id": "02:00:00:00:00:02"}), "GET", "stat/device"),
        ("list_clients", json!({}), "GET", "stat/sta"),
        ("find_clients", json!({"query": "nas"}), "GET", "stat/sta"),
        ("find_clients", json!({"query": "nas"}), "GET", "rest/user"),
        ("find_clients", json!({"query": NAS}), "GET", "stat/user"),
        ("get_client", json!({"mac": NAS}), "GET", "stat/sta"),
        ("get_client", json!({"mac": NAS}), "GET", "stat/user"),
        ("get_health", json!({}), "GET", "stat/health"),
        ("get_system_info", json!({}), "GET", "stat/sysinfo"),
        ("get_wan_status", json!({}), "GET", "stat/health"),
        ("get_topology", json!({"include_clients": true}), "GET", "stat/sta"),
        ("list_dhcp_leases", json!({}), "GET", "rest/user"),
        ("list_vpns", json!({}), "GET", "networkconf"),
        ("list_backups", json!({}), "POST", "cmd/backup"),
        ("list_events", json!({}), "POST", "system-log"),
        ("list_alarms", json!({}), "POST", "system-log"),
        ("list_rogue_aps", json!({}), "POST", "rogueap"),
        ("get_client_sessions", json!({"mac": NAS}), "POST", "stat/session"),
        ("audit_open_ports", json!({}), "GET", "rest/portforward"),
    ];
    // These have another route to turn to, or nothing to miss, when a version lacks the first.
    let optional = [
        ("list_threats", json!({}), "POST", "system-log"),
        ("list_top_talkers", json!({}), "GET", "/traffic"),
        ("list_speedtests", json!({}), "GET", "speedtest"),
        ("get_wan_status", json!({}), "GET", "enriched"),
        ("audit_open_ports", json!({}), "GET", "firewall-policies"),
        ("find_references", json!({"value": "10.0.10.51"}), "GET", "static-dns"),
    ];
    let failures = [Effect::Status(403), Effect::Status(500), Effect::Html(200), Effect::Body("{\"data\":7}".into())];
    let spoil = |(tool, arguments, method, path): &(&str, Value, &str, &str), effect: &Effect| {
        rig.console.clear_faults();
        rig.always(method, path, effect.clone());
        let answer = rig.client.call(&format!("unifi_{tool}"), arguments.clone());
        assert_eq!(answer["success"], false, "{tool} with {effect:?} on {path}: {answer}");
    };
    sources.iter().chain(&optional).for_each(|source| failures.iter().for_each(|effect| spoil(source, effect)));
    sources.iter().for_each(|source| spoil(source, &Effect::Status(404)));
}
