//! Opens logs for reading.

pub(crate) mod blocks;
pub(crate) mod legacy;
pub(crate) mod lines;
pub(crate) mod tail;

use std::{
    fmt,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::Arc,
};

use blocks::{Blocks, Span, Work};
pub use lines::Flaw;
use model::{Secret, printable};

use crate::{Integrity, Record, chain::Link, write::rotation};

/// The longest line that is written or read.
pub const MAX_RECORD_BYTES: usize = 32 << 20;

/// How much of the newest file is tried before the whole.
const END_BYTES: [u64; 2] = [1 << 20, 16 << 20];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    Path(PathBuf),
    Stdin,
}

impl From<PathBuf> for Input {
    /// A command-line argument, where `-` is standard input.
    fn from(path: PathBuf) -> Self {
        if path == Path::new("-") { Self::Stdin } else { Self::Path(path) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: Arc<str>,
    /// From 1.
    pub line: u64,
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", printable(&self.file), self.line)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("cannot read {file}: {cause}")]
    Io { file: Arc<str>, cause: io::Error },
    #[error("there is no audit log at {} yet; name a log file, or set MCP_UNIFI_AUDIT_PATH", .0.display())]
    NoLog(PathBuf),
    /// Reading can go on after this one.
    #[error("{place} is {flaw}")]
    Line { place: Place, flaw: Flaw },
    #[error(
        "{file} holds no whole record: line {line} is {flaw}. A log has one JSON object per line, not wrapped, in \
         UTF-8 or in UTF-16 with a byte order mark"
    )]
    NotALog { file: Arc<str>, line: u64, flaw: Flaw },
}

/// Lines that gave no record and are no cause to stop.
#[derive(Clone, Debug, Default)]
pub struct PassedOver {
    /// The first few.
    pub lines: Vec<(Place, Flaw)>,
    pub count: u64,
}

impl PassedOver {
    const LISTED: usize = 10;

    pub(crate) fn add(&mut self, place: Place, flaw: Flaw) {
        self.count += 1;
        if self.lines.len() < Self::LISTED {
            self.lines.push((place, flaw));
        }
    }

    /// A sentence for each, to show to the user.
    pub fn warnings(&self) -> Vec<String> {
        let more = self.count - self.lines.len() as u64;
        let listed = self.lines.iter().map(|(place, flaw)| format!("{place}: passed over {flaw}"));
        listed.chain((more > 0).then(|| format!("passed over {more} more such lines"))).collect()
    }
}

/// One call, as it was read.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Its `done` line. An intent that has none keeps its stage, and is given the outcome `unknown`.
    pub record: Record,
    pub place: Place,
    /// The record as the file has it.
    pub json: String,
}

impl Entry {
    /// Checks the record against its own hash.
    pub fn integrity(&self, key: Option<&Secret>) -> Integrity {
        match Link::read(&self.json, key) {
            Ok(link) => link.map_or(Integrity::Unhashed, |link| link.integrity),
            Err(_) => Integrity::Edited,
        }
    }
}

#[derive(Clone)]
enum Body {
    Open(Span),
    /// A rotated file's records never change, so it is opened only when its turn comes.
    Rotated(PathBuf),
}

#[derive(Clone)]
pub(crate) struct LogFile {
    pub name: Arc<str>,
    body: Body,
}

impl LogFile {
    fn open(input: &Input) -> Result<Self, ReadError> {
        let (name, span) = match input {
            Input::Stdin => ("standard input".into(), spool(io::stdin().lock())),
            Input::Path(path) => {
                let open = |file: File| if file.metadata()?.is_file() { Span::whole(file) } else { spool(file) };
                (path.to_string_lossy().into(), File::open(path).and_then(open))
            }
        };
        match span {
            Ok(span) => Ok(Self { name, body: Body::Open(span) }),
            Err(cause) => Err(ReadError::Io { file: name, cause }),
        }
    }

    pub fn blocks<T: Send + 'static>(&self, work: Work<T>) -> Result<Blocks<T>, ReadError> {
        let span = match &self.body {
            Body::Open(span) => Ok(span.clone()),
            Body::Rotated(path) => rotation::open(path).and_then(|(file, _)| Span::whole(file)),
        };
        span.and_then(|span| Blocks::new(span, work)).map_err(|cause| self.failed(cause))
    }

    /// The last records of a plain file that is longer than this.
    fn end(&self, bytes: u64) -> Option<Self> {
        let Body::Open(span) = &self.body else { return None };
        Some(Self { name: Arc::clone(&self.name), body: Body::Open(span.end(bytes)?) })
    }

    pub fn failed(&self, cause: io::Error) -> ReadError {
        ReadError::Io { file: Arc::clone(&self.name), cause }
    }
}

/// Some questions take two passes, which a pipe does not allow.
fn spool(mut pipe: impl Read) -> io::Result<Span> {
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut pipe, &mut copy)?;
    Span::whole(copy)
}

/// Logs as they were when opened. It can be queried any number of times, and never sees later records.
#[derive(Clone)]
pub struct Reader {
    /// Each is a run of files that follow one another. Different logs are merged by time.
    pub(crate) logs: Vec<Vec<LogFile>>,
}

impl Reader {
    pub fn open(inputs: &[Input]) -> Result<Self, ReadError> {
        let logs = inputs.iter().map(|input| Ok(vec![LogFile::open(input)?]));
        Ok(Self { logs: logs.collect::<Result<_, _>>()? })
    }

    /// The log that is written at `path`, with its rotated files.
    pub fn configured(path: &Path) -> Result<Self, ReadError> {
        // Holding writers off for a moment rules out a rotation, or half a line, between the two looks.
        let _lock = File::open(rotation::lock_path(path)).and_then(|lock| lock.lock_shared().map(|()| lock));
        let rotated = match rotation::rotated(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Err(ReadError::NoLog(path.into())),
            listed => listed.map_err(|cause| ReadError::Io { file: path.to_string_lossy().into(), cause })?,
        };
        let older = |path: PathBuf| LogFile { name: path.to_string_lossy().into(), body: Body::Rotated(path) };
        let mut files: Vec<_> = rotated.into_values().map(older).collect();
        if path.exists() {
            files.push(LogFile::open(&Input::Path(path.into()))?);
        }
        if files.is_empty() { Err(ReadError::NoLog(path.into())) } else { Ok(Self { logs: vec![files] }) }
    }

    /// Ever longer ends of the log, the last being all of it, for questions that the newest match answers.
    pub(crate) fn ends(&self) -> Vec<Self> {
        let [files] = &self.logs[..] else { return vec![self.clone()] };
        let within_last = END_BYTES.iter().filter_map(|bytes| Some(vec![files.last()?.end(*bytes)?]));
        let counts = std::iter::successors(Some(1), |count| Some(count * 4)).take_while(|count| *count < files.len());
        let ends = within_last.chain(counts.map(|count| files[files.len() - count..].to_vec())).chain([files.clone()]);
        ends.map(|files| Self { logs: vec![files] }).collect()
    }

    /// The names of the files, in the order they were given.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.logs.iter().flatten().map(|file| &*file.name)
    }
}
