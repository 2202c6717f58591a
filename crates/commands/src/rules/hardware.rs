//! Devices and clients: what the hardware has, uplinks, and reservations.

use std::{collections::BTreeSet, net::Ipv4Addr, sync::Arc};

use model::{Action, Fields, Kind, Object, split_keyed};
use serde_json::Value;

use super::{Draft, Edit, default_network, is_local, subnet};
use crate::{Planner, Result, Site, error::refuse, storage};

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

pub(super) fn prepare_device(planner: &mut Planner<'_>, edit: &Edit<'_>) -> Result<()> {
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
                    planner.warn(format!("Port {key} has a profile, whose VLANs may win. Clear its `profile` too."));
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
                    planner
                        .warn(format!("Port {key} is the uplink of {device}. The change could cut it, and you, off."));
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

pub(super) fn check_action(planner: &mut Planner<'_>, action: Action, object: &Object) -> Result<()> {
    match action {
        Action::Adopt if object.has("adopted", true) => refuse!("{} is already adopted.", object.subject()),
        Action::Adopt => return Ok(()),
        Action::Upgrade if !object.has("upgradable", true) => refuse!("{} has no update waiting.", object.subject()),
        Action::Restart | Action::Upgrade => {
            planner
                .warn(format!("Everything that connects through {} is offline while it restarts.", object.subject()));
        }
        Action::Forget => planner.warn("The client's name, reservation and history are erased."),
        _ => {}
    }
    if object.kind == Kind::Device { check_adopted(object) } else { Ok(()) }
}

/// Each `forward`, and the `tagged_vlan_mgmt` from which the controller derives it.
const FORWARDING: [(&str, &str); 3] = [("all", "auto"), ("native", "block_all"), ("customize", "custom")];

/// Completes a profile, or the port whose members start with `prefix`.
pub(super) fn complete_port(draft: &mut Draft, prefix: &str) -> Result<()> {
    let path = |member: &str| format!("{prefix}{member}");
    let (forward, tagging) = (path("forward"), path("tagged_vlan_mgmt"));
    if draft.given(&path("speed")).is_some() {
        draft.imply(&path("autoneg"), false);
        // Without autonegotiation, a port that is not told otherwise runs at half duplex.
        draft.imply(&path("full_duplex"), true);
    }
    if draft.gives(&forward, "disabled") {
        if !draft.gives(&path("port_security_enabled"), true) && !draft.subject.has(&forward, "disabled") {
            refuse!("`forward` disabled alone leaves a port on. Turn ports off with unifi_set_ports.");
        }
        return Ok(());
    }

    if draft.given(&path("excluded_networkconf_ids")).is_some() {
        draft.imply(&tagging, "custom");
    }
    if let Some((shown, mode)) = FORWARDING.into_iter().find(|(shown, _)| draft.gives(&forward, *shown)) {
        draft.imply(&tagging, mode);
        if !draft.gives(&tagging, mode) {
            refuse!("`forward` {shown} means `tagged_vlan_mgmt` {mode}. Leave `forward` out.");
        }
    }
    if let Some((shown, _)) = FORWARDING.into_iter().find(|(_, mode)| draft.gives(&tagging, *mode)) {
        draft.imply(&forward, shown);
    }
    Ok(())
}

pub(super) fn complete_device(draft: &mut Draft) -> Result<()> {
    let elements = draft.values.keys().filter_map(|path| split_keyed(path));
    let ports = elements.filter(|(array, ..)| *array == "port_overrides");
    for prefix in ports.map(|(array, port, _)| format!("{array}[{port}].")).collect::<BTreeSet<_>>() {
        complete_port(draft, &prefix)?;
    }
    Ok(())
}

/// Some fields cannot be unset again, only given as the default network, which means the same.
pub(crate) async fn drop_spelt_out(site: &Site, object: &Object, values: &mut Fields) -> Result<()> {
    let Some(path) = storage::default_network_field(object.kind) else { return Ok(()) };
    if !values.get(path).is_some_and(Value::is_null) {
        return Ok(());
    }

    let default = default_network(site).await?;
    if object.text(path) == default.id {
        values.shift_remove(path);
    } else if object.kind == Kind::Device && !object.get(path).is_null() {
        // A device shows a write late, so the read-back needs a value to wait for.
        values.insert(path.into(), default.id.as_str().into());
    }
    Ok(())
}

pub(super) fn check_device(edit: &Edit) -> Result<()> {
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
    const MODES: [(&str, u64); 3] = [("auto", 0b0011), ("pasv24", 0b0100), ("passthrough", 0b1000)];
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

pub(super) async fn check_client(site: &Site, edit: &Edit<'_>) -> Result<()> {
    let client = edit.after;
    if let Some(address) = reserved_address(client).filter(|_| edit.touches(&["use_fixedip", "fixed_ip"])) {
        let (address, devices) = (address.to_string(), site.all(Kind::Device).await?);
        let has_it = |device: &&Arc<Object>| device.may_mention(&address) && device.text("ip") == address;
        if let Some(device) = devices.iter().filter(has_it).find(|device| device.key != client.key) {
            refuse!("{address} is the address of {}. Choose another.", device.subject());
        }
    }
    if client.has("local_dns_record_enabled", true) && edit.touches(&["local_dns_record_enabled", "local_dns_record"]) {
        let name = client.text("local_dns_record");
        if let Some(record) = site.all(Kind::DnsRecord).await?.iter().find(|one| one.key.eq_ignore_ascii_case(&name)) {
            refuse!("{} has that name already. Choose another, or delete the record.", record.subject());
        }
    }
    Ok(())
}

pub(crate) async fn network_holding(site: &Site, address: &Value) -> Result<Option<Arc<Object>>> {
    let Some(address) = address.as_str().and_then(|text| text.parse::<Ipv4Addr>().ok()) else { return Ok(None) };
    let holds = |network: &&Arc<Object>| {
        is_local(network)
            && subnet(network).is_some_and(|subnet| {
                subnet.network() < address && address < subnet.broadcast() && address != subnet.addr()
            })
    };
    Ok(site.all(Kind::Network).await?.iter().find(holds).cloned())
}

/// A removed reservation keeps its address, which then means nothing.
pub(crate) fn reserved_address(client: &Object) -> Option<Ipv4Addr> {
    client.text("fixed_ip").parse().ok().filter(|_| client.has("use_fixedip", true))
}

pub(super) async fn complete_client(site: &Site, draft: &mut Draft<'_>) -> Result<()> {
    draft.imply_switch("use_fixedip", &["fixed_ip"]);
    draft.imply_switch("local_dns_record_enabled", &["local_dns_record"]);
    draft.imply_switch("virtual_network_override_enabled", &["virtual_network_override_id"]);
    if draft.given("fixed_ap_mac").is_some() {
        draft.imply("fixed_ap_enabled", true);
    }
    if draft.gives("use_fixedip", false) {
        draft.imply("local_dns_record_enabled", false);
    }
    let Some(address) = draft.given("fixed_ip").cloned() else { return Ok(()) };
    if let Some(network) = network_holding(site, &address).await? {
        if draft.given("network_id").is_some_and(|given| *given != *network.id) {
            refuse!(
                "{} lies in {}, not in the network given. Correct one of them.",
                model::show(&address),
                network.subject()
            );
        }
        draft.set("network_id", network.id.as_str());
    }
    Ok(())
}

pub(super) async fn prepare_client(planner: &mut Planner<'_>, edit: &Edit<'_>) -> Result<()> {
    let client = edit.after;
    let is_reserved = client.has("use_fixedip", true);
    if is_reserved && edit.touches(&["use_fixedip", "fixed_ip"]) {
        let (address, text) = (client.get("fixed_ip"), client.text("fixed_ip"));
        if network_holding(planner.site, &address).await?.is_none() {
            refuse!("{} is not a free host address of any network. Give one that is.", model::show(&address));
        }
        let clients = planner.site.all(Kind::Client).await?;
        let mut others = clients.iter().filter(|other| other.key != client.key && other.may_mention(&text));
        if let Some(other) = others.find(|other| other.has("use_fixedip", true) && other.has("fixed_ip", text.as_str()))
        {
            refuse!("{text} is already reserved for {}. Choose another address.", other.subject());
        }
    }
    if !is_reserved && client.has("local_dns_record_enabled", true) && edit.touches(&["local_dns_record_enabled"]) {
        refuse!("a local DNS record needs a fixed IP. Give `fixed_ip` too.");
    }
    if edit.touches(&["blocked"]) && client.has("blocked", true) {
        planner
            .warn(format!("{} loses all access. Make sure that it is not the machine you are on.", client.subject()));
    }
    Ok(())
}
