//! One call's account: the record that it builds up, and the answer. Every way out of a call passes through here.

use std::{sync::Arc, time::Instant};

use audit::{Log, LogError, Record, Recorded, ResultKind, ResultShape, Scrubber};
use commands::{Image, Plan, Tool};
use controller::Reader;
use model::{DeniedBy, Outcome};
use serde_json::{Map, Value, json};

use crate::{
    Answer, Question,
    drafts::{Drafts, Held, Joining},
    engine::Core,
    fit::fit,
    sessions::Sessions,
    target::Console,
};

/// Names that callers choose are cut to this many characters in a record.
const LONGEST_NAME: usize = 128;

/// Why a call did not succeed.
#[derive(Debug)]
pub(crate) struct Stop {
    pub outcome: Outcome,
    pub denied_by: Option<DeniedBy>,
    /// The cause, then what to do.
    pub message: String,
    /// More members for the answer.
    pub details: Box<Map<String, Value>>,
}

impl Stop {
    pub fn failed(message: impl ToString) -> Self {
        Self { outcome: Outcome::Failed, denied_by: None, message: message.to_string(), details: Box::default() }
    }

    pub fn denied(by: DeniedBy, message: impl ToString) -> Self {
        Self { outcome: Outcome::Denied, denied_by: Some(by), ..Self::failed(message) }
    }
}

impl From<commands::Error> for Stop {
    fn from(error: commands::Error) -> Self {
        Self::failed(error)
    }
}

impl From<LogError> for Stop {
    fn from(error: LogError) -> Self {
        Self::failed(format!("{error}. No call runs without its record: free the disk or correct the log's settings."))
    }
}

/// A call's success.
pub(crate) struct Reply {
    pub outcome: Outcome,
    /// The `data` or the `preview`.
    pub value: Value,
    /// Members of `value` that are secret and yet the point of the call, such as new vouchers' codes.
    pub revealed: Vec<(&'static str, Value)>,
    pub image: Option<Image>,
    pub question: Option<Question>,
}

impl Reply {
    pub fn new(outcome: Outcome, value: Value) -> Self {
        Self { outcome, value, revealed: Vec::new(), image: None, question: None }
    }
}

pub(crate) struct Account {
    pub record: Record,
    pub scrubber: Scrubber,
    pub drafts: Arc<Drafts>,
    pub joining: Option<Joining>,
    /// The drafts, where they must not change until this call is logged.
    pub held: Option<Held>,
    sessions: Sessions,
    /// The objects that the call looked at or changed.
    pub ids: Vec<String>,
    /// Warnings found before planning, which the plan takes over.
    pub warnings: Vec<String>,
    operation: String,
    reader: Option<Reader>,
    has_intent: bool,
    started: Instant,
}

pub(crate) fn clipped(name: &str) -> String {
    name.chars().take(LONGEST_NAME).collect()
}

impl Account {
    pub fn open(core: &Core, client_id: &str, tool: &str) -> Self {
        let client_id = clipped(client_id);
        let (session, drafts) = core.sessions.of(&client_id);
        let id = uuid::Uuid::now_v7().to_string();
        let record = Record { id, session, client_id, tool: clipped(tool), args: json!({}), ..Record::default() };
        let (scrubber, operation, started) = (Scrubber::default(), "run the call".into(), Instant::now());
        Self {
            record,
            scrubber,
            drafts,
            joining: None,
            held: None,
            sessions: core.sessions.clone(),
            ids: Vec::new(),
            warnings: Vec::new(),
            operation,
            reader: None,
            has_intent: false,
            started,
        }
    }

    pub fn name_tool(&mut self, tool: &Tool) {
        self.record.tool.clone_from(&tool.name);
        self.record.write = tool.writes();
        self.operation = tool.operation();
    }

    pub fn name_target(&mut self, console: &Console, site: Option<&str>) {
        self.record.controller = Some(console.name.clone());
        self.record.host = Some(console.host());
        self.record.site = Some(clipped(site.unwrap_or(&console.settings.site)));
        self.record.stub_mode = console.settings.stub;
        self.reader = Some(console.controller.reader());
        console.controller.secrets().iter().for_each(|secret| self.scrubber.learn_text(secret.expose()));
    }

    pub fn name_plan(&mut self, plan: &Plan) {
        self.record.changes = plan.changes().cloned().collect();
        (self.record.refs, self.record.kept) = (plan.refs.clone(), plan.kept.clone());
        if self.record.dry_run {
            self.record.pins.clone_from(&plan.pins);
        }
        for change in plan.changes() {
            self.scrubber.learn_change(change, &plan.refs);
        }
    }

    fn stamp(&mut self) {
        self.record.latency_ms = self.started.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
        self.record.stub_mode |= self.reader.as_ref().is_some_and(Reader::simulated);
    }

    pub async fn record_intent(&mut self, log: &Arc<Log>, plan: Plan) -> Result<Recorded<Plan>, Stop> {
        self.stamp();
        let (log, record, scrubber) = (log.clone(), self.record.clone(), self.scrubber.clone());
        let recorded = tokio::task::spawn_blocking(move || log.record_intent(record, &scrubber, plan)).await;
        let recorded = recorded.map_err(|_| self.after_panic())??;
        self.has_intent = true;
        Ok(recorded)
    }

