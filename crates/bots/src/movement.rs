//! Which way a bot steps next.

use std::time::Duration;

use pampa_world::{Cell, DIRECTIONS, Direction, Step, Tile, World};
use rand::{RngExt, SeedableRng, rngs::SmallRng, seq::SliceRandom};

/// 4.5 steps a second.
pub const STEP_INTERVAL: Duration = Duration::from_nanos(1_000_000_000 * 2 / 9);
/// The chance that a wanderer goes straight on where it can.
const STRAIGHT_ON: f64 = 0.85;
/// Steps after which a pacer that has not reached the end of its lane turns round.
const PATIENCE: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gait {
    Stand,
    Roam,
    /// Keeps inside the view of this subregion.
    Within(Cell),
    /// Keeps within so many steps of a place, and often rests.
    Amble {
        centre: Tile,
        steps: u32,
    },
    Pace(Lane),
}

/// Four tiles in a line, two on each side of a region's edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lane {
    /// The last tile before the edge.
    pub near: Tile,
    pub across: Direction,
}

impl Lane {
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
    pub gait: Gait,
    /// Where in each interval its step falls.
    pub phase: Duration,
    pub rng: SmallRng,
    heading: Direction,
    outward: bool,
    /// Steps left before a pacer turns round, or turns left of an ambler's walk or rest.
    countdown: u32,
}

impl Walker {
    /// The bot at `index` of the run that has `seed`.
    pub fn new(gait: Gait, seed: u64, index: usize) -> Self {
        let mut rng = SmallRng::seed_from_u64(seed.rotate_left(32) ^ index as u64);
        let phase = STEP_INTERVAL.mul_f64(rng.random());
        let heading = DIRECTIONS[rng.random_range(0..4)];
        Self { gait, phase, rng, heading, outward: true, countdown: PATIENCE }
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
        match self.gait {
            Gait::Stand => return None,
            Gait::Pace(lane) => {
                if self.countdown == 0 || at == lane.end(self.outward) {
                    (self.outward, self.countdown) = (!self.outward, PATIENCE);
                }
                // Round an obstacle sideways, not back.
                let (goal, back) = (lane.end(self.outward), opposite(self.heading));
                let ahead = if self.outward { lane.across } else { opposite(lane.across) };
                ways.sort_by_key(|&way| {
                    (
                        at.toward(way).distance(goal),
                        way != ahead,
                        way == back || way == opposite(ahead),
                    )
                });
            }
            Gait::Amble { .. } if self.countdown == 0 => {
                (self.outward, self.countdown) = (!self.outward, self.rng.random_range(4..16));
                return None;
            }
            Gait::Amble { .. } if !self.outward => return None,
            _ => {
                let straight = self.rng.random_bool(STRAIGHT_ON);
                let (heading, back) = (self.heading, opposite(self.heading));
                ways.sort_by_key(|&way| (way == back, (way == heading) != straight));
            }
        }
        let allowed = |tile: Tile| match self.gait {
            Gait::Within(centre) => centre.touches(world.geometry().subregion_cell(tile)),
            Gait::Amble { centre, steps } => tile.distance(centre) <= steps,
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

pub fn opposite(direction: Direction) -> Direction {
    DIRECTIONS[(direction as usize + 2) % 4]
}
