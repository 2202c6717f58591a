//! A period of the log as one page, in HTML or Markdown. Memory follows the objects changed, not the log's length.

use std::{
    collections::{BTreeSet, VecDeque},
    path::PathBuf,
};

use askama::Template;
use audit::{Filter, PassedOver, ReadError, Reader, Record, Verdict, short_id};
use model::{LocalTime, Outcome, Timestamp, plural, printable};

use super::{
    activity::{Activity, Bar, SERIES, series_of},
    arguments, client,
    net_change::{NetChange, NetChanges},
    target,
    undo_command::Undoable,
};

const MAX_OBJECTS: usize = 1000;
const MAX_CALLS: usize = 200;
const MAX_LINES: usize = 8;
const MAX_NAMES: usize = 12;

/// The chart's plot, in the units of its `viewBox`.
const PLOT_WIDTH: f64 = 900.0;
const PLOT_HEIGHT: f64 = 170.0;
const WIDEST_BAR: f64 = 48.0;
const TEXT_BAR_CHARS: u64 = 30;

/// A call in words, all of them printable.
struct Call {
    time: String,
    id: String,
    outcome: String,
    class: &'static str,
    client: String,
    target: String,
    tool: String,
    lines: Vec<String>,
    reason: String,
}

impl Call {
    fn new(record: &Record) -> Self {
        let outcome = record.outcome.unwrap_or(Outcome::Unknown);
        let more = record.changes.len().saturating_sub(MAX_LINES);
        let changes = record.changes.iter().take(MAX_LINES).map(|change| record.describe(change));
        let remarks =
            [(more > 0).then(|| format!("and {more} more")), arguments(record), record.error.clone(), record.note()];
        Self {
            time: record.ts.local().to_string(),
            id: printable(short_id(&record.id)).into(),
            outcome: record
                .denied_by
                .map_or_else(|| outcome.to_string().replace('_', " "), |gate| format!("denied by {gate}")),
            class: SERIES[series_of(outcome)].0,
            client: client(record).into(),
            target: target(record),
            tool: printable(&record.tool).into(),
            lines: changes.chain(remarks.into_iter().flatten()).map(|line| printable(&line).into()).collect(),
            reason: printable(record.reason.as_deref().unwrap_or_default()).into(),
        }
    }
}

/// What the report needs of a call, which for most is only that it happened.
struct Gist {
    time: Timestamp,
    local: LocalTime,
    outcome: Outcome,
    client: String,
    target: Option<String>,
    listed: Option<Box<Record>>,
}

impl Gist {
    fn of(record: Record) -> Self {
        let outcome = record.outcome.unwrap_or(Outcome::Unknown);
        Self {
            time: record.ts,
            local: record.ts.local(),
            outcome,
            client: client(&record).into(),
            target: record.controller.is_some().then(|| target(&record)),
            listed: (outcome == Outcome::Applied || !outcome.is_success()).then(|| record.into()),
        }
    }
}

/// The newest calls of one sort.
struct Section {
    title: &'static str,
    advice: &'static str,
    newest: VecDeque<Record>,
    total: u64,
}

impl Section {
    fn new(title: &'static str, advice: &'static str) -> Self {
        Self { title, advice, newest: VecDeque::new(), total: 0 }
    }

    fn add(&mut self, record: Record) {
        if self.newest.len() == MAX_CALLS {
            self.newest.pop_front();
        }
        self.newest.push_back(record);
        self.total += 1;
    }

    fn calls(&self) -> Vec<Call> {
        self.newest.iter().map(Call::new).collect()
    }

    fn left_out(&self) -> u64 {
        self.total - self.newest.len() as u64
    }
}

struct Rectangle {
    class: &'static str,
    x: f64,
    y: f64,
    width: f64,
    height: f64,
    title: String,
}

