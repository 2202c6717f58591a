//! `doctor --compat`.

use std::collections::BTreeSet;

use model::{Kind, Storage, texts_in};
use serde_json::{Value, json};
use simulator::{Effect, Fault, Firewall, Options, Platform, Simulator};

use crate::support::{Home, Output, console, console_with};

const SITES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/unifi-api/sites");

fn compat(home: &Home, console: &Simulator) -> Output {
    let before = console.configuration();
    let output = home.mcp(&["doctor", "--compat"]);
    assert!(console.writes().is_empty() && console.configuration() == before, "it wrote");
    output
}

/// The report's lines, with single spaces.
pub fn lines(output: &Output) -> Vec<String> {
    output.stdout.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[track_caller]
pub fn assert_lines(output: &Output, wanted: &[&str]) {
    let lines = lines(output);
    for one in wanted {
        assert!(lines.iter().any(|line| line.starts_with(one)), "expected {one:?} in:\n{}", output.text());
    }
}

/// The values of the members that name, address or unlock something, at any depth.
fn private_texts(value: &Value, found: &mut BTreeSet<String>) {
    const PRIVATE: [&str; 12] =
        ["name", "id", "ids", "mac", "macs", "ip", "subnet", "serial", "email", "ssid", "description", "host"];

    value.as_array().into_iter().flatten().for_each(|item| private_texts(item, found));
    for (name, member) in value.as_object().into_iter().flatten() {
        if name.starts_with("x_") || PRIVATE.iter().any(|ending| name.ends_with(ending)) {
            // A single plain word, such as `Default`, can be in a report by chance.
            let is_telling = |text: &&str| text.len() >= 5 && !text.chars().all(|one| one.is_ascii_alphabetic());
            found.extend(texts_in(member).into_iter().filter(is_telling).map(str::to_owned));
        }
        private_texts(member, found);
    }
}

#[track_caller]
pub fn assert_discreet(report: &str, console: &Simulator, planted: &[&str]) {
    let mut private =
        BTreeSet::from([console.api_key(), console.password(), console.access_token(), "127.0.0.1".into()]);
    private_texts(&console.raw_collections(), &mut private);
    private_texts(&console.configuration(), &mut private);
    // A device that nobody has named goes by its model.
    console.objects("device").iter().for_each(|device| _ = private.remove(device["model"].as_str().unwrap()));

    let leaked: Vec<_> = private.iter().filter(|text| report.contains(*text)).collect();
    assert!(private.len() > 10 && leaked.is_empty(), "{leaked:?} in:\n{report}");
    for text in planted {
        assert!(!report.to_lowercase().contains(&text.to_lowercase()), "{text:?} in:\n{report}");
    }
}

#[test]
fn every_kind_and_read_tool_is_checked_and_every_sort_of_console_passes() {
    let console = console();
    let home = Home::new(&console).all_modules(&console).password_login(&console);
    let output = compat(&home, &console).exits(0).says("Every check passed.");
    assert_discreet(&output.text(), &console, &[]);
    assert_lines(&output, &["Network version 10.5.67", "ok wlan 4", "ok stat/device-basic 10", "ok unifi_get_health"]);

    let named: BTreeSet<_> =
        lines(&output).iter().filter_map(|line| Some(line.split(' ').nth(1)?.to_owned())).collect();
    let kinds = Kind::ALL.iter().filter(|kind| !matches!(kind.spec().storage, Storage::None | Storage::PolicyOrder));
    let tools =
        engine::TOOLS.iter().filter(|tool| !tool.writes() && tool.module.is_some()).map(|tool| tool.name.clone());
    let missing: Vec<_> = kinds.map(Kind::to_string).chain(tools).filter(|name| !named.contains(name)).collect();
    assert_eq!(missing, ["protect_get_snapshot"]);

    let with_key = compat(&Home::new(&console).all_modules(&console), &console).exits(0);
    assert_lines(&with_key, &["-- protect_list_events needs a password login"]);

    let old =
        Options { firewall: Firewall::Legacy, platform: Platform::Standalone, old_events: true, ..Options::default() };
    for options in [old, Options { uuid_ids: true, ..Options::default() }] {
        let console = console_with(options);
        assert_discreet(&compat(&Home::new(&console), &console).exits(0).text(), &console, &[]);
    }
}

#[test]
fn a_route_that_is_not_served_is_no_failure_and_a_broken_one_is() {
    let console = console();
    let home = Home::new(&console);
    for route in ["static-dns", "rest/dpigroup", "stat/device-basic", "stat/rogueap"] {
        console.inject(Fault::missing_route(route));
    }
    let output = compat(&home, &console).exits(0);
    for name in ["dns_record", "dpi_group", "stat/device-basic", "unifi_list_dns_records", "unifi_list_rogue_aps"] {
        assert_lines(&output, &[&format!("-- {name} not served by this version")]);
    }

    console.inject(Fault::on_path("GET", "rest/routing").always().does(Effect::Status(500)));
    console.inject(Fault::on_path("GET", "stat/health").always().does(Effect::Body("{\"data\": 5".into())));
    console.inject(Fault::on_path("GET", "stat/user/").always().does(Effect::Html(200)));
    let expected =
        ["FAIL route refused", "FAIL unifi_get_health the answer is malformed", "FAIL client the answer is a web page"];
    assert_lines(&compat(&home, &console).exits(1), &expected);
}

#[test]
fn odd_values_and_unknown_members_are_counted() {
    let console = console();
    console.edit("wlanconf", "Home", json!({"security": "wpa9", "enabled": [1], "beam_steering": true}));
    console.edit("wlanconf", "Home Things", json!({"beam_steering": false}));
    console.edit("trafficroutes", "Streaming abroad", json!({"target_devices": [{"type": "ROBOT", "heft": 2}]}));
    console.edit(
        "device",
        "Core Switch",
        json!({"port_overrides": [{"port_idx": 3, "tint": "x"}, {"port_idx": 4, "tint": "y"}]}),
    );
    console.edit("setting", "ntp", json!({"leap_smear": {"hours": 24}}));
    console.edit("zone", "Workbench", json!({"ranking": 1}));

    let expected = [
        "FAIL wlan security: string that is not one of ",
        "FAIL wlan enabled: array that is not true or false (1)",
        "FAIL traffic_route target_devices[].type: string that is not one of ",
        "wlan beam_steering: boolean (2)",
        "traffic_route target_devices[].heft: number (1)",
        "device port_overrides[].tint: string (1)",
        "setting ntp leap_smear: object (1)",
        "firewall_zone ranking: number (1)",
    ];
    assert_lines(&compat(&Home::new(&console), &console).exits(1), &expected);
}

#[test]
fn nothing_private_is_repeated_from_values_keys_or_errors() {
    let console = console();
    console.edit("user", "NAS", json!({"name": "Zebulon's Quokka", "hostname": "wombat-nas"}));
    console.edit("wlanconf", "Home", json!({"x_passphrase": "correcthorse"}));
    let keys = [
        "zebulon",
        "quokka_limit",
        "Zebulon's Quokka",
        "wombat-nas",
        "forWombat",
        "correcthorse",
        "xcorrecthorsex",
        "Marmaduke",
        "10.77.66.55",
        "ip_10_77_66_55",
        "fd77::66",
        "de:ad:be:ef:77:66",
        "de-ad-be-ef-ca-fe",
        "deadbeefcafe",
        "numbat.example.net",
        "dingo@example.net",
        "a7f3ab45f6b0fd2003737f5f",
        "kT9xQ2mZ7pLw4Rv8",
    ];
    let keyed: Value = keys.iter().map(|key| (*key, json!(key))).collect();
    let flags: Value = keys.iter().map(|key| (*key, true)).collect();

    let mut item = flags.clone();
    item["type"] = "ALL_CLIENTS".into();
    console.edit("trafficroutes", "Streaming abroad", json!({"target_devices": [item], "matching_target": "bilby"}));
    for (collection, name) in [("networkconf", "Servers"), ("setting", "ntp"), ("zone", "Workbench")] {
        console.edit(collection, name, flags.clone());
    }
    console.edit("firewall-policies", "Things reach media", json!({"source": flags}));
    console.edit(
        "wlanconf",
        "Home",
        json!({"ration": {"platypus": 1}, "schedule_with_duration": {"0": {"echidna": 1}}}),
    );
    console.edit(
        "device",
        "Office AP",
        json!({"model": "Zebulon", "version": "10.77.66.55", "radio_table": [{"radio": "bilby", "heft": 1}]}),
    );

    let refusal = |code: &str| {
        Effect::Body(json!({"meta": {"rc": "error", "msg": code}, "message": keyed.to_string()}).to_string())
    };
    for (route, code) in
        [("rest/routing", "api.err.Zebulon"), ("rest/account", "at 10.77.66.55"), ("stat/health", "api.err.Busy")]
    {
        console.inject(Fault::on_path("GET", route).always().does(refusal(code)));
    }

    let home = Home::with_controllers(&[("kookaburra", &console)]);
    let output = compat(&home, &console).exits(1);
    assert_lines(
        &output,
        &["wlan ration: object (1)", "network (withheld): boolean", "FAIL unifi_get_health refused with Busy"],
    );
    let parts = ["quokka", "wombat", "numbat", "dingo", "platypus", "echidna", "bilby", "kookaburra"];
    assert_discreet(&output.text(), &console, &[&keys[..], &parts].concat());

    let lost = home.mcp(&["doctor", "--compat", "--site", "cassowary"]).exits(1);
    assert_discreet(&lost.text(), &console, &["cassowary", "kookaburra"]);
    let untrusted = Home::new(&console).env("UNIFI_CERT_SHA256", "ab".repeat(32)).mcp(&["doctor", "--compat"]);
    assert_discreet(&untrusted.exits(1).says("not trusted").text(), &console, &[&console.cert_sha256()[..8]]);
}

#[test]
fn captured_sites_pass_and_stay_private() {
    for name in ["net11-site", "usg3-legacy"] {
        let Ok(text) = std::fs::read_to_string(format!("{SITES}/{name}.json")) else {
            return eprintln!("note: not checked, since there are no captured sites in {SITES}");
        };
        let console = console_with(Options::from_raw(&text.parse().unwrap()).unwrap());
        let output = compat(&Home::new(&console), &console);
        assert_discreet(&output.text(), &console, &[]);
        output.exits(0);
    }
}
