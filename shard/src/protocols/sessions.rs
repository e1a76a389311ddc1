//! The conversation with gateways: attaching to a character, its commands, and logging out.

use pampa_proto::shard::{
    Attach, Commands, Elsewhere, Empty, LastSeen, Left, SavedState, ToShard, to_gateway::Message,
    to_shard,
};
use pampa_rules::host::Cause;
use pampa_store::{Operation, Receipt, Stored, Verdict};
use pampa_world::{EntityId, GatewayId, Pace, Position, Tile, Version};
use prost::Message as _;
use rustc_hash::FxHashMap;

use crate::{
    context::{Context, Waiter},
    entity::{Doing, Entity, Exit, Player, STEPS, Session},
    journal::Entry,
    play::presence,
    state::Phase,
};

/// Commands that may wait for one character. The gateway sends again those that are dropped.
const COMMAND_LIMIT: usize = 256;

/// The attaches that cannot be answered yet.
#[derive(Debug, Default)]
pub(crate) struct Sessions {
    /// Those for which the character's row is being read.
    entering: FxHashMap<EntityId, (Session, Attach)>,
    /// The latest for each character that is entering, frozen or going out.
    waiting: FxHashMap<EntityId, (Session, Attach)>,
}

impl Sessions {
    pub fn handle(&mut self, cx: &mut Context, gateway: GatewayId, message: ToShard) {
        let from = Session { gateway, id: EntityId(message.entity), number: message.session };
        let current = cx.state.get(from.id).and_then(|it| it.session()).map(|it| it.number);
        match message.message {
            None => {}
            Some(to_shard::Message::Attach(attach)) => self.attach(cx, from, attach),
            Some(message) if current == Some(from.number) => {
                let player = cx.state.player(from.id);
                (player.unattended, player.heard_at) = (None, cx.time.now);
                // It can be abandoned and still here, while the game makes it stay.
                player.exit.take_if(|exit| *exit == Exit::Abandoned && !player.has_left);
                match message {
                    to_shard::Message::Commands(commands) => accept(player, commands),
                    _ => _ = player.exit.get_or_insert(Exit::Asked),
                }
                cx.scheduler.wake(from.id);
            }
            _ if current > Some(from.number) => tell(cx, from, Message::Displaced(Empty {})),
            _ => tell(cx, from, Message::Elsewhere(Elsewhere::default())),
        }
    }

    pub fn handle_gateway_lost(cx: &mut Context, gateway: GatewayId) {
        for id in cx.state.select(|it| it.player().is_some_and(|player| player.gateway == gateway))
        {
            cx.state.player(id).unattended.get_or_insert(cx.time.now);
            cx.scheduler.wake(id);
        }
    }

    /// Serves an attach that waits for this character, if it need wait no longer.
    pub fn retry_attach(&mut self, cx: &mut Context, id: EntityId) {
        if self.waiting.contains_key(&id) && !self.must_wait(cx, id) {
            let (from, attach) = self.waiting.remove(&id).expect("it is waiting");
            self.attach(cx, from, attach);
        }
    }

    fn attach(&mut self, cx: &mut Context, from: Session, attach: Attach) {
        let id = from.id;
        let is_outdated = |it: &Player| it.session < from.number && it.role != attach.role;
        let outdated = cx.state.get(id).filter(|it| it.player().is_some_and(is_outdated));
        let outdated = outdated.and_then(Entity::session);
        // The hooks that are due belong to the old login, such as its `enter` or a kick.
        if let Some(old) = outdated
            && cx.state.entity(id).work.inbox.is_empty()
            && !self.must_wait(cx, id)
        {
            tell(cx, old, Message::Displaced(Empty {}));
            // A game may act on the role in `enter`, so the character goes out and comes in again.
            cx.state.player(id).exit = Some(Exit::Kicked("the account's role has changed".into()));
            cx.scheduler.wake(id);
        }
        if outdated.is_some() || self.must_wait(cx, id) {
            if self.waiting.get(&id).is_none_or(|(other, _)| other.number <= from.number) {
                self.waiting.insert(id, (from, attach));
            }
        } else if cx.state.get(id).is_some() {
            bind(cx, from, attach);
        } else {
            let last_seen = attach.last_seen.and_then(|seen| position(cx, seen));
            let enter = Operation::Enter { entity: id, session: from.number, last_seen };
            cx.commits.push(enter, Waiter::Login(id));
            self.entering.insert(id, (from, attach));
        }
    }

    fn must_wait(&self, cx: &Context, id: EntityId) -> bool {
        self.entering.contains_key(&id)
            || cx.state.get(id).is_some_and(|entity| {
                entity.work.doing != Doing::Nothing
                    || entity.player().is_some_and(must_go_out)
                    || cx.state.regions().phase(entity.region()) == Some(Phase::Giving)
            })
    }

