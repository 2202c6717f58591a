//! Gateways, switches and access points.

use controller::Request;
use model::{Field as F, Kind, Mac, Page, Paging, Picked, Ty, view};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::rows::{Listing, if_supported, mac_of, view_each, with, with_mark};
use crate::{Data, Result, Site};

pub(super) const DEVICE: &[F] = &[
    F::text("id").from("_id"),
    F::new("mac", Ty::Mac),
    F::text("name"),
    F::text("type"),
    F::text("model"),
    F::text("version"),
    F::text("ip"),
    F::int("state"),
    F::flag("adopted"),
    F::flag("upgradable"),
    F::int("uptime"),
    F::int("num_sta"),
];

pub(super) const DETAIL: &[F] = &[
    F::text("serial"),
    F::text("upgrade_to_firmware"),
    F::new("last_seen", Ty::Time),
    F::flag("disabled"),
    F::int("satisfaction"),
    F::number("resources.cpu_percent").from("system-stats.cpu"),
    F::number("resources.memory_percent").from("system-stats.mem"),
    F::int("resources.memory_used").from("sys_stats.mem_used"),
    F::int("resources.memory_total").from("sys_stats.mem_total"),
    F::number("resources.loadavg_1").from("sys_stats.loadavg_1"),
    F::number("resources.loadavg_5").from("sys_stats.loadavg_5"),
    F::number("resources.loadavg_15").from("sys_stats.loadavg_15"),
    F::number("resources.temperature").from("general_temperature"),
    F::flag("resources.overheating").from("overheating"),
    F::text("uplink.type"),
    F::flag("uplink.up"),
    F::new("uplink.uplink_mac", Ty::Mac),
    F::text("uplink.uplink_device_name"),
    F::int("uplink.uplink_remote_port"),
    F::int("uplink.port_idx"),
    F::int("uplink.speed"),
    F::int("uplink.max_speed"),
    F::flag("uplink.full_duplex"),
];

pub(super) const PORT: &[F] = &[
    F::int("port_idx"),
    F::text("name"),
    F::flag("enable"),
    F::flag("up"),
    F::int("speed"),
    F::flag("full_duplex"),
    F::flag("is_uplink"),
    F::flag("port_poe"),
    F::text("poe_mode"),
    F::number("poe_power"),
    F::text("stp_state"),
    F::int("rx_bytes"),
    F::int("tx_bytes"),
    F::int("rx_errors"),
    F::int("tx_errors"),
];

pub(super) const RADIO: &[F] = &[
    F::text("radio"),
    F::int("channel"),
    F::int("tx_power"),
    F::int("num_sta"),
    F::int("channel_use_percent").from("cu_total"),
    F::int("own_rx_percent").from("cu_self_rx"),
    F::int("own_tx_percent").from("cu_self_tx"),
    F::int("satisfaction"),
];

const OUTLET: &[F] = &[F::int("index"), F::text("name"), F::flag("relay_state"), F::number("outlet_power")];
const SENSOR: &[F] = &[F::text("name"), F::number("value")];

#[derive(Deserialize, JsonSchema)]
pub struct ListDevices {
    #[serde(flatten)]
    paging: Paging,
}

impl ListDevices {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        if !site.has_changes(Kind::Device)
            && let Some(page) = self.page_alone(site).await?
        {
            return Ok(page.into());
        }
        let devices = Listing::devices(site, &[DEVICE]).await?;
        Ok(self.paging.page(devices.sorted()?, listed).into())
    }

    /// On a site with more than a page of devices, the slim list tells which few to read whole.
    async fn page_alone(&self, site: &Site) -> Result<Option<Value>> {
        let Some(slim) = if_supported(Listing::legacy(site, "stat/device-basic", &[DEVICE]).await)? else {
            return Ok(None);
        };
        let macs: Vec<_> = slim.sorted()?.iter().map(mac_of).collect();
        let ((offset, limit), total) = (self.paging.window(), macs.len());
        let wanted: Vec<_> = macs.into_iter().skip(offset).take(limit).collect();
        if wanted.is_empty() || wanted.len() == total {
            return Ok(None);
        }
        let texts: Vec<_> = wanted.iter().flatten().map(Mac::to_string).collect();
        let request = Request::post(site.legacy(), "stat/device").json(json!({"macs": texts}));
        let devices = Listing::fetch(site, request, &[DEVICE]).await?;
        let rows = devices.sorted()?;
        // A device may have gone between the two reads.
        let is_as_asked = rows.iter().map(mac_of).eq(wanted);
        Ok(is_as_asked.then(|| Page { total, offset, limit }.holding(rows.into_iter().map(listed).collect())))
    }
}

fn listed(row: Picked<'_>) -> Value {
    let row = row.to_value();
    with_mark(view(DEVICE, &row), &row)
}

#[derive(Deserialize, JsonSchema)]
pub struct GetDevice {
    /// MAC, id or exact name
    device_id: String,
}

impl GetDevice {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        let device = site.find(Kind::Device, &self.device_id).await?;
        let raw = device.raw();
        let mut shown = view(DEVICE.iter().chain(DETAIL), raw);
        shown["resources"]["temperatures"] = view_each(SENSOR, &raw["temperatures"]);
        shown["ports"] = view_each(PORT, &raw["port_table"]);
        shown["radios"] = view_each(RADIO, &raw["radio_table_stats"]);
        shown["outlets"] = view_each(OUTLET, &raw["outlet_table"]);
        Ok(Data { ids: vec![device.id.clone()], ..site.marked(with(shown, device.view(false)), &device.id).into() })
    }
}
