//! The sinks that lines are only sent to, and the queue that keeps a slow one from holding up calls.

use std::{
    fmt,
    io::{self, Write},
    sync::{Arc, Condvar, Mutex, PoisonError, mpsc},
    thread,
    time::Duration,
};

use model::lock;

use super::{SyslogAddress, syslog::Syslog};

const MAX_BACKLOG_BYTES: usize = 16 << 20;
const FLUSH_PATIENCE: Duration = Duration::from_secs(1);
const FIRST_RETRY: Duration = Duration::from_millis(20);
const SLOWEST_RETRY: Duration = Duration::from_secs(2);

pub(super) enum Outlet {
    Stdout,
    Syslog(Syslog),
}

impl Outlet {
    pub fn syslog(address: SyslogAddress) -> Self {
        Self::Syslog(Syslog::new(address))
    }

    pub fn send(&mut self, line: &str) -> io::Result<()> {
        match self {
            Self::Stdout => {
                let mut out = io::stdout().lock();
                out.write_all(line.as_bytes()).and_then(|()| out.flush())
            }
            Self::Syslog(syslog) => syslog.send(line.trim_end()),
        }
    }
}

impl fmt::Display for Outlet {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdout => out.write_str("standard output"),
            Self::Syslog(syslog) => write!(out, "syslog at {}", syslog.address),
        }
    }
}

#[derive(Default)]
struct Backlog {
    bytes: usize,
    /// Lines turned away since the queue was last empty.
    dropped: u64,
    failing: bool,
}

/// An outlet on a thread of its own, which retries each line until it is taken.
pub(super) struct Follower {
    name: String,
    lines: mpsc::Sender<String>,
    backlog: Arc<(Mutex<Backlog>, Condvar)>,
}

impl Follower {
    pub fn start(outlet: Outlet) -> Self {
        let (lines, queue) = mpsc::channel();
        let follower = Self { name: outlet.to_string(), lines, backlog: Arc::default() };
        let backlog = Arc::clone(&follower.backlog);
        thread::spawn(move || forward(outlet, &queue, &backlog));
        follower
    }

    pub fn offer(&self, line: &str) {
        let mut backlog = lock(&self.backlog.0);
        if backlog.bytes < MAX_BACKLOG_BYTES && self.lines.send(line.into()).is_ok() {
            backlog.bytes += line.len();
            return;
        }
        backlog.dropped += 1;
        if backlog.dropped == 1 {
            tracing::warn!("{} is too far behind, so it is missing audit records", self.name);
        }
    }

    pub fn flush(&self) {
        let (backlog, changed) = &*self.backlog;
        let busy = |backlog: &mut Backlog| backlog.bytes > 0 && !backlog.failing;
        let waited = changed.wait_timeout_while(lock(backlog), FLUSH_PATIENCE, busy);
        if waited.unwrap_or_else(PoisonError::into_inner).0.bytes > 0 {
            tracing::warn!("The last audit records did not reach {}", self.name);
        }
    }
}

fn forward(mut outlet: Outlet, queue: &mpsc::Receiver<String>, shared: &Arc<(Mutex<Backlog>, Condvar)>) {
    let (backlog, changed) = &**shared;
    for line in queue {
        let mut pause = FIRST_RETRY;
        while let Err(cause) = outlet.send(&line) {
            if pause == FIRST_RETRY {
                tracing::warn!("Audit records are waiting for {outlet}: {cause}");
            }
            lock(backlog).failing = true;
            changed.notify_all();
            if Arc::strong_count(shared) == 1 {
                return;
            }
            thread::sleep(pause);
            pause = SLOWEST_RETRY.min(pause * 2);
        }
        let mut backlog = lock(backlog);
        (backlog.bytes, backlog.failing) = (backlog.bytes - line.len(), false);
        if backlog.bytes == 0 {
            if backlog.dropped > 0 {
                tracing::warn!("{outlet} has caught up, and missed {} audit records", backlog.dropped);
            }
            backlog.dropped = 0;
            changed.notify_all();
        }
    }
}
