//! One controller, and the two handles on it.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard},
};

use model::{Module, Secret, lock};
use tokio::sync::OnceCell;

use crate::{Api, Endpoint, Error, Reply, Request, WriteError, connection::Connection};

/// The result of a read in flight, for all who ask the same.
type Flight = Arc<OnceCell<Result<Reply, Error>>>;

struct Shared {
    network: Connection,
    protect: Option<Connection>,
    access: Option<Connection>,
    /// The reads that may still be joined.
    flights: Mutex<HashMap<Request, Flight>>,
}

impl Shared {
    fn connection(&self, module: Module) -> Result<&Connection, Error> {
        match module {
            Module::Network => Ok(&self.network),
            Module::Protect => Ok(self.protect.as_ref().unwrap_or(&self.network)),
            Module::Access => self.access.as_ref().ok_or(Error::NoAccessToken),
        }
    }

    /// Where Protect has a login of its own on Network's console, Network's key still opens its official API.
    fn connection_to(&self, api: &Api) -> Result<&Connection, Error> {
        let own = self.connection(api.module())?;
        let is_same_console = own.wire.endpoint.url == self.network.wire.endpoint.url;
        Ok(if *api == Api::ProtectOfficial && own.uses_password() && is_same_console { &self.network } else { own })
    }

    fn endpoint(&self, module: Module) -> &Endpoint {
        &self.connection(module).unwrap_or(&self.network).wire.endpoint
    }

    fn connections(&self) -> impl Iterator<Item = &Connection> {
        [&self.network].into_iter().chain(&self.protect).chain(&self.access)
    }

    fn flights(&self) -> MutexGuard<'_, HashMap<Request, Flight>> {
        lock(&self.flights)
    }
}

#[derive(Clone)]
pub struct Controller(Arc<Shared>);

impl Controller {
    /// Contacts nothing. Without an endpoint of its own, Protect shares Network's, and its login.
    pub fn new(network: Endpoint, protect: Option<Endpoint>, access: Option<Endpoint>) -> Self {
        Self(Arc::new(Shared {
            network: Connection::new(network),
            protect: protect.map(Connection::new),
            access: access.map(Connection::new),
            flights: Mutex::default(),
        }))
    }

    pub fn reader(&self) -> Reader {
        Reader(self.0.clone())
    }

    pub fn writer(&self) -> Writer {
        Writer(self.0.clone())
    }

    /// The module's host, with its port unless that is 443.
    pub fn host(&self, module: Module) -> String {
        self.0.endpoint(module).url.host().into()
    }

    /// The keys, passwords and tokens in use, for scrubbing.
    pub fn secrets(&self) -> Vec<Secret> {
        self.0.connections().map(|connection| connection.wire.endpoint.credential.secret().clone()).collect()
    }
}

#[derive(Clone)]
pub struct Reader(Arc<Shared>);

impl Reader {
    /// Identical reads in flight share one request, but never one that began before a write finished.
    pub async fn read(&self, request: &Request) -> Result<Reply, Error> {
        if !request.only_reads() {
            return Err(Error::NotARead);
        }
        let connection = self.0.connection_to(&request.api)?;
        let flight = self.0.flights().entry(request.clone()).or_default().clone();
        let fetch = || async {
            let _boarding = Boarding { shared: &self.0, request, flight: &flight };
            Box::pin(connection.read(request)).await
        };
        flight.get_or_init(fetch).await.clone()
    }

    /// Keeps later reads from joining any now in flight. Call it on learning that another process may have written.
    pub fn refresh(&self) {
        self.0.flights().clear();
    }

    pub fn uses_password(&self, module: Module) -> bool {
        self.0.connection(module).is_ok_and(Connection::uses_password)
    }

    pub fn opens_official_protect(&self) -> bool {
        self.0.connection_to(&Api::ProtectOfficial).is_ok_and(|connection| !connection.uses_password())
    }

    /// Whether a response has carried the simulator's mark.
    pub fn simulated(&self) -> bool {
        self.0.connections().any(|connection| connection.wire.simulated())
    }
}

/// Closes a flight to newcomers when its request ends or is cancelled.
struct Boarding<'a> {
    shared: &'a Shared,
    request: &'a Request,
    flight: &'a Flight,
}

impl Drop for Boarding<'_> {
    fn drop(&mut self) {
        let mut flights = self.shared.flights();
        if flights.get(self.request).is_some_and(|listed| Arc::ptr_eq(listed, self.flight)) {
            flights.remove(self.request);
        }
    }
}

#[derive(Clone)]
pub struct Writer(Arc<Shared>);

impl Writer {
    /// Sends the request once. Nothing here ever repeats it.
    pub async fn send(&self, request: &Request) -> Result<Reply, WriteError> {
        let connection = self.0.connection_to(&request.api).map_err(WriteError::NotSent)?;
        let result = Box::pin(connection.write(request)).await;
        self.0.flights().clear();
        result
    }
}
