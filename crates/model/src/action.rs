//! One-off actions: things that happen once and have no inverse.

use serde::{Deserialize, Serialize};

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
}

/// How an action is sent.
#[derive(Clone, Copy, Debug)]
pub enum ActionRoute {
    /// `POST cmd/{manager}` with `cmd`, the subject and the action's parameters.
    Manager { manager: &'static str, cmd: &'static str, subject: Subject },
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
        }
    }

    /// The words that go before the object's name.
    pub fn verb(self) -> &'static str {
        self.row().0
    }

    pub fn route(self) -> ActionRoute {
        self.row().1
    }
}
