//! What became of each object over the whole period: its first values against its last.

use std::collections::{BTreeSet, HashMap};

use audit::Record;
use model::{Change, Identities, Kind, Op, SCRUBBED, plural};

use super::{client, target};

struct Object {
    target: String,
    /// All its changes as one. A delete keeps nothing in `after`.
    sum: Change,
    created: bool,
    steps: u64,
    clients: BTreeSet<String>,
}

#[derive(Default)]
pub(super) struct NetChanges {
    /// In the order first touched.
    objects: Vec<Object>,
    places: HashMap<(String, Option<String>, Kind, String), usize>,
    refs: Identities,
}

pub(super) struct NetChange {
    pub subject: String,
    pub target: String,
    pub verdict: &'static str,
    pub details: Vec<String>,
    pub steps: String,
    pub clients: String,
}

impl NetChanges {
    pub fn add(&mut self, record: &Record) {
        let changes = record.changes.iter().filter(|change| change.stands() && change.op != Op::Action);
        for change in changes {
            let key = (target(record), record.host.clone(), change.kind, change.id.clone());
            let place = *self.places.entry(key).or_insert_with(|| {
                let sum = Change {
                    name: change.name.clone(),
                    ..Change::new(change.op, change.kind, &change.id, &change.key)
                };
                let created = change.op == Op::Create;
                self.objects.push(Object { target: target(record), sum, created, steps: 0, clients: BTreeSet::new() });
                self.objects.len() - 1
            });
            let object = &mut self.objects[place];
            for (path, value) in change.before.iter().filter(|_| !object.created) {
                object.sum.before.entry(path).or_insert_with(|| value.clone());
            }
            object.sum.after.extend(change.after.clone());
            object.sum.op = change.op;
            object.steps += 1;
            object.clients.insert(client(record).into());
        }
        if record.changes.iter().any(Change::stands) {
            self.refs.extend(record.refs.clone());
        }
    }

    pub fn len(&self) -> usize {
        self.objects.len()
    }

    pub fn rows(&self) -> impl Iterator<Item = NetChange> {
        self.objects.iter().map(|object| {
            let mut sum = object.sum.clone();
            // Two hidden secrets look alike, whether or not they are.
            let differs = |path: &String, after: &mut serde_json::Value| {
                object.sum.before.get(path) != Some(after) || after.to_string().contains(SCRUBBED)
            };
            sum.after.retain(|path, after| object.sum.op != Op::Delete && differs(path, after));
            let verdict = match (object.created, sum.op) {
                (true, Op::Delete) => "created, then deleted",
                (true, _) => "created",
                (false, Op::Delete) => "deleted",
                _ if sum.after.is_empty() && !object.sum.only_carries() => "changed, then changed back",
                _ => "changed",
            };
            let details = sum.details(&self.refs);
            if object.created {
                sum.key = sum.key_after().into();
            }
            let clients = object.clients.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
            NetChange {
                subject: sum.subject(),
                target: object.target.clone(),
                verdict,
                details,
                steps: plural(object.steps, "change"),
                clients,
            }
        })
    }
}
