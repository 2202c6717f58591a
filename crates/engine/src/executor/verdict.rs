//! Reading a write back, and judging what happened.

use std::{sync::Arc, time::Duration};

use commands::{Site, storage};
use model::{Change, Fields, Kind, Module, Object, Op, StepResult, placeholder, show};
use serde_json::Value;
use tokio::time::Instant;

/// When a read-back looks, in milliseconds after the write. Hardware shows a write one or two seconds late.
const LOOKS: &[u64] = &[0, 100, 400];
const LOOKS_AT_HARDWARE: &[u64] = &[0, 150, 600, 1100, 1550, 2050, 3000, 4000];

pub(super) struct Verdict {
    pub result: StepResult,
    pub is_verified: bool,
    /// The object's id on the controller.
    pub id: Option<String>,
    /// What stands, for each field that is not as asked.
    stored: Fields,
    context: Option<Fields>,
    /// The cause and the next step, or why an applied change is not verified.
    pub note: Option<String>,
}

impl Verdict {
    fn new(result: StepResult, note: Option<String>) -> Self {
        Self { result, is_verified: false, id: None, stored: Fields::new(), context: None, note }
    }

    pub fn applied(is_verified: bool) -> Self {
        Self { is_verified, ..Self::new(StepResult::Applied, None) }
    }

    pub fn failed(cause: impl ToString) -> Self {
        Self::new(StepResult::Failed, Some(cause.to_string()))
    }

    pub fn write_into(&self, change: &mut Change) {
        change.result = Some(self.result);
        change.id = self.id.clone().unwrap_or_else(|| change.id.clone());
        change.context = self.context.clone().or(change.context.take());
        for (path, stored) in &self.stored {
            if let Some(asked) = change.after.insert(path.clone(), stored.clone()) {
                change.asked.insert(path.clone(), asked);
            }
        }
    }
}

/// Why the answer to a write does not tell whether it was made.
pub(super) struct Doubt {
    pub cause: String,
    /// Whether the controller may still be working on it. If not, a read that does not show it settles the matter.
    pub may_land_later: bool,
}

/// A change that has been sent.
pub(super) struct Sent {
    pub change: Change,
    /// The object to look for.
    subject: Arc<Object>,
    pub doubt: Option<Doubt>,
    /// The ids of the objects that already had the name of the one created, and so are not it.
    pub namesakes: Vec<String>,
    at: Instant,
}

impl Sent {
    pub fn new(change: Change, base: Option<Arc<Object>>, made: Option<String>, doubt: Option<Doubt>) -> Self {
        // Without an id from the controller, a new object is looked for by its identity.
        let id = made.unwrap_or_else(|| placeholder("id"));
        let new = || Arc::new(Object::planned(change.kind, &id, &change.after));
        let subject = base.filter(|_| change.op != Op::Create).unwrap_or_else(new);
        Self { change, subject, doubt, namesakes: Vec::new(), at: Instant::now() }
    }

    /// `planned` is the view that the plan was made on.
    pub async fn read_back(&self, site: &Site, planned: &Site) -> Verdict {
        let mut verdict = self.unseen(None);
        let looks = match self.change.op {
            Op::Action => &[][..],
            _ if storage::lags(self.change.kind) => LOOKS_AT_HARDWARE,
            _ => LOOKS,
        };
        for (index, millis) in looks.iter().enumerate() {
            let next = looks.get(index + 1).map(|millis| self.at + Duration::from_millis(*millis));
            if index > 0 && next.is_some_and(|next| next < Instant::now()) {
                continue;
            }
            if *millis > 0 {
                tokio::time::sleep_until(self.at + Duration::from_millis(*millis)).await;
            }
            verdict = match self.look(site, planned).await {
                Ok(found) => self.judge(found.as_deref()),
                // A read that fails does not take back what an earlier one has shown.
                Err(_) if verdict.result != self.unseen(None).result && !storage::lags(self.change.kind) => verdict,
                Err(error) => self.unseen(Some(error.to_string())),
            };
            if verdict.is_verified {
                break;
            }
        }
        verdict
    }

    /// Reads the object. It counts as absent only if the controller's lists can be believed.
    async fn look(&self, site: &Site, planned: &Site) -> commands::Result<Option<Arc<Object>>> {
        let found = match self.namesakes.is_empty() || !model::is_placeholder(&self.subject.id) {
            true => storage::read_again(site, &self.subject).await?,
            false => {
                let named = site.fresh().all_by_identity(&self.subject.identity()).await?;
                named.into_iter().find(|object| !self.namesakes.contains(&object.id))
            }
        };
        let is_acknowledged_delete = self.change.op == Op::Delete && self.doubt.is_none();
        if found.is_some() || is_acknowledged_delete || self.is_really_absent(site, planned).await? {
            return Ok(found);
        }
        Err(commands::Error::Invalid("the controller's lists are empty, as they are while it restarts".into()))
    }

