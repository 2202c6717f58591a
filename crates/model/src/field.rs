//! One modelled field: where it sits in the controller's JSON and what rules it follows.

use serde_json::{Map, Value};

use crate::Ty;

/// The most characters of a secret, and of text that may run over several lines.
const LONGEST_LINE: i64 = 1024;
const LONGEST_DOCUMENT: i64 = 65_536;

/// A boolean that is set by a pair of manager commands instead of a PUT.
#[derive(Clone, Copy, Debug)]
pub struct Switch {
    pub manager: &'static str,
    pub on: &'static str,
    pub off: &'static str,
}

/// Protect has two APIs, each opened by one sort of credential, and some things are in only one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    Password,
    ApiKey,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// The name in changes and answers; dots step into objects.
    pub name: &'static str,
    /// Where the controller keeps it, when that is not `name`.
    pub source: &'static str,
    pub ty: Ty,
    pub about: &'static str,
    pub writable: bool,
    /// Needed on create, and never cleared.
    pub required: bool,
    /// Narrows what a rule matches, so an empty value would widen the rule.
    pub selector: bool,
    /// Named in a tool's schema, and shown by `get` even while it is unset.
    pub common: bool,
    /// Shown in lists.
    pub brief: bool,
    /// The controller may derive another value, so a read-back does not judge it.
    pub derived: bool,
    /// The switch, such as `setting_preference`, under whose `auto` the controller stores its own value here.
    pub auto: Option<&'static str>,
    /// It counts only while this other field has one of these values. Otherwise it holds a leftover or a live value.
    pub when: Option<(&'static str, &'static [&'static str])>,
    /// A state that is not configuration, as a flashing LED is. Snapshots leave it out.
    pub passing: bool,
    /// It belongs to one console, so it is never exported or replayed on another.
    pub console: bool,
    /// It usually follows from other fields, so schemas do not offer it.
    pub implied: bool,
    /// A secret of which a read shows only whether there is one.
    pub hashed: bool,
    /// The controller refuses `""` here, so once set it can only be replaced.
    pub lasting: bool,
    /// `""` is a value of its own here, and means something else than unset.
    pub keeps_blank: bool,
    /// For a member of an override: the live table that tells its value while nothing overrides it.
    pub live_table: Option<&'static str>,
    /// The fields that decide what this one does. Once one of them has changed, an earlier value is no longer safe.
    pub rests_on: &'static [&'static str],
    pub needs: Option<Needs>,
    /// Written by a request of its own, to this path under the object's.
    pub own_route: Option<&'static str>,
    /// The settings section that has this field; empty for other kinds.
    pub section: &'static str,
    pub switch: Option<Switch>,
    /// Its text may run over several lines.
    pub lines: bool,
    /// Characters that its text must not hold.
    pub forbidden: &'static str,
    /// The fewest and the most characters of its text.
    pub length: Option<(i64, i64)>,
    /// What the controller does when the field is absent. This and the next three are JSON or bare text.
    pub(crate) absent: Option<&'static str>,
    /// The same where no source confirms it. A flag with neither is likely false.
    pub(crate) likely: Option<&'static str>,
    /// What a create sends unless told otherwise.
    pub(crate) initial: Option<&'static str>,
    /// What the controller stores under `auto`, if it does not just unset the field.
    pub(crate) stock: Option<&'static str>,
}

impl Field {
    pub const fn new(name: &'static str, ty: Ty) -> Self {
        Self {
            name,
            source: name,
            ty,
            about: "",
            writable: true,
            required: false,
            selector: false,
            brief: false,
            derived: false,
            common: false,
            auto: None,
            when: None,
            passing: false,
            console: false,
            implied: false,
            hashed: false,
            lasting: false,
            keeps_blank: false,
            live_table: None,
            rests_on: &[],
            needs: None,
            own_route: None,
            section: "",
            lines: false,
            forbidden: "",
            length: None,
            likely: None,
            stock: None,
            switch: None,
            absent: None,
            initial: None,
        }
    }

    pub const fn text(name: &'static str) -> Self {
        Self::new(name, Ty::Text(1024))
    }

    pub const fn flag(name: &'static str) -> Self {
        Self::new(name, Ty::Bool)
    }

    pub const fn int(name: &'static str) -> Self {
        Self::new(name, Ty::Int(0, i64::MAX))
    }

    pub const fn number(name: &'static str) -> Self {
        Self::new(name, Ty::Number)
    }

