//! How a hook moves its entity.

use std::{ops::RangeInclusive, time::Duration};

use pampa_proto::STEP_MS;
use pampa_world::{Direction, Tile, Way};

use super::Ctx;
use crate::{
    call::{Change, LastAct},
    types::GameTypes,
};

/// The time of a step, unless a hook sets another.
pub const USUAL_PACE: Duration = Duration::from_millis(STEP_MS as u64);
/// The times that a step can take. A faster walker would pass the gateway's limit on messages.
pub const PACES: RangeInclusive<Duration> = Duration::from_millis(40)..=Duration::from_secs(10);
const LONGEST_PUSH: u32 = 16;

/// These panic for an actor.
impl<G: GameTypes> Ctx<'_, G> {
    pub fn face(&mut self, direction: Direction) {
        self.heading = direction;
    }

    /// The time of this entity's straight step. A diagonal one takes 1.41 times as long.
    pub fn pace(&self) -> Duration {
        self.pace
    }

    /// Sets the time of a step, which the server enforces and clients are told. Panics outside [`PACES`](crate::PACES).
    pub fn set_pace(&mut self, pace: Duration) {
        assert!(PACES.contains(&pace), "a step takes from 40 ms to 10 s");
        self.pace = pace;
        let millis = if pace == USUAL_PACE { 0 } else { pace.as_millis() as u32 };
        self.outcome.changes.push(Change::Pace(millis));
    }

    /// Tries a step. If walls, bodies or [`Game::can_enter`](crate::Game::can_enter) forbid it, the entity only turns.
    ///
    /// It keeps the entity's [pace](Self::pace), and waits if it comes early. One step can wait: a later
    /// step or teleport takes its place. In [`Game::turn`](crate::Game::turn) it never waits, since the time that the
    /// hook returns is the creature's pace.
    pub fn step(&mut self, way: impl Into<Way>) {
        self.go(LastAct::Step { way: way.into(), is_paced: true });
    }

    /// As [`step`](Self::step), but at once and outside the pace.
    pub fn force_step(&mut self, way: impl Into<Way>) {
        self.go(LastAct::Step { way: way.into(), is_paced: false });
    }

    /// Moves this entity up to 16 tiles in a line, at once and without turning it. It stops where
    /// a step would be refused, and after a teleport. Its player's commands wait meanwhile.
    pub fn push(&mut self, way: impl Into<Way>, tiles: u32) {
        assert!(tiles <= LONGEST_PUSH, "a push goes 16 tiles at most");
        self.go(LastAct::Push { way: way.into(), tiles });
    }

    /// Moves to the free tile nearest to `to`, anywhere in the world, if [`Game::can_enter`](crate::Game::can_enter) allows `to`.
    pub fn teleport(&mut self, to: Tile) {
        self.go(LastAct::Teleport { to, is_forced: false });
    }

    /// As [`teleport`](Self::teleport), whatever [`Game::can_enter`](crate::Game::can_enter) says.
    pub fn force_teleport(&mut self, to: Tile) {
        self.go(LastAct::Teleport { to, is_forced: true });
    }

    fn go(&mut self, act: LastAct) {
        assert!(self.actor().is_none(), "an actor cannot move");
        self.outcome.last = Some(act);
    }
}
