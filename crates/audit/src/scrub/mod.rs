//! Hides secrets: by the name they go under, by their form, and by value wherever else they turn up.

mod carried;
mod names;
mod patterns;
#[cfg(test)]
mod tests;

use std::{borrow::Cow, collections::BTreeSet, fmt, mem, sync::OnceLock};

use aho_corasick::AhoCorasick;
use model::{Change, Identities, Kind, Mac, SCRUBBED, holds_marker, printable, without_query};
use names::is_secret_name;
use serde_json::{Map, Value};

use crate::Record;

/// A shorter secret is hidden only where it is a whole value, or it would shred every address and id.
const SHORTEST_WORD: usize = 4;
/// A shorter secret is hidden only where it is a whole word.
const SHORTEST_FRAGMENT: usize = 8;
/// Up to this many secrets, looking for each costs less than building an automaton.
const FEW_SECRETS: usize = 32;
/// How often JSON may be a string inside other JSON. Each layer can double the text, and deepens the stack.
const MAX_LAYERS: usize = 4;

/// Members of an answer that hold our own words and ids, whatever a passphrase happens to be.
const STRUCTURAL: &[&str] =
    &["outcome", "op", "kind", "result", "step", "denied_by", "audit_id", "plan", "id", "_id", "controller", "site"];

/// The secrets that one call has met.
#[derive(Clone, Default)]
pub struct Scrubber {
    learnt: BTreeSet<String>,
    /// Tells in one pass whether a text holds any of them.
    any_learnt: OnceLock<Option<AhoCorasick>>,
}

impl fmt::Debug for Scrubber {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Scrubber({} values)", self.learnt.len())
    }
}

/// What the names above a value say about it.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Open,
    Secret,
    /// Bare values are secret, but an object's members are judged by their own names.
    KeyList,
    /// Its members are named by people or after arguments, so their names say nothing.
    Dictionary,
    /// Within a settings section, where a `server` is a host. A dynamic DNS entry's may hold its token.
    Settings,
}

impl Standing {
    fn of_member(self, name: &str, value: &Value, own_secret: Option<&str>) -> Self {
        let is_schema = || value.as_object().is_some_and(|members| members.values().all(|v| v.get("type").is_some()));
        match self {
            Self::Secret => Self::Secret,
            Self::Dictionary => Self::Open,
            _ if value.is_boolean() || value.is_null() => Self::Open,
            Self::Settings if name == "server" => Self::Open,
            _ if is_secret_name(name) => {
                if names::is_key_list(name) {
                    Self::KeyList
                } else {
                    Self::Secret
                }
            }
            _ if own_secret == Some(name) => Self::Secret,
            _ if name == "names" || (name == "properties" && is_schema()) => Self::Dictionary,
            Self::Settings => Self::Settings,
            _ => Self::Open,
        }
    }

    /// The standing within an object, which may say that it is about a settings section.
    fn within(self, members: &Map<String, Value>) -> Self {
        let is_section =
            members.get("section").and_then(Value::as_str).is_some_and(|name| Kind::Setting.sections().contains(&name));
        let is_setting = is_section || members.get("kind").is_some_and(|kind| kind == "setting");
        if self == Self::Open && is_setting { Self::Settings } else { self }
    }

    fn of_change(change: &Change) -> Self {
        if change.kind == Kind::Setting { Self::Settings } else { Self::Open }
    }

    fn hides(self) -> bool {
        matches!(self, Self::Secret | Self::KeyList)
    }
}

/// The member that is a secret in an object of this shape, though its name is harmless elsewhere.
fn own_secret(members: &Map<String, Value>) -> Option<&'static str> {
    // A voucher as the controller gives it. The answer that hands out new codes has another shape, and shows them.
    if ["code", "quota", "site_id"].iter().all(|name| members.contains_key(*name)) {
        return Some("code");
    }
    // Some providers take the customer's login as a WAN's DHCP option.
    members.contains_key("optionNumber").then_some("value")
}

/// Clients may send an object as a string.
fn embedded_json(text: &str) -> Option<serde_json::Result<Value>> {
    // A name such as `[IoT]: Guest pass` starts like a list too.
    let inside = text.trim_start().strip_prefix(['{', '['])?;
    let is_json = text.trim_start().starts_with('{')
        || inside.trim_start().starts_with(['{', '[', '"', '\''])
        || text.contains("\":");
    (is_json && text.contains(':')).then(|| serde_json::from_str(text))
}

/// Whether a value holds more layers of JSON in strings than this.
fn exceeds(layers: usize, value: &Value) -> bool {
    match value {
        Value::String(text) => {
            embedded_json(text).and_then(Result::ok).is_some_and(|inner| layers == 0 || exceeds(layers - 1, &inner))
        }
        Value::Array(items) => items.iter().any(|item| exceeds(layers, item)),
        Value::Object(members) => members.values().any(|member| exceeds(layers, member)),
        _ => false,
    }
}

