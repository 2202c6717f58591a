//! The tool table. It drives `tools/list`, parsing into [`Command`], the gates and the reference.

use std::sync::LazyLock;

use futures::future::BoxFuture;
use model::{Action, Kind, Module};

use crate::{
    Data, Effect, Planner, Restate, Result, Site, Tool,
    arguments::Arguments,
    tool::Row,
    tools::{
        batch::*, cameras::*, clients::*, composites::*, crud::*, describe::*, devices::*, doors::*, footage::*,
        meta::*, policies::*, ports::*, reads::*, simple::*, vpns::*, wlans::*,
    },
};

/// A tool call, read and checked.
pub enum Command {
    Read(Query),
    Write(Write),
    Engine(EngineCommand),
}

/// Each entry is an argument type and the tools that take it. Its section gives their effect.
macro_rules! tools {
    (
        reads { $($read:ident => $reads:expr,)* }
        changes { $($change:ident => $changes:expr,)* }
        actions { $($action:ident => $actions:expr,)* }
        engine { $($own:ident => $owns:expr,)* }
    ) => {
        pub enum Query {
            $($read($read),)*
        }

        pub enum Write {
            $($change($change),)*
            $($action($action),)*
            /// No tool's: undo and replay build it from records.
            Restate(Restate),
        }

        #[allow(clippy::large_enum_variant, reason = "one lives for each call")]
        pub enum EngineCommand {
            $($own($own),)*
        }

        impl Query {
            pub fn read<'a>(&'a self, site: &'a Site) -> BoxFuture<'a, Result<Data>> {
                match self {
                    $(Self::$read(arguments) => Box::pin(arguments.read(site)),)*
                }
            }
        }

        impl Write {
            /// Plans without reading ahead, as [`Write::plan`] does.
            pub(crate) fn plan_alone<'a>(&'a self, planner: &'a mut Planner<'_>) -> BoxFuture<'a, Result<()>> {
                match self {
                    $(Self::$change(arguments) => Box::pin(arguments.plan(planner)),)*
                    $(Self::$action(arguments) => Box::pin(arguments.plan(planner)),)*
                    Self::Restate(changes) => Box::pin(changes.plan(planner)),
                }
            }
        }

        /// Every tool, sorted by name.
        pub static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
            let mut tools = Vec::new();
            $(tools.extend($reads.into_iter().map(|row| tool!(row, Effect::Read, Read, Query::$read)));)*
            $(tools.extend($changes.into_iter().map(|row| tool!(row, Effect::Change, Write, Write::$change)));)*
            $(tools.extend($actions.into_iter().map(|row| tool!(row, Effect::Action, Write, Write::$action)));)*
            $(tools.extend($owns.into_iter().map(|(effect, row)| tool!(row, effect, Engine, EngineCommand::$own)));)*
            tools.sort_unstable_by(|a, b| a.name.cmp(&b.name));
            tools
        });
    };
}

macro_rules! tool {
    ($row:expr, $effect:expr, $class:ident, $commands:ident::$arguments:ident) => {
        Tool::new($row, $effect, <$arguments as Arguments>::schema, |row, arguments| {
            <$arguments as Arguments>::parse(row, arguments)
                .map(|parsed| Command::$class($commands::$arguments(parsed)))
        })
    };
}

impl Write {
    /// The tools inside a batch, which are gated like tools called on their own.
    pub fn members(&self) -> Vec<&'static Tool> {
        match self {
            Self::Batch(batch) => batch.0.iter().map(|(tool, _)| *tool).collect(),
            _ => Vec::new(),
        }
    }

    /// The changes that an undo or replay starts from.
    pub fn restated(&self) -> Option<&[model::Change]> {
        if let Self::Restate(restate) = self { Some(&restate.changes) } else { None }
    }
}

/// A tool about one kind, in that kind's module.
fn on(kind: Kind, name: &str, description: impl Into<String>) -> Row {
    Row { kind, ..Row::new(Some(kind.spec().module), name, description) }
}

