//! The key of fingerprints in a log that has no audit key: a random file beside it, which only its owner can read.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use model::Secret;
use tempfile::NamedTempFile;

use crate::write::{create_folder, rotation};

/// It does not start with the log's name, so that copying `audit*` to a reader does not give them the key.
const NAME: &str = "fingerprint.key";
pub(super) const KEY_BYTES: usize = 32;

pub(super) struct KeyFile(PathBuf);

impl KeyFile {
    pub fn beside(log: &Path) -> Self {
        Self(log.with_file_name(NAME))
    }

    /// The error is `InvalidData` if the file is damaged, or if any user can read it.
    pub fn read(&self) -> io::Result<Secret> {
        let file = File::open(&self.0)?;
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::mode(&file.metadata()?) & 0o006 != 0 {
            return Err(io::ErrorKind::InvalidData.into());
        }

        let text = io::read_to_string(file.take(1024))?;
        match hex::decode(text.trim()) {
            Ok(bytes) if bytes.len() == KEY_BYTES => Ok(Secret::new(text.trim())),
            _ => Err(io::ErrorKind::InvalidData.into()),
        }
    }

    /// The key in the file. If there is none yet, `offered` becomes it, unless another process gets there first.
    pub fn read_or_create(&self, offered: &Secret) -> io::Result<Secret> {
        match self.read() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) if error.kind() == io::ErrorKind::InvalidData => fs::remove_file(&self.0)?,
            other => return other,
        }

        // The file gets its name only once it is whole, and never takes the name from another.
        let folder = rotation::folder(&self.0);
        create_folder(folder)?;
        let mut file = NamedTempFile::new_in(folder)?;
        writeln!(file, "{}", offered.expose())?;
        file.as_file().sync_all()?;
        match file.persist_noclobber(&self.0) {
            Err(refused) if refused.error.kind() != io::ErrorKind::AlreadyExists => Err(refused.error),
            _ => self.read(),
        }
    }
}
