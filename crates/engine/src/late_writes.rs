//! Waiting for hardware to show a write whose outcome was unknown.
//!
//! Until it shows, the device reads as it did before, so an undo would find nothing to do and the write would then land.

use std::time::Duration;

use audit::Record;
use commands::{Site, storage};
use model::{Change, Op, Timestamp};
use tokio::time::{Instant, sleep};

/// How long after its record a write is still waited for.
const PATIENCE: Duration = Duration::from_secs(15);
const PAUSE: Duration = Duration::from_millis(250);

/// The record's changes to hardware that no read had shown when it was written.
pub(crate) fn late_writes(record: &Record) -> impl Iterator<Item = &Change> {
    record.undoable().filter(|change| change.op == Op::Update && storage::lags(change.kind) && !change.stands())
}

/// Call this before planning a record's undo. It gives a warning for each device that still does not show its change.
pub async fn wait_for_late_writes(site: &Site, record: &Record) -> commands::Result<Vec<String>> {
    let age = Timestamp::now().millis().saturating_sub(record.ts.millis());
    let deadline = Instant::now() + PATIENCE.saturating_sub(Duration::from_millis(age.try_into().unwrap_or(0)));

    let mut warnings = Vec::new();
    for change in late_writes(record) {
        while is_pending(site, change).await? {
            if Instant::now() >= deadline {
                let subject = change.subject();
                warnings
                    .push(format!("That call's change to {subject} is not showing. If it lands later, undo again."));
                break;
            }
            sleep(PAUSE).await;
        }
    }
    Ok(warnings)
}

/// Whether any field of the change still has its old value.
async fn is_pending(site: &Site, change: &Change) -> commands::Result<bool> {
    let Ok(mac) = change.key.parse() else { return Ok(false) };
    let Some(device) = site.fresh().by_mac(change.kind, mac).await? else { return Ok(false) };

    Ok(change.after.iter().any(|(path, after)| {
        let before = change.before.get(path).cloned().unwrap_or_default();
        device.has(path, before) && !device.has(path, after.clone())
    }))
}
