//! How a call ended.

use serde::{Deserialize, Serialize};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    strum::IntoStaticStr,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Outcome {
    /// A read.
    Ok,
    /// A dry run.
    Previewed,
    Applied,
    /// It was already so; nothing was sent.
    Unchanged,
    /// Never attempted.
    Denied,
    /// Nothing changed.
    Failed,
    /// A step failed and the earlier ones were undone.
    RolledBack,
    /// Something changed, but not as asked.
    Partial,
    /// Sent, with no proof either way.
    Unknown,
}

impl Outcome {
    pub fn is_success(self) -> bool {
        matches!(self, Self::Ok | Self::Previewed | Self::Applied | Self::Unchanged)
    }
}

/// The gate that refused a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DeniedBy {
    Readonly,
    Scope,
    Policy,
    Auth,
    Approval,
}
