//! The request that would make a change.

use controller::{Api, Reply, Request};
use model::{Action, ActionRoute, Change, Field, Fields, Kind, Module, Needs, Object, Op, Storage, Subject};
use serde_json::{Value, json};

use super::{access, companions, lock_rules, order, protect};
use crate::{Result, Site, error::refuse};

/// Whether a field can be left out again once it is set: only a write that replaces can do that.
fn is_removable(kind: Kind, path: &str) -> bool {
    // A controller keeps a radio's members that a write leaves out.
    (path.contains('[') && !path.starts_with("radio_table")) || matches!(kind.spec().storage, Storage::V2(_))
}

/// Whether a field can never be unset again, as its write merges and it has no clearing value.
pub fn is_stuck(kind: Kind, path: &str) -> bool {
    let is_spelt_out = companions::default_network_field(kind) == Some(path);
    !is_removable(kind, path) && !is_spelt_out && kind.field(path).is_some_and(|field| field.clearing().is_none())
}

/// `base` is the object as it stands. For a create it is the deleted object that is being put back, if any.
pub async fn write_request(site: &Site, change: &Change, base: Option<&Object>) -> Result<Request> {
    let spec = change.kind.spec();
    if let Some(request) = command_request(site, change) {
        return Ok(request);
    }
    let after = patched(change, base);
    let (api, path) = match spec.storage {
        Storage::V2(_) if change.op == Op::Update && change.after.contains_key(order::LATE) => {
            return order::side_request(site, &after).await;
        }
        Storage::Rest(path) => (site.legacy(), path),
        Storage::V2(path) => (site.v2(), path),
        Storage::Devices => (site.legacy(), "rest/device"),
        Storage::Clients => (site.legacy(), "rest/user"),
        Storage::Settings => (site.legacy(), "set/setting"),
        Storage::PolicyOrder => return order::ordering_request(site, &after).await,
        Storage::Protect(path) => return Ok(protect::patch(site, path, change, &after)),
        Storage::Access(path) => return Ok(access::write(path, change, &after)),
        Storage::LockRules => return Ok(lock_rules::write(&after)),
        Storage::None => refuse!("a {} cannot be written.", spec.label),
    };
    let put = || Request::put(api.clone(), path).segment(&change.id);
    let (request, mut body) = match (change.op, spec.storage) {
        (Op::Create, _) => (Request::post(api, path), whole(&after, |member| !is_given(&after, member))),
        (Op::Delete | Op::Action, _) => return Ok(Request::delete(api, path).segment(&change.id)),
        (Op::Update, Storage::V2(_)) => (put(), whole(&after, |member| !member.starts_with("attr_"))),
        (Op::Update, _) => (put(), changed(&after, change)),
    };
    companions::add(site, change, &after, &mut body).await?;
    Ok(request.json(body.into()))
}

fn patched(change: &Change, base: Option<&Object>) -> Object {
    let after = match base {
        Some(base) => base.with(&sent_values(change)),
        None => Object::planned(change.kind, &change.id, &change.after),
    };
    if change.carried.after.is_empty() { after } else { after.with_carried(&change.carried.after, &change.after) }
}

/// What a controller would hold after a create or update, if it stored just what is sent.
pub(crate) fn as_sent(change: &Change, base: Option<&Object>) -> Value {
    if change.kind.spec().module != Module::Network {
        return base.map_or_else(|| patched(change, None), |base| base.with(&change.after)).raw().clone();
    }
    let after = patched(change, base);
    let (mut raw, mut body) = (after.raw().clone(), Fields::new());
    if !matches!(change.kind.spec().storage, Storage::V2(_)) {
        body = changed(&after, change);
    }
    companions::add_plain(&after, &mut body);

    if let Some(members) = raw.as_object_mut() {
        members.extend(body);
    }
    raw
}

/// Whether the controller gives a member itself, and refuses or misuses it in a create.
fn is_given(object: &Object, member: &str) -> bool {
    object.owns(member) || object.field(member).is_some_and(|field| !field.writable)
}

/// The change's values, with a clearing value wherever leaving the member out would be ignored or refused.
fn sent_values(change: &Change) -> Fields {
    let mut values = change.after.clone();
    for (path, value) in values.iter_mut().filter(|(_, value)| value.is_null()) {
        let is_needed = |field: &&Field| !is_removable(change.kind, path) || field.initial().is_some();
        *value = change.field(path).filter(is_needed).and_then(Field::clearing).unwrap_or_default();
    }
    values
}

