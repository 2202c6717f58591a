//! The forms of text that the tables name.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

use crate::json::among;

pub fn named(name: &str) -> Option<fn(&str) -> bool> {
    Some(match name {
        "ipv4" => |text| text.parse::<Ipv4Addr>().is_ok(),
        "ipv6" => |text| text.parse::<Ipv6Addr>().is_ok(),
        "ip" => |text| text.parse::<IpAddr>().is_ok(),
        "addresses" => is_addresses,
        "source" => |text| is_addresses(text.trim_prefix('!')) && !text.contains(':'),
        "route" => |text| text.parse::<IpNet>().is_ok_and(|subnet| subnet.prefix_len() > 0),
        "netmask" => is_netmask,
        "mac" => is_mac,
        "domain" => is_domain,
        "host" => |text| is_domain(text) || text.parse::<Ipv4Addr>().is_ok(),
        "service" => is_service,
        "word" => |text| !text.is_empty() && !text.contains([' ', '"', '\'']),
        "passphrase" => |text| (8..=255).contains(&text.len()) && text.bytes().all(|byte| matches!(byte, b' '..=b'~')),
        "colour" => is_colour,
        "country" => is_country,
        "countries" => |text| text.split(',').all(is_country),
        "time" => is_time,
        "date" => |text| text.len() == 10 && humantime::parse_rfc3339(&format!("{text}T00:00:00Z")).is_ok(),
        "weekly-span" => is_weekly_span,
        _ => return None,
    })
}

pub fn is_mac(text: &str) -> bool {
    text.len() == 17 && text.split(':').all(|pair| pair.len() == 2 && is_hex(pair))
}

pub fn is_hex(text: &str) -> bool {
    text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

/// Such as `80,8000-8080`.
pub fn is_ports(text: &str) -> bool {
    text.split(',').flat_map(|range| range.splitn(2, '-')).all(|port| port.parse::<u16>().is_ok_and(|port| port > 0))
}

/// An address, a subnet or a range, of either family.
pub fn is_addresses(text: &str) -> bool {
    text.parse::<IpNet>().is_ok() || text.splitn(2, '-').all(|address| address.parse::<IpAddr>().is_ok())
}

pub fn is_domain(text: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len()) && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    text.len() <= 253 && text.split('.').all(is_label)
}

fn is_netmask(text: &str) -> bool {
    text.parse().is_ok_and(|mask| ipnet::ipv4_mask_to_prefix(mask).is_ok_and(|prefix| prefix > 0))
}

/// Such as `_printer._tcp`.
fn is_service(text: &str) -> bool {
    let text = text.trim_suffix(".local");
    text.starts_with('_') && (text.ends_with("._tcp") || text.ends_with("._udp"))
}

fn is_colour(text: &str) -> bool {
    text.strip_prefix('#').is_some_and(|digits| matches!(digits.len(), 3 | 6) && is_hex(digits))
}

fn is_country(text: &str) -> bool {
    text.len() == 2 && text.bytes().all(|letter| letter.is_ascii_uppercase())
}

fn is_time(text: &str) -> bool {
    let is_below = |digits: &str, limit| is_digits(digits, 2) && digits < limit;
    text.split_once(':').is_some_and(|(hour, minute)| is_below(hour, "24") && is_below(minute, "60"))
}

/// Such as `mon-fri|0800-1700`.
fn is_weekly_span(text: &str) -> bool {
    let Some((days, times)) = text.split_once('|') else { return false };
    days.splitn(2, '-').all(|day| among("sun mon tue wed thu fri sat", day))
        && times.split_once('-').is_some_and(|(start, end)| is_digits(start, 4) && is_digits(end, 4))
}

fn is_digits(text: &str, count: usize) -> bool {
    text.len() == count && text.bytes().all(|digit| digit.is_ascii_digit())
}
