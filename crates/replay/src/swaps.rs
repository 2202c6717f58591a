//! `--map`: other hardware, or another name, in place of the logged one.

use std::{collections::HashMap, str::FromStr};

use commands::Site;
use model::{Change, Kind, Mac, Ty, printable};
use serde_json::Value;

use crate::selection::Call;

/// `OLD=NEW`, each a MAC or a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Swap {
    old: String,
    new: String,
}

/// A MAC in its normal form, or any other text as it is.
fn normal(text: &str) -> String {
    text.parse::<Mac>().map_or_else(|_| text.to_owned(), |mac| mac.to_string())
}

impl FromStr for Swap {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('=').map(|(old, new)| (normal(old.trim()), normal(new.trim()))) {
            Some((old, new)) if !old.is_empty() && !new.is_empty() => Ok(Self { old, new }),
            _ => Err("expected OLD=NEW, each a MAC or a name"),
        }
    }
}

fn names(change: &Change) -> impl Iterator<Item = &str> {
    let named = [&change.before, &change.after].into_iter().filter_map(|values| values.get("name")?.as_str());
    change.name.as_deref().into_iter().chain(named)
}

/// The swaps of one run, with those of hardware resolved to MACs.
#[derive(Default)]
pub(crate) struct Swaps {
    keys: HashMap<String, String>,
    pub warnings: Vec<String>,
}

impl Swaps {
    pub async fn resolve(swaps: &[Swap], site: &Site, calls: &[Call]) -> Self {
        let mut resolved = Self::default();
        let hardware = || calls.iter().flat_map(|call| &call.record.changes).filter(|one| one.kind.is_keyed_by_mac());
        for Swap { old, new } in swaps {
            let Some(logged) = hardware().find(|change| change.key == *old || names(change).any(|name| name == old))
            else {
                resolved.keys.insert(old.clone(), new.clone());
                continue;
            };
            // An earlier run may have given the new hardware one of the logged names.
            let later = hardware().filter(|change| change.key == logged.key).flat_map(names);
            let candidates: Vec<_> = [new.as_str()].into_iter().chain(later).collect();
            let mac = match new.parse::<Mac>() {
                Ok(mac) => Some(mac.to_string()),
                Err(_) => first_found(site, logged.kind, &candidates).await,
            };
            let mac = mac.unwrap_or_else(|| new.clone());
            resolved.keys.insert(logged.key.clone(), mac);
        }
        resolved
    }

    /// Swaps keys wherever the calls hold them, and warns of each swap that is never used.
    pub fn apply(&mut self, calls: &mut [Call]) {
        if self.keys.is_empty() {
            return;
        }
        let mut unused = self.keys.clone();
        let mut swap = |text: &mut String| {
            let old = normal(text);
            if let Some(new) = self.keys.get(&old) {
                unused.remove(&old);
                text.clone_from(new);
            }
        };
        for record in calls.iter_mut().map(|call| &mut call.record) {
            // These are planned from their arguments.
            if record.changes.is_empty() || record.dry_run {
                visit_texts(&mut record.args, &mut swap);
                record.pins.iter_mut().for_each(|pin| swap(&mut pin.name));
            }
            // A swapped object must not be found by its old id.
            let mut ids = HashMap::new();
            for (id, identity) in &mut record.refs {
                let old = identity.key.clone();
                swap(&mut identity.key);
                if identity.key != old {
                    identity.builtin = None;
                    ids.insert(id.clone(), format!("{id}, swapped"));
                }
            }
            for change in &mut record.changes {
                swap(&mut change.key);
                let kind = change.kind;
                for (path, value) in change.before.iter_mut().chain(&mut change.after) {
                    let Some(field) = kind.field(path) else { continue };
                    field.ty.visit(value, &mut |ty, value| match value {
                        Value::String(text) if path == kind.spec().key || matches!(ty, Ty::Mac | Ty::MacOf(_)) => {
                            swap(text)
                        }
                        _ => {}
                    });
                }
            }
            record.replace_ids(&ids);
        }
        let unused = unused.keys().map(|old| format!("--map names '{}', which no selected call does.", printable(old)));
        self.warnings.extend(unused);
    }
}

async fn first_found(site: &Site, kind: Kind, names: &[&str]) -> Option<String> {
    site.all(kind).await.ok()?;
    for name in names {
        if let Ok(object) = site.find(kind, name).await {
            return Some(object.key.clone());
        }
    }
    None
}

pub(crate) fn visit_texts(value: &mut Value, visit: &mut dyn FnMut(&mut String)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter_mut().for_each(|item| visit_texts(item, visit)),
        Value::Object(members) => members.values_mut().for_each(|member| visit_texts(member, visit)),
        _ => {}
    }
}
