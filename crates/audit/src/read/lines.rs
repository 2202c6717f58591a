//! Finds the records in a block of text, in whatever form the log was saved.

use std::{collections::BTreeMap, fmt};

use base64::{Engine, prelude::BASE64_STANDARD};
use memchr::{memchr, memchr_iter, memmem};
use serde::de::IgnoredAny;

use crate::write::syslog::{APP_NAME, Part};

/// More than a block has room for, unless it ends in a long run of indented lines, which cannot be cut.
const MAX_BLOCK_LINES: usize = 150_000;

/// Why a line gave no record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// The start of a record, as a crash or a lost datagram leaves it.
    Torn,
    /// Not JSON at all, such as another program's line in a syslog file.
    Foreign,
    Malformed(String),
}

impl Flaw {
    /// What is wrong with a line that was taken for a record but did not parse as one.
    pub(crate) fn of(json: &[u8], cause: impl fmt::Display) -> Self {
        match serde_json::from_slice::<IgnoredAny>(json) {
            Err(error) if error.is_eof() => Self::Torn,
            _ if json.starts_with(b"[") => {
                Self::Malformed("it is a JSON array; turn it into one record per line with jq -c '.[]'".into())
            }
            _ if memmem::find(json, b"}\r{").is_some() => {
                Self::Malformed("its lines end in bare carriage returns; save the log with LF or CRLF".into())
            }
            _ => Self::Malformed(cause.to_string().replace(" at line 1 column ", " at column ")),
        }
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Torn => out.write_str("a torn line (a record that stops short)"),
            Self::Foreign => out.write_str("a line that is not a record"),
            Self::Malformed(cause) => write!(out, "a malformed record: {}", model::printable(cause)),
        }
    }
}

pub(crate) enum Content<'a> {
    Json {
        json: &'a [u8],
        /// Whether a syslog header came before it.
        collected: bool,
    },
    Part(Part),
    Flawed(Flaw),
}

/// Calls `each` with every line that is not blank, and its number from 0. Returns how many lines the block ends.
pub(crate) fn split<'a>(block: &'a [u8], mut each: impl FnMut(u64, Content<'a>)) -> u64 {
    let (mut rest, mut number, mut given) = (block, 0, 0);
    while !rest.is_empty() {
        let first = number;
        if given == MAX_BLOCK_LINES {
            let cause = "too many indented lines follow one another; start each record at the left margin";
            each(first, Content::Flawed(Flaw::Malformed(cause.into())));
            return number + memchr_iter(b'\n', rest).count() as u64;
        }
        let mut end = memchr(b'\n', rest).unwrap_or(rest.len());
        if matches!(rest[..end].trim_ascii(), b"{" | b"[") {
            let next_record = memmem::find(rest, b"\n{").unwrap_or(rest.len());
            // Only an array round the whole log holds more records. Looking further every time would be quadratic.
            let reach = if first == 0 { rest } else { &rest[..next_record] };
            let mut values = serde_json::Deserializer::from_slice(reach).into_iter::<IgnoredAny>();
            end = if let Some(Ok(_)) = values.next() { values.byte_offset() } else { next_record };
            end += memchr(b'\n', &rest[end..]).unwrap_or(rest.len() - end);
            number += memchr_iter(b'\n', &rest[..end]).count() as u64;
        }
        let line = rest[..end].trim_ascii();
        if !line.is_empty() {
            each(first, content(line));
            given += 1;
        }
        rest = rest.get(end + 1..).unwrap_or_default();
        number += 1;
    }
    number
}

fn content(line: &[u8]) -> Content<'_> {
    // Joining files leaves their byte order marks mid-way.
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let is_array = || line.starts_with(b"[") && line[1..].trim_ascii_start().starts_with(b"{");
    let start = match line.first() {
        Some(b'{') => 0,
        // A power cut can leave zeros where a line was to be.
        Some(0) => return Content::Flawed(Flaw::Torn),
        _ if is_array() => 0,
        _ => match memmem::find(line, b"{\"") {
            Some(at) if is_ours(&line[..at], &line[at..]) => at,
            _ => return Content::Flawed(Flaw::Foreign),
        },
    };
    let json = line[start..].strip_suffix(b",").unwrap_or(&line[start..]);
    if json.starts_with(b"{\"part\":") {
        return serde_json::from_slice(json).map_or_else(|cause| Content::Flawed(Flaw::of(json, cause)), Content::Part);
    }
    Content::Json { json, collected: start > 0 }
}

/// Whether JSON that follows other text, such as a syslog header or the file name from `grep`, is meant as a record.
fn is_ours(prefix: &[u8], json: &[u8]) -> bool {
    let holds = |text, word: &str| memmem::find(text, word.as_bytes()).is_some();
    crate::record::after_version(json).is_some_and(|rest| rest.starts_with(b",\"chain\""))
        || (json.starts_with(b"{\"part\":") && holds(prefix, APP_NAME))
        || (holds(json, "\"tool\":") && holds(json, "\"args\":") && holds(json, "\"ts\":"))
}

/// Puts together the records that syslog carried in parts.
pub(crate) struct Assembler<P> {
    /// By record: where its first piece was, and the pieces so far.
    unfinished: BTreeMap<String, (P, BTreeMap<usize, String>)>,
}

impl<P> Assembler<P> {
    pub fn new() -> Self {
        Self { unfinished: BTreeMap::new() }
    }

    /// The whole record, if this part completes it.
    pub fn add(&mut self, place: P, part: Part) -> Option<Vec<u8>> {
        let (_, pieces) = self.unfinished.entry(part.of.clone()).or_insert((place, BTreeMap::new()));
        pieces.insert(part.part, part.base64);
        if pieces.len() < part.parts {
            return None;
        }
        let decoded = pieces.values().map(|piece| BASE64_STANDARD.decode(piece).ok()).collect::<Option<Vec<_>>>()?;
        self.unfinished.remove(&part.of);
        Some(decoded.concat())
    }

    /// Where each record that still lacks a part began.
    pub fn take_unfinished(&mut self) -> impl Iterator<Item = P> + use<P> {
        std::mem::take(&mut self.unfinished).into_values().map(|(place, _)| place)
    }
}
