//! A character, creature or fixture, as its owner holds it.

mod timer;

use std::{collections::VecDeque, time::Duration};

use bytes::Bytes;
use pampa_feed::Record;
use pampa_proto::{
    client::{Command, Refusal},
    feed::BatchId,
    shard::{self, Carried, Control},
};
use pampa_store::{Item, Row, Spot};
use pampa_world::{Direction, GatewayId, Kind, RegionId, ShardId, SubregionId, Tile};
use prost::Message;

pub(crate) use self::timer::Timer;
use crate::{
    clock::Time,
    rules::call::{Cause, LastAct, Outcome},
};

#[derive(Clone, Debug)]
pub(crate) struct Entity {
    pub record: Record,
    pub subregion: SubregionId,
    pub private: Bytes,
    pub state_version: u32,
    pub inventory: Vec<Item>,
    pub home: Tile,
    pub timers: Vec<Timer>,
    /// Present while it is out of the world.
    pub returns_at: Option<Duration>,
    /// It has been spawned, and is not yet on its tile. Effects wait for it.
    pub is_unborn: bool,
    /// Absent while it sleeps or rests.
    pub next_turn: Option<Duration>,
    /// When its next step would be due if it had no credit.
    pub pace: Duration,
    /// A step that the game asked for, and that waits for its time.
    pub next_step: Option<Direction>,
    pub bound_for: Option<Tile>,
    /// That teleport does not ask `can_enter`.
    pub is_forced: bool,
    /// Until then a character stays in the world without its player.
    pub stays_until: Duration,
    pub handoffs: u32,
    pub player: Option<Box<Player>>,

    /// Hooks that are still to run for it.
    pub inbox: VecDeque<Cause>,
    pub doing: Doing,
    /// How many events it has emitted on this shard.
    pub events: u32,
    /// The last batch that had one of them, for each subregion, with when that ceases to matter.
    pub event_batches: Vec<(Duration, BatchId)>,
    /// Set while its way is into a region that nobody serves just now.
    pub stall: Option<Stall>,
    /// The earliest time at which it is in the shard's queue of alarms.
    pub alarm: Option<Duration>,
    /// The region that its row is known to be in.
    pub saved_region: RegionId,
    pub unsaved: bool,
}

/// Unless it is doing nothing, an entity is frozen: no hook runs for it and it does not move.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Doing {
    Nothing,
    Committing,
    Offered {
        trip: Trip,
        heading: Direction,
        to: ShardId,
        attempt: u64,
        deadline: Duration,
    },
    /// The offer got no answer, and the database is to settle it.
    Reclaiming {
        trip: Trip,
        heading: Direction,
        to: ShardId,
        attempt: u64,
    },
    LoggingOut,
}

/// Why an entity is on its way somewhere.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Trip {
    /// The step command with this number.
    Command(u32),
    /// A step that the game asked for.
    Step {
        is_paced: bool,
    },
    Teleport,
    Respawn,
}

impl Trip {
    pub fn is_paced(self) -> bool {
        matches!(self, Self::Command(_) | Self::Step { is_paced: true })
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Stall {
    pub since: Duration,
    pub retry_at: Duration,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Player {
    pub session: u64,
    pub gateway: GatewayId,
    pub role: String,
    pub answered: u32,
    /// A shard that has died may have run the commands up to this one.
    pub in_doubt: u32,
    pub refused: Vec<Refusal>,
    /// Numbered on from `answered`. A command stays here until it is answered.
    pub commands: VecDeque<Command>,
    /// Since when no gateway has been known to drive it.
    pub unattended: Option<Duration>,
    pub exit: Option<Exit>,
    /// Whether the game's `leave` has run.
    pub parted: bool,
    pub owed: Owed,
}

/// Why a character is to leave the world.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Exit {
    Asked,
    Kicked(String),
    Abandoned,
}

/// What its gateway is to be sent at the end of the tick. Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Owed {
    #[default]
    Nothing,
    Position,
    Details,
    Greeting,
}

impl Entity {
    /// The record's `solid` and `state` are taken from `carried`.
    pub fn new(time: Time, record: Record, subregion: SubregionId, carried: Carried) -> Self {
        let Time { now, .. } = time;
        let age =
            time.unix_ms().checked_sub(carried.saved_at_ms).filter(|_| carried.saved_at_ms > 0);
        let after =
            |millis: u64| now + Duration::from_millis(millis.saturating_sub(age.unwrap_or(0)));
        let next_step = carried.next_step.map(|_| carried.next_step());
        let player = (record.kind == Kind::Character).then(|| {
            let Control { session, gateway, answered, refused, role, kicked } =
                carried.control.unwrap_or_default();
            let (gateway, exit) = (GatewayId(gateway), kicked.map(Exit::Kicked));
            Box::new(Player {
                session,
                gateway,
                role,
                answered,
                refused,
                exit,
                ..Player::default()
            })
        });
        let timer = |timer: shard::Timer| {
            let paused = now + Duration::from_millis(timer.due_in_ms);
            let at = if carried.logged_out { paused } else { after(timer.due_in_ms) };
            Timer::restore(timer, at)
        };
        Self {
            subregion,
            private: carried.private,
            state_version: carried.state_version,
            inventory: Vec::new(),
            home: carried.home.map_or(record.tile, Tile::from),
            timers: carried.timers.into_iter().map(timer).collect(),
            returns_at: carried.returns_in_ms.map(after),
            next_turn: (record.kind == Kind::Creature).then(|| after(carried.next_turn_ms.into())),
            pace: after(carried.pace_ms.into()),
            bound_for: carried.bound_for.map(Tile::from),
            is_forced: carried.forced,
            is_unborn: carried.unborn,
            next_step,
            stays_until: after(carried.stays_ms.into()),
            events: 0,
            event_batches: Vec::new(),
            handoffs: carried.handoffs,
            player,
            inbox: VecDeque::new(),
            doing: Doing::Nothing,
            stall: None,
            alarm: None,
            saved_region: subregion.region(),
            unsaved: false,
            record: Record { solid: carried.solid, state: carried.public, ..record },
        }
    }

