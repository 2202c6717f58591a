//! Writes to one object run one at a time, among all the processes that share a log.
//!
//! Each site has a gate, which writers share, and stripes, which they hold alone: one for all its configuration, whose
//! objects refer to and clash with each other, and many for hardware, by MAC. A large plan takes the gate alone instead.
//!
//! A console may have many addresses, so a writer takes these twice: under the address that it uses, and under the id
//! that the controller gave the site. A process learns that id from what its first plan reads, so the plan is made before
//! the second set is taken. It still stands if no write ended in between, which [`Locks::last_write`] tells.
//!
//! Protect and Access have no sites. Their objects have MACs or ids that are unique anywhere, and share one more set.

use std::{
    collections::{BTreeSet, HashMap},
    fs::{self, File, TryLockError},
    io::{self, Write as _},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

use commands::{Tool, Write};
use model::{Change, Kind, Mac, Module, Op, lock};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tokio::sync::{OwnedRwLockReadGuard, OwnedRwLockWriteGuard, RwLock};
use uuid::Uuid;

use crate::account::Stop;

const OBJECT_STRIPES: u16 = 1024;
const CONFIGURATION: u16 = OBJECT_STRIPES;
/// Each stripe holds a file open.
const MOST_STRIPES_HELD: usize = 16;
const RETRY: Duration = Duration::from_millis(5);
/// The name of the gate of Protect's and Access's objects.
const APPLICATIONS: &str = "applications";
const LAST_WRITE: &str = "last-write";

/// The locks that a write needs.
#[derive(Default)]
pub(crate) struct Claim {
    /// The host and the site's slug.
    address: String,
    site_id: Option<String>,
    site: BTreeSet<u16>,
    applications: BTreeSet<u16>,
}

/// One lock, and whether to hold it alone.
#[derive(PartialEq)]
struct Wanted {
    name: String,
    alone: bool,
}

fn stripe_of(name: &str) -> u16 {
    let hash = Sha256::digest(name);
    u16::from_be_bytes([hash[0], hash[1]]) % OBJECT_STRIPES
}

fn mac_stripe(kind: Kind, key: &str) -> Option<u16> {
    let mac: Mac = key.parse().ok()?;
    kind.is_keyed_by_mac().then(|| stripe_of(&mac.to_string()))
}

impl Claim {
    /// What a write will most likely need, from its arguments and the id that its site last had.
    pub fn expected(
        write: &Write,
        tool: Option<&Tool>,
        arguments: &Value,
        address: &str,
        site_id: Option<String>,
    ) -> Self {
        let mut claim = Self { address: address.into(), site_id, ..Self::default() };
        if let Some(changes) = write.restated() {
            changes.iter().for_each(|change| claim.add(change));
            return claim;
        }

        let kind = tool.map_or(Kind::Site, |tool| tool.kind);
        let stripe = arguments[kind.spec().id_argument].as_str().and_then(|key| mac_stripe(kind, key));
        if tool.and_then(|tool| tool.module).is_some_and(|module| module != Module::Network) {
            claim.applications.extend(stripe);
        } else if kind.is_keyed_by_mac() {
            claim.site.extend(stripe);
        } else {
            claim.site.insert(CONFIGURATION);
        }
        claim
    }

    /// Adds what a plan has turned out to need. Returns whether that takes other locks.
    pub fn extend<'a>(&mut self, site_id: Option<String>, changes: impl Iterator<Item = &'a Change>) -> bool {
        let had = self.locks();
        self.site_id = site_id.or(self.site_id.take());
        changes.for_each(|change| self.add(change));
        self.locks() != had
    }

    fn add(&mut self, change: &Change) {
        let stripe = mac_stripe(change.kind, &change.key);
        if change.kind.spec().module == Module::Network {
            self.site.insert(stripe.unwrap_or(CONFIGURATION));
        } else {
            let name = if change.op == Op::Create { &change.key } else { &change.id };
            self.applications.insert(stripe.unwrap_or_else(|| stripe_of(name)));
        }
    }

    /// In the one order in which every writer takes them, so that no two wait for each other.
    fn locks(&self) -> Vec<Wanted> {
        let file_name = |name: &str| hex::encode(&Sha256::digest(name)[..8]);
        let mut sets = vec![(file_name(&self.address), &self.site), (APPLICATIONS.into(), &self.applications)];
        sets.extend(self.site_id.as_ref().map(|id| (file_name(id), &self.site)));

        let mut locks = Vec::new();
        for (gate, stripes) in sets {
            if stripes.len() > MOST_STRIPES_HELD {
                locks.push(Wanted { name: gate, alone: true });
            } else if !stripes.is_empty() {
                locks.push(Wanted { name: gate.clone(), alone: false });
                locks.extend(stripes.iter().map(|stripe| Wanted { name: format!("{gate}-{stripe}"), alone: true }));
            }
        }
        locks
    }
}

