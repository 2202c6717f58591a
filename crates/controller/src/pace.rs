//! Keeps requests to Protect's official API within its rate limit.

use std::{
    collections::VecDeque,
    sync::{Mutex, MutexGuard},
    time::Duration,
};

use model::lock;
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::{Instant, sleep_until},
};

/// The API allows about ten, which its other clients share.
const REQUESTS_PER_WINDOW: usize = 8;
pub const WINDOW: Duration = Duration::from_secs(1);

/// A fixed number of turns, each of which rests for a window after its answer.
///
/// Counting from the start instead would let requests that waited for a connection arrive together with the next ones.
pub struct Pace {
    turns: Semaphore,
    /// When each turn that is not in use may be taken again.
    rested: Mutex<VecDeque<Instant>>,
}

pub struct Turn<'a> {
    pace: &'a Pace,
    _permit: SemaphorePermit<'a>,
}

impl Pace {
    pub fn new() -> Self {
        let rested = VecDeque::from([Instant::now(); REQUESTS_PER_WINDOW]).into();
        Self { turns: Semaphore::new(REQUESTS_PER_WINDOW), rested }
    }

    fn rested(&self) -> MutexGuard<'_, VecDeque<Instant>> {
        lock(&self.rested)
    }

    pub async fn turn(&self) -> Option<Turn<'_>> {
        let turn = Turn { pace: self, _permit: self.turns.acquire().await.ok()? };
        let rested = self.rested().pop_front()?;
        sleep_until(rested).await;
        Some(turn)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.pace.rested().push_back(Instant::now() + WINDOW);
    }
}
