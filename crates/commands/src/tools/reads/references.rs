//! Everything in a site's configuration that mentions an address or an object, and how to change each mention.

use std::{net::IpAddr, sync::Arc};

use futures::future::try_join_all;
use ipnet::IpNet;
use model::{Kind, Mac, Module, Object, Paging, Storage, printable, split_keyed};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::rows::{if_supported, mark_if_cut_short, with};
use crate::{Data, Error, Result, Site, Tool, error::refuse, rules::reserved_address, site::Objects};

#[derive(Deserialize, JsonSchema)]
pub struct FindReferences {
    /// An IP, a MAC, a host name, or an object's id or exact name
    value: String,
    /// Tells objects of one name apart, such as network or firewall_group
    kind: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum Match {
    Exact,
    Range,
    Subnet,
    /// It refers to a group that holds the address.
    Group,
}

enum Needle {
    Address(IpAddr),
    /// Ids, MACs in normal form, or a name.
    Texts(Vec<String>),
}

struct Hit {
    object: Arc<Object>,
    path: String,
    how: Match,
}

fn spans(from: &str, to: &str, address: IpAddr) -> bool {
    let bounds = from.trim().parse::<IpAddr>().ok().zip(to.trim().parse::<IpAddr>().ok());
    bounds.is_some_and(|(from, to)| (from..=to).contains(&address))
}

impl Needle {
    fn in_text(&self, text: &str) -> Option<Match> {
        match self {
            Self::Texts(texts) => texts.iter().any(|wanted| wanted.eq_ignore_ascii_case(text)).then_some(Match::Exact),
            Self::Address(address) => match (text.parse::<IpNet>(), text.split_once('-')) {
                // A network's subnet is written with its gateway's address.
                (Ok(subnet), _) if subnet.addr() == *address => Some(Match::Exact),
                (Ok(subnet), _) => subnet.contains(address).then_some(Match::Subnet),
                (_, Some((from, to))) => spans(from, to, *address).then_some(Match::Range),
                _ => (text.parse() == Ok(*address)).then_some(Match::Exact),
            },
        }
    }

    /// Whether two members of an object bound a range that holds the address.
    fn between(&self, object: &Value, from: &str, to: &str) -> Option<Match> {
        let Self::Address(address) = self else { return None };
        spans(object[from].as_str()?, object[to].as_str()?, *address).then_some(Match::Range)
    }

    fn in_value(&self, value: &Value) -> Option<Match> {
        match value {
            Value::String(text) => self.in_text(text),
            Value::Array(items) => items.iter().filter_map(|item| self.in_value(item)).min(),
            Value::Object(members) => {
                let inside = members.values().filter_map(|member| self.in_value(member));
                inside.chain(self.between(value, "ip_start", "ip_stop")).min()
            }
            _ => None,
        }
    }

    /// Devices and clients are many, and hold no subnets, so most need not be parsed.
    fn may_be_in(&self, object: &Object) -> bool {
        match self {
            _ if !object.kind.is_keyed_by_mac() => true,
            Self::Address(address) => object.may_mention(&address.to_string()),
            Self::Texts(texts) => {
                texts.iter().any(|text| object.may_mention(text) || object.may_mention(&text.to_lowercase()))
            }
        }
    }

    fn hits<'a>(&self, objects: impl Iterator<Item = &'a Arc<Object>>) -> Vec<Hit> {
        let mut hits = Vec::new();
        for object in objects.filter(|object| self.may_be_in(object) && !object.is_generated()) {
            let mut values = object.fields();
            let read_only = object.modelled().filter(|field| !field.writable);
            values.extend(read_only.map(|field| (field.name.to_owned(), field.read(object.raw()))));
            for (path, _) in values.iter().filter(|(path, _)| is_in_force(object, path)) {
                let pool = || self.between(object.raw(), "dhcpd_start", "dhcpd_stop").filter(|_| path == "dhcpd_start");
                let how = self.in_value(&shown_value(object, path)).or_else(pool);
                hits.extend(how.map(|how| Hit { object: object.clone(), path: path.clone(), how }));
            }
        }
        hits
    }
}

/// A removed reservation keeps its address, and a network without DHCP its range.
fn is_in_force(object: &Object, path: &str) -> bool {
    match path {
        "dhcpd_start" | "dhcpd_stop" => object.has("dhcpd_enabled", true),
        _ => object.field(path).is_some_and(|field| field.is_in_force(object.raw())),
    }
}

/// Secrets are hidden before they are searched, or a search could confirm a guess at one.
fn shown_value(object: &Object, path: &str) -> Value {
    object.kind.hidden(path, object.get(path))
}

impl Hit {
    fn tool(&self) -> Option<&'static Tool> {
        let kind = self.object.kind;
        kind.field(&self.path).filter(|field| field.writable && field.name != "mac")?;
        let name = match (kind, split_keyed(&self.path)) {
            (Kind::Device, Some(("port_overrides", _, member))) if is_set_by_set_ports(member) => "set_ports".into(),
            (Kind::Network, _) => "update_vlan".into(),
            (Kind::Setting, _) => "update_settings".into(),
            _ => format!("update_{kind}"),
        };
        Tool::named(&name).ok()
    }

    fn show(&self) -> Value {
        let Self { object, path, how } = self;
        let handle = if object.kind.is_keyed_by_mac() { &object.key } else { &object.id };
        let tool = self.tool();
        json!({
            "kind": object.kind, "id": object.id, "name": object.title(), "match": how,
            "field": path, "value": shown_value(object, path), "tool": tool.map(|tool| &tool.name),
            "arguments": tool.map(|_| json!({object.kind.spec().id_argument: handle})),
        })
    }
}

