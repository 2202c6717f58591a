//! What the end-to-end tests share: a private home, the real binaries, and a client of the server.

mod client;
mod home;
mod http;
mod process;

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

pub use client::{Client, Pending, answer_in, modern_meta};
pub use home::{Home, Output};
pub use http::{HttpServer, Response};
pub use process::Process;
use serde_json::Value;
use simulator::{Options, Simulator};

/// Only a test that is already failing waits this long.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// A simulated console with the default options.
pub fn console() -> Simulator {
    console_with(Options::default())
}

pub fn console_with(options: Options) -> Simulator {
    Simulator::start(options).unwrap()
}

/// The arguments with `confirm: true` added.
pub fn confirmed(mut arguments: Value) -> Value {
    arguments["confirm"] = true.into();
    arguments
}

#[track_caller]
pub fn wait_until(what: &str, mut happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !happened() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        sleep(Duration::from_millis(2));
    }
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}"))).collect()
}

/// Where two values differ, as in `/wlanconf/2/enabled: true → false`.
pub fn differences(a: &Value, b: &Value) -> Vec<String> {
    let under =
        |step: String, a: &Value, b: &Value| differences(a, b).into_iter().map(move |path| format!("/{step}{path}"));
    match (a, b) {
        _ if a == b => Vec::new(),
        (Value::Object(left), Value::Object(right)) => {
            let names = left.keys().chain(right.keys().filter(|name| !left.contains_key(*name)));
            names.flat_map(|name| under(name.clone(), &a[name], &b[name])).collect()
        }
        (Value::Array(left), Value::Array(right)) if left.len() == right.len() => {
            (0..left.len()).flat_map(|index| under(index.to_string(), &a[index], &b[index])).collect()
        }
        _ => vec![format!(": {a} → {b}")],
    }
}
