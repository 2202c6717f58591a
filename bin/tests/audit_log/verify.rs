use super::*;

const KEY: &str = "0123456789abcdef-the-key";

fn reads(key: Option<&str>) -> Vec<String> {
    chained((1..=6).map(read).collect(), key)
}

fn hash(line: &str) -> String {
    serde_json::from_str::<Record>(line).unwrap().hash
}

/// The true log, and a line with a valid hash that could stand as its fourth.
fn with_forgery() -> (Vec<String>, String) {
    let (mut chain, mut forged) = (Chain::new(None), String::new());
    let link = |minute| {
        if minute == 4 {
            forged = chain.clone().link(&mut read(99)).unwrap();
        }
        chain.link(&mut read(minute)).unwrap()
    };
    ((1..=6).map(link).collect(), forged)
}

/// Each problem and its line.
fn findings(lines: &[String], flags: &str) -> Value {
    let home = home_with(lines);
    home.write("key", format!("{KEY}\r\n"));
    let output = run(&home, format!("verify --json {flags}").trim());
    let found = output.json_lines()[0]["findings"].as_array().unwrap().clone();
    output.exits(i32::from(!found.is_empty()));
    found.iter().map(|finding| json!([finding["problem"], finding["line"]])).collect()
}

#[test]
fn each_sort_of_tampering_is_named_with_its_line() {
    let (lines, forged) = with_forgery();
    let after = |tamper: &dyn Fn(&mut Vec<String>)| {
        let mut lines = lines.clone();
        tamper(&mut lines);
        findings(&lines, "")
    };
    assert_eq!(after(&|_| ()), json!([]));
    assert_eq!(after(&|lines| lines[2] = lines[2].replace("laptop", "nobody")), json!([["edited", 3]]));
    assert_eq!(after(&|lines| lines[5] = lines[5].replace("laptop", "nobody")), json!([["edited", 6]]));
    assert_eq!(after(&|lines| lines[3] = forged.clone()), json!([["replaced", 4]]));
    assert_eq!(after(&|lines| drop(lines.drain(2..4))), json!([["removed", 3]]));
    assert_eq!(after(&|lines| drop(lines.remove(0))), json!([["missing_start", 1]]));
    assert_eq!(after(&|lines| lines.insert(3, forged.clone())), json!([["inserted", 4]]));
    assert_eq!(after(&|lines| lines.insert(4, forged.clone())), json!([["inserted", 5]]));
    assert_eq!(after(&|lines| lines.push(lines[1].clone())), json!([["inserted", 7]]));
    assert_eq!(after(&|lines| lines.insert(2, reads(None).remove(0))), json!([["interrupting", 3]]));
    assert_eq!(after(&|lines| lines.insert(2, "{\"tool\":\"block_client\"}\n".into())), json!([["stray", 3]]));
    assert_eq!(after(&|lines| lines.swap(2, 3)), json!([["reordered", 3]]));
    assert_eq!(
        after(&|lines| lines[2] = lines[2].replacen('{', "{\"tool\":\"x\",", 1)),
        json!([["malformed", 3], ["removed", 4]])
    );
    assert_eq!(after(&|lines| lines[2] = lines[2].replacen('{', "{\"keyed\":true,", 1)), json!([["needs_key", 3]]));
    assert_eq!(findings(&lines[2..], "--allow-missing-start"), json!([]));
}

#[test]
fn dressing_a_line_as_syslog_hides_nothing() {
    let mut lines = reads(None);
    lines[0].insert_str(0, "Jan  2 nas unifi-mcp: ");
    lines.insert(2, "{\"tool\":\"block_client\"}\n".into());
    assert_eq!(findings(&lines, ""), json!([["stray", 3]]));
}

#[test]
fn a_torn_line_is_a_crash_only_if_no_record_is_missing() {
    let mut lines = reads(None);
    lines.insert(2, format!("{}\n", &lines[2][..150]));
    run(&home_with(&lines), "verify").exits(0).says("audit.jsonl:3: a torn line");
    lines.remove(3);
    assert_eq!(findings(&lines, ""), json!([["removed", 4]]));
}

#[test]
fn a_head_noted_earlier_catches_a_cut_tail() {
    let lines = reads(None);
    run(&home_with(&lines[..5]), "verify").exits(0).says(&format!("head {}", hash(&lines[4])));
    let head = format!("--head {}", hash(&lines[4]).to_uppercase());
    assert_eq!(findings(&lines, &head), json!([]));
    assert_eq!(findings(&lines[..4], &head), json!([["head_not_found", null]]));
}

#[test]
fn the_key_catches_a_wholly_rewritten_log() {
    let (keyed, flag) = (reads(Some(KEY)), "--key-file key");
    assert_eq!(findings(&keyed, flag), json!([]));
    assert_eq!(findings(&keyed, ""), json!([["needs_key", 1]]));
    assert_eq!(findings(&reads(None), flag), json!([["not_keyed", 1]]));
    assert_eq!(findings(&reads(Some("a guess at the key")), flag), json!([["wrong_key", 1]]));
    assert_eq!(findings(&[reads(None), keyed.clone()].concat(), flag), json!([]));
    assert_eq!(findings(&[keyed, reads(None)].concat(), flag), json!([["not_keyed", 7]]));
}

#[test]
fn files_may_come_in_any_order_but_copies_must_agree() {
    let (lines, forged) = with_forgery();
    let home = home_with(&lines);
    home.write("old", lines[..3].concat());
    home.write("new", lines[3..].concat());
    home.write("forged", lines[..3].concat() + &forged);
    run(&home, "verify new old").exits(0).says("records 1 to 6");
    run(&home, "verify audit.jsonl old").exits(0);
    run(&home, "verify audit.jsonl forged").exits(1).says("forged:4: edited: the copies of this chain differ");
}
