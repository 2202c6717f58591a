//! Exact wire cases, against a scripted HTTPS server.

mod answers;
mod connections;
mod logins;

use std::sync::{Arc, Mutex};

use model::Secret;
use rustls::{ServerConfig, crypto::aws_lc_rs, pki_types::PrivateKeyDer};
use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    sync::watch,
};
use tokio_rustls::TlsAcceptor;

use crate::*;

const KEY: &str = "the-api-key";
const PASSWORD: &str = "the-password";
const OK: &str = r#"{"meta":{"rc":"ok"},"data":[]}"#;

/// The head of each request so far, in which header names are in lower case.
type Heads = Arc<Mutex<Vec<String>>>;

struct Server {
    origin: Origin,
    fingerprint: Fingerprint,
    pem: String,
    heads: Heads,
    /// While this is false, GETs get no answer.
    answering: watch::Sender<bool>,
}

impl Server {
    /// `script` gives the raw response to a request's head. Each connection closes after it.
    async fn start(script: impl Fn(&str) -> String + Send + Sync + 'static) -> Self {
        let made = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
        let key = PrivateKeyDer::try_from(made.signing_key.serialize_der()).unwrap();
        let builder = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into());
        let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let tls = TlsAcceptor::from(Arc::new(builder.with_single_cert(vec![made.cert.der().clone()], key).unwrap()));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = Self {
            origin: format!("https://{}", listener.local_addr().unwrap()).parse().unwrap(),
            fingerprint: Fingerprint::of(made.cert.der()),
            pem: made.cert.pem(),
            heads: Heads::default(),
            answering: watch::Sender::new(true),
        };
        let (script, heads, answering) = (Arc::new(script), server.heads.clone(), server.answering.subscribe());
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(answer(stream, tls.clone(), script.clone(), heads.clone(), answering.clone()));
            }
        });
        server
    }

    async fn always(status: u16, body: &str) -> Self {
        let response = http(status, "", body);
        Self::start(move |_| response.clone()).await
    }

    fn endpoint(&self) -> Endpoint {
        Endpoint::new(self.origin.clone(), Credential::ApiKey(Secret::new(KEY)), Trust::Pin(self.fingerprint))
    }

    fn with_key(&self) -> Controller {
        let access = Endpoint { credential: Credential::Bearer(Secret::new("the-token")), ..self.endpoint() };
        Controller::new(self.endpoint(), None, Some(access))
    }

    fn with_password(&self) -> Controller {
        let credential = Credential::Password { username: "admin".into(), password: Secret::new(PASSWORD) };
        Controller::new(Endpoint { credential, ..self.endpoint() }, None, None)
    }

    fn heads(&self) -> Vec<String> {
        self.heads.lock().unwrap().clone()
    }

    fn count(&self, text: &str) -> usize {
        self.heads().iter().filter(|head| head.contains(text)).count()
    }

    async fn until_asked(&self, times: usize) {
        while self.heads().len() < times {
            tokio::time::sleep(std::time::Duration::from_millis(1)).await;
        }
    }
}

async fn answer(
    stream: TcpStream,
    tls: TlsAcceptor,
    script: Arc<impl Fn(&str) -> String>,
    heads: Heads,
    mut answering: watch::Receiver<bool>,
) -> Option<()> {
    stream.set_nodelay(true).ok()?;
    let (mut stream, mut head) = (BufReader::new(tls.accept(stream).await.ok()?), String::new());
    while !head.ends_with("\r\n\r\n") {
        stream.read_line(&mut head).await.ok().filter(|length| *length > 0)?;
    }
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    stream.read_exact(&mut vec![0; length.unwrap_or(0)]).await.ok()?;
    heads.lock().unwrap().push(head.clone());
    answering.wait_for(|answering| *answering || !head.starts_with("GET")).await.ok()?;
    stream.write_all(script(&head).as_bytes()).await.ok()?;
    stream.shutdown().await.ok()
}

fn http(status: u16, headers: &str, body: &str) -> String {
    format!("HTTP/1.1 {status} X\r\nconnection: close\r\n{headers}content-length: {}\r\n\r\n{body}", body.len())
}

fn legacy() -> Api {
    Api::Legacy("default".into())
}

fn devices() -> Request {
    Request::get(legacy(), "stat/device")
}

fn rename() -> Request {
    Request::put(legacy(), "rest/device").segment("1").json(serde_json::json!({"name": "AP"}))
}

async fn read(controller: &Controller, request: &Request) -> Result<Value, Error> {
    controller.reader().read(request).await?.data()
}
