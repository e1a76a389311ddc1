//! A character, creature or fixture, as its owner holds it.

use std::{collections::VecDeque, time::Duration};

use bytes::Bytes;
use pampa_feed::Record;
use pampa_proto::{
    client::{Command, Refusal},
    shard::{Carried, Control, Timer},
};
use pampa_store::{Item, Row, Spot};
use pampa_world::{Direction, GatewayId, Kind, RegionId, ShardId, SubregionId, Tile};
use prost::Message;

use crate::rules::call::{Cause, LastAct, Outcome};

#[derive(Clone, Debug)]
pub(crate) struct Entity {
    pub record: Record,
    pub subregion: SubregionId,
    pub private: Bytes,
    pub state_version: u32,
    pub inventory: Vec<Item>,
    pub home: Tile,
    pub timers: Vec<(Duration, Bytes)>,
    /// Present while it is out of the world.
    pub returns_at: Option<Duration>,
    /// Absent while it sleeps or rests.
    pub next_turn: Option<Duration>,
    /// When its next step would be due if it had no credit.
    pub pace: Duration,
    pub bound_for: Option<Tile>,
    pub handoffs: u32,
    pub player: Option<Box<Player>>,

    /// Hooks that are still to run for it.
    pub inbox: VecDeque<Cause>,
    pub doing: Doing,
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
    Step,
    Teleport,
    Respawn,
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
    pub fn new(now: Duration, record: Record, subregion: SubregionId, carried: Carried) -> Self {
        let after = |millis: u64| now + Duration::from_millis(millis);
        let player = (record.kind == Kind::Character).then(|| {
            let Control { session, gateway, answered, refused, role } =
                carried.control.unwrap_or_default();
            let gateway = GatewayId(gateway);
            Box::new(Player { session, gateway, role, answered, refused, ..Player::default() })
        });
        let timer = |timer: Timer| (after(timer.due_in_ms), Bytes::copy_from_slice(&timer.payload));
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

    pub fn carried(&self, now: Duration) -> Carried {
        let until = |at: Duration| at.saturating_sub(now).as_millis() as u64;
        let timer =
            |(at, payload): &(_, Bytes)| Timer { due_in_ms: until(*at), payload: payload.clone() };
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
            }),
            handoffs: self.handoffs,
            bound_for: self.bound_for.map(Into::into),
        }
    }

    pub fn row(&self, now: Duration) -> Row {
        let carried = self.carried(now).encode_to_vec().into();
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
        if outcome.clear_timers {
            self.timers.clear();
        }
        self.timers.extend(outcome.timers.iter().map(|(delay, it)| (now + *delay, it.clone())));
        match outcome.last {
            Some(LastAct::Teleport(to)) => self.bound_for = Some(to),
            Some(LastAct::Despawn { returns_in }) => {
                self.returns_at = Some(now + returns_in.unwrap_or_default());
                self.bound_for = None;
                self.timers.clear();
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
