//! Jobs of several objects as one plan, on either firewall generation.

use std::sync::Arc;

use model::{GROUP_STEP, Kind, Object, Secret};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{clients::CreateStaticDhcpLease, values::values};
use crate::{
    Firewall, Planner, Result, Write,
    error::refuse,
    rules::{self, Role},
};

/// The most ports of one service, each of which may become a forward.
const MAX_PORTS: usize = 32;

/// The steps that are planned differently for each firewall generation.
pub const RULE_STEP: &str = "rule";

/// Plans one step from values by field path.
async fn create(planner: &mut Planner<'_>, step: &str, kind: Kind, given: Value) -> Result<Arc<Object>> {
    planner.step(step);
    let argument = |path: &'_ str| -> String {
        let alias = kind.spec().create_arguments.iter().find(|(_, field)| *field == path);
        alias.map_or(path, |(argument, _)| argument).to_owned()
    };
    let given: Vec<_> =
        given.as_object().into_iter().flatten().map(|(path, value)| (argument(path), path, value)).collect();
    let values = values(kind, given.iter().map(|(argument, path, value)| (&**argument, &***path, (*value).clone())))?;
    let created = planner.create(kind, values).await?;
    rules::warn_if_shadowed(planner, &created).await?;
    Ok(created)
}

#[derive(Deserialize, JsonSchema)]
pub struct CreateIotNetwork {
    name: String,
    #[schemars(range(min = 2, max = 4009))]
    vlan_id: u16,
    /// 8 to 63 characters
    passphrase: Secret,
    /// Default 10.0.{vlan_id}.0/24
    subnet: Option<String>,
    /// Default {name}-wifi
    ssid: Option<String>,
    /// Default true
    isolate: Option<bool>,
    hide_ssid: Option<bool>,
}

impl CreateIotNetwork {
    pub(crate) async fn plan(&self, planner: &mut Planner<'_>) -> Result<()> {
        self.plan_as(planner, false).await
    }

    async fn plan_as(&self, planner: &mut Planner<'_>, for_guests: bool) -> Result<()> {
        let Self { name, vlan_id, .. } = self;
        let Some(subnet) = self.subnet.clone().or_else(|| (*vlan_id <= 255).then(|| format!("10.0.{vlan_id}.0/24")))
        else {
            refuse!("VLAN {vlan_id} has no default subnet, as 10.0.{vlan_id}.0 is not an address. Give `subnet`.");
        };
        let purpose = if for_guests { "guest" } else { "corporate" };
        let network = json!({"name": name, "vlan": vlan_id, "ip_subnet": subnet, "purpose": purpose});
        let network = create(planner, "network", Kind::Network, network).await?;
        let wlan = json!({
            "name": self.ssid.clone().unwrap_or_else(|| format!("{name}-wifi")),
            "x_passphrase": self.passphrase.expose(),
            "networkconf_id": network.id,
            "is_guest": for_guests,
            "hide_ssid": self.hide_ssid,
        });
        create(planner, "wlan", Kind::Wlan, wlan).await?;
        if self.isolate == Some(false) { Ok(()) } else { isolate(planner, &network, name, false).await }
    }
}

impl Write {
    /// The name that a composite was given. Its objects are named after it, or by other arguments.
    pub(crate) fn composite_name(&self) -> Option<&str> {
        match self {
            Self::CreateIotNetwork(CreateIotNetwork { name, .. })
            | Self::CreateGuestNetwork(CreateGuestNetwork { name, .. })
            | Self::ProvisionHomelabService(ProvisionHomelabService { name, .. }) => Some(name),
            _ => None,
        }
    }

    /// Plans only the firewall steps of a composite, in this site's generation, unless the site has them already.
    ///
    /// `step` is a logged step's name, which says which command of a batch is meant. `network` is the one to isolate.
    pub async fn plan_rules(&self, planner: &mut Planner<'_>, step: &str, network: Option<&Object>) -> Result<()> {
        let member = match (self, model::member_of(step)) {
            (Self::Batch(batch), Some(index)) => batch.0.get(index).map_or(self, |(_, write)| write),
            _ => self,
        };
        let site = planner.site;
        let kind = if site.firewall().await? == Firewall::Zones { Kind::FirewallPolicy } else { Kind::FirewallRule };
        let rules = site.all(kind).await?;
        let has = |title: String| rules.iter().any(|rule| rule.key == title);
        match (member, network) {
            (
                Self::CreateIotNetwork(CreateIotNetwork { name, .. })
                | Self::CreateGuestNetwork(CreateGuestNetwork { name, .. }),
                Some(network),
            ) => match has(format!("Isolate {name}")) {
                true => Ok(()),
                false => isolate(planner, network, name, true).await,
            },
            (Self::ProvisionHomelabService(service), _) => {
                match rules::network_holding(site, &service.ip.as_str().into()).await? {
                    _ if has(format!("Allow {}", service.name)) => Ok(()),
                    Some(network) => service.allow(planner, &network).await,
                    None => refuse!("no network holds {}. Create it first.", model::printable(&service.ip)),
                }
            }
            _ => refuse!("this call's rules cannot be made for this site's firewall. Make them with a tool."),
        }
    }
}

/// Replay takes `Isolate {name}` as the sign that all the rules are there, so it asks for that one last.
async fn isolate(planner: &mut Planner<'_>, network: &Object, name: &str, main_last: bool) -> Result<()> {
    match planner.site.firewall().await? {
        Firewall::Zones => isolate_by_policies(planner, network, name, main_last).await,
        Firewall::Legacy => isolate_by_rule(planner, network, name).await,
    }
}

