//! Where each kind is stored and how its objects are told apart. Their fields are in `fields/`.

mod access;
mod network;
mod protect;

pub(crate) use access::*;
pub(crate) use network::*;
pub(crate) use protect::*;
