//! A studio's own accounts, by JSON Web Token.

mod key_sets;

use std::fs;

use pampa_proto::client::{LoggedIn, Signed, client_message::Message};
use pampa_store::unix_time;
use pampa_tests::{Cluster, Gateway, Plan, Probe, Signer};
use serde_json::{Value, json};

const SECRET: &str = "a secret that only the studio and its gateways know";

fn plan() -> Plan {
    Plan { shards: 1, gateways: 0, sqlite: true, ..Plan::default() }.with("PAMPA_LOG", "info")
}

/// Logs in with good claims, but for those in `changes`.
async fn signed(gateway: &Gateway, signer: &Signer, changes: Value) -> Result<LoggedIn, String> {
    let mut claims =
        json!({"sub": "user-1", "name": "Ana", "aud": "pampa", "exp": unix_time() + 300});
    let all = claims.as_object_mut().unwrap();
    all.extend(changes.as_object().unwrap().clone());
    all.retain(|_, value| !value.is_null());
    let jwt = signer.token(&claims);
    let mut probe = Probe::greeted(1, gateway.tcp).await;
    let answer = probe.log_in(Message::Signed(Signed { jwt: jwt.clone() })).await;
    assert!(jwt.split('.').all(|part| !gateway.process.log().contains(part)));
    answer
}

/// The code of a login that must fail, and the cause that the gateway logs for it.
async fn refusal(gateway: &Gateway, signer: &Signer, changes: Value) -> String {
    let before = gateway.process.log().len();
    let code = signed(gateway, signer, changes.clone()).await.expect_err(&changes.to_string());
    let log = gateway.process.log();
    let cause = log[before..].lines().find_map(|line| line.split_once("signed login cause="));
    format!("{code}: {}", cause.map_or("", |(_, cause)| cause))
}

#[tokio::test]
async fn only_a_token_of_the_studios_opens_its_players_account() {
    let mut cluster = Cluster::start(plan()).await;
    let (studio, p256, rsa) = (Signer::secret("", SECRET), Signer::p256(""), Signer::rsa("").await);
    for (name, flag, content) in [
        ("secret", "--jwt-secret-file", SECRET),
        ("p256", "--jwt-public-key", &p256.pem),
        ("rsa", "--jwt-public-key", &rsa.pem),
    ] {
        let path = cluster.folder.path().join(name);
        // As a Windows editor saves it.
        fs::write(&path, format!("\u{feff}{}\r\n", content.replace('\n', "\r\n"))).unwrap();
        cluster.add_gateway(&[flag, path.to_str().unwrap(), "--closed-registration"]);
    }
    cluster.add_gateway(&[]);
    cluster.settle().await;
    let [by_secret, by_key, by_rsa, keyless] = &cluster.gateways[..] else { unreachable!() };

    let ana = signed(by_secret, &studio, json!({})).await.unwrap();
    for (gateway, signer) in [(by_key, &p256), (by_rsa, &rsa)] {
        let again = signed(gateway, signer, json!({"name": null})).await.unwrap();
        assert_eq!((again.entity, again.name.as_str()), (ana.entity, "Ana"));
    }

    let later = unix_time() + 200;
    for (changes, expected) in [
        // CVE-2026-25537: a date of the wrong type passed for none.
        (json!({"nbf": later.to_string()}), "bad_token: its nbf is missing, or has a value"),
        (json!({"nbf": later}), "bad_token: it is not valid yet"),
        (json!({"exp": unix_time() - 300}), "bad_token: it has expired"),
        (json!({"exp": null}), "bad_token: its exp is missing"),
        (json!({"aud": ["shop"]}), "bad_token: its aud is [\"shop\"]"),
        (json!({"aud": null}), "bad_token: its aud is missing"),
        (json!({"sub": ""}), "bad_token: its sub is missing"),
        (json!({"sub": "user-2"}), "name_taken: another account has its name"),
        (json!({"sub": "user-2", "name": "b@example.com"}), "bad_name: --jwt-name-claim"),
    ] {
        let found = refusal(by_secret, &studio, changes).await;
        assert!(found.starts_with(expected), "{found}, and not {expected}");
    }
    let mut unsigned = Signer::secret("", SECRET);
    unsigned.header["alg"] = "none".into();
    for (gateway, signer, cause) in [
        (by_secret, &Signer::secret("", "another secret"), "its signature is wrong"),
        (by_key, &Signer::p256(""), "its signature is wrong"),
        (by_rsa, &Signer::rsa("").await, "its signature is wrong"),
        (by_key, &Signer::secret("", &p256.pem), "it is signed by HS256"),
        (by_secret, &unsigned, "it is not a signed JSON Web Token"),
        (keyless, &studio, "this gateway has none of"),
    ] {
        let found = refusal(gateway, signer, json!({})).await;
        assert!(found.starts_with(&format!("bad_token: {cause}")), "{found}, and not {cause}");
    }

    let public = cluster.folder.path().join("p256");
    let mistaken =
        &mut cluster.add_gateway(&["--jwt-secret-file", public.to_str().unwrap()]).process;
    assert!(!mistaken.wait().await.success());
    assert!(mistaken.log().contains("give it as --jwt-public-key"));
}
