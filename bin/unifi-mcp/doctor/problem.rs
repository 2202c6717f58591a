//! An error as a report gives it. Errors quote hosts, names and values, so only our own fixed words are passed on.

use super::{Report, discretion::Discretion};

/// Words of an error that is no fault, and what to say of it.
const NOT_SERVED: &[(&str, &str)] = &[
    ("this version does not offer the feature", "not served by this version"),
    ("answered InvalidObject", "not served by this version"),
    ("web page (HTTP 404)", "not served by this version"),
    ("has no Protect", "not served by a standalone controller"),
    ("needs the official API", "needs an API key"),
    ("needs Protect's official API", "needs an API key"),
    ("needs Protect's private API", "needs a password login"),
    ("this site uses the zone-based firewall", "belongs to the legacy firewall"),
    ("this site uses legacy firewall rules", "belongs to the zone-based firewall"),
];

/// Faults after which no request to that application can succeed.
const NO_WAY_IN: &[(&str, &str)] = &[
    ("cannot reach ", "the controller cannot be reached"),
    ("the certificate of ", "the certificate is not trusted"),
    ("X.509 version 1", "the certificate is obsolete"),
    ("cannot set up TLS", "TLS cannot be set up"),
    ("refused the user name or password", "the login was refused"),
    ("multi-factor authentication", "the account needs a second factor"),
    ("refusing logins", "there were too many logins"),
    ("has its own token", "there is no Access token"),
];

const OTHER_FAULTS: &[(&str, &str)] = &[
    ("did not answer within", "no answer came in time"),
    ("the connection ended", "the connection ended before the answer"),
    ("answer is larger than", "the answer is too large"),
    ("answered with a web page", "the answer is a web page"),
    ("answered with a redirect", "the answer is a redirect"),
    ("answer is malformed", "the answer is malformed"),
    ("holds something that is not", "the list holds something else than objects"),
    ("stored other values than asked", "the controller stored other values than asked"),
    ("acknowledged it, but", "the controller acknowledged it, but did not do it"),
    ("No call runs without its record", "the audit log cannot be written"),
];

fn look_up(table: &[(&str, &'static str)], error: &str) -> Option<&'static str> {
    table.iter().find(|(words, _)| error.contains(words)).map(|(_, said)| *said)
}

pub fn bars_the_way(error: &str) -> bool {
    look_up(NO_WAY_IN, error).is_some()
}

pub fn describe(error: &str, discretion: &Discretion) -> String {
    let status = error.split_once("HTTP ").and_then(|(_, rest)| rest.get(..3)?.parse::<u16>().ok());
    let status = status.map_or_default(|status| format!(" (HTTP {status})"));
    if let Some(said) = look_up(NO_WAY_IN, error).or_else(|| look_up(OTHER_FAULTS, error)) {
        return format!("{said}{status}");
    }

    let Some((_, answer)) = error.split_once("the controller answered ") else {
        return "unifi-mcp could not go on with what the controller holds".into();
    };
    let code = answer.split([':', '(']).next().and_then(|code| code.split(". ").next()).unwrap_or_default().trim();
    if code.starts_with("HTTP ") {
        return format!("refused{status}");
    }
    format!("refused with {}{status}", discretion.code(code))
}

impl Report {
    /// A read that did not succeed, which is a failure unless this controller just lacks the feature.
    pub(super) fn problem(&mut self, name: &str, error: &str, discretion: &Discretion) {
        match look_up(NOT_SERVED, error) {
            Some(reason) => self.skip(name, reason),
            None => self.fail(name, describe(error, discretion)),
        }
    }
}
