//! Replay, undo, snapshot and drift.

mod composites;
mod converging;
mod dns;
#[cfg(unix)]
mod guides;
mod imported;
mod interleaved;
mod migration;
mod pairs;
mod planning;
mod random;
mod refusals;
mod restore;
mod revisions;
mod undo;

use serde_json::{Value, json};
use simulator::{Options, Simulator};

use crate::support::{Client, Home, Output, console_with, differences};

const PASSPHRASE: &str = "planted-passphrase";
const SWITCH: &str = "02:00:00:00:00:02";
const ACCESS_POINT: &str = "02:00:00:00:00:04";

/// Two consoles with different ids, `a` and `b`, which share a log. Calls go to `a`.
pub struct Pair {
    pub a: Simulator,
    pub b: Simulator,
    pub home: Home,
}

impl Pair {
    pub fn new() -> Self {
        Self::of(Options::default(), Options::default())
    }

    fn of(a: Options, b: Options) -> Self {
        let (a, b) = (console_with(a), console_with(b));
        let home = Home::with_controllers(&[("a", &a), ("b", &b)]).env("MCP_UNIFI_DEFAULT_CONTROLLER", "a");
        home.write("secrets.toml", format!("\"wlan/iot\" = \"{PASSPHRASE}\"\n"));
        Self { a, b, home }
    }

    fn sealed(self) -> Self {
        let key = self.home.write("audit.key", "an-audit-key-of-enough-length");
        Self {
            home: self.home.env("MCP_UNIFI_AUDIT_KEY_FILE", key).env("MCP_UNIFI_AUDIT_SEAL_SECRETS", "true"),
            ..self
        }
    }

    /// Replays the shared log on `b`.
    fn carry(&self, more: &[&str]) -> Output {
        self.home.replay(&[&["audit.jsonl", "--controller", "b"], more].concat())
    }

    #[track_caller]
    fn assert_alike(&self) {
        assert_same(&self.a.portable_configuration(), &self.b);
    }
}

#[track_caller]
pub fn assert_same(wanted: &Value, console: &Simulator) {
    assert_eq!(differences(wanted, &console.portable_configuration()), [""; 0]);
}

/// Asserts that the run sends nothing to the console but reads.
#[track_caller]
pub fn without_writes(console: &Simulator, run: impl FnOnce() -> Output) -> Output {
    console.clear_requests();
    let output = run();
    assert_eq!(console.writes(), [], "{}", output.text());
    output
}

pub fn vlan(name: &str, id: u16) -> Value {
    json!({"name": name, "vlan_id": id, "subnet": format!("10.0.{id}.0/24")})
}

fn wlan(name: &str, network: &str) -> Value {
    json!({"name": name, "network_id": network, "passphrase": PASSPHRASE})
}

pub fn rename(device: &str, name: &str) -> Value {
    json!({"device_id": device, "name": name})
}

fn policy(name: &str) -> Value {
    json!({"name": name, "action": "block", "source_zone": "Internal", "destination_zone": "Internal", "destination_ports": "23"})
}

pub fn set(argument: &str, object: &str, updates: Value) -> Value {
    json!({argument: object, "updates": updates})
}

/// A day's work: renames, creates, updates that rename, deletes, an undo and a change of order.
fn work(client: &Client) {
    client.apply("unifi_rename_device", rename(ACCESS_POINT, "Attic AP"));
    client.apply("unifi_create_vlan", vlan("things", 50));
    client.apply("unifi_create_wlan", wlan("iot", "things"));
    client.apply("unifi_update_vlan", set("network_id", "things", json!({"name": "iot"})));
    client.apply("unifi_create_vlan", vlan("things", 51));
    client.apply("unifi_create_vlan", vlan("scratch", 52));
    client.apply("unifi_set_ports", json!({"device_id": SWITCH, "ports": [{"port_idx": 5, "native_network": "iot"}]}));
    client.apply("unifi_create_firewall_zone", json!({"name": "Untrusted", "network_ids": ["things"]}));
    client.apply("unifi_create_firewall_policy", policy("No telnet"));
    client.apply("unifi_reorder_firewall_policies", json!({"policy_ids": ["No telnet", "Things reach media"]}));
    client.apply("unifi_delete_vlan", json!({"network_id": "scratch"}));
    client.apply("unifi_delete_port_forward", json!({"forward_id": "Old Game Server"}));
    let deleted = client.apply("unifi_delete_firewall_policy", json!({"policy_id": "Things stay off servers"}));
    client.apply("unifi_undo", json!({"audit_id": deleted["audit_id"]}));
    client
        .apply("unifi_create_static_dhcp_lease", json!({"mac": "02:00:00:aa:00:01", "ip": "10.0.50.9", "name": "Hub"}));
    client.apply("unifi_rename_device", rename(ACCESS_POINT, "Loft AP"));
}
