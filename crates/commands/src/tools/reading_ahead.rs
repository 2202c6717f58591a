//! Asking at once for the lists that a write's plan will look at, so that a preview takes two round trips at most.

use std::collections::BTreeSet;

use futures::future::{BoxFuture, join};
use model::{Fields, Kind, Op};

use super::{crud::Update, policies::CreatePolicy, simple::Set};
use crate::{Planner, Result, Write, rules};

/// What a composite's firewall steps read. Which generation the site has is only known once its zones are in.
const FIREWALL: &[Kind] =
    &[Kind::Network, Kind::FirewallZone, Kind::FirewallPolicy, Kind::FirewallRule, Kind::FirewallGroup];
/// What checking a reserved address reads.
const RESERVATION: &[Kind] = &[Kind::Network, Kind::Client, Kind::Device];

impl Write {
    pub fn plan<'a>(&'a self, planner: &'a mut Planner<'_>) -> BoxFuture<'a, Result<()>> {
        let site = planner.site;
        Box::pin(async move { join(site.prefetch(self.reads()), self.plan_alone(planner)).await.1 })
    }

    /// A list that is missing here is still read when it is needed, only later.
    fn reads(&self) -> BTreeSet<Kind> {
        let bare = |kind, op| rules::reads(kind, op, &Fields::new());
        let all = |lists: &[&[Kind]]| lists.concat().into_iter().collect::<BTreeSet<_>>();
        match self {
            Self::Create(create) | Self::CreatePolicy(CreatePolicy { create, .. }) => {
                rules::reads(create.kind, Op::Create, &create.values)
            }
            Self::Update(Update { object, updates }) | Self::Set(Set(Update { object, updates })) => {
                rules::reads(object.kind, Op::Update, &updates.values)
            }
            Self::Delete(delete) => bare(delete.0.kind, Op::Delete),
            Self::ReorderPolicies(_) => bare(Kind::FirewallPolicyOrder, Op::Update),
            Self::SetPorts(ports) => all(&[&ports.reads()]),
            Self::AddWlanKey(_) | Self::RemoveWlanKey(_) => all(&[&[Kind::Wlan, Kind::Network]]),
            Self::CreateStaticDhcpLease(_) => all(&[RESERVATION]),
            Self::CreateIotNetwork(_) | Self::CreateGuestNetwork(_) => {
                &all(&[FIREWALL]) | &bare(Kind::Wlan, Op::Create)
            }
            Self::ProvisionHomelabService(_) => all(&[FIREWALL, RESERVATION, &[Kind::PortForward]]),
            Self::Batch(batch) => {
                let mut kinds: BTreeSet<_> = batch.0.iter().flat_map(|(_, write)| write.reads()).collect();
                // Several devices or clients would each be read in their turn, and their list is one request.
                let subjects: Vec<_> = batch.0.iter().map(|(tool, _)| tool.kind).collect();
                let is_repeated = |kind: &&Kind| subjects.iter().filter(|other| other == kind).count() > 1;
                kinds.extend(subjects.iter().filter(|kind| kind.is_keyed_by_mac()).filter(is_repeated));
                kinds
            }
            _ => BTreeSet::new(),
        }
    }
}
