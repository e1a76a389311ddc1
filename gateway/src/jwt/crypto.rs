//! Has `jsonwebtoken` check signatures with ring, which TLS uses too.
//!
//! Each of the crate's own backends would bring in a second library of cryptography.

use jsonwebtoken::{
    Algorithm, DecodingKey, DecodingKeyKind,
    crypto::{CryptoProvider, JwtVerifier, KeyUtils},
    errors::{ErrorKind, Result},
    signature::{Error, Verifier},
};
use ring::{
    hmac,
    signature::{self, RsaParameters, RsaPublicKeyComponents, UnparsedPublicKey},
};

static RING: CryptoProvider = CryptoProvider {
    signer_factory: |_, _| Err(ErrorKind::Provider("Pampa only checks signatures".into()).into()),
    verifier_factory: verifier,
    key_utils: KeyUtils::new_unimplemented(),
};

struct RingVerifier {
    algorithm: Algorithm,
    key: DecodingKey,
}

/// The provider is the whole process's, so a game that has chosen one keeps it.
pub(super) fn install() {
    if CryptoProvider::try_get_default().is_none() {
        _ = RING.install_default();
    }
}

fn verifier(algorithm: &Algorithm, key: &DecodingKey) -> Result<Box<dyn JwtVerifier>> {
    // Or a public key could pass for an HMAC secret.
    if key.family() != algorithm.family() {
        return Err(ErrorKind::InvalidAlgorithm.into());
    }
    Ok(Box::new(RingVerifier { algorithm: *algorithm, key: key.clone() }))
}

impl JwtVerifier for RingVerifier {
    fn algorithm(&self) -> Algorithm {
        self.algorithm
    }
}

impl Verifier<Vec<u8>> for RingVerifier {
    fn verify(&self, message: &[u8], signed: &Vec<u8>) -> std::result::Result<(), Error> {
        let bytes = self.key.try_get_as_bytes().ok();
        let by_secret = |hash| {
            bytes.is_some_and(|key| {
                hmac::verify(&hmac::Key::new(hash, key), message, signed).is_ok()
            })
        };
        let by_key = |scheme: &'static dyn signature::VerificationAlgorithm| {
            bytes.is_some_and(|key| {
                UnparsedPublicKey::new(scheme, key).verify(message, signed).is_ok()
            })
        };
        let by_rsa = |scheme: &'static RsaParameters| match self.key.kind() {
            DecodingKeyKind::RsaModulusExponent { n, e } => {
                let key = RsaPublicKeyComponents { n: unpadded(n), e: unpadded(e) };
                key.verify(scheme, message, signed).is_ok()
            }
            DecodingKeyKind::SecretOrDer(_) => by_key(scheme),
        };
        let is_good = match self.algorithm {
            Algorithm::HS256 => by_secret(hmac::HMAC_SHA256),
            Algorithm::HS384 => by_secret(hmac::HMAC_SHA384),
            Algorithm::HS512 => by_secret(hmac::HMAC_SHA512),
            Algorithm::ES256 => by_key(&signature::ECDSA_P256_SHA256_FIXED),
            Algorithm::ES384 => by_key(&signature::ECDSA_P384_SHA384_FIXED),
            Algorithm::EdDSA => by_key(&signature::ED25519),
            Algorithm::RS256 => by_rsa(&signature::RSA_PKCS1_2048_8192_SHA256),
            Algorithm::RS384 => by_rsa(&signature::RSA_PKCS1_2048_8192_SHA384),
            Algorithm::RS512 => by_rsa(&signature::RSA_PKCS1_2048_8192_SHA512),
            Algorithm::PS256 => by_rsa(&signature::RSA_PSS_2048_8192_SHA256),
            Algorithm::PS384 => by_rsa(&signature::RSA_PSS_2048_8192_SHA384),
            Algorithm::PS512 => by_rsa(&signature::RSA_PSS_2048_8192_SHA512),
            _ => false,
        };
        is_good.then_some(()).ok_or_else(Error::new)
    }
}

/// Some libraries begin a number with a zero byte (RFC 7518, 6.3.1.1), and ring refuses that.
fn unpadded(number: &[u8]) -> &[u8] {
    number.strip_prefix(&[0]).unwrap_or(number)
}
