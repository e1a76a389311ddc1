//! The players of one subregion, and what they are still to be told of the others.

use std::ops::Range;

use pampa_world::{EntityId, SubregionId, Tags};
use rustc_hash::FxHashMap;

use super::schedule::Schedule;
use crate::encode::{self, Field};

/// The room that the log keeps between writes.
const KEPT_CAPACITY: usize = 256;

/// They have one view, so one log of encoded changes serves them all.
#[derive(Default)]
pub(super) struct ViewGroup {
    viewers: FxHashMap<EntityId, Viewer>,
    /// Elements of `Update`'s fields, in the order in which they happened.
    log: Vec<u8>,
    /// The stretches of the log that are of one field, and for one audience.
    runs: Vec<(encode::Piece, Audience)>,
    /// The last of them, by its start. Most logs have no other, and so never touch `runs`.
    open: Option<(Field, u32, Audience)>,
    /// Whether it waits for a write slot.
    pub is_booked: bool,
}

/// Which of a group's viewers some elements are for. By default, all.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Audience {
    /// They see what has each of these sets of tags.
    pub sees: [Tags; 2],
    /// They do not see what has these, unless there are none.
    pub misses: Tags,
}

impl Audience {
    fn holds(&self, sight: &Tags) -> bool {
        self.sees.iter().all(|tags| sight.sees(tags))
            && (self.misses.is_empty() || !sight.sees(&self.misses))
    }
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

    /// Books a write slot, unless it waits for one. `all_viewers` are those of all groups.
    pub fn book(&mut self, centre: SubregionId, schedule: &mut Schedule, all_viewers: usize) {
        if !std::mem::replace(&mut self.is_booked, true) {
            schedule.book(centre, self.viewers.len(), all_viewers);
        }
    }

    /// Adds elements for the viewers of `audience`, but not for `except`.
    pub fn append(
        &mut self,
        field: Field,
        elements: &[u8],
        audience: &Audience,
        except: Option<EntityId>,
    ) {
        let added = self.log.len() as u32..(self.log.len() + elements.len()) as u32;
        self.log.extend_from_slice(elements);
        if self.open.as_ref().is_none_or(|(last, _, those)| *last != field || those != audience) {
            let closed = self.open.replace((field, added.start, audience.clone()));
            self.runs
                .extend(closed.map(|(last, start, those)| ((last, start..added.start), those)));
        }
        if let Some(viewer) = except.and_then(|id| self.viewers.get_mut(&id)) {
            viewer.own.push(added);
        }
    }

    /// Appends what the viewer has not had, as few `Update`s as keep it in order.
    ///
    /// `sight` is the viewer's, which may change only when it has read the whole log.
    pub fn read(
        &mut self,
        viewer: EntityId,
        sight: &Tags,
        pieces: &mut Vec<encode::Piece>,
        out: &mut Vec<u8>,
    ) {
        let viewer = self.viewers.get_mut(&viewer).expect("a viewer has joined");
        let from = std::mem::replace(&mut viewer.read, self.log.len() as u32);
        let mut own = viewer.own.drain(..).peekable();
        pieces.clear();
        let open = self
            .open
            .as_ref()
            .map(|(field, start, those)| (*field, *start..self.log.len() as u32, those));
        let closed = self.runs.iter().map(|((field, run), those)| (*field, run.clone(), those));
        for (field, run, those) in closed.chain(open).filter(|(_, run, _)| run.end > from) {
            let (mut start, before) = (run.start.max(from), pieces.len());
            while let Some(cut) = own.next_if(|cut| cut.end <= run.end) {
                pieces.push((field, start..cut.start));
                start = cut.end;
            }
            pieces.push((field, start..run.end));
            if !those.holds(sight) {
                pieces.truncate(before);
            }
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
        group.append(Field::Steps, &[10], &Audience::default(), None);
        group.join(bo);
        group.append(Field::Steps, &[11], &Audience::default(), Some(ana));
        group.append(Field::Steps, &[12], &Audience::default(), Some(bo));
        let steps = [ana, bo].map(|viewer| {
            let mut bytes = Vec::new();
            group.read(viewer, &Tags::default(), &mut Vec::new(), &mut bytes);
            match ServerMessage::decode_length_delimited(&bytes[..]).unwrap().message {
                Some(Message::Update(update)) => update.steps,
                other => panic!("{other:?}"),
            }
        });
        assert_eq!(steps, [vec![10, 12], vec![11]]);
    }
}
