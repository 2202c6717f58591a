//! Sessions: one caller's run of calls, which ends with the process or after an idle hour.

use std::{
    collections::HashMap,
    sync::Mutex,
    time::{Duration, SystemTime},
};

use commands::Previews;
use model::lock;

const IDLE: Duration = Duration::from_secs(3600);

struct Session {
    id: String,
    previews: Previews,
    /// By the wall clock, which also runs while a laptop sleeps.
    last_call: SystemTime,
}

#[derive(Default)]
pub(crate) struct Sessions(Mutex<HashMap<String, Session>>);

impl Sessions {
    /// The id of this client's session, and what its previews would create.
    pub fn of(&self, client_id: &str) -> (String, Previews) {
        let (now, mut sessions) = (SystemTime::now(), lock(&self.0));
        sessions.retain(|_, session| now.duration_since(session.last_call).unwrap_or_default() < IDLE);
        let session = sessions.entry(client_id.into()).or_insert_with(|| Session {
            id: uuid::Uuid::new_v4().to_string(),
            previews: Previews::default(),
            last_call: now,
        });
        session.last_call = now;
        (session.id.clone(), session.previews.clone())
    }
}
