//! Logins that a studio's own account service has signed.

use jsonwebtoken::{Algorithm, Algorithm::*, DecodingKey, Validation};

const SHORTEST_SECRET: usize = 32;

/// Checks a JSON Web Token's signature, audience and expiry. The key fixes the algorithms.
#[derive(Clone)]
pub struct JwtVerifier {
    key: DecodingKey,
    validation: Validation,
}

/// Why a key cannot check tokens.
#[derive(Debug, thiserror::Error)]
pub enum JwtError {
    /// It could be found by trying, from one token.
    #[error("a JWT secret needs at least {SHORTEST_SECRET} bytes")]
    WeakSecret,
    /// Anyone who has a public key could sign with it.
    #[error("this is a key in PEM form, not a shared secret: give it as --jwt-public-key")]
    NotASecret,
    /// It is damaged, private, or of another kind.
    #[error("this is not an RSA, ECDSA or Ed25519 public key in PEM form")]
    NotAPublicKey,
}

#[derive(serde::Deserialize)]
pub(super) struct Claims {
    /// The player's id at the studio.
    pub sub: String,
    /// The character's name. Only the first login needs it.
    #[serde(default)]
    pub name: String,
}

impl JwtVerifier {
    /// For HS256, HS384 or HS512.
    pub fn with_secret(secret: &str, audience: &str) -> Result<Self, JwtError> {
        if secret.len() < SHORTEST_SECRET {
            Err(JwtError::WeakSecret)
        } else if secret.contains("-----BEGIN") {
            Err(JwtError::NotASecret)
        } else {
            let key = DecodingKey::from_secret(secret.as_bytes());
            Ok(Self::new(key, vec![HS256, HS384, HS512], audience))
        }
    }

    /// For RSA, ECDSA or Ed25519, whichever the key is.
    pub fn with_public_key(pem: &str, audience: &str) -> Result<Self, JwtError> {
        if !pem.contains("PUBLIC KEY-----") {
            return Err(JwtError::NotAPublicKey);
        }
        let pem = pem.as_bytes();
        let (key, algorithms) = DecodingKey::from_rsa_pem(pem)
            .map(|key| (key, vec![RS256, RS384, RS512, PS256, PS384, PS512]))
            .or_else(|_| DecodingKey::from_ec_pem(pem).map(|key| (key, vec![ES256, ES384])))
            .or_else(|_| DecodingKey::from_ed_pem(pem).map(|key| (key, vec![EdDSA])))
            .map_err(|_| JwtError::NotAPublicKey)?;
        Ok(Self::new(key, algorithms, audience))
    }

    fn new(key: DecodingKey, algorithms: Vec<Algorithm>, audience: &str) -> Self {
        let mut validation = Validation::default();
        validation.algorithms = algorithms;
        validation.set_audience(&[audience]);
        validation.set_required_spec_claims(&["sub", "aud", "exp"]);
        validation.validate_nbf = true;
        Self { key, validation }
    }

    pub(super) fn verify(&self, jwt: &str) -> Option<Claims> {
        let claims: Claims = jsonwebtoken::decode(jwt, &self.key, &self.validation).ok()?.claims;
        // PostgreSQL cannot hold a NUL, and an empty id would be one account for everybody.
        (!claims.sub.is_empty() && !claims.sub.contains('\0')).then_some(claims)
    }
}
