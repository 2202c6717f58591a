//! Finding one object: by MAC, by id, by identity, or by whatever a caller calls it.

use std::sync::Arc;

use futures::future::try_join_all;
use model::{Identity, Kind, Mac, Object, Storage, nearest, printable};

use super::{Index, Site};
use crate::{Error, Result, error::refuse, storage};

/// An error names all the objects of a kind if there are no more than this.
const FEW: usize = 12;

/// Network 11 gave objects new ids, and old references may still hold the old one.
const FORMER_ID: Index = Index {
    name: "former id",
    term: |object| object.may_mention("legacy_id").then(|| object.raw()["legacy_id"].as_str().map(str::to_owned))?,
};

impl Site {
    /// The object with this MAC, without reading the whole list where the controller allows that.
    pub async fn by_mac(&self, kind: Kind, mac: Mac) -> Result<Option<Arc<Object>>> {
        let key = mac.to_string();
        let held = || self.with_shelf(kind, |shelf| shelf.lookup(Index::KEY, &key, |term| term == key));
        let is_whole =
            self.with_shelf(kind, |shelf| shelf.read.is_some()) && !storage::is_cut_short(kind, self.rows(kind));

        if !is_whole && held().is_empty() {
            match storage::read_by_mac(self, kind, &key).await? {
                Some(read) => self.with_shelf(kind, |shelf| read.into_iter().for_each(|one| shelf.admit(one.into()))),
                None => self.load(kind).await?,
            }
        }
        only(kind, &key, held().iter())
    }

    pub async fn by_id(&self, kind: Kind, id: &str) -> Result<Option<Arc<Object>>> {
        if !self.is_derived(kind)
            && let Some(object) = self.with_shelf(kind, |shelf| shelf.get(id))
        {
            return Ok(Some(object));
        }
        if let Some(object) = self.lookup(kind, Index::ID, id).await?.pop() {
            return Ok(Some(object));
        }
        Ok(self.lookup(kind, FORMER_ID, id).await?.pop())
    }

    /// The object that an identity describes. Ids in the identity must be this site's.
    pub async fn by_identity(&self, identity: &Identity) -> Result<Option<Arc<Object>>> {
        let kind = identity.kind;
        if let (true, Ok(mac)) = (kind.is_keyed_by_mac(), identity.key.parse()) {
            return self.by_mac(kind, mac).await;
        }
        only(kind, &identity.key, self.all_by_identity(identity).await?.iter())
    }

    /// Every object that an identity describes, since two may share a name.
    pub async fn all_by_identity(&self, identity: &Identity) -> Result<Vec<Arc<Object>>> {
        let mut objects = match identity.builtin {
            Some(_) => self.all(identity.kind).await?.to_vec(),
            None => self.lookup(identity.kind, Index::KEY, &identity.key).await?,
        };
        objects.retain(|object| object.is(identity) && !object.is_generated());
        Ok(objects)
    }

    /// The object with this id, of whatever kind. A carried member does not say what its ids refer to.
    pub async fn by_any_id(&self, id: &str) -> Result<Option<Arc<Object>>> {
        let is_listed =
            |kind: &&Kind| matches!(kind.spec().storage, Storage::Rest(_) | Storage::V2(_)) && **kind != Kind::Voucher;
        let look = async |kind: &Kind| match self.by_id(*kind, id).await {
            Err(Error::Controller(error)) if error.is_unsupported() => Ok(None),
            found => found,
        };
        let found = try_join_all(Kind::ALL.iter().filter(is_listed).map(look).collect::<Vec<_>>()).await?;
        match found.into_iter().flatten().next() {
            None if let Some(mac) = storage::mac_named(self, Kind::Device, id).await? => {
                self.by_mac(Kind::Device, mac).await
            }
            found => Ok(found),
        }
    }

    /// The object that a caller means by an id, a MAC or an exact name.
    pub async fn find(&self, kind: Kind, name: &str) -> Result<Arc<Object>> {
        let missing = |hint: String| Error::Missing { kind, name: name.chars().take(128).collect(), hint };
        self.check_generation(kind).await?;
        let mut mac = name.parse::<Mac>().ok().filter(|_| kind.is_keyed_by_mac());
        if mac.is_none() && !self.is_listed(kind) && !self.has_changes(kind) {
            mac = storage::mac_named(self, kind, name).await?;
        }
        if let Some(mac) = mac {
            return self.by_mac(kind, mac).await?.ok_or_else(|| missing("Check the MAC address.".into()));
        }
        if let Some(object) = self.lookup(kind, Index::ID, name).await?.pop() {
            return Ok(object);
        }
        let rows = self.rows(kind);
        if storage::is_cut_short(kind, rows) {
            refuse!("the controller lists only {rows} {}s, so a name cannot be trusted. Give the MAC.", kind.label());
        }
        let mut named = self.lookup(kind, Index::NAME, name).await?;
        named.retain(|object| object.key != name);
        named.extend(self.lookup(kind, Index::KEY, name).await?);
        if let Some(object) = only(kind, name, named.iter())? {
            return Ok(object);
        }

        let objects = self.all(kind).await?;
        let builtin = |object: &&Arc<Object>| object.identity().builtin.is_some_and(|label| label == name);
        only(kind, name, objects.iter().filter(builtin))?.ok_or_else(|| {
            missing(match nearest(name, objects.iter().map(|object| object.title())) {
                Some(near) => format!("Did you mean '{}'?", printable(near)),
                None if (1..=FEW).contains(&objects.len()) => {
                    format!(
                        "There are: {}.",
                        objects.iter().map(|one| printable(one.title())).collect::<Vec<_>>().join(", ")
                    )
                }
                None => "List them to see the names.".into(),
            })
        })
    }
}

/// The one match, if any. Several are an error that lists them.
fn only<'a>(kind: Kind, name: &str, matches: impl Iterator<Item = &'a Arc<Object>>) -> Result<Option<Arc<Object>>> {
    let matches: Vec<_> = matches.take(10).collect();
    if matches.len() > 1 {
        let handle = |object: &&Arc<Object>| match kind.is_keyed_by_mac() && object.key != name {
            true => object.key.clone(),
            false => printable(&object.id).into_owned(),
        };
        let candidates = matches.iter().map(handle).collect::<Vec<_>>().join(", ");
        refuse!("'{}' names more than one {}. Give one of {candidates}.", printable(name), kind.label());
    }
    Ok(matches.first().copied().cloned())
}
