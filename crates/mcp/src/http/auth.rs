//! Bearer tokens, and the record of those who lack one.

use std::{
    net::IpAddr,
    sync::Mutex,
    time::{Duration, Instant},
};

use axum::http::{HeaderMap, header::AUTHORIZATION};
use engine::Engine;
use model::lock;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

const WINDOW: Duration = Duration::from_secs(3600);
const LOGGED_SINGLY: u64 = 16;

/// Gives each token's holder their own `T`.
pub struct Gate<T> {
    engine: Engine,
    /// Digests, so that comparing takes the same time whatever a token's length.
    holders: Vec<([u8; 32], T)>,
    /// When the present window began, and the failures in it.
    failures: Mutex<(Instant, u64)>,
}

impl<T> Gate<T> {
    pub fn new(engine: &Engine, admit: impl Fn(&engine::Token) -> T) -> Self {
        let holders =
            engine.settings().tokens.iter().map(|token| (digest(token.secret.expose()), admit(token))).collect();
        Self { engine: engine.clone(), holders, failures: Mutex::new((Instant::now(), 0)) }
    }

    pub fn admit(&self, headers: &HeaderMap, peer: IpAddr) -> Option<&T> {
        let credentials = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let Some((_, token)) = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) else {
            self.record_failure("no bearer token", peer);
            return None;
        };
        let offered = digest(token.trim());
        // Every token is compared, whichever matches.
        let found = self
            .holders
            .iter()
            .fold(None, |found, (known, holder)| bool::from(known.ct_eq(&offered)).then_some(holder).or(found));
        if found.is_none() {
            self.record_failure("an unknown token", peer);
        }
        found
    }

    /// Logs an hour's first failures one by one, and after that only each time that their number doubles.
    fn record_failure(&self, what: &str, peer: IpAddr) {
        let mut failures = lock(&self.failures);
        if failures.0.elapsed() > WINDOW {
            *failures = (Instant::now(), 0);
        }
        failures.1 += 1;
        let count = failures.1;
        drop(failures);
        if count <= LOGGED_SINGLY || count.is_power_of_two() {
            self.engine.refuse_auth(&format!("{peer} sent {what} (failure {count} of this hour)"));
        }
    }
}

fn digest(token: &str) -> [u8; 32] {
    Sha256::digest(token).into()
}