fn network(name: &str, description: &str) -> Row {
    Row::new(Some(Module::Network), name, description)
}

fn protect(name: &str, description: &str) -> Row {
    Row::new(Some(Module::Protect), name, description)
}

/// A tool that reaches other tools.
fn reaching(name: &str, description: &str) -> Row {
    Row::new(None, name, description)
}

/// Kinds that get all five of list, get, create, update and delete: the plural, and what one is.
const CRUD: &[(Kind, &str, &str)] = &[
    (Kind::Wlan, "wlans", "A WLAN is a Wi-Fi network (SSID) that leads to one network."),
    (Kind::PortForward, "port_forwards", "A port forward opens a port on the WAN to one inside address."),
    (
        Kind::FirewallPolicy,
        "firewall_policies",
        "Zone-based sites only. Between two zones, the first policy that matches decides.",
    ),
    (Kind::FirewallZone, "firewall_zones", "Zone-based sites only. Each network is in exactly one zone."),
    (
        Kind::FirewallRule,
        "firewall_rules",
        "Sites with the legacy firewall only. In a ruleset, the lowest index that matches decides.",
    ),
    (Kind::FirewallGroup, "firewall_groups", "A group holds addresses or ports for rules and policies to refer to."),
    (Kind::PortProfile, "port_profiles", "A profile holds VLAN and PoE settings for switch ports to share."),
    (Kind::Route, "routes", "A static route on the gateway."),
    (Kind::DnsRecord, "dns_records", "A local DNS record that the gateway answers."),
    (Kind::DynamicDns, "dynamic_dns", "An entry keeps a public host name pointing at the WAN address (DDNS)."),
    (
        Kind::TrafficRule,
        "traffic_rules",
        "Sites with the legacy firewall only. A traffic rule blocks or allows domains, apps, regions or the internet for some clients.",
    ),
    (
        Kind::TrafficRoute,
        "traffic_routes",
        "A traffic route sends some clients' traffic out through a chosen WAN or VPN.",
    ),
    (Kind::ApGroup, "ap_groups", "A group of access points that a WLAN can be limited to."),
    (Kind::UserGroup, "user_groups", "A bandwidth limit for clients and WLANs to use."),
    (Kind::RadiusProfile, "radius_profiles", "The RADIUS servers that a WLAN, port or VPN asks."),
    (Kind::RadiusAccount, "radius_accounts", "A user of the gateway's own RADIUS server."),
    (Kind::DhcpOption, "dhcp_options", "The definition of a custom DHCP option."),
    (Kind::ScheduledTask, "scheduled_tasks", "A firmware upgrade of some devices, on a schedule."),
];

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "snake_case")]
enum Verb {
    List,
    Get,
    Create,
    Update,
    Delete,
}

/// One verb's tools for the [`CRUD`] kinds. Those of the `core` kinds are listed by default.
fn crud(verb: Verb, core: &'static [Kind]) -> impl Iterator<Item = Row> {
    CRUD.iter().map(move |(kind, plural, about)| {
        let label = kind.label();
        let (noun, sentence) = match verb {
            Verb::List => ((*plural).to_owned(), format!("List each {label}.")),
            Verb::Get => (kind.to_string(), format!("Show one {label} with all its fields.")),
            Verb::Create => (kind.to_string(), format!("Create one {label}.")),
            Verb::Update => (kind.to_string(), format!("Change fields of one {label}.")),
            Verb::Delete => (kind.to_string(), format!("Delete one {label}. Refused while something uses it.")),
        };
        // A new zone takes its networks out of the zones that they were in.
        let only_adds = matches!(verb, Verb::Create) && *kind != Kind::FirewallZone;
        Row {
            is_core: core.contains(kind),
            only_adds,
            ..on(*kind, &format!("{verb}_{noun}"), format!("{sentence} {about}"))
        }
    })
}

