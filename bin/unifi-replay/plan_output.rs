//! A plan and its run, in words or as JSON lines.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    io::{self, BufWriter, Write},
};

use anstyle::{AnsiColor, Style};
use audit::{Scrubber, short_id};
use model::{Change, Op, plural, printable};
use replay::{Command, Job, Plan, Problem, Ran, Secrets, Selection, Skip, Tally};
use serde_json::{Value, json};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const OPS: [(Op, &str); 4] =
    [(Op::Create, "create"), (Op::Update, "update"), (Op::Delete, "delete"), (Op::Action, "run")];

pub struct Printer {
    job: Job,
    json: bool,
}

fn sign(op: Op) -> (char, Style) {
    match op {
        Op::Create => ('+', AnsiColor::Green.on_default()),
        Op::Update => ('~', YELLOW),
        Op::Delete => ('-', RED),
        Op::Action => ('!', AnsiColor::Magenta.on_default()),
    }
}

/// The changes of the commands, gathered by object, in the order in which each object first changes.
fn by_object<'a>(commands: impl Iterator<Item = &'a Command>) -> Vec<Vec<(&'a Command, &'a Change)>> {
    let (mut objects, mut places) = (Vec::<Vec<_>>::new(), HashMap::new());
    for command in commands {
        for change in command.changes.iter().filter(|change| !change.only_marks_place()) {
            let place = *places.entry((change.kind, &change.id)).or_insert(objects.len());
            objects.resize_with(objects.len().max(place + 1), Vec::new);
            objects[place].push((command, change));
        }
    }
    objects
}

/// How many objects each operation applies to. One that is created or deleted does not also count as updated.
fn counts(plans: &[Plan]) -> [usize; 4] {
    let objects = plans.iter().flat_map(|plan| by_object(plan.commands.iter().filter(|command| command.applies)));
    objects.fold([0; 4], |[created, updated, deleted, run], changes| {
        let count = |op| changes.iter().filter(|(_, change)| change.op == op).count();
        let is_updated = count(Op::Update) > 0 && count(Op::Create) + count(Op::Delete) == 0;
        [
            created + count(Op::Create),
            updated + usize::from(is_updated),
            deleted + count(Op::Delete),
            run + count(Op::Action),
        ]
    })
}

impl Printer {
    pub fn new(job: Job, json: bool) -> Self {
        Self { job, json }
    }

    pub fn plans(&self, selection: &Selection, plans: &[Plan], may_write: bool) -> io::Result<()> {
        let mut skipped = selection.skipped.clone();
        plans
            .iter()
            .flat_map(|plan| &plan.skipped)
            .for_each(|(reason, count)| *skipped.entry(*reason).or_default() += count);
        let problems: Vec<_> = selection.problems.iter().chain(plans.iter().flat_map(|plan| &plan.problems)).collect();
        let mut out = BufWriter::new(anstream::stdout());
        if self.json {
            json_lines(plans, &problems, &skipped).iter().try_for_each(|line| writeln!(out, "{line}"))?;
            return out.flush();
        }
        plans.iter().try_for_each(|plan| self.plan(plan, &mut out))?;
        write_problems(plans, &problems, &mut out)?;
        let counts = counts(plans);
        let parts = counts.iter().zip(OPS).filter(|(count, (op, _))| **count > 0 || *op != Op::Action);
        let parts = parts.map(|(count, (_, verb))| format!("{count} to {verb}")).collect::<Vec<_>>().join(", ");
        let has_writes = counts != [0; 4];
        let closing = match (self.job, has_writes) {
            _ if selection.is_empty() => "No write in the log matches.".into(),
            (Job::Drift, true) => format!("Drift: {parts}."),
            (_, true) => format!("Plan: {parts}."),
            _ if !problems.is_empty() => String::new(),
            (Job::Drift, false) if plans.iter().any(|plan| !plan.warnings.is_empty()) => {
                "No drift. What the warnings name was not compared.".into()
            }
            (Job::Drift, false) => "No drift.".into(),
            (_, false) => "Nothing to write.".into(),
        };
        if !closing.is_empty() {
            writeln!(out, "{BOLD}{closing}{BOLD:#}")?;
        }
        if !skipped.is_empty() {
            let reasons: Vec<_> = skipped.iter().map(|(reason, count)| format!("{count} {}", reason.words())).collect();
            writeln!(out, "Skipped: {}.", reasons.join(", "))?;
        }
        match self.job {
            Job::Drift => {}
            _ if !problems.is_empty() => {
                writeln!(out, "{RED}Nothing was written: {}.{RED:#}", plural(problems.len() as u64, "problem"))?
            }
            _ if may_write || !has_writes => {}
            Job::Undo => writeln!(out, "Nothing was written. Add --apply to make these changes.")?,
            Job::Replay => writeln!(out, "Nothing was written: this is a dry run.")?,
        }
        out.flush()
    }

