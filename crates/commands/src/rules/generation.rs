//! The two generations of the firewall. A site has one of them.

use model::Kind;

use crate::{Firewall, Result, Site, error::refuse};

impl Site {
    pub async fn firewall(&self) -> Result<Firewall> {
        Ok(if self.count_held(Kind::FirewallZone).await? == 0 { Firewall::Legacy } else { Firewall::Zones })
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
