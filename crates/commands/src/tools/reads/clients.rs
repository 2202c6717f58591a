//! Clients. What holds now comes only from the connected list; the rest is history and settings.

use std::{collections::HashMap, net::IpAddr};

use controller::Request;
use model::{Field as F, Kind, Mac, Paging, Picked, Ty, view};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::rows::{Listing, first_given, mac_of, mark_if_cut_short, with, with_mark};
use crate::{Data, Error, Result, Site, error::refuse, storage};

const SIGNED: Ty = Ty::Int(i64::MIN, i64::MAX);

pub(super) const WHO: &[F] = &[F::new("mac", Ty::Mac), F::text("name"), F::text("hostname")];

pub(super) const CONNECTION: &[F] = &[
    F::text("ip"),
    F::flag("is_wired"),
    F::flag("is_guest"),
    F::text("network"),
    F::text("essid"),
    F::new("ap_mac", Ty::Mac),
    F::new("signal", SIGNED),
    F::new("sw_mac", Ty::Mac),
    F::int("sw_port"),
    F::int("uptime"),
];

const LINK: &[F] = &[
    F::text("network_id"),
    F::int("vlan"),
    F::flag("authorized"),
    F::text("radio"),
    F::text("radio_proto"),
    F::int("channel"),
    F::new("noise", SIGNED),
    F::int("tx_rate_kbps").from("tx_rate"),
    F::int("rx_rate_kbps").from("rx_rate"),
    F::int("wired_rate_mbps"),
    F::int("satisfaction"),
    F::new("last_seen", Ty::Time),
];

const IPV6: &[F] = &[F::new("ipv6_addresses", Ty::List(&Ty::Address))];

/// The controller counts from the network's side, so what it transmits is the client's download.
pub(super) const COUNTERS: &[F] =
    &[F::int("tx_bytes"), F::int("wired-tx_bytes"), F::int("rx_bytes"), F::int("wired-rx_bytes")];

const HISTORY: &[F] = &[
    F::text("ip").from("last_ip"),
    F::text("network").from("last_connection_network_name"),
    F::flag("is_wired"),
    F::text("oui"),
    F::new("first_seen", Ty::Time),
    F::new("last_seen", Ty::Time),
];

const STANDING: &[F] = &[F::flag("blocked"), F::flag("use_fixedip"), F::text("fixed_ip")];

/// A connected client's fields. A wireless one also names the switch behind its AP, which is not where it is.
pub(super) fn connection<'a>(fields: impl IntoIterator<Item = &'a F>, station: &Value) -> Value {
    let mut shown = view(fields, station);
    let elsewhere: &[&str] = match shown["is_wired"].as_bool() {
        Some(true) => &["essid", "ap_mac", "signal"],
        Some(false) => &["sw_mac", "sw_port"],
        None => &[],
    };
    elsewhere.iter().for_each(|field| shown[field] = Value::Null);
    shown
}

/// Bytes down and up since the client connected.
pub(super) fn traffic(station: &Value) -> (Option<i64>, Option<i64>) {
    let counters = view(COUNTERS, station);
    let either = |name: &str| counters[format!("wired-{name}")].as_i64().max(counters[name].as_i64());
    (either("tx_bytes"), either("rx_bytes"))
}

/// The MAC that a caller means by a MAC, an id or a name.
pub(super) async fn mac_meant(site: &Site, name: &str) -> Result<Mac> {
    match name.parse() {
        Ok(mac) => Ok(mac),
        Err(_) => site.find(Kind::Client, name).await?.key.parse().map_err(|_| unknown(name)),
    }
}

fn unknown(name: &str) -> Error {
    let hint = "It is neither connected nor in the controller's history; unifi_find_clients searches both.";
    Error::Missing { kind: Kind::Client, name: name.into(), hint: hint.into() }
}

/// What the two lists hold of one client.
struct Records {
    station: Option<Value>,
    known: Option<Value>,
}

