//! Networks, WLANs and the groups and profiles that they use.

use super::{ENABLED, MACS, NAME, NETWORK_REF, NETWORK_REFS, PREFERENCE};
use crate::{Field as F, Kind, KindSpec, Lifecycle, Storage, Ty};

pub static NETWORK: KindSpec = KindSpec {
    create_arguments: &[
        ("name", "name"),
        ("vlan_id", "vlan"),
        ("subnet", "ip_subnet"),
        ("dhcp_start", "dhcpd_start"),
        ("dhcp_stop", "dhcpd_stop"),
        ("purpose", "purpose"),
    ],
    fields: &[
        NAME,
        F::choice("purpose", &["corporate", "guest", "vlan-only"]).initially("corporate").brief(),
        ENABLED,
        F::flag("vlan_enabled").initially("true"),
        F::new("vlan", Ty::Int(2, 4018)).required().brief(),
        F::new("ip_subnet", Ty::Cidr).lasting().brief().about("Such as 10.0.50.0/24; needed unless vlan-only"),
        F::text("networkgroup").absent("LAN").initially("LAN"),
        F::flag("dhcpd_enabled"),
        F::new("dhcpd_start", Ty::Ipv4).lasting(),
        F::new("dhcpd_stop", Ty::Ipv4).lasting(),
        F::new("dhcpd_leasetime", Ty::Int(60, 31_536_000)).absent("86400").auto_owned(),
        F::flag("dhcpd_dns_enabled").auto_owned().rests_on(&[
            "dhcpd_dns_1",
            "dhcpd_dns_2",
            "dhcpd_dns_3",
            "dhcpd_dns_4",
        ]),
        F::new("dhcpd_dns_1", Ty::Ipv4),
        F::new("dhcpd_dns_2", Ty::Ipv4),
        F::new("dhcpd_dns_3", Ty::Ipv4),
        F::new("dhcpd_dns_4", Ty::Ipv4),
        F::text("domain_name").auto_owned(),
        F::flag("internet_access_enabled").absent("true"),
        F::flag("network_isolation_enabled"),
        F::flag("igmp_snooping").auto_owned(),
        F::flag("upnp_lan_enabled").auto_owned(),
        F::choice("ipv6_interface_type", &["none", "static", "pd", "single_network"]).absent("none"),
        F::new("ipv6_subnet", Ty::Cidr),
        F::flag("ipv6_ra_enabled"),
        PREFERENCE,
        F::new("firewall_zone_id", Ty::Ref(Kind::FirewallZone)).read_only(),
        F::text("wan_networkgroup").read_only(),
        F::text("wan_type").read_only(),
        F::text("wan_dns1").read_only(),
        F::text("wan_dns2").read_only(),
        F::text("vpn_type").read_only(),
    ],
    ..KindSpec::named("network", Storage::Rest("rest/networkconf"), "network_id")
};

const PRIVATE_KEY: Ty =
    Ty::Object(&[F::new("password", Ty::Secret).required(), F::new("networkconf_id", NETWORK_REF).required()]);

