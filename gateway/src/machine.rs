//! The gateway as a state machine.

mod attachment;
mod audience;
pub(crate) mod encode;
mod fan_out;
mod flush;
mod pace;
mod routes;
mod screen;
mod shards;
mod tells;
mod turns;

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use pampa_feed::{BusEvent, BusRequest, Replica, ReplicaStats, Subject};
use pampa_proto::client::{Command, LoggedOut, server_message::Message};
use pampa_store::Login;
use pampa_world::{EntityId, Layout};
use rustc_hash::FxHashMap;

pub use self::flush::Output;
use self::{attachment::Attachment, fan_out::FanOut, pace::Pace, routes::Routes, screen::Screens};
use crate::Closing;

/// How many of a player's commands may be unanswered at once.
pub const MAX_PENDING: u32 = 64;

/// Serves logged-in players: carries their commands to shards, and turns the feed into their views.
///
/// It opens no socket and reads no clock, and the same inputs give the same outputs. After any
/// input the caller
///
/// 1. calls [`handle_timeout`](Self::handle_timeout) if [`next_timeout`](Self::next_timeout) has come,
/// 2. calls [`flush`](Self::flush) if [`next_flush`](Self::next_flush) has come,
/// 3. calls [`take_batches`](Self::take_batches), drains [`poll_bus`](Self::poll_bus), and
/// 4. reads the directory early if [`take_directory_wish`](Self::take_directory_wish) says so.
///
/// The caller also keeps a link to each shard in the directory, and writes `Welcome` and `LoggedIn`.
pub struct Gateway {
    layout: Arc<Layout>,
    replica: Replica,
    routes: Routes,
    /// Every character that a shard may be serving to this gateway, connected or on its way out.
    attachments: FxHashMap<EntityId, Attachment>,
    timers: BTreeSet<(Duration, EntityId)>,
    connections: FxHashMap<ConnectionId, EntityId>,
    screens: Screens,
    fan_out: FanOut,
    pace: Pace,
    /// Last words, for the next flush.
    endings: Vec<(ConnectionId, Vec<u8>, End)>,
    hears_everyone: bool,
    stats: GatewayStats,
}

/// The caller's name for a client's connection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConnectionId(pub u64);

/// A player who has just logged in.
#[derive(Clone, Debug)]
pub struct Arrival {
    pub entity: EntityId,
    pub login: Login,
    pub role: String,
}

/// How a connection's login has ended. The client has been told.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    /// The connection may log in again.
    LoggedOut,
    /// The connection is to be closed.
    Closed(Closing),
}

/// Sizes now, and counts since the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GatewayStats {
    pub players: usize,
    /// Characters, connected or leaving, that no shard has greeted.
    pub unattached: usize,
    /// The longest that news waits to be written to a player.
    pub flush_interval: Duration,
    pub flushes: u64,
    pub writes: u64,
    pub bytes: u64,
    pub commands: u64,
    /// Times that a slow client was left out, to be given a fresh view later.
    pub fell_behind: u64,
    pub replica: ReplicaStats,
}

impl Gateway {
    pub fn new(layout: Arc<Layout>) -> Self {
        Self {
            replica: Replica::new(layout.clone()),
            fan_out: FanOut::new(layout.clone()),
            layout,
            routes: Routes::default(),
            attachments: FxHashMap::default(),
            timers: BTreeSet::new(),
            connections: FxHashMap::default(),
            screens: Screens::default(),
            pace: Pace::default(),
            endings: Vec::new(),
            hears_everyone: false,
            stats: GatewayStats::default(),
        }
    }

