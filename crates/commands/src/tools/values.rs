//! Arguments that stand for a kind's fields: their schemas, and their checked values.

use model::{Field, Fields, Form, Kind, Ty};
use serde_json::{Value, json};

use crate::{
    Error, Result,
    arguments::{Members, object_schema},
    error::refuse,
};

fn type_schema(ty: &Ty) -> Value {
    let described = |description: String| json!({"type": "string", "description": description});
    match *ty {
        Ty::Bool => json!({"type": "boolean"}),
        Ty::Int(i64::MIN, i64::MAX) => json!({"type": "integer"}),
        Ty::Int(minimum, i64::MAX) => json!({"type": "integer", "minimum": minimum}),
        Ty::Int(minimum, maximum) => json!({"type": "integer", "minimum": minimum, "maximum": maximum}),
        Ty::Numbers(spans @ [(minimum, _), ..], []) => {
            json!({"type": "integer", "minimum": minimum, "maximum": spans.iter().map(|(_, most)| most).max()})
        }
        Ty::Form(Form::Protocol, _) => described("all, tcp, udp, tcp_udp, icmp, or another's name or number".into()),
        Ty::Numbers(..) => described(ty.expected()),
        Ty::Number => json!({"type": "number"}),
        Ty::Choice(choices) => json!({"type": "string", "enum": choices}),
        Ty::Ports => described("Such as 443, 8000-8100 or 80,443".into()),
        Ty::Ref(kind) | Ty::MacOf(kind) => described(format!("A {}'s id or name", kind.label())),
        Ty::List(item) => json!({"type": "array", "items": type_schema(item)}),
        Ty::Object(fields) => {
            let required = fields.iter().filter(|field| field.required).map(|field| field.name.into()).collect();
            object_schema(fields.iter().map(|field| (field.name.into(), field_schema(field))).collect(), required)
                .into()
        }
        Ty::Json => json!({"type": "object"}),
        _ => json!({"type": "string"}),
    }
}

pub(super) fn field_schema(field: &Field) -> Value {
    let mut schema = type_schema(&field.ty);
    if !field.about.is_empty() {
        schema["description"] = field.about.into();
    }
    if let Some(initial) = field.initial().filter(|initial| !initial.is_array() && !initial.is_object()) {
        schema["default"] = initial;
    }
    if field.selector {
        let least = if schema["type"] == "array" { "minItems" } else { "minLength" };
        schema[least] = 1.into();
    }
    schema
}

/// The schema of arguments that each set a field, after those that the tool adds itself, which are required.
pub(super) fn arguments_schema<'a>(
    own: impl IntoIterator<Item = (&'static str, Value)>,
    arguments: impl IntoIterator<Item = (&'a str, &'static Field, bool)>,
) -> Members {
    let own = own.into_iter().map(|(name, schema)| (name, schema, true));
    let all: Vec<_> =
        own.chain(arguments.into_iter().map(|(name, field, needed)| (name, field_schema(field), needed))).collect();
    let required = all.iter().filter(|(.., needed)| *needed).map(|(name, ..)| Value::from(*name)).collect();
    object_schema(all.into_iter().map(|(name, schema, _)| (name.into(), schema)).collect(), required)
}

/// The argument that names one object of a kind.
pub(super) fn handle(kind: Kind) -> (&'static str, Value) {
    let description = match kind {
        Kind::Setting => {
            "ips (threats, honeypots), guest_access, teleport, usg (UPnP), mdns, ntp, snmp, dpi, mgmt (LEDs), or another \
             that unifi_describe lists"
        }
        _ if kind.is_keyed_by_mac() => "MAC, id or exact name",
        _ => "Id or exact name",
    };
    (kind.spec().id_argument, json!({"type": "string", "description": description}))
}

pub(super) fn take_handle(kind: Kind, arguments: &mut Members) -> Result<String> {
    let argument = kind.spec().id_argument;
    match arguments.shift_remove(argument) {
        Some(Value::String(name)) if !name.trim().is_empty() => Ok(name),
        _ => refuse!("`{argument}` is empty. Give the {}'s id or name.", kind.label()),
    }
}

/// A caller's value for a field, in normal form. Null means that the caller has asked for "any".
pub(super) fn checked(argument: &str, field: &Field, given: &Value) -> Result<Value> {
    let is_any = |value: &Value| value.as_str().is_some_and(|text| text.trim().eq_ignore_ascii_case("any"));
    let items = given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice);
    if field.selector && !field.required {
        if matches!(items, [only] if is_any(only)) {
            return Ok(Value::Null);
        }
        if items.iter().all(|item| item.as_str().is_some_and(|text| text.trim().is_empty())) {
            refuse!(
                "`{argument}` is empty, which would match everything. Leave it out, or say \"any\" if you mean that."
            );
        }
    }
    let structure = given
        .as_str()
        .filter(|_| matches!(field.ty, Ty::List(_) | Ty::Object(_) | Ty::Json))
        .and_then(|text| serde_json::from_str(text).ok());
    if let Some(structure @ (Value::Array(_) | Value::Object(_))) = structure {
        return checked(argument, field, &structure);
    }
    let mut value = field.check(given).map_err(|problem| {
        Error::Invalid(format!("{}. Correct it and call again.", problem.replacen(field.name, argument, 1)))
    })?;
    fill_members(&field.ty, &mut value);
    Ok(value)
}

/// Gives the objects inside a list the members that the controller expects.
fn fill_members(ty: &Ty, value: &mut Value) {
    match (ty, value) {
        (Ty::List(item), Value::Array(items)) => items.iter_mut().for_each(|value| fill_members(item, value)),
        (Ty::Object(fields), Value::Object(members)) => {
            for (field, initial) in fields.iter().filter_map(|field| Some((field, field.initial()?))) {
                members.entry(field.name).or_insert(initial);
            }
        }
        _ => {}
    }
}

/// Checked values from fields that a tool's own code has chosen, each with the argument that it came from.
pub(super) fn values<'a>(kind: Kind, given: impl IntoIterator<Item = (&'a str, &'a str, Value)>) -> Result<Fields> {
    let one = |(argument, path, value): (&str, &str, Value)| match kind.field(path) {
        Some(field) => Ok((path.to_owned(), checked(argument, field, &value)?)),
        None => refuse!("a {} has no field `{path}`.", kind.label()),
    };
    given.into_iter().filter(|(.., value)| !value.is_null()).map(one).collect()
}
