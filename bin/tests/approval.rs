//! `MCP_UNIFI_WRITES=approve`, in both eras of the protocol.

use serde_json::{Value, json};
use simulator::Simulator;

use crate::support::{Client, Home, HttpServer, answer_in, console, modern_meta};

fn home(console: &Simulator) -> Home {
    Home::new(console).env("MCP_UNIFI_WRITES", "approve")
}

fn asking_client(home: &Home) -> Client {
    let client = Client::spawn(home.mcp_command(&[]));
    client.initialize("test", json!({"elicitation": {}}));
    client
}

fn yes() -> Value {
    json!({"action": "accept", "content": {"approve": true}})
}

fn new_wlan(passphrase: &str) -> Value {
    json!({"name": "Workshop", "passphrase": passphrase, "network_id": "Default", "confirm": true})
}

/// Makes a call and lets `reply` answer the question that it raises.
fn call_and_reply(client: &Client, tool: &str, arguments: Value, reply: impl FnOnce(&str) -> Value) -> Value {
    let call = client.start(tool, arguments);
    let question = client.receive(|message| message["method"] == "elicitation/create" || message["id"] == call.id);
    let message = question["params"]["message"].as_str().unwrap_or_else(|| panic!("no question: {question}"));
    let mut response = reply(message);
    response["id"] = question["id"].clone();
    client.send(response);
    call.answer()
}

#[test]
fn a_yes_applies_the_plan_that_was_shown_and_is_recorded() {
    let console = console();
    let home = home(&console);
    let client = asking_client(&home);
    let applied = call_and_reply(&client, "unifi_create_wlan", new_wlan("hush-hush"), |message| {
        assert!(message.contains("Workshop") && !message.contains("hush-hush"), "{message}");
        assert!(console.writes().is_empty());
        json!({"result": yes()})
    });
    let [preview, done] = home.done().try_into().unwrap();
    assert_eq!([&preview["outcome"], &done["outcome"], &done["approval"]], ["previewed", "applied", "granted"]);
    assert!(done["plan"].is_string() && done["plan"] == preview["plan"]);

    let undo = json!({"audit_id": applied["data"]["audit_id"], "confirm": true});
    assert_eq!(call_and_reply(&client, "unifi_undo", undo, |_| json!({"result": yes()}))["data"]["outcome"], "applied");
}

#[test]
fn anything_but_a_yes_is_a_refusal() {
    let console = console();
    let home = home(&console);
    let client = asking_client(&home);
    for no in [
        json!({"action": "decline"}),
        json!({"action": "cancel"}),
        json!({"action": "accept", "content": {"approve": false}}),
    ] {
        let answer = call_and_reply(&client, "unifi_create_wlan", new_wlan("hush-hush"), |_| json!({"result": no}));
        assert!(answer["error"].as_str().unwrap().contains("MCP_UNIFI_WRITES=preview"));
        assert_eq!([&answer["denied_by"], &home.last_record()["approval"]], ["approval", "declined"]);
    }
    assert!(console.writes().is_empty());
}

#[test]
fn a_plan_that_changes_while_the_person_decides_is_not_applied() {
    let console = console();
    let (home, mac) = (home(&console), console.object("device", "Office AP").unwrap()["mac"].clone());
    let rename = json!({"device_id": mac, "name": "Den AP", "confirm": true});
    let answer = call_and_reply(&asking_client(&home), "unifi_rename_device", rename, |_| {
        console.edit("device", "Office AP", json!({"name": "Boardroom AP"}));
        json!({"result": yes()})
    });
    assert_eq!(answer["denied_by"], "approval");
    assert!(console.writes().is_empty());
}

#[test]
fn a_passphrase_set_elsewhere_while_the_person_decides_is_not_overwritten() {
    let console = console();
    let update = json!({"wlan_id": "Home", "updates": {"x_passphrase": "hush-hush"}, "confirm": true});
    let answer = call_and_reply(&asking_client(&home(&console)), "unifi_update_wlan", update, |_| {
        console.edit("wlanconf", "Home", json!({"x_passphrase": "set-elsewhere"}));
        json!({"result": yes()})
    });
    assert_eq!(answer["denied_by"], "approval");
    assert!(console.writes().is_empty());
}

#[test]
fn a_client_that_cannot_ask_gets_a_logged_preview() {
    let console = console();
    let home = home(&console);
    let broken = |_: &str| json!({"error": {"code": -32601, "message": "not implemented"}});
    for answer in [
        home.serve().call("unifi_create_wlan", new_wlan("hush-hush")),
        call_and_reply(&asking_client(&home), "unifi_create_wlan", new_wlan("hush-hush"), broken),
    ] {
        assert!(answer["preview"]["warnings"].to_string().contains("unifi-replay --apply"), "{answer}");
    }
    assert!(console.writes().is_empty() && home.records().iter().all(|record| record["outcome"] == "previewed"));
}

#[test]
fn an_open_question_does_not_keep_the_server_alive() {
    let console = console();
    let home = home(&console);
    let client = asking_client(&home);
    client.start("unifi_create_wlan", new_wlan("hush-hush"));
    client.receive(|message| message["method"] == "elicitation/create");
    client.finish().exits(0);
    assert!(console.writes().is_empty());
}

#[test]
fn without_a_session_one_yes_is_good_once_for_one_caller_and_one_call() {
    let console = console();
    let home = home(&console);
    let server = HttpServer::start(&home, "laptop:laptop,desk:desk");
    let call = |token, passphrase, ticket: &Value| {
        let mut params = json!({"name": "unifi_create_wlan", "arguments": new_wlan(passphrase), "_meta": modern_meta(json!({"elicitation": {"form": {}}}))});
        if ticket.is_string() {
            (params["requestState"], params["inputResponses"]) = (ticket.clone(), json!({"approve": yes()}));
        }
        server.request(token, "tools/call", params).message()
    };
    let asked = call("laptop", "hush-hush", &Value::Null)["result"].clone();
    assert!(asked["inputRequests"]["approve"]["params"]["message"].as_str().unwrap().contains("Workshop"));
    let ticket = &asked["requestState"];
    for (token, passphrase, ticket) in
        [("desk", "hush-hush", ticket), ("laptop", "another-one", ticket), ("laptop", "hush-hush", &json!("made-up"))]
    {
        assert_eq!(call(token, passphrase, ticket)["result"]["resultType"], "input_required");
    }
    assert!(console.writes().is_empty());

    assert_eq!(answer_in(&call("laptop", "hush-hush", ticket))["data"]["outcome"], "applied");
    assert_eq!(home.last_record()["approval"], "granted");
    console.remove("wlanconf", "Workshop");
    assert_eq!(call("laptop", "hush-hush", ticket)["result"]["resultType"], "input_required");
}
