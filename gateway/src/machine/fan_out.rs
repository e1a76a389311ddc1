//! Turns the replica's deltas into bytes that viewers share.
//!
//! Players in one subregion have one view, and form an audience. A delta is encoded once and copied
//! to the nine or so audiences that see it, however many players they hold. Each audience is written to in
//! the turn it books, so the writes are spread over the interval and each carries the latest news.

use std::{collections::hash_map::Entry, mem, ops::Range, sync::Arc};

use pampa_feed::{Delta, Record, Replica};
use pampa_proto::client::{Changed, Event, Moved};
use pampa_world::{Direction, EntityId, Kind, Layout, SubregionId};
use prost::encoding::encode_varint;
use rustc_hash::FxHashMap;

use super::{
    audience::Audience,
    encode::{self, Field, Piece},
    turns::Turns,
};

pub(super) struct FanOut {
    layout: Arc<Layout>,
    audiences: FxHashMap<SubregionId, Audience>,
    /// Each viewer's audience.
    centres: FxHashMap<EntityId, SubregionId>,
    /// Every subregion that some audience sees.
    areas: FxHashMap<SubregionId, Area>,
    queue: Turns,
    /// Those whose turn it is in this flush.
    served: Vec<SubregionId>,
    scratch: Vec<u8>,
    pieces: Vec<Piece>,
}

#[derive(Default)]
struct Area {
    audiences: Vec<SubregionId>,
    /// Made for the first newcomer, and kept until something in the subregion changes.
    entries: Option<Entries>,
}

#[derive(Default)]
struct Entries {
    bytes: Vec<u8>,
    characters: FxHashMap<EntityId, Range<u32>>,
}

impl FanOut {
    pub fn new(layout: Arc<Layout>) -> Self {
        let (audiences, centres, areas, queue, served, scratch, pieces) = Default::default();
        Self { layout, audiences, centres, areas, queue, served, scratch, pieces }
    }

    pub fn is_empty(&self) -> bool {
        self.audiences.is_empty()
            && self.centres.is_empty()
            && self.areas.is_empty()
            && !self.has_queued()
    }

    pub fn join(&mut self, viewer: EntityId, centre: SubregionId) {
        let audience = self.audiences.entry(centre).or_insert_with(|| {
            for seen in self.layout.view(centre) {
                self.areas.entry(seen).or_default().audiences.push(centre);
            }
            Audience::default()
        });
        audience.join(viewer);
        self.centres.insert(viewer, centre);
        self.queue.viewers = self.centres.len();
    }

    pub fn leave(&mut self, viewer: EntityId, centre: SubregionId) {
        let audience = self.audiences.get_mut(&centre).expect("leave follows join");
        audience.leave(viewer);
        // One who changes audience joins the new one first.
        if self.centres.get(&viewer) == Some(&centre) {
            self.centres.remove(&viewer);
            self.queue.viewers = self.centres.len();
        }
        if audience.viewers().len() > 0 {
            return;
        }
        self.audiences.remove(&centre);
        for seen in self.layout.view(centre) {
            if let Entry::Occupied(mut area) = self.areas.entry(seen) {
                area.get_mut().audiences.retain(|&other| other != centre);
                if area.get().audiences.is_empty() {
                    area.remove();
                }
            }
        }
    }

    /// Adds a delta to the log of each audience that saw the entity or sees it now.
    pub fn distribute(&mut self, delta: &Delta) {
        let (before, after) = (delta.before.as_ref(), delta.after.as_ref());
        if before != after {
            for (place, _) in before.into_iter().chain(after) {
                self.areas.entry(*place).and_modify(|area| area.entries = None);
            }
        }
        let seeing = |shown: Option<&(SubregionId, Record)>| {
            let area = shown.and_then(|(place, _)| self.areas.get(place));
            area.map_or(&[][..], |area| &area.audiences)
        };
        let (saw, see) = (seeing(before), seeing(after));
        let (before, after) = (before.map(|shown| &shown.1), after.map(|shown| &shown.1));
        let mut post = Post {
            audiences: &mut self.audiences,
            queue: &mut self.queue,
            scratch: &mut self.scratch,
            viewer: self.centres.get(&delta.id).map(|&centre| (delta.id, centre)),
        };
        let kept = saw.iter().filter(|centre| see.contains(centre));
        let gained = see.iter().filter(|centre| !saw.contains(centre));
        let lost = saw.iter().filter(|centre| !see.contains(centre));

        if let Some(after) = after {
            post.send(gained.clone(), Field::Entered, |out| encode::entry(after, out));
        }
        if let Some((before, after)) = before.zip(after) {
            post.change(kept.clone(), before, after);
        }
        if !delta.events.is_empty() {
            post.send(saw.iter().chain(gained), Field::Events, |out| {
                for payload in delta.events.iter().cloned() {
                    encode::element(Field::Events, &Event { entity: delta.id.0, payload }, out);
                }
            });
        }
        let Some(before) = before else { return };
        if let Some(after) = after {
            post.motion(kept, before, after);
        }
        // A client drops an entity that steps out of its view. Any other way out hides where to.
        let to = after.map(|after| after.tile).or(delta.left_for);
        let step = to.and_then(|to| Some((before.tile.direction_to(to)?, to)));
        let steps_out = |centre: &&SubregionId| {
            step.is_some_and(|(_, to)| {
                let cell = self.layout.geometry().subregion_cell(to);
                !self.layout.subregion_cell(**centre).touches(cell)
            })
        };
        if let Some((direction, _)) = step {
            post.step(lost.clone().filter(steps_out), delta.id, direction);
        }
        let exits = lost.filter(|centre| !steps_out(centre));
        post.send(exits, Field::Exited, |out| encode_varint(delta.id.0, out));
    }

