//! What a preview and a later record can have in common.

use model::{Kind, Op};

use crate::Record;

/// Something that a later record can share with a preview.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Likeness {
    /// The same plan, whoever applies it.
    Plan(String),
    /// The same create by the same tool, within one session and site. Whatever else differs, the later one is meant.
    Create(String),
    /// One field of one object, or its creation or deletion, within one session and site.
    Target { object: String, path: String },
}

pub(super) const DELETION: &str = "<delete>";

/// Another tool's lines have no digest, but an apply repeats its preview's arguments. Empty plans are all alike.
pub(super) fn plan_of(record: &Record) -> Option<Likeness> {
    match record.v == 0 && record.plan.is_none() && record.changes.is_empty() {
        true => Some(Likeness::Plan(format!("{:?} {} {}", record.controller, record.tool, record.args))),
        false => record.plan.clone().filter(|_| !record.changes.is_empty()).map(Likeness::Plan),
    }
}

/// What a call asks for, whether or not it was already so.
pub(super) fn targets_of(record: &Record) -> Vec<Likeness> {
    let target = |id: &str, kind: Kind, key: &str, path: String| Likeness::Target {
        object: object(record, id, kind, key),
        path,
    };

    let mut targets = Vec::new();
    for change in record.changes.iter().filter(|change| !change.is_derived() && !change.only_marks_place()) {
        let paths = match (change.op, change.action) {
            (Op::Update, _) => change.after.keys().filter(|path| !change.derived.contains(*path)).cloned().collect(),
            (_, Some(action)) => vec![format!("{action:?} {:?}", change.after)],
            (Op::Delete, None) => vec![DELETION.into()],
            (op, None) => vec![format!("<{op}>")],
        };
        // Two additions to one list do not overtake each other, though each states the whole list.
        let edits_list = |path: &String| change.before.get(path).is_some_and(|value| value.is_array());
        let unique = |path: String| if edits_list(&path) { format!("{path} {}", record.id) } else { path };
        targets.extend(paths.into_iter().map(|path| target(&change.id, change.kind, &change.key, unique(path))));
    }
    targets.extend(creates_of(record).map(|(create, _)| create));
    for (id, paths) in &record.kept {
        let Some(identity) = record.refs.get(id) else { continue };
        targets.extend(paths.iter().map(|path| target(id, identity.kind, &identity.key, path.clone())));
    }
    targets
}

/// The creates that a later one can revise, each with its command's index if the call is a batch.
pub(super) fn creates_of(record: &Record) -> impl Iterator<Item = (Likeness, Option<usize>)> {
    record.changes.iter().filter(|change| change.is_revisable()).map(|change| {
        let member = change.member();
        let tool = member.and_then(|index| record.args["commands"][index]["tool"].as_str()).unwrap_or(&record.tool);
        let object = object(record, &change.id, change.kind, &change.key);
        (Likeness::Create(format!("{} {object}", tool.trim_prefix("unifi_"))), member)
    })
}

/// An object, as the records of one session on one site know it.
fn object(record: &Record, id: &str, kind: Kind, key: &str) -> String {
    // Rules of one name may differ in their zones or their ruleset.
    let within = record.refs.get(id).into_iter().flat_map(|identity| identity.within.values());
    let named = within.map(|value| match value.as_str().and_then(|id| record.refs.get(id)) {
        Some(other) => other.key.clone(),
        None => value.to_string(),
    });
    let object = format!("{} {:?} {:?} {kind} {key}", record.session, record.host, record.site);
    named.fold(object, |object, part| format!("{object} {part}"))
}
