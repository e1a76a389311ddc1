//! What can be wrong with a key, or with a set of keys.

pub(super) const SHORTEST_SECRET: usize = 32;
pub(super) const SIZE_LIMIT: u64 = 256 << 10;

/// Why there is no key to check tokens with.
#[derive(Debug, thiserror::Error)]
pub enum JwtError {
    /// It could be found by trying, from one token.
    #[error("a JWT secret needs at least {} bytes", SHORTEST_SECRET)]
    WeakSecret,
    /// Anyone who has a public key could sign with it.
    #[error("this is a key in PEM form, not a shared secret: give it as --jwt-public-key")]
    NotASecret,
    /// It is damaged, private, or of another kind.
    #[error("this is not an RSA, ECDSA or Ed25519 public key in PEM form")]
    NotAPublicKey,
    /// It has another scheme, or cannot be parsed.
    #[error("this is not an http or https URL")]
    NotAUrl,
    /// The file of keys is missing or not allowed.
    #[error(transparent)]
    File(#[from] std::io::Error),
    /// The server of keys is away, slow or not trusted, or has answered with an error.
    #[error(transparent)]
    Fetch(Box<ureq::Error>),
    /// Real sets are a few kilobytes.
    #[error("a key set may have at most {} bytes", SIZE_LIMIT)]
    TooLarge,
    /// It may be a provider's discovery document, or a page of HTML.
    #[error("this is not a JSON Web Key Set, which is a JSON object with a list named \"keys\"")]
    NotAKeySet,
    /// The set is empty, or has only secrets, keys for encryption and keys of other kinds.
    #[error("the key set has no RSA, P-256, P-384 or Ed25519 public key for signatures")]
    NoUsableKey,
}
