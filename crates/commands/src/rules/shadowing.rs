//! Warning of a policy or rule whose traffic is all taken by one that runs earlier.

use std::{net::IpAddr, ops::RangeInclusive};

use model::{Field, Kind, Object, Ty, address_range, port_ranges};
use serde_json::Value;

use super::{is_empty, policies::missing_selectors, subnet};
use crate::{Planner, Result, Site};

/// Looks both ways: at the first that hides this rule, and at each that this rule would overrule.
pub(crate) async fn warn_if_shadowed(planner: &mut Planner<'_>, rule: &Object) -> Result<()> {
    if !matches!(rule.kind, Kind::FirewallPolicy | Kind::FirewallRule) {
        return Ok(());
    }
    let all = planner.site.all(rule.kind).await?;
    let place = all.iter().position(|other| other.id == rule.id).unwrap_or(0);
    let mut is_shadowed = false;
    for (at, other) in all.iter().enumerate().filter(|(_, other)| other.id != rule.id && !other.is_generated()) {
        let runs_earlier = match rule.kind {
            Kind::FirewallRule => other.get("rule_index").as_i64() < rule.get("rule_index").as_i64(),
            _ => (other.has("after_generated", true), at) < (rule.has("after_generated", true), place),
        };
        let (earlier, later, matters) = match runs_earlier {
            true => (&**other, rule, !is_shadowed),
            false => (rule, &**other, other.has("enabled", true) && !other.has("action", rule.get("action"))),
        };
        if matters && covers(planner.site, earlier, later).await? {
            is_shadowed |= runs_earlier;
            let (earlier, later) = (earlier.subject(), later.subject());
            planner.warn(format!(
                "{earlier} runs first and takes all the traffic of {later}, which will have no effect. Place it earlier."
            ));
        }
    }
    Ok(())
}

async fn covers(site: &Site, earlier: &Object, later: &Object) -> Result<bool> {
    let spec = earlier.kind.spec();
    if is_narrowed_unseen(earlier) {
        return Ok(false);
    }
    // A rule for new connections takes a later rule's traffic too: what never opens has no other packets.
    let opens = earlier.texts("connection_states").contains(&"NEW".into()) || earlier.has("state_new", true);
    let has_states =
        ["state_established", "state_related", "state_invalid"].iter().any(|state| earlier.has(state, true));
    let is_alongside = spec.within.iter().all(|path| earlier.has(path, later.get(path)));
    if !is_alongside || !earlier.has("enabled", true) || (has_states && !opens) || is_negated(earlier) {
        return Ok(false);
    }
    let narrows = |field: &&Field| match field.name {
        "connection_state_type" | "connection_states" => !opens,
        "schedule" | "ip_version" | "icmp_typename" | "icmp_v6_typename" | "match_ip_sec" | "match_ip_sec_type" => true,
        _ => field.selector,
    };
    for field in earlier.modelled().filter(narrows).filter(|field| !field.is_unset(&earlier.get(field.name))) {
        if is_negated(later) || !includes(site, field, earlier, later).await? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether a policy matches by something that we cannot compare, such as a VPN user.
fn is_narrowed_unseen(rule: &Object) -> bool {
    let is_selector = |(path, value): (String, Value)| path.contains('.') && !is_empty(&value) && value != false;
    let has_unknown_target = rule.kind == Kind::FirewallPolicy && !missing_selectors(rule).is_empty();
    has_unknown_target || rule.carried().into_iter().any(is_selector)
}

fn is_negated(rule: &Object) -> bool {
    let negates = |field: &&Field| field.name.contains("match_opposite") || field.name.contains("match_excepted");
    rule.kind.fields().iter().filter(negates).any(|field| rule.has(field.name, true))
}

/// Whether one selector of the earlier rule admits all that the later rule does, however that is spelt.
async fn includes(site: &Site, field: &Field, earlier: &Object, later: &Object) -> Result<bool> {
    let wide = Reach::of(site, earlier, field).await?;
    if wide.addresses.is_empty() && wide.ports.is_empty() {
        return Ok(match (earlier.get(field.name), later.get(field.name)) {
            (Value::Array(wide), Value::Array(narrow)) => {
                !narrow.is_empty() && narrow.iter().all(|one| wide.contains(one))
            }
            (wide, narrow) if wide == "tcp_udp" && (narrow == "tcp" || narrow == "udp") => true,
            (wide, narrow) => field.same(&wide, &narrow),
        });
    }
    let mut narrow = Reach::default();
    for other in later.kind.fields().iter().filter(|other| other.selector && side(other) == side(field)) {
        let reach = Reach::of(site, later, other).await?;
        narrow.addresses.extend(reach.addresses);
        narrow.ports.extend(reach.ports);
    }
    Ok(admits(&wide.addresses, &narrow.addresses) && admits(&wide.ports, &narrow.ports))
}

/// The `src` of `src_port`, or the `source` of `source.port`.
fn side(field: &Field) -> Option<&str> {
    field.name.split(['_', '.']).next()
}

/// No ranges at all means anything.
fn admits<T: PartialOrd>(wide: &[RangeInclusive<T>], narrow: &[RangeInclusive<T>]) -> bool {
    let is_inside =
        |one: &RangeInclusive<T>| wide.iter().any(|all| all.contains(one.start()) && all.contains(one.end()));
    wide.is_empty() || (!narrow.is_empty() && narrow.iter().all(is_inside))
}

/// The addresses and ports that a selector stands for, through the groups and networks that it names.
#[derive(Default)]
struct Reach {
    addresses: Vec<RangeInclusive<IpAddr>>,
    ports: Vec<RangeInclusive<u16>>,
}

impl Reach {
    async fn of(site: &Site, rule: &Object, field: &Field) -> Result<Self> {
        let (ty, values) = match &field.ty {
            Ty::List(item) => (*item, rule.texts(field.name)),
            single => (single, vec![rule.text(field.name)]),
        };
        let mut reach = Self::default();
        for value in values.iter().filter(|value| !value.is_empty()) {
            match ty {
                Ty::Address | Ty::Ports => reach.add(value),
                Ty::Ref(Kind::FirewallGroup) => {
                    let group = site.by_id(Kind::FirewallGroup, value).await?;
                    group.iter().flat_map(|group| group.texts("group_members")).for_each(|member| reach.add(&member));
                }
                Ty::Ref(Kind::Network) => {
                    let network = site.by_id(Kind::Network, value).await?;
                    let Some(subnet) = network.as_deref().and_then(subnet) else { continue };
                    let is_gateway = rule.has(&field.name.replace("_id", "_type"), "ADDRv4");
                    reach.add(&if is_gateway { subnet.addr().to_string() } else { subnet.to_string() });
                }
                _ => {}
            }
        }
        Ok(reach)
    }

    fn add(&mut self, text: &str) {
        self.addresses.extend(address_range(text));
        self.ports.extend(port_ranges(text));
    }
}
