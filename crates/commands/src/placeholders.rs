//! Ids for objects that are only planned, such as `<dry-run-network-id>`.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use model::{Kind, lock, placeholder};

/// Beyond this many names, a create that is previewed again may get a new placeholder.
const REMEMBERED: usize = 10_000;

#[derive(Default)]
struct Issued {
    counts: HashMap<Kind, usize>,
    by_name: HashMap<(Kind, String), String>,
}

/// Plans that can see each other's objects share one of these, so that no two objects get the same id.
#[derive(Clone, Default)]
pub struct Placeholders(Arc<Mutex<Issued>>);

impl Placeholders {
    /// The one that an object of this name last got. A create that is previewed again keeps it.
    pub(crate) fn last_given(&self, kind: Kind, key: &str) -> Option<String> {
        lock(&self.0).by_name.get(&(kind, key.into())).cloned()
    }

    pub(crate) fn issue(&self, kind: Kind, key: &str) -> String {
        let Issued { counts, by_name } = &mut *lock(&self.0);
        let label = kind.to_string().replace('_', "-");
        let id = match *counts.entry(kind).and_modify(|count| *count += 1).or_insert(1) {
            1 => placeholder(&format!("{label}-id")),
            count => placeholder(&format!("{label}-{count}-id")),
        };

        if by_name.len() >= REMEMBERED {
            by_name.clear();
        }
        by_name.insert((kind, key.into()), id.clone());
        id
    }
}
