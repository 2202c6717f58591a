//! How the site, its controller and its internet links are doing.

use controller::Request;
use model::{Field as F, Kind, Object, Paging, Ty, view};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::rows::{Listing, if_supported, page_of, view_each, viewed, with};
use crate::{Data, Result, Site, error::refuse};

const TEXTS: Ty = Ty::List(&Ty::Text(256));

const SUBSYSTEM: &[F] = &[
    F::text("subsystem"),
    F::text("status"),
    F::int("num_adopted"),
    F::int("num_disconnected"),
    F::int("num_pending"),
    F::int("num_user"),
    F::int("num_guest"),
    F::int("num_iot"),
    F::number("tx_bytes_per_second").from("tx_bytes-r"),
    F::number("rx_bytes_per_second").from("rx_bytes-r"),
];

const WLAN: &[F] = &[F::int("num_ap"), F::int("num_disabled")];
const LAN: &[F] = &[F::int("num_sw")];

const WAN: &[F] = &[
    F::int("num_gw"),
    F::int("num_sta"),
    F::text("wan_ip"),
    F::text("isp_name"),
    F::new("gw_mac", Ty::Mac),
    F::text("gw_name"),
    F::number("gw_cpu_percent").from("gw_system-stats.cpu"),
    F::number("gw_memory_percent").from("gw_system-stats.mem"),
];

const WWW: &[F] = &[
    F::number("latency"),
    F::int("uptime"),
    F::int("drops"),
    F::number("xput_down"),
    F::number("xput_up"),
    F::new("speedtest_lastrun", Ty::Time),
];

const VPN: &[F] = &[
    F::flag("remote_user_enabled"),
    F::int("remote_user_num_active"),
    F::flag("site_to_site_enabled"),
    F::int("site_to_site_num_active"),
    F::int("site_to_site_num_inactive"),
];

/// A row per subsystem, each with the fields of its own.
pub(super) async fn health(site: &Site) -> Result<Vec<Value>> {
    let listing = Listing::legacy(site, "stat/health", &[SUBSYSTEM, WLAN, LAN, WAN, WWW, VPN]).await?;
    let show = |row: Value| {
        let own = match row["subsystem"].as_str() {
            Some("wlan") => WLAN,
            Some("lan") => LAN,
            Some("wan") => WAN,
            Some("www") => WWW,
            Some("vpn") => VPN,
            _ => &[],
        };
        view(SUBSYSTEM.iter().chain(own), &row)
    };
    Ok(listing.rows()?.iter().map(|row| show(row.to_value())).collect())
}

#[derive(Deserialize, JsonSchema)]
pub struct GetHealth {
    #[serde(flatten)]
    paging: Paging,
}

impl GetHealth {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        Ok(page_of(self.paging, health(site).await?).into())
    }
}

const SYSTEM: &[F] = &[
    F::text("name"),
    F::text("hostname"),
    F::text("version"),
    F::text("build"),
    F::text("previous_version"),
    F::flag("update_available"),
    F::text("console_model").from("ubnt_device_type"),
    F::text("console_version").from("console_display_version"),
    F::int("uptime"),
    F::text("timezone"),
    F::new("ip_addrs", TEXTS),
    F::flag("autobackup"),
    F::int("data_retention_days"),
    F::int("unsupported_device_count"),
];

pub(super) async fn system(site: &Site) -> Result<Value> {
    let Some(system) = viewed(site, Request::get(site.legacy(), "stat/sysinfo"), SYSTEM).await?.pop() else {
        refuse!("the controller gave no system information. It may be starting; try again.");
    };
    Ok(system)
}

#[derive(Deserialize, JsonSchema)]
pub struct GetSystemInfo {}

impl GetSystemInfo {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        Ok(system(site).await?.into())
    }
}

const WAN_NETWORK: &[F] = &[
    F::text("id").from("_id"),
    F::text("name"),
    F::text("wan_networkgroup"),
    F::text("wan_type"),
    F::text("wan_load_balance_type"),
    F::int("wan_failover_priority"),
];

const WAN_RECORD: &[F] = &[
    F::text("id").from("configuration._id"),
    F::text("isp").from("details.service_provider.name"),
    F::number("uptime_percent").from("statistics.uptime_percentage"),
];

const WAN_STATE: &[F] = &[F::text("wan_networkgroup"), F::text("state")];

const WAN_PORT: &[F] =
    &[F::flag("port_up").from("up"), F::text("ip"), F::text("gateway"), F::new("dns", TEXTS), F::int("speed")];

const WAN_MONITOR: &[F] = &[F::number("availability"), F::number("latency_average")];

