//! The harmless objects that `doctor --try-writes` makes.
//!
//! Each is harmless twice over where it can be, since a controller that ignores `enabled` is just what we look for.

use std::collections::HashSet;

use anyhow::Result;
use commands::Site;
use model::Kind;
use serde_json::{Value, json};

/// Addresses and a MAC that are reserved for documentation (RFC 5737 and RFC 7042).
const SUBNET: &str = "192.0.2.0/24";
const ADDRESS: &str = "192.0.2.1";
const OTHER_ADDRESS: &str = "192.0.2.2";
const MAC: &str = "00:00:5e:00:53:01";

/// What one run's objects have in common, on the controller and on the simulator.
pub struct Materials {
    /// Starts each name. It is new for each run, so nothing that was there before is taken for ours.
    pub name: String,
    secret: String,
    vlan: Option<i64>,
    dhcp_code: Option<i64>,
    /// A WAN's name.
    pub wan: Option<String>,
}

pub struct NewObject {
    pub kind: Kind,
    pub name: String,
    pub arguments: Value,
}

pub struct Trial {
    /// What it makes, for the person to agree to.
    pub about: String,
    /// The last is the one on trial. The others keep it apart from the site's own objects.
    pub objects: Vec<NewObject>,
    pub updates: Value,
}

impl Materials {
    pub async fn for_site(site: &Site) -> Result<Self> {
        let mut random = [0; 15];
        getrandom::fill(&mut random).map_err(|error| anyhow::anyhow!("there is no source of randomness: {error}"))?;
        let (tag, secret) = random.split_at(3);

        let unused = async |kind, path, mut candidates: std::ops::Range<i64>| {
            let objects = site.all(kind).await.ok()?;
            let used: HashSet<_> = objects.iter().filter_map(|object| object.get(path).as_i64()).collect();
            candidates.rfind(|number| !used.contains(number))
        };
        let networks = site.all(Kind::Network).await?;
        Ok(Self {
            name: format!("unifi-mcp-test-{}", hex::encode(tag)),
            secret: hex::encode(secret),
            vlan: unused(Kind::Network, "vlan", 3000..3988).await,
            // The range for a site's own use.
            dhcp_code: unused(Kind::DhcpOption, "code", 224..250).await,
            wan: networks.iter().find(|network| network.has("purpose", "wan")).map(|wan| wan.key.clone()),
        })
    }

    /// The same, for a site whose WAN has another name.
    pub fn with_wan(&self, wan: Option<String>) -> Self {
        Self { name: self.name.clone(), secret: self.secret.clone(), wan, ..*self }
    }

    /// The trial of a kind that can be created, or why there is none.
    pub fn trial(&self, kind: Kind) -> Result<Trial, &'static str> {
        let name = self.name.as_str();
        let domain = format!("{name}.invalid");
        let renamed = json!({"name": format!("{name}-b")});
        let only_nobody = json!([{"type": "CLIENT", "client_mac": MAC}]);

