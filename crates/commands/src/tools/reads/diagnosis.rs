//! A site's troubles, each with its evidence. A source that cannot be read is named, never taken for healthy.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    net::Ipv4Addr,
};

use model::{Field as F, Kind, Timestamp, Ty, view};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    clients::{CONNECTION, WHO, connection},
    devices::{DETAIL, DEVICE, PORT, RADIO},
    events::alarms,
    period::Span,
    rows::{Listing, with},
    statistics::neighbours,
    status::{WAN_GROUPS, WAN_MEMBERS, health, is_cut_off, system, wan_link},
};
use crate::{Data, Error, Result, Site, site::Objects};

/// A finding counts every case, and shows this many.
const EVIDENCE_SHOWN: usize = 8;

const BUSY_PERCENT: f64 = 90.0;
const CROWDED_CHANNEL_PERCENT: f64 = 70.0;
const SLOW_INTERNET_MS: f64 = 100.0;
const MANY_PORT_ERRORS: i64 = 1000;
const WEAK_SIGNAL_DBM: i64 = -75;
const FULL_POOL_PERCENT: usize = 90;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum Severity {
    Critical,
    Warning,
    Info,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum Check {
    InternetOffline,
    SubsystemDown,
    DeviceOffline,
    DeviceOverheating,
    WanOffline,
    SubsystemDegraded,
    SlowInternet,
    DeviceBusy,
    SlowUplink,
    PortErrors,
    PortBlocked,
    CrowdedChannel,
    DuplicateAddress,
    NoAddress,
    DhcpPoolFull,
    OpenWlan,
    RogueAp,
    Alarm,
    WeakSignal,
    DeviceUnsettled,
    FirmwareUpdate,
    ControllerUpdate,
}

impl Check {
    fn meaning(self) -> (Severity, &'static str) {
        use Severity::*;
        match self {
            Self::InternetOffline => (Critical, "No WAN reaches the internet. Check the modem and the provider."),
            Self::WanOffline => (Warning, "A WAN does not reach the internet, though another does."),
            Self::SubsystemDown => (Critical, "The controller reports an error in a subsystem."),
            Self::DeviceOffline => (Critical, "Adopted devices are out of contact. Check their power and uplink."),
            Self::DeviceOverheating => (Critical, "Devices report that they are overheating."),
            Self::SubsystemDegraded => (Warning, "The controller reports a warning in a subsystem."),
            Self::SlowInternet => (Warning, "Internet latency is high."),
            Self::DeviceBusy => (Warning, "Devices are short of CPU or memory."),
            Self::SlowUplink => {
                (Warning, "Gigabit uplinks run at 100 Mbit/s or less, or at half duplex. Check the cable.")
            }
            Self::PortErrors => (Warning, "Ports have counted many errors. Check the cable."),
            Self::PortBlocked => (Warning, "Spanning tree blocks ports: a loop, or a redundant link."),
            Self::CrowdedChannel => (Warning, "Radios are on busy channels. unifi_set_radio can move them."),
            Self::DuplicateAddress => (Warning, "Several connected clients use one IP address."),
            Self::NoAddress => (Warning, "Clients gave themselves a 169.254 address, so DHCP did not answer them."),
            Self::DhcpPoolFull => (Warning, "DHCP ranges are nearly used up."),
            Self::OpenWlan => (Warning, "WLANs that are not for guests have no encryption."),
            Self::RogueAp => (Warning, "The controller flags nearby access points as rogue."),
            Self::Alarm => (Warning, "Alarms were raised in the last 24 hours."),
            Self::WeakSignal => (Info, "Wireless clients have a weak signal."),
            Self::DeviceUnsettled => (Info, "Devices await adoption, or are upgrading or provisioning."),
            Self::FirmwareUpdate => (Info, "Devices have a firmware update waiting."),
            Self::ControllerUpdate => (Info, "The Network application has an update waiting."),
        }
    }
}

#[derive(Default)]
struct Diagnosis {
    findings: BTreeMap<Check, (usize, Vec<Value>)>,
    read: Vec<&'static str>,
    unread: Vec<(&'static str, Error)>,
}

/// Some members of a shown row.
fn only(row: &Value, names: &[&str]) -> Value {
    names.iter().map(|name| (*name, row[name].clone())).collect()
}

fn reaches(value: &Value, limit: f64) -> bool {
    value.as_f64().is_some_and(|value| value >= limit)
}

const TABLES: &[F] = &[F::new("port_table", Ty::Json), F::new("radio_table_stats", Ty::Json)];

impl Diagnosis {
    fn note(&mut self, check: Check, applies: bool, evidence: impl FnOnce() -> Value) {
        if applies {
            let (count, shown) = self.findings.entry(check).or_default();
            *count += 1;
            shown.extend((shown.len() < EVIDENCE_SHOWN).then(evidence));
        }
    }

    fn source<T>(&mut self, name: &'static str, read: Result<T>) -> Option<T> {
        read.inspect(|_| self.read.push(name)).map_err(|error| self.unread.push((name, error))).ok()
    }

    fn subsystem(&mut self, row: &Value) {
        let evidence = || only(row, &["subsystem", "status", "num_adopted", "num_disconnected"]);
        self.note(Check::SubsystemDown, row["status"] == "error", evidence);
        self.note(Check::SubsystemDegraded, row["status"] == "warning", evidence);
        self.note(Check::SlowInternet, reaches(&row["latency"], SLOW_INTERNET_MS), || only(row, &["latency", "drops"]));
    }

    fn devices(&mut self, listing: Listing) -> Result<()> {
        listing.sorted()?.iter().for_each(|row| self.device(&row.to_value()));
        Ok(())
    }

    fn device(&mut self, raw: &Value) {
        let device = view(DEVICE.iter().chain(DETAIL), raw);
        let about = |part: &Value, names: &[&str]| with(only(&device, &["mac", "name"]), only(part, names));
        if device["disabled"] == true {
            return;
        }
        let state = device["state"].as_i64();
        let is_lost = matches!(state, Some(0 | 6 | 9 | 10 | 11)) && device["adopted"] != false;
        self.note(Check::DeviceOffline, is_lost, || about(&device, &["state", "last_seen"]));
        self.note(Check::DeviceUnsettled, !is_lost && state != Some(1), || about(&device, &["state", "model"]));
        if state != Some(1) {
            // What it last reported no longer holds.
            return;
        }
        self.wans(raw, &device);
        let firmware = || about(&device, &["version", "upgrade_to_firmware"]);
        self.note(Check::FirmwareUpdate, device["upgradable"] == true, firmware);
        let (resources, uplink) = (&device["resources"], &device["uplink"]);
        let load = ["cpu_percent", "memory_percent"];
        let is_busy = load.iter().any(|name| reaches(&resources[name], BUSY_PERCENT));
        self.note(Check::DeviceBusy, is_busy, || about(resources, &load));
        self.note(Check::DeviceOverheating, resources["overheating"] == true, || about(resources, &["temperature"]));
        let is_slow = reaches(&uplink["max_speed"], 1000.0) && matches!(uplink["speed"].as_i64(), Some(1..=100));
        let is_poor = uplink["type"] == "wire" && uplink["up"] == true && (is_slow || uplink["full_duplex"] == false);
        self.note(Check::SlowUplink, is_poor, || about(uplink, &["speed", "max_speed", "full_duplex", "uplink_mac"]));
        for port in raw["port_table"].as_array().into_iter().flatten().map(|port| view(PORT, port)) {
            let has_errors = port["rx_errors"].as_i64().max(port["tx_errors"].as_i64()) >= Some(MANY_PORT_ERRORS);
            self.note(Check::PortErrors, has_errors, || about(&port, &["port_idx", "rx_errors", "tx_errors"]));
            let is_blocked =
                port["up"] == true && matches!(port["stp_state"].as_str(), Some("blocking" | "discarding"));
            self.note(Check::PortBlocked, is_blocked, || about(&port, &["port_idx", "stp_state"]));
        }
        for radio in raw["radio_table_stats"].as_array().into_iter().flatten().map(|radio| view(RADIO, radio)) {
            let is_crowded = reaches(&radio["channel_use_percent"], CROWDED_CHANNEL_PERCENT);
            self.note(Check::CrowdedChannel, is_crowded, || {
                about(&radio, &["radio", "channel", "channel_use_percent"])
            });
        }
    }

    fn wans(&mut self, raw: &Value, device: &Value) {
        // Most devices have no WAN.
        if WAN_MEMBERS.iter().all(|member| raw[member.source].is_null()) {
            return;
        }

        let links = WAN_GROUPS.map(|group| wan_link(raw, group));
        let check = if is_cut_off(&links) { Check::InternetOffline } else { Check::WanOffline };
        for (group, link) in WAN_GROUPS.into_iter().zip(&links) {
            // Many gateways have a second WAN that nothing was ever plugged into.
            let was_up_lately = link["availability"].as_f64().is_some_and(|percent| percent > 0.0);
            let is_spare = check == Check::WanOffline && group != "WAN" && link["port_up"] != true && !was_up_lately;
            self.note(check, link["up"] == false && !is_spare, || {
                let wan = json!({"wan": group, "port_up": link["port_up"], "availability": link["availability"]});
                with(only(device, &["mac", "name"]), wan)
            });
        }
    }

    /// Returns the addresses in use, in order.
    fn clients(&mut self, listing: Listing) -> Result<Vec<Ipv4Addr>> {
        let (mut holders, mut contested) = (HashMap::new(), HashSet::new());
        for row in listing.sorted()? {
            let client = connection(WHO.iter().chain(CONNECTION), &row.to_value());
            let about = |names: &[&str]| with(only(&client, &["mac", "name", "hostname"]), only(&client, names));
            let is_weak = client["signal"].as_i64().is_some_and(|signal| signal < WEAK_SIGNAL_DBM);
            self.note(Check::WeakSignal, is_weak, || about(&["signal", "ap_mac"]));
            let address = client["ip"].as_str().and_then(|ip| ip.parse::<Ipv4Addr>().ok());
            let Some(address) = address.filter(|address| !address.is_unspecified()) else { continue };
            self.note(Check::NoAddress, address.is_link_local(), || about(&["ip", "network"]));
            if let Some(other) = holders.insert(address, client["mac"].clone()) {
                let evidence = || json!({"ip": address, "macs": [other, client["mac"]]});
                self.note(Check::DuplicateAddress, contested.insert(address), evidence);
            }
        }
        let mut used = Vec::from_iter(holders.into_keys());
        used.sort_unstable();
        Ok(used)
    }

    fn pools(&mut self, networks: &Objects, used: &[Ipv4Addr]) {
        for network in networks.iter().filter(|one| one.has("dhcpd_enabled", true) && one.has("enabled", true)) {
            let bound = |field: &str| network.text(field).parse::<Ipv4Addr>().ok();
            let range = bound("dhcpd_start").zip(bound("dhcpd_stop"));
            let Some((start, stop)) = range.filter(|(start, stop)| start <= stop) else { continue };
            let size = (stop.to_bits() - start.to_bits()) as usize + 1;
            let taken = used.partition_point(|ip| *ip <= stop) - used.partition_point(|ip| *ip < start);
            let evidence = || json!({"network": network.title(), "in_use": taken, "size": size});
            self.note(Check::DhcpPoolFull, taken * 100 >= size * FULL_POOL_PERCENT, evidence);
        }
    }

    fn wlans(&mut self, wlans: &Objects) {
        for wlan in wlans.iter().filter(|wlan| wlan.has("enabled", true) && wlan.has("is_guest", false)) {
            let evidence = || json!({"id": wlan.id, "name": wlan.title()});
            self.note(Check::OpenWlan, wlan.text("security") == "open", evidence);
        }
    }

    fn answer(mut self) -> Result<Value> {
        if self.read.is_empty() {
            return Err(self.unread.swap_remove(0).1);
        }
        let status = match self.findings.keys().map(|check| check.meaning().0).min() {
            Some(Severity::Critical) => "critical",
            Some(Severity::Warning) => "warning",
            _ if self.unread.is_empty() => "ok",
            _ => "unknown",
        };
        let findings = self.findings.into_iter().map(|(check, (count, evidence))| {
            let (severity, summary) = check.meaning();
            json!({"check": check, "severity": severity, "summary": summary, "count": count, "evidence": evidence})
        });
        let unread = self.unread.iter().map(|(source, error)| json!({"source": source, "error": error.to_string()}));
        Ok(json!({
            "status": status, "findings": Value::from_iter(findings), "read": self.read, "unread": Value::from_iter(unread),
        }))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct DiagnoseSite {}

impl DiagnoseSite {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        let (health, devices, clients, networks, wlans, alarms, neighbours, system) = tokio::join!(
            health(site),
            Listing::devices(site, &[DEVICE, DETAIL, TABLES, WAN_MEMBERS]),
            Listing::stations(site, &[WHO, CONNECTION]),
            site.all(Kind::Network),
            site.all(Kind::Wlan),
            alarms(site, Span::ending(Timestamp::now(), 1), false),
            neighbours(site, 24),
            system(site),
        );
        let mut found = Diagnosis::default();
        for row in found.source("health", health).unwrap_or_default() {
            found.subsystem(&row);
        }
        let devices = devices.and_then(|listing| found.devices(listing));
        found.source("devices", devices);
        let used = clients.and_then(|listing| found.clients(listing));
        let used = found.source("clients", used).unwrap_or_default();
        let networks = found.source("networks", networks).unwrap_or_default();
        found.pools(&networks, &used);
        let wlans = found.source("wlans", wlans).unwrap_or_default();
        found.wlans(&wlans);
        for alarm in found.source("alarms", alarms.map(|alarms| alarms.rows)).unwrap_or_default() {
            found.note(Check::Alarm, true, || only(&alarm, &["time", "message"]));
        }
        for heard in found.source("rogue_aps", neighbours).unwrap_or_default() {
            found.note(Check::RogueAp, heard["is_rogue"] == true, || only(&heard, &["bssid", "essid", "ap_mac"]));
        }
        let system = found.source("system", system).unwrap_or_default();
        found.note(Check::ControllerUpdate, system["update_available"] == true, || only(&system, &["version"]));
        Ok(found.answer()?.into())
    }
}
