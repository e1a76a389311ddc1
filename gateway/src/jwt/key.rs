//! A key that checks signatures, and the forms that it comes in.

use jsonwebtoken::{
    Algorithm, DecodingKey,
    jwk::{AlgorithmParameters, EllipticCurve, Jwk, KeyOperations, PublicKeyUse},
};

use super::error::{JwtError, SHORTEST_SECRET};

#[derive(Clone)]
pub(super) struct Key {
    id: Option<String>,
    algorithms: Vec<Algorithm>,
    material: DecodingKey,
}

impl Key {
    pub fn from_secret(secret: &str) -> Result<Self, JwtError> {
        if secret.contains("-----BEGIN") {
            return Err(JwtError::NotASecret);
        }
        let key = DecodingKey::from_secret(secret.as_bytes()).ok();
        key.filter(|_| secret.len() >= SHORTEST_SECRET).map(Self::new).ok_or(JwtError::WeakSecret)
    }

    pub fn from_pem(pem: &str) -> Result<Self, JwtError> {
        if !pem.contains("PUBLIC KEY-----") {
            return Err(JwtError::NotAPublicKey);
        }
        let pem = pem.as_bytes();
        DecodingKey::from_rsa_pem(pem)
            .or_else(|_| DecodingKey::from_ec_pem(pem))
            .or_else(|_| DecodingKey::from_ed_pem(pem))
            .map(Self::new)
            .map_err(|_| JwtError::NotAPublicKey)
    }

    /// The keys of a JSON Web Key Set. Those that cannot be used are passed over, as RFC 7517 asks.
    pub fn from_set(json: &[u8]) -> Result<Vec<Self>, JwtError> {
        #[derive(serde::Deserialize)]
        struct Set {
            keys: Vec<serde_json::Value>,
        }
        let json = encoding_rs::UTF_8.decode(json).0;
        let set: Set = serde_json::from_str(&json).map_err(|_| JwtError::NotAKeySet)?;
        let keys = set.keys.into_iter().filter_map(|key| serde_json::from_value(key).ok());
        let keys: Vec<Self> = keys.filter_map(Self::from_jwk).collect();
        if keys.is_empty() { Err(JwtError::NoUsableKey) } else { Ok(keys) }
    }

    fn from_jwk(jwk: Jwk) -> Option<Self> {
        // Not a secret: whoever can read the set could sign with it.
        let is_known = match &jwk.algorithm {
            AlgorithmParameters::RSA(_) => true,
            AlgorithmParameters::EllipticCurve(key) => {
                matches!(key.curve, EllipticCurve::P256 | EllipticCurve::P384)
            }
            AlgorithmParameters::OctetKeyPair(key) => key.curve == EllipticCurve::Ed25519,
            _ => false,
        };
        let mut key = Self::new(DecodingKey::from_jwk(&jwk).ok()?);
        let about = jwk.common;
        if let Some(only) = about.key_algorithm {
            key.algorithms.retain(|&algorithm| only == algorithm.into());
        }
        let signs = about.public_key_use.is_none_or(|usage| usage == PublicKeyUse::Signature)
            && about.key_operations.is_none_or(|all| all.contains(&KeyOperations::Verify));
        (is_known && signs && !key.algorithms.is_empty())
            .then_some(Self { id: about.key_id, ..key })
    }

    fn new(material: DecodingKey) -> Self {
        Self { id: None, algorithms: material.family().algorithms().to_vec(), material }
    }

    /// Ids are optional, both in keys and in tokens.
    pub fn answers_to(&self, id: Option<&str>) -> bool {
        self.id.as_deref().zip(id).is_none_or(|(own, wanted)| own == wanted)
    }

    /// A token names its algorithm, but only the key can be believed.
    pub fn for_algorithm(&self, algorithm: Algorithm) -> Option<&DecodingKey> {
        self.algorithms.contains(&algorithm).then_some(&self.material)
    }
}
