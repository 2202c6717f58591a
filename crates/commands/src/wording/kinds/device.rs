//! Words for a device's ports, radios and outlets.

use std::collections::HashSet;

use model::{Action, split_keyed};
use serde_json::Value;

use crate::{rules::is_empty, tools::ports::disabled, wording::fields::Describer};

const PORTS: &str = "port_overrides";
const RADIOS: &str = "radio_table";
const OUTLETS: &str = "outlet_overrides";

/// One port, radio or outlet.
struct Element {
    /// What the paths of its members start with.
    prefix: String,
    /// As in `port 3 (Printer)`.
    label: String,
}

impl Element {
    fn new(describer: &Describer, array: &str, key: &str) -> Self {
        let prefix = format!("{array}[{key}].");
        let label = match (array, key) {
            (PORTS, _) => numbered(describer, &prefix, "port", key, ("port_table", "port_idx")),
            (OUTLETS, _) => numbered(describer, &prefix, "outlet", key, ("outlet_table", "index")),
            (RADIOS, "ng") => "the 2.4 GHz radio".into(),
            (RADIOS, "na") => "the 5 GHz radio".into(),
            (RADIOS, "6e") => "the 6 GHz radio".into(),
            (RADIOS, _) => format!("radio {key}"),
            _ => format!("{array} {key}"),
        };
        Self { prefix, label }
    }

    fn path(&self, member: &str) -> String {
        format!("{}{member}", self.prefix)
    }

    /// Says how one setting changes, which these members hold between them. `read` gets their values in that order.
    fn describe_setting<const N: usize>(
        &self,
        describer: &mut Describer,
        setting: &str,
        members: [&str; N],
        read: impl Fn(&Describer, &[String; N], [Value; N]) -> String,
    ) {
        let paths = members.map(|member| self.path(member));
        if !paths.iter().any(|path| describer.is_pending(path)) {
            return;
        }

        let old = read(describer, &paths, paths.each_ref().map(|path| describer.before(path)));
        let new = read(describer, &paths, paths.each_ref().map(|path| describer.after(path)));
        // Otherwise the words would hide what changes, and the plain fields say it better.
        if old != new {
            describer.say(&paths, format!("set the {setting} of {} to {new} (was {old})", self.label));
        }
    }
}

/// A port or outlet by its number, with its name unless that only repeats the number.
fn numbered(describer: &Describer, prefix: &str, noun: &str, number: &str, (table, index): (&str, &str)) -> String {
    let live_name = || {
        let rows = describer.base?.raw()[table].as_array()?;
        rows.iter().find(|row| row[index].as_u64() == number.parse().ok())?["name"].as_str()
    };
    let given_name = describer.before(&format!("{prefix}name"));

    let plain = format!("{noun} {number}");
    match given_name.as_str().or_else(live_name) {
        Some(name) if !name.is_empty() && !name.eq_ignore_ascii_case(&plain) => format!("{plain} ({name})"),
        _ => plain,
    }
}

pub(super) fn describe_action(describer: &mut Describer) {
    let change = describer.change;
    if change.action == Some(Action::PowerCycle)
        && let Some(number) = change.after.get("port_idx")
    {
        let port = Element::new(describer, PORTS, &number.to_string());
        describer.set_verb(format!("power-cycle {} of", port.label));
        describer.cover("port_idx");
    }
}

pub(super) fn describe_elements(describer: &mut Describer) {
    let change = describer.change;
    let mut seen = HashSet::new();

    for (array, key, _) in change.after.keys().filter_map(|path| split_keyed(path)) {
        if !seen.insert((array, key)) {
            continue;
        }
        let element = Element::new(describer, array, key);
        match array {
            PORTS => describe_port(describer, &element),
            RADIOS => describe_radio(describer, &element),
            OUTLETS => describe_outlet(describer, &element),
            _ => {}
        }
        describe_name(describer, &element);

        for path in change.after.keys() {
            if let Some(member) = path.strip_prefix(&element.prefix)
                && describer.is_pending(path)
            {
                describer.describe_update(path, &format!("{member} of {}:", element.label));
            }
        }
    }
}

fn describe_name(describer: &mut Describer, element: &Element) {
    let path = element.path("name");
    if !describer.is_pending(&path) {
        return;
    }

    let name = describer.after(&path);
    let line = if is_empty(&name) {
        format!("clear the name of {}", element.label)
    } else {
        format!("rename {} to {}", element.label, describer.show(&path, name))
    };
    describer.say(&[path], line);
}

