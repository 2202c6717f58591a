//! Failures that a test can order in advance.

use std::time::Duration;

use serde_json::Value;

use crate::wire::Request;

/// What happens to a request that a [`Fault`] catches.
#[derive(Clone, Debug)]
pub enum Effect {
    /// A well-formed 400. Nothing is stored.
    Refuse,
    /// Acknowledged as if it had worked. Nothing is stored.
    Ignore,
    /// This status, with an error body. Nothing is stored.
    Status(u16),
    /// Stored, then answered with this status.
    ApplyThenStatus(u16),
    /// The connection closes. Nothing is stored.
    DropBefore,
    /// Stored, then the connection closes.
    DropAfter,
    /// Never answered. Nothing is stored.
    HangBefore,
    /// Stored, and never answered.
    HangAfter,
    /// Handled this much later, even if the client has gone by then.
    Delay(Duration),
    /// A web page with this status. Nothing is stored.
    Html(u16),
    /// A 200 with this body. Nothing is stored.
    Body(String),
    /// Acknowledged as asked, but this field (dots reach inside objects) is stored with this value.
    StoreInstead(String, Value),
    /// Handled as usual, but a JSON answer goes through this function, which is also given the number.
    Rewrite(fn(Value, u64) -> String, u64),
}

#[derive(Clone, Debug)]
enum Trigger {
    Any,
    Write,
    Path { method: String, substring: String },
    Route(String),
}

/// Which requests to spoil, how often, and how. By default it strikes once, with [`Effect::Refuse`].
#[derive(Clone, Debug)]
pub struct Fault {
    trigger: Trigger,
    skips: usize,
    strikes: usize,
    effect: Effect,
}

impl Fault {
    /// The `n`th write from now, counted from 1.
    pub fn on_write(n: usize) -> Self {
        Self { trigger: Trigger::Write, skips: n.saturating_sub(1), strikes: 1, effect: Effect::Refuse }
    }

    /// The `n`th request of any sort from now, counted from 1.
    pub fn on_request(n: usize) -> Self {
        Self { trigger: Trigger::Any, ..Self::on_write(n) }
    }

    /// The next request with this method whose path and query contain `substring`.
    pub fn on_path(method: impl AsRef<str>, substring: impl Into<String>) -> Self {
        let trigger = Trigger::Path { method: method.as_ref().to_uppercase(), substring: substring.into() };
        Self { trigger, ..Self::on_write(1) }
    }

    /// Every request whose path contains `substring` gets a 404, as on a version that lacks the route.
    pub fn missing_route(substring: impl Into<String>) -> Self {
        Self { trigger: Trigger::Route(substring.into()), ..Self::on_write(1) }.always().does(Effect::Status(404))
    }

    /// Strikes `n` such requests in a row.
    pub fn times(self, n: usize) -> Self {
        Self { strikes: n, ..self }
    }

    /// Strikes until the faults are cleared.
    pub fn always(self) -> Self {
        self.times(usize::MAX)
    }

    pub fn does(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }

    fn watches(&self, request: &Request) -> bool {
        match &self.trigger {
            Trigger::Any => true,
            Trigger::Write => request.is_write(),
            Trigger::Path { method, substring } => request.method == *method && request.target.contains(substring),
            Trigger::Route(substring) => request.path().contains(substring),
        }
    }
}

/// Shows `request` to every fault, and gives the effect of the oldest one that is due.
pub(crate) fn strike(faults: &mut [Fault], request: &Request) -> Option<Effect> {
    let mut effect = None;
    for fault in faults.iter_mut().filter(|fault| fault.strikes > 0 && fault.watches(request)) {
        if fault.skips > 0 {
            fault.skips -= 1;
        } else if effect.is_none() {
            fault.strikes -= 1;
            effect = Some(fault.effect.clone());
        }
    }
    effect
}
