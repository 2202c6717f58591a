//! Changes to cameras that need planning of their own.

use std::sync::Arc;

use model::{Fields, Kind, Needs, Object};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::values::values;
use crate::{Planner, Result, error::refuse};

#[derive(Deserialize, JsonSchema)]
pub struct SetMotionSensitivity {
    /// MAC, id or exact name
    camera_id: String,
    #[schemars(range(max = 100))]
    sensitivity: u8,
}

/// Sensitivity belongs to motion zones, so each keeps its own old value for undo.
async fn set_sensitivity(planner: &mut Planner<'_>, camera: &Arc<Object>, sensitivity: u8) -> Result<Arc<Object>> {
    planner.site.require(Needs::Password, "motion sensitivity")?;
    let zones = camera.get("motionZones");
    let paths = zones.as_array().into_iter().flatten().map(|zone| format!("motionZones[{}].sensitivity", zone["id"]));
    let values: Fields = paths.map(|path| (path, sensitivity.into())).collect();
    if values.is_empty() {
        refuse!("{} has no motion zone. Draw one in Protect first.", camera.subject());
    }
    planner.update(camera, values).await
}

impl SetMotionSensitivity {
    pub(crate) async fn plan(&self, planner: &mut Planner<'_>) -> Result<()> {
        let camera = planner.find(Kind::Camera, &self.camera_id).await?;
        set_sensitivity(planner, &camera, self.sensitivity).await.map(drop)
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum RecordingMode {
    Always,
    Never,
    Detections,
    Schedule,
    Adaptive,
}

#[derive(Deserialize, JsonSchema)]
pub struct ProvisionCamera {
    /// MAC, id or exact name
    camera_id: String,
    recording_mode: Option<RecordingMode>,
    /// Of motion detection
    #[schemars(range(min = 1, max = 100))]
    sensitivity: Option<u8>,
    #[schemars(range(min = 1, max = 3650))]
    retention_days: Option<u16>,
    privacy_enabled: Option<bool>,
}

impl ProvisionCamera {
    pub(crate) async fn plan(&self, planner: &mut Planner<'_>) -> Result<()> {
        let retention_ms = self.retention_days.map(|days| i64::from(days) * 86_400_000);
        // Retention comes last, since a rollback cannot bring back the recordings that it erases.
        let settings = [
            ("recording", "recordingSettings.mode", json!(self.recording_mode)),
            ("privacy", "privacyMode", json!(self.privacy_enabled)),
            ("retention", "recordingSettings.retentionDurationMs", json!(retention_ms)),
        ];
        if self.sensitivity.is_none() && settings.iter().all(|(.., value)| value.is_null()) {
            refuse!("nothing is given to change. Give at least one setting.");
        }
        let mut camera = planner.find(Kind::Camera, &self.camera_id).await?;
        if let Some(sensitivity) = self.sensitivity {
            planner.step("sensitivity");
            camera = set_sensitivity(planner, &camera, sensitivity).await?;
        }
        for setting in settings.into_iter().filter(|(.., value)| !value.is_null()) {
            planner.step(setting.0);
            camera = planner.update(&camera, values(Kind::Camera, [setting])?).await?;
        }
        Ok(())
    }
}
