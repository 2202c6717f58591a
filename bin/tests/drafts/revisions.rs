//! The twin: a console that simply receives the calls. A console cannot revise a create, so for that the twin starts
//! again, and receives the session as it would have been with the later create in the earlier one's place.

use serde_json::Value;

use super::{
    sessions::{Call, Session},
    side::Side,
};

/// The arguments that together name what a create makes.
const NAMING: [&str; 6] = ["name", "description", "key", "host_name", "first_name", "last_name"];

/// The arguments that say where a name counts: two rules in different rulesets may share one.
const PLACING: [&str; 5] = ["interface", "group_type", "ruleset", "source_zone", "destination_zone"];

/// The fields by which an update takes an object to another such place.
const MOVING: [&str; 2] = ["ruleset", "destination.zone_id"];

/// A call that the twin took, or one command of such a batch.
#[derive(Clone)]
struct Command {
    call: Call,
    /// Which of the session's calls it came with.
    turn: usize,
    /// As the twin's answer gave them.
    changes: Vec<Value>,
}

pub struct Twin<'a> {
    pub side: Side,
    session: &'a Session,
    commands: Vec<Command>,
}

impl<'a> Twin<'a> {
    pub fn new(session: &'a Session) -> Self {
        Self { side: Side::writing(session), session, commands: Vec::new() }
    }

    /// The calls that stand, with revisions in their places.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.commands.iter().map(|command| &command.call)
    }

    /// Every change that the session has made.
    pub fn changes(&self) -> impl Iterator<Item = &Value> {
        self.commands.iter().flat_map(|command| &command.changes)
    }

    /// Whether the call, or a command in it, creates again what an earlier call created.
    pub fn is_revision(&self, call: &Call, turn: usize) -> bool {
        commands_of(call).iter().any(|command| self.revised_by(command, turn).is_some())
    }

    /// Applies the call. An error is the refusal, and then the twin is as it was.
    pub fn take(&mut self, call: &Call, turn: usize) -> Result<(), String> {
        if self.is_revision(call, turn) {
            return self.revised(call, turn).map(|twin| *self = twin);
        }

        let answer = self.side.apply(call);
        if answer["success"] == true {
            self.record(call, turn, &answer);
            return Ok(());
        }
        if !matches!(answer["outcome"].as_str(), Some("failed" | "denied")) {
            // A rollback leaves traces, such as new ids, where a refused preview leaves none.
            *self = self.restarted(&self.commands).expect("the twin took these commands before");
        }
        Err(answer["error"].to_string())
    }

    fn record(&mut self, call: &Call, turn: usize, answer: &Value) {
        let changes = answer["data"]["changes"].as_array().cloned().unwrap_or_default();
        for (index, command) in commands_of(call).into_iter().enumerate() {
            let label = format!("#{}", index + 1);
            let is_own = |change: &&Value| {
                call.tool != "unifi_batch" || change["step"].as_str().unwrap().split('.').next() == Some(&label)
            };
            self.commands.push(Command {
                call: command,
                turn,
                changes: changes.iter().filter(is_own).cloned().collect(),
            });
        }
    }

    /// A new twin that has taken these commands.
    fn restarted(&self, commands: &[Command]) -> Result<Self, String> {
        let mut twin = Self::new(self.session);
        commands.iter().try_for_each(|command| twin.take_plainly(&command.call, command.turn))?;
        Ok(twin)
    }

    fn take_plainly(&mut self, call: &Call, turn: usize) -> Result<(), String> {
        let answer = self.side.apply(call);
        if answer["success"] != true {
            return Err(format!("{call}: {}", answer["error"]));
        }
        self.record(call, turn, &answer);
        Ok(())
    }

    fn revised(&self, call: &Call, turn: usize) -> Result<Self, String> {
        let mut latest: Option<Self> = None;
        for command in commands_of(call) {
            if let Some(position) = latest.as_ref().unwrap_or(self).revised_by(&command, turn) {
                latest = Some(latest.as_ref().unwrap_or(self).replacing(position, &command, turn)?);
                continue;
            }
            let mut twin = latest.map_or_else(|| self.restarted(&self.commands), Ok)?;
            twin.take_plainly(&command, turn)?;
            latest = Some(twin);
        }
        Ok(latest.expect("a call has a command"))
    }

    /// A revision takes the earlier create's place. If it cannot stand there, as when it builds on something that
    /// came later, it goes last.
    fn replacing(&self, position: usize, call: &Call, turn: usize) -> Result<Self, String> {
        let (before, after) = (&self.commands[..position], &self.commands[position + 1..]);
        let mut twin = self.restarted(before)?;

        let earlier_names = as_named_before(after, "", &call.arguments);
        let in_place = earlier_names.map(|arguments| Call { arguments, ..call.clone() });
        let fits = in_place.is_some_and(|call| twin.take_plainly(&call, turn).is_ok());

        after.iter().try_for_each(|command| twin.take_plainly(&command.call, command.turn))?;
        if !fits {
            twin.take_plainly(call, turn)?;
        }
        Ok(twin)
    }

    /// Where the command stands that created an object of this name with this tool, if the object still has the name.
    fn revised_by(&self, call: &Call, turn: usize) -> Option<usize> {
        (0..self.commands.len()).rfind(|position| {
            let (earlier, since) = (&self.commands[*position], &self.commands[position + 1..]);
            let made = earlier.changes.iter().find(|change| change["op"] == "create" && change["kind"] != "client");
            let Some(made) = made else { return false };

            let takes_name_away = |change: &Value| {
                let moves = MOVING.iter().any(|field| change["after"].get(field).is_some());
                let has_new_value = change["after"].get("value").is_some() && made["after"]["record_type"] == "TXT";
                change["op"] == "delete" || renaming(change).is_some() || moves || has_new_value
            };
            let mut later_changes = since.iter().flat_map(|command| &command.changes);
            let has_lost_name = later_changes.any(|change| change["id"] == made["id"] && takes_name_away(change));
            // A composite that found its network already there is known by the WLAN that it made.
            let is_other_wlan = made["kind"] == "wlan" && earlier.call.arguments["ssid"] != call.arguments["ssid"];
            earlier.turn != turn && !has_lost_name && !is_other_wlan && is_same_create(&earlier.call, since, call)
        })
    }
}

