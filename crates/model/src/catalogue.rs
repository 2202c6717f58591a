//! Reads the field tables in `fields/`, whose format `fields/README.md` describes.
//!
//! The tables are part of the program, and a test reads them all. So a line that makes no sense is a panic, not an
//! error. Each is read once, on first use, and kept for the life of the process.

use std::{collections::HashMap, iter::Peekable, sync::LazyLock};

use crate::{Field, Form, Needs, Switch, Ty};

/// The fields of one kind.
#[derive(Debug, Default)]
pub(crate) struct Catalogue {
    pub fields: Vec<Field>,
    /// The first field of each name. Settings sections repeat some.
    by_name: HashMap<&'static str, usize>,
    /// The controller's own members, as section and path. An element's member is `radio_table[].nss`.
    owned: Vec<(&'static str, String)>,
    pub sections: Vec<&'static str>,
}

impl Catalogue {
    pub fn read(table: &'static str) -> Self {
        let lines = table.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        let mut catalogue = Self::default();
        catalogue.fields = catalogue.read_level(&mut lines.peekable(), 0, "");

        for (index, field) in catalogue.fields.iter().enumerate() {
            catalogue.by_name.entry(field.name).or_insert(index);
        }
        catalogue
    }

    pub fn named(&self, name: &str) -> Option<&Field> {
        self.by_name.get(name).map(|index| &self.fields[*index])
    }

    pub fn owned<'a>(&'a self, section: &'a str) -> impl Iterator<Item = &'a str> {
        self.owned.iter().filter(move |(own, _)| own.is_empty() || *own == section).map(|(_, path)| path.as_str())
    }

    /// Reads the lines of one indentation, each with the members below it.
    fn read_level(
        &mut self,
        lines: &mut Peekable<impl Iterator<Item = &'static str>>,
        indent: usize,
        parent: &str,
    ) -> Vec<Field> {
        let mut fields = Vec::new();
        while let Some(line) = lines.next_if(|line| line.len() - line.trim_start().len() == indent) {
            if let Some(section) = line.strip_circumfix('[', ']') {
                self.sections.push(section);
                continue;
            }

            let section = self.sections.last().copied().unwrap_or_default();
            let mut columns = line.split('|').map(str::trim);
            let [name, ty, traits, about] = [(); 4].map(|()| columns.next().unwrap_or_default());
            if ty == "owned" {
                self.owned.push((section, format!("{parent}{name}")));
                continue;
            }

            let has_members = ty.ends_with("object") || ty == "keyed";
            let members = if has_members {
                self.read_level(lines, indent + 2, &format!("{parent}{name}[]."))
            } else {
                Vec::new()
            };
            let ty = read_type(ty, members.leak());
            for name in numbered(name) {
                let mut field = Field { section, about, ..Field::new(name, ty) };
                traits.split_whitespace().for_each(|one| apply_trait(&mut field, one));
                fields.push(field);
            }
        }
        fields
    }
}

/// `name_{1..3}` is three names, and any other is itself.
fn numbered(name: &'static str) -> Vec<&'static str> {
    let Some((stem, range)) = name.split_once('{') else { return vec![name] };
    let (first, last) = span(range.trim_end_matches('}')).expect("a numbered field has a range");
    (first..=last).map(|number| &*format!("{stem}{number}").leak()).collect()
}

/// `5`, `2..9` or `1..`.
fn span(word: &str) -> Option<(i64, i64)> {
    let (low, high) = word.split_once("..").unwrap_or((word, word));
    Some((low.parse().ok()?, if high.is_empty() { i64::MAX } else { high.parse().ok()? }))
}

/// The words of a list, with each `$name` spelt out.
fn words(list: &'static str) -> &'static [&'static str] {
    static SHARED: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
        include_str!("../fields/shared.txt").lines().filter_map(|line| line.split_once(" = ")).collect()
    });

    let separator = if list.contains(' ') { ' ' } else { ',' };
    let given = list.split(separator).filter(|word| !word.is_empty());
    let spelt_out = given.flat_map(|word| word.strip_prefix('$').map_or(word, |name| SHARED[name]).split(' '));
    spelt_out.collect::<Vec<_>>().leak()
}

fn read_type(text: &'static str, members: &'static [Field]) -> Ty {
    let (name, rest) = text.split_once(' ').unwrap_or((text, ""));
    if name == "list" {
        return Ty::List(Box::leak(read_type(rest, members).into()));
    }

    let kind = |name: &str| name.parse().expect("a reference names a kind");
    match (name, words(rest)) {
        ("flag", []) => Ty::Bool,
        ("number", []) => Ty::Number,
        ("time", []) => Ty::Time,
        ("secret", []) => Ty::Secret,
        ("int", []) => Ty::Int(i64::MIN, i64::MAX),
        ("int", [only]) if let Some((low, high)) = span(only) => Ty::Int(low, high),
        ("int", all) => {
            let spans: Vec<_> = all.iter().filter_map(|word| span(word)).collect();
            let (_, others) = all.split_at(spans.len());
            Ty::Numbers(spans.leak(), others)
        }
        ("text", []) => Ty::Text(1024),
        ("text", [most]) => Ty::Text(most.parse().expect("a length is a number")),
        ("choice", choices) => Ty::Choice(choices),
        ("ipv4", []) => Ty::Ipv4,
        ("subnet", []) => Ty::Cidr,
        ("subnet4", [prefixes]) if let Some((low, high)) = span(prefixes) => Ty::Form(Form::Subnet4(low, high), &[]),
        ("address", []) => Ty::Address,
        ("ports", []) => Ty::Ports,
        ("mac", []) => Ty::Mac,
        ("mac", [of]) => Ty::MacOf(kind(of)),
        ("ref", [to]) => Ty::Ref(kind(to)),
        ("ref", [to, others @ ..]) => Ty::RefOr(kind(to), others),
        ("order", [of]) => Ty::Order(kind(of)),
        ("object", []) => Ty::Object(members),
        ("keyed", []) => Ty::Keyed(members),
        ("json", []) => Ty::Json,
        (form, others) => Ty::Form(form.parse().unwrap_or_else(|_| panic!("`{text}` is not a type")), others),
    }
}

fn apply_trait(field: &mut Field, text: &'static str) {
    match text.split_once('=').unwrap_or((text, "")) {
        ("common", "") => field.common = true,
        ("brief", "") => (field.brief, field.common) = (true, true),
        // Lists show every selector, or a narrow rule would read as a wide one.
        ("selector", "") => (field.selector, field.brief, field.common) = (true, true, true),
        ("required", "") => field.required = true,
        ("read_only", "") => field.writable = false,
        ("derived", "") => field.derived = true,
        ("implied", "") => field.implied = true,
        ("hashed", "") => field.hashed = true,
        ("lasting", "") => field.lasting = true,
        ("keeps_blank", "") => field.keeps_blank = true,
        ("passing", "") => field.passing = true,
        ("console", "") => field.console = true,
        ("lines", "") => field.lines = true,
        ("bare", "") => field.forbidden = "\"' ",
        ("unquoted", "") => field.forbidden = "\"'",
        ("length", range) => field.length = span(range),
        ("from", source) => field.source = source,
        ("absent", value) => field.absent = Some(value),
        ("likely", value) => field.likely = Some(value),
        ("initially", value) => field.initial = Some(value),
        ("auto", switch) => field.auto = Some(switch),
        ("stock", value) => field.stock = Some(value),
        ("when", condition) => field.when = condition.split_once(':').map(|(other, values)| (other, words(values))),
        ("rests_on", others) => field.rests_on = words(others),
        ("live", table) => field.live_table = Some(table),
        ("route", path) => field.own_route = Some(path),
        ("needs", "password") => field.needs = Some(Needs::Password),
        ("needs", "api_key") => field.needs = Some(Needs::ApiKey),
        ("switch", commands) if let &[manager, on, off] = words(commands) => {
            field.switch = Some(Switch { manager, on, off });
        }
        _ => panic!("`{text}` is not a trait, at `{}`", field.name),
    }
}

#[cfg(test)]
mod tests {
    use std::mem::discriminant;

