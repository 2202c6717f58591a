//! Resource kinds. Everything that differs between them is data in a [`KindSpec`].

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::VariantArray;

use crate::{Field, Ty, catalogue::Catalogue, kinds::*, printable};

/// A UniFi application.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Module {
    Network,
    Protect,
    Access,
}

/// Where and how a controller keeps a kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// A legacy collection at this path. A PUT merges.
    Rest(&'static str),
    /// A v2 collection at this path. A PUT replaces.
    V2(&'static str),
    /// Read by MAC, written by id, and slow to show a write.
    Devices,
    /// Read by MAC, written by id, and deleted by forgetting.
    Clients,
    /// One object per section, whose name serves as its id.
    Settings,
    /// Derived from the policies, and written through the official API.
    PolicyOrder,
    /// A Protect collection at this path. A PATCH merges at every depth.
    Protect(&'static str),
    /// An Access collection at this path, read in pages. A PUT merges.
    Access(&'static str),
    /// One for each door, under the door's own path.
    LockRules,
    /// Only ever the subject of an action.
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifecycle {
    /// Created, updated and deleted at will.
    Managed,
    /// Exists by other means, as hardware does; only updated.
    Given,
    /// Appears by itself, but may be created ahead of time, so a create and an update are interchangeable.
    Implicit,
    /// Only read or referred to.
    ReadOnly,
}

#[derive(Debug)]
pub struct KindSpec {
    pub label: &'static str,
    pub module: Module,
    pub storage: Storage,
    pub lifecycle: Lifecycle,
    /// The member that holds the id.
    pub id: &'static str,
    /// The field that holds the natural key.
    pub key: &'static str,
    /// Adds the members that follow from others, for a kind whose key or name is not one field.
    pub derive: Option<fn(&mut Value)>,
    /// Fields that tell objects of one key apart.
    pub within: &'static [&'static str],
    /// The member that labels built-in objects.
    pub builtin: &'static str,
    /// The argument by which tools name one object.
    pub id_argument: &'static str,
    /// The create tool's arguments, each with the field it sets. Empty means every writable field under its own name.
    pub create_arguments: &'static [(&'static str, &'static str)],
    /// Whether a write may carry only the id and writable fields, because the controller refuses any other.
    pub strict: bool,
    /// Its table in `fields/`.
    pub(crate) table: &'static str,
}

impl KindSpec {
    /// A Network kind that is known by its name and has no special cases.
    pub(crate) const fn named(label: &'static str, storage: Storage, id_argument: &'static str) -> Self {
        Self {
            label,
            module: Module::Network,
            storage,
            lifecycle: Lifecycle::Managed,
            id: "_id",
            key: "name",
            derive: None,
            within: &[],
            builtin: "attr_hidden_id",
            id_argument,
            create_arguments: &[],
            strict: false,
            table: "",
        }
    }
}

macro_rules! kinds {
    ($($kind:ident => $spec:ident,)*) => {
        /// Listed so that a kind comes after those it refers to: create in this order, delete in reverse.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[derive(strum::Display, strum::EnumString, strum::VariantArray, strum::IntoStaticStr)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case", ascii_case_insensitive)]
        pub enum Kind {
            $($kind,)*
        }

        impl Kind {
            pub fn spec(self) -> &'static KindSpec {
                match self {
                    $(Self::$kind => &$spec,)*
                }
            }
        }
    };
}

kinds! {
    Site => SITE,
    UserGroup => USER_GROUP,
    ApGroup => AP_GROUP,
    FirewallGroup => FIREWALL_GROUP,
    RadiusProfile => RADIUS_PROFILE,
    DpiGroup => DPI_GROUP,
    WlanGroup => WLAN_GROUP,
    ClientGroup => CLIENT_GROUP,
    DhcpOption => DHCP_OPTION,
    Network => NETWORK,
    FirewallZone => FIREWALL_ZONE,
    PortProfile => PORT_PROFILE,
    Wlan => WLAN,
    RadiusAccount => RADIUS_ACCOUNT,
    Client => CLIENT,
    FirewallRule => FIREWALL_RULE,
    FirewallPolicy => FIREWALL_POLICY,
    FirewallPolicyOrder => FIREWALL_POLICY_ORDER,
    PortForward => PORT_FORWARD,
    Route => ROUTE,
    DnsRecord => DNS_RECORD,
    DynamicDns => DYNAMIC_DNS,
    TrafficRule => TRAFFIC_RULE,
    TrafficRoute => TRAFFIC_ROUTE,
    ContentFilter => CONTENT_FILTER,
    Setting => SETTING,
    Device => DEVICE,
    ScheduledTask => SCHEDULED_TASK,
    Voucher => VOUCHER,
    Camera => CAMERA,
    Light => LIGHT,
    Sensor => SENSOR,
    Chime => CHIME,
    Door => DOOR,
    DoorLockRule => DOOR_LOCK_RULE,
    DoorGroup => DOOR_GROUP,
    AccessDevice => ACCESS_DEVICE,
    AccessPolicy => ACCESS_POLICY,
    AccessUser => ACCESS_USER,
    Visitor => VISITOR,
}

impl Kind {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub fn label(self) -> &'static str {
        self.spec().label
    }

    pub(crate) fn catalogue(self) -> &'static Catalogue {
        static CATALOGUES: [OnceLock<Catalogue>; Kind::ALL.len()] = [const { OnceLock::new() }; Kind::ALL.len()];
        CATALOGUES[self as usize].get_or_init(|| Catalogue::read(self.spec().table))
    }

    pub fn fields(self) -> &'static [Field] {
        &self.catalogue().fields
    }

    /// The fields of the object with this key. Only settings sections differ from one another.
    pub fn fields_of(self, key: &str) -> &'static [Field] {
        let mut sections = self.fields().chunk_by(|a, b| a.section == b.section);
        if self.sections().is_empty() {
            self.fields()
        } else {
            sections.find(|all| all[0].section == key).unwrap_or(&[])
        }
    }

    pub fn sections(self) -> &'static [&'static str] {
        &self.catalogue().sections
    }

    /// Whether the object with this key is shared by all of a console's sites.
    pub fn is_console_wide(self, key: &str) -> bool {
        self.spec().storage == Storage::Settings && key.starts_with("super_")
    }

    /// The paths that decide what this one does. A member of an element rests on others of the same element.
    pub fn rests_on(self, path: &str) -> Vec<String> {
        let element = split_keyed(path).map_or_default(|(array, key, _)| format!("{array}[{key}]."));
        self.field(path).into_iter().flat_map(|field| field.rests_on).map(|name| format!("{element}{name}")).collect()
    }

    pub fn subject(self, name: &str) -> String {
        match name {
            "" => format!("{} with no name", self.label()),
            _ => format!("{} '{}'", self.label(), printable(name)),
        }
    }

    pub fn is_keyed_by_mac(self) -> bool {
        self.spec().key == "mac"
    }

    /// Whether objects of this kind can be created and deleted.
    pub fn can_be_created(self) -> bool {
        matches!(self.spec().lifecycle, Lifecycle::Managed | Lifecycle::Implicit)
    }

    /// The kind whose deny patterns and filters also cover this one.
    pub fn family(self) -> Self {
        match self {
            Self::FirewallPolicyOrder => Self::FirewallPolicy,
            Self::DoorLockRule => Self::Door,
            _ => self,
        }
    }

    /// The field at a flat path, such as `name` or `port_overrides[5].poe_mode`.
    pub fn field(self, path: &str) -> Option<&'static Field> {
        let Some((array, _, member)) = split_keyed(path) else { return self.catalogue().named(path) };
        match self.catalogue().named(array)?.ty {
            Ty::Keyed(members) => members.iter().find(|field| field.name == member),
            _ => None,
        }
    }

    /// The same for the object with this key, since settings sections give one name different ranges and defaults.
    pub fn field_of(self, key: &str, path: &str) -> Option<&'static Field> {
        match self.field(path)? {
            first if first.section.is_empty() || first.section == key => Some(first),
            _ => self.fields_of(key).iter().find(|field| field.name == path),
        }
    }

    /// The value at a flat path, with its secrets hidden.
    pub fn hidden(self, path: &str, value: Value) -> Value {
        match self.field(path) {
            Some(field) => field.hidden(value),
            None => value,
        }
    }
}

/// Splits `port_overrides[5].name` into the array, the element's key and the member.
pub fn split_keyed(path: &str) -> Option<(&str, &str, &str)> {
    let (array, rest) = path.split_once('[')?;
    let (key, member) = rest.split_once("].")?;
    Some((array, key, member))
}