fn commands_of(call: &Call) -> Vec<Call> {
    if call.tool != "unifi_batch" {
        return vec![call.unwrapped()];
    }
    call.arguments["commands"].as_array().unwrap().iter().map(Call::from_nested).collect()
}

fn is_same_create(earlier: &Call, between: &[Command], later: &Call) -> bool {
    let agree = |argument: &str| {
        let value = &later.arguments[argument];
        let value =
            if argument.ends_with("zone") { as_named_before(between, argument, value) } else { Some(value.clone()) };
        value.as_ref() == Some(&earlier.arguments[argument])
    };
    // A second address or alias for a host corrects the first. A text record is known by its value too.
    let has_text = [earlier, later].iter().any(|call| call.arguments["record_type"] == "TXT");
    let is_same_record = !has_text || (agree("record_type") && agree("value"));
    let is_same_tool = earlier.tool == later.tool && later.tool != "unifi_undo";
    is_same_tool && NAMING.into_iter().chain(PLACING).all(agree) && is_same_record
}

/// The old and the new name, if the change renames its object.
fn renaming(change: &Value) -> Option<(&Value, &Value)> {
    let field = NAMING.into_iter().find(|field| change["op"] == "update" && change["after"].get(field).is_some())?;
    Some((&change["before"][field], &change["after"][field]))
}

/// The kind of object that an argument of a create names.
fn kind_named_by(argument: &str) -> Option<&'static str> {
    let kinds = [
        ("network", "network"),
        ("zone", "firewall_zone"),
        ("before", "firewall_policy"),
        ("ap_group", "ap_group"),
        ("group", "firewall_group"),
        ("mac", "device"),
    ];
    kinds.into_iter().find(|(word, _)| argument.contains(word)).map(|(_, kind)| kind)
}

/// An argument with the names that its objects had before these commands. None if one of them did not exist yet.
fn as_named_before(commands: &[Command], argument: &str, value: &Value) -> Option<Value> {
    match value {
        Value::Object(members) => {
            members.iter().map(|(name, member)| Some((name, as_named_before(commands, name, member)?))).collect()
        }
        Value::Array(items) => items.iter().map(|item| as_named_before(commands, argument, item)).collect(),
        Value::String(text) if let Some(kind) = kind_named_by(argument) => {
            let mut name = Value::from(text.trim_start_matches('#'));
            let changes = commands.iter().flat_map(|command| &command.changes).filter(|change| change["kind"] == kind);
            for change in changes.rev() {
                match renaming(change) {
                    Some((old, new)) if *new == name => name = old.clone(),
                    Some((old, _)) if *old == name => return None,
                    None if change["op"] != "update" && change["key"] == name => return None,
                    _ => {}
                }
            }
            Some(name)
        }
        _ => Some(value.clone()),
    }
}
