//! A character, creature, fixture or actor, as its owner holds it.

use std::{
    collections::{BTreeSet, VecDeque},
    time::Duration,
};

use bytes::Bytes;
use pampa_proto::client::{Command, Refusal};
use pampa_rules::host::{Cause, Change, LastAct, Me, Timer};
use pampa_world::{
    EntityId, EntityInfo, GatewayId, Inventory, Pace, Position, Rate, RegionId, SubregionId, Tags,
    Tile, Way,
};

use crate::mailbox::Mailbox;

/// A step takes one for each of its milliseconds. A rested walker has two seconds of credit, so that a
/// lag burst is not punished.
pub(crate) const STEPS: Rate = Rate { period: Duration::from_millis(1), burst: 2000 + 1 };

/// While it is in the shard's `State`, only that can change the fields outside `work`.
#[derive(Clone, Debug)]
pub(crate) struct Entity {
    pub info: EntityInfo,
    pub subregion: SubregionId,
    /// False while it waits to respawn.
    pub is_present: bool,
    /// It found no room when it entered, and is not solid until it has moved.
    pub shares_tile: bool,
    pub private: Bytes,
    pub state_version: u32,
    pub inventory: Inventory,
    pub home: Tile,
    pub sight: Tags,
    pub channels: BTreeSet<String>,
    /// Until then a character stays in the world without its player.
    pub stays_until: Duration,
    pub handoffs: u32,
    /// How many events it has emitted on this shard.
    pub events: u32,
    pub work: Work,
}

/// What an entity is doing and has yet to do. No viewer sees any of it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Work {
    pub doing: Doing,
    pub player: Option<Box<Player>>,
    /// Hooks that are still to run for it.
    pub inbox: VecDeque<Cause>,
    pub timers: Vec<Timer>,
    /// Absent while it sleeps or rests.
    pub next_turn: Option<Duration>,
    pub pace: Pace,
    pub next_step: Option<NextStep>,
    pub teleport: Option<Teleport>,
    pub push: Option<Push>,
    pub mailbox: Mailbox,
    /// It counts only while the entity is not present.
    pub respawns_at: Duration,
    /// It has been spawned, and is not yet on its tile. Effects wait for it.
    pub is_unborn: bool,
    /// Set while its way is into a region that nobody serves just now.
    pub stall: Option<Stall>,
    /// The earliest time at which the scheduler will look at it.
    pub alarm: Option<Duration>,
    /// Where its row is known to be.
    pub saved_in: SubregionId,
}

/// Unless it is doing nothing, an entity is frozen: no hook runs for it and it does not move.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Doing {
    #[default]
    Nothing,
    Committing,
    /// It is offered to another shard, in the attempt with this number.
    Leaving(u64),
    LoggingOut,
}

/// A step that the game asked for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NextStep {
    pub way: Way,
    pub is_paced: bool,
}

/// What is left of a push.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Push {
    pub way: Way,
    pub tiles: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Teleport {
    pub to: Tile,
    /// It does not ask `can_enter`.
    pub is_forced: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Stall {
    pub since: Duration,
    pub retry_at: Duration,
}

/// One login of one character, at its gateway.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Session {
    pub gateway: GatewayId,
    pub id: EntityId,
    pub number: u64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Player {
    pub session: u64,
    pub gateway: GatewayId,
    pub role: String,
    pub account: EntityId,
    pub answered: u32,
    /// A shard that has died may have run the commands up to this one.
    pub in_doubt: u32,
    /// As they go on the wire, until the gateway has confirmed them.
    pub refused: Vec<Refusal>,
    /// Numbered on from `answered`. A command stays here until it is answered.
    pub commands: VecDeque<Command>,
    /// When its gateway last sent a message.
    pub heard_at: Duration,
    /// Since when no gateway has been known to drive it.
    pub unattended: Option<Duration>,
    pub exit: Option<Exit>,
    /// Whether the game's `leave` has run.
    pub has_left: bool,
}

/// Why a character is to leave the world.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Exit {
    Asked,
    Kicked(String),
    Abandoned,
}

bitflags::bitflags! {
    /// What a change has made out of date. Each reader of the journal looks for its own flags.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Dirty: u8 {
        /// Its row in the database.
        const ROW = 1;
        /// What its own player is shown: state, sheet, inventory, pace, sight and channels.
        const DETAILS = 2;
        /// The way that viewers see it face.
        const HEADING = 4;
        /// Anything else that viewers know of it.
        const INFO = 8;
    }
}

