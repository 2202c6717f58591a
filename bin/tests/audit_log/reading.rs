use std::{io::Write, path::Path};

use audit::{Filter, Log, LogSettings, Reader, Scrubber, VerifyOptions};
use flate2::{Compression, write::GzEncoder};

use super::*;

const ALL: [i64; 7] = [0, 1, 2, 3, 4, 5, 6];

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn pretty(line: &str) -> String {
    let mut record: Value = serde_json::from_str(line).unwrap();
    record.sort_all_objects();
    format!("{record:#}\n")
}

#[test]
fn a_log_reads_and_verifies_the_same_however_it_was_saved() {
    // Long enough to span several blocks.
    let lines = chained(incident().into_iter().chain((7..700).map(read)).collect(), None);
    let (text, home) = (lines.concat(), home_with(&lines));
    let each = |change: &dyn Fn(&str) -> String| lines.iter().map(|line| change(line)).collect::<String>();
    let expected = run(&home, "log").stdout;
    for (form, bytes) in [
        ("bom-crlf", format!("\u{feff}{}", text.replace('\n', "\r\n\r\n")).into_bytes()),
        ("no-final-newline", text.trim_end().into()),
        ("trailing-comma", format!("{},", text.trim_end()).into()),
        ("utf16", utf16(&text)),
        ("pretty", each(&pretty).into()),
        ("pretty-utf16-gzip", gzip(&utf16(&each(&pretty)))),
        ("two-gzip-members", [gzip(lines[0].as_bytes()), gzip(lines[1..].concat().as_bytes())].concat()),
        (
            "syslog",
            each(&|line| format!("Jan  2 10:00:00 nas cron[1]: {{\"a\":1}}\nJan  2 10:00:00 nas unifi-mcp[7]: {line}"))
                .into(),
        ),
    ] {
        home.write(form, bytes);
        assert!(run(&home, &format!("log {form}")).exits(0).stdout == expected, "{form}");
        run(&home, &format!("verify {form}")).exits(0).says("intact: 702 records");
    }
    assert!(home.replay_with_input(&["log", "-"], &text).stdout == expected);
    let compacted = run(&home, "log pretty --json --only 00000000").stdout;
    home.replay_with_input(&["verify", "-"], &compacted).exits(0);
}

#[test]
fn what_cannot_be_read_is_named() {
    let lines = chained(incident(), None);
    let home = home_with(&lines);
    let array = format!("{:#}", json!(crate::support::json_lines(&lines.concat())));
    for (contents, message) in [
        (array, "jq -c '.[]'"),
        (lines.concat().replace('\n', "\r"), "carriage returns"),
        ("time,tool\n1,2\n".into(), "holds no whole record"),
        (lines[0].replace("\"v\":2", "\"v\":3"), "needs a newer release"),
        (lines[0].replace("\"ok\"", "\"fine\""), "unknown variant `fine`"),
        (format!("{}\n{}", "x".repeat(audit::MAX_RECORD_BYTES + (1 << 20)), lines[0]), "over 32 MiB"),
    ] {
        home.write("odd", contents);
        run(&home, "log odd").exits(2).says(message);
    }
    run(&home, "log absent").exits(2).says("cannot read absent");
}

#[test]
fn a_damaged_line_is_reported_and_the_rest_are_read() {
    let mut lines = chained(incident(), None);
    lines.insert(1, format!("{}\n", &lines[2][..200]));
    lines.insert(2, lines[0].replace("\"seq\":", "\"seq\"="));
    let home = home_with(&lines);
    assert_eq!(minutes(&home, "log"), ALL);
    run(&home, "log")
        .says("audit.jsonl:2: passed over a torn line")
        .says("audit.jsonl:3: passed over a malformed record");
}

#[test]
fn logs_merge_by_time_and_a_copy_counts_once() {
    let lines = chained(incident(), None);
    let home = home_with(&lines);
    home.write("old", lines[..2].concat());
    home.write("new", lines[2..].concat());
    let elsewhere = [(-1, 10), (2, 11), (9, 12)].map(|(minute, id)| Record { ts: read(minute).ts, ..read(id) });
    home.write("other", chained(elsewhere.into(), None).concat());
    assert_eq!(minutes(&home, "log new other old"), [10, 0, 1, 11, 2, 3, 4, 5, 6, 12]);
    assert_eq!(minutes(&home, "log new old audit.jsonl"), ALL);
}

#[test]
fn the_configured_log_includes_its_rotated_files() {
    let lines = chained(incident(), None);
    let home = home_with(&lines[7..]);
    home.write("audit.000001.jsonl.gz", gzip(lines[..2].concat().as_bytes()));
    home.write("audit.000002.jsonl", lines[2..7].concat());
    assert_eq!(minutes(&home, "log"), ALL);
    run(&home, "show 01a2b3c4-0000-7000-8000-000000000001").says("audit.000002.jsonl:1");
    run(&home, "verify audit.jsonl").exits(0).says("9 records");
}

