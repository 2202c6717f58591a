//! Firewall groups: members that fit the group's type.

use model::{Form, Kind, Ty, address_range, printable};
use serde_json::json;

use super::{Edit, Rules};
use crate::{Result, Site, error::refuse, site::Index};

pub(super) struct Groups;

impl Rules for Groups {
    async fn check(site: &Site, edit: &Edit<'_>) -> Result<()> {
        let (group, sort) = (edit.after, edit.after.text("group_type"));
        if edit.before.is_some() && edit.touches(&["group_type"]) {
            refuse!("a group keeps the type that it was made with. Create another.");
        }
        let namesakes = site.lookup(Kind::FirewallGroup, Index::KEY, &group.key).await?;
        if edit.touches(&["name"]) && namesakes.iter().any(|other| other.id != group.id) {
            refuse!("{} already exists. Choose another name.", group.subject());
        }

        let held = edit.before.map_or_default(|before| before.texts("group_members"));
        for member in group.texts("group_members").into_iter().filter(|member| !held.contains(member)) {
            let first = address_range(&member).map(|range| *range.start());
            let (fits, expected) = match sort.as_str() {
                "port-group" => {
                    (Ty::Ports.check(&json!(member)).is_ok() && !member.contains(','), "one port or one range")
                }
                "domain-group" => {
                    (Ty::Form(Form::Host, &[]).check(&json!(member.trim_prefix("*."))).is_ok(), "a domain")
                }
                "ipv6-address-group" => {
                    (first.is_some_and(|first| first.is_ipv6()), "an IPv6 address, subnet or range")
                }
                _ => (
                    first.is_some_and(|first| first.is_ipv4()) && !matches!(member.as_str(), "0.0.0.0" | "0.0.0.0/0"),
                    "an IPv4 address, subnet or range, other than 0.0.0.0",
                ),
            };
            if !fits {
                refuse!("each member of this group must be {expected}, not '{}'. Correct it.", printable(&member));
            }
        }
        Ok(())
    }
}
