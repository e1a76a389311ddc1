//! Signs JSON Web Tokens as an account service does, with none of the gateway's code.

use std::process::Command;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use rcgen::KeyPair;
use ring::{
    hmac,
    rand::SystemRandom,
    rsa::PublicKeyComponents,
    signature::{self, EcdsaKeyPair, Ed25519KeyPair, RsaKeyPair},
};
use serde_json::{Value, json};

use crate::{machine::required, run};

type Sign = Box<dyn Fn(&[u8]) -> Vec<u8>>;

pub struct Signer {
    /// What its tokens begin with.
    pub header: Value,
    /// The key that checks them, as an entry of a key set.
    pub jwk: Value,
    /// The same in PEM. It is empty for a secret.
    pub pem: String,
    sign: Sign,
}

impl Signer {
    /// For HS256.
    pub fn secret(id: &str, secret: &str) -> Self {
        let key = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
        let sign = Box::new(move |text: &[u8]| hmac::sign(&key, text).as_ref().to_vec());
        let jwk = json!({"kty": "oct", "k": BASE64.encode(secret)});
        Self::new(id, "HS256", jwk, String::new(), sign)
    }

    /// For ES256.
    pub fn p256(id: &str) -> Self {
        let pair = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).expect("a key");
        let (x, y) = pair.public_key_raw()[1..].split_at(32);
        let jwk =
            json!({"kty": "EC", "crv": "P-256", "x": BASE64.encode(x), "y": BASE64.encode(y)});
        let (scheme, random) = (&signature::ECDSA_P256_SHA256_FIXED_SIGNING, SystemRandom::new());
        let key = EcdsaKeyPair::from_pkcs8(scheme, pair.serialized_der(), &random).expect("a key");
        let sign = move |text: &[u8]| key.sign(&random, text).expect("signing").as_ref().to_vec();
        Self::new(id, "ES256", jwk, pair.public_key_pem(), Box::new(sign))
    }

    /// For EdDSA.
    pub fn ed25519(id: &str) -> Self {
        let pair = KeyPair::generate_for(&rcgen::PKCS_ED25519).expect("a key");
        let jwk =
            json!({"kty": "OKP", "crv": "Ed25519", "x": BASE64.encode(pair.public_key_raw())});
        let key = Ed25519KeyPair::from_pkcs8(pair.serialized_der()).expect("a key");
        let sign = Box::new(move |text: &[u8]| key.sign(text).as_ref().to_vec());
        Self::new(id, "EdDSA", jwk, pair.public_key_pem(), sign)
    }

    /// For RS256. The key is OpenSSL's, as ring cannot make one.
    pub async fn rsa(id: &str) -> Self {
        let mut openssl = Command::new(required("openssl"));
        let pem = run(openssl.args(["genpkey", "-algorithm", "RSA"])).await;
        let pair = KeyPair::from_pem(&pem).expect("a key");
        let key = RsaKeyPair::from_pkcs8(pair.serialized_der()).expect("a key");
        let PublicKeyComponents::<Vec<u8>> { n, e } = key.public().into();
        let jwk = json!({"kty": "RSA", "n": BASE64.encode(n), "e": BASE64.encode(e)});
        let sign = move |text: &[u8]| {
            let mut signed = vec![0; key.public().modulus_len()];
            key.sign(&signature::RSA_PKCS1_SHA256, &SystemRandom::new(), text, &mut signed)
                .expect("signing");
            signed
        };
        Self::new(id, "RS256", jwk, pair.public_key_pem(), Box::new(sign))
    }

    fn new(id: &str, algorithm: &str, mut jwk: Value, pem: String, sign: Sign) -> Self {
        (jwk["kid"], jwk["alg"], jwk["use"]) = (id.into(), algorithm.into(), "sig".into());
        Self { header: json!({"typ": "JWT", "alg": algorithm, "kid": id}), jwk, pem, sign }
    }

    pub fn token(&self, claims: &Value) -> String {
        let text = [&self.header, claims].map(|part| BASE64.encode(part.to_string())).join(".");
        format!("{text}.{}", BASE64.encode((self.sign)(text.as_bytes())))
    }
}
