//! Finding one record, and a page of the timeline for an assistant.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
};

use model::{Change, DeniedBy, Outcome, Page, Paging, Timestamp, printable};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Filter, Query, Sieve, short_id};
use crate::{Entry, Log, ReadError, Reader, Record};

const MAX_OFFSET: usize = 10_000;
const MAX_PAGE_BYTES: usize = 38_000;
const MAX_ROW_CHANGES: usize = 10;
const MAX_ROW_TEXT: usize = 400;
const MAX_KEPT_CALLS: usize = 300;
const MAX_KEPT_RECORD_BYTES: usize = 8 << 10;
const FULL_ID_CHARS: usize = 32;
const SEARCH_TOOL: &str = "unifi_search_audit";

#[derive(Debug, thiserror::Error)]
pub enum FindError {
    #[error("this needs the audit log's file; add 'file' to MCP_UNIFI_AUDIT_SINK")]
    NoFile,
    #[error("no record has the id '{}'; a short id is the end of a full one, as the log's timeline shows it", printable(.0))]
    NotFound(String),
    #[error("'{}' is the end of several ids, such as {}; give more of it", printable(typed), printable(&ids.join(" and ")))]
    Ambiguous { typed: String, ids: Vec<String> },
    #[error("{0}")]
    Argument(String),
    #[error(transparent)]
    Read(#[from] ReadError),
}

/// The arguments of `unifi_search_audit`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SearchArguments {
    /// Name, MAC or id: one object's history, through its renames.
    pub object: Option<String>,
    pub tool: Option<String>,
    /// KIND or KIND.FIELD, such as device.name.
    pub kind: Option<String>,
    /// CONTROLLER or CONTROLLER/SITE.
    pub from: Option<String>,
    /// A session id, or last.
    pub session: Option<String>,
    pub client: Option<String>,
    /// Such as 2h, yesterday, a date or RFC 3339.
    pub since: Option<String>,
    pub until: Option<String>,
    pub audit_id: Option<String>,
    /// Only tools that write.
    pub writes: Option<bool>,
    pub denied: Option<bool>,
    pub failed: Option<bool>,
    pub outcome: Option<Outcome>,
    pub offset: Option<usize>,
    pub limit: Option<usize>,
}

impl SearchArguments {
    fn filter(&self) -> Result<Filter, String> {
        let given = |text: &Option<String>| text.clone().filter(|text| !text.trim().is_empty());
        Ok(Filter {
            tools: given(&self.tool).into_iter().collect(),
            kinds: given(&self.kind).iter().map(|kind| kind.parse()).collect::<Result<_, _>>()?,
            from: given(&self.from),
            session: given(&self.session),
            client: given(&self.client),
            since: given(&self.since).as_deref().map(Timestamp::parse_typed).transpose()?,
            until: given(&self.until).as_deref().map(Timestamp::parse_typed_end).transpose()?,
            only: given(&self.audit_id).into_iter().collect(),
            skip: Vec::new(),
            writes: self.writes == Some(true),
            denied: self.denied == Some(true),
            failed: self.failed == Some(true),
            outcomes: self.outcome.into_iter().collect(),
            object: given(&self.object),
        })
    }
}

/// One call in a timeline.
#[derive(Debug, Serialize)]
struct Row<'a> {
    audit_id: &'a str,
    ts: Timestamp,
    session: &'a str,
    client: String,
    tool: String,
    controller: Option<String>,
    site: Option<String>,
    outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    denied_by: Option<DeniedBy>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    changes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    args: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    stub_mode: bool,
}

fn clipped(text: &str) -> String {
    match text.len() > MAX_ROW_TEXT {
        true => format!("{}…", &text[..text.floor_char_boundary(MAX_ROW_TEXT)]),
        false => text.into(),
    }
}

