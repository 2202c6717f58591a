//! The words that the unifi-mcp crates share: kinds and their fields, changes, secrets and times. No I/O.

mod action;
mod carried;
mod catalogue;
mod change;
mod coverage;
mod field;
mod form;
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
pub use carried::{Carried, is_id_shaped, replace_carried_ids, texts_in, texts_of_member};
pub use change::{
    Change, Fields, GROUP_STEP, Identities, Identity, Kept, Op, Pin, StepResult, holds_placeholder, is_placeholder,
    member_of, placeholder, replace_ids, with_ids,
};
pub use coverage::Coverage;
pub use field::{Field, Needs, Switch, at, put, view};
pub use form::Form;
pub use kind::{Kind, KindSpec, Lifecycle, Module, Storage, split_keyed};
pub use mac::{InvalidMac, Mac};
pub use object::{Object, arrange};
pub use outcome::{DeniedBy, Outcome};
pub use page::{Page, Paging};
pub use pick::{Picked, Picker};
pub use ranges::{address_range, port_ranges};
pub use secret::{SCRUBBED, Secret, fits_scrubbed, holds_marker, without_query};
pub use sync::lock;
pub use text::{mismatch, nearest, plural, printable, show};
pub use timestamp::{LocalTime, Timestamp};
pub use ty::{Ty, by_field};
