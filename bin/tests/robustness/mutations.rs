//! Each tool's example, with its arguments, the controller's answers or its records spoilt.
//!
//! `MUTATION_ROUNDS` sets how many examples are tried, and `MUTATION_SEED` which and how.

use engine::Tool;
use serde_json::{Value, json};
use simulator::{Effect, Fault};

use super::{mutator::Mutator, setting};
use crate::{
    every_tool::{Example, Stage, examples_of, walk},
    support::confirmed,
};

const CALLS_PER_ROUND: usize = 24;

fn rounds(usual: u64, wanted: fn(&Tool) -> bool, round: impl Fn(&Example, &mut Stage, &mut Mutator) + Sync) {
    let seed = setting("MUTATION_SEED", 1);
    let mut examples = examples_of(wanted);
    Mutator::new(seed).0.shuffle(&mut examples);
    let count = setting("MUTATION_ROUNDS", usual) as usize;
    for (pass, done) in (0..count).step_by(examples.len()).enumerate() {
        walk(examples.iter().take(count - done).cloned().collect(), |example| {
            let spelling = format!("{seed} {pass} {} {}", example.tool, example.arguments);
            let seed = spelling.bytes().fold(0_u64, |seed, byte| seed.wrapping_mul(31).wrapping_add(byte.into()));
            let mut stage = Stage::new(example);
            round(example, &mut stage, &mut Mutator::new(seed));
            stage.assert_no_secret_left();
        });
    }
}

/// Any answer will do, so long as it is one of ours and has its record.
fn call(stage: &mut Stage, tool: &str, arguments: Value) -> Value {
    let answer = stage.client.call(tool, arguments.clone());
    let text = answer.to_string();
    if text.contains("internal fault") {
        panic!("{tool} {arguments}: {}", stage.client.stderr_line_with("panicked"));
    }
    assert!(text.len() < 48_000, "{tool} {arguments} gave {} bytes", text.len());
    stage.answers.push(answer.clone());
    answer
}

/// Makes a write's call an apply now and then, and undoes that so that the example still fits.
fn call_and_undo(stage: &mut Stage, tool: &Tool, arguments: Value, applies: bool) {
    let answer = call(stage, &tool.name, if applies && tool.writes() { confirmed(arguments) } else { arguments });
    stage.console.clear_faults();
    if answer["data"]["outcome"] == "applied" || answer["outcome"] == "partial" || answer["outcome"] == "unknown" {
        let id = answer["data"].get("audit_id").unwrap_or(&answer["audit_id"]);
        call(stage, "unifi_undo", confirmed(json!({"audit_id": id})));
    }
}

fn assert_every_call_is_logged(example: &Example, stage: &Stage) {
    assert_eq!(stage.home.done().len(), example.set_up.len() + stage.answers.len(), "{}", example.tool);
    stage.home.replay(&["verify"]).exits(0);
}

#[test]
fn spoilt_arguments_are_answered_and_logged() {
    rounds(
        4,
        |_| true,
        |example, stage, mutator| {
            let tool = Tool::named(&example.tool).unwrap();
            let is_own = |name: &&String| !["controller", "site", "plan", "dry_run"].contains(&name.as_str());
            let properties = &tool.schema()["properties"];
            let names: Vec<_> = properties.as_object().unwrap().keys().filter(is_own).collect();
            for _ in 0..CALLS_PER_ROUND {
                let mut arguments = stage.arguments.clone();
                match mutator.0.u8(..4) {
                    0 | 1 if arguments["updates"].is_object() => {
                        arguments["updates"][mutator.pick(tool.kind.fields()).name] = mutator.anything();
                    }
                    0 | 2 if !names.is_empty() => {
                        let name = *mutator.pick(&names);
                        arguments[name] = mutator.fitting(&properties[name]);
                    }
                    _ => mutator.spoil_within(&mut arguments, 3),
                }
                call_and_undo(stage, tool, arguments, mutator.0.u8(..3) == 0);
            }
            assert_every_call_is_logged(example, stage);
        },
    );
}

fn spoil_answer(mut body: Value, seed: u64) -> String {
    let mut mutator = Mutator::new(seed);
    let odds = *mutator.pick(&[3, 8, 30]);
    // A spoilt envelope mostly hides the rest.
    let payload = if body.get("data").is_some() && mutator.0.u8(..8) > 0 { "/data" } else { "" };
    mutator.spoil_within(body.pointer_mut(payload).unwrap(), odds);
    if mutator.0.u8(..30) == 0 { mutator.cut(body.to_string()) } else { body.to_string() }
}

#[test]
fn spoilt_answers_of_a_controller_are_survived() {
    rounds(
        3,
        |tool| tool.module.is_some(),
        |example, stage, mutator| {
            let (tool, mut requests) = (Tool::named(&example.tool).unwrap(), 1);
            for _ in 0..CALLS_PER_ROUND {
                stage.console.clear_requests();
                let first = mutator.0.usize(1..=requests);
                for _ in 0..*mutator.pick(&[1, 1, 8]) {
                    stage
                        .console
                        .inject(Fault::on_request(first).does(Effect::Rewrite(spoil_answer, mutator.0.u64(..))));
                }
                call_and_undo(stage, tool, stage.arguments.clone(), mutator.0.bool());
                requests = stage.console.stats().requests.max(1);
            }
            assert_every_call_is_logged(example, stage);
        },
    );
}

#[test]
fn spoilt_records_are_reviewed_and_replayed_or_refused() {
    rounds(1, Tool::writes, |example, stage, mutator| {
        let tool = Tool::named(&example.tool).unwrap();
        for applies in [false, true, true] {
            call_and_undo(stage, tool, stage.arguments.clone(), applies);
        }
        let records = stage.home.records();
        // Lines that have no `v` are converted, unless a key is set.
        let home = stage.home.clone().env("MCP_UNIFI_AUDIT_KEY_FILE", "").env("MCP_UNIFI_AUDIT_SEAL_SECRETS", "");
        let replay = ["--session", "all", "--allow-edited", "--force", "--controller", "default"];
        let commands: [&[&str]; 8] = [
            &["log"],
            &["verify"],
            &["report"],
            &["history", records[0]["changes"][0]["key"].as_str().unwrap_or("Home")],
            &["show", records[records.len() - 1]["id"].as_str().unwrap()],
            &[&["--dry-run", "--actions"], &replay[..]].concat(),
            &[&["undo"], &replay[..]].concat(),
            &["--stub", "--apply", "--yes", "--session", "all", "--allow-edited"],
        ];
        for command in commands {
            let spoil = |mut record: Value| {
                let part = *mutator.pick(&["", "/changes", "/changes/0/before", "/changes/0/after", "/refs", "/args"]);
                let odds = if part.is_empty() { 20 } else { 5 };
                record.pointer_mut(part).into_iter().for_each(|part| mutator.spoil_within(part, odds));
                if mutator.0.u8(..8) == 0 {
                    record.as_object_mut().unwrap().retain(|name, _| name != "v" && name != "changes");
                }
                format!("{record}\n")
            };
            let log: String = records.iter().cloned().map(spoil).collect();
            home.write("spoilt.jsonl", &log);
            let output = home.replay(&[command, &["spoilt.jsonl"]].concat());
            let is_orderly = (0..=2).contains(&output.status)
                && !["panicked", "Usage:"].iter().any(|word| output.stderr.contains(word));
            assert!(is_orderly, "{command:?}: {}\n{log}", output.stderr);
            assert!(!output.text().contains('\u{1b}'), "{command:?} passed an escape on: {:?}", output.text());
        }
    });
}
