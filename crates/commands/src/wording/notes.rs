//! What a plan must remember in order to be put into words later.

use std::collections::HashMap;

use model::{Change, Kind, Object, Op};

use super::Description;

#[derive(Clone, Debug, Default)]
pub struct Notes {
    /// The warnings that have no object yet, with repeats.
    loose_warnings: Vec<String>,
    /// By kind and id. An object that is being created has no id yet, and goes by its key.
    warnings: HashMap<(Kind, String), Vec<String>>,
    /// The words, once the objects that they are made from have been dropped.
    pub(super) descriptions: Option<Vec<Description>>,
}

impl Notes {
    pub(crate) fn note_warning(&mut self, warning: &str) {
        self.loose_warnings.push(warning.to_owned());
    }

    pub(crate) fn warning_count(&self) -> usize {
        self.loose_warnings.len()
    }

    /// Gives an object the warnings that were noted while it was checked, which are all but the `earlier` ones.
    pub(crate) fn attach_warnings(&mut self, earlier: usize, before: Option<&Object>, after: Option<&Object>) {
        let object = match (before, after) {
            (Some(held), _) => (held.kind, held.id.clone()),
            (None, Some(new)) => (new.kind, new.key.clone()),
            (None, None) => return,
        };
        if self.loose_warnings.len() > earlier {
            self.warnings.entry(object).or_default().extend(self.loose_warnings.drain(earlier..));
        }
    }

    pub(super) fn warnings_about(&self, change: &Change) -> Vec<String> {
        let handle = if change.op == Op::Create { &change.key } else { &change.id };
        self.warnings.get(&(change.kind, handle.clone())).cloned().unwrap_or_default()
    }
}
