//! Runs the game's hooks, each as a transaction.

use std::time::Duration;

use pampa_proto::shard::{Bounce, Effect, effect, to_gateway};
use pampa_rules::{
    Hook, Reason, Recovery,
    host::{Cause, Change, Failure, LastAct, Message, Outcome, Remote, Timer},
};
use pampa_store::{Lane, Notice, Operation, Receipt, Stored, Verdict};
use pampa_world::{Durable, EntityId, Kind, Letter, Target};

use super::presence;
use crate::{
    context::{Context, Job, Waiter},
    entity::Doing,
    host::Failed,
    journal::Entry,
    refusal::Refusal,
    saved,
    scheduler::turn_time,
};

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(60);
/// Hooks other than timers that may wait to be tried again for one entity. Further ones are given up.
const RETRY_LIMIT: usize = 64;

pub(crate) fn run(cx: &mut Context, id: EntityId, job: impl Into<Job>) {
    let (job, entity): (Job, _) = (job.into(), cx.state.entity(id));
    let remote = Remote { fetched: &job.fetched, pick_anchor: &|rng| cx.cluster.pick_anchor(rng) };
    match (cx.game.run(&cx.state, cx.time, entity, &job.cause, remote), job.cause.command()) {
        (Some(Ok(Outcome { waits_for: Some(holder), .. })), _) => fetch(cx, id, job, holder),
        (Some(Ok(outcome)), _) => conclude(cx, id, job, outcome),
        (Some(Err(why)), Some(number)) => cx.state.answer(id, number, Some(Refusal::Game(why))),
        _ => {
            report_faults(cx, job.cause.command());
            undo(cx, id, job, Reason::Failed)
        }
    }
}

/// Tells the log, the trace and the game's channel of the hooks that the game has given up.
pub(crate) fn report_faults(cx: &mut Context, command: Option<u32>) {
    for (Failed { id, hook, error }, line) in cx.game.take_faults(cx.time.now) {
        tracing::error!(entity = %id, hook = hook.name(), cause = error, "a hook failed, and was undone");
        let command = command.filter(|_| hook == Hook::Command);
        cx.state.log(Entry::HookFailed { id, hook, command, error });
        line.into_iter()
            .for_each(|(channel, payload)| cx.state.log(Entry::Line { channel, payload }));
    }
}

/// Removes an entity for good, with no hook of the game's.
pub(crate) fn vanish(cx: &mut Context, id: EntityId) {
    let outcome =
        Outcome { last: Some(LastAct::Despawn { returns_in: None }), ..Outcome::default() };
    conclude(cx, id, Cause::Turn.into(), outcome);
}

/// Freezes the entity while the items that its hook has asked for are read.
fn fetch(cx: &mut Context, id: EntityId, job: Job, holder: EntityId) {
    if !may_commit(cx, &job) {
        return undo(cx, id, job, Reason::Unavailable);
    }
    cx.state.work(id).doing = Doing::Committing;
    cx.commits
        .push(Operation::Reread(Notice::Inventory(holder)), Waiter::Fetch { id, job, holder });
}

pub(crate) fn handle_fetched(
    cx: &mut Context,
    id: EntityId,
    mut job: Job,
    holder: EntityId,
    receipt: &Receipt,
) {
    if cx.state.get(id).is_some() {
        cx.state.work(id).doing = Doing::Nothing;
        cx.scheduler.wake(id);
        job.fetched.push((holder, receipt.inventories[&holder].clone()));
        run(cx, id, job);
    }
}

/// A logout waits for the database in any case.
fn may_commit(cx: &Context, job: &Job) -> bool {
    job.cause == Cause::Leave || cx.can_commit(Lane::State)
}

