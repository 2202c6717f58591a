//! The `*_preference` switches. While one is `auto`, the controller puts its own values in the fields that it owns.

use serde_json::Value;

use crate::json::{Loose, among, integer};
use crate::schema::Collection;

fn is_lan(object: &Value) -> bool {
    among("corporate guest", object.text("purpose"))
}

/// Those of a switch's `fields` that it owns on this object.
pub fn owned<'a>(fields: &'a str, object: &Value) -> Vec<&'a str> {
    // There is no DHCP server to turn on without a range.
    let serves_dhcp = is_lan(object) && !object.text("dhcpd_start").is_empty();
    fields.split(' ').filter(|field| *field != "dhcpd_enabled" || serves_dhcp).collect()
}

/// What the controller puts in a field, unless it just erases it.
fn stock_value(defaults: &Value, object: &Value, field: &str) -> Option<Value> {
    match field {
        "domain_name" if is_lan(object) => Some("localdomain".into()),
        "dhcpd_enabled" => Some(true.into()),
        _ => defaults.get(field).cloned(),
    }
}

/// What an absent switch amounts to: `manual` if one of its fields has a value of the object's own.
pub fn implied(collection: &Collection, fields: &str, object: &Value) -> &'static str {
    let defaults = collection.default_values();
    let is_own = |field: &&str| match (&object[field], stock_value(&defaults, object, field)) {
        (Value::Null, _) => false,
        (value, _) if value == "" => false,
        (value, Some(stock)) => *value != stock && integer(value).is_none_or(|number| stock != number),
        (value, None) => value != false,
    };
    if owned(fields, object).iter().any(is_own) { "manual" } else { "auto" }
}

/// A new object that does not say gets the `setting_preference` that keeps its values.
pub fn choose(collection: &Collection, object: &mut Value) {
    for (switch, fields) in collection.switches {
        if *switch == "setting_preference" && !object.has(switch) {
            object[switch] = implied(collection, fields, object).into();
        }
    }
}

pub fn enforce(collection: &Collection, object: &mut Value) {
    let defaults = collection.default_values();
    for (switch, fields) in collection.switches {
        if object[switch] != "auto" {
            continue;
        }
        for field in owned(fields, object) {
            // Records are sparse, so most stock values show only where there was another.
            let always_shows = among("domain_name dhcpd_enabled", field) || field.starts_with("ntp_server");
            match (stock_value(&defaults, object, field), &object[field]) {
                (_, Value::Null) if !always_shows => {}
                (Some(stock), _) => object[field] = stock,
                (None, Value::Bool(_)) => object[field] = false.into(),
                (None, Value::String(_)) => object[field] = "".into(),
                (None, _) => object.unset(field),
            }
        }
    }
}
