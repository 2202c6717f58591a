//! One collection's rows, kept as JSON text: a large site stays small, and listing it is a copy.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use serde_json::Value;

use crate::json::{Loose, parse};

#[derive(Clone)]
struct Row {
    stored: Arc<str>,
    /// What reads see, which trails `stored` while a write lags.
    shown: Arc<str>,
    /// The few members of `shown` that a slim list has, once one has been asked for.
    slim: Option<Arc<str>>,
}

#[derive(Clone, Default)]
pub struct Table {
    /// By order of arrival.
    rows: BTreeMap<u64, Row>,
    /// From ids and MACs to places in `rows`.
    index: HashMap<String, u64>,
    arrivals: u64,
    lagging: VecDeque<(Instant, u64, Arc<str>)>,
    listing: Option<Bytes>,
}

impl Table {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn get(&self, id_or_mac: &str) -> Option<Value> {
        Some(parse(&self.rows.get(self.index.get(id_or_mac)?)?.stored))
    }

    pub fn iter(&self) -> impl Iterator<Item = Value> {
        self.mentioning("")
    }

    /// The rows whose JSON contains `text`; the others are not parsed.
    pub fn mentioning(&self, text: &str) -> impl Iterator<Item = Value> {
        self.rows.values().filter(move |row| row.stored.contains(text)).map(|row| parse(&row.stored))
    }

    pub fn count_mentions(&self, text: &str) -> usize {
        self.rows.values().filter(|row| row.stored.contains(text)).count()
    }

    /// Adds `object`, or replaces the row with its id. Reads see a replacement after `lag`.
    pub fn put(&mut self, object: &Value, lag: Duration) {
        let stored: Arc<str> = object.to_string().into();
        let place = *self.index.entry(object.id().to_owned()).or_insert_with(|| {
            self.arrivals += 1;
            self.arrivals
        });
        if let Some(mac) = object["mac"].as_str() {
            self.index.insert(mac.to_owned(), place);
        }
        match self.rows.get_mut(&place) {
            Some(row) if !lag.is_zero() => {
                row.stored = stored.clone();
                self.lagging.push_back((Instant::now() + lag, place, stored));
            }
            _ => {
                self.lagging.retain(|(_, lagging, _)| *lagging != place);
                self.rows.insert(place, Row { shown: stored.clone(), stored, slim: None });
                self.listing = None;
            }
        }
    }

    pub fn remove(&mut self, id_or_mac: &str) -> Option<Value> {
        let object = parse(&self.rows.remove(self.index.get(id_or_mac)?)?.stored);
        self.index.remove(object.id());
        self.index.remove(object.text("mac"));
        self.listing = None;
        Some(object)
    }

    /// One row as a read sees it.
    pub fn shown(&mut self, id_or_mac: &str) -> Option<Arc<str>> {
        self.catch_up();
        Some(self.rows.get(self.index.get(id_or_mac)?)?.shown.clone())
    }

    /// The first `limit` rows as a read sees them, in the legacy envelope. A table has one limit for all its reads.
    pub fn listing(&mut self, limit: usize) -> Bytes {
        self.catch_up();
        self.listing.get_or_insert_with(|| envelope(self.rows.values().take(limit).map(|row| &*row.shown))).clone()
    }

    /// Only these members of each row. A table has one such choice for all its reads.
    pub fn slim_listing(&mut self, members: &str) -> Bytes {
        self.catch_up();
        let slim = |shown: &str| parse(shown).pick(members).to_string().into();
        envelope(self.rows.values_mut().map(|row| &**row.slim.get_or_insert_with(|| slim(&row.shown))))
    }

    fn catch_up(&mut self) {
        let now = Instant::now();
        while let Some((_, place, json)) = self.lagging.pop_front_if(|(due, ..)| *due <= now) {
            if let Some(row) = self.rows.get_mut(&place) {
                (row.shown, row.slim) = (json, None);
                self.listing = None;
            }
        }
    }
}

/// Wraps rows that are already JSON in the legacy envelope.
pub fn envelope<'a>(rows: impl IntoIterator<Item = &'a str>) -> Bytes {
    let mut body = String::from(r#"{"meta":{"rc":"ok"},"data":["#);
    for (position, row) in rows.into_iter().enumerate() {
        body.push_str(if position == 0 { "" } else { "," });
        body.push_str(row);
    }
    (body + "]}").into()
}
