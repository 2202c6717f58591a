//! Events, alarms and threats. Newer controllers keep all three in the system log; older ones have a route for each.

use controller::Request;
use model::{Field as F, Kind, Mac, Page, Paging, Ty, view};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    period::{Period, Span},
    rows::{first_given, if_supported, newest_first, with},
};
use crate::{Data, Result, Site, error::refuse};

/// The most rows that the older routes return, and the most that a search looks through.
const MAX_ROWS: usize = 3000;
const PAGE_ROWS: usize = 100;

const LOG_ENTRY: &[F] = &[
    F::text("id"),
    F::new("time", Ty::Time).from("timestamp"),
    F::text("key"),
    F::text("category"),
    F::text("subcategory"),
    F::text("severity"),
    F::text("title").from("title_raw"),
    F::text("message").from("message_raw"),
];

const PARTY: Ty = Ty::Object(&[F::text("id"), F::text("name"), F::text("ip")]);

const OLD_EVENT: &[F] = &[
    F::text("id").from("_id"),
    F::new("time", Ty::Time),
    F::text("key"),
    F::text("category").from("subsystem"),
    F::text("subcategory"),
    F::text("severity"),
    F::text("title").from("inner_alert_signature"),
    F::text("message").from("msg"),
];

/// The parties of an older event, under the system log's names: the role, and the members with its id and name.
const OLD_PARTIES: &[(&str, &str, &str)] = &[
    ("CLIENT", "user", "hostname"),
    ("GUEST", "guest", "hostname"),
    ("AP", "ap", "ap_name"),
    ("SWITCH", "sw", "sw_name"),
    ("GATEWAY", "gw", "gw_name"),
    ("SRC_IP", "src_ip", "src_ip"),
    ("DST_IP", "dest_ip", "dest_ip"),
];

const OLD_ALARM: &[F] = &[F::flag("archived")];

const OLD_THREAT: &[F] = &[
    F::text("subcategory").from("catname"),
    F::text("action").from("inner_alert_action"),
    F::text("proto"),
    F::int("src_port"),
    F::int("dest_port"),
];

fn log_entry(row: &Value) -> Value {
    let parties = row["parameters"].as_object().into_iter().flatten();
    let parties = Value::Object(parties.map(|(role, party)| (role.clone(), PARTY.read(party))).collect());
    let mut shown = view(LOG_ENTRY, row);
    for field in ["title", "message"] {
        shown[field] = shown[field].as_str().map(|template| fill(template, &parties)).into();
    }
    with(shown, json!({"parties": parties}))
}

/// Puts names in for `{ROLE}`, in one pass so that a name is never taken for a placeholder. Unknown ones stay.
fn fill(template: &str, parties: &Value) -> String {
    let mut parts = template.split('{');
    let head = parts.next().unwrap_or_default().to_owned();
    parts.fold(head, |text, part| {
        let filled = part.split_once('}').and_then(|(role, rest)| {
            Some(first_given([&parties[role]["name"], &parties[role]["id"]]).as_str()?.to_owned() + rest)
        });
        text + &filled.unwrap_or_else(|| format!("{{{part}"))
    })
}

fn old_event(row: &Value, more: &[F]) -> Value {
    let present = OLD_PARTIES.iter().filter(|(_, id, _)| row[id].is_string());
    let parties = present.map(|(role, id, name)| (*role, PARTY.read(&json!({"id": row[id], "name": row[name]}))));
    let mut shown = view(OLD_EVENT.iter().chain(more), row);
    shown["time"] = first_given([&shown["time"], &Ty::Time.read(&row["timestamp"])]);
    with(shown, json!({"parties": Value::from_iter(parties)}))
}

/// Shown events, newest first.
pub(super) struct Found {
    pub rows: Vec<Value>,
    /// Whether the period holds older ones that were not read.
    cut_short: bool,
}

impl Found {
    fn new(span: Span, rows: Vec<Value>) -> Self {
        Self { cut_short: rows.len() >= MAX_ROWS, rows: span.select(rows, "time") }
    }

    async fn on_old_route(site: &Site, span: Span, route: &str, bounds: Value, more: &[F]) -> Result<Self> {
        let body = with(bounds, json!({"_limit": MAX_ROWS, "_sort": "-time"}));
        let reply = site.read(Request::post(site.legacy(), route).json(body)).await?;
        Ok(Self::new(span, reply.data::<Vec<Value>>()?.iter().map(|row| old_event(row, more)).collect()))
    }

