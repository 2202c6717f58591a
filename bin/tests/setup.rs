//! `init`, `doctor`, `call`, `simulate` and `completions`.

use serde_json::{Value, json};
use simulator::{Effect, Fault, Firewall, Options, Platform, Simulator};

use crate::support::{Client, Home, Output, Process, console, console_with};

fn init(home: &Home, console: &Simulator, key: &str, flags: &[&str]) -> Output {
    let (url, pin) = (console.url(), console.cert_sha256());
    home.mcp_with_input(&[&["init", "--url", &url, "--cert-sha256", &pin, "--api-key-file", "-"], flags].concat(), key)
}

#[test]
fn init_writes_private_files_and_a_snippet_that_starts_a_working_server() {
    let (home, console) = (Home::empty(), console());
    let output =
        init(&home, &console, &format!("{}\r\n", console.api_key()), &["--audit-key", "--client", "cursor"]).exits(0);
    assert!(!output.text().contains(&console.api_key()) && !home.read(Home::CONFIG).contains(&console.api_key()));
    #[cfg(unix)]
    for file in ["config.toml", "home.secret", "audit.key"] {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(home.path(".config/unifi-mcp").join(file).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }

    let snippet = &output.json_lines()[0]["mcpServers"]["unifi"];
    let elsewhere = Home::empty().env("MCP_UNIFI_CONFIG", snippet["env"]["MCP_UNIFI_CONFIG"].as_str().unwrap());
    let command = elsewhere.mcp_command(&[]);
    assert!(std::fs::canonicalize(command.get_program()).unwrap().ends_with(snippet["command"].as_str().unwrap()));
    let server = Client::spawn(command);
    server.initialize("test", json!({}));
    let wlan = console.objects("wlanconf").remove(0);
    let changed = server
        .apply("unifi_update_wlan", json!({"wlan_id": wlan["_id"], "updates": {"x_passphrase": "a-new-passphrase"}}));
    server.apply("unifi_undo", json!({"audit_id": changed["audit_id"]}));
    assert_eq!(console.objects("wlanconf")[0]["x_passphrase"], wlan["x_passphrase"]);
}

#[test]
fn init_writes_nothing_that_it_has_not_proved() {
    let (home, console) = (Home::empty(), console());
    let bare = console.url().replace("https://", "") + "/network/default/dashboard";
    let unpinned = home.mcp_with_input(&["init", "--url", &bare, "--api-key-file", "-"], &console.api_key());
    unpinned.exits(2).says(&format!("--cert-sha256 {}", console.cert_sha256()));
    assert!(console.requests().is_empty());
    init(&home, &console, "wrong", &["--audit-key"]).exits(2).says("Check the API key");
    init(&home, &console, &console.api_key(), &["--site", "absent"]).exits(2).says("The sites are default (Default)");
    home.mcp(&["init"]).exits(2).says("give --url");
    assert!(!home.path(".config").exists());
}

#[test]
fn init_keeps_what_is_there() {
    let (home, first, second) = (Home::empty(), console(), console());
    let all = init(&home, &first, &first.api_key(), &["--audit-key"]).exits(0);
    ["Claude Desktop", "claude mcp add", "Cursor", "VS Code", "[mcp_servers.unifi]"]
        .into_iter()
        .fold(all, Output::says);
    let (edited, key) =
        (format!("# Mine\n{}writes = 'preview'\n", home.read(Home::CONFIG)), home.read(".config/unifi-mcp/audit.key"));
    home.write_config(&edited);
    init(&home, &second, &second.api_key(), &[]).exits(2).says("already has a controller 'home'");
    assert_eq!(home.read(Home::CONFIG), edited);

    init(&home, &second, &second.api_key(), &["--name", "office", "--audit-key"]).exits(0);
    init(&home, &second, &second.api_key(), &["--force"]).exits(0);
    let listed = &home.serve().data("unifi_list_controllers", json!({}))["items"];
    assert_eq!(
        json!([listed[0]["default"], listed[0]["writes"], listed[1]["name"]]),
        json!([true, "preview", "office"])
    );
    assert!(home.read(Home::CONFIG).starts_with("# Mine\n") && home.read(".config/unifi-mcp/audit.key") == key);
    home.mcp(&["doctor"]).exits(0);
    assert!(!home.read(Home::CONFIG).contains(&first.url()));
}

#[test]
fn init_and_doctor_handle_a_standalone_controller_with_a_private_authority() {
    let console =
        console_with(Options { platform: Platform::Standalone, firewall: Firewall::Legacy, ..Options::default() });
    let home = Home::empty();
    home.write("ca.pem", console.ca_pem());
    home.write("password", console.password());
    let login = ["--username", &console.username(), "--password-file", "password"];
    home.mcp(&[&["init", "--url", &console.url(), "--ca-file", "ca.pem"], &login[..]].concat()).exits(0);
    home.mcp(&["doctor"]).exits(0).says("signed by your authority").says("firewall    legacy").says("previews only");
    assert_eq!(console.logins(), 2);
}

#[test]
fn doctor_shows_the_settings_without_secrets() {
    let console = console();
    let home = Home::new(&console).all_modules(&console).env("MCP_UNIFI_AUTH_TOKENS", "desk:hush-hush:readonly");
    let output =
        home.mcp(&["doctor"]).exits(0).says("desk (readonly)").says("Network 10.").says("cameras: ").says("doors: ");
    assert!(
        [console.api_key(), console.access_token(), "hush-hush".into()]
            .iter()
            .all(|secret| !output.text().contains(secret))
    );
    home.replay(&["verify"]).exits(0);
}

#[test]
fn doctor_names_the_step_that_failed_and_its_fix() {
    let console = console();
    let home = Home::new(&console);
    // Bound, so that nothing else takes the port, but not listening.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    for (variable, value, step, fix) in [
        ("UNIFI_URL", String::new(), "controllers", "unifi-mcp init"),
        ("UNIFI_URL", format!("https://{}", closed.local_addr().unwrap()), "TCP", "8443"),
        ("UNIFI_CERT_SHA256", "0".repeat(64), "TLS", &console.cert_sha256()),
        ("UNIFI_API_KEY", "wrong".into(), "credential", "Check the API key"),
        ("UNIFI_SITE", "absent".into(), "sites", "The sites are default (Default)"),
        ("MCP_UNIFI_MODULES_ENABLED", "access".into(), "access", "UNIFI_ACCESS_TOKEN"),
        (
            "MCP_UNIFI_AUDIT_PATH",
            home.write("file", "").join("log").display().to_string(),
            "append",
            "MCP_UNIFI_AUDIT_PATH",
        ),
    ] {
        let output = home.clone().env(variable, value).mcp(&["doctor"]).exits(1);
        let failures: Vec<_> = output.stdout.lines().filter(|line| line.contains("FAIL")).collect();
        assert!(
            matches!(failures[..], [line] if line.contains(&format!("FAIL  {step}")) && line.contains(fix) && !line.ends_with("..")),
            "{failures:?}"
        );
    }
    console.inject(Fault::on_path("GET", "sites").does(Effect::Html(502)));
    home.mcp(&["doctor"]).exits(1).says("may be starting");
    home.env("MCP_UNIFI_WRITE", "off").mcp(&["doctor"]).exits(2).says("did you mean MCP_UNIFI_WRITES?");
}

