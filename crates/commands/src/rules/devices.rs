//! Devices: what the hardware has, and uplinks.

use std::collections::BTreeSet;

use model::{Action, Fields, Object, split_keyed};
use serde_json::Value;

use super::{
    Draft, Edit, Reference, Rules, network_links,
    profiles::{self, complete_port},
    provisioning,
};
use crate::{Planner, Result, Site, error::refuse};

pub(super) struct Devices;

impl Rules for Devices {
    async fn complete(_: &Site, draft: &mut Draft<'_>) -> Result<()> {
        let elements = draft.values.keys().filter_map(|path| split_keyed(path));
        let ports = elements.filter(|(array, ..)| *array == "port_overrides");
        for prefix in ports.map(|(array, port, _)| format!("{array}[{port}].")).collect::<BTreeSet<_>>() {
            complete_port(draft, &prefix)?;
        }
        Ok(())
    }

    async fn check(_: &Site, edit: &Edit<'_>) -> Result<()> {
        let device = edit.after;
        for (path, value) in device.fields().into_iter().filter(|(path, _)| edit.touches(&[path])) {
            match (split_keyed(&path), value.as_i64()) {
                (Some(("radio_table", radio, "channel")), Some(channel)) => check_channel(radio, channel)?,
                (Some(("radio_table", radio, "ht")), Some(width)) => check_width(radio, width)?,
                (Some(("port_overrides", index, "poe_mode")), _) => check_poe(device, index, &value)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// A device shows a write late, so its read-back needs a value to wait for.
    async fn drop_spelt_out(site: &Site, device: &Object, values: &mut Fields) -> Result<()> {
        if let Some((path, default)) = network_links::unsets_to_default(site, device, values).await?
            && !device.get(path).is_null()
        {
            values.insert(path.into(), default.into());
        }
        Ok(())
    }

    async fn prepare(planner: &mut Planner<'_>, edit: &Edit<'_>) -> Result<()> {
        let Some(device) = edit.before else { return Ok(()) };
        check_adopted(device)?;
        let (held, wanted) = (device.fields(), edit.after.fields());
        for path in wanted.keys().chain(held.keys()).filter(|path| edit.touches(&[path])) {
            let Some((array, key, member)) = split_keyed(path) else { continue };
            check_element(device, array, key)?;
            match array {
                "port_overrides" => {
                    let port = port(device, key)?;
                    let is_vlan =
                        matches!(member, "native_networkconf_id" | "tagged_vlan_mgmt" | "excluded_networkconf_ids");
                    if is_vlan && edit.is_set(path) && edit.is_set(&format!("{array}[{key}].portconf_id")) {
                        planner
                            .warn(format!("Port {key} has a profile, whose VLANs may win. Clear its `profile` too."));
                    }
                    let cuts = matches!(
                        (member, edit.after.get(path).as_str()),
                        ("poe_mode", Some("off")) | ("forward", Some("disabled"))
                    );
                    if cuts && port["up"] == true {
                        let loss = if member == "poe_mode" { "any power that it draws" } else { "its connection" };
                        planner.warn(format!("Port {key} is in use, and what is on it loses {loss}."));
                    }
                    if member != "name" && is_uplink(device, port) {
                        let device = device.subject();
                        planner.warn(format!(
                            "Port {key} is the uplink of {device}. The change could cut it, and you, off."
                        ));
                    }
                }

                "radio_table" => planner.warn("Clients of this radio will be disconnected for a moment."),

                _ if member == "relay_state" && edit.after.has(path, false) => {
                    planner.warn(format!("Whatever is plugged into outlet {key} loses power."));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn check_action(planner: &mut Planner<'_>, action: Action, device: &Object) -> Result<()> {
        let subject = device.subject();
        match action {
            Action::Adopt if device.has("adopted", true) => refuse!("{subject} is already adopted."),
            Action::Adopt => return Ok(()),
            Action::Upgrade if !device.has("upgradable", true) => refuse!("{subject} has no update waiting."),
            Action::Restart | Action::Upgrade => {
                planner.warn(format!("Everything that connects through {subject} is offline while it restarts."));
            }
            _ => {}
        }
        check_adopted(device)
    }

    async fn reference(_: &Site, _: &Object, path: &str, _: &Object) -> Result<Reference> {
        Ok(profiles::reference_of_port(path))
    }

    fn store(before: Option<&Object>, device: &mut Value) {
        if let Some(before) = before {
            provisioning::provision(before.raw(), device);
        }
    }
}

/// The row of a device's live table whose `key` member reads as `wanted`.
fn row<'a>(device: &'a Object, table: &str, key: &str, wanted: &str) -> Option<&'a Value> {
    let reads_as = |value: &Value| value == wanted || wanted.parse().is_ok_and(|number: u64| *value == number);
    device.raw()[table].as_array()?.iter().find(|row| reads_as(&row[key]))
}

pub(crate) fn port<'a>(device: &'a Object, index: &str) -> Result<&'a Value> {
    match row(device, "port_table", "port_idx", index) {
        Some(port) => Ok(port),
        None => refuse!("{} has no port {index}. unifi_get_device lists its ports.", device.subject()),
    }
}

/// Refuses a radio or outlet that the device lacks.
pub(crate) fn check_element(device: &Object, array: &str, key: &str) -> Result<()> {
    match array {
        "radio_table" if row(device, array, "radio", key).is_none() => {
            refuse!("{} has no such radio. unifi_get_device lists its radios.", device.subject())
        }
        "outlet_overrides" if row(device, "outlet_table", "index", key).is_none() => {
            refuse!("{} has no outlet {key}. unifi_get_device lists its outlets.", device.subject())
        }
        _ => Ok(()),
    }
}

pub(crate) fn is_uplink(device: &Object, port: &Value) -> bool {
    let uplink = &device.raw()["uplink"]["port_idx"];
    port["is_uplink"] == true || (!uplink.is_null() && *uplink == port["port_idx"])
}

fn check_adopted(device: &Object) -> Result<()> {
    if !device.has("adopted", true) {
        refuse!("{} is not adopted. Adopt it first, with unifi_adopt_device.", device.subject());
    }
    Ok(())
}

fn check_channel(radio: &str, channel: i64) -> Result<()> {
    let (exists, channels) = match radio {
        "ng" => ((1..=14).contains(&channel), "1 to 14"),
        "na" => (
            matches!((channel, channel % 4), (36..=64 | 100..=144, 0) | (149..=177, 1)),
            "36 to 64, 100 to 144 and 149 to 177, in steps of 4",
        ),
        "6e" => (channel % 4 == 1, "1 to 233, in steps of 4"),
        _ => return Ok(()),
    };
    if !exists {
        refuse!("this band has channels {channels}. Choose one, or auto.");
    }
    Ok(())
}

fn check_width(radio: &str, width: i64) -> Result<()> {
    let widest = match radio {
        "ng" => 40,
        "na" => 240,
        "6e" => 320,
        _ => return Ok(()),
    };
    if width > widest {
        refuse!("a channel's width is at most {widest} in this band. Choose another.");
    }
    Ok(())
}

/// A port's `poe_caps` has a bit for each sort of power that it can give.
fn check_poe(device: &Object, index: &str, mode: &Value) -> Result<()> {
    const MODES: [(&str, u64); 3] = [("auto", provisioning::AUTO_POE), ("pasv24", 0b0100), ("passthrough", 0b1000)];
    let port = port(device, index)?;
    if port["port_poe"] != true {
        refuse!("port {index} of {} has no PoE. Leave `poe_mode` out.", device.subject());
    }

    let Some(capabilities) = port["poe_caps"].as_u64().filter(|bits| *bits > 0) else { return Ok(()) };
    let offered = MODES.into_iter().filter(|(_, bits)| capabilities & bits != 0).map(|(mode, _)| mode);
    let offered: Vec<_> = offered.chain(["off"]).collect();
    if !offered.iter().any(|offered| mode == offered) {
        refuse!("port {index} of {} takes `poe_mode` {}. Give one of those.", device.subject(), offered.join(" or "));
    }
    Ok(())
}
