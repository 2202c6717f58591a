//! Networks: gateway addresses, DHCP ranges, and VLAN and subnet clashes.

use std::{net::Ipv4Addr, sync::Arc};

use ipnet::Ipv4Net;
use model::{Change, Fields, Kind, Object, Op, plural};
use serde_json::{Value, json};

use super::{Draft, Edit, Rules, is_empty, preference, reserved_address, zones};
use crate::{Firewall, Planner, Result, Site, error::refuse, site::Index};

const RANGE: [&str; 2] = ["dhcpd_start", "dhcpd_stop"];

const VLAN: Index = Index { name: "vlan", term: |network| Some(network.get("vlan").as_i64()?.to_string()) };
const SUBNET: Index = Index { name: "subnet", term: |network| subnet(network).map(prefix_bits) };

pub(super) struct Networks;

impl Rules for Networks {
    fn reads(values: &Fields) -> Vec<Kind> {
        Vec::from_iter(values.contains_key("purpose").then_some(Kind::FirewallZone))
    }

    async fn complete(_: &Site, draft: &mut Draft<'_>) -> Result<()> {
        draft.imply_switch("dhcpd_dns_enabled", &Kind::Network.rests_on("dhcpd_dns_enabled"));
        if draft.given("vlan").is_some() {
            draft.imply("vlan_enabled", true);
        }
        if draft.gives("ipv6_interface_type", "pd") {
            // A controller refuses prefix delegation without a WAN and a range. These are the console's own defaults.
            for (path, value) in [("ipv6_pd_interface", "wan"), ("ipv6_pd_start", "::2"), ("ipv6_pd_stop", "::7d1")] {
                draft.fill(path, value);
            }
        }

        let Some(given) = draft.given("ip_subnet").filter(|_| draft.held.is_none_or(is_local)) else { return Ok(()) };
        let Some(mut subnet) = parse::<Ipv4Net>(given).filter(|subnet| (8..=30).contains(&subnet.prefix_len())) else {
            refuse!("the subnet must be IPv4, with a prefix from /8 to /30. Give one such as 10.0.50.0/24.");
        };
        // The controller wants the gateway's own address here.
        if subnet.addr() == subnet.network() {
            subnet = Ipv4Net::new(host(subnet, 1), subnet.prefix_len()).unwrap_or(subnet);
        }
        draft.set("ip_subnet", subnet.to_string());
        let size = u32::from(subnet.hostmask());
        let defaults = [size * 100 / 255, size * 200 / 255].map(|offset| offset.max(2).min(size - 1));
        let old_subnet = draft.held.and_then(self::subnet);
        // A moved subnet takes its DHCP range along, where that fits.
        let moved = RANGE.map(|path| {
            let address: Ipv4Addr = parse(&draft.held?.get(path))?;
            let base = if subnet.contains(&address) { subnet } else { old_subnet? };
            u32::from(address).checked_sub(base.network().into()).filter(|offset| *offset < size)
        });
        let offsets = if let [Some(start), Some(stop)] = moved { [start, stop] } else { defaults };
        if draft.held.is_none() {
            draft.imply("dhcpd_enabled", true);
        }
        if draft.get("dhcpd_enabled") == true || moved[0].is_some() {
            RANGE
                .into_iter()
                .zip(offsets)
                .for_each(|(path, offset)| draft.imply(path, host(subnet, offset).to_string()));
        }
        Ok(())
    }

    async fn check_fit(_: &Site, edit: &Edit<'_>) -> Result<()> {
        let network = edit.after;
        for (switch, on, needed) in [
            ("dhcpguard_enabled", json!(true), "dhcpd_ip_1"),
            ("dhcpd_ntp_enabled", json!(true), "dhcpd_ntp_1"),
            ("dhcpd_boot_enabled", json!(true), "dhcpd_boot_filename"),
            ("wan_type", json!("pppoe"), "wan_username"),
            ("vpn_type", json!("wireguard-server"), "local_port"),
            ("ipv6_interface_type", json!("pd"), "ipv6_pd_interface"),
            ("ipv6_interface_type", json!("pd"), "ipv6_pd_start"),
            ("ipv6_interface_type", json!("pd"), "ipv6_pd_stop"),
        ] {
            if edit.touches(&[switch, needed]) && network.has(switch, on.clone()) && !edit.is_set(needed) {
                refuse!("`{switch}` {} needs `{needed}`. Give it.", model::show(&on));
            }
        }
        let modes = ["dhcpd_enabled", "dhcp_relay_enabled"];
        if edit.touches(&modes) && modes.iter().all(|mode| network.has(mode, true)) {
            refuse!("a network cannot both serve and relay DHCP. Set `dhcpd_enabled` to false.");
        }
        if edit.touches(&["purpose", "network_isolation_enabled"])
            && network.has("network_isolation_enabled", true)
            && !network.has("purpose", "corporate")
        {
            refuse!("only a corporate network can have `network_isolation_enabled`. Leave it off.");
        }
        if edit.touches(&["vlan", "vlan_enabled"])
            && edit.is_set("vlan")
            && is_local(network)
            && !network.has("vlan_enabled", true)
        {
            refuse!("a network with a `vlan` needs `vlan_enabled`. Leave it on.");
        }

        if let Some(before) = edit.before.filter(|before| !is_local(before) || !is_local(network)) {
            if edit.touches(&["purpose"]) {
                refuse!("{} cannot change between a LAN, a WAN and a VPN. Make a new network.", before.subject());
            }
            if edit.touches(&["vlan"]) {
                refuse!("{} is a WAN or VPN, which has no `vlan`. A WAN's tag is `wan_vlan`.", before.subject());
            }
            return Ok(());
        }
        if edit.touches(&["purpose", "ip_subnet"]) {
            match (network.has("purpose", "vlan-only"), edit.is_set("ip_subnet")) {
                (false, false) => refuse!("the network needs a subnet. Give one such as 10.0.50.0/24."),
                (true, true) if edit.before.is_none() => refuse!("a vlan-only network has no subnet. Leave it out."),
                _ => {}
            }
        }
        check_dhcp_range(edit)
    }

