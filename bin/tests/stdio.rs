//! The stdio server as MCP clients meet it.

use std::time::Duration;

use serde_json::{Value, json};
use simulator::{Effect, Fault, Simulator};

use crate::support::{Client, Home, answer_in, console, modern_meta, wait_until};

fn every_module() -> Home {
    Home::empty().env("MCP_UNIFI_MODULES_ENABLED", "network,protect,access")
}

/// Fails on anything that has made some client drop a tool, or all of them.
fn assert_portable(schema: &Value, at: &str) {
    let Some(members) = schema.as_object() else { panic!("{at} is a bare {schema}") };
    for keyword in ["$ref", "$defs", "oneOf", "anyOf", "allOf"] {
        assert!(!members.contains_key(keyword), "{at} has {keyword}");
    }
    assert!(schema["type"].is_string(), "{at} has no single type");
    assert!(!schema["format"].as_str().is_some_and(|format| format.contains("int")), "{at} has a numeric format");
    assert!(!schema["enum"].as_array().is_some_and(|values| values.contains(&Value::Null)), "{at} lists null");
    if schema["type"] == "array" {
        assert_portable(&schema["items"], &format!("{at}[]"));
    }
    if schema["additionalProperties"].is_object() {
        assert_portable(&schema["additionalProperties"], &format!("{at}.*"));
    }
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        assert_portable(property, &format!("{at}.{name}"));
    }
    for name in schema["required"].as_array().into_iter().flatten() {
        assert!(schema["properties"].get(name.as_str().unwrap()).is_some(), "{at} requires {name}, which it lacks");
    }
}

#[test]
fn every_tool_has_a_portable_schema_a_plain_name_and_annotations() {
    let tools = every_module().env("MCP_UNIFI_TOOLS", "all").serve().tools();
    assert!(tools.len() > 40);
    for tool in &tools {
        let (name, schema, hints) = (tool["name"].as_str().unwrap(), &tool["inputSchema"], &tool["annotations"]);
        assert!(
            name.len() <= 64 && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_')),
            "{name}"
        );
        assert!((1..2048).contains(&tool["description"].as_str().unwrap().len()), "{name}");
        assert!(schema["type"] == "object" && schema["properties"].is_object(), "{name}");
        assert_portable(schema, name);
        assert_eq!(hints["readOnlyHint"], schema["properties"].get("confirm").is_none(), "{name}");
        assert!(
            hints["destructiveHint"] == false || (hints["destructiveHint"] == true && hints["readOnlyHint"] == false)
        );
        assert!(!name.contains("_delete_") || hints["destructiveHint"] == true, "{name}");
    }
}

#[test]
fn a_create_is_destructive_if_it_can_replace_something() {
    let tools = every_module().env("MCP_UNIFI_TOOLS", "all").serve().tools();
    let destructive = tools.iter().filter(|tool| tool["annotations"]["destructiveHint"] == true);
    let creates = destructive.map(|tool| tool["name"].as_str().unwrap()).filter(|name| name.contains("_create_"));
    assert_eq!(
        Vec::from_iter(creates),
        ["unifi_create_backup", "unifi_create_firewall_zone", "unifi_create_static_dhcp_lease"]
    );
}

#[test]
fn a_client_that_asks_for_resources_gets_empty_lists() {
    let server = every_module().serve();
    for (method, member) in [("resources/list", "resources"), ("resources/templates/list", "resourceTemplates")] {
        let response = server.request(method, json!({})).response();
        assert_eq!(response["result"][member], json!([]), "{response}");
    }
}

#[test]
fn the_default_list_is_short_sorted_and_fixed() {
    let server = every_module().serve();
    let tools = server.tools();
    assert!(tools.len() <= 40 && json!(tools).to_string().len() <= 40_000);
    assert!(tools.is_sorted_by(|a, b| a["name"].as_str() < b["name"].as_str()));
    server.data("unifi_find_tools", json!({"query": "firewall"}));
    assert_eq!(server.tools(), tools);
}

