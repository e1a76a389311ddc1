//! Decides what each entity that is due does next, and runs that.

use std::time::Duration;

use pampa_proto::client::command::Action;
use pampa_rules::host::{Cause, Change, Timer};
use pampa_world::{Direction, EntityId, Way};

use crate::{
    context::{Context, Job},
    entity::{Doing, Entity, Exit, NextStep, STEPS},
    journal::Entry,
    play::{
        hooks,
        motion::{self, Crossing, Purpose},
    },
    protocols::{effects::Effects, handoffs::Handoffs, sessions::Sessions},
    readers::interest::Interest,
    refusal::Refusal,
    state::Phase,
};

/// Hooks that cause each other without end must not stop the rest of the shard.
const TASKS_PER_TICK: usize = 64;
/// Entities that are woken in a tick get a few passes, so that a blow and its answer share it.
const PASSES: usize = 4;

pub(crate) struct Runner<'a> {
    pub sessions: &'a mut Sessions,
    pub handoffs: &'a mut Handoffs,
    pub effects: &'a mut Effects,
    pub interest: &'a Interest,
    pub resume_time: Duration,
}

/// The things that an entity can do, most urgent first. `next_task` puts a few cases before all.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Task {
    LogOut,
    /// Before the next hook, which could ask for another in its place.
    Step,
    Inbox,
    Teleport,
    Push,
    Respawn,
    /// The timer at this index.
    Timer(usize),
    Command,
    /// The game's `leave`.
    Leave,
    /// Its gateway has been gone for the resume time.
    Abandon,
    Turn,
    /// Last, as many may wait and each takes a commit.
    Letter,
}

impl Runner<'_> {
    pub fn run_due(&mut self, cx: &mut Context) {
        cx.scheduler.wake_due(&mut cx.state, cx.time.now);
        for _ in 0..PASSES {
            for _ in 0..cx.scheduler.ready() {
                let id = cx.scheduler.pop().expect("it is within the length");
                if let Some(at) = self.advance(cx, id).filter(|_| cx.state.get(id).is_some()) {
                    cx.scheduler.wake_at(&mut cx.state, id, at);
                }
            }
        }
    }

    /// Runs one entity's tasks. Returns when the next is due.
    fn advance(&mut self, cx: &mut Context, id: EntityId) -> Option<Duration> {
        for _ in 0..TASKS_PER_TICK {
            self.sessions.retry_attach(cx, id);
            let (at, task) = next_task(cx, cx.state.get(id)?, self.resume_time)?;
            if at > cx.now() {
                return Some(at);
            }
            if let Some(crossing) = self.run(cx, id, task) {
                self.handoffs.offer(cx, crossing);
            }
            self.effects.send(cx);
        }
        Some(cx.now() + Duration::from_millis(1))
    }

    fn run(&mut self, cx: &mut Context, id: EntityId, task: Task) -> Option<Crossing> {
        match task {
            Task::Command => return run_command(cx, id),
            Task::Teleport => return motion::teleport(cx, id),
            Task::Push => return motion::push(cx, id),
            Task::Respawn => return motion::respawn(cx, id),
            Task::Step => {
                let step = cx.state.work(id).next_step.take();
                let NextStep { way, is_paced } = step.expect("it has a step to take");
                return motion::step(cx, id, way, Purpose::Step { is_paced });
            }
            Task::Inbox => {
                let cause = cx.state.work(id).inbox.pop_front().expect("the inbox has something");
                hooks::run(cx, id, cause);
            }
            Task::Timer(index) => {
                let Timer { cause, tries, .. } = cx.state.change_work(id).timers.remove(index);
                hooks::run(cx, id, Job { tries: Some(tries), ..cause.into() });
            }
            Task::Letter => {
                let (_, letter) = cx.state.entity(id).work.mailbox.next().expect("it has a letter");
                hooks::run(cx, id, Cause::Letter(letter.clone()));
            }
            Task::Turn => {
                cx.state.work(id).next_turn = None;
                let at = cx.state.entity(id).subregion;
                if self.interest.is_awake(at) {
                    cx.state.log(Entry::TurnTaken(at.region()));
                    hooks::run(cx, id, Cause::Turn);
                }
            }
            Task::Abandon => {
                let player = cx.state.player(id);
                player.exit.get_or_insert(Exit::Abandoned);
                player.unattended = None;
            }
            Task::Leave => {
                cx.state.player(id).has_left = true;
                hooks::run(cx, id, Cause::Leave);
            }
            Task::LogOut => Sessions::log_out(cx, id),
        }
        None
    }
}