    async fn check(site: &Site, edit: &Edit<'_>) -> Result<()> {
        super::network_links::check_mdns(site, edit).await
    }

    async fn prepare(planner: &mut Planner<'_>, edit: &Edit<'_>) -> Result<()> {
        let network = edit.after;
        check_clashes(planner.site, edit).await?;
        if edit.before.is_some_and(|before| !is_local(before)) {
            let subject = network.subject();
            if edit.touches(&["enabled"]) && network.has("enabled", false) {
                planner
                    .warn(format!("Everyone who comes in or goes out through {subject} is cut off, perhaps you too."));
            } else if edit.has_effect() && !edit.touches(&["enabled"]) {
                planner.warn(format!("This changes how {subject} connects. A wrong value cuts off all who use it."));
            }
            return Ok(());
        }

        warn_of_stranded_reservations(planner, edit).await?;
        zones::prepare_purpose(planner, edit).await?;
        if edit.before.is_some()
            && edit.touches(&["ip_subnet", "vlan", "enabled", "dhcpd_enabled", "network_isolation_enabled"])
        {
            planner.warn(match network.builtin() {
                Some(_) => {
                    "This is the management network. The change could cut you and your devices off from the controller."
                }
                None => "Clients of this network may lose their connection until they renew their address.",
            });
        }
        Ok(())
    }

    async fn prepare_delete(planner: &mut Planner<'_>, network: &Object) -> Result<()> {
        if !is_local(network) {
            refuse!(
                "{} is a WAN or VPN, which undo could not bring back. Delete it on the controller.",
                network.subject()
            );
        }
        super::profiles::stop_excluding(planner, network).await?;
        zones::leave_zone(planner, network).await
    }

    async fn side_effects(site: &Site, change: &Change) -> Result<Vec<Kind>> {
        let moves = change.op == Op::Update && zones::destination(change).is_some();
        Ok(Vec::from_iter((moves && site.firewall().await? == Firewall::Zones).then_some(Kind::FirewallZone)))
    }

    /// Under `auto`, a LAN always has the stock domain, and serves DHCP if it has a range.
    fn store(_: Option<&Object>, network: &mut Value) {
        if network["setting_preference"] == "auto" && matches!(network["purpose"].as_str(), Some("corporate" | "guest"))
        {
            preference::put_stock(Kind::Network, network, "domain_name");
            if !is_empty(&network[RANGE[0]]) {
                preference::put_stock(Kind::Network, network, "dhcpd_enabled");
            }
        }
    }

    /// A network names its zone too. Only answers need that, so a plan of many networks need not work it out for each.
    async fn shown(site: &Site, network: Arc<Object>) -> Result<Arc<Object>> {
        if !site.has_changes(Kind::FirewallZone) {
            return Ok(network);
        }
        let zones = site.all(Kind::FirewallZone).await?;
        Ok(match zones.iter().find(|zone| zone.texts("network_ids").contains(&network.id)) {
            Some(zone) => {
                Arc::new(network.with(&Fields::from_iter([("firewall_zone_id".into(), zone.id.as_str().into())])))
            }
            None => network,
        })
    }

    fn unrecorded(network: &Object) -> Vec<String> {
        match network.text("ipv6_interface_type").as_str() {
            "pd" => vec!["ipv6_pd_interface".into()],
            "single_network" => vec!["ipv6_single_network_interface".into()],
            _ => Vec::new(),
        }
    }
}

/// Whether this is a LAN or VLAN. WANs and VPNs share its collection.
pub fn is_local(network: &Object) -> bool {
    matches!(network.text("purpose").as_str(), "corporate" | "guest" | "vlan-only")
}