/// An object as its controller would hold it, for a simulator to start from.
pub fn stored_form(object: &Object) -> Value {
    let mut stored = object.raw().clone();
    match object.kind {
        Kind::Camera | Kind::Light => protect::lower(object, &mut stored),
        Kind::Visitor => object.fields().keys().for_each(|path| access::lower(object, path, &mut stored)),
        _ => {}
    }
    stored
}

/// Actions, switches and forgetting are manager commands, not writes to a collection.
fn command_request(site: &Site, change: &Change) -> Option<Request> {
    let switched = change.after.iter().find_map(|(path, value)| Some((change.kind.field(path)?.switch?, value)));
    let (route, parameters) = match (change.op, switched) {
        (Op::Action, _) => (change.action?.route(), change.after.clone()),
        (Op::Delete, _) if change.kind == Kind::Client => (Action::Forget.route(), Fields::new()),
        (Op::Update, Some((switch, value))) => {
            let cmd = if *value == true { switch.on } else { switch.off };
            (ActionRoute::Manager { manager: switch.manager, cmd, subject: Subject::Mac }, Fields::new())
        }
        _ => return None,
    };
    let (manager, cmd, subject) = match route {
        ActionRoute::Manager { manager, cmd, subject } => (manager, cmd, subject),
        ActionRoute::Camera(needs, path) => {
            let api = if needs == Needs::Password { Api::ProtectPrivate } else { Api::ProtectOfficial };
            let request = Request::post(api, "cameras").segment(&change.id).path(path);
            return Some(parameters.values().fold(request, |request, value| request.segment(&value.to_string())));
        }
        ActionRoute::Door(path, rule) => {
            let body = rule.map_or(json!({}), |rule| json!({"type": rule}));
            return Some(Request::put(Api::Access, "doors").segment(&change.id).path(path).json(body));
        }
    };
    let mut body = parameters;
    body.insert("cmd".into(), cmd.into());
    body.extend(match subject {
        Subject::Mac => Some(("mac".into(), json!(change.key))),
        Subject::MacList => Some(("macs".into(), json!([change.key]))),
        Subject::Id => Some(("_id".into(), json!(change.id))),
        Subject::None => None,
    });
    Some(Request::post(site.legacy(), "cmd").segment(manager).json(body.into()))
}

/// The whole object, with the fields that we do not model, for a write that replaces.
fn whole(object: &Object, keep: impl Fn(&str) -> bool) -> Fields {
    let spec = object.kind.spec();
    let accepted = |member: &str| match object.field(member) {
        Some(field) => field.own_route.is_none() && (field.writable || !spec.strict),
        None => member == spec.id || !spec.strict,
    };
    let members = object.raw().as_object().into_iter().flatten();
    members.filter(|(name, _)| keep(name) && accepted(name)).map(|(k, v)| (k.clone(), v.clone())).collect()
}

/// Only the members that change, for a write that merges. An array or an object goes whole, as it was read.
fn changed(object: &Object, change: &Change) -> Fields {
    let mut body = Fields::new();
    for path in change.after.keys().chain(change.carried.after.keys()) {
        let member = path.split(['[', '.']).next().unwrap_or(path);
        let value = Some(object.raw()[member].clone()).filter(|value| !value.is_null());
        let cleared = || object.field(member)?.clearing();
        body.extend(value.or_else(cleared).map(|value| (member.to_owned(), value)));
    }
    body
}

/// The first object of an answer, which legacy routes wrap in a list.
fn first_object(reply: &Reply) -> Value {
    match reply.data().unwrap_or_default() {
        Value::Array(objects) => objects.into_iter().next().unwrap_or_default(),
        object => object,
    }
}

/// The id that the controller gave, if its answer says.
pub fn created_id(kind: Kind, reply: &Reply) -> Option<String> {
    first_object(reply)[kind.spec().id].as_str().map(str::to_owned)
}

/// What an action made, to be shown once and never logged.
pub async fn action_result(site: &Site, action: Action, reply: &Reply) -> Result<Option<(&'static str, Value)>> {
    Ok(match action {
        Action::CreateVouchers => {
            let created = first_object(reply)["create_time"].clone();
            if created.is_null() {
                refuse!("the controller did not say which vouchers it made. See them in its Hotspot page.");
            }
            let request = Request::post(site.legacy(), "stat/voucher").json(json!({"create_time": created}));
            let vouchers: Vec<Value> = site.read(request).await?.data()?;
            let shown = vouchers.iter().map(|voucher| json!({"id": voucher["_id"], "code": voucher["code"]}));
            Some(("vouchers", shown.collect()))
        }
        Action::CreateBackup => Some(("backup_path", first_object(reply)["url"].clone())),
        _ => None,
    })
}
