//! A snapshot as a site for the simulator to serve. It is never unsealed: each secret gets a stand-in.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::Path,
};

use anyhow::{Result, ensure};
use audit::{Filter, Input, Reader, Record};
use commands::{is_local, storage::stored_form};
use common::simulated::{applications, assumed_device, collection};
use model::{Change, Fields, Identity, Kind, Module, Object, Op, SCRUBBED, Storage, replace_ids, split_keyed};
use replay::Snapshot;
use serde_json::{Value, json};
use simulator::Simulator;

/// Where a controller starts numbering an admin's policies, before and after the generated ones.
const FIRST_EARLY_INDEX: usize = 10_000;
const FIRST_LATE_INDEX: usize = 40_000;

/// Words by which a gateway is guessed from its name.
const GATEWAY_WORDS: [&str; 8] = ["gateway", "router", "dream", "udm", "udr", "usg", "ucg", "uxg"];

/// An object that the snapshot records, or only refers to.
struct Recorded {
    change: Change,
    builtin: Option<String>,
    hardware: Option<Fields>,
}

/// Each object comes after those that it refers to, and policies in the order in which they run.
pub struct SiteCopy(Vec<Recorded>);

impl SiteCopy {
    /// Gives nothing if `bytes`, which were read from `path`, are not a log.
    pub fn read(path: &Path, bytes: &[u8]) -> Result<Option<Self>> {
        // This passes over a byte order mark, and the zeros of UTF-16.
        let start = bytes.iter().copied().filter(u8::is_ascii_graphic).take(5);
        if !start.eq(*br#"{"v":"#) {
            return Ok(None);
        }

        // A pipe cannot be read again.
        let spare = (!path.is_file()).then(tempfile::NamedTempFile::new).transpose()?;
        if let Some(spare) = &spare {
            std::fs::write(spare, bytes)?;
        }
        let path = spare.as_ref().map_or(path, |spare| spare.path());

        let mut query = Reader::open(&[Input::Path(path.into())])?.query(&Filter::default())?;
        let records = query.by_ref().map(|entry| Ok(entry?.record)).collect::<Result<Vec<_>>>()?;
        ensure!(
            query.passed_over().count == 0,
            "{}. Take the snapshot again",
            query.passed_over().warnings().join("; ")
        );
        ensure!(
            Snapshot::is_made_of(&records),
            "it is a log, but not one snapshot. Make one with `unifi-replay snapshot`"
        );
        Ok(Some(Self::of(&records)))
    }

    fn of(records: &[Record]) -> Self {
        let mut objects = Vec::new();
        let mut stand_ins = 0;
        for record in records {
            for mut change in record.changes.iter().cloned() {
                // Of these, not even the type is known.
                change.carried.after.retain(|_, value| *value != SCRUBBED);
                for value in change.after.values_mut().chain(change.carried.after.values_mut()) {
                    put_stand_ins(value, &mut stand_ins);
                }

                let builtin = record.refs.get(&change.id).and_then(|identity| identity.builtin.clone());
                objects.push(Recorded { change, builtin, hardware: Snapshot::hardware_in(record) });
            }
        }

        let mut known: HashSet<_> = objects.iter().map(|one| (one.change.kind, one.change.id.clone())).collect();
        for (id, identity) in records.iter().flat_map(|record| &record.refs) {
            if known.insert((identity.kind, id.clone())) {
                objects.push(Recorded::referred_to(id, identity));
            }
        }

        objects.sort_by_key(|one| one.change.kind);
        Self(objects)
    }

    /// Network's collections, in the form that [`simulator::Options::from_raw`] takes.
    pub fn raw_collections(&self) -> Value {
        let mut collections: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
        for (position, one) in self.0.iter().enumerate() {
            let (kind, spec) = (one.change.kind, one.change.kind.spec());
            if spec.module != Module::Network || matches!(spec.storage, Storage::PolicyOrder | Storage::None) {
                continue;
            }

            let name = if kind == Kind::FirewallZone { "firewall/zone" } else { collection(kind) };
            collections.entry(name).or_default().push(self.row(one, position));
        }
        json!(collections)
    }

    /// Adds Protect's and Access's objects, which get new ids.
    pub fn add_applications(&self, simulator: &Simulator) {
        let mut ids = HashMap::new();
        for change in self.0.iter().map(|one| &one.change) {
            let mut fields = change.after.clone();
            fields.entry(change.kind.spec().key).or_insert(change.key.as_str().into());
            fields.values_mut().for_each(|value| replace_ids(value, &ids));

            let accepted = Vec::from_iter(fields.clone());
            ids.extend(
                applications::provide(simulator, change.kind, &fields, &accepted).map(|id| (change.id.clone(), id)),
            );
        }
    }

    fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Recorded> {
        self.0.iter().filter(move |one| one.change.kind == kind)
    }

