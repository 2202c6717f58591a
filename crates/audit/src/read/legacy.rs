//! Converts the lines of the Python project mcp-unifi, and lines written by hand, which have no `v`.

use std::collections::HashMap;

use model::{DeniedBy, Outcome, SCRUBBED, Timestamp, holds_marker};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use crate::{Record, ResultKind, ResultShape, Scrubber};

/// These lines have no sessions, so they all count as one.
const SESSION: &str = "imported";
const READ_VERBS: &[&str] = &["list", "get", "find", "search", "audit", "diagnose", "backup", "read"];
const PROTECT_WORDS: &[&str] = &["camera", "cameras", "motion", "snapshot", "detections", "thumbnail"];
const ACCESS_WORDS: &[&str] = &["door", "doors", "visitor", "visitors"];

/// Tool, its argument there, and ours.
const RENAMED_ARGUMENTS: &[(&str, &str, &str)] = &[
    ("rename_device", "device_mac", "device_id"),
    ("locate_device", "mac", "device_id"),
    ("locate_device", "on", "enabled"),
    ("restart_device", "mac", "device_id"),
    ("set_port_state", "device_mac", "device_id"),
    ("set_port_state", "enable", "enabled"),
    ("set_port_state", "portconf_id", "profile"),
];

#[derive(Debug, Deserialize)]
pub(crate) struct Line {
    ts: Option<Timestamp>,
    tool: String,
    #[serde(default)]
    args: Map<String, Value>,
    controller: Option<String>,
    site: Option<String>,
    client_id: Option<String>,
    #[serde(alias = "id")]
    event_id: Option<String>,
    /// A converted record has these two when it is saved and read again.
    plan: Option<String>,
    outcome: Option<Outcome>,
    /// Only the later shapes have it.
    schema: Option<Value>,
    success: Option<bool>,
    dry_run: Option<bool>,
    #[serde(default)]
    stub_mode: bool,
    denied_by: Option<DeniedBy>,
    error: Option<String>,
    #[serde(default)]
    latency_ms: f64,
    #[serde(default)]
    result: Value,
    result_shape: Option<ResultShape>,
}

/// Remembers previewed deletes, since the line that confirms one does not repeat its arguments.
#[derive(Default)]
pub(crate) struct Converter {
    previews: HashMap<String, (String, Value)>,
}

impl Converter {
    pub fn convert(&mut self, mut line: Line, json: &str) -> Record {
        let mut take = |name| line.args.shift_remove(name).unwrap_or_default();
        let (dry_run, controller, site, preview_id) =
            (take("dry_run"), take("controller"), take("site"), take("preview_id"));
        let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(String::from);
        let awaits_confirmation = line.result["preview"] == true;
        let dry_run = line.dry_run == Some(true) || dry_run == true || awaits_confirmation;
        let plan = text(&line.result["preview_id"]).or(text(&preview_id)).or(line.plan.take());
        let error = line.error.take().or(text(&line.result["error"]));
        let write = !line.tool.split('_').take(2).any(|word| READ_VERBS.contains(&word));
        let outcome = line.outcome.unwrap_or_else(|| outcome(&line, error.as_deref(), write, dry_run));

        let confirmed = plan.as_ref().filter(|_| line.tool == "confirm_destructive_action");
        let (tool, args) = match confirmed.and_then(|id| self.previews.get(id)) {
            Some(previewed) => previewed.clone(),
            None => translate(&line.tool, line.args, line.schema.is_some()),
        };
        if let Some(id) = plan.as_ref().filter(|_| awaits_confirmation) {
            self.previews.insert(id.clone(), (tool.clone(), args.clone()));
        }
        let kind = if outcome.is_success() { ResultKind::Ok } else { ResultKind::Error };
        let ids = if write && !dry_run { created_ids(&line.result) } else { Vec::new() };
        let mut record = Record {
            ts: line.ts.unwrap_or_default(),
            id: line.event_id.unwrap_or_else(|| content_id(json)),
            session: SESSION.into(),
            client_id: line.client_id.unwrap_or_default(),
            controller: line.controller.or(text(&controller)),
            site: line.site.or(text(&site)),
            stub_mode: line.stub_mode || line.result["stub_mode"] == true,
            success: Some(outcome.is_success()),
            outcome: Some(outcome),
            denied_by: line.denied_by,
            latency_ms: line.latency_ms.round() as u64,
            result_shape: line.result_shape.or(Some(ResultShape { kind, ids })),
            tool,
            args,
            dry_run,
            error,
            plan,
            write,
            ..Record::default()
        };
        Scrubber::default().scrub_record(&mut record);
        record
    }
}

/// The same line gets the same id however it was saved.
fn content_id(json: &str) -> String {
    let mut canonical = Vec::new();
    match serde_json::from_str::<crate::canonical::Node>(json) {
        Ok(node) => node.write(None, &mut canonical),
        Err(_) => canonical.extend(json.bytes()),
    }
    hex::encode(&Sha256::digest(canonical)[..16])
}

fn outcome(line: &Line, error: Option<&str>, write: bool, dry_run: bool) -> Outcome {
    let interrupted =
        error.is_some_and(|error| ["cancel", "outcome"].iter().any(|word| error.to_lowercase().contains(word)));
    match (line.success != Some(false) && error.is_none(), write, dry_run) {
        _ if line.denied_by.is_some() => Outcome::Denied,
        (false, true, false) if interrupted && line.result.is_null() => Outcome::Unknown,
        (false, ..) => Outcome::Failed,
        (true, false, _) => Outcome::Ok,
        (true, true, true) => Outcome::Previewed,
        (true, true, false) => Outcome::Applied,
    }
}

/// The id of the object in a result, or those of a composite's steps.
fn created_ids(result: &Value) -> Vec<String> {
    let steps = result.as_object().into_iter().flat_map(Map::values);
    std::iter::once(result).chain(steps).filter_map(|object| object["_id"].as_str()).map(String::from).collect()
}

fn translate(tool: &str, mut args: Map<String, Value>, lists_defaults: bool) -> (String, Value) {
    if lists_defaults {
        args.retain(|_, value| !value.is_null() && *value != "");
    }
    args.values_mut().for_each(replace_markers);
    if ["unifi_", "protect_", "access_"].iter().any(|prefix| tool.starts_with(prefix)) {
        return (tool.into(), args.into());
    }
    for (_, theirs, ours) in RENAMED_ARGUMENTS.iter().filter(|(name, ..)| *name == tool) {
        if let Some(value) = args.shift_remove(*theirs) {
            args.insert((*ours).into(), value);
        }
    }
    // Our composites find the other networks themselves.
    args.shift_remove("main_lan_subnet");
    if let Some(name) = args.get("name").cloned().filter(|_| tool == "create_iot_network") {
        args.entry("ssid").or_insert(name);
    }
    if tool == "set_port_state" {
        let device = args.shift_remove("device_id");
        return ("unifi_set_ports".into(), json!({"device_id": device, "ports": [args]}));
    }
    let mentions = |words: &[&str]| tool.split('_').any(|word| words.contains(&word));
    let modules = [("protect", PROTECT_WORDS), ("access", ACCESS_WORDS)];
    let module = modules.into_iter().find(|(_, words)| mentions(words)).map_or("unifi", |(module, _)| module);
    (format!("{module}_{tool}"), args.into())
}

fn replace_markers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(replace_markers),
        Value::Object(members) => members.values_mut().for_each(replace_markers),
        _ if holds_marker(value) => *value = SCRUBBED.into(),
        _ => {}
    }
}
