//! The players of one subregion, and what they are still to be told of the others.

use std::ops::Range;

use pampa_world::{Cell, EntityId};
use rustc_hash::FxHashMap;

use super::encode::{self, Field};

/// The room that the log keeps between writes.
const KEPT_CAPACITY: usize = 256;

/// They have one view, so one log of encoded changes serves them all.
#[derive(Default)]
pub(super) struct Audience {
    viewers: FxHashMap<EntityId, Viewer>,
    /// Elements of `Update`'s fields, in the order in which they happened.
    log: Vec<u8>,
    /// The stretches of the log that are of one field.
    runs: Vec<(Field, Range<u32>)>,
    /// In which turn of each interval it is written to.
    pub turn: u8,
    /// Whether it waits for its turn.
    pub queued: bool,
}

#[derive(Default)]
struct Viewer {
    /// How much of the log it has had, or came too late for.
    read: u32,
    /// The elements after that which are about its own entity.
    own: Vec<Range<u32>>,
}

impl Audience {
    /// The nine audiences of a crowded view all have different turns.
    pub fn new(centre: Cell) -> Self {
        let turn = centre.column.rem_euclid(3) * 3 + centre.row.rem_euclid(3);
        Self { turn: turn as u8, ..Self::default() }
    }

    pub fn join(&mut self, viewer: EntityId) {
        self.viewers.insert(viewer, Viewer { read: self.log.len() as u32, own: Vec::new() });
    }

    pub fn leave(&mut self, viewer: EntityId) {
        self.viewers.remove(&viewer);
    }

    pub fn viewers(&self) -> impl ExactSizeIterator<Item = EntityId> {
        self.viewers.keys().copied()
    }

    /// Adds elements for all viewers but `except`.
    pub fn append(&mut self, field: Field, elements: &[u8], except: Option<EntityId>) {
        let added = self.log.len() as u32..(self.log.len() + elements.len()) as u32;
        self.log.extend_from_slice(elements);
        match self.runs.last_mut() {
            Some((last, run)) if *last == field => run.end = added.end,
            _ => self.runs.push((field, added.clone())),
        }
        if let Some(viewer) = except.and_then(|id| self.viewers.get_mut(&id)) {
            viewer.own.push(added);
        }
    }

    /// Appends what the viewer has not had, as few `Update`s as keep it in order.
    pub fn read(&mut self, viewer: EntityId, pieces: &mut Vec<encode::Piece>, out: &mut Vec<u8>) {
        let viewer = self.viewers.get_mut(&viewer).expect("a viewer has joined");
        let from = std::mem::replace(&mut viewer.read, self.log.len() as u32);
        let mut own = viewer.own.drain(..).peekable();
        pieces.clear();
        for (field, run) in self.runs.iter().filter(|(_, run)| run.end > from) {
            let mut start = run.start.max(from);
            while let Some(cut) = own.next_if(|cut| cut.end <= run.end) {
                pieces.push((*field, start..cut.start));
                start = cut.end;
            }
            pieces.push((*field, start..run.end));
        }
        pieces.retain(|(_, piece)| !piece.is_empty());
        encode::updates(&self.log, pieces, out);
    }

    /// Every viewer has read the whole log.
    pub fn clear(&mut self) {
        if self.log.len() < self.log.capacity() / 4 {
            self.log.shrink_to(KEPT_CAPACITY);
        }
        self.log.clear();
        self.runs.clear();
        self.viewers.values_mut().for_each(|viewer| viewer.read = 0);
    }
}
