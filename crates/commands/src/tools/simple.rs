//! Tools that are nothing but a table row: set some fields of one object, or act on one.

use model::{Action, Field, Fields, Kind, Storage, Ty};
use serde_json::Value;

use super::{
    crud::{Named, Update},
    values::{arguments_schema, checked, handle},
};
use crate::{
    Planner, Result,
    arguments::{Arguments, Members},
    error::refuse,
    tool::Row,
};

pub struct Set(pub(super) Update);

/// The row's arguments, each with its field. All are required.
fn settable(row: &Row) -> impl Iterator<Item = (&'static str, &'static Field)> {
    let kind = row.kind;
    row.sets.iter().filter_map(move |(name, path)| Some((*name, kind.field(path)?)))
}

impl Arguments for Set {
    fn schema(row: &Row) -> Members {
        let mut schema = arguments_schema([handle(row.kind)], settable(row).map(|(name, field)| (name, field, true)));
        let properties = schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten();
        // A create's default is not this tool's.
        properties
            .filter_map(|(_, property)| property.as_object_mut())
            .for_each(|one| drop(one.shift_remove("default")));
        schema
    }

    fn parse(row: &Row, mut arguments: Members) -> Result<Self> {
        let mut values: Fields =
            row.fixes.iter().map(|(path, flag)| ((*path).to_owned(), Value::from(*flag))).collect();
        for (name, field) in settable(row) {
            // An empty list is a value like any other; empty text is a slip.
            let strict = if matches!(field.ty, Ty::List(_)) { *field } else { field.required() };
            let value = arguments.get(name).map(|given| checked(name, &strict, given)).transpose()?;
            values.extend(value.map(|value| (field.name.into(), value)));
        }
        if values.is_empty() {
            refuse!("nothing is given to change. Give at least one setting.");
        }
        Ok(Self(Update { object: Named::take(row, &mut arguments)?, updates: values.into() }))
    }
}

impl Set {
    pub(crate) async fn plan(&self, planner: &mut Planner<'_>) -> Result<()> {
        self.0.plan(planner).await
    }
}

/// An action on one object, or on the site.
pub struct Act {
    action: Action,
    object: Option<Named>,
    parameters: Fields,
}

fn has_objects(kind: Kind) -> bool {
    kind.spec().storage != Storage::None
}

fn parameters(row: &Row) -> &'static [Field] {
    row.action.map_or(&[], Action::parameters)
}

impl Arguments for Act {
    fn schema(row: &Row) -> Members {
        let object = has_objects(row.kind).then(|| handle(row.kind));
        arguments_schema(object, parameters(row).iter().map(|field| (field.name, field, field.required)))
    }

    fn parse(row: &Row, mut arguments: Members) -> Result<Self> {
        let Some(action) = row.action else { refuse!("{} has no action in the tool table.", row.name) };
        let mut values = Fields::new();
        for field in parameters(row) {
            let value = arguments.get(field.name).map(|given| checked(field.name, field, given)).transpose()?;
            values.extend(value.or_else(|| field.initial()).map(|value| (field.source.into(), value)));
        }
        let object = has_objects(row.kind).then(|| Named::take(row, &mut arguments)).transpose()?;
        Ok(Self { action, object, parameters: values })
    }
}

impl Act {
    pub(crate) async fn plan(&self, planner: &mut Planner<'_>) -> Result<()> {
        let object = match &self.object {
            Some(named) => named.find(planner).await?,
            None => planner.site.subject(),
        };
        planner.act(self.action, &object, self.parameters.clone()).await
    }
}
