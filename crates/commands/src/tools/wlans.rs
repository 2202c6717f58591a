//! A WLAN's private keys, one at a time.

use model::{Fields, Kind, Secret};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::values::values;
use crate::{Planner, Result, error::refuse};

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
        let (named, kept): (Vec<_>, Vec<_>) = keys_of(&wlan).into_iter().partition(|key| {
            self.passphrase.as_ref().is_none_or(|passphrase| key["password"] == passphrase.expose())
                && network.as_ref().is_none_or(|network| key["networkconf_id"] == *network.id)
        });
        match named.len() {
            0 => refuse!("this WLAN has no such key. unifi_get_wlan shows the networks that have one."),
            1 => planner.update(&wlan, Fields::from_iter([(KEYS.into(), kept.into())])).await.map(drop),
            count => refuse!("{count} keys lead to that network. Give the `passphrase` of the one to remove."),
        }
    }
}
