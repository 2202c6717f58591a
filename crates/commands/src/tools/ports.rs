//! Switch ports: their networks, profiles and power.

use std::collections::HashSet;

use model::{Action, Fields, Kind, is_placeholder, nearest, printable};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de::Error as _};
use serde_json::{Map, Value, json};

use super::values::values;
use crate::{Planner, Result, error::refuse, rules};

#[derive(Deserialize, JsonSchema)]
pub struct SetPorts {
    /// MAC, id or exact name
    device_id: String,
    /// Each has port_idx and only what changes: name, profile, native_network, tagged_networks (a list, "all" or
    /// "none"), poe_mode (auto|off|pasv24|passthrough), enabled. "" clears one
    #[schemars(length(min = 1))]
    ports: Vec<PortChange>,
}

#[derive(Deserialize, JsonSchema)]
struct PortChange {
    #[schemars(range(min = 1))]
    port_idx: u32,
    #[serde(flatten, deserialize_with = "known_settings")]
    settings: Map<String, Value>,
}

const PORT_SETTINGS: &[(&str, &str)] = &[
    ("name", "name"),
    ("profile", "portconf_id"),
    ("native_network", "native_networkconf_id"),
    ("poe_mode", "poe_mode"),
];

/// An unknown name must fail as the arguments are read, since only then is its value kept out of the log.
fn known_settings<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Map<String, Value>, D::Error> {
    let settings = Map::deserialize(deserializer)?;
    let known = || {
        PORT_SETTINGS.iter().flat_map(|(argument, member)| [*argument, *member]).chain(["tagged_networks", "enabled"])
    };
    let Some(unknown) = settings.keys().find(|name| known().all(|known| known != *name)) else { return Ok(settings) };
    let hint = nearest(unknown, known()).map_or_default(|near| format!(". Did you mean `{near}`?"));
    Err(D::Error::custom(format!("a port has no setting `{}`{hint}", printable(unknown))))
}

impl SetPorts {
    pub(super) fn reads(&self) -> Vec<Kind> {
        let kind_of = |setting: &String| match setting.as_str() {
            "profile" | "portconf_id" => Some(Kind::PortProfile),
            "name" | "poe_mode" => None,
            _ => Some(Kind::Network),
        };
        let mut kinds: Vec<_> = self.ports.iter().flat_map(|port| port.settings.keys()).filter_map(kind_of).collect();
        // Turning a port off takes its profile away.
        kinds.extend(self.ports.iter().any(|port| port.settings.contains_key("enabled")).then_some(Kind::PortProfile));
        kinds
    }

    pub(crate) async fn plan(&self, planner: &mut Planner<'_>) -> Result<()> {
        let device = planner.find(Kind::Device, &self.device_id).await?;
        let (mut all, mut seen) = (Fields::new(), HashSet::new());
        for port in &self.ports {
            rules::port(&device, &port.port_idx.to_string())?;
            if !seen.insert(port.port_idx) {
                refuse!("port {} is given twice. Give it once.", port.port_idx);
            }
            all.extend(port.values(planner, &device).await?);
        }
        if all.is_empty() {
            refuse!("`ports` gives nothing to change. Give a port's settings beside its `port_idx`.");
        }
        planner.update(&device, all).await.map(drop)
    }
}

impl PortChange {
    async fn values(&self, planner: &mut Planner<'_>, device: &model::Object) -> Result<Fields> {
        let path = |member: &str| format!("port_overrides[{}].{member}", self.port_idx);
        let mut all = Fields::new();
        for (name, value) in self.settings.iter().filter(|(_, value)| !value.is_null()) {
            let member = PORT_SETTINGS.iter().find(|(argument, member)| name == argument || name == member);
            match member {
                Some((_, member)) if value == "" => drop(all.insert(path(member), Value::Null)),
                Some((_, member)) => all.extend(values(Kind::Device, [(&**name, &*path(member), value.clone())])?),
                None => {}
            }
        }
        let given = |name: &str| self.settings.get(name).filter(|value| !value.is_null());
        let enabled = given("enabled").map(|flag| model::Ty::Bool.check(flag)).transpose();
        let Ok(enabled) = enabled else { refuse!("a port's `enabled` must be true or false.") };
        let holds = |member: &str, value: Value| device.has(&path(member), value);
        let is_locked = holds("port_security_enabled", true.into()) && holds("port_security_mac_address", json!([]));
        let is_disabled = is_locked || holds("forward", "disabled".into());
        let is_named = |all: &Fields, member: &str| all.get(&path(member)).is_some_and(|value| !value.is_null());
        let names_network = is_named(&all, "native_networkconf_id")
            || is_named(&all, "portconf_id")
            || given("tagged_networks").is_some();
        let index = self.port_idx;
        if enabled.as_ref().map_or(is_disabled, |flag| *flag == false) {
            if names_network {
                refuse!(
                    "a disabled port has no networks or profile. Leave them out, or give `enabled` true for port {index}."
                );
            }
            all.extend(
                disabled().into_iter().filter(|_| enabled.is_some()).map(|(member, value)| (path(member), value)),
            );
            return Ok(all);
        }
        if is_disabled && !names_network && holds("native_networkconf_id", "".into()) {
            refuse!(
                "port {index} lost its networks when it was disabled. Give its `native_network` or `profile` too, or \
undo the call that disabled it."
            );
        }
        // Stating what is so makes "enable it" a call that changes nothing, and not one that says nothing.
        if enabled.is_some() {
            let lock = path("port_security_enabled");
            all.insert(lock.clone(), if is_locked { false.into() } else { device.get(&lock) });
        }
        let mut tagging = device.get(&path("tagged_vlan_mgmt"));
        // Or the network that was native would now be tagged.
        let still_tagged = match tagging == "custom" && all.contains_key(&path("native_networkconf_id")) {
            true => {
                let (native, excluded) = (path("native_networkconf_id"), path("excluded_networkconf_ids"));
                Some(other_networks(planner, &device.get(&native), &device.texts(&excluded)).await?)
            }
            false => None,
        };
        if let Some(tagged) = given("tagged_networks").or(still_tagged.as_ref()) {
            let native =
                all.get(&path("native_networkconf_id")).cloned().unwrap_or(device.get(&path("native_networkconf_id")));
            let (mode, excluded) = tagging_of(planner, tagged, &native).await?;
            tagging = mode.into();
            all.extend([(path("tagged_vlan_mgmt"), tagging.clone()), (path("excluded_networkconf_ids"), excluded)]);
        }
        let forward = match tagging.as_str() {
            _ if !is_disabled && !all.contains_key(&path("tagged_vlan_mgmt")) => return Ok(all),
            Some("custom") => "customize",
            Some("block_all") => "native",
            _ => "all",
        };
        all.insert(path("forward"), forward.into());
        Ok(all)
    }
}

