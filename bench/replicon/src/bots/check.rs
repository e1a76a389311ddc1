//! Compares every view with the truth, by brute force.

use super::{bot::Bot, truth::Truth};
use crate::grid::RegionSize;

#[derive(Default)]
pub struct Verdict {
    pub views_checked: usize,
    /// Entities that are missing from a view, out of place in it, or should not be in it.
    pub violations: usize,
}

pub fn views(region_size: RegionSize, bots: &[Bot], truth: &Truth) -> Verdict {
    let players: Vec<_> = (bots.iter().enumerate())
        .filter(|(_, bot)| bot.is_playing())
        .map(|(player, bot)| (bot, truth.tile(player), region_size.subregion(truth.tile(player))))
        .collect();
    let mut verdict = Verdict::default();
    for &(viewer, _, here) in &players {
        let mut belong = 0;
        for &(other, tile, there) in &players {
            if here.sees(there) {
                let held = other.entity.and_then(|entity| viewer.view.tile(entity));
                belong += usize::from(held.is_some());
                verdict.violations += usize::from(held != Some(tile));
            }
        }
        verdict.violations += viewer.view.count() - belong;
        verdict.views_checked += 1;
    }
    verdict
}
