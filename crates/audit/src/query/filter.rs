//! Which records a question is about.

use std::{collections::HashSet, fmt, str::FromStr};

use model::{Change, Kind, Mac, Op, Outcome, Timestamp, nearest};
use serde_json::Value;

use crate::Record;

const SHORT_ID_CHARS: usize = 8;
const SHORTEST_TYPED_ID: usize = 4;
const TOOL_PREFIX: &str = "unifi_";

/// The form of a record's or session's id that we print: its end, since ids made at about one time start alike.
pub fn short_id(id: &str) -> &str {
    id.char_indices().rev().nth(SHORT_ID_CHARS - 1).map_or(id, |(at, _)| &id[at..])
}

/// Whether `typed` is the id, or enough of its end.
pub fn names_id(typed: &str, id: &str) -> bool {
    let typed = typed.trim();
    let start = if typed.len() < SHORTEST_TYPED_ID { 0 } else { id.len().saturating_sub(typed.len()) };
    id.as_bytes()[start..].eq_ignore_ascii_case(typed.as_bytes())
}

/// `KIND[.FIELD]`, such as `wlan` or `device.name`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KindFilter {
    pub kind: Kind,
    pub field: Option<String>,
}

impl KindFilter {
    /// Whether a flat path is the field, lies within it, or is that member of a keyed array's element.
    pub fn covers_path(&self, path: &str) -> bool {
        self.field.as_deref().is_none_or(|field| {
            let within = |path: &str| {
                path.strip_prefix(field).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
            };
            let unkeyed = || Some([path.split_once('[')?.0, path.split_once(']')?.1].concat());
            within(path) || unkeyed().is_some_and(|path| within(&path))
        })
    }

    pub fn covers(&self, change: &Change) -> bool {
        let touches = || {
            change.op != Op::Action
                && change.before.keys().chain(change.after.keys()).any(|path| self.covers_path(path))
        };
        [change.kind, change.kind.family()].contains(&self.kind) && (self.field.is_none() || touches())
    }
}

impl FromStr for KindFilter {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().to_lowercase();
        let (kind, field) = text.split_once('.').map_or((&*text, None), |(kind, field)| (kind, Some(field)));
        let kinds = || Kind::ALL.iter().map(<&str>::from);
        let kind: Kind = kind.replace('-', "_").parse().map_err(|_| match nearest(kind, kinds()) {
            Some(meant) => format!("'{kind}' is not a kind; did you mean '{meant}'?"),
            None => format!("'{kind}' is not a kind; they are {}", kinds().collect::<Vec<_>>().join(", ")),
        })?;
        let fields = || kind.fields().iter().map(|field| field.name);
        let top = |path: &'_ str| path.split(['.', '[']).next().map(String::from);
        match field {
            Some(field) if !fields().any(|name| top(name) == top(field)) => {
                let hint = nearest(field, fields()).map(|meant| format!("; did you mean '{meant}'?"));
                Err(format!("{kind} has no field '{field}'{}", hint.unwrap_or_default()))
            }
            field => Ok(Self { kind, field: field.map(String::from) }),
        }
    }
}

impl fmt::Display for KindFilter {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.kind)?;
        self.field.iter().try_for_each(|field| write!(out, ".{field}"))
    }
}

/// A record must pass every member that is set, and any one item of a list.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    /// With or without the `unifi_` prefix.
    pub tools: Vec<String>,
    pub kinds: Vec<KindFilter>,
    /// `CONTROLLER[/SITE]`.
    pub from: Option<String>,
    /// An id, `all`, or `last` for that of the newest record that passes the rest.
    pub session: Option<String>,
    pub client: Option<String>,
    pub since: Option<Timestamp>,
    /// Inclusive.
    pub until: Option<Timestamp>,
    pub only: Vec<String>,
    pub skip: Vec<String>,
    /// Calls of tools that write, previews and refusals included.
    pub writes: bool,
    /// `denied`, `failed` and `outcomes` add up: a record may have any outcome that they name.
    pub denied: bool,
    /// Every call that was attempted and did not succeed.
    pub failed: bool,
    pub outcomes: Vec<Outcome>,
    /// The name, MAC or id of one object, which is followed through its renames.
    pub object: Option<String>,
}

pub(super) fn bare_tool(name: &str) -> &str {
    name.trim().strip_prefix(TOOL_PREFIX).unwrap_or(name.trim())
}

fn any_or_all<T>(wanted: &[T], test: impl FnMut(&T) -> bool) -> bool {
    wanted.is_empty() || wanted.iter().any(test)
}

impl Filter {
    pub fn wants_last_session(&self) -> bool {
        self.session.as_deref().is_some_and(|session| session.eq_ignore_ascii_case("last"))
    }

    /// Whether the filter names this tool, as opposed to letting it pass.
    pub fn names_tool(&self, tool: &str) -> bool {
        self.tools.iter().any(|typed| bare_tool(typed).eq_ignore_ascii_case(bare_tool(tool)))
    }

