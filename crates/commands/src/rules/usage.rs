//! Whether an object can be deleted while others refer to it.

use model::{Module, Object};

use super::{Reference, Rules, with_rules};
use crate::{Result, Site, error::refuse, referrers::referrers};

/// A refusal names this many of the objects that are in the way.
const NAMED: usize = 8;

/// The references of this sort to an object, each as its holder and path.
async fn references(site: &Site, target: &Object, sort: Reference) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for (holder, path) in referrers(site, target).await? {
        // Only Network is known to guard what is in use, and only under the id that the object has now.
        let is_guarded = holder.kind.spec().module == Module::Network
            && model::texts_in(&holder.get(&path)).contains(&target.id.as_str());
        let own = match with_rules!(holder.kind, R => R::reference(site, &holder, &path, target).await)? {
            Reference::Blocks if !is_guarded => Reference::Dangles,
            own => own,
        };
        if own == sort && holder.id != target.id {
            found.push(format!("{} ({path})", holder.subject()));
        }
    }
    Ok(found)
}

pub(super) async fn check_unused(site: &Site, object: &Object) -> Result<()> {
    let mut users = references(site, object, Reference::Blocks).await?;
    if users.is_empty() {
        return Ok(());
    }
    let more = users.split_off(users.len().min(NAMED)).len();
    let (users, more) = (users.join(", "), if more == 0 { String::new() } else { format!(" and {more} more") });
    refuse!("{} is still used by {users}{more}. Change or delete what uses it first.", object.subject())
}

/// The references that deleting this object would leave dangling.
pub(crate) async fn dangling(site: &Site, object: &Object) -> Result<Vec<String>> {
    references(site, object, Reference::Dangles).await
}