    pub fn carried(&self, time: Time) -> Carried {
        let until = |at: Duration| at.saturating_sub(time.now).as_millis() as u64;
        let timer = |timer: &Timer| timer.save(until(timer.at));
        Carried {
            state_version: self.state_version,
            public: self.record.state.clone(),
            private: self.private.clone(),
            solid: self.record.solid,
            timers: self.timers.iter().map(timer).collect(),
            home: Some(self.home.into()),
            returns_in_ms: self.returns_at.map(until),
            pace_ms: until(self.pace) as u32,
            next_turn_ms: self.next_turn.map_or(0, until).try_into().unwrap_or(u32::MAX),
            control: self.player.as_ref().map(|player| Control {
                session: player.session,
                gateway: player.gateway.0,
                answered: player.answered,
                refused: player.refused.clone(),
                role: player.role.clone(),
                kicked: match &player.exit {
                    Some(Exit::Kicked(reason)) => Some(reason.clone()),
                    _ => None,
                },
            }),
            handoffs: self.handoffs,
            bound_for: self.bound_for.map(Into::into),
            forced: self.is_forced,
            saved_at_ms: time.unix_ms(),
            logged_out: self.doing == Doing::LoggingOut,
            unborn: self.is_unborn,
            stays_ms: until(self.stays_until) as u32,
            next_step: self.next_step.map(Into::into),
        }
    }

    pub fn row(&self, time: Time) -> Row {
        let carried = self.carried(time).encode_to_vec().into();
        Row { id: self.record.id, spot: self.spot(), carried }
    }

    pub fn spot(&self) -> Spot {
        let Record { version, tile, heading, .. } = self.record;
        Spot { version, region: self.region(), tile, heading }
    }

    pub fn region(&self) -> RegionId {
        self.subregion.region()
    }

    pub fn is_present(&self) -> bool {
        self.returns_at.is_none()
    }

    /// Turns the hooks that wait for it into timers, so that they go with it to another shard.
    /// Effects are left, as they follow it by themselves.
    pub fn pack_inbox(&mut self, now: Duration) {
        let (mail, own): (Vec<_>, Vec<_>) = self.inbox.drain(..).partition(Cause::is_mail);
        self.inbox = mail.into();
        self.timers.extend(own.into_iter().map(|cause| Timer { at: now, cause, tries: 0 }));
    }

    /// Makes those of a hook's changes that are saved with the entity.
    pub fn absorb(&mut self, now: Duration, outcome: &Outcome) {
        if let Some(public) = &outcome.public {
            self.record.state = public.clone();
        }
        if let Some(private) = &outcome.private {
            self.private = private.clone();
        }
        self.record.solid = outcome.solid.unwrap_or(self.record.solid);
        self.record.heading = outcome.heading.unwrap_or(self.record.heading);
        self.home = outcome.home.unwrap_or(self.home);
        if let Some(until) = outcome.stay.map(|time| now + time) {
            // Otherwise a creature that keeps biting would keep the body for ever.
            let is_leaving = self.player.as_ref().is_some_and(|player| player.exit.is_some());
            self.stays_until = if is_leaving { until.min(self.stays_until) } else { until };
        }
        self.timers.retain(|timer| !(outcome.clear_timers && timer.is_the_games()));
        self.timers.extend(outcome.timers.iter().map(|it| Timer { at: now + it.at, ..it.clone() }));
        match &outcome.last {
            &Some(LastAct::Teleport { to, is_forced }) => {
                (self.bound_for, self.is_forced, self.next_step) = (Some(to), is_forced, None);
            }
            Some(LastAct::Kick(reason)) if let Some(player) = &mut self.player => {
                player.exit = Some(Exit::Kicked(reason.clone()));
            }
            Some(LastAct::Despawn { returns_in }) => {
                self.returns_at = Some(now + returns_in.unwrap_or_default());
                (self.bound_for, self.next_step) = (None, None);
                let waiting = self.timers.drain(..).map(|timer| timer.cause);
                self.inbox.extend(waiting.filter(Cause::is_mail));
            }
            _ => {}
        }
    }
}

impl Player {
    /// Moves past every command up to `number`.
    pub fn answer(&mut self, number: u32) {
        self.answered = self.answered.max(number);
        while self.commands.pop_front_if(|command| command.number <= number).is_some() {}
    }
}
