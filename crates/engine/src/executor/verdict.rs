//! Reading a write back, and judging what happened.

use std::{sync::Arc, time::Duration};

use commands::{Site, storage};
use model::{Change, Fields, Object, Op, StepResult, placeholder, show};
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

/// A change that has been sent.
pub(super) struct Sent {
    pub change: Change,
    /// The object to look for.
    subject: Arc<Object>,
    /// Why we cannot tell from the controller's answer whether it was made.
    pub doubt: Option<String>,
    at: Instant,
}

impl Sent {
    pub fn new(change: Change, base: Option<Arc<Object>>, made: Option<String>, doubt: Option<String>) -> Self {
        // Without an id from the controller, a new object is looked for by its identity.
        let id = made.unwrap_or_else(|| placeholder("id"));
        let new = || Arc::new(Object::planned(change.kind, &id, &change.after));
        let subject = base.filter(|_| change.op != Op::Create).unwrap_or_else(new);
        Self { change, subject, doubt, at: Instant::now() }
    }

    pub async fn read_back(&self, site: &Site) -> Verdict {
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
            verdict = match storage::read_again(site, &self.subject).await {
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

    /// The verdict when no read has shown the change either way.
    fn unseen(&self, error: Option<String>) -> Verdict {
        let Some(doubt) = &self.doubt else {
            let note = error.map(|error| format!("It was acknowledged, but could not be read back: {error}."));
            let id = Some(self.subject.id.clone()).filter(|id| !model::is_placeholder(id));
            return Verdict { id, ..Verdict::new(StepResult::Applied, note) };
        };
        let (doubt, subject) = (doubt.split(". ").next().unwrap_or(doubt), self.change.subject());
        let note = format!(
            "it was sent once, but {doubt}, so it may or may not land. Check {subject} before you send it again"
        );
        Verdict::new(StepResult::Unknown, Some(note))
    }

    fn judge(&self, found: Option<&Object>) -> Verdict {
        let change = &self.change;
        let ignored = |what: &str| match self.doubt {
            Some(_) => self.unseen(None),
            None => Verdict::failed(format!("the controller acknowledged it, but {what}. Check it on the controller")),
        };
        let object = match (change.op, found) {
            (Op::Delete, None) => return Verdict::applied(true),
            (Op::Delete, Some(_)) => return ignored("it is still there"),
            (_, None) => return ignored("does not hold the object"),
            (_, Some(object)) => object,
        };
        // Where every field is the controller's to derive, other values say nothing either way.
        let is_derived = |path: &String| change.kind.field(path).is_some_and(|field| field.derived);
        if change.after.iter().all(|(path, asked)| is_derived(path) && !object.has(path, asked.clone())) {
            return self.unseen(None);
        }
        let stored: Fields = self.differences(object).map(|path| (path.clone(), object.get(path))).collect();
        let (id, context) = (Some(object.id.clone()), (change.op == Op::Create).then(|| self.filled_in(object)));
        if stored.is_empty() {
            return Verdict { id, context, ..Verdict::applied(true) };
        }
        let describe =
            |(path, held): (&String, &Value)| format!("`{path}` is {}", show(&change.kind.hidden(path, held.clone())));
        let what = stored.iter().map(describe).collect::<Vec<_>>().join(" and ");
        if change.op == Op::Update && change.after.keys().all(|path| object.has(path, self.subject.get(path))) {
            return ignored(&format!("did not store it: {what}"));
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
        let gives_control_back = self.change.returns_to_auto();
        let is_judged = move |path: &str, asked: &Value| {
            object.kind.field(path).is_some_and(|field| {
                let is_the_controllers = field.derived || (field.auto_owned && gives_control_back);
                let is_left_to_it = asked.is_null() && field.clearing().is_none();
                !is_the_controllers && !is_left_to_it
            })
        };
        let differs =
            move |(path, asked): &(&String, &Value)| is_judged(path, asked) && !object.has(path, (*asked).clone());
        self.change.after.iter().filter(differs).map(|(path, _)| path)
    }
}
