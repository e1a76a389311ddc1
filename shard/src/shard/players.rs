//! The conversation with gateways: attaching, commands, private replies and logging out.

use pampa_proto::{
    client::{self, Details, Refusal},
    shard::{
        Attach, Carried, Commands, Elsewhere, Empty, LastSeen, Left, Own, ToGateway, ToShard,
        to_gateway::Message, to_shard,
    },
};
use pampa_store::{Item, Operation, Receipt, Spot, Stored, Verdict};
use pampa_world::{EntityId, GatewayId, Tile, Version};
use prost::Message as _;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Shard, commits::Then, schedule::STEP_CREDIT};
use crate::{
    entity::{Doing, Exit, Owed, Player},
    rules::{Hook, call::Cause},
    scene::Phase,
};

/// Commands that may wait for one character. The gateway sends again those that are dropped.
const COMMAND_LIMIT: usize = 256;

#[derive(Debug, Default)]
pub(super) struct Players {
    /// Characters whose rows are being read.
    entering: FxHashSet<EntityId>,
    /// The latest attach for each character that is entering or frozen.
    parked: FxHashMap<EntityId, Attaching>,
    owed: Vec<EntityId>,
}

#[derive(Debug)]
pub(super) struct Attaching {
    caller: Caller,
    attach: Attach,
}

/// One login of one character, at its gateway.
#[derive(Clone, Copy, Debug)]
struct Caller {
    gateway: GatewayId,
    id: EntityId,
    session: u64,
}

impl Players {
    pub fn pending(&self) -> usize {
        self.entering.len() + self.parked.len()
    }
}

impl Shard {
    pub(super) fn handle_gateway(&mut self, gateway: GatewayId, message: ToShard) {
        let caller = Caller { gateway, id: EntityId(message.entity), session: message.session };
        let player = self.scene.entities.get_mut(&caller.id).and_then(|it| it.player.as_mut());
        match (message.message, player) {
            (None, _) => {}
            (Some(to_shard::Message::Attach(attach)), _) => {
                self.attach(Attaching { caller, attach })
            }
            (_, Some(player)) if player.session > caller.session => {
                self.tell(caller, Message::Displaced(Empty {}));
            }
            (Some(message), Some(player)) if player.session == caller.session => {
                player.unattended = None;
                // It can be abandoned and still here, while the game makes it stay.
                player.exit.take_if(|exit| *exit == Exit::Abandoned && !player.parted);
                match message {
                    to_shard::Message::Commands(commands) => accept(player, commands),
                    _ => _ = player.exit.get_or_insert(Exit::Asked),
                }
                self.rouse(caller.id);
            }
            _ => self.tell(caller, Message::Elsewhere(Elsewhere::default())),
        }
    }

    pub(super) fn handle_gateway_lost(&mut self, gateway: GatewayId) {
        let mut lost = Vec::new();
        for (&id, entity) in &mut self.scene.entities {
            if let Some(player) = entity.player.as_mut().filter(|it| it.gateway == gateway) {
                player.unattended.get_or_insert(self.now);
                lost.push(id);
            }
        }
        lost.into_iter().for_each(|id| self.rouse(id));
    }

    fn attach(&mut self, attaching: Attaching) {
        let Caller { id, session, .. } = attaching.caller;
        if self.must_wait(id) {
            if self.players.parked.get(&id).is_none_or(|parked| parked.caller.session <= session) {
                self.players.parked.insert(id, attaching);
            }
        } else if self.scene.entities.contains_key(&id) {
            self.bind(attaching);
        } else {
            self.players.entering.insert(id);
            let last_seen = attaching.attach.last_seen.and_then(|seen| self.spot(seen));
            let enter = Operation::Enter { entity: id, session, last_seen };
            self.commits.push(enter, Then::Entered(attaching));
        }
    }

    fn must_wait(&self, id: EntityId) -> bool {
        self.players.entering.contains(&id)
            || self.scene.entities.get(&id).is_some_and(|entity| {
                entity.doing != Doing::Nothing
                    // Its `leave` has run, so it must go out and `enter` again.
                    || entity.player.as_ref().is_some_and(|player| player.parted)
                    || self.scene.phase(entity.region()) == Some(Phase::Giving)
            })
    }

