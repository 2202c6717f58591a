//! Prints a chained log of any length, for benchmarks: `cargo run --release --example generate_log 1000000 > big.jsonl`.
//!
//! Of every 100 lines, one is a refusal, four are previews, eight are the intents and outcomes of four renames,
//! and the rest are reads. A line is logged each second, and a session lasts 500 lines.

use std::{
    error::Error,
    io::{self, BufWriter, Write},
};

use audit::{Chain, Record, ResultKind, ResultShape, Stage};
use model::{Change, DeniedBy, Kind, Op, Outcome, StepResult, Timestamp};
use serde_json::json;
use uuid::Builder;

/// 2027-01-01 at midnight, UTC.
const START_MILLIS: u64 = 1_798_761_600_000;
const DEVICES: u64 = 500;
const READS: [&str; 4] = ["unifi_list_devices", "unifi_list_clients", "unifi_list_networks", "unifi_get_health"];

fn id(line: u64, salt: u128) -> String {
    let noise = (u128::from(line) + salt).wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835).to_be_bytes();
    let random = std::array::from_fn(|index| noise[index]);
    Builder::from_unix_timestamp_millis(START_MILLIS + line * 1000, &random).into_uuid().to_string()
}

fn read(line: u64) -> Record {
    Record {
        ts: Timestamp::from_millis((START_MILLIS + line * 1000) as i64).unwrap_or_default(),
        id: id(line, 1),
        session: id(line - line % 500, 1 << 40),
        client_id: ["laptop", "desktop", "cron"][(line / 500 % 3) as usize].into(),
        tool: READS[(line % 4) as usize].into(),
        controller: Some("home".into()),
        host: Some("unifi.example".into()),
        site: Some("default".into()),
        args: json!({"limit": 50}),
        success: Some(true),
        outcome: Some(Outcome::Ok),
        latency_ms: 5 + line % 90,
        result_shape: Some(ResultShape { kind: ResultKind::Ok, ids: Vec::new() }),
        ..Record::default()
    }
}

fn rename(line: u64, outcome: Outcome) -> Record {
    let number = line / 100 * 4 + line % 100 / 2 % 4;
    let (device, round) = (number % DEVICES, number / DEVICES);
    let mac = format!("02:00:00:00:{:02x}:{:02x}", device >> 8, device & 0xff);
    let (old, new) = (format!("AP {device} v{round}"), format!("AP {device} v{}", round + 1));
    let mut change = Change::new(Op::Update, Kind::Device, format!("65f{device:021x}"), &mac);
    change.before.insert("name".into(), old.as_str().into());
    change.after.insert("name".into(), new.as_str().into());
    (change.name, change.result) = (Some(old), (outcome == Outcome::Applied).then_some(StepResult::Applied));
    Record {
        tool: "unifi_rename_device".into(),
        args: json!({"device_id": mac, "name": new}),
        dry_run: outcome == Outcome::Previewed,
        success: Some(outcome.is_success()),
        outcome: Some(outcome),
        denied_by: (outcome == Outcome::Denied).then_some(DeniedBy::Policy),
        write: true,
        changes: vec![change],
        ..read(line)
    }
}

fn record(line: u64) -> Record {
    match line % 100 {
        8..12 => rename(line, Outcome::Previewed),
        16 | 18 | 20 | 22 => {
            let planned = rename(line, Outcome::Previewed);
            Record { stage: Stage::Intent, dry_run: false, success: None, outcome: None, result_shape: None, ..planned }
        }
        17 | 19 | 21 | 23 => Record { id: id(line - 1, 1), ..rename(line, Outcome::Applied) },
        50 => rename(line, Outcome::Denied),
        _ => read(line),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let lines: u64 = std::env::args().nth(1).ok_or("give the number of lines")?.parse()?;
    let (mut chain, mut out) = (Chain::new(None), BufWriter::new(io::stdout().lock()));
    for line in 0..lines {
        out.write_all(chain.link(&mut record(line))?.as_bytes())?;
    }
    Ok(out.flush()?)
}
