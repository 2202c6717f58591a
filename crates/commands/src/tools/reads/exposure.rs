//! What the internet can reach: forwards, UPnP mappings, VPN servers, and the firewall's own openings.

use controller::Request;
use model::{Field as F, Kind, Object, Paging, port_ranges, view};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::rows::{first_given, if_supported, viewed, with};
use crate::{Data, Firewall, Result, Site, site::Objects};

/// Services that are attacked as soon as they are found.
const SENSITIVE: &[(u16, &str)] = &[
    (21, "FTP"),
    (22, "SSH"),
    (23, "Telnet"),
    (53, "DNS"),
    (139, "NetBIOS"),
    (161, "SNMP"),
    (445, "SMB"),
    (1433, "SQL Server"),
    (2049, "NFS"),
    (2375, "Docker"),
    (3306, "MySQL"),
    (3389, "RDP"),
    (5432, "PostgreSQL"),
    (5900, "VNC"),
    (6379, "Redis"),
    (9200, "Elasticsearch"),
    (27017, "MongoDB"),
];

const MAPPING: &[F] = &[
    F::text("id").from("_id"),
    F::text("name"),
    F::text("proto"),
    F::text("dst_port"),
    F::text("fwd"),
    F::text("fwd_port"),
    F::text("src"),
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum Risk {
    High,
    Medium,
    Low,
}

/// One way in. An empty `from`, `to` or `ports` means any.
#[derive(Default)]
struct Opening {
    via: &'static str,
    id: Value,
    name: Value,
    protocol: Value,
    from: Vec<String>,
    to: Vec<String>,
    /// The ports that are reached inside.
    ports: Vec<String>,
    wan_port: Value,
}

impl Opening {
    fn of(via: &'static str, object: &Object, protocol: &str) -> Self {
        let (id, name) = (object.id.as_str().into(), object.title().into());
        Self { via, id, name, protocol: object.get(protocol), ..Self::default() }
    }

    fn mapping(via: &'static str, row: &Value) -> Self {
        let listed = |field: &str| texts(&row[field]).into_iter().filter(|text| text != "any").collect();
        Self {
            via,
            id: row["id"].clone(),
            name: row["name"].clone(),
            protocol: row["proto"].clone(),
            from: listed("src"),
            to: listed("fwd"),
            ports: texts(&first_given([&row["fwd_port"], &row["dst_port"]])),
            wan_port: row["dst_port"].clone(),
        }
    }

    fn reaches(&self, port: u16) -> bool {
        self.ports.iter().flat_map(|ports| port_ranges(ports)).any(|range| range.contains(&port))
    }

    fn judged(self) -> (Risk, Value) {
        let services: Vec<_> =
            SENSITIVE.iter().filter(|(port, _)| self.reaches(*port)).map(|(_, name)| *name).collect();
        let is_icmp = self.protocol.as_str().is_some_and(|protocol| protocol.starts_with("icmp"));
        // `!` means everyone but these.
        let is_nearly_anyone = |from: &String| from.starts_with('!') || from.ends_with("/0");
        let is_limited = !self.from.is_empty() && !self.from.iter().any(is_nearly_anyone);
        let (risk, reason) = match self.via {
            _ if is_limited => (Risk::Low, "Only some sources may connect.".into()),
            _ if is_icmp => (Risk::Low, "ICMP only.".into()),
            "vpn_server" => (Risk::Low, "Anyone can reach it, but it asks for credentials.".into()),
            _ if self.ports.is_empty() => (Risk::High, "Anyone can reach every port.".into()),
            _ if !services.is_empty() => (Risk::High, format!("Anyone can reach {}.", services.join(", "))),
            _ => (Risk::Medium, "Anyone can connect.".into()),
        };
        let or_any = |list: Vec<String>| if list.is_empty() { "any".into() } else { list.join(",") };
        let shown = json!({
            "via": self.via, "id": self.id, "name": self.name, "risk": risk, "reason": reason, "protocol": self.protocol,
            "from": or_any(self.from), "wan_port": self.wan_port, "to": or_any(self.to), "ports": or_any(self.ports),
        });
        (risk, shown)
    }
}

fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::String(text) if !text.is_empty() => vec![text.clone()],
        Value::Number(number) => vec![number.to_string()],
        _ => Vec::new(),
    }
}

