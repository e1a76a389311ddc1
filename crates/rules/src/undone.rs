//! What a game is told when a hook came to nothing, and what it can do about it.

/// How often an effect or a lesser hook is tried, by default, before it is given up.
const USUAL_TRIES: u32 = 3;

/// A method of [`Game`](crate::Game) that runs for an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hook {
    /// Or `migrate`.
    Create,
    Enter,
    Leave,
    Command,
    CanEnter,
    Stepped,
    TeleportFailed,
    Turn,
    Effect,
    Undelivered,
    Timer,
    InventoryChanged,
    Undone,
    Sheet,
    /// Or `undelivered`, for a letter that has come back.
    Letter,
}

/// Why a hook was undone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// It needs the database, which is away or far behind.
    Unavailable,
    /// There would have been too many stacks, letters, webhooks, actors or instances.
    Full,
    /// An item was not as described, a holder, name or instance does not exist, or an actor does.
    Conflict,
    /// The database rejected it, as for a constraint that an operator has added.
    Rejected,
    /// It panicked or passed a limit, or its effect cannot be read.
    Failed,
}

/// A hook of which nothing has happened.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Undone<E> {
    pub hook: Hook,
    /// What `effect`, `letter`, `undelivered` or `timer` was given, if it can be read.
    pub effect: Option<E>,
    pub reason: Reason,
    /// How often it was undone before, not counting the times when the database was away.
    pub tries: u32,
}

/// What becomes of a hook that was undone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recovery {
    /// Run it again later: after a second, and then at longer gaps of up to a minute. That is saved
    /// with the entity, but a letter's gaps start anew on another shard. `leave` cannot be run again.
    TryAgain,
    /// Return an effect or a letter to its sender, for `undelivered`. For any other hook it is as `GiveUp`.
    SendBack,
    GiveUp,
}

impl<E> Undone<E> {
    /// What happens unless the game decides otherwise.
    ///
    /// A timer and `enter` are tried until they succeed, and so is anything while the database is
    /// away. The rest are tried three times, and an effect then goes back to its sender. `stepped`
    /// is never tried again, as the entity has walked on, nor is a hook that has panicked. A letter is
    /// never given up.
    pub fn usual_recovery(&self) -> Recovery {
        match (self.hook, self.reason) {
            (Hook::Stepped | Hook::Leave, _) => Recovery::GiveUp,
            (Hook::Letter, _) => Recovery::TryAgain,
            (_, Reason::Failed) => Recovery::SendBack,
            (Hook::Timer | Hook::Enter, _) | (_, Reason::Unavailable) => Recovery::TryAgain,
            _ if self.tries + 1 < USUAL_TRIES => Recovery::TryAgain,
            _ => Recovery::SendBack,
        }
    }
}

impl Hook {
    /// Each one, in the order of their numbers, with its name in the trait.
    #[doc(hidden)]
    pub const NAMES: [&str; 15] = [
        "create",
        "enter",
        "leave",
        "command",
        "can_enter",
        "stepped",
        "teleport_failed",
        "turn",
        "effect",
        "undelivered",
        "timer",
        "inventory_changed",
        "undone",
        "sheet",
        "letter",
    ];

    /// As the trait has it, such as `inventory_changed`.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

impl Reason {
    /// The word with which a command is refused.
    pub fn code(self) -> &'static str {
        match self {
            Self::Unavailable => "unavailable",
            Self::Full => "full",
            Self::Conflict => "conflict",
            Self::Rejected | Self::Failed => "failed",
        }
    }
}