    /// The object as a controller holds it, with what a snapshot leaves out because the controller keeps it itself.
    fn row(&self, one: &Recorded, position: usize) -> Value {
        let (change, spec) = (&one.change, one.change.kind.spec());
        let mut base = if change.kind == Kind::Device { self.hardware(one) } else { json!({}) };
        base[spec.id] = change.id.as_str().into();
        base[spec.key] = change.key.as_str().into();

        let object =
            Object::new(change.kind, base).with(&change.after).with_carried(&change.carried.after, &change.after);
        let mut row = stored_form(&object);
        if let Some(label) = &one.builtin {
            row[spec.builtin] = label.as_str().into();
            row[if change.kind == Kind::FirewallZone { "attr_no_edit" } else { "attr_no_delete" }] = true.into();
        }

        match change.kind {
            Kind::Network if row["purpose"].is_null() => row["purpose"] = self.purpose(one).into(),
            Kind::ApGroup if one.builtin.is_some() => {
                let access_points = self.of_kind(Kind::Device).filter(|device| self.hardware(device)["type"] == "uap");
                row["device_macs"] = access_points.map(|device| device.change.key.as_str()).collect();
            }
            Kind::FirewallZone => {
                row["default_zone"] = one.builtin.is_some().into();
                if one.builtin.as_deref() == Some("internal") {
                    row["network_ids"] = self.internal_networks().into();
                }
            }
            Kind::FirewallPolicy => {
                let is_late = object.has("after_generated", true);
                model::put(&mut row, "after_generated", None);
                row["index"] = (position + if is_late { FIRST_LATE_INDEX } else { FIRST_EARLY_INDEX }).into();
                row["predefined"] = false.into();
            }
            _ => {}
        }
        row
    }

    fn zone_of(&self, network: &Recorded) -> Option<&Recorded> {
        self.of_kind(Kind::FirewallZone).find(|zone| zone.mentions("network_ids", &network.change.id))
    }

    /// Internal holds each routed LAN that no other zone lists.
    fn internal_networks(&self) -> Vec<&str> {
        let is_internal = |one: &&Recorded| {
            let network = Object::planned(Kind::Network, &one.change.id, &one.change.after);
            is_local(&network) && !network.has("purpose", "vlan-only") && self.zone_of(one).is_none()
        };
        self.of_kind(Kind::Network).filter(is_internal).map(|one| one.change.id.as_str()).collect()
    }

    /// A guess for a WAN or VPN, of which release 0.1.0 recorded only the name and whether it is on.
    fn purpose(&self, network: &Recorded) -> &'static str {
        let zone = self.zone_of(network).and_then(|zone| zone.builtin.as_deref());
        let is_way_out = self.of_kind(Kind::TrafficRoute).any(|route| route.mentions("network_id", &network.change.id));

        if network.builtin.is_some() || !network.change.after.contains_key("enabled") {
            "wan"
        } else if zone == Some("external") || is_way_out {
            "vpn-client"
        } else {
            "remote-user-vpn"
        }
    }

    /// What the snapshot says that a device is, or else a guess from how it is used.
    fn hardware(&self, device: &Recorded) -> Value {
        if let Some(facts) = &device.hardware {
            let mut known = Value::from(facts.clone());
            (known["state"], known["adopted"]) = (1.into(), true.into());
            return known;
        }

        let change = &device.change;
        let sets = |array| change.after.keys().any(|path| split_keyed(path).is_some_and(|(name, ..)| name == array));
        let is_grouped = self.of_kind(Kind::ApGroup).any(|group| group.mentions("device_macs", &change.key));
        let name = change.name.as_deref().unwrap_or_default().to_lowercase();

        let mut guess = assumed_device(change.after.keys());
        if GATEWAY_WORDS.iter().any(|word| name.contains(word)) {
            guess["type"] = "udm".into();
        } else if sets("radio_table") || is_grouped {
            guess["type"] = "uap".into();
        }
        if !sets("radio_table") && !is_grouped {
            model::put(&mut guess, "radio_table", None);
        }
        if !sets("outlet_overrides") {
            model::put(&mut guess, "outlet_table", None);
        }
        guess
    }
}

impl Recorded {
    fn referred_to(id: &str, identity: &Identity) -> Self {
        let change =
            Change { after: identity.within.clone(), ..Change::new(Op::Create, identity.kind, id, &identity.key) };
        Self { change, builtin: identity.builtin.clone(), hardware: None }
    }

    fn mentions(&self, path: &str, text: &str) -> bool {
        self.change.after.get(path).is_some_and(|value| model::texts_in(value).contains(&text))
    }
}

/// They are numbered, because the keys of one WLAN must differ.
fn put_stand_ins(value: &mut Value, count: &mut usize) {
    match value {
        Value::String(text) if text.contains(SCRUBBED) => {
            *count += 1;
            *text = text.replace(SCRUBBED, &format!("stand-in-{count}"));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| put_stand_ins(item, count)),
        Value::Object(members) => members.values_mut().for_each(|member| put_stand_ins(member, count)),
        _ => {}
    }
}
