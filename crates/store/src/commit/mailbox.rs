//! The letters that wait for one recipient, and their limits.

use std::collections::BTreeMap;

use pampa_world::EntityId;

const LIMIT: usize = 1000;
/// So that one player cannot keep all other letters out.
const LIMIT_FROM_A_CHARACTER: usize = 100;

#[derive(Default)]
pub(super) struct Mailbox {
    by_sender: BTreeMap<EntityId, usize>,
    last_number: u64,
}

impl Mailbox {
    pub fn add(&mut self, sender: EntityId, letters: usize, last_number: u64) {
        *self.by_sender.entry(sender).or_default() += letters;
        self.last_number = self.last_number.max(last_number);
    }

    /// Returns the letter's number.
    pub fn post(&mut self, sender: EntityId) -> u64 {
        self.add(sender, 1, self.last_number + 1);
        self.last_number
    }

    /// How many more letters it takes. `character` is their sender, if that is one.
    pub fn room(&self, character: Option<EntityId>) -> usize {
        let room = LIMIT.saturating_sub(self.by_sender.values().sum());
        let sent = character.map(|id| self.by_sender.get(&id).copied().unwrap_or(0));
        sent.map_or(room, |sent| room.min(LIMIT_FROM_A_CHARACTER.saturating_sub(sent)))
    }
}
