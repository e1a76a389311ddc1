//! The gateway's HTTP port.

use std::{fs, net::SocketAddr};

use axum::http::{Response, header::ORIGIN};
use bytes::Bytes;
use futures::{FutureExt, SinkExt, StreamExt, stream};
use pampa_client::{ClientError, Event, View};
use pampa_proto::client::{Resume, client_message};
use pampa_tests::{
    Cluster, PATIENCE, Plan, Signal, eventually, frame, get_response, hello, run, socket_from,
    within,
};
use pampa_world::RegionId;

use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader},
    time::sleep,
};
use tokio_tungstenite::{
    client_async,
    tungstenite::{Message, client::IntoClientRequest},
};

pub async fn get(gateway: SocketAddr, path: &str, headers: &[(&str, &str)]) -> Response<Bytes> {
    get_response(&format!("http://{gateway}{path}"), headers).await.unwrap()
}

/// `url` only names the host in the request. The stream is connected already.
pub async fn welcomed_over_websocket(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    url: &str,
    origin: Option<&str>,
) -> bool {
    let mut request = url.into_client_request().unwrap();
    request.headers_mut().extend(origin.map(|origin| (ORIGIN, origin.parse().unwrap())));
    let Ok((mut socket, _)) = client_async(request, stream).await else { return false };
    socket.send(Message::binary(hello())).await.unwrap();
    let mut view = View::default();
    view.handle_bytes(&socket.next().await.unwrap().unwrap().into_data(), drop).unwrap();
    view.welcome().is_some()
}

#[tokio::test]
async fn a_websocket_carries_the_same_stream_for_pages_of_allowed_origins_only() {
    let plan = Plan { shards: 1, sqlite: true, ..Plan::default() };
    let cluster =
        Cluster::start(plan.with("PAMPA_ALLOW_ORIGIN", "https://Play.example.com:443/")).await;
    let http = cluster.gateways[0].http;
    let own = http.to_string();
    for (host, origin, is_allowed) in [
        (own.as_str(), format!("http://{own}").as_str(), true),
        ("localhost:8080", "http://localhost:8080", true),
        (&own, "https://play.example.com", true),
        (&own, "https://stranger.example", false),
        (&own, "http://127.0.0.1:1", false),
        (&own, "null", false),
        ("proxied.example", "https://proxied.example", true),
        ("rebound.example:8080", "http://rebound.example:8080", false),
    ] {
        let (socket, url) = (socket_from(1, http).await, format!("ws://{host}/ws"));
        assert_eq!(
            welcomed_over_websocket(socket, &url, Some(origin)).await,
            is_allowed,
            "{origin}"
        );
    }

    let token = cluster.enlist("Ana", cluster.world.start).await;
    let stream = [hello(), frame(client_message::Message::Resume(Resume { token }))].concat();
    let opening = client_async(format!("ws://{http}/ws"), socket_from(1, http).await);
    let (mut socket, _) = opening.await.unwrap();
    for piece in stream.chunks(7) {
        socket.send(Message::binary(piece.to_vec())).await.unwrap();
    }
    let mut view = View::default();
    while view.entities().is_empty() {
        let message = within("the view", socket.next()).await.unwrap().unwrap();
        view.handle_bytes(&message.into_data(), drop).unwrap();
    }

    for (message, times, code) in [
        (Message::text("hello"), 1, "malformed"),
        (Message::binary(vec![1; 20_000]), 1, "too_large"),
        (Message::Ping("".into()), 1000, "flood"),
    ] {
        let opening = client_async(format!("ws://{http}/ws"), socket_from(1, http).await);
        let (mut socket, _) = opening.await.unwrap();
        socket.send_all(&mut stream::repeat(message).take(times).map(Ok)).await.unwrap();
        let mut told = None;
        while let Some(Ok(reply)) = within("the end", socket.next()).await {
            if let Message::Binary(bytes) = reply {
                View::default().handle_bytes(&bytes, |event| told = Some(event)).unwrap();
            }
        }
        assert!(matches!(&told, Some(Event::Closed(why)) if why.code == code), "{told:?}");
    }
}

