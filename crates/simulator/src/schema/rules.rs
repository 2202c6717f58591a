//! The checks that a field's value must pass.

use std::net::{IpAddr, Ipv4Addr};

use ipnet::{IpNet, Ipv4Net};
use serde_json::Value;

use crate::json::{Loose, among, integer};
use crate::site::Site;
use crate::wire::{Answer, Refusal};

/// Space-separated field names, and the rule that they share.
pub type Fields = &'static [(&'static str, Rule)];

#[derive(Clone, Copy, Debug)]
pub enum Rule {
    Any,
    Bool,
    /// A string of so many characters.
    Text(usize, usize),
    /// A string with no spaces or quotes.
    Word,
    OneOf(&'static str),
    /// A number in this range, or a string that holds one.
    Int(i64, i64),
    Ipv4,
    /// An IPv4 address with a prefix length.
    Subnet,
    /// An address, a subnet or a range, of either family.
    Addresses,
    /// A string such as `80,8000-8080`.
    Ports,
    Mac,
    Passphrase,
    /// The id of an object in this collection.
    Id(&'static str),
    /// The rule, or one of these words.
    Or(&'static Rule, &'static str),
    /// The rule, or the empty string.
    Blank(&'static Rule),
    Nullable(&'static Rule),
    List(&'static Rule),
    /// An object with these required fields. Fields with no rule pass as they are.
    Object(&'static str, Fields),
}

pub const NAME: Rule = Rule::Text(1, 128);
pub const TEXT: Rule = Rule::Text(0, 65_536);
pub const TEXTS: Rule = Rule::List(&TEXT);
pub const LIST: Rule = Rule::List(&Rule::Any);
pub const MACS: Rule = Rule::List(&Rule::Mac);
pub const BLANK_IPV4: Rule = Rule::Blank(&Rule::Ipv4);
pub const NETWORK: Rule = Rule::Blank(&Rule::Id("networkconf"));
pub const NETWORKS: Rule = Rule::List(&Rule::Id("networkconf"));
pub const PREFERENCE: Rule = Rule::OneOf("auto manual");

pub fn rule_for(fields: Fields, field: &str) -> Option<&'static Rule> {
    fields.iter().find(|(names, _)| among(names, field)).map(|(_, rule)| rule)
}

/// Checks that `object` has the required fields, and that every field with a rule passes it.
pub fn check(site: &Site, required: &str, fields: Fields, object: &Value) -> Answer<()> {
    if !object.is_object() {
        return Err(Refusal::bad("InvalidObject"));
    }
    if let Some(missing) = required.split_ascii_whitespace().find(|field| object[field].is_null()) {
        return Err(Refusal::invalid(missing, "not null"));
    }
    object
        .fields()
        .try_for_each(|(name, value)| rule_for(fields, name).map_or(Ok(()), |rule| rule.check(site, name, value)))
}

impl Rule {
    fn check(&self, site: &Site, field: &str, value: &Value) -> Answer<()> {
        let text = |test: &dyn Fn(&str) -> bool| value.as_str().is_some_and(test);
        let passes = match *self {
            Self::Any => true,
            Self::Bool => value.is_boolean(),
            Self::Text(least, most) => text(&|text| (least..=most).contains(&text.chars().count())),
            Self::Word => text(&|text| !text.contains([' ', '"', '\''])),
            Self::OneOf(words) => {
                text(&|text| among(words, text)) || (value.is_number() && among(words, &value.to_string()))
            }
            Self::Int(least, most) => integer(value).is_some_and(|number| (least..=most).contains(&number)),
            Self::Ipv4 => text(&|text| text.parse::<Ipv4Addr>().is_ok()),
            Self::Subnet => text(&|text| text.parse::<Ipv4Net>().is_ok()),
            Self::Addresses => text(&is_addresses),
            Self::Ports => text(&is_ports),
            Self::Mac => text(&is_mac),
            Self::Passphrase => {
                text(&|text| (8..=255).contains(&text.len()) && text.bytes().all(|byte| matches!(byte, b' '..=b'~')))
            }
            Self::Id(collection) => text(&|id| site.by_id(collection, id).is_some()),
            Self::Or(rule, words) => {
                Self::OneOf(words).check(site, field, value).or_else(|_| rule.check(site, field, value)).is_ok()
            }
            Self::Blank(rule) => return if value == "" { Ok(()) } else { rule.check(site, field, value) },
            Self::Nullable(rule) => return if value.is_null() { Ok(()) } else { rule.check(site, field, value) },
            Self::List(rule) => match value.as_array() {
                Some(items) => return items.iter().try_for_each(|item| rule.check(site, field, item)),
                None => false,
            },
            Self::Object(required, fields) => return check(site, required, fields, value),
        };
        if passes { Ok(()) } else { Err(Refusal::invalid(field, &self.pattern())) }
    }

    fn pattern(&self) -> String {
        match *self {
            Self::OneOf(words) => words.replace(' ', "|"),
            Self::Text(least, most) => format!(".{{{least},{most}}}"),
            Self::Int(least, most) => format!("{least}..{most}"),
            Self::Or(rule, words) => format!("{}|{}", rule.pattern(), Self::OneOf(words).pattern()),
            Self::Id(collection) => format!("id in {collection}"),
            Self::List(_) => "array".into(),
            _ => format!("{self:?}").to_lowercase(),
        }
    }
}

pub fn is_mac(text: &str) -> bool {
    text.len() == 17
        && text.split(':').all(|pair| pair.len() == 2 && pair.bytes().all(|digit| digit.is_ascii_hexdigit()))
}

pub fn is_ports(text: &str) -> bool {
    text.split(',').flat_map(|range| range.splitn(2, '-')).all(|port| port.parse::<u16>().is_ok_and(|port| port > 0))
}

pub fn is_addresses(text: &str) -> bool {
    text.parse::<IpNet>().is_ok() || text.splitn(2, '-').all(|address| address.parse::<IpAddr>().is_ok())
}
