//! Running one trial on one console, and taking its objects away again.

use std::{sync::Arc, time::Duration};

use engine::{Answer, Consent};
use model::{Kind, Object, Op, Outcome, is_placeholder};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{target::Target, trials::Trial};

/// How often an object is looked for and deleted, and the pause before each further try.
const TRIES: usize = 3;
const PAUSE: Duration = Duration::from_millis(300);

/// What one call came to.
pub struct Step {
    pub action: String,
    pub error: Option<String>,
    /// The object afterwards.
    pub stored: Option<Arc<Object>>,
}

/// An object whose create was called, whatever came of that.
pub struct Made {
    pub kind: Kind,
    pub name: String,
    pub id: Option<String>,
    /// False if the create certainly changed nothing.
    may_exist: bool,
    /// Whether the last look found it.
    pub is_there: bool,
}

pub struct TrialRun<'a> {
    target: &'a Target,
    stop: &'a CancellationToken,
    pub steps: Vec<Step>,
    /// At the end, the objects that are left or may be, in the order in which to remove them.
    pub made: Vec<Made>,
}

fn tool(op: Op, kind: Kind) -> String {
    if kind == Kind::Network { format!("unifi_{op}_vlan") } else { format!("unifi_{op}_{kind}") }
}

impl Made {
    fn handle(&self) -> Value {
        json!({self.kind.spec().id_argument: self.id.as_ref().unwrap_or(&self.name)})
    }

    /// The shell command that removes it.
    pub fn removal(&self, target: &Target) -> String {
        let mut arguments = target.aimed(self.handle());
        arguments["confirm"] = true.into();

        let arguments = arguments.to_string();
        let quoted = shlex::try_quote(&arguments).unwrap_or_default();
        format!("unifi-mcp call {} {quoted}", tool(Op::Delete, self.kind))
    }
}

impl<'a> TrialRun<'a> {
    /// It goes on until a call fails or `stop` is cancelled, and then always cleans up.
    pub async fn of(trial: &Trial, target: &'a Target, stop: &'a CancellationToken) -> Self {
        let mut run = Self { target, stop, steps: Vec::new(), made: Vec::new() };
        run.exercise(trial).await;

        for mut made in std::mem::take(&mut run.made).into_iter().rev() {
            if !run.remove(&mut made).await {
                run.made.push(made);
            }
        }
        run
    }

    async fn exercise(&mut self, trial: &Trial) -> Option<()> {
        let mut newest = None;
        for object in &trial.objects {
            self.may_go_on()?;
            let answer = self.write(&tool(Op::Create, object.kind), object.arguments.clone()).await;

            let created =
                answer.record.changes.iter().find(|change| change.op == Op::Create && !is_placeholder(&change.id));
            self.made.push(Made {
                kind: object.kind,
                name: object.name.clone(),
                id: created.map(|change| change.id.clone()),
                may_exist: !matches!(answer.outcome, Outcome::Failed | Outcome::Denied | Outcome::RolledBack),
                is_there: false,
            });
            newest = Some(self.observe("create", answer).await?);
        }

        let object = newest?;
        self.update("update", &object, trial.updates.clone()).await?;
        self.reorder(&object).await
    }

    async fn update(&mut self, verb: &str, object: &Object, updates: Value) -> Option<()> {
        self.may_go_on()?;
        let arguments = json!({object.kind.spec().id_argument: object.id, "updates": updates});
        let answer = self.write(&tool(Op::Update, object.kind), arguments).await;
        self.observe(verb, answer).await.map(drop)
    }

    /// Only our own objects move: the policies have a zone to themselves, and the rule goes to a free index.
    async fn reorder(&mut self, object: &Object) -> Option<()> {
        self.may_go_on()?;
        match object.kind {
            Kind::FirewallPolicy => {
                let policies = self.made.iter().filter(|made| made.kind == object.kind);
                let reversed: Vec<_> = policies.rev().map(|made| made.id.as_ref().unwrap_or(&made.name)).collect();
                let answer = self.write("unifi_reorder_firewall_policies", json!({"policy_ids": reversed})).await;
                self.observe("reorder", answer).await.map(drop)
            }
            Kind::FirewallRule => {
                let rules = self.target.site().await.ok()?.all(object.kind).await.ok()?;
                let is_free = |index: &i64| !rules.iter().any(|rule| rule.has("rule_index", *index));
                let index = (object.get("rule_index").as_i64()?..).find(is_free)?;
                self.update("reorder", object, json!({"rule_index": index})).await
            }
            _ => Some(()),
        }
    }

    fn may_go_on(&self) -> Option<()> {
        (!self.stop.is_cancelled()).then_some(())
    }

    /// The person has agreed to every call of the run, so a question under `approve` is answered for them.
    async fn write(&self, tool: &str, mut arguments: Value) -> Answer {
        arguments["confirm"] = true.into();
        let mut answer = self.target.call(tool, arguments.clone(), Consent::CanAsk).await;
        match answer.question.take() {
            Some(question) => self.target.call(tool, arguments, Consent::Granted { plan: question.plan }).await,
            None => answer,
        }
    }

    /// Notes a call on the newest object, and gives that object if the call succeeded.
    async fn observe(&mut self, verb: &str, answer: Answer) -> Option<Arc<Object>> {
        let made = self.made.last()?;
        let (stored, unread) = match self.find(made).await {
            Ok(stored) => (stored, "the controller acknowledged it, but does not list it".into()),
            Err(error) => (None, error.to_string()),
        };

        let error = answer.record.error.or(stored.is_none().then_some(unread));
        let result = stored.clone().filter(|_| error.is_none());
        self.steps.push(Step { action: format!("{verb} {}", made.kind.label()), error, stored });
        result
    }

    async fn find(&self, made: &Made) -> commands::Result<Option<Arc<Object>>> {
        let objects = self.target.site().await?.all(made.kind).await?;
        let is_it = |object: &&Arc<Object>| made.id.as_ref() == Some(&object.id) || object.key.starts_with(&made.name);
        Ok(objects.iter().filter(|object| !object.is_generated()).find(is_it).cloned())
    }

    /// Returns whether the object is known to be gone.
    async fn remove(&mut self, made: &mut Made) -> bool {
        let mut was_deleted = false;
        for attempt in 0..=TRIES {
            let found = self.find(made).await;
            made.is_there = matches!(found, Ok(Some(_)));

            match found {
                Ok(Some(object)) if attempt < TRIES => {
                    (made.id, made.may_exist) = (Some(object.id.clone()), true);
                    let answer = self.write(&tool(Op::Delete, made.kind), made.handle()).await;
                    was_deleted = answer.outcome != Outcome::Failed;

                    let action = format!("delete {}", made.kind.label());
                    self.steps.push(Step { action, error: answer.record.error, stored: None });
                    if answer.outcome == Outcome::Applied {
                        continue;
                    }
                }
                Ok(Some(_)) => return false,
                Ok(None) if was_deleted => return true,
                _ if !made.may_exist => return true,
                // A create that got no answer may yet land, and a console that restarts lists nothing.
                _ => {}
            }
            tokio::time::sleep(PAUSE).await;
        }
        false
    }
}
