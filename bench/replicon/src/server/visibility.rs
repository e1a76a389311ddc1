//! Keeps each client's view to the nine subregions round its player.
//!
//! It sets bits by hand, as `ClientVisibility::set` advises for visibility by distance. A
//! `VisibilityFilter` would touch every client's table at each crossing, changed or not.

use bevy::prelude::*;
use bevy_replicon::{
    prelude::*,
    server::visibility::{
        client_visibility::ClientVisibility, filters_mask::FilterBit, registry::FilterRegistry,
    },
    shared::replication::registry::ReplicationRegistry,
};

use crate::{
    grid::{Subregion, Tile},
    trace::Trace,
};

/// The subregion that a player's visibility was last worked out for; `None` for a newcomer.
#[derive(Component, Default)]
pub struct Placement(Option<Subregion>);

#[derive(Resource)]
pub struct ViewBit(FilterBit);

impl FromWorld for ViewBit {
    fn from_world(world: &mut World) -> Self {
        world.resource_scope(|world, mut filters: Mut<FilterRegistry>| {
            world.resource_scope(|world, mut registry: Mut<ReplicationRegistry>| {
                let lifetime = ScopeLifetime::WhileVisible;
                Self(filters.register_scope::<Entity>(world, &mut registry, lifetime))
            })
        })
    }
}

pub fn update(
    trace: Res<Trace>,
    bit: Res<ViewBit>,
    movers: Query<(Entity, &Tile), Changed<Tile>>,
    mut placements: Query<(Entity, &mut Placement)>,
    mut views: Query<&mut ClientVisibility>,
) {
    for (mover, &tile) in &movers {
        let to = trace.region_size.subregion(tile);
        let (_, mut placement) = placements.get_mut(mover).expect("a player has a placement");
        let from = placement.0.replace(to);
        if from == Some(to) {
            continue;
        }
        for (other, placement) in &placements {
            // A newcomer settles its pairs when its own turn comes.
            let Some(there) = placement.0 else { continue };
            let visible = to.sees(there);
            // Replicon shows an entity until told otherwise.
            let was_visible = from.is_none_or(|from| from.sees(there));
            if other != mover && visible != was_visible {
                for (client, entity) in [(mover, other), (other, mover)] {
                    let mut view = views.get_mut(client).expect("a player is a client");
                    view.set(entity, bit.0, visible);
                }
            }
        }
    }
}