#[tokio::test]
async fn files_are_served_with_the_right_caching_and_nothing_beside_them() {
    let mut cluster = Cluster::start(Plan { shards: 1, sqlite: true, ..Plan::default() }).await;
    let http = cluster.gateways[0].http;
    let stored = cluster.store.world_files().await.unwrap();
    for file in cluster.world.public_keys.filter(stored).unwrap() {
        let path = format!("/world/{}", file.path);
        let response = get(http, &path, &[]).await;
        let header = |name| response.headers()[name].to_str().unwrap().to_owned();
        assert_eq!(header("cache-control").contains("immutable"), file.immutable);
        assert!(file.path != "manifest.json" || !file.immutable);
        assert_eq!(
            [header("content-type"), header("content-encoding")],
            [file.content_type, "gzip".into()]
        );
        assert_eq!(get(http, &path, &[("if-none-match", &header("etag"))]).await.status(), 304);
        assert_eq!(*response.body(), file.body);
    }
    assert_eq!(get(http, "/world/nothing", &[]).await.status(), 404);
    let page = get(http, "/", &[]).await;
    assert_eq!(page.headers()["content-type"], "text/html");
    assert!(page.headers().contains_key("content-security-policy"));
    let request = "GET /health HTTP/1.1\r\nHost: x\r\n\r\n".repeat(20_000);
    let mut socket = socket_from(2, http).await;
    let (reader, mut writer) = socket.split();
    let mut lines = BufReader::new(reader).lines();
    tokio::select! {
        () = async { while !lines.next_line().await.unwrap().unwrap().contains(" 429 ") {} } => {}
        _ = writer.write_all(request.as_bytes()).then(|_| sleep(PATIENCE)) => panic!("no 429"),
    }
    let owner = cluster.directory().await.owner(RegionId(0)).unwrap();
    let everywhere = vec![owner.0; cluster.world.regions.len()];
    let owners = async || {
        let body = get(http, "/world/owners.json", &[]).await.into_body();
        serde_json::from_slice::<Vec<u64>>(&body).unwrap()
    };
    eventually("the owners", async || (owners().await == everywhere).then_some(())).await;

    let web = cluster.folder.path().join("web");
    fs::create_dir(&web).unwrap();
    fs::write(web.join("index.html"), "the studio's page").unwrap();
    let studio = cluster.add_gateway(&["--web", web.to_str().unwrap()]).http;
    cluster.settle().await;
    assert_eq!(get(studio, "/", &[]).await.into_body(), "the studio's page");
    assert_eq!(get(studio, "/pampa/index.js", &[]).await.status(), 200);
    assert_eq!(get(studio, "/game/main.js", &[]).await.status(), 404);
    assert!(cluster.folder.path().join("pampa.db").exists());
    assert_eq!(get(studio, "/..%2fpampa.db", &[]).await.status(), 404);
}

#[tokio::test]
async fn a_gateway_takes_up_a_world_that_replaces_its_own() {
    let mut cluster = Cluster::start(Plan { shards: 0, ..Plan::default() }).await;
    let mut before = cluster.connect(0).await;
    // An import waits for running gateways to stop, but takes a frozen one for dead.
    cluster.gateways[0].process.signal(Signal::SIGSTOP);
    run(&mut cluster.pampa(&["world", "generate", "--seed", "77", "--accept-loss"])).await;
    cluster.gateways[0].process.signal(Signal::SIGCONT);
    let closed = within("the gateway to notice", before.wait_until(|_| false)).await;
    assert!(matches!(closed, Err(ClientError::Closed(why)) if why.code == "restarting"));

    cluster.add_shard(&[]);
    let mut after = cluster.connect(0).await;
    let version = cluster.store.world_version().await.unwrap().unwrap();
    assert_ne!(version, cluster.world.version);
    assert_eq!(after.view().welcome().unwrap().world_version, version);
    within("a player to enter", after.register("Ana", "a long password")).await.unwrap();
}