impl<'a> Row<'a> {
    fn new(record: &'a Record) -> Self {
        let mut changes: Vec<_> =
            record.changes.iter().take(MAX_ROW_CHANGES).map(|change| clipped(&record.describe(change))).collect();
        let more = record.changes.len() - changes.len();
        changes.extend((more > 0).then(|| format!("and {more} more")));
        let has_arguments = record.args.as_object().is_some_and(|arguments| !arguments.is_empty());
        Self {
            audit_id: &record.id,
            ts: record.ts,
            session: short_id(&record.session),
            client: clipped(&record.client_id),
            tool: clipped(&record.tool),
            controller: record.controller.as_deref().map(clipped),
            site: record.site.as_deref().map(clipped),
            outcome: record.outcome,
            denied_by: record.denied_by,
            args: (changes.is_empty() && has_arguments).then(|| clipped(&record.args.to_string())),
            changes,
            reason: record.reason.as_deref().map(clipped),
            error: record.error.as_deref().map(clipped),
            note: record.note().as_deref().map(clipped),
            stub_mode: record.stub_mode,
        }
    }
}

/// A call that may end up on the page.
enum Candidate {
    /// Most are pushed off it by newer ones, so making their rows would be wasted work.
    Small(Box<Record>),
    /// A row is short however large its record is.
    Row(Value),
}

impl Candidate {
    fn new(record: Box<Record>, bytes: usize) -> Self {
        if bytes <= MAX_KEPT_RECORD_BYTES { Self::Small(record) } else { Self::Row(json!(Row::new(&record))) }
    }

    fn into_row(self) -> Value {
        match self {
            Self::Small(record) => json!(Row::new(&record)),
            Self::Row(row) => row,
        }
    }
}

impl Reader {
    /// The call with this id or short id: its `done` line, or its intent if it has none.
    pub fn find(&self, id: &str) -> Result<Entry, FindError> {
        let mut matches = self.query(&Filter { only: vec![id.into()], ..Filter::default() })?.lenient();
        let first = matches.next().ok_or_else(|| FindError::NotFound(id.into()))??;
        let is_another =
            |entry: &Result<Entry, _>| !entry.as_ref().is_ok_and(|entry| entry.record.id == first.record.id);
        match matches.find(is_another).transpose()? {
            Some(second) => {
                Err(FindError::Ambiguous { typed: id.into(), ids: vec![first.record.id, second.record.id] })
            }
            None => Ok(first),
        }
    }
}

impl Log {
    /// A log that has no file yet is empty.
    pub fn reader(&self) -> Result<Reader, FindError> {
        match Reader::configured(self.path().ok_or(FindError::NoFile)?) {
            Err(ReadError::NoLog(_)) => Ok(Reader { logs: Vec::new() }),
            opened => Ok(opened?),
        }
    }

    /// The call with this id or short id. A lone intent has the outcome `unknown`.
    pub fn find(&self, id: &str) -> Result<Entry, FindError> {
        let reader = self.reader()?;
        // A whole id is unique, and most likely recent.
        let readers = if id.len() >= FULL_ID_CHARS { reader.ends() } else { vec![reader] };
        let found = readers.iter().map(|end| end.find(id)).find(|found| !matches!(found, Err(FindError::NotFound(_))));
        found.ok_or_else(|| FindError::NotFound(id.into()))?
    }

    /// The writes and previews from this time on, oldest first. It reads no more of the log than it must.
    pub fn writes_since(&self, time: Timestamp) -> Result<Vec<Record>, FindError> {
        let reader = self.reader()?;
        let starts_earlier = |end: &Reader| {
            let first = end.query(&Filter::default()).ok().and_then(|query| query.lenient().next()?.ok());
            first.is_some_and(|entry| entry.record.ts < time)
        };
        let end = reader.ends().into_iter().find(starts_earlier).unwrap_or(reader);
        let entries = end.query(&Filter { writes: true, since: Some(time), ..Filter::default() })?.lenient();
        Ok(entries.map(|entry| entry.map(|entry| entry.record)).collect::<Result<_, _>>()?)
    }

