//! Each tool's arguments, and its own reading or planning.

pub(crate) mod batch;
pub(crate) mod cameras;
pub(crate) mod clients;
pub(crate) mod composites;
pub(crate) mod crud;
pub(crate) mod describe;
pub(crate) mod devices;
pub(crate) mod doors;
pub(crate) mod footage;
pub(crate) mod meta;
pub(crate) mod policies;
pub(crate) mod ports;
mod reading_ahead;
pub(crate) mod reads;
pub(crate) mod simple;
mod updates;
mod values;
pub(crate) mod vpns;
pub(crate) mod wlans;
