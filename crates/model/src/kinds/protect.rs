//! Protect's devices.

use crate::{KindSpec, Lifecycle, Module, Storage};

const fn device(label: &'static str, path: &'static str, id_argument: &'static str, table: &'static str) -> KindSpec {
    KindSpec {
        module: Module::Protect,
        lifecycle: Lifecycle::Given,
        id: "id",
        key: "mac",
        table,
        ..KindSpec::named(label, Storage::Protect(path), id_argument)
    }
}

pub static CAMERA: KindSpec = device("camera", "cameras", "camera_id", include_str!("../../fields/camera.txt"));
pub static LIGHT: KindSpec = device("light", "lights", "light_id", include_str!("../../fields/light.txt"));
pub static SENSOR: KindSpec = device("sensor", "sensors", "sensor_id", include_str!("../../fields/sensor.txt"));
pub static CHIME: KindSpec = device("chime", "chimes", "chime_id", include_str!("../../fields/chime.txt"));
