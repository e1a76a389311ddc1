//! Turning to a new release, between two ticks.

use std::{collections::BTreeMap, sync::Arc};

use pampa_rules::host::definition;
use pampa_store::{Lane, Operation, Stored};
use pampa_world::{Direction, EntityId, Kind, Placement, Position, RegionId, Row, World};

use crate::{
    context::{Context, Waiter},
    edition::Edition,
    entity::{Doing, Entity},
    play::{hooks, presence},
    state::Phase,
};

#[derive(Debug, Default)]
pub(crate) struct Releases {
    /// A later one that cannot be run, and why.
    pub refused: Option<(u64, String)>,
    placements: Arc<[(EntityId, Placement)]>,
    /// The rows that releases have added, and that a region's last load may have come too early for.
    added: Vec<Stored>,
}

impl Releases {
    pub fn new(placements: Arc<[(EntityId, Placement)]>) -> Self {
        Self { placements, ..Self::default() }
    }

    pub fn handle_edition(
        &mut self,
        cx: &mut Context,
        Edition { number, rules, world, placements }: Edition,
    ) {
        let old = cx.state.set_world(world.clone(), &placements);
        cx.cluster.set_layout(world.layout.clone());
        cx.game.set_rules(rules);
        let mut withdrawn = BTreeMap::from_iter(self.placements.iter().copied());
        let added = placements
            .iter()
            .filter(|(id, it)| withdrawn.remove(id).is_none() && it.kind != Kind::Item);
        self.added.extend(added.filter_map(|&(id, placed)| first_row(&world, id, placed)));
        self.added.retain(|it| !withdrawn.contains_key(&it.row.id));
        (cx.release, self.refused, self.placements) = (number, None, placements);

        // The release has deleted their rows.
        let is_defined = |world: &World, it: &Entity| {
            !definition(world, it.info.kind, it.info.definition).0.is_empty()
        };
        let is_gone = |it: &Entity| {
            withdrawn.contains_key(&it.info.id)
                || !it.info.is_actor() && is_defined(&old, it) && !is_defined(&world, it)
        };
        for id in cx.state.select(is_gone) {
            // The old scripts may have spawned one since, whose row is still there.
            match cx.state.entity(id).work.doing == Doing::Nothing
                && is_served(cx, cx.state.entity(id).region())
                && cx.can_commit(Lane::State)
            {
                true => hooks::vanish(cx, id),
                false => presence::disown(cx, id),
            }
        }
        cx.state.select(|_| true).into_iter().for_each(|id| presence::leave_wall(cx, id));
        self.take_added(cx);
        presence::start_actors(cx, |_| true);
        cx.cluster.refresh();
    }

    /// Takes the added rows that are in the shard's regions, unless a load has.
    pub fn take_added(&mut self, cx: &mut Context) {
        for mut stored in
            Vec::from_iter(self.added.extract_if(.., |it| is_served(cx, it.row.position.region)))
        {
            if cx.state.get(stored.row.id).is_some() {
                continue;
            }
            let take = Operation::Take(stored.row.clone());
            stored.row.position.version = stored.row.position.version.next_incarnation();
            cx.commits.push(take, Waiter::Admit(Box::new(stored)));
        }
    }
}

fn is_served(cx: &Context, region: RegionId) -> bool {
    cx.state.regions().phase(region) == Some(Phase::Serving)
}

fn first_row(
    world: &World,
    id: EntityId,
    Placement { kind, definition, tile, .. }: Placement,
) -> Option<Stored> {
    let position = Position {
        region: world.layout.region_at(tile)?,
        tile,
        heading: Direction::South,
        ..Position::default()
    };
    Some(Stored {
        row: Row { id, position, ..Row::default() },
        kind,
        definition,
        ..Stored::default()
    })
}
