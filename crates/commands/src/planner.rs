//! Turns what a command wants into checked changes. Previews, applies, undo and replay all plan through this.

use std::{
    collections::{HashMap, HashSet},
    mem,
    sync::Arc,
};

use futures::future::BoxFuture;
use model::{
    Action, Carried, Change, Fields, Kind, Object, Op, holds_marker, is_id_shaped, is_placeholder, printable, show,
    texts_of_member,
};
use serde_json::Value;

use crate::{Placeholders, Plan, Preview, Result, Site, Step, error::refuse, rules, storage};

pub struct Planner<'a> {
    pub site: &'a Site,
    pub(crate) plan: Plan,
    /// The step of a composite that is being planned.
    step: Option<String>,
    /// The index of the batch's command that is being planned.
    pub(crate) member: Option<usize>,
    /// The preview that is being planned again.
    pub(crate) earlier: Option<Arc<Preview>>,
    /// The ids in the previews so far, and those that their objects have here.
    pub(crate) located: HashMap<String, String>,
    placeholders: Placeholders,
    /// The creates that were asked for, whether or not they could be planned.
    pub(crate) wanted: Vec<Change>,
    /// Whether someone will read this plan, which makes advice that costs requests worth having.
    pub(crate) advises: bool,
    /// Whether to state everything that a command asks for, even what is already so or would clash.
    transcribes: bool,
    /// The ids of objects that a log shows beside the one being planned. A controller held both, so they do not clash.
    pub beside: HashSet<String>,
    /// The paths that the call asks for in the object being planned. None means all of them.
    pub(crate) asked: Option<HashSet<String>>,
}

impl<'a> Planner<'a> {
    pub fn new(site: &'a Site, placeholders: Placeholders, advises: bool) -> Self {
        Self {
            site,
            plan: Plan::default(),
            step: None,
            member: None,
            earlier: None,
            located: HashMap::new(),
            placeholders,
            wanted: Vec::new(),
            advises,
            transcribes: false,
            beside: HashSet::new(),
            asked: None,
        }
    }

    /// A planner for logged calls that have no changes. Its plan says what they meant, and is never carried out.
    pub fn transcribing(site: &'a Site, placeholders: Placeholders) -> Self {
        Self { transcribes: true, ..Self::new(site, placeholders, false) }
    }

    /// Starts on the next command: a batch's `member`, or a whole call.
    pub(crate) fn begin(&mut self, member: Option<usize>, earlier: Option<&Preview>) {
        self.step = member.map(|index| format!("#{}", index + 1));
        self.member = member;
        if self.earlier.as_ref().map(|one| &one.id) != earlier.map(|one| &one.id) {
            self.earlier = earlier.cloned().map(Arc::new);
        }
        self.beside.clear();
        self.asked = None;
    }

    pub(crate) fn plan(&self) -> &Plan {
        &self.plan
    }

    pub fn finish(self) -> Plan {
        self.plan
    }

    /// Names the changes that follow. Inside a batch, the batch's name for the command comes first.
    pub fn step(&mut self, name: &str) {
        let outer = self.step.as_deref().and_then(|step| step.split('.').next()).filter(|step| step.starts_with('#'));
        self.step = Some(match outer {
            Some(outer) if !name.starts_with('#') => format!("{outer}.{name}"),
            _ => name.into(),
        });
    }

    /// Takes from a logged change which of its values were asked for, for the changes that follow.
    pub fn ask_as(&mut self, logged: &Change) {
        let asked = logged.after.keys().filter(|path| !logged.derived.contains(*path));
        self.asked = (!logged.derived.is_empty()).then(|| asked.cloned().collect());
    }

    pub(crate) fn warn(&mut self, warning: impl Into<String>) {
        let warning = warning.into();
        self.plan.words.note_warning(&warning);
        if !self.plan.warnings.contains(&warning) {
            self.plan.warnings.push(warning);
        }
    }

