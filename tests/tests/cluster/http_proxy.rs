//! Players behind an HTTP proxy, which names them in `X-Forwarded-For`.

use std::net::SocketAddr;

use futures::{SinkExt, StreamExt};
use pampa_proto::client::{
    ServerMessage, client_message::Message as Request, server_message::Message as Reply,
};
use pampa_tests::{Cluster, Plan, credentials, eventually, frame, hello, socket_from, within};
use prost::Message as _;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};
use tokio_tungstenite::{
    WebSocketStream, client_async,
    tungstenite::{ClientRequestBuilder, Error, Message},
};

const PROXY: u8 = 9;

type Socket = BufReader<TcpStream>;

async fn cluster() -> (Cluster, SocketAddr) {
    let plan = Plan { shards: 0, sqlite: true, ..Plan::default() }
        .with("PAMPA_CONNECTIONS_PER_ADDRESS", 2)
        .with("PAMPA_PROXY_FROM", "127.0.0.9,127.0.0.10");
    let cluster = Cluster::start(plan).await;
    let http = cluster.gateways[0].http;
    (cluster, http)
}

async fn connect(host: u8, gateway: SocketAddr) -> Socket {
    BufReader::new(socket_from(host, gateway).await)
}

/// The status of a request that leaves the connection open.
async fn status(socket: &mut Socket, method: &str, client: &str) -> u16 {
    let request =
        format!("{method} /none HTTP/1.1\r\nHost: x\r\nX-Forwarded-For: {client}\r\n\r\n");
    socket.write_all(request.as_bytes()).await.unwrap();
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        assert_ne!(within("an answer", socket.read_line(&mut head)).await.unwrap(), 0, "closed");
    }
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    socket.read_exact(&mut vec![0; length.parse().unwrap()]).await.unwrap();
    head[9..12].parse().unwrap()
}

/// The WebSocket, or the status that refuses it.
async fn upgrade(socket: Socket, client: &str) -> Result<WebSocketStream<Socket>, u16> {
    let request = ClientRequestBuilder::new("ws://localhost/ws".parse().unwrap());
    match client_async(request.with_header("X-Forwarded-For", client), socket).await {
        Ok((websocket, _)) => Ok(websocket),
        Err(Error::Http(answer)) => Err(answer.status().as_u16()),
        Err(other) => panic!("{other}"),
    }
}

/// The code that a wrong login gets.
async fn guess(websocket: &mut WebSocketStream<Socket>) -> String {
    let login = frame(Request::Login(credentials("Ana", "a wrong guess")));
    websocket.send(Message::binary(login)).await.unwrap();
    loop {
        let bytes = within("an answer", websocket.next()).await.unwrap().unwrap().into_data();
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            let reply = ServerMessage::decode_length_delimited(&mut rest).unwrap().message;
            if let Some(Reply::LoginFailed(failure)) = reply {
                return failure.code;
            }
        }
    }
}

#[tokio::test]
async fn each_forwarded_client_has_its_own_limits_and_only_a_proxy_is_believed() {
    let (_cluster, http) = cluster().await;
    let open = async |host, client: &str| upgrade(connect(host, http).await, client).await;
    let mut ana = open(PROXY, "192.0.2.1").await.unwrap();
    let second = open(PROXY, "192.0.2.1").await.unwrap();
    for chain in ["192.0.2.1", "127.0.0.1, 192.0.2.1", "192.0.2.7, 192.0.2.1, 127.0.0.10"] {
        assert_eq!(open(PROXY, chain).await.err(), Some(429), "{chain}");
    }
    let mut reused = connect(PROXY, http).await;
    assert_eq!(status(&mut reused, "POST", "192.0.2.1").await, 405);
    let mut bea = upgrade(reused, "192.0.2.2").await.unwrap();
    drop(second);
    eventually("a place", async || open(PROXY, "192.0.2.1").await.ok()).await;

    for websocket in [&mut ana, &mut bea] {
        websocket.send(Message::binary(hello())).await.unwrap();
    }
    within("the throttle", async { while guess(&mut ana).await != "throttled" {} }).await;
    assert_eq!(guess(&mut bea).await, "bad_credentials");

    let _held = [open(2, "192.0.2.3").await.unwrap(), open(2, "192.0.2.4").await.unwrap()];
    assert_eq!(open(2, "192.0.2.5").await.err(), Some(429));

    // This proxy does not read HTTP, so the header is the client's own.
    let relayed = async |claimed: &str| {
        let mut socket = connect(PROXY, http).await;
        socket.write_all(b"PROXY TCP4 127.0.0.10 127.0.0.1 1 1\r\n").await.unwrap();
        upgrade(socket, claimed).await
    };
    let _held = [relayed("192.0.2.3").await.unwrap(), relayed("192.0.2.4").await.unwrap()];
    assert_eq!(relayed("192.0.2.5").await.err(), Some(429));
}

#[tokio::test]
async fn a_flood_of_requests_stops_its_sender_and_not_those_who_share_the_connection() {
    let (_cluster, http) = cluster().await;
    let mut socket = connect(PROXY, http).await;
    // In one write, so that a busy machine cannot slow it to below the limit.
    let request = |client| format!("GET /none HTTP/1.1\r\nX-Forwarded-For: {client}\r\n\r\n");
    let flood = request("192.0.2.1").repeat(6000) + &request("192.0.2.2").repeat(499);
    let last = "GET /none HTTP/1.1\r\nConnection: close\r\nX-Forwarded-For: 192.0.2.2\r\n\r\n";
    let (mut reader, mut writer) = socket.get_mut().split();
    let (flood, mut answers) = (flood + last, String::new());
    let both = async {
        tokio::try_join!(writer.write_all(flood.as_bytes()), reader.read_to_string(&mut answers))
    };
    within("the answers", both).await.unwrap();
    let statuses: Vec<&str> = answers.split("HTTP/1.1 ").skip(1).map(|it| &it[..3]).collect();
    assert!(statuses[..6000].contains(&"429"));
    assert_eq!(statuses[6000..], ["404"; 500]);
}
