#![cfg(unix)]

use std::{
    fs,
    io::{BufRead, BufReader, Read},
    net::{TcpListener, TcpStream, UdpSocket},
    os::unix::net::UnixDatagram,
    path::Path,
    process::Command,
};

use super::{
    durability::{device_mac, renaming},
    *,
};
use crate::support::{PATIENCE, Process, confirmed, console, wait_until};

const RSYSLOGD: &str = "/usr/sbin/rsyslogd";

fn sending_to(home: &Home, sinks: &str, address: &str) -> Home {
    home.clone().env("MCP_UNIFI_AUDIT_SINK", sinks).env("MCP_UNIFI_AUDIT_SYSLOG_ADDRESS", address)
}

/// A failing rename whose record is too long for one message.
fn long_name() -> Value {
    json!({"device_id": "none", "name": "é".repeat(10_000)})
}

fn next_frame(stream: &mut BufReader<TcpStream>) -> String {
    let mut length = Vec::new();
    stream.read_until(b' ', &mut length).unwrap();
    let mut message = vec![0; str::from_utf8(&length).unwrap().trim().parse().unwrap()];
    stream.read_exact(&mut message).unwrap();
    String::from_utf8(message).unwrap()
}

#[test]
fn tcp_is_framed_and_reconnects_without_losing_a_record() {
    let (console, listener) = (console(), TcpListener::bind("127.0.0.1:0").unwrap());
    let home = sending_to(&Home::new(&console), "file,syslog", &format!("tcp://{}", listener.local_addr().unwrap()));
    let server = home.serve();
    for _ in 0..2 {
        server.data("unifi_list_sites", json!({}));
        let message = next_frame(&mut BufReader::new(listener.accept().unwrap().0));
        let fields: Vec<_> = message.splitn(8, ' ').collect();
        assert!(fields[1].parse::<Timestamp>().is_ok(), "{message}");
        assert_eq!(
            [fields[0], fields[3], fields[4], fields[5], fields[6]],
            ["<110>1", "unifi-mcp", &server.pid().to_string(), "record", "-"]
        );
        assert_eq!(Some(fields[7]), home.log_text().lines().last());
    }
}

#[test]
fn a_long_record_travels_in_parts_and_a_lost_part_shows() {
    let (console, socket) = (console(), UdpSocket::bind("127.0.0.1:0").unwrap());
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    let home = sending_to(&Home::new(&console), "file,syslog", &socket.local_addr().unwrap().to_string());
    home.mcp(&["call", "unifi_rename_device", &long_name().to_string()]);
    let receive = |_| {
        let mut buffer = [0; 8000];
        let length = socket.recv(&mut buffer).unwrap();
        format!("{}\n", str::from_utf8(&buffer[..length]).unwrap())
    };
    let mut parts: Vec<_> = (0..4).map(receive).collect();
    parts.swap(0, 3);
    assert_eq!(home.replay_with_input(&["log", "-", "--json"], &parts.concat()).stdout, home.log_text());
    home.replay_with_input(&["log", "-"], &parts[1..].concat()).says("torn line");
}

#[test]
fn a_local_socket_gets_the_local_format_and_what_collectors_make_of_it_is_read() {
    let console = console();
    let base = Home::new(&console).env("TZ", "UTC");
    let path = base.path("log.sock");
    let socket = UnixDatagram::bind(&path).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    let home = sending_to(&base, "file,syslog", path.to_str().unwrap());
    let server = home.serve();
    server.data("unifi_list_controllers", json!({}));
    server.call("unifi_rename_device", long_name());

    // One whole record, and four parts of another.
    let tag = format!(" unifi-mcp[{}]: ", server.pid());
    let mut collected = String::new();
    for _ in 0..5 {
        let mut buffer = [0; 8000];
        let length = socket.recv(&mut buffer).unwrap();
        let message = str::from_utf8(&buffer[..length]).unwrap();
        let (time, body) = message.strip_prefix("<110>").unwrap().split_once(&tag).expect(message);
        let shape = time.replace(char::is_alphabetic, "a").replace(char::is_numeric, "0");
        assert!(matches!(&*shape, "aaa 00 00:00:00" | "aaa  0 00:00:00"), "{message}");
        // As journalctl and a traditional syslog file show it.
        collected += &format!("{time} host{tag}{body}\n{time} host cron[7]: another program's line\n");
    }
    assert_eq!(home.replay_with_input(&["log", "-", "--json"], &collected).exits(0).stdout, home.log_text());
    home.replay_with_input(&["verify", "-"], &collected).exits(0);
}

