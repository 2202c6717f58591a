//! Finds on a site the objects that a record knew.

use std::{collections::HashMap, sync::Arc};

use futures::future::BoxFuture;
use model::{Identities, Identity, Kind, Lifecycle, Module, Object, Storage, holds_placeholder};

use crate::{Preview, Result, Site, planner::references};

pub(crate) struct Counterparts<'a> {
    refs: &'a Identities,
    /// Whether the record's ids may mean nothing here: it comes from another console, or from release 0.1.0, which did
    /// not record which object an undo put back.
    are_ids_foreign: bool,
    /// For a record that is planned again in a draft, its preview.
    pub preview: Option<Arc<Preview>>,
    /// Logged ids, and the ids that their objects have here.
    pub ids: HashMap<String, String>,
}

impl<'a> Counterparts<'a> {
    pub fn new(refs: &'a Identities, are_ids_foreign: bool) -> Self {
        Self { refs, are_ids_foreign, preview: None, ids: HashMap::new() }
    }

    /// An object is its id. Only where an id cannot be followed does its name find it.
    fn goes_by_name(&self, id: &str, identity: &Identity) -> bool {
        let is_made_by_us = identity.kind.spec().lifecycle == Lifecycle::Managed && identity.builtin.is_none();
        match holds_placeholder(id) {
            // A draft knows what became of each placeholder. If its create is left out, a namesake is another object.
            true => !is_made_by_us || self.preview.is_none(),
            false => !is_made_by_us || self.are_ids_foreign,
        }
    }

    pub fn locate<'b>(
        &'b mut self,
        site: &'b Site,
        kind: Kind,
        logged: &'b str,
    ) -> BoxFuture<'b, Result<Option<Arc<Object>>>> {
        Box::pin(async move {
            let found = match (self.ids.get(logged), self.refs.get(logged)) {
                _ if kind.spec().storage == Storage::None => Some(site.subject()),
                (Some(id), _) => site.by_id(kind, id).await?,
                (None, None) => site.by_id(kind, logged).await?,
                // A Protect device is sought by its id first, since not every credential shows its MAC.
                (None, Some(identity)) if kind.is_keyed_by_mac() && kind.spec().module == Module::Network => {
                    site.by_identity(identity).await?
                }
                (None, Some(identity)) => match site.by_id(kind, logged).await? {
                    Some(object) => Some(object),
                    None if !self.goes_by_name(logged, identity) => None,
                    None => {
                        // Marks the id as seen, so that a log whose identities form a loop still ends.
                        self.ids.insert(logged.into(), logged.into());
                        let mut identity = Identity { kind, ..identity.clone() };
                        for (kind, id) in references(kind, [&identity.within]) {
                            self.locate(site, kind, &id).await?;
                        }
                        identity.replace_ids(&self.ids);
                        let is_too_new = |object: &Object| {
                            self.preview.as_ref().is_some_and(|one| one.made_later.contains(&object.id))
                        };
                        site.by_identity(&identity).await?.filter(|object| !is_too_new(object))
                    }
                },
            };
            if let Some(object) = &found {
                self.ids.insert(logged.to_owned(), object.id.clone());
            }
            Ok(found)
        })
    }
}
