use model::{Change, Kind, Op, Outcome, SCRUBBED, Secret};
use serde_json::{Value, json};

use super::{Scrubber, is_secret_name};
use crate::{Log, LogSettings, Record, unseal};

fn scrubbed(scrubber: &Scrubber, mut value: Value) -> Value {
    scrubber.scrub(&mut value);
    value
}

fn knowing(secret: impl Into<Value>) -> Scrubber {
    let mut scrubber = Scrubber::default();
    scrubber.learn(&json!({"deep": [{"passphrase": secret.into()}]}));
    scrubber
}

#[test]
fn secret_names_are_told_from_their_look_alikes() {
    let secret = "x_passphrase x_wep x_authkey x_ssh_md5passwd x_paypal_username Passphrase wifi_password client_secret \
        X-API-Key apiKey psk ubb_psk presharedKeys wireguard_client_private_key tls_crypt openvpn_configuration \
        wireguard_client_configuration_file syslog_key guest_token lte_sim_pin community sdns_stamp device_auth \
        sso_app_sec voucher_code mfaCookie deviceToken accessKey rtspAlias streamSharing.shareLink nfcId pin_code \
        Authorization login server sae_psk[0].psk";
    let readable = "x y x_ssh_enabled x_ssh_auth_password_enabled x_aes_gcm x_fingerprint x_ca_crt x_ca_crt_filename \
        x_ssh_username x_mesh_essid public_key wan_username key zone_key modelKey group_rekey password_enabled \
        password_revision private_preshared_keys_enabled sae_psk_vlan_required wpa_psk_radius auth auth_port code \
        pin_code_shuffle speedtest_ping bypass source.port port_overrides[5].name password_policy.name";
    secret.split(' ').for_each(|name| assert!(is_secret_name(name), "{name} is secret"));
    readable.split(' ').for_each(|name| assert!(!is_secret_name(name), "{name} is readable"));
}

#[test]
fn shapes_and_harmless_values_survive() {
    let before = json!({
        "private_preshared_keys": [{"password": "one-secret", "networkconf_id": "65f0"}],
        "presharedKeys": ["bare"], "pin_code": {"token": "t", "uses": 3}, "x_passphrase": 12345678,
        "x_password": "", "x_secret": null, "has_password": true, "names": {"secret lab": "AP"},
        "properties": {"passphrase": {"type": "string"}}, "updates": "{\"x_wep\":\"abc\",\"vlan\":5}",
        "broken": "{\"x_passphrase\": \"abc", "voucher": {"code": "123", "quota": 1, "site_id": "s"}, "code": 404,
    });
    let after = json!({
        "private_preshared_keys": [{"password": SCRUBBED, "networkconf_id": "65f0"}],
        "presharedKeys": [SCRUBBED], "pin_code": {"token": SCRUBBED, "uses": SCRUBBED}, "x_passphrase": SCRUBBED,
        "x_password": "", "x_secret": null, "has_password": true, "names": {"secret lab": "AP"},
        "properties": {"passphrase": {"type": "string"}}, "updates": "{\"x_wep\":\"<scrubbed>\",\"vlan\":5}",
        "broken": SCRUBBED, "voucher": {"code": SCRUBBED, "quota": 1, "site_id": "s"}, "code": 404,
    });
    assert_eq!(scrubbed(&Scrubber::default(), before), after);
}

#[test]
fn secrets_are_known_by_their_form() {
    for (text, expected) in [
        ("[Interface]\nPrivateKey = abc=", SCRUBBED),
        ("see rtsps://10.0.0.1:7441/Alias?x now", "see <scrubbed> now"),
        ("https://me:p@ss@dyn.example/update?to=a@b", "https://<scrubbed>@dyn.example/update?to=a@b"),
        ("https://unifi.example/a and é://", "https://unifi.example/a and é://"),
    ] {
        assert_eq!(Scrubber::default().scrub_text(text), expected);
    }
}

