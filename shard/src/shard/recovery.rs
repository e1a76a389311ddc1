//! What becomes of a hook that is undone: a player or the game is always told.

use std::time::Duration;

use pampa_world::EntityId;

use super::{Shard, hooks::Job};
use crate::{
    entity::Timer,
    rules::{
        Reason, Recovery,
        call::{Cause, Failure, Message, Outcome},
    },
};

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(60);
/// Hooks other than timers that may wait to be tried again for one entity. Further ones are given up.
const RETRY_LIMIT: usize = 64;

impl Shard {
    pub(super) fn undo(&mut self, id: EntityId, Job { cause, tries }: Job, reason: Reason) {
        if let Cause::Command { number, .. } = cause {
            return self.answer(id, number, Some(reason.code()));
        }
        self.stats.undone += 1;
        let (hook, may_be_saved, tries) =
            (cause.hook().name(), tries.is_some(), tries.unwrap_or(0));
        tracing::warn!(entity = %id, hook, ?reason, tries, "a hook was undone");
        match cause {
            Cause::Turn => self.scene.entity(id).next_turn = Some(self.now + FIRST_RETRY),
            // The game has had its say, and that came to nothing as well.
            Cause::Undone(ref failure) => {
                let mut outcome = Outcome::default();
                self.recover(
                    id,
                    failure,
                    failure.describe(|_| Some(())).usual_recovery(),
                    &mut outcome,
                );
                self.apply(id, &cause, outcome);
            }
            cause => {
                let failure = Box::new(Failure { cause, reason, tries, may_be_saved });
                self.scene.entity(id).inbox.push_front(Cause::Undone(failure));
            }
        }
    }

    /// Adds the recovery to what the hook `undone` wants done, so that both happen or neither.
    pub(super) fn recover(
        &self,
        id: EntityId,
        failure: &Failure,
        recovery: Recovery,
        outcome: &mut Outcome,
    ) {
        let Failure { cause, reason, tries, .. } = failure.clone();
        let waiting = self.scene.entities[&id].timers.iter().filter(|it| !it.is_the_games());
        let has_room =
            matches!(cause, Cause::Timer(_) | Cause::Enter) || waiting.count() < RETRY_LIMIT;
        match (recovery, cause) {
            (Recovery::TryAgain, cause) if has_room && cause != Cause::Leave => {
                outcome.timers.push(match reason {
                    Reason::Unavailable => Timer { at: FIRST_RETRY, cause, tries },
                    _ => {
                        let at = LONGEST_RETRY.min(FIRST_RETRY * 2_u32.pow(tries.min(16)));
                        Timer { at, cause, tries: tries.saturating_add(1) }
                    }
                });
            }
            (Recovery::TryAgain | Recovery::SendBack, Cause::Effect { from, payload }) => {
                outcome.messages.push(Message::Return(from, payload));
            }
            _ => {}
        }
    }
}
