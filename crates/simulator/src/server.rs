//! HTTPS on loopback: connections, the record of requests, and faults.

use std::future::pending;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::oneshot;
use tokio_rustls::TlsAcceptor;

use crate::console::{Console, Port};
use crate::faults::{self, Effect, Fault};
use crate::options::Options;
use crate::traffic::{RecordedRequest, Traffic};
use crate::wire::{Refusal, Reply, Request};

const MAX_BODY_BYTES: usize = 16 << 20;

pub struct Shared {
    pub options: Options,
    pub console: Mutex<Console>,
    pub faults: Mutex<Vec<Fault>>,
    pub traffic: Mutex<Traffic>,
}

/// A test that panicked while holding the lock must not take the server down with it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The serving thread, which ends when this is dropped.
pub struct Server {
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    pub fn start(shared: &Arc<Shared>, sockets: [(Port, std::net::TcpListener, TlsAcceptor); 2]) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        for (port, socket, tls) in sockets {
            socket.set_nonblocking(true)?;
            let _context = runtime.enter();
            runtime.spawn(accept(shared.clone(), port, TcpListener::from_std(socket)?, tls));
        }
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new().name("simulator".into()).spawn(move || drop(runtime.block_on(stopped)))?;
        Ok(Self { running: Some((stop, thread)) })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

async fn accept(shared: Arc<Shared>, port: Port, listener: TcpListener, tls: TlsAcceptor) {
    loop {
        let Ok((stream, _)) = listener.accept().await else { continue };
        let (shared, tls) = (shared.clone(), tls.clone());
        tokio::spawn(async move {
            stream.set_nodelay(true)?;
            let stream = TokioIo::new(tls.accept(stream).await?);
            let service = service_fn(|request| exchange(shared.clone(), port, request));
            http1::Builder::new().serve_connection(stream, service).await.map_err(io::Error::other)
        });
    }
}

/// An error here closes the connection without an answer.
async fn exchange(
    shared: Arc<Shared>,
    port: Port,
    request: http::Request<Incoming>,
) -> io::Result<http::Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    let body = Limited::new(body, MAX_BODY_BYTES).collect().await.map_err(io::Error::other)?.to_bytes();
    let request = Request {
        method: head.method.to_string(),
        target: head.uri.path_and_query().map_or_default(ToString::to_string),
        headers: head.headers,
        body: serde_json::from_slice(&body).unwrap_or_default(),
    };
    let reply = if request.path() == "/simulator/stats" {
        Reply::json(json!(lock(&shared.traffic).stats))
    } else {
        let _flight = Flight::begin(&shared, &request, body.len());
        let effect = faults::strike(&mut lock(&shared.faults), &request);
        let ending = effect.clone();
        // Its own task, because a console finishes a request whether or not the client waits.
        let reply = tokio::spawn(answer(shared.clone(), port, request, effect)).await?;
        match ending {
            Some(Effect::DropBefore | Effect::DropAfter) => return Err(io::ErrorKind::ConnectionReset.into()),
            Some(Effect::HangBefore | Effect::HangAfter) => pending().await,
            _ => lock(&shared.traffic).stats.bytes_sent += reply.body.len(),
        }
        reply
    };
    let marker = (!shared.options.unmarked).then(|| ("x-unifi-simulator", "1".to_owned()));
    let mut response = http::Response::builder().status(reply.status).header("content-type", reply.content_type);
    for (name, value) in reply.headers.into_iter().chain(marker) {
        response = response.header(name, value);
    }
    response.body(Full::new(reply.body)).map_err(io::Error::other)
}

async fn answer(shared: Arc<Shared>, port: Port, request: Request, effect: Option<Effect>) -> Reply {
    let wait = match effect {
        Some(Effect::Delay(delay)) => shared.options.latency + delay,
        _ => shared.options.latency,
    };
    if !wait.is_zero() {
        tokio::time::sleep(wait).await;
    }
    let mut console = lock(&shared.console);
    match effect {
        None | Some(Effect::Delay(_) | Effect::DropAfter | Effect::HangAfter) => console.answer(port, &request),
        Some(Effect::DropBefore | Effect::HangBefore) => Reply::empty(204),
        Some(Effect::Refuse) => Refusal::bad("Invalid").reply(&request),
        Some(Effect::Status(status)) => failure(status, &request),
        Some(Effect::Html(status)) => Reply::html(status),
        Some(Effect::Body(body)) => Reply::json_text(body),
        Some(Effect::ApplyThenStatus(status)) => {
            console.answer(port, &request);
            failure(status, &request)
        }
        Some(Effect::Rewrite(rewrite, number)) => {
            let reply = console.answer(port, &request);
            match serde_json::from_slice(&reply.body) {
                Ok(body) => Reply { body: rewrite(body, number).into(), ..reply },
                Err(_) => reply,
            }
        }
        Some(Effect::Ignore) => {
            let before = console.sites.clone();
            let reply = console.answer(port, &request);
            console.sites = before;
            reply
        }
        Some(Effect::StoreInstead(field, value)) => {
            let reply = console.answer(port, &request);
            console.overwrite_written(&request, &reply, &field, value);
            reply
        }
    }
}

fn failure(status: u16, request: &Request) -> Reply {
    let code = match status {
        401 => "LoginRequired",
        403 => "NoPermission",
        404 => "NotFound",
        429 => "TooManyRequests",
        500.. => "ServerError",
        _ => "Invalid",
    };
    Refusal::new(status, code).reply(request)
}

/// Counts a request as in flight until it is answered or abandoned.
struct Flight<'a> {
    shared: &'a Shared,
    round_trip: usize,
}

impl<'a> Flight<'a> {
    fn begin(shared: &'a Shared, request: &Request, bytes: usize) -> Self {
        let is_write = request.is_write();
        let Traffic { requests, stats, in_flight, round_trips } = &mut *lock(&shared.traffic);
        *in_flight += 1;
        stats.max_in_flight = stats.max_in_flight.max(*in_flight);
        stats.requests += 1;
        stats.writes += usize::from(is_write);
        stats.logins += usize::from(request.path().ends_with("/login"));
        stats.bytes_received += bytes;
        if shared.options.record_requests {
            let (method, path, body) = (request.method.clone(), request.target.clone(), request.body.clone());
            requests.push(RecordedRequest { method, path, body, is_write });
        }
        Self { shared, round_trip: *round_trips + 1 }
    }
}

impl Drop for Flight<'_> {
    fn drop(&mut self) {
        let mut traffic = lock(&self.shared.traffic);
        traffic.in_flight -= 1;
        traffic.round_trips = traffic.round_trips.max(self.round_trip);
    }
}
