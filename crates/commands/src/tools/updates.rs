//! The `updates` argument: any of a kind's fields, under the names that reads show.

use model::{Field, Fields, Kind, Module, Object, Ty, by_field, holds_marker, nearest, printable, split_keyed};
use serde_json::{Value, json};

use super::values::checked;
use crate::{Error, Result, error::refuse};

#[derive(Default)]
pub(crate) struct Updates {
    pub values: Fields,
    /// Values that we would not write, each with the reason. They pass only if the object holds them already.
    doubtful: Vec<(String, String)>,
}

/// Protect's and Access's implied fields are our own bookkeeping, not the controller's.
fn can_be_given(kind: Kind, field: &Field) -> bool {
    let is_key = kind.is_keyed_by_mac() && field.name == "mac";
    let is_ours = kind.spec().module != Module::Network && (field.implied || matches!(field.ty, Ty::Keyed(_)));
    field.writable && !is_key && !is_ours
}

/// Its members are described, not declared, because some models fill in every declared member.
pub(super) fn updates_schema(kind: Kind) -> Value {
    let describe = |field: &Field| match field.ty {
        Ty::Choice(choices) if choices.len() <= 6 => format!("{} ({})", field.name, choices.join("|")),
        _ => field.name.to_owned(),
    };
    let all: Vec<_> = kind.fields().iter().filter(|field| can_be_given(kind, field)).collect();
    let named: Vec<_> =
        all.iter().filter(|field| field.common && !field.implied).map(|field| describe(field)).collect();
    let rest = if named.len() < all.len() { "; unifi_describe lists more" } else { "" };
    let description = format!("Only the fields to change; \"\" clears one. Fields: {}{rest}", named.join(", "));
    json!({"type": "object", "description": description})
}

impl From<Fields> for Updates {
    fn from(values: Fields) -> Self {
        Self { values, doubtful: Vec::new() }
    }
}

impl Updates {
    /// `key` names the object, which matters for a settings section.
    pub(super) fn read(kind: Kind, key: &str, given: Option<Value>) -> Result<Self> {
        let (mut updates, Some(Value::Object(given))) = (Self::default(), given) else { return Ok(Self::default()) };
        // A section that does not exist is reported when it is looked for, with the nearest name.
        let fields = Some(kind.fields_of(key)).filter(|fields| !fields.is_empty()).unwrap_or(kind.fields());

        for (path, value) in by_field(&given, fields) {
            let field = match split_keyed(&path) {
                Some(_) => kind.field(&path).filter(|_| kind.spec().module == Module::Network),
                None => fields.iter().find(|field| field.name == path),
            };
            match field.filter(|field| can_be_given(kind, field)) {
                Some(array) if let Ty::Keyed(members) = array.ty => updates.add_elements(array, members, value)?,
                Some(field) => updates.add(path, field, value)?,
                None => return Err(unknown_field(kind, key, fields, &path)),
            }
        }
        Ok(updates)
    }

    fn add(&mut self, path: String, field: &Field, given: &Value) -> Result<()> {
        let value = match checked(&path, field, given) {
            // An element is written whole, so a member is cleared by leaving it out.
            _ if *given == "" && split_keyed(&path).is_some() => Value::Null,
            Ok(value) => value,
            // Only a value of the right sort is kept for later, since any other may be a misplaced secret.
            Err(error) if field.ty.read(given) == *given && !field.ty.holds_secrets() && !is_slip(given) => {
                self.doubtful.push((path.clone(), error.to_string()));
                given.clone()
            }
            Err(error) => return Err(error),
        };
        self.values.insert(path, value);
        Ok(())
    }

    /// `[{"port_idx": 3, "speed": 100}]` changes that member of that port, and leaves the others as they are.
    fn add_elements(&mut self, array: &Field, members: &'static [Field], given: &Value) -> Result<()> {
        let (Some((key_field, settings)), Some(elements)) = (members.split_first(), given.as_array()) else {
            refuse!("`{}` must be a list. Correct it and call again.", array.name);
        };
        for element in elements {
            let (Some(given), Ok(key)) = (element.as_object(), key_field.required().check(&element[key_field.name]))
            else {
                refuse!("each element of `{}` needs `{}`, {}.", array.name, key_field.name, key_field.ty.expected());
            };
            let key = key.as_str().map_or(key.to_string(), str::to_owned);
            for (name, value) in by_field(given, members).into_iter().filter(|(name, _)| name != key_field.name) {
                let Some(field) = settings.iter().find(|field| field.name == name) else {
                    refuse!("`{}` has no member `{}`. unifi_describe lists them.", array.name, clipped(&name));
                };
                // A caller may pass on what it read.
                if field.writable {
                    self.add(format!("{}[{key}].{name}", array.name), field, value)?;
                }
            }
        }
        Ok(())
    }

    /// The values for an object, or for a new one. A value that a controller already holds is never why we refuse.
    pub(super) fn for_object(&self, object: Option<&Object>) -> Result<Fields> {
        for (path, problem) in &self.doubtful {
            let (given, held) = (&self.values[path], object.map_or_default(|object| object.get(path)));
            let is_held = match (object.and_then(|object| object.field(path)).map(|field| field.ty), given, &held) {
                (Some(Ty::List(item)), Value::Array(given), Value::Array(held)) => {
                    given.iter().all(|one| held.contains(one) || item.check(one).is_ok_and(|checked| checked == *one))
                }
                _ => *given == held,
            };
            if !is_held {
                return Err(Error::Invalid(problem.clone()));
            }
        }
        Ok(self.values.clone())
    }
}

fn is_slip(given: &Value) -> bool {
    holds_marker(given) || model::texts_in(given).iter().all(|text| text.trim().is_empty()) && !given.is_number()
}

fn clipped(name: &str) -> String {
    printable(name).chars().take(80).collect()
}

fn unknown_field(kind: Kind, key: &str, fields: &[Field], path: &str) -> Error {
    let alias = kind.spec().create_arguments.iter().find(|(argument, _)| *argument == path).map(|(_, field)| *field);
    let offered = fields.iter().filter(|field| can_be_given(kind, field));
    let hint = match alias.or_else(|| nearest(path, offered.map(|field| field.name))) {
        Some(near) => format!("Did you mean `{near}`?"),
        None => "unifi_describe lists them.".into(),
    };
    let owner = if kind.sections().contains(&key) { kind.subject(key) } else { format!("a {}", kind.label()) };
    Error::Invalid(format!("{owner} has no field `{}` that can be changed. {hint}", clipped(path)))
}
