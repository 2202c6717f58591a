use model::{Change, Fields};

use super::*;

/// A call that turns the forward on or off.
fn switch(id: &str, session: &str, enabled: bool, outcome: Outcome) -> Record {
    let after = Fields::from_iter([("enabled".into(), enabled.into())]);
    let changes = vec![Change { after, ..Change::new(Op::Update, Kind::PortForward, "f1", "Game") }];
    let (id, session, plan) = (id.into(), session.into(), Some(enabled.to_string()));
    let dry_run = outcome == Outcome::Previewed;
    Record { v: 2, id, session, plan, changes, dry_run, outcome: Some(outcome), ..Record::default() }
}

fn fates_of(records: Vec<Record>) -> Vec<Option<Fate>> {
    let previews: Vec<_> = records.iter().filter(|one| one.is_preview()).map(|one| one.id.clone()).collect();
    let fates = Fates::of(previews.iter().map(String::as_str), records);
    previews.iter().map(|id| fates.on(id, &SiteKey::default())).collect()
}

fn off_on_off() -> Vec<Record> {
    [("1", false), ("2", true), ("3", false)].map(|(id, on)| switch(id, "ann", on, Outcome::Previewed)).into()
}

#[test]
fn another_sessions_apply_settles_only_the_first_preview_of_its_plan() {
    let log = [off_on_off(), vec![switch("4", "bob", false, Outcome::Applied)]].concat();
    assert_eq!(fates_of(log), [Some(Fate::Applied), None, None]);
}

#[test]
fn a_sessions_own_apply_settles_all_that_it_previewed_of_the_field() {
    let log = [off_on_off(), vec![switch("4", "ann", false, Outcome::Applied)]].concat();
    assert_eq!(fates_of(log), [Some(Fate::Applied), Some(Fate::Overtaken), Some(Fate::Applied)]);
}

#[test]
fn an_applied_delete_overtakes_the_previews_of_its_object() {
    let mut delete = Record { plan: None, ..switch("4", "ann", false, Outcome::Applied) };
    delete.changes[0].op = Op::Delete;
    assert_eq!(fates_of([off_on_off(), vec![delete]].concat()), [Some(Fate::Overtaken); 3]);
}

#[test]
fn only_a_rollback_makes_a_replayed_preview_pending_again() {
    let from = |source, id| Record { source: Some(source), ..switch(id, "run", false, Outcome::Applied) };
    let (replay, undo) = (from(Source::Replay(vec!["1".into()]), "4"), from(Source::Undo(vec!["4".into()]), "5"));
    let rollback = Record { rollback: true, ..undo.clone() };

    assert_eq!(fates_of([off_on_off(), vec![replay.clone(), undo]].concat())[0], Some(Fate::Applied));
    assert_eq!(fates_of([off_on_off(), vec![replay, rollback]].concat())[0], None);
}
