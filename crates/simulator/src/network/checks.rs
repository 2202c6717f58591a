//! Rules that span fields or objects, and the fields that the controller derives.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;
use serde_json::{Value, json};

use crate::json::{Loose, among};
use crate::schema::rules::{is_addresses, is_ports};
use crate::site::Site;
use crate::wire::{Answer, Refusal, refuse_if};

/// Checks an object as it is about to be stored. `before` is null for a new one.
pub fn settle(site: &Site, collection: &str, object: &mut Value, before: &Value) -> Answer<()> {
    match collection {
        "networkconf" => network(site, object),
        "wlanconf" => wlan(site, object),
        "user" => client(site, object, before),
        "firewallrule" => rule(site, object),
        "firewallgroup" => group(object),
        "portconf" => {
            derive_forward(object);
            Ok(())
        }
        "routing" => {
            let lacks_hop =
                object["static-route_type"] == "nexthop-route" && object.text("static-route_nexthop").is_empty();
            refuse_if(lacks_hop, "Invalid")
        }
        "static-dns" => dns_record(site, object),
        "trafficroutes" | "trafficrules" => traffic(collection, object),
        _ => Ok(()),
    }
}

fn others(site: &Site, collection: &str, object: &Value) -> impl Iterator<Item = Value> {
    site.all(collection).filter(|other| other.id() != object.id())
}

fn subnet(network: &Value) -> Option<Ipv4Net> {
    network.text("ip_subnet").parse().ok()
}

fn address(object: &Value, field: &str) -> Option<Ipv4Addr> {
    object.text(field).parse().ok()
}

fn network(site: &Site, network: &Value) -> Answer<()> {
    if let Some(vlan) = network.number("vlan") {
        let taken = others(site, "networkconf", network).any(|other| other.number("vlan") == Some(vlan));
        refuse_if(taken || !network.flag("vlan_enabled"), "VlanUsed")?;
    }
    let isolates_other = network.flag("network_isolation_enabled") && network["purpose"] != "corporate";
    refuse_if(isolates_other, "NetworkIsolationAppliedOnNonCorporateNetwork")?;
    refuse_if(network.flag("dhcpguard_enabled") && address(network, "dhcpd_ip_1").is_none(), "MissingIPAddress")?;
    refuse_if(network.flag("dhcpd_enabled") && network.flag("dhcp_relay_enabled"), "DhcpServerAndRelayCannotCoexist")?;
    refuse_if(network.flag("dhcpd_ntp_enabled") && address(network, "dhcpd_ntp_1").is_none(), "NtpAddressInvalid")?;
    refuse_if(network["wan_type"] == "pppoe" && network.text("wan_username").is_empty(), "InvalidWanPppoeCredentials")?;
    refuse_if(network["vpn_type"] == "wireguard-server" && !network.has("local_port"), "MissingLocalPort")?;
    let Some(own) = subnet(network) else { return Ok(()) };
    let outside = |address: Ipv4Addr| !own.contains(&address) || address == own.network() || address == own.broadcast();
    let gateway = address(network, "dhcpd_gateway").filter(|_| network.flag("dhcpd_gateway_enabled"));
    refuse_if(own.prefix_len() < 31 && (outside(own.addr()) || gateway.is_some_and(outside)), "GatewayIpNotInSubnet")?;
    let mut subnets = others(site, "networkconf", network).filter_map(|other| subnet(&other));
    refuse_if(subnets.any(|other| other.contains(&own) || own.contains(&other)), "SubnetOverlapped")?;
    let range = address(network, "dhcpd_start").zip(address(network, "dhcpd_stop"));
    let fits = range.is_some_and(|(start, stop)| !outside(start) && !outside(stop) && start <= stop);
    refuse_if(network.flag("dhcpd_enabled") && !fits, "Invalid")
}

fn wlan(site: &Site, wlan: &mut Value) -> Answer<()> {
    refuse_if(wlan.list("ap_group_ids").is_empty(), "ApGroupMissing")?;
    let has_key = wlan.has("x_passphrase") || wlan.flag("private_preshared_keys_enabled");
    if wlan["security"] == "wpapsk" && !has_key {
        return Err(Refusal::invalid("x_passphrase", "not null"));
    }
    refuse_if(wlan["security"] == "wpaeap" && wlan.text("radiusprofile_id").is_empty(), "RadiusProfileRequired")?;
    let wpa3 = wlan.flag("wpa3_support");
    refuse_if(wpa3 && !among("optional required", wlan.text("pmf_mode")), "Wpa3RequiresPmf")?;
    refuse_if(!wpa3 && wlan.list("wlan_bands").contains(&"6g".into()), "Band6gRequiresWpa3")?;
    let mut groups = wlan.list("ap_group_ids").iter().filter_map(|id| site.get("apgroups", id.as_str()?));
    if wlan["ap_group_mode"] == "groups" && groups.any(|group| group["attr_hidden_id"] == "default") {
        wlan["ap_group_mode"] = "all".into();
    }
    Ok(())
}

