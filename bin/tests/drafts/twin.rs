//! The twin test. A random session is previewed on one console, and simply applied on its twin.
//!
//! `TWIN_SESSIONS=2000 cargo test --release --test end_to_end drafts::twin -- --nocapture` tries more sessions, and
//! `TWIN_SEED` says which is the first.

use serde_json::{Value, json};

use super::{
    APPLY, reads,
    revisions::Twin,
    sessions::{Call, Counts, Session, check_sessions},
    side::{Side, configuration_of},
};
use crate::support::{Output, differences};

/// A session that has been previewed on one console and applied on the other.
pub struct Previewed<'a> {
    pub draft: Side,
    pub twin: Twin<'a>,
    turns: usize,
    has_revision: bool,
}

impl<'a> Previewed<'a> {
    /// Makes all of the session's calls.
    pub fn all_of(session: &'a Session, counts: &Counts) -> Result<Self, String> {
        let mut both = Self::new(session);
        session.calls.iter().try_for_each(|call| both.make(call, counts))?;
        Ok(both)
    }

    fn new(session: &'a Session) -> Self {
        Self { draft: Side::previewing(session), twin: Twin::new(session), turns: 0, has_revision: false }
    }

    /// Makes one call on both consoles, which must agree on whether to take it.
    fn make(&mut self, call: &Call, counts: &Counts) -> Result<(), String> {
        self.turns += 1;
        let is_revision = self.twin.is_revision(call, self.turns);
        let previewed = self.draft.preview(call);
        let taken = match call.is_action() {
            true => self.preview_action(call, &previewed),
            false => self.twin.take(call, self.turns),
        };

        let sort = if is_revision { "revisions" } else { "calls" };
        match (previewed["success"] == true, taken) {
            (true, Ok(())) => {
                counts.add(&format!("{sort} accepted"));
                counts.note_accepted(&call.tool);
                self.has_revision |= is_revision;
            }
            (false, Err(_)) => counts.add(&format!("{sort} refused")),
            (true, Err(refusal)) => return Err(format!("only the twin refuses ({sort}) {call}: {refusal}")),
            (false, Ok(())) => return Err(format!("only the draft refuses ({sort}) {call}: {}", previewed["error"])),
        }
        Ok(())
    }

    /// What an action does is no configuration, so the twin only previews it too. Then both withdraw it.
    fn preview_action(&self, call: &Call, previewed: &Value) -> Result<(), String> {
        let theirs = self.twin.side.preview(call);
        for (side, answer) in [(&self.draft, previewed), (&self.twin.side, &theirs)] {
            if let Some(id) = answer["preview"].get("audit_id") {
                let discarded = side.client.data("unifi_discard_preview", json!({"audit_id": id}));
                assert_eq!(discarded["discarded"], json!([id]));
            }
        }
        (theirs["success"] == true).ok_or_else(|| theirs["error"].to_string())
    }

    fn compare_reads(&self) -> Result<(), String> {
        expect_none("the reads differ (draft → twin)", &reads::compare(&self.draft, &self.twin))
    }

    /// Applies the draft. `--actions` lets it make the changes that open a door.
    pub fn apply(&self, more: &[&str]) -> Output {
        self.draft.home.replay(&[APPLY, &["--actions"], more].concat())
    }

    pub fn compare_consoles(&self) -> Result<(), String> {
        let [ours, theirs] = [&self.draft, &self.twin.side].map(|side| configuration_of(&side.console));
        expect_none("the consoles differ (applied draft → twin)", &differences(&ours, &theirs))
    }

    pub fn expect_no_writes(&self, when: &str) -> Result<(), String> {
        let writes = self.draft.console.writes();
        writes.is_empty().ok_or_else(|| format!("{when}, yet the console was sent {writes:?}"))
    }
}

pub fn expect_none(what: &str, faults: &[String]) -> Result<(), String> {
    const SHOWN: usize = 8;
    faults.is_empty().ok_or_else(|| format!("{what}:\n    {}", faults[..faults.len().min(SHOWN)].join("\n    ")))
}

fn check(session: &Session, counts: &Counts) -> Result<(), String> {
    let mut both = Previewed::new(session);
    // A wrong write matters more than a wrong read, so it is reported first.
    let mut reads = Ok(());
    for (index, call) in session.calls.iter().enumerate() {
        if index > 0 && index == session.read_after {
            reads = both.compare_reads();
        }
        both.make(call, counts)?;
    }
    let reads = reads.and_then(|()| both.compare_reads());
    both.expect_no_writes("nothing was applied")?;

    // On a site that nobody has touched, only a delete needs a yes, or a step that a revision has since altered.
    let deletes = both.twin.changes().any(|change| change["op"] == "delete");
    let applied = both.apply(if deletes || both.has_revision { &["--yes"] } else { &[] });
    if applied.status != 0 {
        return Err(format!("the apply exits {}:\n{}", applied.status, applied.text()));
    }
    both.compare_consoles()?;
    reads?;

    let left = both.draft.client.data("unifi_get_draft", json!({}))["previews"].take();
    (left == json!([])).ok_or_else(|| format!("the draft was applied, yet it still has {left}"))
}

#[test]
fn a_draft_accepts_shows_and_applies_what_its_calls_would() {
    let counts = check_sessions(22, 30, check);
    assert!(counts.of("calls accepted") >= counts.of("sessions"), "hardly any call was accepted");

    let unseen = counts.tools_never_accepted();
    println!("{:>7} write tools never accepted", unseen.len());
    assert!(unseen.is_empty() || counts.of("sessions") < 2000, "no call of these was accepted: {unseen:?}");
}