    /// Creates an object from a caller's values, with the kind's defaults. One that already stands as asked is kept.
    pub(crate) async fn create(&mut self, kind: Kind, mut values: Fields) -> Result<Arc<Object>> {
        self.site.check_generation(kind).await?;
        self.resolve(kind, &mut values).await?;
        let given: Vec<_> = values.keys().cloned().collect();
        rules::complete(self, &Object::planned(kind, "", &Fields::new()), None, &mut values).await?;
        let mut all = Fields::new();
        for field in kind.fields() {
            if let Some(value) = values.shift_remove(field.name).or_else(|| field.initial()) {
                all.insert(field.name.into(), value);
            }
        }
        let wanted = Object::planned(kind, "", &all);
        self.wanted.push(Change { after: all.clone(), step: self.step.clone(), ..wanted.change(Op::Create) });

        let Some(taken) = self.site.by_identity(&wanted.identity()).await? else {
            rules::check(self.site, None, &wanted).await?;
            self.asked = Some(given.into_iter().collect());
            let created = self.create_exactly(Change { after: all, ..wanted.change(Op::Create) }).await;
            self.asked = None;
            return created;
        };
        if self.transcribes {
            // The defaults may have come out otherwise when the object was made.
            all.retain(|path, _| {
                is_placeholder(&taken.id) || given.contains(path) || kind.spec().within.contains(&path.as_str())
            });
            let meant = Arc::new(taken.with(&all));
            self.push(Change { after: all, ..taken.change(Op::Create) }, Some(meant.clone())).await?;
            return Ok(meant);
        }
        if let Some(path) =
            given.iter().find(|path| all.get(*path).is_some_and(|value| !taken.has(path, value.clone())))
        {
            let subject = taken.subject();
            refuse!("{subject} already exists, with another `{path}`. Update it, or choose another name.");
        }
        if let Some(path) = given.iter().find(|path| kind.field(path).is_some_and(|field| field.hashed)) {
            self.warn(format!("It keeps the `{path}` that it has, which cannot be read and may be another."));
        }
        self.leave(&taken);
        Ok(taken)
    }

    /// Updates an object from a caller's values, with whatever must change along with them.
    pub(crate) async fn update(&mut self, object: &Arc<Object>, mut values: Fields) -> Result<Arc<Object>> {
        self.site.check_served(object.kind, values.keys())?;
        self.resolve(object.kind, &mut values).await?;
        let given = values.keys().cloned().collect();
        rules::complete(self, object, Some(object), &mut values).await?;
        rules::check(self.site, Some(object), &object.with(&values)).await?;

        self.asked = Some(given);
        let updated = self.update_exactly(object, values).await;
        self.asked = None;
        updated
    }

    /// Creates an object with the values and carried members of this change, whose ids must be this site's.
    pub async fn create_exactly(&mut self, wanted: Change) -> Result<Arc<Object>> {
        let Change { kind, after: mut values, carried, restores, .. } = wanted;
        if !kind.can_be_created() {
            refuse!("a {} cannot be created. Add it on the controller first.", kind.label());
        }
        self.site.check_generation(kind).await?;
        check_writable(kind, &values)?;
        values.retain(|_, value| !value.is_null());
        let switches = take_switches(kind, &mut values);
        let draft = Object::planned(kind, "", &Fields::new());
        rules::accompany(&draft, true, &mut values);
        let draft = draft.with(&values);
        self.prepare(None, Some(&draft)).await?;
        let id = self.placeholder(&draft).await?;
        let carried = Carried { before: Fields::new(), after: carried.after };
        let change = Change { id, after: values, carried, restores, ..draft.change(Op::Create) };
        let created = self.push(change, None).await?;
        if switches.is_empty() { Ok(created) } else { self.update_exactly(&created, switches).await }
    }