    pub(super) fn unpark(&mut self, id: EntityId) {
        if self.players.parked.contains_key(&id) && !self.must_wait(id) {
            let attaching = self.players.parked.remove(&id).expect("it is parked");
            self.attach(attaching);
        }
    }

    fn spot(&self, seen: LastSeen) -> Option<Spot> {
        let tile = Tile::from(seen.tile?);
        let version = Version { incarnation: seen.incarnation, counter: seen.counter };
        let region = self.scene.world.layout.region_at(tile)?;
        Some(Spot { version, region, tile, heading: seen.heading() })
    }

    fn bind(&mut self, Attaching { caller, attach }: Attaching) {
        let Some(player) = &self.scene.entities[&caller.id].player else { return };
        if caller.session < player.session {
            return self.tell(caller, Message::Displaced(Empty {}));
        }
        if caller.session > player.session {
            let owed = player.owed;
            self.tell_player(caller.id, Message::Displaced(Empty {}));
            let (session, unattended) = (caller.session, Some(self.now));
            *self.player(caller.id) = Player { session, unattended, owed, ..Player::default() };
            self.mark_unsaved(caller.id);
        }
        let player = self.player(caller.id);
        (player.gateway, player.role) = (caller.gateway, attach.role);
        player.answer(attach.last_seen.map_or(0, |seen| seen.answered));
        self.owe(caller.id, Owed::Greeting);
        self.rouse(caller.id);
    }

    pub(super) fn entered(&mut self, attaching: Attaching, verdict: Verdict, receipt: &Receipt) {
        let Attaching { caller, attach } = &attaching;
        let (caller, sent) = (*caller, attach.last_seen.map_or(0, |seen| seen.sent));
        self.players.entering.remove(&caller.id);
        self.rouse(caller.id);
        let Some(stored) = receipt.entities.get(&caller.id) else {
            return self
                .tell(caller, Message::Left(Left { kicked: Some("no such character".into()) }));
        };
        let saved = Carried::decode(stored.row.carried.clone()).unwrap_or_default();
        if verdict != Verdict::Done {
            return self.tell(caller, self.why_not_entered(caller, stored, saved));
        }
        let mut entity = match self.restore(stored, receipt) {
            Ok(entity) => entity,
            Err(cause) => {
                // In a rolling upgrade, a shard that can read its state is about to get the region.
                let waits = saved.state_version > self.rules.0.constants().state_version
                    && self.cluster.knows_state(saved.state_version);
                let ended_session = (!waits).then_some(caller.session);
                self.commits.push(
                    Operation::Leave { row: stored.row.clone(), ended_session },
                    Then::Nothing,
                );
                let kicked = Some(format!("the character cannot enter the world: {cause}"));
                let message = if waits {
                    Message::Elsewhere(Elsewhere::default())
                } else {
                    Message::Left(Left { kicked })
                };
                return self.tell(caller, message);
            }
        };
        let player = entity.player.as_mut().expect("only characters enter");
        // Until the row has been saved under this login, nothing that `enter` did has lasted.
        let is_login = player.session != caller.session;
        if is_login {
            **player = Player { session: caller.session, ..Player::default() };
            // With credit, logging in again and again would be a way to run.
            entity.pace = entity.pace.max(self.now + STEP_CREDIT);
            entity.timers.retain(|timer| timer.cause != Cause::Enter);
            entity.inbox.push_back(Cause::Enter);
        }
        // A row saved at a logout knows every command that was run. One left by a crash does not.
        player.in_doubt = if is_login || !saved.logged_out { sent } else { 0 };
        self.admit(entity);
        self.mark_unsaved(caller.id);
        self.bind(attaching);
    }

    fn why_not_entered(&self, caller: Caller, stored: &Stored, saved: Carried) -> Message {
        if stored.session > caller.session {
            return Message::Displaced(Empty {});
        }
        // The gateway has missed the news.
        if stored.ended_session >= caller.session {
            return Message::Left(Left {
                kicked: saved.control.and_then(|control| control.kicked),
            });
        }
        let is_known = stored.owner != self.id && self.cluster.is_member(stored.owner);
        Message::Elsewhere(Elsewhere {
            shard: if is_known { stored.owner.0 } else { 0 },
            inherits: false,
        })
    }

