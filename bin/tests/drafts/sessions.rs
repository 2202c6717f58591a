//! Random sessions, and the loop that tries them and shrinks those that fail.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    ops::Range,
    sync::Mutex,
    thread,
};

use engine::{Effect, TOOLS, Tool};
use proptest::{
    collection::vec,
    option,
    prelude::*,
    strategy::{Union, ValueTree},
    test_runner::{Config, RngSeed, TestRunner},
};
use serde_json::{Map, Value, json};
use simulator::Firewall;

use super::templates::{CHOICES, Template, pool, themes};

/// How many of a run's failures are shrunk, which takes far longer than finding them.
const SHRUNK_FAILURES: usize = 3;

#[derive(Clone, Debug)]
pub struct Call {
    pub tool: String,
    pub arguments: Value,
}

impl Call {
    /// The call itself, without any `unifi_write` around it.
    pub fn unwrapped(&self) -> Self {
        if self.tool == "unifi_write" { Self::from_nested(&self.arguments) } else { self.clone() }
    }

    pub fn is_action(&self) -> bool {
        Tool::named(&self.unwrapped().tool).unwrap().effect == Effect::Action
    }

    pub fn from_nested(call: &Value) -> Self {
        Self { tool: call["tool"].as_str().unwrap().into(), arguments: call["arguments"].clone() }
    }

    /// As `unifi_batch` and `unifi_write` take it.
    fn nested(self) -> Value {
        json!({"tool": self.tool, "arguments": self.arguments})
    }
}

impl fmt::Display for Call {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.tool, self.arguments)
    }
}

#[derive(Clone, Debug)]
pub struct Session {
    pub firewall: Firewall,
    /// Applied on both consoles beforehand, so that sessions start from different sites and have something to undo.
    pub history: Vec<Call>,
    pub calls: Vec<Call>,
    /// After how many calls the reads are compared, besides at the end.
    pub read_after: usize,
    /// What another administrator does between the previews and the apply, in the test that has one.
    pub outside_edits: Vec<Call>,
}

impl fmt::Display for Session {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "  firewall: {:?}", self.firewall)?;
        for (label, calls) in [("history", &self.history), ("call", &self.calls), ("outside", &self.outside_edits)] {
            calls.iter().try_for_each(|call| writeln!(out, "  {label}: {call}"))?;
        }
        Ok(())
    }
}

/// The values that a template stands for.
fn values(template: &Value) -> BoxedStrategy<Value> {
    let one_of = |choices: &Value| Union::new(choices.as_array().unwrap().iter().map(values)).boxed();
    match template {
        Value::String(text) if let Some(name) = text.strip_prefix('$') => one_of(&pool(name)),
        Value::Object(members) if let Some(choices) = members.get(CHOICES) => one_of(choices),
        Value::Object(members) => {
            let members: Vec<_> = members.iter().map(|(name, template)| member(name, template)).collect();
            members.prop_map(|members| members.into_iter().flatten().collect::<Map<_, _>>().into()).boxed()
        }
        Value::Array(items) => items.iter().map(values).collect::<Vec<_>>().prop_map(Value::from).boxed(),
        _ => Just(template.clone()).boxed(),
    }
}

fn member(name: &str, template: &Value) -> BoxedStrategy<Option<(String, Value)>> {
    let plain_name = name.trim_end_matches('?').to_owned();
    let present = values(template).prop_map(move |value| (plain_name.clone(), value));
    if name.ends_with('?') { option::weighted(0.3, present).boxed() } else { present.prop_map(Some).boxed() }
}

fn call_from(templates: &[Template]) -> BoxedStrategy<Call> {
    let filled = |(tool, template): &Template| {
        let tool = *tool;
        values(template).prop_map(move |arguments| Call { tool: tool.into(), arguments })
    };
    Union::new(templates.iter().map(filled)).boxed()
}

/// The tools that take other calls, or name one, and so belong to every theme.
const GENERAL_TOOLS: [&str; 3] = ["unifi_batch", "unifi_write", "unifi_undo"];

fn sessions_on(firewall: Firewall, theme: &[Template], most_calls: usize) -> BoxedStrategy<Session> {
    let [batch, write, undo] = GENERAL_TOOLS;
    let plain = call_from(theme);
    let change = plain.clone().prop_filter("an action", |call| !call.is_action());

    let batches = vec(plain.clone(), 1..=3).prop_map(move |calls| {
        let commands: Value = calls.into_iter().map(Call::nested).collect();
        Call { tool: batch.into(), arguments: json!({"commands": commands}) }
    });
    let wrapped = plain.clone().prop_map(move |call| Call { tool: write.into(), arguments: call.nested() });
    let undos = call_from(&[(undo, json!({"audit_id": {CHOICES: ["@0", "@1"]}}))]);
    let call = prop_oneof![24 => plain, 4 => batches, 1 => wrapped, 1 => undos];

    (vec(change.clone(), 0..=4), vec(call, 1..=most_calls), 0..most_calls, vec(change, 1..=3))
        .prop_map(move |(history, calls, read_after, outside_edits)| Session {
            read_after: read_after % calls.len(),
            firewall,
            history,
            calls,
            outside_edits,
        })
        .boxed()
}

