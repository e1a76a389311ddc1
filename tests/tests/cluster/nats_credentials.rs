//! NATS in operator mode, where a user is a JWT and a seed in a credentials file.

use std::fs;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use nkeys::KeyPair;
use pampa_store::unix_time;
use pampa_tests::{Cluster, Plan, assert_clean, eventually};
use serde_json::{Value, json};

fn jwt(issuer: &KeyPair, subject: &KeyPair, name: &str, mut nats: Value) -> String {
    nats["version"] = 2.into();
    let header = json!({"typ": "JWT", "alg": "ed25519-nkey"});
    let claims = json!({"jti": name, "name": name, "iat": unix_time(), "nats": nats,
        "iss": issuer.public_key(), "sub": subject.public_key()});
    let text = [header, claims].map(|part| BASE64.encode(part.to_string())).join(".");
    format!("{text}.{}", BASE64.encode(issuer.sign(text.as_bytes()).unwrap()))
}

/// The server's settings for an operator that has these accounts.
fn operator_mode(accounts: &[KeyPair]) -> String {
    let operator = KeyPair::new_operator();
    let limits = json!({"subs": -1, "data": -1, "payload": -1, "conn": -1, "wildcards": true});
    let accounts = accounts.iter().map(|account| {
        let jwt = jwt(&operator, account, "game", json!({"type": "account", "limits": limits}));
        format!("{}: {jwt:?}\n", account.public_key())
    });
    let accounts: String = accounts.collect();
    let operator = jwt(&operator, &operator, "studio", json!({"type": "operator"}));
    format!("operator: {operator:?}\nresolver: MEMORY\nresolver_preload {{\n{accounts}}}\n")
}

/// A new user's file, in the form that `nsc` writes.
fn credentials(account: &KeyPair) -> String {
    let user = KeyPair::new_user();
    let rights = json!({"type": "user", "subs": -1, "data": -1, "payload": -1});
    format!(
        "-----BEGIN NATS USER JWT-----\n{}\n------END NATS USER JWT------\n\n\
         ************************* IMPORTANT *************************\n\
         NKEY Seed printed below can be used to sign and prove identity.\n\n\
         -----BEGIN USER NKEY SEED-----\n{}\n------END USER NKEY SEED------\n",
        jwt(account, &user, "pampa", rights),
        user.seed().unwrap()
    )
}

#[tokio::test]
async fn a_credentials_file_opens_nats_and_is_read_again_for_each_connection() {
    let accounts = [KeyPair::new_account()];
    let folder = tempfile::tempdir().unwrap();
    let [good, renewed, damaged] = ["good", "renewed", "damaged"].map(|it| folder.path().join(it));
    let text = credentials(&accounts[0]);
    // As a Windows editor saves it.
    fs::write(&good, format!("\u{feff}{}", text.trim().replace('\n', "\r\n"))).unwrap();
    let nats_settings = operator_mode(&accounts);
    let plan = Plan { shards: 1, gateways: 0, sqlite: true, nats_settings, ..Plan::default() }
        .with("PAMPA_NATS_CREDENTIALS", good.display())
        .with("PAMPA_CLUSTER_SECRET", "shards-still-ask-for-this");
    let mut cluster = Cluster::start(plan).await;

    fs::write(&renewed, credentials(&KeyPair::new_account())).unwrap();
    let gateway = &cluster.add_gateway(&["--nats-credentials", renewed.to_str().unwrap()]).process;
    let refused = || gateway.log().to_lowercase().contains("authorization violation");
    eventually("NATS to refuse", async || refused().then_some(())).await;
    // As PowerShell's `>` saves it.
    let wide = format!("\u{feff}{}", credentials(&accounts[0]));
    fs::write(&renewed, Vec::from_iter(wide.encode_utf16().flat_map(u16::to_le_bytes))).unwrap();
    cluster.settle().await;
    assert_clean(&cluster.bots("--count 4 --seconds 1 --scenario crowd --check").json().await, 4);

    let seed = text.lines().find(|line| line.starts_with("SU")).unwrap();
    fs::write(&damaged, text.replace("BEGIN NATS USER JWT", "")).unwrap();
    let mistaken =
        &mut cluster.add_gateway(&["--nats-credentials", damaged.to_str().unwrap()]).process;
    assert!(!mistaken.wait().await.success());
    assert!(mistaken.log().contains("damaged is not a NATS credentials file"));
    assert!(!mistaken.log().contains(seed) && !cluster.shards[0].process.log().contains(seed));
}
