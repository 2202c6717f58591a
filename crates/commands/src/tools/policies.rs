//! The order of zone policies.

use std::sync::Arc;

use model::{Fields, Kind, Object};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::crud::Create;
use crate::{
    Planner, Result,
    arguments::{Arguments, Members},
    error::refuse,
    rules, storage,
    tool::Row,
};

pub struct CreatePolicy {
    pub(super) create: Create,
    before: Option<String>,
}

impl Arguments for CreatePolicy {
    fn schema(row: &Row) -> Members {
        let mut schema = Create::schema(row);
        let before =
            json!({"type": "string", "description": "A policy between the same zones that this one must run before"});
        schema["properties"]["before"] = before;
        schema
    }

    fn parse(row: &Row, mut arguments: Members) -> Result<Self> {
        let before = arguments.shift_remove("before").and_then(|name| name.as_str().map(str::to_owned));
        Ok(Self { create: Create::parse(row, arguments)?, before })
    }
}

impl CreatePolicy {
    pub(crate) async fn plan(&self, planner: &mut Planner<'_>) -> Result<()> {
        let later = match &self.before {
            Some(name) => Some(planner.find(Kind::FirewallPolicy, name).await?),
            None => None,
        };
        let policy = self.create.create(planner).await?;
        if let Some(later) = later {
            let order = order_of(planner, &[policy.clone(), later.clone()]).await?;
            let mut ids = order.texts("policy_ids");
            let place = |wanted: &Object| ids.iter().position(|id| *id == wanted.id).unwrap_or(0);
            let (from, to) = (place(&policy), place(&later));
            if to < from {
                ids[to..=from].rotate_right(1);
            }
            set_order(planner, &order, ids).await?;
        }
        rules::warn_if_shadowed(planner, &policy).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct ReorderPolicies {
    /// Policies between one pair of zones, by id or name, in the order wanted. Those left out keep their places
    #[schemars(length(min = 1))]
    policy_ids: Vec<String>,
}

impl ReorderPolicies {
    pub(crate) async fn plan(&self, planner: &mut Planner<'_>) -> Result<()> {
        let mut policies: Vec<Arc<Object>> = Vec::new();
        for name in &self.policy_ids {
            let policy = planner.find(Kind::FirewallPolicy, name).await?;
            if policies.iter().any(|earlier| earlier.id == policy.id) {
                refuse!("{} is given twice. Give it once.", policy.subject());
            }
            policies.push(policy);
        }
        let order = order_of(planner, &policies).await?;
        let wanted: Value = policies.iter().map(|policy| policy.id.as_str()).collect();
        let whole = order.with(&Fields::from_iter([("policy_ids".into(), wanted)])).texts("policy_ids");
        set_order(planner, &order, whole).await?;
        for policy in &policies {
            rules::warn_if_shadowed(planner, policy).await?;
        }
        Ok(())
    }
}

/// The order that holds all these policies.
async fn order_of(planner: &Planner<'_>, policies: &[Arc<Object>]) -> Result<Arc<Object>> {
    let [first, _, ..] = policies else { refuse!("an order takes at least two policies. Name them all.") };
    let order =
        storage::policy_order(planner.site, &first.text("source.zone_id"), &first.text("destination.zone_id")).await?;
    let ids = order.texts("policy_ids");
    if let Some(stranger) = policies.iter().find(|policy| !ids.contains(&policy.id)) {
        let stranger = stranger.subject();
        refuse!(
            "{stranger} is not one of your own policies for {}. Order each pair of zones on its own.",
            order.title()
        );
    }
    Ok(order)
}

async fn set_order(planner: &mut Planner<'_>, order: &Arc<Object>, ids: Vec<String>) -> Result<()> {
    let late = storage::late_policies(planner.site).await?;
    if let Some([policy, _]) = ids.array_windows().find(|[one, next]| late.contains(one) && !late.contains(next)) {
        let policy = planner.find(Kind::FirewallPolicy, policy).await?.subject();
        refuse!(
            "{policy} runs after the controller's own policies. To move it ahead, set its `after_generated` to false."
        );
    }
    planner.update_exactly(order, Fields::from_iter([("policy_ids".into(), ids.into())])).await.map(drop)
}