    pub fn handle_login(
        &mut self,
        cx: &mut Context,
        id: EntityId,
        verdict: Verdict,
        receipt: &Receipt,
    ) {
        let (from, attach) = self.entering.remove(&id).expect("it is entering");
        cx.scheduler.wake(id);
        let Some(stored) = receipt.entities.get(&id) else {
            return tell(
                cx,
                from,
                Message::Left(Left { kicked: Some("no such character".into()) }),
            );
        };
        let saved = SavedState::decode(stored.row.saved_state.clone()).unwrap_or_default();
        if verdict != Verdict::Done {
            return tell(cx, from, why_not_entered(cx, from, stored, saved));
        }
        let mut entity = match presence::restore(cx, stored, receipt, false) {
            Ok(entity) => entity,
            Err(cause) => return turn_away(cx, from, stored, saved.state_version, &cause),
        };
        let work = &mut entity.work;
        // After a crash it may have been pushed already, to where its gateway last saw it.
        work.push = None;
        let player = work.player.as_mut().expect("only characters enter");
        // Until the row has been saved under this login, nothing that `enter` did has lasted.
        let is_login = player.session != from.number;
        if is_login {
            **player = Player { session: from.number, ..Player::default() };
            // With credit, logging in again and again would be a way to run.
            work.pace = work.pace.max(Pace::without_credit(STEPS, cx.now()));
            work.timers.retain(|timer| timer.cause != Cause::Enter);
            work.inbox.push_back(Cause::Enter);
        }
        // A row saved at a logout knows every command that was run. One left by a crash does not.
        if is_login || !saved.logged_out {
            player.in_doubt = attach.last_seen.map_or(0, |seen| seen.sent);
        }
        presence::admit(cx, entity);
        bind(cx, from, attach);
    }

    /// Freezes a character whose `leave` has run, and saves it.
    pub fn log_out(cx: &mut Context, id: EntityId) {
        let work = cx.state.work(id);
        (work.doing, work.next_step) = (Doing::LoggingOut, None);
        let player = cx.state.player(id);
        // The gateway of an abandoned character may yet come back for it.
        let ended_session = (player.exit != Some(Exit::Abandoned)).then_some(player.session);
        cx.commits.push(Operation::Leave { row: cx.row(id), ended_session }, Waiter::Logout(id));
    }

    pub fn handle_logout(cx: &mut Context, id: EntityId) {
        let Some(player) = cx.state.get(id).and_then(|entity| entity.player()) else { return };
        let message = match player.exit.clone() {
            Some(Exit::Abandoned) => Message::Elsewhere(Elsewhere::default()),
            Some(Exit::Kicked(reason)) => Message::Left(Left { kicked: Some(reason) }),
            _ => Message::Left(Left { kicked: None }),
        };
        cx.state.tell(id, message);
        presence::despawn(cx, id, false);
    }

    pub fn pending(&self) -> usize {
        self.entering.len() + self.waiting.len()
    }
}

/// Whether no login may take the character over, as its `leave` has run or it has been put out.
fn must_go_out(player: &Player) -> bool {
    player.has_left || matches!(player.exit, Some(Exit::Kicked(_)))
}

/// Serves a character that is on this shard to a gateway. The later of two logins wins.
fn bind(cx: &mut Context, from: Session, attach: Attach) {
    let Some(current) = cx.state.entity(from.id).session() else { return };
    if from.number < current.number {
        return tell(cx, from, Message::Displaced(Empty {}));
    }
    if from.number > current.number {
        tell(cx, current, Message::Displaced(Empty {}));
        let (session, unattended) = (from.number, Some(cx.now()));
        *cx.state.player(from.id) = Player { session, unattended, ..Player::default() };
    }
    let player = cx.state.player(from.id);
    (player.gateway, player.role, player.account) =
        (from.gateway, attach.role, EntityId(attach.account));
    player.answer(attach.last_seen.map_or(0, |seen| seen.answered));
    cx.state.log(Entry::Attached(from.id));
    cx.scheduler.wake(from.id);
}

fn accept(player: &mut Player, Commands { commands, answered }: Commands) {
    player.answer(answered);
    player.refused.retain(|refusal| refusal.number > answered);
    for command in commands {
        let last = player.commands.back().map_or(player.answered, |last| last.number);
        if Some(command.number) == last.checked_add(1) && player.commands.len() < COMMAND_LIMIT {
            player.commands.push_back(command);
        }
    }
}

fn why_not_entered(cx: &Context, from: Session, stored: &Stored, saved: SavedState) -> Message {
    if stored.session > from.number {
        return Message::Displaced(Empty {});
    }
    // The gateway has missed the news.
    if stored.ended_session >= from.number {
        return Message::Left(Left { kicked: saved.control.and_then(|control| control.kicked) });
    }
    let is_known = stored.owner != cx.me && cx.cluster.is_member(stored.owner);
    let shard = if is_known { stored.owner.0 } else { 0 };
    Message::Elsewhere(Elsewhere { shard, has_region: false })
}

/// Gives back the row of a character that cannot be in the world.
fn turn_away(cx: &mut Context, from: Session, stored: &Stored, state_version: u32, cause: &str) {
    // In a rolling upgrade, a shard that can read its state is about to get the region.
    let waits =
        state_version > cx.game.constants().state_version && cx.cluster.knows_state(state_version);
    let ended_session = (!waits).then_some(from.number);
    cx.commits.push(Operation::Leave { row: stored.row.clone(), ended_session }, Waiter::Nobody);
    let kicked = Some(format!("the character cannot enter the world: {cause}"));
    match waits {
        true => tell(cx, from, Message::Elsewhere(Elsewhere::default())),
        false => tell(cx, from, Message::Left(Left { kicked })),
    }
}

fn position(cx: &Context, seen: LastSeen) -> Option<Position> {
    let tile = Tile::from(seen.tile?);
    let version = Version { incarnation: seen.incarnation, counter: seen.counter };
    let region = cx.state.world().layout.region_at(tile)?;
    Some(Position { version, region, tile, heading: seen.heading() })
}

fn tell(cx: &mut Context, to: Session, message: Message) {
    cx.state.log(Entry::Told(to, Box::new(message)));
}

#[cfg(test)]
mod tests;
