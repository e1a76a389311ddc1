//! TLS between players and the gateway.

use std::{fs, net::SocketAddr};

use pampa_client::{Client, Gateways, Tls};
use pampa_tests::{
    Cluster, Plan, Probe, Process, certificates, eventually, free_address, hello, socket_from,
};

use crate::http::{get, welcomed_over_websocket};

async fn connect(gateway: SocketAddr, tls: &Tls) -> Option<Client> {
    let gateways = Gateways { tls: Some(tls.clone()), ..Gateways::plain([gateway]) };
    Client::connect(gateways).await.ok()
}

/// A gateway on every address of the machine. Returns its two ports on loopback.
async fn beyond_loopback(cluster: &Cluster, flags: &[&str]) -> (Process, SocketAddr, SocketAddr) {
    let (tcp, http) = (free_address(), free_address());
    let [all_tcp, all_http] = [tcp, http].map(|address| format!("0.0.0.0:{}", address.port()));
    let mut command = cluster.pampa(&["gateway", "--listen", &all_tcp, "--http", &all_http]);
    let mut process = Process::spawn("gateway", command.args(flags));
    process.wait_for("taking players").await;
    (process, tcp, http)
}

fn fingerprint(gateway: &Process) -> String {
    let log = gateway.log();
    let mut words = log.split(|c: char| !c.is_ascii_hexdigit());
    words.find(|word| word.len() == 64).expect("a fingerprint in the log").to_owned()
}

#[tokio::test]
async fn beyond_loopback_nothing_goes_in_clear_unless_a_proxy_is_said_to_see_to_it() {
    let plan = Plan { shards: 1, gateways: 0, sqlite: true, ..Plan::default() };
    let cluster = Cluster::start(plan).await;
    let (gateway, tcp, http) = beyond_loopback(&cluster, &[]).await;
    let pinned = Tls::fingerprint(&fingerprint(&gateway)).unwrap();
    connect(tcp, &pinned).await.unwrap().register("Ana", "a long password").await.unwrap();
    let secure = pinned.connect(&http.to_string(), socket_from(1, http).await).await.unwrap();
    assert!(welcomed_over_websocket(secure, &format!("wss://{http}/ws"), None).await);
    assert!(connect(tcp, &Tls::fingerprint(&"0".repeat(64)).unwrap()).await.is_none());

    assert_eq!(Probe::open(1, tcp, &hello()).await.closing().await.unwrap(), "tls_required");
    assert_eq!(get(http, "/", &[]).await.headers()["location"], format!("https://{http}/"));
    assert!(
        !welcomed_over_websocket(socket_from(1, http).await, &format!("ws://{http}/ws"), None)
            .await
    );
    eventually("health", async || (get(http, "/health", &[]).await.status() == 200).then_some(()))
        .await;

    let (second, ..) = beyond_loopback(&cluster, &[]).await;
    assert_eq!(fingerprint(&second), fingerprint(&gateway));
    let (_behind_proxy, tcp, _) = beyond_loopback(&cluster, &["--tls-by-proxy"]).await;
    Probe::greeted(1, tcp).await;
}

#[tokio::test]
async fn a_renewed_certificate_is_used_without_a_restart_and_a_damaged_one_is_not() {
    let plan = Plan { shards: 1, gateways: 0, sqlite: true, ..Plan::default() };
    let mut cluster = Cluster::start(plan).await;
    let [cert, key] = ["cert", "key"].map(|name| cluster.folder.path().join(name));
    let install = || {
        let [authority, cert_pem, key_pem] = certificates(&["127.0.0.1"]);
        // As a Windows editor saves it.
        fs::write(&cert, format!("\u{feff}{}", cert_pem.replace('\n', "\r\n"))).unwrap();
        fs::write(&key, key_pem).unwrap();
        Tls::authority(authority.as_bytes()).unwrap()
    };
    let flags = ["--tls-cert", cert.to_str().unwrap(), "--tls-key", key.to_str().unwrap()];
    let old = install();
    let tcp = cluster.add_gateway(&flags).tcp;
    cluster.settle().await;
    let mut ana = connect(tcp, &old).await.unwrap();

    fs::write(&cert, "half a file").unwrap();
    cluster.gateways[0].process.wait_for("keeping the last good certificate").await;
    assert!(connect(tcp, &old).await.is_some());
    let refused = &mut cluster.add_gateway(&flags).process;
    assert!(!refused.wait().await.success());
    assert!(refused.log().contains("--tls-cert holds no certificate"));

    let new = install();
    eventually("the new certificate", async || connect(tcp, &new).await).await;
    assert!(connect(tcp, &old).await.is_none());
    ana.register("Ana", "a long password").await.unwrap();
}
