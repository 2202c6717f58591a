//! Two previews of one object are each planned without the other. Mostly the last value of each field is what was meant.

use model::{Change, Kind, holds_marker, split_keyed};

use super::cameras::PRIVACY;
use crate::tools::wlans::KEYS;

/// Whether merging a previewed update with a later one would give what neither of them showed.
pub fn cannot_merge(earlier: &Change, later: &Change) -> bool {
    let differs = |path: &str| earlier.after.get(path) != later.after.get(path);
    let sets = |path: &str| [earlier, later].map(|change| change.after.contains_key(path));
    match later.kind {
        // Adding or removing one key states the whole list, and scrubbed lists that look alike need not be.
        Kind::Wlan => sets(KEYS) == [true; 2] && (differs(KEYS) || later.after.get(KEYS).is_some_and(holds_marker)),
        // Privacy mode remembers the values that it takes over.
        Kind::Camera => {
            let is_linked = |path: &String| {
                path == PRIVACY || Kind::Camera.rests_on(path).contains(&PRIVACY)
            };
            differs(PRIVACY) && [earlier, later].iter().all(|change| change.after.keys().any(is_linked))
        }
        // Disabling a port takes several fields, which a preview that finds it enabled does not set again.
        Kind::Device => earlier.after.iter().filter(|(_, value)| **value == "disabled").any(|(path, _)| {
            let Some((_, port, "forward")) = split_keyed(path) else { return false };
            let uses_port = |other: &String| {
                matches!(split_keyed(other), Some((_, key, "forward" | "native_networkconf_id" | "portconf_id")) if key == port)
            };
            differs(path) && later.after.keys().any(uses_port)
        }),
        _ => false,
    }
}
