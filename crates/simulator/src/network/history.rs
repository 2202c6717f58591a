//! Logs, alarms and statistics. Which routes exist depends on the version.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use serde_json::{Value, json};

use crate::json::{Loose, among, now_ms};
use crate::site::Site;
use crate::wire::{Answer, Refusal, Reply, Request, refuse_if};

const HOUR_MS: i64 = 3_600_000;
const MAX_ROWS: usize = 3000;
const CATEGORIES: &str = "AUDIT CLIENT_DEVICES INTERNET_AND_WAN POWER SECURITY SOFTWARE_UPDATES UNIFI_DEVICES \
                          UNIFI_ETHERNET_PORTS UNKNOWN VPN";

/// The rows whose `field` lies in `period`, newest first.
pub fn during(site: &Site, collection: &str, field: &str, period: RangeInclusive<i64>) -> Vec<Value> {
    let mut rows: Vec<_> =
        site.all(collection).filter(|row| row.number(field).is_none_or(|time| period.contains(&time))).collect();
    rows.sort_by_key(|row| Reverse(row.number(field)));
    rows
}

pub fn period(request: &Request, start: &str, end: &str) -> RangeInclusive<i64> {
    request.number(start).unwrap_or(0)..=request.number(end).unwrap_or(i64::MAX)
}

fn hours_ago_ms(request: &Request, default_hours: i64) -> i64 {
    now_ms().saturating_sub(request.number("within").unwrap_or(default_hours).saturating_mul(HOUR_MS))
}

fn limited(request: &Request, rows: Vec<Value>) -> Reply {
    let limit = request.count("_limit").unwrap_or(MAX_ROWS).min(MAX_ROWS);
    Reply::rows(rows.into_iter().skip(request.count("_start").unwrap_or(0)).take(limit))
}

pub fn stat(site: &Site, request: &Request, path: &[&str]) -> Answer {
    let old = site.options.old_events;
    let asked = period(request, "start", "end");
    let rows = match path {
        ["alarm"] => return alarms(site, request, Refusal::no_route()),
        ["event"] if old => during(site, "event", "time", hours_ago_ms(request, 720)..=i64::MAX),
        ["ips", "event"] if old => during(site, "ips-event", "timestamp", asked),
        // Newer versions keep threats in the system log, and answer this with nothing.
        ["ips", "event"] | ["anomalies"] => Vec::new(),
        ["session"] => {
            let sessions = during(site, "session", "assoc_time", asked).into_iter();
            sessions.filter(|session| !request.body.has("mac") || session["mac"] == request.body["mac"]).collect()
        }
        ["rogueap"] => during(site, "rogueap", "last_seen", hours_ago_ms(request, 24) / 1000..=i64::MAX),
        ["sitedpi" | "stadpi"] => vec![json!({})],
        ["report", name] => return report(site, request, name),
        _ => return Err(Refusal::no_route()),
    };
    Ok(limited(request, rows))
}

/// `gone` is what a version without the route answers.
pub fn alarms(site: &Site, request: &Request, gone: Refusal) -> Answer {
    if !site.options.old_events {
        return Err(gone);
    }
    let only_open =
        request.body["archived"] == false || request.query("archived").is_some_and(|asked| asked == "false");
    let mut alarms = during(site, "alarm", "time", 0..=i64::MAX);
    alarms.retain(|alarm| !(only_open && alarm.flag("archived")));
    Ok(limited(request, alarms))
}

pub fn system_log(site: &Site, request: &Request, topic: &str) -> Answer {
    let body = &request.body;
    refuse_if(!body.is_object(), "InvalidPayload")?;
    let is_category = |asked: &Value| asked.as_str().is_some_and(|name| among(CATEGORIES, name));
    refuse_if(!body.list("categories").iter().all(is_category), "InvalidPayload")?;
    let mut rows = during(site, "system-log", "timestamp", period(request, "timestampFrom", "timestampTo"));
    let allows = |filter: &str, value: &Value| body.list(filter).is_empty() || body.list(filter).contains(value);
    let search = body.text("searchText").to_lowercase();
    rows.retain(|row| {
        allows("severities", &row["severity"])
            && allows("categories", &row["category"])
            && row.to_string().to_lowercase().contains(&search)
    });
    match topic {
        // Only what nobody has marked as read, as a bare list.
        "critical" => {
            rows.retain(|row| row["severity"] == "VERY_HIGH" && (!row.has("status") || row["status"] == "NEW"));
            Ok(Reply::json(Value::from(rows)))
        }
        "count" => Ok(Reply::json(json!({"count": rows.len()}))),
        "all" => {
            let (number, size) =
                (request.count("pageNumber").unwrap_or(0), request.count("pageSize").unwrap_or(100).max(1));
            Ok(Reply::json(json!({
                "data": rows.chunks(size).nth(number).unwrap_or_default(), "page_number": number,
                "total_element_count": rows.len(), "total_page_count": rows.len().div_ceil(size),
            })))
        }
        _ => Err(Refusal::no_route()),
    }
}

