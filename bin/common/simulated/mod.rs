//! Giving a simulator the objects that a log or a snapshot speaks of.

pub mod applications;

use model::{Kind, Storage, split_keyed};
use serde_json::{Value, json};

/// What hardware gets where nothing says how many ports or outlets it has.
const PORTS: u64 = 52;
const MOST_PORTS: u64 = 1024;

/// The simulator's name for where a kind is kept.
pub fn collection(kind: Kind) -> &'static str {
    match kind.spec().storage {
        Storage::Rest(path) | Storage::V2(path) => path.rsplit('/').next().unwrap_or(path),
        Storage::Clients => "user",
        _ => kind.into(),
    }
}

/// A connected device of unknown model, with every port, outlet and radio that these flat paths could name.
pub fn assumed_device<'a>(paths: impl Iterator<Item = &'a String>) -> Value {
    let named = paths.filter_map(|path| split_keyed(path)?.1.parse().ok());
    let numbers = 1..=named.fold(PORTS, u64::max).min(MOST_PORTS);

    let ports = numbers.clone().map(|port| json!({"port_idx": port, "port_poe": true, "up": true}));
    json!({
        "type": "usw", "model": "assumed", "state": 1, "adopted": true,
        "port_table": ports.collect::<Value>(),
        "outlet_table": numbers.map(|outlet| json!({"index": outlet})).collect::<Value>(),
        "radio_table": [{"radio": "ng"}, {"radio": "na"}, {"radio": "6e"}],
    })
}
