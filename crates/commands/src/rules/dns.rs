//! DNS records. Those of one name and type answer together, and only their values tell them apart.

use std::{
    net::{Ipv4Addr, Ipv6Addr},
    sync::Arc,
};

use model::{Identities, Identity, Kind, Object, show};

use super::Edit;
use crate::{Planner, Result, Site, error::refuse, restate::conflict};

const TYPE: &str = "record_type";
const ALIAS: &str = "CNAME";

/// Whether two records answer the same question, so that one may be the other after an edit.
pub fn are_rivals(one: &Identity, other: &Identity) -> bool {
    let are_namesakes = [one.kind, other.kind] == [Kind::DnsRecord; 2] && one.key == other.key;
    let either_is_alias = [one, other].iter().any(|record| record.within.get(TYPE).is_some_and(|name| name == ALIAS));
    let can_be_retyped = either_is_alias && is_address(one) && is_address(other);
    are_namesakes && (one.within.get(TYPE) == other.within.get(TYPE) || can_be_retyped)
}

/// Whether a record says where a name leads. A name mostly has one of those, where it often has several of the others.
pub fn is_address(record: &Identity) -> bool {
    matches!(record.within.get(TYPE).and_then(|name| name.as_str()), Some("A" | "AAAA" | ALIAS))
}

/// Whether a call's record knew of this object.
pub fn is_among(object: &Object, refs: &Identities) -> bool {
    refs.contains_key(&object.id) || refs.values().any(|known| known.kind == object.kind && object.is(known))
}

/// The other records that answer the same question.
pub(super) async fn answering_together(site: &Site, object: &Object) -> Result<Vec<Arc<Object>>> {
    let (mut others, identity) = (namesakes(site, object).await?, object.identity());
    others.retain(|other| are_rivals(&identity, &other.identity()));
    Ok(others)
}

async fn namesakes(site: &Site, record: &Object) -> Result<Vec<Arc<Object>>> {
    let records = site.all(Kind::DnsRecord).await?;
    Ok(records.iter().filter(|other| other.key == record.key && other.id != record.id).cloned().collect())
}

/// Refuses to put an address back beside one that has taken its place.
pub(crate) async fn check_unsucceeded(site: &Site, record: &Object, refs: &Identities) -> Result<()> {
    if record.kind != Kind::DnsRecord {
        return Ok(());
    }
    let rivals = answering_together(site, record).await?;
    let Some(successor) = rivals.iter().find(|rival| is_address(&rival.identity()) && !is_among(rival, refs)) else {
        return Ok(());
    };
    Err(conflict(&successor.subject(), &format!("has been given {} since", show(&successor.get("value")))))
}

pub(super) async fn check(site: &Site, edit: &Edit<'_>) -> Result<()> {
    const LONGEST_ADDRESS_TTL: i64 = 86_400;
    let (record, value) = (edit.after, edit.after.text("value"));
    match record.text(TYPE).as_str() {
        _ if !edit.touches(&["key", TYPE, "value", "ttl"]) => {}
        "A" if value.parse::<Ipv4Addr>().is_err() => refuse!("an A record's `value` is an IPv4 address. Correct it."),
        "AAAA" if value.parse::<Ipv6Addr>().is_err() => {
            refuse!("an AAAA record's `value` is an IPv6 address. Correct it.")
        }
        "A" | "AAAA" if edit.touches(&["ttl", TYPE]) && record.get("ttl").as_i64() > Some(LONGEST_ADDRESS_TTL) => {
            refuse!("an address record's `ttl` is at most {LONGEST_ADDRESS_TTL}. Give a shorter one.")
        }
        ALIAS if edit.touches(&["key", TYPE]) && record.key.contains('*') => {
            refuse!("a CNAME cannot have a wildcard name. Make an A record, or one CNAME for each name.")
        }
        _ => {}
    }

    if edit.touches(&["key"]) {
        let has_name = |client: &&Arc<Object>| {
            client.may_mention("local_dns_record")
                && client.has("local_dns_record_enabled", true)
                && client.text("local_dns_record").eq_ignore_ascii_case(&record.key)
        };
        if let Some(client) = site.all(Kind::Client).await?.iter().find(has_name) {
            refuse!("that is the local DNS name of {}. Choose another, or change the client's.", client.subject());
        }
    }
    Ok(())
}

pub(super) async fn prepare(planner: &mut Planner<'_>, edit: &Edit<'_>) -> Result<()> {
    let record = edit.after;
    let others = namesakes(planner.site, record).await?;
    let overlapped = others.iter().find(|other| record.has(TYPE, ALIAS) || other.has(TYPE, ALIAS));
    if let Some(other) = overlapped.filter(|_| edit.touches(&["key", TYPE])) {
        let (subject, held) = (other.subject(), show(&other.get(TYPE)));
        refuse!("{subject} exists, of type {held}, and a CNAME cannot share its name. Update or delete that one.");
    }
    if edit.before.is_some() || !matches!(record.text(TYPE).as_str(), "A" | "AAAA") {
        return Ok(());
    }
    for other in answering_together(planner.site, record).await?.iter().filter(|other| other.has("enabled", true)) {
        let (subject, held) = (other.subject(), show(&other.get("value")));
        planner.warn(format!("{subject} already gives {held}, and clients will get both. Delete one if it is old."));
    }
    Ok(())
}