pub static WLAN: KindSpec = KindSpec {
    create_arguments: &[
        ("name", "name"),
        ("passphrase", "x_passphrase"),
        ("network_id", "networkconf_id"),
        ("security", "security"),
        ("wpa_mode", "wpa_mode"),
        ("is_guest", "is_guest"),
        ("hide_ssid", "hide_ssid"),
        ("wlan_band", "wlan_band"),
        ("ap_group_ids", "ap_group_ids"),
    ],
    fields: &[
        F::new("name", Ty::Text(32)).required().brief().about("The SSID"),
        ENABLED,
        F::choice("security", &["wpapsk", "open", "wpaeap"]).initially("wpapsk").brief(),
        F::new("x_passphrase", Ty::Secret).lasting().about("8 to 63 characters"),
        F::new("networkconf_id", NETWORK_REF).required().brief(),
        F::choice("wpa_mode", &["wpa2", "wpa3", "wpa2_wpa3", "auto", "wpa1"]).absent("wpa2").initially("wpa2"),
        F::choice("wpa_enc", &["ccmp", "auto", "gcmp", "ccmp-256", "gcmp-256"]).absent("ccmp").initially("ccmp"),
        F::flag("wpa3_support").brief(),
        F::flag("wpa3_transition").rests_on(&["wpa3_support"]),
        F::choice("pmf_mode", &["disabled", "optional", "required"]).absent("disabled"),
        F::flag("is_guest").brief(),
        F::flag("hide_ssid").brief(),
        F::choice("wlan_band", &["both", "2g", "5g"]).absent("both").brief(),
        F::new("wlan_bands", Ty::List(&Ty::Choice(&["2g", "5g", "6g"]))).absent(r#"["2g","5g"]"#),
        F::new("ap_group_ids", Ty::List(&Ty::Ref(Kind::ApGroup))),
        F::choice("ap_group_mode", &["all", "groups", "devices"]).absent("all").derived(),
        F::new("usergroup_id", Ty::Ref(Kind::UserGroup)),
        F::new("radiusprofile_id", Ty::Ref(Kind::RadiusProfile)),
        F::flag("l2_isolation").auto_owned(),
        F::flag("fast_roaming_enabled").auto_owned(),
        F::flag("mac_filter_enabled"),
        F::choice("mac_filter_policy", &["allow", "deny"]).absent("allow").rests_on(&["mac_filter_enabled"]),
        F::new("mac_filter_list", MACS).rests_on(&["mac_filter_enabled", "mac_filter_policy"]),
        F::flag("private_preshared_keys_enabled"),
        F::new("private_preshared_keys", Ty::List(&PRIVATE_KEY)),
        PREFERENCE,
    ],
    ..KindSpec::named("WLAN", Storage::Rest("rest/wlanconf"), "wlan_id")
};

pub(super) const FORWARD: F = F::choice("forward", &["all", "native", "customize", "disabled"]).absent("all").derived();
pub(super) const TAGGED: F = F::choice("tagged_vlan_mgmt", &["auto", "block_all", "custom"]).absent("auto");

pub static PORT_PROFILE: KindSpec = KindSpec {
    fields: &[
        NAME,
        FORWARD.brief(),
        F::new("native_networkconf_id", NETWORK_REF).brief(),
        F::new("voice_networkconf_id", NETWORK_REF),
        TAGGED.brief(),
        F::new("excluded_networkconf_ids", NETWORK_REFS)
            .about("Networks that are not tagged, with tagged_vlan_mgmt custom"),
        F::choice("poe_mode", &["auto", "off"]).absent("auto").brief(),
        F::flag("autoneg").absent("true").auto_owned(),
        F::new("speed", Ty::Int(10, 100_000)),
        F::flag("isolation").auto_owned(),
        F::choice("dot1x_ctrl", &["auto", "force_authorized", "force_unauthorized", "mac_based", "multi_host"])
            .absent("force_authorized"),
        PREFERENCE,
    ],
    ..KindSpec::named("port profile", Storage::Rest("rest/portconf"), "profile_id")
};

const RATE: Ty = Ty::Int(-1, 100_000);

pub static USER_GROUP: KindSpec = KindSpec {
    fields: &[
        NAME,
        F::new("qos_rate_max_down", RATE).absent("-1").initially("-1").brief().about("kbit/s; -1 is unlimited"),
        F::new("qos_rate_max_up", RATE).absent("-1").initially("-1").brief().about("kbit/s; -1 is unlimited"),
    ],
    ..KindSpec::named("user group", Storage::Rest("rest/usergroup"), "group_id")
};

pub static AP_GROUP: KindSpec = KindSpec {
    fields: &[NAME, F::new("device_macs", Ty::List(&Ty::MacOf(Kind::Device))).initially("[]").brief()],
    ..KindSpec::named("AP group", Storage::V2("apgroups"), "group_id")
};

pub static RADIUS_PROFILE: KindSpec = KindSpec {
    lifecycle: Lifecycle::ReadOnly,
    fields: &[NAME.read_only()],
    ..KindSpec::named("RADIUS profile", Storage::Rest("rest/radiusprofile"), "profile_id")
};
