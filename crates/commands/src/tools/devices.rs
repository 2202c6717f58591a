//! Changes to devices that need planning of their own: many names, ports, radios and outlets.

use std::collections::HashSet;

use model::{Action, Fields, Kind, nearest, printable};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de::Error as _};
use serde_json::{Map, Value, json};

use super::values::values;
use crate::{Planner, Result, error::refuse, rules};

/// The most devices in one call. A bigger job is a replay's.
const MAX_RENAMES: usize = 1000;

#[derive(Deserialize, JsonSchema)]
pub struct RenameDevices {
    /// Each device's MAC, id or exact name, mapped to its new name
    names: Map<String, Value>,
}

impl RenameDevices {
    pub(crate) async fn plan(&self, planner: &mut Planner<'_>) -> Result<()> {
        if !(1..=MAX_RENAMES).contains(&self.names.len()) {
            refuse!("`names` takes 1 to {MAX_RENAMES} devices. Split the job.");
        }
        if self.names.len() > 8 {
            planner.site.all(Kind::Device).await?;
        }
        // All are found before any is renamed, so that two devices can swap names.
        let (mut renames, mut seen) = (Vec::new(), HashSet::new());
        for (handle, name) in &self.names {
            let device = planner.find(Kind::Device, handle).await?;
            if !seen.insert(device.id.clone()) || name.as_str().is_none_or(|name| name.trim().is_empty()) {
                refuse!("{} needs one name that is not blank. Correct `names`.", device.subject());
            }
            renames.push((device, values(Kind::Device, [("names", "name", name.clone())])?));
        }
        for (device, values) in renames {
            planner.step(&device.key);
            planner.update(&device, values).await?;
        }
        Ok(())
    }
}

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
    let hint = nearest(unknown, known()).map(|near| format!(". Did you mean `{near}`?")).unwrap_or_default();
    Err(D::Error::custom(format!("a port has no setting `{}`{hint}", printable(unknown))))
}

impl SetPorts {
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
        if is_locked {
            all.insert(path("port_security_enabled"), false.into());
        }
        let mut tagging = device.get(&path("tagged_vlan_mgmt"));
        if let Some(tagged) = given("tagged_networks") {
            let native =
                all.get(&path("native_networkconf_id")).cloned().unwrap_or(device.get(&path("native_networkconf_id")));
            let (mode, excluded) = tagging_of(planner, tagged, &native).await?;
            tagging = mode.into();
            all.extend([(path("tagged_vlan_mgmt"), tagging.clone()), (path("excluded_networkconf_ids"), excluded)]);
        }
        let forward = match tagging.as_str() {
            _ if !is_disabled && given("tagged_networks").is_none() => {
                // Stating what is so makes "enable it" a call that changes nothing, and not one that says nothing.
                all.extend(enabled.map(|_| (path("forward"), device.get(&path("forward")))));
                return Ok(all);
            }
            Some("custom") => "customize",
            Some("block_all") => "native",
            _ => "all",
        };
        all.insert(path("forward"), forward.into());
        Ok(all)
    }
}

/// What the console stores for a disabled port. It derives `forward`, which alone does nothing.
fn disabled() -> [(&'static str, Value); 6] {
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
        kept.push(planner.find(Kind::Network, name).await?.id.clone());
    }
    let networks = planner.site.all(Kind::Network).await?;
    // With no native network named, the default one is native.
    let is_native = |network: &model::Object| native.as_str().is_none_or(str::is_empty) && network.builtin().is_some();
    let excluded = networks.iter().filter(|one| rules::is_local(one) && !kept.contains(&one.id) && !is_native(one));
    Ok(("custom", excluded.map(|network| network.id.as_str()).collect()))
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
enum Band {
    #[serde(rename = "2g", alias = "ng", alias = "2.4")]
    Two,
    #[serde(rename = "5g", alias = "na", alias = "5")]
    Five,
    #[serde(rename = "6g", alias = "6e", alias = "6")]
    Six,
}

#[derive(Deserialize, JsonSchema)]
pub struct SetRadio {
    /// MAC, id or exact name
    device_id: String,
    band: Band,
    /// auto, or a number
    channel: Option<String>,
    /// MHz: 20, 40, 80, 160, 240 or 320
    #[schemars(range(min = 20))]
    width: Option<u16>,
    /// auto, low, medium, high, disabled, or dBm
    power: Option<String>,
    /// Clients weaker than this are dropped: -90 to -67, or off
    min_rssi: Option<String>,
}

impl SetRadio {
    pub(crate) async fn plan(&self, planner: &mut Planner<'_>) -> Result<()> {
        let (radio, channels, widest) = match self.band {
            Band::Two => ("ng", 1..=14, 40),
            Band::Five => ("na", 32..=177, 240),
            Band::Six => ("6e", 1..=233, 320),
        };
        if self
            .channel
            .as_ref()
            .and_then(|text| text.trim().parse().ok())
            .is_some_and(|one: i64| !channels.contains(&one))
        {
            refuse!("this band has channels {} to {}. Choose one, or auto.", channels.start(), channels.end());
        }
        if self.width.is_some_and(|width| width > widest || ![20, 40, 80, 160, 240, 320].contains(&width)) {
            refuse!("`width` is 20, 40, 80, 160, 240 or 320, and at most {widest} in this band. Choose another.");
        }
        let dbm = self.power.as_deref().filter(|power| power.trim().parse::<i64>().is_ok());
        let rssi = self.min_rssi.as_deref().filter(|rssi| !rssi.eq_ignore_ascii_case("off"));
        let given = [
            ("channel", "channel", json!(self.channel)),
            ("width", "ht", json!(self.width)),
            ("power", "tx_power_mode", json!(dbm.map(|_| "custom").or(self.power.as_deref()))),
            ("power", "tx_power", json!(dbm)),
            ("min_rssi", "min_rssi_enabled", json!(self.min_rssi.as_ref().map(|_| rssi.is_some()))),
            ("min_rssi", "min_rssi", json!(rssi)),
        ];
        set_element(planner, &self.device_id, ("radio_table", radio), &given).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct SetOutlet {
    /// MAC, id or exact name
    device_id: String,
    #[schemars(range(min = 1))]
    index: u32,
    /// Whether it gives power
    enabled: Option<bool>,
    name: Option<String>,
}

impl SetOutlet {
    pub(crate) async fn plan(&self, planner: &mut Planner<'_>) -> Result<()> {
        let given = [("enabled", "relay_state", json!(self.enabled)), ("name", "name", json!(self.name))];
        set_element(planner, &self.device_id, ("outlet_overrides", &self.index.to_string()), &given).await
    }
}

/// Sets members of one radio or outlet. Each is given as its argument, its member and its value.
async fn set_element(
    planner: &mut Planner<'_>,
    device: &str,
    (array, key): (&str, &str),
    given: &[(&str, &str, Value)],
) -> Result<()> {
    let paths: Vec<_> = given.iter().map(|(_, member, _)| format!("{array}[{key}].{member}")).collect();
    let given = given.iter().zip(&paths).map(|((argument, _, value), path)| (*argument, path.as_str(), value.clone()));
    let values = values(Kind::Device, given)?;
    if values.is_empty() {
        refuse!("nothing is given to change. Give at least one setting.");
    }
    let device = planner.find(Kind::Device, device).await?;
    rules::check_element(&device, array, key)?;
    planner.update(&device, values).await.map(drop)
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