/// Every tool that can write to a controller. A discard changes only the draft.
fn write_tools() -> impl Iterator<Item = &'static str> {
    let names = TOOLS.iter().filter(|tool| tool.writes()).map(|tool| tool.name.as_str());
    names.filter(|name| *name != "unifi_discard_preview")
}

/// Totals over a run, so that one in which nothing much happened shows.
#[derive(Default)]
pub struct Counts {
    totals: Mutex<BTreeMap<String, usize>>,
    accepted_tools: Mutex<BTreeSet<String>>,
}

impl Counts {
    pub fn add(&self, what: &str) {
        *self.totals.lock().unwrap().entry(what.into()).or_default() += 1;
    }

    pub fn note_accepted(&self, tool: &str) {
        self.accepted_tools.lock().unwrap().insert(tool.into());
    }

    pub fn tools_never_accepted(&self) -> Vec<&'static str> {
        let accepted = self.accepted_tools.lock().unwrap();
        write_tools().filter(|tool| !accepted.contains(*tool)).collect()
    }

    pub fn of(&self, what: &str) -> usize {
        self.totals.lock().unwrap().get(what).copied().unwrap_or_default()
    }
}

/// A test of one session. An error says what went wrong.
pub type Check = fn(&Session, &Counts) -> Result<(), String>;

fn number_in(variable: &str, default: usize) -> usize {
    std::env::var(variable).map_or(default, |text| text.parse().unwrap())
}

/// Runs the check on `TWIN_SESSIONS` sessions, from `TWIN_SEED` on. Each has a seed of its own, which repeats it alone.
pub fn check_sessions(default_count: usize, most_calls: usize, check: Check) -> Counts {
    let first = number_in("TWIN_SEED", 0);
    let seeds: Mutex<Range<usize>> = Mutex::new(first..first + number_in("TWIN_SESSIONS", default_count));
    let (counts, failed) = (Counts::default(), Mutex::new(Vec::new()));

    let work = || {
        let mut strategies = Vec::new();
        for (zones, legacy) in themes(Firewall::Zones).iter().zip(&themes(Firewall::Legacy)) {
            strategies.push(sessions_on(Firewall::Zones, zones, most_calls));
            strategies.push(sessions_on(Firewall::Legacy, legacy, most_calls));
        }

        while let Some(seed) = { seeds.lock().unwrap().next() } {
            // Taking the themes in turn lets a small sample have them all.
            let strategy = &strategies[seed % strategies.len()];
            let config =
                Config { rng_seed: RngSeed::Fixed(seed as u64), failure_persistence: None, ..Config::default() };
            let mut tree = strategy.new_tree(&mut TestRunner::new(config)).unwrap();

            counts.add("sessions");
            let Err(fault) = check(&tree.current(), &counts) else { continue };
            let failures = {
                let mut failed = failed.lock().unwrap();
                failed.push(seed);
                failed.len()
            };
            if failures > number_in("TWIN_SHRUNK", SHRUNK_FAILURES) {
                println!("TWIN_SEED={seed}: {fault}\n");
                continue;
            }
            let (session, fault) = shrink(&mut tree, fault, check);
            println!("TWIN_SEED={seed}: {fault}\n{session}");
        }
    };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(2, usize::from) {
            scope.spawn(work);
        }
    });

    counts.totals.lock().unwrap().iter().for_each(|(what, count)| println!("{count:>7} {what}"));
    assert_eq!(failed.into_inner().unwrap(), [0; 0], "the sessions with these seeds failed");
    counts
}

/// The simplest session that is found to fail, and how it fails. Each step starts consoles, so there are few.
fn shrink(tree: &mut impl ValueTree<Value = Session>, fault: String, check: Check) -> (Session, String) {
    const STEPS: usize = 100;

    let mut simplest = (tree.current(), fault);
    let mut has_moved = tree.simplify();
    for _ in 0..STEPS {
        if !has_moved {
            break;
        }
        let session = tree.current();
        has_moved = match check(&session, &Counts::default()) {
            Ok(()) => tree.complicate() || tree.simplify(),
            Err(fault) => {
                simplest = (session, fault);
                tree.simplify()
            }
        };
    }
    simplest
}

#[test]
fn sessions_draw_on_every_write_tool() {
    let catalogue: BTreeSet<_> = write_tools().collect();
    for firewall in [Firewall::Zones, Firewall::Legacy] {
        let drawn: BTreeSet<_> = themes(firewall).concat().iter().map(|(tool, _)| *tool).chain(GENERAL_TOOLS).collect();
        let unmatched: Vec<_> = catalogue.symmetric_difference(&drawn).collect();
        assert!(unmatched.is_empty(), "each write tool needs a template in templates.rs: {unmatched:?}");
    }
}
