//! Telling objects apart. An object is its id. Its name only finds its counterpart on another console, and two objects
//! may share a name or have none.

use std::sync::Arc;

use model::{Identity, Lifecycle, Object};
use serde_json::Value;

use super::{Rules, with_rules};
use crate::{Result, Site};

/// The other objects of this name. Hardware and settings have keys that cannot repeat.
pub async fn namesakes(site: &Site, object: &Object) -> Result<Vec<Arc<Object>>> {
    if object.kind.spec().lifecycle != Lifecycle::Managed {
        return Ok(Vec::new());
    }
    let name = Identity { builtin: None, ..object.identity() };
    let mut found = site.all_by_identity(&name).await?;
    found.retain(|other| other.id != object.id);
    Ok(found)
}

/// The object's identity, with whatever sets it apart from its namesakes.
///
/// Of two policies named "Block", for ports 22 and 23, the first is "Block, with `destination.port` 22".
pub async fn identify(site: &Site, object: &Object) -> Result<Identity> {
    let mut identity = object.identity();
    for other in namesakes(site, object).await? {
        for path in object.fields().keys().chain(other.fields().keys()) {
            let (own, theirs) = (object.get(path), other.get(path));
            let is_plain = |value: &Value| object.kind.hidden(path, value.clone()) == *value;
            if !other.has(path, own.clone()) && is_plain(&own) && is_plain(&theirs) {
                identity.within.insert(path.clone(), own);
            }
        }
    }
    Ok(identity)
}

/// The objects that we would not let a caller put beside this one, or would warn of, though a controller may hold both.
///
/// A record names them. So undo and replay can tell one that stood beside the object from one that has taken its place.
pub async fn rivals(site: &Site, object: &Object) -> Result<Vec<Arc<Object>>> {
    let mut found = namesakes(site, object).await?;
    found.extend(with_rules!(object.kind, R => R::rivals(site, object).await)?);
    Ok(found)
}
