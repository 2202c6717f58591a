//! Changes to devices that need planning of their own: many names, radios and outlets.

use std::collections::HashSet;

use futures::future::join_all;
use model::Kind;
use schemars::JsonSchema;
use serde::Deserialize;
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
        } else if self.names.len() > 1 {
            // Read together. One that is missing is reported in its turn.
            let finds: Vec<_> = self.names.keys().map(|handle| planner.site.find(Kind::Device, handle)).collect();
            join_all(finds).await;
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
        let radio = match self.band {
            Band::Two => "ng",
            Band::Five => "na",
            Band::Six => "6e",
        };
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
