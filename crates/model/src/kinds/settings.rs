//! Site-wide things: settings sections, vouchers, and the site itself.

use super::{NETWORK_REF, NETWORK_REFS, PREFERENCE, TEXTS};
use crate::{Field as F, KindSpec, Lifecycle, Storage, Ty};

const IPS: &[&str] = &["ips"];
const PORTAL: &[&str] = &["guest_access"];
const HONEYPOT: Ty = Ty::Object(&[
    F::new("ip_address", Ty::Address).required(),
    F::new("network_id", NETWORK_REF).required(),
    F::choice("version", &["v4", "v6"]).absent("v4"),
]);

pub static SETTING: KindSpec = KindSpec {
    lifecycle: Lifecycle::Given,
    id: "key",
    key: "key",
    fields: &[
        F::choice("ips_mode", &["disabled", "ids", "ips", "ipsInline"]).absent("disabled").sections(IPS),
        F::new("enabled_categories", TEXTS).sections(IPS),
        F::new("enabled_networks", NETWORK_REFS).sections(IPS),
        F::flag("honeypot_enabled").sections(IPS),
        F::new("honeypot", Ty::List(&HONEYPOT)).sections(IPS),
        F::flag("portal_enabled").sections(PORTAL),
        F::choice("auth", &["none", "hotspot", "custom"]).absent("none").sections(PORTAL),
        F::flag("password_enabled").sections(PORTAL),
        F::new("x_password", Ty::Secret).lasting().sections(&["guest_access", "snmp"]),
        F::flag("voucher_enabled").sections(PORTAL),
        F::new("expire", Ty::Int(1, 1_000_000)).absent("480").sections(PORTAL).about("Minutes"),
        F::flag("redirect_enabled").sections(PORTAL),
        F::text("redirect_url").sections(PORTAL),
        F::flag("enabled").sections(&["teleport", "snmp", "dpi"]),
        F::new("subnet_cidr", Ty::Cidr).sections(&["teleport"]),
        F::flag("upnp_enabled").sections(&["usg"]),
        F::flag("upnp_nat_pmp_enabled").sections(&["usg"]),
        F::flag("upnp_secure_mode").sections(&["usg"]),
        F::choice("mode", &["all", "auto", "custom"]).absent("all").sections(&["mdns"]),
        F::text("ntp_server_1").auto_owned().sections(&["ntp"]),
        F::text("ntp_server_2").auto_owned().sections(&["ntp"]),
        F::text("ntp_server_3").auto_owned().sections(&["ntp"]),
        F::text("ntp_server_4").auto_owned().sections(&["ntp"]),
        PREFERENCE.sections(&["ntp"]),
        F::new("community", Ty::Secret).lasting().sections(&["snmp"]),
        F::flag("enabledV3").sections(&["snmp"]),
        F::text("username").lasting().sections(&["snmp"]),
        F::flag("led_enabled").absent("true").sections(&["mgmt"]),
    ],
    ..KindSpec::named("settings section", Storage::Settings, "section")
};

/// A voucher's code is left out on purpose: only the answer that creates it shows it.
pub static VOUCHER: KindSpec = KindSpec {
    lifecycle: Lifecycle::ReadOnly,
    key: "_id",
    fields: &[
        F::text("note").read_only().brief(),
        F::int("duration").read_only().brief(),
        F::int("quota").read_only().brief(),
        F::int("used").read_only().brief(),
        F::text("status").read_only().brief(),
        F::new("create_time", Ty::Time).read_only().brief(),
    ],
    ..KindSpec::named("voucher", Storage::Rest("stat/voucher"), "voucher_id")
};

pub static SITE: KindSpec =
    KindSpec { lifecycle: Lifecycle::ReadOnly, ..KindSpec::named("site", Storage::None, "site") };
