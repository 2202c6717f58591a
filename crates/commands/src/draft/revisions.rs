//! A create that is previewed again revises the earlier one, in its place.
//!
//! ```text
//! previews   1 create VLAN Lab, id 40   2 create a WLAN on Lab   3 create VLAN Lab, id 41
//! planned    3                          2
//! ```
//!
//! If 3 cannot be planned in that place, because it builds on something that came after 1, it keeps its own.

use std::collections::HashMap;

use model::{Change, Identity, Kind, Op};

use super::Preview;
use crate::{Write, rules};

/// One command of one preview.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Part {
    pub preview: usize,
    pub member: Option<usize>,
}

/// The first object that a command would create, while no later one has renamed, moved or deleted it.
struct Made<'a> {
    id: &'a str,
    identity: Identity,
    tool: &'a str,
    composite: Option<&'a str>,
    by: Part,
}

#[derive(Default)]
pub(super) struct Revisions<'a> {
    living: HashMap<(Kind, &'a str), Vec<Made<'a>>>,
    /// For each part that was revised, the one that came next.
    next: HashMap<Part, Part>,
}

impl<'a> Revisions<'a> {
    pub fn among(previews: &'a [Preview]) -> Self {
        let mut this = Self::default();
        for (index, preview) in previews.iter().enumerate() {
            for member in preview.members() {
                this.follow(preview, Part { preview: index, member });
            }
        }
        this
    }

    /// The part that stands in the end where this one was.
    pub fn latest(&self, part: Part) -> Part {
        self.after(part).last().unwrap_or(part)
    }

    /// The part that revised this one, the one that revised that, and so on.
    pub fn after(&self, part: Part) -> impl Iterator<Item = Part> {
        std::iter::successors(Some(part), |part| self.next.get(part).copied()).skip(1)
    }

    /// The earlier part that a command would revise by creating this object, and the placeholder that it has there.
    pub fn revised_by(&self, (tool, write): (&str, &Write), wanted: &Identity) -> Option<(Part, &'a str)> {
        let composite = write.composite_name();
        let is_same = |made: &&Made| {
            // A name mostly leads to one address, so a second address for it is a correction.
            let is_readdressed = rules::is_address(wanted) && rules::are_rivals(&made.identity, wanted);
            // A composite chooses its policies' zones by itself, so for its objects the name is enough.
            let is_same_object = made.identity == *wanted || is_readdressed || composite.is_some();
            (made.tool, made.composite) == (tool, composite) && is_same_object && !self.next.contains_key(&made.by)
        };
        let namesakes = self.living.get(&(wanted.kind, wanted.key.as_str()))?;
        namesakes.iter().filter(is_same).max_by_key(|made| made.identity == *wanted).map(|made| (made.by, made.id))
    }

    fn follow(&mut self, preview: &'a Preview, part: Part) {
        let (tool, write) = preview.command(part.member);
        let mut is_first = true;
        for change in preview.changes_of(part.member) {
            let namesakes = (change.kind, change.key.as_str());
            if let Some(living) = self.living.get_mut(&namesakes) {
                living.retain(|made| !made.is_ended_by(change));
            }
            if !change.is_revisable() || write.restated().is_some() {
                continue;
            }

            let identity = Preview::identity_of(change);
            if let Some((earlier, _)) = self.revised_by((tool, write), &identity)
                && earlier.preview != part.preview
            {
                self.next.insert(earlier, part);
            }
            if std::mem::take(&mut is_first) {
                let made = Made { id: &change.id, identity, tool, composite: write.composite_name(), by: part };
                self.living.entry(namesakes).or_default().push(made);
            }
        }
    }
}

impl Made<'_> {
    /// Whether the change frees the object's name, as when a rule moves to another ruleset.
    fn is_ended_by(&self, change: &Change) -> bool {
        let moves = change.kind.spec().within.iter().any(|path| change.after.contains_key(*path));
        let frees_name = change.key_after() != change.key || (moves && !rules::is_address(&self.identity));
        change.id == self.id && (change.op == Op::Delete || (change.op == Op::Update && frees_name))
    }
}