/// The site's groups and networks, to say what the ids in a rule stand for.
struct Lookup {
    groups: Objects,
    networks: Objects,
}

impl Lookup {
    /// The ports, or else the addresses, that these fields select.
    fn selected(&self, object: &Object, paths: &[&str], ports: bool) -> Vec<String> {
        let expand = |text: String| {
            if let Some(group) = self.groups.iter().find(|group| group.id == text) {
                let is_wanted = group.has("group_type", "port-group") == ports;
                return if is_wanted { group.texts("group_members") } else { Vec::new() };
            }
            vec![self.networks.iter().find(|network| network.id == text).map_or(text, |one| one.title().into())]
        };
        paths.iter().flat_map(|path| texts(&object.get(path))).flat_map(expand).collect()
    }

    /// A forward keeps its old `src` and group when its limit is switched off, or changed to the other sort.
    fn forward(&self, forward: &Object) -> Opening {
        let raw = forward.raw();
        let mut opening = Opening::mapping("port_forward", &view(MAPPING, raw));
        let group = self.selected(forward, &["src_firewall_group_id"], false);
        let is_by_group = match raw["src_limiting_type"].as_str() {
            Some(sort) => sort == "firewall_group",
            None => !group.is_empty(),
        };

        match F::flag("src_limiting_enabled").read(raw).as_bool() {
            Some(false) => opening.from.clear(),
            Some(true) if is_by_group => opening.from = group,
            // A record without the switch is from before there was one, when `src` alone was the limit.
            Some(true) | None => {}
        }
        opening
    }

    fn rule(&self, rule: &Object) -> Option<Opening> {
        let ruleset = rule.text("ruleset");
        let is_inbound = ruleset.starts_with("WAN") && !ruleset.ends_with("_OUT");
        let states = ["state_established", "state_related", "state_invalid"];
        let admits_new = rule.has("state_new", true) || states.iter().all(|state| rule.has(state, false));
        let mut to = self.selected(
            rule,
            &["dst_address", "dst_address_ipv6", "dst_networkconf_id", "dst_firewallgroup_ids"],
            false,
        );
        to.extend((to.is_empty() && ruleset.ends_with("_LOCAL")).then(|| "gateway".into()));
        (is_inbound && admits_new && rule.has("action", "accept")).then(|| Opening {
            from: self.selected(
                rule,
                &["src_address", "src_address_ipv6", "src_networkconf_id", "src_firewallgroup_ids"],
                false,
            ),
            to,
            ports: self.selected(rule, &["dst_port", "dst_firewallgroup_ids"], true),
            ..Opening::of("firewall_rule", rule, if ruleset.contains("v6") { "protocol_v6" } else { "protocol" })
        })
    }

