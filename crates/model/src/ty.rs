//! Field types: how a value is read from a controller, checked from a caller, and compared.

use std::{collections::HashSet, net::Ipv4Addr};

use ipnet::IpNet;
use serde_json::{Map, Value, json};

use crate::{Field, Kind, Mac, SCRUBBED, Timestamp, address_range, holds_marker, nearest, ranges::is_ports, show};

#[derive(Clone, Copy, Debug)]
pub enum Ty {
    /// One line of at most this many characters.
    Text(usize),
    Secret,
    Bool,
    Int(i64, i64),
    /// A whole number in the range, or `"auto"`.
    IntOrAuto(i64, i64),
    Number,
    /// Epoch seconds or milliseconds, read as RFC 3339. Callers may give either form.
    Time,
    Choice(&'static [&'static str]),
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
            Self::IntOrAuto(..) if raw == "auto" => raw.clone(),
            Self::IntOrAuto(..) => integer(raw).into(),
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
                let members = fields.iter().map(|field| (field.name.to_owned(), field.read(raw)));
                Value::Object(members.filter(|(_, value)| !value.is_null()).collect())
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
        let whole = |min: i64, max: i64| {
            number(given)
                .filter(|n| n.fract() == 0.0)
                .map(|n| n as i64)
                .filter(|n| (min..=max).contains(n))
                .map(Value::from)
        };
        let trimmed = || text(given).map(|text| text.trim().to_owned());
        let valid = |test: &dyn Fn(&str) -> bool| trimmed().filter(|text| test(text)).map(Value::from);
        let line = |max: usize| {
            text(given).filter(|text| text.chars().count() <= max && !text.contains(char::is_control)).map(Value::from)
        };
        let (checked, expected) = match *self {
            Self::Text(max) => (line(max), format!("one line of at most {max} characters")),
            Self::Secret => return line(1024).ok_or_else(|| "must be one line of text".into()),
            Self::Bool => (boolean(given).map(Value::from), "true or false".into()),
            Self::Int(min, max) => (whole(min, max), format!("a whole number from {min} to {max}")),
            Self::IntOrAuto(..) if trimmed().is_some_and(|text| text.eq_ignore_ascii_case("auto")) => {
                return Ok("auto".into());
            }
            Self::IntOrAuto(min, max) => (whole(min, max), format!("\"auto\" or a number from {min} to {max}")),
            Self::Number => (number(given).map(Value::from), "a number".into()),
            Self::Time => {
                // A span such as 2h would mean two hours ago, and a date alone leaves the hour to guesswork.
                let typed = || Timestamp::parse_typed(&trimmed().filter(|text| text.contains(':'))?).ok();
                let seconds = integer(given).or_else(|| Some(typed()?.millis() / 1000));
                let time = Some(self.read(&seconds.into())).filter(|time| !time.is_null());
                (time, "a date and time such as 2027-01-02T09:00:00+01:00".into())
            }
            Self::Choice(choices) => {
                let chosen =
                    trimmed().and_then(|text| choices.iter().find(|choice| choice.eq_ignore_ascii_case(&text)));
                (chosen.map(|choice| Value::from(*choice)), format!("one of {}", choices.join(", ")))
            }
            Self::Ipv4 => (valid(&|text| text.parse::<Ipv4Addr>().is_ok()), "an IPv4 address".into()),
            Self::Cidr => (valid(&|text| text.parse::<IpNet>().is_ok()), "a subnet such as 10.0.50.0/24".into()),
            Self::Address => {
                (valid(&|text| address_range(text).is_some()), "an IP address, a subnet or a range".into())
            }
            Self::Ports => {
                let ports = text(given).map(|text| text.split(',').map(str::trim).collect::<Vec<_>>().join(","));
                (ports.filter(|text| is_ports(text)).map(Value::from), "ports such as 443, 8000-8100 or 80,443".into())
            }
            Self::Mac => (Some(self.read(given)).filter(|mac| !mac.is_null()), "a MAC address".into()),
            Self::MacOf(kind) | Self::Ref(kind) | Self::RefOr(kind, _) => (
                text(given).filter(|text| !text.trim().is_empty()).map(Value::from),
                format!("the id or name of a {}", kind.label()),
            ),
            Self::List(item) => return check_items(item, given),
            Self::Order(kind) => return check_items(&Self::Ref(kind), given),
            Self::Keyed(fields) => return check_items(&Self::Object(fields), given),
            Self::Object(fields) => return check_members(fields, given),
            Self::Json => (Some(given.clone()).filter(Value::is_object), "an object".into()),
        };
        checked.ok_or_else(|| match given {
            Value::Array(_) | Value::Object(_) => format!("must be {expected}"),
            _ => format!("must be {expected}, not {}", show(given).chars().take(80).collect::<String>()),
        })
    }

    /// The value that means "unset", for types that have one.
    pub fn empty(&self) -> Option<Value> {
        match self {
            Self::Bool => Some(false.into()),
            Self::List(_) | Self::Order(_) | Self::Keyed(_) => Some(json!([])),
            Self::Int(..) | Self::IntOrAuto(..) | Self::Number | Self::Time => None,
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
            (Self::Object(fields), ..) => fields.iter().all(|field| field.same(&a[field.name], &b[field.name])),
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
            (Self::Object(fields), Value::Object(members)) => {
                for field in *fields {
                    if let Some(member) = members.get_mut(field.name) {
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

    pub fn hide_secrets(&self, value: &mut Value) {
        self.visit(value, &mut |ty, value| {
            if matches!(ty, Self::Secret) && !value.is_null() && *value != "" {
                *value = SCRUBBED.into();
            }
        });
    }
}

fn check_items(item: &Ty, given: &Value) -> Result<Value, String> {
    given.as_array().ok_or("must be a list")?.iter().map(|value| item.check(value)).collect()
}

fn check_members(fields: &[Field], given: &Value) -> Result<Value, String> {
    let given = given.as_object().ok_or("must be an object")?;
    if let Some(missing) = fields.iter().find(|field| field.required && !given.contains_key(field.name)) {
        return Err(format!("needs `{}`", missing.name));
    }
    let check = |(name, value): (&String, &Value)| {
        let Some(field) = fields.iter().find(|field| field.name == name) else {
            let hint =
                nearest(name, fields.iter().map(|field| field.name)).map(|near| format!(" (did you mean `{near}`?)"));
            return Err(format!("has no field `{name}`{}", hint.unwrap_or_default()));
        };
        Ok((name.clone(), field.check(value)?))
    };
    given.iter().map(check).collect::<Result<Map<_, _>, _>>().map(Value::Object)
}
