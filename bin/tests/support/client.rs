//! A JSON-RPC client of the stdio server. It shares no code with the server, and may be used from several threads.

use std::{ops::Deref, process::Command, sync::Mutex};

use serde_json::{Value, json};

use super::{Process, confirmed};

/// Also a [`Process`], for `pid`, `stderr`, `kill`, `terminate` and `finish`.
pub struct Client {
    process: Process,
    last_id: Mutex<u64>,
    inbox: Mutex<Inbox>,
    /// Keeps the folder, and so the log, for as long as the server runs.
    pub(super) home: Option<super::Home>,
}

#[derive(Default)]
struct Inbox {
    lines_read: usize,
    unclaimed: Vec<Value>,
}

/// A request that has been sent.
pub struct Pending<'a> {
    client: &'a Client,
    pub id: u64,
}

impl Pending<'_> {
    /// The whole JSON-RPC response.
    #[track_caller]
    pub fn response(self) -> Value {
        self.client.receive(|message| message["id"] == self.id && message["method"].is_null())
    }

    /// The tool's answer.
    #[track_caller]
    pub fn answer(self) -> Value {
        answer_in(&self.response())
    }
}

/// The answer inside a response to `tools/call`.
#[track_caller]
pub fn answer_in(response: &Value) -> Value {
    let Some(text) = response["result"]["content"][0]["text"].as_str() else { panic!("no answer in {response}") };
    let answer: Value = serde_json::from_str(text).unwrap();
    assert_eq!(response["result"]["isError"] == true, answer["success"] == false, "{response}");
    answer
}

/// What each request carries under revision 2026-07-28, which has no handshake.
pub fn modern_meta(capabilities: Value) -> Value {
    json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "modern", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": capabilities,
    })
}

impl Client {
    /// Starts a server without shaking hands.
    pub fn spawn(command: Command) -> Self {
        Self { process: Process::spawn(command), last_id: Mutex::default(), inbox: Mutex::default(), home: None }
    }

    #[track_caller]
    pub fn initialize(&self, name: &str, capabilities: Value) -> Value {
        let client = json!({"name": name, "version": "1"});
        let params = json!({"protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": client});
        let response = self.request("initialize", params).response();
        self.send(json!({"method": "notifications/initialized"}));
        response["result"].clone()
    }

    pub fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.write(&format!("{message}\n"));
    }

    pub fn request(&self, method: &str, params: Value) -> Pending<'_> {
        let mut id = self.last_id.lock().unwrap();
        *id += 1;
        self.send(json!({"id": *id, "method": method, "params": params}));
        Pending { client: self, id: *id }
    }

    /// Waits for a message from the server that nobody has yet claimed. Every line must be JSON-RPC.
    #[track_caller]
    pub fn receive(&self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let mut inbox = self.inbox.lock().unwrap();
            if let Some(position) = inbox.unclaimed.iter().position(&wanted) {
                return inbox.unclaimed.remove(position);
            }
            let index = inbox.lines_read;
            drop(inbox);
            let line = self.stdout_line(index);
            let mut inbox = self.inbox.lock().unwrap();
            if inbox.lines_read == index {
                let message: Value = serde_json::from_str(&line).unwrap();
                assert_eq!(message["jsonrpc"], "2.0");
                inbox.lines_read += 1;
                inbox.unclaimed.push(message);
            }
        }
    }

    /// Sends a call without waiting for its answer.
    pub fn start(&self, tool: &str, arguments: Value) -> Pending<'_> {
        self.request("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    /// The whole answer, whether or not it is a success.
    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> Value {
        self.start(tool, arguments).answer()
    }

    /// Sends all the calls, then gives their answers in the same order.
    pub fn call_all<'a>(&self, calls: impl IntoIterator<Item = (&'a str, Value)>) -> Vec<Value> {
        let pending: Vec<_> = calls.into_iter().map(|(tool, arguments)| self.start(tool, arguments)).collect();
        pending.into_iter().map(Pending::answer).collect()
    }

    /// The `data` of a call that must succeed.
    #[track_caller]
    pub fn data(&self, tool: &str, arguments: Value) -> Value {
        self.part("data", tool, arguments)
    }

    /// The `preview` of a call that must give one.
    #[track_caller]
    pub fn preview(&self, tool: &str, arguments: Value) -> Value {
        self.part("preview", tool, arguments)
    }

    /// Confirms a write that must end as `applied`, and gives its `data`.
    #[track_caller]
    pub fn apply(&self, tool: &str, arguments: Value) -> Value {
        let data = self.data(tool, confirmed(arguments));
        assert_eq!(data["outcome"], "applied", "{tool}: {data}");
        data
    }

    /// The `error` of a call that must fail.
    #[track_caller]
    pub fn error(&self, tool: &str, arguments: Value) -> String {
        self.part("error", tool, arguments).as_str().unwrap().into()
    }

    #[track_caller]
    fn part(&self, name: &str, tool: &str, arguments: Value) -> Value {
        let mut answer = self.call(tool, arguments);
        assert!(
            answer.get(name).is_some() && answer["success"] == (name != "error"),
            "{tool} gave no {name}: {answer}"
        );
        answer[name].take()
    }

    /// What `tools/list` shows.
    pub fn tools(&self) -> Vec<Value> {
        self.request("tools/list", json!({})).response()["result"]["tools"].as_array().unwrap().clone()
    }
}

impl Deref for Client {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}
