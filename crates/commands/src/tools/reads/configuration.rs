//! Lists that are a slice of some other collection: reservations, VPNs and backups.

use std::net::IpAddr;

use controller::Request;
use model::{Field as F, Kind, Paging, Ty, view};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::rows::{Listing, mark_if_cut_short, newest_first, page_of, viewed, with, with_mark};
use crate::{Data, Result, Site};

const LEASE: &[F] = &[
    F::new("mac", Ty::Mac),
    F::text("name"),
    F::text("hostname"),
    F::text("fixed_ip"),
    F::flag("use_fixedip"),
    F::text("local_dns_record"),
    F::flag("local_dns_record_enabled"),
    F::new("last_seen", Ty::Time),
];

#[derive(Deserialize, JsonSchema)]
pub struct ListDhcpLeases {
    #[serde(flatten)]
    paging: Paging,
}

impl ListDhcpLeases {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        let (known, networks) = tokio::try_join!(Listing::known_clients(site, &[LEASE]), site.all(Kind::Network))?;
        let rows = known.rows()?.into_iter().map(|row| row.to_value());
        let mut leases: Vec<_> = rows.map(|row| with_mark(view(LEASE, &row), &row)).collect();
        let listed = leases.len();
        let address = |lease: &Value| lease["fixed_ip"].as_str()?.parse::<IpAddr>().ok();
        leases.retain(|lease| lease["use_fixedip"] == true);
        leases.sort_by_cached_key(address);
        let mut page = self.paging.page(leases, |lease| {
            // The subnet decides the network, whatever the record's own `network_id` says.
            let network = networks.iter().find(|network| {
                let subnet = network.text("ip_subnet").parse::<ipnet::IpNet>().ok();
                subnet.zip(address(&lease)).is_some_and(|(subnet, address)| subnet.contains(&address))
            });
            let place = json!({"network_id": network.map(|one| &one.id), "network": network.map(|one| one.title())});
            with(lease, place)
        });
        mark_if_cut_short(&mut page, listed);
        Ok(page.into())
    }
}

const VPN_PURPOSES: &[&str] = &["remote-user-vpn", "site-vpn", "vpn-client"];

const VPN: &[F] = &[
    F::text("id").from("_id"),
    F::text("name"),
    F::text("purpose"),
    F::text("vpn_type"),
    F::text("ip_subnet"),
    F::int("local_port"),
    F::text("ipsec_peer_ip"),
    F::new("remote_vpn_subnets", Ty::List(&Ty::Cidr)),
];

fn is_vpn(network: &model::Object) -> bool {
    VPN_PURPOSES.contains(&network.text("purpose").as_str())
}

#[derive(Deserialize, JsonSchema)]
pub struct ListVpns {
    #[serde(flatten)]
    paging: Paging,
}

impl ListVpns {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        let networks = site.all(Kind::Network).await?;
        let vpns = networks.iter().filter(|network| is_vpn(network));
        Ok(self
            .paging
            .page(vpns, |vpn| {
                site.marked(with(view(VPN, vpn.raw()), json!({"enabled": vpn.has("enabled", true)})), &vpn.id)
            })
            .into())
    }
}

const BACKUP: &[F] =
    &[F::text("filename"), F::new("time", Ty::Time), F::int("size"), F::text("version"), F::int("days")];

#[derive(Deserialize, JsonSchema)]
pub struct ListBackups {
    #[serde(flatten)]
    paging: Paging,
}

impl ListBackups {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        let request = Request::post(site.legacy(), "cmd/backup").json(json!({"cmd": "list-backups"}));
        let mut backups = viewed(site, request, BACKUP).await?;
        newest_first(&mut backups, "time");
        Ok(page_of(self.paging, backups).into())
    }
}