/// Dropping it releases the locks. So does the end of the process.
#[derive(Default)]
pub(crate) struct Held {
    locks: Vec<Wanted>,
    files: Vec<File>,
    shared: Vec<OwnedRwLockReadGuard<()>>,
    alone: Vec<OwnedRwLockWriteGuard<()>>,
}

/// A random mark of the write that ended last.
#[derive(PartialEq)]
pub(crate) struct LastWrite {
    in_this_process: Uuid,
    in_any_process: Vec<u8>,
}

pub(crate) struct Locks {
    /// Calls of this process queue here in order, and only the first of them waits for the file.
    queues: Mutex<HashMap<String, Arc<RwLock<()>>>>,
    last_write: Mutex<Uuid>,
    folder: Option<PathBuf>,
}

impl Locks {
    pub fn beside(log: Option<&Path>) -> Self {
        let folder = log.map(|log| log.with_added_extension("writes"));
        Self { queues: Mutex::default(), last_write: Mutex::default(), folder }
    }

    /// Takes the claim's locks. Those already held are kept if they come first in the order, and else released.
    pub async fn acquire(&self, claim: &Claim, mut held: Held) -> Result<Held, Stop> {
        let wanted = claim.locks();
        if !wanted.starts_with(&held.locks) {
            held = Held::default();
        }

        for Wanted { name, alone } in wanted.into_iter().skip(held.locks.len()) {
            let queue = lock(&self.queues).entry(name.clone()).or_default().clone();
            match alone {
                true => held.alone.push(queue.write_owned().await),
                false => held.shared.push(queue.read_owned().await),
            }
            if let Some(folder) = &self.folder {
                held.files.push(lock_file(folder, &name, alone).await.map_err(|cause| unwritable(folder, &cause))?);
            }
            held.locks.push(Wanted { name, alone });
        }
        Ok(held)
    }

    /// Releases the locks of a write that has been sent and read back.
    pub fn release_after_write(&self, held: Held) {
        let mark = Uuid::new_v4();
        *lock(&self.last_write) = mark;

        // It is written in place and never emptied, so that a mark once read is never seen again.
        if let Some(folder) = &self.folder {
            let file = File::options().write(true).create(true).truncate(false).open(folder.join(LAST_WRITE));
            if let Err(error) = file.and_then(|mut file| file.write_all(mark.as_bytes())) {
                tracing::error!(%error, "cannot tell other processes that a write has ended");
            }
        }
        drop(held);
    }

    /// Two calls give the same only if no write ended between them.
    pub fn last_write(&self) -> Result<LastWrite, Stop> {
        let mut marks = LastWrite { in_this_process: *lock(&self.last_write), in_any_process: Vec::new() };
        if let Some(folder) = &self.folder {
            match fs::read(folder.join(LAST_WRITE)) {
                Ok(mark) => marks.in_any_process = mark,
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
                Err(cause) => return Err(unwritable(folder, &cause)),
            }
        }
        Ok(marks)
    }
}

fn unwritable(folder: &Path, cause: &io::Error) -> Stop {
    let folder = folder.display();
    Stop::failed(format!(
        "the audit log's lock folder {folder} cannot be written: {cause}. Free the disk or correct its rights."
    ))
}

async fn lock_file(folder: &Path, name: &str, alone: bool) -> io::Result<File> {
    let open = || File::options().read(true).append(true).create(true).open(folder.join(name));
    let file = open().or_else(|_| fs::create_dir_all(folder).and_then(|()| open()))?;
    loop {
        match if alone { file.try_lock() } else { file.try_lock_shared() } {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => tokio::time::sleep(RETRY).await,
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
}
