//! What Protect has seen: pictures and events. Also the recorder that holds them.

use controller::{Api, Request};
use model::{Field as F, Kind, Needs, Paging, Timestamp, Ty, printable, view};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::reads::Period;
use crate::{Data, Error, Image, Result, Site, error::refuse, rules};

/// Protect gives no total, so this many of the newest events are read, and paged here.
const MOST_EVENTS: usize = 2000;

/// Protect applies a time filter reliably only together with types.
const USUAL_TYPES: &str = "motion smartDetectZone smartDetectLine smartAudioDetect ring sensorMotion sensorOpened \
    sensorClosed sensorWaterLeak sensorAlarm lightMotion disconnect access nfcCardScanned fingerprintIdentified";
const SMART_TYPES: &str = "smartDetectZone smartDetectLine smartAudioDetect";

/// Wide enough to recognise a person, and small enough for an MCP client.
const USUAL_WIDTH: u32 = 1280;

async fn picture(site: &Site, request: Request, mut about: Value, ids: Vec<String>) -> Result<Data> {
    let reply = site.read(request).await?;
    let mime_type = reply.content_type().and_then(|header| header.split(';').next());
    let Some(mime_type) = mime_type.filter(|sort| sort.starts_with("image/") && !reply.bytes().is_empty()) else {
        refuse!("Protect answered with something that is not a picture. Try again.");
    };
    about["bytes"] = reply.bytes().len().into();
    Ok(Data { value: about, image: Some(Image { bytes: reply.bytes().clone(), mime_type: mime_type.into() }), ids })
}

#[derive(Deserialize, JsonSchema)]
pub struct GetSnapshot {
    /// MAC, id or exact name
    camera_id: String,
    /// Full resolution, where the camera has it
    high_quality: Option<bool>,
}

impl GetSnapshot {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        let camera = site.find(Kind::Camera, &self.camera_id).await?;
        rules::require_connected(&camera)?;
        let (now, is_fine) = (Timestamp::now(), self.high_quality == Some(true));
        let request = Request::get(site.protect(), "cameras").segment(&camera.id).path("snapshot");
        let request = match site.has(Needs::Password) {
            false => request.query("highQuality", is_fine && camera.has("featureFlags.supportFullHdSnapshot", true)),
            true if is_fine => request.query("ts", now.millis()).query("force", true),
            true => request.query("ts", now.millis()).query("force", true).query("w", USUAL_WIDTH),
        };
        let about = json!({"camera_id": camera.id, "mac": camera.key, "name": camera.name, "time": now});
        picture(site, request, about, vec![camera.id.clone()]).await
    }
}

const EVENT: &[F] = &[
    F::text("id"),
    F::text("type"),
    F::new("start", Ty::Time),
    F::new("end", Ty::Time),
    F::int("score"),
    F::new("smartDetectTypes", Ty::List(&Ty::Text(64))),
    F::text("camera_id").from("camera"),
    F::text("sensor").from("metadata.sensorName.text"),
];

#[derive(Deserialize, JsonSchema)]
pub struct GetEventThumbnail {
    /// From protect_list_events
    event_id: String,
}

impl GetEventThumbnail {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        site.require(Needs::Password, "an event's picture")?;
        let id = self.event_id.trim().trim_start_matches("e-");
        let request = Request::get(Api::ProtectPrivate, "events").segment(id);
        let event = match site.read(request.clone()).await {
            Err(Error::Controller(error)) if error.is_not_found() => {
                refuse!("there is no event '{}'. protect_list_events gives the ids.", printable(id))
            }
            reply => view(EVENT, &reply?.data()?),
        };
        if event["end"].is_null() {
            refuse!("this event is still running, and has no picture yet. protect_get_snapshot shows the scene now.");
        }
        let ids = [Some(id), event["camera_id"].as_str()].into_iter().flatten().map(str::to_owned).collect();
        picture(site, request.path("thumbnail"), event, ids).await
    }
}

#[derive(Deserialize, JsonSchema)]
struct EventQuery {
    /// MAC, id or exact name
    camera_id: Option<String>,
    #[serde(flatten)]
    period: Period,
    #[serde(flatten)]
    paging: Paging,
}

