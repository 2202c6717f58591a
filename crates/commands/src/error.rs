//! Why a command could not be read or planned.

use model::{Kind, printable};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each message gives the cause, then what to do.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(String),
    #[error("there is no {} '{}'. {hint}", .kind.label(), printable(.name))]
    Missing { kind: Kind, name: String, hint: String },
    /// The controller no longer holds what a log says it held.
    #[error("{0}")]
    Conflict(String),
    #[error(transparent)]
    Controller(#[from] controller::Error),
}

/// Returns an [`Error::Invalid`] with this message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::Error::Invalid(format!($($message)*)))
    };
}
pub(crate) use refuse;