    pub const fn choice(name: &'static str, choices: &'static [&'static str]) -> Self {
        Self::new(name, Ty::Choice(choices))
    }

    pub const fn required(mut self) -> Self {
        self.required = true;
        self
    }

    pub const fn needs_password(mut self) -> Self {
        self.needs = Some(Needs::Password);
        self
    }

    pub const fn from(mut self, source: &'static str) -> Self {
        self.source = source;
        self
    }

    pub const fn about(mut self, about: &'static str) -> Self {
        self.about = about;
        self
    }

    /// What a create sends unless told otherwise, as JSON or bare text.
    pub const fn initially(mut self, value: &'static str) -> Self {
        self.initial = Some(value);
        self
    }

    pub fn initial(&self) -> Option<Value> {
        self.initial.map(literal)
    }

    /// The value that has the effect of leaving the field unset, if there is one.
    pub fn clearing(&self) -> Option<Value> {
        if self.lasting {
            return None;
        }
        self.absent.or(self.likely).map(literal).or_else(|| self.ty.empty())
    }

    /// Whether we only guess what leaving the field out means. Then a value that is asked for is always sent.
    pub fn has_guessed_default(&self) -> bool {
        self.absent.is_none() && (self.likely.is_some() || matches!(self.ty, Ty::Bool))
    }

    /// What the controller stores here under `auto`.
    pub fn stock(&self) -> Value {
        self.stock.map_or_default(literal)
    }

    /// Whether `auto` would leave this value as it is.
    pub fn is_stock(&self, value: &Value) -> bool {
        self.is_blank(value) || self.same(value, &self.stock())
    }

    /// Whether the field counts, given the object that holds it.
    pub fn is_in_force(&self, object: &Value) -> bool {
        self.when.is_none_or(|(other, values)| values.iter().any(|value| *at(object, other) == literal(value)))
    }

    /// The field's value in a controller's object, or null.
    pub fn read(&self, object: &Value) -> Value {
        let raw = at(object, self.source);
        if self.lasting && *raw == "" { Value::Null } else { self.ty.read(raw) }
    }

    pub fn read_if_set(&self, object: &Value) -> Option<Value> {
        Some(self.read(object)).filter(|value| !self.is_blank(value))
    }

    /// A caller's value in its normal form. `""` clears the field.
    pub fn check(&self, given: &Value) -> Result<Value, String> {
        let blank = given.as_str().is_some_and(|text| text.trim().is_empty());
        let empty = blank || given.is_null() || given.as_array().is_some_and(Vec::is_empty);
        let checked = match self.clearing() {
            _ if empty && (self.required || self.lasting) => Err("must not be empty".into()),
            Some(clearing) if empty => Ok(clearing),
            Some(clearing) if clearing == *given => Ok(clearing),
            _ => self.check_set(given),
        };
        checked.map_err(|problem| format!("`{}` {problem}", self.name))
    }

    fn check_set(&self, given: &Value) -> Result<Value, String> {
        let checked = match given.as_str() {
            Some(text) if self.lines => {
                Ty::Secret.check(&text.replace(['\n', '\r', '\t'], " ").into())?;
                given.clone()
            }
            _ => self.ty.check(given)?,
        };

        let (least, most) = self.length.unwrap_or((0, if self.lines { LONGEST_DOCUMENT } else { LONGEST_LINE }));
        let is_bounded = self.length.is_some() || self.lines || matches!(self.ty, Ty::Secret);
        for text in crate::texts_in(&checked) {
            if text.contains(|c| self.forbidden.contains(c)) {
                let spaces = if self.forbidden.contains(' ') { " or spaces" } else { "" };
                return Err(format!("must hold no quotes{spaces}"));
            }
            if is_bounded && !(least..=most).contains(&(text.chars().count() as i64)) {
                return Err(format!("must have {} to {most} characters", least.max(1)));
            }
        }
        Ok(checked)
    }

    /// Whether two values mean the same. An unset field equals its clearing value.
    pub fn same(&self, a: &Value, b: &Value) -> bool {
        let is_blank = |value: &Value| self.is_blank(value);
        if self.hashed {
            return is_blank(a) == is_blank(b);
        }
        let filled = |value: &Value| match is_blank(value) {
            true if self.keeps_blank => Value::Null,
            true => self.clearing().unwrap_or_default(),
            false => value.clone(),
        };
        a == b || self.ty.same(&filled(a), &filled(b))
    }

    pub(crate) fn is_blank(&self, value: &Value) -> bool {
        value.is_null() || (*value == "" && !self.keeps_blank)
    }

    /// The value with its secrets hidden.
    pub fn hidden(&self, mut value: Value) -> Value {
        self.ty.hide_secrets(&mut value);
        value
    }

    pub fn is_unset(&self, value: &Value) -> bool {
        self.same(value, &Value::Null)
    }
}

pub(crate) fn literal(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|_| text.into())
}

/// The member at a dotted path, or null.
pub fn at<'a>(object: &'a Value, path: &str) -> &'a Value {
    path.split('.').fold(object, |value, step| &value[step])
}

/// Sets the member at a dotted path, making objects on the way. `None` removes it.
pub fn put(object: &mut Value, path: &str, value: Option<Value>) {
    if !object.is_object() {
        *object = Map::new().into();
    }
    let Some(members) = object.as_object_mut() else { return };
    match (path.split_once('.'), value) {
        (Some((step, _)), None) if !members.contains_key(step) => {}
        (Some((step, rest)), value) => put(members.entry(step).or_insert(Value::Null), rest, value),
        (None, Some(value)) => drop(members.insert(path.into(), value)),
        (None, None) => drop(members.shift_remove(path)),
    }
}

/// A controller's object as an answer shows it: only these fields, missing ones null, secrets hidden.
pub fn view<'a>(fields: impl IntoIterator<Item = &'a Field>, object: &Value) -> Value {
    let mut shown = Value::Object(Map::new());
    for field in fields {
        put(&mut shown, field.name, Some(field.hidden(field.read(object))));
    }
    shown
}
