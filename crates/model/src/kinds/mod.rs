//! The kind tables. Field names, choices and ranges are the controller's own.

mod access;
mod firewall;
mod hardware;
mod networks;
mod protect;
mod routing;
mod settings;

pub(crate) use access::*;
pub(crate) use firewall::*;
pub(crate) use hardware::*;
pub(crate) use networks::*;
pub(crate) use protect::*;
pub(crate) use routing::*;
pub(crate) use settings::*;

use crate::{Field, Kind, Ty};

const NAME: Field = Field::new("name", Ty::Text(128)).required().brief();
const ENABLED: Field = Field::flag("enabled").absent("true").initially("true").brief();
const PREFERENCE: Field = Field::choice(crate::PREFERENCE, &["auto", "manual"]).absent("auto");
const SCHEDULE: Field =
    Field::new("schedule", Ty::Json).absent(ALWAYS).initially(ALWAYS).about(r#"As the controller writes it"#);
const ALWAYS: &str = r#"{"mode":"ALWAYS"}"#;
const NETWORK_REF: Ty = Ty::Ref(Kind::Network);
const NETWORK_REFS: Ty = Ty::List(&NETWORK_REF);
const TEXTS: Ty = Ty::List(&Ty::Text(256));
const MACS: Ty = Ty::List(&Ty::Mac);
