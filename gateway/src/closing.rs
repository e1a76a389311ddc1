//! Why the gateway closes a connection.

use pampa_proto::client::Failure;

/// What a client is told before its connection is closed. The text is for the player.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Closing {
    #[error("This character has logged in from somewhere else.")]
    Displaced,
    /// The game put the player out, for this reason.
    #[error("{0}")]
    Kicked(String),
    /// An operator changed the account.
    #[error("{detail}")]
    Evicted { code: String, detail: String },
    #[error("This gateway is stopping. Resume through another.")]
    Restarting,
    #[error("The world did not answer in time.")]
    Unavailable,
    #[error("This server speaks version {} of the protocol.", pampa_proto::CLIENT_VERSION)]
    Version,
    #[error("This server needs TLS.")]
    TlsRequired,
    #[error("The client sent {0}.")]
    Malformed(&'static str),
    #[error("The client sent a message of more than {0} bytes.")]
    TooLarge(usize),
    #[error("The client sent too many {0}.")]
    Flood(&'static str),
    #[error("The client took too long to {0}.")]
    Timeout(&'static str),
    #[error("The client does not read what it is sent.")]
    Slow,
    #[error("This gateway is full.")]
    Full,
    #[error("There are too many connections from this address.")]
    Crowded,
}

impl Closing {
    /// The word for programs, as `docs/protocol.md` lists it.
    pub fn code(&self) -> &str {
        match self {
            Self::Displaced => "displaced",
            Self::Kicked(_) => "kicked",
            Self::Evicted { code, .. } => code,
            Self::Restarting => "restarting",
            Self::Unavailable => "unavailable",
            Self::Version => "version",
            Self::TlsRequired => "tls_required",
            Self::Malformed(_) => "malformed",
            Self::TooLarge(_) => "too_large",
            Self::Flood(_) => "flood",
            Self::Timeout(_) => "timeout",
            Self::Slow => "slow",
            Self::Full => "full",
            Self::Crowded => "too_many_connections",
        }
    }
}

impl From<&Closing> for Failure {
    fn from(closing: &Closing) -> Self {
        Self { code: closing.code().to_owned(), detail: closing.to_string() }
    }
}
