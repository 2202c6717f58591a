//! Writes to one object run one at a time, among all the processes that share a log.
//!
//! Each site has a gate, which writers share, and stripes, which they hold alone: one for all its configuration, whose
//! objects refer to and clash with each other, and many for hardware, by MAC. A large plan takes the gate alone instead.

use std::{
    collections::{BTreeSet, HashMap},
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

use commands::{Tool, Write};
use model::{Change, Mac, lock};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tokio::sync::{OwnedRwLockReadGuard, OwnedRwLockWriteGuard, RwLock};

use crate::account::Stop;

const HARDWARE_STRIPES: u16 = 1024;
const CONFIGURATION: u16 = HARDWARE_STRIPES;
/// Each stripe holds a file open.
const MOST_STRIPES_HELD: usize = 16;
const RETRY: Duration = Duration::from_millis(5);

/// The stripes that a write needs.
#[derive(Default)]
pub(crate) struct Claim(BTreeSet<u16>);

fn stripe_of(mac: Mac) -> u16 {
    let hash = Sha256::digest(mac.to_string());
    u16::from_be_bytes([hash[0], hash[1]]) % HARDWARE_STRIPES
}

impl Claim {
    /// What a write will most likely need, from its arguments alone.
    pub fn expected(write: &Write, tool: Option<&Tool>, arguments: &Value) -> Self {
        let mut claim = Self::default();
        match (write.restated(), tool.map(|tool| tool.kind)) {
            (Some(changes), _) => drop(claim.extend(changes.iter())),
            (None, Some(kind)) if kind.is_keyed_by_mac() => {
                claim.0.extend(
                    arguments[kind.spec().id_argument].as_str().and_then(|text| text.parse().ok()).map(stripe_of),
                );
            }
            (None, _) => drop(claim.0.insert(CONFIGURATION)),
        }
        claim
    }

    /// Adds what these changes need. Returns whether that is more than the claim covered.
    pub fn extend<'a>(&mut self, changes: impl Iterator<Item = &'a Change>) -> bool {
        let (had_all, had) = (self.is_whole_site(), self.0.len());
        let mac = |change: &Change| change.key.parse().ok().filter(|_| change.kind.is_keyed_by_mac());
        self.0.extend(changes.map(|change| mac(change).map_or(CONFIGURATION, stripe_of)));
        !had_all && self.0.len() > had
    }

    fn is_whole_site(&self) -> bool {
        self.0.len() > MOST_STRIPES_HELD
    }
}

/// Dropping it releases the locks. So does the end of the process.
#[derive(Default)]
pub(crate) struct Held {
    files: Vec<File>,
    shared: Vec<OwnedRwLockReadGuard<()>>,
    alone: Vec<OwnedRwLockWriteGuard<()>>,
}

pub(crate) struct Locks {
    /// Calls of this process queue here in order, and only the first of them waits for the file.
    queues: Mutex<HashMap<String, Arc<RwLock<()>>>>,
    folder: Option<PathBuf>,
}

impl Locks {
    pub fn beside(log: Option<&Path>) -> Self {
        Self { queues: Mutex::default(), folder: log.map(|log| log.with_added_extension("writes")) }
    }

    pub async fn acquire(&self, place: &str, claim: &Claim) -> Result<Held, Stop> {
        let site = hex::encode(&Sha256::digest(place)[..8]);
        let stripes =
            claim.0.iter().filter(|_| !claim.is_whole_site()).map(|stripe| (format!("{site}-{stripe}"), true));
        let gate = (!claim.0.is_empty()).then(|| (site.clone(), claim.is_whole_site()));
        let mut held = Held::default();
        for (name, alone) in gate.into_iter().chain(stripes).collect::<Vec<_>>() {
            let queue = lock(&self.queues).entry(name.clone()).or_default().clone();
            match alone {
                true => held.alone.push(queue.write_owned().await),
                false => held.shared.push(queue.read_owned().await),
            }
            if let Some(folder) = &self.folder {
                held.files.push(lock_file(folder, &name, alone).await.map_err(|cause| {
                    let folder = folder.display();
                    Stop::failed(format!("the audit log's lock folder {folder} cannot be written: {cause}. Free the disk or correct its rights."))
                })?);
            }
        }
        Ok(held)
    }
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
