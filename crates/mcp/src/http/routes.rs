//! The two routes: the health check, and MCP behind the gate.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use axum::{
    Extension, Json, Router,
    body::{Body, to_bytes},
    extract::{Request, State},
    http::{
        HeaderMap, Method, StatusCode,
        header::{HOST, ORIGIN, WWW_AUTHENTICATE},
    },
    response::{IntoResponse, Response},
    routing::{any, get},
};
use engine::{Caller, Engine, HttpSettings};
use http_body_util::LengthLimitError;
use rmcp::transport::{
    StreamableHttpServerConfig, StreamableHttpService, streamable_http_server::session::local::LocalSessionManager,
};
use serde_json::json;

use super::auth::Gate;
use crate::{malformed, server::Server};

pub const MCP_PATH: &str = "/mcp";
const MAX_BODY_BYTES: usize = 4 << 20;
const IDLE_SESSION: Duration = Duration::from_secs(3600);

/// What one token's holder is served by.
struct Holder {
    client_id: String,
    engine: Engine,
    service: StreamableHttpService<Server, LocalSessionManager>,
}

pub fn router(engine: &Engine, server: &Server, address: SocketAddr) -> Router {
    let config = config(&engine.settings().http, address);
    // rmcp does not tie a session to a token, so each token gets sessions of its own.
    let gate = Gate::new(engine, |token| {
        let server = server.for_caller(Caller {
            client_id: token.client_id.clone(),
            scopes: token.scopes.clone(),
            origin: engine::Origin::Token,
        });
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(IDLE_SESSION);
        let service = StreamableHttpService::new(move || Ok(server.clone()), sessions.into(), config.clone());
        Holder { client_id: token.client_id.clone(), engine: engine.clone(), service }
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
        .with_allowed_origins(origins)
        .enforce_origin_validation()
}

/// rmcp checks `Host`, so an origin that agrees with it is the server's own.
fn is_same_origin(headers: &HeaderMap) -> bool {
    let authority = headers.get(ORIGIN).and_then(|origin| origin.to_str().ok()?.split_once("://"));
    authority.zip(headers.get(HOST)).is_some_and(|((_, authority), host)| host == authority)
}

async fn mcp(
    State(gate): State<Arc<Gate<Holder>>>,
    Extension(peer): Extension<SocketAddr>,
    request: Request,
) -> Response {
    let Some(Holder { client_id, engine, service }) = gate.admit(request.headers(), peer.ip()) else {
        let error = json!({"error": "unauthorized", "error_description": "Send Authorization: Bearer <token>"});
        return (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], Json(error)).into_response();
    };
    let (mut parts, body) = request.into_parts();
    let body = match to_bytes(body, MAX_BODY_BYTES).await.map_err(axum::Error::into_inner) {
        Ok(body) => body,
        Err(error) if error.is::<LengthLimitError>() => {
            engine.refuse_oversized(client_id, MAX_BODY_BYTES);
            let limit = format!("A request is at most {} MiB", MAX_BODY_BYTES >> 20);
            return (StatusCode::PAYLOAD_TOO_LARGE, limit).into_response();
        }
        Err(_) => return (StatusCode::BAD_REQUEST, "The request's body was cut short").into_response(),
    };
    let body = malformed::repair(&body).map_or(Body::from(body), Body::from);
    if is_same_origin(&parts.headers) {
        parts.headers.remove(ORIGIN);
    }
    let ends_session = parts.method == Method::DELETE;
    let response = service.handle(Request::from_parts(parts, body)).await;
    // The Python SDK reports rmcp's 202 as a failure.
    if ends_session && response.status().is_success() {
        StatusCode::NO_CONTENT.into_response()
    } else {
        response.into_response()
    }
}
