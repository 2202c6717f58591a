//! What the records of each release say about an object.

use std::{collections::HashSet, sync::LazyLock};

use crate::{Kind, split_keyed};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Coverage {
    /// Release 0.1.0 recorded some fields of each kind. Any other is unknown in its records, not unset.
    Partial,
    /// Every field and every carried member: what a record of a whole object leaves out was not set.
    #[default]
    Whole,
}

static RECORDED_BY_0_1_0: LazyLock<HashSet<(Kind, &str)>> = LazyLock::new(|| {
    let lines = include_str!("../fields/format-1.txt").lines().filter_map(|line| line.split_once(": "));
    let by_kind = lines.filter_map(|(kind, names)| Some((kind.parse().ok()?, names)));
    by_kind.flat_map(|(kind, names)| names.split(' ').map(move |name| (kind, name))).collect()
});

impl Coverage {
    /// Whether a record that leaves this field out says that it was not set.
    pub fn speaks_for(self, kind: Kind, path: &str) -> bool {
        if self == Self::Whole {
            return true;
        }
        let pattern = split_keyed(path).map_or(path.into(), |(array, _, member)| format!("{array}[].{member}"));
        RECORDED_BY_0_1_0.contains(&(kind, pattern.as_str()))
    }
}
