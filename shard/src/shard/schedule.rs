//! Decides what each entity does next, and when it is looked at again.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, VecDeque},
    time::Duration,
};

use pampa_proto::client::command::Action;
use pampa_world::{Direction, EntityId};

use super::{Shard, hooks::Job};
use crate::{
    entity::{Doing, Entity, Exit, Timer, Trip},
    rules::call::Cause,
    scene::Phase,
};

/// How far ahead of a steady pace a rested walker may get, so that a lag burst is not punished.
pub(super) const STEP_CREDIT: Duration = Duration::from_secs(2);
const LONGEST_HOLD: Duration = Duration::from_secs(30);
/// Hooks that cause each other without end must not stop the rest of the shard.
const TASKS_PER_TICK: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Schedule {
    ready: VecDeque<EntityId>,
    alarms: BinaryHeap<Reverse<(Duration, EntityId)>>,
    held_until: Duration,
}

impl Schedule {
    pub fn next_due(&self, now: Duration) -> Option<Duration> {
        if self.ready.is_empty() { self.alarms.peek().map(|alarm| alarm.0.0) } else { Some(now) }
    }
}

/// The things that an entity can do, most urgent first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Task {
    Reclaim,
    LogOut,
    /// Before the next hook, which could ask for another in its place.
    Step,
    Inbox,
    Teleport,
    Respawn,
    Timer(usize),
    Command,
    Part,
    Abandon,
    Turn,
}

impl Shard {
    /// Has the entity looked at in this tick.
    pub(super) fn rouse(&mut self, id: EntityId) {
        self.schedule.ready.push_back(id);
    }

    pub(super) fn hold(&mut self, time: Duration) {
        self.schedule.held_until = self.now + time.min(LONGEST_HOLD);
        self.schedule.ready.extend(self.scene.entities.keys());
    }

    pub(super) fn run_due(&mut self) {
        while let Some(&Reverse((at, id))) =
            self.schedule.alarms.peek().filter(|a| a.0.0 <= self.now)
        {
            self.schedule.alarms.pop();
            if let Some(entity) = self.scene.entities.get_mut(&id)
                && entity.alarm.take_if(|alarm| *alarm == at).is_some()
            {
                self.rouse(id);
            }
        }
        // Those roused meanwhile get a few rounds, so that a blow and its answer share a tick.
        for _ in 0..4 {
            for _ in 0..self.schedule.ready.len() {
                let id = self.schedule.ready.pop_front().expect("it is within the length");
                self.advance(id);
            }
        }
    }

    fn advance(&mut self, id: EntityId) {
        for _ in 0..TASKS_PER_TICK {
            self.unpark(id);
            let Some(entity) = self.scene.entities.get(&id) else { return };
            let Some((at, task)) = self.next_task(entity) else { return };
            if at > self.now {
                return self.set_alarm(id, at);
            }
            self.run_task(id, task);
        }
        self.set_alarm(id, self.now + Duration::from_millis(1));
    }

    fn set_alarm(&mut self, id: EntityId, at: Duration) {
        if let Some(entity) = self.scene.entities.get_mut(&id)
            && entity.alarm.is_none_or(|alarm| at < alarm)
        {
            entity.alarm = Some(at);
            self.schedule.alarms.push(Reverse((at, id)));
        }
    }

