//! Another administrator edits the site between the previews and the apply. Without a yes, the run then either applies
//! what was read, or stops before its first write.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::{Value, json};
use simulator::Simulator;

use super::{
    sessions::{Counts, Session, check_sessions},
    side::{Side, home_of, is_real_id},
    twin::{Previewed, expect_none},
};
use crate::support::confirmed;

/// What a controller makes up for itself. A policy's `index` is compared as an order.
const ASSIGNED: [&str; 6] = ["_id", "id", "site_id", "external_id", "x_iapp_key", "index"];

/// Every value that a site holds, by a path that means the same on both consoles, whatever is renamed.
type Values = BTreeMap<String, Value>;

fn objects(configuration: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let collections = configuration.as_object().unwrap().iter();
    let all = collections.flat_map(|(name, objects)| objects.as_array().unwrap().iter().map(move |one| (name, one)));
    all.filter(|(_, object)| object["predefined"] != true)
}

fn id_of(object: &Value) -> &str {
    object["_id"].as_str().or(object["id"].as_str()).unwrap_or_default()
}

/// Names for one console's ids. Two consoles that gain the same objects in the same order get the same names.
#[derive(Default)]
struct Labels(HashMap<String, String>);

impl Labels {
    /// Labels the objects that have no label yet, and gives the site's values.
    fn look_at(&mut self, console: &Simulator, origin: &str) -> Values {
        let configuration = console.configuration();
        let mut counts = HashMap::<&str, usize>::new();
        for (collection, object) in objects(&configuration) {
            self.0.entry(id_of(object).into()).or_insert_with(|| match object["mac"].as_str() {
                Some(mac) => format!("{collection} {mac}"),
                None if collection == "setting" => format!("{collection} {}", object["key"]),
                None => {
                    format!("{origin} {collection} {}", counts.entry(collection).and_modify(|n| *n += 1).or_default())
                }
            });
        }

        let mut values = Values::new();
        for (_, object) in objects(&configuration) {
            self.flatten(&self.0[id_of(object)], object, &mut values);
        }
        self.add_order(&configuration, &mut values);
        values
    }

    fn flatten(&self, path: &str, value: &Value, values: &mut Values) {
        match value {
            Value::Object(members) => {
                for (name, member) in members.iter().filter(|(name, _)| !ASSIGNED.contains(&name.as_str())) {
                    self.flatten(&format!("{path}/{name}"), member, values);
                }
            }
            Value::Array(items) => {
                for item in items {
                    // A port, radio or outlet is known by its number. Any other element is a member of a set.
                    match ["port_idx", "radio", "index"].iter().find_map(|number| item.get(number)) {
                        Some(number) => self.flatten(&format!("{path}/{number}"), item, values),
                        None => drop(values.insert(format!("{path}/{}", self.labelled(item)), true.into())),
                    }
                }
            }
            _ if [json!(null), json!(false), json!("")].contains(value) => {}
            _ => drop(values.insert(path.into(), self.labelled(value))),
        }
    }

    fn labelled(&self, value: &Value) -> Value {
        match value {
            Value::String(text) if is_real_id(text) => {
                self.0.get(text).map_or("a deleted object", |label| label).into()
            }
            // Controllers hold some numbers as text.
            Value::Number(number) => number.to_string().into(),
            Value::Object(members) => members.iter().map(|(name, member)| (name, self.labelled(member))).collect(),
            _ => value.clone(),
        }
    }

    fn add_order(&self, configuration: &Value, values: &mut Values) {
        let policies = || objects(configuration).filter(|(collection, _)| *collection == "firewall-policies");
        for ((_, one), (_, other)) in policies().flat_map(|one| policies().map(move |other| (one, other))) {
            if ["source", "destination"].iter().all(|end| one[end]["zone_id"] == other[end]["zone_id"]) {
                let path = format!("order: {} before {}", self.0[id_of(one)], self.0[id_of(other)]);
                values.insert(path, (one["index"].as_i64() < other["index"].as_i64()).into());
            }
        }
    }
}

fn check(session: &Session, counts: &Counts) -> Result<(), String> {
    let both = Previewed::all_of(session, &Counts::default())?;
    let console = &both.draft.console;

    // A revision replaces the twin's console, so a new twin is watched from its start.
    let (twin, mut their_labels) = (Side::writing(session), Labels::default());
    their_labels.look_at(&twin.console, "first");
    both.twin.calls().for_each(|call| assert_eq!(twin.apply(call)["success"], true));
    let read = their_labels.look_at(&twin.console, "planned");

    let mut labels = Labels::default();
    let first = labels.look_at(console, "first");
    let administrator = home_of(console).serve();
    for edit in &session.outside_edits {
        administrator.call(&edit.tool, confirmed(both.draft.filled(&edit.arguments)));
    }
    let edited = labels.look_at(console, "outside");

    console.clear_requests();
    let run = both.apply(&[]);
    if run.status != 0 {
        counts.add("runs stopped");
        return both.expect_no_writes(&format!("the run failed with:\n{}", run.text()));
    }
    counts.add(if edited == first { "runs applied to a site that was not changed" } else { "runs applied" });

    let result = labels.look_at(console, "planned");
    let paths: BTreeSet<_> = [&first, &read, &edited, &result].into_iter().flat_map(Values::keys).collect();
    let mut faults = Vec::new();
    for path in paths {
        let [first, read, edited, result] = [&first, &read, &edited, &result].map(|values| values.get(path));
        // Two policies have an order only where both exist.
        if path.starts_with("order") && (read.is_none() || result.is_none()) {
            continue;
        }
        let (was_planned, was_written) = (first != read, edited != result);
        if (was_planned || was_written) && result != read {
            faults.push(format!("{path}: {first:?} at first, {read:?} as read, {edited:?} as edited, {result:?} now"));
        }
    }
    expect_none("the run did not apply what was read", &faults)
}

#[test]
fn after_outside_edits_a_run_applies_what_was_read_or_writes_nothing() {
    check_sessions(11, 30, |session, counts| {
        check(session, counts)?;

        // Any delete needs a yes, which stops most runs before the edits can matter.
        let mut without_deletes = session.clone();
        without_deletes.calls.retain(|call| !call.to_string().contains("_delete_"));
        if without_deletes.calls.len() < session.calls.len() { check(&without_deletes, counts) } else { Ok(()) }
    });
}
