//! Field types: how a value is read from a controller, checked from a caller, and compared.

use std::{collections::HashSet, net::Ipv4Addr};

use ipnet::IpNet;
use serde_json::{Value, json};

use crate::{
    Field, Fields, Form, Kind, Mac, SCRUBBED, Timestamp, address_range, at, holds_marker, nearest, put,
    ranges::is_ports, show, without_query,
};

#[derive(Clone, Copy, Debug)]
pub enum Ty {
    /// One line of at most this many characters.
    Text(usize),
    Secret,
    Bool,
    Int(i64, i64),
    /// A whole number in one of the ranges, or one of the words.
    Numbers(&'static [(i64, i64)], &'static [&'static str]),
    Number,
    /// Epoch seconds or milliseconds, read as RFC 3339. Callers may give either form.
    Time,
    Choice(&'static [&'static str]),
    /// Text of this form, or one of the words.
    Form(Form, &'static [&'static str]),
    Ipv4,
    Cidr,
    /// An IP address, a subnet or a range.
    Address,
    /// Ports as the controller writes them: `"80"`, `"80-90"`, `"80,443"`.
    Ports,
    Mac,
    /// The MAC of an object of this kind; callers may give its name.
    MacOf(Kind),
    /// The id of an object of this kind; callers may give its name.
    Ref(Kind),
    /// A reference, or one of these words.
    RefOr(Kind, &'static [&'static str]),
    /// Values whose order means nothing.
    List(&'static Ty),
    /// Ids in order. Two orders agree when the ids they share stand in the same sequence.
    Order(Kind),
    Object(&'static [Field]),
    /// An array whose elements, told apart by their first field, change one by one.
    Keyed(&'static [Field]),
    /// A structure that we carry without looking inside.
    Json,
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number: &f64| number.is_finite())
}

fn integer(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| number(value).map(|number| number as i64))
}

fn whole_number(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| number(value).filter(|number| number.fract() == 0.0).map(|number| number as i64))
}

fn boolean(value: &Value) -> Option<bool> {
    value.as_bool().or_else(|| value.as_str()?.trim().to_ascii_lowercase().parse().ok())
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned).or_else(|| value.as_number().map(ToString::to_string))
}

impl Ty {
    /// A controller's value in its normal form. Types wander between versions, so anything odd is null, not an error.
    pub fn read(&self, raw: &Value) -> Value {
        match self {
            Self::Bool => boolean(raw).into(),
            Self::Int(..) => integer(raw).into(),
            Self::Numbers(_, words) if words.iter().any(|word| raw == word) => raw.clone(),
            Self::Numbers(..) => whole_number(raw).into(),
            Self::Number if raw.is_number() => raw.clone(),
            Self::Number => number(raw).into(),
            Self::Time => {
                // Seconds would not reach this size for three thousand years.
                let millis = |time: i64| if time < 100_000_000_000 { time * 1000 } else { time };
                let counted = integer(raw).filter(|time| *time > 0).map(millis).and_then(Timestamp::from_millis);
                json!(counted.or_else(|| raw.as_str()?.parse().ok()))
            }
            Self::Mac | Self::MacOf(_) => {
                raw.as_str().and_then(|text| text.parse::<Mac>().ok()).map(|mac| mac.to_string()).into()
            }
            Self::List(item) => {
                let read =
                    |items: &Vec<Value>| items.iter().map(|raw| item.read(raw)).filter(|v| !v.is_null()).collect();
                raw.as_array().map_or(Value::Null, read)
            }
            Self::Keyed(fields) => raw
                .as_array()
                .map_or(Value::Null, |items| items.iter().map(|raw| Self::Object(fields).read(raw)).collect()),
            Self::Object(fields) if raw.is_object() => {
                let mut object = json!({});
                for field in *fields {
                    put(&mut object, field.name, Some(field.read(raw)).filter(|value| !value.is_null()));
                }
                object
            }
            Self::Object(_) => Value::Null,
            Self::Order(_) | Self::Json => raw.clone(),
            _ => text(raw).into(),
        }
    }

