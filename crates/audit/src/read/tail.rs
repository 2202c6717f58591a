//! The end of a file, which a writer reads to carry the chain on.

use std::{
    fs::File,
    io::{self, BufRead, BufReader},
    path::Path,
};

use flate2::read::MultiGzDecoder;
use model::Secret;

use super::blocks::{Span, append_range};
use crate::{MAX_RECORD_BYTES, chain::Link, write::rotation};

fn link_in(line: &[u8], key: Option<&Secret>) -> Option<Link> {
    Link::read(str::from_utf8(line).ok()?, key).ok().flatten().filter(|link| link.seq > 0)
}

pub(crate) fn ends_mid_line(file: &File, length: u64) -> io::Result<bool> {
    let mut last = Vec::new();
    append_range(file, length.saturating_sub(1)..length, &mut last)?;
    Ok(last.first().is_some_and(|byte| *byte != b'\n'))
}

/// The last record in our format, passing over torn lines.
pub(crate) fn last_link(file: &File, length: u64, key: Option<&Secret>) -> io::Result<Option<Link>> {
    let mut window = 4096;
    loop {
        let mut bytes = Vec::new();
        append_range(file, length.saturating_sub(window)..length, &mut bytes)?;
        let link = bytes.rsplit(|byte| *byte == b'\n').find_map(|line| link_in(line, key));
        if link.is_some() || window >= length.min(2 * MAX_RECORD_BYTES as u64) {
            return Ok(link);
        }
        window *= 4;
    }
}

/// The same for a rotated file, which may have been compressed.
pub(crate) fn last_link_at(path: &Path, key: Option<&Secret>) -> io::Result<Option<Link>> {
    let (file, path) = rotation::open(path)?;
    let span = Span::whole(file)?;
    if path.extension().is_none_or(|extension| extension != "gz") {
        return last_link(&span.file, span.range.end, key);
    }
    let mut lines = BufReader::new(MultiGzDecoder::new(span)).split(b'\n');
    lines.try_fold(None, |last, line| Ok(link_in(&line?, key).or(last)))
}
