//! Where every player has really been, from the steps that were sent.

use std::time::Instant;

use super::wire::EntityIndex;
use crate::{
    grid::{Step, Tile},
    trace::Trace,
};

pub struct Truth {
    /// For each player, its starting tile and then one visit for each step.
    paths: Vec<Vec<Visit>>,
    /// The player behind each entity.
    owners: Vec<Option<usize>>,
}

pub struct Visit {
    pub tile: Tile,
    /// When the step on to the tile was due.
    pub due: Instant,
}

impl Truth {
    pub fn new(trace: &Trace) -> Self {
        let due = Instant::now();
        let paths = trace.players.iter().map(|player| vec![Visit { tile: player.start, due }]);
        Self { paths: paths.collect(), owners: Vec::new() }
    }

    pub fn introduce(&mut self, player: usize, entity: EntityIndex) {
        self.owners.resize(self.owners.len().max(entity + 1), None);
        self.owners[entity] = Some(player);
    }

    pub fn record(&mut self, player: usize, step: Step, due: Instant) {
        let tile = self.tile(player).after(step);
        self.paths[player].push(Visit { tile, due });
    }

    pub fn tile(&self, player: usize) -> Tile {
        self.paths[player].last().expect("a path has its start").tile
    }

    /// `None` until the entity's own client has been welcomed.
    pub fn path(&self, entity: EntityIndex) -> Option<&[Visit]> {
        Some(&self.paths[(*self.owners.get(entity)?)?])
    }
}
