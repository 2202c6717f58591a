//! Reads of a draft, compared with the same reads of its twin.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Map, Value, json};

use super::{
    revisions::Twin,
    side::{Side, is_real_id},
};
use crate::support::differences;

/// A kind, a tool that lists it, and the tool and argument that get one row of that list, if there are such.
const READS: &[(&str, &str, &str, &str)] = &[
    ("network", "unifi_list_networks", "unifi_get_network", "network_id"),
    ("network", "unifi_list_vpns", "", ""),
    ("network", "unifi_list_dhcp_leases", "", ""),
    ("network", "unifi_list_firewall_zones", "", ""),
    ("firewall_zone", "unifi_list_firewall_zones", "unifi_get_firewall_zone", "zone_id"),
    ("firewall_zone", "unifi_list_firewall_policies", "", ""),
    ("firewall_policy", "unifi_list_firewall_policies", "unifi_get_firewall_policy", "policy_id"),
    ("firewall_policy", "unifi_audit_open_ports", "", ""),
    ("firewall_policy_order", "unifi_list_firewall_policies", "", ""),
    ("firewall_rule", "unifi_list_firewall_rules", "unifi_get_firewall_rule", "rule_id"),
    ("firewall_group", "unifi_list_firewall_groups", "unifi_get_firewall_group", "group_id"),
    ("port_forward", "unifi_list_port_forwards", "unifi_get_port_forward", "forward_id"),
    ("port_forward", "unifi_audit_open_ports", "", ""),
    ("wlan", "unifi_list_wlans", "unifi_get_wlan", "wlan_id"),
    ("ap_group", "unifi_list_ap_groups", "unifi_get_ap_group", "group_id"),
    ("user_group", "unifi_list_user_groups", "unifi_get_user_group", "group_id"),
    ("port_profile", "unifi_list_port_profiles", "unifi_get_port_profile", "profile_id"),
    ("route", "unifi_list_routes", "unifi_get_route", "route_id"),
    ("dns_record", "unifi_list_dns_records", "unifi_get_dns_record", "record_id"),
    ("dynamic_dns", "unifi_list_dynamic_dns", "unifi_get_dynamic_dns", "entry_id"),
    ("traffic_rule", "unifi_list_traffic_rules", "unifi_get_traffic_rule", "rule_id"),
    ("traffic_route", "unifi_list_traffic_routes", "unifi_get_traffic_route", "route_id"),
    ("content_filter", "unifi_list_content_filters", "unifi_get_content_filter", "filter_id"),
    ("radius_profile", "unifi_list_radius_profiles", "unifi_get_radius_profile", "profile_id"),
    ("radius_account", "unifi_list_radius_accounts", "unifi_get_radius_account", "account_id"),
    ("dhcp_option", "unifi_list_dhcp_options", "unifi_get_dhcp_option", "option_id"),
    ("scheduled_task", "unifi_list_scheduled_tasks", "unifi_get_scheduled_task", "task_id"),
    ("device", "unifi_list_devices", "unifi_get_device", "device_id"),
    ("client", "unifi_list_dhcp_leases", "", ""),
    ("camera", "protect_list_cameras", "protect_get_camera", "camera_id"),
    ("light", "protect_list_lights", "", ""),
    ("chime", "protect_list_chimes", "", ""),
    ("door_lock_rule", "access_list_doors", "access_get_door", "door_id"),
    ("access_user", "access_list_users", "", ""),
    ("visitor", "access_list_visitors", "", ""),
];

/// The kinds that are read by their key, each with its tool and argument.
const READS_BY_KEY: &[(&str, &str, &str)] =
    &[("client", "unifi_get_client", "mac"), ("setting", "unifi_get_settings", "section")];

/// What only a draft has.
const MARKS: &[&str] = &["draft", "pending"];

/// What only a controller can measure.
const MEASURED: &[&str] = &[
    "uptime",
    "last_seen",
    "first_seen",
    "upSince",
    "lastMotion",
    "lastRing",
    "isRecording",
    "door_lock_relay_status",
    "current",
    "last_known",
];

/// One side's answers, by the read that gave each.
#[derive(Default)]
struct Answers(Map<String, Value>);

