//! What it takes to talk to a shard or to NATS.

use std::fs;

use pampa_proto::{
    rpc::{Credentials, Rpc},
    shard::{Empty, HoldRequest},
};
use pampa_tests::{Cluster, Plan, Process, assert_clean, certificates, eventually, free_address};
use tonic::Code;

const SECRET: &str = "nobody-could-guess-this-secret";

#[tokio::test]
async fn a_cluster_with_a_secret_and_tls_works_and_lets_no_stranger_in() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name, text: &str| {
        let path = folder.path().join(name);
        fs::write(&path, text).unwrap();
        path.to_str().unwrap().to_owned()
    };
    let [ca, cert, key] = certificates(&["pampa-shard", "127.0.0.1"]);
    let [ca, cert, key] = [file("ca", &ca), file("cert", &cert), file("key", &key)];
    let nats_settings = format!(
        "authorization {{ token: \"{SECRET}\" }}\ntls {{ cert_file: {cert:?}, key_file: {key:?} }}\n"
    );
    let plan = Plan { nats_settings, ..Plan::default() }
        .with("PAMPA_CLUSTER_SECRET_FILE", file("secret", &format!("\u{feff}{SECRET}\r\n")))
        .with("PAMPA_CLUSTER_CA", &ca)
        .with("PAMPA_CLUSTER_CERT", cert)
        .with("PAMPA_CLUSTER_KEY", key);
    let mut cluster = Cluster::start(plan).await;
    let report = cluster.bots("--count 10 --seconds 2 --scenario border --check").json().await;
    assert_clean(&report, 10);
    assert!(report["shard_crossings"].as_u64() > Some(0), "{report:#}");

    let shard = cluster.shards[0].address.to_string();
    let call = async |secret: Option<&str>, authority: Option<&str>| {
        let (secret, authority) = (secret.map(Into::into), authority.map(Into::into));
        let rpc = Rpc::new(Credentials { secret, authority, ..Credentials::default() }).unwrap();
        let mut client = rpc.connect(&shard).await.map_err(|_| Code::Unavailable)?;
        let held = client.hold(HoldRequest::default()).await.map(drop).map_err(|s| s.code());
        assert_eq!(client.inspect(Empty {}).await.is_ok(), held.is_ok());
        held
    };
    assert_eq!(call(Some(SECRET), Some(&ca)).await, Ok(()));
    assert_eq!(call(None, Some(&ca)).await, Err(Code::Unauthenticated));
    assert_eq!(
        call(Some("a-wrong-secret-of-enough-length"), Some(&ca)).await,
        Err(Code::Unauthenticated)
    );
    assert!(call(Some(SECRET), None).await.is_err());
    let other = file("other", &certificates(&["pampa-shard"])[0]);
    assert_eq!(call(Some(SECRET), Some(&other)).await, Err(Code::Unavailable));

    let wrong = file("wrong", "a-wrong-secret-of-enough-length");
    let stranger = &mut cluster.add_gateway(&["--cluster-secret-file", &wrong]).process;
    let refused = || stranger.log().to_lowercase().contains("authorization violation");
    eventually("NATS to refuse", async || refused().then_some(())).await;
    assert!(!stranger.log().contains("taking players"));
    assert!(cluster.gateways.iter().all(|gateway| !gateway.process.log().contains(SECRET)));
}

#[tokio::test]
async fn nats_takes_a_user_from_the_url_and_a_shard_needs_a_secret_beyond_loopback() {
    let nats_settings = "authorization { user: pampa, password: \"p@ss word\" }".into();
    let plan = Plan { shards: 0, gateways: 0, sqlite: true, nats_settings, ..Plan::default() };
    let mut cluster = Cluster::start(plan).await;
    let url = format!("nats://pampa:p%40ss%20word@{}", cluster.nats[0].address);
    let gateway = &mut cluster.add_gateway(&["--nats", &url]).process;
    gateway.wait_for("taking players").await;
    assert!(!gateway.log().contains("ss word") && !gateway.log().contains("ss%20word"));

    let everywhere = format!("0.0.0.0:{}", free_address().port());
    let mut shard =
        Process::spawn("shard", &mut cluster.pampa(&["shard", "--listen", &everywhere]));
    assert!(!shard.wait().await.success());
    assert!(shard.log().contains("needs --cluster-secret-file"), "{}", shard.log());
}
