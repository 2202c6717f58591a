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
        let groups: Vec<&str> = text.trim().splitn(7, [':', '-', '.']).collect();
        let well_formed = matches!(groups.len(), 1 | 3 | 6)
            && groups
                .iter()
                .all(|group| group.len() * groups.len() == 12 && group.bytes().all(|b| b.is_ascii_hexdigit()));
        if !well_formed {
            return Err(InvalidMac);
        }
        let [_, _, bytes @ ..] = u64::from_str_radix(&groups.concat(), 16).map_err(|_| InvalidMac)?.to_be_bytes();
        Ok(Self(bytes))
    }
}

impl fmt::Display for Mac {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [a, b, c, d, e, f] = self.0;
        write!(out, "{a:02x}:{b:02x}:{c:02x}:{d:02x}:{e:02x}:{f:02x}")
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
