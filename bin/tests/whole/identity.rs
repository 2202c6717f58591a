//! An object is its id: namesakes, objects with no name, and objects that were deleted and put back.

use serde_json::{Value, json};
use simulator::{Effect, Fault};

use super::Bench;
use crate::support::confirmed;

fn forward(name: Option<&str>, port: u16) -> Value {
    let mut forward = json!({"enabled": true, "fwd": "10.0.10.51", "fwd_port": port.to_string(), "dst_port": port.to_string(), "proto": "tcp"});
    model::put(&mut forward, "name", name.map(Value::from));
    forward
}

/// Two policies, two SSIDs, two identical AP groups and five forwards that share names or have none.
fn with_namesakes() -> (Bench, Vec<(&'static str, &'static str, String)>) {
    let bench = Bench::new();
    let mut made = Vec::new();
    for port in ["22", "23"] {
        let id = bench.add_policy("Block", json!({}), json!({"port_matching_type": "SPECIFIC", "port": port}));
        made.push(("firewall_policy", "policy_id", id));
    }
    for (network, passphrase) in [("Servers", "planted-first-key"), ("Visitors", "planted-second-key")] {
        let group =
            bench.a.insert("apgroups", json!({"name": "devices_ap_group", "device_macs": ["02:00:00:00:00:04"]}));
        let wlan = json!({
            "name": "Twin", "security": "wpapsk", "x_passphrase": passphrase, "networkconf_id": bench.id("networkconf", network),
            "ap_group_ids": [group], "ap_group_mode": "devices", "usergroup_id": bench.id("usergroup", "Default"),
        });
        made.push(("wlan", "wlan_id", bench.a.insert("wlanconf", wlan)));
    }
    for (name, port) in [(Some("Game"), 7001), (Some("Game"), 7002), (Some("Game"), 7002), (None, 7003), (None, 7004)] {
        made.push(("port_forward", "forward_id", bench.a.insert("portforward", forward(name, port))));
    }
    (bench, made)
}

#[test]
fn a_restore_brings_every_namesake() {
    let (bench, _) = with_namesakes();
    bench.restore();
    ["firewall-policies", "wlanconf", "apgroups", "portforward"].iter().for_each(|one| bench.assert_alike(one));

    let twins = bench.b.objects("wlanconf").into_iter().filter(|wlan| wlan["name"] == "Twin");
    let groups: Vec<_> = twins.map(|wlan| wlan["ap_group_ids"][0].clone()).collect();
    assert_ne!(groups[0], groups[1]);

    let last = bench.b.objects("portforward").pop().unwrap();
    bench.b.remove("portforward", last["_id"].as_str().unwrap());
    bench.on_b(&["drift"], &[]).exits(1).says("1 to create");
}

#[test]
fn either_undo_puts_a_namesake_back_beside_the_other_and_only_once() {
    for by_replay in [false, true] {
        let (bench, made) = with_namesakes();
        let before = bench.a.portable_configuration();
        for (kind, argument, id) in made {
            let deleted = bench.client.apply(&format!("unifi_delete_{kind}"), json!({argument: id}));
            let call = deleted["audit_id"].as_str().unwrap();
            for _ in 0..2 {
                match by_replay {
                    true => drop(bench.home.replay(&["undo", "--only", call, "--apply", "--yes"]).exits(0)),
                    false => drop(bench.client.data("unifi_undo", confirmed(json!({"audit_id": call})))),
                }
                assert_eq!(crate::support::differences(&before, &bench.a.portable_configuration()), [""; 0], "{kind}");
            }
        }
    }
}

#[test]
fn a_change_to_one_namesake_reaches_its_counterpart_on_another_console() {
    let (bench, made) = with_namesakes();
    bench.restore();
    let call = bench
        .client
        .apply("unifi_update_firewall_policy", json!({"policy_id": made[1].2, "updates": {"logging": true}}));
    bench.home.replay(&["--only", call["audit_id"].as_str().unwrap(), "--controller", "b"]).exits(0);
    let logging = bench
        .b
        .objects("firewall-policies")
        .into_iter()
        .filter(|policy| policy["logging"] == true && policy["name"] == "Block");
    assert_eq!(logging.map(|policy| policy["destination"]["port"].clone()).collect::<Vec<_>>(), ["23"]);
}

#[test]
fn each_namesake_has_its_own_line_in_a_secrets_file() {
    let bench = with_namesakes().0.unsealed();
    bench.snapshot();
    bench.on_b(&[], &[]).exits(1).says(r#""wlan/Twin" = """#).says(r#""wlan/Twin#2" = """#);
}

#[test]
fn an_undo_follows_an_object_through_a_delete_and_never_takes_a_newcomer_for_it() {
    let bench = Bench::new();
    let target = json!({"forward_id": "Media Server"});
    let disabled = bench
        .client
        .apply("unifi_update_port_forward", json!({"forward_id": "Media Server", "updates": {"enabled": false}}));
    bench.undo(&bench.client.apply("unifi_delete_port_forward", target.clone()));
    bench.client.preview("unifi_undo", json!({"audit_id": disabled["audit_id"]}));

    bench.client.apply("unifi_delete_port_forward", target);
    let ssh = json!({"name": "Media Server", "fwd": "10.0.10.51", "fwd_port": 22, "dst_port": 22, "enabled": false});
    bench.client.apply("unifi_create_port_forward", ssh);
    let refusal = bench.client.error("unifi_undo", confirmed(json!({"audit_id": disabled["audit_id"]})));
    assert!(refusal.contains("removed since"), "{refusal}");
    assert_eq!(bench.a.object("portforward", "Media Server").unwrap()["enabled"], false);
}

#[test]
fn a_create_with_no_answer_is_not_verified_by_its_namesake() {
    for (effect, outcome) in [(Effect::DropBefore, "unknown"), (Effect::DropAfter, "applied")] {
        let (bench, made) = with_namesakes();
        let deleted = bench.client.apply("unifi_delete_port_forward", json!({"forward_id": made[6].2}));
        bench.a.inject(Fault::on_write(1).does(effect));
        bench.client.call("unifi_undo", confirmed(json!({"audit_id": deleted["audit_id"]})));
        assert_eq!(bench.home.last_record()["outcome"], outcome);
    }
}