#[test]
fn each_revision_is_spoken_even_after_a_discovery_probe() {
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let home = Home::empty();
        let server = Client::spawn(home.mcp_command(&[]));
        assert!(server.request("server/discover", json!({})).response()["error"].is_object());
        let discovered = server.request("server/discover", json!({"_meta": modern_meta(json!({}))})).response();
        assert!(discovered["result"]["supportedVersions"].as_array().unwrap().contains(&revision.into()));
        let hello =
            json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "desk", "version": "1"}});
        let info = &server.request("initialize", hello).response()["result"];
        assert_eq!(info["protocolVersion"], revision);
        assert!(info["instructions"].as_str().unwrap().contains("untrusted data"));
        server.data("unifi_list_controllers", json!({}));
        assert_eq!(home.last_record()["client_id"], "desk");
    }
}

#[test]
fn a_call_needs_no_handshake_and_its_answer_is_one_text_block() {
    let home = Home::empty();
    let params = json!({"name": "unifi_list_devices", "_meta": modern_meta(json!({}))});
    let response = Client::spawn(home.mcp_command(&["--stub"])).request("tools/call", params).response();
    assert_eq!(response["result"]["content"].as_array().unwrap().len(), 1);
    assert!(response["result"]["structuredContent"].is_null());
    assert_eq!(answer_in(&response)["stub_mode"], true);
    assert_eq!(home.last_record()["client_id"], "modern");
}

#[test]
fn arguments_that_a_model_filled_with_blanks_change_nothing() {
    let console = console();
    let server = Home::new(&console).env("MCP_UNIFI_WRITES", "bypass").serve();
    let blanks = json!({"controller": "", "site": "", "reason": "", "plan": "", "confirm": false, "dry_run": false});
    let mut rename = blanks.clone();
    (rename["device_id"], rename["name"]) = ("Office AP".into(), "Den AP".into());
    assert_eq!(server.preview("unifi_rename_device", rename)["dry_run"], true);
    assert_eq!(server.data("unifi_list_devices", json!({"site": "", "offset": 0, "limit": 0}))["returned"], 10);
    assert!(console.writes().is_empty());
}

#[test]
fn calls_that_break_the_protocols_types_are_answered_and_logged() {
    let home = Home::empty();
    let server = home.serve();
    for arguments in [json!("hush-hush"), json!(["hush-hush"]), json!(7)] {
        assert!(server.error("unifi_create_wlan", arguments).contains("must be a JSON object"));
    }
    server.data("unifi_list_controllers", Value::Null);
    assert_eq!(server.request("tools/call", json!({"name": 5})).answer()["success"], false);
    let deep = format!("{}{}", "[".repeat(10_000), "]".repeat(10_000));
    for (id, value) in [(101, r#""hush-hush\ud83d""#), (102, "1e999"), (103, &deep)] {
        let params = format!(r#"{{"name":"unifi_create_wlan","arguments":{{"passphrase":{value}}}}}"#);
        server.write(&format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},\"method\":\"tools/call\",\"params\":{params}}}\r\n"));
        let answer = answer_in(&server.receive(|message| message["id"] == id));
        assert!(answer["error"].as_str().unwrap().contains("cannot be read as JSON"), "{answer}");
    }
    let unended = r#"{"jsonrpc":"2.0","id":104,"method":"tools/call","params":{"name":"unifi_list_controllers"}}"#;
    assert_eq!(server.feed(unended).exits(0).json_lines().pop().unwrap()["id"], 104);
    assert_eq!(home.records().len(), 9);
    assert!(!home.log_text().contains("hush-hush"));
}

#[test]
fn two_copies_started_in_the_root_folder_share_the_default_log_and_trace_no_secret() {
    let console = console();
    let home = Home::new(&console).env("MCP_UNIFI_AUDIT_PATH", "").env("RUST_LOG", "trace,rmcp::service=trace");
    let servers = ["one", "two"].map(|name| {
        let mut command = home.mcp_command(&[]);
        command.current_dir("/");
        let server = Client::spawn(command);
        server.initialize(name, json!({}));
        server.apply("unifi_create_wlan", json!({"name": name, "passphrase": "hush-hush", "network_id": "Default"}));
        server
    });
    for output in servers.map(|server| server.finish().exits(0)) {
        assert!(output.json_lines().iter().all(|message| message["jsonrpc"] == "2.0"));
        assert!(
            output.stderr.contains("DEBUG")
                && !output.text().contains("hush-hush")
                && !output.text().contains(&console.api_key())
        );
    }
    #[cfg(unix)]
    assert_eq!(home.read(".local/state/unifi-mcp/audit.jsonl").lines().count(), 4);
    home.replay(&["verify"]).exits(0);
}

