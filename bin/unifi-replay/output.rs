//! Prints the calls that a query finds, in words, as JSON or as CSV.

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use audit::{Entry, Filter};
use clap::Args;
use replay::review::{Table, Timeline};

use crate::logs::{Logs, warn_of};

const BUFFER_BYTES: usize = 64 << 10;

#[derive(Args)]
pub struct Format {
    /// Print the records themselves, one per line
    #[arg(long)]
    json: bool,
    /// Print a row for each changed field, for a spreadsheet
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

impl Format {
    /// Returns how many calls there were.
    pub fn print(&self, logs: &Logs, filter: &Filter) -> Result<u64> {
        let mut query = logs.open()?.query(filter)?.lenient();
        let mut count = 0;
        let mut for_each = |print: &mut dyn FnMut(&Entry) -> io::Result<()>| -> Result<()> {
            while let Some(mut entry) = query.next().transpose()? {
                entry.record.changes.retain(|change| query.is_about(change));
                print(&entry)?;
                count += 1;
            }
            Ok(())
        };
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, io::stdout().lock());
        if self.csv {
            let mut table = Table::new(&mut out)?;
            for_each(&mut |entry| table.write(&entry.record))?;
            table.finish()?;
        } else if self.json {
            for_each(&mut |entry| writeln!(out, "{}", entry.line()))?;
        } else {
            let mut timeline =
                Timeline::new(anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never);
            for_each(&mut |entry| timeline.write(&entry.record, &mut out))?;
        }
        out.flush()?;
        warn_of(query.passed_over());
        Ok(count)
    }
}
