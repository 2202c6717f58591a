//! `unifi_describe`: a kind's fields, which are too many for the schemas to list.

use model::{Field, Kind, Paging, Ty, nearest, printable};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{Result, error::refuse};

#[derive(Deserialize, JsonSchema)]
pub struct Describe {
    /// Such as network, wlan, device, firewall_policy or setting; or a settings section, such as ntp
    kind: String,
    /// Words that a field's name or description holds
    query: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

impl Describe {
    pub fn answer(&self) -> Result<Value> {
        let (kind, fields) = self.fields()?;
        let query = self.query.as_deref().unwrap_or_default().to_lowercase();
        let words: Vec<_> = query.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();

        let mut rows = Vec::new();
        flatten("", fields, &mut rows);
        rows.retain(|(path, field)| {
            let text = format!("{} {path} {}", field.section, field.about).to_lowercase();
            words.iter().all(|word| text.contains(word))
        });

        let mut page = self.paging.page(&rows, |(path, field)| describe(path, field));
        page["kind"] = json!(kind);
        if fields.len() == kind.fields().len() && !kind.sections().is_empty() {
            page["sections"] = json!(kind.sections());
        }
        Ok(page)
    }

    fn fields(&self) -> Result<(Kind, &'static [Field])> {
        let name = self.kind.trim().to_lowercase().replace([' ', '-'], "_");
        let name = name.rsplit('/').next().unwrap_or_default();
        let spellings = [name, name.trim_suffix('s'), if name == "vlan" { "network" } else { name }];
        if let Some(kind) = spellings.into_iter().find_map(|name| name.parse::<Kind>().ok()) {
            return Ok((kind, kind.fields()));
        }
        if Kind::Setting.sections().contains(&name) {
            return Ok((Kind::Setting, Kind::Setting.fields_of(name)));
        }

        let kinds = || Kind::ALL.iter().map(<&str>::from);
        let hint = match nearest(name, kinds().chain(Kind::Setting.sections().iter().copied())) {
            Some(near) => format!("Did you mean {near}?"),
            None => format!("They are {}.", kinds().collect::<Vec<_>>().join(", ")),
        };
        refuse!("there is no kind '{}'. {hint}", printable(name).chars().take(80).collect::<String>())
    }
}

/// Each field, followed by its members as `port_overrides[].speed`.
fn flatten(prefix: &str, fields: &'static [Field], rows: &mut Vec<(String, &'static Field)>) {
    for field in fields {
        let path = format!("{prefix}{}", field.name);
        let inner = if matches!(field.ty, Ty::Object(_)) { format!("{path}.") } else { format!("{path}[].") };
        rows.push((path, field));
        flatten(&inner, field.ty.members(), rows);
    }
}

fn describe(path: &str, field: &Field) -> Value {
    let text = |text: &str| if text.is_empty() { Value::Null } else { text.into() };
    let when = field.when.map(|(other, values)| format!("{other} is {}", values.join(" or ")));
    let facts = [
        ("name", path.into()),
        ("section", text(field.section)),
        ("type", field.ty.expected().into()),
        ("about", text(field.about)),
        ("required", json!(field.required.then_some(true))),
        ("read_only", json!((!field.writable).then_some(true))),
        ("default", json!(field.initial())),
        ("needs_manual", json!(field.auto)),
        ("counts_when", json!(when)),
    ];
    let given = facts.into_iter().filter(|(_, value)| !value.is_null());
    given.map(|(name, value)| (name.to_owned(), value)).collect::<Map<_, _>>().into()
}
