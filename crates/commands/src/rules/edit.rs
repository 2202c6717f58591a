//! What a kind's rules are given to look at.

use model::{Fields, Object};
use serde_json::Value;

/// A caller's values on their way to becoming a change.
pub(super) struct Draft<'a> {
    /// The object, which is blank if it is new.
    pub subject: &'a Object,
    pub held: Option<&'a Object>,
    pub values: &'a mut Fields,
}

impl Draft<'_> {
    /// A value that the caller gave, unless it clears the field.
    pub fn given(&self, path: &str) -> Option<&Value> {
        self.values.get(path).filter(|value| !is_empty(value))
    }

    pub fn gives(&self, path: &str, value: impl Into<Value>) -> bool {
        self.values.get(path) == Some(&value.into())
    }

    /// The value that the field will have.
    pub fn get(&self, path: &str) -> Value {
        self.values.get(path).cloned().or_else(|| self.held.map(|held| held.get(path))).unwrap_or_default()
    }

    pub fn set(&mut self, path: &str, value: impl Into<Value>) {
        self.values.insert(path.into(), value.into());
    }

    /// Sets a field unless the caller has.
    pub fn imply(&mut self, path: &str, value: impl Into<Value>) {
        self.values.entry(path).or_insert_with(|| value.into());
    }

    /// Sets a field that would otherwise be empty.
    pub fn fill(&mut self, path: &str, value: impl Into<Value>) {
        if is_empty(&self.get(path)) {
            self.set(path, value);
        }
    }

    /// Keeps a flag in step with whether the fields that it enables are set.
    pub fn imply_switch(&mut self, flag: &str, paths: &[impl AsRef<str>]) {
        if paths.iter().any(|path| self.values.contains_key(path.as_ref())) {
            self.imply(flag, paths.iter().any(|path| !is_empty(&self.get(path.as_ref()))));
        }
    }
}

pub(crate) fn is_empty(value: &Value) -> bool {
    value.is_null() || *value == "" || value.as_array().is_some_and(Vec::is_empty)
}

/// An object before and after a create or update.
pub(super) struct Edit<'a> {
    pub before: Option<&'a Object>,
    pub after: &'a Object,
}

impl Edit<'_> {
    /// Checks look only at what changes, so that an old oddity does not block a rename.
    pub fn touches(&self, paths: &[&str]) -> bool {
        self.before.is_none_or(|before| paths.iter().any(|path| !before.has(path, self.after.get(path))))
    }

    pub fn is_set(&self, path: &str) -> bool {
        !is_empty(&self.after.get(path))
    }

    /// Whether anything changes but the name.
    pub fn has_effect(&self) -> bool {
        let Some(before) = self.before else { return true };
        let paths = before.fields().into_iter().chain(self.after.fields()).map(|(path, _)| path);
        paths.filter(|path| path != before.kind.spec().key).any(|path| self.touches(&[&path]))
    }
}
