//! Two previews of one object are each planned without the other. Mostly the last value of each field is what was meant.

use model::{Change, Kind, Ty, holds_marker, split_keyed};
use serde_json::Value;

use super::cameras::PRIVACY;
use crate::tools::{ports::disabled, wlans::KEYS};

const NATIVE: &str = "native_networkconf_id";
const LOCK: &str = "port_security_enabled";
const EXCLUDED: &str = "excluded_networkconf_ids";

/// Whether merging a previewed update with a later one would give what neither of them showed.
pub fn cannot_merge(earlier: &Change, later: &Change) -> bool {
    let differs = |path: &str| earlier.after.get(path) != later.after.get(path);
    let sets = |path: &str| [earlier, later].map(|change| change.after.contains_key(path));
    // A switch goes off with the last value that it enables, and the later call did not see that another is coming.
    let is_coming = |path: &String| earlier.after.get(path).is_some_and(|value| !value.is_null()) && !sets(path)[1];
    let cuts_off = |(path, value): (&String, &Value)| {
        let is_off = later.kind.field(path).is_some_and(|field| matches!(field.ty, Ty::Bool)) && *value != true;
        is_off && later.kind.rests_on(path).iter().any(is_coming)
    };
    match later.kind {
        _ if later.after.iter().any(cuts_off) => true,
        // Adding or removing one key states the whole list, and scrubbed lists that look alike need not be.
        Kind::Wlan => sets(KEYS) == [true; 2] && (differs(KEYS) || later.after.get(KEYS).is_some_and(holds_marker)),
        // Privacy mode remembers the values that it takes over.
        Kind::Camera => {
            let is_linked =
                |path: &String| path == PRIVACY || Kind::Camera.rests_on(path).iter().any(|one| one == PRIVACY);
            differs(PRIVACY) && [earlier, later].iter().all(|change| change.after.keys().any(is_linked))
        }
        // Replies follow the action only when that changes.
        Kind::FirewallPolicy => {
            sets("action") == [true; 2] && differs("action") && sets("create_allow_respond") == [true, false]
        }
        Kind::Device => earlier.after.iter().any(|(path, value)| {
            let Some((array, port, member)) = split_keyed(path) else { return false };
            let of_port = |member: &str| format!("{array}[{port}].{member}");
            let later_sets = |member: &str| later.after.contains_key(&of_port(member));
            let later_excludes = later.after.get(&of_port(EXCLUDED)).is_some_and(|list| !list.is_null());
            match member {
                // Disabling a port takes several fields, which a preview that finds it enabled does not set again.
                "forward" if value == "disabled" => {
                    !later_sets(LOCK) && ["forward", NATIVE, "portconf_id"].into_iter().any(later_sets)
                }
                // The networks that are left untagged depend on which is native.
                NATIVE => later_excludes && !later_sets(NATIVE),
                EXCLUDED => !value.is_null() && later_sets(NATIVE) && !later_sets("tagged_vlan_mgmt"),
                _ => false,
            }
        }),
        _ => false,
    }
}

/// Whether a later call takes back a previewed field without naming it, as enabling a port does all that disables it.
pub fn is_retracted(earlier: &Change, path: &str, asked: &[String]) -> bool {
    let Some((array, port, member)) = split_keyed(path) else { return false };
    let of_port = |member: &str| format!("{array}[{port}].{member}");
    let disables = earlier.after.get(&of_port("forward")).is_some_and(|forward| forward == "disabled");
    disables && asked.contains(&of_port(LOCK)) && disabled().iter().any(|(name, _)| *name == member)
}
