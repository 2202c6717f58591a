use std::time::Duration;

use serde_json::json;

use super::*;
use crate::{Effect, Fault};

async fn rename(rig: &Rig, name: &str) -> Option<u16> {
    let request = rig.keyed("PUT", &format!("{LEGACY}/{}", rig.rest_path("device", CORE_SWITCH)));
    request.json(&json!({"name": name})).send().await.ok().map(|response| response.status().as_u16())
}

#[tokio::test]
async fn each_effect_answers_and_stores_as_it_says() {
    let rig = Rig::home();
    for (effect, status, stored) in [
        (Effect::Refuse, Some(400), "old"),
        (Effect::Ignore, Some(200), "old"),
        (Effect::Status(503), Some(503), "old"),
        (Effect::ApplyThenStatus(500), Some(500), "new"),
        (Effect::DropBefore, None, "old"),
        (Effect::DropAfter, None, "new"),
        (Effect::Html(502), Some(502), "old"),
        (Effect::StoreInstead("name".into(), json!("other")), Some(200), "other"),
    ] {
        rig.edit("device", CORE_SWITCH, json!({"name": "old"}));
        rig.inject(Fault::on_write(1).does(effect.clone()));
        assert_eq!(rename(&rig, "new").await, status, "{effect:?}");
        assert_eq!(rig.rows(&format!("stat/device/{CORE_SWITCH}")).await[0]["name"], stored, "{effect:?}");
    }
}

#[tokio::test]
async fn queued_faults_count_the_same_writes() {
    let rig = Rig::home();
    rig.inject(Fault::on_write(2).does(Effect::Refuse));
    rig.inject(Fault::on_write(3).times(2).does(Effect::Status(500)));
    for status in [200, 400, 500, 500, 200] {
        rig.rows("stat/health").await;
        assert_eq!(rename(&rig, "new").await, Some(status));
    }
    assert_eq!((rig.writes().len(), rig.stats().requests), (5, 10));
}

#[tokio::test]
async fn a_write_can_land_and_show_after_its_client_has_gone() {
    let moment = Duration::from_millis(20);
    let rig = Rig::new(Options { read_lag: moment, ..Options::default() });
    for (effect, name) in [(Effect::HangAfter, "hung"), (Effect::Delay(moment * 5), "late")] {
        rig.clear_requests();
        rig.inject(Fault::on_path("put", "rest/device").does(effect));
        let arrival = async {
            while rig.writes().is_empty() {
                tokio::time::sleep(moment / 10).await;
            }
        };
        tokio::select! { _ = rename(&rig, name) => {}, () = arrival => {} }
        let shown = async {
            while rig.rows("stat/device").await[1]["name"] != name {
                tokio::time::sleep(moment).await;
            }
        };
        assert!(tokio::time::timeout(Duration::from_secs(30), shown).await.is_ok(), "{name}");
    }
}
