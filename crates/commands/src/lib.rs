//! The unifi-mcp commands: their arguments, their answers and their plans.
//!
//! This crate holds only a reader. It builds write requests as values, and cannot send them.

mod arguments;
mod carrying;
mod counterparts;
mod data;
mod draft;
mod error;
mod malformed;
mod naming;
mod placeholders;
mod plan;
mod planner;
mod referrers;
mod restate;
mod rules;
mod site;
pub mod storage;
mod table;
mod tool;
mod tools;
pub mod wording;

pub use arguments::Options;
pub use data::{Data, Image};
pub use draft::{Draft, Preview, STAND_IN, Turn, prepare_logged};
pub use error::{Error, Result};
pub use malformed::loggable;
pub use placeholders::Placeholders;
pub use plan::{Plan, Step};
pub use planner::{Planner, carried_references, references};
pub use restate::{Restate, changed_context, set_back};
pub use rules::{
    adapt, are_rivals, check_unmoved, default_network, drop_scrubbed, follows_by_itself, identify, is_address,
    is_among, is_controllers_choice, is_local, is_switch, listed, losses, namesakes, rivals, takes_mdns,
};
pub use site::{Firewall, Mark, Site};
pub use table::{Command, EngineCommand, Query, TOOLS, Write};
pub use tool::{Effect, Tool};
pub use tools::{
    composites::RULE_STEP,
    meta::{DiscardPreview, FindTools, GetDraft, Undo},
};
