//! One object as a controller holds it. The raw JSON is kept and patched, so fields that we do not model survive.

use std::{collections::BTreeMap, sync::OnceLock};

use serde_json::{Map, Value, json, value::RawValue};

use crate::{
    Change, Field, Fields, Identity, Kind, Mac, Op, Picker, Ty,
    carried::{graft, leftover},
    field::{at, put, view},
    kind::split_keyed,
};

#[derive(Debug)]
pub struct Object {
    pub kind: Kind,
    pub id: String,
    /// The natural key: a MAC in normal form, or a name.
    pub key: String,
    /// What people call it, where that is not the key.
    pub name: Option<String>,
    /// Most objects of a long list are never looked into, so they are parsed on first use.
    unparsed: Option<Box<RawValue>>,
    /// An error holds the members that could be read.
    raw: OnceLock<Result<Value, Value>>,
}

impl Object {
    pub fn new(kind: Kind, mut raw: Value) -> Self {
        if let Some(derive) = kind.spec().derive {
            derive(&mut raw);
        }
        let object = Self::named(kind, |member| raw[member].as_str().map(str::to_owned));
        Self { raw: Ok(raw).into(), ..object }
    }

    /// The objects of a controller's list.
    pub fn from_rows(kind: Kind, rows: Vec<Box<RawValue>>) -> serde_json::Result<Vec<Self>> {
        let picker = Picker::new([kind.spec().id, kind.spec().key, "name"]);
        let object = |row: Box<RawValue>| {
            let picked = picker.pick(&row)?;
            let object = Self::named(kind, |member| picked.text(member).map(Into::into));
            Ok(Self { unparsed: Some(row), ..object })
        };
        rows.into_iter().map(object).collect()
    }

    /// The object that a create would make.
    pub fn planned(kind: Kind, id: &str, fields: &Fields) -> Self {
        Self::new(kind, json!({kind.spec().id: id})).with(fields)
    }

    fn named(kind: Kind, text: impl Fn(&str) -> Option<String>) -> Self {
        let spec = kind.spec();
        let key = text(spec.key).unwrap_or_default();
        let mac = kind.is_keyed_by_mac().then(|| key.parse::<Mac>().ok()).flatten();
        let key = mac.map_or(key, |mac| mac.to_string());
        let name = text("name").filter(|name| spec.key != "name" && !name.is_empty());
        // A device that awaits adoption has no id yet.
        let id = text(spec.id).unwrap_or_else(|| key.clone());
        Self { kind, id, key, name, unparsed: None, raw: OnceLock::new() }
    }

    pub fn raw(&self) -> &Value {
        let (Ok(raw) | Err(raw)) = self.parsed();
        raw
    }

    /// Whether every member could be read: none is nested too deeply, or holds half a character or too large a number.
    pub fn is_whole(&self) -> bool {
        self.parsed().is_ok()
    }

    fn parsed(&self) -> &Result<Value, Value> {
        self.raw.get_or_init(|| {
            let text = self.unparsed.as_ref().map_or("null", |row| row.get());
            serde_json::from_str(text).map_err(|_| {
                let members: BTreeMap<String, &RawValue> = serde_json::from_str(text).unwrap_or_default();
                let read = |(name, raw): (String, &RawValue)| Some((name, serde_json::from_str(raw.get()).ok()?));
                Value::Object(members.into_iter().filter_map(read).collect())
            })
        })
    }

    /// A quick test that spares parsing: false means that no value holds this text, which must need no JSON escape.
    pub fn may_mention(&self, text: &str) -> bool {
        self.unparsed.as_ref().is_none_or(|row| row.get().contains(text))
    }