fn describe_port(describer: &mut Describer, port: &Element) {
    describe_port_state(describer, port);
    describe_poe(describer, port);

    port.describe_setting(describer, "profile", ["portconf_id"], |describer, [path], [profile]| {
        if is_empty(&profile) { "none".into() } else { describer.show(path, profile) }
    });
    port.describe_setting(describer, "native network", ["native_networkconf_id"], |describer, [path], [network]| {
        match network.as_str() {
            None => "the default".into(),
            Some("") => "none".into(),
            Some(_) => describer.show(path, network),
        }
    });

    // The controller keeps the networks that are not tagged.
    let members = ["tagged_vlan_mgmt", "excluded_networkconf_ids"];
    port.describe_setting(describer, "tagged networks", members, |describer, [_, path], [mode, excluded]| {
        match mode.as_str() {
            Some("block_all") => "none".into(),
            Some("custom") if is_empty(&excluded) => "all, with no exceptions".into(),
            // Only the ids that a change holds come with names.
            Some("custom") if !describer.is_pending(path) => "all but those that it excludes".into(),
            Some("custom") => format!("all but {}", describer.show(path, excluded)),
            _ => "all".into(),
        }
    });

    // The controller derives `forward` from the tagging.
    let forward = port.path("forward");
    if describer.change.after.contains_key(&port.path("tagged_vlan_mgmt")) && describer.after(&forward) != "disabled" {
        describer.cover(&forward);
    }
}

/// A port is off when port security lets no MAC use it.
fn describe_port_state(describer: &mut Describer, port: &Element) {
    let (security, allowed) = (port.path("port_security_enabled"), port.path("port_security_mac_address"));
    let was_off = describer.before(&security) == true && is_empty(&describer.before(&allowed));
    let is_off = describer.after(&security) == true && is_empty(&describer.after(&allowed));

    if is_off && !was_off {
        let is_part = |(path, value): &(String, Value)| describer.after(path) == *value;
        let parts = disabled().into_iter().map(|(member, value)| (port.path(member), value)).filter(is_part);
        let paths: Vec<_> = parts.map(|(path, _)| path).chain([allowed]).collect();
        describer.say(&paths, format!("turn off {}", port.label));
    } else if was_off && !is_off {
        let mut paths = vec![security, port.path("forward")];
        if is_empty(&describer.after(&allowed)) {
            paths.push(allowed);
        }
        describer.say(&paths, format!("turn on {}", port.label));
    }
}

fn describe_poe(describer: &mut Describer, port: &Element) {
    let path = port.path("poe_mode");
    if !describer.is_pending(&path) {
        return;
    }

    if describer.after(&path) == "off" {
        describer.say(&[path], format!("turn off PoE on {}", port.label));
    } else if describer.before(&path) == "off" && describer.after(&path) == "auto" {
        describer.say(&[path], format!("turn on PoE on {}", port.label));
    } else {
        port.describe_setting(describer, "PoE mode", ["poe_mode"], |_, _, [mode]| amount(&mode, "", "the default"));
    }
}

fn describe_radio(describer: &mut Describer, radio: &Element) {
    radio.describe_setting(describer, "channel", ["channel"], |_, _, [channel]| amount(&channel, "", "auto"));
    radio.describe_setting(describer, "width", ["ht"], |_, _, [width]| amount(&width, " MHz", "the default"));
    radio.describe_setting(describer, "power", ["tx_power_mode", "tx_power"], |_, _, [mode, power]| {
        amount(if mode == "custom" { &power } else { &mode }, " dBm", "auto")
    });
    radio.describe_setting(describer, "minimum signal", ["min_rssi_enabled", "min_rssi"], |_, _, [is_on, signal]| {
        if is_on == true { amount(&signal, " dBm", "the default") } else { "off".into() }
    });
}

fn describe_outlet(describer: &mut Describer, outlet: &Element) {
    let path = outlet.path("relay_state");
    if describer.is_pending(&path)
        && let Some(is_on) = describer.after(&path).as_bool()
    {
        describer.say(&[path], format!("turn {} {}", if is_on { "on" } else { "off" }, outlet.label));
    }
}

/// A number with its unit, or the word that stands in its place.
fn amount(value: &Value, unit: &str, unset: &str) -> String {
    match value {
        Value::Null => unset.into(),
        Value::String(word) if word.parse::<i64>().is_err() => word.clone(),
        Value::String(number) => format!("{number}{unit}"),
        number => format!("{number}{unit}"),
    }
}
