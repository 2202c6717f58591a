//! A plan in words, as a preview, an approval prompt and `unifi-replay` all show it.
//!
//! ```text
//! ~ device 'Core Switch' (02:00:00:00:00:02)
//!     turn off port 3 (Printer)
//!     warning: Port 3 is in use, and what is on it loses its connection.
//! + firewall zone 'Lab'
//!     move network 'Servers' into this zone
//!
//! As a result:
//! ~ firewall zone 'DMZ'
//!     move network 'Servers' out of this zone
//!
//! Plan: 1 to create, 2 to change, 0 to delete.
//! ```
//!
//! [`Plan::describe`] puts each change into words, with no ids and no secrets. An [`Outline`] then groups the changes
//! of any number of calls by object. Neither reads from a controller.

mod fields;
mod kinds;
mod notes;
mod outline;

use audit::Scrubber;
use model::{Kind, Op, printable};
pub use notes::Notes;
pub use outline::{Line, Outline, Role, Totals};

use self::fields::Describer;
use crate::{Plan, Step};

/// One change in words. All of its text is free of secrets and safe to print.
#[derive(Clone, Debug)]
pub struct Description {
    op: Op,
    kind: Kind,
    id: String,
    /// The object as a warning would name it, as in `device 'Attic AP'`.
    subject: String,
    /// The subject, with what tells it from others of its name.
    title: String,
    /// For a one-off action, what it does and to what.
    action: Option<String>,
    /// The effects that the call asked for.
    asked: Vec<String>,
    /// The effects that come along with those.
    derived: Vec<String>,
    /// Whether the whole change only comes along with another.
    is_derived: bool,
    /// The call's warnings that are known to be about this object.
    warnings: Vec<String>,
}

impl Description {
    /// Every effect, on one line.
    pub(crate) fn effects(&self) -> String {
        [self.asked.as_slice(), &self.derived].concat().join(", ")
    }
}

impl Plan {
    /// Each change in words, apart from those that change nothing.
    pub fn describe(&self) -> Vec<Description> {
        if let Some(descriptions) = &self.words.descriptions {
            return descriptions.clone();
        }

        let mut scrubber = Scrubber::default();
        for change in self.changes() {
            scrubber.learn_change(change, &self.refs);
        }

        let steps = || self.steps.iter().filter(|step| !step.change.only_marks_place());
        // A move to the Internal zone is written only as leaving another zone, and that is then the point of the call.
        let has_asked = steps().any(|step| !step.change.is_derived());
        steps().map(|step| self.describe_step(step, has_asked && step.change.is_derived(), &scrubber)).collect()
    }

    /// Lets go of the objects that the steps start from, and keeps the words that need them, such as ports' names.
    pub fn drop_bases(&mut self) {
        self.words.descriptions = Some(self.describe());
        self.steps.iter_mut().for_each(|step| step.base = None);
    }

    fn describe_step(&self, step: &Step, is_derived: bool, scrubber: &Scrubber) -> Description {
        let change = &step.change;
        let mut describer = Describer::new(step, &self.refs, scrubber);
        kinds::describe(&mut describer);
        describer.describe_the_rest();

        // A secret may also stand in a name or a note.
        let clean = |text: String| printable(&scrubber.scrub_text(&text)).into_owned();
        let title = clean(describer.title());
        Description {
            op: change.op,
            kind: change.kind,
            id: change.id.clone(),
            subject: clean(change.subject()),
            action: change.action.map(|action| clean(format!("{} {title}", describer.verb(action)))),
            title,
            asked: describer.asked.into_iter().map(clean).collect(),
            derived: describer.derived.into_iter().map(clean).collect(),
            is_derived,
            warnings: self.words.warnings_about(change),
        }
    }

    /// The whole plan as plain text. Objects beyond `most_objects` are only counted.
    pub fn text(&self, most_objects: usize) -> String {
        let descriptions = self.describe();
        let mut outline = Outline::default();
        outline.add(&descriptions, &self.warnings, None);

        let mut lines: Vec<_> = outline.lines(most_objects).into_iter().map(|line| line.text).collect();
        lines.extend([String::new(), format!("Plan: {}.", outline.totals())]);
        lines.join("\n")
    }
}
