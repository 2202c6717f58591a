//! The log as the engine sees it: scrub, fingerprint, seal, chain and write.

mod file;
mod outlet;
mod room;
pub(crate) mod rotation;
pub(crate) mod syslog;

use std::{
    io,
    ops::Deref,
    path::{Path, PathBuf},
    sync::Mutex,
};

use file::FileSink;
pub(crate) use file::create_folder;
use model::{Secret, Timestamp, lock};
use outlet::{Follower, Outlet};
use serde_json::Value;
pub use syslog::SyslogAddress;

use crate::{Chain, Fingerprinter, MAX_RECORD_BYTES, Record, Scrubber, Stage, UnsealError, seal};

/// Arguments nested deeper are cut off, so that every record can be read again.
const MAX_ARGUMENT_DEPTH: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Sink {
    File,
    Stdout,
    Syslog,
}

#[derive(Clone, Debug)]
pub struct LogSettings {
    pub sinks: Vec<Sink>,
    pub path: PathBuf,
    pub syslog: SyslogAddress,
    pub key: Option<Secret>,
    pub seal_secrets: bool,
    pub rotate_bytes: u64,
}

impl LogSettings {
    /// The defaults: one file, no key, rotated at 100 MB.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        let (sinks, syslog) = (vec![Sink::File], SyslogAddress::default());
        Self { sinks, path: path.into(), syslog, key: None, seal_secrets: false, rotate_bytes: 100_000_000 }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum LogError {
    #[error("the audit log {} cannot be written: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("the audit record cannot be sent to {sink}: {cause}")]
    Outlet { sink: String, cause: io::Error },
    #[error("the audit record would be over {} MiB", MAX_RECORD_BYTES >> 20)]
    TooLarge,
    #[error("the audit record cannot be encoded: {0}")]
    Encode(#[from] serde_json::Error),
    #[error("the audit record's secrets cannot be sealed")]
    Seal,
    #[error("the system gives no random bytes for the key of the audit log's fingerprints")]
    NoRandomness,
}

/// Proof that the intent to carry out `T` is on disk.
#[derive(Debug)]
pub struct Recorded<T>(T);

impl<T> Deref for Recorded<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// The sink whose failure refuses a call.
enum Decider {
    File(Box<FileSink>),
    Outlet(Outlet, Chain),
}

struct Sinks {
    decider: Decider,
    followers: Vec<Follower>,
}

pub struct Log {
    settings: LogSettings,
    sinks: Mutex<Sinks>,
    fingerprinter: Fingerprinter,
}

impl Log {
    /// Touches nothing until the first record.
    pub fn open(settings: LogSettings) -> Self {
        let has = |sink| settings.sinks.contains(&sink);
        let syslog = has(Sink::Syslog).then(|| Outlet::syslog(settings.syslog.clone()));
        let mut outlets = has(Sink::Stdout).then_some(Outlet::Stdout).into_iter().chain(syslog);
        let decider = match if has(Sink::File) { None } else { outlets.next() } {
            Some(outlet) => Decider::Outlet(outlet, Chain::new(settings.key.clone())),
            None => Decider::File(FileSink::new(settings.clone()).into()),
        };
        let followers = outlets.map(Follower::start).collect();
        let fingerprinter = Fingerprinter::new(settings.key.clone(), has(Sink::File).then_some(&settings.path));
        Self { settings, sinks: Mutex::new(Sinks { decider, followers }), fingerprinter }
    }

    /// The current file, if there is a file sink.
    pub fn path(&self) -> Option<&Path> {
        self.settings.sinks.contains(&Sink::File).then_some(&self.settings.path)
    }

    pub fn key(&self) -> Option<&Secret> {
        self.settings.key.as_ref()
    }

    pub fn fingerprinter(&self) -> &Fingerprinter {
        &self.fingerprinter
    }

    /// Fails if the file could not take a record now. Other sinks can be tried only by sending them one.
    pub fn check(&self) -> Result<(), LogError> {
        match &mut lock(&self.sinks).decider {
            Decider::File(file) => file.check(),
            Decider::Outlet(..) => Ok(()),
        }
    }

    /// A count that has grown if another process has written to the file, as of the last append or check.
    pub fn foreign_appends(&self) -> u64 {
        match &lock(&self.sinks).decider {
            Decider::File(file) => file.surprises,
            Decider::Outlet(..) => 0,
        }
    }

    /// Blocks until the record is written, and until it is on disk if it is about a write that was or will be sent.
    pub fn append(&self, mut record: Record, scrubber: &Scrubber) -> Result<(), LogError> {
        self.prepare(&mut record, scrubber)?;
        let durable = record.stage == Stage::Intent || record.changes.iter().any(|change| change.result.is_some());
        let mut sinks = lock(&self.sinks);
        let mut link = |chain: &mut Chain| {
            record.ts = Timestamp::now();
            chain.link(&mut record)
        };
        let (line, written) = match &mut sinks.decider {
            Decider::File(file) => file.append(link).map(|(line, written)| (line, Some(written)))?,
            Decider::Outlet(outlet, chain) => {
                let mut longer = chain.clone();
                let line = link(&mut longer)?;
                outlet.send(&line).map_err(|cause| LogError::Outlet { sink: outlet.to_string(), cause })?;
                *chain = longer;
                (line, None)
            }
        };
        sinks.followers.iter().for_each(|follower| follower.offer(&line));
        drop(sinks);
        let synced = written.filter(|_| durable).map_or(Ok(()), |written| written.sync());
        synced.map_err(|cause| LogError::File { path: self.settings.path.clone(), cause })
    }

    /// Appends the record as an intent, and marks `plan` as fit to be carried out.
    pub fn record_intent<T>(&self, record: Record, scrubber: &Scrubber, plan: T) -> Result<Recorded<T>, LogError> {
        self.append(Record { stage: Stage::Intent, success: None, outcome: None, ..record }, scrubber)?;
        Ok(Recorded(plan))
    }

    /// Puts a sealed record's secrets back. Without a key, the record stays as it is.
    pub fn unseal(&self, record: &mut Record) -> Result<(), UnsealError> {
        self.key().map_or(Ok(()), |key| seal::unseal(record, key))
    }

    /// Gives the sinks that lag a moment to catch up. Call it before exit.
    pub fn flush(&self) {
        lock(&self.sinks).followers.iter().for_each(Follower::flush);
    }

    fn prepare(&self, record: &mut Record, scrubber: &Scrubber) -> Result<(), LogError> {
        cut_below(&mut record.args, MAX_ARGUMENT_DEPTH);
        record.write |= !record.changes.is_empty();
        record.sealed = None;
        let sealing_key = self.key().filter(|_| self.settings.seal_secrets && record.write);
        let clear = sealing_key.map(|key| (seal::sealable(record), key));
        let clear_changes = record.changes.clone();
        scrubber.scrub_record(record);
        self.fingerprinter.add_to(record, &clear_changes)?;
        clear.map_or(Ok(()), |(clear, key)| seal::seal(record, &clear, key))
    }
}

fn cut_below(value: &mut Value, depth: usize) {
    match value {
        Value::Array(_) | Value::Object(_) if depth == 0 => *value = "<nested too deeply>".into(),
        Value::Array(items) => items.iter_mut().for_each(|item| cut_below(item, depth - 1)),
        Value::Object(members) => members.values_mut().for_each(|member| cut_below(member, depth - 1)),
        _ => {}
    }
}
