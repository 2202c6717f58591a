//! A site's configuration as a log, so that backup, restore and cloning are plain replay.

use std::{collections::HashSet, sync::Arc};

use audit::{Record, ResultKind, ResultShape};
use commands::{
    Error, Site, carried_references, follows_by_itself, identify, is_controllers_choice, is_local, is_switch,
    references, rivals, storage,
};
use engine::Engine;
use model::{
    Carried, Change, Coverage, Fields, Identities, Kind, Lifecycle, Object, Op, Outcome, StepResult, Storage, printable,
};
use serde_json::{Value, json};

use crate::{CLIENT_ID, story::MEMBERS};

pub(crate) const TOOL: &str = "unifi_snapshot";
/// The argument that marks an object which replay cannot create, or one that needs such an object.
const OPTIONAL: &str = "optional";

/// The argument that lists the fields which the snapshot's credential could not read.
const UNREAD: &str = "unread";

/// The argument that says what a device is, so that a simulator can stand in for it. Replay does not read it.
const HARDWARE: &str = "hardware";
/// A device's tables, each with the members that describe the hardware.
const HARDWARE_TABLES: [(&str, &[&str]); 3] = [
    ("port_table", &["port_idx", "port_poe", "poe_caps", "is_uplink"]),
    ("outlet_table", &["index"]),
    ("radio_table", &["radio"]),
];

const NEVER_COVERED: &[&str] = &[
    "what belongs to the whole console, and the devices' SSH credentials",
    "administrators, vouchers, firmware and adoption",
    "history and statistics",
    "NAT rules, switch ACLs, QoS rules, object-oriented policies, app blocks, WireGuard peers and client groups",
    "which networks mDNS is on for, from Network 10",
];

pub struct Snapshot {
    /// A record that says what is not covered, then one for each object. They hold secrets until a log scrubs them.
    pub records: Vec<Record>,
    pub not_covered: Vec<String>,
}

/// Whether a record is about what a restore cannot create, or needs such a thing. A network that is logged as an
/// update is a WAN or a VPN.
pub(crate) fn is_optional(record: &Record) -> bool {
    let is_remote = |change: &Change| (change.kind, change.op) == (Kind::Network, Op::Update);
    record.tool == TOOL && (record.args[OPTIONAL] == true || record.changes.iter().any(is_remote))
}

/// The fields that are configuration, and that a write can set.
fn configuration(object: &Object) -> Fields {
    let (kind, mut fields) = (object.kind, object.fields());
    let is_kept_by_controller = kind == Kind::ApGroup && object.builtin().is_some();
    // What is not in force may be a live value, such as a WAN's lease. A local network has none, and is made whole.
    let may_be_live = !(kind == Kind::Network && is_local(object));
    fields.retain(|path, value| match object.field(path) {
        _ if path == kind.spec().key => true,
        Some(field) if field.passing || field.console || (may_be_live && !field.is_in_force(object.raw())) => false,
        Some(field) if kind.is_keyed_by_mac() => !field.is_unset(value) || field.has_guessed_default(),
        _ => !is_kept_by_controller && !follows_by_itself(object, path),
    });
    fields
}

/// Turns what a snapshot says of an object into what the target's object must hold.
///
/// It states an object whole, so whatever else is set there is to be unset. What the controller chose by itself under
/// `auto` is its business on either side.
pub(crate) fn fit_to(values: &mut Fields, object: &Object, record: &Record) {
    // Release 0.1.0 recorded a settings section that a site lacked as an empty one.
    if record.args["whole"] != true || (object.kind == Kind::Setting && values.is_empty()) {
        return;
    }
    let logged = Object::planned(object.kind, &object.id, values);
    let unread = record.args[UNREAD].as_array().cloned().unwrap_or_default();
    let was_read = |path: &str| !unread.iter().any(|name| name.as_str() == path.split('[').next());
    // Of a WAN or VPN, release 0.1.0 recorded only whether it is on.
    let is_covered = |path: &str| match record.coverage() {
        Coverage::Partial if object.kind == Kind::Network && !is_local(object) => path == "enabled",
        coverage => coverage.speaks_for(object.kind, path),
    };

    for (path, _) in configuration(object) {
        let is_fixed = path == object.kind.spec().key || (object.kind, &*path) == (Kind::FirewallZone, MEMBERS);
        if !is_fixed && was_read(&path) && is_covered(&path) && !is_switch(object, &path) {
            values.entry(path).or_insert(Value::Null);
        }
    }
    let becomes_auto =
        |path: &str| object.field(path).and_then(|field| field.auto).is_some_and(|one| logged.get(one) == "auto");
    values.retain(|path, _| {
        !(is_controllers_choice(&logged, path) && (becomes_auto(path) || is_controllers_choice(object, path)))
    });
}

