//! The unifi-mcp pipeline: gates, executor and settings.

mod account;
mod call;
mod changed_secrets;
mod draft_tools;
mod drafts;
mod engine;
mod executor;
mod fit;
mod gates;
mod late_writes;
mod locks;
mod own_tools;
mod pipeline;
mod scopes;
mod sessions;
mod settings;
mod target;
mod undo;
mod writes;

pub use call::{Answer, Call, Caller, Consent, Origin, Question, Reissue};
pub use changed_secrets::check_secrets;
pub use commands::{Effect, TOOLS, Tool};
pub use engine::Engine;
pub use late_writes::wait_for_late_writes;
pub use pipeline::MAX_ARGUMENT_BYTES;
pub use scopes::Scopes;
pub use settings::{
    ControllerSettings, DenyPattern, HttpSettings, Listing, Settings, SettingsError, TlsFiles, Token, Writes,
    read_secret_file, read_text_file,
};
