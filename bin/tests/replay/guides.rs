//! The demo and the guides' scripts do what they say.

use std::{path::Path, process::Command};

use crate::support::{Home, Output, Process};

fn script(name: &str) -> Output {
    let programs = Path::new(env!("CARGO_BIN_EXE_unifi-mcp")).parent().unwrap();
    let mut command = Command::new("bash");
    command.arg(format!("{}/examples/{name}.sh", env!("CARGO_MANIFEST_DIR")));
    command.env("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()));
    // The scripts must pay no heed to the person's own settings.
    command.env("MCP_UNIFI_READONLY", "true").env("UNIFI_SITE", "none");
    Process::spawn(command).finish().exits(0)
}

#[test]
fn the_planning_guide() {
    script("planning").says("ip_subnet: '10.50.0.1/24'").says("Done: 3 commands applied.").says("Nothing to write.");
}

#[test]
fn the_migration_guide() {
    script("migration")
        .says("\"wlan/iot-wifi\" = \"\"")
        .says("+ firewall policy 'Isolate iot'")
        .says("Nothing to write.");
}

#[test]
fn the_restore_guide() {
    script("restore").says("No drift.").says("hide_ssid: true → (unset)");
}

#[test]
fn the_demo_needs_no_settings_and_leaves_nothing_behind() {
    let home = Home::empty().env("MCP_UNIFI_READONLY", "true").env("UNIFI_URL", "not an address");
    let output = home.mcp(&["demo"]).exits(0).says("Refused by policy").says("Done on cabin").says("delete WLAN 'iot'");
    output.says("The chain is intact");
    assert_eq!(std::fs::read_dir(home.path("")).unwrap().count(), 0);
}