impl Entity {
    /// Makes one change, and says who must hear of it.
    pub fn apply(&mut self, now: Duration, change: Change) -> Dirty {
        self.shares_tile &= !matches!(change, Change::Solid(_));
        let also = match change {
            Change::Solid(solid) if solid == self.info.solid => return Dirty::empty(),
            Change::Heading(heading) if heading == self.info.heading => return Dirty::empty(),
            Change::Pace(millis) if millis == self.info.step_ms => return Dirty::empty(),
            Change::SeenBy(tags) if tags == self.info.seen_by => return Dirty::empty(),
            Change::PutOffLetter { id, delay, tries } => {
                self.work.mailbox.put_off(id, now + delay, tries);
                return Dirty::empty();
            }
            Change::Pace(millis) => {
                self.info.step_ms = millis;
                Dirty::INFO | Dirty::DETAILS
            }
            Change::SeenBy(tags) => {
                self.info.seen_by = tags;
                Dirty::INFO | Dirty::DETAILS
            }
            Change::Sight(tags) => {
                self.sight = tags;
                Dirty::DETAILS
            }
            Change::Channels(channels) => {
                self.channels = channels;
                Dirty::DETAILS
            }
            Change::Public(state) => {
                self.info.state = state;
                Dirty::INFO | Dirty::DETAILS
            }
            Change::Private(state) => {
                self.private = state;
                Dirty::DETAILS
            }
            Change::Solid(solid) => {
                self.info.solid = solid;
                Dirty::INFO
            }
            Change::Heading(heading) => {
                self.info.heading = heading;
                Dirty::HEADING
            }
            Change::Home(home) => {
                self.home = home;
                Dirty::empty()
            }
            Change::Stay(time) => {
                // Otherwise a creature that keeps biting would keep the body for ever.
                let is_leaving = self.player().is_some_and(|player| player.exit.is_some());
                let longest = if is_leaving { self.stays_until } else { Duration::MAX };
                self.stays_until = longest.min(now + time);
                Dirty::empty()
            }
            Change::SetTimer(timer) => {
                self.work.timers.push(Timer { at: now + timer.at, ..timer });
                Dirty::empty()
            }
            Change::CancelTimers(effect) => {
                let cause = Cause::Timer(effect);
                self.work.timers.retain(|timer| timer.cause != cause);
                Dirty::empty()
            }
            Change::ClearTimers => {
                self.work.timers.retain(|timer| !timer.is_the_games());
                Dirty::empty()
            }
        };
        Dirty::ROW | also
    }

    /// The entity as the game's hooks see it.
    pub fn me(&self) -> Me<'_> {
        Me {
            info: &self.info,
            subregion: self.subregion,
            private: &self.private,
            inventory: &self.inventory,
            home: self.home,
            role: self.player().map_or("", |player| &player.role),
            account: self.player().map(|player| player.account),
            timers: &self.work.timers,
            sight: &self.sight,
            channels: &self.channels,
        }
    }

    pub fn needs_room(&self) -> bool {
        self.info.solid || self.shares_tile
    }

    pub fn position(&self) -> Position {
        let EntityInfo { version, tile, heading, .. } = self.info;
        Position { version, region: self.region(), tile, heading }
    }

    pub fn region(&self) -> RegionId {
        self.subregion.region()
    }

    pub fn player(&self) -> Option<&Player> {
        self.work.player.as_deref()
    }

    pub fn session(&self) -> Option<Session> {
        let player = self.player()?;
        Some(Session { gateway: player.gateway, id: self.info.id, number: player.session })
    }
}

impl Work {
    /// Notes what a hook wants to happen last. The scheduler sees to it.
    pub fn plan(&mut self, now: Duration, act: &LastAct) {
        match *act {
            LastAct::Step { way, is_paced } => self.next_step = Some(NextStep { way, is_paced }),
            LastAct::Teleport { to, is_forced } => {
                (self.teleport, self.next_step) = (Some(Teleport { to, is_forced }), None);
                self.push = None;
            }
            LastAct::Push { way, tiles } if tiles > 0 && self.teleport.is_none() => {
                (self.push, self.next_step) = (Some(Push { way, tiles }), None);
            }
            LastAct::Push { .. } => {}
            LastAct::Kick(ref reason) => {
                if let Some(player) = &mut self.player {
                    player.exit = Some(Exit::Kicked(reason.clone()));
                }
            }
            LastAct::Despawn { returns_in } => {
                self.respawns_at = now + returns_in.unwrap_or_default();
                (self.teleport, self.next_step, self.push) = (None, None, None);
                self.inbox.extend(self.timers.drain(..).map(|timer| timer.cause));
                self.inbox.retain(Cause::is_effect);
            }
        }
    }

    /// Turns the hooks that wait for it into timers, so that they go with it to another shard.
    /// Effects are left, as they follow it by themselves.
    pub fn pack_inbox(&mut self, now: Duration) {
        let (effects, own): (Vec<_>, Vec<_>) = self.inbox.drain(..).partition(Cause::is_effect);
        self.inbox = effects.into();
        self.put_off(now, own);
    }

    /// Makes timers of hooks that are to run, so that the entity's row has them.
    pub fn put_off(&mut self, now: Duration, hooks: impl IntoIterator<Item = Cause>) {
        self.timers.extend(hooks.into_iter().map(|cause| Timer { at: now, cause, tries: 0 }));
    }

    /// Whether a hook must run before the entity can go to another shard.
    pub fn has_local_hook(&self) -> bool {
        self.inbox.front().is_some_and(Cause::cannot_travel)
    }
}

impl Player {
    /// Moves past every command up to `number`.
    pub fn answer(&mut self, number: u32) {
        self.answered = self.answered.max(number);
        while self.commands.pop_front_if(|command| command.number <= number).is_some() {}
    }
}
