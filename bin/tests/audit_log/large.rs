//! Logs too large to hold in memory, and files that are compressed while they are read.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
};

use audit::{Filter, Reader, VerifyOptions};
use flate2::{Compression, write::GzEncoder};

use super::*;

/// `LARGE_RECORDS=10100` makes it a log of 1 GB.
#[cfg(target_os = "linux")]
#[test]
fn a_page_far_back_in_a_log_of_large_records_takes_little_memory() {
    let count: i64 = std::env::var("LARGE_RECORDS").map_or(1300, |count| count.parse().unwrap());
    let home = Home::empty();
    let mut file = BufWriter::new(File::create(home.log_path()).unwrap());
    // Readers hold calls back behind a write that never ended.
    let lost = intent_of(&rename(0, "AP 3", "Attic AP"));
    let large = |number| Record { id: read(number).id, args: json!({"note": "x".repeat(100_000)}), ..read(1) };
    let mut chain = Chain::new(None);
    for mut record in [lost].into_iter().chain((1..count).map(large)) {
        file.write_all(chain.link(&mut record).unwrap().as_bytes()).unwrap();
    }
    file.flush().unwrap();

    let server = home.serve();
    let page = server.data("unifi_search_audit", json!({"offset": count - 100, "limit": 2}));
    assert_eq!((&page["total"], &page["returned"]), (&json!(count), &json!(2)));
    let status = fs::read_to_string(format!("/proc/{}/status", server.pid())).unwrap();
    let peak_kib: u64 = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap();
    eprintln!("the server's memory peaked at {} MiB", peak_kib >> 10);
    assert!(peak_kib < 100 << 10, "{peak_kib} KiB");
}

#[test]
fn pages_near_and_far_follow_one_another() {
    let home = Home::empty();
    // Every third record is large enough to be kept as its row.
    let call =
        |minute| Record { args: json!({"note": "x".repeat(if minute % 3 == 0 { 9000 } else { 9 })}), ..read(minute) };
    fs::write(home.log_path(), chained((0..420).map(call).collect(), None).concat()).unwrap();

    let server = home.serve();
    let mut found = Vec::new();
    for offset in (0..500).step_by(50) {
        let page = server.data("unifi_search_audit", json!({"offset": offset}));
        assert_eq!(page["total"], 420);
        found.extend(page["items"].as_array().unwrap().iter().map(|row| row["audit_id"].clone()));
    }
    assert_eq!(found, Vec::from_iter((0..420).rev().map(|minute| read(minute).id)));
}

#[test]
fn a_rotated_file_is_still_read_when_gzip_replaces_it_meanwhile() {
    let lines = chained((0..6).map(read).collect(), None);
    let home = home_with(&lines[4..]);
    let rotated =
        [home.write("audit.000001.jsonl", lines[..2].concat()), home.write("audit.000002.jsonl", lines[2..4].concat())];
    let reader = Reader::configured(&home.path("audit.jsonl")).unwrap();

    for plain in &rotated {
        let mut encoder = GzEncoder::new(File::create(plain.with_added_extension("gz")).unwrap(), Compression::fast());
        encoder.write_all(&fs::read(plain).unwrap()).unwrap();
        encoder.finish().unwrap();
        fs::remove_file(plain).unwrap();
    }
    let verdict = reader.verify(&VerifyOptions::default()).unwrap();
    assert_eq!((verdict.records, verdict.problems), (6, 0));
    assert_eq!(reader.query(&Filter::default()).unwrap().map(Result::unwrap).count(), 6);

    // A file that is gone altogether is still an error.
    fs::remove_file(rotated[0].with_added_extension("gz")).unwrap();
    assert!(reader.verify(&VerifyOptions::default()).unwrap_err().to_string().contains("audit.000001.jsonl"));
}