    /// Starts to serve a login. The connection has no other, or a flush has given that one's end.
    pub fn join(&mut self, now: Duration, connection: ConnectionId, arrival: Arrival) {
        let entity = arrival.entity;
        if let Some(other) = self.attachments.get(&entity) {
            let displaced = End::Closed(Closing::Displaced);
            // Two logins can finish in one order and arrive here in the other.
            if other.session() >= arrival.login.session {
                return self.push_ending(connection, Vec::new(), displaced);
            }
            self.forget(now, entity, displaced);
        }
        self.connections.insert(connection, entity);
        self.screens.open(entity, connection);
        self.attachments.insert(entity, Attachment::new(now, arrival));
        self.drive(now, entity, |attachment, routes| attachment.attach(now, routes));
    }

    pub fn handle_command(&mut self, now: Duration, connection: ConnectionId, command: Command) {
        let Some(&entity) = self.connections.get(&connection) else { return };
        let attachment = &self.attachments[&entity];
        if attachment.is_leaving() {
            return;
        }
        if command.number != attachment.next_number() {
            self.close(now, entity, Closing::Malformed("a command out of order"));
        } else if command.number > self.screens.answered(entity).saturating_add(MAX_PENDING) {
            self.close(now, entity, Closing::Flood("unanswered commands"));
        } else {
            self.stats.commands += 1;
            self.drive(now, entity, |attachment, routes| attachment.command(now, command, routes));
        }
    }

    /// The player asks to log out. [`End::LoggedOut`] follows when the character is saved.
    pub fn handle_logout(&mut self, now: Duration, connection: ConnectionId) {
        if let Some(&entity) = self.connections.get(&connection) {
            self.drive(now, entity, |attachment, routes| attachment.leave(now, routes));
        }
    }

    /// The connection is gone. Its character leaves the world after its last command.
    pub fn handle_close(&mut self, now: Duration, connection: ConnectionId) {
        if let Some(&entity) = self.connections.get(&connection) {
            self.close_screen(now, entity);
            self.drive(now, entity, |attachment, routes| attachment.leave(now, routes));
        }
    }

    /// Closes a character's connection if its login number is `session` or lower.
    pub fn evict(&mut self, now: Duration, entity: EntityId, session: u64, why: Closing) {
        if self.attachments.get(&entity).is_some_and(|found| found.session() <= session) {
            self.close(now, entity, why);
        }
    }

    /// Closes every connection, but leaves the characters in the world for their players to resume.
    pub fn shut_down(&mut self, now: Duration) {
        for entity in self.attachments.keys().copied().collect::<Vec<_>>() {
            self.forget(now, entity, End::Closed(Closing::Restarting));
        }
    }

    pub fn handle_bus(&mut self, now: Duration, event: BusEvent) {
        match event {
            BusEvent::Message(Subject::Subregion(_), batch) => {
                self.replica.handle_message(now, batch);
                self.screens.recheck_loading();
            }
            BusEvent::Message(Subject::Everyone, payload) => {
                let mut message = Vec::new();
                encode::frame(Message::Event(payload), &mut message);
                self.screens.post_to_all(&message);
            }
            BusEvent::Message(Subject::Ask(_) | Subject::Probe, _) => {}
            BusEvent::Connected => self.replica.handle_reconnect(now),
        }
    }

    /// `None` while there is nothing to wait for.
    pub fn next_timeout(&self) -> Option<Duration> {
        let timer = self.timers.first().map(|&(at, _)| at);
        [timer, self.next_batch(), self.replica.next_timeout()].into_iter().flatten().min()
    }

    /// Harmless to call early.
    pub fn handle_timeout(&mut self, now: Duration) {
        self.replica.handle_timeout(now);
        self.screens.recheck_loading();
        while let Some(&(at, entity)) = self.timers.first()
            && at <= now
        {
            self.timers.pop_first();
            let attachment =
                self.attachments.get_mut(&entity).expect("a timer goes with its owner");
            attachment.timer = None;
            if attachment.has_given_up(now) {
                self.forget(now, entity, End::Closed(Closing::Unavailable));
            } else {
                self.drive(now, entity, |attachment, routes| attachment.retry(now, routes));
            }
        }
    }

