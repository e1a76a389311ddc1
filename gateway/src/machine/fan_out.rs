//! Follows the feed, and encodes its changes as bytes that viewers share.
//!
//! Players in one subregion have one view, and form a view group. A delta is encoded once and copied
//! to the nine or so groups that see it, however many players they hold. A group with something to
//! read books a write slot. What is about a hidden entity is in the log too, marked with its audience.

use std::{collections::hash_map::Entry, mem, sync::Arc, time::Duration};

use pampa_feed::{BusRequest, Delta, PassingEvent, Replica, Subject};
use pampa_proto::client::{Event, Update, View, server_message::Message};
use pampa_world::{Cell, EntityId, EntityInfo, Layout, SubregionId, Tags};
use prost::encoding::encode_varint;
use rustc_hash::FxHashMap;

use super::{
    delivery::Delivery,
    entries::Entries,
    schedule::Schedule,
    view_group::{Audience, ViewGroup},
};
use crate::encode::{self, Field, Piece};

pub(super) struct FanOut {
    pub layout: Arc<Layout>,
    pub replica: Replica,
    /// By the subregion at the centre of their view.
    groups: FxHashMap<SubregionId, ViewGroup>,
    /// In all groups together.
    viewers: usize,
    /// Every subregion that some group sees.
    areas: FxHashMap<SubregionId, Area>,
    /// The groups that this flush writes to.
    due: Vec<SubregionId>,
    hears_everyone: bool,
    scratch: Vec<u8>,
    pieces: Vec<Piece>,
}

#[derive(Default)]
struct Area {
    groups: Vec<SubregionId>,
    /// Made for the first newcomer, and kept until something in the subregion changes.
    entries: Option<Entries>,
}

/// What a client is sent: the nine subregions round `centre`, as one sees them who holds `sight`.
#[derive(Clone, PartialEq)]
pub(super) struct Outlook {
    pub centre: SubregionId,
    pub sight: Tags,
}

impl FanOut {
    pub fn new(layout: Arc<Layout>) -> Self {
        let (groups, viewers, areas, due, hears_everyone, scratch, pieces) = Default::default();
        let replica = Replica::new(layout.clone());
        Self { layout, replica, groups, viewers, areas, due, hears_everyone, scratch, pieces }
    }

    pub fn is_empty(&self) -> bool {
        self.groups.is_empty() && self.viewers == 0 && self.areas.is_empty() && !self.hears_everyone
    }

    /// Has the replica follow the view round `to`, in place of the one round `from`.
    pub fn follow(&mut self, now: Duration, from: Option<SubregionId>, to: Option<SubregionId>) {
        let view = |centre: Option<_>| centre.into_iter().flat_map(|at| self.layout.view(at));
        view(to).for_each(|seen| self.replica.watch(now, seen));
        view(from).for_each(|seen| self.replica.unwatch(now, seen));
    }

    /// The world has grown, so views at its old edge hold more. `followed` has a centre for each `follow`.
    pub fn set_layout(
        &mut self,
        now: Duration,
        layout: Arc<Layout>,
        followed: impl Iterator<Item = SubregionId>,
    ) {
        let old = mem::replace(&mut self.layout, layout.clone());
        self.replica.set_layout(layout.clone());
        let gained = |centre| {
            let had = Vec::from_iter(old.view(centre));
            layout.view(centre).filter(move |seen| !had.contains(seen))
        };
        followed.flat_map(gained).for_each(|seen| self.replica.watch(now, seen));
        for &centre in self.groups.keys() {
            gained(centre).for_each(|seen| self.areas.entry(seen).or_default().groups.push(centre));
        }
    }

    /// Whether the replica has the snapshots of the whole view round `centre`.
    pub fn has_loaded(&self, centre: SubregionId) -> bool {
        self.layout.view(centre).all(|seen| self.replica.is_synced(seen))
    }

    pub fn poll_bus(&mut self, has_players: bool) -> Option<BusRequest> {
        match (mem::replace(&mut self.hears_everyone, has_players), has_players) {
            (false, true) => Some(BusRequest::Subscribe(Subject::Everyone)),
            (true, false) => Some(BusRequest::Unsubscribe(Subject::Everyone)),
            _ => self.replica.poll_request(),
        }
    }

