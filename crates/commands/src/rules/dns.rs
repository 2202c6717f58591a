//! DNS records. Those of one name and type answer together, and only their values tell them apart.

use std::{
    net::{Ipv4Addr, Ipv6Addr},
    sync::Arc,
};

use model::{Fields, Identities, Identity, Kind, Object, show};

use super::{Edit, Rules};
use crate::{Planner, Result, Site, error::refuse, restate::conflict, site::Index};

const TYPE: &str = "record_type";
const ALIAS: &str = "CNAME";

/// Clients, by the name that the gateway answers for them.
const LOCAL_NAME: Index = Index {
    name: "local DNS name",
    term: |client| {
        let has_one = client.may_mention("local_dns_record") && client.has("local_dns_record_enabled", true);
        has_one.then(|| client.text("local_dns_record").to_ascii_lowercase())
    },
};

pub(super) struct DnsRecords;

impl Rules for DnsRecords {
    const FILLED: &str = r#"{"ttl": 0, "port": 0, "priority": 0, "weight": 0}"#;

    fn reads(values: &Fields) -> Vec<Kind> {
        Vec::from_iter(values.contains_key("key").then_some(Kind::Client))
    }

    async fn check(site: &Site, edit: &Edit<'_>) -> Result<()> {
        const LONGEST_TTL: i64 = 86_400;
        let (record, value) = (edit.after, edit.after.text("value"));
        match record.text(TYPE).as_str() {
            _ if !edit.touches(&["key", TYPE, "value", "ttl"]) => {}
            "A" if value.parse::<Ipv4Addr>().is_err() => {
                refuse!("an A record's `value` is an IPv4 address. Correct it.")
            }
            "AAAA" if value.parse::<Ipv6Addr>().is_err() => {
                refuse!("an AAAA record's `value` is an IPv6 address. Correct it.")
            }
            ALIAS if edit.touches(&["key", TYPE]) && record.key.contains('*') => {
                refuse!("a CNAME cannot have a wildcard name. Make an A record, or one CNAME for each name.")
            }
            ALIAS => {}
            _ if edit.touches(&["ttl", TYPE]) && record.get("ttl").as_i64() > Some(LONGEST_TTL) => {
                refuse!("a record's `ttl` is at most {LONGEST_TTL}, unless it is a CNAME. Give a shorter one.")
            }
            _ => {}
        }

        if edit.touches(&["key"])
            && let Some(client) = site.lookup(Kind::Client, LOCAL_NAME, &record.key.to_ascii_lowercase()).await?.first()
        {
            refuse!("that is the local DNS name of {}. Choose another, or change the client's.", client.subject());
        }
        Ok(())
    }

    async fn prepare(planner: &mut Planner<'_>, edit: &Edit<'_>) -> Result<()> {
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
            planner
                .warn(format!("{subject} already gives {held}, and clients will get both. Delete one if it is old."));
        }
        Ok(())
    }

    async fn rivals(site: &Site, record: &Object) -> Result<Vec<Arc<Object>>> {
        answering_together(site, record).await
    }
}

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
async fn answering_together(site: &Site, object: &Object) -> Result<Vec<Arc<Object>>> {
    let (mut others, identity) = (namesakes(site, object).await?, object.identity());
    others.retain(|other| are_rivals(&identity, &other.identity()));
    Ok(others)
}

async fn namesakes(site: &Site, record: &Object) -> Result<Vec<Arc<Object>>> {
    let mut records = site.lookup(Kind::DnsRecord, Index::KEY, &record.key).await?;
    records.retain(|other| other.id != record.id);
    Ok(records)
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
