//! Reads a few members out of large JSON objects without building the rest.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Value, value::RawValue};

use crate::Field;

/// The top-level members to keep. As a seed, it reads an array of objects in one pass.
#[derive(Debug)]
pub struct Picker {
    names: Vec<&'static str>,
    /// Whether a kept name has this `shape`, which rules out most others without a search.
    shapes: Box<[bool; SHAPES]>,
}

const SHAPES: usize = 32 * 32;

/// A name's length and first letter as one number.
#[inline]
fn shape(name: &str) -> usize {
    (name.len() * 32 + usize::from(name.bytes().next().unwrap_or(0) % 32)) % SHAPES
}

/// One object's kept members, still as borrowed text.
pub struct Picked<'a> {
    picker: &'a Picker,
    members: Vec<Option<&'a RawValue>>,
}

impl Picker {
    pub fn new(names: impl IntoIterator<Item = &'static str>) -> Self {
        let mut names: Vec<_> = names.into_iter().collect();
        names.sort_unstable();
        names.dedup();
        let mut shapes = Box::new([false; SHAPES]);
        names.iter().for_each(|name| shapes[shape(name)] = true);
        Self { names, shapes }
    }

    #[inline]
    fn place(&self, name: &str) -> Option<usize> {
        self.shapes[shape(name)].then(|| self.names.iter().position(|kept| *kept == name))?
    }

    /// Keeps what these fields are read from.
    pub fn of(fields: impl IntoIterator<Item = &'static Field>) -> Self {
        Self::new(fields.into_iter().filter_map(|field| field.source.split('.').next()))
    }

    pub fn pick<'a>(&'a self, object: &'a RawValue) -> serde_json::Result<Picked<'a>> {
        Row(self).deserialize(object)
    }
}

impl<'a> Picked<'a> {
    fn parse<T: Deserialize<'a>>(&self, name: &str) -> Option<T> {
        serde_json::from_str(self.members[self.picker.place(name)?]?.get()).ok()
    }

    /// A member that is a string.
    pub fn text(&self, name: &str) -> Option<Cow<'a, str>> {
        self.parse::<Text>(name).map(|text| text.0)
    }

    /// A member, or null.
    pub fn get(&self, name: &str) -> Value {
        self.parse(name).unwrap_or_default()
    }

    /// The kept members as an object.
    pub fn to_value(&self) -> Value {
        let parsed = |member: &Option<&RawValue>| serde_json::from_str((*member)?.get()).ok();
        let members = self.picker.names.iter().zip(&self.members);
        Value::Object(members.filter_map(|(name, member)| Some(((*name).to_owned(), parsed(member)?))).collect())
    }
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// Reads a member's name as its place among the kept ones.
struct Key<'a>(&'a Picker);

impl<'de> DeserializeSeed<'de> for Key<'_> {
    type Value = Option<usize>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Option<usize>, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for Key<'_> {
    type Value = Option<usize>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a member's name")
    }

    #[inline]
    fn visit_str<E>(self, name: &str) -> Result<Option<usize>, E> {
        Ok(self.0.place(name))
    }
}

struct Row<'a>(&'a Picker);

impl<'a> DeserializeSeed<'a> for Row<'a> {
    type Value = Picked<'a>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Picked<'a>, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'a> Visitor<'a> for Row<'a> {
    type Value = Picked<'a>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut object: M) -> Result<Picked<'a>, M::Error> {
        let mut members = vec![None; self.0.names.len()];
        while let Some(place) = object.next_key_seed(Key(self.0))? {
            match place {
                Some(index) => members[index] = Some(object.next_value()?),
                None => drop(object.next_value::<IgnoredAny>()?),
            }
        }
        Ok(Picked { picker: self.0, members })
    }
}

impl<'a> DeserializeSeed<'a> for &'a Picker {
    type Value = Vec<Picked<'a>>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'a> Visitor<'a> for &'a Picker {
    type Value = Vec<Picked<'a>>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a list")
    }

    fn visit_seq<S: SeqAccess<'a>>(self, mut list: S) -> Result<Self::Value, S::Error> {
        std::iter::from_fn(|| list.next_element_seed(Row(self)).transpose()).collect()
    }
}