pub(super) const WAN_GROUPS: [&str; 9] = ["WAN", "WAN2", "WAN3", "WAN4", "WAN5", "WAN6", "WAN7", "WAN8", "WAN9"];

/// The members of a gateway that [`wan_link`] reads.
pub(super) const WAN_MEMBERS: &[F] = &[
    F::new("last_wan_status", Ty::Json),
    F::new("uptime_stats", Ty::Json),
    F::new("wan1", Ty::Json),
    F::new("wan2", Ty::Json),
    F::new("wan3", Ty::Json),
    F::new("wan4", Ty::Json),
    F::new("wan5", Ty::Json),
    F::new("wan6", Ty::Json),
    F::new("wan7", Ty::Json),
    F::new("wan8", Ty::Json),
    F::new("wan9", Ty::Json),
];

/// What a gateway says of one WAN. `up` is whether it reaches the internet, and null if the gateway does not say.
///
/// A port is up as long as the modem is, so it alone proves nothing. The gateway's own verdict counts first. Its
/// monitors' availability is an average over hours, and serves where there is no verdict.
pub(super) fn wan_link(gateway: &Value, group: &str) -> Value {
    let port = if group == "WAN" { "wan1".into() } else { group.to_lowercase() };
    let link = with(view(WAN_PORT, &gateway[port]), view(WAN_MONITOR, &gateway["uptime_stats"][group]));
    let up = match gateway["last_wan_status"][group].as_str() {
        _ if link["port_up"] == false => Some(false),
        Some("online") => Some(true),
        Some("offline") => Some(false),
        _ if link["availability"].as_f64() == Some(0.0) => Some(false),
        _ => link["port_up"].as_bool(),
    };
    with(json!({"up": up, "status": up.map(|up| if up { "online" } else { "offline" })}), link)
}

/// Whether some WAN is known to be down, and none to be up.
pub(super) fn is_cut_off(links: &[Value]) -> bool {
    links.iter().any(|link| link["up"] == false) && !links.iter().any(|link| link["up"] == true)
}

#[derive(Deserialize, JsonSchema)]
pub struct GetWanStatus {}

impl GetWanStatus {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        let records = Request::get(site.v2(), "wan/enriched-configuration");
        let (health, networks, records, states) = tokio::try_join!(
            health(site),
            site.all(Kind::Network),
            async { if_supported(viewed(site, records, WAN_RECORD).await) },
            async { if_supported(site.read(Request::get(site.v2(), "wan/load-balancing/status")).await) },
        )?;
        let states = states.map(|reply| reply.data::<Value>()).transpose()?.unwrap_or_default();
        let states = view_each(WAN_STATE, &states["wan_interfaces"]);
        let (wan, www) = (row_with(&health, "subsystem", &"wan".into()), row_with(&health, "subsystem", &"www".into()));
        let gateway = match wan["gw_mac"].as_str().and_then(|mac| mac.parse().ok()) {
            Some(mac) => site.by_mac(Kind::Device, mac).await?,
            None => None,
        };
        let gateway = gateway.as_deref().map_or(&Value::Null, Object::raw);
        let link = |network: &Object| {
            let shown = view(WAN_NETWORK, network.raw());
            let record = row_with(records.as_deref().unwrap_or_default(), "id", &shown["id"]);
            let states = states.as_array().map_or(&[][..], Vec::as_slice);
            let state = row_with(states, "wan_networkgroup", &shown["wan_networkgroup"]);
            // A link that has never been up reports -1.
            let uptime = Some(&record["uptime_percent"]).filter(|percent| percent.as_f64() >= Some(0.0));
            let live = json!({"state": state["state"], "isp": record["isp"], "uptime_percent": uptime});
            with(with(shown, live), wan_link(gateway, &network.text("wan_networkgroup")))
        };
        let links: Vec<_> = networks.iter().filter(|one| one.text("purpose") == "wan").map(|one| link(one)).collect();
        let internet_status = if is_cut_off(&links) { json!("error") } else { www["status"].clone() };
        Ok(json!({
            "status": wan["status"], "internet_status": internet_status, "wan_ip": wan["wan_ip"],
            "isp_name": wan["isp_name"], "gw_mac": wan["gw_mac"], "gw_name": wan["gw_name"],
            "latency": www["latency"], "uptime": www["uptime"], "drops": www["drops"],
            "last_speedtest": {"time": www["speedtest_lastrun"], "download_mbps": www["xput_down"], "upload_mbps": www["xput_up"]},
            "links": links,
        })
        .into())
    }
}

fn row_with<'a>(rows: &'a [Value], field: &str, value: &Value) -> &'a Value {
    rows.iter().find(|row| row[field] == *value).unwrap_or(&Value::Null)
}
