//! One site as a command sees it: what has been read so far, overlaid with the changes planned so far.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, MutexGuard},
};

use controller::{Api, Reader, Reply, Request};
use futures::future::try_join_all;
use model::{Change, Identity, Kind, Mac, Object, Op, Storage, lock, nearest, printable};
use serde_json::json;

use crate::{Error, Result, error::refuse, storage};

/// An error names all the objects of a kind if there are no more than this.
const FEW: usize = 12;

pub type Objects = Arc<Vec<Arc<Object>>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Firewall {
    Zones,
    Legacy,
}

#[derive(Clone, Default)]
struct Shelf {
    objects: Objects,
    /// Whether the whole list has been read, or only some objects by MAC.
    complete: bool,
    /// Ids that a planned change has touched, for which a read no longer speaks.
    planned: HashSet<String>,
}

/// It reads each list once, so make a new one for each call.
pub struct Site {
    reader: Reader,
    pub slug: String,
    shelves: Mutex<HashMap<Kind, Shelf>>,
}

impl Clone for Site {
    fn clone(&self) -> Self {
        Self { reader: self.reader.clone(), slug: self.slug.clone(), shelves: self.shelves().clone().into() }
    }
}

impl Site {
    pub fn new(reader: Reader, slug: impl Into<String>) -> Self {
        Self { reader, slug: slug.into(), shelves: Mutex::default() }
    }

    /// The same site with nothing read and nothing planned.
    pub fn fresh(&self) -> Self {
        Self::new(self.reader.clone(), &self.slug)
    }

    pub fn reader(&self) -> &Reader {
        &self.reader
    }

    pub fn legacy(&self) -> Api {
        Api::Legacy(self.slug.clone())
    }

    pub fn v2(&self) -> Api {
        Api::V2(self.slug.clone())
    }

    pub async fn read(&self, request: Request) -> Result<Reply> {
        Ok(self.reader.read(&request).await?)
    }

    /// The site as the subject of an action.
    pub fn subject(&self) -> Arc<Object> {
        Arc::new(Object::new(Kind::Site, json!({"_id": self.slug, "name": self.slug})))
    }