/// Applies a hook's outcome, at once or after a commit.
fn conclude(cx: &mut Context, id: EntityId, job: Job, mut outcome: Outcome) {
    match &job.cause {
        Cause::Letter(letter) => outcome.durable.insert(0, Durable::Handled(letter.id)),
        Cause::Undone(failure) if let Cause::Letter(letter) = &failure.cause => {
            recover_letter(&mut outcome, failure, letter, id, cx.game.mint_id());
        }
        _ => {}
    }
    let entity = cx.state.entity(id);
    let mut sends = outcome.messages.iter().any(|it| matches!(it, Message::Effect(..)));
    if let (Cause::Undone(failure), Some(chosen)) = (&job.cause, outcome.recovery) {
        recover(&mut outcome, failure, chosen, &entity.work.timers);
        // After a crash the row would have it tried again, though its sender has it back.
        sends |= failure.may_be_saved
            && outcome.messages.iter().any(|it| matches!(it, Message::Return(..)));
    }
    match &mut outcome.last {
        Some(LastAct::Despawn { returns_in: None }) => outcome.durable.push(Durable::Vanish),
        Some(LastAct::Despawn { .. }) => outcome.saves = true,
        // The time that a turn returns is the creature's pace.
        Some(LastAct::Step { is_paced, .. }) => *is_paced &= job.cause != Cause::Turn,
        _ => {}
    }
    // An effect leaves only once nothing can send it a second time.
    let runs_again_after_a_crash =
        job.tries.is_some() || matches!(job.cause, Cause::Enter | Cause::Leave | Cause::Undone(_));
    let is_durable =
        outcome.saves || !outcome.durable.is_empty() || (sends && runs_again_after_a_crash);
    let is_in_doubt =
        job.cause.command().zip(entity.player()).is_some_and(|(number, it)| number <= it.in_doubt);
    match is_durable {
        false if sends && is_in_doubt => undo(cx, id, job, Reason::Unavailable),
        false => apply(cx, id, &job.cause, outcome),
        true if may_commit(cx, &job) => transact(cx, id, job, outcome),
        true => undo(cx, id, job, Reason::Unavailable),
    }
}

/// Freezes the entity, and commits its row as it will be after the hook.
fn transact(cx: &mut Context, id: EntityId, job: Job, outcome: Outcome) {
    cx.state.work(id).doing = Doing::Committing;
    let (mut after, command) = (cx.state.entity(id).clone(), job.cause.command());
    outcome.changes.iter().for_each(|change| _ = after.apply(cx.now(), change.clone()));
    if let Some(act) = &outcome.last {
        after.work.plan(cx.now(), act);
        after.is_present = !matches!(act, LastAct::Despawn { .. });
    }
    if let Some((number, player)) = command.zip(after.work.player.as_mut()) {
        player.answer(number);
    }
    if after.info.solid && cx.state.entity(id).is_present {
        cx.state.reserve(after.info.tile, id);
    }
    let (row, changes) = (saved::row(cx.time, &after), outcome.durable.clone());
    cx.state.log(Entry::TransactionBegun { id, command, changes: changes.len() });
    cx.commits.push(
        Operation::Transact { row, changes },
        Waiter::Transaction(id, job, Box::new(outcome)),
    );
}

