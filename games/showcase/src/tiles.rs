//! A wall that a spell raises, and a tree that is felled and grows again.

use std::time::Duration;

use pampa_rules::{Feature, LiveTile, Place, Terrain};

use crate::game::{Ctx, Done, WOOD};

pub fn raise_wall(ctx: &mut Ctx) -> Done {
    let front = ctx.tile().toward(ctx.heading());
    ctx.world().region(front).ok_or("no_place")?;
    ctx.set_tile(front, LiveTile::new(Terrain::WALL, Feature::Wall));
    Ok(())
}

/// In this game every wall of the map is a tree.
pub fn chop(ctx: &mut Ctx) -> Done {
    let front = ctx.tile().toward(ctx.heading());
    ctx.world().region(front).ok_or("no_place")?;
    if !ctx.terrain(front).is_wall() || ctx.live_tile(front).is_some() {
        return Err("no_tree".into());
    }
    ctx.set_tile_for(front, LiveTile::new(Terrain::OPEN, Feature::None), Duration::from_secs(60));
    ctx.create_item(WOOD, 1, Place::Held(ctx.id()));
    Ok(())
}
