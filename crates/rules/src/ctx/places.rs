//! The world as a game changes it: live tiles and instances.

use std::time::Duration;

use pampa_world::{Durable, Instance, LiveTile, RegionId, Step, StoredTile, Terrain, Tile, Way};
use rand::RngExt;

use super::{Ctx, LONGEST_DELAY};
use crate::types::GameTypes;

const PLACEMENT_LIMIT: usize = 20_000;
/// Time for the first character to get in.
const SHORTEST_WAIT: Duration = Duration::from_secs(5);

/// Beyond the entity's view, the three methods that read know only the map.
impl<G: GameTypes> Ctx<'_, G> {
    /// What the game has put in place of the map's tile.
    pub fn live_tile(&self, tile: Tile) -> Option<LiveTile> {
        self.stored_tile(tile).filter(|_| self.sees(tile)).map(|stored| stored.live)
    }

    /// The tile's terrain as it is now.
    pub fn terrain(&self, tile: Tile) -> Terrain {
        self.live_tile(tile).map_or_else(|| self.world().terrain(tile), |live| live.terrain)
    }

    /// Where a step would lead now, ignoring bodies and [`Game::can_enter`](crate::Game::can_enter).
    pub fn step_from(&self, from: Tile, way: impl Into<Way>) -> Step {
        self.world().step_over(from, way.into(), |tile| self.terrain(tile))
    }

    /// Changes a tile anywhere in the world, for good. One who stands on it stays there.
    ///
    /// If another hook has changed the tile first, this one is undone and run again.
    pub fn set_tile(&mut self, tile: Tile, live: LiveTile) {
        self.write_tile(tile, Some((live, 0)));
    }

    /// As [`set_tile`](Self::set_tile), but after `time` the tile is as the map has it again.
    pub fn set_tile_for(&mut self, tile: Tile, live: LiveTile, time: Duration) {
        self.write_tile(tile, Some((live, self.expiry_after(time))));
    }

    /// Makes a tile as the map has it again.
    pub fn clear_tile(&mut self, tile: Tile) {
        self.write_tile(tile, None);
    }

    /// Opens a copy of a plane, with the creatures, fixtures and items that the map puts there.
    /// Returns the copy's plane number, which this hook can use already: teleport to a tile on it.
    ///
    /// It closes when no character has been in it for `empty_for`, which is 5 s at least. All that belongs
    /// to it is then deleted, and characters who logged out in it are at `exit`. An `exit` in this
    /// entity's own instance stands for that one's exit.
    ///
    /// The hook is undone with `full` if 10,000 are open. Panics if there is no such plane, or the map puts
    /// over 20,000 things there.
    pub fn open_instance(&mut self, plane: u32, exit: Tile, empty_for: Duration) -> u32 {
        let exit = self.exit().filter(|_| exit.plane == self.tile().plane).unwrap_or(exit);
        assert!(!exit.is_in_instance(), "an instance's exit is in another instance");
        let (layout, exit_region) = (&self.world().layout, self.region(exit));
        let (source, mint) = (layout.source_plane(plane), &mut *self.call.mint);
        let cluster = self.call.cluster.expect("a hook that can change things has the cluster");
        let anchor = (cluster.pick_anchor)(&mut mint.rng);
        let plane = layout.instance_plane(source, anchor, mint.rng.random());
        let plane = plane.expect("an instance is of a plane that the world has");
        let placements = self.call.surroundings.placements(source);
        assert!(placements.len() <= PLACEMENT_LIMIT, "an instance's plane has over 20,000 things");
        let placements = placements.iter().map(|&placed| (mint.id(), placed)).collect();
        let empty_for = empty_for.clamp(SHORTEST_WAIT, LONGEST_DELAY);
        let instance = Instance { plane, anchor, exit, exit_region, empty_for };
        self.change(Durable::Open { instance, placements });
        plane
    }

    /// The exit of the instance that this entity is in, if it is in one.
    pub fn exit(&self) -> Option<Tile> {
        self.call.surroundings.instance(self.tile().plane).map(|instance| instance.exit)
    }

    /// Panics outside the world.
    pub(super) fn region(&self, tile: Tile) -> RegionId {
        let region = self.world().region(tile).and(self.world().layout.region_at(tile));
        region.unwrap_or_else(|| panic!("{tile} is outside the world"))
    }

    fn stored_tile(&self, tile: Tile) -> Option<StoredTile> {
        self.call.surroundings.live_tile(tile)
    }

    fn write_tile(&mut self, tile: Tile, after: Option<(LiveTile, u64)>) {
        let same = |it: &Durable| matches!(it, Durable::SetTile { tile: it, .. } if *it == tile);
        self.outcome.durable.retain(|change| !same(change));
        let (region, before) = (self.region(tile), self.stored_tile(tile).map(|stored| stored.id));
        let after = after.map(|(live, expires_ms)| StoredTile {
            id: self.call.mint.id(),
            live,
            expires_ms,
        });
        self.change(Durable::SetTile { region, tile, before, after });
    }
}