pub(crate) fn handle_verdict(
    cx: &mut Context,
    (id, job, outcome): (EntityId, Job, Outcome),
    verdict: Verdict,
    receipt: &Receipt,
) {
    cx.state.log(Entry::TransactionEnded { id, verdict });
    let Some(entity) = cx.state.get(id) else { return };
    let (tile, subregion, now) = (entity.info.tile, entity.subregion, cx.now());
    if verdict == Verdict::Done {
        // While it is still frozen. If `create` never returns, the entity's row is newer than it is.
        admit_spawned(cx, &outcome.durable, receipt);
    }
    cx.state.unreserve(tile, id);
    cx.scheduler.wake(id);
    let work = cx.state.work(id);
    work.doing = Doing::Nothing;
    if let (Verdict::Done | Verdict::Handled, Some(&Durable::Handled(letter))) =
        (verdict, outcome.durable.first())
    {
        work.mailbox.remove(letter);
        read_more_letters(cx, id);
    }
    let work = cx.state.work(id);
    match verdict {
        Verdict::Done => {
            work.saved_in = subregion;
            apply(cx, id, &job.cause, outcome);
        }
        Verdict::Outdated => match job {
            // It is still first among the player's commands, or the entity's letters.
            Job { cause: Cause::Command { .. } | Cause::Letter(_), .. } => {}
            Job { cause: Cause::Turn, .. } => work.next_turn = Some(now),
            Job { cause, tries: Some(tries), .. } => {
                work.timers.insert(0, Timer { at: now, cause, tries })
            }
            Job { cause, tries: None, .. } => work.inbox.push_front(cause),
        },
        Verdict::Handled => {}
        Verdict::Full => undo(cx, id, job, Reason::Full),
        Verdict::Conflict | Verdict::Found(_) => undo(cx, id, job, Reason::Conflict),
        Verdict::Failed => undo(cx, id, job, Reason::Rejected),
        Verdict::Stale => presence::disown(cx, id),
    }
}

fn admit_spawned(cx: &mut Context, changes: &[Durable], receipt: &Receipt) {
    for change in changes {
        let &Durable::Spawn { ref row, kind, definition, ref name } = change else { continue };
        let stored =
            Stored { row: row.clone(), kind, definition, name: name.clone(), ..Stored::default() };
        presence::admit_stored(cx, &stored, receipt);
    }
}

fn read_more_letters(cx: &mut Context, id: EntityId) {
    if cx.state.work(id).mailbox.take_wants_more(cx.time.now) {
        cx.commits.reread(Notice::Inventory(id));
    }
}

/// Does all that a hook asked for.
fn apply(cx: &mut Context, id: EntityId, cause: &Cause, outcome: Outcome) {
    let now = cx.now();
    cx.state.change(now, id, outcome.changes);
    match cause {
        Cause::Turn => cx.state.work(id).next_turn = outcome.next_turn.map(|it| turn_time(now, it)),
        Cause::Effect { .. } | Cause::Letter(_)
            if cx.state.entity(id).info.kind == Kind::Creature =>
        {
            cx.state.work(id).next_turn.get_or_insert(turn_time(now, Duration::ZERO));
        }
        Cause::Undone(failure) => {
            if let Cause::Letter(letter) = &failure.cause
                && failure.reason != Reason::Unavailable
            {
                cx.commits
                    .push(Operation::PutOff { recipient: id, letter: letter.id }, Waiter::Nobody);
            }
            read_more_letters(cx, id);
        }
        _ => {}
    }
    if let Cause::Letter(_) = cause {
        cx.state.log(Entry::LetterHandled);
    }
    outcome.messages.into_iter().for_each(|message| deliver(cx, id, message));
    if let Some(number) = cause.command() {
        cx.state.answer(id, number, None);
    }
    if let Some(act) = outcome.last {
        cx.state.work(id).plan(now, &act);
        if let LastAct::Despawn { returns_in } = act {
            presence::despawn(cx, id, returns_in.is_some());
        }
    }
}

fn deliver(cx: &mut Context, id: EntityId, message: Message) {
    let (target, payload) = match message {
        Message::Tell(payload) => return cx.state.tell(id, to_gateway::Message::Event(payload)),
        Message::Emit(payload, seen_by) => return cx.state.emit(id, payload, seen_by),
        Message::Line { channel, payload } => {
            return cx.state.log(Entry::Line { channel, payload });
        }
        Message::Broadcast(payload) => return cx.state.log(Entry::Broadcast(payload)),
        Message::Return(to, payload) => return cx.outbox.send_back(to, payload, Bounce::Undone),
        Message::Effect(Target::Id(to), payload) => (effect::Target::Entity(to.0), payload),
        Message::Effect(Target::Name(to), payload) => (effect::Target::Name(to), payload),
        Message::Effect(Target::Actor(to), payload) => (effect::Target::Actor(to), payload),
    };
    let effect = Effect { target: Some(target), sender: id.0, payload, ..Effect::default() };
    cx.outbox.effects.push_back(effect);
}

