//! Sessions: one caller's run of calls, which ends with the process or after an idle hour.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::{Duration, SystemTime},
};

use audit::Record;
use model::lock;

use crate::drafts::Drafts;

const IDLE: Duration = Duration::from_secs(3600);

struct Session {
    id: String,
    drafts: Arc<Drafts>,
    /// By the wall clock, which also runs while a laptop sleeps.
    last_call: SystemTime,
}

#[derive(Clone, Default)]
pub(crate) struct Sessions(Arc<Mutex<HashMap<String, Session>>>);

impl Sessions {
    /// The id of this client's session, and its drafts.
    pub fn of(&self, client_id: &str) -> (String, Arc<Drafts>) {
        let (now, mut sessions) = (SystemTime::now(), lock(&self.0));
        sessions.retain(|_, session| now.duration_since(session.last_call).unwrap_or_default() < IDLE);
        let session = sessions.entry(client_id.into()).or_insert_with(|| Session {
            id: uuid::Uuid::new_v4().to_string(),
            drafts: Arc::default(),
            last_call: now,
        });
        session.last_call = now;
        (session.id.clone(), session.drafts.clone())
    }

    /// Tells every draft of a record that this process has written, which may settle some of its previews.
    pub fn announce(&self, record: &Record) {
        lock(&self.0).values().for_each(|session| session.drafts.follow(record));
    }

    pub fn has(&self, id: &str) -> bool {
        lock(&self.0).values().any(|session| session.id == id)
    }
}
