//! One-off actions: things that happen once and have no inverse.

use serde::{Deserialize, Serialize};

use crate::{Field as F, Needs, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Restart,
    PowerCycle,
    Upgrade,
    Adopt,
    Provision,
    Speedtest,
    Reconnect,
    Forget,
    AuthorizeGuest,
    UnauthorizeGuest,
    CreateVouchers,
    RevokeVoucher,
    CreateBackup,
    Reboot,
    GotoPreset,
    Unlock,
    LockEarly,
    LockNow,
}

/// How an action is sent.
#[derive(Clone, Copy, Debug)]
pub enum ActionRoute {
    /// `POST cmd/{manager}` with `cmd`, the subject and the action's parameters.
    Manager { manager: &'static str, cmd: &'static str, subject: Subject },
    /// `POST` to this path under the camera's, with the parameters as further steps.
    Camera(Needs, &'static str),
    /// `PUT` to this path under the door's, with this `type` if any.
    Door(&'static str, Option<&'static str>),
}

/// How a manager command names its object.
#[derive(Clone, Copy, Debug)]
pub enum Subject {
    Mac,
    MacList,
    Id,
    None,
}

impl Action {
    fn row(self) -> (&'static str, ActionRoute) {
        let manager = |manager, cmd, subject| ActionRoute::Manager { manager, cmd, subject };
        match self {
            Self::Restart => ("restart", manager("devmgr", "restart", Subject::Mac)),
            Self::PowerCycle => ("power-cycle a port of", manager("devmgr", "power-cycle", Subject::Mac)),
            Self::Upgrade => ("upgrade", manager("devmgr", "upgrade", Subject::Mac)),
            Self::Adopt => ("adopt", manager("devmgr", "adopt", Subject::Mac)),
            Self::Provision => ("provision", manager("devmgr", "force-provision", Subject::Mac)),
            Self::Speedtest => ("run a speed test on", manager("devmgr", "speedtest", Subject::None)),
            Self::Reconnect => ("reconnect", manager("stamgr", "kick-sta", Subject::Mac)),
            Self::Forget => ("forget", manager("stamgr", "forget-sta", Subject::MacList)),
            Self::AuthorizeGuest => ("authorise guest", manager("stamgr", "authorize-guest", Subject::Mac)),
            Self::UnauthorizeGuest => ("unauthorise guest", manager("stamgr", "unauthorize-guest", Subject::Mac)),
            Self::CreateVouchers => ("create vouchers on", manager("hotspot", "create-voucher", Subject::None)),
            Self::RevokeVoucher => ("revoke", manager("hotspot", "delete-voucher", Subject::Id)),
            Self::CreateBackup => ("back up", manager("backup", "backup", Subject::None)),
            Self::Reboot => ("reboot", ActionRoute::Camera(Needs::Password, "reboot")),
            Self::GotoPreset => ("move", ActionRoute::Camera(Needs::ApiKey, "ptz/goto")),
            Self::Unlock => ("unlock", ActionRoute::Door("unlock", None)),
            Self::LockEarly => ("end the scheduled unlock of", ActionRoute::Door("lock_rule", Some("lock_early"))),
            Self::LockNow => ("lock", ActionRoute::Door("lock_rule", Some("lock_now"))),
        }
    }

    /// The words that go before the object's name.
    pub fn verb(self) -> &'static str {
        self.row().0
    }

    /// What the action takes: each under its argument's name, sent under its `source`.
    pub fn parameters(self) -> &'static [F] {
        const MINUTES: Ty = Ty::Int(1, 1_000_000);
        const UP: F = F::new("up_kbps", Ty::Int(2, 100_000)).from("up");
        const DOWN: F = F::new("down_kbps", Ty::Int(2, 100_000)).from("down");
        const DATA: F = F::new("megabytes", Ty::Int(1, 1_048_576)).from("bytes");
        match self {
            Self::Restart => {
                const { &[F::choice("reboot_type", &["soft", "hard"]).initially("soft").about("hard also cuts PoE")] }
            }
            Self::AuthorizeGuest => const { &[F::new("minutes", MINUTES).required(), UP, DOWN, DATA] },
            Self::CreateVouchers => {
                const {
                    &[
                        F::new("minutes", MINUTES).from("expire").required().about("How long each lasts once used"),
                        F::new("count", Ty::Int(1, 500)).from("n").initially("1"),
                        F::new("uses", Ty::Int(0, 10_000)).from("quota").initially("1").about("0 is unlimited"),
                        F::text("note"),
                        UP,
                        DOWN,
                        DATA,
                    ]
                }
            }
            Self::CreateBackup => {
                const { &[F::new("days", Ty::Int(0, 365)).initially("0").about("Of statistics; 0 is settings only")] }
            }
            Self::GotoPreset => const { &[F::new("slot", Ty::Int(-1, 99)).required().about("From 0; -1 is home")] },
            _ => &[],
        }
    }

    /// Whether the object is gone afterwards.
    pub fn erases(self) -> bool {
        matches!(self, Self::Forget | Self::RevokeVoucher)
    }

    pub fn route(self) -> ActionRoute {
        self.row().1
    }
}
