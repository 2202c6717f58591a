//! The MCP server: rmcp in, engine out. It knows nothing of UniFi.

mod approval;
mod http;
mod malformed;
mod prompts;
mod server;
mod stdio;

pub use http::HttpServer;
pub use stdio::serve_stdio;

/// Why the server did not start, or stopped early.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("MCP_UNIFI_AUDIT_SINK: stdout carries the protocol under stdio. Use file or syslog, or serve with --http")]
    StdoutSink,
    #[error("the client did not open with a valid MCP request")]
    Handshake,
    #[error(
        "--http needs MCP_UNIFI_AUTH_TOKENS, such as laptop:TOKEN or helpdesk:TOKEN:readonly. `openssl rand -hex 32` makes a token"
    )]
    NoTokens,
    #[error(
        "MCP_UNIFI_AUTH_TOKENS: beyond this machine a token needs {min} characters or more, and that of '{client_id}' is \
         shorter. `openssl rand -hex 32` makes one"
    )]
    ShortToken { client_id: String, min: usize },
    #[error(
        "{0} is reachable from other machines, so tokens need TLS. Set MCP_UNIFI_HTTP_TLS_CERT_FILE and \
         MCP_UNIFI_HTTP_TLS_KEY_FILE, or MCP_UNIFI_HTTP_BEHIND_TLS_PROXY=true if a proxy provides it"
    )]
    NoTls(std::net::SocketAddr),
    #[error("{setting}: {problem}")]
    TlsFiles { setting: &'static str, problem: String },
    #[error("cannot listen on {0}: {1}")]
    Listen(std::net::SocketAddr, std::io::Error),
}
