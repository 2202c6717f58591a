//! Changes to clients that need planning of their own.

use model::{Kind, Mac};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::values::values;
use crate::{Error, Planner, Result};

#[derive(Deserialize, JsonSchema)]
pub struct CreateStaticDhcpLease {
    /// The client need not have connected yet
    pub mac: String,
    pub ip: String,
    /// By default the network that holds the address
    pub network_id: Option<String>,
    pub name: Option<String>,
}

impl CreateStaticDhcpLease {
    pub(crate) async fn plan(&self, planner: &mut Planner<'_>) -> Result<()> {
        if self.ip.trim().is_empty() {
            return Err(Error::Invalid("`ip` is empty. Give the address to reserve.".into()));
        }
        let given = [
            ("ip", "fixed_ip", json!(self.ip)),
            ("network_id", "network_id", json!(self.network_id)),
            ("name", "name", json!(self.name)),
        ];
        let mut values = values(Kind::Client, given)?;
        match (planner.find(Kind::Client, &self.mac).await, self.mac.parse::<Mac>()) {
            (Err(Error::Missing { .. }), Ok(mac)) => {
                values.insert("mac".into(), mac.to_string().into());
                planner.create(Kind::Client, values).await.map(drop)
            }
            (client, _) => planner.update(&client?, values).await.map(drop),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct QuarantineClient {
    /// MAC, id or exact name
    mac: String,
}

impl QuarantineClient {
    pub(crate) async fn plan(&self, planner: &mut Planner<'_>) -> Result<()> {
        const MARK: &str = "Quarantined.";
        let client = planner.find(Kind::Client, &self.mac).await?;
        // The block comes first, and is rolled back if the note fails.
        let client = planner.update(&client, values(Kind::Client, [("mac", "blocked", json!(true))])?).await?;
        let note = client.text("note");
        if !note.contains(MARK) {
            let note = format!("{MARK} {note}").trim_end().into();
            planner.update(&client, model::Fields::from_iter([("note".into(), note)])).await?;
        }
        Ok(())
    }
}
