//! Traffic, sessions, speed tests and neighbouring networks.

use std::cmp::Reverse;

use controller::Request;
use model::{Field as F, Paging, Ty, view};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use super::{
    clients::{COUNTERS, WHO, mac_meant, traffic},
    period::Period,
    rows::{Listing, if_supported, newest_first, viewed, with},
};
use crate::{Data, Result, Site};

#[derive(Deserialize, JsonSchema)]
pub struct ListTopTalkers {
    #[serde(flatten)]
    period: Period,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Deserialize)]
struct Traffic<'a> {
    #[serde(borrow)]
    client_usage_by_app: Vec<Usage<'a>>,
}

#[derive(Deserialize)]
struct Usage<'a> {
    #[serde(borrow)]
    client: Option<&'a RawValue>,
    usage_by_app: Option<Vec<AppUsage>>,
}

#[derive(Deserialize)]
struct AppUsage {
    #[serde(default)]
    bytes_received: Value,
    #[serde(default)]
    bytes_transmitted: Value,
}

impl Usage<'_> {
    fn bytes(&self, direction: fn(&AppUsage) -> &Value) -> i64 {
        let counts = self.usage_by_app.iter().flatten().filter_map(|app| Ty::Int(0, 0).read(direction(app)).as_i64());
        counts.fold(0, i64::saturating_add)
    }
}

impl ListTopTalkers {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        let span = self.period.span(1)?;
        let request = Request::get(site.v2(), "traffic").query("start", span.since.millis());
        let request = request.query("end", span.until.millis()).query("includeUnidentified", true);
        let reply = if_supported(site.read(request).await)?;
        let usage = reply.as_ref().map(|reply| reply.data::<Traffic<'_>>()).transpose()?;
        if let Some(usage) = usage.map(|traffic| traffic.client_usage_by_app).filter(|usage| !usage.is_empty()) {
            let totals = usage
                .iter()
                .map(|one| (one.bytes(|app| &app.bytes_received), one.bytes(|app| &app.bytes_transmitted), one.client));
            let parse = |client: Option<&RawValue>| serde_json::from_str(client?.get()).ok();
            let page = self.ranked(totals.collect(), |client| parse(client).unwrap_or_default());
            return Ok(with(page, json!(span)).into());
        }
        let stations = Listing::legacy(site, "stat/sta", &[WHO, COUNTERS]).await?;
        let totals = stations.sorted()?.into_iter().map(|row| {
            let (down, up) = traffic(&row.to_value());
            (down.unwrap_or(0), up.unwrap_or(0), row)
        });
        let note = "The controller has no traffic history for this period, so these are the totals of the clients \
                    connected now, each since it connected.";
        Ok(with(self.ranked(totals.collect(), |row| row.to_value()), json!({"note": note})).into())
    }

    fn ranked<T>(&self, mut totals: Vec<(i64, i64, T)>, client: impl Fn(T) -> Value) -> Value {
        totals.sort_by_key(|(down, up, _)| Reverse(down.saturating_add(*up)));
        self.paging.page(totals, |(down, up, row)| {
            let bytes = json!({"download_bytes": down, "upload_bytes": up, "total_bytes": down.saturating_add(up)});
            with(view(WHO, &client(row)), bytes)
        })
    }
}

const SESSION: &[F] = &[
    F::new("start", Ty::Time).from("assoc_time"),
    F::int("duration"),
    F::new("mac", Ty::Mac),
    F::text("hostname"),
    F::text("ip"),
    F::flag("is_wired"),
    F::flag("is_guest"),
    F::new("ap_mac", Ty::Mac),
    F::new("sw_mac", Ty::Mac),
    F::int("sw_port"),
    F::int("rx_bytes"),
    F::int("tx_bytes"),
];

#[derive(Deserialize, JsonSchema)]
pub struct GetClientSessions {
    /// MAC, or exact name
    mac: String,
    #[serde(flatten)]
    period: Period,
    #[serde(flatten)]
    paging: Paging,
}

impl GetClientSessions {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        let (span, mac) = (self.period.span(7)?, mac_meant(site, &self.mac).await?.to_string());
        let (start, end) = (span.since.millis() / 1000, span.until.millis() / 1000);
        let body = json!({"type": "all", "mac": mac, "start": start, "end": end});
        let mut sessions = viewed(site, Request::post(site.legacy(), "stat/session").json(body), SESSION).await?;
        sessions.retain(|session| session["mac"] == mac);
        newest_first(&mut sessions, "start");
        Ok(span.page(self.paging, sessions).into())
    }
}

const SPEEDTEST: &[F] = &[
    F::new("time", Ty::Time),
    F::number("download_mbps"),
    F::number("upload_mbps"),
    F::number("latency_ms"),
    F::text("wan_networkgroup"),
];

const OLD_SPEEDTEST: &[F] = &[
    F::new("time", Ty::Time),
    F::number("download_mbps").from("xput_download"),
    F::number("upload_mbps").from("xput_upload"),
    F::number("latency_ms").from("latency"),
    F::text("wan_networkgroup"),
];

#[derive(Deserialize, JsonSchema)]
pub struct ListSpeedtests {
    #[serde(flatten)]
    period: Period,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Deserialize)]
struct Speedtests {
    data: Vec<Value>,
}

impl ListSpeedtests {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        let span = self.period.span(30)?;
        let tests = match if_supported(site.read(Request::get(site.v2(), "speedtest")).await)? {
            Some(reply) => reply.data::<Speedtests>()?.data.iter().map(|test| view(SPEEDTEST, test)).collect(),
            None => {
                let attrs = ["time", "xput_download", "xput_upload", "latency"];
                let body = json!({"attrs": attrs, "start": span.since.millis(), "end": span.until.millis()});
                let request = Request::post(site.legacy(), "stat/report/archive.speedtest").json(body);
                viewed(site, request, OLD_SPEEDTEST).await?
            }
        };
        Ok(span.page(self.paging, span.select(tests, "time")).into())
    }
}

const NEIGHBOUR: &[F] = &[
    F::new("bssid", Ty::Mac),
    F::text("essid"),
    F::flag("is_rogue"),
    F::text("security"),
    F::text("band"),
    F::int("channel"),
    F::new("signal", Ty::Int(i64::MIN, 0)),
    F::text("oui"),
    F::new("ap_mac", Ty::Mac),
    F::new("last_seen", Ty::Time),
];

/// The networks that our access points heard in the last hours: rogues first, then the loudest.
pub(super) async fn neighbours(site: &Site, hours: i64) -> Result<Vec<Value>> {
    let request = Request::post(site.legacy(), "stat/rogueap").json(json!({"within": hours}));
    let mut heard = viewed(site, request, NEIGHBOUR).await?;
    heard.sort_by_cached_key(|one| (one["is_rogue"] != true, Reverse(one["signal"].as_i64())));
    Ok(heard)
}

#[derive(Deserialize, JsonSchema)]
pub struct ListRogueAps {
    #[serde(flatten)]
    period: Period,
    /// Leave out ordinary neighbours
    #[serde(default)]
    only_rogue: bool,
    #[serde(flatten)]
    paging: Paging,
}

impl ListRogueAps {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        let span = self.period.span(1)?;
        let mut heard = neighbours(site, span.hours_back()).await?;
        heard.retain(|one| span.holds(&one["last_seen"]) && (one["is_rogue"] == true || !self.only_rogue));
        Ok(span.page(self.paging, heard).into())
    }
}