#[test]
fn a_learnt_value_is_hidden_however_it_is_quoted() {
    let quoted = knowing("say \"hi\"\\now");
    assert_eq!(
        quoted.scrub_text(r#"bad: say "hi"\now, sent "say \"hi\"\\now""#),
        r#"bad: <scrubbed>, sent "<scrubbed>""#
    );
    assert_eq!(
        scrubbed(&knowing(12345678), json!({"a": 12345678, "b": "integer `12345678`", "c": 1234})),
        json!({"a": SCRUBBED, "b": "integer `<scrubbed>`", "c": 1234})
    );
    assert_eq!(knowing("1234").scrub_text("PIN 1234 of 65f1234ab"), "PIN <scrubbed> of 65f1234ab");
    assert_eq!(knowing("1").scrub_text("10.0.0.1"), "10.0.0.1");
}

fn wlan_update(passphrase: &str) -> Record {
    let mut change = Change::new(Op::Update, Kind::Wlan, "65f0", "iot");
    change.before.insert("x_passphrase".into(), "the old passphrase".into());
    change.after.insert("x_passphrase".into(), passphrase.into());
    Record {
        id: "call-1".into(),
        tool: "unifi_update_wlan".into(),
        site: Some("default".into()),
        args: json!({"updates": {"x_passphrase": passphrase, "a/b~": [passphrase]}}),
        outcome: Some(Outcome::Applied),
        reason: Some(format!("from the old passphrase to {passphrase}")),
        changes: vec![change],
        ..Record::default()
    }
}

fn logged(record: Record, key: Option<Secret>) -> (String, Record) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("audit.jsonl");
    let log = Log::open(LogSettings { seal_secrets: key.is_some(), key, ..LogSettings::file(&path) });
    log.append(record, &Scrubber::default()).unwrap();
    (std::fs::read_to_string(path).unwrap(), log.find("call-1").unwrap().record)
}

#[test]
fn a_records_structure_survives_any_passphrase() {
    for passphrase in ["applied", "default", "update", "wlan", "65f0", "x_passphrase", "unifi_update_wlan"] {
        let (_, record) = logged(wlan_update(passphrase), None);
        let change = &record.changes[0];
        assert_eq!((&*record.tool, record.site.as_deref()), ("unifi_update_wlan", Some("default")));
        assert_eq!(
            (record.outcome, change.op, change.kind, &*change.id),
            (Some(Outcome::Applied), Op::Update, Kind::Wlan, "65f0")
        );
        assert_eq!(record.args, json!({"updates": {"x_passphrase": SCRUBBED, "a/b~": [SCRUBBED]}}));
        assert_eq!(record.reason.as_deref(), Some("from <scrubbed> to <scrubbed>"));
    }
}

#[test]
fn sealed_secrets_come_back_only_with_their_key_and_record() {
    let (key, clear) = (Secret::new("a key of some length"), wlan_update("hunter2-hunter2"));
    let (text, mut record) = logged(clear.clone(), Some(key.clone()));
    assert!(!text.contains("hunter2") && !text.contains("old passphrase"), "{text}");
    assert!(unseal(&mut record.clone(), &Secret::new("another key")).is_err());
    assert!(unseal(&mut Record { id: "call-2".into(), ..record.clone() }, &key).is_err());
    unseal(&mut record, &key).unwrap();
    assert_eq!((record.args, record.changes), (clear.args, clear.changes));
}

#[test]
fn arguments_nested_past_the_limit_still_leave_a_readable_record() {
    let args = (0..200).fold(json!(1), |inner, _| json!({"a": inner}));
    let (text, _) = logged(Record { id: "call-1".into(), args, ..Record::default() }, None);
    assert!(text.contains("<nested too deeply>"));
}

#[test]
fn many_secrets_are_hidden_as_few_are() {
    let mut scrubber = Scrubber::default();
    (0..100).for_each(|number| scrubber.learn_text(&format!("key number {number:03}")));
    assert_eq!(scrubber.scrub_text("not key number 042, nor a late one"), "not <scrubbed>, nor a late one");
    scrubber.learn_text("late one");
    assert_eq!(scrubber.scrub_text("nor a late one"), "nor a <scrubbed>");
    assert_eq!(scrubber.scrub_text("key number 100"), "key number 100");
}

#[test]
fn json_in_too_many_layers_of_strings_is_hidden_whole() {
    let layered = |layers, secret: &str| {
        (0..layers).fold(json!({"password": secret}), |inner, _| json!({"a": inner.to_string()}))
    };
    assert_eq!(scrubbed(&Scrubber::default(), layered(4, "hunter2")), layered(4, SCRUBBED));
    assert_eq!(scrubbed(&Scrubber::default(), layered(5, "hunter2")), json!({"a": SCRUBBED}));
}

#[test]
fn the_names_that_are_scrubbed_are_exactly_the_fields_that_are_secret() {
    use model::Kind;

    use super::names::{is_key_list, is_secret_name};

    fn check(kind: Kind, fields: &[model::Field]) {
        for field in fields {
            let is_host = kind == Kind::Setting && field.name == "server";
            match field.ty {
                model::Ty::Bool => {}
                _ if !field.ty.members().is_empty() => {
                    let hides_all = is_secret_name(field.name) && !is_key_list(field.name);
                    assert!(!hides_all, "{kind} {}", field.name);
                    check(kind, field.ty.members());
                }
                ty if field.name == "value" && fields[0].name == "optionNumber" => assert!(ty.holds_secrets()),
                ty => assert_eq!(is_secret_name(field.name) && !is_host, ty.holds_secrets(), "{kind} {}", field.name),
            }
        }
    }
    Kind::ALL.iter().for_each(|kind| check(*kind, kind.fields()));
}