    /// The next thing for the bus to do.
    pub fn poll_bus(&mut self) -> Option<BusRequest> {
        if self.hears_everyone == self.connections.is_empty() {
            self.hears_everyone = !self.hears_everyone;
            return Some(match self.hears_everyone {
                true => BusRequest::Subscribe(Subject::Everyone),
                false => BusRequest::Unsubscribe(Subject::Everyone),
            });
        }
        self.replica.poll_request()
    }

    /// Takes time in proportion to the players.
    pub fn stats(&self) -> GatewayStats {
        GatewayStats {
            players: self.connections.len(),
            unattached: self.attachments.values().filter(|found| !found.is_greeted()).count(),
            flush_interval: self.pace.interval(),
            replica: self.replica.stats(),
            ..self.stats
        }
    }

    pub(crate) fn replica(&self) -> &Replica {
        &self.replica
    }

    /// Whether every player, timer and subscription has been released.
    pub fn is_empty(&self) -> bool {
        self.attachments.is_empty()
            && self.connections.is_empty()
            && self.screens.is_empty()
            && self.fan_out.is_empty()
            && self.endings.is_empty()
            && self.next_timeout().is_none()
            && !self.hears_everyone
    }

    /// Changes an attachment, and keeps its timer and its client's `Waiting` in line with it.
    fn drive<T>(
        &mut self,
        now: Duration,
        entity: EntityId,
        change: impl FnOnce(&mut Attachment, &mut Routes) -> T,
    ) -> T {
        let attachment = self.attachments.get_mut(&entity).expect("the caller has found it");
        let outcome = change(attachment, &mut self.routes);
        for event in attachment.take_tells(now) {
            self.screens.post(entity, Message::Event(event));
        }
        // A timer that is too early is left to fire, which spares most commands any work here.
        if let Some(at) = attachment.deadline(now)
            && attachment.timer.is_none_or(|timer| at < timer)
        {
            if let Some(timer) = attachment.timer.replace(at) {
                self.timers.remove(&(timer, entity));
            }
            self.timers.insert((at, entity));
        }
        self.screens.set_waiting(entity, attachment.keeps_player_waiting(now));
        outcome
    }

    /// Closes the connection, and has the character leave.
    fn close(&mut self, now: Duration, entity: EntityId, why: Closing) {
        if let Some((connection, unsent)) = self.close_screen(now, entity) {
            self.push_ending(connection, unsent, End::Closed(why));
            self.drive(now, entity, |attachment, routes| attachment.leave(now, routes));
        }
    }

    /// Drops a character without a word to any shard.
    fn forget(&mut self, now: Duration, entity: EntityId, end: End) {
        if let Some(mut gone) = self.attachments.remove(&entity) {
            gone.timer.inspect(|&timer| _ = self.timers.remove(&(timer, entity)));
            for event in gone.take_tells(Duration::MAX) {
                self.screens.post(entity, Message::Event(event));
            }
        }
        if let Some((connection, unsent)) = self.close_screen(now, entity) {
            self.push_ending(connection, unsent, end);
        }
    }

    /// Returns the connection, and the private messages that it was still to get.
    fn close_screen(&mut self, now: Duration, entity: EntityId) -> Option<(ConnectionId, Vec<u8>)> {
        let mut screen = self.screens.close(entity)?;
        self.connections.remove(&screen.connection);
        screen.watch(now, None, &self.layout, &mut self.replica);
        if let Some(shown) = screen.shown {
            self.fan_out.leave(entity, shown);
        }
        Some((screen.connection, screen.take_unsent()))
    }

    fn push_ending(&mut self, connection: ConnectionId, mut bytes: Vec<u8>, end: End) {
        let last = match &end {
            End::LoggedOut => Message::LoggedOut(LoggedOut {}),
            End::Closed(why) => Message::Closed(why.into()),
        };
        encode::frame(last, &mut bytes);
        self.endings.push((connection, bytes, end));
    }
}
