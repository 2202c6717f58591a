//! The words that the unifi-mcp crates share: kinds and their fields, changes, secrets and times. No I/O.

mod action;
mod change;
mod field;
mod kind;
mod kinds;
mod mac;
mod object;
mod outcome;
mod page;
mod pick;
mod ranges;
mod secret;
mod sync;
mod text;
mod timestamp;
mod ty;

pub use action::{Action, ActionRoute, Subject};
pub use change::{
    Change, Fields, Identities, Identity, Kept, Op, StepResult, holds_placeholder, is_placeholder, placeholder,
    replace_ids, with_ids,
};
pub use field::{Field, Needs, PREFERENCE, Switch, put, view};
pub use kind::{Kind, KindSpec, Lifecycle, Module, Storage, split_keyed};
pub use mac::{InvalidMac, Mac};
pub use object::{Object, arrange};
pub use outcome::{DeniedBy, Outcome};
pub use page::{Page, Paging};
pub use pick::{Picked, Picker};
pub use ranges::{address_range, port_ranges};
pub use secret::{SCRUBBED, Secret, holds_marker};
pub use sync::lock;
pub use text::{mismatch, nearest, plural, printable, show};
pub use timestamp::{LocalTime, Timestamp};
pub use ty::Ty;