/// Starts a rename that the console is slow to handle, and interrupts once it has arrived.
fn interrupt_a_write(interrupt: impl FnOnce(&Client, u64)) -> String {
    let console: Simulator = console();
    let home = Home::new(&console);
    let server = home.serve();
    console.inject(Fault::on_write(1).does(Effect::Delay(Duration::from_millis(300))));
    let call =
        server.start("unifi_rename_device", json!({"device_id": "Office AP", "name": "Den AP", "confirm": true}));
    wait_until("the write arrives", || !console.writes().is_empty());
    interrupt(&server, call.id);
    let output = server.wait().exits(0);
    assert_eq!((&home.last_record()["outcome"], &home.last_record()["verified"]), (&json!("applied"), &json!(true)));
    output.stdout
}

#[test]
fn a_write_outlives_the_end_of_input() {
    assert!(interrupt_a_write(|server, _| drop(server.finish())).contains("applied"));
}

#[test]
fn a_write_outlives_its_cancellation() {
    interrupt_a_write(|server, id| {
        server.send(json!({"method": "notifications/cancelled", "params": {"requestId": id}}));
        server.finish();
    });
}

#[cfg(unix)]
#[test]
fn a_write_outlives_sigterm() {
    assert!(interrupt_a_write(|server, _| server.terminate()).contains("applied"));
}

#[test]
fn a_dead_controller_holds_up_no_other_and_its_caller_hears_progress() {
    let (dead, live) = (console(), console());
    dead.inject(Fault::on_path("GET", "").always().does(Effect::HangBefore));
    let home = Home::with_controllers(&[("dead", &dead), ("live", &live)]);
    let server = home.serve();
    let params =
        json!({"name": "unifi_get_health", "arguments": {"controller": "dead"}, "_meta": {"progressToken": "p"}});
    server.request("tools/call", params);
    for number in 0..16 {
        server.start(
            "unifi_get_device",
            json!({"controller": "dead", "device_id": format!("02:00:00:00:99:{number:02}")}),
        );
    }
    wait_until("the dead one's connections are all taken", || dead.requests().len() >= 8);
    server.data("unifi_get_health", json!({"controller": "live"}));
    assert_eq!(home.records().len(), 1);
    assert_eq!(server.receive(|message| message["method"] == "notifications/progress")["params"]["progressToken"], "p");
}

#[test]
fn the_stdout_sink_is_refused() {
    let output =
        Home::empty().env("MCP_UNIFI_AUDIT_SINK", "file,stdout").mcp(&[]).exits(2).says("MCP_UNIFI_AUDIT_SINK");
    assert!(output.stdout.is_empty());
}

#[test]
fn prompts_and_instructions_name_only_tools_that_are_listed() {
    let home = Home::empty();
    let server = Client::spawn(home.mcp_command(&[]));
    let mut text = server.initialize("test", json!({}))["instructions"].as_str().unwrap().to_owned();
    let prompts = server.request("prompts/list", json!({})).response()["result"]["prompts"].clone();
    assert_eq!([&prompts[0]["name"], &prompts[1]["name"]], ["plan_change", "review_incident"]);
    for prompt in prompts.as_array().unwrap() {
        let get = |arguments| {
            server.request("prompts/get", json!({"name": prompt["name"], "arguments": arguments})).response()
        };
        let required = prompt["arguments"][0]["name"].as_str().unwrap();
        assert!(get(json!({}))["error"]["message"].as_str().unwrap().contains(required));
        text += get(json!({required: "the printer"}))["result"]["messages"][0]["content"]["text"].as_str().unwrap();
        assert!(text.ends_with(": the printer"));
    }
    let tools = server.tools();
    for word in text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| word.starts_with("unifi_")) {
        assert!(tools.iter().any(|tool| tool["name"] == word), "{word}");
    }
}
