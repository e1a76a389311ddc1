//! The live tiles that a shard knows of, on either side of its border.

use std::time::Duration;

use pampa_feed::Delta;
use pampa_world::{EntityInfo, StoredTile, Tile};
use rustc_hash::FxHashMap;

use crate::deadlines::Deadlines;

/// Longer than the feed takes to bring a change, or the snapshot of a region that has moved.
const LEARNED_FOR: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub(crate) struct LiveTiles {
    own: FxHashMap<Tile, StoredTile>,
    /// As the replica has them.
    beyond: FxHashMap<Tile, StoredTile>,
    /// Other shards' tiles, as this one has just read or left them. They go before the replica's, which lag.
    learned: FxHashMap<Tile, Option<StoredTile>>,
    forgetting: Deadlines<Tile>,
    now: Duration,
}

impl LiveTiles {
    /// How many the shard has itself.
    pub fn own(&self) -> usize {
        self.own.len()
    }

    /// `is_own` says whether the shard has the tile. It is not asked in a world with no live tiles.
    pub fn get(&self, tile: Tile, is_own: impl FnOnce() -> bool) -> Option<StoredTile> {
        if self.own.is_empty() && self.beyond.is_empty() && self.learned.is_empty() {
            return None;
        }
        match is_own() {
            true => self.own.get(&tile).copied(),
            false => self.learned.get(&tile).copied().unwrap_or(self.beyond.get(&tile).copied()),
        }
    }

    /// Returns the one that was there.
    pub fn set_own(&mut self, tile: Tile, stored: Option<StoredTile>) -> Option<StoredTile> {
        match stored {
            Some(stored) => self.own.insert(tile, stored),
            None => self.own.remove(&tile),
        }
    }

    pub fn learn(&mut self, tile: Tile, stored: Option<StoredTile>) {
        self.learned.insert(tile, stored);
        self.forgetting.set(tile, Some(self.now + LEARNED_FOR));
    }

    pub fn handle_delta(&mut self, delta: &Delta) {
        if let Some((tile, gone)) = delta.before.as_ref().and_then(|(_, info)| stored(info))
            && self.beyond.get(&tile) == Some(&gone)
        {
            self.beyond.remove(&tile);
        }
        if let Some((tile, new)) = delta.after.as_ref().and_then(|(_, info)| stored(info)) {
            self.beyond.insert(tile, new);
            // The replica has caught up.
            if self.learned.get(&tile) == Some(&Some(new)) {
                self.learned.remove(&tile);
            }
        }
    }

    pub fn handle_time(&mut self, now: Duration) {
        self.now = now;
        while let Some(tile) = self.forgetting.pop_due(now) {
            self.learned.remove(&tile);
        }
    }
}

fn stored(info: &EntityInfo) -> Option<(Tile, StoredTile)> {
    Some((
        info.tile,
        StoredTile { id: info.id, live: info.live_tile?, expires_ms: info.expires_ms },
    ))
}