/// Only the attributes asked for come back, `time` included.
fn report(site: &Site, request: &Request, name: &str) -> Answer {
    let attributes: Vec<_> = request.body.list("attrs").iter().filter_map(Value::as_str).collect();
    let attributes = attributes.join(" ") + " oid o";
    let asked = period(request, "start", "end");
    let (interval, scope) = name.split_once('.').ok_or(Refusal::no_route())?;
    let step = match (interval, scope) {
        ("archive", "speedtest") => {
            return Ok(Reply::rows(
                during(site, "speedtest", "time", asked).iter().rev().map(|test| test.pick(&attributes)),
            ));
        }
        ("5minutes", _) => HOUR_MS / 12,
        ("hourly", _) => HOUR_MS,
        ("daily", _) => HOUR_MS * 24,
        ("monthly", _) => HOUR_MS * 24 * 30,
        _ => return Err(Refusal::no_route()),
    };
    let subjects: Vec<_> = match scope {
        "site" => vec![site.id.clone()],
        "user" => site.all("sta").map(|client| client.text("mac").to_owned()).collect(),
        "ap" | "gw" => {
            let devices =
                site.all("device").filter(|device| device["type"] == if scope == "ap" { "uap" } else { "udm" });
            devices.map(|device| device.text("mac").to_owned()).collect()
        }
        _ => return Err(Refusal::no_route()),
    };
    let times: Vec<_> =
        (0..24).rev().map(|ago| (now_ms() / step - ago) * step).filter(|time| asked.contains(time)).collect();
    let wanted =
        subjects.iter().zip(1..).filter(|(subject, _)| !request.body.has("mac") || request.body["mac"] == **subject);
    let rows = wanted.flat_map(|(subject, place)| times.iter().map(move |time| (subject, place, time)));
    Ok(Reply::rows(rows.map(|(subject, place, time)| {
        let received = (step * (place % 17 + 1)) as f64 * 1.5;
        let row = json!({
            "time": time, "bytes": received * 1.25, "rx_bytes": received, "tx_bytes": received / 4.0,
            "wan-rx_bytes": received, "wan-tx_bytes": received / 4.0, "num_sta": 12,
        });
        row.pick(&attributes).with(json!({"o": scope, "oid": subject, scope: subject}))
    })))
}

pub fn speedtests(site: &Site) -> Reply {
    let rows = site.all("speedtest").map(|test| {
        json!({
            "id": test.id(), "time": test["time"], "download_mbps": test["xput_download"], "upload_mbps": test["xput_upload"],
            "latency_ms": test["latency"], "interface_name": "eth8", "wan_networkgroup": "WAN",
        })
    });
    Reply::json(json!({"data": Value::from_iter(rows)}))
}

pub fn traffic(site: &Site, request: &Request) -> Answer {
    refuse_if(request.number("start").is_none() || request.number("end").is_none(), "InvalidPayload")?;
    let usage = site.all("sta").map(|client| {
        let bytes = |field: &str| client.number(field).or(client.number(&format!("wired-{field}"))).unwrap_or(0);
        let (received, sent) = (bytes("tx_bytes"), bytes("rx_bytes"));
        let app = json!({"application": 185, "category": 20, "bytes_received": received, "bytes_transmitted": sent, "total_bytes": received + sent});
        json!({"client": client.pick("mac name hostname is_wired"), "usage_by_app": [app]})
    });
    Ok(Reply::json(json!({"client_usage_by_app": Value::from_iter(usage), "total_usage_by_app": []})))
}