impl Records {
    async fn by_mac(site: &Site, mac: Mac, with_history: bool) -> Result<Self> {
        let history = async {
            match (site.has_changes(Kind::Client), with_history) {
                (true, _) => {
                    Ok(site.by_mac(Kind::Client, mac).await?.map(|one| site.marked(one.raw().clone(), &one.id)))
                }
                (false, true) => record(site, "stat/user", mac).await,
                (false, false) => Ok(None),
            }
        };
        let (mut station, known) = tokio::try_join!(record(site, "stat/sta", mac), history)?;
        if let (Some(station), Some(known)) = (&mut station, &known)
            && known.get("pending").is_some()
        {
            (station["name"], station["pending"]) = (known["name"].clone(), known["pending"].clone());
        }
        Ok(Self { station, known: known.filter(|_| with_history) })
    }

    fn show(&self) -> Value {
        let who = [&self.known, &self.station].map(|record| view(WHO, record.as_ref().unwrap_or(&Value::Null)));
        let [known, station] = &who;
        let shown = json!({
            "mac": first_given([&station["mac"], &known["mac"]]),
            "name": first_given([&known["name"], &station["name"]]),
            "hostname": first_given([&station["hostname"], &known["hostname"]]),
            "status": if self.station.is_some() { "connected" } else { "not_connected" },
            "current": self.station.as_ref().map(|station| connection(CONNECTION, station)),
            "last_known": self.known.as_ref().map(|known| view(HISTORY, known)),
            "settings": self.known.as_ref().map(settings),
        });
        self.known.iter().chain(&self.station).fold(shown, with_mark)
    }
}

/// A reservation that was switched off keeps its address, which then means nothing.
fn settings(known: &Value) -> Value {
    let mut shown = view(STANDING, known);
    if shown["use_fixedip"] != true {
        shown["fixed_ip"] = Value::Null;
    }
    shown
}

async fn record(site: &Site, route: &str, mac: Mac) -> Result<Option<Value>> {
    let mut rows = match site.read(Request::get(site.legacy(), route).segment(&mac.to_string())).await {
        Err(Error::Controller(error)) if error.is_not_found() && !error.is_unsupported() => return Ok(None),
        reply => reply?.data::<Vec<serde_json::Map<String, Value>>>()?,
    };
    rows.retain(|row| row.get("mac").and_then(|text| text.as_str()?.parse().ok()) == Some(mac));
    if rows.len() > 1 {
        refuse!("the controller lists {} clients with the MAC {mac}. Check it for duplicate records.", rows.len());
    }
    Ok(rows.pop().map(Value::Object))
}

#[derive(Deserialize, JsonSchema)]
pub struct ListClients {
    #[serde(flatten)]
    paging: Paging,
}

impl ListClients {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        let stations = Listing::stations(site, &[WHO, CONNECTION]).await?;
        let show = |row: Picked<'_>| {
            let row = row.to_value();
            with_mark(connection(WHO.iter().chain(CONNECTION), &row), &row)
        };
        Ok(self.paging.page(stations.sorted()?, show).into())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct GetClient {
    /// MAC, or exact name
    mac: String,
}

impl GetClient {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        let mac = mac_meant(site, &self.mac).await?;
        let records = Records::by_mac(site, mac, true).await?;
        if records.station.is_none() && records.known.is_none() {
            return Err(unknown(&mac.to_string()));
        }
        let mut shown = records.show();
        if let Some(station) = &records.station {
            let (down, up) = traffic(station);
            let place = attachment(site, &shown["current"]).await?;
            let detail = with(shown["current"].take(), view(LINK.iter().chain(IPV6), station));
            shown["current"] = with(detail, json!({"download_bytes": down, "upload_bytes": up, "connected_to": place}));
        }
        let mut ids = Vec::new();
        if let Some(known) = &records.known {
            let writable = Kind::Client.fields().iter().filter(|field| field.writable && !field.required);
            let writable = writable.filter(|field| field.common || field.read_if_set(known).is_some());
            shown["settings"] = with(view(writable, known), shown["settings"].take());
            ids.extend(known["_id"].as_str().map(str::to_owned));
        }
        Ok(Data { ids, ..shown.into() })
    }
}