pub struct Report {
    period: Option<(Timestamp, Timestamp)>,
    clients: BTreeSet<String>,
    targets: BTreeSet<String>,
    activity: Activity,
    objects: NetChanges,
    sections: [Section; 4],
    undo: Option<String>,
    sources: BTreeSet<String>,
    verdict: Verdict,
    passed_over: PassedOver,
}

#[derive(Template)]
#[template(path = "report.html")]
struct Html<'a> {
    report: &'a Report,
}

#[derive(Template)]
#[template(path = "report.md", escape = "none")]
struct Markdown<'a> {
    report: &'a Report,
}

impl Report {
    /// `logs` are the files as the user named them, for the undo command.
    pub fn build(reader: &Reader, filter: &Filter, logs: &[PathBuf], verdict: Verdict) -> Result<Self, ReadError> {
        let mut report = Self {
            period: None,
            clients: BTreeSet::new(),
            targets: BTreeSet::new(),
            activity: Activity::default(),
            objects: NetChanges::default(),
            sections: [
                Section::new(
                    "Unknown outcomes",
                    "These may have landed. To find out, run: unifi-replay drift --only ID",
                ),
                Section::new("Failures", "A partial call left some changes standing. The others changed nothing."),
                Section::new("Refusals", "Nothing was sent for these."),
                Section::new("Applied calls", "In the order they were made."),
            ],
            undo: None,
            sources: reader.files().map(|name| printable(name).into()).collect(),
            verdict,
            passed_over: PassedOver::default(),
        };
        let kinds = filter.kinds.clone();
        let mut query = reader.query_map(filter, move |mut record, _| {
            record.changes.retain(|change| kinds.is_empty() || kinds.iter().any(|kind| kind.covers(change)));
            Gist::of(record)
        })?;
        let mut undoable = Undoable::default();
        for gist in &mut query {
            let gist = gist?;
            gist.listed.iter().for_each(|record| undoable.add(record));
            report.add(gist);
        }
        Ok(Self { undo: undoable.command(logs, filter), passed_over: query.passed_over().clone(), ..report })
    }

    pub fn html(&self) -> String {
        Html { report: self }.to_string()
    }

    pub fn markdown(&self) -> String {
        Markdown { report: self }.to_string()
    }

    pub fn passed_over(&self) -> &PassedOver {
        &self.passed_over
    }

    fn add(&mut self, Gist { time, local, outcome, client, target, listed }: Gist) {
        let (first, last) = self.period.unwrap_or((time, time));
        self.period = Some((first.min(time), last.max(time)));
        self.clients.insert(client);
        self.targets.extend(target);
        self.activity.add(local, outcome);
        let Some(record) = listed.map(|record| *record) else { return };
        self.objects.add(&record);
        let [unknown, failures, refusals, applied] = &mut self.sections;
        match outcome {
            Outcome::Unknown => unknown.add(record),
            Outcome::Failed | Outcome::RolledBack | Outcome::Partial => failures.add(record),
            Outcome::Denied => refusals.add(record),
            Outcome::Applied => applied.add(record),
            Outcome::Ok | Outcome::Previewed | Outcome::Unchanged => {}
        }
    }

    fn period(&self) -> String {
        match self.period.map(|(first, last)| (first.local(), last.local())) {
            Some((first, last)) if first.zone() == last.zone() => format!("{first} to {last} ({})", last.zone()),
            Some((first, last)) => format!("{first} ({}) to {last} ({})", first.zone(), last.zone()),
            None => "No call matches".into(),
        }
    }

    fn headline(&self) -> String {
        let [unknown, failures, refusals, applied] = self.sections.each_ref().map(|section| section.total);
        let (calls, objects) =
            (plural(self.activity.totals().iter().sum(), "call"), plural(self.objects.len() as u64, "object"));
        format!(
            "{calls}: {applied} applied, {failures} failed, {refusals} refused and {unknown} with an unknown outcome. {objects} changed."
        )
    }

