//! What sort of console to simulate.

use std::time::Duration;

use crate::raw::RawSite;

/// How the Network application is hosted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Platform {
    /// A console: applications sit under `/proxy`, and API keys work.
    #[default]
    UnifiOs,
    /// The Network application alone: no prefix, no API keys, no Protect or Access.
    Standalone,
}

/// Which generation of firewall the sites use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Firewall {
    #[default]
    Zones,
    Legacy,
}

/// What the default site starts with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Contents {
    /// A lived-in home, with objects in nearly every collection.
    #[default]
    Home,
    /// The same hardware with no names or overrides, and only built-in objects.
    Factory,
    /// Built-in objects and no hardware.
    Empty,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub platform: Platform,
    pub firewall: Firewall,
    pub contents: Contents,
    /// What the default site holds in place of `contents`. [`Options::from_raw`] sets it.
    pub raw: Option<RawSite>,
    pub devices: usize,
    /// Connected clients. Three more are known but offline.
    pub clients: usize,
    /// Sites after the first hold only built-in objects.
    pub sites: usize,
    /// Behave as Network 11, whose ids are UUIDs.
    pub uuid_ids: bool,
    /// Number legacy rules from 2000 and 4000, as older versions do, rather than from 20000 and 40000.
    pub short_rule_indexes: bool,
    /// Stand in for a newer version: store and serve the members that the simulator does not know.
    pub keeps_unknown_members: bool,
    /// Serve `stat/event` and the alarm routes instead of the system log.
    pub old_events: bool,
    /// Behave as Protect 6.1, whose official API shows no device's MAC or model.
    pub old_protect: bool,
    /// How long a device read goes on showing the state before a write.
    pub read_lag: Duration,
    /// Added to every request.
    pub latency: Duration,
    /// The console's port; 0 picks a free one.
    pub port: u16,
    /// Omit `X-Unifi-Simulator`, to stand in for real hardware.
    pub unmarked: bool,
    /// Keep each request for [`crate::Simulator::requests`]. Totals are counted regardless.
    pub record_requests: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            platform: Platform::default(),
            firewall: Firewall::default(),
            contents: Contents::default(),
            raw: None,
            devices: 10,
            clients: 50,
            sites: 1,
            uuid_ids: false,
            short_rule_indexes: false,
            keeps_unknown_members: false,
            old_events: false,
            old_protect: false,
            read_lag: Duration::ZERO,
            latency: Duration::ZERO,
            port: 0,
            unmarked: false,
            record_requests: true,
        }
    }
}

impl Options {
    /// The Network version that behaves as these options say.
    pub(crate) fn version(&self) -> &'static str {
        match (self.uuid_ids, self.old_events) {
            (true, _) => "11.0.81",
            (false, true) => "9.0.114",
            (false, false) => "10.5.67",
        }
    }
}
