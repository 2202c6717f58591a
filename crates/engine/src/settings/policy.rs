//! The settings that decide what may be done and what is shown.

use std::{fmt, str::FromStr};

use model::{Kind, Op};

use super::section::one_of;

/// From the strictest to the loosest.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString, strum::VariantArray,
)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Writes {
    /// Write tools are hidden and refused.
    Off,
    /// The assistant plans, and a person applies by replay.
    Preview,
    /// Each apply asks the person.
    Approve,
    /// A call applies if it says so.
    Confirm,
    /// A call applies unless it says not to.
    Bypass,
}

/// What `tools/list` shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Listing {
    Core,
    All,
}

/// `kind:op`, where either may be `*`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DenyPattern {
    kind: Option<Kind>,
    op: Option<Op>,
}

impl DenyPattern {
    pub fn matches(&self, kind: Kind, op: Op) -> bool {
        self.kind.is_none_or(|denied| denied == kind || denied == kind.family())
            && self.op.is_none_or(|denied| denied == op)
    }
}

impl FromStr for DenyPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (kind, op) = text.split_once(':').ok_or("expected kind:op, such as *:delete or wlan:*")?;
        let [kind, op] = [kind, op].map(|part| Some(part.trim()).filter(|part| *part != "*"));
        Ok(Self { kind: kind.map(one_of).transpose()?, op: op.map(one_of).transpose()? })
    }
}

impl fmt::Display for DenyPattern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let op = self.op.map_or("*".into(), |op| op.to_string());
        write!(out, "{}:{op}", self.kind.map_or("*", <&str>::from))
    }
}
