//! Encodes the parts of one delta, and copies them to the logs of view groups.

use pampa_proto::client::{Changed, Moved};
use pampa_world::{Direction, EntityId, EntityInfo, SubregionId};
use prost::encoding::encode_varint;
use rustc_hash::FxHashMap;

use super::{
    schedule::Schedule,
    view_group::{Audience, ViewGroup},
};
use crate::encode::{self, Field};

/// Each method writes to the groups whose centres are `to`, for `those` of their viewers.
pub(super) struct Delivery<'a> {
    pub groups: &'a mut FxHashMap<SubregionId, ViewGroup>,
    pub schedule: &'a mut Schedule,
    pub viewers: usize,
    pub scratch: &'a mut Vec<u8>,
    /// The delta's entity and its group, if it is a viewer's own.
    pub viewer: Option<(EntityId, SubregionId)>,
}

impl Delivery<'_> {
    pub fn change<'a>(
        &mut self,
        to: impl Iterator<Item = &'a SubregionId>,
        those: &Audience,
        before: &EntityInfo,
        after: &EntityInfo,
    ) {
        let facts = |it: &EntityInfo| {
            (it.amount, it.solid, it.step_ms, !it.seen_by.is_empty(), it.expires_ms)
        };
        if facts(before) != facts(after) || before.state != after.state {
            let (amount, solid, step_ms, hidden, expires_ms) = facts(after);
            let (id, state) = (after.id.0, after.state.clone());
            let changed = Changed { id, amount, solid, state, step_ms, hidden, expires_ms };
            self.send(to, those, Field::Changed, |out| {
                encode::element(Field::Changed, &changed, out)
            });
        }
    }

    pub fn motion<'a>(
        &mut self,
        to: impl Iterator<Item = &'a SubregionId>,
        those: &Audience,
        before: &EntityInfo,
        after: &EntityInfo,
    ) {
        let EntityInfo { id: EntityId(id), tile, heading, .. } = *after;
        if before.tile.toward(heading) == tile {
            self.step(to, those, after.id, heading);
        } else if (before.tile, before.heading) != (tile, heading) {
            let moved = Moved { id, x: tile.x, y: tile.y, heading: heading.into() };
            self.send(to, those, Field::Moved, |out| encode::element(Field::Moved, &moved, out));
        }
    }

    pub fn step<'a>(
        &mut self,
        to: impl Iterator<Item = &'a SubregionId>,
        those: &Audience,
        id: EntityId,
        direction: Direction,
    ) {
        self.send(to, those, Field::Steps, |out| encode_varint(id.0 * 4 + direction as u64, out));
    }

    /// Encodes at most once, and only if there is a group.
    pub fn send<'a>(
        &mut self,
        to: impl Iterator<Item = &'a SubregionId>,
        those: &Audience,
        field: Field,
        encode: impl Fn(&mut Vec<u8>),
    ) {
        self.scratch.clear();
        for centre in to {
            if self.scratch.is_empty() {
                encode(self.scratch);
            }
            let group = self.groups.get_mut(centre).expect("areas list only live groups");
            group.book(*centre, self.schedule, self.viewers);
            let except = self.viewer.filter(|(_, at)| at == centre).map(|(id, _)| id);
            group.append(field, self.scratch, those, except);
        }
    }
}