impl EventQuery {
    async fn read(&self, site: &Site, types: Vec<&str>, detections: &[String]) -> Result<Data> {
        site.require(Needs::Password, "event history")?;
        let span = self.period.span(1)?;
        let cameras = site.all(Kind::Camera).await?;
        let wanted = match &self.camera_id {
            Some(name) => Some(site.find(Kind::Camera, name).await?),
            None => None,
        };
        let filters = (types.iter().map(|sort| ("types", *sort)))
            .chain(detections.iter().map(|detection| ("smartDetectTypes", detection.as_str())))
            .chain(wanted.iter().map(|camera| ("cameras", camera.id.as_str())));
        let request = Request::get(Api::ProtectPrivate, "events").query("start", span.since.millis());
        let request =
            request.query("end", span.until.millis()).query("orderDirection", "DESC").query("limit", MOST_EVENTS);
        let request = filters.fold(request, |request, (name, value)| request.query(name, value));
        let mut events: Vec<Value> = site.read(request).await?.data()?;
        let is_cut_short = events.len() >= MOST_EVENTS;
        // Older versions ignore the camera filter.
        events.retain(|event| wanted.as_ref().is_none_or(|camera| event["camera"] == *camera.id));
        let rows = events.iter().map(|event| {
            let mut shown = view(EVENT, event);
            shown["camera"] = cameras.iter().find(|one| event["camera"] == *one.id).map(|one| one.title()).into();
            shown
        });
        let rows = span.select(rows.collect(), "start");
        let page = span.page_of_newest(self.paging, rows, is_cut_short.then_some(MOST_EVENTS));
        Ok(Data { ids: wanted.iter().map(|camera| camera.id.clone()).collect(), ..page.into() })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct ListProtectEvents {
    /// Such as motion, ring, smartDetectZone, sensorOpened or disconnect
    types: Option<Vec<String>>,
    #[serde(flatten)]
    query: EventQuery,
}

impl ListProtectEvents {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        let usual = || USUAL_TYPES.split(' ');
        // New versions bring new types, so one that we do not know is passed on.
        let spelt = |given| usual().find(|known| known.eq_ignore_ascii_case(given)).unwrap_or(given);
        let types = self.types.as_ref().map(|types| types.iter().map(|given| spelt(given.trim())).collect());
        self.query.read(site, types.unwrap_or_else(|| usual().collect()), &[]).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct ListSmartDetections {
    /// Such as person, vehicle, animal, package, licensePlate, face or alrmSmoke
    #[serde(default)]
    types: Vec<String>,
    #[serde(flatten)]
    query: EventQuery,
}

impl ListSmartDetections {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        const KNOWN: &str = "person vehicle animal package licensePlate face alrmSmoke alrmCmonx alrmSiren \
            alrmBabyCry alrmSpeak alrmBark alrmBurglar alrmCarHorn alrmGlassBreak";
        let spelt = |given| KNOWN.split(' ').find(|known| known.eq_ignore_ascii_case(given)).unwrap_or(given);
        let detections: Vec<_> = self.types.iter().map(|given| spelt(given.trim()).to_owned()).collect();
        self.query.read(site, SMART_TYPES.split(' ').collect(), &detections).await
    }
}

const RECORDER: &[F] = &[
    F::text("id"),
    F::text("name"),
    F::text("version"),
    F::new("mac", Ty::Mac),
    F::text("type").needs_password(),
    F::text("host").needs_password(),
    F::text("firmwareVersion").needs_password(),
    F::text("timezone").needs_password(),
    F::new("upSince", Ty::Time).needs_password(),
    F::int("recordingRetentionDurationMs").needs_password(),
    F::int("storage.total_bytes").from("storageStats.recordingSpace.total").needs_password(),
    F::int("storage.used_bytes").from("storageStats.recordingSpace.used").needs_password(),
    F::new("storage.disks", Ty::List(&Ty::Object(&[F::text("model"), F::int("size"), F::flag("healthy")])))
        .from("systemInfo.storage.devices")
        .needs_password(),
];

#[derive(Deserialize, JsonSchema)]
pub struct GetRecorder {}

impl GetRecorder {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        let get = async |path| Ok::<Value, Error>(site.read(Request::get(site.protect(), path)).await?.data()?);
        if site.has(Needs::Password) {
            return Ok(view(RECORDER, &get("nvr").await?).into());
        }
        let (recorder, application) = tokio::try_join!(get("nvrs"), get("meta/info"))?;
        let mut shown = view(RECORDER, &recorder);
        shown["version"] = F::text("applicationVersion").read(&application);
        site.note_unserved(&mut shown, RECORDER);
        Ok(shown.into())
    }
}
