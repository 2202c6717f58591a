//! Clients: `user` holds every one ever seen, and `sta` those connected now.

use serde_json::{Value, json};

use crate::json::{Loose, now};
use crate::schema::formats::is_mac;
use crate::site::Site;
use crate::wire::{Answer, Refusal, Reply, Request, refuse_if};

/// Copies a client's configuration to its connected record, if it has one.
pub fn show_configuration(site: &mut Site, user: &Value) {
    let shown =
        user.pick("name note noted usergroup_id use_fixedip fixed_ip local_dns_record local_dns_record_enabled");
    site.patch("sta", user.text("mac"), shown);
}

pub fn seen_within(site: &Site, request: &Request) -> Reply {
    let since = request.number("within").map_or(0, |hours| now().saturating_sub(hours.saturating_mul(3600)));
    Reply::rows(site.all("user").filter(|user| user.number("last_seen").is_none_or(|seen| seen >= since)))
}

/// The v2 lists, where `id` is the MAC.
pub fn v2_list(site: &Site, connected: bool) -> Reply {
    let offline = |user: &Value| site.get("sta", user.text("mac")).is_none();
    let rows: Vec<_> = if connected { site.all("sta").collect() } else { site.all("user").filter(offline).collect() };
    let rows = rows.into_iter().map(|mut row| {
        let added = json!({
            "id": row["mac"], "user_id": row["user_id"].as_str().unwrap_or(row.id()),
            "display_name": row["name"].as_str().or(row["hostname"].as_str()),
            "status": if connected { "online" } else { "offline" },
            "type": if row.flag("is_wired") { "WIRED" } else { "WIRELESS" },
        });
        row.unset("_id");
        row.with(added)
    });
    Reply::json(Value::from_iter(rows))
}

/// A `cmd/stamgr` command.
pub fn command(site: &mut Site, command: &str, body: &Value) -> Answer {
    if command == "forget-sta" {
        // With `mac` in place of `macs` it succeeds and does nothing.
        for mac in body.list("macs").iter().filter_map(Value::as_str) {
            ["user", "sta", "guest"].iter().for_each(|collection| drop(site.remove(collection, &mac.to_lowercase())));
        }
        return Ok(Reply::rows([]));
    }
    let mac = &body.text("mac").to_lowercase();
    refuse_if(!is_mac(mac), "InvalidMac")?;
    match command {
        "block-sta" | "unblock-sta" => {
            // A mistyped MAC gains a record, so the mistake goes unnoticed.
            let user = site.get("user", mac).unwrap_or_else(|| site.fresh_ids("user").with(json!({"mac": mac})));
            let user = user.with(json!({"blocked": command == "block-sta"}));
            site.put("user", &user);
            let (from, to) = if user.flag("blocked") { ("sta", "blocked-sta") } else { ("blocked-sta", "sta") };
            if let Some(connection) = site.remove(from, mac) {
                site.put(to, &connection);
                show_configuration(site, &user);
            }
            return Ok(Reply::rows([user]));
        }
        "kick-sta" => {
            site.get("sta", mac).ok_or(Refusal::bad("UnknownStation"))?;
            site.patch("sta", mac, json!({"uptime": 0, "latest_assoc_time": now()}));
        }
        "authorize-guest" => {
            let end = now().saturating_add(body.number("minutes").unwrap_or(480).saturating_mul(60));
            site.patch("sta", mac, json!({"authorized": true}));
            site.remove("guest", mac);
            let guest = json!({"mac": mac, "authorized_by": "api", "start": now(), "end": end, "expired": false});
            return Ok(Reply::rows([site.insert("guest", guest)]));
        }
        "unauthorize-guest" => {
            site.patch("sta", mac, json!({"authorized": false}));
            site.remove("guest", mac);
        }
        _ => {}
    }
    Ok(Reply::rows([]))
}
