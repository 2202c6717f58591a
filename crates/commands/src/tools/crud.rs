//! List, get, create, update and delete, for any kind, from the kind's table.

use std::sync::Arc;

use futures::future::join_all;
use model::{Field, Fields, Kind, Object, Paging};
use serde_json::{Map, Value, json};

use super::{
    updates::{Updates, updates_schema},
    values::{arguments_schema, checked, handle, take_handle},
};
use crate::{
    Data, Planner, Result, Site,
    arguments::{Arguments, Members},
    error::refuse,
    rules,
    tool::Row,
};

pub struct List {
    kind: Kind,
    paging: Paging,
}

impl Arguments for List {
    fn schema(row: &Row) -> Members {
        Paging::schema(row)
    }

    fn parse(row: &Row, arguments: Members) -> Result<Self> {
        Ok(Self { kind: row.kind, paging: Paging::parse(row, arguments)? })
    }
}

impl List {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        let ((), objects) = tokio::try_join!(site.check_generation(self.kind), site.all(self.kind))?;
        let mut shown = Vec::new();
        let mut page = self.paging.page(objects.iter(), |object| {
            shown.push(object.clone());
            site.marked(object.view(true), &object.id)
        });
        add_names(site, &mut page, &shown, true).await;
        site.note_unserved(&mut page, self.kind.fields().iter().filter(|field| field.brief));
        Ok(page.into())
    }
}

/// Adds `names`, which says what the ids in an answer stand for. They are a courtesy, so a failed read leaves them out.
async fn add_names(site: &Site, answer: &mut Value, objects: &[Arc<Object>], brief: bool) {
    let mut ids = Vec::new();
    for object in objects {
        ids.extend(object.shown(brief).flat_map(|field| field.ty.references(&field.read(object.raw()))));
    }
    ids.sort_unstable();
    ids.dedup();
    let names_of = async |ids: &[(Kind, String)]| {
        let all = site.all(ids[0].0).await.unwrap_or_default();
        let named = all.iter().filter(|object| ids.iter().any(|(_, id)| *id == object.id));
        named.map(|object| (object.id.clone(), object.title().into())).collect::<Vec<(String, Value)>>()
    };
    let names = join_all(ids.chunk_by(|a, b| a.0 == b.0).map(names_of).collect::<Vec<_>>()).await;
    let names: Map<_, _> = names.into_iter().flatten().collect();
    if !names.is_empty() {
        answer["names"] = names.into();
    }
}

/// One object, as a caller names it.
pub(crate) struct Named {
    pub kind: Kind,
    pub name: String,
}

impl Named {
    pub(crate) fn take(row: &Row, arguments: &mut Members) -> Result<Self> {
        Ok(Self { kind: row.kind, name: take_handle(row.kind, arguments)? })
    }

    pub(crate) async fn find(&self, planner: &mut Planner<'_>) -> Result<Arc<Object>> {
        planner.find(self.kind, &self.name).await
    }
}

/// Declares arguments that only name an object.
macro_rules! naming_arguments {
    ($($name:ident),*) => {$(
        pub struct $name(pub(super) Named);

        impl Arguments for $name {
            fn schema(row: &Row) -> Members {
                arguments_schema([handle(row.kind)], [])
            }

            fn parse(row: &Row, mut arguments: Members) -> Result<Self> {
                Named::take(row, &mut arguments).map(Self)
            }
        }
    )*};
}

naming_arguments!(Get, Delete);

impl Get {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        let object = rules::shown(site, site.find(self.0.kind, &self.0.name).await?).await?;
        let (mut view, ids) = (site.marked(object.view(false), &object.id), vec![object.id.clone()]);
        site.note_unserved(&mut view, object.modelled());
        add_names(site, &mut view, &[object], false).await;
        Ok(Data { ids, ..view.into() })
    }
}

impl Delete {
    pub(crate) async fn plan(&self, planner: &mut Planner<'_>) -> Result<()> {
        let object = self.0.find(planner).await?;
        planner.delete(&object).await
    }
}

pub struct Create {
    pub(super) kind: Kind,
    pub(super) values: Fields,
}

/// The create tool's arguments, each with its field.
fn create_arguments(kind: Kind) -> Vec<(&'static str, &'static Field)> {
    match kind.spec().create_arguments {
        [] => {
            let is_switch = |field: &Field| kind.fields().iter().any(|other| other.auto == Some(field.name));
            let offered = kind.fields().iter().filter(|field| field.common && field.writable && !field.implied);
            offered.filter(|field| !is_switch(field)).map(|field| (field.name, field)).collect()
        }
        named => named.iter().filter_map(|(argument, path)| Some((*argument, kind.field(path)?))).collect(),
    }
}

impl Arguments for Create {
    fn schema(row: &Row) -> Members {
        let arguments = create_arguments(row.kind).into_iter().map(|(name, field)| (name, field, field.required));
        let mut schema = arguments_schema([], arguments);
        schema["properties"]["updates"] =
            json!({"type": "object", "description": "Any other fields, which unifi_describe lists"});
        schema
    }

    fn parse(row: &Row, mut arguments: Members) -> Result<Self> {
        let mut values = Updates::read(row.kind, "", arguments.shift_remove("updates"))?.for_object(None)?;
        values.retain(|path, value| *value != "" || row.kind.field(path).is_some_and(|field| field.keeps_blank));

        for (name, field) in create_arguments(row.kind) {
            let Some(given) = arguments.get(name) else { continue };
            let value = checked(name, field, given)?;
            if values.insert(field.name.into(), value.clone()).is_some_and(|other| !field.same(&other, &value)) {
                refuse!("`{name}` and `updates` give `{}` different values. Give it once.", field.name);
            }
        }
        values.retain(|_, value| !value.is_null());
        Ok(Self { kind: row.kind, values })
    }
}

impl Create {
    pub(crate) async fn create(&self, planner: &mut Planner<'_>) -> Result<Arc<Object>> {
        planner.create(self.kind, self.values.clone()).await
    }

    pub(crate) async fn plan(&self, planner: &mut Planner<'_>) -> Result<()> {
        let created = self.create(planner).await?;
        rules::warn_if_shadowed(planner, &created).await
    }
}

pub struct Update {
    pub(crate) object: Named,
    pub(crate) updates: Updates,
}

impl Arguments for Update {
    fn schema(row: &Row) -> Members {
        arguments_schema([handle(row.kind), ("updates", updates_schema(row.kind))], [])
    }

    fn parse(row: &Row, mut arguments: Members) -> Result<Self> {
        let object = Named::take(row, &mut arguments)?;
        let updates = Updates::read(row.kind, &object.name, arguments.shift_remove("updates"))?;
        if updates.values.is_empty() {
            refuse!("`updates` is empty. Give the fields to change.");
        }
        Ok(Self { object, updates })
    }
}

impl Update {
    pub(crate) async fn plan(&self, planner: &mut Planner<'_>) -> Result<()> {
        let object = self.object.find(planner).await?;
        let updated = planner.update(&object, self.updates.for_object(Some(&object))?).await?;
        rules::warn_if_shadowed(planner, &updated).await
    }
}
