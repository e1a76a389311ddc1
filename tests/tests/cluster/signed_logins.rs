//! A studio's own accounts, by JSON Web Token.

use std::{fs, net::SocketAddr};

use jsonwebtoken::{Algorithm, EncodingKey, Header, encode};
use pampa_proto::client::{LoggedIn, Signed, client_message::Message};
use pampa_store::unix_time;
use pampa_tests::{Cluster, Plan, Probe};
use rcgen::KeyPair;
use serde_json::{Value, json};

const SECRET: &str = "a secret that only the studio and its gateways know";

type Signer = (Algorithm, EncodingKey);

/// Logs in with good claims, but for those in `changes`.
async fn signed(gateway: SocketAddr, signer: &Signer, changes: Value) -> Result<LoggedIn, String> {
    let mut claims =
        json!({"sub": "user-1", "name": "Ana", "aud": "pampa", "exp": unix_time() + 300});
    let all = claims.as_object_mut().unwrap();
    all.extend(changes.as_object().unwrap().clone());
    all.retain(|_, value| !value.is_null());
    let jwt = encode(&Header::new(signer.0), &claims, &signer.1).unwrap();
    Probe::greeted(1, gateway).await.log_in(Message::Signed(Signed { jwt })).await
}

#[tokio::test]
async fn only_a_token_of_the_studios_opens_its_players_account() {
    let mut cluster = Cluster::start(Plan { shards: 1, sqlite: true, ..Plan::default() }).await;
    let pair = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
    let mut start = |flag, content: String| {
        let path = cluster.folder.path().join(flag);
        // As a Windows editor saves it.
        fs::write(&path, format!("\u{feff}{}\r\n", content.replace('\n', "\r\n"))).unwrap();
        cluster.add_gateway(&[flag, path.to_str().unwrap(), "--closed-registration"]).tcp
    };
    let by_secret = start("--jwt-secret-file", SECRET.into());
    let by_key = start("--jwt-public-key", pair.public_key_pem());
    cluster.settle().await;
    let hmac = |secret: &str| (Algorithm::HS256, EncodingKey::from_secret(secret.as_bytes()));
    let private = EncodingKey::from_ec_pem(pair.serialize_pem().as_bytes()).unwrap();
    let (studio, private) = (hmac(SECRET), (Algorithm::ES256, private));

    let ana = signed(by_secret, &studio, json!({})).await.unwrap();
    let again = signed(by_key, &private, json!({"name": null})).await.unwrap();
    assert_eq!((again.entity, again.name.as_str()), (ana.entity, "Ana"));
    let other = signed(by_secret, &studio, json!({"sub": "user-2"})).await;
    assert_eq!(other, Err("name_taken".into()));

    let refused = [
        (by_secret, &studio, json!({"exp": unix_time() - 300})),
        (by_secret, &studio, json!({"exp": null})),
        (by_secret, &studio, json!({"nbf": unix_time() + 200})),
        (by_secret, &studio, json!({"aud": "the studio's shop"})),
        (by_secret, &studio, json!({"aud": null})),
        (by_secret, &studio, json!({"sub": ""})),
        (by_secret, &hmac("another secret"), json!({})),
        (by_key, &hmac(&pair.public_key_pem()), json!({})),
        (cluster.gateways[0].tcp, &studio, json!({})),
    ];
    for (gateway, signer, changes) in refused {
        assert_eq!(
            signed(gateway, signer, changes.clone()).await,
            Err("bad_token".into()),
            "{changes}"
        );
    }

    let public = cluster.folder.path().join("--jwt-public-key");
    let mistaken =
        &mut cluster.add_gateway(&["--jwt-secret-file", public.to_str().unwrap()]).process;
    assert!(!mistaken.wait().await.success());
    assert!(mistaken.log().contains("give it as --jwt-public-key"));
}
