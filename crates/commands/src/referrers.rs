//! What refers to an object.

use std::sync::Arc;

use futures::future::try_join_all;
use model::{Kind, Object};

use crate::{Error, Result, Site};

pub(crate) fn referring_kinds(target: Kind) -> impl Iterator<Item = Kind> {
    let can_refer = move |kind: &Kind| kind.fields().iter().any(|field| field.writable && field.ty.refers_to(target));
    Kind::ALL.iter().copied().filter(can_refer)
}

/// Each object that holds this one's id, with the path of the field that holds it.
pub(crate) async fn referrers(site: &Site, target: &Object) -> Result<Vec<(Arc<Object>, String)>> {
    let list = async |kind: Kind| match site.all(kind).await {
        // A version that lacks the collection holds no reference in it.
        Err(Error::Controller(error)) if error.is_unsupported() => Ok(Arc::default()),
        listed => listed,
    };
    let lists = try_join_all(referring_kinds(target.kind).map(list).collect::<Vec<_>>()).await?;
    // References from before Network 11 may hold the id that the object had then.
    let ids: Vec<_> = [target.id.as_str()].into_iter().chain(target.raw()["legacy_id"].as_str()).collect();
    let mut found = Vec::new();
    for object in lists
        .iter()
        .flat_map(|list| list.iter())
        .filter(|one| ids.iter().any(|id| one.may_mention(id)) && !one.is_generated())
    {
        for (path, value) in object.fields() {
            let references = object.kind.field(&path).map_or_default(|field| field.ty.references(&value));
            if references.iter().any(|(_, id)| ids.contains(&id.as_str())) {
                found.push((object.clone(), path));
            }
        }
    }
    Ok(found)
}
