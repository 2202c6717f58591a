//! Addresses and ports as controllers write them.

use std::{net::IpAddr, ops::RangeInclusive};

use ipnet::IpNet;

/// What `10.0.0.7`, `10.0.0.0/24` or `10.0.0.7-10.0.0.9` spans.
pub fn address_range(text: &str) -> Option<RangeInclusive<IpAddr>> {
    if let Ok(subnet) = text.parse::<IpNet>() {
        return Some(subnet.network()..=subnet.broadcast());
    }
    let (low, high) = text.split_once('-').unwrap_or((text, text));
    Some(low.parse().ok()?..=high.parse().ok()?)
}

/// The ranges in a text such as `80`, `80-90` or `80,443`, passing over any part that is not one.
pub fn port_ranges(text: &str) -> impl Iterator<Item = RangeInclusive<u16>> {
    text.split(',').filter_map(|part| {
        let (low, high) = part.split_once('-').unwrap_or((part, part));
        Some(low.trim().parse().ok()?..=high.trim().parse().ok()?)
    })
}

/// Whether a caller's text is nothing but ports and rising ranges.
pub(crate) fn is_ports(text: &str) -> bool {
    let port = |text: &str| text.parse::<u16>().ok().filter(|port| *port > 0 && !text.starts_with('+'));
    text.split(',').all(|part| {
        let (low, high) = part.split_once('-').unwrap_or((part, part));
        port(low).zip(port(high)).is_some_and(|(low, high)| low <= high)
    })
}
