//! Why a login fails.

use pampa_proto::client::Failure;
use pampa_store::{AccountError, NameError, StoreError};

use super::password::PasswordError;

/// The text is for the player.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Denial {
    #[error("The name or the password is wrong.")]
    BadCredentials,
    #[error("The token is not valid. Please log in again.")]
    BadToken,
    #[error("That name will not do: {0}.")]
    BadName(#[from] NameError),
    #[error("That password will not do: {0}.")]
    BadPassword(#[from] PasswordError),
    #[error("That name is taken.")]
    NameTaken,
    #[error("This account has no character of that name.")]
    NoCharacter,
    #[error("An account has at most {0} characters.")]
    TooManyCharacters(u32),
    #[error("This server takes no new accounts.")]
    RegistrationClosed,
    #[error("{0}")]
    Banned(String),
    #[error("There have been too many attempts. Wait a minute.")]
    Throttled,
    #[error("Accounts cannot be reached just now. Try again.")]
    Unavailable,
}

impl From<StoreError> for Denial {
    fn from(cause: StoreError) -> Self {
        // An outage is logged once by the directory's reader, not once for each login.
        tracing::debug!(%cause, "a login failed");
        Self::Unavailable
    }
}

impl From<AccountError> for Denial {
    fn from(cause: AccountError) -> Self {
        match cause {
            AccountError::Store(cause) => cause.into(),
            AccountError::TooManyCharacters(limit) => Self::TooManyCharacters(limit),
            AccountError::NameTaken(_) | AccountError::Unknown(_) => Self::NameTaken,
        }
    }
}

impl From<Denial> for Failure {
    fn from(denial: Denial) -> Self {
        let code = match denial {
            Denial::BadCredentials => "bad_credentials",
            Denial::BadToken => "bad_token",
            Denial::BadName(_) => "bad_name",
            Denial::BadPassword(_) => "bad_password",
            Denial::NameTaken => "name_taken",
            Denial::NoCharacter => "no_character",
            Denial::TooManyCharacters(_) => "too_many_characters",
            Denial::RegistrationClosed => "registration_closed",
            Denial::Banned(_) => "banned",
            Denial::Throttled => "throttled",
            Denial::Unavailable => "unavailable",
        };
        Self { code: code.to_owned(), detail: denial.to_string() }
    }
}