#[test]
fn a_dead_or_stalled_collector_holds_up_no_call_while_the_file_works() {
    let console = console();
    let base = Home::new(&console);
    let path = base.path("log.sock");
    let home = sending_to(&base, "file,syslog", path.to_str().unwrap());
    let server = home.serve();
    server.apply("unifi_rename_device", renaming(&console, "while it is dead"));
    server.stderr_line_with("waiting for syslog");
    // Nothing reads this socket, so it fills. Were calls to wait on it, they would outlast the test's patience.
    let collector = UnixDatagram::bind(&path).unwrap();
    server.call_all((0..100).map(|_| ("unifi_rename_device", long_name())));
    assert_eq!(home.records().len(), 102);

    let mut buffer = [0; 8000];
    let length = collector.recv(&mut buffer).unwrap();
    assert!(str::from_utf8(&buffer[..length]).unwrap().ends_with(home.log_text().lines().next().unwrap()));
}

#[test]
fn without_the_file_a_dead_collector_refuses_the_call() {
    let console = console();
    let base = Home::new(&console);
    let path = base.path("log.sock");
    let server = sending_to(&base, "syslog", path.to_str().unwrap()).serve();
    assert!(server.error("unifi_rename_device", renaming(&console, "unlogged")).contains("syslog"));
    assert_eq!(console.writes(), []);
    let _collector = UnixDatagram::bind(&path).unwrap();
    server.apply("unifi_rename_device", renaming(&console, "logged"));
    assert!(server.error("unifi_search_audit", json!({})).contains("needs the audit log's file"));
    assert!(!base.log_path().exists());
}

#[test]
fn rsyslogd_collects_a_log_that_verifies_and_replays() {
    if !Path::new(RSYSLOGD).exists() {
        return eprintln!("note: rsyslogd is not installed, so the example configuration was not tried");
    }
    let (source, target) = (console(), console());
    let home = Home::new(&source);
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let (socket, collected) = (home.path("log.sock"), home.path("collected.log"));
    let example = include_str!("../../../examples/rsyslog.conf")
        .replace("/run/unifi-mcp/log.sock", socket.to_str().unwrap())
        .replace("/var/log/unifi-mcp/audit.log", collected.to_str().unwrap())
        .replace("5514", &port.to_string());
    let config = home.write("rsyslog.conf", format!("module(load=\"imuxsock\" SysSock.Use=\"off\")\n{example}"));
    let mut command = Command::new(RSYSLOGD);
    command.arg("-n").arg("-f").arg(config).arg("-i").arg(home.path("rsyslogd.pid"));
    let _rsyslogd = Process::spawn(command);
    wait_until("rsyslogd listens", || socket.exists() && TcpStream::connect(("127.0.0.1", port)).is_ok());

    let addresses = [socket.to_str().unwrap().into(), format!("127.0.0.1:{port}"), format!("tcp://127.0.0.1:{port}")];
    for (index, address) in addresses.iter().enumerate() {
        let server = sending_to(&home, "file,syslog", address).serve();
        let name = format!("Café \"{index}\" \\ #012");
        server.apply("unifi_rename_device", confirmed(json!({"device_id": device_mac(&source, index), "name": name})));
        server.call("unifi_rename_device", long_name());
        server.finish().exits(0);
    }
    wait_until("rsyslogd has written it all", || {
        fs::read_to_string(&collected).is_ok_and(|text| text.matches('\n').count() == 18)
    });
    run(&home, "verify collected.log").exits(0).says("records 1 to 9");
    run(&home, "verify collected.log audit.jsonl").exits(0);
    assert_eq!(run(&home, "log collected.log --writes --json").stdout, run(&home, "log --writes --json").stdout);

    Home::new(&target).replay(&[collected.to_str().unwrap(), "--controller", "default", "--yes"]).exits(0);
    assert_eq!((target.writes().len(), target.portable_configuration()), (3, source.portable_configuration()));
}
