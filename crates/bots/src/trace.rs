//! The bots' walk, written down so that another server can be given the same.

use pampa_store::Directory;
use pampa_world::{DIRECTIONS, Direction, World};
use rand::{SeedableRng, rngs::SmallRng};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::{
    BotsError, Scenario,
    assignment::{Assignment, assign},
    movement::{STEP_INTERVAL, Walker, walk},
};

/// What bots with this seed do in a world that holds nobody else.
///
/// Live bots have the same homes, schedule and random numbers. One leaves its track when a creature
/// is in its way or kills it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    pub region_size: [u32; 2],
    /// Between a player's steps.
    pub interval_ns: u64,
    pub players: Vec<Track>,
}

/// One player's part of a [`Trace`], on the main plane.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Track {
    pub x: i32,
    pub y: i32,
    /// When its first step is due.
    pub phase_ns: u64,
    /// For each step `N`, `E`, `S` or `W`, or `.` where it rests or is hemmed in.
    pub steps: String,
}

impl Track {
    /// Each step's direction, or `None` where it rests.
    pub fn directions(&self) -> impl Iterator<Item = Option<Direction>> {
        self.steps.chars().map(|letter| "NESW".find(letter).map(|way| DIRECTIONS[way]))
    }
}

impl Trace {
    /// Scenarios on shard borders have no trace.
    pub fn new(
        world: &World,
        scenario: Scenario,
        count: usize,
        seed: u64,
        steps: usize,
    ) -> Result<Self, BotsError> {
        let mut rng = SmallRng::seed_from_u64(seed);
        let assignments = assign(scenario, count, 1.0, world, &Directory::default(), &mut rng)?;
        let mut bodies = FxHashSet::default();
        let mut bots = Vec::new();
        for (index, Assignment { home, movement }) in assignments.into_iter().enumerate() {
            let walker = Walker::new(movement, seed, index);
            let phase_ns = walker.phase.as_nanos() as u64;
            let track = Track { x: home.x, y: home.y, phase_ns, steps: String::new() };
            bodies.insert(home);
            bots.push((track, walker, home));
        }
        bots.sort_by_key(|(track, ..)| track.phase_ns);
        for _ in 0..steps {
            for (track, walker, at) in &mut bots {
                let way = walker.choose(world, *at, |tile| !bodies.contains(&tile));
                let step = way.and_then(|way| Some((way, walk(world, *at, way)?)));
                let Some((way, to)) = step.filter(|&(_, to)| bodies.insert(to)) else {
                    track.steps.push('.');
                    continue;
                };
                bodies.remove(&std::mem::replace(at, to));
                track.steps.push(['N', 'E', 'S', 'W'][way as usize]);
            }
        }
        Ok(Self {
            region_size: world.geometry().region_size(),
            interval_ns: STEP_INTERVAL.as_nanos() as u64,
            players: bots.into_iter().map(|(track, ..)| track).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_fixes_the_walk() {
        let world = World::flat(pampa_world::Geometry::default(), 2, 2);
        let trace = |seed| Trace::new(&world, Scenario::Spread, 50, seed, 20).unwrap();
        assert_eq!(trace(1), trace(1));
        assert_ne!(trace(1), trace(2));
        let steps: String = trace(1).players.into_iter().map(|track| track.steps).collect();
        assert_eq!(steps.len(), 50 * 20);
        assert!(steps.matches('.').count() < steps.len() / 10, "{steps}");
    }
}
