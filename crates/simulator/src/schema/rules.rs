//! The checks that a field's value must pass.

use ipnet::Ipv4Net;
use serde_json::Value;

use super::formats::{is_hex, is_ports};
use super::precedents::Precedents;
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
    /// So many hex digits.
    Hex(usize, usize),
    /// So many letters, digits and these other characters.
    Letters(usize, usize, &'static str),
    /// So many characters, with none of the named sorts: `quotes`, `spaces`, `backslash`.
    Without(usize, usize, &'static str),
    /// A string in a form that has a name, such as `mac`.
    Format(&'static str, fn(&str) -> bool),
    OneOf(&'static str),
    /// A number in this range, or a string that holds one.
    Int(i64, i64),
    /// The same, in any of these ranges.
    Ints(&'static [(i64, i64)]),
    Number,
    /// An IPv4 address with a prefix length in this range.
    Subnet(usize, usize),
    /// One port, or a string such as `80,8000-8080`.
    Ports,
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
pub const LIST: Rule = Rule::List(&Rule::Any);

pub fn rule_for(fields: Fields, field: &str) -> Option<&'static Rule> {
    let find = |name: &str| fields.iter().find(|(names, _)| names.contains(name) && among(names, name));
    let stem = field.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let found = match find(field) {
        None if stem != field => find(&format!("{stem}#")),
        found => found,
    };
    found.map(|(_, rule)| rule)
}

/// Checks that `object` has the required fields, and that every field with a rule passes it.
pub fn check(site: &Site, required: &str, fields: Fields, object: &Value) -> Answer<()> {
    check_allowing(site, required, fields, object, &Precedents::default())
}

/// As [`check`], but whatever one of the `precedents` holds or lacks is allowed too.
pub fn check_allowing(
    site: &Site,
    required: &str,
    fields: Fields,
    object: &Value,
    precedents: &Precedents,
) -> Answer<()> {
    if !object.is_object() {
        return Err(Refusal::bad("InvalidObject"));
    }
    let is_missing = |field: &&str| object[field].is_null() && !precedents.lack(field);
    if let Some(missing) = required.split_ascii_whitespace().find(is_missing) {
        return Err(Refusal::invalid(missing, "not null"));
    }

    for (name, value) in object.fields() {
        if let Some(rule) = rule_for(fields, name) {
            rule.check(site, name, value, &precedents.member(name))?;
        }
    }
    Ok(())
}

impl Rule {
    fn check(&self, site: &Site, field: &str, value: &Value, precedents: &Precedents) -> Answer<()> {
        let text = |test: &dyn Fn(&str) -> bool| value.as_str().is_some_and(test);
        let sized = |least, most| text(&|text| (least..=most).contains(&text.chars().count()));
        let within =
            |&(least, most): &(i64, i64)| integer(value).is_some_and(|number| (least..=most).contains(&number));

        let passes = match *self {
            Self::Any => true,
            Self::Bool => value.is_boolean(),
            Self::Text(least, most) => sized(least, most),
            Self::Hex(least, most) => sized(least, most) && text(&is_hex),
            Self::Letters(least, most, others) => {
                let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || others.contains(letter);
                sized(least, most) && text(&|text| text.chars().all(is_allowed))
            }
            Self::Without(least, most, sorts) => {
                sized(least, most) && text(&|text| !text.chars().any(|letter| among(sorts, sort_of(letter))))
            }
            Self::Format(_, test) => text(&test),
            Self::OneOf(words) => is_one_of(words, value),
            Self::Int(least, most) => within(&(least, most)),
            Self::Ints(ranges) => ranges.iter().any(within),
            Self::Number => value.is_number() || text(&|text| text.parse::<f64>().is_ok()),
            Self::Subnet(least, most) => text(&|text| {
                text.parse::<Ipv4Net>().is_ok_and(|subnet| (least..=most).contains(&subnet.prefix_len().into()))
            }),
            Self::Ports => text(&is_ports) || within(&(1, 65_535)),
            Self::Id(collection) => {
                let is_in = |site: &Site| text(&|id| site.by_id(collection, id).is_some());
                // An id that led somewhere in the original site has been deleted since, so it is no precedent.
                if !is_in(site) && site.original.as_deref().is_some_and(is_in) {
                    return Err(Refusal::invalid(field, &self.pattern()));
                }
                is_in(site)
            }
            Self::Or(rule, words) => {
                if is_one_of(words, value) {
                    return Ok(());
                }
                return rule
                    .check(site, field, value, precedents)
                    .map_err(|_| Refusal::invalid(field, &self.pattern()));
            }
            Self::Blank(_) if value == "" => true,
            Self::Nullable(_) if value.is_null() => true,
            Self::Blank(rule) | Self::Nullable(rule) => return rule.check(site, field, value, precedents),
            Self::List(rule) if let Some(items) = value.as_array() => {
                let precedents = precedents.items();
                return items.iter().try_for_each(|item| rule.check(site, field, item, &precedents));
            }
            Self::Object(required, fields) if value.is_object() => {
                return check_allowing(site, required, fields, value, precedents);
            }
            Self::List(_) | Self::Object(..) => false,
        };
        if passes || precedents.include(value) { Ok(()) } else { Err(Refusal::invalid(field, &self.pattern())) }
    }

    fn pattern(&self) -> String {
        match *self {
            Self::OneOf(words) => words.replace(' ', "|"),
            Self::Text(least, most) => format!(".{{{least},{most}}}"),
            Self::Int(least, most) => format!("{least}..{most}"),
            Self::Ints(ranges) => {
                Vec::from_iter(ranges.iter().map(|&(least, most)| Self::Int(least, most).pattern())).join("|")
            }
            Self::Or(rule, words) => format!("{}|{}", rule.pattern(), Self::OneOf(words).pattern()),
            Self::Id(collection) => format!("id in {collection}"),
            Self::Format(name, _) => name.into(),
            Self::List(_) => "array".into(),
            Self::Object(..) => "object".into(),
            _ => format!("{self:?}").to_lowercase(),
        }
    }
}

fn is_one_of(words: &str, value: &Value) -> bool {
    match value {
        Value::String(text) => among(words, text),
        Value::Number(number) => among(words, &number.to_string()),
        _ => false,
    }
}

fn sort_of(letter: char) -> &'static str {
    match letter {
        '"' | '\'' => "quotes",
        ' ' => "spaces",
        '\\' => "backslash",
        _ => "other",
    }
}
