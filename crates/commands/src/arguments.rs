//! Tool arguments: their schemas, and reading what models really send.

use model::{nearest, printable};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::{Error, Result, tool::Row};

/// A JSON object: a call's arguments, or a schema.
pub(crate) type Members = Map<String, Value>;

/// The arguments of one or more tools.
pub(crate) trait Arguments: Sized {
    fn schema(row: &Row) -> Members;
    fn parse(row: &Row, arguments: Members) -> Result<Self>;
}

impl<T: DeserializeOwned + JsonSchema> Arguments for T {
    fn schema(_: &Row) -> Members {
        let settings = SchemaSettings::draft2020_12().with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        });
        let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
        flatten(&mut schema);
        let required = schema["required"].as_array().cloned().unwrap_or_default();
        object_schema(schema["properties"].as_object().cloned().unwrap_or_default(), required)
    }

    fn parse(_: &Row, arguments: Members) -> Result<Self> {
        serde_path_to_error::deserialize(Value::Object(arguments)).map_err(|error| {
            Error::Invalid(format!("`{}` is not valid: {}. Correct it and call again.", error.path(), error.inner()))
        })
    }
}

pub(crate) fn object_schema(properties: Members, required: Vec<Value>) -> Members {
    let mut schema = Members::from_iter([("type".into(), "object".into()), ("properties".into(), properties.into())]);
    if !required.is_empty() {
        schema.insert("required".into(), required.into());
    }
    schema.insert("additionalProperties".into(), false.into());
    schema
}

/// Removes what some clients cannot read: type lists, unions, formats and bare `true`.
fn flatten(schema: &mut Value) {
    let Some(members) = schema.as_object_mut() else { return };
    let first = |value: Option<Value>| value?.as_array()?.iter().find(|one| one["type"] != "null").cloned();
    if let Some(Value::Object(only)) = first(members.shift_remove("anyOf")) {
        members.extend(only);
    }
    if let Some(Value::Array(variants)) = members.shift_remove("oneOf") {
        let names = |variant: &Value| variant["enum"].as_array().cloned().unwrap_or(vec![variant["const"].clone()]);
        members.insert("type".into(), "string".into());
        members.insert("enum".into(), variants.iter().flat_map(names).collect());
    }
    if let Some(Value::Array(types)) = members.get("type") {
        let kept = types.iter().find(|name| *name != "null").cloned().unwrap_or_default();
        members.insert("type".into(), kept);
    }
    if let Some(Value::Array(choices)) = members.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    members.retain(|key, value| {
        !(matches!(key.as_str(), "format" | "title")
            || value.is_null()
            || (key == "additionalProperties" && *value == true))
    });
    if let Some(items) = members.get_mut("items") {
        flatten(items);
    }
    if let Some(Value::Object(properties)) = members.get_mut("properties") {
        properties.values_mut().for_each(flatten);
    }
}

/// The arguments that every tool, or every write, takes.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub controller: Option<String>,
    pub site: Option<String>,
    pub dry_run: Option<bool>,
    pub confirm: Option<bool>,
    pub reason: Option<String>,
    pub plan: Option<String>,
    /// Whether a read passes over the draft.
    pub live: bool,
}

impl Options {
    pub fn is_name(name: &str) -> bool {
        [true, false].into_iter().flat_map(option_schemas).any(|(option, _)| option == name)
    }

    pub(crate) fn take(arguments: &mut Members) -> Self {
        let mut text = |name| arguments.shift_remove(name).and_then(|value| value.as_str().map(str::to_owned));
        let (controller, site, reason, plan) = (text("controller"), text("site"), text("reason"), text("plan"));
        let mut flag = |name| arguments.shift_remove(name).and_then(|value| value.as_bool());
        let (dry_run, confirm, live) = (flag("dry_run"), flag("confirm"), flag("live").unwrap_or_default());
        Self { controller, site, reason, plan, dry_run, confirm, live }
    }

    /// The options of a call together with those of the `read` or `write` around it.
    pub fn within(self, outer: Self) -> Result<Self> {
        let agreed = |name: &str, inner: Option<String>, outer: Option<String>| match (inner, outer) {
            (Some(inner), Some(outer)) if inner != outer => {
                Err(Error::Invalid(format!("`{name}` is given twice, with different values. Give it once.")))
            }
            (inner, outer) => Ok(inner.or(outer)),
        };
        let confirm = [self.applies(), outer.applies()].into_iter().flatten().reduce(|a, b| a && b);
        Ok(Self {
            controller: agreed("controller", self.controller, outer.controller)?,
            site: agreed("site", self.site, outer.site)?,
            plan: agreed("plan", self.plan, outer.plan)?,
            reason: self.reason.or(outer.reason),
            dry_run: None,
            confirm,
            live: self.live || outer.live,
        })
    }

    /// What the flags say: apply, preview, or nothing. One flag that says preview is enough.
    pub fn applies(&self) -> Option<bool> {
        [self.dry_run.map(|dry_run| !dry_run), self.confirm].into_iter().flatten().reduce(|a, b| a && b)
    }
}