    /// An id for a new object. It keeps the one that it had in an earlier plan, so what built on that still holds.
    async fn placeholder(&self, object: &Object) -> Result<String> {
        let (kind, key) = (object.kind, &object.key);
        let earlier = self.earlier.iter().flat_map(|preview| &preview.changes);
        let own = earlier.filter(|change| (change.op, change.kind, &change.key) == (Op::Create, kind, key));
        let own: Vec<_> = own.map(|change| change.id.clone()).filter(|id| is_placeholder(id)).collect();

        for id in own.into_iter().chain(self.placeholders.last_given(kind, key)) {
            if !self.plan.refs.contains_key(&id) && self.site.by_id(kind, &id).await?.is_none() {
                return Ok(id);
            }
        }
        Ok(self.placeholders.issue(kind, key))
    }

    /// Gives an object these values, whose ids must be this site's. Null unsets a field.
    pub async fn update_exactly(&mut self, object: &Arc<Object>, values: Fields) -> Result<Arc<Object>> {
        self.update_carrying(object, values, Fields::new()).await
    }

    /// The same, with carried members. Beside values, they go along only if a field changes: one may be a counter.
    pub fn update_carrying<'b>(
        &'b mut self,
        object: &'b Arc<Object>,
        mut values: Fields,
        mut carried: Fields,
    ) -> BoxFuture<'b, Result<Arc<Object>>> {
        Box::pin(async move {
            if values.is_empty() && !carried.is_empty() {
                return self.carry(object, &carried).await;
            }
            let kind = object.kind;
            self.site.check_served(kind, values.keys())?;
            rules::drop_spelt_out(self.site, object, &mut values).await?;
            values.retain(|path, value| {
                let is_kept = !self.transcribes && object.surely_has(path, value);
                if is_kept && kind.field(path).is_some() {
                    self.plan.kept.entry(object.id.clone()).or_default().insert(path.clone());
                }
                !is_kept
            });
            check_writable(kind, &values)?;
            rules::keep_key_pair(self, object, &mut values);
            self.drop_unclearable(object, &mut values);
            if values.is_empty() {
                self.leave(object);
                return Ok(object.clone());
            }
            if !self.transcribes {
                rules::complete_order(&self.plan, object, &mut values);
            }
            rules::accompany(object, false, &mut values);
            self.prepare(Some(object), Some(&object.with(&values))).await?;
            values.retain(|path, _| !rules::follows_by_itself(object, path));
            let switches = take_switches(kind, &mut values);
            let mut object = object.clone();
            let parts = [values].into_iter().chain(switches.into_iter().map(|switch| Fields::from_iter([switch])));
            for after in parts.filter(|part| !part.is_empty()) {
                let before = after.keys().map(|path| (path.clone(), object.get(path))).collect();
                let context = context_of(&object, &after);
                let outcome = object.with(&after).with_carried(&mem::take(&mut carried), &after);
                let carried = Carried::between(&object, &outcome, &after);
                let change = Change { before, after, context, carried, ..object.change(Op::Update) };
                object = self.push(change, Some(object)).await?;
            }
            Ok(object)
        })
    }

    async fn prepare(&mut self, before: Option<&Object>, after: Option<&Object>) -> Result<()> {
        if self.transcribes {
            return Ok(());
        }
        // Nobody asked for what a kind's rules plan on the way.
        let asked = self.asked.replace(HashSet::new());
        let earlier_warnings = self.plan.words.warning_count();
        let prepared = rules::prepare(self, before, after).await;
        self.plan.words.attach_warnings(earlier_warnings, before, after);
        self.asked = asked;
        prepared
    }

    /// Notes an object that is already as asked. Its identity lets the call be replayed elsewhere.
    fn leave(&mut self, object: &Object) {
        self.plan.unchanged.push(object.id.clone());
        self.mention(object);
    }

    /// Notes an object that the call counts on, though no change holds its id.
    pub(crate) fn mention(&mut self, object: &Object) {
        self.plan.refs.entry(object.id.clone()).or_insert_with(|| object.identity());
    }

    fn drop_unclearable(&mut self, object: &Object, values: &mut Fields) {
        let kind = object.kind;
        let change = Change { after: values.clone(), ..object.change(Op::Update) };
        values.retain(|path, value| {
            // Under `auto` the controller resets it by itself.
            let is_reset = change.hands_back(path) || rules::is_controllers_choice(object, path);
            let (held, is_stuck) = (object.get(path), storage::is_stuck(kind, path) && !is_reset);
            if is_stuck && value.is_null() {
                let held = show(&kind.hidden(path, held));
                self.warn(format!("`{path}` stays {held}: the controller has no way to unset it."));
                return false;
            }
            if is_stuck && held.is_null() {
                self.warn(format!("`{path}` is not set now, and undo will not be able to unset it again."));
            }
            true
        });
    }

    /// Records fields as they are, so that undo and rollback put them back after the changes that follow.
    pub(crate) async fn keep(&mut self, object: Arc<Object>, path: &str) -> Result<()> {
        let values = Fields::from_iter([(path.to_owned(), object.get(path))]);
        let change = Change { before: values.clone(), after: values, ..object.change(Op::Update) };
        self.push(change, Some(object)).await.map(drop)
    }

    pub async fn delete(&mut self, object: &Arc<Object>) -> Result<()> {
        let carried = Carried { before: object.carried_or_lost(), after: Fields::new() };
        let change = Change { before: object.fields(), carried, ..object.change(Op::Delete) };
        if !object.kind.can_be_created() || object.builtin().is_some() || object.raw()["attr_no_delete"] == true {
            refuse!("{} is built in, and cannot be deleted.", change.subject());
        }
        self.prepare(Some(object), None).await?;
        rules::advise_on_loss(self, object);
        let referred_by = if self.advises { rules::dangling(self.site, object).await? } else { Vec::new() };
        if let [first, more @ ..] = &referred_by[..] {
            let others = if more.is_empty() { String::new() } else { format!(" and {} more", more.len()) };
            self.warn(format!(
                "{first}{others} still refers to {}, and will be left with a reference that leads nowhere.",
                change.subject()
            ));
        }
        self.push(change, Some(object.clone())).await?;
        if let Some(step) = self.plan.steps.last_mut() {
            step.referred_by = referred_by;
        }
        Ok(())
    }

    pub async fn act(&mut self, action: Action, object: &Arc<Object>, parameters: Fields) -> Result<()> {
        let change = Change { action: Some(action), after: parameters, ..object.change(Op::Action) };
        rules::check_action(self, action, object)?;
        self.warn("This is a one-off action, and cannot be undone.");
        self.push(change, Some(object.clone())).await.map(drop)
    }

    pub(crate) async fn push(&mut self, mut change: Change, base: Option<Arc<Object>>) -> Result<Arc<Object>> {
        if change.op != Op::Action && base.as_ref().is_some_and(|base| !base.is_whole()) {
            refuse!(
                "part of {} cannot be read as JSON, so a write could lose it. Change it on the controller.",
                change.subject()
            );
        }
        change.step.clone_from(&self.step);
        change.side_effects = rules::side_effects(self.site, &change).await?;
        if let Some(asked) = &self.asked {
            change.derived = change.after.keys().filter(|path| !asked.contains(*path)).cloned().collect();
        }
        if let Some(base) = &base {
            self.note_with_rivals(base).await?;
        }
        let after = self.site.apply(&change, base.as_ref());
        self.note_with_rivals(&after).await?;

        self.note_references(references(change.kind, [&change.before, &change.after])).await?;
        for object in carried_references(self.site, &change.carried).await? {
            self.note_references(vec![(object.kind, object.id.clone())]).await?;
        }
        self.plan.steps.push(Step { change, base, referred_by: Vec::new() });
        Ok(after)
    }

    /// Notes the identity that an object first had in this plan, and those of the objects that stand beside it.
    async fn note_with_rivals(&mut self, object: &Arc<Object>) -> Result<()> {
        let mut rivals = rules::rivals(self.site, object).await?;
        // A call that is transcribed was made elsewhere, so a namesake here may be the very object.
        rivals.retain(|rival| !self.transcribes || rival.identity() != object.identity());
        for one in [object.clone()].into_iter().chain(rivals) {
            self.note_object(&one).await?;
        }
        Ok(())
    }

    async fn note_references(&mut self, mut mentioned: Vec<(Kind, String)>) -> Result<()> {
        let unknown = mentioned.iter().filter(|(_, id)| !self.plan.refs.contains_key(id) && !is_placeholder(id));
        self.site.prefetch(unknown.map(|(kind, _)| *kind).collect::<HashSet<_>>()).await;

        while let Some((kind, id)) = mentioned.pop() {
            if self.plan.refs.contains_key(&id) {
                continue;
            }
            if let Some(object) = self.site.by_id(kind, &id).await? {
                let identity = rules::identify(self.site, &object).await?;
                mentioned.extend(references(kind, [&identity.within]));
                self.plan.refs.insert(id, identity);
            }
        }
        Ok(())
    }

    /// Notes the object's identity and those of the ids in it, unless that is done already.
    pub(crate) async fn note_object(&mut self, object: &Object) -> Result<()> {
        if self.plan.refs.contains_key(&object.id) {
            return Ok(());
        }
        let identity = if self.transcribes { object.identity() } else { rules::identify(self.site, object).await? };
        let mentioned = references(object.kind, [&identity.within]);
        self.plan.refs.insert(object.id.clone(), identity);
        self.note_references(mentioned).await
    }
}