    /// Gives an audience a turn, though its log may be empty.
    pub fn enqueue(&mut self, centre: SubregionId) {
        let audience = self.audiences.get_mut(&centre).expect("a viewer has joined");
        enqueue(&mut self.queue, centre, audience);
    }

    pub fn has_queued(&self) -> bool {
        !self.queue.is_empty()
    }

    /// Gives `reach` the viewers of the audiences that wait for the next `turns`. All of them are to
    /// be written to before [`finish_flush`](Self::finish_flush).
    pub fn serve(&mut self, turns: u32, mut reach: impl FnMut(EntityId)) {
        self.queue.take(turns, &mut self.served);
        for centre in &self.served {
            let Some(audience) = self.audiences.get_mut(centre) else { continue };
            audience.queued = false;
            audience.viewers().for_each(&mut reach);
        }
    }

    /// Appends what the viewer has not had of its audience's log.
    pub fn write_updates(&mut self, viewer: EntityId, centre: SubregionId, out: &mut Vec<u8>) {
        let audience = self.audiences.get_mut(&centre).expect("a viewer has joined");
        audience.read(viewer, &mut self.pieces, out);
    }

    /// Appends an entry for all that the view of `to` holds and that of `from` does not.
    pub fn write_entries(
        &mut self,
        viewer: EntityId,
        from: Option<SubregionId>,
        to: SubregionId,
        replica: &Replica,
        out: &mut Vec<u8>,
    ) {
        let from = from.map(|from| self.layout.subregion_cell(from));
        for seen in self.layout.view(to) {
            if from.is_some_and(|from| from.touches(self.layout.subregion_cell(seen))) {
                continue;
            }
            let area = self.areas.get_mut(&seen).expect("the viewer has joined `to`");
            let entries = area.entries.get_or_insert_with(|| Entries::of(replica.shown_in(seen)));
            let own = entries.characters.get(&viewer).unwrap_or(&(0..0));
            let others = [0..own.start, own.end..entries.bytes.len() as u32];
            self.pieces.clear();
            self.pieces.extend(
                others.into_iter().filter(|it| !it.is_empty()).map(|it| (Field::Entered, it)),
            );
            encode::updates(&entries.bytes, &self.pieces, out);
        }
    }

    pub fn finish_flush(&mut self) {
        for centre in self.served.drain(..) {
            self.audiences.entry(centre).and_modify(Audience::clear);
        }
    }
}

fn enqueue(queue: &mut Turns, at: SubregionId, audience: &mut Audience) {
    if !mem::replace(&mut audience.queued, true) {
        queue.book(at, audience.viewers().len());
    }
}

impl Entries {
    fn of<'a>(records: impl Iterator<Item = &'a Record>) -> Self {
        let mut entries = Self::default();
        for record in records {
            let start = entries.bytes.len() as u32;
            encode::entry(record, &mut entries.bytes);
            if record.kind == Kind::Character {
                entries.characters.insert(record.id, start..entries.bytes.len() as u32);
            }
        }
        entries
    }
}

/// Delivers the pieces of one delta.
struct Post<'a> {
    audiences: &'a mut FxHashMap<SubregionId, Audience>,
    queue: &'a mut Turns,
    scratch: &'a mut Vec<u8>,
    /// The delta's entity and its audience, if it is a viewer's own.
    viewer: Option<(EntityId, SubregionId)>,
}

trait Centres<'a>: Iterator<Item = &'a SubregionId> + Clone {}
impl<'a, T: Iterator<Item = &'a SubregionId> + Clone> Centres<'a> for T {}

impl Post<'_> {
    fn change<'a>(&mut self, to: impl Centres<'a>, before: &Record, after: &Record) {
        let Record { id: EntityId(id), amount, solid, ref state, .. } = *after;
        if (before.amount, before.solid, &before.state) != (amount, solid, state) {
            let changed = Changed { id, amount, solid, state: state.clone() };
            self.send(to, Field::Changed, |out| encode::element(Field::Changed, &changed, out));
        }
    }

    fn motion<'a>(&mut self, to: impl Centres<'a>, before: &Record, after: &Record) {
        let Record { id: EntityId(id), tile, heading, .. } = *after;
        if before.tile.toward(heading) == tile {
            self.step(to, after.id, heading);
        } else if (before.tile, before.heading) != (tile, heading) {
            let moved = Moved { id, x: tile.x, y: tile.y, heading: heading.into() };
            self.send(to, Field::Moved, |out| encode::element(Field::Moved, &moved, out));
        }
    }

    fn step<'a>(&mut self, to: impl Centres<'a>, id: EntityId, direction: Direction) {
        self.send(to, Field::Steps, |out| encode_varint(id.0 * 4 + direction as u64, out));
    }

    /// Encodes at most once, and only if there is an audience.
    fn send<'a>(&mut self, to: impl Centres<'a>, field: Field, encode: impl Fn(&mut Vec<u8>)) {
        self.scratch.clear();
        for centre in to {
            if self.scratch.is_empty() {
                encode(self.scratch);
            }
            let audience = self.audiences.get_mut(centre).expect("areas list only live audiences");
            enqueue(self.queue, *centre, audience);
            let except = self.viewer.filter(|(_, at)| at == centre).map(|(id, _)| id);
            audience.append(field, self.scratch, except);
        }
    }
}
