use std::time::Duration;

use futures::future::join_all;

use super::*;

#[tokio::test]
async fn each_family_has_its_path_and_credential() {
    let server = Server::always(200, "").await;
    let key = "x-api-key: the-api-key";
    for (api, path, header) in [
        (Api::Network, "/proxy/network", key),
        (legacy(), "/proxy/network/api/s/default", key),
        (Api::V2("a/b".into()), "/proxy/network/v2/api/site/a%2Fb", key),
        (Api::Integration, "/proxy/network/integration/v1", key),
        (Api::ProtectPrivate, "/proxy/protect/api", key),
        (Api::ProtectOfficial, "/proxy/protect/integration/v1", key),
        (Api::Access, "/api/v1/developer", "authorization: Bearer the-token"),
    ] {
        let request = Request::get(api, "a/b").segment(r"../%2e%2e\?#").path("c").query("q", "1&2");
        read(&server.with_key(), &request).await.unwrap();
        let head = server.heads().pop().unwrap();
        assert!(head.starts_with(&format!("GET {path}/a/b/..%2F%252e%252e%5C%3F%23/c?q=1%262 ")), "{head}");
        assert!(head.contains(header) && head.matches("the-").count() == 1, "{head}");
    }
}

#[tokio::test]
async fn what_could_reach_another_route_is_never_sent() {
    let server = Server::always(200, OK).await;
    let controller = server.with_key();
    for id in ["", ".", "..", ".\t."] {
        let sent = controller.writer().send(&Request::delete(legacy(), "rest/user").segment(id)).await;
        assert!(matches!(sent, Err(WriteError::NotSent(Error::BadId))), "{id:?}");
    }
    let restart = Request::post(legacy(), "cmd/devmgr").json(serde_json::json!({"cmd": "restart"}));
    for write in [rename(), restart, Request::post(legacy(), "rest/user"), Request::delete(legacy(), "stat/device")] {
        assert!(matches!(read(&controller, &write).await, Err(Error::NotARead)));
    }
    assert!(server.heads().is_empty());
    read(&controller, &Request::post(legacy(), "stat/device")).await.unwrap();
}

#[tokio::test]
async fn an_untrusted_certificate_gets_no_request_and_its_fingerprint_is_given() {
    let (server, other) = (Server::always(200, OK).await, Server::always(200, OK).await);
    for (trust, problem) in [
        (Trust::System, "trusted authorit"),
        (Trust::Pin(other.fingerprint), "is not the pinned one"),
        (Trust::from_ca_pem(&other.pem).unwrap(), "not from a trusted authority"),
        (Trust::from_ca_pem(&server.pem).unwrap(), "does not name that address"),
    ] {
        assert_eq!(handshake(&server.origin, &trust).await.unwrap_err().fingerprint(), Some(server.fingerprint));
        let controller = Controller::new(Endpoint { trust, ..server.endpoint() }, None, None);
        let Err(WriteError::NotSent(error)) = controller.writer().send(&rename()).await else { panic!("{problem}") };
        for part in [problem, &server.fingerprint.to_string(), "UNIFI_CERT_SHA256"] {
            assert!(error.to_string().contains(part), "{error}");
        }
    }
    assert!(server.heads().is_empty());

    let url = format!("https://localhost:{}", server.origin.port()).parse().unwrap();
    let named = Endpoint { url, trust: Trust::from_ca_pem(&server.pem).unwrap(), ..server.endpoint() };
    read(&Controller::new(named, None, None), &devices()).await.unwrap();
}

#[tokio::test]
async fn silence_is_a_timeout_and_a_closed_port_is_not_sent() {
    let server = Server::always(200, OK).await;
    server.answering.send_replace(false);
    let impatient = Endpoint { timeout: Duration::from_millis(100), ..server.endpoint() };
    let error = read(&Controller::new(impatient, None, None), &devices()).await.unwrap_err();
    assert!(matches!(error, Error::Timeout(_) | Error::Unreachable { .. }), "{error}");

    // Bound, so that nothing else takes the port, but not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let closed = Endpoint { url: server.origin.with_port(socket.local_addr().unwrap().port()), ..server.endpoint() };
    let sent = Controller::new(closed, None, None).writer().send(&rename()).await;
    assert!(matches!(sent, Err(WriteError::NotSent(Error::Unreachable { .. }))), "{sent:?}");
}

#[tokio::test]
async fn reads_in_flight_are_shared_until_a_write_finishes() {
    let server = Server::always(200, OK).await;
    let (controller, request) = (server.with_key(), devices());
    let many = || join_all((0..16).map(|_| read(&controller, &request)));
    server.answering.send_replace(false);
    let later = async {
        server.until_asked(1).await;
        controller.writer().send(&rename()).await.unwrap();
        let release = async {
            server.until_asked(3).await;
            server.answering.send_replace(true);
        };
        tokio::join!(many(), release).0
    };
    let (before, after) = tokio::join!(many(), later);
    assert!(before.iter().chain(&after).all(Result::is_ok));
    assert_eq!(server.count("GET"), 2);

    read(&controller, &request).await.unwrap();
    assert_eq!(server.count("GET"), 3, "a finished read is never reused");
}

#[tokio::test]
async fn eight_requests_are_in_flight_at_most() {
    let server = Server::always(200, OK).await;
    let controller = server.with_key();
    let requests: Vec<_> = (0..20).map(|n| devices().segment(&n.to_string())).collect();
    server.answering.send_replace(false);
    let watch = async {
        server.until_asked(8).await;
        // A whole exchange on another connection gives a ninth the time to show.
        server.with_key().writer().send(&rename()).await.unwrap();
        assert_eq!(server.count("GET"), 8);
        server.answering.send_replace(true);
    };
    tokio::join!(join_all(requests.iter().map(|request| read(&controller, request))), watch);
    assert_eq!(server.count("GET"), 20);
}

#[tokio::test]
async fn protects_official_api_is_asked_eight_times_a_second_at_most() {
    let server = Server::always(200, "[]").await;
    let (controller, start) = (server.with_key(), std::time::Instant::now());
    let requests: Vec<_> =
        (0..9).map(|n| Request::get(Api::ProtectOfficial, "cameras").segment(&n.to_string())).collect();
    assert!(join_all(requests.iter().map(|request| read(&controller, request))).await.iter().all(Result::is_ok));
    assert!(start.elapsed() >= Duration::from_secs(1));
}
