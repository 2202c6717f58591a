//! Access's doors and people. Card numbers are left out on purpose, and of a PIN only whether there is one.

use serde_json::Value;

use super::TEXTS;
use crate::{Field as F, Kind, KindSpec, Lifecycle, Module, Storage, Ty};

const NAME: F = F::text("name").read_only().brief();
const FULL_NAME: F = F::text("full_name").read_only().brief();
const DOORS: F = F::new("door_ids", Ty::List(&Ty::Ref(Kind::Door))).brief();
const DOOR_GROUPS: F = F::new("door_group_ids", Ty::List(&Ty::Ref(Kind::DoorGroup))).brief();
const PIN: F = F::new("pin_code", Ty::Secret).hashed().brief();

const HOURS: Ty = Ty::List(&Ty::Object(&[F::text("start_time"), F::text("end_time")]));
const WEEK: Ty = Ty::Object(&[
    F::new("sunday", HOURS),
    F::new("monday", HOURS),
    F::new("tuesday", HOURS),
    F::new("wednesday", HOURS),
    F::new("thursday", HOURS),
    F::new("friday", HOURS),
    F::new("saturday", HOURS),
]);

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

pub static DOOR: KindSpec = KindSpec {
    key: "full_name",
    fields: &[
        NAME,
        FULL_NAME,
        F::flag("is_bind_hub").read_only().brief(),
        F::text("door_lock_relay_status").read_only().brief(),
        F::text("door_position_status").read_only().brief(),
    ],
    ..listed("door", "doors", "door_id")
};

pub static DOOR_LOCK_RULE: KindSpec = KindSpec {
    storage: Storage::LockRules,
    lifecycle: Lifecycle::Given,
    key: "full_name",
    fields: &[
        F::choice("type", &["none", "keep_lock", "keep_unlock", "custom"]).absent("none"),
        F::new("interval", Ty::Int(1, 525_600)).absent("null").derived().about("Minutes left of a custom rule"),
        F::flag("unlocked_by_schedule").derived(),
        F::new("ended_time", Ty::Time).read_only(),
    ],
    ..listed("lock rule of door", "", "door_id")
};

pub static DOOR_GROUP: KindSpec = KindSpec {
    fields: &[NAME, F::text("type").read_only().brief(), DOORS.read_only()],
    ..listed("door group", "door_groups", "group_id")
};

pub static ACCESS_DEVICE: KindSpec = KindSpec {
    fields: &[
        F::new("mac", Ty::Mac).from("id").read_only().brief(),
        NAME,
        F::text("alias").read_only().brief(),
        F::text("type").read_only().brief(),
        F::flag("is_online").read_only().brief(),
        F::new("door_id", Ty::Ref(Kind::Door)).from("location_id").read_only().brief(),
        F::new("capabilities", TEXTS).read_only().brief(),
    ],
    ..listed("Access device", "devices", "device_id")
};

pub static ACCESS_POLICY: KindSpec = KindSpec {
    fields: &[NAME, F::text("schedule_id").read_only().brief(), DOORS.read_only(), DOOR_GROUPS.read_only()],
    ..listed("access policy", "access_policies", "policy_id")
};

pub static ACCESS_USER: KindSpec = KindSpec {
    lifecycle: Lifecycle::Given,
    key: "key",
    derive: Some(name_person),
    fields: &[
        NAME,
        F::text("user_email").read_only().brief(),
        F::text("employee_number").read_only().brief(),
        F::choice("status", &["ACTIVE", "DEACTIVATED"]).brief(),
        F::new("access_policy_ids", Ty::List(&Ty::Ref(Kind::AccessPolicy))).own_route("access_policies").brief(),
        PIN.read_only(),
        F::int("nfc_card_count").read_only().brief(),
    ],
    ..listed("user", "users", "user_id")
};

pub static VISITOR: KindSpec = KindSpec {
    lifecycle: Lifecycle::Managed,
    within: &["start_time"],
    derive: Some(name_person),
    fields: &[
        NAME,
        F::new("first_name", Ty::Text(128)).required(),
        F::new("last_name", Ty::Text(128)).required(),
        F::new("start_time", Ty::Time).required().brief().about("Such as 2027-01-02T09:00:00+01:00"),
        F::new("end_time", Ty::Time).required().brief(),
        // The hours of a recurring visit. A visitor without them may come at any time from start to end.
        F::new("week_schedule", WEEK).absent("null").implied().brief(),
        DOORS,
        DOOR_GROUPS,
        PIN.own_route("pin_codes").about("Digits for the keypad; never shown again or logged"),
        F::choice("visit_reason", &["Interview", "Business", "Cooperation", "Others"]).initially("Others").brief(),
        F::text("visitor_company").brief(),
        F::text("email").brief(),
        F::text("mobile_phone").brief(),
        F::text("remarks").brief(),
        F::text("status").read_only().brief(),
    ],
    ..listed("visitor", "visitors", "visitor_id")
};