    fn policy(&self, policy: &Object, zones: &Objects) -> Option<Opening> {
        let zone = |side: &str| zones.iter().find(|zone| zone.id == policy.text(&format!("{side}.zone_id")));
        let admits_new = match policy.text("connection_state_type").as_str() {
            "RESPOND_ONLY" => false,
            "CUSTOM" => policy.texts("connection_states").iter().any(|state| state == "NEW"),
            _ => true,
        };
        let is_inbound = zone("source")?.builtin() == Some("external");
        if !is_inbound || !admits_new || !policy.has("action", "ALLOW") || policy.is_generated() {
            return None;
        }
        // A selector that is switched off may keep its old values, and an inverted one leaves all the rest open.
        let selected = |side: &str, switch: &str, members: &[&str], inverses: &[&str]| {
            let path = |member: &&str| format!("{side}.{member}");
            let is_open = policy.has(&path(&switch), "ANY") || inverses.iter().any(|one| policy.has(&path(one), true));
            let members = members.iter().filter(|_| !is_open);
            members.flat_map(|one| self.selected(policy, &[&path(one)], switch == "port_matching_type")).collect()
        };
        let hosts = |side| -> Vec<String> {
            let inverses = ["match_opposite_ips", "match_opposite_networks"];
            selected(side, "matching_target", &["ips", "ip_group_id", "network_ids"], &inverses)
        };
        let mut from = hosts("source");
        from.extend(
            texts(&policy.raw()["source"]["regions"])
                .into_iter()
                .filter(|_| policy.has("source.matching_target", "REGION")),
        );
        let mut to = hosts("destination");
        to.extend(zone("destination").filter(|_| to.is_empty()).map(|zone| format!("zone {}", zone.title())));
        let ports =
            selected("destination", "port_matching_type", &["port", "port_group_id"], &["match_opposite_ports"]);
        Some(Opening { from, to, ports, ..Opening::of("firewall_policy", policy, "protocol") })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct AuditOpenPorts {
    #[serde(flatten)]
    paging: Paging,
}

impl AuditOpenPorts {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        let in_force = Request::get(site.legacy(), "stat/portforward");
        let (forwards, in_force, gateway, groups, networks, zones) = tokio::try_join!(
            site.all(Kind::PortForward),
            async { if_supported(viewed(site, in_force, MAPPING).await) },
            site.find(Kind::Setting, "usg"),
            site.all(Kind::FirewallGroup),
            site.all(Kind::Network),
            site.all(Kind::FirewallZone),
        )?;
        let firewall = site.firewall().await?;
        let rules =
            site.all(if firewall == Firewall::Zones { Kind::FirewallPolicy } else { Kind::FirewallRule }).await?;
        let lookup = Lookup { groups, networks };
        let is_on = |object: &&std::sync::Arc<Object>| object.has("enabled", true);
        let mut openings: Vec<_> = forwards.iter().filter(is_on).map(|forward| lookup.forward(forward)).collect();
        // The gateway lists every mapping in force. Those that nobody configured came by UPnP.
        let configured = site.held(Kind::PortForward).await?;
        let unasked = in_force.iter().flatten().filter(|row| configured.iter().all(|forward| row["id"] != forward.id));
        openings.extend(unasked.map(|row| Opening::mapping("upnp", row)));
        openings.extend(rules.iter().filter(is_on).filter_map(|rule| match firewall {
            Firewall::Zones => lookup.policy(rule, &zones),
            Firewall::Legacy => lookup.rule(rule),
        }));
        let servers = lookup.networks.iter().filter(is_on).filter(|one| one.text("purpose") == "remote-user-vpn");
        openings.extend(servers.map(|server| {
            let port = texts(&server.raw()["local_port"]).pop();
            let ports = vec![port.clone().unwrap_or_else(|| "default".into())];
            Opening {
                to: vec!["gateway".into()],
                ports,
                wan_port: port.into(),
                ..Opening::of("vpn_server", server, "vpn_type")
            }
        }));
        let mut judged: Vec<_> = openings.into_iter().map(Opening::judged).collect();
        judged.sort_by_key(|(risk, _)| *risk);
        let upnp = gateway.has("upnp_enabled", true);
        let summary = json!({
            "firewall": firewall, "upnp_enabled": upnp, "nat_pmp_enabled": gateway.has("upnp_nat_pmp_enabled", true),
            "disabled_forwards": forwards.iter().filter(|forward| !is_on(forward)).count(),
        });
        let mut page = with(self.paging.page(judged, |(_, shown)| shown), summary);
        if upnp && in_force.is_none() {
            page["incomplete"] = "UPnP is on, but this controller does not list the ports that it has opened.".into();
        }
        Ok(page.into())
    }
}
