//! Asking the person about a plan, through elicitation.
//!
//! Up to revision 2025-11-25 the server sends a request and waits. From 2026-07-28 it answers "input required", and the
//! client makes the same call again with the reply and a ticket.

use std::{
    collections::VecDeque,
    hash::{BuildHasher, RandomState},
    sync::{Mutex, MutexGuard},
    time::{Duration, Instant},
};

use engine::{Call, Consent, Question};
use model::lock;
use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction, ElicitationSchema,
    InputRequest, InputRequiredResult,
};
use serde::Deserialize;
use uuid::Uuid;

use crate::server::Context;

/// The name of both the question and its one field.
const APPROVE: &str = "approve";
const PATIENCE: Duration = Duration::from_secs(600);
const MAX_OPEN_QUESTIONS: usize = 1024;

pub fn can_ask(context: &Context) -> bool {
    context.client_capabilities().and_then(|client| client.elicitation).is_some_and(|modes| modes.supports_form())
}

pub fn asks_by_result(context: &Context) -> bool {
    context.protocol_version().is_some_and(|version| !version.has_initialize())
}

/// A client that fails to ask, or a person who never answers, has not declined.
pub async fn elicit(question: Question, context: &Context) -> Consent {
    let reply = context.peer.create_elicitation_with_timeout(form(question.message), Some(PATIENCE)).await;
    reply.map_or(Consent::CannotAsk, |reply| consent(&reply, question.plan))
}

/// The form has a field because clients may accept an empty one without showing it.
fn form(message: String) -> ElicitRequestParams {
    let schema = ElicitationSchema::builder()
        .required_bool_with(APPROVE, |field| field.title("Apply this plan").with_default(true));
    ElicitRequestParams::FormElicitationParams { meta: None, message, requested_schema: schema.build_unchecked() }
}

fn consent(reply: &ElicitResult, plan: String) -> Consent {
    let unticked = reply.content.as_ref().and_then(|content| content.get(APPROVE)).is_some_and(|value| value != true);
    if reply.action == ElicitationAction::Accept && !unticked {
        Consent::Granted { plan }
    } else {
        Consent::Declined { plan }
    }
}

struct Open {
    ticket: String,
    /// A hash of the call, so that a yes serves only the caller and the arguments that it was given for.
    call: u64,
    plan: String,
    asked: Instant,
}

/// The questions that await a reply. They are kept here, not in the ticket, so that one yes is good for one apply.
#[derive(Default)]
pub struct Questions {
    open: Mutex<VecDeque<Open>>,
    hasher: RandomState,
}

impl Questions {
    fn open(&self) -> MutexGuard<'_, VecDeque<Open>> {
        let mut open = lock(&self.open);
        while open.len() > MAX_OPEN_QUESTIONS || open.front().is_some_and(|oldest| oldest.asked.elapsed() > PATIENCE) {
            open.pop_front();
        }
        open
    }

    fn hash(&self, call: &Call) -> u64 {
        self.hasher.hash_one((&call.caller.client_id, &call.tool, &call.arguments))
    }

    pub fn ask(&self, call: &Call, question: Question) -> InputRequiredResult {
        let ticket = Uuid::new_v4().to_string();
        self.open().push_back(Open {
            ticket: ticket.clone(),
            call: self.hash(call),
            plan: question.plan,
            asked: Instant::now(),
        });
        let request = InputRequest::Elicitation(ElicitRequest::new(form(question.message)));
        InputRequiredResult::new(Some([(APPROVE.into(), request)].into()), Some(ticket))
    }

    /// The reply that this request carries, if it is to an open question about this very call.
    pub fn take_reply(&self, call: &Call, request: &CallToolRequestParams) -> Option<Consent> {
        let ticket = request.request_state.as_ref()?;
        let reply = ElicitResult::deserialize(request.input_responses.as_ref()?.get(APPROVE)?).ok()?;
        let (call, mut open) = (self.hash(call), self.open());
        let position = open.iter().position(|question| question.ticket == *ticket && question.call == call)?;
        open.remove(position).map(|question| consent(&reply, question.plan))
    }
}
