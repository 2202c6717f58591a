//! Switching a VPN, which shares its collection with the LANs and WANs.

use model::{Fields, Kind};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Planner, Result, error::refuse};

#[derive(Deserialize, JsonSchema)]
pub struct SetVpnEnabled {
    /// Id or exact name
    network_id: String,
    enabled: bool,
}

impl SetVpnEnabled {
    pub(crate) async fn plan(&self, planner: &mut Planner<'_>) -> Result<()> {
        let network = planner.find(Kind::Network, &self.network_id).await?;
        if !network.text("purpose").contains("vpn") {
            refuse!("{} is not a VPN. unifi_list_vpns shows them.", network.subject());
        }
        planner.update(&network, Fields::from_iter([("enabled".into(), self.enabled.into())])).await.map(drop)
    }
}
