//! One door with its lock rule, and the log of who came through.

use std::sync::Arc;

use controller::{Api, Request};
use model::{Action, Field as F, Fields, Kind, Paging, Ty, view};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::reads::Period;
use crate::{Data, Error, Planner, Result, Site, error::refuse, rules, storage};

/// Access filters by neither door nor result, so this many of the newest events are read, and filtered here.
const MOST_EVENTS: usize = 2000;

#[derive(Deserialize, JsonSchema)]
pub struct GetDoor {
    /// Id, name or full name
    door_id: String,
}

impl GetDoor {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        let door = site.find(Kind::Door, &self.door_id).await?;
        let mut shown = door.view(false);
        shown["lock_rule"] = Value::Null;
        if door.has("is_bind_hub", true) {
            match storage::lock_rule(site, &door).await {
                Err(Error::Controller(error)) if error.is_unsupported() => {
                    shown["note"] = "Lock rules need Access 1.24.6 or later.".into();
                }
                rule => {
                    let rule = Arc::new(rule?);
                    let rule = site.planned(&rule).unwrap_or(rule);
                    shown["lock_rule"] = site.marked(view(Kind::DoorLockRule.fields(), rule.raw()), &rule.id);
                }
            }
        }
        Ok(Data { ids: vec![door.id.clone()], ..shown.into() })
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum LockRule {
    KeepLock,
    KeepUnlock,
    Custom,
    #[serde(rename(serialize = "none"))]
    Reset,
    LockEarly,
    LockNow,
}

#[derive(Deserialize, JsonSchema)]
pub struct SetDoorLockRule {
    /// Id, name or full name
    door_id: String,
    #[serde(rename = "type")]
    rule: LockRule,
    /// For custom: how many minutes to stay unlocked
    #[schemars(range(min = 1, max = 525_600))]
    interval: Option<u32>,
}

impl SetDoorLockRule {
    pub(crate) async fn plan(&self, planner: &mut Planner<'_>) -> Result<()> {
        if self.interval.is_some() != (self.rule == LockRule::Custom) {
            refuse!("`interval` and the type custom go together. Give both, or neither.");
        }
        let door = planner.find(Kind::Door, &self.door_id).await?;
        // These end an unlock that is under way, and leave no rule behind.
        match self.rule {
            LockRule::LockEarly => return planner.act(Action::LockEarly, &door, Fields::new()).await,
            LockRule::LockNow => return planner.act(Action::LockNow, &door, Fields::new()).await,
            _ => rules::require_hub(&door)?,
        }
        let rule = Arc::new(storage::lock_rule(planner.site, &door).await?);
        let rule = planner.site.planned(&rule).unwrap_or(rule);
        let mut values =
            Fields::from_iter([("type".into(), json!(self.rule)), ("interval".into(), json!(self.interval))]);
        if self.rule != LockRule::Reset {
            // Recorded, so that undo knows that going back would open the door.
            values.insert("unlocked_by_schedule".into(), false.into());
        }
        planner.update(&rule, values).await.map(drop)
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Passage {
    Granted,
    Refused,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Topic {
    #[default]
    DoorOpenings,
    All,
    Critical,
    Updates,
    DeviceEvents,
    AdminActivity,
    Visitor,
}

#[derive(Deserialize, JsonSchema)]
pub struct ListAccessEvents {
    /// Id, name or full name
    door_id: Option<String>,
    /// Id, name or e-mail address
    user_id: Option<String>,
    result: Option<Passage>,
    #[serde(default)]
    topic: Topic,
    #[serde(flatten)]
    period: Period,
    #[serde(flatten)]
    paging: Paging,
}

/// `authentication.issuer` is left out on purpose: it is the card's number.
const EVENT: &[F] = &[
    F::new("time", Ty::Time).from("event.published"),
    F::text("type").from("event.type"),
    F::text("message").from("event.display_message"),
    F::text("actor").from("actor.display_name"),
    F::text("actor_id").from("actor.id"),
    F::text("actor_type").from("actor.type"),
    F::text("method").from("authentication.credential_provider"),
];

fn passage(event: &Value) -> Option<Passage> {
    match event["event"]["result"].as_str()? {
        "ACCESS" => Some(Passage::Granted),
        "BLOCKED" => Some(Passage::Refused),
        _ => None,
    }
}

fn door_of(event: &Value) -> &Value {
    event["target"].as_array().into_iter().flatten().find(|target| target["type"] == "door").unwrap_or(&Value::Null)
}

async fn id_of(site: &Site, kind: Kind, name: Option<&String>) -> Result<Option<String>> {
    let Some(name) = name else { return Ok(None) };
    Ok(Some(site.find(kind, name).await?.id.clone()))
}

impl ListAccessEvents {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        let span = self.period.span(1)?;
        let (door, user) = tokio::try_join!(
            id_of(site, Kind::Door, self.door_id.as_ref()),
            id_of(site, Kind::AccessUser, self.user_id.as_ref())
        )?;
        let mut query =
            json!({"topic": self.topic, "since": span.since.millis() / 1000, "until": span.until.millis() / 1000 + 1});
        if let Some(id) = &user {
            query["actor_id"] = id.as_str().into();
        }
        let request = Request::post(Api::Access, "system/logs").json(query);
        let (hits, is_whole) = storage::access_pages(site, request, "/hits", MOST_EVENTS).await?;
        let events = hits.iter().map(|hit| &hit["_source"]);
        let events = events.filter(|event| door.as_ref().is_none_or(|id| door_of(event)["id"] == **id));
        let asked = events.clone().filter(|event| self.result.is_none() || passage(event) == self.result);
        let rows = asked.map(|event| {
            let mut shown = view(EVENT, event);
            shown["result"] = json!(passage(event));
            shown["door"] = F::text("display_name").read(door_of(event));
            shown["door_id"] = F::text("id").read(door_of(event));
            shown
        });
        let mut page = span.page_of_newest(self.paging, rows.collect(), (!is_whole).then_some(hits.len()));
        for (name, counted) in [("granted", Passage::Granted), ("refused", Passage::Refused)] {
            page[name] = events.clone().filter(|event| passage(event) == Some(counted)).count().into();
        }
        Ok(Data { ids: door.iter().chain(&user).cloned().collect(), ..page.into() })
    }
}
