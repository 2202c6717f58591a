//! HTTP to one UniFi controller: TLS, login, envelopes and errors.
//!
//! A [`Controller`] gives out a [`Reader`] and, separately, a [`Writer`], so code that holds only the first cannot
//! change anything.

mod connection;
mod controller;
mod endpoint;
mod envelope;
mod error;
mod login;
mod pace;
mod reply;
mod request;
mod tls;
mod wire;

#[cfg(test)]
mod tests;

pub use controller::{Controller, Reader, Writer};
pub use endpoint::{Credential, Endpoint, Origin};
pub use error::{Error, Refusal, WriteError};
pub use reply::Reply;
pub use request::{Api, Request};
pub use tls::{Fingerprint, Trust, handshake};
