//! Walks the tool table, so that a new tool is covered as soon as it has a row. It needs only an example.

mod applications;
mod example;
mod network;

use std::{sync::Mutex, thread};

use engine::{Effect, TOOLS, Tool};
use example::examples;
pub use example::{Example, examples_of};
use serde_json::{Value, json};
use simulator::Simulator;

use crate::support::{Client, Home, confirmed, console_with, differences};

/// Runs the check on each example, a few at a time, and names every one that fails.
pub fn walk(examples: Vec<Example>, check: impl Fn(&Example) + Sync) {
    let (queue, failed) = (Mutex::new(examples), Mutex::new(Vec::new()));
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                while let Some(example) = { queue.lock().unwrap().pop() } {
                    if std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| check(&example))).is_err() {
                        failed.lock().unwrap().push(example.tool);
                    }
                }
            });
        }
    });
    assert_eq!(failed.into_inner().unwrap(), Vec::<String>::new());
}

/// A discard changes only the draft.
pub fn writes_to_controller(tool: &Tool) -> bool {
    tool.writes() && tool.name != "unifi_discard_preview"
}

/// A console and a server of the example's own, logging all that it can.
pub struct Stage {
    pub console: Simulator,
    pub home: Home,
    pub client: Client,
    /// The example's arguments, with the values that only the set-up could give.
    pub arguments: Value,
    pub answers: Vec<Value>,
}

impl Stage {
    pub fn new(example: &Example) -> Self {
        let console = console_with(simulator::Options { firewall: example.firewall, ..Default::default() });
        let mut home = Home::new(&console).all_modules(&console).env("RUST_LOG", "trace");
        if example.needs_password {
            home = home.password_login(&console).env("UNIFI_PASSWORD_WRITES", "true");
        }
        let key = home.write("audit.key", "planted-audit-key-0123456789");
        let home = home.env("MCP_UNIFI_AUDIT_KEY_FILE", key).env("MCP_UNIFI_AUDIT_SEAL_SECRETS", "true");
        let client = home.serve();
        let mut arguments = example.arguments.clone();
        for (tool, set_up) in &example.set_up {
            let writes = Tool::named(tool).unwrap().writes();
            let data = client.data(tool, if writes { confirmed(set_up.clone()) } else { set_up.clone() });
            for value in arguments.as_object_mut().unwrap().values_mut() {
                if let Some(found) = value.as_str().and_then(|text| data.pointer(text.strip_prefix('@')?)) {
                    *value = found.clone();
                }
            }
        }
        console.clear_requests();
        Self { console, home, client, arguments, answers: Vec::new() }
    }

    #[track_caller]
    fn succeed(&mut self, tool: &str, arguments: Value) -> Value {
        let answer = self.client.call(tool, arguments);
        assert_eq!(answer["success"], true, "{tool}: {answer}");
        self.answers.push(answer.clone());
        answer
    }

    /// Examples plant secrets that start with `planted-`, and the simulator's own start with `simulated-`.
    pub fn assert_no_secret_left(&self) {
        let credentials = [self.console.api_key(), self.console.password(), self.console.access_token()];
        let secrets =
            ["planted-", "simulated-", "c2ltdWxhdGVk"].into_iter().chain(credentials.iter().map(String::as_str));
        let places = [json!(self.answers).to_string(), self.home.log_text(), self.client.stderr()];
        for secret in secrets {
            for text in &places {
                if let Some(at) = text.find(secret) {
                    let around = text.floor_char_boundary(at.saturating_sub(600))..text.floor_char_boundary(at + 200);
                    panic!("{secret} is in …{}…", &text[around]);
                }
            }
        }
    }
}

/// A record's changes, with each id replaced by the name that it stands for.
fn portable_changes(record: &Value) -> String {
    let essentials =
        |change: &Value| json!([change["op"], change["kind"], change["key"], change["before"], change["after"]]);
    let changes: Value = record["changes"].as_array().unwrap().iter().map(essentials).collect();
    let refs = record["refs"].as_object().into_iter().flatten();
    refs.fold(changes.to_string(), |text, (id, identity)| {
        text.replace(&json!(id).to_string(), &identity["key"].to_string())
    })
}

#[test]
fn every_example_belongs_to_a_tool() {
    examples().iter().for_each(|example| assert_eq!(Tool::named(&example.tool).unwrap().name, example.tool));
}

#[test]
fn every_read_answers_without_a_write_or_a_secret() {
    walk(examples_of(|tool| !tool.writes()), |example| {
        let mut stage = Stage::new(example);
        let answer = stage.succeed(&example.tool, stage.arguments.clone());
        assert!(answer["data"].is_object(), "{answer}");
        assert_eq!(stage.console.writes(), []);
        assert_eq!(stage.home.last_record()["outcome"], "ok");
        stage.assert_no_secret_left();
    });
}