/// What the console stores for a disabled port. It derives `forward`, which alone does nothing.
pub(crate) fn disabled() -> [(&'static str, Value); 6] {
    [
        ("forward", "disabled".into()),
        ("port_security_enabled", true.into()),
        ("port_security_mac_address", json!([])),
        ("native_networkconf_id", "".into()),
        ("tagged_vlan_mgmt", "block_all".into()),
        ("portconf_id", Value::Null),
    ]
}

/// The controller keeps the networks that are not tagged, so the caller's list is turned inside out.
async fn tagging_of(planner: &mut Planner<'_>, tagged: &Value, native: &Value) -> Result<(&'static str, Value)> {
    let names = match tagged {
        Value::String(word) if word == "all" || word.is_empty() => return Ok(("auto", Value::Null)),
        Value::String(word) if word == "none" => return Ok(("block_all", Value::Null)),
        Value::Array(names) if names.is_empty() => return Ok(("block_all", Value::Null)),
        Value::Array(names) if names.iter().all(Value::is_string) => names,
        _ => refuse!("`tagged_networks` is a list of networks, \"all\" or \"none\". Correct it."),
    };
    let mut kept = Vec::new();
    for name in names.iter().chain([native]).filter_map(Value::as_str).filter(|name| !name.is_empty()) {
        let network = planner.find(Kind::Network, name).await?;
        // It tells replay that this one is meant to be tagged, unlike other networks that are only previewed.
        if is_placeholder(&network.id) {
            planner.mention(&network);
        }
        kept.push(network.id.clone());
    }
    Ok(("custom", other_networks(planner, native, &kept).await?))
}

/// The local networks that are neither native nor among these.
async fn other_networks(planner: &Planner<'_>, native: &Value, ids: &[String]) -> Result<Value> {
    let networks = planner.site.all(Kind::Network).await?;
    // With no native network named, the default one is native.
    let is_native = |network: &model::Object| match native.as_str().filter(|id| !id.is_empty()) {
        Some(id) => network.id == id,
        None => network.builtin().is_some(),
    };
    let others = networks.iter().filter(|one| rules::is_local(one) && !ids.contains(&one.id) && !is_native(one));
    Ok(others.map(|network| network.id.as_str()).collect())
}

#[derive(Deserialize, JsonSchema)]
pub struct PowerCyclePort {
    /// MAC, id or exact name
    device_id: String,
    #[schemars(range(min = 1))]
    port_idx: u32,
    /// Needed for an uplink
    #[serde(default)]
    allow_uplink: bool,
}

impl PowerCyclePort {
    pub(crate) async fn plan(&self, planner: &mut Planner<'_>) -> Result<()> {
        let (device, index) = (planner.find(Kind::Device, &self.device_id).await?, self.port_idx);
        let port = rules::port(&device, &index.to_string())?;
        if rules::is_uplink(&device, port) && !self.allow_uplink {
            refuse!(
                "port {index} is this device's uplink, and cycling it could cut you off. Give `allow_uplink` to go on."
            );
        }
        if port["port_poe"] != true {
            refuse!("port {index} supplies no PoE, so there is nothing to cycle. Check the port's number.");
        }
        planner.act(Action::PowerCycle, &device, Fields::from_iter([("port_idx".into(), index.into())])).await
    }
}