fn can_be_created(object: &Object) -> bool {
    object.kind.can_be_created() && (object.kind != Kind::Network || is_local(object))
}

/// A device's type and model, and which ports, outlets and radios it has.
fn hardware(device: &Value) -> Fields {
    let pick = |object: &Value, members: &[&str]| -> Fields {
        members.iter().filter_map(|member| Some(((*member).into(), object.get(member)?.clone()))).collect()
    };

    let mut facts = pick(device, &["type", "model"]);
    for (table, members) in HARDWARE_TABLES {
        if let Some(rows) = device[table].as_array() {
            facts.insert(table.into(), rows.iter().map(|row| pick(row, members)).collect());
        }
    }
    facts
}

impl Snapshot {
    /// Whether these are the records of one snapshot, and no others.
    pub fn is_made_of(records: &[Record]) -> bool {
        let Some(first) = records.first().filter(|first| first.args["not_covered"].is_array()) else { return false };
        records.iter().all(|record| record.tool == TOOL && record.session == first.session)
    }

    /// What a device's record says of its hardware, as members of the device. Release 0.1.0 recorded none.
    pub fn hardware_in(record: &Record) -> Option<Fields> {
        record.args.get(HARDWARE).map(hardware)
    }

    pub async fn take(engine: &Engine, controller: Option<&str>, site: Option<&str>) -> commands::Result<Self> {
        let settings = engine.settings();
        let site = engine.site(controller, site).await?;
        let controller = controller.or(settings.default_controller.as_deref()).unwrap_or_default();
        let has_network = settings.modules.contains(&model::Module::Network);
        let template = Record {
            session: uuid::Uuid::now_v7().to_string(),
            client_id: CLIENT_ID.into(),
            tool: TOOL.into(),
            controller: Some(controller.into()),
            host: engine.host(controller),
            site: Some(site.slug.clone()),
            site_id: if has_network { storage::site_id(&site).await? } else { None },
            success: Some(true),
            ..Record::default()
        };
        let mut not_covered: Vec<String> = NEVER_COVERED.iter().map(|what| (*what).into()).collect();
        if !settings.audit.seal_secrets {
            not_covered.push("secrets: replay asks for them, unless MCP_UNIFI_AUDIT_SEAL_SECRETS keeps them".into());
        }
        let (mut records, mut optional) = (Vec::new(), HashSet::new());
        for &kind in Kind::ALL {
            let spec = kind.spec();
            // The order of the policies is that of their records.
            let is_configuration =
                spec.lifecycle != Lifecycle::ReadOnly && !matches!(spec.storage, Storage::PolicyOrder | Storage::None);
            if !settings.modules.contains(&spec.module) {
                not_covered.push(format!("the {} module, which is off", spec.module));
                continue;
            }
            if !is_configuration || site.check_generation(kind).await.is_err() {
                continue;
            }
            let objects = match site.all(kind).await {
                Err(Error::Controller(error)) if error.is_unsupported() => {
                    not_covered.push(format!("any {}: this controller does not list them", kind.label()));
                    continue;
                }
                listed => listed?,
            };
            if storage::is_cut_short(kind, objects.len()) {
                not_covered.push(format!(
                    "any {} after the first {}, where the controller's list ends",
                    kind.label(),
                    objects.len()
                ));
            }
            if kind == Kind::Setting {
                for name in storage::unknown_sections(&site).await?.iter().filter(|name| !kind.is_console_wide(name)) {
                    not_covered
                        .push(format!("the settings section '{}', which this release does not know", printable(name)));
                }
            }
            let unread = kind.fields().iter().filter(|field| field.writable && !site.serves(field));
            let unread: Vec<_> = unread.map(|field| field.name).collect();
            if !unread.is_empty() && !objects.is_empty() {
                not_covered.push(format!(
                    "what this credential cannot read of a {}: {}",
                    spec.label,
                    unread.join(", ")
                ));
            }
            if kind.fields().iter().any(|field| field.hashed) && !objects.is_empty() {
                not_covered.push(format!("a {}'s PIN and cards", spec.label));
            }
            for object in objects.iter().filter(|object| !object.is_generated()) {
                let Some((change, refs)) = describe(&site, object).await? else { continue };
                let is_fixture =
                    object.builtin().is_some() || kind.is_keyed_by_mac() || spec.storage == Storage::Settings;
                let needs_optional = kind != Kind::FirewallZone && refs.keys().any(|id| optional.contains(id));
                let is_optional = (!can_be_created(object) && !is_fixture) || needs_optional;
                if is_optional {
                    not_covered.push(format!("creating {}", change.subject()));
                    optional.insert(object.id.clone());
                }
                let may_lack = is_optional || refs.keys().any(|id| optional.contains(id));
                let mut args = json!({"whole": true, OPTIONAL: may_lack});
                if !unread.is_empty() {
                    args[UNREAD] = json!(unread);
                }
                if kind == Kind::Device {
                    args[HARDWARE] = hardware(object.raw()).into();
                }
                let (outcome, ids) = (Some(Outcome::Applied), vec![object.id.clone()]);
                let result_shape = Some(ResultShape { kind: ResultKind::Ok, ids });
                records.push(Record {
                    args,
                    outcome,
                    result_shape,
                    write: true,
                    changes: vec![change],
                    refs,
                    ..template.clone()
                });
            }
        }
        not_covered.dedup();
        let result_shape = Some(ResultShape { kind: ResultKind::Ok, ids: Vec::new() });
        records.insert(
            0,
            Record { args: json!({"not_covered": not_covered}), outcome: Some(Outcome::Ok), result_shape, ..template },
        );
        for record in &mut records {
            (record.id, record.stub_mode) = (uuid::Uuid::now_v7().to_string(), site.reader().simulated());
        }
        Ok(Self { records, not_covered })
    }
}

