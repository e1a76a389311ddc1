//! One bot's own commands: what is unanswered, and where it will stand if they all succeed.

use pampa_world::{Direction, Step, Tile};
use tokio::time::Instant;

use crate::{
    assignment::is_border,
    swarm::{SentStep, Shared, Swarm},
};
use pampa_client::Event;

/// Answered steps kept for the others to time: about seven seconds' worth.
const STEPS_KEPT: usize = 32;
/// A jump of the bot's own position up to this far is a step back. A longer one is a teleport.
const STEP_BACK: u32 = 4;

#[derive(Debug, Default)]
pub struct Prediction {
    index: usize,
    serial: u64,
    /// Where the answers so far have put it. `None` before its first position.
    expected: Option<Tile>,
    /// Where it stands, then where each unanswered step leads.
    claimed: Vec<Tile>,
    /// The game has taken it elsewhere, as it does with the dead.
    pub displaced: bool,
}

impl Prediction {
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
        let member = &mut shared.members[self.index];
        member.unanswered.push_back((Instant::now(), step.is_some()));
        let Some(((direction, due), from)) = step.zip(self.tip()) else { return };
        let to = from.toward(direction);
        let crosses_border = is_border(&swarm.world, &shared.directory, from, to);
        self.serial += 1;
        let serial = self.serial;
        member.steps.push_back(SentStep {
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
    pub fn on_event(&mut self, swarm: &Swarm, event: &Event) {
        match event {
            Event::Answered { refusal, .. } => self.answer(swarm, refusal.as_deref()),
            &Event::Position(tile) => self.place(&mut swarm.lock(), tile),
            _ => {}
        }
    }

    /// Forgets a login that has ended. Returns when its oldest unanswered command was sent.
    pub fn forget(&mut self, shared: &mut Shared) -> Option<Instant> {
        self.claimed.drain(..).for_each(|tile| _ = shared.claims.remove(&tile));
        self.expected = None;
        let member = &mut shared.members[self.index];
        member.steps.clear();
        member.unanswered.drain(..).next().map(|(sent, _)| sent)
    }

    fn answer(&mut self, swarm: &Swarm, refusal: Option<&str>) {
        let Shared { members, report, .. } = &mut *swarm.lock();
        let member = &mut members[self.index];
        let Some((sent, is_step)) = member.unanswered.pop_front() else { return };
        report.pause(sent.elapsed());
        if let Some(reason) = refusal {
            *report.refusals.entry(reason.into()).or_default() += 1;
        }
        let oldest = member.first_unanswered();
        if !is_step || oldest == member.steps.len() {
            return;
        }
        if refusal.is_some() {
            report.steps_refused += 1;
            member.steps.remove(oldest);
            return;
        }
        let step = &mut member.steps[oldest];
        step.answered = true;
        report.steps += 1;
        report.shard_crossings += u64::from(step.crosses_border);
        self.expected = self.expected.map(|from| {
            self.displaced |= matches!(swarm.world.step(from, step.direction), Step::Teleport(_));
            from.toward(step.direction)
        });
        if oldest >= STEPS_KEPT {
            member.steps.pop_front();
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
        for step in member.steps.range_mut(member.first_unanswered()..) {
            at = at.toward(step.direction);
            step.to = at;
            self.claimed.push(at);
        }
        shared.claims.extend(&self.claimed);
    }
}
