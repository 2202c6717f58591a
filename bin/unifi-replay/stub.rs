//! `--stub`: an empty simulator, given the objects that the log assumes.

use std::{
    collections::{BTreeSet, HashMap},
    net::Ipv4Addr,
};

use anyhow::{Context, Result};
use common::simulated::{applications, assumed_device, collection};
use engine::{Engine, Settings};
use model::{Action, Fields, Kind, Object, Ty, replace_ids};
use replay::{Assumed, Plan, Request, Selection};
use serde_json::{Value, json};
use simulator::{Contents, Firewall, Options, Simulator};

/// Another tool's line shows one thing that it lacks at a time, and none names more than a few.
const ROUNDS: usize = 4;

pub struct Stub(Simulator);

impl Stub {
    /// Makes it the only controller of the settings.
    pub fn start(settings: &mut Settings, selection: &Selection) -> Result<Self> {
        let firewall = if selection.has_legacy_rules() { Firewall::Legacy } else { Firewall::Zones };
        let options = Options { firewall, contents: Contents::Empty, record_requests: false, ..Options::default() };
        let simulator = Simulator::start(options).context("cannot start the simulator")?;
        // A stand-in must never be kept as if it were the real secret.
        settings.audit.seal_secrets = false;
        settings.modules =
            Kind::ALL.iter().map(|kind| kind.spec().module).collect::<BTreeSet<_>>().into_iter().collect();
        settings.controllers.clear();
        settings.default_controller = Some(Settings::DEFAULT_CONTROLLER.into());
        common::add_simulator(settings, Settings::DEFAULT_CONTROLLER, &simulator)?;
        Ok(Self(simulator))
    }

    pub async fn furnish(&self, engine: &Engine, selection: &Selection, request: &Request) -> Result<()> {
        let mut given = BTreeSet::new();
        for _ in 0..ROUNDS {
            let count = given.len();
            let plans = Plan::all(engine, selection, request).await?;
            let mut ids = HashMap::new();
            for assumed in plans.iter().flat_map(|plan| &plan.assumed) {
                let (spec, fields) = (assumed.kind.spec(), &assumed.fields);
                let key = fields.get(spec.key).or(fields.get("name")).map(Value::to_string);
                let key = (
                    key,
                    spec.within
                        .iter()
                        .filter(|path| !path.ends_with("_id"))
                        .map(|path| json!(fields.get(*path)).to_string())
                        .collect::<Vec<_>>(),
                );
                if given.insert((assumed.kind, key)) {
                    ids.insert(assumed.handle.clone(), self.provide(assumed, &ids, given.len()));
                }
            }
            if given.len() == count || plans.iter().all(|plan| plan.assumed.is_empty()) {
                break;
            }
        }
        Ok(())
    }

    /// Adds the object, or gives a built-in one the logged values. Returns its id.
    fn provide(&self, assumed: &Assumed, ids: &HashMap<String, String>, number: usize) -> String {
        let (kind, spec) = (assumed.kind, assumed.kind.spec());
        let mut fields = assumed.fields.clone();
        fields.values_mut().for_each(|value| replace_ids(value, ids));
        if let Some(id) = applications::provide(&self.0, kind, &fields, &assumed.later) {
            return id;
        }
        let collection = collection(kind);

        if kind == Kind::Site {
            let gateway = json!({"mac": "0e:00:00:ff:00:01", "type": "udm", "adopted": true, "state": 1});
            return self.0.insert("device", gateway);
        }
        if assumed.actions.contains(&Action::Reconnect) {
            self.0.insert("sta", json!({"mac": fields.get("mac")}));
        }
        let held = assumed.id.as_deref().and_then(|id| Some((id, self.0.object(collection, id)?)));
        if kind == Kind::Network {
            imply_subnet(assumed, &mut fields, held.is_none().then_some(number));
        }
        if let Some((id, held)) = held {
            self.0.edit(collection, id, Object::new(kind, held).with(&fields).raw().clone());
            return id.into();
        }
        let mut raw = self.plausible(assumed, number).with(&fields).raw().clone();
        assumed.builtin.iter().for_each(|label| raw[spec.builtin] = label.as_str().into());
        assumed.id.iter().for_each(|id| raw[spec.id] = id.as_str().into());
        self.0.insert(collection, raw)
    }

