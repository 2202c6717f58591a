//! Port forwards: their sources, their WANs, and ports that are taken.

use std::{ops::RangeInclusive, sync::Arc};

use model::{Fields, Kind, Object, port_ranges};
use serde_json::{Value, json};

use super::{Draft, Edit, Rules, is_empty};
use crate::{Planner, Result, Site, error::refuse};

pub(super) struct Forwards;

impl Rules for Forwards {
    fn reads(values: &Fields) -> Vec<Kind> {
        Vec::from_iter(
            values.get("pfwd_interface").is_some_and(|interface| interface == "all").then_some(Kind::Network),
        )
    }

    /// A forward heeds one of its two sources, and only while its switch is on.
    async fn complete(site: &Site, draft: &mut Draft<'_>) -> Result<()> {
        const GROUP: &str = "src_firewall_group_id";
        complete_wans(site, draft).await?;
        if !["src", GROUP].iter().any(|path| draft.values.contains_key(*path)) {
            return Ok(());
        }
        match (draft.given("src").is_some(), draft.given(GROUP).is_some()) {
            (true, true) => refuse!("a forward is limited by `src` or `{GROUP}`, not both. Leave one out."),
            (true, false) if draft.held.is_some() => draft.set(GROUP, Value::Null),
            (false, true) if draft.held.is_some() => draft.set("src", Value::Null),
            (false, false) if !draft.values.contains_key(GROUP) && !is_empty(&draft.get(GROUP)) => {
                refuse!("this forward is limited by a group, not by `src`. Set `{GROUP}` to any, to open it to anyone.")
            }
            _ => {}
        }
        let (source, by_group) = (draft.get("src"), !is_empty(&draft.get(GROUP)));
        let is_limited = by_group || !(is_empty(&source) || source == "any");
        draft.set("src_limiting_enabled", is_limited);
        if is_limited {
            draft.set("src_limiting_type", if by_group { "firewall_group" } else { "ip" });
        }
        Ok(())
    }

    async fn check(_: &Site, edit: &Edit<'_>) -> Result<()> {
        const MOST_PORTS: usize = 15;
        if !edit.touches(&["dst_port", "fwd_port"]) {
            return Ok(());
        }
        let [outside, inside] = ["dst_port", "fwd_port"].map(|path| edit.after.text(path));
        if [&outside, &inside].iter().any(|ports| ports.split(',').count() > MOST_PORTS) {
            refuse!("a forward takes {MOST_PORTS} ports or ranges at most. Make two.");
        }
        if outside.contains([',', '-']) && !inside.contains([',', '-']) {
            refuse!("several ports cannot be forwarded to one. Give `fwd_port` the same as `dst_port`.");
        }
        Ok(())
    }

    async fn prepare(planner: &mut Planner<'_>, edit: &Edit<'_>) -> Result<()> {
        let forward = edit.after;
        if !edit.has_effect() || forward.has("enabled", false) {
            return Ok(());
        }
        let others = on_same_port(planner.site, forward).await?;
        if edit.touches(&["dst_port", "proto", "pfwd_interface", "src", "enabled"])
            && let Some(other) = others.iter().find(|other| !planner.beside.contains(&other.id))
        {
            refuse!(
                "outside port {} is already forwarded by {}. Choose another.",
                forward.text("dst_port"),
                other.subject()
            );
        }
        planner.warn(format!(
            "This opens the WAN: port {} of {} is reachable from the internet.",
            forward.text("fwd_port"),
            forward.text("fwd")
        ));
        Ok(())
    }

    async fn rivals(site: &Site, forward: &Object) -> Result<Vec<Arc<Object>>> {
        if forward.has("enabled", true) { on_same_port(site, forward).await } else { Ok(Vec::new()) }
    }

    fn unrecorded(forward: &Object) -> Vec<String> {
        Vec::from_iter(forward.has("pfwd_interface", "all").then(|| "destination_ips".into()))
    }
}

/// A forward on all WANs lists them. A cellular link takes no connections, so the console leaves it out.
async fn complete_wans(site: &Site, draft: &mut Draft<'_>) -> Result<()> {
    if draft.gives("pfwd_interface", "all") && is_empty(&draft.get("destination_ips")) {
        let networks = site.all(Kind::Network).await?;
        let wired = networks.iter().filter(|one| one.has("purpose", "wan") && one.raw()["wan_5g_index"].is_null());
        let mut wans: Vec<_> = wired.map(|wan| wan.text("wan_networkgroup").to_lowercase()).collect();
        wans.retain(|wan| wan.starts_with("wan") && !wan.contains("lte"));
        wans.sort();
        draft.set(
            "destination_ips",
            Value::from_iter(wans.iter().map(|wan| json!({"destination_ip": "any", "interface": wan}))),
        );
    } else if draft.held.is_some() && draft.given("pfwd_interface").is_some_and(|interface| interface != "all") {
        draft.imply("destination_ips", Value::Null);
    }
    Ok(())
}

/// The other forwards that take some of this one's traffic.
async fn on_same_port(site: &Site, forward: &Object) -> Result<Vec<Arc<Object>>> {
    let ports: Vec<_> = port_ranges(&forward.text("dst_port")).collect();
    let clashes = |other: &Object| {
        let shares = |path: &str, all: &[&str]| {
            other.has(path, forward.get(path)) || all.iter().any(|all| other.has(path, *all) || forward.has(path, *all))
        };
        let overlap = |a: RangeInclusive<u16>| ports.iter().any(|b| a.start() <= b.end() && b.start() <= a.end());
        other.has("enabled", true)
            && shares("proto", &["tcp_udp"])
            && shares("pfwd_interface", &["both", "all"])
            && shares("src", &["any"])
            && other.raw()["destination_ip"].as_str().is_none_or(|address| matches!(address, "any" | ""))
            && port_ranges(&other.text("dst_port")).any(overlap)
    };
    let forwards = site.all(Kind::PortForward).await?;
    Ok(forwards.iter().filter(|other| other.id != forward.id && clashes(other)).cloned().collect())
}
