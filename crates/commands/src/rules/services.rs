//! The site's settings, and the gateway's smaller services.

use model::{Kind, Object};
use serde_json::Value;

use super::{Edit, Rules, preference};
use crate::{Planner, Result};

pub(super) struct Settings;

impl Rules for Settings {
    async fn prepare(planner: &mut Planner<'_>, edit: &Edit<'_>) -> Result<()> {
        if edit.touches(&["upnp_enabled"]) && edit.after.has("upnp_enabled", true) {
            planner.warn("UPnP lets any local device open ports to the internet.");
        }
        Ok(())
    }

    /// Under `auto`, the stock time servers are always spelt out.
    fn store(_: Option<&Object>, section: &mut Value) {
        if section["key"] == "ntp" && section["setting_preference"] == "auto" {
            (1..=4).for_each(|number| preference::put_stock(Kind::Setting, section, &format!("ntp_server_{number}")));
        }
    }
}

pub(super) struct ContentFilters;

impl Rules for ContentFilters {
    const FILLED: &str = r#"{"categories": [], "allow_list": [], "block_list": [], "safe_search": [], "client_macs": [], "network_ids": []}"#;
}

pub(super) struct DynamicDns;

impl Rules for DynamicDns {
    fn unrecorded(entry: &Object) -> Vec<String> {
        Vec::from_iter(
            (entry.has("service", "custom") && entry.get("server").is_null()).then(|| "custom_service".into()),
        )
    }
}
