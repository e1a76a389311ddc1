//! The players of one subregion, and what they are still to be told of the others.

use std::ops::Range;

use pampa_world::EntityId;
use rustc_hash::FxHashMap;

use crate::encode::{self, Field};

/// The room that the log keeps between writes.
const KEPT_CAPACITY: usize = 256;

/// They have one view, so one log of encoded changes serves them all.
#[derive(Default)]
pub(super) struct ViewGroup {
    viewers: FxHashMap<EntityId, Viewer>,
    /// Elements of `Update`'s fields, in the order in which they happened.
    log: Vec<u8>,
    /// The stretches of the log that are of one field.
    runs: Vec<encode::Piece>,
    /// The last of them, by its start. Most logs have no other, and so never touch `runs`.
    open: Option<(Field, u32)>,
    /// Whether it waits for a write slot.
    pub is_booked: bool,
}

#[derive(Default)]
struct Viewer {
    /// How much of the log it has had, or came too late for.
    read: u32,
    /// The elements after that which are about its own entity.
    own: Vec<Range<u32>>,
}

impl ViewGroup {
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
        let closed = self.open.take_if(|(last, _)| *last != field);
        self.runs.extend(closed.map(|(last, start)| (last, start..added.start)));
        self.open.get_or_insert((field, added.start));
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
        let open = self.open.map(|(field, start)| (field, start..self.log.len() as u32));
        for (field, run) in self.runs.iter().chain(&open).filter(|(_, run)| run.end > from) {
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
        self.open = None;
        self.viewers.values_mut().for_each(|viewer| viewer.read = 0);
    }
}

#[cfg(test)]
mod tests {
    use pampa_proto::client::{ServerMessage, server_message::Message};
    use prost::Message as _;

    use super::*;

    #[test]
    fn a_viewer_reads_what_came_after_it_joined_but_not_its_own_steps() {
        let (mut group, [ana, bo]) = (ViewGroup::default(), [1, 2].map(EntityId));
        group.join(ana);
        group.append(Field::Steps, &[10], None);
        group.join(bo);
        group.append(Field::Steps, &[11], Some(ana));
        group.append(Field::Steps, &[12], Some(bo));
        let steps = [ana, bo].map(|viewer| {
            let mut bytes = Vec::new();
            group.read(viewer, &mut Vec::new(), &mut bytes);
            match ServerMessage::decode_length_delimited(&bytes[..]).unwrap().message {
                Some(Message::Update(update)) => update.steps,
                other => panic!("{other:?}"),
            }
        });
        assert_eq!(steps, [vec![10, 12], vec![11]]);
    }
}
