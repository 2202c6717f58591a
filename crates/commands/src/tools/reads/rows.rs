//! Fetching a list, picking out the fields that we model, and showing a page of it.

use std::{cmp::Reverse, collections::HashMap};

use controller::{Reply, Request};
use model::{Field, Kind, Mac, Paging, Picked, Picker, view};
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};

use crate::{Error, Result, Site, storage};

const PENDING: &[Field] = &[Field::text("pending")];

/// A fetched list. Its rows stay text until one is looked at.
pub(super) struct Listing {
    source: Source,
    picker: Picker,
}

enum Source {
    Reply(Reply),
    /// Rows that show pending changes.
    Draft(Vec<Box<RawValue>>),
}

impl Listing {
    pub async fn fetch(site: &Site, request: Request, fields: &[&'static [Field]]) -> Result<Self> {
        Ok(Self {
            source: Source::Reply(site.read(request).await?),
            picker: Picker::of(fields.iter().copied().flatten()),
        })
    }

    pub async fn legacy(site: &Site, path: &str, fields: &[&'static [Field]]) -> Result<Self> {
        Self::fetch(site, Request::get(site.legacy(), path), fields).await
    }

    pub async fn devices(site: &Site, fields: &[&'static [Field]]) -> Result<Self> {
        Self::configured(site, Kind::Device, "stat/device", fields).await
    }

    pub async fn known_clients(site: &Site, fields: &[&'static [Field]]) -> Result<Self> {
        Self::configured(site, Kind::Client, "rest/user", fields).await
    }

    /// Every object of a kind. Only pending changes are worth parsing the whole of a long list for.
    async fn configured(site: &Site, kind: Kind, path: &str, fields: &[&'static [Field]]) -> Result<Self> {
        if !site.has_changes(kind) {
            return Self::legacy(site, path, fields).await;
        }
        let objects = site.all(kind).await?;
        Ok(Self::of(objects.iter().map(|object| site.marked(object.raw().clone(), &object.id)), fields))
    }

    /// The connected clients, under the names that pending changes give them.
    pub async fn stations(site: &Site, fields: &[&'static [Field]]) -> Result<Self> {
        if !site.has_changes(Kind::Client) {
            return Self::legacy(site, "stat/sta", fields).await;
        }
        let (reply, known) =
            tokio::try_join!(site.read(Request::get(site.legacy(), "stat/sta")), site.all(Kind::Client))?;
        let changed = known.iter().filter(|client| site.pending(&client.id).is_some());
        let changed: HashMap<_, _> =
            changed.filter_map(|client| Some((client.key.parse::<Mac>().ok()?, client))).collect();

        let shown = |mut station: Value| match station["mac"].as_str().and_then(|mac| changed.get(&mac.parse().ok()?)) {
            Some(client) => {
                station["name"] = client.raw()["name"].clone();
                site.marked(station, &client.id)
            }
            None => station,
        };
        Ok(Self::of(reply.data::<Vec<Value>>()?.into_iter().map(shown), fields))
    }

    fn of(rows: impl Iterator<Item = Value>, fields: &[&'static [Field]]) -> Self {
        let rows = rows.filter_map(|row| to_raw_value(&row).ok()).collect();
        Self { source: Source::Draft(rows), picker: Picker::of(fields.iter().copied().flatten().chain(PENDING)) }
    }

    pub fn rows(&self) -> Result<Vec<Picked<'_>>> {
        match &self.source {
            Source::Reply(reply) => Ok(reply.data_seed(&self.picker)?),
            Source::Draft(rows) => Ok(rows.iter().filter_map(|row| self.picker.pick(row).ok()).collect()),
        }
    }

    /// The rows by MAC, an order that holds still from one page to the next.
    pub fn sorted(&self) -> Result<Vec<Picked<'_>>> {
        let mut rows = self.rows()?;
        rows.sort_by_cached_key(mac_of);
        Ok(rows)
    }
}

/// A row as an answer shows it, with the `pending` member that its listing gave it, if any.
pub(super) fn with_mark(mut shown: Value, row: &Value) -> Value {
    if let Some(mark) = row.get("pending") {
        shown["pending"] = mark.clone();
    }
    shown
}

pub(super) fn mac_of(row: &Picked<'_>) -> Option<Mac> {
    row.text("mac")?.parse().ok()
}

/// Every row of a list, as an answer shows it.
pub(super) async fn viewed(site: &Site, request: Request, fields: &'static [Field]) -> Result<Vec<Value>> {
    let listing = Listing::fetch(site, request, &[fields]).await?;
    Ok(listing.rows()?.iter().map(|row| view(fields, &row.to_value())).collect())
}

/// Each element of a table inside an object, or null if the object has no such table.
pub(super) fn view_each(fields: &[Field], table: &Value) -> Value {
    table.as_array().map_or(Value::Null, |rows| rows.iter().map(|row| view(fields, row)).collect())
}

pub(super) fn page_of(paging: Paging, rows: Vec<Value>) -> Value {
    paging.page(rows, |row| row)
}

/// Sorts shown rows by a time field. Times are all in one format, so their text sorts as they do.
pub(super) fn newest_first(rows: &mut [Value], field: &str) {
    rows.sort_by_cached_key(|row| Reverse(row[field].as_str().map(str::to_owned)));
}

/// An object with the members of another added.
pub(super) fn with(mut object: Value, more: Value) -> Value {
    if let (Some(members), Value::Object(more)) = (object.as_object_mut(), more) {
        members.extend(more);
    }
    object
}

/// The first of these values that says something.
pub(super) fn first_given<'a>(values: impl IntoIterator<Item = &'a Value>) -> Value {
    values.into_iter().find(|value| !value.is_null() && **value != "").cloned().unwrap_or_default()
}

/// None if this version lacks the route. Any other failure stays one.
pub(super) fn if_supported<T>(read: Result<T>) -> Result<Option<T>> {
    match read {
        Err(Error::Controller(error)) if error.is_unsupported() => Ok(None),
        read => read.map(Some),
    }
}

/// Says so in an answer if it rests on a list of known clients that the controller cut short.
pub(super) fn mark_if_cut_short(answer: &mut Value, known_clients: usize) {
    if storage::is_cut_short(Kind::Client, known_clients) {
        answer["incomplete"] = format!(
            "The controller listed only {known_clients} of its known clients, so some may be missing here. \
             A lookup by MAC reaches them all."
        )
        .into();
    }
}