    fn plan(&self, plan: &Plan, out: &mut impl Write) -> io::Result<()> {
        let place = &plan.destination;
        let headings = [
            (
                true,
                if self.job == Job::Drift {
                    format!("To match the log, {place} would need:")
                } else {
                    format!("On {place}:")
                },
            ),
            (false, format!("Previews for {place}, which --apply would write:")),
        ];
        for (applies, heading) in headings {
            let objects = by_object(plan.commands.iter().filter(|command| command.applies == applies));
            if !objects.is_empty() {
                writeln!(out, "{BOLD}{heading}{BOLD:#}")?;
                objects.iter().try_for_each(|changes| write_object(changes, out))?;
                writeln!(out)?;
            }
        }
        let mut seen = HashSet::new();
        let of_commands = plan
            .commands
            .iter()
            .filter(|_| self.job != Job::Drift)
            .flat_map(|command| command.warnings.iter().map(move |warning| (warning, Some(&command.place))));
        let warnings = of_commands.chain(plan.warnings.iter().map(|warning| (warning, None)));
        for (warning, place) in warnings.filter(|(warning, _)| seen.insert(*warning)) {
            let place = place.map_or_default(|place| format!("{place}: "));
            writeln!(out, "{YELLOW}warning:{YELLOW:#} {place}{}", printable(warning))?;
        }
        if seen.is_empty() { Ok(()) } else { writeln!(out) }
    }

    /// In words, only a command that goes wrong gets a line of its own.
    pub fn tells_of(&self, ran: &Ran) -> bool {
        self.json || ran.error.is_some()
    }

    pub fn ran(&self, Ran { command, outcome, error, audit_id }: &Ran) -> io::Result<()> {
        if self.json {
            let line = json!({"type": "result", "line": command.place.to_string(), "outcome": outcome, "error": error, "audit_id": audit_id});
            return writeln!(io::stdout(), "{line}");
        }
        let (error, id) = (printable(error.as_deref().unwrap_or_default()), short_id(audit_id));
        writeln!(anstream::stdout(), "{RED}{outcome}:{RED:#} {}: {error} {DIM}(record {id}){DIM:#}", command.place)
    }

    pub fn tally(&self, Tally { done, failed, not_started }: Tally) -> io::Result<()> {
        let mut out = anstream::stdout();
        match (done, failed + not_started) {
            _ if self.json => {
                writeln!(out, "{}", json!({"type": "run", "done": done, "failed": failed, "not_started": not_started}))
            }
            (0, 0) => Ok(()),
            (_, 0) => writeln!(out, "{BOLD}Done: {} applied.{BOLD:#}", plural(done as u64, "command")),
            _ => writeln!(
                out,
                "{RED}Stopped: {done} applied, {failed} failed, {not_started} not started.{RED:#} Once the cause is gone, run it again to finish the job."
            ),
        }
    }
}

fn write_object(changes: &[(&Command, &Change)], out: &mut impl Write) -> io::Result<()> {
    for (index, (command, change)) in changes.iter().enumerate() {
        let (sign, colour) = sign(change.op);
        let mut title = if change.op == Op::Action { change.headline() } else { change.subject() };
        if change.kind.is_keyed_by_mac() && change.name.is_some() {
            title = format!("{title} ({})", printable(&change.key));
        }
        let title = if index == 0 || change.op == Op::Action { title } else { format!("then {}", change.op) };
        let indent = if index == 0 { "" } else { "  " };
        let place = command.place.to_string();
        let without_folder = place.rsplit(std::path::is_separator).next().unwrap_or(&place);
        writeln!(out, "  {indent}{colour}{sign} {title}{colour:#}  {DIM}{without_folder}{DIM:#}")?;
        change.details(&command.refs).iter().try_for_each(|detail| writeln!(out, "      {indent}{detail}"))?;
    }
    Ok(())
}

fn write_problems(plans: &[Plan], problems: &[&Problem], out: &mut impl Write) -> io::Result<()> {
    for Problem { place, message, remedy, .. } in problems {
        let place = place.as_ref().map_or_default(|place| format!("{place}: "));
        writeln!(out, "{RED}problem:{RED:#} {place}{}\n         {}", printable(message), printable(remedy))?;
    }
    let mut secrets = plans.iter().flat_map(|plan| &plan.missing_secrets).peekable();
    if secrets.peek().is_some() {
        writeln!(out, "\nFill these in, in the file that you give to --secrets:")?;
        secrets.try_for_each(|name| writeln!(out, "{}", Secrets::line(name)))?;
    }
    if problems.is_empty() { Ok(()) } else { writeln!(out) }
}

fn json_lines(plans: &[Plan], problems: &[&Problem], skipped: &BTreeMap<Skip, usize>) -> Vec<Value> {
    let mut lines = Vec::new();
    for plan in plans {
        let (controller, site) = (&plan.destination.controller, &plan.destination.site);
        lines.extend(plan.commands.iter().map(|command| {
            let changes: Vec<_> = command.changes.iter().map(Change::without_carried).collect();
            let mut line = json!({
                "type": "command", "controller": controller, "site": site, "line": command.place.to_string(),
                "dry_run": !command.applies, "changes": changes, "warnings": command.warnings,
            });
            let mut scrubber = Scrubber::default();
            scrubber.learn(&line);
            scrubber.scrub(&mut line);
            line
        }));
        lines.extend(plan.warnings.iter().map(|warning| json!({"type": "warning", "message": warning})));
    }
    lines.extend(problems.iter().map(|Problem { cause, place, message, remedy }| {
        let line = place.as_ref().map(ToString::to_string);
        json!({"type": "problem", "cause": cause, "line": line, "message": message, "remedy": remedy})
    }));
    let [create, update, delete, run] = counts(plans);
    let missing_secrets: Vec<_> = plans.iter().flat_map(|plan| &plan.missing_secrets).collect();
    lines.push(json!({
        "type": "plan", "create": create, "update": update, "delete": delete, "run": run,
        "problems": problems.len(), "missing_secrets": missing_secrets, "skipped": skipped,
    }));
    lines
}
