//! Pages of a list: the window that a caller asks for, and the counts that come with it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const DEFAULT_LIMIT: usize = 50;
const MAX_LIMIT: usize = 100;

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
        Page { total, offset, limit }.holding(items)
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
    /// A list's answer: these items, then the counts.
    pub fn holding(self, items: Vec<Value>) -> Value {
        let mut page = self.counts(items.len());
        if let Some(members) = page.as_object_mut() {
            members.shift_insert(0, "items".into(), items.into());
        }
        page
    }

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
