//! Devices: read by MAC, written by id, and slow to show a write.

use serde_json::{Value, json};

use super::checks::settle_port;
use super::rest::known_fields;
use crate::json::{Loose, among, now, token};
use crate::schema::Collection;
use crate::schema::rules::check;
use crate::site::Site;
use crate::table::envelope;
use crate::wire::{Answer, Refusal, Reply, refuse_if};

/// Echoing a whole `stat/device` record back is refused.
const LIVE_ONLY: &str = "port_table radio_table_stats outlet_table system-stats uplink";

pub fn list(site: &mut Site, macs: &[Value]) -> Reply {
    let devices = site.table("device");
    if macs.is_empty() {
        return Reply::json_text(devices.listing(usize::MAX));
    }
    let rows: Vec<_> = macs.iter().filter_map(|mac| devices.shown(mac.as_str()?)).collect();
    Reply::json_text(envelope(rows.iter().map(|row| &**row)))
}

pub fn legal_channels() -> Value {
    let five: Vec<_> = (36..=64).step_by(4).chain((100..=144).step_by(4)).chain((149..=165).step_by(4)).collect();
    let six: Vec<_> = (1..=233).step_by(4).collect();
    json!({"key": "US", "code": "840", "channels_ng": Vec::from_iter(1..=11), "channels_na": five, "channels_6e": six})
}

pub fn update(site: &mut Site, collection: &Collection, id: &str, body: &Value) -> Answer {
    let mut device = site.by_id("device", id).ok_or(Refusal::bad("IdInvalid"))?;
    refuse_if(!device.flag("adopted"), "UnknownDevice")?;
    refuse_if(body.fields().any(|(name, _)| among(LIVE_ONLY, name)), "InvalidPayload")?;
    check(site, "", collection.fields, body)?;
    let mut changes = known_fields(collection, body);
    for (overrides, table, key) in
        [("port_overrides", "port_table", "port_idx"), ("outlet_overrides", "outlet_table", "index")]
    {
        let uses = |rows: &[Value], entry: &Value| rows.iter().filter(|row| row[key] == entry[key]).count();
        let entries = changes.list(overrides);
        refuse_if(
            entries.iter().any(|entry| uses(device.list(table), entry) != 1 || uses(entries, entry) != 1),
            "Invalid",
        )?;
    }
    entries(&mut changes, "port_overrides")
        .filter(|port| !device.list("port_overrides").contains(port))
        .for_each(settle_port);
    for radio in entries(&mut changes, "radio_table") {
        // A radio keeps the members that a write leaves out.
        let held = device.list("radio_table").iter().find(|held| held["radio"] == radio["radio"]);
        *radio = held.cloned().unwrap_or(json!({})).with(radio.take());
        let legal = |channel: i64| {
            legal_channels().list(&format!("channels_{}", radio.text("radio"))).contains(&channel.into())
        };
        refuse_if(!radio.number("channel").is_none_or(legal), "InvalidChannel")?;
        if let Some(width) = radio.number("ht") {
            radio["ht"] = width.to_string().into();
        }
    }
    if changes.fields().all(|(name, value)| device[name] == *value) {
        return Ok(Reply::rows([]));
    }
    device.merge(&changes);
    device["cfgversion"] = token()[..16].into();
    provision(&mut device);
    store(site, &device);
    Ok(Reply::rows([device]))
}

fn store(site: &mut Site, device: &Value) {
    let lag = site.options.read_lag;
    site.table("device").put(device, lag);
}

fn entries<'a>(object: &'a mut Value, field: &str) -> impl Iterator<Item = &'a mut Value> {
    object.get_mut(field).and_then(Value::as_array_mut).into_iter().flatten()
}

/// Brings the live tables into line with the overrides. A port with no override returns to its defaults.
pub fn provision(device: &mut Value) {
    let configured = device.pick("port_overrides outlet_overrides radio_table");
    let entry = |table: &str, key: &str, row: &Value| {
        configured.list(table).iter().find(|entry| entry[key] == row[key]).cloned().unwrap_or_default()
    };
    for port in entries(device, "port_table") {
        let own = entry("port_overrides", "port_idx", port);
        ["portconf_id", "native_networkconf_id"].iter().for_each(|field| port.unset(field));
        port.merge(&json!({"name": format!("Port {}", port["port_idx"]), "forward": "all", "enable": own["forward"] != "disabled"}));
        port.merge(&own.pick("name forward portconf_id native_networkconf_id"));
        if port.flag("port_poe") {
            port["poe_mode"] = own["poe_mode"].as_str().unwrap_or("auto").into();
            port["poe_enable"] = (own["poe_mode"] != "off" && port.flag("up")).into();
        }
    }
    for outlet in entries(device, "outlet_table") {
        outlet.merge(
            &json!({"name": format!("Outlet {}", outlet["index"]), "relay_state": true, "cycle_enabled": false}),
        );
        outlet.merge(&entry("outlet_overrides", "index", outlet).pick("name relay_state cycle_enabled"));
    }
    for radio in entries(device, "radio_table_stats") {
        if let Some(channel) = entry("radio_table", "radio", radio).number("channel") {
            radio["channel"] = channel.into();
        }
    }
}

/// A `cmd/devmgr` command for one device.
pub fn command(site: &mut Site, command: &str, body: &Value) -> Answer<()> {
    let mac = body["mac"].as_str().or(body["macs"][0].as_str()).unwrap_or_default();
    let device = site.find_mac("device", mac).ok_or(Refusal::bad("UnknownDevice"))?;
    refuse_if(command != "adopt" && !device.flag("adopted"), "UnknownDevice")?;
    let change = match command {
        "set-locate" | "unset-locate" => json!({"locating": command == "set-locate"}),
        "adopt" => {
            refuse_if(device.flag("adopted"), "CannotAdopt")?;
            json!({"adopted": true, "state": 1})
        }
        "restart" => {
            refuse_if(device["state"] != 1, "DeviceNotConnected")?;
            json!({"uptime": 0, "startup_timestamp": now()})
        }
        "upgrade" if device.flag("upgradable") => {
            json!({"upgradable": false, "version": device["upgrade_to_firmware"]})
        }
        "force-provision" => json!({"provisioned_at": now()}),
        "power-cycle" => {
            let port = device.list("port_table").iter().find(|port| port.number("port_idx") == body.number("port_idx"));
            return refuse_if(
                !port.is_some_and(|port| port.flag("port_poe") && port["poe_mode"] != "off"),
                "InvalidTargetPort",
            );
        }
        _ => return Ok(()),
    };
    store(site, &device.with(change));
    Ok(())
}