    /// Moves a viewer to the group of `to`, and appends the new view and all that it gains or loses by that.
    pub fn change_view(
        &mut self,
        viewer: EntityId,
        from: Option<&Outlook>,
        to: &Outlook,
        out: &mut Vec<u8>,
    ) {
        let left = from.map(|from| from.centre);
        if left == Some(to.centre) {
            return self.write_entries(viewer, from, to, out);
        }
        let Cell { plane, column, row } = self.layout.subregion_cell(to.centre);
        let instance = |plane| if self.layout.source_plane(plane) == plane { 0 } else { plane };
        let reset = left
            .is_none_or(|left| instance(self.layout.subregion_cell(left).plane) != instance(plane));
        let view = View {
            plane: self.layout.source_plane(plane),
            column,
            row,
            reset,
            instance: instance(plane),
        };
        encode::frame(Message::View(view), out);
        // Joining first keeps the cached entries of the subregions that both views hold.
        self.join(viewer, to.centre);
        self.write_entries(viewer, from, to, out);
        left.inspect(|&left| self.leave(viewer, left));
    }

    fn join(&mut self, viewer: EntityId, centre: SubregionId) {
        let group = self.groups.entry(centre).or_insert_with(|| {
            for seen in self.layout.view(centre) {
                self.areas.entry(seen).or_default().groups.push(centre);
            }
            ViewGroup::default()
        });
        group.join(viewer);
        self.viewers += 1;
    }

    pub fn leave(&mut self, viewer: EntityId, centre: SubregionId) {
        let group = self.groups.get_mut(&centre).expect("leave follows join");
        group.leave(viewer);
        self.viewers -= 1;
        if group.viewers().len() > 0 {
            return;
        }
        self.groups.remove(&centre);
        for seen in self.layout.view(centre) {
            if let Entry::Occupied(mut area) = self.areas.entry(seen) {
                area.get_mut().groups.retain(|&other| other != centre);
                if area.get().groups.is_empty() {
                    area.remove();
                }
            }
        }
    }

    /// Adds a delta to the log of each group that saw the entity or sees it now.
    ///
    /// `own_group` is the entity's group, if it is a viewer. It is not told of itself.
    pub fn distribute(
        &mut self,
        delta: &Delta,
        own_group: Option<SubregionId>,
        schedule: &mut Schedule,
    ) {
        let (before, after) = (delta.before.as_ref(), delta.after.as_ref());
        if before != after {
            for (place, _) in before.into_iter().chain(after) {
                self.areas.entry(*place).and_modify(|area| area.entries = None);
            }
        }
        let seeing = |shown: Option<&(SubregionId, EntityInfo)>| {
            let area = shown.and_then(|(place, _)| self.areas.get(place));
            area.map_or(&[][..], |area| &area.groups)
        };
        let (saw, see) = (seeing(before), seeing(after));
        let (before, after) = (before.map(|shown| &shown.1), after.map(|shown| &shown.1));
        let mut delivery = Delivery {
            groups: &mut self.groups,
            schedule,
            viewers: self.viewers,
            scratch: &mut self.scratch,
            viewer: own_group.map(|centre| (delta.id, centre)),
        };
        let kept = saw.iter().filter(|centre| see.contains(centre));
        let gained = see.iter().filter(|centre| !saw.contains(centre));
        let lost = saw.iter().filter(|centre| !see.contains(centre));

        let none = Tags::default();
        let [then, now] = [before, after].map(|info| info.map_or(&none, |info| &info.seen_by));
        // Within a group that keeps it in view, some gain or lose sight of an entity whose tags change.
        let changing = |tags: &Tags| {
            kept.clone().take(if tags.is_empty() || then == now { 0 } else { usize::MAX })
        };
        let (gaining, losing) = (changing(then), changing(now));
        let those = |first: &Tags, second: &Tags, misses: &Tags| Audience {
            sees: [first.clone(), second.clone()],
            misses: misses.clone(),
        };
        let both = those(then, now, &none);

        if let Some(after) = after {
            let entry = |out: &mut _| encode::entry(after, out);
            delivery.send(gained.clone(), &those(now, &none, &none), Field::Entered, entry);
            delivery.send(gaining.clone(), &those(now, &none, then), Field::Entered, entry);
        }
        if let Some((before, after)) = before.zip(after) {
            delivery.change(kept.clone(), &both, before, after);
        }
        for PassingEvent { at, seen_by, payload } in &delta.events {
            let there = self.areas.get(at).map_or(&[][..], |area| &area.groups);
            let event = Event { entity: delta.id.0, payload: payload.clone() };
            let event = |out: &mut _| encode::element(Field::Events, &event, out);
            let mut tell = |groups: &mut dyn Iterator<Item = &SubregionId>, sees, misses| {
                let hearing = groups.filter(|centre| there.contains(centre));
                delivery.send(hearing, &those(seen_by, sees, misses), Field::Events, event);
            };
            tell(&mut saw.iter(), then, &none);
            tell(&mut gained.clone(), now, &none);
            tell(&mut gaining.clone(), now, then);
        }
        let Some(before) = before else { return };
        if let Some(after) = after {
            delivery.motion(kept, &both, before, after);
        }
        // A client drops an entity that steps out of its view. Any other way out hides where to.
        let to = after.filter(|_| then == now).map(|after| after.tile).or(delta.left_for);
        let step = to.and_then(|to| Some((before.tile.direction_to(to)?, to)));
        let steps_out = |centre: &&SubregionId| {
            step.is_some_and(|(_, to)| {
                let cell = self.layout.geometry().subregion_cell(to);
                !self.layout.subregion_cell(**centre).touches(cell)
            })
        };
        let (seeing, exit) =
            (those(then, &none, &none), |out: &mut _| encode_varint(delta.id.0, out));
        if let Some((direction, _)) = step {
            delivery.step(lost.clone().filter(steps_out), &seeing, delta.id, direction);
        }
        let exits = lost.filter(|centre| !steps_out(centre));
        delivery.send(exits, &seeing, Field::Exited, exit);
        delivery.send(losing, &those(then, &none, now), Field::Exited, exit);
    }

