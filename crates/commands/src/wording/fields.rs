//! Words for the fields of any kind: values by name, list members, defaults and parameters.

use std::collections::HashSet;

use audit::Scrubber;
use model::{Action, Change, Identities, Object, Op, Ty, plural, show};
use serde_json::{Value, json};

use super::kinds;
use crate::{Step, rules::is_empty};

/// Works through one change. Its kind speaks first, and whatever fields that leaves are described plainly, so that no
/// part of a change goes unsaid.
pub(super) struct Describer<'a> {
    pub change: &'a Change,
    pub base: Option<&'a Object>,
    refs: &'a Identities,
    scrubber: &'a Scrubber,
    /// The paths that some line already stands for.
    covered: HashSet<String>,
    /// Words for an action, where the kind has better ones than the action's own.
    verb: Option<String>,
    pub asked: Vec<String>,
    pub derived: Vec<String>,
}

impl<'a> Describer<'a> {
    pub fn new(step: &'a Step, refs: &'a Identities, scrubber: &'a Scrubber) -> Self {
        Self {
            change: &step.change,
            base: step.base.as_deref(),
            refs,
            scrubber,
            covered: HashSet::new(),
            verb: None,
            asked: Vec::new(),
            derived: Vec::new(),
        }
    }

    /// Whether the change sets this path, and no line has said so yet.
    pub fn is_pending(&self, path: &str) -> bool {
        self.change.after.contains_key(path) && !self.covered.contains(path)
    }

    pub fn before(&self, path: &str) -> Value {
        match self.change.before.get(path) {
            Some(value) => value.clone(),
            None => self.base.map_or_default(|base| base.get(path)),
        }
    }

    pub fn after(&self, path: &str) -> Value {
        self.change.after.get(path).cloned().unwrap_or_else(|| self.before(path))
    }

    /// Adds a line that stands for these paths. It counts as derived if the call asked for none of them.
    pub fn say(&mut self, paths: &[impl AsRef<str>], line: String) {
        let change = self.change;
        let mut set = paths.iter().map(AsRef::as_ref).filter(|path| change.after.contains_key(*path));
        if change.is_derived() || set.any(|path| !change.derived.contains(path)) {
            self.asked.push(line);
        } else {
            self.derived.push(line);
        }
        paths.iter().for_each(|path| self.cover(path.as_ref()));
    }

    /// Notes that a path needs no line of its own.
    pub fn cover(&mut self, path: &str) {
        self.covered.insert(path.to_owned());
    }

    pub fn set_verb(&mut self, verb: String) {
        self.verb = Some(verb);
    }

    pub fn verb(&self, action: Action) -> &str {
        self.verb.as_deref().unwrap_or(action.verb())
    }

    /// A field's value with its secrets hidden and names in place of its ids.
    fn presentable(&self, path: &str, value: Value) -> Value {
        // The scrubber judges a value by the names above it, so it gets them as an answer would hold them.
        let kind = self.change.kind;
        let mut answer = json!({"kind": kind, "after": {path: kind.hidden(path, value)}});
        self.scrubber.scrub(&mut answer);

        let mut value = answer["after"][path].take();
        name_ids(&mut value, self.refs);
        value
    }

    /// A field's value as it reads in a line.
    pub fn show(&self, path: &str, value: Value) -> String {
        match self.presentable(path, value) {
            Value::Array(items) if items.is_empty() => "(none)".into(),
            Value::Array(items) => items.iter().map(show).collect::<Vec<_>>().join(", "),
            value => show(&value),
        }
    }

    /// A field's old and new values, as in `'a' → 'b'`.
    pub fn transition(&self, path: &str) -> String {
        format!("{} → {}", self.show(path, self.before(path)), self.show(path, self.after(path)))
    }

    /// The members that a list gains, and those that it loses.
    pub fn added_and_removed(&self, path: &str) -> (Vec<Value>, Vec<Value>) {
        let (before, after) = (self.before(path), self.after(path));
        (missing_from(&before, &after), missing_from(&after, &before))
    }

