//! Any changes for one site as one plan.

use serde_json::{Value, json};

use crate::{
    Command, Effect, Error, Planner, Result, Tool, Write,
    arguments::{Arguments, Members, object_schema},
    error::refuse,
    tool::Row,
};

const MAX_COMMANDS: usize = 200;

pub struct Batch(pub(crate) Vec<(&'static Tool, Write)>);

/// The schema of one tool's name and arguments.
pub(crate) fn call_schema() -> Members {
    let properties = [("tool".into(), json!({"type": "string"})), ("arguments".into(), json!({"type": "object"}))];
    object_schema(Members::from_iter(properties), vec!["tool".into()])
}

/// The tool that a conformed call names, and its arguments.
pub(crate) fn split_call(mut call: Members) -> Result<(&'static Tool, Members)> {
    let tool = Tool::named(call.get("tool").and_then(Value::as_str).unwrap_or_default())?;
    match call.shift_remove("arguments") {
        Some(Value::Object(arguments)) => Ok((tool, arguments)),
        _ => Ok((tool, Members::new())),
    }
}

impl Arguments for Batch {
    fn schema(_: &Row) -> Members {
        let commands = json!({"type": "array", "minItems": 1, "maxItems": MAX_COMMANDS, "items": call_schema()});
        object_schema(Members::from_iter([("commands".into(), commands)]), vec!["commands".into()])
    }

    fn parse(_: &Row, mut arguments: Members) -> Result<Self> {
        let calls: Vec<Members> =
            arguments.shift_remove("commands").and_then(|calls| serde_json::from_value(calls).ok()).unwrap_or_default();
        if !(1..=MAX_COMMANDS).contains(&calls.len()) {
            refuse!("a batch takes 1 to {MAX_COMMANDS} commands. Split the job.");
        }
        let member = |(index, call)| parse_member(call).map_err(|error| numbered(Some(index), error));
        calls.into_iter().enumerate().map(member).collect::<Result<_>>().map(Self)
    }
}

fn parse_member(call: Members) -> Result<(&'static Tool, Write)> {
    let (tool, mut arguments) = split_call(call)?;
    let not_a_change =
        || Error::Invalid(format!("{} is not a change that a batch can hold. Call it on its own.", tool.name));
    if tool.effect != Effect::Change || tool.module.is_none() {
        return Err(not_a_change());
    }
    let (options, conformed) = tool.options(&mut arguments);
    conformed?;
    if options.controller.is_some() || options.site.is_some() || options.plan.is_some() || options.applies().is_some() {
        refuse!(
            "`controller`, `site`, `plan`, `dry_run` and `confirm` belong to the batch as a whole. Move them there."
        );
    }
    match tool.command(arguments)? {
        Command::Write(write) => Ok((tool, write)),
        _ => Err(not_a_change()),
    }
}

/// Says which command of a batch an error is about.
pub(crate) fn numbered(member: Option<usize>, error: Error) -> Error {
    match (member.map(|index| index + 1), error) {
        (None, error) => error,
        (Some(number), Error::Missing { kind, name, hint }) => {
            Error::Missing { kind, name, hint: format!("That is in command {number}. {hint}") }
        }
        (Some(number), error) => Error::Invalid(format!("in command {number}, {error}")),
    }
}

impl Batch {
    pub(crate) async fn plan(&self, planner: &mut Planner<'_>) -> Result<()> {
        for (index, (_, write)) in self.0.iter().enumerate() {
            planner.begin(Some(index), None);
            write.plan(planner).await.map_err(|error| numbered(Some(index), error))?;
        }
        Ok(())
    }
}