    /// Empty if any will do.
    pub(super) fn wanted_outcomes(&self) -> Vec<Outcome> {
        let failures = [Outcome::Failed, Outcome::RolledBack, Outcome::Partial, Outcome::Unknown];
        let denied = self.denied.then_some(Outcome::Denied);
        self.outcomes.iter().copied().chain(denied).chain(failures.into_iter().filter(|_| self.failed)).collect()
    }

    /// The session asked for by id.
    pub(super) fn session_id(&self) -> Option<&str> {
        self.session.as_deref().filter(|session| !["all", "last"].iter().any(|word| session.eq_ignore_ascii_case(word)))
    }

    /// Tests all but `object` and the `last` session, which only a query can work out.
    pub fn matches(&self, record: &Record) -> bool {
        (self.tools.is_empty() || self.names_tool(&record.tool))
            && (record.write || !self.writes)
            && any_or_all(&self.wanted_outcomes(), |outcome| record.outcome == Some(*outcome))
            && any_or_all(&self.kinds, |kind| concerns(record, kind))
            && any_or_all(&self.only, |typed| names_id(typed, &record.id))
            && !self.skip.iter().any(|typed| names_id(typed, &record.id))
            && self.from.as_deref().is_none_or(|from| is_from(record, from))
            && self.session_id().is_none_or(|typed| names_id(typed, &record.session))
            && self.client.as_deref().is_none_or(|client| client.eq_ignore_ascii_case(&record.client_id))
            && self.since.is_none_or(|since| record.ts >= since)
            && self.until.is_none_or(|until| record.ts <= until)
    }
}

/// A write that has no changes, having been refused early or converted, is judged by its tool's name.
fn concerns(record: &Record, wanted: &KindFilter) -> bool {
    if !record.write || !record.changes.is_empty() {
        return record.changes.iter().any(|change| wanted.covers(change));
    }
    let noun = bare_tool(&record.tool).split_once('_').map_or("", |(_, noun)| noun);
    let named = |path: &String| wanted.covers_path(path);
    let arguments = [&record.args, &record.args["updates"]].into_iter().filter_map(Value::as_object);
    (noun == <&str>::from(wanted.kind) || (noun, wanted.kind) == ("vlan", Kind::Network))
        && (wanted.field.is_none() || arguments.flat_map(|members| members.keys()).any(named))
}

fn is_from(record: &Record, from: &str) -> bool {
    let is = |typed: &str, logged: &Option<String>| {
        logged.as_deref().is_some_and(|logged| logged.eq_ignore_ascii_case(typed))
    };
    let (controller, site) = from.split_once('/').map_or((from, None), |(controller, site)| (controller, Some(site)));
    (is(controller, &record.controller) || is(controller, &record.host))
        && site.is_none_or(|site| is(site, &record.site) || is(site, &record.site_id))
}

/// Everything that one object has been known by.
#[derive(Clone, Debug, Default)]
pub struct Aliases {
    /// What was asked for, and the ids and MACs that it led to.
    lasting: HashSet<String>,
    /// Its other names, which something else may have had at another time.
    names: HashSet<String>,
}

fn alias(text: &str) -> String {
    text.parse::<Mac>().map_or_else(|_| text.trim().to_lowercase(), |mac| mac.to_string())
}

fn labels(change: &Change) -> impl Iterator<Item = &str> {
    let names = [&change.before, &change.after].map(|fields| fields.get("name").and_then(Value::as_str));
    [&change.id, &change.key, change.key_after()]
        .into_iter()
        .chain(change.name.as_deref())
        .chain(names.into_iter().flatten())
}

impl Aliases {
    pub(super) fn of(object: &str) -> Self {
        Self { lasting: [alias(object)].into(), names: HashSet::new() }
    }

    pub(super) fn learn(&mut self, change: &Change) {
        if self.covers(change) {
            // Placeholders repeat from session to session.
            let id = Some(&change.id).filter(|id| !id.is_empty() && !model::is_placeholder(id));
            self.lasting.extend(
                id.into_iter().chain(change.kind.is_keyed_by_mac().then_some(&change.key)).map(|text| alias(text)),
            );
            self.names.extend(labels(change).map(alias));
        }
    }

    pub fn covers(&self, change: &Change) -> bool {
        labels(change).any(|label| self.lasting.contains(&alias(label)))
    }

    /// A call with no changes counts if an argument names the object.
    pub(super) fn appear_in(&self, record: &Record) -> bool {
        let arguments = record.args.as_object().filter(|_| record.changes.is_empty()).into_iter().flatten();
        let mut named = arguments.filter_map(|(_, value)| value.as_str()).map(alias);
        record.changes.iter().any(|change| self.covers(change))
            || named.any(|text| self.lasting.contains(&text) || self.names.contains(&text))
    }
}
