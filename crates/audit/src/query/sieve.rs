//! The work done on each block, in parallel: rule lines out without parsing them, then parse and test the rest.

use std::{
    hash::{DefaultHasher, Hasher},
    sync::Arc,
};

use memchr::{memchr, memmem::Finder};
use model::{Outcome, Timestamp};

use super::filter::{Aliases, Filter, bare_tool};
use crate::{
    Flaw, Record, Stage, VERSION,
    read::{
        legacy,
        lines::{self, Content},
    },
    record::after_version,
    write::syslog::Part,
};

/// Stands for a call's id, so that a `done` line can end its intent without being parsed or kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct CallKey(u64);

impl CallKey {
    pub fn of(id: &[u8]) -> Self {
        let mut hasher = DefaultHasher::new();
        hasher.write(id);
        Self(hasher.finish())
    }
}

/// Where a record belongs when logs are merged: the digits of its time, then its `seq`.
pub(super) type Order = (u64, u64);

fn time_digits(time: &[u8]) -> u64 {
    time.iter()
        .filter(|byte| byte.is_ascii_digit())
        .fold(0, |sum, digit| sum.wrapping_mul(10).wrapping_add(u64::from(digit - b'0')))
}

pub(super) fn time_order(time: Timestamp) -> u64 {
    time_digits(time.to_string().as_bytes())
}

/// A record that passes the filter. An intent is tested as the `unknown` call that it would be alone.
pub(super) struct Call<T> {
    pub order: Order,
    pub key: CallKey,
    pub stage: Stage,
    pub time: Timestamp,
    /// The length of its line.
    pub bytes: usize,
    pub item: T,
}

/// Turns a record and its JSON into what the caller wants of it.
pub(super) type Make<T> = Arc<dyn Fn(Record, &str) -> T + Send + Sync>;

pub(super) enum Found<T> {
    Call(Call<T>),
    /// A `done` line that does not pass, whose intent may be in an earlier block.
    Done(Order, CallKey),
    Legacy(Box<(legacy::Line, String)>),
    Part(Box<Part>),
    Flawed(Box<Flaw>),
}

/// What a block held, by line from 0.
pub(super) struct Sifted<T> {
    pub found: Vec<(u64, Found<T>)>,
    pub lines: u64,
    pub has_records: bool,
}

/// The start of a line that is laid out just as we write it.
struct Head<'a> {
    seq: &'a [u8],
    time: &'a [u8],
    id: &'a [u8],
    stage: Stage,
}

