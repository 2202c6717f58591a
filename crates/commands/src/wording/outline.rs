//! Groups described changes by object, and counts them.

use std::{
    collections::{HashMap, HashSet},
    fmt,
    iter::Sum,
};

use model::{Kind, Op, plural, printable};

use super::Description;

const INDENT: &str = "    ";

/// The changes of any number of calls, by object, in the order in which each object first changes.
#[derive(Default)]
pub struct Outline<'a> {
    groups: Vec<Group<'a>>,
    positions: HashMap<(Kind, &'a str), usize>,
    /// The warnings that concern no one object, each with where its call is from.
    warnings: Vec<(&'a str, Option<&'a str>)>,
    /// Each warning so far, with the position of its object, so that none is repeated in one place.
    seen_warnings: HashSet<(Option<usize>, &'a str)>,
}

#[derive(Default)]
struct Group<'a> {
    /// Each with where its call is from.
    changes: Vec<(&'a Description, Option<&'a str>)>,
    warnings: Vec<&'a str>,
}

/// One line of an outline, indented and safe to print.
pub struct Line<'a> {
    pub text: String,
    pub role: Role,
    /// Where the call is from, on the first line that a call adds to an object.
    pub source: Option<&'a str>,
}

/// What a line is, for those who can show it in colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Title(Op),
    Plain,
    Derived,
    Warning,
}

/// How many objects are created, changed and deleted, and how many one-off actions are run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub create: usize,
    pub change: usize,
    pub delete: usize,
    pub run: usize,
}

impl<'a> Outline<'a> {
    /// Adds one call. `source` says where it is from, such as a line of a log.
    pub fn add(&mut self, changes: &'a [Description], warnings: &'a [String], source: Option<&'a str>) {
        let mut asked_for = Vec::new();
        let mut concerned: HashMap<&str, Vec<usize>> = HashMap::new();
        for change in changes {
            let position = *self.positions.entry((change.kind, &change.id)).or_insert(self.groups.len());
            if position == self.groups.len() {
                self.groups.push(Group::default());
            }
            self.groups[position].changes.push((change, source));
            if !change.is_derived {
                asked_for.push((position, change.subject.as_str()));
                change.warnings.iter().for_each(|warning| concerned.entry(warning).or_default().push(position));
            }
        }

        for warning in warnings {
            match concerned.get(warning.as_str()) {
                Some(positions) => positions.iter().for_each(|position| self.warn(Some(*position), warning, source)),
                None => self.warn(concerned_by(warning, &asked_for), warning, source),
            }
        }
    }

    fn warn(&mut self, position: Option<usize>, warning: &'a str, source: Option<&'a str>) {
        if !self.seen_warnings.insert((position, warning)) {
            return;
        }
        match position {
            Some(position) => self.groups[position].warnings.push(warning),
            None => self.warnings.push((warning, source)),
        }
    }

    /// The objects that were asked for, those that change as a result, and the warnings that remain.
    /// Objects beyond `most_objects` are only counted.
    pub fn lines(&self, most_objects: usize) -> Vec<Line<'a>> {
        let (derived, asked): (Vec<_>, Vec<_>) = self.groups.iter().partition(|group| group.is_derived());
        let mut lines = Vec::new();

        for (index, group) in asked.iter().chain(&derived).take(most_objects).enumerate() {
            if index == asked.len() {
                lines.extend([Line::new(Role::Plain, String::new()), Line::new(Role::Plain, "As a result:".into())]);
            }
            group.write(&mut lines);
        }
        if self.groups.len() > most_objects {
            let rest = plural((self.groups.len() - most_objects) as u64, "more object");
            lines.push(Line::new(Role::Plain, format!("… and {rest}")));
        }

        if !self.warnings.is_empty() && !lines.is_empty() {
            lines.push(Line::new(Role::Plain, String::new()));
        }
        for &(warning, source) in &self.warnings {
            lines.push(Line { source, ..Line::new(Role::Warning, format!("warning: {}", printable(warning))) });
        }
        lines
    }

    pub fn totals(&self) -> Totals {
        self.groups.iter().map(Group::totals).sum()
    }
}

/// Places a warning that came without an object: under the call's only one, or else the only one that it names.
fn concerned_by(warning: &str, objects: &[(usize, &str)]) -> Option<usize> {
    let all = objects.iter().map(|(position, _)| *position);
    let named = objects.iter().filter(|(_, subject)| warning.contains(subject)).map(|(position, _)| *position);
    only(all).or_else(|| only(named))
}

fn only(mut positions: impl Iterator<Item = usize>) -> Option<usize> {
    let first = positions.next()?;
    positions.all(|other| other == first).then_some(first)
}

impl<'a> Group<'a> {
    fn count(&self, op: Op) -> usize {
        self.changes.iter().filter(|(change, _)| change.op == op).count()
    }

    fn is_derived(&self) -> bool {
        self.changes.iter().all(|(change, _)| change.is_derived)
    }

    /// An object that is created or deleted does not also count as changed.
    fn totals(&self) -> Totals {
        let (create, delete) = (self.count(Op::Create), self.count(Op::Delete));
        let is_changed = self.count(Op::Update) > 0 && create + delete == 0;
        Totals { create, change: usize::from(is_changed), delete, run: self.count(Op::Action) }
    }

    fn write(&self, lines: &mut Vec<Line<'a>>) {
        let Some(&(first, first_source)) = self.changes.first() else { return };
        let (is_alone, is_derived) = (self.changes.len() == 1, self.is_derived());

        let signs = [(Op::Create, '+'), (Op::Delete, '-'), (Op::Update, '~')];
        let (op, sign) = signs.into_iter().find(|(op, _)| self.count(*op) > 0).unwrap_or((Op::Action, '!'));
        let title = first.action.as_ref().filter(|_| is_alone).unwrap_or(&first.title);
        lines.push(Line { source: first_source, ..Line::new(Role::Title(op), format!("{sign} {title}")) });

        let mut last_source = first_source;
        for &(change, source) in &self.changes {
            let start = lines.len();
            let mut push = |role, text: &str| lines.push(Line::new(role, format!("{INDENT}{text}")));

            if !is_alone && let Some(action) = &change.action {
                push(Role::Plain, action);
            }
            for effect in &change.asked {
                // Under "As a result" there is nothing to set it apart from.
                if change.is_derived && !is_derived {
                    push(Role::Derived, &format!("(also {effect})"));
                } else {
                    push(Role::Plain, effect);
                }
            }
            let lead = if change.op == Op::Create { "with" } else { "also" };
            change.derived.iter().for_each(|effect| push(Role::Derived, &format!("({lead} {effect})")));
            if change.op == Op::Delete && !is_alone {
                push(Role::Plain, "then delete it");
            }

            if let Some(line) = lines.get_mut(start).filter(|_| source != last_source) {
                (line.source, last_source) = (source, source);
            }
        }

        for warning in &self.warnings {
            lines.push(Line::new(Role::Warning, format!("{INDENT}warning: {}", printable(warning))));
        }
    }
}

impl Line<'_> {
    fn new(role: Role, text: String) -> Self {
        Self { text, role, source: None }
    }
}

impl Totals {
    pub fn is_empty(self) -> bool {
        self == Self::default()
    }
}

impl Sum for Totals {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, one| Self {
            create: sum.create + one.create,
            change: sum.change + one.change,
            delete: sum.delete + one.delete,
            run: sum.run + one.run,
        })
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} to create, {} to change, {} to delete", self.create, self.change, self.delete)?;
        if self.run > 0 {
            write!(out, ", {} to run", self.run)?;
        }
        Ok(())
    }
}
