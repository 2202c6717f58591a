//! `--atomic`: takes back what a failed run has written.

use std::collections::HashMap;

use audit::{Record, Source};
use commands::{Restate, Write};
use engine::{Engine, Reissue, wait_for_late_writes};
use model::{Change, Op};
use serde_json::json;

use crate::CLIENT_ID;

/// Takes back the run's records, newest first, from the values in memory. Returns the changes that stand, or may.
///
/// A step that cannot be taken back does not stop the others: any that depend on it refuse by themselves.
pub async fn roll_back(engine: &Engine, written: &[Record]) -> Vec<(Change, String)> {
    let (mut standing, mut successors) = (Vec::new(), HashMap::new());
    for record in written.iter().rev() {
        // The step that failed has rolled itself back, and what it had deleted has a new id.
        let own = record.changes.iter().filter(|change| change.op == Op::Delete);
        successors.extend(own.filter_map(Change::succession));

        let actions = record.undoable().filter(|change| change.op == Op::Action);
        standing.extend(actions.map(|action| (action.clone(), "a one-off action cannot be taken back.".into())));

        let mut restate = Restate::inverse_of(record.undoable(), record.refs.clone());
        restate.replace_ids(&successors);
        let has_action = record.undoable().any(|change| change.op == Op::Action);
        let is_moot = restate.changes.is_empty() && (has_action || record.success != Some(true));
        if is_moot {
            continue;
        }

        match take_back(engine, record, restate).await {
            Ok(changes) => successors.extend(changes.into_iter().filter_map(|one| Some((one.restores?, one.id)))),
            Err((undone, why)) => {
                let stands = |change: &&Change| {
                    change.op != Op::Action && !change.only_marks_place() && !undone.contains(&change.id)
                };
                standing.extend(record.undoable().filter(stands).map(|change| (change.clone(), why.clone())));
            }
        }
    }
    standing.reverse();
    standing
}

/// The changes that took the record back, or the objects that were taken back all the same and why the rest was not.
async fn take_back(engine: &Engine, record: &Record, restate: Restate) -> Result<Vec<Change>, (Vec<String>, String)> {
    let (controller, site) = (record.controller.clone().unwrap_or_default(), record.site.clone().unwrap_or_default());
    let late = async { wait_for_late_writes(&engine.site(Some(&controller), Some(&site)).await?, record).await };
    let doubts = late.await.unwrap_or_default();

    let reissue = Reissue {
        tool: "unifi_undo".into(),
        args: json!({"audit_id": record.id}),
        write: Write::Restate(restate),
        controller,
        site,
        applies: true,
        is_rollback: true,
        is_in_part: false,
        client_id: CLIENT_ID.into(),
        reason: None,
        source: Source::Undo(vec![record.id.clone()]),
    };
    let undo = engine.reissue(reissue).await.record;
    match undo.error.clone().or(doubts.into_iter().next()) {
        None => Ok(undo.changes),
        Some(why) => {
            let undone = undo.changes.into_iter().filter(Change::stands).map(|one| one.restores.unwrap_or(one.id));
            Err((undone.collect(), why))
        }
    }
}
