//! What one client holds, and which steps each change of tile shows it.

use anyhow::{Context, Result};

use super::{
    truth::{Truth, Visit},
    wire::EntityIndex,
};
use crate::grid::Tile;

/// Indexed by entity: replicon writes entities in much the same order, which keeps a crowd cheap.
#[derive(Default)]
pub struct View(Vec<Option<Replica>>);

#[derive(Clone, Copy)]
struct Replica {
    tile: Tile,
    tick: u32,
    /// How far along its player's path this client has seen.
    visit: u32,
}

impl View {
    pub fn spawn(&mut self, entity: EntityIndex, tile: Tile, tick: u32, truth: &Truth) {
        // Nobody walks before the welcomes are in, so an unknown entity is at its start.
        let visit = truth.path(entity).and_then(|path| last_visit(path, tile)).unwrap_or(0);
        self.0.resize(self.0.len().max(entity + 1), None);
        self.0[entity] = Some(Replica { tile, tick, visit: visit as u32 });
    }

    pub fn despawn(&mut self, entity: EntityIndex) {
        if let Some(replica) = self.0.get_mut(entity) {
            *replica = None;
        }
    }

    /// Returns the steps that the change shows for the first time, or `None` if nothing moved.
    pub fn mutate<'a>(
        &mut self,
        entity: EntityIndex,
        tile: Tile,
        tick: u32,
        truth: &'a Truth,
    ) -> Result<Option<&'a [Visit]>> {
        // Mutations are unreliable, so one may come after a despawn or after a newer one.
        let Some(Some(replica)) = self.0.get_mut(entity) else { return Ok(None) };
        if tick <= replica.tick {
            return Ok(None);
        }
        replica.tick = tick;
        if tile == replica.tile {
            return Ok(None);
        }
        replica.tile = tile;

        let path = truth.path(entity).context("an entity of no player moved")?;
        let next = replica.visit as usize + 1;
        // A path may cross itself. The earliest match can only overstate the latency. There is
        // none ahead if `spawn` took a later visit to the same tile for the one it was shown.
        let visit = match path[next..].iter().position(|visit| visit.tile == tile) {
            Some(ahead) => next + ahead,
            None => last_visit(path, tile).context("a player is shown where it has never been")?,
        };
        replica.visit = visit as u32;
        Ok(Some(&path[next.min(visit)..=visit]))
    }

    pub fn tile(&self, entity: EntityIndex) -> Option<Tile> {
        Some((*self.0.get(entity)?)?.tile)
    }

    pub fn count(&self) -> usize {
        self.0.iter().flatten().count()
    }
}

fn last_visit(path: &[Visit], tile: Tile) -> Option<usize> {
    path.iter().rposition(|visit| visit.tile == tile)
}