impl Scrubber {
    /// Remembers the values of secret-named members, at any depth.
    pub fn learn(&mut self, value: &Value) {
        self.learn_value(value, Standing::Open);
    }

    /// Remembers the secrets in a change's fields, and what could be one among its carried members.
    pub fn learn_change(&mut self, change: &Change, refs: &Identities) {
        for fields in [&change.before, &change.after, &change.asked] {
            self.learn_members(fields, Standing::of_change(change), (change.kind == Kind::Voucher).then_some("code"));
        }
        // A short suspect may be a plain word or number, which must not vanish from the other fields.
        for (path, value) in change.carried.before.iter().chain(&change.carried.after) {
            carried::visit_suspects(path, &mut value.clone(), refs, &mut |suspect| {
                let is_public =
                    |text: &&str| [&change.before, &change.after].iter().any(|all| all.values().any(|one| one == text));
                if let Some(text) = suspect.as_str().filter(|text| text.len() >= SHORTEST_FRAGMENT && !is_public(text))
                {
                    self.learn_text(text);
                }
            });
        }
    }

    /// Remembers one secret, also as it reads once quoted.
    pub fn learn_text(&mut self, secret: &str) {
        let json = Value::from(secret);
        if secret.trim().is_empty() || holds_marker(&json) {
            return;
        }
        self.any_learnt.take();
        for quoted in [json.to_string(), format!("{secret:?}")] {
            self.learnt.insert(quoted[1..quoted.len() - 1].into());
        }
        self.learnt.extend([secret, secret.trim(), &printable(secret)].map(String::from));
    }

    fn learn_value(&mut self, value: &Value, standing: Standing) {
        match value {
            Value::String(text) => match embedded_json(text) {
                Some(Ok(inner)) if exceeds(MAX_LAYERS - 1, &inner) => self.learn_text(text),
                Some(Ok(inner)) if standing != Standing::Secret => self.learn_value(&inner, standing),
                _ if standing.hides() => self.learn_text(text),
                _ => {}
            },
            Value::Number(number) if standing.hides() => self.learn_text(&number.to_string()),
            Value::Array(items) => items.iter().for_each(|item| self.learn_value(item, standing)),
            Value::Object(members) => self.learn_members(members, standing, own_secret(members)),
            _ => {}
        }
    }

    fn learn_members(&mut self, members: &Map<String, Value>, standing: Standing, own_secret: Option<&str>) {
        let standing = standing.within(members);
        // A login or server may hold a token, but not if it is part of the public host name, which replay needs whole.
        let host = members.get("host_name").and_then(Value::as_str).unwrap_or_default();
        let is_public = |name: &str, value: &Value| {
            matches!(name, "login" | "server") && value.as_str().is_some_and(|text| host.contains(text))
        };
        for (name, value) in members.iter().filter(|(name, value)| !is_public(name, value)) {
            self.learn_value(value, standing.of_member(name, value, own_secret));
        }
        if let Some((_, query)) = members.get("url").and_then(|url| url.as_str()?.split_once('?')) {
            self.learn_text(query);
        }
    }

    /// Hides every secret in an answer. Booleans, nulls and empty strings stay, and so does every array and object.
    pub fn scrub(&self, value: &mut Value) {
        self.scrub_value(value, Standing::Open, STRUCTURAL);
    }

