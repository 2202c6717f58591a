//! Prints the calls that a query finds, in words, as JSON or as CSV.

use std::io::{self, BufWriter, StdoutLock, Write};

use anstream::{AutoStream, ColorChoice};
use anyhow::Result;
use audit::{Filter, Query};
use clap::Args;
use review::{CSV_HEADER, Passage, Timeline, csv_rows};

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

type Out = BufWriter<StdoutLock<'static>>;

impl Format {
    /// Returns how many calls there were.
    pub fn print(&self, logs: &Logs, filter: &Filter) -> Result<u64> {
        let reader = logs.open()?;
        if self.json {
            let lines = reader.query_map(filter, |record, json| [&record.line(json), "\n"].concat())?;
            print_each("", lines, |line, out| out.write_all(line.as_bytes()))
        } else if self.csv {
            let rows = reader.query_map(filter, |record, _| csv_rows(&record))?;
            print_each(CSV_HEADER, rows, |rows, out| out.write_all(rows.as_bytes()))
        } else {
            let colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
            let passages = reader.query_map(filter, move |record, _| Passage::new(&record, colour))?;
            let mut timeline = Timeline::default();
            print_each("", passages, |passage, out| timeline.write(&passage, out))
        }
    }
}

fn print_each<T: Send + 'static>(
    header: &str,
    mut query: Query<T>,
    mut print: impl FnMut(T, &mut Out) -> io::Result<()>,
) -> Result<u64> {
    let (mut out, mut count) = (BufWriter::with_capacity(BUFFER_BYTES, io::stdout().lock()), 0);
    out.write_all(header.as_bytes())?;
    for item in &mut query {
        print(item?, &mut out)?;
        count += 1;
    }
    out.flush()?;
    warn_of(query.passed_over());
    Ok(count)
}
