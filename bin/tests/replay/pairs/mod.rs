//! Two calls that bear on each other, checked against a console that simply receives them. Undo may refuse,
//! but must not end anywhere else.
//!
//! `PAIRS_EVERY=1 cargo test pairs` tries every pair.

mod topics;

use serde_json::{Value, json};
use simulator::Simulator;

use self::topics::{Call, topics};
use super::interleaved::home_of;
use crate::{
    drafts::assistant,
    support::{Client, confirmed, console, differences},
};

#[derive(Clone, Debug, PartialEq)]
enum Verdict {
    /// The tools do not take these calls in the first place.
    Void,
    Right,
    Refused,
    Wrong(Vec<String>),
}

fn applies(client: &Client, (tool, arguments): &Call) -> Option<Value> {
    Some(client.call(tool, confirmed(arguments.clone()))).filter(|answer| answer["success"] == true)
}

/// Compares a console with one that receives these calls.
fn judge(found: &Simulator, is_refused: bool, calls: &[&Call]) -> Verdict {
    if is_refused {
        // Whether an object that is in use may be deleted is left to the controller.
        let sent = found.writes().into_iter().find(|write| write.method != "DELETE");
        return sent.map_or(Verdict::Refused, |write| Verdict::Wrong(vec![format!("refused, yet sent {write:?}")]));
    }
    let wanted = console();
    let client = home_of(&wanted).serve();
    if !calls.iter().all(|call| applies(&client, call).is_some()) {
        return Verdict::Wrong(vec!["did what the tools refuse".into()]);
    }
    let faults = differences(&wanted.portable_configuration(), &found.portable_configuration());
    if faults.is_empty() { Verdict::Right } else { Verdict::Wrong(faults) }
}

fn applying_both_previews(first: &Call, second: &Call) -> Verdict {
    let console = console();
    let home = home_of(&console);
    let client = assistant(&home);
    if [first, second].iter().any(|(tool, arguments)| client.call(tool, arguments.clone())["success"] != true) {
        return Verdict::Void;
    }

    let apply = || home.replay(&["--session", "last", "--apply"]);
    let output = apply();
    if output.status != 0 {
        return Verdict::Wrong(vec![output.text()]);
    }
    let verdict = judge(&console, false, &[first, second]);

    console.clear_requests();
    apply();
    console.writes().first().map_or(verdict, |write| Verdict::Wrong(vec![format!("a second run sent {write:?}")]))
}

fn undoing_the_first(first: &Call, second: &Call) -> Verdict {
    let undone = |by_tool: bool| {
        let console = console();
        let home = home_of(&console);
        let client = home.serve();
        let changes = |call| applies(&client, call).filter(|answer| answer["data"]["outcome"] == "applied");
        let id = changes(first)?["data"]["audit_id"].as_str()?.to_owned();
        changes(second)?;
        console.clear_requests();
        let is_refused = match by_tool {
            true => applies(&client, &("undo", json!({"audit_id": id}))).is_none(),
            false => home.replay(&["undo", "--only", &id, "--apply"]).status != 0,
        };
        let needs_first = first.1["name"].as_str().is_some_and(|name| second.1["ports"].to_string().contains(name));
        (!needs_first).then(|| judge(&console, is_refused, &[second]))
    };
    match [true, false].map(|by_tool| undone(by_tool).unwrap_or(Verdict::Void)) {
        [by_tool, by_replay] if by_tool == by_replay => by_tool,
        // Replay follows each network of a zone, where the tool compares the whole list.
        [Verdict::Refused, Verdict::Right] if first.0 == "update_firewall_zone" => Verdict::Right,
        both => Verdict::Wrong(vec![format!("the tool and replay disagree: {both:?}")]),
    }
}

fn check_pairs(try_pair: fn(&Call, &Call) -> Verdict) {
    let (topics, every) = (topics(), std::env::var("PAIRS_EVERY").map_or(41, |every| every.parse().unwrap()));
    let pairs = topics.iter().flat_map(|calls| calls.iter().flat_map(move |a| calls.iter().map(move |b| (a, b))));
    let (mut right, mut refused, mut faults) = (0, 0, String::new());
    for (first, second) in pairs.filter(|(a, b)| a != b).step_by(every) {
        match try_pair(first, second) {
            Verdict::Void => {}
            Verdict::Right => right += 1,
            Verdict::Refused => refused += 1,
            Verdict::Wrong(how) => faults += &format!("{} {}, then {}: {how:?}\n", first.0, first.1, second.1),
        }
    }
    println!("{right} right, {refused} refused");
    assert!(faults.is_empty() && right > refused, "\n{faults}");
}

/// Tries the first pair of one topic whose calls hold these texts.
fn check_named(try_pair: fn(&Call, &Call) -> Verdict, verdict: &Verdict, pairs: &[[&str; 2]]) {
    let topics = topics();
    for texts in pairs {
        let within = |calls: &Vec<Call>| {
            let holding =
                |text: &str| calls.iter().find(|(_, arguments)| arguments.to_string().contains(text)).cloned();
            holding(texts[0]).zip(holding(texts[1]))
        };
        let (first, second) = topics.iter().find_map(within).unwrap_or_else(|| panic!("no topic holds {texts:?}"));
        assert_eq!(try_pair(&first, &second), *verdict, "{first:?}, then {second:?}");
    }
}

#[test]
fn two_previews_apply_as_the_two_calls_would() {
    check_pairs(applying_both_previews);
}

#[test]
fn undoing_the_earlier_call_leaves_what_the_later_one_alone_would() {
    check_pairs(undoing_the_first);
}

#[test]
fn an_undo_does_not_restore_half_of_a_choice_that_a_later_call_made() {
    let pairs = [
        [r#""wpa2""#, r#""wpa3""#],
        ["destination.ips", "destination.network_ids"],
        ["BLOCK", "icmp"],
        ["native_network", "tagged_networks"],
    ];
    check_named(undoing_the_first, &Verdict::Refused, &pairs);
}