/// The AP or switch that a client hangs on, or null if the controller does not tell which.
async fn attachment(site: &Site, current: &Value) -> Result<Value> {
    let (role, mac) = match (current["ap_mac"].as_str(), current["sw_mac"].as_str()) {
        (Some(mac), None) => ("access_point", mac),
        (None, Some(mac)) => ("switch", mac),
        _ => return Ok(Value::Null),
    };
    let devices = storage::read_by_mac(site, Kind::Device, mac).await?.unwrap_or_default();
    let device = <[_; 1]>::try_from(devices).ok().and_then(|[device]| site.planned(&device.into()));
    let name = device.as_ref().and_then(|device| device.name.as_deref());
    Ok(json!({"role": role, "mac": mac, "name": name}))
}

#[derive(Deserialize, JsonSchema)]
pub struct FindClients {
    /// A whole MAC or IP, or part of a name or hostname
    query: String,
    /// Default true
    include_offline: Option<bool>,
    #[serde(flatten)]
    paging: Paging,
}

enum Search {
    Address(IpAddr),
    Text(String),
}

impl Search {
    fn matches(&self, station: Option<&Picked<'_>>, known: Option<&Picked<'_>>) -> bool {
        match self {
            Self::Text(text) => {
                let names = station.into_iter().chain(known).flat_map(|row| [row.text("name"), row.text("hostname")]);
                names.flatten().any(|name| name.to_lowercase().contains(text))
            }
            Self::Address(address) => {
                let is_it = |text: &str| text.parse() == Ok(*address);
                let holds = |row: &Picked<'_>, member| row.text(member).is_some_and(|text| is_it(&text));
                let in_ipv6 = |row: &Picked<'_>| {
                    row.get("ipv6_addresses").as_array().into_iter().flatten().filter_map(Value::as_str).any(is_it)
                };
                let reserved =
                    |row: &Picked<'_>| holds(row, "fixed_ip") && settings(&row.to_value())["use_fixedip"] == true;
                let used = match station {
                    Some(station) => holds(station, "ip") || (address.is_ipv6() && in_ipv6(station)),
                    None => known.is_some_and(|known| holds(known, "last_ip")),
                };
                used || known.is_some_and(reserved)
            }
        }
    }
}

impl FindClients {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        let (query, with_history) = (self.query.trim(), self.include_offline.unwrap_or(true));
        if query.is_empty() {
            refuse!("`query` is blank. Give a MAC, an IP or part of a name; unifi_list_clients lists them all.");
        }
        if let Ok(mac) = query.parse() {
            let records = Records::by_mac(site, mac, with_history).await?;
            let found = Some(records).filter(|records| records.station.is_some() || records.known.is_some());
            return Ok(self.paging.page(found, |records| records.show()).into());
        }
        let search = query.parse().map_or_else(|_| Search::Text(query.to_lowercase()), Search::Address);
        let history = async {
            match with_history {
                true => Listing::known_clients(site, &[WHO, HISTORY, STANDING]).await.map(Some),
                false => Ok(None),
            }
        };
        let (stations, history) = tokio::try_join!(Listing::stations(site, &[WHO, CONNECTION, IPV6]), history)?;
        let (stations, history) = (stations.rows()?, history.as_ref().map(Listing::rows).transpose()?);
        let history = history.unwrap_or_default();
        let mut offline: HashMap<_, _> = history.iter().filter_map(|row| Some((mac_of(row)?, row))).collect();
        let mut found = Vec::new();
        for station in &stations {
            let mac = mac_of(station);
            found.push((mac, Some(station), mac.and_then(|mac| offline.remove(&mac))));
        }
        found.extend(offline.into_iter().map(|(mac, known)| (Some(mac), None, Some(known))));
        found.retain(|(_, station, known)| search.matches(*station, *known));
        found.sort_by_key(|(mac, ..)| *mac);
        let mut page = self.paging.page(found, |(_, station, known)| {
            Records { station: station.map(Picked::to_value), known: known.map(Picked::to_value) }.show()
        });
        mark_if_cut_short(&mut page, history.len());
        Ok(page.into())
    }
}
