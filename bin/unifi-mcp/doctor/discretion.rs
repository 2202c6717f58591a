//! What a report may repeat of a controller's text, so that it is safe to paste in public.
//!
//! Values are never repeated, but for versions and model codes. Members' names and error codes are, and a controller
//! could build those from a person's data. So one is shown only if it is shaped like a programmer's name, and shares
//! nothing with the values that the console holds.

use std::{collections::HashSet, net::IpAddr, sync::LazyLock};

use commands::Site;
use model::{Field, Kind, Mac, Ty, texts_in};
use serde_json::Value;

use super::target::Target;

pub const WITHHELD: &str = "(withheld)";

const LONGEST_NAME: usize = 64;
/// Shorter words turn up in names by chance.
const SHORTEST_WORD: usize = 3;
/// A text of this length is looked for even inside a word.
const SHORTEST_INFIX: usize = 6;

/// The names and choices in our own tables, and their words. They say nothing about anyone.
static VOCABULARY: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let mut known = HashSet::new();
    let mut pending: Vec<&Field> = Kind::ALL.iter().flat_map(|kind| kind.fields()).collect();
    while let Some(field) = pending.pop() {
        pending.extend(field.ty.members());
        let choices = if let Ty::Choice(choices) = field.ty { choices } else { &[] };
        for name in field.name.split('.').chain(choices.iter().copied()) {
            known.insert(words(name).concat());
            known.extend(words(name));
        }
    }
    known
});

/// The texts that a console holds and their words, in lower case and without punctuation.
#[derive(Default)]
pub struct Discretion(HashSet<String>);

impl Discretion {
    /// Reads every list of the modules that are on. `site` keeps them, so they are not read twice.
    pub async fn about(target: &Target, site: &Site) -> Self {
        let mut discretion = Self::default();
        let settings = &target.settings;
        for endpoint in [&settings.network].into_iter().chain(&settings.protect).chain(&settings.access) {
            discretion.learn_text(endpoint.url.hostname());
            discretion.learn_text(endpoint.credential.secret().expose());
            if let controller::Credential::Password { username, .. } = &endpoint.credential {
                discretion.learn_text(username);
            }
        }
        for name in [&target.controller, target.site_name(), &site.slug] {
            discretion.learn_text(name);
        }

        let mut modules = target.engine.settings().modules.clone();
        for &kind in Kind::ALL {
            if !modules.contains(&kind.spec().module) {
                continue;
            }
            match site.all(kind).await {
                Ok(objects) => objects.iter().for_each(|object| discretion.learn(object.raw())),
                Err(error) if super::problem::bars_the_way(&error.to_string()) => {
                    modules.retain(|module| *module != kind.spec().module);
                }
                Err(_) => {}
            }
        }
        discretion
    }

    pub fn learn(&mut self, value: &Value) {
        texts_in(value).into_iter().for_each(|text| self.learn_text(text));
    }

    fn learn_text(&mut self, text: &str) {
        let mut parts = words(text);
        parts.push(parts.concat());
        self.0.extend(parts.into_iter().filter(|part| part.len() >= SHORTEST_WORD && !VOCABULARY.contains(part)));
    }

    /// A member's name, or [`WITHHELD`].
    pub fn member<'a>(&self, name: &'a str) -> &'a str {
        if name.starts_with(char::is_uppercase) { WITHHELD } else { self.code(name) }
    }

    /// A controller's code for an error, or [`WITHHELD`].
    pub fn code<'a>(&self, code: &'a str) -> &'a str {
        if is_identifier(code) && !self.is_private(code) { code } else { WITHHELD }
    }

    fn is_private(&self, name: &str) -> bool {
        let words = words(name);
        let has_private_words =
            (1..=words.len()).any(|count| words.windows(count).any(|run| self.0.contains(&run.concat())));

        let joined = words.concat();
        let mut infixes = (SHORTEST_INFIX..=joined.len()).flat_map(|length| joined.as_bytes().windows(length));
        has_private_words || infixes.any(|infix| self.0.contains(&*String::from_utf8_lossy(infix)))
    }
}

/// `dhcpd_dns1` and `DhcpdDns1` both give `dhcpd`, `dns` and `1`.
fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut last = ' ';
    for next in text.chars() {
        if (last.is_lowercase() && next.is_uppercase()) || last.is_numeric() != next.is_numeric() {
            spaced.push(' ');
        }
        spaced.push(if next.is_alphanumeric() { next } else { ' ' });
        last = next;
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

/// Whether text is words and a small number or two, and so no address, id or generated key.
fn is_identifier(text: &str) -> bool {
    let is_plain = text.len() <= LONGEST_NAME
        && text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && text.chars().all(|one| one.is_ascii_alphanumeric() || matches!(one, '_' | '-'));

    let words = words(text);
    let numbers = words.iter().filter(|word| word.starts_with(char::is_numeric)).count();
    let scraps = words.iter().filter(|word| word.len() <= 2).count();
    let digits = text.chars().filter(char::is_ascii_digit).count();
    let is_hex = |run: &[u8]| run.iter().all(u8::is_ascii_hexdigit);

    is_plain
        && numbers <= 2
        && scraps <= 4
        && digits <= 4
        && words.iter().all(|word| word.len() <= 16)
        && !words.concat().as_bytes().windows(12).any(is_hex)
}

/// A version such as `10.5.67`, or [`WITHHELD`].
pub fn version(value: &Value) -> &str {
    let Some(text) = value.as_str() else { return "unknown" };

    // A suffix, as in `4.3.6+a1b2c3`, is free text.
    let number = text.split(['-', '+']).next().unwrap_or(text);
    let is_part = |part: &str| (1..=7).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_version = (2..=5).contains(&number.split('.').count()) && number.split('.').all(is_part);
    if is_version && number.parse::<IpAddr>().is_err() { number } else { WITHHELD }
}

/// A model code such as `US16P150`, or [`WITHHELD`].
pub fn model_code(value: &Value) -> &str {
    let Some(text) = value.as_str() else { return "unknown" };

    let is_code = text.len() <= 16
        && text.starts_with(|first: char| first.is_ascii_uppercase())
        && text.chars().all(|one| one.is_ascii_uppercase() || one.is_ascii_digit() || one == '-');
    if is_code && text.parse::<Mac>().is_err() { text } else { WITHHELD }
}
