//! Hardware addresses.

use std::{fmt, str::FromStr};

/// A MAC address. Reads colon, hyphen, dotted or bare hex in either case, and prints lower case with colons.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Mac([u8; 6]);

#[derive(Debug, thiserror::Error)]
#[error("not a MAC address such as 02:00:00:00:00:01")]
pub struct InvalidMac;

impl FromStr for Mac {
    type Err = InvalidMac;

    fn from_str(text: &str) -> Result<Self, InvalidMac> {
        let text = text.trim().as_bytes();
        let group = match text.len() {
            12 => 12,
            14 => 4,
            17 => 2,
            _ => return Err(InvalidMac),
        };
        let mut number = 0_u64;
        for (digits, separator) in text.chunks(group + 1).map(|chunk| chunk.split_at(group)) {
            if !matches!(separator, [] | [b':' | b'-' | b'.']) {
                return Err(InvalidMac);
            }
            for digit in digits {
                number = number << 4 | u64::from(char::from(*digit).to_digit(16).ok_or(InvalidMac)?);
            }
        }
        let [_, _, bytes @ ..] = number.to_be_bytes();
        Ok(Self(bytes))
    }
}

impl fmt::Display for Mac {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = [b':'; 17];
        for (pair, byte) in text.chunks_mut(3).zip(self.0) {
            pair[..2].copy_from_slice(&[byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)]));
        }
        out.write_str(str::from_utf8(&text).map_err(|_| fmt::Error)?)
    }
}

#[cfg(test)]
mod tests {
    use super::Mac;

    #[test]
    fn every_spelling_has_one_normal_form() {
        for text in ["02:AB:00:00:00:01", "02-ab-00-00-00-01", "02AB00000001", " 02ab.0000.0001 "] {
            assert_eq!(text.parse::<Mac>().unwrap().to_string(), "02:ab:00:00:00:01");
        }
        for text in ["", "2:ab:0:0:0:1", "+2ab00000001", "02:ab:00:00:00:01:02", "attic-switch", "192.168.100.200"] {
            assert!(text.parse::<Mac>().is_err(), "{text}");
        }
    }
}
