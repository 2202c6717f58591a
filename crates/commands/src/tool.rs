//! One row of the tool table.

use std::sync::OnceLock;

use model::{Action, Kind, Module, nearest, printable};
use serde_json::{Map, Value};

use crate::{
    Command, Error, Options, Result, TOOLS,
    arguments::{Members, conform, with_options},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Read,
    /// Changes state, and can be undone.
    Change,
    /// Happens once.
    Action,
}

/// What the table says of a tool, and what the argument types that many tools share need to know.
#[derive(Clone, Debug)]
pub struct Row {
    pub name: String,
    pub description: String,
    /// None for tools that reach others, whose targets are gated instead.
    pub module: Option<Module>,
    /// Whether the default `tools/list` shows it.
    pub is_core: bool,
    /// Whether a write leaves all that exists as it is. One that does not say so counts as destructive.
    pub(crate) only_adds: bool,
    pub kind: Kind,
    pub(crate) action: Option<Action>,
    /// Arguments that each set a field.
    pub(crate) sets: &'static [(&'static str, &'static str)],
    /// Flags that the tool always sets.
    pub(crate) fixes: &'static [(&'static str, bool)],
}

impl Row {
    pub(crate) fn new(module: Option<Module>, name: &str, description: impl Into<String>) -> Self {
        let prefix = match module {
            None | Some(Module::Network) => "unifi".into(),
            Some(other) => other.to_string(),
        };
        let (name, description) = (format!("{prefix}_{name}"), description.into());
        Self {
            name,
            description,
            module,
            is_core: false,
            only_adds: false,
            kind: Kind::Site,
            action: None,
            sets: &[],
            fixes: &[],
        }
    }

    pub(crate) fn core(self) -> Self {
        Self { is_core: true, ..self }
    }

    pub(crate) fn only_adds(self) -> Self {
        Self { only_adds: true, ..self }
    }

    pub(crate) fn does(self, action: Action) -> Self {
        Self { action: Some(action), ..self }
    }

    pub(crate) fn sets(self, sets: &'static [(&'static str, &'static str)]) -> Self {
        Self { sets, ..self }
    }

    pub(crate) fn fixes(self, fixes: &'static [(&'static str, bool)]) -> Self {
        Self { fixes, ..self }
    }
}

pub struct Tool {
    row: Row,
    pub effect: Effect,
    build_schema: fn(&Row) -> Members,
    build_command: fn(&Row, Members) -> Result<Command>,
    schema: OnceLock<Members>,
}

impl std::ops::Deref for Tool {
    type Target = Row;

    fn deref(&self) -> &Row {
        &self.row
    }
}

impl Tool {
    pub(crate) fn new(
        row: Row,
        effect: Effect,
        build_schema: fn(&Row) -> Members,
        build_command: fn(&Row, Members) -> Result<Command>,
    ) -> Self {
        Self { row, effect, build_schema, build_command, schema: OnceLock::new() }
    }

    /// The tool of this name, whose `unifi_` prefix may be left off.
    pub fn named(name: &str) -> Result<&'static Self> {
        let exact = |name: &str| TOOLS.binary_search_by(|tool| tool.name.as_str().cmp(name)).ok();
        exact(name).or_else(|| exact(&format!("unifi_{name}"))).map(|index| &TOOLS[index]).ok_or_else(|| {
            let near = nearest(name, TOOLS.iter().map(|tool| tool.name.as_str()));
            let hint = near.map_or_default(|near| format!("Did you mean {near}? "));
            let name: String = printable(name).chars().take(80).collect();
            Error::Invalid(format!("there is no tool '{name}'. {hint}unifi_find_tools searches them all."))
        })
    }

    pub fn writes(&self) -> bool {
        self.effect != Effect::Read
    }

    /// Whether it can alter or remove what exists, rather than only add.
    pub fn is_destructive(&self) -> bool {
        self.writes() && !self.only_adds
    }

    /// What the tool does, for a sentence: `rename device`.
    pub fn operation(&self) -> String {
        self.name.split_once('_').map_or(&*self.name, |(_, rest)| rest).replace('_', " ")
    }

    pub fn schema(&self) -> &Map<String, Value> {
        self.schema.get_or_init(|| with_options((self.build_schema)(&self.row), self.writes()))
    }

    /// Reads a call's arguments, leaving in `arguments` the tool's own, in normal form.
    ///
    /// The options come even when something else is wrong, since the record names the target all the same.
    pub fn options(&self, arguments: &mut Members) -> (Options, Result<()>) {
        let conformed = conform(self.schema(), arguments);
        (Options::take(arguments), conformed.map_err(Error::Invalid))
    }

    /// The command for arguments that have been through [`Tool::options`].
    pub fn command(&self, arguments: Members) -> Result<Command> {
        (self.build_command)(&self.row, arguments)
    }
}