    /// The object, with its MAC or whatever else tells it from others of its name.
    pub fn title(&self) -> String {
        let change = self.change;
        if change.kind.is_keyed_by_mac() && change.name.is_some() {
            return format!("{} ({})", change.subject(), change.key);
        }

        // A create lists these values anyway, and a name that is not the key is made from them.
        let within = self.refs.get(&change.id).map(|identity| &identity.within);
        let Some(within) = within.filter(|_| change.op != Op::Create && change.name.is_none()) else {
            return change.subject();
        };
        let (mut usual, mut parts) = (Vec::new(), Vec::new());
        for (path, value) in within.iter().filter(|(_, value)| !value.is_null()) {
            match self.presentable(path, value.clone()) {
                Value::String(text) if change.kind.spec().within.contains(&path.as_str()) => usual.push(text),
                value => parts.push(format!("{path} {}", show(&value))),
            }
        }
        if !usual.is_empty() {
            parts.insert(0, usual.join(kinds::separator(change.kind)));
        }
        if parts.is_empty() { change.subject() } else { format!("{} ({})", change.subject(), parts.join(", ")) }
    }

    pub fn describe_the_rest(&mut self) {
        let change = self.change;
        let paths: Vec<_> = change.after.keys().map(String::as_str).filter(|path| self.is_pending(path)).collect();
        match change.op {
            Op::Create => self.describe_new_values(&paths),
            Op::Update => paths.into_iter().for_each(|path| self.describe_update(path, &format!("{path}:"))),
            Op::Action => paths.into_iter().for_each(|path| self.describe_parameter(path)),
            Op::Delete => {}
        }
    }

    /// Says how one field changes, after `label`.
    pub fn describe_update(&mut self, path: &str, label: &str) {
        let is_list = self.change.field(path).is_some_and(|field| matches!(field.ty, Ty::List(_)));
        let (added, removed) = if is_list { self.added_and_removed(path) } else { Default::default() };
        if added.is_empty() && removed.is_empty() {
            return self.say(&[path], format!("{label} {}", self.transition(path)));
        }

        for (verb, members) in [("add", added), ("remove", removed)] {
            if !members.is_empty() {
                self.say(&[path], format!("{label} {verb} {}", self.show(path, members.into())));
            }
        }
    }

    fn describe_parameter(&mut self, path: &str) {
        let parameters = self.change.action.map_or(&[][..], Action::parameters);
        let name = parameters.iter().find(|field| field.source == path).map_or(path, |field| field.name);
        self.say(&[path], format!("{name}: {}", self.show(path, self.after(path))));
    }

    /// Gives each value that was asked for a line, and all the defaults one between them.
    fn describe_new_values(&mut self, paths: &[&str]) {
        let change = self.change;
        let (mut defaults, mut unlisted) = (Vec::new(), 0);

        for &path in paths.iter().filter(|path| **path != change.kind.spec().key) {
            let (field, value) = (change.field(path), self.after(path));
            let is_usual = field.is_some_and(|field| match field.initial() {
                Some(initial) => field.same(&initial, &value),
                None => field.is_unset(&value),
            });
            let is_brief = field.is_some_and(|field| field.brief);
            let is_implied = field.is_some_and(|field| field.implied || field.derived);

            // An undo or a restore does not say what was asked for, so its usual values pass for defaults.
            let is_default = if change.derived.is_empty() { is_usual } else { change.derived.contains(path) };
            if !is_default {
                self.asked.push(format!("{path}: {}", self.show(path, value)));
            } else if (is_brief || !is_usual) && !is_implied && !is_empty(&value) {
                defaults.push(format!("{path} {}", self.show(path, value)));
            } else {
                unlisted += 1;
            }
        }

        if unlisted > 0 {
            defaults.push(plural(unlisted, if defaults.is_empty() { "default" } else { "other default" }));
        }
        if !defaults.is_empty() {
            self.derived.push(defaults.join(", "));
        }
    }
}

/// The members of `list` that `other` lacks.
fn missing_from(other: &Value, list: &Value) -> Vec<Value> {
    let known: HashSet<_> = other.as_array().into_iter().flatten().collect();
    list.as_array().into_iter().flatten().filter(|member| !known.contains(member)).cloned().collect()
}

fn name_ids(value: &mut Value, refs: &Identities) {
    match value {
        Value::String(text) if let Some(identity) = refs.get(text) => text.clone_from(&identity.key),
        Value::Array(items) => items.iter_mut().for_each(|item| name_ids(item, refs)),
        Value::Object(members) => members.values_mut().for_each(|member| name_ids(member, refs)),
        _ => {}
    }
}
