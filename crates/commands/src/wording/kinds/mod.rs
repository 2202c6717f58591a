//! Words that are particular to a kind. Fields that get none here are described plainly.

mod client;
mod device;
mod firewall;

use model::{Kind, Op};

use super::fields::Describer;

/// A flag whose change has words of its own.
struct Flag {
    /// None is any kind.
    kind: Option<Kind>,
    path: &'static str,
    on: &'static str,
    off: &'static str,
}

const FLAGS: &[Flag] = &[
    Flag { kind: None, path: "enabled", on: "enable it", off: "disable it" },
    Flag { kind: Some(Kind::Device), path: "disabled", on: "disable it", off: "enable it" },
    Flag { kind: Some(Kind::Device), path: "locating", on: "flash its LED", off: "stop flashing its LED" },
    Flag { kind: Some(Kind::Client), path: "blocked", on: "block it", off: "unblock it" },
    Flag { kind: Some(Kind::Camera), path: "privacyMode", on: "turn on privacy mode", off: "turn off privacy mode" },
];

pub(super) fn describe(describer: &mut Describer) {
    let change = describer.change;
    if change.op == Op::Update {
        for flag in FLAGS.iter().filter(|flag| flag.kind.is_none_or(|kind| kind == change.kind)) {
            if let Some(is_on) = change.after.get(flag.path).and_then(|value| value.as_bool()) {
                describer.say(&[flag.path], if is_on { flag.on } else { flag.off }.into());
            }
        }
    }

    match (change.kind, change.op) {
        (Kind::Device, Op::Update) => device::describe_elements(describer),
        (Kind::Device, Op::Action) => device::describe_action(describer),
        (Kind::Client, Op::Create | Op::Update) => client::describe_fixed_address(describer),
        (Kind::FirewallZone, Op::Create | Op::Update) => firewall::describe_moves(describer),
        (Kind::FirewallPolicyOrder, Op::Update) => firewall::describe_order(describer),
        _ => {}
    }
}

/// What goes between the values that tell objects of one name apart.
pub(super) fn separator(kind: Kind) -> &'static str {
    if kind == Kind::FirewallPolicy { " → " } else { " " }
}
