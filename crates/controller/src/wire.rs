//! One HTTP exchange: sent once, never redirected, bounded in time and size.

use std::{
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use bytes::Bytes;
use reqwest::{Client, Method, StatusCode, Url, header::HeaderMap};
use serde_json::Value;
use tokio::{sync::Semaphore, time::timeout};

use crate::{
    Endpoint, Error, WriteError,
    tls::{connect_error, root_cause},
};

pub const MAX_RESPONSE_BYTES: usize = 512 << 20;
pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_IN_FLIGHT: usize = 8;
/// Below the keep-alive of the consoles' servers: a write on a connection that is being closed has no known outcome.
const IDLE_TIMEOUT: Duration = Duration::from_secs(15);

pub struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

pub struct Wire {
    pub endpoint: Endpoint,
    /// Built on first use, since loading the system's roots takes longer than the rest of start-up.
    client: OnceLock<Result<Client, Error>>,
    slots: Semaphore,
    simulated: AtomicBool,
}

impl Wire {
    pub fn new(endpoint: Endpoint) -> Self {
        Self { endpoint, client: OnceLock::new(), slots: Semaphore::new(MAX_IN_FLIGHT), simulated: false.into() }
    }

    pub fn simulated(&self) -> bool {
        self.simulated.load(Ordering::Relaxed)
    }

    fn client(&self) -> Result<&Client, Error> {
        let build = || {
            Client::builder()
                .tls_backend_preconfigured(self.endpoint.trust.client_config()?)
                .user_agent(concat!("unifi-mcp/", env!("CARGO_PKG_VERSION")))
                .redirect(reqwest::redirect::Policy::none())
                .retry(reqwest::retry::never())
                .no_proxy()
                .connect_timeout(CONNECT_TIMEOUT.min(self.endpoint.timeout))
                .pool_idle_timeout(IDLE_TIMEOUT)
                .build()
                .map_err(|error| Error::Tls(root_cause(&error).to_string()))
        };
        self.client.get_or_init(build).as_ref().map_err(Error::clone)
    }

    /// `headers` is called once the request's turn has come, so that it gives the newest CSRF token.
    pub async fn exchange(
        &self,
        method: Method,
        url: Url,
        body: Option<&Value>,
        headers: impl FnOnce() -> HeaderMap,
    ) -> Result<Response, WriteError> {
        let client = self.client().map_err(WriteError::NotSent)?;
        let limit = self.endpoint.timeout;
        let _slot =
            timeout(limit, self.slots.acquire()).await.map_err(|_| WriteError::NotSent(Error::Timeout(limit)))?;
        let mut request = client.request(method.clone(), url).headers(headers());
        if let Some(body) = body {
            request = request.json(body);
        }
        let answer =
            timeout(limit, async { self.collect(request.send().await.map_err(|error| self.failure(&error))?).await });
        let response = answer.await.map_err(|_| WriteError::Unknown(Error::Timeout(limit)))??;
        // Without the path, which for an Access card holds its token.
        tracing::debug!(%method, host = self.endpoint.url.host(), status = response.status.as_u16(), bytes = response.body.len());
        Ok(response)
    }

    async fn collect(&self, mut response: reqwest::Response) -> Result<Response, WriteError> {
        if response.headers().contains_key("x-unifi-simulator") {
            self.simulated.store(true, Ordering::Relaxed);
        }
        let make_room = |body: &mut Vec<u8>, more: u64| {
            let fits = |more: &usize| body.len().saturating_add(*more) <= MAX_RESPONSE_BYTES;
            let more = usize::try_from(more).ok().filter(fits);
            more.and_then(|more| body.try_reserve(more).ok()).ok_or(WriteError::Unknown(Error::TooLarge))
        };
        let mut body = Vec::new();
        make_room(&mut body, response.content_length().unwrap_or(0))?;
        while let Some(chunk) = response.chunk().await.map_err(|error| self.failure(&error))? {
            make_room(&mut body, chunk.len() as u64)?;
            body.extend_from_slice(&chunk);
        }
        Ok(Response { status: response.status(), headers: std::mem::take(response.headers_mut()), body: body.into() })
    }

    fn failure(&self, error: &reqwest::Error) -> WriteError {
        if error.is_connect() {
            WriteError::NotSent(connect_error(&self.endpoint.url, error))
        } else {
            WriteError::Unknown(Error::Disconnected(root_cause(error).to_string()))
        }
    }
}
