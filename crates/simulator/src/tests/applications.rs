use serde_json::json;

use super::*;

const OFFICIAL: &str = "/proxy/protect/integration/v1";

#[tokio::test]
async fn an_api_key_reaches_only_what_protects_official_api_offers() {
    let rig = Rig::home();
    let camera = format!("cameras/{}", rig.id("cameras", "Driveway"));
    assert_eq!(rig.call("GET", &format!("/proxy/protect/api/{camera}"), json!({})).await.0, 401);
    let path = format!("{OFFICIAL}/{camera}");
    assert_eq!(rig.call("PATCH", &path, json!({"recordingSettings": {"mode": "never"}})).await.0, 400);
    assert_eq!(rig.call("PATCH", &path, json!({"smartDetectSettings": {"objectTypes": ["face"]}})).await.0, 400);
    let (_, patched) = rig.call("PATCH", &path, json!({"osdSettings": {"isLogoEnabled": true}})).await;
    assert!(patched["osdSettings"].flag("isLogoEnabled") && patched["osdSettings"].flag("isDateEnabled"));
    assert!(!patched.has("recordingSettings"));
}

#[tokio::test]
async fn a_burst_at_protects_official_api_is_throttled() {
    let rig = Rig::home();
    let mut statuses = Vec::new();
    while statuses.len() < 200 && !statuses.contains(&429) {
        statuses.push(rig.call("GET", &format!("{OFFICIAL}/meta/info"), json!({})).await.0);
    }
    assert_eq!((&statuses[..10], statuses.last()), ([200; 10].as_slice(), Some(&429)));
}

#[tokio::test]
async fn access_takes_only_its_own_token_and_can_fail_with_a_200() {
    let rig = Rig::home();
    let call = async |method: &str, path: &str, token: String| {
        let url = format!("{}/api/v1/developer/{path}", rig.access_url());
        let (status, answer) = send(rig.client.request(method.parse().unwrap(), url).bearer_auth(token)).await;
        (status, answer["code"].clone())
    };
    assert_eq!(call("GET", "doors", rig.api_key()).await, (401, json!("CODE_ACCESS_TOKEN_INVALID")));
    assert_eq!(call("GET", "doors/none", rig.access_token()).await, (200, json!("CODE_RESOURCE_NOT_FOUND")));
    assert_eq!(call("GET", "users?page_num=0", rig.access_token()).await.0, 400);
    let unlock = format!("doors/{}/unlock", rig.id("doors", "Front Door"));
    assert_eq!(call("POST", &unlock, rig.access_token()).await, (404, json!(404)));
    assert_eq!(call("PUT", &unlock, rig.access_token()).await, (200, json!("SUCCESS")));

    let visitor = format!("visitors/{}", rig.id("visitors", "Plumber"));
    call("DELETE", &visitor, rig.access_token()).await;
    assert_eq!(rig.stored("visitors", "Plumber")["status"], "CANCELLED");
    call("DELETE", &format!("{visitor}?is_force=true"), rig.access_token()).await;
    assert!(rig.objects("visitors").is_empty());
}
