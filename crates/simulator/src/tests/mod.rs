//! The simulator's strictness, tested over HTTPS. A lenient simulator would let the client's mistakes pass.

mod applications;
mod copies;
mod faults;
mod fields;
mod firewall;
mod network;
mod refusals;

use std::ops::Deref;

use reqwest::{Certificate, Client, RequestBuilder};
use serde_json::Value;

use crate::json::Loose;
use crate::schema::{Api, Collection};
use crate::{Firewall, Options, Simulator};

const LEGACY: &str = "/proxy/network/api/s/default";
const V2: &str = "/proxy/network/v2/api/site/default";
const POLICIES: &str = "firewall-policies";
const INVALID: &str = "InvalidPayload";
const CORE_SWITCH: &str = "02:00:00:00:00:02";

struct Rig {
    simulator: Simulator,
    client: Client,
}

impl Deref for Rig {
    type Target = Simulator;

    fn deref(&self) -> &Simulator {
        &self.simulator
    }
}

impl Rig {
    fn new(options: Options) -> Self {
        let simulator = Simulator::start(options).unwrap();
        let authority = Certificate::from_pem(simulator.ca_pem().as_bytes()).unwrap();
        Self { client: Client::builder().no_proxy().tls_certs_only([authority]).build().unwrap(), simulator }
    }

    fn home() -> Self {
        Self::new(Options::default())
    }

    fn legacy_home() -> Self {
        Self::new(Options { firewall: Firewall::Legacy, ..Options::default() })
    }

    /// A request with no credentials.
    fn bare(&self, method: &str, path: &str) -> RequestBuilder {
        self.client.request(method.parse().unwrap(), format!("{}{path}", self.url()))
    }

    fn keyed(&self, method: &str, path: &str) -> RequestBuilder {
        self.bare(method, path).header("x-api-key", self.api_key())
    }

    async fn call(&self, method: &str, path: &str, body: Value) -> (u16, Value) {
        send(self.keyed(method, path).json(&body)).await
    }

    /// A legacy request: `ok`, or the name of its error.
    async fn verdict(&self, method: &str, path: &str, body: Value) -> String {
        let (_, answer) = self.call(method, &format!("{LEGACY}/{path}"), body).await;
        answer["meta"]["msg"].as_str().unwrap_or(answer["meta"].text("rc")).replace("api.err.", "")
    }

    /// The same for a v2 request.
    async fn v2_verdict(&self, method: &str, path: &str, body: Value) -> String {
        let (_, answer) = self.call(method, &format!("{V2}/{path}"), body).await;
        answer["code"].as_str().unwrap_or("ok").replace("api.err.", "")
    }

    /// Changes some fields of an object, through whichever API serves it.
    async fn change(&self, collection: &str, name: &str, change: Value) -> String {
        if Collection::served_by(Api::V2, collection).is_none() {
            return self.verdict("PUT", &self.rest_path(collection, name), change).await;
        }
        let mut object = self.stored(collection, name);
        object.merge_deep(&change);
        self.v2_verdict("PUT", &format!("{collection}/{}", object.id()), object).await
    }

    /// Tries each change on the object as it is now, and expects its verdict.
    async fn expect(&self, collection: &str, name: &str, cases: impl IntoIterator<Item = (Value, &str)>) {
        let before = self.stored(collection, name);
        for (change, verdict) in cases {
            assert_eq!(self.change(collection, before.id(), change.clone()).await, verdict, "{name}: {change}");
            self.with_site(|site| site.put(collection, &before));
        }
    }

    async fn rows(&self, path: &str) -> Vec<Value> {
        send(self.keyed("GET", &format!("{LEGACY}/{path}"))).await.1.list("data").to_vec()
    }

    fn stored(&self, collection: &str, name: &str) -> Value {
        self.object(collection, name).unwrap()
    }

    fn id(&self, collection: &str, name: &str) -> String {
        self.stored(collection, name).id().to_owned()
    }

    fn rest_path(&self, collection: &str, name: &str) -> String {
        format!("rest/{collection}/{}", self.id(collection, name))
    }
}

async fn send(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap_or_default())
}
