//! Access's doors and people.

use serde_json::Value;

use crate::{KindSpec, Lifecycle, Module, Storage};

const fn listed(label: &'static str, path: &'static str, id_argument: &'static str) -> KindSpec {
    KindSpec {
        module: Module::Access,
        lifecycle: Lifecycle::ReadOnly,
        id: "id",
        ..KindSpec::named(label, Storage::Access(path), id_argument)
    }
}

/// A person's name is in two fields, and a user is known by an e-mail address, else a number, else that name.
fn name_person(person: &mut Value) {
    let given = |member: &&str| person[*member].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
    let name = ["first_name", "last_name"].iter().filter_map(given).collect::<Vec<_>>().join(" ");
    let key = ["user_email", "employee_number"].iter().find_map(given).unwrap_or_else(|| name.clone());
    if let Some(members) = person.as_object_mut() {
        members.extend([("name".into(), name.into()), ("key".into(), key.into())]);
    }
}

pub static DOOR: KindSpec =
    KindSpec { key: "full_name", table: include_str!("../../fields/door.txt"), ..listed("door", "doors", "door_id") };

pub static DOOR_LOCK_RULE: KindSpec = KindSpec {
    storage: Storage::LockRules,
    lifecycle: Lifecycle::Given,
    key: "full_name",
    table: include_str!("../../fields/door_lock_rule.txt"),
    ..listed("lock rule of door", "", "door_id")
};

pub static DOOR_GROUP: KindSpec =
    KindSpec { table: include_str!("../../fields/door_group.txt"), ..listed("door group", "door_groups", "group_id") };

pub static ACCESS_DEVICE: KindSpec = KindSpec {
    table: include_str!("../../fields/access_device.txt"),
    ..listed("Access device", "devices", "device_id")
};

pub static ACCESS_POLICY: KindSpec = KindSpec {
    table: include_str!("../../fields/access_policy.txt"),
    ..listed("access policy", "access_policies", "policy_id")
};

pub static ACCESS_USER: KindSpec = KindSpec {
    lifecycle: Lifecycle::Given,
    key: "key",
    derive: Some(name_person),
    table: include_str!("../../fields/access_user.txt"),
    ..listed("user", "users", "user_id")
};

pub static VISITOR: KindSpec = KindSpec {
    lifecycle: Lifecycle::Managed,
    within: &["start_time"],
    derive: Some(name_person),
    table: include_str!("../../fields/visitor.txt"),
    ..listed("visitor", "visitors", "visitor_id")
};
