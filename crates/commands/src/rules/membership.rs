//! Which networks each zone holds after some changes, with the moves that the controller makes by itself.

use std::{collections::HashMap, sync::Arc};

use model::{Change, Fields, Kind, Object, Op};
use serde_json::Value;

use super::{History, Role, zones::destination};

const MEMBERS: &str = "network_ids";

struct Membership<'a> {
    /// The zones as they were read, among which are the built-in ones.
    read: &'a [Arc<Object>],
    /// By network: its zone, and the moment that it joined, since a zone lists its networks in that order.
    homes: HashMap<String, (&'a str, usize)>,
    joins: usize,
}

impl<'a> Membership<'a> {
    fn join(&mut self, network: &str, zone: &'a str) {
        if self.homes.get(network).is_none_or(|(home, _)| *home != zone) {
            self.joins += 1;
            self.homes.insert(network.into(), (zone, self.joins));
        }
    }

    fn join_built_in(&mut self, network: &str, role: Role) {
        if let Some(zone) = self.read.iter().find(|zone| Role::of(zone) == role) {
            self.join(network, &zone.id);
        }
    }

    /// Whether a network is in a zone other than Hotspot, which holds only guest networks.
    fn is_in_own_zone(&self, network: &str) -> bool {
        let is_hotspot = |id: &str| self.read.iter().any(|zone| zone.id == id && Role::of(zone) == Role::Hotspot);
        self.homes.get(network).is_some_and(|(home, _)| !is_hotspot(home))
    }

    fn members(&self, zone: &str) -> Vec<String> {
        let mut members: Vec<_> = self.homes.iter().filter(|(_, (home, _))| *home == zone).collect();
        members.sort_by_key(|(_, (_, joined))| joined);
        members.into_iter().map(|(network, _)| network.clone()).collect()
    }

    fn follow_network(&mut self, change: &Change) {
        if change.op == Op::Delete {
            self.homes.remove(&change.id);
        }
        let role = match (change.op, change.after.get("purpose").and_then(Value::as_str)) {
            (_, None | Some("vlan-only")) => None,
            (Op::Create, Some("wan" | "vpn-client")) => Some(Role::External),
            (_, Some("corporate")) if !self.is_in_own_zone(&change.id) => Some(Role::Internal),
            _ => destination(change),
        };
        if let Some(role) = role {
            self.join_built_in(&change.id, role);
        }
    }

    fn follow_zone(&mut self, change: &'a Change) {
        if change.op == Op::Update && !change.after.contains_key(MEMBERS) {
            return;
        }
        let wanted = change.after.get(MEMBERS).and_then(Value::as_array).into_iter().flatten();
        let wanted: Vec<_> = wanted.filter_map(Value::as_str).collect();

        for network in self.members(&change.id).iter().filter(|network| !wanted.contains(&network.as_str())) {
            self.join_built_in(network, Role::Internal);
        }
        for network in wanted {
            self.join(network, &change.id);
        }
    }
}

pub(super) fn settle(history: History, zones: Vec<Arc<Object>>) -> Vec<Arc<Object>> {
    let mut membership = Membership { read: history.read, homes: HashMap::new(), joins: 0 };
    for zone in history.read {
        zone.texts(MEMBERS).iter().for_each(|network| membership.join(network, &zone.id));
    }
    for change in history.changes {
        match change.kind {
            Kind::Network => membership.follow_network(change),
            _ => membership.follow_zone(change),
        }
    }

    let settled = |zone: Arc<Object>| match membership.members(&zone.id) {
        members if members == zone.texts(MEMBERS) => zone,
        members => Arc::new(zone.with(&Fields::from_iter([(MEMBERS.into(), members.into())]))),
    };
    zones.into_iter().map(settled).collect()
}
