//! The audit log and its review: what is written, how it is read back, and what tampering shows.

mod durability;
mod large;
mod reading;
mod report;
mod syslog;
mod timeline;
#[cfg(target_os = "linux")]
mod unwritable;
mod verify;

use audit::{Chain, Record, Stage};
use model::{Change, DeniedBy, Kind, Op, Outcome, Secret, StepResult, Timestamp};
use serde_json::{Value, json};

use crate::support::{Home, Output};

const HOSTILE: &str = "=cmd()|<script>alert(1)</script>\u{1b}[2J\n`[x](y)`\u{202e}";
const AP: &str = "02:00:00:00:00:01";

/// A read, `minute` minutes after 2027-01-02T10:00:00Z, whose short id is the minute in eight digits.
fn read(minute: i64) -> Record {
    let start: Timestamp = "2027-01-02T10:00:00Z".parse().unwrap();
    Record {
        ts: Timestamp::from_millis(start.millis() + minute * 60_000).unwrap(),
        id: format!("01a2b3c4-0000-7000-8000-0000{minute:08}"),
        session: "5e551011-0000-4000-8000-0000aaaaaaaa".into(),
        client_id: "laptop".into(),
        tool: "unifi_list_devices".into(),
        controller: Some("home".into()),
        site: Some("default".into()),
        args: json!({}),
        success: Some(true),
        outcome: Some(Outcome::Ok),
        ..Record::default()
    }
}

fn write(minute: i64, tool: &str, change: Change) -> Record {
    let changes = vec![Change { result: Some(StepResult::Applied), ..change }];
    Record { tool: tool.into(), outcome: Some(Outcome::Applied), write: true, changes, ..read(minute) }
}

fn update(kind: Kind, key: &str, field: &str, before: Value, after: Value) -> Change {
    let mut change = Change::new(Op::Update, kind, format!("id-of-{kind}"), key);
    change.before.insert(field.into(), before);
    change.after.insert(field.into(), after);
    change
}

fn rename(minute: i64, old: &str, new: &str) -> Record {
    let change = Change { name: Some(old.into()), ..update(Kind::Device, AP, "name", old.into(), new.into()) };
    write(minute, "unifi_rename_device", change)
}

fn intent_of(record: &Record) -> Record {
    let mut intent = Record { stage: Stage::Intent, success: None, outcome: None, ..record.clone() };
    intent.changes.iter_mut().for_each(|change| change.result = None);
    intent
}

/// Nine lines for seven calls, of which the one at minute 4 never ended.
fn incident() -> Vec<Record> {
    let first = Record { reason: Some("tidy names".into()), ..rename(1, "AP 3", "Attic AP") };
    let outage = write(2, "unifi_update_wlan", update(Kind::Wlan, "home", "enabled", true.into(), false.into()));
    let refusal = Record {
        tool: "unifi_restart_device".into(),
        client_id: "kiosk".into(),
        args: json!({"device_id": "Attic AP"}),
        write: true,
        success: Some(false),
        outcome: Some(Outcome::Denied),
        denied_by: Some(DeniedBy::Readonly),
        ..read(3)
    };
    let lost = write(4, "unifi_update_vlan", update(Kind::Network, "iot", "vlan", 20.into(), 30.into()));
    let later = Record { session: "5e551011-0000-4000-8000-0000bbbbbbbb".into(), ..rename(5, "Attic AP", HOSTILE) };
    let failure = Record {
        site: Some("barn".into()),
        success: Some(false),
        outcome: Some(Outcome::Failed),
        session: later.session.clone(),
        ..read(6)
    };
    vec![read(0), intent_of(&first), first, outage, refusal, intent_of(&lost), intent_of(&later), later, failure]
}

fn chained(records: Vec<Record>, key: Option<&str>) -> Vec<String> {
    let mut chain = Chain::new(key.map(Secret::new));
    records.into_iter().map(|mut record| chain.link(&mut record).unwrap()).collect()
}

fn home_with(lines: &[String]) -> Home {
    let home = Home::empty().env("TZ", "UTC");
    home.write("audit.jsonl", lines.concat());
    home
}

fn incident_home() -> Home {
    home_with(&chained(incident(), None))
}

fn run(home: &Home, command: &str) -> Output {
    home.replay(&command.split(' ').collect::<Vec<_>>())
}

/// The calls that a `log` or `history` command selects, each by its minute.
#[track_caller]
fn minutes(home: &Home, command: &str) -> Vec<i64> {
    let minute = |record: &Value| audit::short_id(record["id"].as_str().unwrap()).parse().unwrap();
    run(home, &format!("{command} --json")).exits(0).json_lines().iter().map(minute).collect()
}
