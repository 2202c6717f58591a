//! What a controller is seen to hold is what it knows and accepts, even where our tables say otherwise.

use serde_json::Value;

/// The values found at one place in some objects: the objects themselves, then one of their members, and so on down.
#[derive(Default)]
pub struct Precedents<'a>(Vec<&'a Value>);

impl<'a> Precedents<'a> {
    pub fn of(objects: impl IntoIterator<Item = &'a Value>) -> Self {
        Self(objects.into_iter().collect())
    }

    pub fn member(&self, name: &str) -> Self {
        Self::of(self.0.iter().filter_map(|object| object.get(name)))
    }

    pub fn items(&self) -> Self {
        Self::of(self.0.iter().filter_map(|list| list.as_array()).flatten())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn include(&self, value: &Value) -> bool {
        self.0.contains(&value)
    }

    /// Whether one of them does without this member.
    pub fn lack(&self, name: &str) -> bool {
        self.0.iter().any(|object| object[name].is_null())
    }
}
