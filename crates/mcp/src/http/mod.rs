//! Serving many callers over Streamable HTTP.

mod auth;
mod routes;
mod tls;

use std::{net::SocketAddr, pin::pin, sync::Arc, time::Duration};

use axum::{Extension, Router};
use engine::Engine;
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::Semaphore,
    time::{sleep, timeout},
};
use tokio_rustls::TlsAcceptor;
use tokio_util::{either::Either, sync::CancellationToken, task::TaskTracker};

use crate::{Error, server::Server};

const MIN_REMOTE_TOKEN_CHARS: usize = 16;
/// Half the usual limit on open files, which leaves the log and the controllers theirs.
const MAX_CONNECTIONS: usize = 512;
/// How long a connection may take over its handshake, or over a request's headers.
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);
/// How long the last answers have to leave, before the streams that never end are cut.
const LINGER: Duration = Duration::from_millis(500);

/// A bound socket whose settings have been found safe.
pub struct HttpServer {
    engine: Engine,
    listener: TcpListener,
    address: SocketAddr,
    tls: Option<TlsAcceptor>,
}

impl HttpServer {
    pub async fn bind(engine: Engine, address: SocketAddr) -> Result<Self, Error> {
        let settings = engine.settings();
        if settings.tokens.is_empty() {
            return Err(Error::NoTokens);
        }
        let tls = settings.http.tls.as_ref().map(tls::acceptor).transpose()?;
        if !address.ip().to_canonical().is_loopback() || settings.http.behind_tls_proxy {
            if tls.is_none() && !settings.http.behind_tls_proxy {
                return Err(Error::NoTls(address));
            }
            if let Some(token) =
                settings.tokens.iter().find(|token| token.secret.expose().len() < MIN_REMOTE_TOKEN_CHARS)
            {
                return Err(Error::ShortToken { client_id: token.client_id.clone(), min: MIN_REMOTE_TOKEN_CHARS });
            }
        }
        let failed = |error| Error::Listen(address, error);
        let listener = TcpListener::bind(address).await.map_err(failed)?;
        Ok(Self { engine, address: listener.local_addr().map_err(failed)?, listener, tls })
    }

    pub fn url(&self) -> String {
        format!("{}://{}{}", if self.tls.is_some() { "https" } else { "http" }, self.address, routes::MCP_PATH)
    }

    /// Serves until `stop` is cancelled, and then until every started call has its record and its answer.
    pub async fn serve(self, stop: CancellationToken) {
        let server = Server::new(self.engine.clone(), stop.clone());
        let router = routes::router(&self.engine, &server, self.address);
        let (connections, slots) = (TaskTracker::new(), Arc::new(Semaphore::new(MAX_CONNECTIONS)));
        let accept = async || (slots.clone().acquire_owned().await, self.listener.accept().await);
        while let Some((slot, accepted)) = stop.run_until_cancelled(accept()).await {
            match accepted {
                Ok((stream, peer)) => {
                    let serving =
                        connection(stream, self.tls.clone(), router.clone().layer(Extension(peer)), stop.clone());
                    connections.spawn(async move { (serving.await, slot) });
                }
                // Most likely out of file descriptors, which only time cures.
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    sleep(LINGER).await;
                }
            }
        }
        drop(self.listener);
        server.calls.close();
        server.calls.wait().await;
        connections.close();
        timeout(LINGER, connections.wait()).await.ok();
        self.engine.drain().await;
    }
}

/// Gives nothing if the peer broke off, which is its own affair.
async fn connection(
    stream: TcpStream,
    tls: Option<TlsAcceptor>,
    router: Router,
    stop: CancellationToken,
) -> Option<()> {
    stream.set_nodelay(true).ok()?;
    let stream = match tls {
        Some(tls) => Either::Left(timeout(HEADER_TIMEOUT, tls.accept(stream)).await.ok()?.ok()?),
        None => Either::Right(stream),
    };
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)));
    if let Some(ended) = stop.run_until_cancelled(connection.as_mut()).await {
        return ended.ok();
    }
    connection.as_mut().graceful_shutdown();
    connection.await.ok()
}
