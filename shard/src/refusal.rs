//! Why a command or a handoff was not done.

use pampa_rules::Reason;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Refusal {
    /// A wall is in the way, or the game forbids the tile.
    Blocked,
    Occupied,
    /// It needs a shard or the database, which does not answer.
    Unavailable,
    Malformed,
    Undone(Reason),
    Game(pampa_rules::Refusal),
}

impl Refusal {
    /// The word that goes on the wire.
    pub fn code(&self) -> &str {
        match self {
            Self::Blocked => "blocked",
            Self::Occupied => "occupied",
            Self::Unavailable => "unavailable",
            Self::Malformed => "malformed",
            Self::Undone(reason) => reason.code(),
            Self::Game(refusal) => &refusal.0,
        }
    }

    /// A destination refuses an offer for one of three reasons.
    pub fn of_offer(code: &str) -> Self {
        [Self::Blocked, Self::Occupied]
            .into_iter()
            .find(|it| it.code() == code)
            .unwrap_or(Self::Unavailable)
    }
}
