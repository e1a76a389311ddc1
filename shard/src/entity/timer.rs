//! A hook that is to run later, and the form in which it is saved.

use std::time::Duration;

use bytes::Bytes;
use pampa_proto::shard::{self, timer::Hook};
use pampa_world::EntityId;

use crate::rules::call::Cause;

/// A timer of the game's, or a hook that is tried again or has come with its entity from another shard.
#[derive(Clone, Debug)]
pub(crate) struct Timer {
    pub at: Duration,
    pub cause: Cause,
    /// How often it has been undone.
    pub tries: u32,
}

impl Timer {
    pub fn is_the_games(&self) -> bool {
        matches!(self.cause, Cause::Timer(_))
    }

    pub fn restore(saved: shard::Timer, at: Duration) -> Self {
        // A copy, so that it does not keep the whole message that it came in.
        let payload = Bytes::copy_from_slice(&saved.payload);
        let cause = match saved.hook() {
            Hook::Timer => Cause::Timer(payload),
            Hook::Enter => Cause::Enter,
            Hook::Stepped => Cause::Stepped,
            Hook::TeleportFailed => Cause::TeleportFailed(saved.tile.unwrap_or_default().into()),
            Hook::Effect => Cause::Effect { from: EntityId(saved.sender), payload },
            Hook::Undelivered => Cause::Undelivered(payload, saved.bounce()),
            Hook::InventoryChanged => Cause::InventoryChanged,
        };
        Self { at, cause, tries: saved.tries }
    }

    pub fn save(&self, due_in_ms: u64) -> shard::Timer {
        let of = |hook: Hook| shard::Timer {
            due_in_ms,
            hook: hook.into(),
            tries: self.tries,
            ..<_>::default()
        };
        match self.cause.clone() {
            Cause::Timer(payload) => shard::Timer { payload, ..of(Hook::Timer) },
            Cause::Enter => of(Hook::Enter),
            Cause::Stepped => of(Hook::Stepped),
            Cause::TeleportFailed(to) => {
                shard::Timer { tile: Some(to.into()), ..of(Hook::TeleportFailed) }
            }
            Cause::Effect { from, payload } => {
                shard::Timer { payload, sender: from.0, ..of(Hook::Effect) }
            }
            Cause::Undelivered(payload, why) => {
                shard::Timer { payload, bounce: why.into(), ..of(Hook::Undelivered) }
            }
            Cause::InventoryChanged => of(Hook::InventoryChanged),
            Cause::Leave | Cause::Command { .. } | Cause::Turn | Cause::Undone(_) => {
                unreachable!("{:?} is never put off", self.cause.hook())
            }
        }
    }
}
