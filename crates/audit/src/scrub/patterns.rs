//! Secrets that can be recognised by their form.

use std::{borrow::Cow, ops::Range};

use model::SCRUBBED;

/// Text that holds one of these is a key or a VPN file, and is hidden whole.
const KEY_FILE_SIGNS: &[&str] =
    &["PRIVATE KEY-----", "OpenVPN Static key", "PrivateKey =", "PrivateKey=", "PresharedKey =", "PresharedKey="];

/// Knowing such an address is enough to use it.
const SECRET_SCHEMES: &[&str] = &["rtsp", "rtsps", "sdns"];

pub(super) fn hide(text: &str) -> Cow<'_, str> {
    // Most values are ids, addresses and single words.
    if memchr::memchr3(b'=', b' ', b'/', text.as_bytes()).is_none() {
        return text.into();
    }
    if KEY_FILE_SIGNS.iter().any(|sign| text.contains(sign)) {
        return Cow::Owned(SCRUBBED.into());
    }
    if !text.contains("://") {
        return text.into();
    }
    hide_ranges(text, text.match_indices("://").filter_map(secret_part_of_url(text)))
}

/// Given each `://` in turn, the part of its URL to hide.
fn secret_part_of_url(text: &str) -> impl FnMut((usize, &str)) -> Option<Range<usize>> {
    let mut covered = 0;
    move |(at, separator)| {
        let start = at + separator.len();
        if start < covered {
            return None;
        }
        let scheme = text[..at].rsplit(|c: char| !c.is_ascii_alphabetic()).next()?;
        let ends_url = |c: char| c.is_whitespace() || matches!(c, '"' | '\'');
        if SECRET_SCHEMES.iter().any(|secret| scheme.eq_ignore_ascii_case(secret)) {
            covered = start + text[start..].split(ends_url).next()?.len();
            return Some(at - scheme.len()..covered);
        }
        let authority = text[start..].split(|c| ends_url(c) || c == '/').next()?;
        Some(start..start + authority.rfind('@')?)
    }
}

/// Puts a marker in place of each range. Ranges come sorted by their start, and may overlap.
pub(super) fn hide_ranges(text: &str, ranges: impl IntoIterator<Item = Range<usize>>) -> Cow<'_, str> {
    let (mut hidden, mut copied) = (String::new(), 0);
    for range in ranges {
        if range.start >= copied {
            hidden.push_str(&text[copied..range.start]);
            hidden.push_str(SCRUBBED);
        }
        copied = copied.max(range.end);
    }
    if hidden.is_empty() { text.into() } else { (hidden + &text[copied..]).into() }
}
