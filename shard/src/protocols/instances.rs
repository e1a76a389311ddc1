//! Takes in the instances that are opened on this shard's regions, and closes those that stay empty.

use std::time::Duration;

use pampa_store::{Lane, Operation, Receipt, Verdict};
use pampa_world::{EntityId, Instance, Kind};

use super::handoffs::Handoffs;
use crate::{
    context::{Context, Waiter},
    deadlines::Deadlines,
    entity::{Doing, Entity, Teleport},
    journal::Entry,
    play::presence,
    state::Phase,
};

/// When an instance that could not close is looked at again.
const RETRY: Duration = Duration::from_secs(1);
/// How long a plane counts as closed without asking the database again.
const CLOSED_FOR: Duration = Duration::from_secs(1);

/// Both are by plane.
#[derive(Debug, Default)]
pub(crate) struct Instances {
    closing: Deadlines<u32>,
    forgetting: Deadlines<u32>,
}

impl Instances {
    /// An instance that the shard does not have was opened after its anchor was loaded. So no other
    /// shard has ever had its entities.
    pub fn handle_receipt(&mut self, cx: &mut Context, receipt: &Receipt) {
        for (&plane, instance) in &receipt.instances {
            match *instance {
                _ if cx.state.open_instance(plane).is_some() => {}
                Some(instance) => {
                    cx.state.add_instance(instance);
                    let inside =
                        receipt.entities.values().filter(|it| it.row.position.tile.plane == plane);
                    inside.for_each(|stored| presence::admit_stored(cx, stored, receipt));
                }
                None => {
                    cx.closed.insert(plane);
                    self.forgetting.set(plane, Some(cx.now() + CLOSED_FOR));
                }
            }
        }
    }

    pub fn read(&mut self, cx: &Context, entry: &Entry) {
        if let Entry::InstanceAdded(Instance { plane, .. }) | Entry::InstanceEmptied(plane) = *entry
        {
            let empty_for = cx.state.open_instance(plane).map(|open| open.instance.empty_for);
            self.closing.set(plane, empty_for.map(|time| cx.now() + time));
        }
    }

    pub fn handle_timeout(&mut self, cx: &mut Context, handoffs: &Handoffs) {
        while let Some(plane) = self.forgetting.pop_due(cx.now()) {
            cx.closed.remove(&plane);
        }
        while let Some(plane) = self.closing.pop_due(cx.now()) {
            let empty =
                cx.state.open_instance(plane).filter(|it| it.characters == 0 && !it.is_closing);
            if let Some(instance) = empty.map(|open| open.instance)
                && !try_close(cx, handoffs, instance)
            {
                self.closing.set(plane, Some(cx.now() + RETRY));
            }
        }
    }

    pub fn handle_closed(
        &mut self,
        cx: &mut Context,
        plane: u32,
        members: &[EntityId],
        verdict: Verdict,
    ) {
        let members = Vec::from_iter(members.iter().filter(|&&id| cx.state.get(id).is_some()));
        if verdict == Verdict::Done {
            members.into_iter().for_each(|&id| presence::despawn(cx, id, false));
            return cx.state.remove_instance(plane);
        }
        // A character has logged in there meanwhile.
        for &id in members {
            cx.state.work(id).doing = Doing::Nothing;
            cx.scheduler.wake(id);
        }
        cx.state.set_closing(plane, false);
        self.read(cx, &Entry::InstanceEmptied(plane));
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.closing.next_due()
    }
}

/// Freezes the instance and has it deleted, unless something is still on its way in or out.
fn try_close(cx: &mut Context, handoffs: &Handoffs, instance: Instance) -> bool {
    let Instance { plane, anchor, exit, .. } = instance;
    if cx.state.phase(anchor) != Some(Phase::Serving) || !cx.can_commit(Lane::State) {
        return false;
    }
    let is_inside = |it: &Entity| it.info.tile.plane == plane;
    let members = cx.state.select(is_inside);
    let mut is_ready = !handoffs.arriving().any(is_inside);
    for &id in &members {
        let entity = cx.state.entity(id);
        assert!(entity.info.kind != Kind::Character, "a character is in an empty instance");
        let (is_busy, is_visitor) =
            (entity.work.doing != Doing::Nothing, entity.home.plane != plane);
        is_ready &= !is_busy && !is_visitor;
        if is_visitor && !is_busy && entity.is_present {
            cx.state.change_work(id).teleport.get_or_insert(Teleport { to: exit, is_forced: true });
            cx.scheduler.wake(id);
        }
    }
    // The row of one that has walked out would be deleted, until it has been saved again.
    let layout = &cx.state.world().layout;
    let is_left_behind =
        |it: &Entity| !is_inside(it) && layout.subregion_cell(it.work.saved_in).plane == plane;
    if !is_ready || cx.state.entities().any(is_left_behind) {
        return false;
    }
    members.iter().for_each(|&id| cx.state.work(id).doing = Doing::Committing);
    cx.state.set_closing(plane, true);
    cx.commits.push(
        Operation::Close { instance, members: members.clone() },
        Waiter::Close(plane, members),
    );
    true
}