/// What an entity does next, and when.
fn next_task(cx: &Context, entity: &Entity, resume_time: Duration) -> Option<(Duration, Task)> {
    let (now, work, player) = (cx.now(), &entity.work, entity.player());
    let phase = cx.state.regions().phase(entity.region())?;
    if work.doing != Doing::Nothing || phase == Phase::Giving {
        return None;
    }
    if work.has_local_hook() {
        return Some((now, Task::Inbox));
    }
    if player.is_some_and(|player| player.has_left) {
        return Some((now, Task::LogOut));
    }
    let exit = player.and_then(|player| player.exit.as_ref());
    let is_put_out = exit.is_some_and(|exit| *exit != Exit::Asked);
    let leaves_at =
        exit.map(|it| if matches!(it, Exit::Kicked(_)) { now } else { entity.stays_until });
    if phase == Phase::Settling {
        // All else goes with the region.
        return leaves_at.filter(|&at| is_put_out && at <= now).map(|_| (now, Task::Leave));
    }
    if work.next_step.is_some_and(|step| !step.is_paced) {
        return Some((now, Task::Step));
    }

    let unstalled = work.stall.map_or(now, |stall| stall.retry_at);
    let unheld = |at: Duration| at.max(cx.scheduler.held_until);
    if !entity.is_present {
        return Some((unheld(work.respawns_at).max(unstalled), Task::Respawn));
    }
    let timer = work.timers.iter().zip(0..).map(|(timer, index)| (timer.at, index)).min();
    let may_step = work.pace.ready_at(STEPS).max(unstalled);
    let command = player.and_then(|player| player.commands.front()).filter(|_| !is_put_out);
    let command = command.map(|command| match command.action {
        Some(Action::Step(_) | Action::Diagonal(_)) => may_step,
        _ => now,
    });
    let is_still = work.teleport.is_none() && work.next_step.is_none() && work.push.is_none();
    let next_step = work.next_step.filter(|_| work.inbox.front() != Some(&Cause::Stepped));
    let tasks = [
        (work.inbox.front().map(|_| now), Task::Inbox),
        (work.teleport.map(|_| unstalled), Task::Teleport),
        (work.push.map(|_| unstalled), Task::Push),
        (next_step.map(|_| may_step).filter(|_| work.push.is_none()), Task::Step),
        (timer.map(|(at, _)| unheld(at)), Task::Timer(timer.map_or(0, |(_, index)| index))),
        (command.filter(|_| is_still), Task::Command),
        (leaves_at.filter(|_| command.is_none()), Task::Leave),
        (player.and_then(|it| it.unattended).map(|at| at + resume_time), Task::Abandon),
        (work.next_turn.filter(|_| is_still).map(unheld), Task::Turn),
        (work.mailbox.next().map(|(due, _)| unheld(due)), Task::Letter),
    ];
    tasks.into_iter().filter_map(|(at, task)| Some((at?.max(now), task))).min()
}

fn run_command(cx: &mut Context, id: EntityId) -> Option<Crossing> {
    let command = cx.state.player(id).commands.front().expect("it has a command").clone();
    let number = command.number;
    match command.action {
        Some(Action::Diagonal(_)) if !cx.game.constants().diagonals => {
            cx.state.answer(id, number, Some(Refusal::Blocked));
        }
        Some(action) if let Some(way) = Way::of_command(&action) => {
            return motion::step(cx, id, way, Purpose::Command(number));
        }
        Some(Action::Turn(way)) if let Ok(way) = Direction::try_from(way) => {
            cx.state.change(cx.time.now, id, [Change::Heading(way)]);
            cx.state.answer(id, number, None);
        }
        Some(Action::Game(payload)) => hooks::run(cx, id, Cause::Command { number, payload }),
        _ => cx.state.answer(id, number, Some(Refusal::Malformed)),
    }
    None
}
