//! Where a creature may go, and how it gets there.

use pampa_rules::{DIRECTIONS, Direction, Step, Terrain, Tile};
use pathfinding::directed::astar::astar;

use crate::{
    Ctx,
    catalogue::{Species, Temper},
};

/// The most tiles that one search looks beyond.
const SEARCH_LIMIT: usize = 200;

/// The terrain that a creature keeps to. Whatever its home is like is allowed, as maps place many
/// against their own definitions.
#[derive(Clone, Copy)]
pub struct Habitat {
    water: bool,
    land: bool,
    forbidden: Terrain,
}

impl Habitat {
    pub fn of(ctx: &Ctx, species: &Species) -> Self {
        let home = ctx.world().terrain(ctx.home());
        let shunned = if species.temper == Temper::Hostile { Terrain::SAFE } else { Terrain::OPEN };
        Self {
            water: species.swims || home.is_water(),
            land: species.walks || !home.is_water(),
            forbidden: shunned.with(Terrain::NO_CREATURES).without(home),
        }
    }

    pub fn holds(self, ctx: &Ctx, tile: Tile) -> bool {
        let terrain = ctx.terrain(tile);
        let suits = if terrain.is_water() { self.water } else { self.land };
        suits && terrain.without(self.forbidden) == terrain
    }

    /// Where a step leads, if that is a free tile of the habitat and no teleport.
    pub fn step(self, ctx: &Ctx, from: Tile, direction: Direction) -> Option<Tile> {
        let Step::Walk(tile) = ctx.step_from(from, direction) else { return None };
        (self.holds(ctx, tile) && !ctx.is_occupied(tile)).then_some(tile)
    }

    pub fn ways_from(self, ctx: &Ctx, from: Tile) -> impl Iterator<Item = (Direction, Tile)> {
        DIRECTIONS.into_iter().filter_map(move |way| Some((way, self.step(ctx, from, way)?)))
    }

    /// The first step of the shortest way to within `near` of `goal`, round walls and bodies.
    pub fn way_to(self, ctx: &Ctx, goal: Tile, near: u32) -> Option<Direction> {
        let mut budget = 0..SEARCH_LIMIT;
        let onward = |&tile: &Tile| {
            let ways = budget.next().map(|_| self.ways_from(ctx, tile));
            ways.into_iter().flatten().map(|(_, next)| (next, 1))
        };
        let left = |tile: &Tile| tile.distance(goal).saturating_sub(near);
        let (path, _) = astar(&ctx.tile(), onward, left, |tile| left(tile) == 0)?;
        ctx.tile().direction_to(*path.get(1)?)
    }
}
