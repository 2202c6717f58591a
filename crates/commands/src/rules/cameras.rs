//! Cameras: privacy mode, the switch that recording settings need, and what each model supports.

use model::{Action, Needs, Object, printable};
use serde_json::{Value, json};

use super::{Draft, Edit, Rules};
use crate::{Planner, Result, Site, error::refuse, storage::whole_picture};

const MODE: &str = "recordingSettings.mode";
const RETENTION: &str = "recordingSettings.retentionDurationMs";
pub(super) const PRIVACY: &str = "privacyMode";
const BEFORE_PRIVACY: &str = "beforePrivacyMode";

pub(super) struct Cameras;

impl Rules for Cameras {
    async fn complete(_: &Site, draft: &mut Draft<'_>) -> Result<()> {
        let Some(camera) = draft.held else { return Ok(()) };
        if draft.given(MODE).or(draft.given(RETENTION)).is_some() {
            draft.imply("useGlobal", false);
        }
        let (was_on, mut before) = (camera.has(PRIVACY, true), camera.get(BEFORE_PRIVACY));
        match (was_on, draft.get(PRIVACY) == true) {
            (_, true) => {
                for (path, member, meanwhile) in taken_over() {
                    let later = draft.values.shift_remove(path).or_else(|| (!was_on).then(|| camera.get(path)));
                    if let Some(value) = later.filter(|value| !value.is_null()) {
                        before[member] = value;
                    }
                    if draft.gives(PRIVACY, true) {
                        draft.set(path, meanwhile);
                    }
                }
                draft.set(BEFORE_PRIVACY, before);
            }
            (true, false) => {
                // What someone has changed on the console since then stays as they left it.
                for (path, member, meanwhile) in taken_over() {
                    if camera.has(path, meanwhile) && !before[member].is_null() {
                        draft.imply(path, before[member].take());
                    }
                }
                draft.set(BEFORE_PRIVACY, Value::Null);
            }
            (false, false) if draft.gives(PRIVACY, false) && is_masked(camera) => {
                refuse!(
                    "{} is masked by a privacy zone that was made elsewhere. Remove it in Protect.",
                    camera.subject()
                )
            }
            (false, false) => {}
        }
        Ok(())
    }

    async fn prepare(planner: &mut Planner<'_>, edit: &Edit<'_>) -> Result<()> {
        let (camera, name) = (edit.after, edit.after.subject());
        for (path, offered) in [
            ("smartDetectSettings.objectTypes", "featureFlags.smartDetectTypes"),
            ("smartDetectSettings.audioTypes", "featureFlags.smartDetectAudioTypes"),
            ("videoMode", "featureFlags.videoModes"),
        ] {
            let is_known = !camera.get(offered).is_null();
            let (asked, offered) = ([camera.texts(path), vec![camera.text(path)]].concat(), camera.texts(offered));
            let lacking = asked.iter().find(|word| !word.is_empty() && !offered.contains(word));
            if let Some(word) = lacking.filter(|_| is_known && edit.touches(&[path])) {
                let (word, offered) = (printable(word), model::show(&offered.into()));
                refuse!("{name} does not offer '{word}' for `{path}`. Choose among {offered}.");
            }
        }
        for path in ["motionZones", "privacyZones"] {
            if let Some(zone) =
                zones(camera, path).iter().find(|zone| zone["points"].is_null() && edit.touches(&[path]))
            {
                refuse!("{name} has no zone {} in `{path}`. Draw it in Protect first.", zone["id"]);
            }
        }
        match (edit.touches(&[PRIVACY]), camera.has(PRIVACY, true)) {
            (true, true) if camera.get("featureFlags.hasPrivacyMask") == false => {
                refuse!("{name} cannot mask its picture. Set its recording mode to never instead.")
            }
            (true, true) => planner.warn(format!("{name} shows, hears and records nothing until privacy mode is off.")),
            (true, false) if is_masked(camera) => {
                planner.warn(format!("Another privacy zone still masks all of {name}."))
            }
            (false, true) if edit.touches(&[BEFORE_PRIVACY]) => {
                planner.warn(format!("{name} is in privacy mode, so this takes effect when that is turned off."));
            }
            (false, false) if edit.touches(&[MODE, "useGlobal"]) && camera.has(MODE, "never") => {
                planner.warn(format!("{name} records nothing from now on."));
            }
            _ => {}
        }
        if edit.touches(&["micVolume"]) && planner.site.has(Needs::ApiKey) {
            // The official API takes 1 to 100.
            if camera.has("micVolume", 0) {
                planner.site.require(Needs::Password, "a `micVolume` of 0")?;
            }
            if edit.before.is_some_and(|before| before.has("micVolume", 0)) {
                planner.warn(format!("{name} is muted now. Undo can mute it again only with a password login."));
            }
        }
        if edit.touches(&["useGlobal"]) && camera.has("useGlobal", false) {
            planner.warn(format!("{name} stops following the console's global recording settings."));
        }
        if edit.touches(&[RETENTION]) && edit.is_set(RETENTION) {
            planner.warn(format!("Protect erases older recordings of {name}, which undo cannot bring back."));
        }
        Ok(())
    }

    fn check_action(planner: &mut Planner<'_>, action: Action, camera: &Object) -> Result<()> {
        let site = planner.site;
        match action {
            Action::GotoPreset if camera.get("featureFlags.isPtz") == false => {
                refuse!("{} cannot pan or tilt. Name a PTZ camera.", camera.subject())
            }
            Action::GotoPreset if site.reader().opens_official_protect() => {}
            Action::GotoPreset => site.require(Needs::ApiKey, "moving a camera")?,
            _ => site.require(Needs::Password, "rebooting a camera")?,
        }
        require_connected(camera)
    }
}

/// Each field that privacy mode takes over, with its name in `beforePrivacyMode` and its value meanwhile.
fn taken_over() -> [(&'static str, &'static str, Value); 3] {
    [(MODE, "mode", json!("never")), ("micVolume", "micVolume", json!(0)), ("useGlobal", "useGlobal", json!(false))]
}

fn zones(camera: &Object, path: &str) -> Vec<Value> {
    camera.get(path).as_array().cloned().unwrap_or_default()
}

fn is_masked(camera: &Object) -> bool {
    zones(camera, "privacyZones").iter().any(|zone| zone["points"] == whole_picture())
}

pub(crate) fn require_connected(camera: &Object) -> Result<()> {
    if camera.has("state", "DISCONNECTED") {
        refuse!("{} is not connected. Check its power and its link.", camera.subject());
    }
    Ok(())
}
