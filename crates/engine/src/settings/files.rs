//! Reading the small text files that people give us.

use std::{fs::File, io::Read, path::Path};

use model::Secret;

const MAX_FILE_BYTES: u64 = 16 << 20;

/// A small UTF-8 file, without its byte-order mark.
pub fn read_text_file(path: &Path) -> Result<String, String> {
    let mut text = String::new();
    match File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_string(&mut text)) {
        Ok(length) if length as u64 <= MAX_FILE_BYTES => Ok(text.trim_start_matches('\u{feff}').into()),
        Ok(_) => Err(format!("{} is larger than {} MiB", path.display(), MAX_FILE_BYTES >> 20)),
        Err(error) => Err(format!("cannot read {}: {error}", path.display())),
    }
}

/// A file's text, without the line ends round it.
pub fn read_secret_file(path: &Path) -> Result<Secret, String> {
    let text = Secret::new(read_text_file(path)?);
    if text.expose().trim().is_empty() {
        return Err(format!("{} is empty", path.display()));
    }
    Ok(Secret::new(text.expose().trim_matches(['\r', '\n'])))
}
