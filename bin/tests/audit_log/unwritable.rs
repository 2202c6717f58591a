//! A log that cannot take a record stops calls before they reach the controller.

use std::{fs, os::unix::fs::symlink, process::Command};

use serde_json::json;
use simulator::Simulator;

use super::{durability::renaming, run};
use crate::support::{Client, Home, console};

#[track_caller]
fn assert_refused_unsent(home: &Home, server: &Client, console: &Simulator, cause: &str) {
    console.clear_requests();
    let preview = json!({"name": "lab", "vlan_id": 60, "subnet": "10.0.60.0/24"});
    for (tool, arguments) in [
        ("unifi_rename_device", renaming(console, "refused")),
        ("unifi_create_vlan", preview),
        ("unifi_list_devices", json!({})),
        ("unifi_list_sites", json!({})),
        ("unifi_list_controllers", json!({})),
    ] {
        let error = server.error(tool, arguments);
        assert!(error.contains("audit log") && error.contains(cause), "{error}");
    }
    let line = json!({"tool": "rename_device", "args": renaming(console, "refused")}).to_string();
    home.replay_with_input(&["-", "--controller", "default"], &line).exits(1).says(cause);
    assert_eq!(console.requests(), []);
}

#[test]
fn a_log_that_cannot_be_written_refuses_calls_until_it_can() {
    let console = console();
    let home = Home::new(&console);
    let (server, log, aside) = (home.serve(), home.log_path(), home.path("aside"));
    server.apply("unifi_rename_device", renaming(&console, "first"));
    for (target, cause) in [("/dev/full".into(), "No space left"), (home.path(""), "Is a directory")] {
        fs::rename(&log, &aside).unwrap();
        symlink(target, &log).unwrap();
        assert_refused_unsent(&home, &server, &console, cause);
        fs::rename(&aside, &log).unwrap();
        server.apply("unifi_rename_device", renaming(&console, cause));
    }
    run(&home, "verify").exits(0).says("records 1 to 6");
}

#[test]
fn a_lock_file_that_cannot_be_opened_is_named() {
    let console = console();
    let home = Home::new(&console);
    fs::create_dir(home.path("audit.jsonl.lock")).unwrap();
    assert_refused_unsent(&home, &home.serve(), &console, "audit.jsonl.lock: Is a directory");
}

#[test]
#[ignore = "mounts a disk, so run it under `unshare --map-root-user --mount`"]
fn a_real_disk_that_is_read_only_or_full_refuses_calls_until_it_is_not() {
    let console = console();
    let home = Home::new(&console);
    let (disk, filler) = (home.path("disk"), home.path("disk/filler"));
    let home = home.env("MCP_UNIFI_AUDIT_PATH", disk.join("audit.jsonl"));
    let system = |line: &[&str]| assert!(Command::new(line[0]).args(&line[1..]).arg(&disk).status().unwrap().success());
    fs::create_dir(&disk).unwrap();
    system(&["mount", "-t", "tmpfs", "-o", "size=1m,ro", "tmpfs"]);
    let server = home.serve();
    assert_refused_unsent(&home, &server, &console, "Read-only");
    system(&["mount", "-o", "remount,rw"]);
    server.apply("unifi_rename_device", renaming(&console, "writable"));
    fs::write(&filler, vec![0; 2 << 20]).unwrap_err();
    assert_refused_unsent(&home, &server, &console, "No space left");
    fs::remove_file(filler).unwrap();
    server.apply("unifi_rename_device", renaming(&console, "freed"));
    run(&home, "verify").exits(0);
    system(&["umount", "--lazy"]);
}
