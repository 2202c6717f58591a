//! Devices and clients, which are known by their MAC.

use super::{
    MACS, NETWORK_REF, NETWORK_REFS, PREFERENCE,
    networks::{FORWARD, TAGGED},
};
use crate::{Field as F, Kind, KindSpec, Lifecycle, Storage, Ty};

const PORT: &[F] = &[
    F::int("port_idx"),
    F::new("name", Ty::Text(128)),
    F::new("portconf_id", Ty::Ref(Kind::PortProfile)),
    // Unset is the default network, and `""` is none.
    F::new("native_networkconf_id", NETWORK_REF).keeps_blank().rests_on(&["excluded_networkconf_ids"]),
    TAGGED,
    F::new("excluded_networkconf_ids", NETWORK_REFS),
    FORWARD,
    F::choice("poe_mode", &["auto", "pasv24", "passthrough", "off"]),
    F::flag("port_security_enabled"),
    F::new("port_security_mac_address", MACS),
    PREFERENCE,
];

const RADIO: &[F] = &[
    F::text("radio"),
    F::new("channel", Ty::IntOrAuto(1, 233)).absent("auto"),
    F::new("ht", Ty::Int(20, 320)),
    F::choice("tx_power_mode", &["auto", "low", "medium", "high", "custom", "disabled"]).absent("auto"),
    F::new("tx_power", Ty::IntOrAuto(1, 40)).absent("auto"),
    F::flag("min_rssi_enabled"),
    F::new("min_rssi", Ty::Int(-90, -67)),
];

const OUTLET: &[F] =
    &[F::int("index"), F::new("name", Ty::Text(128)), F::flag("relay_state").absent("true").live_table("outlet_table")];

pub static DEVICE: KindSpec = KindSpec {
    lifecycle: Lifecycle::Given,
    key: "mac",
    fields: &[
        F::new("mac", Ty::Mac).read_only().brief(),
        F::new("name", Ty::Text(128)).brief(),
        F::text("type").read_only().brief(),
        F::text("model").read_only().brief(),
        F::text("version").read_only().brief(),
        F::text("ip").read_only().brief(),
        F::int("state").read_only().brief(),
        F::flag("adopted").read_only().brief(),
        F::flag("upgradable").read_only().brief(),
        F::flag("locating").switched("devmgr", "set-locate", "unset-locate"),
        F::choice("led_override", &["default", "on", "off"]).absent("default"),
        F::new("mgmt_network_id", NETWORK_REF).read_only(),
        F::new("port_overrides", Ty::Keyed(PORT)),
        F::new("radio_table", Ty::Keyed(RADIO)),
        F::new("outlet_overrides", Ty::Keyed(OUTLET)),
    ],
    ..KindSpec::named("device", Storage::Devices, "device_id")
};

pub static CLIENT: KindSpec = KindSpec {
    lifecycle: Lifecycle::Implicit,
    key: "mac",
    fields: &[
        F::new("mac", Ty::Mac).required().brief(),
        F::new("name", Ty::Text(128)).brief(),
        F::text("hostname").read_only().brief(),
        F::text("note"),
        F::new("usergroup_id", Ty::Ref(Kind::UserGroup)),
        F::flag("use_fixedip"),
        F::new("fixed_ip", Ty::Ipv4).brief(),
        F::new("network_id", NETWORK_REF).derived().brief(),
        F::flag("local_dns_record_enabled"),
        F::new("local_dns_record", Ty::Text(253)).brief().about("Needs a fixed IP"),
        F::flag("virtual_network_override_enabled"),
        F::new("virtual_network_override_id", NETWORK_REF),
        F::flag("blocked").switched("stamgr", "block-sta", "unblock-sta"),
    ],
    ..KindSpec::named("client", Storage::Clients, "mac")
};
