//! Network's collections and the sections of its settings. Their fields are in `data/fields/`.

use std::sync::LazyLock;

use super::{Api, Collection, tables};

pub static COLLECTIONS: LazyLock<Vec<Collection>> = LazyLock::new(|| {
    let rest = |name, key| tables::collection(name, Api::Legacy, key);
    let v2 = |name, key| tables::collection(name, Api::V2, key);
    vec![
        rest("networkconf", "name"),
        rest("wlanconf", "name"),
        rest("wlangroup", "name"),
        rest("usergroup", "name"),
        rest("firewallgroup", "name group_type"),
        rest("firewallrule", "ruleset name"),
        rest("portforward", "name"),
        rest("portconf", "name"),
        rest("routing", "name"),
        rest("dynamicdns", "host_name interface"),
        rest("radiusprofile", "name"),
        rest("account", "name"),
        rest("dhcpoption", "name"),
        rest("scheduletask", "name"),
        rest("dpigroup", "name"),
        rest("dpiapp", "name"),
        rest("user", "mac").live_with(""),
        rest("device", "mac").live_with("mac locating adopted"),
        Collection::new("setting", Api::Legacy, "key", &[]),
        v2("zone", "name"),
        v2("firewall-policies", "name"),
        v2("apgroups", "name"),
        v2("network-members-groups", "name"),
        v2("trafficrules", "description"),
        v2("trafficroutes", "description"),
        v2("static-dns", "key record_type value"),
        v2("content-filtering", "name"),
    ]
});

static SECTIONS: LazyLock<Vec<Collection>> = LazyLock::new(|| {
    let names = tables::names().filter(|name| name.starts_with("setting/") && !name.contains('.'));
    names.map(|name| tables::collection(name, Api::Legacy, "key")).collect()
});

/// A section of the settings that has no table.
static OTHER_SECTION: Collection = Collection::new("setting", Api::Legacy, "key", &[]);

pub fn is_section(key: &str) -> bool {
    section(key).name != OTHER_SECTION.name
}

pub fn section(key: &str) -> &'static Collection {
    SECTIONS.iter().find(|section| section.name.trim_prefix("setting/") == key).unwrap_or(&OTHER_SECTION)
}