/// The objects whose ids the carried members hold.
pub async fn carried_references(site: &Site, carried: &Carried) -> Result<Vec<Arc<Object>>> {
    let texts: Vec<_> = carried.before.iter().chain(&carried.after).flat_map(texts_of_member).collect();
    let mut found = Vec::new();
    for id in texts.into_iter().filter(|text| is_id_shaped(text) || is_placeholder(text)) {
        found.extend(site.by_any_id(id).await?);
    }
    Ok(found)
}

/// The ids in these values, each with the kind that it refers to.
pub fn references<'a>(kind: Kind, values: impl IntoIterator<Item = &'a Fields>) -> Vec<(Kind, String)> {
    let held = |(path, value): (&String, &Value)| kind.field(path).map(|field| field.ty.references(value));
    values.into_iter().flatten().filter_map(held).flatten().collect()
}

/// What the fields that these values rest on hold, if there are any.
fn context_of(object: &Object, values: &Fields) -> Option<Fields> {
    let paths = values.keys().flat_map(|path| object.kind.rests_on(path));
    let context = paths.filter(|path| !values.contains_key(path)).map(|path| (path.clone(), object.get(&path)));
    Some(context.collect()).filter(|context: &Fields| !context.is_empty())
}

fn take_switches(kind: Kind, values: &mut Fields) -> Fields {
    let is_switch =
        |path: &str| kind.field(path).is_some_and(|field| field.switch.is_some() || field.own_route.is_some());
    let (switches, rest) = mem::take(values).into_iter().partition(|(path, _)| is_switch(path));
    *values = rest;
    switches
}

/// Values from a log have not been through a tool's argument checks.
fn check_writable(kind: Kind, values: &Fields) -> Result<()> {
    for (path, value) in values {
        if !kind.field(path).is_some_and(|field| field.writable) {
            refuse!("`{}` is not a field of a {} that can be set.", printable(path), kind.label());
        }
        if holds_marker(value) {
            refuse!(
                "this needs the {}'s secret `{path}`, which the log does not hold. Set it with a tool, or give it to \
                 unifi-replay with --secrets; `accept_loss` goes on without it. MCP_UNIFI_AUDIT_SEAL_SECRETS keeps \
                 future ones.",
                kind.label()
            );
        }
    }
    Ok(())
}
