//! What goes into the engine and what comes out.

use audit::{Record, Source};
use commands::{Image, Write};
use model::Outcome;
use serde_json::Value;

use crate::Scopes;

#[derive(Clone)]
pub struct Caller {
    /// The token's name over HTTP, else the name that the client gives itself. Each has its own session.
    pub client_id: String,
    pub scopes: Scopes,
    pub origin: Origin,
}

/// Where a caller is, which decides whose previews it may list and discard.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// Over HTTP. It sees only its own.
    Token,
    /// Over stdio. It runs as the user, who can read the whole log, so it may list the last draft and name any preview.
    Client,
    /// One command, which has no draft of its own. So the last session's stands in for that.
    Shell,
}

impl Caller {
    /// A caller on this machine, who may do all that the settings allow.
    pub fn local(client_id: impl Into<String>, origin: Origin) -> Self {
        Self { client_id: client_id.into(), scopes: Scopes::all(), origin }
    }
}

/// Where a call stands with the person, under `MCP_UNIFI_WRITES=approve`.
#[derive(Clone, Debug, Default)]
pub enum Consent {
    #[default]
    CannotAsk,
    /// An apply is answered with a logged preview and a [`Question`]. Ask it, then make the same call with the reply.
    CanAsk,
    Granted {
        plan: String,
    },
    Declined {
        plan: String,
    },
}

#[derive(Clone)]
pub struct Call {
    pub tool: String,
    /// Anything but an object or null is answered and logged as an error.
    pub arguments: Value,
    pub caller: Caller,
    pub consent: Consent,
}

/// A write by the person's own hand, as replay makes them. Of the write modes, only `off` binds it.
pub struct Reissue {
    /// The tool and arguments that the record shows.
    pub tool: String,
    pub args: Value,
    pub write: Write,
    pub controller: String,
    pub site: String,
    pub applies: bool,
    /// Whether it takes back a step of a failed run, which no gate denies.
    pub is_rollback: bool,
    /// Whether it is only a part of what its source asked for.
    pub is_in_part: bool,
    pub client_id: String,
    pub reason: Option<String>,
    pub source: Source,
}

/// A plan that waits for the person's yes or no.
#[derive(Clone, Debug)]
pub struct Question {
    /// The plan's digest.
    pub plan: String,
    /// The plan in words, without secrets.
    pub message: String,
}

pub struct Answer {
    /// One block of compact JSON, without secrets.
    pub text: String,
    pub outcome: Outcome,
    pub image: Option<Image>,
    pub question: Option<Question>,
    /// What was logged, before it was scrubbed. A write's changes have the ids and results that the controller gave.
    pub record: Box<Record>,
}

impl Answer {
    pub fn is_success(&self) -> bool {
        self.outcome.is_success()
    }
}
