//! The unifi-mcp pipeline: gates, executor and settings.

mod scopes;
mod settings;

pub use scopes::Scopes;
pub use settings::{
    ControllerSettings, DenyPattern, HttpSettings, Listing, Settings, SettingsError, TlsFiles, Token, Writes,
    read_secret_file, read_text_file,
};
