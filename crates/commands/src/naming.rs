//! From the names in a call to objects. A call that is planned again finds the objects that it found the first time.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::Arc,
};

use model::{Change, Fields, Identities, Kind, Object, Op, Pin, Ty, is_placeholder, replace_ids};

use crate::{Error, Planner, Result, counterparts::Counterparts};

impl Planner<'_> {
    pub(crate) async fn find(&mut self, kind: Kind, name: &str) -> Result<Arc<Object>> {
        let object = match self.pinned(kind, name).await? {
            Some(object) => object,
            None => self.site.find(kind, name).await?,
        };
        self.pin(name, &object).await?;
        Ok(object)
    }

    /// The object that this name found when the call was previewed, if it was.
    pub(crate) async fn pinned(&mut self, kind: Kind, name: &str) -> Result<Option<Arc<Object>>> {
        let Some(earlier) = self.earlier.clone() else { return Ok(None) };
        let is_it =
            |pin: &&Pin| pin.kind == kind && pin.name == name && pin.member.is_none_or(|it| Some(it) == self.member);
        let Some(pin) = earlier.pins.iter().find(is_it) else { return Ok(None) };

        self.site.check_generation(kind).await?;
        let mut known = self.counterparts(&earlier.refs, earlier.is_abroad);
        let found = known.locate(self.site, kind, &pin.id).await;
        self.located = known.ids;

        let name = earlier.refs.get(&pin.id).map_or(name, |identity| &identity.key).to_owned();
        let hint = "It was there when the call was previewed.".into();
        found?.map(Some).ok_or(Error::Missing { kind, name, hint })
    }

    /// Lends out what is known of logged ids. Give `located` back afterwards.
    pub(crate) fn counterparts<'r>(&mut self, refs: &'r Identities, are_ids_foreign: bool) -> Counterparts<'r> {
        let mut known = Counterparts::new(refs, are_ids_foreign);
        (known.preview, known.ids) = (self.earlier.clone(), std::mem::take(&mut self.located));
        known
    }

    /// Notes which objects the steps from `first` on make, or found already made, for the creates that a preview showed.
    pub(crate) fn adopt<'c>(&mut self, shown: impl Iterator<Item = &'c Change>, first: usize) {
        let made = self.plan.changes().skip(first).filter(|change| change.op == Op::Create);
        let kept = self.plan.unchanged.iter().filter_map(|id| Some((id, self.plan.refs.get(id)?)));
        let made = made.map(|change| (change.kind, &change.key, &change.id));
        let mut objects: Vec<_> = made.chain(kept.map(|(id, identity)| (identity.kind, &identity.key, id))).collect();

        for create in shown.filter(|change| change.op == Op::Create && is_placeholder(&change.id)) {
            if let Some(at) = objects.iter().position(|(kind, key, _)| (*kind, *key) == (create.kind, &create.key)) {
                self.located.insert(create.id.clone(), objects.remove(at).2.clone());
            }
        }
    }

    /// Records that this name stands for this object.
    pub(crate) async fn pin(&mut self, name: &str, object: &Object) -> Result<()> {
        let pin = Pin { member: self.member, kind: object.kind, name: name.into(), id: object.id.clone() };
        if !self.plan.pins.contains(&pin) {
            self.plan.pins.push(pin);
        }
        self.note_object(object).await
    }

    /// Replaces the names in references with ids, or with MACs where the controller wants those.
    pub(crate) async fn resolve(&mut self, kind: Kind, values: &mut Fields) -> Result<()> {
        for (path, value) in values {
            let Some(field) = kind.field(path) else { continue };
            let mut named: Vec<_> =
                field.ty.references(value).into_iter().map(|(kind, name)| (kind, name, false)).collect();
            field.ty.visit(value, &mut |ty, value| {
                if let (Ty::MacOf(kind), Some(name)) = (ty, value.as_str()) {
                    named.push((*kind, name.into(), true));
                }
            });
            let mut handles = HashMap::new();
            for (kind, name, by_mac) in named {
                if let Entry::Vacant(slot) = handles.entry(name) {
                    let object = self.find(kind, slot.key()).await?;
                    slot.insert(if by_mac { object.key.clone() } else { object.id.clone() });
                }
            }
            field.ty.visit(value, &mut |ty, value| {
                if matches!(ty, Ty::Ref(_) | Ty::RefOr(..) | Ty::MacOf(_)) {
                    replace_ids(value, &handles);
                }
            });
        }
        Ok(())
    }
}
