//! Reads the tables in `data/fields/`, which list what each of Network's collections accepts.
//!
//! A table begins with its `[name]`. Each line below it is `RULE: field field …`, and may go on in indented lines:
//!
//! ```text
//! [routing]
//! required: type
//! blank int 1..255: static-route_distance
//! list object routing.hops: hops
//! ```
//!
//! [`rule`] has the rules. A field that ends in `#` stands for that name with any number. Four other lines describe the
//! table itself: `required`, `defaults` (JSON), `reported` (live values) and `auto SWITCH` (what that switch owns).

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::formats;
use super::rules::{Fields, Rule, TEXT};
use super::{Api, Collection};

const FILES: [&str; 6] = [
    include_str!("../../data/fields/networks.txt"),
    include_str!("../../data/fields/wlans.txt"),
    include_str!("../../data/fields/devices.txt"),
    include_str!("../../data/fields/legacy.txt"),
    include_str!("../../data/fields/settings.txt"),
    include_str!("../../data/fields/v2.txt"),
];

/// A line's two halves.
type Line = (&'static str, &'static str);

static TABLES: LazyLock<BTreeMap<&'static str, Vec<Line>>> = LazyLock::new(|| {
    let text: &str = FILES.concat().replace("\n    ", " ").leak();
    let mut tables = BTreeMap::<_, Vec<Line>>::new();
    let mut name = "";

    for line in text.lines().filter(|line| !line.is_empty()) {
        match line.strip_circumfix('[', ']') {
            Some(heading) => name = heading,
            None => tables.entry(name).or_default().push(line.split_once(": ").expect("a line names its fields")),
        }
    }
    tables
});

pub fn names() -> impl Iterator<Item = &'static str> {
    TABLES.keys().copied()
}

/// The collection that the table of this name describes.
pub fn collection(name: &'static str, api: Api, key: &'static str) -> Collection {
    let mut collection = Collection::new(name, api, key, &[]);
    let (mut fields, mut switches) = (Vec::new(), Vec::new());

    for &(head, rest) in &TABLES[name] {
        match head {
            "required" => collection.required = rest,
            "defaults" => collection.defaults = rest,
            "reported" => collection.reported = rest,
            _ if let Some(switch) = head.strip_prefix("auto ") => switches.push((switch, rest)),
            _ => fields.push((rest, rule(head))),
        }
    }

    let fields: Fields = fields.leak();
    Collection { fields, switches: switches.leak(), ..collection }
}

fn rule(text: &'static str) -> Rule {
    let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
    let inner = |text| &*Box::leak(Box::new(rule(text)));

    match word {
        "list" => Rule::List(inner(rest)),
        "blank" => Rule::Blank(inner(rest)),
        "nullable" => Rule::Nullable(inner(rest)),
        "one-of" => Rule::OneOf(rest),
        _ if let Some((first, words)) = text.split_once(" or ") => Rule::Or(inner(first), words),
        "any" => Rule::Any,
        "bool" => Rule::Bool,
        "number" => Rule::Number,
        "ports" => Rule::Ports,
        "id" => Rule::Id(rest),
        "int" if rest.is_empty() => Rule::Int(i64::MIN, i64::MAX),
        "int" => Rule::Ints(Vec::from_iter(rest.split(' ').map(range)).leak()),
        "text" if rest.is_empty() => TEXT,
        "text" | "subnet" | "hex" | "letters" | "without" => bounded(word, rest),
        "object" => {
            let table = collection(rest, Api::Legacy, "");
            Rule::Object(table.required, table.fields)
        }
        _ => Rule::Format(word, formats::named(word).expect("a table uses only known rules")),
    }
}

/// A rule with a least and a most: of characters, or for a subnet, of its prefix.
fn bounded(word: &str, rest: &'static str) -> Rule {
    let (bounds, detail) = rest.split_once(' ').unwrap_or((rest, ""));
    let (least, most) = range(bounds);
    let (least, most) = (least as usize, most as usize);

    match word {
        "subnet" => Rule::Subnet(least, most),
        "hex" => Rule::Hex(least, most),
        "letters" => Rule::Letters(least, most, detail),
        "without" => Rule::Without(least, most, detail),
        _ => Rule::Text(least, most),
    }
}

/// `5`, `1..9` or `1..`.
fn range(text: &str) -> (i64, i64) {
    let (least, most) = text.split_once("..").unwrap_or((text, text));
    let number = |text: &str| text.parse().expect("a range is made of numbers");
    (number(least), if most.is_empty() { i64::MAX } else { number(most) })
}
