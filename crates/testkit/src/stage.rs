//! The world that a test begins with.

use std::time::Duration;

use pampa_shard::rules::Game;
use pampa_world::{Area, Geometry, Kind, Placement, RegionId, Terrain, Tile, World};

use crate::{Harness, cluster::Cluster};

/// A world, what is in it, and which shard owns what.
#[derive(Clone, Debug)]
pub struct Stage {
    /// Change it freely: terrain, cities, teleports, definitions.
    pub world: World,
    pub placements: Vec<Placement>,
    /// Fixes the game's random numbers and the network's delays.
    pub seed: u64,
    /// The longest that a message or a commit takes. Each takes a random part of it.
    pub lag: Duration,
    /// Lets the test go on after a hook has panicked, as a server would.
    pub allows_panics: bool,
    /// For each region, the number of its shard.
    pub(crate) owners: Vec<usize>,
}

impl Stage {
    /// Any world, such as an imported one, on one shard.
    pub fn new(world: World, placements: Vec<Placement>) -> Self {
        let owners = vec![0; world.regions.len()];
        Self {
            world,
            placements,
            seed: 1,
            lag: Duration::from_millis(2),
            allows_panics: false,
            owners,
        }
    }

    /// Open land on four shards. One border runs just west of column `x`, and one just north of
    /// row `y`. The land measures `2 * x` by `2 * y`.
    ///
    /// Panics unless `x` is from 48 to 1,024 and `y` from 40 to 1,024, the sizes of a region.
    pub fn with_borders_at(x: u32, y: u32) -> Self {
        let geometry = Geometry::new([x, y], Geometry::default().window_size());
        let geometry = geometry.unwrap_or_else(|error| panic!("borders at ({x}, {y}): {error}"));
        let mut stage = Self::new(World::flat(geometry, 2, 2), Vec::new());
        stage.owners = vec![0, 1, 2, 3];
        stage
    }

    /// Gives the regions that `area` reaches into to a shard of their own.
    pub fn split_off(&mut self, area: Area) -> &mut Self {
        let shard = self.owners.iter().max().map_or(0, |last| last + 1);
        let geometry = self.world.geometry();
        for cell in area.cells(geometry) {
            if let Some(RegionId(region)) = self.world.layout.region_at(geometry.origin(cell)) {
                self.owners[region as usize] = shard;
            }
        }
        self
    }

    /// Defines a kind of creature by text such as `"name=Wolf, hostile=1, maxhp=20"`.
    pub fn define_creature(&mut self, number: u32, keys: &str) -> &mut Self {
        self.world.definitions.creatures.insert(number, pairs(keys).collect());
        self
    }

    /// Defines a kind of item or fixture, likewise.
    pub fn define_object(&mut self, number: u32, keys: &str) -> &mut Self {
        self.world.definitions.objects.insert(number, pairs(keys).collect());
        self
    }

    pub fn creature(&mut self, definition: u32, tile: Tile) -> &mut Self {
        self.place(Placement { kind: Kind::Creature, definition, amount: 0, tile })
    }

    pub fn fixture(&mut self, definition: u32, tile: Tile) -> &mut Self {
        self.place(Placement { kind: Kind::Fixture, definition, amount: 0, tile })
    }

    /// Puts a stack on the ground.
    pub fn item(&mut self, definition: u32, amount: u32, tile: Tile) -> &mut Self {
        self.place(Placement { kind: Kind::Item, definition, amount, tile })
    }

    /// Sets the terrain of every tile of `area`.
    pub fn paint(&mut self, area: Area, terrain: Terrain) -> &mut Self {
        area.tiles().for_each(|tile| self.world.set_terrain(tile, terrain));
        self
    }

    /// Starts the shards under the rules of `game`. Panics if [`Game::load`] refuses the world.
    pub fn start<G: Game>(&self, game: G) -> Harness<G> {
        Harness::start(Cluster::new(self), Default::default(), game)
    }

    fn place(&mut self, placement: Placement) -> &mut Self {
        self.placements.push(placement);
        self
    }
}

fn pairs(keys: &str) -> impl Iterator<Item = (&str, &str)> {
    keys.split(',').map(|pair| match pair.split_once('=') {
        Some((key, value)) => (key.trim(), value.trim()),
        None => panic!("`{pair}` is not of the form key=value"),
    })
}
