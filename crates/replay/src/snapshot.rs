//! A site's configuration as a log, so that backup, restore and cloning are plain replay.

use std::{collections::HashSet, sync::Arc};

use audit::{Record, ResultKind, ResultShape};
use commands::{Error, Site, follows_by_itself, is_local, references, rivals, storage};
use engine::Engine;
use model::{Change, Fields, Identities, Kind, Lifecycle, Object, Op, Outcome, StepResult, Storage};
use serde_json::{Value, json};

use crate::{CLIENT_ID, story::MEMBERS};

pub(crate) const TOOL: &str = "unifi_snapshot";
/// The argument that marks an object which replay cannot create, or one that needs such an object.
const OPTIONAL: &str = "optional";

/// The argument that lists the fields which the snapshot's credential could not read.
const UNREAD: &str = "unread";

const NEVER_COVERED: &[&str] = &[
    "fields and settings sections that unifi-mcp does not model",
    "WANs and VPNs, but for their names and whether they are on",
    "RADIUS profiles and accounts, administrators, vouchers, firmware and adoption",
    "history and statistics",
];

pub struct Snapshot {
    /// A record that says what is not covered, then one for each object. They hold secrets until a log scrubs them.
    pub records: Vec<Record>,
    pub not_covered: Vec<String>,
}

pub(crate) fn is_optional(record: &Record) -> bool {
    record.tool == TOOL && record.args[OPTIONAL] == true
}

/// The fields that are configuration, and that a write can set.
fn configuration(object: &Object) -> Fields {
    let (kind, mut fields) = (object.kind, object.fields());
    let is_remote = kind == Kind::Network && !is_local(object);
    let is_kept_by_controller = kind == Kind::ApGroup && object.builtin().is_some();
    let is_unreserved = kind == Kind::Client && !object.has("use_fixedip", true);
    fields.retain(|path, value| match path.as_str() {
        _ if path == kind.spec().key => true,
        "locating" => false,
        "network_id" | "fixed_ip" if is_unreserved => false,
        _ if is_remote => path == "enabled",
        _ if kind.is_keyed_by_mac() => !kind.field(path).is_some_and(|field| field.is_unset(value)),
        _ => !is_kept_by_controller && !follows_by_itself(object, path),
    });
    fields
}

/// A snapshot states an object whole, so whatever else the target's object has set is to be unset.
pub(crate) fn unset_the_rest(values: &mut Fields, object: &Object, record: &Record) {
    if record.args["whole"] == true {
        let rest = configuration(object).into_iter().map(|(path, _)| path);
        let is_own = |path: &String| {
            path != object.kind.spec().key && (object.kind, path.as_str()) != (Kind::FirewallZone, MEMBERS)
        };
        let unread = record.args[UNREAD].as_array().cloned().unwrap_or_default();
        let was_read = |path: &String| !unread.iter().any(|name| name.as_str() == path.split('[').next());
        rest.filter(is_own).filter(was_read).for_each(|path| _ = values.entry(path).or_insert(Value::Null));
    }
}

fn can_be_created(object: &Object) -> bool {
    object.kind.can_be_created() && (object.kind != Kind::Network || is_local(object))
}

impl Snapshot {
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
            let unread = spec.fields.iter().filter(|field| field.writable && !site.serves(field));
            let unread: Vec<_> = unread.map(|field| field.name).collect();
            if !unread.is_empty() && !objects.is_empty() {
                not_covered.push(format!(
                    "what this credential cannot read of a {}: {}",
                    spec.label,
                    unread.join(", ")
                ));
            }
            if spec.fields.iter().any(|field| field.hashed) && !objects.is_empty() {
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
    if is_blank || (kind == Kind::Device && !object.has("adopted", true)) {
        return Ok(None);
    }
    // A client is there once it has connected, and is made ahead of time where it has not.
    let is_created = can_be_created(object) && !kind.is_keyed_by_mac();
    if kind.is_keyed_by_mac() {
        after.shift_remove(kind.spec().key);
    }
    let op = if is_created { Op::Create } else { Op::Update };
    let change = Change { after, result: Some(StepResult::Applied), ..object.change(op) };
    let mut refs = Identities::from([(object.id.clone(), object.identity())]);
    for (kind, id) in references(kind, [&change.after]) {
        refs.extend(site.by_id(kind, &id).await?.map(|other| (id, other.identity())));
    }
    refs.extend(rivals(site, object).await?.iter().map(|rival| (rival.id.clone(), rival.identity())));
    Ok(Some((change, refs)))
}
