//! One step of a plan. Preview, policy, audit, read-back, rollback, undo and replay all work on this.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Action, Carried, Field, Kind, printable, replace_carried_ids, show};

/// Field values by flat path: `name`, `source.zone_id`, `port_overrides[5].poe_mode`. Null means unset.
pub type Fields = Map<String, Value>;

/// The portable identity of each id that a plan or record mentions.
pub type Identities = BTreeMap<String, Identity>;

/// The step of a composite that makes the address group of a legacy rule.
pub const GROUP_STEP: &str = "group";

/// The index of the command that a step belongs to, if it is a batch's.
pub fn member_of(step: &str) -> Option<usize> {
    let number: usize = step.strip_prefix('#')?.split('.').next()?.parse().ok()?;
    Some(number.wrapping_sub(1))
}

/// A name that a call gave, and the object that it found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pin {
    /// The index of the batch's command that gave it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub member: Option<usize>,
    pub kind: Kind,
    pub name: String,
    pub id: String,
}

/// By id, the paths that a call asked for and found already so.
pub type Kept = BTreeMap<String, BTreeSet<String>>;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Op {
    Create,
    Update,
    Delete,
    Action,
}

/// What became of one change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum StepResult {
    Applied,
    /// Stored, but not as asked: `after` holds what stands, and `asked` what was wanted.
    Partial,
    Failed,
    Unknown,
    RolledBack,
    NotSent,
}

/// What an object is known by on any controller.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub kind: Kind,
    /// The MAC or name.
    pub key: String,
    /// The controller's own label for a built-in object, which outlasts a rename.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub builtin: Option<String>,
    /// Fields that tell objects of one name apart: those that always do, such as a rule's ruleset, and any in which
    /// it differs from a namesake. They may hold ids.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub within: Fields,
}

impl Identity {
    /// Swaps the ids in `within`.
    pub fn replace_ids(&mut self, ids: &HashMap<String, String>) {
        self.within.values_mut().for_each(|value| replace_ids(value, ids));
    }

