//! Which way a bot steps next.

use std::time::Duration;

use pampa_world::{Cell, DIRECTIONS, Direction, Step, Tile, World, opposite};
use rand::{RngExt, SeedableRng, rngs::SmallRng, seq::SliceRandom};

/// 4.5 steps a second.
pub const STEP_INTERVAL: Duration = Duration::from_nanos(1_000_000_000 * 2 / 9);
/// The chance that a wanderer goes straight on where it can.
const STRAIGHT_ON: f64 = 0.85;
/// Steps after which a patroller that has not reached the end of its crossing goes back.
const PATROL_STEPS: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Movement {
    Stand,
    Roam,
    /// Keeps inside the view of this subregion.
    Within(Cell),
    /// Keeps within so many steps of a place, and often rests.
    Stroll {
        centre: Tile,
        steps: u32,
    },
    Patrol(Crossing),
}

/// Four tiles in a line, two on each side of a region's edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Crossing {
    /// The last tile before the edge.
    pub near: Tile,
    pub across: Direction,
}

impl Crossing {
    /// The first tile beyond the edge.
    pub fn far(self) -> Tile {
        self.near.toward(self.across)
    }

    pub fn is_open(self, world: &World) -> bool {
        let tiles = [self.end(false), self.near, self.far(), self.end(true)];
        tiles.windows(2).all(|pair| {
            let back = opposite(self.across);
            walk(world, pair[0], self.across).is_some() && walk(world, pair[1], back).is_some()
        })
    }

    fn end(self, far: bool) -> Tile {
        if far { self.far().toward(self.across) } else { self.near.toward(opposite(self.across)) }
    }
}

/// What a bot remembers from step to step.
#[derive(Debug)]
pub struct Walker {
    pub movement: Movement,
    /// Where in each interval its step falls.
    pub phase: Duration,
    pub rng: SmallRng,
    heading: Direction,
    outward: bool,
    /// Steps left before a patroller goes back, or intervals left of a stroller's walk or rest.
    countdown: u32,
}

impl Walker {
    /// The bot at `index` of the run that has `seed`.
    pub fn new(movement: Movement, seed: u64, index: usize) -> Self {
        let mut rng = SmallRng::seed_from_u64(seed.rotate_left(32) ^ index as u64);
        let phase = STEP_INTERVAL.mul_f64(rng.random());
        let heading = DIRECTIONS[rng.random_range(0..4)];
        Self { movement, phase, rng, heading, outward: true, countdown: PATROL_STEPS }
    }

    /// The next step from `at`, or `None` for a rest.
    ///
    /// A bot that is hemmed in steps anyway, so that the load does not depend on the replies.
    pub fn choose(
        &mut self,
        world: &World,
        at: Tile,
        is_free: impl Fn(Tile) -> bool,
    ) -> Option<Direction> {
        let mut ways = DIRECTIONS;
        ways.shuffle(&mut self.rng);
        self.countdown = self.countdown.saturating_sub(1);
        match self.movement {
            Movement::Stand => return None,
            Movement::Patrol(crossing) => {
                if self.countdown == 0 || at == crossing.end(self.outward) {
                    (self.outward, self.countdown) = (!self.outward, PATROL_STEPS);
                }
                // Round an obstacle sideways, not back.
                let (goal, back) = (crossing.end(self.outward), opposite(self.heading));
                let ahead = if self.outward { crossing.across } else { opposite(crossing.across) };
                ways.sort_by_key(|&way| {
                    (
                        at.toward(way).distance(goal),
                        way != ahead,
                        way == back || way == opposite(ahead),
                    )
                });
            }
            Movement::Stroll { .. } if self.countdown == 0 => {
                (self.outward, self.countdown) = (!self.outward, self.rng.random_range(4..16));
                return None;
            }
            Movement::Stroll { .. } if !self.outward => return None,
            _ => {
                let straight = self.rng.random_bool(STRAIGHT_ON);
                let (heading, back) = (self.heading, opposite(self.heading));
                ways.sort_by_key(|&way| (way == back, (way == heading) != straight));
            }
        }
        let allowed = |tile: Tile| match self.movement {
            Movement::Within(centre) => centre.touches(world.geometry().subregion_cell(tile)),
            Movement::Stroll { centre, steps } => tile.distance(centre) <= steps,
            _ => true,
        };
        let fault = |&way: &Direction| match walk(world, at, way) {
            None => 3,
            Some(to) if !allowed(to) && allowed(at) => 2,
            Some(to) => u8::from(!is_free(to)),
        };
        let mut faults = ways.iter().map(|way| (fault(way), *way));
        let best = faults.clone().find(|&(fault, _)| fault == 0);
        self.heading = best.or_else(|| faults.by_ref().min_by_key(|&(fault, _)| fault))?.1;
        Some(self.heading)
    }
}

/// Where a step leads, if it is a plain one onto land.
pub fn walk(world: &World, from: Tile, direction: Direction) -> Option<Tile> {
    match world.step(from, direction) {
        Step::Walk(to) if world.terrain(to).is_land() => Some(to),
        _ => None,
    }
}
