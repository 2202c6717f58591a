//! The names of a log's files: `audit.jsonl`, its lock, and the rotated `audit.000001.jsonl` onwards.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

pub(crate) fn lock_path(log: &Path) -> PathBuf {
    log.with_added_extension("lock")
}

pub(crate) fn folder(log: &Path) -> &Path {
    log.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(crate) fn numbered(log: &Path, number: u64) -> PathBuf {
    log.with_extension(format!("{number:06}")).with_added_extension(log.extension().unwrap_or_default())
}

/// Opens a file that [`rotated`] listed, and says where it was found: gzip may have replaced it since.
pub(crate) fn open(listed: &Path) -> io::Result<(File, PathBuf)> {
    match File::open(listed) {
        // gzip removes the plain file only once the compressed one is whole.
        Err(gone) if gone.kind() == io::ErrorKind::NotFound => {
            let compressed = listed.with_added_extension("gz");
            Ok((File::open(&compressed)?, compressed))
        }
        opened => Ok((opened?, listed.into())),
    }
}

/// The rotated files by number, those that someone has since compressed included.
pub(crate) fn rotated(log: &Path) -> io::Result<BTreeMap<u64, PathBuf>> {
    let stem = format!("{}.", log.file_stem().unwrap_or_default().to_string_lossy());
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder(log))? {
        let name = entry?.file_name();
        let number = || name.to_string_lossy().strip_prefix(&stem)?.split('.').next()?.parse().ok();
        let Some(number) = number() else { continue };
        let (path, plain) = (log.with_file_name(&name), numbered(log, number));
        // While gzip runs both exist, and only the plain one is whole.
        if path == plain {
            files.insert(number, path);
        } else if path == plain.with_added_extension("gz") {
            files.entry(number).or_insert(path);
        }
    }
    Ok(files)
}
