//! Which device hangs on which.

use std::collections::{HashMap, HashSet};

use model::{Field as F, Kind, Paging, Ty, view};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    clients::{CONNECTION, WHO, connection},
    rows::{Listing, first_given, with},
};
use crate::{Data, Result, Site};

const LABEL_CHARS: usize = 40;

const NODE: &[F] = &[F::new("mac", Ty::Mac), F::text("name"), F::text("type"), F::text("model"), F::int("state")];

const LINK: &[F] = &[
    F::new("parent_mac", Ty::Mac).from("uplink.uplink_mac"),
    F::int("parent_port").from("uplink.uplink_remote_port"),
    F::text("link").from("uplink.type"),
    F::int("speed").from("uplink.speed"),
];

/// An offline device has only the uplink that it last had.
const LAST_LINK: &[F] = &[F::new("last_uplink", Ty::Json)];

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Format {
    #[default]
    Json,
    Mermaid,
}

#[derive(Deserialize, JsonSchema)]
pub struct GetTopology {
    /// mermaid adds a flowchart of the page
    format: Option<Format>,
    /// Only this device and what hangs on it: id, MAC or name
    device_id: Option<String>,
    #[serde(default)]
    include_clients: bool,
    #[serde(flatten)]
    paging: Paging,
}

/// A device or client, by its row in the list that it came from.
struct Node<'a> {
    mac: Option<String>,
    parent: Option<String>,
    row: model::Picked<'a>,
    show: fn(&Value) -> Value,
}

impl<'a> Node<'a> {
    fn new(row: model::Picked<'a>, show: fn(&Value) -> Value) -> Self {
        let shown = show(&row.to_value());
        let text = |field: &str| shown[field].as_str().map(str::to_owned);
        Self { mac: text("mac"), parent: text("parent_mac"), row, show }
    }

    fn shown(&self) -> Value {
        (self.show)(&self.row.to_value())
    }
}

fn device(raw: &Value) -> Value {
    let uplink = if raw["uplink"]["uplink_mac"].is_string() { &raw["uplink"] } else { &raw["last_uplink"] };
    with(view(NODE, raw), view(LINK, &json!({"uplink": uplink})))
}

fn client(raw: &Value) -> Value {
    let client = connection(WHO.iter().chain(CONNECTION), raw);
    json!({
        "mac": client["mac"], "name": first_given([&client["name"], &client["hostname"]]), "type": "client",
        "parent_mac": first_given([&client["ap_mac"], &client["sw_mac"]]), "parent_port": client["sw_port"],
        "link": client["is_wired"].as_bool().map(|wired| if wired { "wire" } else { "wireless" }),
    })
}

impl GetTopology {
    pub(crate) async fn read(&self, site: &Site) -> Result<Data> {
        let stations = async {
            match self.include_clients {
                true => Listing::stations(site, &[WHO, CONNECTION]).await.map(Some),
                false => Ok(None),
            }
        };
        let root = async {
            match &self.device_id {
                Some(name) => site.find(Kind::Device, name).await.map(Some),
                None => Ok(None),
            }
        };
        let devices = Listing::devices(site, &[NODE, LINK, LAST_LINK]);
        let (devices, stations, root) = tokio::try_join!(devices, stations, root)?;
        let mut nodes: Vec<_> = devices.sorted()?.into_iter().map(|row| Node::new(row, device)).collect();
        let places: HashMap<_, _> =
            nodes.iter().zip(0..).filter_map(|(node, at)| Some((node.mac.clone()?, at))).collect();
        if let Some(stations) = &stations {
            nodes.extend(stations.sorted()?.into_iter().map(|row| Node::new(row, client)));
        }
        let parents: Vec<_> = nodes.iter().map(|node| places.get(node.parent.as_ref()?).copied()).collect();
        let starts: Vec<_> = match root {
            Some(root) => places.get(&root.key).copied().into_iter().collect(),
            // Stale uplinks can form a ring, which has no root, so every node gets its turn after the roots.
            None => (0..nodes.len()).filter(|at| parents[*at].is_none()).chain(0..nodes.len()).collect(),
        };
        let mut on_page = Vec::new();
        let mut page = self.paging.page(depth_first(&parents, starts), |(at, depth)| {
            on_page.push(at);
            with(nodes[at].shown(), json!({"depth": depth}))
        });
        if self.format == Some(Format::Mermaid) {
            page["mermaid"] = mermaid(&nodes, &parents, &on_page).into();
        }
        Ok(page.into())
    }
}

/// Each node that the starts reach, with its depth, followed by its descendants.
fn depth_first(parents: &[Option<usize>], starts: Vec<usize>) -> Vec<(usize, usize)> {
    let mut children = vec![Vec::new(); parents.len()];
    for (at, parent) in parents.iter().enumerate() {
        if let Some(parent) = parent {
            children[*parent].push(at);
        }
    }
    let (mut order, mut seen) = (Vec::new(), vec![false; parents.len()]);
    let mut waiting: Vec<_> = starts.into_iter().rev().map(|at| (at, 0)).collect();
    while let Some((at, depth)) = waiting.pop() {
        if !std::mem::replace(&mut seen[at], true) {
            order.push((at, depth));
            waiting.extend(children[at].iter().rev().map(|child| (*child, depth + 1)));
        }
    }
    order
}

fn mermaid(nodes: &[Node<'_>], parents: &[Option<usize>], on_page: &[usize]) -> String {
    let (mut lines, mut declared) = (vec!["flowchart TD".to_owned()], HashSet::new());
    for &at in on_page {
        for named in parents[at].into_iter().chain([at]).filter(|named| declared.insert(*named)) {
            let shown = nodes[named].shown();
            let name = label(first_given([&shown["name"], &shown["mac"]]).as_str().unwrap_or("unnamed"));
            lines.push(format!("  n{named}[\"{name}{}\"]", if shown["state"] == 0 { " (offline)" } else { "" }));
        }
        if let Some(parent) = parents[at] {
            let shown = nodes[at].shown();
            let arrow = if shown["link"] == "wireless" { "-.->" } else { "-->" };
            let port = shown["parent_port"].as_i64().map_or_default(|port| format!("|port {port}|"));
            lines.push(format!("  n{parent} {arrow}{port} n{at}"));
        }
    }
    lines.join("\n")
}

/// A name with all that Mermaid, Markdown or HTML could act on written as character codes.
fn label(name: &str) -> String {
    let coded = model::printable(name).chars().take(LABEL_CHARS).fold(String::new(), |text, c| match c {
        _ if c.is_alphanumeric() || matches!(c, ' ' | '-' | '.') => text + c.encode_utf8(&mut [0; 4]),
        _ => text + &format!("#{};", u32::from(c)),
    });
    // Mermaid takes any line that holds `direction LR` for that statement, even inside quotes.
    coded.replace("direction ", "direction#32;")
}