    fn facts(&self) -> [(&'static str, String); 3] {
        let list = |names: &BTreeSet<String>| {
            let more = (names.len() > MAX_NAMES).then(|| format!("and {} more", names.len() - MAX_NAMES));
            names.iter().take(MAX_NAMES).cloned().chain(more).collect::<Vec<_>>().join(", ")
        };
        [("Clients", list(&self.clients)), ("Sites", list(&self.targets)), ("Log", list(&self.sources))]
    }

    /// Class, label and count.
    fn series(&self) -> Vec<(&'static str, &'static str, u64)> {
        SERIES.iter().zip(self.activity.totals()).map(|((class, label), total)| (*class, *label, total)).collect()
    }

    fn tallest(&self) -> u64 {
        self.activity.bars().iter().map(Bar::total).max().unwrap_or(0).max(1)
    }

    fn rectangles(&self) -> Vec<Rectangle> {
        let bars = self.activity.bars();
        let (pitch, scale) = (PLOT_WIDTH / bars.len() as f64, PLOT_HEIGHT / self.tallest() as f64);
        let width = WIDEST_BAR.min(pitch * 0.8);
        let mut rectangles = Vec::new();
        for (index, bar) in bars.iter().enumerate() {
            let (x, mut y) = ((index as f64 + 0.5) * pitch - width / 2.0, PLOT_HEIGHT);
            for ((class, label), count) in SERIES.iter().zip(bar.counts).filter(|(_, count)| *count > 0) {
                // One write among thousands of reads must still be seen.
                let height = (count as f64 * scale).max(2.0);
                y -= height;
                rectangles.push(Rectangle {
                    class,
                    x,
                    y,
                    width,
                    height,
                    title: format!("{}, {label}: {count}", bar.label),
                });
            }
        }
        rectangles
    }

    /// Position and label.
    fn ticks(&self) -> Vec<(f64, String)> {
        let bars = self.activity.bars();
        let (pitch, step) = (PLOT_WIDTH / bars.len() as f64, bars.len().div_ceil(5).max(1));
        let labelled = bars.into_iter().enumerate().skip(step / 2).step_by(step);
        labelled.map(|(index, bar)| ((index as f64 + 0.5) * pitch, bar.label)).collect()
    }

    /// The bars that have calls, each drawn in characters.
    fn text_bars(&self) -> Vec<(String, Bar)> {
        let tallest = self.tallest();
        let draw = |bar: &Bar| "█".repeat((bar.total() * TEXT_BAR_CHARS).div_ceil(tallest) as usize);
        self.activity.bars().into_iter().filter(|bar| bar.total() > 0).map(|bar| (draw(&bar), bar)).collect()
    }

    fn net_changes(&self) -> Vec<NetChange> {
        self.objects.rows().take(MAX_OBJECTS).collect()
    }

    fn objects_left_out(&self) -> usize {
        self.objects.len().saturating_sub(MAX_OBJECTS)
    }

    fn chain_lines(&self) -> Vec<String> {
        let Verdict { findings, chains, notes, .. } = &self.verdict;
        findings
            .iter()
            .map(ToString::to_string)
            .chain(chains.iter().map(ToString::to_string))
            .chain(notes.clone())
            .collect()
    }
}

impl Markdown<'_> {
    /// Inside a code span nothing is markup, a link or a mention. A table still ends its cell at a pipe,
    /// and renderers disagree about one that follows a backslash.
    fn cell(&self, text: &str) -> String {
        self.code(&text.replace("\\|", "\\ |").replace('|', "\\|"))
    }

    fn cells(&self, lines: &[String]) -> String {
        lines.iter().map(|line| self.cell(line)).collect::<Vec<_>>().join("<br>")
    }

    fn code(&self, text: &str) -> String {
        let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
        let pad = if fence.len() > 1 { " " } else { "" };
        if text.is_empty() { String::new() } else { format!("{fence}{pad}{text}{pad}{fence}") }
    }
}
