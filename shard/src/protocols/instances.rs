//! Takes in the instances that are opened on this shard's regions, and closes those that stay empty.

use std::{collections::BTreeMap, time::Duration};

use pampa_store::{Lane, Operation, Receipt, Verdict};
use pampa_world::{EntityId, Instance, Kind};

use super::handoffs::Handoffs;
use crate::{
    context::{Context, Waiter},
    deadlines::Deadlines,
    entity::{Doing, Teleport},
    journal::Entry,
    play::presence,
    state::Phase,
};

/// When an instance that could not close is looked at again.
const RETRY: Duration = Duration::from_secs(1);
/// How long a plane counts as closed without asking the database again.
const CLOSED_FOR: Duration = Duration::from_secs(1);
/// Closing looks at all of the shard's entities. So it is done for many at once, with pauses.
const AT_ONCE: usize = 32;
const PAUSE: Duration = Duration::from_millis(100);

/// The deadlines are by plane.
#[derive(Debug, Default)]
pub(crate) struct Instances {
    closing: Deadlines<u32>,
    forgetting: Deadlines<u32>,
    paused_until: Duration,
}

/// What an instance holds.
#[derive(Default)]
struct Contents {
    members: Vec<EntityId>,
    /// Something is on its way in, or has left and not been saved since.
    has_traffic: bool,
}

impl Instances {
    /// An instance that the shard does not have was opened after its anchor was loaded. So no other
    /// shard has ever had its entities.
    pub fn handle_receipt(&mut self, cx: &mut Context, receipt: &Receipt) {
        for (&plane, instance) in &receipt.instances {
            match *instance {
                _ if cx.state.regions().open_instance(plane).is_some() => {}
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
            let empty_for =
                cx.state.regions().open_instance(plane).map(|open| open.instance.empty_for);
            self.closing.set(plane, empty_for.map(|time| cx.now() + time));
        }
    }

    pub fn handle_timeout(&mut self, cx: &mut Context, handoffs: &Handoffs) {
        while let Some(plane) = self.forgetting.pop_due(cx.now()) {
            cx.closed.remove(&plane);
        }
        if self.next_due().is_none_or(|due| cx.now() < due) {
            return;
        }
        self.paused_until = cx.now() + PAUSE;
        let due = std::iter::from_fn(|| self.closing.pop_due(cx.now()));
        let empty = due
            .filter_map(|plane| cx.state.regions().open_instance(plane))
            .filter(|it| it.characters == 0 && !it.is_closing);
        let empty = Vec::from_iter(empty.take(AT_ONCE).map(|open| open.instance));
        for (instance, contents) in survey(cx, handoffs, &empty) {
            if !try_close(cx, instance, contents) {
                self.closing.set(instance.plane, Some(cx.now() + RETRY));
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
        cx.state.regions_mut().set_closing(plane, false);
        self.read(cx, &Entry::InstanceEmptied(plane));
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.closing.next_due().map(|due| due.max(self.paused_until))
    }
}

fn survey(cx: &Context, handoffs: &Handoffs, instances: &[Instance]) -> Vec<(Instance, Contents)> {
    let mut all =
        BTreeMap::from_iter(instances.iter().map(|&it| (it.plane, (it, Contents::default()))));
    if all.is_empty() {
        return Vec::new();
    }
    let mut busy_planes = Vec::from_iter(handoffs.arriving().map(|it| it.info.tile.plane));
    for entity in cx.state.entities() {
        let plane = entity.info.tile.plane;
        if let Some((_, contents)) = all.get_mut(&plane) {
            contents.members.push(entity.info.id);
        }
        // The row of one that has walked out would be deleted, until it has been saved again.
        if entity.work.saved_in != entity.subregion {
            let saved_on = cx.state.world().layout.subregion_cell(entity.work.saved_in).plane;
            busy_planes.extend((saved_on != plane).then_some(saved_on));
        }
    }
    for plane in busy_planes {
        all.entry(plane).and_modify(|(_, contents)| contents.has_traffic = true);
    }
    all.into_values().collect()
}

/// Freezes the instance and has it deleted, unless something is still on its way in or out.
fn try_close(
    cx: &mut Context,
    instance: Instance,
    Contents { members, has_traffic }: Contents,
) -> bool {
    let Instance { plane, anchor, exit, .. } = instance;
    if cx.state.regions().phase(anchor) != Some(Phase::Serving) || !cx.can_commit(Lane::State) {
        return false;
    }
    let mut is_ready = !has_traffic;
    for &id in &members {
        let entity = cx.state.entity(id);
        assert!(entity.info.kind != Kind::Character, "a character is in an empty instance");
        let (is_busy, is_visitor) =
            (entity.work.doing != Doing::Nothing, entity.home.plane != plane);
        is_ready &= !is_busy && !is_visitor;
        if is_visitor && !is_busy {
            match entity.is_present {
                true => {
                    _ = cx
                        .state
                        .change_work(id)
                        .teleport
                        .get_or_insert(Teleport { to: exit, is_forced: true })
                }
                false => cx.state.work(id).respawns_at = cx.time.now,
            }
            cx.scheduler.wake(id);
        }
    }
    if !is_ready {
        return false;
    }
    members.iter().for_each(|&id| cx.state.work(id).doing = Doing::Committing);
    cx.state.regions_mut().set_closing(plane, true);
    cx.commits.push(
        Operation::Close { instance, members: members.clone() },
        Waiter::Close(plane, members),
    );
    true
}
