//! Rules that span fields or objects.

mod devices;
mod firewall;
mod networks;

use serde_json::{Value, json};

use crate::json::Loose;
use crate::site::Site;
use crate::wire::{Answer, Refusal};

/// Checks an object as it is about to be stored. `before` is null for a new one.
pub fn verify(site: &Site, collection: &str, object: &Value, before: &Value) -> Answer<()> {
    let found = problems(site, collection, object);
    if found.is_empty() {
        return Ok(());
    }

    // A real controller held the objects of a copied site, so what we would fault in one of them is no fault. The name
    // finds one that was deleted and is being made again.
    let mut excused = Vec::new();
    if let Some(original) = &site.original {
        let namesake = || original.find_by(collection, "name", object["name"].as_str()?);
        if let Some(object) = original.by_id(collection, object.id()).or_else(namesake) {
            excused = problems(original, collection, &object);
        }
    }
    // A device is judged only on the ports and radios that a write changes.
    if collection == "device" {
        excused.extend(problems(site, collection, before));
    }

    found.into_iter().find(|problem| !excused.contains(problem)).map_or(Ok(()), Err)
}

fn problems(site: &Site, collection: &str, object: &Value) -> Vec<Refusal> {
    let mut found = Problems::default();
    match collection {
        "networkconf" => networks::network(site, object, &mut found),
        "wlanconf" => networks::wlan(object, &mut found),
        "user" => networks::client(site, object, &mut found),
        "routing" => networks::route(object, &mut found),
        "static-dns" => networks::dns_record(site, object, &mut found),
        "device" => devices::device(object, &mut found),
        "firewallrule" => firewall::rule(site, object, &mut found),
        "firewallgroup" => firewall::group(site, object, &mut found),
        "firewall-policies" => firewall::policy(site, object, &mut found),
        "portforward" => firewall::forward(object, &mut found),
        "trafficroutes" | "trafficrules" => firewall::traffic(site, collection, object, &mut found),
        "content-filtering" => firewall::schedule(&object["schedule"], &mut found),
        _ => {}
    }
    found.0
}

/// All that is wrong with an object, in the order in which the controller would report it.
#[derive(Default)]
struct Problems(Vec<Refusal>);

impl Problems {
    fn add_if(&mut self, wrong: bool, code: &str) {
        if wrong {
            self.0.push(Refusal::bad(code));
        }
    }

    /// For a problem that an object can have more than once. `part` tells them apart.
    fn add_about(&mut self, wrong: bool, code: &str, part: Value) {
        if wrong {
            self.0.push(Refusal::bad(code).detail(json!({"args": part})));
        }
    }

    fn invalid_if(&mut self, wrong: bool, field: &str, pattern: &str) {
        if wrong {
            self.0.push(Refusal::invalid(field, pattern));
        }
    }

    fn require(&mut self, object: &Value, field: &str) {
        self.invalid_if(!is_set(object, field), field, "not empty");
    }
}

fn is_set(object: &Value, field: &str) -> bool {
    object[field].is_number() || !object.text(field).is_empty() || !object.list(field).is_empty()
}

fn others(site: &Site, collection: &str, object: &Value) -> impl Iterator<Item = Value> {
    site.all(collection).filter(|other| other.id() != object.id())
}
