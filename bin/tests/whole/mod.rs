//! Real sites, whole: every field survives undo and restore, and so do the members that we do not know.

mod controllers;
mod fields;
mod filled;
mod identity;
mod links;
mod loss;
mod property;
mod sites;

use serde_json::{Value, json};
use simulator::{Contents, Options, Simulator};

use crate::support::{Client, Home, Output, console_with, differences};

/// Consoles `a` and `b`, which keep whatever members they are sent, and a server whose calls go to `a`.
struct Bench {
    a: Simulator,
    b: Simulator,
    home: Home,
    client: Client,
}

impl Bench {
    /// The stock home, and a console as it leaves the factory. Secrets are sealed.
    fn new() -> Self {
        Self::of(Options::default(), Options { contents: Contents::Factory, ..Options::default() })
    }

    fn of(a: Options, b: Options) -> Self {
        let [a, b] = [a, b].map(|options| Options { keeps_unknown_members: true, ..options });
        Self::as_given(a, b)
    }

    /// Consoles that drop unknown members unless their options say otherwise, as `unifi-mcp simulate` does.
    fn as_given(a: Options, b: Options) -> Self {
        let [a, b] = [a, b].map(console_with);
        let home = Home::with_controllers(&[("a", &a), ("b", &b)]).env("MCP_UNIFI_DEFAULT_CONTROLLER", "a");
        let key = home.write("audit.key", "an-audit-key-of-enough-length");
        let home = home.env("MCP_UNIFI_AUDIT_KEY_FILE", key).env("MCP_UNIFI_AUDIT_SEAL_SECRETS", "true");
        Self { client: home.serve(), a, b, home }
    }

    fn unsealed(self) -> Self {
        let home = self.home.env("MCP_UNIFI_AUDIT_SEAL_SECRETS", "false");
        Self { client: home.serve(), home, ..self }
    }

    fn id(&self, collection: &str, name: &str) -> Value {
        self.a.object(collection, name).unwrap()["_id"].clone()
    }

    /// Adds a policy within Internal to `a`, as the console's own pages would.
    fn add_policy(&self, name: &str, source: Value, destination: Value) -> String {
        let side = |mut side: Value| {
            side["zone_id"] = self.id("zone", "Internal");
            side.as_object_mut().unwrap().entry("matching_target").or_insert("ANY".into());
            side.as_object_mut().unwrap().entry("port_matching_type").or_insert("ANY".into());
            side
        };
        let index = 10_100 + self.a.objects("firewall-policies").len();
        let policy = json!({
            "name": name, "action": "ALLOW", "enabled": true, "protocol": "tcp", "ip_version": "BOTH", "index": index,
            "predefined": false, "schedule": {"mode": "ALWAYS"}, "source": side(source), "destination": side(destination),
        });
        self.a.insert("firewall-policies", policy)
    }

    #[track_caller]
    fn undo(&self, applied: &Value) -> Value {
        self.client.apply("unifi_undo", json!({"audit_id": applied["audit_id"]}))
    }

    /// Makes a call and undoes it, which must leave `a` as it was.
    #[track_caller]
    fn round_trip(&self, tool: &str, arguments: Value) {
        let before = self.a.portable_configuration();
        self.undo(&self.client.apply(tool, arguments));
        assert_eq!(differences(&before, &self.a.portable_configuration()), [""; 0]);
    }

    #[track_caller]
    fn snapshot(&self) -> Output {
        let taken = self.home.replay(&["snapshot"]).exits(0);
        self.home.write("snapshot.jsonl", &taken.stdout);
        taken
    }

    fn on_b(&self, command: &[&str], flags: &[&str]) -> Output {
        let common = ["snapshot.jsonl", "--controller", "b", "--carry-secrets", "--skip-missing"];
        self.home.replay(&[command, &common, flags].concat())
    }

    /// Restores a snapshot of `a` on `b`. A second run must write nothing, and neither console may have drifted.
    #[track_caller]
    fn restore(&self) -> Output {
        self.snapshot();
        self.home.replay(&["drift", "snapshot.jsonl"]).exits(0);
        let restored = self.on_b(&[], &[]).exits(0);
        self.b.clear_requests();
        self.on_b(&[], &[]).exits(0);
        assert_eq!(self.b.writes().len(), 0, "{:?}", self.b.writes());
        self.on_b(&["drift"], &[]).exits(0);
        restored
    }

    #[track_caller]
    fn assert_alike(&self, collection: &str) {
        let [a, b] = [&self.a, &self.b].map(Simulator::portable_configuration);
        assert!(!a[collection].is_null(), "there is no {collection}");
        assert_eq!(differences(&a[collection], &b[collection]), [""; 0]);
    }
}