impl<'a> Head<'a> {
    fn read(line: &'a [u8]) -> Option<Self> {
        const HASH_MEMBER: usize = r#""hash":""}"#.len() + 64;
        line.get(line.len().checked_sub(HASH_MEMBER)?..)?.strip_circumfix(br#""hash":""#, br#""}"#)?;
        let rest = after_version(line)?.strip_prefix(br#","chain":""#)?.get(36..)?.strip_prefix(br#"","seq":"#)?;
        let (seq, rest) = rest.split_at(rest.iter().position(|byte| *byte == b',')?);
        let (time, rest) = rest.strip_prefix(br#","ts":""#)?.split_at_checked(24)?;
        let rest = rest.strip_prefix(br#"","id":""#)?;
        let (id, rest) = rest.split_at(memchr(b'"', rest)?);
        let stage = match rest.strip_prefix(br#"","stage":""#)? {
            [b'd', b'o', b'n', b'e', b'"', ..] => Stage::Done,
            [b'i', b'n', b't', b'e', b'n', b't', b'"', ..] => Stage::Intent,
            _ => return None,
        };
        Some(Self { seq, time, id, stage })
    }

    fn order(&self) -> Order {
        (time_digits(self.time), time_digits(self.seq))
    }
}

pub(super) struct Sieve<T> {
    filter: Filter,
    aliases: Option<Aliases>,
    make: Make<T>,
    /// A line can pass only if it holds one needle of every group.
    needles: Vec<Vec<Finder<'static>>>,
    /// The same for the outcome, which an intent does not state.
    outcomes: Vec<Finder<'static>>,
    wants_unknown: bool,
    since: Option<String>,
    until: Option<String>,
    client_member: Finder<'static>,
}

/// None if any text might be spelt otherwise in JSON, or in another letter case.
fn needles(texts: impl IntoIterator<Item = String>) -> Option<Vec<Finder<'static>>> {
    let needle =
        |text: String| (text.is_ascii() && !text.contains(['\\', '/'])).then(|| Finder::new(&text).into_owned());
    texts.into_iter().map(needle).collect::<Option<Vec<_>>>().filter(|group| !group.is_empty())
}

impl<T> Sieve<T> {
    pub fn new(filter: Filter, aliases: Option<Aliases>, make: Make<T>) -> Self {
        let ending = |text: &str| format!("{}\"", text.trim().to_ascii_lowercase());
        let only_writes = filter.writes || !filter.kinds.is_empty();
        let groups = [
            needles(filter.only.iter().map(|id| ending(id))),
            needles(filter.session_id().map(ending)),
            needles(filter.tools.iter().map(|tool| ending(bare_tool(tool)))),
            needles(only_writes.then(|| r#""write""#.into())),
        ];
        let wanted = filter.wanted_outcomes();
        Self {
            needles: groups.into_iter().flatten().collect(),
            outcomes: needles(wanted.iter().map(|outcome| format!(r#""{outcome}""#))).unwrap_or_default(),
            wants_unknown: wanted.is_empty() || wanted.contains(&Outcome::Unknown),
            since: filter.since.map(|time| time.to_string()),
            until: filter.until.map(|time| time.to_string()),
            client_member: Finder::new(br#""client_id":""#),
            make,
            filter,
            aliases,
        }
    }

    /// None if the record does not pass. Under an `object`, it keeps only that object's changes.
    pub fn call(&self, order: Order, mut record: Record, json: &str) -> Option<Call<T>> {
        if !self.filter.matches(&record) || self.aliases.as_ref().is_some_and(|aliases| !aliases.appear_in(&record)) {
            return None;
        }
        self.aliases.iter().for_each(|aliases| record.changes.retain(|change| aliases.covers(change)));
        let (key, stage, time) = (CallKey::of(record.id.as_bytes()), record.stage, record.ts);
        Some(Call { order, key, stage, time, bytes: json.len(), item: (self.make)(record, json) })
    }

    fn may_be_by(&self, line: &[u8], client: &str) -> bool {
        let start = self.client_member.find(line).map(|at| at + self.client_member.needle().len());
        let logged = start.and_then(|start| line.get(start..start + client.len()));
        logged.is_none_or(|logged| logged.contains(&b'\\') || logged.eq_ignore_ascii_case(client.as_bytes()))
    }

    fn may_pass(&self, line: &[u8], head: &Head) -> bool {
        let holds = |group: &[Finder]| group.is_empty() || group.iter().any(|needle| needle.find(line).is_some());
        self.since.as_ref().is_none_or(|since| head.time >= since.as_bytes())
            && self.until.as_ref().is_none_or(|until| head.time <= until.as_bytes())
            && if head.stage == Stage::Intent { self.wants_unknown } else { holds(&self.outcomes) }
            && self.needles.iter().all(|group| holds(group))
            && self.filter.client.as_ref().is_none_or(|client| self.may_be_by(line, client))
    }

    pub fn sift(&self, block: &[u8]) -> Sifted<T> {
        let (mut found, mut has_records) = (Vec::new(), false);
        // An escape changes no hash, so it must not be able to hide a record from a needle.
        let (has_escapes, escape) = (memchr(b'\\', block).is_some(), Finder::new(br"\u"));
        // Most intents end a line or two later, and then need no parsing.
        let mut intents: Vec<(u64, &[u8], &[u8])> = Vec::new();
        let lines = lines::split(block, |number, content| {
            let item = match content {
                Content::Flawed(flaw) => Some(Found::Flawed(flaw.into())),
                Content::Part(part) => Some(Found::Part(part.into())),
                Content::Json { json, .. } => match Head::read(json)
                    .filter(|_| !has_escapes || escape.find(json).is_none())
                {
                    None => self.parse(json),
                    Some(head) if head.stage == Stage::Intent => {
                        intents.extend(self.may_pass(json, &head).then_some((number, head.id, json)));
                        None
                    }
                    Some(head) => {
                        let ended = intents.iter().rposition(|(_, id, _)| *id == head.id).map(|at| intents.remove(at));
                        let may_end_another = self.wants_unknown && ended.is_none();
                        match self.may_pass(json, &head) {
                            true => self.parse(json),
                            false => may_end_another.then(|| Found::Done(head.order(), CallKey::of(head.id))),
                        }
                    }
                },
            };
            has_records |= !matches!(item, Some(Found::Flawed(_)));
            found.extend(item.map(|item| (number, item)));
        });
        for (number, _, json) in intents {
            let at = found.partition_point(|(earlier, _)| *earlier < number);
            found.splice(at..at, self.parse(json).map(|item| (number, item)));
        }
        Sifted { found, lines, has_records }
    }

    pub fn parse(&self, json: &[u8]) -> Option<Found<T>> {
        let flawed = |cause: String| Some(Found::Flawed(Flaw::of(json, cause).into()));
        let Ok(text) = str::from_utf8(json) else { return flawed("it is not UTF-8; save the log as UTF-8".into()) };
        let mut record = match serde_json::from_str::<Record>(text) {
            Ok(record) if (1..=VERSION).contains(&record.v) => record,
            Ok(Record { v: v @ 1.., .. }) => {
                return flawed(format!("it is in format {v}, which needs a newer release"));
            }
            Err(cause) if text.contains("\"v\":") => return flawed(cause.to_string()),
            _ => {
                return match serde_json::from_str(text) {
                    Ok(line) => Some(Found::Legacy((line, text.into()).into())),
                    Err(cause) => flawed(cause.to_string()),
                };
            }
        };
        if record.stage == Stage::Intent {
            (record.outcome, record.success) = (Some(Outcome::Unknown), Some(false));
        }
        record.write |= !record.changes.is_empty();
        let order = Head::read(json)
            .filter(|head| head.time.ends_with(b"Z"))
            .map_or_else(|| (time_order(record.ts), record.seq), |head| head.order());
        let done = (record.stage == Stage::Done).then(|| Found::Done(order, CallKey::of(record.id.as_bytes())));
        self.call(order, record, text).map(Found::Call).or(done)
    }
}