#[test]
fn call_reaches_a_console_through_the_settings_that_simulate_prints() {
    let real = console();
    let home = Home::with_controllers(&[("home", &real)]).env("MCP_UNIFI_DEFAULT_CONTROLLER", "home");
    let simulator = Process::spawn(home.mcp_command(&["simulate", "--devices", "3", "--latency", "1ms"]));
    let home = (0..7).fold(home, |home, index| {
        let line = simulator.stdout_line(index);
        let (name, value) = line.trim().strip_prefix("export ").unwrap().split_once('=').unwrap();
        home.env(name, value)
    });
    let answer = |output: Output| -> Value { output.json_lines().remove(0) };
    let listed = answer(home.mcp(&["call", "unifi_list_devices"]).exits(0));
    assert_eq!((&listed["data"]["total"], &listed["stub_mode"]), (&json!(3), &json!(true)));
    let rename = json!({"device_id": "Gateway", "name": "Router", "confirm": true}).to_string();
    assert_eq!(
        answer(home.mcp_with_input(&["call", "unifi_rename_device", "-"], &rename).exits(0))["data"]["outcome"],
        "applied"
    );
    home.mcp(&["call", "unifi_list_devices", "{limit: 5}"]).exits(1).says("cannot be read as JSON");
    assert_eq!(home.done().iter().filter(|record| record["client_id"] == "cli").count(), 3);
    assert!(real.requests().is_empty());
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        Home::empty().mcp(&["completions", shell]).exits(0).says("doctor").says("cert-sha256");
    }
}
