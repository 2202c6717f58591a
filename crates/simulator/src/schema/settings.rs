//! The sections of `setting`. A section also accepts any field that it already holds.

use super::rules::Rule::*;
use super::rules::{Fields, LIST, NETWORK, NETWORKS, PREFERENCE, TEXT, TEXTS};

pub const NTP_SERVERS: &str = "ntp_server_1 ntp_server_2 ntp_server_3 ntp_server_4";

pub const SECTIONS: &[(&str, Fields)] = &[
    (
        "ips",
        &[
            ("ips_mode", OneOf("disabled ids ips ipsInline")),
            ("enabled_categories", TEXTS),
            ("enabled_networks", NETWORKS),
            ("honeypot_enabled", Bool),
            ("honeypot", List(&Object("ip_address network_id", &[("ip_address", Addresses), ("network_id", NETWORK)]))),
        ],
    ),
    (
        "guest_access",
        &[
            ("portal_enabled password_enabled voucher_enabled redirect_enabled", Bool),
            ("auth", OneOf("none hotspot custom")),
            ("x_password redirect_url", TEXT),
            ("expire", Or(&Int(1, 1_000_000), "custom")),
            ("radiusprofile_id", Blank(&Id("radiusprofile"))),
        ],
    ),
    ("mgmt", &[("led_enabled x_ssh_enabled auto_upgrade", Bool), ("x_ssh_username x_ssh_password", TEXT)]),
    ("teleport", &[("enabled", Bool), ("subnet_cidr", Blank(&Subnet))]),
    ("ntp", &[("setting_preference", PREFERENCE), (NTP_SERVERS, TEXT)]),
    ("usg", &[("upnp_enabled upnp_nat_pmp_enabled upnp_secure_mode mdns_enabled", Bool), ("upnp_wan_interface", TEXT)]),
    (
        "mdns",
        &[
            ("mode", OneOf("all auto custom")),
            ("enabled_for", OneOf("all some none")),
            ("enabled_for_network_ids", NETWORKS),
            ("predefined_services custom_services", LIST),
        ],
    ),
    ("snmp", &[("enabled enabledV3", Bool), ("community username x_password", Text(1, 256))]),
    ("dpi", &[("enabled fingerprintingEnabled", Bool)]),
    ("doh", &[("state", OneOf("off auto manual custom")), ("server_names", TEXTS)]),
    ("radius", &[("enabled", Bool), ("x_secret", TEXT)]),
    ("rsyslogd", &[("enabled", Bool), ("ip", TEXT), ("port", Int(1, 65_535))]),
    ("country", &[("code", Int(1, 999))]),
    ("locale", &[("timezone", TEXT)]),
    ("auto_speedtest", &[("enabled", Bool), ("cron_expr", TEXT)]),
    ("connectivity", &[("enabled", Bool)]),
    ("global_switch", &[("dhcp_snoop jumboframe_enabled", Bool)]),
    ("usg_geo", &[("ip_filtering", Any)]),
];
