//! The oldest of the letters that wait for one entity. The database has them all.

use std::time::Duration;

use pampa_store::LETTERS_READ;
use pampa_world::{EntityId, Letter};

#[derive(Clone, Debug, Default)]
pub(crate) struct Mailbox {
    waiting: Vec<Waiting>,
    may_have_more: bool,
}

#[derive(Clone, Debug)]
struct Waiting {
    letter: Letter,
    due: Duration,
    /// How often its hook has been undone.
    tries: u32,
}

impl Mailbox {
    /// A reading can be older than the last. A letter that it brings back is found to be handled when it is committed.
    pub fn handle_reading(&mut self, letters: &[Letter]) {
        self.may_have_more |= letters.len() >= LETTERS_READ;
        for letter in letters {
            if self.waiting.iter().all(|known| known.letter.id != letter.id) {
                self.waiting.push(Waiting {
                    letter: letter.clone(),
                    due: Duration::ZERO,
                    tries: 0,
                });
            }
        }
    }

    /// The oldest of those that are due first.
    pub fn next(&self) -> Option<(Duration, &Letter)> {
        self.waiting.iter().min_by_key(|it| it.due).map(|it| (it.due, &it.letter))
    }

    pub fn tries(&self, id: EntityId) -> u32 {
        self.waiting.iter().find(|it| it.letter.id == id).map_or(0, |it| it.tries)
    }

    pub fn put_off(&mut self, id: EntityId, due: Duration, tries: u32) {
        if let Some(waiting) = self.waiting.iter_mut().find(|it| it.letter.id == id) {
            (waiting.due, waiting.tries) = (due, tries);
        }
    }

    pub fn remove(&mut self, id: EntityId) {
        self.waiting.retain(|it| it.letter.id != id);
    }

    /// Whether the next letters should be read now.
    pub fn take_wants_more(&mut self, now: Duration) -> bool {
        self.next().is_none_or(|(due, _)| due > now) && std::mem::take(&mut self.may_have_more)
    }
}