    /// Takes into `within` whichever of its fields these values set.
    pub fn follow(&mut self, values: &Fields) {
        for (path, held) in &mut self.within {
            if let Some(value) = values.get(path) {
                held.clone_from(value);
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub op: Op,
    pub kind: Kind,
    /// A create holds a placeholder until the controller has given an id.
    pub id: String,
    /// The natural key before the change.
    pub key: String,
    /// What people call the object, where the key is a MAC.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub action: Option<Action>,
    /// The step of a composite or batch that this belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// An update's old values, or every set field of a deleted object.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub before: Fields,
    /// An update's new values, every field of a create, or an action's parameters.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub after: Fields,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub asked: Fields,
    /// Fields that the change leaves alone, by which undo tells a later edit: those that the controller filled in for
    /// a new object, or those that an update's fields rest on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<Fields>,
    /// The paths in `after` that the call did not ask for: defaults, and what the planner worked out from the rest.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub derived: BTreeSet<String>,
    /// Other kinds that the controller updates along with this. The planner works them out each time, for the gates.
    #[serde(skip)]
    pub side_effects: Vec<Kind>,
    #[serde(default, skip_serializing_if = "Carried::is_empty")]
    pub carried: Carried,
    /// For a create that puts a deleted object back: the id that it had.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub restores: Option<String>,
    /// For a delete that was rolled back: the id with which the object came back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub restored_as: Option<String>,
    /// Absent in previews and intents.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<StepResult>,
}

impl Change {
    /// A change with no values yet.
    pub fn new(op: Op, kind: Kind, id: impl Into<String>, key: impl Into<String>) -> Self {
        let (before, after, asked) = Default::default();
        let (id, key) = (id.into(), key.into());
        Self {
            op,
            kind,
            id,
            key,
            name: None,
            action: None,
            step: None,
            before,
            after,
            asked,
            context: None,
            derived: BTreeSet::new(),
            side_effects: Vec::new(),
            carried: Carried::default(),
            restores: None,
            restored_as: None,
            result: None,
        }
    }

    /// Whether this is the create of a composite's step of this name, in a batch or not.
    pub fn creates_step(&self, name: &str) -> bool {
        self.op == Op::Create && self.step.as_deref().and_then(|step| step.rsplit('.').next()) == Some(name)
    }

    /// The index of the batch's command that this belongs to, if it is a batch's.
    pub fn member(&self) -> Option<usize> {
        member_of(self.step.as_deref()?)
    }

    /// Whether this is a create that a later one of the same name revises. A client's first setting is no create to its
    /// caller, and several composites may share one address group.
    pub fn is_revisable(&self) -> bool {
        self.op == Op::Create
            && self.kind.spec().lifecycle == crate::Lifecycle::Managed
            && !self.creates_step(GROUP_STEP)
    }

    /// Whether the call asked for none of this, and it only has to come along with another change.
    pub fn is_derived(&self) -> bool {
        !self.after.is_empty() && self.after.keys().all(|path| self.derived.contains(path))
    }

    /// The old and the new id, if this change put a deleted object back, or was a delete that was rolled back.
    pub fn succession(&self) -> Option<(String, String)> {
        match (&self.restores, &self.restored_as) {
            (_, Some(new)) => Some((self.id.clone(), new.clone())),
            (Some(old), None) if self.stands() => Some((old.clone(), self.id.clone())),
            _ => None,
        }
    }

    /// Whether the controller is known to hold this change.
    pub fn stands(&self) -> bool {
        matches!(self.result, Some(StepResult::Applied | StepResult::Partial))
    }

    /// Whether this changes nothing, and is there so that its inverse puts a deleted policy back in its place.
    pub fn only_marks_place(&self) -> bool {
        self.kind == Kind::FirewallPolicyOrder && self.before == self.after
    }

    /// Whether this writes carried members, and no field.
    pub fn only_carries(&self) -> bool {
        self.op == Op::Update && self.after.is_empty() && !self.carried.is_empty()
    }

    /// Whether this unlocks a door, for a moment or by a rule. Undo never makes such a change, and replay only if asked.
    pub fn opens_door(&self) -> bool {
        let opens = |(path, value): (&String, &Value)| match path.as_str() {
            "type" => *value == "keep_unlock" || *value == "custom",
            "unlocked_by_schedule" => *value == true,
            _ => !value.is_null(),
        };
        self.action == Some(Action::Unlock) || (self.kind == Kind::DoorLockRule && self.after.iter().any(opens))
    }

    pub fn field(&self, path: &str) -> Option<&'static Field> {
        self.kind.field_of(&self.key, path)
    }

    /// Whether this turns a field's switch to `auto`, after which the controller decides what the field holds.
    pub fn hands_back(&self, path: &str) -> bool {
        let switch = self.field(path).and_then(|field| field.auto);
        switch.and_then(|switch| self.after.get(switch)).is_some_and(|value| value != "manual")
    }

    /// Whether a secret is replaced or removed, which the inverse would need.
    pub fn loses_secret(&self) -> bool {
        self.before.iter().any(|(path, value)| self.kind.hidden(path, value.clone()) != *value)
    }

    /// The natural key once the change is made.
    pub fn key_after(&self) -> &str {
        self.after.get(self.kind.spec().key).and_then(Value::as_str).unwrap_or(&self.key)
    }

    /// The change that takes this one back. An action has none.
    pub fn inverse(&self) -> Option<Self> {
        let op = match self.op {
            Op::Create => Op::Delete,
            Op::Update => Op::Update,
            Op::Delete => Op::Create,
            Op::Action => return None,
        };
        let name =
            self.name.as_deref().map(|name| self.after.get("name").and_then(Value::as_str).unwrap_or(name).into());
        let (before, after, step) = (self.after.clone(), self.before.clone(), self.step.clone());
        let (context, carried) = (self.context.clone(), self.carried.inverse());
        let restores = (op == Op::Create).then(|| self.id.clone());
        let blank = Self::new(op, self.kind, &self.id, self.key_after());
        Some(Self { name, step, before, after, context, carried, restores, ..blank })
    }

    /// Swaps ids, the change's own and those in its values.
    pub fn replace_ids(&mut self, ids: &HashMap<String, String>) {
        if let Some(id) = ids.get(&self.id) {
            self.id.clone_from(id);
        }
        for values in [&mut self.before, &mut self.after] {
            values.values_mut().for_each(|value| replace_ids(value, ids));
        }
        replace_carried_ids(&mut self.carried.before, ids);
        replace_carried_ids(&mut self.carried.after, ids);
    }

    /// The change as a tool's answer gives it.
    pub fn without_carried(&self) -> Self {
        Self { carried: Carried::default(), ..self.clone() }
    }

    /// The object, as in `device 'Attic AP'`.
    pub fn subject(&self) -> String {
        self.kind.subject(self.name.as_deref().unwrap_or(&self.key))
    }

    /// The change in a few words, as in `update device 'AP 3'`.
    pub fn headline(&self) -> String {
        match self.action {
            Some(action) => format!("{} {}", action.verb(), self.subject()),
            None => format!("{} {}", self.op, self.subject()),
        }
    }

    /// Each field in words, as in `name: 'AP 3' → 'Attic AP'`, with secrets hidden and known ids shown as names.
    /// A create leaves out its name, which the headline has, and its defaults.
    pub fn details(&self, identities: &Identities) -> Vec<String> {
        if self.only_carries() {
            return vec!["members that no field describes".into()];
        }
        let shown = |path: &str, value: &Value| {
            let mut value = value.clone();
            if let Some(field) = self.kind.field(path) {
                field.ty.hide_secrets(&mut value);
                field.ty.visit_references(&mut value, &mut |_, id| {
                    if let Some(identity) = identities.get(id) {
                        id.clone_from(&identity.key);
                    }
                });
            }
            show(&value)
        };
        let line = |(path, after): (&String, &Value)| match self.before.get(path) {
            Some(before) => format!("{}: {} → {}", printable(path), shown(path, before), shown(path, after)),
            None => format!("{}: {}", printable(path), shown(path, after)),
        };
        let is_noise = |path: &str, value: &Value| {
            let is_default =
                |field: &Field| field.is_unset(value) || (!field.brief && field.initial().as_ref() == Some(value));
            self.op == Op::Create
                && self.kind.field(path).is_some_and(|field| path == self.kind.spec().key || is_default(field))
        };
        self.after.iter().filter(|(path, value)| !is_noise(path, value)).map(line).collect()
    }
}

const PLACEHOLDER_START: &str = "<dry-run-";

/// The id of an object that a preview would create.
pub fn placeholder(label: &str) -> String {
    format!("{PLACEHOLDER_START}{label}>")
}

pub fn is_placeholder(id: &str) -> bool {
    id.starts_with(PLACEHOLDER_START)
}

/// Whether an id is a placeholder or is made from one, as a policy order's is from its zones' ids.
pub fn holds_placeholder(id: &str) -> bool {
    id.contains(PLACEHOLDER_START)
}

/// The identities under other ids.
pub fn with_ids(refs: Identities, ids: &HashMap<String, String>) -> Identities {
    let swap = |(id, mut identity): (String, Identity)| {
        identity.replace_ids(ids);
        (ids.get(&id).cloned().unwrap_or(id), identity)
    };
    refs.into_iter().map(swap).collect()
}

/// Swaps every string in `value` that is one of the ids.
pub fn replace_ids(value: &mut Value, ids: &HashMap<String, String>) {
    match value {
        Value::String(text) => {
            if let Some(id) = ids.get(text) {
                text.clone_from(id);
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| replace_ids(item, ids)),
        Value::Object(members) => members.values_mut().for_each(|member| replace_ids(member, ids)),
        _ => {}
    }
}
