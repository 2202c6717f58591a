//! A WLAN's private keys, one at a time.

use model::{Fields, Kind, Secret};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::values::values;
use crate::{Planner, Result, draft::is_stand_in, error::refuse};

pub(crate) const KEYS: &str = "private_preshared_keys";

fn keys_of(wlan: &model::Object) -> Vec<Value> {
    wlan.get(KEYS).as_array().cloned().unwrap_or_default()
}

#[derive(Deserialize, JsonSchema)]
pub struct AddWlanKey {
    /// Id or exact name
    wlan_id: String,
    /// 8 to 63 characters
    passphrase: Secret,
    /// The network that this key leads to
    network_id: String,
}

impl AddWlanKey {
    pub(crate) async fn plan(&self, planner: &mut Planner<'_>) -> Result<()> {
        values(Kind::Wlan, [("passphrase", "x_passphrase", self.passphrase.expose().into())])?;
        let wlan = planner.find(Kind::Wlan, &self.wlan_id).await?;
        let network = planner.find(Kind::Network, &self.network_id).await?;
        let mut keys = keys_of(&wlan);
        keys.retain(|key| key["password"] != self.passphrase.expose());
        keys.push(json!({"password": self.passphrase.expose(), "networkconf_id": network.id}));
        planner.update(&wlan, Fields::from_iter([(KEYS.into(), keys.into())])).await.map(drop)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct RemoveWlanKey {
    /// Id or exact name
    wlan_id: String,
    /// The key itself
    passphrase: Option<Secret>,
    /// Or the network that it leads to, if no other key does
    network_id: Option<String>,
}

impl RemoveWlanKey {
    pub(crate) async fn plan(&self, planner: &mut Planner<'_>) -> Result<()> {
        if self.passphrase.is_none() && self.network_id.is_none() {
            refuse!("no key is named. Give `passphrase` or `network_id`.");
        }
        let wlan = planner.find(Kind::Wlan, &self.wlan_id).await?;
        let network = match &self.network_id {
            Some(name) => Some(planner.find(Kind::Network, name).await?),
            None => None,
        };
        let mut keys = keys_of(&wlan);
        let is_named = |key: &Value| {
            self.passphrase.as_ref().is_none_or(|passphrase| key["password"] == passphrase.expose())
                && network.as_ref().is_none_or(|network| key["networkconf_id"] == *network.id)
        };
        let named: Vec<_> = match &self.passphrase {
            Some(passphrase) if is_stand_in(passphrase.expose()) => Vec::from_iter(pinned_key(planner, &keys).await?),
            _ => (0..keys.len()).filter(|index| is_named(&keys[*index])).collect(),
        };

        let index = match named[..] {
            [] => refuse!("this WLAN has no such key. unifi_get_wlan shows the networks that have one."),
            [index] => index,
            _ => refuse!("{} keys lead to that network. Give the `passphrase` of the one to remove.", named.len()),
        };
        let network_id = keys[index]["networkconf_id"].as_str().unwrap_or_default();
        if let Some(network) = planner.site.by_id(Kind::Network, network_id).await? {
            planner.pin(&place_of(&keys, index), &network).await?;
        }

        keys.remove(index);
        planner.update(&wlan, Fields::from_iter([(KEYS.into(), keys.into())])).await.map(drop)
    }
}

/// Which of its network's keys this is, as in `key 2 of 3`. The log keeps no passphrase, so it knows a key by that.
fn place_of(keys: &[Value], index: usize) -> String {
    let siblings = |keys: &[Value], of: &Value| keys.iter().filter(|key| key["networkconf_id"] == *of).count();
    let network = &keys[index]["networkconf_id"];
    format!("key {} of {}", siblings(&keys[..=index], network), siblings(keys, network))
}

/// The key that the preview named, when it is planned again without its passphrase.
async fn pinned_key(planner: &mut Planner<'_>, keys: &[Value]) -> Result<Option<usize>> {
    for (index, key) in keys.iter().enumerate() {
        let network = planner.pinned(Kind::Network, &place_of(keys, index)).await?;
        if network.is_some_and(|network| key["networkconf_id"] == *network.id) {
            return Ok(Some(index));
        }
    }
    Ok(None)
}
