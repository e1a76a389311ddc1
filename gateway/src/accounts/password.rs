//! Passwords, hashed with Argon2id.

use std::ops::RangeInclusive;

use argon2::{
    Argon2,
    password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash},
};
use tokio::task::spawn_blocking;
use unicode_normalization::UnicodeNormalization;

const LENGTH: RangeInclusive<usize> = 8..=128;

/// A password in clear. It has no `Debug`, so that it cannot reach a log.
pub struct Password(String);

/// A new password is too short or too long.
#[derive(Debug, thiserror::Error)]
#[error("a password has {} to {} characters", LENGTH.start(), LENGTH.end())]
pub struct PasswordError;

impl Password {
    /// Keyboards differ in how they send an accent, and that must not lock anyone out.
    pub fn new(typed: &str) -> Self {
        Self(typed.nfkc().collect())
    }

    /// Whether it may be set.
    pub fn check(&self) -> Result<(), PasswordError> {
        LENGTH.contains(&self.0.chars().count()).then_some(()).ok_or(PasswordError)
    }

    /// A PHC string with a fresh salt. It takes a thread and 19 MB for some 30 ms.
    pub async fn hash(self) -> String {
        let hash = move || Argon2::default().hash_password(self.0.as_bytes());
        let hash = spawn_blocking(hash).await.expect("hashing does not panic");
        hash.expect("the default parameters take any password").to_string()
    }

    pub(super) async fn matches(self, hash: String) -> bool {
        let verify = move || {
            let verifies =
                |hash| Argon2::default().verify_password(self.0.as_bytes(), &hash).is_ok();
            PasswordHash::new(&hash).is_ok_and(verifies)
        };
        spawn_blocking(verify).await.unwrap_or(false)
    }
}