        let (about, arguments, updates) = match kind {
            Kind::UserGroup => {
                ("with no clients".into(), json!({"qos_rate_max_down": 1000}), json!({"qos_rate_max_up": 500}))
            }
            Kind::ApGroup => ("with no access points".into(), json!({}), renamed),
            Kind::FirewallZone => ("with no networks".into(), json!({}), renamed),
            Kind::PortProfile => ("that no port uses".into(), json!({}), json!({"poe_mode": "off"})),
            Kind::FirewallGroup => (
                format!("of {ADDRESS}, that no rule uses"),
                json!({"group_type": "address-group", "members": [ADDRESS]}),
                json!({"group_members": [ADDRESS, OTHER_ADDRESS]}),
            ),
            Kind::RadiusProfile => (
                format!("for {ADDRESS}, that nothing uses"),
                json!({"auth_servers": [{"ip": ADDRESS, "port": 1812, "x_secret": self.secret}]}),
                renamed,
            ),
            Kind::DhcpOption => {
                let code = self.dhcp_code.ok_or("no unused code was found")?;
                (
                    format!("with the unused code {code}, that no network sends"),
                    json!({"code": code, "type": "text"}),
                    renamed,
                )
            }
            Kind::Network => {
                let vlan = self.vlan.ok_or("no unused VLAN was found")?;
                let arguments = json!({"vlan_id": vlan, "purpose": "vlan-only", "updates": {"enabled": false}});
                (format!("disabled, on the unused VLAN {vlan}, with no subnet"), arguments, renamed)
            }
            Kind::Wlan => (
                "disabled and hidden, on such a network and such an AP group".into(),
                json!({
                    "passphrase": self.secret, "network_id": name, "ap_group_ids": [name], "hide_ssid": true,
                    "updates": {"enabled": false},
                }),
                json!({"l2_isolation": true}),
            ),
            Kind::FirewallRule => (
                format!("disabled, last in LAN_IN, that drops {ADDRESS}"),
                json!({"ruleset": "LAN_IN", "action": "drop", "enabled": false, "src_address": ADDRESS}),
                json!({"src_address": OTHER_ADDRESS}),
            ),
            Kind::FirewallPolicy => (
                "two of them, disabled, that block within such a zone".into(),
                json!({"action": "BLOCK", "enabled": false, "source_zone": name, "destination_zone": name}),
                json!({"logging": true}),
            ),
            Kind::Route => (
                format!("disabled, that drops {SUBNET}"),
                json!({"destination": SUBNET, "route_type": "blackhole", "enabled": false}),
                json!({"static-route_distance": 200}),
            ),
            Kind::DnsRecord => (
                "disabled, under .invalid".into(),
                json!({"key": domain, "value": ADDRESS, "enabled": false}),
                json!({"value": OTHER_ADDRESS}),
            ),
            Kind::TrafficRule => (
                format!("disabled, that blocks a domain under .invalid for {MAC}"),
                json!({
                    "action": "BLOCK", "enabled": false, "matching_target": "DOMAIN", "domains": [{"domain": domain}],
                    "target_devices": only_nobody,
                }),
                json!({"description": renamed["name"]}),
            ),
            Kind::TrafficRoute => (
                format!("disabled, for a domain under .invalid and {MAC}"),
                json!({
                    "network_id": self.wan.as_ref().ok_or("the site has no WAN")?, "enabled": false,
                    "matching_target": "DOMAIN", "domains": [{"domain": domain}], "target_devices": only_nobody,
                }),
                json!({"description": renamed["name"]}),
            ),
            Kind::PortForward => return Err("it would open the WAN if the controller enabled it"),
            Kind::RadiusAccount => return Err("an account cannot be disabled, so it would let someone in"),
            Kind::DynamicDns => return Err("the gateway would contact the provider"),
            Kind::ScheduledTask => return Err("it would schedule an upgrade"),
            Kind::Client => return Err("a reservation would take an address in one of your networks"),
            Kind::Visitor => return Err("a visitor may open doors"),
            _ => return Err("no harmless form of it is known"),
        };

        let mut objects = Vec::new();
        let needs: &[Kind] = match kind {
            Kind::Wlan => &[Kind::ApGroup, Kind::Network],
            Kind::FirewallPolicy => &[Kind::FirewallZone],
            _ => &[],
        };
        for &needed in needs {
            objects.extend(self.trial(needed)?.objects);
        }

        match kind {
            // Two, so that there is an order to change.
            Kind::FirewallPolicy => {
                objects.extend([1, 2].map(|n| NewObject::new(kind, format!("{name}-{n}"), arguments.clone())))
            }
            Kind::DnsRecord => objects.push(NewObject::new(kind, domain, arguments)),
            _ => objects.push(NewObject::new(kind, name.into(), arguments)),
        }
        Ok(Trial { about, objects, updates })
    }
}

impl NewObject {
    fn new(kind: Kind, name: String, mut arguments: Value) -> Self {
        arguments[kind.spec().key] = name.as_str().into();
        Self { kind, name, arguments }
    }
}