/// One policy towards each local zone. Only new connections are blocked.
async fn isolate_by_policies(planner: &mut Planner<'_>, network: &Object, name: &str, main_last: bool) -> Result<()> {
    let site = planner.site;
    let (own, internal) = (rules::zone_of(site, network).await?, rules::zone_with_role(site, Role::Internal).await?);
    let zones = site.all(Kind::FirewallZone).await?;
    // Internal reaches the built-in zones by default, and so would reach any network that joins one later.
    let others = zones.iter().filter(|zone| {
        matches!(Role::of(zone), Role::Hotspot | Role::Other)
            && (zone.builtin().is_some() || zone.texts("network_ids").iter().any(|id| *id != network.id))
    });
    let others = others.map(|zone| (zone.clone(), format!("Isolate {name} from {}", zone.key)));
    let mut policies: Vec<_> = [(internal, format!("Isolate {name}"))].into_iter().chain(others).collect();
    policies.rotate_left(main_last.into());
    for (zone, title) in policies {
        let policy = json!({
            "name": title,
            "action": "BLOCK",
            "source.zone_id": own.id,
            "source.network_ids": [network.id],
            "destination.zone_id": zone.id,
            "connection_states": ["NEW", "INVALID"],
        });
        create(planner, RULE_STEP, Kind::FirewallPolicy, policy).await?;
    }
    Ok(())
}

/// One rule towards a group of all private addresses, which covers networks made later too.
async fn isolate_by_rule(planner: &mut Planner<'_>, network: &Object, name: &str) -> Result<()> {
    const PRIVATE: [&str; 3] = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];
    let groups = planner.site.all(Kind::FirewallGroup).await?;
    let group = match groups.iter().find(|group| group.has("group_members", json!(PRIVATE))) {
        Some(group) => group.clone(),
        None => {
            let group =
                json!({"name": "All private addresses", "group_type": "address-group", "group_members": PRIVATE});
            create(planner, GROUP_STEP, Kind::FirewallGroup, group).await?
        }
    };
    let rule = json!({
        "name": format!("Isolate {name}"),
        "ruleset": if network.has("purpose", "guest") { "GUEST_IN" } else { "LAN_IN" },
        "action": "drop",
        "src_networkconf_id": network.id,
        "dst_firewallgroup_ids": [group.id],
        "state_new": true,
        "state_invalid": true,
    });
    create(planner, RULE_STEP, Kind::FirewallRule, rule).await.map(drop)
}

#[derive(Deserialize, JsonSchema)]
pub struct CreateGuestNetwork {
    name: String,
    ssid: String,
    /// 8 to 63 characters
    passphrase: Secret,
    #[schemars(range(min = 2, max = 4009))]
    vlan_id: u16,
    /// Default 10.0.{vlan_id}.0/24
    subnet: Option<String>,
    hide_ssid: Option<bool>,
}

impl CreateGuestNetwork {
    pub(crate) async fn plan(&self, planner: &mut Planner<'_>) -> Result<()> {
        let isolated = CreateIotNetwork {
            name: self.name.clone(),
            vlan_id: self.vlan_id,
            passphrase: self.passphrase.clone(),
            subnet: self.subnet.clone(),
            ssid: Some(self.ssid.clone()),
            isolate: None,
            hide_ssid: self.hide_ssid,
        };
        isolated.plan_as(planner, true).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct ProvisionHomelabService {
    name: String,
    mac: String,
    ip: String,
    /// Id or exact name
    network_id: String,
    /// Its TCP ports
    #[serde(default)]
    ports: Vec<u16>,
    /// Also forward each port from the internet
    #[serde(default)]
    wan_expose: bool,
}

impl ProvisionHomelabService {
    pub(crate) async fn plan(&self, planner: &mut Planner<'_>) -> Result<()> {
        let Self { name, mac, ip, network_id, ports, wan_expose } = self;
        if ports.len() > MAX_PORTS || (*wan_expose && ports.is_empty()) {
            refuse!("`ports` takes at most {MAX_PORTS} ports, and `wan_expose` needs at least one. Correct it.");
        }
        planner.step("lease");
        let (network_id, label) = (Some(network_id.clone()), Some(name.clone()));
        CreateStaticDhcpLease { mac: mac.clone(), ip: ip.clone(), network_id, name: label }.plan(planner).await?;
        if ports.is_empty() {
            return Ok(());
        }
        let network = planner.find(Kind::Network, &self.network_id).await?;
        self.allow(planner, &network).await?;
        for port in ports.iter().filter(|_| *wan_expose) {
            let forward = json!({"name": format!("{name} {port}"), "fwd": ip, "fwd_port": port, "dst_port": port});
            create(planner, &format!("forward_{port}"), Kind::PortForward, forward).await?;
        }
        Ok(())
    }

    async fn allow(&self, planner: &mut Planner<'_>, network: &Object) -> Result<()> {
        let Self { name, ip, ports, .. } = self;
        let (site, title) = (planner.site, format!("Allow {name}"));
        let list = ports.iter().map(u16::to_string).collect::<Vec<_>>().join(",");
        if site.firewall().await? == Firewall::Zones {
            let policy = json!({
                "name": title,
                "action": "ALLOW",
                "protocol": "tcp",
                "source.zone_id": rules::zone_with_role(site, Role::Internal).await?.id,
                "destination.zone_id": rules::zone_of(site, network).await?.id,
                "destination.ips": [ip],
                "destination.port": list,
            });
            create(planner, RULE_STEP, Kind::FirewallPolicy, policy).await?;
        } else {
            let rule = json!({"name": title, "ruleset": "LAN_IN", "action": "accept", "protocol": "tcp", "dst_address": ip, "dst_port": list});
            create(planner, RULE_STEP, Kind::FirewallRule, rule).await?;
        }
        Ok(())
    }
}