/// The network that a port carries untagged unless told otherwise.
pub async fn default_network(site: &Site) -> Result<Arc<Object>> {
    match site.all(Kind::Network).await?.iter().find(|network| network.builtin().is_some() && is_local(network)) {
        Some(network) => Ok(network.clone()),
        None => refuse!("this site has no default network. Check it on the controller."),
    }
}

pub(crate) fn subnet(network: &Object) -> Option<Ipv4Net> {
    parse(&network.get("ip_subnet"))
}

fn parse<T: std::str::FromStr>(value: &Value) -> Option<T> {
    value.as_str()?.parse().ok()
}

fn host(subnet: Ipv4Net, offset: u32) -> Ipv4Addr {
    u32::from(subnet.network()).saturating_add(offset).into()
}

async fn warn_of_stranded_reservations(planner: &mut Planner<'_>, edit: &Edit<'_>) -> Result<()> {
    let Some(old) = edit.before.and_then(subnet).filter(|_| planner.advises && edit.touches(&["ip_subnet"])) else {
        return Ok(());
    };
    let new = subnet(edit.after);
    let is_stranded = |address: Ipv4Addr| old.contains(&address) && new.is_none_or(|new| !new.contains(&address));
    let clients = planner.site.all(Kind::Client).await?;
    let mut stranded = clients.iter().filter(|client| reserved_address(client).is_some_and(is_stranded));
    if let Some(first) = stranded.next() {
        let (count, first) = (plural(1 + stranded.count() as u64, "reservation"), first.subject());
        planner.warn(format!("This leaves {count} outside the subnet, such as that of {first}. Change them too."));
    }
    Ok(())
}

fn check_dhcp_range(edit: &Edit) -> Result<()> {
    let network = edit.after;
    let Some(subnet) = subnet(network).filter(|_| {
        edit.touches(&["ip_subnet", "dhcpd_enabled", "dhcpd_gateway", "dhcpd_gateway_enabled", RANGE[0], RANGE[1]])
    }) else {
        return Ok(());
    };
    let is_host = |address: Ipv4Addr| subnet.network() < address && address < subnet.broadcast();
    if !is_host(subnet.addr()) {
        refuse!("{} cannot be a gateway's address. Give the subnet as {}.", subnet.addr(), subnet.trunc());
    }
    let gateway = parse(&network.get("dhcpd_gateway")).filter(|_| network.has("dhcpd_gateway_enabled", true));
    if let Some(gateway) = gateway.filter(|gateway| !is_host(*gateway)) {
        refuse!("`dhcpd_gateway` {gateway} lies outside {}. Give one inside it.", subnet.trunc());
    }
    match RANGE.map(|path| parse::<Ipv4Addr>(&network.get(path))) {
        _ if !network.has("dhcpd_enabled", true) => Ok(()),
        [Some(start), Some(stop)] if is_host(start) && is_host(stop) && start <= stop => Ok(()),
        [Some(start), Some(stop)] => {
            refuse!("the DHCP range {start} to {stop} does not run upwards within {}. Give both ends.", subnet.trunc())
        }
        _ => refuse!("DHCP needs a range. Give `dhcpd_start` and `dhcpd_stop`."),
    }
}

async fn check_clashes(site: &Site, edit: &Edit<'_>) -> Result<()> {
    let network = edit.after;
    let another = |found: Vec<Arc<Object>>| found.into_iter().find(|other| other.id != network.id);
    if let Some(vlan) = (VLAN.term)(network).filter(|_| edit.touches(&["vlan"]) && is_local(network)) {
        let mut users = site.lookup(Kind::Network, VLAN, &vlan).await?;
        users.retain(|other| is_local(other));
        if let Some(other) = another(users) {
            refuse!("VLAN {vlan} is already used by {}. Choose another VLAN id.", other.subject());
        }
    }
    if let Some(own) = subnet(network).filter(|_| edit.touches(&["ip_subnet"]))
        && let Some(other) = another(overlapping(site, own).await?)
        && let Some(theirs) = subnet(&other)
    {
        refuse!("{} overlaps {} of {}. Choose another subnet.", own.trunc(), theirs.trunc(), other.subject());
    }
    Ok(())
}

/// A subnet's prefix in binary. One subnet lies in another exactly when its bits start with the other's.
fn prefix_bits(subnet: Ipv4Net) -> String {
    format!("{:032b}", u32::from(subnet.network())).chars().take(subnet.prefix_len().into()).collect()
}

/// The networks whose subnets hold this one, or lie in it.
pub(super) async fn overlapping(site: &Site, subnet: Ipv4Net) -> Result<Vec<Arc<Object>>> {
    let (bits, mut found) = (prefix_bits(subnet), Vec::new());
    for length in 0..bits.len() {
        found.extend(site.lookup(Kind::Network, SUBNET, &bits[..length]).await?);
    }
    found.extend(site.lookup_from(Kind::Network, SUBNET, &bits, |other| other.starts_with(&bits)).await?);
    Ok(found)
}
