//! Serving MCP, on stdio or HTTP.

use std::{
    io::{IsTerminal, stdin},
    net::{Ipv4Addr, SocketAddr},
    process::ExitCode,
};

use anyhow::Result;
use engine::Engine;

pub async fn run(http: Option<SocketAddr>, stub: bool) -> Result<ExitCode> {
    let (settings, _simulator) = common::load_settings(stub)?;
    let (engine, stop) = (Engine::new(settings), common::stop_on_signal()?);
    if let Some(address) = http {
        let server = mcp::HttpServer::bind(engine, address).await?;
        eprintln!("Serving MCP at {}", server.url());
        server.serve(stop).await;
    } else {
        if stdin().is_terminal() {
            eprintln!("Waiting for an MCP client on standard input. To set up, press Ctrl-C and run `unifi-mcp init`.");
        }
        mcp::serve_stdio(engine, stop).await?;
    }
    Ok(ExitCode::SUCCESS)
}

/// A port alone means loopback.
pub fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    match text.trim_start_matches("localhost").trim_start_matches(':').parse() {
        Ok(port) => Ok((Ipv4Addr::LOCALHOST, port).into()),
        Err(_) => text.parse().map_err(|_| "expected a port, or an IP address and a port such as 127.0.0.1:8080"),
    }
}
