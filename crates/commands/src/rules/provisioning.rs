//! What a device comes to report of its ports, outlets and radios once it has taken in new settings.

use model::put;
use serde_json::Value;

use super::profiles::derive_forward;

/// The bits of a port's `poe_caps` that `poe_mode` auto needs.
pub(super) const AUTO_POE: u64 = 0b0011;

pub(super) fn provision(before: &Value, device: &mut Value) {
    let is_held = |port: &Value| before["port_overrides"].as_array().is_some_and(|held| held.contains(port));
    rows(device, "port_overrides").filter(|port| !is_held(port)).for_each(derive_forward);

    follow(before, device, ["port_overrides", "port_table", "port_idx"], |port, own| {
        show_name(port, own, "Port", "port_idx");
        port["enable"] = (own.new["forward"] != "disabled").into();
        for member in ["forward", "portconf_id", "native_networkconf_id"] {
            put(port, member, Some(own.new[member].clone()).filter(|value| !value.is_null()));
        }
        if port["port_poe"] == true {
            let only_passes = port["poe_caps"].as_u64().is_some_and(|bits| bits > 0 && bits & AUTO_POE == 0);
            port["poe_mode"] =
                own.new["poe_mode"].as_str().unwrap_or(if only_passes { "passthrough" } else { "auto" }).into();
        }
    });
    follow(before, device, ["outlet_overrides", "outlet_table", "index"], |outlet, own| {
        show_name(outlet, own, "Outlet", "index");
        outlet["relay_state"] = (own.new["relay_state"] != false).into();
    });
    follow(before, device, ["radio_table", "radio_table_stats", "radio"], |radio, own| {
        let channel = &own.new["channel"];
        if let Some(channel) = channel.as_i64().or_else(|| channel.as_str()?.parse().ok()) {
            radio["channel"] = channel.into();
        }
    });
}

/// One element's settings before and after a write. Each is null where the element has none.
struct Settings<'a> {
    old: &'a Value,
    new: &'a Value,
}

/// Calls `show` with each row of a live table whose settings have changed.
fn follow(before: &Value, device: &mut Value, [settings, table, key]: [&str; 3], show: impl Fn(&mut Value, &Settings)) {
    let wanted = device[settings].clone();
    for row in rows(device, table) {
        let [old, new] = [&before[settings], &wanted]
            .map(|list| list.as_array().into_iter().flatten().find(|own| own[key] == row[key]).unwrap_or(&Value::Null));
        if old != new {
            show(row, &Settings { old, new });
        }
    }
}

fn show_name(row: &mut Value, own: &Settings, sort: &str, key: &str) {
    if !own.new["name"].is_null() {
        row["name"] = own.new["name"].clone();
    } else if !own.old["name"].is_null() {
        row["name"] = format!("{sort} {}", row[key]).into();
    }
}

fn rows<'a>(device: &'a mut Value, table: &str) -> impl Iterator<Item = &'a mut Value> {
    device.get_mut(table).and_then(Value::as_array_mut).into_iter().flatten().filter(|row| row.is_object())
}
