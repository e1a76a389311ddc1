//! Which tiles can be got to from which.

use pampa_world::{DIRECTIONS, Step, Terrain, Tile, World};

/// The tiles that have been reached so far.
pub(crate) struct Reach {
    regions: Vec<Vec<bool>>,
}

impl Reach {
    pub fn new(world: &World) -> Self {
        Self { regions: vec![vec![false; world.geometry().tiles_in_region()]; world.regions.len()] }
    }

    pub fn has(&self, world: &World, tile: Tile) -> bool {
        world.locate(tile).is_some_and(|(region, index)| self.regions[region][index])
    }

    /// Takes every step and teleport from `from` over terrain that is `passable`, and tells
    /// `visit` of each tile that had not been reached before, nearest first.
    pub fn spread(
        &mut self,
        world: &World,
        from: Tile,
        passable: impl Fn(Terrain) -> bool,
        mut visit: impl FnMut(Tile),
    ) {
        let mut frontier = std::collections::VecDeque::new();
        let mut arrive = |tile: Tile| {
            let (region, index) = world.locate(tile)?;
            let reached = &mut self.regions[region][index];
            (!*reached && passable(world.regions[region].terrain[index])).then(|| {
                *reached = true;
                tile
            })
        };
        frontier.extend(arrive(from));
        while let Some(tile) = frontier.pop_front() {
            visit(tile);
            for direction in DIRECTIONS {
                if let Step::Walk(next) | Step::Teleport(next) = world.step(tile, direction) {
                    frontier.extend(arrive(next));
                }
            }
        }
    }
}