    fn shelves(&self) -> MutexGuard<'_, HashMap<Kind, Shelf>> {
        lock(&self.shelves)
    }

    fn shelf(&self, kind: Kind) -> (Objects, bool) {
        self.shelves().get(&kind).map_or_default(|shelf| (shelf.objects.clone(), shelf.complete))
    }

    /// Every object of a kind. Policies and rules come in the order in which they run.
    pub async fn all(&self, kind: Kind) -> Result<Objects> {
        if kind.spec().storage == Storage::PolicyOrder {
            return Box::pin(storage::policy_orders(self)).await;
        }
        if let (objects, true) = self.shelf(kind) {
            return Ok(objects);
        }
        let read = storage::read_all(self, kind).await?;
        let mut shelves = self.shelves();
        let shelf = shelves.entry(kind).or_default();
        if !shelf.complete {
            let read = read.into_iter().filter(|object| !shelf.planned.contains(&object.id)).map(Arc::new);
            let planned = shelf.objects.iter().filter(|object| shelf.planned.contains(&object.id)).cloned();
            shelf.objects = Arc::new(read.chain(planned).collect());
            shelf.complete = true;
        }
        Ok(shelf.objects.clone())
    }

    /// The object with this MAC, without reading the whole list where the controller allows that.
    pub async fn by_mac(&self, kind: Kind, mac: Mac) -> Result<Option<Arc<Object>>> {
        let key = mac.to_string();
        let (mut objects, complete) = self.shelf(kind);
        let known = objects.iter().any(|object| object.key == key);
        if !known && (!complete || storage::is_cut_short(kind, objects.len())) {
            objects = match storage::read_by_mac(self, kind, &key).await? {
                Some(read) => {
                    let mut shelves = self.shelves();
                    let shelf = shelves.entry(kind).or_default();
                    let held =
                        |id: &String| shelf.planned.contains(id) || shelf.objects.iter().any(|one| one.id == *id);
                    let read: Vec<_> = read.into_iter().filter(|object| !held(&object.id)).map(Arc::new).collect();
                    Arc::make_mut(&mut shelf.objects).extend(read);
                    shelf.objects.clone()
                }
                None => self.all(kind).await?,
            };
        }
        only(kind, &key, objects.iter().filter(|object| object.key == key))
    }

    pub async fn by_id(&self, kind: Kind, id: &str) -> Result<Option<Arc<Object>>> {
        let exact = |objects: &Objects| objects.iter().find(|object| object.id == id).cloned();
        if let Some(object) = exact(&self.shelf(kind).0) {
            return Ok(Some(object));
        }
        let objects = self.all(kind).await?;
        // Network 11 gave objects new ids, and old references may still hold the old one.
        let former = |object: &&Arc<Object>| object.may_mention(id) && object.raw()["legacy_id"] == id;
        Ok(exact(&objects).or_else(|| objects.iter().find(former).cloned()))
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
        let objects = self.all(identity.kind).await?;
        Ok(objects.iter().filter(|object| object.is(identity) && !object.is_generated()).cloned().collect())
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
        if mac.is_none() && !self.shelves().get(&kind).is_some_and(|shelf| shelf.complete || !shelf.planned.is_empty())
        {
            mac = storage::mac_named(self, kind, name).await?;
        }
        if let Some(mac) = mac {
            return self.by_mac(kind, mac).await?.ok_or_else(|| missing("Check the MAC address.".into()));
        }
        let objects = self.all(kind).await?;
        if let Some(object) = objects.iter().find(|object| object.id == name) {
            return Ok(object.clone());
        }
        if storage::is_cut_short(kind, objects.len()) {
            refuse!(
                "the controller lists only {} {}s, so a name cannot be trusted. Give the MAC.",
                objects.len(),
                kind.label()
            );
        }
        if let Some(object) =
            only(kind, name, objects.iter().filter(|object| object.title() == name || object.key == name))?
        {
            return Ok(object);
        }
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

    pub async fn firewall(&self) -> Result<Firewall> {
        Ok(if self.all(Kind::FirewallZone).await?.is_empty() { Firewall::Legacy } else { Firewall::Zones })
    }

    /// The other generation's routes answer with an empty list, which must never pass for "no rules".
    pub async fn check_generation(&self, kind: Kind) -> Result<()> {
        match kind.family() {
            Kind::FirewallRule if self.firewall().await? == Firewall::Zones => {
                refuse!("this site uses the zone-based firewall, not legacy rules. Use the firewall_policy tools.")
            }
            Kind::FirewallPolicy | Kind::FirewallZone if self.firewall().await? == Firewall::Legacy => {
                refuse!("this site uses legacy firewall rules, not zones and policies. Use the firewall_rule tools.")
            }
            Kind::TrafficRule if self.firewall().await? == Firewall::Zones && self.all(kind).await?.is_empty() => {
                refuse!(
                    "this site uses the zone-based firewall, whose policies take the place of traffic rules. Use the \
                     firewall_policy tools."
                )
            }
            _ => Ok(()),
        }
    }

    /// Shows a change as if it had been made. `before` is the object that it changes. Returns the object afterwards.
    pub fn apply(&self, change: &Change, before: Option<&Arc<Object>>) -> Arc<Object> {
        let whole = |object: Object| match change.carried.after.is_empty() {
            true => Arc::new(object),
            false => Arc::new(object.with_carried(&change.carried.after, &change.after)),
        };
        let after = match before {
            Some(before) if change.op == Op::Update => whole(before.with(&change.after)),
            Some(before) => before.clone(),
            None => whole(Object::planned(change.kind, &change.id, &change.after)),
        };
        match change.op {
            Op::Action => {}
            _ if change.kind == Kind::FirewallPolicyOrder => self.arrange_policies(&after.texts("policy_ids")),
            Op::Delete => self.put(change.kind, &change.id, None),
            Op::Create | Op::Update => {
                // A policy that moves to other zones comes last among theirs.
                let moves = |before: &Arc<Object>| before.identity().within != after.identity().within;
                if change.kind == Kind::FirewallPolicy && before.is_some_and(moves) {
                    self.put(change.kind, &change.id, None);
                }
                self.assume(after.clone());
            }
        }
        after
    }

    /// The object as the changes planned so far leave it, if any has touched it.
    pub(crate) fn planned(&self, object: &Object) -> Option<Arc<Object>> {
        let shelves = self.shelves();
        let shelf = shelves.get(&object.kind).filter(|shelf| shelf.planned.contains(&object.id))?;
        shelf.objects.iter().find(|planned| planned.id == object.id).cloned()
    }

    /// Shows an object that the controller does not hold, or not in this form.
    pub fn assume(&self, object: Arc<Object>) {
        self.put(object.kind, &object.id.clone(), Some(object));
    }

    fn put(&self, kind: Kind, id: &str, object: Option<Arc<Object>>) {
        let mut shelves = self.shelves();
        let shelf = shelves.entry(kind).or_default();
        shelf.planned.insert(id.into());
        let objects = Arc::make_mut(&mut shelf.objects);
        match (objects.iter().position(|held| held.id == id), object) {
            (Some(at), Some(object)) => objects[at] = object,
            (Some(at), None) => drop(objects.remove(at)),
            (None, Some(object)) => objects.push(object),
            (None, None) => {}
        }
    }

    fn arrange_policies(&self, ids: &[String]) {
        let mut shelves = self.shelves();
        let policies = Arc::make_mut(&mut shelves.entry(Kind::FirewallPolicy).or_default().objects);
        let wanted = ids.iter().filter_map(|id| policies.iter().find(|policy| policy.id == *id).cloned());
        let wanted: Vec<_> = wanted.collect();
        for (slot, next) in policies.iter_mut().filter(|policy| ids.contains(&policy.id)).zip(wanted) {
            *slot = next;
        }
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
