use serde_json::json;

use super::*;

async fn outcome(api: Api, status: u16, body: &str) -> Result<Value, Error> {
    read(&Server::always(status, body).await.with_key(), &Request::get(api, "things")).await
}

fn v2() -> Api {
    Api::V2("default".into())
}

#[tokio::test]
async fn each_family_gives_its_payload() {
    for (api, body, payload) in [
        (legacy(), r#"{"data":[1],"meta":{"rc":"ok"}}"#, json!([1])),
        (v2(), "[1]", json!([1])),
        (v2(), "", json!(null)),
        (Api::Integration, r#"{"offset":0,"data":[1]}"#, json!({"offset": 0, "data": [1]})),
        (Api::Access, r#"{"code":"SUCCESS","msg":"success","data":"1234"}"#, json!("1234")),
        (Api::Access, r#"{"code":"SUCCESS"}"#, json!(null)),
    ] {
        assert_eq!(outcome(api, 200, body).await.unwrap(), payload, "{body}");
    }
}

#[tokio::test]
async fn each_form_of_error_names_its_cause() {
    let invalid = r#"{"meta":{"rc":"error","msg":"api.err.InvalidPayload"},
        "data":[{"msg":"api.err.InvalidValue","validationError":{"field":"vlan","pattern":"[0-9]+"}}]}"#;
    let long = format!(r#"{{"data":["{}"],"meta":{{"rc":"error","msg":"api.err.Busy"}}}}"#, "x".repeat(100_000));
    for (api, status, body, cause) in [
        (legacy(), 400, invalid, "InvalidPayload (HTTP 400): the field vlan must match [0-9]+"),
        (legacy(), 200, r#"{"meta":{"rc":"error","msg":"api.err.Invalid"},"data":[]}"#, "answered Invalid."),
        (legacy(), 200, &long, "answered Busy."),
        (v2(), 200, r#"{"error":{"code":401,"message":"Unauthorized"}}"#, "HTTP 401: Unauthorized. Check the API key"),
        (v2(), 400, r#"{"code":"api.err.Taken","message":"In use."}"#, "Taken (HTTP 400): In use. Check"),
        (Api::ProtectOfficial, 400, r#"{"error":"Bad\nmode"}"#, r"Bad\nmode"),
        (Api::Access, 200, r#"{"code":"CODE_AUTH_FAILED","msg":"no"}"#, "Check the Access token"),
        (legacy(), 200, " <html>hidden</html>", "a web page (HTTP 200)"),
        (legacy(), 502, "<html>hidden</html>", "may be starting"),
        (legacy(), 503, "hidden", "may be starting"),
        (legacy(), 200, r#"{"meta":{"rc":"ok"},"data":["hidden"#, "cut short"),
        (legacy(), 200, r#"{"hidden":1}"#, "does not say whether"),
        (legacy(), 200, r#""hidden""#, "an unexpected shape"),
        (v2(), 200, "hidden", "not JSON"),
    ] {
        let text = outcome(api, status, body).await.unwrap_err().to_string();
        assert!(text.contains(cause) && !text.contains("hidden"), "{cause}: {text}");
    }
}

#[tokio::test]
async fn a_missing_object_is_told_from_a_missing_feature() {
    for (status, code, not_found, unsupported) in [
        (400, "IdInvalid", true, false),
        (400, "UnknownStation", true, false),
        (404, "FirewallPolicyNotFound", true, false),
        (404, "NotFound", true, true),
        (400, "InvalidObject", false, true),
        (401, "NoSiteContext", false, false),
    ] {
        let body = format!(r#"{{"meta":{{"rc":"error","msg":"api.err.{code}"}},"data":[]}}"#);
        let error = outcome(legacy(), status, &body).await.unwrap_err();
        let seen = (error.code(), error.status(), error.is_not_found(), error.is_unsupported());
        assert_eq!(seen, (Some(code), Some(status), not_found, unsupported));
    }
}

#[tokio::test]
async fn an_error_that_echoes_the_request_gives_no_secret_away() {
    let body = json!({"message": format!("{KEY} may not set stored-passphrase: rejected value [1234]")});
    let server = Server::always(400, &body.to_string()).await;
    let request = rename().json(json!({"keys": [{"x_passphrase": "stored-passphrase"}]}));
    let text = server.with_key().writer().send(&request).await.unwrap_err().to_string();
    assert!(text.contains("<scrubbed> may not set (the value sent). "), "{text}");
}

#[tokio::test]
async fn a_write_is_sent_once_and_its_error_says_whether_it_may_have_landed() {
    for (response, expected) in [
        (http(400, "", "{}"), "refused"),
        (http(200, "", r#"{"meta":{"rc":"error","msg":"api.err.Invalid"}}"#), "refused"),
        (http(403, "", "<html>"), "turned away"),
        (http(401, "", "{}"), "turned away"),
        (http(200, "", r#"{"error":{"code":429}}"#), "turned away"),
        (http(408, "", "<html>"), "unknown"),
        (http(200, "", r#"{"error":{"code":502}}"#), "unknown"),
        (http(503, "", "{}"), "unknown"),
        (http(200, "", "<html>"), "unknown"),
        (http(200, "", "{"), "unknown"),
        (http(307, "location: /elsewhere\r\n", ""), "unknown"),
        (String::new(), "unknown"),
    ] {
        let server = Server::start({
            let response = response.clone();
            move |_| response.clone()
        })
        .await;
        match server.with_key().writer().send(&rename()).await {
            Err(WriteError::Refused(_)) if expected == "refused" => {}
            Err(WriteError::TurnedAway(_)) if expected == "turned away" => {}
            Err(WriteError::Unknown(_)) if expected == "unknown" => {}
            other => panic!("{response:?} gave {other:?}"),
        }
        assert_eq!(server.heads().len(), 1);
    }
}

#[tokio::test]
async fn an_image_comes_as_bytes_and_a_huge_answer_is_refused() {
    let server = Server::start(|head| match head.contains("snapshot") {
        true => http(200, "content-type: image/jpeg\r\nx-unifi-simulator: 1\r\n", "JFIF"),
        false => "HTTP/1.1 200 OK\r\ncontent-length: 9999999999\r\n\r\n".into(),
    })
    .await;
    let reader = server.with_key().reader();
    assert!(matches!(reader.read(&devices()).await, Err(Error::TooLarge)) && !reader.simulated());
    let reply = reader.read(&Request::get(Api::ProtectOfficial, "cameras/1/snapshot")).await.unwrap();
    assert_eq!(
        (reply.content_type(), &reply.bytes()[..], reader.simulated()),
        (Some("image/jpeg"), &b"JFIF"[..], true)
    );
}
