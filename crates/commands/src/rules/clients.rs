//! Clients: reservations and local DNS names.

use std::{net::Ipv4Addr, sync::Arc};

use model::{Action, Fields, Kind, Object};
use serde_json::Value;

use super::{Draft, Edit, Reference, Rules, is_local, networks, subnet};
use crate::{Planner, Result, Site, error::refuse, site::Index};

const RESERVED: Index = Index {
    name: "reserved address",
    term: |client| Some(reserved_address(Some(client).filter(|client| client.may_mention("fixed_ip"))?)?.to_string()),
};

pub(super) struct Clients;

impl Rules for Clients {
    fn reads(values: &Fields) -> Vec<Kind> {
        let gives = |path: &str| values.get(path).is_some_and(|value| !value.is_null() && *value != false);
        let mut kinds = Vec::new();
        if gives("fixed_ip") || gives("use_fixedip") {
            kinds.extend([Kind::Network, Kind::Client, Kind::Device]);
        }
        if gives("local_dns_record") || gives("local_dns_record_enabled") {
            kinds.push(Kind::DnsRecord);
        }
        kinds
    }

    async fn complete(site: &Site, draft: &mut Draft<'_>) -> Result<()> {
        draft.imply_switch("use_fixedip", &["fixed_ip"]);
        draft.imply_switch("local_dns_record_enabled", &["local_dns_record"]);
        draft.imply_switch("virtual_network_override_enabled", &["virtual_network_override_id"]);
        if draft.given("fixed_ap_mac").is_some() {
            draft.imply("fixed_ap_enabled", true);
        }
        if draft.gives("use_fixedip", false) {
            draft.imply("local_dns_record_enabled", false);
        }
        let Some(address) = draft.given("fixed_ip").cloned() else { return Ok(()) };
        if let Some(network) = network_holding(site, &address).await? {
            if draft.given("network_id").is_some_and(|given| *given != *network.id) {
                refuse!(
                    "{} lies in {}, not in the network given. Correct one of them.",
                    model::show(&address),
                    network.subject()
                );
            }
            draft.set("network_id", network.id.as_str());
        }
        Ok(())
    }

    async fn check(site: &Site, edit: &Edit<'_>) -> Result<()> {
        let client = edit.after;
        if let Some(address) = reserved_address(client).filter(|_| edit.touches(&["use_fixedip", "fixed_ip"])) {
            let (address, devices) = (address.to_string(), site.all(Kind::Device).await?);
            let has_it = |device: &&Arc<Object>| device.may_mention(&address) && device.text("ip") == address;
            if let Some(device) = devices.iter().filter(has_it).find(|device| device.key != client.key) {
                refuse!("{address} is the address of {}. Choose another.", device.subject());
            }
        }
        check_unstranded(site, edit).await?;
        if client.has("local_dns_record_enabled", true)
            && edit.touches(&["local_dns_record_enabled", "local_dns_record"])
        {
            let name = client.text("local_dns_record");
            if let Some(record) =
                site.all(Kind::DnsRecord).await?.iter().find(|one| one.key.eq_ignore_ascii_case(&name))
            {
                refuse!("{} has that name already. Choose another, or delete the record.", record.subject());
            }
        }
        Ok(())
    }

    async fn prepare(planner: &mut Planner<'_>, edit: &Edit<'_>) -> Result<()> {
        let client = edit.after;
        let is_reserved = client.has("use_fixedip", true);
        if is_reserved && edit.touches(&["use_fixedip", "fixed_ip"]) {
            let (address, text) = (client.get("fixed_ip"), client.text("fixed_ip"));
            if network_holding(planner.site, &address).await?.is_none() {
                refuse!("{} is not a free host address of any network. Give one that is.", model::show(&address));
            }
            let holders = planner.site.lookup(Kind::Client, RESERVED, &text).await?;
            if let Some(other) = holders.iter().find(|other| other.key != client.key) {
                refuse!("{text} is already reserved for {}. Choose another address.", other.subject());
            }
        }
        if !is_reserved
            && client.has("local_dns_record_enabled", true)
            && edit.touches(&["local_dns_record_enabled", "use_fixedip"])
        {
            refuse!("a local DNS record needs a fixed IP. Give `fixed_ip` too.");
        }
        if edit.touches(&["blocked"]) && client.has("blocked", true) {
            planner.warn(format!(
                "{} loses all access. Make sure that it is not the machine you are on.",
                client.subject()
            ));
        }
        Ok(())
    }

    fn check_action(planner: &mut Planner<'_>, action: Action, _: &Object) -> Result<()> {
        if action == Action::Forget {
            planner.warn("The client's name, reservation and history are erased.");
        }
        Ok(())
    }

    fn lost_by_delete(_: &Object) -> Option<&'static str> {
        Some("The controller forgets this client, with its history, which undo cannot bring back.")
    }

    /// A removed reservation keeps its network, which then means nothing.
    async fn reference(_: &Site, client: &Object, path: &str, _: &Object) -> Result<Reference> {
        Ok(if path == "network_id" && !client.has("use_fixedip", true) {
            Reference::Dangles
        } else {
            Reference::Blocks
        })
    }
}

/// Refuses to write to a client whose reservation an earlier change of the plan has left outside every subnet.
async fn check_unstranded(site: &Site, edit: &Edit<'_>) -> Result<()> {
    let client = edit.after;
    let Some(address) = reserved_address(client).filter(|_| site.has_changes(Kind::Network)) else { return Ok(()) };
    // Blocking is a command, which the controller carries out without looking at the record.
    let is_written = client.modelled().any(|field| field.switch.is_none() && edit.touches(&[field.name]));
    if is_written
        && !edit.touches(&["use_fixedip", "fixed_ip"])
        && network_holding(site, &client.get("fixed_ip")).await?.is_none()
        && site.held(Kind::Network).await?.iter().any(|network| has_host(network, address))
    {
        refuse!(
            "{} reserves {address}, which no network holds any more. Change or remove that first.",
            client.subject()
        );
    }
    Ok(())
}

pub(crate) async fn network_holding(site: &Site, address: &Value) -> Result<Option<Arc<Object>>> {
    let Some(address) = address.as_str().and_then(|text| text.parse::<Ipv4Addr>().ok()) else { return Ok(None) };
    Ok(networks::overlapping(site, address.into()).await?.into_iter().find(|network| has_host(network, address)))
}

fn has_host(network: &Object, address: Ipv4Addr) -> bool {
    is_local(network)
        && subnet(network).is_some_and(|subnet| {
            subnet.network() < address && address < subnet.broadcast() && address != subnet.addr()
        })
}

/// A removed reservation keeps its address, which then means nothing.
pub(crate) fn reserved_address(client: &Object) -> Option<Ipv4Addr> {
    client.text("fixed_ip").parse().ok().filter(|_| client.has("use_fixedip", true))
}
