//! The log holds no secrets, and tools refuse a redaction marker. So a logged preview is planned with stand-ins.

use audit::Record;
use model::holds_marker;
use serde_json::Value;

use super::Preview;
use crate::Result;

/// Takes a missing secret's place while planning. It is sent only to a simulator that replay itself started.
pub const STAND_IN: &str = "stand-in-for-a-secret";
/// The same where only digits will do, as for a PIN.
const DIGITS: &str = "7305";

/// Whether this text is certainly no real secret.
pub(crate) fn is_stand_in(text: &str) -> bool {
    text.starts_with(STAND_IN)
}

impl Preview {
    /// A logged preview with a different stand-in for each secret, unless `known` gives the secret for that stand-in.
    ///
    /// `issued` holds the stand-ins so far, and takes the new ones. The same records give the same stand-ins.
    pub fn with_stand_ins(
        record: &Record,
        is_abroad: bool,
        issued: &mut Vec<String>,
        known: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self> {
        let first = issued.len();
        let mut attempt = |spell: fn(usize) -> String, known: &dyn Fn(&str) -> Option<String>| {
            issued.truncate(first);
            let mut filled = record.clone();
            let values = filled.changes.iter_mut().flat_map(|change| change.after.values_mut());
            let asked: Vec<_> = if record.source.is_some() { values.collect() } else { vec![&mut filled.args] };
            for value in asked {
                fill(value, &mut || {
                    let stand_in = spell(issued.len());
                    issued.push(stand_in.clone());
                    known(&stand_in).unwrap_or(stand_in)
                });
            }
            Self::from_record(&filled, is_abroad)
        };

        let (in_words, in_digits) = (|count| format!("{STAND_IN}-{count}"), |count| format!("{DIGITS}{count:04}"));
        let wants_digits = attempt(in_words, &|_| None).is_err() && attempt(in_digits, &|_| None).is_ok();
        attempt(if wants_digits { in_digits } else { in_words }, known)
    }
}

fn fill(value: &mut Value, next: &mut dyn FnMut() -> String) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| fill(item, next)),
        Value::Object(members) => members.values_mut().for_each(|member| fill(member, next)),
        scrubbed if holds_marker(scrubbed) => *scrubbed = next().into(),
        _ => {}
    }
}