    /// A caller's value in its normal form, or what was expected instead. Secrets are never quoted.
    pub fn check(&self, given: &Value) -> Result<Value, String> {
        if holds_marker(given) {
            return Err("holds a redaction marker, which would be stored as the real value".into());
        }
        let whole = |spans: &[(i64, i64)]| {
            let fits = |number: &i64| spans.iter().any(|(low, high)| (low..=high).contains(&number));
            whole_number(given).filter(fits).map(Value::from)
        };
        let trimmed = || text(given).map(|text| text.trim().to_owned());
        let valid = |test: &dyn Fn(&str) -> bool| trimmed().filter(|text| test(text)).map(Value::from);
        let line = |max: usize| {
            text(given).filter(|text| text.chars().count() <= max && !text.contains(char::is_control)).map(Value::from)
        };
        let among = |words: &[&str]| {
            let given = trimmed()?;
            words.iter().find(|word| word.eq_ignore_ascii_case(&given)).map(|word| Value::from(*word))
        };

        let checked = match *self {
            Self::Text(max) => line(max),
            Self::Secret => return line(usize::MAX).ok_or_else(|| "must be one line of text".into()),
            Self::Bool => boolean(given).map(Value::from),
            Self::Int(min, max) => whole(&[(min, max)]),
            Self::Numbers(spans, words) => among(words).or_else(|| whole(spans)),
            Self::Number => number(given).map(Value::from),
            Self::Time => {
                // A span such as 2h would mean two hours ago, and a date alone leaves the hour to guesswork.
                let typed = || Timestamp::parse_typed(&trimmed().filter(|text| text.contains(':'))?).ok();
                let seconds = integer(given).or_else(|| Some(typed()?.millis() / 1000));
                Some(self.read(&seconds.into())).filter(|time| !time.is_null())
            }
            Self::Choice(choices) => among(choices),
            Self::Form(form, words) => among(words).or_else(|| Some(form.check(&trimmed()?)?.into())),
            Self::Ipv4 => valid(&|text| text.parse::<Ipv4Addr>().is_ok()),
            Self::Cidr => valid(&|text| text.parse::<IpNet>().is_ok()),
            Self::Address => valid(&|text| address_range(text).is_some()),
            Self::Ports => {
                let ports = text(given).map(|text| text.split(',').map(str::trim).collect::<Vec<_>>().join(","));
                ports.filter(|text| is_ports(text)).map(Value::from)
            }
            Self::Mac => Some(self.read(given)).filter(|mac| !mac.is_null()),
            Self::MacOf(_) | Self::Ref(_) | Self::RefOr(..) => {
                text(given).filter(|text| !text.trim().is_empty()).map(Value::from)
            }
            Self::List(item) => return check_items(item, given),
            Self::Order(kind) => return check_items(&Self::Ref(kind), given),
            Self::Keyed(fields) => return check_items(&Self::Object(fields), given),
            Self::Object(fields) => return check_members(fields, given),
            Self::Json => Some(given.clone()).filter(Value::is_object),
        };
        checked.ok_or_else(|| match given {
            Value::Array(_) | Value::Object(_) => format!("must be {}", self.expected()),
            _ => format!("must be {}, not {}", self.expected(), show(given).chars().take(80).collect::<String>()),
        })
    }

