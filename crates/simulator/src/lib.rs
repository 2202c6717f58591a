//! A simulated UniFi console, served over real HTTPS on loopback.
//!
//! It shares no code or tables with the client, and is as strict and as quirky as real consoles are reported to be,
//! so that it can prove the client wrong. The API is synchronous: the server has a thread of its own.

mod access;
mod auth;
mod configuration;
mod console;
mod faults;
mod json;
mod network;
mod options;
mod protect;
mod raw;
mod schema;
mod seed;
mod server;
mod site;
mod table;
#[cfg(test)]
mod tests;
mod tls;
mod traffic;
mod wire;

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::auth::Credentials;
use crate::console::{Console, Port};
pub use crate::faults::{Effect, Fault};
use crate::json::Loose;
pub use crate::options::{Contents, Firewall, Options, Platform};
pub use crate::raw::RawSite;
use crate::server::{Server, Shared, lock};
use crate::site::Site;
use crate::tls::Authority;
pub use crate::traffic::{RecordedRequest, Stats};

/// A running console. It stops when dropped.
pub struct Simulator {
    shared: Arc<Shared>,
    credentials: Credentials,
    ca_pem: String,
    url: String,
    cert_sha256: String,
    access_url: String,
    access_cert_sha256: String,
    _server: Server,
}

