//! What reads answer with.

use bytes::Bytes;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const DEFAULT_LIMIT: usize = 50;
const MAX_LIMIT: usize = 100;

#[derive(Clone, Debug)]
pub struct Image {
    pub bytes: Bytes,
    pub mime_type: String,
}

/// A read's answer.
#[derive(Debug)]
pub struct Data {
    pub value: Value,
    pub image: Option<Image>,
    /// The objects that were looked at, where the log should say which.
    pub ids: Vec<String>,
}

impl From<Value> for Data {
    fn from(value: Value) -> Self {
        Self { value, image: None, ids: Vec::new() }
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
pub struct Paging {
    /// Default 50, at most 100
    #[schemars(range(min = 1))]
    pub limit: Option<usize>,
    pub offset: Option<usize>,
}

impl Paging {
    /// The offset and the limit in force.
    pub fn window(self) -> (usize, usize) {
        (self.offset.unwrap_or(0), self.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT))
    }

    /// One page of the rows. Only the rows on it are shown.
    pub fn page<T>(self, rows: impl IntoIterator<Item = T>, mut show: impl FnMut(T) -> Value) -> Value {
        let (offset, limit) = self.window();
        let (mut items, mut total) = (Vec::new(), 0);
        for row in rows {
            if total >= offset && items.len() < limit {
                items.push(show(row));
            }
            total += 1;
        }
        let mut page = Page { total, offset, limit }.counts(items.len());
        if let Some(members) = page.as_object_mut() {
            members.shift_insert(0, "items".into(), items.into());
        }
        page
    }
}

/// Where a page stands in its list.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Page {
    pub total: usize,
    pub offset: usize,
    pub limit: usize,
}

impl Page {
    /// Everything that a list's answer holds but its items.
    pub fn counts(self, returned: usize) -> Value {
        let Self { total, offset, limit } = self;
        let next = Some(offset.saturating_add(returned)).filter(|next| *next < total);
        json!({
            "total": total, "offset": offset, "limit": limit, "returned": returned,
            "truncated": returned < total, "has_more": next.is_some(), "next_offset": next,
        })
    }
}
