//! Calls over time, counted in bars that widen as the period grows.

use std::{collections::BTreeMap, mem};

use model::{LocalTime, Outcome, Timestamp};

const MAX_BARS: i64 = 72;
const DAY: i64 = 86_400;

/// In seconds. Each is a multiple of the one before, so bars merge exactly.
const WIDTHS: &[(i64, &str)] = &[
    (1, "second"),
    (5, "5 seconds"),
    (15, "15 seconds"),
    (60, "minute"),
    (300, "5 minutes"),
    (900, "15 minutes"),
    (3600, "hour"),
    (3 * 3600, "3 hours"),
    (6 * 3600, "6 hours"),
    (DAY, "day"),
    (7 * DAY, "week"),
    (28 * DAY, "4 weeks"),
    (364 * DAY, "52 weeks"),
    (364 * 200 * DAY, "200 years"),
];

/// The series of the chart, from the bottom up: its class in the page, and its label.
pub(super) const SERIES: [(&str, &str); 5] = [
    ("applied", "Applied"),
    ("trouble", "Failed or unknown"),
    ("denied", "Refused"),
    ("previewed", "Previews"),
    ("ok", "Reads and no-ops"),
];

pub(super) type Counts = [u64; SERIES.len()];

pub(super) fn series_of(outcome: Outcome) -> usize {
    match outcome {
        Outcome::Applied => 0,
        Outcome::Failed | Outcome::RolledBack | Outcome::Partial | Outcome::Unknown => 1,
        Outcome::Denied => 2,
        Outcome::Previewed => 3,
        Outcome::Ok | Outcome::Unchanged => 4,
    }
}

#[derive(Default)]
pub(super) struct Activity {
    /// An index into `WIDTHS`.
    width: usize,
    /// By the bar's start, in seconds of local time, so that days begin at local midnight.
    bars: BTreeMap<i64, Counts>,
}

pub(super) struct Bar {
    pub label: String,
    pub counts: Counts,
}

impl Bar {
    pub fn total(&self) -> u64 {
        self.counts.iter().sum()
    }
}

impl Activity {
    pub fn add(&mut self, time: LocalTime, outcome: Outcome) {
        self.bar_at(time.seconds())[series_of(outcome)] += 1;
        while self.width + 1 < WIDTHS.len() && self.starts().nth(MAX_BARS as usize).is_some() {
            self.width += 1;
            for (start, counts) in mem::take(&mut self.bars) {
                self.bar_at(start).iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
            }
        }
    }

    fn bar_at(&mut self, time: i64) -> &mut Counts {
        self.bars.entry(time - time.rem_euclid(WIDTHS[self.width].0)).or_default()
    }

    fn starts(&self) -> impl Iterator<Item = i64> + use<> {
        let (first, last) = (self.bars.keys().next().unwrap_or(&1), self.bars.keys().next_back().unwrap_or(&0));
        (*first..=*last).step_by(WIDTHS[self.width].0 as usize)
    }

    pub fn unit(&self) -> &'static str {
        WIDTHS[self.width].1
    }

    /// Every bar of the period, the empty ones too.
    pub fn bars(&self) -> Vec<Bar> {
        let shown = match WIDTHS[self.width].0 {
            ..60 => "2027-01-02 13:42:07",
            60..DAY => "2027-01-02 13:42",
            _ => "2027-01-02",
        };
        let bar = |start: i64| {
            let time = Timestamp::from_millis(start * 1000).unwrap_or_default().to_string().replace('T', " ");
            Bar {
                label: time.chars().take(shown.len()).collect(),
                counts: self.bars.get(&start).copied().unwrap_or_default(),
            }
        };
        self.starts().map(bar).collect()
    }

    pub fn totals(&self) -> Counts {
        std::array::from_fn(|series| self.bars.values().map(|counts| counts[series]).sum())
    }
}