fn option_schemas(writes: bool) -> Vec<(&'static str, Value)> {
    let (text, flag) = (|| json!({"type": "string"}), || json!({"type": "boolean"}));
    let confirm = json!({"type": "boolean", "description": "true applies; else a preview"});
    let mut options = vec![("controller", text()), ("site", text())];
    if writes {
        options.extend([("dry_run", flag()), ("confirm", confirm), ("reason", text()), ("plan", text())]);
    } else {
        options.push(("live", flag()));
    }
    options
}

/// Adds the [`Options`]. They repeat in every tool, so the server's instructions explain them instead.
pub(crate) fn with_options(mut schema: Members, writes: bool) -> Members {
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.extend(option_schemas(writes).into_iter().map(|(name, one)| (name.into(), one)));
    }
    schema
}

/// Brings an object to the form that its schema states. It goes on past a problem, so that the log gets the rest.
pub(crate) fn conform(schema: &Members, given: &mut Members) -> Result<(), String> {
    let Some(properties) = schema.get("properties").and_then(Value::as_object) else { return Ok(()) };
    let required = schema.get("required").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    let mut problems = Vec::new();
    given.retain(|name, value| {
        let Some(property) = properties.get(name) else {
            if schema.contains_key("additionalProperties") && problems.is_empty() {
                problems.push(unknown_argument(name, properties));
            }
            return true;
        };
        if value.is_null() || (is_filler(property, value) && !required.iter().any(|needed| needed == name)) {
            return false;
        }
        problems.extend(conform_value(property, value).err().map(|problem| format!("`{name}` {problem}")));
        true
    });
    let missing = required.iter().filter_map(Value::as_str).find(|name| !given.contains_key(*name));
    problems.extend(missing.map(|name| format!("`{name}` is missing. Give it and call again.")));
    problems.into_iter().next().map_or(Ok(()), Err)
}

fn unknown_argument(name: &str, properties: &Members) -> String {
    let hint = match nearest(name, properties.keys().map(String::as_str)) {
        Some(near) => format!("Did you mean `{near}`?"),
        None => format!("It takes {}.", properties.keys().cloned().collect::<Vec<_>>().join(", ")),
    };
    format!("there is no argument `{}`. {hint}", printable(name).chars().take(80).collect::<String>())
}

/// Whether this is what a model puts where it means nothing. A selector states a minimum size, so it never is.
fn is_filler(property: &Value, value: &Value) -> bool {
    match value {
        Value::String(text) => text.trim().is_empty() && !is_selector(property),
        Value::Array(items) => items.is_empty() && !is_selector(property),
        _ => *value == 0 && property["minimum"].as_i64().is_some_and(|minimum| minimum > 0),
    }
}

fn is_selector(property: &Value) -> bool {
    property["minLength"] == 1 || property["minItems"] == 1
}

fn conform_value(property: &Value, value: &mut Value) -> Result<(), String> {
    let wanted = property["type"].as_str().unwrap_or_default();
    let read = match (&*value, wanted) {
        (Value::Number(number), "string") => Some(number.to_string().into()),
        (Value::Number(number), "integer") if number.is_f64() => {
            number.as_f64().filter(|number| number.fract() == 0.0).map(|number| (number as i64).into())
        }
        (Value::String(_), "string") => None,
        (Value::String(text), "boolean") => text.trim().to_ascii_lowercase().parse::<bool>().ok().map(Value::from),
        (Value::String(text), _) => serde_json::from_str(text).ok(),
        _ => None,
    };
    if let Some(read) = read {
        *value = read;
    }
    match (wanted, value) {
        ("string", Value::String(text)) => {
            let choices = property["enum"].as_array().into_iter().flatten().filter_map(Value::as_str);
            if let Some(choice) = choices.into_iter().find(|choice| choice.eq_ignore_ascii_case(text.trim())) {
                *text = choice.into();
            }
            Ok(())
        }
        ("boolean", Value::Bool(_)) | ("number", Value::Number(_)) => Ok(()),
        ("integer", Value::Number(number)) if !number.is_f64() => {
            let (least, most) = (property["minimum"].as_i64(), property["maximum"].as_i64());
            match (number.as_i64().unwrap_or(i64::MAX), least, most) {
                (given, Some(least), _) if given < least => Err(format!("must be at least {least}, not {given}.")),
                (given, _, Some(most)) if given > most => Err(format!("must be at most {most}, not {given}.")),
                _ => Ok(()),
            }
        }
        ("array", Value::Array(items)) => items.iter_mut().try_for_each(|item| conform_value(&property["items"], item)),
        ("object", Value::Object(members)) => {
            let conformed = property.as_object().map_or(Ok(()), |schema| conform(schema, members));
            conformed.map_err(|problem| format!("is not valid: {problem}"))
        }
        ("boolean", _) => Err("must be true or false.".into()),
        ("integer", _) => Err("must be a whole number.".into()),
        ("array", _) => Err("must be a list.".into()),
        ("object", _) => Err("must be an object.".into()),
        _ => Err(format!("must be a {wanted}.")),
    }
}
