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
pub(crate) use lock_rules::lock_rule;
pub(crate) use order::{late_policies, policy_order, policy_orders};
pub(crate) use privacy::whole_picture;
pub use read::{is_cut_short, lags, read_again, unknown_sections};
pub(crate) use read::{mac_named, read_all, read_by_mac};
pub use sites::{SiteRow, site_id, site_named, sites};
pub use write::{action_result, created_id, is_stuck, stored_form, write_request};