    pub fn title(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.key)
    }

    /// The object in a sentence, as in `device 'Attic AP'`.
    pub fn subject(&self) -> String {
        self.kind.subject(self.title())
    }

    /// The value at a flat path in normal form, or null.
    pub fn get(&self, path: &str) -> Value {
        let Some(field) = self.field(path) else { return Value::Null };
        let Some((array, key, _)) = split_keyed(path) else { return field.read(self.raw()) };
        let read = |table| {
            let (_, element) = self.elements(array, table).find(|(element_key, _)| element_key == key)?;
            Some(field.read(element)).filter(|value| !value.is_null())
        };
        read(array).or_else(|| read(field.live_table?)).unwrap_or_default()
    }

    /// A text field, empty when unset.
    pub fn text(&self, path: &str) -> String {
        self.get(path).as_str().unwrap_or_default().to_owned()
    }

    /// A list field's text items.
    pub fn texts(&self, path: &str) -> Vec<String> {
        serde_json::from_value(self.get(path)).unwrap_or_default()
    }

    /// Whether the field holds this value, or one that means the same.
    pub fn has(&self, path: &str, value: impl Into<Value>) -> bool {
        self.field(path).is_some_and(|field| field.same(&self.get(path), &value.into()))
    }

    /// Whether a write of this value can be left out: it is there, and not just our guess at a default.
    pub fn surely_has(&self, path: &str, value: &Value) -> bool {
        let is_guessed = || self.field(path).is_some_and(Field::has_guessed_default) && self.get(path).is_null();
        self.has(path, value.clone()) && (value.is_null() || !is_guessed())
    }

    pub fn field(&self, path: &str) -> Option<&'static Field> {
        self.kind.field_of(&self.key, path)
    }

    /// Whether a member is the controller's own. An element's is given as `radio_table[].nss`.
    pub fn owns(&self, pattern: &str) -> bool {
        self.kind.is_assigned(pattern) || self.kind.catalogue().owned(&self.key).any(|owned| owned == pattern)
    }

    pub(crate) fn has_fields_under(&self, path: &str) -> bool {
        let (fields, inner) = match split_keyed(path) {
            Some((array, _, member)) => (self.field(array).map_or_default(|array| array.ty.members()), member),
            None => (self.kind.fields_of(&self.key), path),
        };
        fields.iter().any(|field| field.name.strip_prefix(inner).is_some_and(|rest| rest.starts_with('.')))
    }

    /// What the controller holds at a flat path, as it holds it.
    pub(crate) fn raw_at(&self, path: &str) -> &Value {
        let Some((array, key, member)) = split_keyed(path) else { return at(self.raw(), path) };
        self.elements(array, array).find(|(held, _)| held == key).map_or(&Value::Null, |(_, one)| at(one, member))
    }

    pub(crate) fn put_at(&self, raw: &mut Value, path: &str, value: Option<Value>) {
        match split_keyed(path) {
            Some((array, key, member)) => put_in_element(self.kind, raw, array, key, member, value),
            None => put(raw, self.field(path).map_or(path, |field| field.source), value),
        }
    }

    /// The rows of `table`, each with its key as the keyed field `array` has it.
    pub(crate) fn elements(&self, array: &str, table: &str) -> impl Iterator<Item = (String, &Value)> {
        let key = element_key_field(self.kind, array);
        let elements = self.raw()[table].as_array().into_iter().flatten();
        elements.filter_map(move |element| Some((key_text(&key?.read(element))?, element)))
    }

    /// The fields that this object can have: a settings section has only its own.
    pub fn modelled(&self) -> impl Iterator<Item = &'static Field> + use<> {
        self.kind.fields_of(&self.key).iter()
    }

    /// Every writable field that is set, by flat path: what it takes to make this object again.
    pub fn fields(&self) -> Fields {
        let mut fields = Fields::new();
        for field in self.modelled().filter(|field| field.writable && !field.hashed) {
            let Ty::Keyed([_, members @ ..]) = field.ty else {
                fields.extend(field.read_if_set(self.raw()).map(|value| (field.name.into(), value)));
                continue;
            };
            for (key, element) in self.elements(field.name, field.name) {
                for member in members.iter().filter(|member| member.writable) {
                    let path = |value| (format!("{}[{key}].{}", field.name, member.name), value);
                    fields.extend(member.read_if_set(element).map(path));
                }
            }
        }
        fields
    }

    /// The controller's label for a built-in object.
    pub fn builtin(&self) -> Option<&str> {
        self.raw()[self.kind.spec().builtin].as_str().filter(|label| !label.is_empty())
    }

    /// Whether the controller made this object from others, as it does its predefined firewall policies.
    pub fn is_generated(&self) -> bool {
        self.kind == Kind::FirewallPolicy && self.raw()["predefined"] == true
    }

    pub fn identity(&self) -> Identity {
        let within = self.kind.spec().within.iter().map(|path| ((*path).to_owned(), self.get(path))).collect();
        // Hardware is never built in, and asking would parse it.
        let builtin = if self.kind.is_keyed_by_mac() { None } else { self.builtin().map(str::to_owned) };
        Identity { kind: self.kind, key: self.key.clone(), builtin, within }
    }

    /// Whether this is the object that an identity describes, whose ids must be this controller's.
    pub fn is(&self, identity: &Identity) -> bool {
        match (&identity.builtin, identity.builtin.as_ref().and_then(|_| self.builtin())) {
            (Some(wanted), Some(label)) => wanted == label,
            _ => self.key == identity.key && identity.within.iter().all(|(path, value)| self.has(path, value.clone())),
        }
    }

    /// A change to this object, with no values yet.
    pub fn change(&self, op: Op) -> Change {
        Change { name: self.name.clone(), ..Change::new(op, self.kind, &self.id, &self.key) }
    }

    /// The fields that an answer shows: a list's, or else the common ones and any other that is set.
    pub fn shown(&self, brief: bool) -> impl Iterator<Item = &'static Field> {
        let is_shown = move |field: &&Field| match brief {
            true => field.brief,
            false => field.common || field.read_if_set(self.raw()).is_some(),
        };
        self.modelled().filter(is_shown)
    }

    /// The object as an answer shows it; `brief` keeps to the fields that lists show.
    pub fn view(&self, brief: bool) -> Value {
        let mut shown = Map::from_iter([("id".to_owned(), self.id.as_str().into())]);
        if !self.kind.sections().is_empty() {
            shown.insert("section".into(), self.key.as_str().into());
        }
        if let Value::Object(fields) = view(self.shown(brief), self.raw()) {
            shown.extend(fields);
        }
        shown.into()
    }

    /// This object with the values set, and the null ones removed.
    pub fn with(&self, values: &Fields) -> Self {
        let mut raw = self.raw().clone();
        for (path, value) in values {
            let Some(field) = self.kind.field(path) else { continue };
            let value = match field.ty {
                _ if value.is_null() && !matches!(field.ty, Ty::Order(_)) => None,
                Ty::Order(_) => Some(arranged(self.get(path), value)),
                Ty::List(item @ Ty::Object(_)) if value.is_array() => Some(as_held(item, self.raw_at(path), value)),
                Ty::Object(_) => {
                    let (mut whole, held) = (value.clone(), self.raw_at(path));
                    let unknown = leftover(held, &field.ty.read(held)).filter(Value::is_object);
                    unknown.iter().for_each(|unknown| graft(&mut whole, unknown));
                    Some(whole)
                }
                _ => Some(value.clone()),
            };
            self.put_at(&mut raw, path, value);
        }
        Self::new(self.kind, raw)
    }
}