    pub fn scrub_text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match patterns::hide(text) {
            Cow::Borrowed(text) => self.hide_learnt(text),
            Cow::Owned(text) => self.hide_learnt(&text).into_owned().into(),
        }
    }

    fn hide_learnt<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.learnt.contains(text) {
            return Cow::Owned(SCRUBBED.into());
        }
        if self.learnt.len() > FEW_SECRETS {
            let build = || AhoCorasick::new(self.learnt.iter().filter(|secret| secret.len() >= SHORTEST_WORD)).ok();
            if self.any_learnt.get_or_init(build).as_ref().is_some_and(|any| !any.is_match(text)) {
                return text.into();
            }
        }
        let is_word = |start: usize, end: usize| {
            !text[..start].ends_with(char::is_alphanumeric) && !text[end..].starts_with(char::is_alphanumeric)
        };
        let mut found = Vec::new();
        for secret in self.learnt.iter().filter(|secret| secret.len() >= SHORTEST_WORD && text.contains(*secret)) {
            let places = text.match_indices(secret).map(|(start, _)| start..start + secret.len());
            found.extend(places.filter(|at| secret.len() >= SHORTEST_FRAGMENT || is_word(at.start, at.end)));
        }
        found.sort_by_key(|range| range.start);
        patterns::hide_ranges(text, found)
    }

    fn scrub_string(&self, text: &mut String) {
        if let Cow::Owned(hidden) = self.scrub_text(text) {
            *text = hidden;
        }
    }

    fn scrub_value(&self, value: &mut Value, standing: Standing, spared: &[&str]) {
        match value {
            Value::String(text) if text.is_empty() => {}
            Value::String(_) | Value::Number(_) if standing.hides() => *value = SCRUBBED.into(),
            Value::String(text) => {
                self.scrub_embedded(text);
                self.scrub_string(text);
            }
            Value::Number(number) if !self.learnt.is_empty() => {
                let digits = number.to_string();
                if digits.len() >= SHORTEST_WORD && self.learnt.contains(&digits) {
                    *value = SCRUBBED.into();
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.scrub_value(item, standing, spared)),
            Value::Object(members) => self.scrub_members(members, standing, spared),
            _ => {}
        }
    }

    fn scrub_embedded(&self, text: &mut String) {
        match embedded_json(text) {
            Some(Ok(inner)) if exceeds(MAX_LAYERS - 1, &inner) => *text = SCRUBBED.into(),
            Some(Ok(inner)) => {
                let mut hidden = inner.clone();
                self.scrub_value(&mut hidden, Standing::Open, &[]);
                if hidden != inner {
                    *text = hidden.to_string();
                }
            }
            // Broken JSON gives no way to tell where a secret ends.
            Some(Err(_)) if text.split(|c: char| !c.is_alphanumeric() && c != '_').any(is_secret_name) => {
                *text = SCRUBBED.into();
            }
            _ => {}
        }
    }

    fn scrub_members(&self, members: &mut Map<String, Value>, standing: Standing, spared: &[&str]) {
        let (own_secret, standing) = (own_secret(members), standing.within(members));
        if let Some(url) = members.get("url").and_then(|url| without_query(url.as_str()?)) {
            members.insert("url".into(), url.into());
        }
        for (name, value) in members.iter_mut() {
            let standing = standing.of_member(name, value, own_secret);
            if standing.hides() || !value.is_string() || !spared.contains(&name.as_str()) {
                self.scrub_value(value, standing, spared);
            }
        }
    }

    /// Hides a secret that was typed where an argument's name belongs.
    fn scrub_argument_names(&self, arguments: &mut Map<String, Value>) {
        // A passphrase may well be `password` or `passphrase`, and the argument of that name must survive it.
        let is_secret = |name: &String| name.len() >= SHORTEST_FRAGMENT && self.learnt.contains(name);
        let is_misplaced =
            |name: &String| is_secret(name) && !name.bytes().all(|b| b.is_ascii_lowercase() || b == b'_');
        if arguments.keys().any(is_misplaced) {
            let rename = |(name, value)| (if is_misplaced(&name) { SCRUBBED.into() } else { name }, value);
            *arguments = mem::take(arguments).into_iter().map(rename).collect();
        }
        arguments.values_mut().filter_map(Value::as_object_mut).for_each(|inner| self.scrub_argument_names(inner));
    }

    /// Scrubs the members of a record that hold other people's text, with the record's own secrets learnt too.
    pub(crate) fn scrub_record(&self, record: &mut Record) {
        let mut all = self.clone();
        all.learn(&record.args);
        record.changes.iter().for_each(|change| all.learn_change(change, &record.refs));
        let scrub_key = |key: &mut String| {
            if key.parse::<Mac>().is_err() {
                all.scrub_string(key);
            }
        };
        all.scrub_value(&mut record.args, Standing::Open, &[]);
        record.args.as_object_mut().into_iter().for_each(|arguments| all.scrub_argument_names(arguments));
        record.error.iter_mut().chain(&mut record.reason).for_each(|text| all.scrub_string(text));
        for change in &mut record.changes {
            scrub_key(&mut change.key);
            change.name.iter_mut().for_each(|name| all.scrub_string(name));
            for (path, value) in change.carried.before.iter_mut().chain(&mut change.carried.after) {
                carried::visit_suspects(path, value, &record.refs, &mut |suspect| *suspect = SCRUBBED.into());
                all.scrub_value(value, Standing::Open, &[]);
            }
            let standing = Standing::of_change(change);
            for fields in
                [&mut change.before, &mut change.after, &mut change.asked].into_iter().chain(&mut change.context)
            {
                all.scrub_members(fields, standing, &[]);
            }
        }
        record.pins.iter_mut().for_each(|pin| scrub_key(&mut pin.name));
        for identity in record.refs.values_mut() {
            scrub_key(&mut identity.key);
            all.scrub_members(&mut identity.within, Standing::Open, &[]);
        }
    }
}
