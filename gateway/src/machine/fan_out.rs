//! Turns the replica's deltas into bytes that viewers share.
//!
//! Players in one subregion have one view, and form an audience. A delta is encoded once and copied
//! to the nine or so audiences that see it, however many players they hold.

use std::{collections::hash_map::Entry, ops::Range, sync::Arc};

use pampa_feed::{Delta, Record, Replica};
use pampa_proto::client::{Changed, Event, Moved};
use pampa_world::{Direction, EntityId, Kind, Layout, SubregionId};
use prost::encoding::encode_varint;
use rustc_hash::FxHashMap;

use super::encode::{self, Field};

/// The room that an audience keeps in each field between flushes.
const KEPT_CAPACITY: usize = 128;

pub(super) struct FanOut {
    layout: Arc<Layout>,
    audiences: FxHashMap<SubregionId, Audience>,
    /// Every subregion that some audience sees.
    areas: FxHashMap<SubregionId, Area>,
    /// The audiences that have something in this flush.
    touched: Vec<SubregionId>,
    scratch: Vec<u8>,
}

#[derive(Default)]
struct Audience {
    /// For each viewer, the bytes of each field that are about its own entity.
    viewers: FxHashMap<EntityId, [Range<u32>; 6]>,
    /// The fields of this flush's `Update`.
    fields: [Vec<u8>; 6],
    touched: bool,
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
        let (audiences, areas, touched, scratch) = Default::default();
        Self { layout, audiences, areas, touched, scratch }
    }

    pub fn is_empty(&self) -> bool {
        self.audiences.is_empty() && self.areas.is_empty()
    }

    pub fn join(&mut self, viewer: EntityId, centre: SubregionId) {
        let audience = self.audiences.entry(centre).or_insert_with(|| {
            for seen in self.layout.view(centre) {
                self.areas.entry(seen).or_default().audiences.push(centre);
            }
            Audience::default()
        });
        audience.viewers.insert(viewer, Default::default());
    }

    pub fn leave(&mut self, viewer: EntityId, centre: SubregionId) {
        let audience = self.audiences.get_mut(&centre).expect("leave follows join");
        audience.viewers.remove(&viewer);
        if !audience.viewers.is_empty() {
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

    /// Adds a delta to the `Update` of each audience that saw the entity or sees it now.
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
            touched: &mut self.touched,
            scratch: &mut self.scratch,
            character: before.or(after).filter(|r| r.kind == Kind::Character).map(|r| r.id),
        };
        let kept = saw.iter().filter(|centre| see.contains(centre));
        let gained = see.iter().filter(|centre| !saw.contains(centre));
        let lost = saw.iter().filter(|centre| !see.contains(centre));

        if let Some(after) = after {
            post.send(gained.clone(), Field::Entered, |out| encode::entry(after, out));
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
            post.difference(kept, before, after);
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

    /// The viewers whose audiences have something in this flush.
    pub fn reached(&self) -> impl Iterator<Item = EntityId> {
        self.touched.iter().flat_map(|centre| self.audiences[centre].viewers.keys().copied())
    }

    /// Appends the audience's `Update`, less what it says of the viewer's own entity.
    pub fn write_update(&mut self, viewer: EntityId, centre: SubregionId, out: &mut Vec<u8>) {
        let audience = self.audiences.get_mut(&centre).expect("a viewer has joined");
        if audience.touched {
            let own = audience.viewers.get_mut(&viewer).map(std::mem::take).unwrap_or_default();
            let runs = |f: Field| (f, without(&audience.fields[f.index()], &own[f.index()]));
            encode::update(&Field::ALL.map(runs), out);
        }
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
            encode::update(&[(Field::Entered, without(&entries.bytes, own))], out);
        }
    }

    pub fn finish_flush(&mut self) {
        for centre in self.touched.drain(..) {
            let Some(audience) = self.audiences.get_mut(&centre) else { continue };
            audience.touched = false;
            for field in &mut audience.fields {
                field.clear();
                field.shrink_to(KEPT_CAPACITY);
            }
        }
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
    touched: &'a mut Vec<SubregionId>,
    scratch: &'a mut Vec<u8>,
    /// The delta's entity, if it could be some viewer's own.
    character: Option<EntityId>,
}

trait Centres<'a>: Iterator<Item = &'a SubregionId> + Clone {}
impl<'a, T: Iterator<Item = &'a SubregionId> + Clone> Centres<'a> for T {}

impl Post<'_> {
    fn difference<'a>(&mut self, to: impl Centres<'a>, before: &Record, after: &Record) {
        let Record { id: EntityId(id), tile, heading, amount, solid, ref state, .. } = *after;
        if (before.amount, before.solid, &before.state) != (amount, solid, state) {
            let changed = Changed { id, amount, solid, state: state.clone() };
            self.send(to.clone(), Field::Changed, |out| {
                encode::element(Field::Changed, &changed, out)
            });
        }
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
            if !std::mem::replace(&mut audience.touched, true) {
                self.touched.push(*centre);
            }
            let bytes = &mut audience.fields[field.index()];
            let start = bytes.len() as u32;
            bytes.extend_from_slice(self.scratch);
            if let Some(own) = self.character.and_then(|id| audience.viewers.get_mut(&id)) {
                own[field.index()] = start..bytes.len() as u32;
            }
        }
    }
}

fn without<'a>(bytes: &'a [u8], cut: &Range<u32>) -> [&'a [u8]; 2] {
    [&bytes[..cut.start as usize], &bytes[cut.end as usize..]]
}
