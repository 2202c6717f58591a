//! One modelled field: where it sits in the controller's JSON and what rules it follows.

use serde_json::{Map, Value};

use crate::Ty;

/// The field under whose value `auto` a controller overrules the `auto_owned` ones.
pub const PREFERENCE: &str = "setting_preference";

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
    /// Shown in lists.
    pub brief: bool,
    /// The controller may derive another value, so a read-back does not judge it.
    pub derived: bool,
    /// Ignored by the controller unless `setting_preference` is `manual`.
    pub auto_owned: bool,
    /// Callers never give it: it follows from other fields, or is modelled only so that undo keeps it.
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
    /// The settings sections that have this field; empty for other kinds.
    pub sections: &'static [&'static str],
    pub switch: Option<Switch>,
    absent: Option<&'static str>,
    initial: Option<&'static str>,
}

macro_rules! flags {
    ($($flag:ident),*) => {$(
        pub const fn $flag(mut self) -> Self {
            self.$flag = true;
            self
        }
    )*};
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
            auto_owned: false,
            implied: false,
            hashed: false,
            lasting: false,
            keeps_blank: false,
            live_table: None,
            rests_on: &[],
            needs: None,
            own_route: None,
            sections: &[],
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

    flags!(required, brief, derived, auto_owned, implied, hashed, lasting, keeps_blank);

    pub const fn rests_on(mut self, fields: &'static [&'static str]) -> Self {
        self.rests_on = fields;
        self
    }

    pub const fn live_table(mut self, table: &'static str) -> Self {
        self.live_table = Some(table);
        self
    }

    pub const fn needs_password(mut self) -> Self {
        self.needs = Some(Needs::Password);
        self
    }

    pub const fn needs_api_key(mut self) -> Self {
        self.needs = Some(Needs::ApiKey);
        self
    }

    pub const fn own_route(mut self, path: &'static str) -> Self {
        self.own_route = Some(path);
        self
    }

    /// Lists show every selector, or a narrow rule would read as a wide one.
    pub const fn selector(mut self) -> Self {
        self.selector = true;
        self.brief()
    }

    pub const fn read_only(mut self) -> Self {
        self.writable = false;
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

    pub const fn sections(mut self, sections: &'static [&'static str]) -> Self {
        self.sections = sections;
        self
    }

    pub const fn switched(mut self, manager: &'static str, on: &'static str, off: &'static str) -> Self {
        self.switch = Some(Switch { manager, on, off });
        self
    }

    /// What the controller does when the field is absent, as JSON or bare text.
    pub const fn absent(mut self, value: &'static str) -> Self {
        self.absent = Some(value);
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
        self.absent.map(literal).or_else(|| self.ty.empty()).filter(|_| !self.lasting)
    }

    /// The field's value in a controller's object, or null.
    pub fn read(&self, object: &Value) -> Value {
        let raw = self.source.split('.').fold(object, |value, step| &value[step]);
        if self.lasting && *raw == "" { Value::Null } else { self.ty.read(raw) }
    }

    /// A caller's value in its normal form. `""` clears the field.
    pub fn check(&self, given: &Value) -> Result<Value, String> {
        let blank = given.as_str().is_some_and(|text| text.trim().is_empty());
        let empty = blank || given.is_null() || given.as_array().is_some_and(Vec::is_empty);
        let checked = match self.clearing() {
            _ if empty && (self.required || self.lasting) => Err("must not be empty".into()),
            Some(clearing) if empty => Ok(clearing),
            Some(clearing) if clearing == *given => Ok(clearing),
            _ => self.ty.check(given),
        };
        checked.map_err(|problem| format!("`{}` {problem}", self.name))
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

fn literal(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|_| text.into())
}

/// Sets the member at a dotted path, making objects on the way. `None` removes it.
pub fn put(object: &mut Value, path: &str, value: Option<Value>) {
    if !object.is_object() {
        *object = Map::new().into();
    }
    let Some(members) = object.as_object_mut() else { return };
    match (path.split_once('.'), value) {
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
