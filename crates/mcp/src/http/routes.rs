//! The two routes: the health check, and MCP behind the gate.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use axum::{
    Extension, Json, Router,
    body::{Body, to_bytes},
    extract::{Request, State},
    http::{StatusCode, header::WWW_AUTHENTICATE},
    response::{IntoResponse, Response},
    routing::{any, get},
};
use engine::{Caller, Engine, HttpSettings};
use rmcp::transport::{
    StreamableHttpServerConfig, StreamableHttpService, streamable_http_server::session::local::LocalSessionManager,
};
use serde_json::{Value, json};

use super::auth::Gate;
use crate::{
    malformed::{CALL_METHOD, RawArguments},
    server::Server,
};

pub const MCP_PATH: &str = "/mcp";
const MAX_BODY_BYTES: usize = 4 << 20;
const IDLE_SESSION: Duration = Duration::from_secs(3600);

type Service = StreamableHttpService<Server, LocalSessionManager>;

pub fn router(engine: &Engine, server: &Server, address: SocketAddr) -> Router {
    let config = config(&engine.settings().http, address);
    // rmcp does not tie a session to a token, so each token gets sessions of its own.
    let gate = Gate::new(engine, |token| {
        let server = server.for_caller(Caller { client_id: token.client_id.clone(), scopes: token.scopes.clone() });
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(IDLE_SESSION);
        Service::new(move || Ok(server.clone()), sessions.into(), config.clone())
    });
    Router::new()
        .route("/healthz", get(async || Json(json!({"status": "ok"}))))
        .route(MCP_PATH, any(mcp))
        .with_state(Arc::new(gate))
}

fn config(settings: &HttpSettings, address: SocketAddr) -> StreamableHttpServerConfig {
    let own = ["localhost", "127.0.0.1", "::1"].map(String::from).into_iter().chain([address.ip().to_string()]);
    // rmcp takes an origin without a port to mean any port.
    let origins = settings.allowed_origins.iter().map(|origin| match origin.rsplit_once(':') {
        Some((_, port)) if port.parse::<u16>().is_ok() => origin.clone(),
        _ => format!("{origin}:{}", if origin.starts_with("http:") { 80 } else { 443 }),
    });
    StreamableHttpServerConfig::default()
        .with_allowed_hosts(own.chain(settings.allowed_hosts.iter().cloned()))
        .with_allowed_origins(
            origins.chain(["http", "https"].into_iter().flat_map(|scheme| own_origins(scheme, address))),
        )
        .enforce_origin_validation()
}

/// The server's own origins, at which it serves no pages that could call it.
fn own_origins(scheme: &str, address: SocketAddr) -> [String; 2] {
    [format!("{scheme}://{address}"), format!("{scheme}://localhost:{}", address.port())]
}

async fn mcp(
    State(gate): State<Arc<Gate<Service>>>,
    Extension(peer): Extension<SocketAddr>,
    request: Request,
) -> Response {
    let Some(service) = gate.admit(request.headers(), peer.ip()) else {
        let error = json!({"error": "unauthorized", "error_description": "Send Authorization: Bearer <token>"});
        return (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], Json(error)).into_response();
    };
    let (mut parts, body) = request.into_parts();
    let Ok(mut body) = to_bytes(body, MAX_BODY_BYTES).await else {
        return (StatusCode::PAYLOAD_TOO_LARGE, format!("A request is at most {} MiB", MAX_BODY_BYTES >> 20))
            .into_response();
    };
    if let Ok(mut message) = serde_json::from_slice::<Value>(&body)
        && message["method"] == CALL_METHOD
        && let Some(arguments) = RawArguments::extract(&mut message["params"])
    {
        parts.extensions.insert(arguments);
        body = message.to_string().into();
    }
    service.handle(Request::from_parts(parts, Body::from(body))).await.into_response()
}