#[test]
fn every_write_previews_applies_as_previewed_and_undoes() {
    walk(examples_of(writes_to_controller), |example| {
        let mut stage = Stage::new(example);
        let before = stage.console.portable_configuration();

        let preview = stage.succeed(&example.tool, stage.arguments.clone())["preview"].take();
        assert_eq!(stage.console.writes(), [], "the preview wrote");
        let previewed = stage.home.last_record();
        assert_eq!((&previewed["outcome"], &previewed["dry_run"]), (&json!("previewed"), &json!(true)), "{previewed}");

        let mut arguments = confirmed(stage.arguments.clone());
        arguments["plan"] = preview["plan"].clone();
        let applied = stage.succeed(&example.tool, arguments)["data"].take();
        assert_eq!(applied["outcome"], "applied", "{applied}");
        let [.., intent, done] = &stage.home.records()[..] else { panic!("no records") };
        assert_eq!((&intent["stage"], &intent["id"]), (&json!("intent"), &done["id"]));
        assert_eq!(portable_changes(done), portable_changes(&previewed));
        assert_ne!(stage.console.writes(), []);

        let accept_loss = preview["warnings"].to_string().contains("Undo would not restore");
        let undo = confirmed(json!({"audit_id": applied["audit_id"], "accept_loss": accept_loss}));
        if Tool::named(&example.tool).unwrap().effect == Effect::Action {
            assert!(preview["warnings"].to_string().contains("cannot be undone"), "{preview}");
            assert!(stage.client.error("unifi_undo", undo).contains("cannot be undone"));
            return stage.assert_no_secret_left();
        }
        assert_eq!(applied["verified"], true, "{applied}");
        let after = stage.console.portable_configuration();
        assert_ne!(after, before, "the apply changed nothing");

        let undone = stage.succeed("unifi_undo", undo)["data"].take();
        let warnings = preview["warnings"].as_array().unwrap().iter().map(Value::to_string);
        let declared: String = warnings.filter(|warning| warning.to_lowercase().contains("undo")).collect();
        let undeclared = |wanted: &Value, found: &Value| {
            let is_declared = |difference: &String| {
                let field = difference.split(": ").next().unwrap().rsplit('/').next().unwrap();
                declared.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == field)
            };
            differences(wanted, found).into_iter().filter(|path| !is_declared(path)).collect::<Vec<_>>()
        };
        assert_eq!(undeclared(&before, &stage.console.portable_configuration()), [""; 0], "{}: {undone}", example.tool);

        stage.succeed("unifi_undo", confirmed(json!({"audit_id": undone["audit_id"]})));
        assert_eq!(undeclared(&after, &stage.console.portable_configuration()), [""; 0], "{}: redo", example.tool);
        stage.assert_no_secret_left();
    });
}

#[test]
#[ignore = "slow: it starts five processes for each tool"]
fn every_write_replays_on_another_console_and_on_a_stub() {
    walk(examples_of(|tool| writes_to_controller(tool) && tool.name != "unifi_revoke_voucher"), |example| {
        let (mut source, target) =
            (Stage::new(example), Stage::new(&Example { set_up: Vec::new(), ..example.clone() }));
        source.succeed(&example.tool, confirmed(source.arguments.clone()));
        let (log, home) = (source.home.log_text(), target.home.clone().env("RUST_LOG", ""));
        let replay = |more: &[&str]| home.replay_with_input(&[&["-", "--carry-secrets"], more].concat(), &log).exits(0);
        let output = replay(&["--controller", "default", "--actions"]);
        assert!(!output.text().contains("planted-") && !output.text().contains("simulated-"), "{}", output.text());
        let configurations = [&source, &target].map(|stage| stage.console.portable_configuration());
        // Times that the simulator starts with differ from console to console.
        let differences =
            differences(&configurations[0], &configurations[1]).into_iter().filter(|path| !path.contains("_time"));
        assert_eq!(differences.collect::<Vec<_>>(), [""; 0], "{}", example.tool);
        target.console.clear_requests();
        replay(&["--controller", "default"]);
        assert_eq!(target.console.writes(), [], "{}", example.tool);
        replay(&["--stub", "--actions"]);
    });
}

#[test]
fn read_only_hides_refuses_and_logs_every_write() {
    let console = console_with(Default::default());
    let home =
        Home::new(&console).all_modules(&console).env("MCP_UNIFI_READONLY", "true").env("MCP_UNIFI_TOOLS", "all");
    let client = home.serve();
    let listed: Vec<_> = client.tools().iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect();
    assert_eq!(listed, TOOLS.iter().filter(|tool| !tool.writes()).map(|tool| tool.name.clone()).collect::<Vec<_>>());
    let examples = examples_of(Tool::writes);
    for example in &examples {
        let answer = client.call(&example.tool, confirmed(example.arguments.clone()));
        assert_eq!((&answer["outcome"], &answer["denied_by"]), (&json!("denied"), &json!("readonly")), "{answer}");
    }
    let refused =
        home.records().into_iter().filter(|record| record["denied_by"] == "readonly" && record.get("result").is_some());
    assert_eq!(refused.count(), examples.len());
    assert_eq!(console.requests(), []);
    assert!(!home.log_text().contains("planted-"));
}

#[test]
fn the_reference_is_what_the_table_gives() {
    let written = include_str!("../../../docs/tools.md").replace("\r\n", "\n");
    assert!(Home::empty().mcp(&["tools"]).exits(0).stdout == written, "run: cargo run -q -- tools > docs/tools.md");
}
