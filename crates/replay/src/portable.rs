//! What of a logged call means something on the target, before any object is looked for.

use commands::{Site, adapt};
use model::{Change, printable};

use crate::selection::Call;

/// Fits a call that was made on another console to this one. Returns a warning for each part that is left out.
pub(crate) async fn localise(site: &Site, call: &mut Call) -> commands::Result<Vec<String>> {
    let (mut left_out, place) = (Vec::new(), &call.place);
    let warning = |what: String| format!("{place}: {what} belongs to the console that was logged, and is left out.");

    call.record.changes.retain_mut(|change| {
        if change.kind.is_console_wide(&change.key) {
            left_out.push(warning(change.subject()));
            return false;
        }
        let own = change.after.keys().filter(|path| is_consoles_own(change, path)).cloned().collect::<Vec<_>>();
        for path in &own {
            left_out.push(warning(format!("`{}` of {}", printable(path), change.subject())));
            change.before.shift_remove(path);
            change.after.shift_remove(path);
        }
        own.is_empty() || !change.after.is_empty()
    });

    for change in &mut call.record.changes {
        adapt(site, change).await?;
    }
    Ok(left_out)
}

fn is_consoles_own(change: &Change, path: &str) -> bool {
    change.field(path).is_some_and(|field| field.console)
}
