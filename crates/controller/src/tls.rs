//! Which certificates are trusted. Verification cannot be turned off.

use std::{error::Error as StdError, fmt, io, str::FromStr, sync::Arc};

use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, OtherError, RootCertStore, SignatureScheme,
    client::{
        WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    },
    crypto::{self, WebPkiSupportedAlgorithms},
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
};
use sha2::{Digest, Sha256};
use tokio::{net::TcpStream, time::timeout};

use crate::{Error, Origin, wire::CONNECT_TIMEOUT};

/// The SHA-256 of a certificate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fingerprint([u8; 32]);

impl Fingerprint {
    pub(crate) fn of(certificate: &CertificateDer<'_>) -> Self {
        Self(Sha256::digest(certificate).into())
    }
}

impl FromStr for Fingerprint {
    type Err = &'static str;

    /// Takes hex in either case, as browsers and `openssl x509 -fingerprint` print it.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let digits =
            text.rsplit('=').next().unwrap_or_default().to_lowercase().replace("sha256:", "").replace([':', ' '], "");
        let mut bytes = [0; 32];
        hex::decode_to_slice(digits, &mut bytes).map_err(|_| "expected a SHA-256 fingerprint of 64 hex digits")?;
        Ok(Self(bytes))
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&hex::encode(self.0))
    }
}

#[derive(Clone, Debug)]
pub enum Trust {
    System,
    /// Only these authorities.
    Ca(Arc<RootCertStore>),
    /// Only this certificate, whatever its names and dates.
    Pin(Fingerprint),
}

impl Trust {
    pub fn from_ca_pem(pem: &str) -> Result<Self, &'static str> {
        let mut roots = RootCertStore::empty();
        for certificate in CertificateDer::pem_slice_iter(pem.as_bytes()) {
            let added = certificate.ok().and_then(|certificate| roots.add(certificate).ok());
            added.ok_or("a certificate in the file is damaged")?;
        }
        if roots.is_empty() { Err("the file holds no PEM certificate") } else { Ok(Self::Ca(roots.into())) }
    }

    pub(crate) fn client_config(&self) -> Result<ClientConfig, Error> {
        let failed = |error: &dyn fmt::Display| Error::Tls(error.to_string());
        let provider = Arc::new(crypto::aws_lc_rs::default_provider());
        let check = match self {
            Self::Pin(pin) => Check::Pin(*pin),
            Self::Ca(roots) => Check::Chain(
                WebPkiServerVerifier::builder_with_provider(roots.clone(), provider.clone())
                    .build()
                    .map_err(|error| failed(&error))?,
            ),
            Self::System => match rustls_platform_verifier::Verifier::new(provider.clone()) {
                Ok(system) => Check::Chain(Arc::new(system)),
                // A bare container has no roots, and its user still needs to be told the fingerprint.
                Err(_) => Check::NoRoots,
            },
        };
        let verifier = Verifier { check, algorithms: provider.signature_verification_algorithms };
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        Ok(builder
            .map_err(|error| failed(&error))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier))
            .with_no_client_auth())
    }
}

/// Shakes hands and sends nothing. Gives the certificate's fingerprint; so does the error, if it is not trusted.
pub async fn handshake(origin: &Origin, trust: &Trust) -> Result<Fingerprint, Error> {
    let connector = tokio_rustls::TlsConnector::from(Arc::new(trust.client_config()?));
    let connect = async {
        let name = ServerName::try_from(origin.hostname().to_owned()).map_err(io::Error::other)?;
        connector.connect(name, TcpStream::connect((origin.hostname(), origin.port())).await?).await
    };
    let connected = timeout(CONNECT_TIMEOUT, connect).await.unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()));
    let stream = connected.map_err(|error| connect_error(origin, &error))?;
    let leaf = stream.get_ref().1.peer_certificates().and_then(<[_]>::first);
    leaf.map(Fingerprint::of).ok_or_else(|| Error::Tls("no certificate was presented".into()))
}

/// The innermost error, which is the only one that says what happened.
pub(crate) fn root_cause<'a>(error: &'a (dyn StdError + 'static)) -> &'a (dyn StdError + 'static) {
    // An I/O error's `source` skips the error that it wraps.
    let wrapped = error.downcast_ref::<io::Error>().and_then(io::Error::get_ref);
    wrapped.map(|inner| inner as _).or_else(|| error.source()).map_or(error, root_cause)
}

pub(crate) fn connect_error(origin: &Origin, error: &(dyn StdError + 'static)) -> Error {
    let (host, cause) = (origin.host().to_owned(), root_cause(error));
    match cause.downcast_ref::<rustls::Error>() {
        Some(rustls::Error::InvalidCertificate(CertificateError::Other(OtherError(other)))) => {
            match other.downcast_ref() {
                Some(&Rejected { problem, fingerprint }) => Error::Untrusted { host, problem, fingerprint },
                None if other.to_string().contains("UnsupportedCertVersion") => Error::ObsoleteCertificate { host },
                None => Error::Tls(other.to_string()),
            }
        }
        Some(other) => Error::Tls(other.to_string()),
        None => Error::Unreachable { host, cause: cause.to_string() },
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the certificate {problem}")]
struct Rejected {
    problem: &'static str,
    fingerprint: Fingerprint,
}

#[derive(Debug)]
enum Check {
    Pin(Fingerprint),
    Chain(Arc<dyn ServerCertVerifier>),
    NoRoots,
}

/// Applies a [`Check`], and puts the fingerprint in every refusal.
#[derive(Debug)]
struct Verifier {
    check: Check,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        use CertificateError::{Expired, ExpiredContext, NotValidForName, NotValidForNameContext};
        use rustls::Error::InvalidCertificate;

        let fingerprint = Fingerprint::of(leaf);
        let problem = match &self.check {
            Check::Pin(pin) if *pin == fingerprint => return Ok(ServerCertVerified::assertion()),
            Check::Pin(_) => "is not the pinned one: an update may have replaced it, or this may be another machine",
            Check::NoRoots => "cannot be checked, as this system has no trusted authorities",
            Check::Chain(chain) => match chain.verify_server_cert(leaf, intermediates, name, ocsp, now) {
                Ok(verified) => return Ok(verified),
                Err(InvalidCertificate(NotValidForName | NotValidForNameContext { .. })) => {
                    "does not name that address"
                }
                Err(InvalidCertificate(Expired | ExpiredContext { .. })) => "has expired",
                Err(_) => "is not from a trusted authority, as is usual for a console's own",
            },
        };
        Err(CertificateError::Other(OtherError(Arc::new(Rejected { problem, fingerprint }))).into())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
