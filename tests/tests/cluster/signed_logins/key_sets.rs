//! Account services that publish their keys as a JSON Web Key Set, and rotate them.

use std::{
    fs,
    sync::{Arc, Mutex},
};

use axum::{Router, http::StatusCode, routing::get};
use pampa_tests::{Cluster, Signer, WebServer, certificates};
use serde_json::{Value, json};
use tonic::transport::{Identity, ServerTlsConfig};

use super::{SECRET, plan, refusal, signed};

struct Provider {
    server: WebServer,
    state: Arc<Mutex<Published>>,
}

struct Published {
    /// `None` if it never answers.
    answer: Option<(StatusCode, String)>,
    reads: usize,
}

impl Provider {
    fn start(answer: Option<(StatusCode, String)>, tls: Option<ServerTlsConfig>) -> Self {
        let state = Arc::new(Mutex::new(Published { answer, reads: 0 }));
        let published = state.clone();
        let keys = move || {
            let mut published = published.lock().unwrap();
            published.reads += 1;
            let answer = published.answer.clone();
            async move {
                match answer {
                    Some(answer) => answer,
                    None => std::future::pending().await,
                }
            }
        };
        Self { server: WebServer::start(Router::new().route("/", get(keys)), tls), state }
    }

    fn answer(&self, answer: Option<(StatusCode, String)>) {
        self.state.lock().unwrap().answer = answer;
    }
}

fn publishing(keys: &[&Value]) -> Option<(StatusCode, String)> {
    Some((StatusCode::OK, json!({"keys": keys}).to_string()))
}

#[tokio::test]
async fn tokens_shaped_like_those_of_hosted_services_open_accounts() {
    const ISSUER: &str = "https://studio.example.com/";
    let (rsa, mut p256, ed) = (Signer::rsa("r").await, Signer::p256("p"), Signer::ed25519("e"));
    p256.jwk["key_ops"] = json!(["verify"]);
    let (secret, mut for_encryption) = (Signer::secret("s", SECRET), Signer::p256("x"));
    for_encryption.jwk["use"] = "enc".into();
    let strange = json!({"kty": "AKP", "alg": "ML-DSA-44", "use": 7});
    let keys = [&strange, &for_encryption.jwk, &secret.jwk, &rsa.jwk, &p256.jwk, &ed.jwk];
    let [authority, certificate, key] = certificates(&["127.0.0.1"]);
    let tls = ServerTlsConfig::new().identity(Identity::from_pem(certificate, key));
    let provider = Provider::start(publishing(&keys), Some(tls));

    let mut cluster = Cluster::start(plan().with("NO_PROXY", "127.0.0.1")).await;
    let names = "https://studio.example.com/name,name,preferred_username,user_metadata.name";
    let flags =
        ["--jwt-jwks", &provider.server.url, "--jwt-issuer", ISSUER, "--jwt-name-claim", names];
    cluster.add_gateway(&flags).process.wait_for("UnknownIssuer").await;
    let trusted = cluster.folder.path().join("authority.pem");
    fs::write(&trusted, authority).unwrap();
    cluster.plan = cluster.plan.clone().with("SSL_CERT_FILE", trusted.display());
    cluster.add_gateway(&flags).process.wait_for("read --jwt-jwks keys=3").await;
    cluster.settle().await;
    let gateway = &cluster.gateways[1];

    let auth0 = json!({"aud": ["pampa", "https://studio.example.com/userinfo"],
        "name": "ana@example.com", "https://studio.example.com/name": "Ana"});
    let firebase = json!({"name": "Bea Sol", "firebase": {"sign_in_provider": "password"}});
    let keycloak =
        json!({"aud": ["account", "pampa"], "name": "Dr. C", "preferred_username": "cy"});
    let supabase = json!({"name": null, "user_metadata": {"name": "Dan"}});
    for (signer, mut claims, name) in [
        (&rsa, auth0, "Ana"),
        (&rsa, firebase, "Bea Sol"),
        (&ed, keycloak, "cy"),
        (&p256, supabase, "Dan"),
    ] {
        (claims["sub"], claims["iss"]) = (format!("auth0|{name}").into(), ISSUER.into());
        assert_eq!(signed(gateway, signer, claims).await.unwrap().name, name);
    }

    for (signer, issuer, cause) in [
        (&rsa, json!("https://other.example.com/"), "its iss is \"https://other.example.com/\""),
        (&rsa, json!(null), "its iss is missing"),
        (&secret, json!(ISSUER), "no key has its id, \"s\""),
        (&for_encryption, json!(ISSUER), "no key has its id, \"x\""),
        (&Signer::ed25519("e"), json!(ISSUER), "its signature is wrong"),
        (&Signer::secret("r", &rsa.pem), json!(ISSUER), "it is signed by HS256"),
    ] {
        let found = refusal(gateway, signer, json!({"iss": issuer})).await;
        assert!(found.starts_with(&format!("bad_token: {cause}")), "{found}, and not {cause}");
    }
}

