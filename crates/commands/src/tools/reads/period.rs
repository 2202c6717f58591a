//! The stretch of time that a history read covers.

use model::{Paging, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::rows::{newest_first, page_of, with};
use crate::{Error, Result, error::refuse};

const HOUR_MS: i64 = 3_600_000;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Period {
    /// Such as 2h, 7d, yesterday or 2027-01-02T13:00Z
    since: Option<String>,
    /// Default now
    until: Option<String>,
}

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Span {
    pub since: Timestamp,
    pub until: Timestamp,
}

impl Period {
    /// Without `since`, the period is this many days long.
    pub fn span(&self, default_days: i64) -> Result<Span> {
        let read = |name: &str, text: &Option<String>, parse: fn(&str) -> Result<Timestamp, String>| {
            let parsed = text.as_deref().map(parse).transpose();
            parsed.map_err(|problem| Error::Invalid(format!("`{name}` is not valid: {problem}.")))
        };
        let until = read("until", &self.until, Timestamp::parse_typed_end)?.unwrap_or_else(Timestamp::now);
        let since = read("since", &self.since, Timestamp::parse_typed)?;
        let since = since.unwrap_or(Span::ending(until, default_days).since);
        if since > until {
            refuse!("`since` ({since}) is after `until` ({until}). Give an earlier `since`.");
        }
        Ok(Span { since, until })
    }
}

impl Span {
    pub fn ending(until: Timestamp, days: i64) -> Self {
        Self { since: Timestamp::from_millis(until.millis() - days * 24 * HOUR_MS).unwrap_or_default(), until }
    }

    /// For the routes that can only count back from now, in whole hours.
    pub fn hours_back(self) -> i64 {
        (Timestamp::now().millis() - self.since.millis()).max(0) / HOUR_MS + 1
    }

    /// Whether a shown time lies in the span. A row without one is kept, since nothing rules it out.
    pub fn holds(self, time: &Value) -> bool {
        time.as_str().and_then(|text| text.parse().ok()).is_none_or(|time| (self.since..=self.until).contains(&time))
    }

    /// The shown rows that lie in the span, newest first. Some routes ignore the bounds and order that they are given.
    pub fn select(self, mut rows: Vec<Value>, time_field: &str) -> Vec<Value> {
        rows.retain(|row| self.holds(&row[time_field]));
        newest_first(&mut rows, time_field);
        rows
    }

    /// A page for when the controller gave only its newest rows, if `cut_at` says how many.
    pub fn page_of_newest(self, paging: Paging, rows: Vec<Value>, cut_at: Option<usize>) -> Value {
        let mut page = self.page(paging, rows);
        if let Some(count) = cut_at {
            page["incomplete"] = format!("Only the newest {count} events were read. Ask for a shorter period.").into();
        }
        page
    }

    /// A page that says which period it covers.
    pub fn page(self, paging: Paging, rows: Vec<Value>) -> Value {
        with(page_of(paging, rows), json!(self))
    }
}
