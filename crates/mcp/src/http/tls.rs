//! The server's own certificate.

use std::{fmt::Display, sync::Arc};

use engine::{TlsFiles, read_secret_file, read_text_file};
use rustls::{
    ServerConfig,
    crypto::aws_lc_rs,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use tokio_rustls::TlsAcceptor;

use crate::Error;

pub fn acceptor(files: &TlsFiles) -> Result<TlsAcceptor, Error> {
    let pem = read_text_file(&files.certificate).map_err(bad_certificate)?;
    let chain = CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<Vec<_>, _>>().ok();
    let chain = chain.filter(|chain| !chain.is_empty()).ok_or_else(|| bad_certificate("expected PEM certificates"))?;
    let pem = read_secret_file(&files.key).map_err(bad_key)?;
    let key = PrivateKeyDer::from_pem_slice(pem.expose().as_bytes());
    let key = key.map_err(|_| bad_key("expected a PEM private key with no passphrase"))?;
    let config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
        .map_err(|error| bad_key(format!("it cannot be used with the certificate ({error})")))?;
    Ok(Arc::new(config).into())
}

fn bad_certificate(problem: impl Display) -> Error {
    Error::TlsFiles { setting: "MCP_UNIFI_HTTP_TLS_CERT_FILE", problem: problem.to_string() }
}

fn bad_key(problem: impl Display) -> Error {
    Error::TlsFiles { setting: "MCP_UNIFI_HTTP_TLS_KEY_FILE", problem: problem.to_string() }
}
