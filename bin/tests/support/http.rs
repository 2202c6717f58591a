//! The HTTP server, and a plain client of it.

use std::ops::Deref;

use reqwest::{Certificate, Method, header::HeaderMap};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::{Home, PATIENCE, Process, answer_in, modern_meta};

/// Also a [`Process`].
pub struct HttpServer {
    process: Process,
    /// With no path.
    pub origin: String,
    client: reqwest::Client,
    runtime: Runtime,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Response {
    /// The last JSON-RPC message, whether the body is one or a stream of events.
    #[track_caller]
    pub fn message(&self) -> Value {
        let last = self.body.lines().rev().find_map(|line| serde_json::from_str(line.trim_start_matches("data:")).ok());
        last.unwrap_or_else(|| panic!("no message in {self:?}"))
    }
}

impl HttpServer {
    pub fn start(home: &Home, tokens: &str) -> Self {
        Self::trusting(home, tokens, None)
    }

    pub fn trusting(home: &Home, tokens: &str, pem: Option<&str>) -> Self {
        let home = home.clone().env("MCP_UNIFI_AUTH_TOKENS", tokens);
        let process = Process::spawn(home.mcp_command(&["--http", "127.0.0.1:0"]));
        let announced = process.stderr_line_with("Serving MCP at ");
        let origin = announced.trim().trim_start_matches("Serving MCP at ").trim_end_matches("/mcp").into();
        let roots = pem.map(|pem| Certificate::from_pem(pem.as_bytes()).unwrap());
        let client = reqwest::Client::builder().no_proxy().timeout(PATIENCE).tls_certs_only(roots).build().unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        Self { process, origin, client, runtime }
    }

    pub fn send(&self, method: Method, path: &str, headers: &[(&str, &str)], body: String) -> Response {
        let request = self.client.request(method, format!("{}{path}", self.origin)).body(body);
        let usual = [("accept", "application/json, text/event-stream"), ("content-type", "application/json")];
        let request = usual.iter().chain(headers).fold(request, |request, (name, value)| request.header(*name, *value));
        self.runtime.block_on(async {
            let response = request.send().await.unwrap();
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            Response { status, headers, body: response.text().await.unwrap() }
        })
    }

    pub fn post(&self, token: &str, headers: &[(&str, &str)], method: &str, params: Value) -> Response {
        let bearer = format!("Bearer {token}");
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        self.send(Method::POST, "/mcp", &[headers, &[("authorization", &bearer)]].concat(), message.to_string())
    }

    /// A request under revision 2026-07-28, which needs no session.
    pub fn request(&self, token: &str, method: &str, mut params: Value) -> Response {
        if params["_meta"].is_null() {
            params["_meta"] = modern_meta(json!({}));
        }
        let name = params["name"].as_str().map(String::from);
        let mut headers = vec![("mcp-protocol-version", "2026-07-28"), ("mcp-method", method)];
        headers.extend(name.as_deref().map(|name| ("mcp-name", name)));
        self.post(token, &headers, method, params)
    }

    #[track_caller]
    pub fn call(&self, token: &str, tool: &str, arguments: Value) -> Value {
        answer_in(&self.request(token, "tools/call", json!({"name": tool, "arguments": arguments})).message())
    }
}

impl Deref for HttpServer {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}
