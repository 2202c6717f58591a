//! `cmd/`: one-off requests to the controller's managers.

use serde_json::{Value, json};

use super::{clients, devices, status};
use crate::json::{Loose, now, now_ms};
use crate::site::Site;
use crate::wire::{Answer, Refusal, Reply, refuse_if};

pub fn run(site: &mut Site, manager: &str, command: &str, body: &Value) -> Answer {
    match (manager, command) {
        ("stamgr", _) => return clients::command(site, command, body),
        ("devmgr", "speedtest") => {
            refuse_if(status::gateway(site).is_none(), "NoGateway")?;
            site.insert(
                "speedtest",
                json!({"time": now_ms(), "xput_download": 941.2, "xput_upload": 112.7, "latency": 8}),
            );
        }
        ("devmgr", "speedtest-status") => {
            let latest = site.all("speedtest").max_by_key(|test| test.number("time"));
            return Ok(Reply::rows(latest.map(|test| test.with(json!({"status_summary": 2})))));
        }
        ("devmgr", _) => devices::command(site, command, body)?,
        ("sitemgr", "delete-device") => {
            drop(site.remove("device", body.text("mac")).ok_or(Refusal::bad("UnknownDevice"))?)
        }
        ("sitemgr", "update-site") => site.label = body.text("desc").to_owned(),
        ("hotspot", "create-voucher") => return create_vouchers(site, body),
        ("hotspot", "delete-voucher") => {
            drop(site.remove("voucher", body.text("_id")).ok_or(Refusal::bad("IdInvalid"))?)
        }
        ("backup", "backup") => {
            return Ok(Reply::rows([json!({"url": format!("/dl/backup/{}.unf", site.options.version())})]));
        }
        // Only automatic backups are listed.
        ("backup", "list-backups") => return Ok(Reply::rows(site.all("backup"))),
        ("backup", "delete-backup") => {
            let backup = site.find_by("backup", "filename", body.text("filename")).ok_or(Refusal::bad("Invalid"))?;
            site.remove("backup", backup.id());
        }
        ("evtmgr", "archive-alarm") => site.patch("alarm", body.text("_id"), json!({"archived": true})),
        ("evtmgr", "archive-all-alarms") => {
            for alarm in Vec::from_iter(site.all("alarm")) {
                site.patch("alarm", alarm.id(), json!({"archived": true}));
            }
        }
        // An unknown command answers ok and does nothing.
        ("sitemgr" | "hotspot" | "backup" | "evtmgr", _) => {}
        _ => return Err(Refusal::no_route()),
    }
    Ok(Reply::rows([]))
}

/// Answers only the time of creation; the codes take a second request.
fn create_vouchers(site: &mut Site, body: &Value) -> Answer {
    let minutes = body.number("expire").filter(|minutes| *minutes > 0).ok_or(Refusal::invalid("expire", "1.."))?;
    let (count, quota) = (body.number("n").unwrap_or(1), body.number("quota").unwrap_or(1));
    refuse_if(!(1..=10_000).contains(&count), "Invalid")?;
    let create_time = now();
    for _ in 0..count {
        let mut voucher = json!({
            "code": format!("{:010}", fastrand::u64(..10_000_000_000)), "create_time": create_time, "duration": minutes,
            "quota": quota, "used": 0, "note": body["note"], "admin_name": "admin", "for_hotspot": false,
            "status": if quota == 1 { "VALID_ONE" } else { "VALID_MULTI" }, "status_expires": 0, "qos_overwrite": false,
        });
        for (asked, stored) in [("up", "qos_rate_max_up"), ("down", "qos_rate_max_down"), ("bytes", "qos_usage_quota")]
        {
            if let Some(limit) = body.number(asked) {
                voucher.merge(&json!({stored: limit, "qos_overwrite": true}));
            }
        }
        site.insert("voucher", voucher);
    }
    Ok(Reply::rows([json!({"create_time": create_time})]))
}