    pub(super) fn log_out(&mut self, id: EntityId) {
        let entity = self.scene.entity(id);
        (entity.doing, entity.next_step) = (Doing::LoggingOut, None);
        let player = entity.player.as_ref().expect("only characters log out");
        // The gateway of an abandoned character may yet come back for it.
        let ended_session = (player.exit != Some(Exit::Abandoned)).then_some(player.session);
        let leave = Operation::Leave { row: entity.row(self.clock.at(self.now)), ended_session };
        self.commits.push(leave, Then::Left(id));
    }

    pub(super) fn left(&mut self, id: EntityId) {
        let Some(player) = self.scene.entities.get(&id).and_then(|it| it.player.as_ref()) else {
            return;
        };
        let message = match player.exit.clone() {
            Some(Exit::Abandoned) => Message::Elsewhere(Elsewhere::default()),
            Some(Exit::Kicked(reason)) => Message::Left(Left { kicked: Some(reason) }),
            _ => Message::Left(Left { kicked: None }),
        };
        self.tell_player(id, message);
        self.despawn(id, false);
    }

    pub(super) fn answer(&mut self, id: EntityId, number: u32, refusal: Option<&str>) {
        self.stats.commands += 1;
        self.stats.refusals += u64::from(refusal.is_some());
        self.heartbeat.count_work(self.scene.entities[&id].region());
        let player = self.player(id);
        player.answer(number);
        player.refused.extend(refusal.map(|reason| Refusal { number, reason: reason.into() }));
        self.owe(id, Owed::Position);
    }

    /// Has the entity's player, if it has one, sent this much at the end of the tick.
    pub(super) fn owe(&mut self, id: EntityId, owed: Owed) {
        if let Some(player) = &mut self.scene.entity(id).player {
            if player.owed == Owed::Nothing {
                self.players.owed.push(id);
            }
            player.owed = player.owed.max(owed);
        }
    }

    pub(super) fn send_owed(&mut self) {
        for id in std::mem::take(&mut self.players.owed) {
            let Some(entity) = self.scene.entities.get_mut(&id) else { continue };
            let Some(player) = &mut entity.player else { continue };
            let (owed, record) = (std::mem::take(&mut player.owed), &entity.record);
            if owed == Owed::Nothing {
                continue;
            }
            let details = (owed >= Owed::Details).then(|| Details {
                state: record.state.clone(),
                sheet: self
                    .guard
                    .run(id, Hook::Sheet, || self.rules.0.sheet(&entity.private))
                    .unwrap_or_else(|| "null".into()),
                inventory: entity.inventory.iter().map(on_wire).collect(),
            });
            let own = Own {
                incarnation: record.version.incarnation,
                counter: record.version.counter,
                tile: Some(record.tile.into()),
                heading: record.heading.into(),
                answered: player.answered,
                refused: player.refused.clone(),
                details,
                greeting: owed == Owed::Greeting,
            };
            self.tell_player(id, Message::Own(own));
        }
    }

    /// Does nothing for an entity that has no player.
    pub(super) fn tell_player(&mut self, id: EntityId, message: Message) {
        if let Some(player) = &self.scene.entities[&id].player {
            self.tell(Caller { gateway: player.gateway, id, session: player.session }, message);
        }
    }

    fn tell(&mut self, Caller { gateway, id, session }: Caller, message: Message) {
        let message = ToGateway { entity: id.0, session, message: Some(message) };
        self.to_gateways.entry(gateway).or_default().push(message);
    }

    /// Panics unless the shard has such a character.
    pub(super) fn player(&mut self, id: EntityId) -> &mut Player {
        self.scene.entity(id).player.as_mut().expect("it is a character")
    }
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

fn on_wire(item: &Item) -> client::Item {
    let Item { id, definition, amount, state } = item.clone();
    client::Item { id: id.0, definition, amount, state: state.into() }
}