    use serde_json::Value;

    use crate::{Field, Kind, Ty};

    fn with_members(fields: &'static [Field], visit: &mut dyn FnMut(&'static [Field], &'static Field)) {
        for field in fields {
            visit(fields, field);
            with_members(field.ty.members(), visit);
        }
    }

    #[test]
    fn traits_name_fields_that_exist_and_values_that_fit() {
        for kind in Kind::ALL {
            with_members(kind.fields(), &mut |siblings, field| {
                let named = field.rests_on.iter().copied().chain(field.auto).chain(field.when.map(|(other, _)| other));
                for name in named {
                    let exists = siblings.iter().any(|other| other.name == name && other.section == field.section);
                    assert!(exists, "{kind} {} names {name}", field.name);
                }
                let values = [field.likely, field.initial, field.stock].into_iter().flatten();
                for value in values.map(crate::field::literal).filter(|value| *value != "any") {
                    assert_eq!(field.ty.check(&value), Ok(value), "{kind} {}", field.name);
                }
                let twins = siblings.iter().filter(|other| (other.name, other.section) == (field.name, field.section));
                assert_eq!(twins.count(), 1, "{kind} {}", field.name);
            });
        }
    }

    /// Code that has only a kind and a path takes the first field of that name, to find ids and secrets.
    #[test]
    fn sections_agree_on_which_names_hold_ids_and_secrets() {
        let traits = |field: &Field| {
            let item = if let Ty::List(item) = field.ty { *item } else { field.ty };
            let holds = matches!(item, Ty::Secret | Ty::Ref(_)).then(|| discriminant(&item));
            (holds, field.ty.read(&Value::from("1")).is_string())
        };
        for field in Kind::Setting.fields() {
            assert_eq!(traits(field), traits(Kind::Setting.field(field.name).unwrap()), "{}", field.name);
        }
    }
}