    /// Books a write slot for a group, though its log may be empty.
    pub fn book(&mut self, centre: SubregionId, schedule: &mut Schedule) {
        let group = self.groups.get_mut(&centre).expect("a viewer has joined");
        group.book(centre, schedule, self.viewers);
    }

    /// Gives `reach` the viewers of the groups whose slots have come. All of them are to be written
    /// to before [`finish_flush`](Self::finish_flush).
    pub fn begin_flush(
        &mut self,
        now: Duration,
        schedule: &mut Schedule,
        mut reach: impl FnMut(EntityId),
    ) {
        schedule.take_due(now, &mut self.due);
        for centre in &self.due {
            let Some(group) = self.groups.get_mut(centre) else { continue };
            group.is_booked = false;
            group.viewers().for_each(&mut reach);
        }
    }

    /// Appends what the viewer has not had of its group's log.
    pub fn write_updates(&mut self, viewer: EntityId, outlook: &Outlook, out: &mut Vec<u8>) {
        let group = self.groups.get_mut(&outlook.centre).expect("a viewer has joined");
        group.read(viewer, &outlook.sight, &mut self.pieces, out);
    }

    /// Appends an entry for all that `to` holds and `from` does not, and an exit for what is in the
    /// view of both but hidden from `to`.
    fn write_entries(
        &mut self,
        viewer: EntityId,
        from: Option<&Outlook>,
        to: &Outlook,
        out: &mut Vec<u8>,
    ) {
        let (mut exited, from) =
            (Vec::new(), from.map(|it| (self.layout.subregion_cell(it.centre), &it.sight)));
        for seen in self.layout.view(to.centre) {
            let old_sight = from
                .filter(|(cell, _)| cell.touches(self.layout.subregion_cell(seen)))
                .map(|it| it.1);
            if old_sight == Some(&to.sight) {
                continue;
            }
            let area = self.areas.get_mut(&seen).expect("the viewer has joined `to`");
            let entries = area.entries.get_or_insert_with(|| Entries::of(&self.replica, seen));
            entries.compare(viewer, old_sight, &to.sight, &mut self.pieces, &mut exited);
            encode::updates(entries.bytes(), &self.pieces, out);
        }
        if !exited.is_empty() {
            encode::frame(Message::Update(Update { exited, ..Update::default() }), out);
        }
    }

    pub fn finish_flush(&mut self) {
        for centre in self.due.drain(..) {
            self.groups.entry(centre).and_modify(ViewGroup::clear);
        }
    }
}