    /// For each id of an object that was deleted and put back, the id that it has now.
    pub fn successors(&self) -> Result<HashMap<String, String>, FindError> {
        let mut first_ids: HashMap<String, String> = HashMap::new();
        let mut newest = HashMap::new();
        for entry in self.reader()?.query(&Filter { writes: true, ..Filter::default() })?.lenient() {
            for (earlier, later) in entry?.record.changes.iter().filter_map(Change::succession) {
                let first = first_ids.entry(earlier.clone()).or_insert(earlier).clone();
                first_ids.insert(later.clone(), first.clone());
                newest.insert(first, later);
            }
        }
        Ok(first_ids.into_iter().filter_map(|(id, first)| Some((id, newest.get(&first)?.clone()))).collect())
    }

    /// A page of the calls that match and are `visible`, newest first.
    pub fn search(
        &self,
        arguments: &SearchArguments,
        visible: &(dyn Fn(&Record) -> bool + Sync),
    ) -> Result<Value, FindError> {
        let filter = arguments.filter().map_err(FindError::Argument)?;
        let paging = Paging { limit: arguments.limit.filter(|limit| *limit > 0), offset: arguments.offset };
        let (offset, limit) = paging.window();
        if offset > MAX_OFFSET {
            return Err(FindError::Argument(format!("offset is at most {MAX_OFFSET}; reach older calls with until")));
        }
        // Each search adds a record, which would shift the next page.
        let is_listed = |record: &Record| {
            visible(record)
                && (record.tool != SEARCH_TOOL || record.outcome != Some(Outcome::Ok) || filter.names_tool(SEARCH_TOOL))
        };
        let reader = self.reader()?;
        let (filter, aliases) = reader.resolve(&filter, &is_listed)?;
        let calls = || {
            let with_size = Arc::new(|record, json: &str| (Box::new(record), json.len()));
            Query::new(&reader, Sieve::new(filter.clone(), aliases.clone(), with_size), |_, _, _| ()).lenient()
        };

        // The log is read oldest first, so where a page begins is known only at the end. A page near the newest is
        // among the last calls read. One further back is fetched by a second reading, so that memory stays bounded.
        let is_near = offset + limit <= MAX_KEPT_CALLS;
        let mut query = calls();
        let (mut newest, total) =
            last_listed(&mut query, &is_listed, usize::MAX, if is_near { offset + limit } else { 0 })?;
        if is_near {
            newest.drain(..offset.min(newest.len()));
        } else {
            (newest, _) = last_listed(&mut calls(), &is_listed, total.saturating_sub(offset), limit)?;
        }

        let (mut items, mut bytes) = (Vec::new(), 0);
        for row in newest.into_iter().map(Candidate::into_row) {
            bytes += row.to_string().len() + 1;
            if bytes > MAX_PAGE_BYTES && !items.is_empty() {
                break;
            }
            items.push(row);
        }
        let mut page = Page { total, offset, limit }.holding(items);
        if query.passed_over().count > 0 {
            page["unreadable_lines"] = query.passed_over().count.into();
        }
        Ok(page)
    }
}

/// Reads up to `most` listed calls. Gives the last `kept` of them, newest first, and how many it read.
fn last_listed(
    query: &mut Query<(Box<Record>, usize)>,
    is_listed: &dyn Fn(&Record) -> bool,
    most: usize,
    kept: usize,
) -> Result<(VecDeque<Candidate>, usize), ReadError> {
    let (mut newest, mut count) = (VecDeque::new(), 0);
    while count < most
        && let Some((record, bytes)) = query.next().transpose()?
    {
        if !is_listed(&record) {
            continue;
        }

        count += 1;
        if kept > 0 {
            newest.push_front(Candidate::new(record, bytes));
            newest.truncate(kept);
        }
    }
    Ok((newest, count))
}
