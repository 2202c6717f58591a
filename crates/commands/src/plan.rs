//! A plan: the ordered changes of one write, and how they read in a preview.

use std::{collections::HashMap, sync::Arc};

use audit::{Fingerprinter, LogError, Scrubber};
use model::{Change, Fields, Identities, Kept, Object, Op, Pin, replace_ids};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use crate::{planner::references, wording::Notes};

#[derive(Clone, Debug)]
pub struct Step {
    pub change: Change,
    /// The object before the change, with the fields that we do not model. A create has none.
    pub base: Option<Arc<Object>>,
    /// What still refers to an object that is to be deleted.
    pub referred_by: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    pub warnings: Vec<String>,
    pub words: Notes,
    /// The identity of every id in the changes.
    pub refs: Identities,
    /// The objects that were already as asked.
    pub unchanged: Vec<String>,
    pub kept: Kept,
    /// The objects that the call's names found.
    pub pins: Vec<Pin>,
}

impl Plan {
    /// A plan that was made elsewhere, for its digest and its record.
    pub fn of(changes: Vec<Change>, refs: Identities) -> Self {
        let steps = changes.into_iter().map(|change| Step { change, base: None, referred_by: Vec::new() }).collect();
        Self { steps, refs, ..Self::default() }
    }

    /// Takes in a plan that follows this one.
    pub fn absorb(&mut self, later: Self) {
        for (id, identity) in later.refs {
            self.refs.entry(id).or_insert(identity);
        }
        self.steps.extend(later.steps);
        self.warnings.extend(later.warnings);
        self.unchanged.extend(later.unchanged);
        self.kept.extend(later.kept);
        self.pins.extend(later.pins);
    }

    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.steps.iter().map(|step| &step.change)
    }

    /// The changes in a sentence, starting with a verb in its plain form.
    pub fn summary(&self) -> String {
        const SHOWN: usize = 6;
        let describe = |change: &Change| match change.op {
            Op::Update
                if self.steps.len() == 1
                    && let [description] = &self.describe()[..] =>
            {
                format!("{} ({})", change.headline(), description.effects())
            }
            _ => change.headline(),
        };
        let mut parts: Vec<_> = self.changes().take(SHOWN).map(describe).collect();
        if self.steps.len() > SHOWN {
            parts.push(format!("and {} more", self.steps.len() - SHOWN));
        }
        parts.join(", ")
    }

    /// The same for a preview and its apply, unless what would be done has changed.
    ///
    /// Ids give way to names, since a preview holds placeholders where the apply has real ids. The digest goes into the
    /// log, so that of a plan with a secret is keyed: otherwise a reader could test guesses against it.
    pub fn digest(&self, target: &str, fingerprinter: &Fingerprinter) -> Result<String, LogError> {
        let names: HashMap<_, _> = self.refs.iter().map(|(id, identity)| (id.clone(), identity.key.clone())).collect();
        let mut text = target.to_owned();
        for change in self.changes() {
            let within = self.refs.get(&change.id).map(|identity| &identity.within);
            let mut portable =
                json!([change.op, change.kind, change.key, within, change.action, change.before, change.after]);
            replace_ids(&mut portable, &names);
            text.push_str(&portable.to_string());
        }

        let hash = if self.changes().any(holds_secret) {
            fingerprinter.hash_plan(&text)?
        } else {
            Sha256::digest(text).into()
        };
        Ok(hex::encode(&hash[..8]))
    }

    /// A different label for each step: its name in a composite, else its kind.
    pub fn labels(&self) -> Vec<String> {
        let mut seen = HashMap::new();
        let label = |change: &Change| {
            let step = change.step.clone().filter(|_| !change.only_marks_place());
            let name = step.unwrap_or_else(|| change.kind.to_string());
            match *seen.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
                1 => name,
                count => format!("{name}_{count}"),
            }
        };
        self.changes().map(label).collect()
    }

    /// What the ids in the changes' values stand for, if there are any.
    pub fn names(&self) -> Option<Value> {
        let ids = self.changes().flat_map(|change| references(change.kind, [&change.before, &change.after]));
        let names: Map<_, _> = ids.filter_map(|(_, id)| self.refs.get(&id).map(|one| (id, json!(one.key)))).collect();
        (!names.is_empty()).then(|| names.into())
    }

    /// The `would_create`, `would_update`, `would_delete` and `would_run` of a preview.
    pub fn would(&self) -> Map<String, Value> {
        let labelled: Vec<_> = self.labels().into_iter().zip(&self.steps).collect();
        let verbs = [(Op::Create, "create"), (Op::Update, "update"), (Op::Delete, "delete"), (Op::Action, "run")];
        let group = |(op, verb): (Op, &str)| {
            let steps: Vec<_> = labelled.iter().filter(|(_, step)| step.change.op == op).collect();
            let shown = match steps[..] {
                [] => return None,
                [(_, step)] if step.change.step.is_none() => step.preview(),
                _ => Value::Object(steps.iter().map(|(label, step)| (label.clone(), step.preview())).collect()),
            };
            Some((format!("would_{verb}"), shown))
        };
        verbs.into_iter().filter_map(group).collect()
    }
}

impl Step {
    fn preview(&self) -> Value {
        let change = &self.change;
        let (before, after) = (shown(change, &change.before), shown(change, &change.after));
        let mut entry = Map::from_iter([("kind".into(), json!(change.kind)), ("id".into(), json!(change.id))]);
        if change.op != Op::Create {
            entry.insert("key".into(), json!(change.key));
            entry.extend(change.name.as_ref().map(|name| ("name".into(), json!(name))));
        }
        match change.op {
            Op::Create => entry.extend(after),
            Op::Update => entry.extend([("before".into(), before.into()), ("after".into(), after.into())]),
            Op::Delete => {
                entry.extend([("before".into(), before.into()), ("referred_by".into(), json!(self.referred_by))])
            }
            Op::Action => entry.extend([("action".into(), json!(change.action)), ("parameters".into(), after.into())]),
        }
        entry.into()
    }
}

/// Whether any of a change's values is secret, by its type, its name or its form.
fn holds_secret(change: &Change) -> bool {
    let mut hidden = json!([change.key, shown(change, &change.before), shown(change, &change.after)]);
    Scrubber::default().scrub(&mut hidden);
    hidden != json!([change.key, change.before, change.after])
}

/// The values with their secrets hidden.
fn shown(change: &Change, values: &Fields) -> Fields {
    values.iter().map(|(path, value)| (path.clone(), change.kind.hidden(path, value.clone()))).collect()
}
