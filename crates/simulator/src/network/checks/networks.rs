//! Networks, WLANs, and the addresses and names on them.

use std::net::{Ipv4Addr, Ipv6Addr};

use ipnet::Ipv4Net;
use serde_json::Value;

use super::{Problems, is_set, others};
use crate::json::{Loose, among};
use crate::site::Site;

/// Only a CNAME may live longer.
const LONGEST_TTL: i64 = 86_400;

fn subnet(network: &Value) -> Option<Ipv4Net> {
    network.text("ip_subnet").parse().ok()
}

fn address(object: &Value, field: &str) -> Option<Ipv4Addr> {
    object.text(field).parse().ok()
}

fn has_ipv6(object: &Value, field: &str) -> bool {
    object.text(field).parse::<Ipv6Addr>().is_ok()
}

pub fn network(site: &Site, network: &Value, found: &mut Problems) {
    if let Some(vlan) = network.number("vlan") {
        let taken = others(site, "networkconf", network).any(|other| other.number("vlan") == Some(vlan));
        found.add_about(taken || !network.flag("vlan_enabled"), "VlanUsed", vlan.into());
    }

    let isolates_other = network.flag("network_isolation_enabled") && network["purpose"] != "corporate";
    found.add_if(isolates_other, "NetworkIsolationAppliedOnNonCorporateNetwork");
    found.add_if(network.flag("dhcpguard_enabled") && !is_set(network, "dhcpd_ip_1"), "MissingIPAddress");
    found
        .add_if(network.flag("dhcpd_enabled") && network.flag("dhcp_relay_enabled"), "DhcpServerAndRelayCannotCoexist");
    found.add_if(network.flag("dhcpd_ntp_enabled") && !is_set(network, "dhcpd_ntp_1"), "NtpAddressInvalid");
    found.add_if(network["wan_type"] == "pppoe" && !is_set(network, "wan_username"), "InvalidWanPppoeCredentials");
    found.add_if(network["vpn_type"] == "wireguard-server" && !network.has("local_port"), "MissingLocalPort");

    if network["ipv6_interface_type"] == "pd" {
        found.add_if(!is_set(network, "ipv6_pd_interface"), "PdRequiresAssignedDhcpv6Wan");
        found.add_if(!has_ipv6(network, "ipv6_pd_start") || !has_ipv6(network, "ipv6_pd_stop"), "InvalidIpv6Addr");
    }

    let Some(own) = subnet(network) else { return };
    let outside = |address: Ipv4Addr| !own.contains(&address) || address == own.network() || address == own.broadcast();
    let has_stray_gateway =
        network.flag("dhcpd_gateway_enabled") && address(network, "dhcpd_gateway").is_some_and(outside);
    found.add_if(own.prefix_len() < 31 && (outside(own.addr()) || has_stray_gateway), "GatewayIpNotInSubnet");

    let mut subnets = others(site, "networkconf", network).filter_map(|other| subnet(&other));
    found.add_if(subnets.any(|other| other.contains(&own) || own.contains(&other)), "SubnetOverlapped");

    let range = address(network, "dhcpd_start").zip(address(network, "dhcpd_stop"));
    let fits = range.is_some_and(|(start, stop)| !outside(start) && !outside(stop) && start <= stop);
    found.add_if(network.flag("dhcpd_enabled") && !fits, "Invalid");
}

pub fn wlan(wlan: &Value, found: &mut Problems) {
    let (security, wpa3) = (wlan.text("security"), wlan.flag("wpa3_support"));
    let has_private_keys = wlan.flag("private_preshared_keys_enabled");

    found.add_if(wlan.list("ap_group_ids").is_empty(), "ApGroupMissing");
    found.invalid_if(
        security == "wpapsk" && !wlan.has("x_passphrase") && !has_private_keys,
        "x_passphrase",
        "not null",
    );
    found.add_if(security == "wpaeap" && !is_set(wlan, "radiusprofile_id"), "RadiusProfileRequired");
    found.add_if(security == "open" && (wpa3 || wlan["pmf_mode"] == "required"), "InvalidSecurityPmfModeCombination");
    found.add_if(wpa3 && !among("optional required", wlan.text("pmf_mode")), "Wpa3RequiresPmf");
    found.add_if(!wpa3 && wlan.list("wlan_bands").contains(&"6g".into()), "Band6gRequiresWpa3");
    found.add_if(has_private_keys && (security != "wpapsk" || wpa3), "PrivatePresharedKeysRequireWpa2");
}

pub fn client(site: &Site, client: &Value, found: &mut Problems) {
    found.add_if(site.get("user", client.text("mac")).is_some_and(|other| other.id() != client.id()), "MacUsed");
    if !client.flag("use_fixedip") {
        return found.add_if(client.flag("local_dns_record_enabled"), "LocalDnsRecordRequiresFixedIp");
    }

    let mut subnets = site.all("networkconf").filter_map(|network| subnet(&network));
    let is_usable = address(client, "fixed_ip")
        .is_some_and(|fixed| subnets.any(|subnet| subnet.contains(&fixed) && subnet.addr() != fixed));
    let mut holders = site.mentioning("user", r#""use_fixedip":true"#);
    let is_reserved = holders.any(|other| other.id() != client.id() && other["fixed_ip"] == client["fixed_ip"]);
    let is_a_devices = site.find_by("device", "ip", client.text("fixed_ip")).is_some();

    found.add_about(!is_usable, "InvalidFixedIP", client["fixed_ip"].clone());
    found.add_about(is_reserved, "DuplicateFixedIP", client["fixed_ip"].clone());
    found.add_about(is_a_devices, "FixedIpAlreadyUsedByDevice", client["fixed_ip"].clone());
}

pub fn route(route: &Value, found: &mut Problems) {
    found.add_if(route["static-route_type"] == "nexthop-route" && !is_set(route, "static-route_nexthop"), "Invalid");
}

pub fn dns_record(site: &Site, record: &Value, found: &mut Problems) {
    let (name, is_alias) = (record.text("key"), record["record_type"] == "CNAME");

    let clashes = |other: Value| other["key"] == name && (is_alias || other["record_type"] == "CNAME");
    found.add_if(others(site, "static-dns", record).any(clashes), "StaticDnsCnameAliasOverlapsWithOtherRecords");

    let mut named_clients = site.mentioning("user", r#""local_dns_record_enabled":true"#);
    let is_a_clients = named_clients.any(|client| client.text("local_dns_record").eq_ignore_ascii_case(name));
    found.add_if(is_a_clients, "StaticDnsOverlapsWithDeviceLocalDns");

    let is_address = match record.text("record_type") {
        "A" => address(record, "value").is_some(),
        "AAAA" => has_ipv6(record, "value"),
        _ => true,
    };
    found.add_if(!is_address, "StaticDnsInvalidIpAddress");
    found.add_if(is_alias && name.contains('*'), "StaticDnsRecordInvalidParameters");
    found.invalid_if(!is_alias && record.number("ttl") > Some(LONGEST_TTL), "ttl", &format!("0..{LONGEST_TTL}"));
}