    /// An object of the kind that the planning rules and the simulator accept.
    fn plausible(&self, assumed: &Assumed, number: usize) -> Object {
        let kind = assumed.kind;
        let first = |kind| self.0.objects(collection(kind)).first().map(|object| object["_id"].clone());
        let filler = |ty: Ty| match ty {
            Ty::Choice(choices) => choices.first().map(|choice| json!(choice)),
            Ty::Ref(kind) => first(kind),
            Ty::Ipv4 => Some(json!("192.168.1.2")),
            Ty::Cidr => Some(json!("203.0.113.0/24")),
            Ty::Ports => Some(json!((60_000 + number % 5000).to_string())),
            Ty::Mac => Some(json!(format!("0e:00:00:00:{:02x}:{:02x}", number / 256 % 256, number % 256))),
            Ty::Text(_) => Some(json!("assumed")),
            _ => None,
        };
        let fields = kind.fields().iter().filter_map(|field| {
            let is_needed = field.required || field.name == kind.spec().key;
            Some((field.name.to_owned(), field.initial().or_else(|| filler(field.ty).filter(|_| is_needed))?))
        });

        let rest = match kind {
            Kind::Device => {
                let mut device = assumed_device(assumed.later.iter().map(|(path, _)| path));
                device["adopted"] = (!assumed.actions.contains(&Action::Adopt)).into();
                device["upgradable"] = true.into();
                device
            }
            Kind::Wlan => json!({"x_passphrase": "assumed passphrase", "ap_group_ids": [first(Kind::ApGroup)]}),
            Kind::Route => json!({"static-route_nexthop": "192.168.1.2"}),
            Kind::FirewallRule => json!({"rule_index": 29_999 - number % 5000}),
            Kind::FirewallPolicy => json!({"index": 10_000 + number}),
            Kind::TrafficRule | Kind::TrafficRoute => json!({"target_devices": [{"type": "ALL_CLIENTS"}]}),
            _ => json!({}),
        };
        Object::new(kind, rest).with(&fields.collect())
    }
}

/// Puts a network round the addresses that the log uses in it. A new one with none gets a subnet that no site uses.
fn imply_subnet(assumed: &Assumed, fields: &mut Fields, new: Option<usize>) {
    let range = assumed.fields.iter().chain(assumed.later.iter().map(|(path, value)| (path, value)));
    let range = range
        .filter(|(path, _)| ["dhcpd_start", "dhcpd_stop"].contains(&path.as_str()))
        .filter_map(|(_, value)| value.as_str());
    let gateway = fields.get("ip_subnet").and_then(Value::as_str).and_then(|subnet| subnet.split('/').next());
    let used = gateway.into_iter().chain(range).chain(assumed.addresses.iter().map(String::as_str));
    let used: Vec<u32> = used.filter_map(|address| address.parse::<Ipv4Addr>().ok()).map(u32::from).collect();
    let spare = new.map(|number| u32::from(Ipv4Addr::new(198, 18, 0, 0)) + (number as u32 % 512) * 256);
    let Some(first) = used.first().copied().or(spare) else { return };
    let prefix = used.iter().map(|other| (other ^ first).leading_zeros()).fold(24, u32::min).max(8);
    let base = first & (u32::MAX << (32 - prefix));
    fields.entry("ip_subnet").or_insert_with(|| format!("{}/{prefix}", Ipv4Addr::from(base + 1)).into());
    for (path, address) in [("dhcpd_start", base + 2), ("dhcpd_stop", base + 254)] {
        fields.entry(path).or_insert_with(|| Ipv4Addr::from(address).to_string().into());
    }
}