fn client(site: &Site, client: &Value, before: &Value) -> Answer<()> {
    refuse_if(before.is_null() && site.get("user", client.text("mac")).is_some(), "MacUsed")?;
    if !client.flag("use_fixedip") {
        return refuse_if(client.flag("local_dns_record_enabled"), "LocalDnsRecordRequiresFixedIp");
    }
    let fixed = address(client, "fixed_ip").ok_or(Refusal::bad("InvalidFixedIP"))?;
    let mut subnets = site.all("networkconf").filter_map(|network| subnet(&network));
    refuse_if(!subnets.any(|subnet| subnet.contains(&fixed) && subnet.addr() != fixed), "InvalidFixedIP")?;
    let mut holders = site.mentioning("user", r#""use_fixedip":true"#);
    refuse_if(
        holders.any(|other| other.id() != client.id() && other["fixed_ip"] == client["fixed_ip"]),
        "DuplicateFixedIP",
    )
}

fn rule(site: &Site, rule: &Value) -> Answer<()> {
    let is_untyped = |side| {
        !rule.text(&format!("{side}_networkconf_id")).is_empty() && !rule.has(&format!("{side}_networkconf_type"))
    };
    refuse_if(is_untyped("src") || is_untyped("dst"), "FirewallRuleNetworkConfTypeRequired")?;
    let index = rule.number("rule_index");
    let in_range = matches!(index, Some(20_000..30_000 | 40_000..50_000));
    refuse_if(site.has_zones() || !in_range, "FirewallRuleIndexOutOfRange")?;
    let same_place = |other: Value| other["ruleset"] == rule["ruleset"] && other.number("rule_index") == index;
    refuse_if(others(site, "firewallrule", rule).any(same_place), "FirewallRuleIndexExisted")
}

fn group(group: &Value) -> Answer<()> {
    let fits = if group["group_type"] == "port-group" { is_ports } else { is_addresses };
    refuse_if(
        !group.list("group_members").iter().all(|member| member.as_str().is_some_and(fits)),
        "FirewallGroupInvalidArgs",
    )
}

/// Only port security with no allowed MAC disables a port, and that takes the port's networks away.
pub fn settle_port(port: &mut Value) {
    if port.flag("port_security_enabled") && port.list("port_security_mac_address").is_empty() {
        port.merge(&json!({"forward": "disabled", "native_networkconf_id": "", "tagged_vlan_mgmt": "block_all"}));
    } else if port.has("forward") {
        port["forward"] = "all".into();
        derive_forward(port);
    }
}

fn derive_forward(profile: &mut Value) {
    let forward = match (profile.text("forward"), profile.text("tagged_vlan_mgmt")) {
        ("disabled", _) | (_, "") => return,
        (_, "block_all") => "native",
        (_, "custom") => "customize",
        _ => "all",
    };
    profile["forward"] = forward.into();
}

fn dns_record(site: &Site, record: &Value) -> Answer<()> {
    let clashes = |other: Value| {
        other["key"] == record["key"] && [&other, record].iter().any(|one| one["record_type"] == "CNAME")
    };
    refuse_if(others(site, "static-dns", record).any(clashes), "StaticDnsCnameAliasOverlapsWithOtherRecords")?;
    refuse_if(record["record_type"] == "A" && address(record, "value").is_none(), "StaticDnsInvalidIpAddress")
}

fn traffic(collection: &str, rule: &Value) -> Answer<()> {
    let has_all_lists = ["domains", "ip_addresses", "ip_ranges", "regions"].iter().all(|field| rule.has(field));
    refuse_if(collection == "trafficroutes" && !has_all_lists, "InvalidObject")?;
    refuse_if(rule.list("target_devices").is_empty(), "InvalidObject")?;
    refuse_if(rule["matching_target"] == "DOMAIN" && rule.list("domains").is_empty(), "MissingDomain")
}
