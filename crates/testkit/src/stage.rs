//! The world that a test begins with.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use pampa_rules::{Game, host::Rules};
use pampa_world::{Area, Geometry, Kind, Placement, RegionId, Terrain, Tile, World};

use crate::{
    driver::Cluster,
    harness::{Harness, SharedScript},
};

/// A world, what is in it, and which shard owns what.
///
/// ```
/// # use pampa_rules::{Ctx, Game, Kind, Refusal, Tile};
/// # use pampa_testkit::Stage;
/// # struct MyGame;
/// # impl Game for MyGame {
/// #     type Command = ();
/// #     type Event = ();
/// #     type Effect = ();
/// #     type Public = ();
/// #     type Private = ();
/// #     fn command(&self, _: &mut Ctx<Self>, _: ()) -> Result<(), Refusal> { Ok(()) }
/// # }
/// const WOLF: u32 = 1;
/// let mut stage = Stage::with_borders_at(100, 100);
/// stage.define_creature(WOLF, "name=Wolf").creature(WOLF, Tile::new(0, 99, 50));
/// let mut world = stage.start(MyGame);
///
/// // Ana is on another shard than the wolf.
/// let ana = world.join("Ana", Tile::new(0, 100, 50));
/// assert!(world.sees(ana).contains_key(&world.find(Kind::Creature, WOLF)));
/// ```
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
    owners: Vec<usize>,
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
        self.start_with(|script| Rules::scripted(game, script))
    }

    /// Starts the shards under any rules. The test reads and writes their JSON with the types of `reader`, whose hooks never run.
    pub fn start_rules<G: Game>(&self, rules: Rules, reader: G) -> Harness<G> {
        self.start_with(|script| rules.with_script(Arc::new(reader), script))
    }

    fn start_with<G: Game>(&self, rules: impl FnOnce(SharedScript<G>) -> Rules) -> Harness<G> {
        let mut blocks: BTreeMap<usize, Vec<RegionId>> = BTreeMap::new();
        for (region, &owner) in self.world.layout.regions().zip(&self.owners) {
            blocks.entry(owner).or_default().push(region);
        }
        Harness::start(rules, blocks.into_values().collect(), self.allows_panics, |rules| {
            let mut cluster = Cluster::new(self.seed, self.world.clone(), &self.placements, rules);
            (cluster.network.delay, cluster.network.spike) = (self.lag, self.lag);
            // A game's tests can then count on who hears an event beside a border.
            cluster.network.reorders_subjects = false;
            // The harness ends leases itself.
            cluster.settings.failover_after = Duration::from_secs(u32::MAX.into());
            cluster.database.caches_heartbeats = true;
            cluster.start_gateway();
            cluster
        })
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
