//! The Network reads that are more than one kind's list or object.

mod clients;
mod configuration;
mod devices;
mod diagnosis;
mod events;
mod exposure;
mod period;
mod references;
mod rows;
mod statistics;
mod status;
mod topology;

pub(crate) use clients::{FindClients, GetClient, ListClients};
pub(crate) use configuration::{ListBackups, ListDhcpLeases, ListVpns};
pub(crate) use devices::{GetDevice, ListDevices};
pub(crate) use diagnosis::DiagnoseSite;
pub(crate) use events::{ListAlarms, ListEvents, ListThreats};
pub(crate) use exposure::AuditOpenPorts;
pub(super) use period::Period;
pub(crate) use references::FindReferences;
pub(crate) use statistics::{GetClientSessions, ListRogueAps, ListSpeedtests, ListTopTalkers};
pub(crate) use status::{GetHealth, GetSystemInfo, GetWanStatus};
pub(crate) use topology::GetTopology;