#[test]
fn lines_without_a_version_are_converted() {
    let lines = [
        json!({"tool": "locate_device", "args": {"mac": AP, "on": true, "dry_run": true, "controller": "home"}, "schema": "1"}),
        json!({"tool": "update_wlan", "args": {"updates": {"x_passphrase": "***"}}, "success": true, "result": {"error": "no"}}),
        json!({"tool": "delete_wlan", "args": {"wlan_id": "w"}, "result": {"preview": true, "preview_id": "p"}}),
        json!({"tool": "confirm_destructive_action", "args": {"preview_id": "p"}, "result": {"deleted": true}}),
        json!({"tool": "create_wlan", "args": {"passphrase": "typed by hand"}, "result": {"_id": "new"}}),
    ];
    let home = home_with(&lines.map(|line| format!("{line}\n")));
    let converted = run(&home, "log --json").exits(0);
    let gist =
        |record: &Value| json!([record["tool"], record["outcome"], record["args"], record["result_shape"]["ids"]]);
    assert_eq!(
        json!(converted.json_lines().iter().map(gist).collect::<Vec<_>>()),
        json!([
            ["unifi_locate_device", "previewed", {"device_id": AP, "enabled": true}, []],
            ["unifi_update_wlan", "failed", {"updates": {"x_passphrase": "<scrubbed>"}}, []],
            ["unifi_delete_wlan", "previewed", {"wlan_id": "w"}, []],
            ["unifi_delete_wlan", "applied", {"wlan_id": "w"}, []],
            ["unifi_create_wlan", "applied", {"passphrase": "<scrubbed>"}, ["new"]],
        ])
    );
    assert_eq!(home.replay_with_input(&["log", "-", "--json"], &converted.stdout).stdout, converted.stdout);
    run(&home, "verify").exits(1).says("no line carries a hash of ours");
}

#[test]
fn the_three_shapes_of_mcp_unifi_load() {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/mcp-unifi-logs");
    if !samples.exists() {
        return eprintln!("note: no sample logs beside the project, so there is nothing to check");
    }
    for (file, expected) in [
        ("documented.jsonl", "previewed applied applied denied"),
        ("schema-1.jsonl", "previewed applied failed denied previewed applied"),
        ("schema-2.jsonl", "previewed applied denied previewed applied unknown"),
    ] {
        let records =
            Home::empty().replay(&["log", "--json", samples.join(file).to_str().unwrap()]).exits(0).json_lines();
        assert_eq!(
            records.iter().map(|record| record["outcome"].as_str().unwrap()).collect::<Vec<_>>().join(" "),
            expected
        );
        assert_eq!(records[1]["args"]["vlan_id"], 42);
        assert_eq!(records[1]["result_shape"]["ids"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn the_chain_goes_on_from_a_compressed_file_when_the_current_one_is_gone() {
    let home = Home::empty();
    home.write("audit.000007.jsonl.gz", gzip(chained(incident(), None).concat().as_bytes()));
    let log = Log::open(LogSettings { rotate_bytes: 1, ..LogSettings::file(home.log_path()) });
    (7..9).for_each(|minute| log.append(read(minute), &Scrubber::default()).unwrap());
    assert!(home.read("audit.000008.jsonl").contains("\"seq\":10,"));
    run(&home, "verify").exits(0).says("records 1 to 11");
}

#[test]
fn random_damage_never_passes_for_the_true_log_with_other_contents() {
    let (text, home, mut random) = (chained(incident(), None).concat(), Home::empty(), fastrand::Rng::with_seed(5));
    let open = |bytes: &[u8]| Reader::open(&[home.write("damaged", bytes).into()]).unwrap();
    let calls = |reader: &Reader| -> Vec<Record> {
        reader.query(&Filter::default()).unwrap().flatten().map(|entry| entry.record).collect()
    };
    let truth = open(text.as_bytes());
    let heads = vec![truth.verify(&VerifyOptions::default()).unwrap().chains.remove(0).head];
    let (truth, options) = (calls(&truth), VerifyOptions { heads, ..VerifyOptions::default() });
    for _ in 0..300 {
        let (mut bytes, start) = (text.clone().into_bytes(), random.usize(..text.len() - 3));
        let noise = random.choice(["", " ", "\n", "\"", "{", "}", "[\n", "0", "é", "\\", "\0"]).unwrap();
        bytes.splice(start..start + random.usize(..3), noise.bytes());
        let reader = open(&bytes);
        assert!(calls(&reader) == truth || !reader.verify(&options).unwrap().is_intact(), "{noise:?} at {start}");
    }
}
