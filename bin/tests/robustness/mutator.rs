//! Spoils JSON a little at a time. It never moves a value under another name, so a secret stays known as one.

use fastrand::Rng;
use serde_json::{Value, json};

#[rustfmt::skip]
const TEXTS: &[&str] = &[
    "", " ", "0", "-1", "1e999", "true", "null", "{", "[]", "{\"a\":", "any", "auto", "all", "off", "é", "İß", "😀😀😀", "\u{0}",
    "\u{1b}[2J", "\r\n", "\u{202e}", ".", "..", "../x", "/", "a/b?c#d", "%", "a.b", "a[0]", "a[", "[0].a", "*", ",", "-",
    "0.0.0.0/0", "0.0.0.0", "255.255.255.255", "255.255.255.255/32", "10.0.0.0/31", "10.0.0.1/33", "10.0.10.1/24",
    "10.0.0.9-10.0.0.1", "::/0", "::1", "0-0", "65535-1", "1-65535", "65536", "80,,443", "24:00", "23:59", "9999-12-31",
    "0000-01-01T00:00:00Z", "+262142-12-31T23:59:59Z", "9999years", "1ns", "now", "ff:ff:ff:ff:ff:ff", "02:00:00:00:00:01",
    "02:00:00:01:00:02", "<dry-run-network-id>", "<scrubbed>", "Default", "Servers", "Internal", "Core Switch", "Home",
    "create", "update", "delete", "action", "device", "network", "wlan", "firewall_policy", "intent", "applied", "partial",
];
const INTEGERS: &[i64] = &[
    0,
    1,
    -1,
    2,
    255,
    256,
    4095,
    65535,
    65536,
    1 << 31,
    (1 << 32) - 1,
    1 << 53,
    253_402_300_800_000,
    i64::MAX,
    i64::MIN,
];

pub struct Mutator(pub Rng);

impl Mutator {
    pub fn new(seed: u64) -> Self {
        Self(Rng::with_seed(seed))
    }

    pub fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.0.usize(..choices.len())]
    }

    pub fn text(&mut self) -> Value {
        let text = *self.pick(TEXTS);
        text.repeat(if self.0.u8(..20) == 0 { 300 } else { 1 }).into()
    }

    pub fn number(&mut self) -> Value {
        match self.0.u8(..8) {
            0 => self.pick(&[json!(u64::MAX), json!(1e308), json!(-1e308), json!(0.5), json!(-0.0)]).clone(),
            _ => (*self.pick(INTEGERS)).into(),
        }
    }

    pub fn anything(&mut self) -> Value {
        match self.0.u8(..12) {
            0..4 => self.text(),
            4..7 => self.number(),
            7 => self.0.bool().into(),
            8 => json!([self.anything()]),
            9 => json!({*self.pick(TEXTS): self.anything()}),
            _ => self.pick(&[json!(null), json!([]), json!({})]).clone(),
        }
    }

    /// A value that has the schema's shape and little else in its favour.
    pub fn fitting(&mut self, schema: &Value) -> Value {
        match (schema["enum"].as_array(), schema["type"].as_str()) {
            (Some(choices), _) => self.pick(choices).clone(),
            (_, Some("string")) => self.text(),
            (_, Some("boolean")) => self.0.bool().into(),
            (_, Some("integer" | "number")) => self.number(),
            (_, Some("array")) => (0..self.0.u8(1..3)).map(|_| self.fitting(&schema["items"])).collect(),
            (_, Some("object")) => {
                let chosen: Vec<_> =
                    schema["properties"].as_object().into_iter().flatten().filter(|_| self.0.bool()).collect();
                let members = chosen.into_iter().map(|(name, one)| (name.clone(), self.fitting(one)));
                Value::Object(members.collect())
            }
            _ => self.anything(),
        }
    }

    /// Spoils about one in `odds` of the values within this one.
    pub fn spoil_within(&mut self, value: &mut Value, odds: u32) {
        let mut visit = |child: &mut Value| {
            self.spoil_within(child, odds);
            // Spoiling a container undoes the work inside it, so that is rarer.
            match self.0.u32(..if child.is_array() || child.is_object() { odds * 3 } else { odds }) {
                0 if self.0.u8(..6) == 0 => return false,
                0 => *child = self.spoilt(child.take()),
                _ => {}
            }
            true
        };
        match value {
            Value::Array(items) => items.retain_mut(visit),
            Value::Object(members) => members.retain(|_, member| visit(member)),
            _ => {}
        }
    }

    fn spoilt(&mut self, value: Value) -> Value {
        match (self.0.u8(..12), value) {
            (0, value) => value.to_string().into(),
            (1, value) => json!([value]),
            (2, Value::String(text)) => (text + *self.pick(TEXTS)).into(),
            (3, Value::String(text)) => self.cut(text).into(),
            (3, value) => self.cut(value.to_string()).into(),
            (4..10, Value::String(_)) => self.text(),
            (4..10, Value::Number(_)) => self.number(),
            (4..10, Value::Bool(flag)) => (!flag).into(),
            (4..10, Value::Array(items)) if !items.is_empty() => {
                (0..self.0.usize(..items.len() + 3)).map(|_| self.pick(&items).clone()).collect()
            }
            _ => self.anything(),
        }
    }

    pub fn cut(&mut self, mut text: String) -> String {
        text.truncate(text.floor_char_boundary(self.0.usize(..=text.len())));
        text
    }
}