    /// An application that is starting answers with empty lists, in which everything looks deleted.
    async fn is_really_absent(&self, site: &Site, planned: &Site) -> commands::Result<bool> {
        let (site, kind) = (site.fresh(), self.change.kind);

        // Every site has a network. This is read first, so that the application was up for the read after it.
        if kind.spec().module == Module::Network && site.all(Kind::Network).await?.is_empty() {
            return Ok(false);
        }

        let listed = site.all(kind).await?;
        if !listed.is_empty() {
            return Ok(listed.iter().all(|object| object.id != self.subject.id));
        }

        let is_other = |object: &Arc<Object>| object.id != self.subject.id && !model::is_placeholder(&object.id);
        Ok(!planned.all(kind).await?.iter().any(is_other))
    }

    /// The verdict when no read has shown the change either way.
    fn unseen(&self, error: Option<String>) -> Verdict {
        let Some(doubt) = &self.doubt else {
            let note = error.map(|error| format!("It was acknowledged, but could not be read back: {error}."));
            let id = Some(self.subject.id.clone()).filter(|id| !model::is_placeholder(id));
            return Verdict { id, ..Verdict::new(StepResult::Applied, note) };
        };
        let doubt = doubt.cause.split(". ").next().unwrap_or(&doubt.cause);
        let subject = self.change.subject();
        let note = format!(
            "it was sent once, but {doubt}, so it may or may not land. Check {subject} before you send it again"
        );
        Verdict::new(StepResult::Unknown, Some(note))
    }

    /// The verdict when a read has shown that the change is not there. `what` says what it showed.
    fn not_shown(&self, what: &str) -> Verdict {
        let lags = storage::lags(self.change.kind);
        match &self.doubt {
            Some(doubt) if doubt.may_land_later || lags => self.unseen(None),
            Some(doubt) => Verdict::failed(&doubt.cause),
            None if lags => {
                let subject = self.change.subject();
                let note = format!(
                    "the controller acknowledged it, but so far {what}. Hardware can be slow to show a change, so it \
                     may still land. Check {subject} before you send it again"
                );
                Verdict::new(StepResult::Unknown, Some(note))
            }
            None => Verdict::failed(format!("the controller acknowledged it, but {what}. Check it on the controller")),
        }
    }

    fn judge(&self, found: Option<&Object>) -> Verdict {
        let change = &self.change;
        let object = match (change.op, found) {
            (Op::Delete, None) => return Verdict::applied(true),
            (Op::Delete, Some(_)) => return self.not_shown("it is still there"),
            (_, None) => return self.not_shown("does not hold the object"),
            (_, Some(object)) => object,
        };
        // Where every field is the controller's to derive, other values say nothing either way.
        let is_derived = |path: &String| change.kind.field(path).is_some_and(|field| field.derived);
        if change.after.iter().all(|(path, asked)| is_derived(path) && !object.has(path, asked.clone())) {
            return self.unseen(None);
        }
        let stored: Fields = self.differences(object).map(|path| (path.clone(), object.get(path))).collect();
        let (id, context) = (Some(object.id.clone()), (change.op == Op::Create).then(|| self.filled_in(object)));
        let is_as_before = |path: &String| object.has(path, self.subject.get(path));
        let shows_nothing_new = change.op == Op::Update && change.after.keys().all(is_as_before);
        if stored.is_empty() {
            // A rollback may ask for the values that a late read still shows, and then the read proves nothing.
            if shows_nothing_new && self.doubt.is_some() {
                return self.unseen(None);
            }
            return Verdict { id, context, ..Verdict::applied(true) };
        }
        let describe =
            |(path, held): (&String, &Value)| format!("`{path}` is {}", show(&change.kind.hidden(path, held.clone())));
        let what = stored.iter().map(describe).collect::<Vec<_>>().join(" and ");
        // Hardware shows some fields later than others.
        if storage::lags(change.kind) && stored.keys().any(is_as_before) {
            return self.not_shown(&what);
        }
        if shows_nothing_new {
            return self.not_shown(&format!("did not store it: {what}"));
        }
        let note = format!("the controller stored other values than asked: {what}. Check that it supports them");
        Verdict { id, stored, context, ..Verdict::new(StepResult::Partial, Some(note)) }
    }

    fn filled_in(&self, object: &Object) -> Fields {
        let is_filled = |path: &String| !self.change.after.contains_key(path) && !object.has(path, Value::Null);
        let context = object.fields().into_iter().filter(|(path, _)| is_filled(path));
        context.map(|(path, value)| (path.clone(), object.kind.hidden(&path, value))).collect()
    }

    /// The fields that are not as asked, of those that are ours to decide.
    fn differences<'a>(&'a self, object: &'a Object) -> impl Iterator<Item = &'a String> {
        let is_judged = move |path: &str, asked: &Value| {
            object.field(path).is_some_and(|field| {
                let is_the_controllers = field.derived || self.change.hands_back(path);
                let is_left_to_it = asked.is_null() && (field.clearing().is_none() || field.keeps_blank);
                !is_the_controllers && !is_left_to_it
            })
        };
        let differs =
            move |(path, asked): &(&String, &Value)| is_judged(path, asked) && !object.has(path, (*asked).clone());
        self.change.after.iter().filter(differs).map(|(path, _)| path)
    }
}
