//! Reading objects from where their kind is stored.

use std::sync::Arc;

use controller::{Reply, Request};
use model::{Kind, Mac, Object, Picker, Storage};
use serde_json::{Value, json, value::RawValue};

use super::{access, lock_rules, order, protect};
use crate::{Error, Result, Site};

/// `rest/user` stops at this many rows without saying so.
const CLIENT_LIST_CAP: usize = 3000;

/// Whether a list of this many rows may lack some objects.
pub fn is_cut_short(kind: Kind, rows: usize) -> bool {
    kind.spec().storage == Storage::Clients && rows >= CLIENT_LIST_CAP
}

/// Whether one object of a kind is read without its list, which would be long.
pub(crate) fn is_read_singly(kind: Kind) -> bool {
    matches!(kind.spec().storage, Storage::Devices | Storage::Clients | Storage::LockRules)
}

/// Whether a read shows a write only some time later.
pub fn lags(kind: Kind) -> bool {
    kind.spec().storage == Storage::Devices
}

fn objects(kind: Kind, reply: &Reply) -> Result<Vec<Object>> {
    Object::from_rows(kind, reply.data::<Vec<Box<RawValue>>>()?).map_err(|_| {
        let label = kind.label();
        Error::Invalid(format!("the controller's {label} list holds something that is not a {label}. Try again."))
    })
}

pub(crate) async fn read_all(site: &Site, kind: Kind) -> Result<Vec<Object>> {
    let request = match kind.spec().storage {
        Storage::Rest(path) => Request::get(site.legacy(), path),
        Storage::V2(path) => Request::get(site.v2(), path),
        Storage::Devices => Request::get(site.legacy(), "stat/device"),
        Storage::Clients => Request::get(site.legacy(), "rest/user"),
        Storage::Settings => Request::get(site.legacy(), "get/setting"),
        Storage::Protect(path) => {
            let rows: Vec<Value> = site.read(Request::get(site.protect(), path)).await?.data()?;
            return Ok(rows.into_iter().map(|raw| protect::object(site, kind, raw)).collect());
        }
        Storage::Access(path) => return access::read_all(site, kind, path).await,
        Storage::LockRules => return lock_rules::read_all(site).await,
        Storage::PolicyOrder | Storage::None => return Ok(Vec::new()),
    };
    let mut objects = match site.read(request).await.and_then(|reply| objects(kind, &reply)) {
        Err(Error::Controller(error)) if error.is_unsupported() && is_empty_where_unserved(kind) => Vec::new(),
        read => read?,
    };
    match kind {
        Kind::FirewallPolicy => {
            objects = objects.into_iter().map(order::with_side).collect();
            order::sort_policies(&mut objects);
        }
        Kind::FirewallRule => {
            objects.sort_by_cached_key(|rule| (rule.text("ruleset"), rule.get("rule_index").as_i64()))
        }
        Kind::Setting => objects = sections(objects),
        _ => {}
    }
    Ok(objects)
}

/// Versions before 9 lack the routes of zones, and so have none. Nor can anything refer to a group that is not served.
fn is_empty_where_unserved(kind: Kind) -> bool {
    matches!(kind, Kind::FirewallZone | Kind::FirewallPolicy | Kind::DpiGroup | Kind::WlanGroup | Kind::ClientGroup)
}

/// The sections that we know. A controller holds one only once it has been written.
fn sections(mut stored: Vec<Object>) -> Vec<Object> {
    let section = |name: &&str| match stored.iter().position(|section| section.key == *name) {
        Some(index) => stored.swap_remove(index),
        None => Object::new(Kind::Setting, json!({"key": name})),
    };
    Kind::Setting.sections().iter().map(section).collect()
}

/// The names of the settings sections that a site holds and no table describes.
pub async fn unknown_sections(site: &Site) -> Result<Vec<String>> {
    let stored = objects(Kind::Setting, &site.read(Request::get(site.legacy(), "get/setting")).await?)?;
    let names = stored.into_iter().map(|section| section.key);
    Ok(names.filter(|name| !Kind::Setting.sections().contains(&name.as_str())).collect())
}

/// The objects with a MAC, or None if the kind can only be listed.
pub(crate) async fn read_by_mac(site: &Site, kind: Kind, mac: &str) -> Result<Option<Vec<Object>>> {
    let path = match kind.spec().storage {
        Storage::Devices => "stat/device",
        Storage::Clients => "stat/user",
        _ => return Ok(None),
    };
    match site.read(Request::get(site.legacy(), path).segment(mac)).await.and_then(|reply| objects(kind, &reply)) {
        Err(Error::Controller(error)) if error.is_not_found() && !error.is_unsupported() => Ok(Some(Vec::new())),
        read => Ok(Some(read?.into_iter().filter(|object| object.key == mac).collect())),
    }
}

pub(crate) async fn device_names(site: &Site) -> Result<Option<Reply>> {
    match site.read(Request::get(site.legacy(), "stat/device-basic")).await {
        Err(Error::Controller(error)) if error.is_unsupported() => Ok(None),
        reply => reply.map(Some),
    }
}

/// The MAC of the one device with this name or id, from the slim list, which spares reading every device whole.
pub(crate) async fn mac_named(site: &Site, kind: Kind, name: &str) -> Result<Option<Mac>> {
    if kind.spec().storage != Storage::Devices {
        return Ok(None);
    }
    let Some(reply) = site.device_names().await? else { return Ok(None) };
    let picker = Picker::new(["_id", "mac", "name"]);
    let rows = reply.data_seed(&picker)?;
    let mut named =
        rows.iter().filter(|row| ["_id", "name"].iter().any(|key| row.text(key).is_some_and(|is| is == name)));
    Ok(named.next().filter(|_| named.next().is_none()).and_then(|row| row.text("mac")?.parse().ok()))
}

/// The object as the controller holds it now. One whose id we do not know yet is found by its identity.
pub async fn read_again(site: &Site, object: &Object) -> Result<Option<Arc<Object>>> {
    let site = site.fresh();
    let kind = object.kind;
    let by_id = async |request: Request| Ok(site.read(request.segment(&object.id)).await?.data()?);
    let read: Result<Object> = match kind.spec().storage {
        _ if model::is_placeholder(&object.id) => return site.by_identity(&object.identity()).await,
        Storage::Protect(path) => {
            by_id(Request::get(site.protect(), path)).await.map(|raw| protect::object(&site, kind, raw))
        }
        Storage::Access(path) => access::read_one(&site, kind, path, &object.id).await,
        Storage::LockRules => lock_rules::lock_rule(&site, object).await,
        Storage::Devices | Storage::Clients | Storage::PolicyOrder => {
            return site.by_identity(&object.identity()).await;
        }
        _ => return site.by_id(kind, &object.id).await,
    };
    match read {
        Err(Error::Controller(error)) if error.is_not_found() => Ok(None),
        read => Ok(Some(Arc::new(read?))),
    }
}
