//! Devices: read by MAC, written by id, and slow to show a write.

use serde_json::{Value, json};

use super::{checks, intake};
use crate::json::{Loose, among, now, token};
use crate::schema::Collection;
use crate::site::Site;
use crate::table::envelope;
use crate::wire::{Answer, Refusal, Reply, refuse_if};

/// Echoing a whole `stat/device` record back is refused.
const LIVE_ONLY: &str = "port_table radio_table_stats outlet_table system-stats uplink";

/// What a radio's hardware reports about itself, which stays when a write leaves it out.
const RADIO_HARDWARE: &str = "name nss min_txpower max_txpower antenna_gain builtin_antenna builtin_ant_gain \
                              current_antenna_gain has_dfs has_fccdfs has_ht160 is_11ac is_11ax radio_caps radio_caps2";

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

/// Whether a port can be set to this PoE mode. One that supplies no power at all ignores the mode.
pub fn supplies(port: &Value, mode: &str) -> bool {
    let capability = match mode {
        "auto" => 0b0011,
        "pasv24" => 0b0100,
        "passthrough" => 0b1000,
        _ => return true,
    };
    port.number("poe_caps").is_none_or(|capabilities| capabilities == 0 || capabilities & capability != 0)
}

pub fn update(site: &mut Site, collection: &Collection, id: &str, body: &Value) -> Answer {
    let before = site.by_id("device", id).ok_or(Refusal::bad("IdInvalid"))?;
    refuse_if(!before.flag("adopted"), "UnknownDevice")?;
    refuse_if(body.fields().any(|(name, _)| among(LIVE_ONLY, name)), "InvalidPayload")?;
    let mut changes = intake::accept(site, collection, "", body, &before)?;

    entries(&mut changes, "port_overrides")
        .filter(|port| !before.list("port_overrides").contains(port))
        .for_each(derive_forward);
    for radio in entries(&mut changes, "radio_table") {
        if let Some(held) = before.list("radio_table").iter().find(|held| held["radio"] == radio["radio"]) {
            *radio = held.pick(RADIO_HARDWARE).with(radio.take());
        }
        if let Some(width) = radio.number("ht") {
            radio["ht"] = width.to_string().into();
        }
    }

    let mut device = before.clone().with(changes);
    checks::verify(site, "device", &device, &before)?;
    if device == before {
        return Ok(Reply::rows([]));
    }

    device["cfgversion"] = token()[..16].into();
    provision(&mut device, &before);
    store(site, &device);
    Ok(Reply::rows([device]))
}

/// A port's or a profile's `forward` follows from its other members, whatever was sent.
///
/// Only port security with no allowed MAC disables a port, and that takes the port's networks away.
pub fn derive_forward(port: &mut Value) {
    if port.flag("port_security_enabled") && port.list("port_security_mac_address").is_empty() {
        port.merge(&json!({"forward": "disabled", "native_networkconf_id": "", "tagged_vlan_mgmt": "block_all"}));
    } else if port.has("forward") {
        let forward = match port.text("tagged_vlan_mgmt") {
            "block_all" => "native",
            "custom" => "customize",
            _ => "all",
        };
        port["forward"] = forward.into();
    }
}

fn store(site: &mut Site, device: &Value) {
    let lag = site.options.read_lag;
    site.table("device").put(device, lag);
}

fn entries<'a>(object: &'a mut Value, field: &str) -> impl Iterator<Item = &'a mut Value> {
    object.get_mut(field).and_then(Value::as_array_mut).into_iter().flatten().filter(|entry| entry.is_object())
}

/// Brings the live tables into line with the overrides that differ from `before`, which is null for a new device.
///
/// A port with no override returns to its defaults.
pub fn provision(device: &mut Value, before: &Value) {
    let configured = device.pick("port_overrides outlet_overrides radio_table");
    let changed_entry = |table: &str, key: &str, row: &Value| {
        let find = |device: &Value| device.list(table).iter().find(|entry| entry[key] == row[key]).cloned();
        let entry = find(&configured);
        (before.is_null() || entry != find(before)).then(|| entry.unwrap_or_default())
    };

    for port in entries(device, "port_table") {
        let Some(own) = changed_entry("port_overrides", "port_idx", port) else { continue };
        ["portconf_id", "native_networkconf_id"].iter().for_each(|field| port.unset(field));
        port.merge(&json!({"name": format!("Port {}", port["port_idx"]), "forward": "all", "enable": own["forward"] != "disabled"}));
        port.merge(&own.pick("name forward portconf_id native_networkconf_id"));
        if port.flag("port_poe") {
            let usual = if supplies(port, "auto") { "auto" } else { "passthrough" };
            port["poe_mode"] = own["poe_mode"].as_str().unwrap_or(usual).into();
            port["poe_enable"] = (own["poe_mode"] != "off" && port.flag("up")).into();
        }
    }
    for outlet in entries(device, "outlet_table") {
        let Some(own) = changed_entry("outlet_overrides", "index", outlet) else { continue };
        outlet.merge(
            &json!({"name": format!("Outlet {}", outlet["index"]), "relay_state": true, "cycle_enabled": false}),
        );
        outlet.merge(&own.pick("name relay_state cycle_enabled"));
    }
    for radio in entries(device, "radio_table_stats") {
        if let Some(channel) = changed_entry("radio_table", "radio", radio).and_then(|own| own.number("channel")) {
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