tools! {
    reads {
        List => crud(Verb::List, &[Kind::Wlan, Kind::PortForward, Kind::FirewallPolicy]).chain([
            on(Kind::Network, "list_networks", "List the LANs, VLANs, WANs and VPNs: name, purpose, VLAN and subnet.").core(),
            on(Kind::Voucher, "list_vouchers", "List the hotspot vouchers, without their codes."),
            on(Kind::ContentFilter, "list_content_filters", "List the content filters: blocked categories and domains."),
            on(Kind::Camera, "list_cameras", "List the cameras: name, state, recording and privacy mode.").core(),
            on(Kind::Light, "list_lights", "List the floodlights, with their state and settings."),
            on(Kind::Sensor, "list_sensors", "List the sensors: open or closed, motion, battery, temperature, humidity and light."),
            on(Kind::Chime, "list_chimes", "List the chimes, and the doorbells that ring them."),
            on(Kind::Door, "list_doors", "List the doors: locked or unlocked, open or closed.").core(),
            on(Kind::DoorGroup, "list_door_groups", "List the groups of doors, buildings among them."),
            on(Kind::AccessDevice, "list_devices", "List the door hubs and readers."),
            on(Kind::AccessUser, "list_users", "List the people who can open doors, with their status and policies. Never shows a PIN or card number."),
            on(Kind::AccessPolicy, "list_policies", "List the access policies, and the doors that each opens."),
            on(Kind::Visitor, "list_visitors", "List the visitors: when they may come, and through which doors."),
        ]),
        Get => crud(Verb::Get, &[]).chain([
            on(Kind::Network, "get_network", "Show one LAN, VLAN, WAN or VPN with its DHCP, DNS, isolation and IPv6 settings."),
            on(Kind::Setting, "get_settings", "Show one section of the site's settings: threat management, honeypots, guest portal, Teleport, UPnP, mDNS, NTP, SNMP, LEDs, syslog and more."),
            on(Kind::ContentFilter, "get_content_filter", "Show one content filter with all its fields."),
            on(Kind::Camera, "get_camera", "Show one camera with its settings, zones and what it supports."),
        ]),
        ListDevices => [network("list_devices", "List the gateways, switches and access points. state 1 is connected, 0 offline, 2 awaiting adoption.").core()],
        GetDevice => [network("get_device", "Show one device: load, uplink, firmware and update, ports, radios with channel use, outlets.").core()],
        ListClients => [network("list_clients", "List the clients connected now, with how and where.").core()],
        FindClients => [network("find_clients", "Search connected and past clients by MAC, IP or name.").core()],
        GetClient => [network("get_client", "Show one client: its current connection and AP or switch, what was last known, and its settings. A last-known IP is no reservation.").core()],
        GetHealth => [network("get_health", "Show the status and the device and client counts of each subsystem: WLAN, LAN, WAN, internet (www), VPN.").core()],
        DiagnoseSite => [network("diagnose_site", "Check the site for problems: devices, uplinks, ports, Wi-Fi, DHCP, internet, alarms. Gives findings with evidence, and what it could not read.").core()],
        ListEvents => [network("list_events", "List the controller's system log, newest first; by default the last 24 hours.").core()],
        ListAlarms => [network("list_alarms", "List alarms (critical events), newest first; by default the last 30 days.")],
        ListThreats => [network("list_threats", "List intrusion (IDS/IPS) and honeypot detections, newest first; by default the last 7 days.")],
        AuditOpenPorts => [network("audit_open_ports", "List what is open to the internet, riskiest first: port forwards, UPnP mappings, VPN servers, and firewall rules or policies that allow the WAN in. An earlier block may still shadow one.")],
        FindReferences => [network("find_references", "Find all configuration that mentions or uses an IP (also inside subnets, ranges and groups), a MAC or an object. Each hit has the tool, arguments and field that would change it, for unifi_batch.")],
        GetTopology => [network("get_topology", "Show which device is plugged into which, as a tree or a Mermaid diagram, with or without clients.")],
        GetSystemInfo => [network("get_system_info", "Show the controller's version, model, uptime and time zone, and whether an update waits.")],
        GetWanStatus => [network("get_wan_status", "Show the internet connection: public IP, ISP, latency, and each WAN link's state and failover role.")],
        ListTopTalkers => [network("list_top_talkers", "Rank clients by traffic (bandwidth used); by default over the last 24 hours.")],
        GetClientSessions => [network("get_client_sessions", "List one client's past connections, newest first: when, how long and where; by default the last 7 days.")],
        ListSpeedtests => [network("list_speedtests", "List the gateway's speed test results, newest first; by default the last 30 days.")],
        ListRogueAps => [network("list_rogue_aps", "List the neighbouring Wi-Fi networks that the access points hear, rogue ones first; by default the last 24 hours.")],
        ListDhcpLeases => [network("list_dhcp_leases", "List the static DHCP leases (fixed IP reservations), by address. unifi_list_clients has the addresses in use.")],
        ListVpns => [network("list_vpns", "List the VPN servers, clients and site-to-site tunnels, without their keys.")],
        ListBackups => [network("list_backups", "List the controller's automatic backups, newest first. It does not list those made by hand.")],
        GetSnapshot => [on(Kind::Camera, "get_snapshot", "Take a picture with a camera now. The log records who looked, and never the picture.").core()],
        GetEventThumbnail => [protect("get_event_thumbnail", "Show the picture of an event that has ended. Needs a password login.")],
        ListProtectEvents => [protect("list_events", "List motion, doorbell rings, detections and sensor events, newest first. Needs a password login.")],
        ListSmartDetections => [protect("list_smart_detections", "List the people, vehicles, animals, packages and sounds that cameras detected, newest first. Needs a password login.")],
        GetRecorder => [protect("get_system_info", "Show the recorder (NVR): version, storage and disks.")],
        GetDoor => [on(Kind::Door, "get_door", "Show one door with its lock rule.")],
        ListAccessEvents => [on(Kind::Door, "list_events", "List who was granted or refused entry at which door, newest first, with a count of each.")],
    }
    changes {
        Create => crud(Verb::Create, &[Kind::Wlan, Kind::PortForward]).filter(|row| row.kind != Kind::FirewallPolicy).chain([
            on(Kind::Network, "create_vlan", "Create a VLAN with its subnet and DHCP. On a /24, DHCP defaults to .100 to .200.").only_adds().core(),
            on(Kind::Visitor, "create_visitor", "Let a visitor open some doors for a time.").only_adds(),
        ]),
        CreatePolicy => crud(Verb::Create, &[]).filter(|row| row.kind == Kind::FirewallPolicy),
        Update => crud(Verb::Update, &[Kind::Wlan]).chain([
            on(Kind::Network, "update_vlan", "Change a network's name, subnet, DHCP, DNS, isolation or IPv6.").core(),
            on(Kind::Client, "update_client", "Change a client's name, note, bandwidth group, network override, fixed IP or local DNS name.").core(),
            on(Kind::Device, "update_device", "Change any other setting of a device or of its ports, radios and outlets, such as its management network, STP or a port's speed."),
            on(Kind::Setting, "update_settings", "Change one section of the site's settings: threat management, honeypots, guest portal, Teleport, UPnP, mDNS, NTP, SNMP, LEDs, syslog and more."),
            on(Kind::ContentFilter, "update_content_filter", "Change a content filter's categories, lists, clients or networks."),
            on(Kind::Camera, "update_camera", "Change a camera's microphone, LEDs, overlay, video mode, night vision, smart detections or recording."),
            on(Kind::Light, "update_light", "Change a floodlight's name, mode, brightness or motion sensing, or force it on."),
            on(Kind::Chime, "update_chime", "Change a chime's name, volume or doorbells."),
        ]),
        Delete => crud(Verb::Delete, &[]).chain([
            on(Kind::Network, "delete_vlan", "Delete a VLAN. Refused while something uses it."),
            on(Kind::Visitor, "delete_visitor", "Delete a visitor, which ends their access."),
        ]),
        Set => [
            on(Kind::Device, "rename_device", "Rename an adopted device.").sets(&[("name", "name")]).core(),
            on(Kind::Device, "locate_device", "Start or stop flashing a device's LED. It flashes until stopped.").sets(&[("enabled", "locating")]).core(),
            on(Kind::Device, "set_device_led", "Turn a device's status LED on or off, or let it follow the site.").sets(&[("mode", "led_override")]),
            on(Kind::Client, "block_client", "Block a client from the network until it is unblocked.").fixes(&[("blocked", true)]).core(),
            on(Kind::Client, "unblock_client", "Let a blocked or quarantined client connect again.").fixes(&[("blocked", false)]).core(),
            on(Kind::Client, "delete_static_dhcp_lease", "Remove a client's fixed IP reservation, and its local DNS name with it.").fixes(&[("use_fixedip", false)]),
            on(Kind::Camera, "rename_camera", "Rename a camera.").sets(&[("name", "name")]),
            on(Kind::Camera, "set_camera_recording_mode", "Set when a camera records. Needs a password login.").sets(&[("mode", "recordingSettings.mode")]),
            on(Kind::Camera, "set_camera_privacy_mode", "Mask a camera's picture, mute it and stop its recording, or put back what was there. Needs a password login.").sets(&[("enabled", "privacyMode")]),
            on(Kind::AccessUser, "set_user_status", "Activate or deactivate a person's door access.").sets(&[("status", "status")]),
            on(Kind::AccessUser, "set_user_policies", "Replace a person's access policies with this list; an empty one removes them all.").sets(&[("policy_ids", "access_policy_ids")]),
        ],
        SetMotionSensitivity => [on(Kind::Camera, "set_motion_sensitivity", "Set the sensitivity of all of a camera's motion zones. Needs a password login.")],
        ProvisionCamera => [on(Kind::Camera, "provision_camera", "Set a camera's recording mode, motion sensitivity, retention and privacy mode. All or nothing. Needs a password login.")],
        SetDoorLockRule => [on(Kind::Door, "set_door_lock_rule", "Keep a door locked or unlocked, unlock it for some minutes (custom), or reset it to its schedule. lock_early ends a scheduled unlock, and lock_now any unlock.")],
        SetVpnEnabled => [on(Kind::Network, "set_vpn_enabled", "Turn a VPN server, client or tunnel on or off.")],
        RenameDevices => [on(Kind::Device, "rename_devices", "Rename many devices as one plan.")],
        SetPorts => [on(Kind::Device, "set_ports", "Change switch ports: name, profile, VLANs, PoE, on or off. Other ports and settings stay as they are.").core()],
        SetRadio => [on(Kind::Device, "set_radio", "Change one radio of an access point: channel, width, transmit power or minimum RSSI.")],
        SetOutlet => [on(Kind::Device, "set_outlet", "Switch or name one outlet of a PDU or smart plug.")],
        QuarantineClient => [on(Kind::Client, "quarantine_client", "Block a suspect client, and mark it as quarantined in its note.")],
        CreateStaticDhcpLease => [on(Kind::Client, "create_static_dhcp_lease", "Reserve a fixed IP address for a MAC, or move its reservation.")],
        AddWlanKey => [on(Kind::Wlan, "add_wlan_key", "Add a private pre-shared key (PPSK) to a WLAN, keeping the others.")],
        RemoveWlanKey => [on(Kind::Wlan, "remove_wlan_key", "Remove one private pre-shared key (PPSK) from a WLAN, keeping the others.")],
        ReorderPolicies => [on(Kind::FirewallPolicy, "reorder_firewall_policies", "Change the order in which the policies between two zones run.")],
        CreateIotNetwork => [network("create_iot_network", "Create a VLAN, a WLAN on it, and firewall rules that stop it opening connections to other local networks while replies pass. All or nothing.").only_adds().core()],
        CreateGuestNetwork => [network("create_guest_network", "Create an isolated guest VLAN, its WLAN and its firewall rules. All or nothing.").only_adds()],
        ProvisionHomelabService => [network("provision_homelab_service", "Reserve a server's address, allow its ports from the local networks and, if asked, forward them from the internet. All or nothing.")],
        Batch => [reaching("batch", "Make several changes on one site as one plan, rolled back and undone as a whole. Each command is a tool and its arguments; later ones may name what earlier ones create. No one-off actions.").core()],
    }
    actions {
        Act => [
            on(Kind::Device, "restart_device", "Restart a device. Whatever connects through it is offline meanwhile.").does(Action::Restart).core(),
            on(Kind::Device, "upgrade_device", "Install a device's waiting firmware update, which restarts it.").does(Action::Upgrade),
            on(Kind::Device, "adopt_device", "Adopt a device that awaits adoption.").does(Action::Adopt),
            on(Kind::Device, "provision_device", "Send a device its configuration again.").does(Action::Provision),
            on(Kind::Client, "reconnect_client", "Kick a wireless client, so that it connects again.").does(Action::Reconnect),
            on(Kind::Client, "forget_client", "Erase a client's name, reservation and history.").does(Action::Forget),
            on(Kind::Client, "authorize_guest", "Let a guest past the hotspot portal for a time.").does(Action::AuthorizeGuest),
            on(Kind::Client, "unauthorize_guest", "End a guest's hotspot access.").does(Action::UnauthorizeGuest),
            on(Kind::Voucher, "revoke_voucher", "Revoke a hotspot voucher.").does(Action::RevokeVoucher),
            network("create_vouchers", "Create hotspot vouchers. Their codes are shown once, in this answer, and never logged.").does(Action::CreateVouchers).only_adds(),
            network("run_speedtest", "Start a speed test on the gateway. unifi_list_speedtests shows the result after about a minute.").does(Action::Speedtest),
            network("create_backup", "Make a backup file on the controller, which replaces the last one made by hand.").does(Action::CreateBackup),
            on(Kind::Camera, "reboot_camera", "Reboot a camera, which records nothing meanwhile. Needs a password login.").does(Action::Reboot),
            on(Kind::Camera, "goto_ptz_preset", "Move a PTZ camera to a preset position. Needs an API key.").does(Action::GotoPreset),
            on(Kind::Door, "unlock_door", "Unlock a door for a moment. Sent once, and never retried.").does(Action::Unlock),
        ],
        PowerCyclePort => [on(Kind::Device, "power_cycle_port", "Cut a PoE port's power for a moment, which restarts what it feeds.").core()],
    }
    engine {
        ListSites => [(Effect::Read, network("list_sites", "List a controller's sites: name (for the site argument) and label.").core())],
        ListControllers => [(Effect::Read, reaching("list_controllers", "List the configured controllers, without contacting them."))],
        SearchAudit => [(Effect::Read, reaching("search_audit", "Search the audit log, newest first: who changed what and why, or one object's history. Gives the audit ids that unifi_undo takes.").core())],
        FindTools => [(Effect::Read, reaching("find_tools", "Find tools that are not listed here, with their schemas: firewall policies, zones and rules, DNS, routes, radios, reservations, vouchers, VPNs, settings, statistics, deletes and more.").core())],
        Describe => [(Effect::Read, reaching("describe", "List the fields that a kind or a settings section has, with their types, for the `updates` of a create or update.").core())],
        Undo => [(Effect::Change, reaching("undo", "Take back a logged change, from the values in its record. Refuses if the object has changed since. Undoing an undo redoes.").core())],
        GetDraft => [(Effect::Read, reaching("get_draft", "List the pending previews, which the person applies as one plan.").core())],
        DiscardPreview => [(Effect::Change, reaching("discard_preview", "Withdraw a pending preview and those that need it. Needs no confirm.").core())],
        Forward => [
            (Effect::Read, reaching("read", "Run a read-only tool that unifi_find_tools found.").core()),
            (Effect::Change, reaching("write", "Run any tool that unifi_find_tools found. It previews unless confirmed.").core()),
        ],
    }
}