/// Every list that can mention something. A version that lacks a collection holds nothing in it.
async fn configuration(site: &Site) -> Result<Vec<Objects>> {
    let is_searched = |kind: &&Kind| {
        let spec = kind.spec();
        spec.module == Module::Network && spec.storage != Storage::PolicyOrder && **kind != Kind::Voucher
    };
    let list = |kind: Kind| async move { if_supported(site.all(kind).await).map(Option::unwrap_or_default) };
    try_join_all(Kind::ALL.iter().filter(is_searched).copied().map(list).collect::<Vec<_>>()).await
}

impl FindReferences {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        let value = self.value.trim();
        if value.is_empty() {
            refuse!("`value` is blank. Give an IP, a MAC, or an object's id or name.");
        }
        let kind = self.kind.as_deref().map(kind_named).transpose()?;
        let mut lists = configuration(site).await?;
        let known_clients = site.all(Kind::Client).await.map_or(0, |clients| clients.len());
        let (needle, subject) = match (value.parse::<IpAddr>(), value.parse::<Mac>()) {
            (Ok(address), _) if kind.is_none() => (Needle::Address(address), None),
            (_, Ok(mac)) if kind.is_none() => {
                // The list of clients may have been cut short before this one.
                let client = site.by_mac(Kind::Client, mac).await?;
                lists.retain(|list| list.first().is_none_or(|first| first.kind != Kind::Client));
                lists.push(Arc::new(Vec::from_iter(client)));
                (Needle::Texts(vec![mac.to_string()]), None)
            }
            _ => {
                let subject = match kind {
                    Some(kind) => Some(site.find(kind, value).await?),
                    None => object_named(&lists, value)?,
                };
                (Needle::Texts(subject.as_deref().map_or_else(|| vec![value.to_owned()], handles)), subject)
            }
        };
        let objects = || lists.iter().flat_map(|list| list.iter());
        let is_subject =
            |object: &Object| subject.as_ref().is_some_and(|it| it.kind == object.kind && it.id == object.id);
        let mut hits = needle.hits(objects());
        // Rules, forwards and DNS records know a client by the address that is reserved for it.
        let reserved = subject.as_deref().and_then(reserved_address);
        hits.extend(reserved.into_iter().flat_map(|address| Needle::Address(address.into()).hits(objects())));
        hits.retain(|hit| !is_subject(&hit.object));
        let is_plain_text = value.parse::<IpAddr>().is_err() && value.parse::<Mac>().is_err() && subject.is_none();
        if is_plain_text && hits.is_empty() {
            refuse!(
                "no object has the id or exact name '{}', and nothing mentions it. Check the spelling.",
                printable(value).chars().take(128).collect::<String>()
            );
        }
        let groups = hits.iter().filter(|hit| hit.object.kind == Kind::FirewallGroup);
        let groups = Needle::Texts(groups.map(|hit| hit.object.id.clone()).collect());
        hits.extend(groups.hits(objects()).into_iter().map(|hit| Hit { how: Match::Group, ..hit }));
        hits.sort_by_key(|hit| hit.how);
        let subject = subject.map(|object| json!({"kind": object.kind, "id": object.id, "name": object.title()}));
        let mut page = with(self.paging.page(&hits, Hit::show), json!({"object": subject}));
        if value.parse::<Mac>().is_err() {
            mark_if_cut_short(&mut page, known_clients);
        }
        Ok(page.into())
    }
}

fn is_set_by_set_ports(member: &str) -> bool {
    matches!(member, "name" | "portconf_id" | "native_networkconf_id" | "excluded_networkconf_ids")
}

fn kind_named(name: &str) -> Result<Kind> {
    name.trim().parse().map_err(|_| {
        let kinds = Kind::ALL.iter().filter(|kind| kind.spec().module == Module::Network).map(Kind::to_string);
        Error::Invalid(format!("`kind` must be one of {}.", kinds.collect::<Vec<_>>().join(", ")))
    })
}

/// The ways in which others can refer to an object.
fn handles(object: &Object) -> Vec<String> {
    let by_key = object.kind.is_keyed_by_mac() || object.kind == Kind::DnsRecord;
    let former = object.raw()["legacy_id"].as_str().map(str::to_owned);
    let host = object.has("local_dns_record_enabled", true).then(|| object.text("local_dns_record"));
    [Some(object.id.clone()), former, host, by_key.then(|| object.key.clone())].into_iter().flatten().collect()
}

fn object_named(lists: &[Objects], name: &str) -> Result<Option<Arc<Object>>> {
    let objects = lists.iter().flat_map(|list| list.iter());
    let named = objects.filter(|object| object.id == name || object.title().eq_ignore_ascii_case(name));
    let mut named: Vec<_> = named.filter(|object| !object.is_generated()).cloned().collect();
    if named.iter().any(|object| object.title() == name) {
        named.retain(|object| object.title() == name);
    }
    named.truncate(10);
    if named.len() > 1 {
        let candidates: Vec<_> = named.iter().map(|one| format!("{} {}", one.kind, printable(&one.id))).collect();
        refuse!("'{}' names more than one object: {}. Give its id, or `kind`.", printable(name), candidates.join(", "));
    }
    Ok(named.pop())
}