    fn next_task(&self, entity: &Entity) -> Option<(Duration, Task)> {
        let now = self.now;
        match entity.doing {
            Doing::Nothing => {}
            Doing::Offered { deadline, .. } => return Some((deadline, Task::Reclaim)),
            _ => return None,
        }
        let player = entity.player.as_deref();
        let phase = self.scene.phase(entity.region()).filter(|&phase| phase != Phase::Giving)?;
        if entity.inbox.front().is_some_and(Cause::cannot_travel) {
            return Some((now, Task::Inbox));
        }
        if player.is_some_and(|player| player.parted) {
            return Some((now, Task::LogOut));
        }
        let exit = player.and_then(|it| it.exit.as_ref());
        let put_out = exit.is_some_and(|it| *it != Exit::Asked);
        let parts_at =
            exit.map(|it| if matches!(it, Exit::Kicked(_)) { now } else { entity.stays_until });
        if phase == Phase::Settling {
            // All else goes with the region.
            return parts_at.filter(|&at| put_out && at <= now).map(|_| (now, Task::Part));
        }

        let unstalled = entity.stall.map_or(now, |stall| stall.retry_at);
        let unheld = |at: Duration| at.max(self.schedule.held_until);
        if let Some(at) = entity.returns_at {
            return Some((unheld(at).max(unstalled), Task::Respawn));
        }
        let timer = entity.timers.iter().zip(0..).map(|(timer, index)| (timer.at, index)).min();
        let may_step = entity.pace.saturating_sub(STEP_CREDIT).max(unstalled);
        let command = player.and_then(|it| it.commands.front()).filter(|_| !put_out);
        let command = command.map(|command| match command.action {
            Some(Action::Step(_)) => may_step,
            _ => now,
        });
        let is_moored = entity.bound_for.is_none() && entity.next_step.is_none();
        let next_step = entity.next_step.filter(|_| entity.inbox.front() != Some(&Cause::Stepped));
        let tasks = [
            (entity.inbox.front().map(|_| now), Task::Inbox),
            (entity.bound_for.map(|_| unstalled), Task::Teleport),
            (next_step.map(|_| may_step), Task::Step),
            (timer.map(|(at, _)| unheld(at)), Task::Timer(timer.map_or(0, |(_, index)| index))),
            (command.filter(|_| is_moored), Task::Command),
            (parts_at.filter(|_| command.is_none()), Task::Part),
            (
                player.and_then(|it| it.unattended).map(|at| at + self.settings.resume_time),
                Task::Abandon,
            ),
            (entity.next_turn.filter(|_| is_moored).map(unheld), Task::Turn),
        ];
        tasks.into_iter().filter_map(|(at, task)| Some((at?.max(now), task))).min()
    }

    fn run_task(&mut self, id: EntityId, task: Task) {
        let entity = self.scene.entity(id);
        match task {
            Task::Reclaim => self.reclaim(id),
            Task::LogOut => self.log_out(id),
            Task::Inbox => {
                let cause = entity.inbox.pop_front().expect("the inbox has something");
                self.run_hook(id, cause);
            }
            Task::Teleport => {
                let to = entity.bound_for.expect("it is bound somewhere");
                self.jump(id, to, Trip::Teleport);
            }
            Task::Step => {
                let way = entity.next_step.take().expect("it has a step to take");
                self.step(id, way, Trip::Step { is_paced: true });
            }
            Task::Respawn => {
                let home = entity.home;
                self.jump(id, home, Trip::Respawn);
            }
            Task::Timer(index) => {
                let Timer { cause, tries, .. } = entity.timers.remove(index);
                self.mark_unsaved(id);
                self.run_hook(id, Job { cause, tries: Some(tries) });
            }
            Task::Command => self.run_command(id),
            Task::Part => {
                self.player(id).parted = true;
                self.run_hook(id, Cause::Leave);
            }
            Task::Abandon => {
                let player = self.player(id);
                player.exit.get_or_insert(Exit::Abandoned);
                player.unattended = None;
            }
            Task::Turn => {
                entity.next_turn = None;
                let at = entity.subregion;
                if self.attention.awake.contains(&at) {
                    self.heartbeat.count_work(at.region());
                    self.run_hook(id, Cause::Turn);
                }
            }
        }
    }

    fn run_command(&mut self, id: EntityId) {
        let command = self.player(id).commands.front().expect("it has a command").clone();
        let number = command.number;
        let direction = |direction: i32| Direction::try_from(direction).ok();
        match command.action {
            Some(Action::Step(way)) if let Some(way) = direction(way) => {
                self.step(id, way, Trip::Command(number));
            }
            Some(Action::Turn(way)) if let Some(way) = direction(way) => {
                self.face(id, way);
                self.answer(id, number, None);
            }
            Some(Action::Game(payload)) => self.run_hook(id, Cause::Command { number, payload }),
            _ => self.answer(id, number, Some("malformed")),
        }
    }
}

/// A walker's pace once it has taken a step.
pub(super) fn paced(pace: Duration, now: Duration) -> Duration {
    pace.max(now) + Duration::from_millis(pampa_proto::STEP_MS.into())
}
