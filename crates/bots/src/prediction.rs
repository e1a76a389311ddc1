//! One bot's own commands: what is unanswered, and where it will stand if they all succeed.

use std::collections::VecDeque;

use pampa_world::{Direction, Step, Tile};
use tokio::time::Instant;

use super::{
    cast::is_border,
    swarm::{Shared, Stride, Swarm},
};
use crate::Event;

/// Answered strides kept for the others to time: about seven seconds' worth.
const STRIDES_KEPT: usize = 32;
/// A jump of the bot's own position up to this far is a step back. A longer one is a teleport.
const STEP_BACK: u32 = 4;

#[derive(Debug, Default)]
pub struct Trail {
    index: usize,
    /// When each unanswered command was sent, and whether it is a step.
    unanswered: VecDeque<(Instant, bool)>,
    serial: u64,
    /// Where the answers so far have put it. `None` before its first position.
    expected: Option<Tile>,
    /// Where it stands, then where each unanswered step leads.
    claimed: Vec<Tile>,
    /// The game has taken it elsewhere, as it does with the dead.
    pub displaced: bool,
}

impl Trail {
    pub fn new(index: usize) -> Self {
        Self { index, ..Self::default() }
    }

    /// Where it will stand if every step so far is accepted.
    pub fn tip(&self) -> Option<Tile> {
        self.claimed.last().copied()
    }

    pub fn is_claimed_by_another(&self, shared: &Shared, tile: Tile) -> bool {
        shared.claims.contains(&tile) && !self.claimed.contains(&tile)
    }

    /// Notes a command that is about to be sent: a step and when it was due, or any other.
    pub fn send(&mut self, swarm: &Swarm, shared: &mut Shared, step: Option<(Direction, Instant)>) {
        let now = Instant::now();
        self.unanswered.push_back((now, step.is_some()));
        let member = &mut shared.members[self.index];
        member.waiting_since.get_or_insert(now);
        let Some(((direction, due), from)) = step.zip(self.tip()) else { return };
        let to = from.toward(direction);
        let crosses_border = is_border(&swarm.world, &shared.directory, from, to);
        self.serial += 1;
        let serial = self.serial;
        member.strides.push_back(Stride {
            serial,
            direction,
            to,
            due,
            answered: false,
            crosses_border,
        });
        self.claimed.push(to);
        shared.claims.insert(to);
    }

    #[inline]
    pub fn notice(&mut self, swarm: &Swarm, event: &Event) {
        match event {
            Event::Answered { refusal, .. } => self.answer(swarm, refusal.as_deref()),
            &Event::Position(tile) => self.place(&mut swarm.lock(), tile),
            _ => {}
        }
    }

    /// Forgets a login that has ended. Returns when its oldest unanswered command was sent.
    pub fn forget(&mut self, shared: &mut Shared) -> Option<Instant> {
        self.claimed.drain(..).for_each(|tile| _ = shared.claims.remove(&tile));
        self.unanswered.clear();
        self.expected = None;
        shared.members[self.index].strides.clear();
        shared.members[self.index].waiting_since.take()
    }

    fn answer(&mut self, swarm: &Swarm, refusal: Option<&str>) {
        let Some((sent, is_step)) = self.unanswered.pop_front() else { return };
        let Shared { members, report, .. } = &mut *swarm.lock();
        let member = &mut members[self.index];
        member.waiting_since = self.unanswered.front().map(|&(sent, _)| sent);
        report.pause(sent.elapsed());
        if let Some(reason) = refusal {
            *report.refusals.entry(reason.into()).or_default() += 1;
        }
        let oldest = member.first_unanswered();
        if !is_step || oldest == member.strides.len() {
            return;
        }
        if refusal.is_some() {
            report.steps_refused += 1;
            member.strides.remove(oldest);
            return;
        }
        let stride = &mut member.strides[oldest];
        stride.answered = true;
        report.steps += 1;
        report.shard_crossings += u64::from(stride.crosses_border);
        self.expected = self.expected.map(|from| {
            self.displaced |= matches!(swarm.world.step(from, stride.direction), Step::Teleport(_));
            from.toward(stride.direction)
        });
        if oldest >= STRIDES_KEPT {
            member.strides.pop_front();
        }
    }

    fn place(&mut self, shared: &mut Shared, tile: Tile) {
        match self.expected.replace(tile).map(|expected| expected.distance(tile)) {
            None | Some(0) => {}
            Some(..=STEP_BACK) if !self.displaced => shared.report.step_backs += 1,
            Some(_) => self.displaced = true,
        }
        self.claimed.drain(..).for_each(|tile| _ = shared.claims.remove(&tile));
        self.claimed.push(tile);
        let mut at = tile;
        let member = &mut shared.members[self.index];
        for stride in member.strides.range_mut(member.first_unanswered()..) {
            at = at.toward(stride.direction);
            stride.to = at;
            self.claimed.push(at);
        }
        shared.claims.extend(&self.claimed);
    }
}