#[tokio::test]
async fn a_rotation_is_followed_and_made_up_ids_cost_few_reads() {
    let [old, new, stranger] = ["old", "new", "made up"].map(Signer::p256);
    let provider = Provider::start(publishing(&[&old.jwk]), None);
    let mut cluster = Cluster::start(plan()).await;
    let file = cluster.folder.path().join("keys.json");
    fs::write(&file, format!("\u{feff}{}", json!({"keys": [old.jwk]}))).unwrap();
    cluster.add_gateway(&["--jwt-jwks", &provider.server.url]).process.wait_for("keys=1").await;
    cluster.add_gateway(&["--jwt-jwks", file.to_str().unwrap()]);
    cluster.settle().await;
    for gateway in &cluster.gateways {
        signed(gateway, &old, json!({})).await.unwrap();
    }
    assert_eq!(provider.state.lock().unwrap().reads, 1);

    provider.answer(publishing(&[&new.jwk]));
    fs::write(&file, json!({"keys": [new.jwk]}).to_string()).unwrap();
    for gateway in &cluster.gateways {
        signed(gateway, &new, json!({})).await.unwrap();
        assert_eq!(signed(gateway, &old, json!({})).await, Err("bad_token".into()));
    }
    for _ in 0..30 {
        let answer = signed(&cluster.gateways[0], &stranger, json!({})).await;
        assert_eq!(answer, Err("bad_token".into()));
    }
    assert!(provider.state.lock().unwrap().reads < 10);

    fs::write(&file, "<html>").unwrap();
    let mistaken = &mut cluster.add_gateway(&["--jwt-jwks", file.to_str().unwrap()]).process;
    assert!(!mistaken.wait().await.success());
    assert!(mistaken.log().contains("keys.json: this is not a JSON Web Key Set"));
}

#[tokio::test]
async fn the_last_good_keys_outlast_an_outage() {
    let [old, new] = ["old", "new"].map(Signer::p256);
    let huge = json!({"keys": [new.jwk], "padding": " ".repeat(1 << 20)}).to_string();
    let outages = [
        (None, "timeout"),
        (Some((StatusCode::BAD_GATEWAY, String::new())), "502"),
        (Some((StatusCode::OK, huge)), "at most"),
        (publishing(&[]), "has no RSA"),
    ];
    let providers = outages.each_ref().map(|_| Provider::start(publishing(&[&old.jwk]), None));
    let mut cluster = Cluster::start(plan()).await;
    for provider in &providers {
        cluster.add_gateway(&["--jwt-jwks", &provider.server.url]).process.wait_for("keys=1").await;
    }
    cluster.settle().await;

    for ((provider, gateway), (outage, _)) in providers.iter().zip(&cluster.gateways).zip(&outages)
    {
        provider.answer(outage.clone());
        assert_eq!(signed(gateway, &new, json!({})).await, Err("unavailable".into()));
    }
    providers[1].answer(publishing(&[&old.jwk, &new.jwk]));
    for (gateway, (_, cause)) in cluster.gateways.iter_mut().zip(outages) {
        gateway.process.wait_for("keys_kept=1").await;
        let log = gateway.process.log();
        assert!(
            log.lines().any(|line| line.contains("keys_kept") && line.contains(cause)),
            "{log}"
        );
        signed(gateway, &old, json!({})).await.unwrap();
    }
    cluster.gateways[1].process.wait_for("keys=2").await;
    signed(&cluster.gateways[1], &new, json!({})).await.unwrap();
}