impl Simulator {
    pub fn start(options: Options) -> io::Result<Self> {
        let authority = Authority::new()?;
        let (tls, cert_sha256) = authority.issue()?;
        let (access_tls, access_cert_sha256) = authority.issue()?;
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, options.port))?;
        let access_socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let credentials = Credentials::generate();
        let console = Mutex::new(Console::new(&options, credentials.clone()));
        let shared = Arc::new(Shared { options, console, faults: Mutex::default(), traffic: Mutex::default() });
        Ok(Self {
            url: format!("https://{}", socket.local_addr()?),
            access_url: format!("https://{}", access_socket.local_addr()?),
            _server: Server::start(&shared, [(Port::Console, socket, tls), (Port::Access, access_socket, access_tls)])?,
            ca_pem: authority.pem(),
            shared,
            credentials,
            cert_sha256,
            access_cert_sha256,
        })
    }

    /// The console's origin, with no trailing slash.
    pub fn url(&self) -> String {
        self.url.clone()
    }

    /// The fingerprint of the console's certificate, in hex.
    pub fn cert_sha256(&self) -> String {
        self.cert_sha256.clone()
    }

    /// The authority behind both certificates, which name `127.0.0.1` and `localhost`.
    pub fn ca_pem(&self) -> String {
        self.ca_pem.clone()
    }

    pub fn api_key(&self) -> String {
        self.credentials.api_key.clone()
    }

    pub fn username(&self) -> String {
        self.credentials.username.clone()
    }

    pub fn password(&self) -> String {
        self.credentials.password.clone()
    }

    /// The origin of Access's developer API, which has its own port and certificate.
    pub fn access_url(&self) -> String {
        self.access_url.clone()
    }

    pub fn access_token(&self) -> String {
        self.credentials.access_token.clone()
    }

    pub fn access_cert_sha256(&self) -> String {
        self.access_cert_sha256.clone()
    }

    /// The variables that point a client here: with the API key, or with the login on a standalone controller.
    pub fn env(&self) -> Vec<(String, String)> {
        let mut variables = vec![("UNIFI_URL", self.url()), ("UNIFI_CERT_SHA256", self.cert_sha256())];
        match self.shared.options.platform {
            Platform::UnifiOs => variables.push(("UNIFI_API_KEY", self.api_key())),
            Platform::Standalone => {
                variables.extend([("UNIFI_USERNAME", self.username()), ("UNIFI_PASSWORD", self.password())]);
            }
        }
        variables.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    }

    /// Every request so far, oldest first.
    pub fn requests(&self) -> Vec<RecordedRequest> {
        lock(&self.shared.traffic).requests.clone()
    }

    /// The requests that would change state or act, whether or not they succeeded.
    pub fn writes(&self) -> Vec<RecordedRequest> {
        self.requests().into_iter().filter(|request| request.is_write).collect()
    }

    /// Forgets the requests so far and zeroes the totals.
    pub fn clear_requests(&self) {
        let mut traffic = lock(&self.shared.traffic);
        traffic.requests.clear();
        traffic.stats = Stats::default();
        traffic.round_trips = 0;
    }

    /// How many requests were made one after another. It takes some latency to tell those from ones made together.
    pub fn round_trips(&self) -> usize {
        lock(&self.shared.traffic).round_trips
    }

    /// The totals that `GET /simulator/stats` gives.
    pub fn stats(&self) -> Stats {
        lock(&self.shared.traffic).stats
    }

    pub fn max_in_flight(&self) -> usize {
        self.stats().max_in_flight
    }

    /// Login attempts, failed ones too.
    pub fn logins(&self) -> usize {
        self.stats().logins
    }

    /// Queues a fault. When several are due for one request, the oldest strikes and the others wait.
    pub fn inject(&self, fault: Fault) {
        lock(&self.shared.faults).push(fault);
    }

    pub fn clear_faults(&self) {
        lock(&self.shared.faults).clear();
    }

    pub fn expire_logins(&self) {
        lock(&self.shared.console).auth.expire_logins();
    }

    /// From now on a correct password is answered with a demand for a second factor.
    pub fn require_mfa(&self) {
        lock(&self.shared.console).auth.mfa_required = true;
    }

    /// What a collection of the default site holds, without read lag. It is named by the last part of its path.
    pub fn objects(&self, collection: &str) -> Vec<Value> {
        self.with_site(|site| site.all(collection).collect())
    }

    /// The object with this id, MAC or name.
    pub fn object(&self, collection: &str, id_or_mac_or_name: &str) -> Option<Value> {
        self.with_site(|site| site.find(collection, id_or_mac_or_name))
    }

    /// Adds an object without any check, and returns its id.
    pub fn insert(&self, collection: &str, object: Value) -> String {
        self.with_site(|site| site.insert(collection, object).id().to_owned())
    }

    /// Adds a Protect device with the usual settings, and returns its id.
    pub fn adopt(&self, collection: &str, mac: &str) -> String {
        let own = serde_json::json!({"mac": mac.replace(':', "").to_uppercase()});
        self.insert(collection, self.with_site(|site| seed::applications::device(site, collection, &own)))
    }

    /// Changes an object as another administrator might. Objects merge at every depth; a null removes a top-level field.
    ///
    /// # Panics
    /// If there is no such object, which is a mistake in the test.
    #[track_caller]
    pub fn edit(&self, collection: &str, id_or_mac_or_name: &str, patch: Value) {
        let mut object = self.existing(collection, id_or_mac_or_name);
        object.merge_deep(&patch);
        patch.fields().filter(|(_, value)| value.is_null()).for_each(|(field, _)| object.unset(field));
        self.with_site(|site| site.put(collection, &object));
    }

    /// Removes an object, whatever refers to it.
    ///
    /// # Panics
    /// If there is no such object, which is a mistake in the test.
    #[track_caller]
    pub fn remove(&self, collection: &str, id_or_mac_or_name: &str) {
        let object = self.existing(collection, id_or_mac_or_name);
        self.with_site(|site| site.remove(collection, object.id()));
    }

    /// All configuration of the default site, Protect and Access, by collection, without live values.
    pub fn configuration(&self) -> Value {
        self.with_site(|site| configuration::exact(site))
    }

    /// The configuration in a form that is equal for consoles that are configured alike.
    pub fn portable_configuration(&self) -> Value {
        self.with_site(|site| configuration::portable(site))
    }

    /// Network's collections on the default site, in the form that [`Options::from_raw`] takes.
    pub fn raw_collections(&self) -> Value {
        self.with_site(|site| raw::collections(site))
    }

    #[track_caller]
    fn existing(&self, collection: &str, wanted: &str) -> Value {
        let Some(object) = self.object(collection, wanted) else { panic!("{collection} holds no {wanted:?}") };
        object
    }

    fn with_site<T>(&self, action: impl FnOnce(&mut Site) -> T) -> T {
        action(&mut lock(&self.shared.console).sites[0])
    }
}
