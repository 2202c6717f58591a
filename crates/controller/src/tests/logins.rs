use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use futures::future::join_all;

use super::*;

const UNAUTHORIZED: &str = r#"{"error":{"code":401,"message":"Unauthorized"}}"#;

/// A UniFi OS console whose nth login gives the cookie `TOKEN=n`, and which leaves other requests to `script`.
async fn console(script: impl Fn(&str) -> String + Send + Sync + 'static) -> Server {
    let logins = AtomicUsize::new(0);
    Server::start(move |head| match head.split(' ').nth(1) {
        Some("/api/system") => http(200, "", r#"{"name":"UDM"}"#),
        Some("/api/auth/login") => {
            let cookie = format!("set-cookie: TOKEN={}; Secure; Partitioned\r\n", logins.fetch_add(1, SeqCst) + 1);
            http(200, &format!("{cookie}x-csrf-token: first\r\n"), "{}")
        }
        _ => script(head),
    })
    .await
}

async fn first_login_expires() -> Server {
    console(|head| if head.contains("TOKEN=1") { http(401, "", UNAUTHORIZED) } else { http(200, "", OK) }).await
}

async fn read_many(controller: &Controller) -> Vec<Result<Value, Error>> {
    let requests: Vec<_> = (0..32).map(|n| devices().segment(&n.to_string())).collect();
    join_all(requests.iter().map(|request| read(controller, request))).await
}

#[tokio::test]
async fn many_reads_that_find_the_login_expired_share_one_new_login() {
    let server = first_login_expires().await;
    assert!(read_many(&server.with_password()).await.iter().all(Result::is_ok));
    assert_eq!(server.count("/api/auth/login"), 2);
    assert!(server.heads().iter().all(|head| !(head.contains("login") && head.contains("cookie"))));
}

#[tokio::test]
async fn a_write_that_finds_the_login_expired_is_not_repeated() {
    let server = first_login_expires().await;
    let writer = server.with_password().writer();
    assert!(matches!(writer.send(&rename()).await, Err(WriteError::TurnedAway(_))));
    assert_eq!(server.count("PUT"), 1);
    writer.send(&rename()).await.unwrap();
}

#[tokio::test]
async fn a_401_that_no_login_cures_does_not_use_logins_up() {
    let no_site = r#"{"meta":{"rc":"error","msg":"api.err.NoSiteContext"}}"#;
    for (body, logins) in [(UNAUTHORIZED, 2), (no_site, 1)] {
        let server = console(move |_| http(401, "", body)).await;
        let controller = server.with_password();
        for _ in 0..4 {
            assert_eq!(read(&controller, &devices()).await.unwrap_err().status(), Some(401));
        }
        assert_eq!(server.count("/api/auth/login"), logins);
    }
}

#[tokio::test]
async fn a_rotated_token_and_a_renewed_cookie_are_used_by_network_and_protect_alike() {
    let server = console(|_| http(200, "x-updated-csrf-token: second\r\nset-cookie: TOKEN=new\r\n", OK)).await;
    let controller = server.with_password();
    controller.writer().send(&rename()).await.unwrap();
    controller.writer().send(&Request::patch(Api::ProtectPrivate, "cameras/1")).await.unwrap();
    let heads = server.heads();
    assert!(heads[2].contains("x-csrf-token: first") && heads[2].contains("cookie: TOKEN=1\r"), "{heads:?}");
    assert!(heads[3].contains("x-csrf-token: second") && heads[3].contains("cookie: TOKEN=new\r"), "{heads:?}");
}

#[tokio::test]
async fn a_refused_login_is_named_and_not_tried_again() {
    for (status, body, cause) in [
        (403, r#"{"code":"AUTHENTICATION_FAILED_INVALID_CREDENTIALS"}"#, "user name or password"),
        (400, r#"{"meta":{"rc":"error","msg":"api.err.Invalid"}}"#, "user name or password"),
        (499, r#"{"code":"MFA_AUTH_REQUIRED"}"#, "MFA"),
        (400, r#"{"meta":{"rc":"error","msg":"api.err.Ubic2faTokenRequired"}}"#, "MFA"),
        (429, r#"{"code":"AUTHENTICATION_FAILED_LIMIT_REACHED"}"#, "too many"),
        (200, "{}", "too many"),
    ] {
        let server = Server::start(
            move |head| if head.starts_with("GET") { http(200, "", "{}") } else { http(status, "", body) },
        )
        .await;
        let controller = server.with_password();
        for result in read_many(&controller).await.into_iter().chain(read_many(&controller).await) {
            assert!(result.as_ref().unwrap_err().to_string().contains(cause), "{result:?}");
        }
        assert_eq!(server.count("login"), 1);
    }
}

#[tokio::test]
async fn a_standalone_controller_has_no_prefix_and_a_busy_one_decides_nothing() {
    let probes = AtomicUsize::new(0);
    let server = Server::start(move |head| match head.contains("/api/system") {
        true if probes.fetch_add(1, SeqCst) == 0 => http(502, "", "<html>"),
        true => http(302, "location: /manage\r\n", ""),
        false => http(200, "set-cookie: unifises=1\r\n", OK),
    })
    .await;
    let controller = server.with_password();
    assert!(matches!(read(&controller, &devices()).await, Err(Error::WebPage(502))));
    read(&controller, &devices()).await.unwrap();
    assert_eq!((server.count("POST /api/login "), server.count("GET /api/s/default/stat/device ")), (1, 1));
    for api in [Api::Integration, Api::ProtectPrivate] {
        assert!(read(&controller, &Request::get(api, "things")).await.unwrap_err().is_unsupported());
    }
}

#[tokio::test]
async fn a_refused_key_never_becomes_a_login() {
    let server = Server::always(401, UNAUTHORIZED).await;
    assert_eq!(read(&server.with_key(), &devices()).await.unwrap_err().status(), Some(401));
    assert_eq!(server.heads().len(), 1);
}