    pub fn after_panic(&self) -> Stop {
        let outcome = if self.has_intent { Outcome::Unknown } else { Outcome::Failed };
        Stop { outcome, ..Stop::failed("unifi-mcp met an internal fault. Please report it, with this audit id.") }
    }

    pub async fn close(self, log: &Arc<Log>, ended: Result<Reply, Stop>) -> Answer {
        if !self.has_intent {
            return self.close_now(log, ended);
        }
        // Only a write's record waits for the disk.
        let (log, id) = (log.clone(), self.record.id.clone());
        tokio::task::spawn_blocking(move || self.close_now(&log, ended)).await.unwrap_or_else(|_| Answer::lost(id))
    }

    pub fn close_now(mut self, log: &Log, mut ended: Result<Reply, Stop>) -> Answer {
        self.conclude(&ended);
        let mut warning = None;
        if let Err(error) = log.append(self.record.clone(), &self.scrubber) {
            tracing::error!(%error, "an audit record was not written");
            if self.has_intent {
                warning = Some(format!("The outcome is true, but {error}. The log holds only this call's intent."));
            } else {
                ended = Err(error.into());
                self.conclude(&ended);
            }
        }
        match self.joining.take() {
            Some(joining) if self.record.is_preview() => self.drafts.join(joining, &self.record),
            _ if self.record.write && (ended.is_ok() || self.record.approval.is_some()) => {
                self.sessions.announce(&self.record)
            }
            _ => {}
        }

        let outcome = self.record.outcome.unwrap_or(Outcome::Unknown);
        tracing::debug!(tool = ?self.record.tool, id = self.record.id, %outcome, "call ended");
        let (mut body, image, question) = match ended {
            Ok(mut reply) => (self.success(&mut reply), reply.image, reply.question),
            Err(stop) => (self.failure(stop), None, None),
        };
        if let Some(warning) = warning {
            body.insert("warning".into(), warning.into());
        }
        if self.record.stub_mode {
            body.insert("stub_mode".into(), true.into());
        }
        let question = question.map(|one| Question { message: self.scrubber.scrub_text(&one.message).into(), ..one });
        Answer { text: fit(body.into()), outcome, image, question, record: self.record.into() }
    }

    fn conclude(&mut self, ended: &Result<Reply, Stop>) {
        self.stamp();
        let record = &mut self.record;
        let outcome = ended.as_ref().map_or_else(|stop| stop.outcome, |reply| reply.outcome);
        (record.outcome, record.success) = (Some(outcome), Some(outcome.is_success()));
        let kind = if outcome.is_success() { ResultKind::Ok } else { ResultKind::Error };
        record.result_shape = Some(ResultShape { kind, ids: self.ids.clone() });
        if let Err(stop) = ended {
            let error =
                format!("Failed to {}: {}.", self.operation, stop.message.trim_end_matches('.')).replace("?.", "?");
            record.error = Some(self.scrubber.scrub_text(&error).into());
            (record.denied_by, record.result) = (stop.denied_by, stop.denied_by.map(drop));
        }
    }

    fn success(&self, reply: &mut Reply) -> Map<String, Value> {
        let mut value = reply.value.take();
        self.scrubber.scrub(&mut value);
        if let Some(members) = value.as_object_mut().filter(|_| reply.outcome != Outcome::Ok) {
            members.extend(reply.revealed.drain(..).map(|(name, secret)| (name.into(), secret)));
            members.insert("audit_id".into(), self.record.id.as_str().into());
        }
        let mut body = Map::from_iter([("success".into(), true.into())]);
        match reply.outcome {
            Outcome::Previewed => {
                body.extend([("requires_confirmation".into(), true.into()), ("preview".into(), value)])
            }
            _ => body.extend([("data".into(), value)]),
        }
        body
    }

    fn failure(&self, stop: Stop) -> Map<String, Value> {
        let mut details = Value::Object(*stop.details);
        self.scrubber.scrub(&mut details);
        let mut body = Map::from_iter([
            ("success".into(), false.into()),
            ("error".into(), json!(self.record.error)),
            ("outcome".into(), json!(stop.outcome)),
        ]);
        if let Some(by) = stop.denied_by {
            body.insert("denied_by".into(), json!(by));
        }
        if let Value::Object(details) = details {
            body.extend(details);
        }
        body.insert("audit_id".into(), self.record.id.as_str().into());
        body
    }
}

impl Answer {
    /// The answer of a call whose task ended without one.
    pub(crate) fn lost(audit_id: String) -> Self {
        let error = "Failed to finish the call: unifi-mcp met an internal fault. See the audit log for what was sent.";
        let text =
            json!({"success": false, "error": error, "outcome": Outcome::Unknown, "audit_id": audit_id}).to_string();
        let record = Record { id: audit_id, error: Some(error.into()), ..Record::default() }.into();
        Self { text, outcome: Outcome::Unknown, image: None, question: None, record }
    }
}
