//! The file sink, which several processes share under one lock.
//!
//! An append is four system calls: lock, stat, write, unlock. The stat shows whether anyone else has appended or
//! rotated since, and only then is the file read.

use std::{
    fs::{self, File, Metadata, OpenOptions},
    io::{self, Write},
    path::Path,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
};

use model::lock;

use super::{LogError, LogSettings, room::check_room, rotation};
use crate::{Chain, read::tail};

pub(super) struct FileSink {
    settings: LogSettings,
    /// Dropped after any failure, so that the next append starts afresh.
    open: Option<(File, Current)>,
    /// How often it has found the log other than it left it.
    pub surprises: u64,
}

/// The current file as this process last saw it.
struct Current {
    segment: Arc<Segment>,
    metadata: Metadata,
    length: u64,
    ends_mid_line: bool,
    chain: Chain,
}

struct Segment {
    file: File,
    appends: AtomicU64,
    progress: Mutex<SyncProgress>,
}

/// Counted in appends.
#[derive(Default)]
struct SyncProgress {
    synced: u64,
    lost: u64,
}

/// A line that is written but may not be on disk yet.
pub(super) struct Written {
    segment: Arc<Segment>,
    append: u64,
}

impl Written {
    /// One sync covers every line written before it began, so writers that queue here share the next.
    pub fn sync(self) -> io::Result<()> {
        let mut progress = lock(&self.segment.progress);
        // A failed sync drops the data, and the next one would report success.
        if self.append <= progress.lost {
            return Err(io::Error::other("the disk failed to store it"));
        }
        if self.append > progress.synced {
            let covered = self.segment.appends.load(Ordering::Acquire);
            self.segment.file.sync_data().inspect_err(|_| progress.lost = covered)?;
            progress.synced = covered;
        }
        Ok(())
    }
}

impl FileSink {
    pub fn new(settings: LogSettings) -> Self {
        Self { settings, open: None, surprises: 0 }
    }

    pub fn append(
        &mut self,
        link: impl FnOnce(&mut Chain) -> Result<String, LogError>,
    ) -> Result<(String, Written), LogError> {
        let (lock_file, mut current) = self.lock()?;
        let line = link(&mut current.chain)?;
        let written = current.write(&line).map_err(|cause| self.failed(cause))?;
        self.unlock(lock_file, current);
        Ok((line, written))
    }

    /// Goes through an append without adding anything.
    pub fn check(&mut self) -> Result<(), LogError> {
        let (lock_file, current) = self.lock()?;
        check_room(&current.segment.file).map_err(|cause| self.failed(cause))?;
        self.unlock(lock_file, current);
        Ok(())
    }

    fn failed(&self, cause: io::Error) -> LogError {
        LogError::File { path: self.settings.path.clone(), cause }
    }

    /// An early return after this closes the lock file, which unlocks it.
    fn lock(&mut self) -> Result<(File, Current), LogError> {
        let open = self.open.take();
        let left = open.as_ref().map(|(_, current)| (current.segment.clone(), current.length));
        let (lock_file, current) = self.lock_and_catch_up(open).map_err(|cause| self.failed(cause))?;
        let is_as_left =
            left.is_some_and(|(file, length)| Arc::ptr_eq(&file, &current.segment) && length == current.length);
        self.surprises += u64::from(!is_as_left);
        Ok((lock_file, current))
    }

    fn unlock(&mut self, lock_file: File, current: Current) {
        if lock_file.unlock().is_ok() {
            self.open = Some((lock_file, current));
        }
    }

    fn lock_and_catch_up(&self, open: Option<(File, Current)>) -> io::Result<(File, Current)> {
        let path = &self.settings.path;
        if let Some((lock_file, mut current)) = open {
            lock_file.lock()?;
            let same = fs::metadata(path).ok().filter(|now| is_same_file(now, &current.metadata));
            if let Some(now) = same.filter(|now| now.len() < self.settings.rotate_bytes) {
                if now.len() != current.length {
                    current.length = now.len();
                    (current.chain, current.ends_mid_line) = self.read_end(&current.segment.file, now.len())?;
                }
                return Ok((lock_file, current));
            }
        }
        create_folder(rotation::folder(path))?;
        let lock_path = rotation::lock_path(path);
        let named = |cause: io::Error| io::Error::new(cause.kind(), format!("{}: {cause}", lock_path.display()));
        let lock_file = open_private(&lock_path).map_err(named)?;
        lock_file.lock()?;
        Ok((lock_file, self.open_current()?))
    }

    fn open_current(&self) -> io::Result<Current> {
        let path = &self.settings.path;
        let mut file = open_private(path)?;
        if file.metadata()?.len() >= self.settings.rotate_bytes.max(1) {
            file.sync_data()?;
            let last = rotation::rotated(path)?.into_keys().next_back().unwrap_or(0);
            fs::rename(path, rotation::numbered(path, last.saturating_add(1)))?;
            file = open_private(path)?;
        }
        let metadata = file.metadata()?;
        let length = metadata.len();
        // A synced line is only safe once the file's name is too.
        #[cfg(unix)]
        if length == 0 {
            File::open(rotation::folder(path))?.sync_all()?;
        }
        let (chain, ends_mid_line) = self.read_end(&file, length)?;
        let segment = Arc::new(Segment { file, appends: AtomicU64::new(0), progress: Mutex::default() });
        Ok(Current { segment, metadata, length, ends_mid_line, chain })
    }

    /// Where the chain stands, and whether a crash left the last line unfinished.
    fn read_end(&self, file: &File, length: u64) -> io::Result<(Chain, bool)> {
        let key = self.settings.key.as_ref();
        let mut last = tail::last_link(file, length, key)?;
        if last.is_none() {
            let mut older = rotation::rotated(&self.settings.path)?.into_values().rev();
            last = older.find_map(|path| tail::last_link_at(&path, key).transpose()).transpose()?;
        }
        Ok((Chain::after(last, key.cloned()), tail::ends_mid_line(file, length)?))
    }
}

impl Current {
    fn write(&mut self, line: &str) -> io::Result<Written> {
        let mut file = &self.segment.file;
        if self.ends_mid_line {
            file.write_all(b"\n")?;
            (self.length, self.ends_mid_line) = (self.length + 1, false);
        }
        // A full disk can take part of a line. If taking it back fails too, it stays as a torn line.
        file.write_all(line.as_bytes()).inspect_err(|_| drop(file.set_len(self.length)))?;
        self.length += line.len() as u64;
        let append = self.segment.appends.fetch_add(1, Ordering::Release) + 1;
        Ok(Written { segment: Arc::clone(&self.segment), append })
    }
}

/// A change of permissions counts as another file, so that it takes effect at once.
fn is_same_file(left: &Metadata, right: &Metadata) -> bool {
    #[cfg(unix)]
    let identity = |file: &Metadata| {
        use std::os::unix::fs::MetadataExt;
        (file.dev(), file.ino(), file.mode())
    };
    // Windows gives a new file the creation time of the one whose name it takes, so any write means reopening.
    #[cfg(not(unix))]
    let identity = |file: &Metadata| (file.len(), file.modified().ok(), file.permissions());
    identity(left) == identity(right)
}

fn open_private(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).append(true).create(true).open(path)
}

pub(crate) fn create_folder(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}
