//! The flags that select records.

use audit::{Filter, KindFilter};
use clap::Args;
use model::{Outcome, Timestamp};

/// The filters that every subcommand shares.
#[derive(Args, Default)]
#[command(next_help_heading = "Filters")]
pub struct Filters {
    /// Calls of this tool, with or without its unifi_ prefix
    #[arg(long = "tool", value_name = "TOOL", value_delimiter = ',')]
    tools: Vec<String>,
    /// Changes to this kind of object, or to one field of it, such as wlan or device.name
    #[arg(long = "kind", value_name = "KIND[.FIELD]", value_delimiter = ',')]
    kinds: Vec<KindFilter>,
    /// Calls that were made to this controller, or to one site of it
    #[arg(long, value_name = "CONTROLLER[/SITE]")]
    from: Option<String>,
    /// Calls of one session
    #[arg(long, value_name = "ID|last|all")]
    session: Option<String>,
    /// Calls by this client
    #[arg(long)]
    client: Option<String>,
    /// Calls at or after this time: 2h, yesterday, 2027-01-02, '2027-01-02 13:42' (all local) or RFC 3339
    #[arg(long, value_name = "TIME", value_parser = Timestamp::parse_typed)]
    since: Option<Timestamp>,
    /// Calls at or before this time; a day means all of it
    #[arg(long, value_name = "TIME", value_parser = Timestamp::parse_typed_end)]
    until: Option<Timestamp>,
    /// Only this record, by id or short id
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    only: Vec<String>,
    /// Not this record
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    skip: Vec<String>,
}

impl From<Filters> for Filter {
    fn from(Filters { tools, kinds, from, session, client, since, until, only, skip }: Filters) -> Self {
        Self { tools, kinds, from, session, client, since, until, only, skip, ..Self::default() }
    }
}

/// The same, with those that only make sense for reading.
#[derive(Args)]
#[command(next_help_heading = "Filters")]
pub struct ReviewFilters {
    #[command(flatten)]
    shared: Filters,
    /// Calls of tools that write, previews and refusals included
    #[arg(long)]
    writes: bool,
    /// Refused calls
    #[arg(long)]
    denied: bool,
    /// Calls that were attempted and did not succeed: failed, rolled_back, partial or unknown
    #[arg(long)]
    failed: bool,
    /// Calls with this outcome: ok, previewed, applied, unchanged, denied, failed, rolled_back, partial or unknown
    #[arg(long = "outcome", value_name = "OUTCOME", value_delimiter = ',', value_parser = outcome)]
    outcomes: Vec<Outcome>,
}

fn outcome(text: &str) -> Result<Outcome, &'static str> {
    let expected = "expected ok, previewed, applied, unchanged, denied, failed, rolled_back, partial or unknown";
    text.trim().replace('-', "_").parse().map_err(|_| expected)
}

impl From<ReviewFilters> for Filter {
    fn from(ReviewFilters { shared, writes, denied, failed, outcomes }: ReviewFilters) -> Self {
        Self { writes, denied, failed, outcomes, ..shared.into() }
    }
}