/// A player or the game is always told of a hook that came to nothing.
fn undo(cx: &mut Context, id: EntityId, Job { cause, tries, .. }: Job, reason: Reason) {
    if let Some(number) = cause.command() {
        return cx.state.answer(id, number, Some(Refusal::Undone(reason)));
    }
    cx.state.log(Entry::HookUndone);
    let (hook, may_be_saved) = (cause.hook().name(), tries.is_some());
    let tries = match &cause {
        Cause::Letter(letter) => cx.state.entity(id).work.mailbox.tries(letter.id),
        _ => tries.unwrap_or(0),
    };
    tracing::warn!(entity = %id, hook, ?reason, tries, "a hook was undone");
    match cause {
        Cause::Turn => cx.state.work(id).next_turn = Some(cx.time.now + FIRST_RETRY),
        // The game has had its say, and that came to nothing as well.
        Cause::Undone(ref failure) => {
            let can_save = reason != Reason::Rejected && cx.can_commit(Lane::State);
            let recovery = match failure.cause {
                // It can go back only with a commit that takes it out of the row.
                Cause::Effect { .. } if failure.may_be_saved && !can_save => Recovery::TryAgain,
                _ => failure.describe(|_| Some(())).usual_recovery(),
            };
            let outcome = Outcome { recovery: Some(recovery), ..Outcome::default() };
            conclude(cx, id, cause.into(), outcome);
        }
        cause => {
            let failure = Box::new(Failure { cause, reason, tries, may_be_saved });
            cx.state.work(id).inbox.push_front(Cause::Undone(failure));
        }
    }
}

/// Adds the recovery to what the hook `undone` wants done, so that both happen or neither.
fn recover(outcome: &mut Outcome, failure: &Failure, recovery: Recovery, timers: &[Timer]) {
    let Failure { cause, may_be_saved, .. } = failure.clone();
    let waiting = timers.iter().filter(|timer| !timer.is_the_games());
    let has_room = may_be_saved || cause == Cause::Enter || waiting.count() < RETRY_LIMIT;
    match (recovery, cause) {
        (_, Cause::Letter(_)) => {}
        (Recovery::TryAgain, cause) if has_room && cause != Cause::Leave => {
            let (at, tries) = next_try(failure);
            outcome.changes.push(Change::SetTimer(Timer { at, cause, tries }));
        }
        (Recovery::TryAgain | Recovery::SendBack, Cause::Effect { from, payload }) => {
            outcome.messages.push(Message::Return(from, payload));
        }
        _ => {}
    }
}

/// As [`recover`], for a letter to `recipient`. One that goes back gets the id `new_id`.
fn recover_letter(
    outcome: &mut Outcome,
    failure: &Failure,
    letter: &Letter,
    recipient: EntityId,
    new_id: EntityId,
) {
    if outcome.recovery == Some(Recovery::TryAgain) {
        let (delay, tries) = next_try(failure);
        return outcome.changes.push(Change::PutOffLetter { id: letter.id, delay, tries });
    }
    outcome.durable.insert(0, Durable::Handled(letter.id));
    if outcome.recovery == Some(Recovery::SendBack) && letter.bounce.is_none() {
        let back = Letter {
            id: new_id,
            sender: recipient,
            bounce: Some(Bounce::Undone),
            ..letter.clone()
        };
        outcome.durable.push(Durable::Post { to: Target::Id(letter.sender), letter: back });
    }
}

/// The pause before it, and how often the hook has then been undone.
fn next_try(&Failure { reason, tries, .. }: &Failure) -> (Duration, u32) {
    match reason {
        Reason::Unavailable => (FIRST_RETRY, tries),
        _ => (LONGEST_RETRY.min(FIRST_RETRY * 2_u32.pow(tries.min(16))), tries.saturating_add(1)),
    }
}
