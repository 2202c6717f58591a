//! Text that must have a certain form.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::Ipv4Net;

use crate::{Timestamp, address_range};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Form {
    Ipv4,
    Ipv6,
    Ip,
    Netmask,
    /// An IPv4 subnet whose prefix lies in this range.
    #[strum(disabled)]
    Subnet4(i64, i64),
    /// An address, a subnet or a range; with `!` in front, everything else.
    Source,
    /// An IP protocol's number. Its names come with the field.
    Protocol,
    Host,
    /// A web address. Its query may hold a token, and is hidden as a secret is.
    Url,
    /// An mDNS service type.
    Service,
    Hex,
    Colour,
    Clock,
    Date,
    Country,
    Countries,
}

fn is_hex(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_country(text: &str) -> bool {
    text.len() == 2 && text.bytes().all(|byte| byte.is_ascii_alphabetic())
}

fn is_host(text: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len()) && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    text.len() <= 253 && text.split('.').all(is_label)
}

impl Form {
    /// The text as the controller writes it, if it has this form.
    pub(crate) fn check(self, text: &str) -> Option<String> {
        let fits = match self {
            Self::Ipv4 => text.parse::<Ipv4Addr>().is_ok(),
            Self::Ipv6 => text.parse::<Ipv6Addr>().is_ok(),
            Self::Ip => text.parse::<IpAddr>().is_ok(),
            Self::Netmask => ipnet::ipv4_mask_to_prefix(text.parse().ok()?).is_ok(),
            Self::Subnet4(low, high) => (low..=high).contains(&text.parse::<Ipv4Net>().ok()?.prefix_len().into()),
            Self::Source => address_range(text.trim_prefix('!')).is_some(),
            Self::Protocol => return Some(text.parse::<u8>().ok()?.to_string()),
            Self::Host => is_host(text),
            Self::Url => {
                ["http://", "https://"].iter().any(|scheme| text.starts_with(scheme))
                    && !text.contains(|c: char| c.is_whitespace() || c.is_control())
            }
            Self::Service => {
                let name =
                    ["._tcp", "._udp"].iter().find_map(|end| text.trim_suffix(".local").strip_circumfix('_', end))?;
                is_host(&name.replace('_', "-"))
            }
            Self::Hex => is_hex(text),
            Self::Colour => text.strip_prefix('#').is_some_and(|hex| is_hex(hex) && matches!(hex.len(), 3 | 6)),
            Self::Clock => {
                let (hour, minute) = text.split_once(':')?;
                let (hour, minute): (u8, u8) = (hour.parse().ok()?, minute.parse().ok()?);
                return (hour < 24 && minute < 60).then(|| format!("{hour:02}:{minute:02}"));
            }
            Self::Date => text.len() == 10 && format!("{text}T00:00:00Z").parse::<Timestamp>().is_ok(),
            Self::Country => return is_country(text).then(|| text.to_uppercase()),
            Self::Countries => {
                let codes: Option<Vec<_>> = text.split(',').map(|code| Self::Country.check(code.trim())).collect();
                return Some(codes?.join(","));
            }
        };
        fits.then(|| text.into())
    }

    pub(crate) fn expected(self) -> String {
        let words = match self {
            Self::Ipv4 => "an IPv4 address",
            Self::Ipv6 => "an IPv6 address",
            Self::Ip => "one IP address",
            Self::Netmask => "a netmask such as 255.255.255.0",
            Self::Subnet4(low, high) => return format!("an IPv4 subnet with a prefix from /{low} to /{high}"),
            Self::Source => "an IP address, a subnet or a range, with ! in front for all but that",
            Self::Protocol => "a protocol's number from 0 to 255",
            Self::Host => "a host name or domain",
            Self::Url => "an address that starts with http:// or https://",
            Self::Service => "a service type such as _printer._tcp",
            Self::Hex => "hexadecimal digits",
            Self::Colour => "a colour such as #0559C9",
            Self::Clock => "a time of day such as 07:30",
            Self::Date => "a date such as 2027-01-02",
            Self::Country => "a country's two-letter code, such as DE",
            Self::Countries => "two-letter country codes, such as DE,FR",
        };
        words.into()
    }
}
