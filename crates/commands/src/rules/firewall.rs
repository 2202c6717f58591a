//! What the two generations of the firewall share. A site has one of them.

use model::Kind;

use super::{Draft, is_empty};
use crate::{Firewall, Result, Site, error::refuse};

pub(super) const OPENS_WAN: &str = "This lets connections from the internet in.";
pub(super) const BLOCKS_GATEWAY: &str =
    "This blocks traffic to the gateway itself, which could cut you off from the controller.";

impl Site {
    pub async fn firewall(&self) -> Result<Firewall> {
        Ok(if self.held(Kind::FirewallZone).await?.is_empty() { Firewall::Legacy } else { Firewall::Zones })
    }

    /// The other generation's routes answer with an empty list, which must never pass for "no rules".
    pub async fn check_generation(&self, kind: Kind) -> Result<()> {
        match kind.family() {
            Kind::FirewallRule if self.firewall().await? == Firewall::Zones => {
                refuse!("this site uses the zone-based firewall, not legacy rules. Use the firewall_policy tools.")
            }
            Kind::FirewallPolicy | Kind::FirewallZone if self.firewall().await? == Firewall::Legacy => {
                refuse!("this site uses legacy firewall rules, not zones and policies. Use the firewall_rule tools.")
            }
            Kind::TrafficRule if self.firewall().await? == Firewall::Zones && self.all(kind).await?.is_empty() => {
                refuse!(
                    "this site uses the zone-based firewall, whose policies take the place of traffic rules. Use the \
                     firewall_policy tools."
                )
            }
            _ => Ok(()),
        }
    }
}

/// Only TCP and UDP have ports.
pub(super) fn imply_protocol(draft: &mut Draft, kind: Kind, field: &str) {
    let (protocol, ports) = (draft.get(field), kind.rests_on(field));
    if ports.iter().any(|path| draft.given(path).is_some()) && (is_empty(&protocol) || protocol == "all") {
        draft.set(field, "tcp_udp");
    }
}