fn element_key_field(kind: Kind, array: &str) -> Option<&'static Field> {
    match kind.field(array)?.ty {
        Ty::Keyed(members) => members.first(),
        _ => None,
    }
}

fn key_text(key: &Value) -> Option<String> {
    key.as_str().map(str::to_owned).or_else(|| key.as_i64().map(|number| number.to_string()))
}

fn put_in_element(kind: Kind, raw: &mut Value, array: &str, key: &str, member: &str, value: Option<Value>) {
    let Some(key_field) = element_key_field(kind, array) else { return };
    let mut elements = raw[array].as_array().cloned().unwrap_or_default();
    let found = elements.iter().position(|element| key_text(&key_field.read(element)).as_deref() == Some(key));
    let index = found.unwrap_or_else(|| {
        elements.push(json!({key_field.name: key_field.ty.read(&key.into())}));
        elements.len() - 1
    });
    put(&mut elements[index], member, value);
    if elements[index].as_object().is_some_and(|members| members.len() == 1) {
        elements.remove(index);
    }
    put(raw, array, Some(elements.into()));
}

/// Puts the wanted items in their sequence. Items that are not mentioned keep their places.
pub fn arrange<T: Clone + PartialEq>(items: &mut [T], wanted: &[T]) {
    let present: Vec<_> = wanted.iter().filter(|item| items.contains(item)).collect();
    let slots = items.iter_mut().filter(|item| wanted.contains(item));
    slots.zip(present).for_each(|(slot, item)| slot.clone_from(item));
}

fn arranged(current: Value, wanted: &Value) -> Value {
    let (Value::Array(mut ids), Some(sequence)) = (current, wanted.as_array()) else { return wanted.clone() };
    arrange(&mut ids, sequence);
    ids.into()
}

/// The wanted list, in which each item that is there already keeps the members that we do not model.
fn as_held(item: &Ty, held: &Value, wanted: &Value) -> Value {
    let held: Vec<_> = held.as_array().into_iter().flatten().map(|raw| (item.read(raw), raw)).collect();
    let whole = |one: &Value| held.iter().find(|(read, _)| read == one).map_or(one, |(_, raw)| raw).clone();
    wanted.as_array().into_iter().flatten().map(whole).collect()
}