/// How the draft's reads differ from the twin's, for every kind that the session has changed.
pub fn compare(draft: &Side, twin: &Twin) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let kinds: BTreeSet<_> = twin.changes().map(|change| text(&change["kind"])).collect();
    let ids: BTreeSet<_> = twin.changes().map(|change| text(&change["id"])).collect();

    let sides = [draft, &twin.side];
    let mut answers = [Answers::default(), Answers::default()];
    for (kind, list, get, argument) in READS {
        // Most kinds refer to networks, so those are always read.
        if !kinds.contains(*kind) && *list != "unifi_list_networks" {
            continue;
        }
        let lists = [0, 1].map(|side| answers[side].list(sides[side], list));

        // Ids differ between the consoles, so a row is known by its place.
        for (position, (ours, theirs)) in lists[0].iter().zip(&lists[1]).enumerate() {
            if get.is_empty() || !(ids.contains(&text(&theirs["id"])) || ours.get("pending").is_some()) {
                continue;
            }
            for (side, row) in [ours, theirs].into_iter().enumerate() {
                answers[side].read(sides[side], &format!("{get} {position}"), get, json!({*argument: row["id"]}));
            }
        }
    }

    for side in [0, 1] {
        for (kind, get, argument) in READS_BY_KEY {
            for key in twin.changes().filter(|change| change["kind"] == *kind).map(|change| text(&change["key"])) {
                answers[side].read(sides[side], &format!("{get} {key}"), get, json!({*argument: key}));
            }
        }
        for network in ["x", "Servers"].into_iter().filter(|_| kinds.contains("network")) {
            answers[side].find_references(sides[side], network);
        }
    }

    let [ours, theirs] = answers.map(Answers::portable);
    differences(&ours, &theirs)
}

impl Answers {
    fn read(&mut self, side: &Side, label: &str, tool: &str, arguments: Value) {
        if !self.0.contains_key(label) {
            self.0.insert(label.into(), side.client.call(tool, arguments)["data"].take());
        }
    }

    fn find_references(&mut self, side: &Side, network: &str) {
        let arguments = json!({"value": network, "kind": "network", "limit": 100});
        let mut page = side.client.call("unifi_find_references", arguments)["data"].take();
        if let Some(rows) = page.get_mut("items").and_then(Value::as_array_mut) {
            // Policies come in the order of the controller's numbers.
            rows.sort_by_cached_key(|row| ["kind", "name", "field"].map(|member| row[member].to_string()));
        }
        self.0.insert(format!("references to {network}"), page);
    }

    /// Every row of a list, but for the policies that a controller generates.
    fn list(&mut self, side: &Side, tool: &str) -> Vec<Value> {
        if !self.0.contains_key(tool) {
            let (mut rows, mut names, mut offset) = (Vec::new(), Map::new(), json!(0));
            while !offset.is_null() {
                let page = side.client.call(tool, json!({"limit": 100, "offset": offset}))["data"].take();
                let items = page["items"].as_array().into_iter().flatten();
                rows.extend(items.filter(|row| row["predefined"] != true).cloned());
                names.extend(page["names"].as_object().cloned().unwrap_or_default());
                offset = page["next_offset"].clone();
            }

            // Policies have an order only between the same two zones. The rest follows from the controller's numbers.
            let zone_of = |end: &Value| end["zone_id"].as_str().map(|id| names.get(id).map(Value::to_string));
            rows.sort_by_cached_key(|row| (zone_of(&row["source"]), zone_of(&row["destination"])));

            let shown = json!(rows).to_string();
            names.retain(|id, _| shown.contains(id));
            self.0.insert(tool.into(), json!({"items": rows, "names": names}));
        }
        self.0[tool]["items"].as_array().unwrap().clone()
    }

    /// The answers with names for ids, and without what a draft and a console cannot have in common.
    fn portable(self) -> Value {
        let (answers, mut names) = (Value::from(self.0), HashMap::new());
        collect_names(&answers, &mut names);
        portable(&answers, &names)
    }
}

fn collect_names(value: &Value, names: &mut HashMap<String, String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect_names(item, names)),
        Value::Object(members) => {
            let own = value["id"].as_str().zip(value["name"].as_str());
            let listed = value["names"].as_object().into_iter().flatten();
            let listed = listed.filter_map(|(id, name)| Some((id.as_str(), name.as_str()?)));
            names.extend(own.into_iter().chain(listed).map(|(id, name)| (id.into(), name.into())));
            members.values().for_each(|member| collect_names(member, names));
        }
        _ => {}
    }
}

fn is_id(text: &str) -> bool {
    text.starts_with("<dry-run-") || is_real_id(text)
}

fn portable(value: &Value, names: &HashMap<String, String>) -> Value {
    match value {
        Value::String(text) if is_id(text) => format!("<id of {}>", names.get(text).map_or("?", |name| name)).into(),
        Value::Array(items) => {
            let mut shown: Vec<_> = items.iter().map(|item| portable(item, names)).collect();
            // A set of ids may be sorted by id.
            if items.iter().all(|item| item.as_str().is_some_and(is_id)) {
                shown.sort_by_key(Value::to_string);
            }
            shown.into()
        }
        Value::Object(members) => {
            let mut shown = Map::new();
            for (name, member) in members {
                // The controller numbers a policy. What that decides is the order of the rows, which is compared.
                let is_assigned = name == "index" && members.contains_key("predefined");
                let is_connection = name == "status" && members.contains_key("current");
                if !(is_assigned
                    || is_connection
                    || MARKS.contains(&name.as_str())
                    || MEASURED.contains(&name.as_str()))
                {
                    let name = portable(&name.as_str().into(), names);
                    shown.insert(name.as_str().unwrap().into(), portable(member, names));
                }
            }
            shown.into()
        }
        _ => value.clone(),
    }
}
