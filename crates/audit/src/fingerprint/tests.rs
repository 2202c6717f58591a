use std::{fs, thread};

use model::Op;
use tempfile::TempDir;

use super::*;

const PASSPHRASE: &str = "x_passphrase";
const KEYS: &str = "private_preshared_keys";

/// The scrubbed and fingerprinted record of an update to a WLAN.
fn record(fingerprinter: &Fingerprinter, id: &str, path: &str, before: Value, after: Value) -> Record {
    let mut change = Change::new(Op::Update, Kind::Wlan, "1", "Home");
    change.before.insert(path.into(), before);
    change.after.insert(path.into(), after);

    let mut record = Record { id: id.into(), changes: vec![change.clone()], ..Record::default() };
    Scrubber::default().scrub_record(&mut record);
    fingerprinter.add_to(&mut record, &[change]).unwrap();
    record
}

fn passphrase_change(fingerprinter: &Fingerprinter, id: &str) -> Record {
    record(fingerprinter, id, PASSPHRASE, json!("old-words"), json!("new-words"))
}

fn knows_new_passphrase(fingerprinter: &Fingerprinter, record: &Record) -> Option<bool> {
    fingerprinter.matches(record, 0, Side::After, PASSPHRASE, &json!("new-words"))
}

fn in_folder(folder: &Path) -> Fingerprinter {
    Fingerprinter::new(None, Some(&folder.join("audit.jsonl")))
}

#[test]
fn a_fingerprint_matches_only_its_own_value_and_is_never_the_same_twice() {
    let fingerprinter = Fingerprinter::new(Some(Secret::new("an-audit-key-of-enough-length")), None);
    let (one, other) = (passphrase_change(&fingerprinter, "a"), passphrase_change(&fingerprinter, "b"));

    assert_eq!(knows_new_passphrase(&fingerprinter, &one), Some(true));
    assert_eq!(fingerprinter.matches(&one, 0, Side::Before, PASSPHRASE, &json!("old-words")), Some(true));
    assert_eq!(fingerprinter.matches(&one, 0, Side::After, PASSPHRASE, &json!("old-words")), Some(false));
    assert_eq!(fingerprinter.matches(&one, 0, Side::After, "name", &json!("Home")), None);
    assert_eq!(fingerprinter.matches(&one, 1, Side::After, PASSPHRASE, &json!("new-words")), None);
    assert_ne!(one.fingerprints, other.fingerprints);
}

#[test]
fn a_list_matches_whatever_its_ids_and_order() {
    let fingerprinter = Fingerprinter::new(None, None);
    let key = |password, network| json!({"password": password, "networkconf_id": network});
    let record = record(&fingerprinter, "a", KEYS, json!([]), json!([key("first-key", "1"), key("other-key", "2")]));
    let matches = |live| fingerprinter.matches(&record, 0, Side::After, KEYS, &live);

    assert_eq!(matches(json!([key("other-key", "8"), key("first-key", "9")])), Some(true));
    assert_eq!(matches(json!([key("first-key", "1"), key("third-key", "2")])), Some(false));
    assert_eq!(matches(json!([key("first-key", "1")])), Some(false));
}

#[test]
fn writers_that_start_together_agree_on_one_key() {
    let folder = TempDir::new().unwrap();
    let records: Vec<_> = thread::scope(|scope| {
        let start = |_| scope.spawn(|| passphrase_change(&in_folder(folder.path()), "a"));
        (0..16).map(start).collect::<Vec<_>>().into_iter().map(|thread| thread.join().unwrap()).collect()
    });

    let reader = in_folder(folder.path());
    assert!(records.iter().all(|record| knows_new_passphrase(&reader, record) == Some(true)));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_lost_or_damaged_key_means_a_new_baseline() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("fingerprint.key");
    let old = passphrase_change(&in_folder(folder.path()), "a");

    fs::remove_file(&path).unwrap();
    assert_eq!(knows_new_passphrase(&in_folder(folder.path()), &old), None);
    assert!(!path.exists(), "comparing made a key");

    fs::write(&path, "").unwrap();
    let new = passphrase_change(&in_folder(folder.path()), "b");
    assert_eq!(knows_new_passphrase(&in_folder(folder.path()), &old), None);
    assert_eq!(knows_new_passphrase(&in_folder(folder.path()), &new), Some(true));
}

#[test]
fn a_key_in_use_is_saved_once_its_folder_can_be_written() {
    let parent = TempDir::new().unwrap();
    let folder = parent.path().join("state");
    fs::write(&folder, "a file in the way").unwrap();
    let writer = in_folder(&folder);
    let early = passphrase_change(&writer, "a");

    fs::remove_file(&folder).unwrap();
    passphrase_change(&writer, "b");
    assert_eq!(knows_new_passphrase(&in_folder(&folder), &early), Some(true));
}
