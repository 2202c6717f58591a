//! Where each kind lives on a controller: the requests that read it, and the requests that would write it.

mod access;
mod companions;
mod lock_rules;
mod order;
mod privacy;
mod protect;
mod read;
mod sites;
mod write;

pub(crate) use access::pages as access_pages;
pub use companions::default_network_field;
pub(crate) use lock_rules::{lock_rule, lock_rule_id};
pub(crate) use order::{FIRST_GENERATED_INDEX, LATE, late_policies, policy_order, policy_orders, sort_policies};
pub(crate) use privacy::whole_picture;
pub(crate) use read::{device_names, is_read_singly, mac_named, read_all, read_by_mac};
pub use read::{is_cut_short, lags, read_again, unknown_sections};
pub use sites::{SiteRow, site_id, site_named, sites};
pub(crate) use write::as_sent;
pub use write::{action_result, created_id, is_stuck, stored_form, write_request};
