//! A create that is previewed again revises the earlier one, in its place.
//!
//! ```text
//! previews   1 create VLAN Lab, id 40   2 create a WLAN on Lab   3 create VLAN Lab, id 41
//! planned    3                          2
//! ```
//!
//! If 3 cannot be planned in that place, because it builds on something that came after 1, it keeps its own.

use std::collections::HashMap;

use model::{Identity, Kind, Op};

use super::Preview;
use crate::rules;

/// One command of one preview.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Part {
    pub preview: usize,
    pub member: Option<usize>,
}

/// An object that a preview would create, and that no later one has renamed or deleted.
struct Made<'a> {
    id: &'a str,
    identity: Identity,
    tool: &'a str,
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
        std::iter::successors(Some(part), |part| self.next.get(part).copied()).last().unwrap_or(part)
    }

    /// The earlier part that a tool would revise by creating this object, and the placeholder that it has there.
    pub fn revised_by(&self, tool: &str, wanted: &Identity) -> Option<(Part, &'a str)> {
        let is_same = |made: &&Made| {
            // A name mostly leads to one address, so a second address for it is a correction.
            let is_readdressed = rules::is_address(wanted) && rules::are_rivals(&made.identity, wanted);
            made.tool == tool && !self.next.contains_key(&made.by) && (made.identity == *wanted || is_readdressed)
        };
        let namesakes = self.living.get(&(wanted.kind, wanted.key.as_str()))?;
        namesakes.iter().filter(is_same).max_by_key(|made| made.identity == *wanted).map(|made| (made.by, made.id))
    }

    fn follow(&mut self, preview: &'a Preview, part: Part) {
        let (tool, write) = preview.command(part.member);
        for change in preview.changes_of(part.member) {
            let namesakes = (change.kind, change.key.as_str());
            if change.op == Op::Delete || (change.op == Op::Update && change.key_after() != change.key) {
                self.living.entry(namesakes).or_default().retain(|made| made.id != change.id);
            }
            if !change.is_revisable() || write.restated().is_some() {
                continue;
            }

            let identity = Preview::identity_of(change);
            if let Some((earlier, _)) = self.revised_by(tool, &identity)
                && earlier.preview != part.preview
            {
                self.next.insert(earlier, part);
            }
            self.living.entry(namesakes).or_default().push(Made { id: &change.id, identity, tool, by: part });
        }
    }
}
