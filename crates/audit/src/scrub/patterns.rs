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
            let address = text[start..].split(ends_url).next()?;
            if !is_plain_stream(scheme, address) {
                covered = start + address.len();
                return Some(at - scheme.len()..covered);
            }
        }
        let authority = text[start..].split(|c| ends_url(c) || c == '/').next()?;
        Some(start..start + authority.rfind('@')?)
    }
}

/// Whether a stream's address holds no key, as `10.0.20.9:554/main` and `cam/h264/ch1` do not. In Protect's, which are
/// on ports 7441 and 7447, the path is the key.
fn is_plain_stream(scheme: &str, address: &str) -> bool {
    let (host, path) = address.split_once('/').unwrap_or((address, ""));
    let is_word = |step: &str| step.len() <= 10 && step.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit());
    let is_protects = host.ends_with(":7441") || host.ends_with(":7447");
    scheme.eq_ignore_ascii_case("rtsp") && !is_protects && path.split(['/', '.', '_']).all(is_word)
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
