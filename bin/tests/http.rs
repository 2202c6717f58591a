//! Streamable HTTP: who gets in, and how it starts and stops.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Home, HttpServer, Response, answer_in};

const TOKENS: &str = "laptop:laptop-token-0123456789,desk:desk-token-0123456789";
const LAPTOP: &str = "laptop-token-0123456789";
const DESK: &str = "desk-token-0123456789";

fn initialize(server: &HttpServer, headers: &[(&str, &str)], revision: &str) -> Response {
    let hello =
        json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "claimed", "version": "1"}});
    server.post(LAPTOP, headers, "initialize", hello)
}

#[test]
fn it_does_not_start_unsafely() {
    // An address reserved for documentation, which is refused before anything is bound.
    let (home, remote) = (Home::empty(), ["--http", "192.0.2.1:8080"]);
    home.mcp(&["--http", "0"]).exits(2).says("needs MCP_UNIFI_AUTH_TOKENS");
    let home = home.env("MCP_UNIFI_AUTH_TOKENS", "laptop:short");
    home.mcp(&remote).exits(2).says("MCP_UNIFI_HTTP_BEHIND_TLS_PROXY=true");
    home.clone()
        .env("MCP_UNIFI_HTTP_BEHIND_TLS_PROXY", "true")
        .mcp(&["--http", "0"])
        .exits(2)
        .says("that of 'laptop' is shorter");
    let not_pem = home.write("not.pem", "text");
    let home = home.env("MCP_UNIFI_HTTP_TLS_CERT_FILE", &not_pem).env("MCP_UNIFI_HTTP_TLS_KEY_FILE", &not_pem);
    home.mcp(&["--http", "0"]).exits(2).says("MCP_UNIFI_HTTP_TLS_CERT_FILE: expected PEM");
}

#[test]
fn each_revision_works_and_a_session_belongs_to_its_token() {
    let home = Home::empty();
    let server = HttpServer::start(&home, TOKENS);
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let opened = initialize(&server, &[], revision);
        assert_eq!(opened.message()["result"]["protocolVersion"], revision);
        let session = [
            ("mcp-session-id", opened.headers["mcp-session-id"].to_str().unwrap()),
            ("mcp-protocol-version", revision),
        ];
        let call = |token| server.post(token, &session, "tools/call", json!({"name": "unifi_list_controllers"}));
        assert_eq!((call(DESK).status, call("wrong").status), (404, 401));
        assert_eq!(answer_in(&call(LAPTOP).message())["success"], true);
        assert_eq!(home.last_record()["client_id"], "laptop");
        let bearer = format!("Bearer {LAPTOP}");
        assert_eq!(
            server.send(Method::DELETE, "/mcp", &[session[0], ("authorization", &bearer)], String::new()).status,
            204
        );
        assert_eq!(call(LAPTOP).status, 404);
    }
    assert_eq!(server.call(DESK, "unifi_list_controllers", Value::Null)["success"], true);
    assert_eq!(server.call(DESK, "unifi_list_controllers", json!([1]))["success"], false);
    assert_eq!((&home.last_record()["client_id"], &home.last_record()["outcome"]), (&json!("desk"), &json!("failed")));
}

#[test]
fn failed_authentication_is_logged_within_bounds_and_without_the_token() {
    let home = Home::empty();
    let server = HttpServer::start(&home, TOKENS);
    assert_eq!(server.send(Method::GET, "/healthz", &[], String::new()).body, r#"{"status":"ok"}"#);
    for method in [Method::GET, Method::POST, Method::DELETE] {
        let refused = server.send(method, "/mcp", &[], String::new());
        assert_eq!((refused.status, refused.headers["www-authenticate"].to_str().unwrap()), (401, "Bearer"));
    }
    for _ in 3..128 {
        assert_eq!(server.request(&LAPTOP[..20], "tools/list", json!({})).status, 401);
    }
    let records = home.records();
    assert_eq!(records.len(), 16 + 3);
    assert!(records.iter().all(|record| record["denied_by"] == "auth"));
    assert!(records[18]["error"].as_str().unwrap().contains("127.0.0.1 sent an unknown token (failure 128 "));
    assert!(!home.log_text().contains("laptop-token"));
    assert_eq!(server.request(LAPTOP, "tools/list", json!({})).status, 200);
}

#[test]
fn host_origin_and_size_are_checked() {
    let home = Home::empty()
        .env("MCP_UNIFI_HTTP_ALLOWED_HOSTS", "MCP.example")
        .env("MCP_UNIFI_HTTP_ALLOWED_ORIGINS", "https://app.example/");
    let server = HttpServer::start(&home, TOKENS);
    for (header, status) in [
        (("host", "mcp.example:8443"), 200),
        (("host", "other.example"), 403),
        (("origin", "https://app.example"), 200),
        (("origin", &server.origin), 200),
        (("origin", "https://app.example:8443"), 403),
        (("origin", "http://localhost:1"), 403),
        (("origin", "null"), 403),
    ] {
        assert_eq!(initialize(&server, &[header], "2025-11-25").status, status, "{header:?}");
    }
    let rebound = [("host", "other.example"), ("origin", "http://other.example")];
    assert_eq!(initialize(&server, &rebound, "2025-11-25").status, 403);
    let bearer = format!("bearer {LAPTOP}");
    assert_eq!(server.send(Method::POST, "/mcp", &[("authorization", &bearer)], " ".repeat((4 << 20) + 1)).status, 413);
    let record = home.last_record();
    assert_eq!((&record["client_id"], &record["outcome"]), (&json!("laptop"), &json!("failed")));
}

#[test]
fn it_serves_https_from_pem_files() {
    let (home, made) = (Home::empty(), rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap());
    let (certificate, key) =
        (home.write("cert.pem", made.cert.pem()), home.write("key.pem", made.signing_key.serialize_pem()));
    let home = home.env("MCP_UNIFI_HTTP_TLS_CERT_FILE", certificate).env("MCP_UNIFI_HTTP_TLS_KEY_FILE", key);
    let server = HttpServer::trusting(&home, TOKENS, Some(&made.cert.pem()));
    assert!(server.origin.starts_with("https://"));
    assert_eq!(server.call(LAPTOP, "unifi_list_controllers", json!({}))["success"], true);
}

#[cfg(unix)]
#[test]
fn sigterm_lets_a_write_finish_and_be_answered() {
    use simulator::{Effect, Fault};

    use crate::support::{console, wait_until};

    let console = console();
    let home = Home::new(&console).env("MCP_UNIFI_AUDIT_SINK", "stdout");
    let server = HttpServer::start(&home, TOKENS);
    console.inject(Fault::on_write(1).does(Effect::Delay(std::time::Duration::from_millis(700))));
    let answer = std::thread::scope(|scope| {
        scope.spawn(|| {
            wait_until("the write arrives", || !console.writes().is_empty());
            server.terminate();
        });
        server.call(LAPTOP, "unifi_rename_device", json!({"device_id": "Office AP", "name": "Den AP", "confirm": true}))
    });
    assert_eq!(answer["data"]["outcome"], "applied");
    assert_eq!(server.wait().exits(0).json_lines()[1]["outcome"], "applied");
}