    /// What a value of this type is, in words.
    pub fn expected(&self) -> String {
        let or_words = |first: String, words: &[&str]| match words {
            [] => first,
            [only] => format!("{first}, or {only}"),
            _ => format!("{first}, or one of {}", words.join(", ")),
        };
        match *self {
            Self::Text(max) => format!("one line of at most {max} characters"),
            Self::Secret => "a secret".into(),
            Self::Bool => "true or false".into(),
            Self::Int(i64::MIN, i64::MAX) => "a whole number".into(),
            Self::Int(min, i64::MAX) => format!("a whole number from {min} up"),
            Self::Int(min, max) => format!("a whole number from {min} to {max}"),
            Self::Numbers(spans, words) => {
                let span =
                    |(low, high): &(i64, i64)| if low == high { low.to_string() } else { format!("{low} to {high}") };
                or_words(format!("one of the numbers {}", spans.iter().map(span).collect::<Vec<_>>().join(", ")), words)
            }
            Self::Number => "a number".into(),
            Self::Time => "a date and time such as 2027-01-02T09:00:00+01:00".into(),
            Self::Choice(choices) => format!("one of {}", choices.join(", ")),
            Self::Form(form, words) => or_words(form.expected(), words),
            Self::Ipv4 => Form::Ipv4.expected(),
            Self::Cidr => "a subnet such as 10.0.50.0/24".into(),
            Self::Address => "an IP address, a subnet or a range".into(),
            Self::Ports => "ports such as 443, 8000-8100 or 80,443".into(),
            Self::Mac => "a MAC address".into(),
            Self::MacOf(kind) | Self::Ref(kind) => format!("the id or name of a {}", kind.label()),
            Self::RefOr(kind, words) => or_words(Self::Ref(kind).expected(), words),
            Self::List(item) => format!("a list, each {}", item.expected()),
            Self::Order(kind) => format!("a list in order, each {}", Self::Ref(kind).expected()),
            Self::Keyed(_) => "a list of objects, told apart by their first member".into(),
            Self::Object(_) | Self::Json => "an object".into(),
        }
    }

    /// The members of an object, or of each object in a list. Other types have none.
    pub fn members(&self) -> &'static [Field] {
        match self {
            Self::Object(fields) | Self::Keyed(fields) => fields,
            Self::List(item) => item.members(),
            _ => &[],
        }
    }

    /// The value that means "unset", for types that have one.
    pub fn empty(&self) -> Option<Value> {
        match self {
            Self::Bool => Some(false.into()),
            Self::List(_) | Self::Order(_) | Self::Keyed(_) => Some(json!([])),
            Self::Int(..) | Self::Numbers(..) | Self::Number | Self::Time => None,
            Self::Choice(_) | Self::Object(_) | Self::Json => None,
            _ => Some("".into()),
        }
    }

    /// Whether two values in normal form mean the same.
    pub fn same(&self, a: &Value, b: &Value) -> bool {
        match (self, a, b) {
            _ if a == b => true,
            (Self::List(item), Value::Array(a), Value::Array(b)) => {
                let within = |a: &[Value], b: &[Value]| {
                    let exact: HashSet<_> = b.iter().collect();
                    a.iter().all(|a| exact.contains(a) || b.iter().any(|b| item.same(a, b)))
                };
                within(a, b) && within(b, a)
            }
            (Self::Order(_), Value::Array(a), Value::Array(b)) => {
                let [in_a, in_b] = [a, b].map(HashSet::<&Value>::from_iter);
                a.iter().filter(|id| in_b.contains(id)).eq(b.iter().filter(|id| in_a.contains(id)))
            }
            (Self::Object(fields), ..) => {
                let mut counting = fields.iter().filter(|field| field.is_in_force(a) || field.is_in_force(b));
                counting.all(|field| field.same(at(a, field.name), at(b, field.name)))
            }
            _ => false,
        }
    }

    /// Calls `visit` on each scalar inside a value, with the scalar's type.
    pub fn visit(&self, value: &mut Value, visit: &mut dyn FnMut(&Ty, &mut Value)) {
        match (self, value) {
            (Self::List(item), Value::Array(items)) => items.iter_mut().for_each(|value| item.visit(value, visit)),
            (Self::Order(kind), Value::Array(items)) => items.iter_mut().for_each(|id| visit(&Self::Ref(*kind), id)),
            (Self::Keyed(fields), Value::Array(items)) => {
                items.iter_mut().for_each(|value| Self::Object(fields).visit(value, visit));
            }
            (Self::Object(fields), object @ Value::Object(_)) => {
                for field in *fields {
                    if let Some(member) =
                        field.name.split('.').try_fold(&mut *object, |value, step| value.get_mut(step))
                    {
                        field.ty.visit(member, visit);
                    }
                }
            }
            (_, value) => visit(self, value),
        }
    }

    /// Calls `visit` on each id inside a value, with the kind it refers to.
    pub fn visit_references(&self, value: &mut Value, visit: &mut dyn FnMut(Kind, &mut String)) {
        self.visit(value, &mut |ty, value| match (ty, value) {
            (Self::RefOr(_, words), Value::String(word)) if words.contains(&word.as_str()) => {}
            (Self::Ref(kind) | Self::RefOr(kind, _), Value::String(id)) if !id.is_empty() => visit(*kind, id),
            _ => {}
        });
    }

    /// The ids inside a value, each with the kind it refers to.
    pub fn references(&self, value: &Value) -> Vec<(Kind, String)> {
        let mut found = Vec::new();
        self.visit_references(&mut value.clone(), &mut |kind, id| found.push((kind, id.clone())));
        found
    }

    /// Whether a value of this type can hold an id of that kind.
    pub fn refers_to(&self, target: Kind) -> bool {
        match self {
            Self::Ref(kind) | Self::RefOr(kind, _) => *kind == target,
            Self::List(item) => item.refers_to(target),
            Self::Object(fields) | Self::Keyed(fields) => fields.iter().any(|field| field.ty.refers_to(target)),
            _ => false,
        }
    }

    pub fn holds_secrets(&self) -> bool {
        matches!(self, Self::Secret | Self::List(Self::Secret))
            || self.members().iter().any(|one| one.ty.holds_secrets())
    }

    pub fn hide_secrets(&self, value: &mut Value) {
        self.visit(value, &mut |ty, value| {
            if matches!(ty, Self::Secret) && !value.is_null() && *value != "" {
                *value = SCRUBBED.into();
            } else if let (Self::Form(Form::Url, _), Some(url)) = (ty, value.as_str())
                && let Some(hidden) = without_query(url)
            {
                *value = hidden.into();
            }
        });
    }
}