    fn page(self, span: Span, paging: Paging) -> Value {
        let mut page = span.page(paging, self.rows);
        if self.cut_short {
            let note = format!("Only the newest {MAX_ROWS} entries were read, so older ones may be missing.");
            page["incomplete"] = (note + " Ask for a shorter period.").into();
        }
        page
    }
}

/// One question to the system log.
struct Log<'a> {
    site: &'a Site,
    span: Span,
    filters: Value,
}

#[derive(Deserialize)]
struct LogPage {
    data: Vec<Value>,
    total_element_count: Option<usize>,
}

/// The critical entries come as a bare list, or on some versions as a page.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a list of log entries")]
enum Critical {
    List(Vec<Value>),
    Page(LogPage),
}

impl Log<'_> {
    fn request(&self, topic: &str, number: usize) -> Request {
        let body = json!({
            "timestampFrom": self.span.since.millis(), "timestampTo": self.span.until.millis(),
            "pageNumber": number, "pageSize": PAGE_ROWS,
        });
        Request::post(self.site.v2(), "system-log").segment(topic).json(with(body, self.filters.clone()))
    }

    /// The entries from one position up to another, and how many there are in all.
    async fn stretch(&self, start: usize, end: usize) -> Result<(Vec<Value>, usize)> {
        let (first, mut rows, mut total) = (start / PAGE_ROWS, Vec::new(), 0);
        for number in first..end.div_ceil(PAGE_ROWS) {
            let page: LogPage = self.site.read(self.request("all", number)).await?.data()?;
            let (is_full, reached) = (page.data.len() >= PAGE_ROWS, number * PAGE_ROWS + page.data.len());
            // Without a count, a full page is the only sign that there is more.
            total = page.total_element_count.unwrap_or(reached + usize::from(is_full));
            rows.extend(page.data);
            if !is_full || reached >= total {
                break;
            }
        }
        Ok((rows.iter().skip(start % PAGE_ROWS).take(end - start).map(log_entry).collect(), total))
    }

    async fn newest(&self) -> Result<Found> {
        let (rows, total) = self.stretch(0, MAX_ROWS).await?;
        Ok(Found { cut_short: total > rows.len(), ..Found::new(self.span, rows) })
    }

    /// The critical entries that nobody has marked as read.
    async fn critical(&self) -> Result<Found> {
        let mut rows: Vec<Value> = Vec::new();
        for number in 0..MAX_ROWS / PAGE_ROWS {
            let reply = self.site.read(self.request("critical", number)).await?;
            let (Critical::List(page) | Critical::Page(LogPage { data: page, .. })) = reply.data()?;
            // A version that does not page this list gives the same entries again.
            if page.first() == rows.first() {
                break;
            }

            let is_full = page.len() == PAGE_ROWS;
            rows.extend(page);
            if !is_full {
                break;
            }
        }
        Ok(Found::new(self.span, rows.iter().map(log_entry).collect()))
    }

    /// The controller does the paging, so a long log costs no more than a short one.
    async fn page(&self, paging: Paging) -> Result<Value> {
        let (offset, limit) = paging.window();
        let start = offset.min(u32::MAX as usize);
        let (mut rows, total) = self.stretch(start, start + limit).await?;
        newest_first(&mut rows, "time");
        Ok(with(Page { total, offset, limit }.holding(rows), json!(self.span)))
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Severity {
    Low,
    Medium,
    High,
    VeryHigh,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Category {
    ClientDevices,
    UnifiDevices,
    InternetAndWan,
    Security,
    Power,
    Vpn,
    SoftwareUpdates,
    UnifiEthernetPorts,
    // What administrators did.
    Audit,
    Unknown,
}

#[derive(Deserialize, JsonSchema)]
pub struct ListEvents {
    #[serde(flatten)]
    period: Period,
    /// Text, a MAC or an IP to look for
    search: Option<String>,
    min_severity: Option<Severity>,
    category: Option<Category>,
    #[serde(flatten)]
    paging: Paging,
}

impl ListEvents {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        let span = self.period.span(1)?;
        let mut filters = json!({});
        if let Some(least) = self.min_severity {
            let all = [Severity::Low, Severity::Medium, Severity::High, Severity::VeryHigh];
            filters["severities"] = json!(Vec::from_iter(all.into_iter().filter(|severity| *severity >= least)));
        }
        if let Some(category) = self.category {
            filters["categories"] = json!([category]);
        }
        let log = Log { site, span, filters };
        let answer = match self.search {
            None => log.page(self.paging).await,
            Some(_) => log.newest().await.map(|found| self.searched(span, found)),
        };
        if let Some(answer) = if_supported(answer)? {
            return Ok(answer.into());
        }
        if self.min_severity.is_some() || self.category.is_some() {
            refuse!("this controller's older event list has no severities or categories. Use `search` instead.");
        }
        let found = Found::on_old_route(site, span, "stat/event", json!({"within": span.hours_back()}), &[]).await?;
        Ok(self.searched(span, found).into())
    }

    fn searched(&self, span: Span, mut found: Found) -> Value {
        if let Some(search) = &self.search {
            let text = search.parse::<Mac>().map_or_else(|_| search.trim().to_lowercase(), |mac| mac.to_string());
            found.rows.retain(|row| ["key", "title", "message", "parties"].iter().any(|part| says(&row[part], &text)));
        }
        found.page(span, self.paging)
    }
}

fn says(value: &Value, text: &str) -> bool {
    match value {
        Value::Object(members) => members.values().any(|member| says(member, text)),
        _ => value.as_str().is_some_and(|said| said.to_lowercase().contains(text)),
    }
}

/// The critical entries of the system log, or an older controller's alarms.
///
/// An entry leaves the critical list once it is marked as read, and is then found only in the whole log, by its severity.
pub(super) async fn alarms(site: &Site, span: Span, include_archived: bool) -> Result<Found> {
    let log = Log { site, span, filters: json!({}) };
    if !include_archived && let Some(found) = if_supported(log.critical().await)? {
        return Ok(found);
    }

    let severe = Log { filters: json!({"severities": [Severity::High, Severity::VeryHigh]}), ..log };
    if let Some(found) = if_supported(severe.newest().await)? {
        return Ok(found);
    }

    let open_only = if include_archived { json!({}) } else { json!({"archived": false}) };
    let mut found = Found::on_old_route(site, span, "stat/alarm", open_only, OLD_ALARM).await?;
    found.rows.retain(|alarm| include_archived || alarm["archived"] != true);
    Ok(found)
}

#[derive(Deserialize, JsonSchema)]
pub struct ListAlarms {
    #[serde(flatten)]
    period: Period,
    /// Also those marked as read or archived
    #[serde(default)]
    include_archived: bool,
    #[serde(flatten)]
    paging: Paging,
}

impl ListAlarms {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        let span = self.period.span(30)?;
        Ok(alarms(site, span, self.include_archived).await?.page(span, self.paging).into())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct ListThreats {
    #[serde(flatten)]
    period: Period,
    #[serde(flatten)]
    paging: Paging,
}

impl ListThreats {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        let span = self.period.span(7)?;
        let (found, setting) = tokio::try_join!(threats(site, span), site.find(Kind::Setting, "ips"))?;
        // An empty list means little while detection is off.
        let mode = if setting.has("ips_mode", "disabled") { "disabled".into() } else { setting.get("ips_mode") };
        Ok(with(found.page(span, self.paging), json!({"ips_mode": mode})).into())
    }
}

/// Newer versions still answer on the older route, with nothing. Some have a system log but keep threats out of it.
async fn threats(site: &Site, span: Span) -> Result<Found> {
    let log = Log { site, span, filters: json!({"categories": [Category::Security]}) };
    let bounds = json!({"start": span.since.millis(), "end": span.until.millis()});
    let older = Found::on_old_route(site, span, "stat/ips/event", bounds, OLD_THREAT);
    let Some(mut found) = if_supported(log.newest().await)? else { return older.await };
    let is_threat = |label: &Value| ["threat", "intrusion", "honeypot"].iter().any(|word| says(label, word));
    found.rows.retain(|row| is_threat(&row["key"]) || is_threat(&row["subcategory"]));
    if !found.rows.is_empty() {
        return Ok(found);
    }
    Ok(if_supported(older.await)?.filter(|older| !older.rows.is_empty()).unwrap_or(found))
}