/// The change that gives an object its configuration, with the identity of each id in it. None if it has none.
async fn describe(site: &Site, object: &Arc<Object>) -> commands::Result<Option<(Change, Identities)>> {
    let (kind, mut after) = (object.kind, configuration(object));
    let is_blank = kind.spec().lifecycle == Lifecycle::Implicit && after.keys().all(|path| path == kind.spec().key);
    // A controller holds a settings section only once it has been written.
    let is_unwritten = kind == Kind::Setting && (after.is_empty() || kind.is_console_wide(&object.key));
    if is_blank || is_unwritten || (kind == Kind::Device && !object.has("adopted", true)) {
        return Ok(None);
    }
    // A client is there once it has connected, and is made ahead of time where it has not.
    let is_created = can_be_created(object) && !kind.is_keyed_by_mac();
    if kind.is_keyed_by_mac() {
        after.shift_remove(kind.spec().key);
    }
    let op = if is_created { Op::Create } else { Op::Update };
    let carried = Carried { before: Fields::new(), after: object.carried_or_lost() };
    let change = Change { after, carried, result: Some(StepResult::Applied), ..object.change(op) };

    let mut refs = Identities::new();
    let mentioned =
        [vec![object.clone()], rivals(site, object).await?, carried_references(site, &change.carried).await?].concat();
    for (kind, id) in references(kind, [&change.after]) {
        if let Some(other) = site.by_id(kind, &id).await? {
            refs.insert(id, identify(site, &other).await?);
        }
    }
    for other in mentioned {
        refs.insert(other.id.clone(), identify(site, &other).await?);
    }
    Ok(Some((change, refs)))
}