fn check_items(item: &Ty, given: &Value) -> Result<Value, String> {
    given.as_array().ok_or("must be a list")?.iter().map(|value| item.check(value)).collect()
}

fn check_members(fields: &[Field], given: &Value) -> Result<Value, String> {
    let mut checked = json!({});
    for (path, value) in by_field(given.as_object().ok_or("must be an object")?, fields) {
        let Some(field) = fields.iter().find(|field| field.name == path) else {
            let near = nearest(&path, fields.iter().map(|field| field.name));
            let hint = near.map_or_default(|near| format!(" (did you mean `{near}`?)"));
            return Err(format!("has no field `{}`{hint}", crate::printable(&path)));
        };
        put(&mut checked, field.name, Some(field.check(value)?));
    }
    match fields.iter().find(|field| field.required && at(&checked, field.name).is_null()) {
        Some(missing) => Err(format!("needs `{}`", missing.name)),
        None => Ok(checked),
    }
}

/// A caller's members by flat path. Reads show `source.zone_id` inside a `source` object, so it may come in either form.
pub fn by_field<'a>(given: &'a Fields, fields: &[Field]) -> Vec<(String, &'a Value)> {
    let mut pending: Vec<_> = given.iter().rev().map(|(name, value)| (name.clone(), value)).collect();
    let mut flat = Vec::new();
    while let Some((path, value)) = pending.pop() {
        let inner = format!("{path}.");
        match value {
            Value::Null => {}
            Value::Object(members) if fields.iter().any(|field| field.name.starts_with(&inner)) => {
                pending.extend(members.iter().rev().map(|(name, value)| (format!("{inner}{name}"), value)));
            }
            _ => flat.push((path, value)),
        }
    }
    flat
}
