//! The gateway as a state machine. [`Gateway`] routes between four parts:
//!
//! | Part | Takes | Gives |
//! |---|---|---|
//! | [`Sessions`] | commands, and shards' messages | batches for shards, replies, the journal |
//! | [`FanOut`] | the feed | encoded changes, shared by all who have the same view |
//! | [`Schedule`] | how many writes there are | when to write, and to whom |
//! | [`Clients`] | replies, channels' lines, and the shared changes | each connection's bytes |

mod channels;
mod clients;
mod delivery;
mod entries;
mod fan_out;
mod private_events;
mod routes;
mod schedule;
mod session;
mod sessions;
mod view_group;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use pampa_feed::{BusEvent, BusRequest, Replica, ReplicaStats, Subject};
use pampa_proto::{
    client::Command,
    feed::Line,
    shard::{ToGateway, ToShard},
};
use pampa_store::Directory;
use pampa_world::{EntityId, Layout, ShardId};
use prost::Message;

use self::{clients::Clients, fan_out::FanOut, schedule::Schedule, sessions::Sessions};
use crate::{
    Arrival, Closing, ConnectionId, End, MAX_PENDING,
    journal::{Journal, Player, Received},
};

/// Serves logged-in players: carries their commands to shards, and makes their views from the feed.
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
///
/// ```
/// # use std::time::Duration;
/// # use pampa_gateway::{Arrival, ConnectionId, End, Gateway};
/// # use pampa_proto::shard::{Left, ToGateway, to_gateway, to_shard};
/// # use pampa_store::Login;
/// # use pampa_world::{EntityId, Geometry, RegionId, ShardId, World};
/// let mut gateway = Gateway::new(World::flat(Geometry::default(), 1, 1).layout);
/// let (now, shard) = (Duration::ZERO, ShardId(1));
/// gateway.handle_link_up(now, shard);
///
/// // A player logs in, and the gateway asks a shard for the character.
/// let login = Login { session: 1, region: RegionId(0) };
/// let (entity, role) = (EntityId(7), String::new());
/// gateway.join(now, ConnectionId(1), Arrival { entity, account: entity, login, role });
/// let batches = gateway.take_batches(now);
/// assert!(matches!(batches[&shard][0].message, Some(to_shard::Message::Attach(_))));
///
/// // The shard says that the character has left, and the next flush tells the client.
/// let message = Some(to_gateway::Message::Left(Left::default()));
/// gateway.handle_shard(now, shard, ToGateway { entity: 7, session: 1, message });
/// let mut ends = Vec::new();
/// gateway.flush(now, |output| ends.push(output.end));
/// assert_eq!(ends, [Some(End::LoggedOut)]);
/// ```
pub struct Gateway {
    sessions: Sessions,
    fan_out: FanOut,
    schedule: Schedule,
    clients: Clients,
    stats: GatewayStats,
}

/// What a flush has for one connection.
#[derive(Debug)]
pub struct Output<'a> {
    pub connection: ConnectionId,
    /// Whole server messages, each behind its length.
    pub bytes: &'a [u8],
    /// Present if these are the login's last.
    pub end: Option<End>,
}

/// Sizes now, and counts since the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GatewayStats {
    pub players: usize,
    /// Characters, connected or leaving, that no shard has greeted.
    pub unattached: usize,
    /// The longest that a change waits to be written to a player.
    pub write_interval: Duration,
    pub writes: u64,
    /// In those writes.
    pub bytes: u64,
    pub command_bytes: u64,
    /// Times that a slow client was left out, to be given a fresh view later.
    pub fell_behind: u64,
    pub replica: ReplicaStats,
}

impl Gateway {
    pub fn new(layout: Arc<Layout>) -> Self {
        Self {
            sessions: Sessions::new(layout.clone()),
            fan_out: FanOut::new(layout),
            schedule: Schedule::default(),
            clients: Clients::default(),
            stats: GatewayStats::default(),
        }
    }

    /// Starts to serve a login. The connection has no other, or a flush has given that one's end.
    pub fn join(&mut self, now: Duration, connection: ConnectionId, arrival: Arrival) {
        let (entity, displaced) = (arrival.entity, End::Closed(Closing::Displaced));
        // Two logins can finish in one order and arrive here in the other.
        if self.sessions.get(entity).is_some_and(|other| other.number() >= arrival.login.session) {
            return self.clients.send_end(connection, Vec::new(), displaced);
        }
        self.with_sessions(now, |sessions| sessions.end(entity, displaced));
        self.clients.open(entity, connection);
        self.with_sessions(now, |sessions| sessions.open(now, connection, arrival));
    }

    pub fn handle_command(&mut self, now: Duration, connection: ConnectionId, command: Command) {
        self.handle_command_read_at(now, connection, command, now);
    }

    /// `read` is when the command came off its socket. It goes in the journal and nowhere else.
    pub(crate) fn handle_command_read_at(
        &mut self,
        now: Duration,
        connection: ConnectionId,
        command: Command,
        read: Duration,
    ) {
        let Some(entity) = self.clients.entity(connection) else { return };
        let session = self.sessions.get(entity).expect("a client has a session");
        self.stats.command_bytes += command.encoded_len() as u64;
        if session.is_leaving() {
            return;
        }
        if command.number != session.next_command() {
            self.close(now, entity, Closing::Malformed("a command out of order"));
        } else if command.number > self.clients.answered(entity).saturating_add(MAX_PENDING) {
            self.close(now, entity, Closing::Flood("unanswered commands"));
        } else {
            self.with_sessions(now, |sessions| sessions.command(now, entity, command, read));
        }
    }

    /// The player asks to log out. [`End::LoggedOut`] follows when the character is saved.
    pub fn handle_logout(&mut self, now: Duration, connection: ConnectionId) {
        if let Some(entity) = self.clients.entity(connection) {
            self.with_sessions(now, |sessions| sessions.leave(now, entity));
        }
    }

    /// The connection is gone. Its character leaves the world after its last command.
    pub fn handle_close(&mut self, now: Duration, connection: ConnectionId) {
        if let Some(entity) = self.clients.entity(connection) {
            self.clients.close(now, entity, None, &mut self.fan_out);
            self.with_sessions(now, |sessions| sessions.leave(now, entity));
        }
    }

    /// The client has not read what it was sent. It gets no more until it has caught up.
    pub fn handle_behind(&mut self, connection: ConnectionId) {
        self.stats.fell_behind += u64::from(self.clients.pause(connection, &mut self.fan_out));
    }

    /// The client has read everything, and gets a fresh view in place of what it missed.
    pub fn handle_caught_up(&mut self, connection: ConnectionId) {
        self.clients.resume(connection);
    }

    /// Closes a character's connection if its login number is `session` or lower.
    pub fn evict(&mut self, now: Duration, entity: EntityId, session: u64, why: Closing) {
        if self.sessions.get(entity).is_some_and(|found| found.number() <= session) {
            self.close(now, entity, why);
        }
    }

    /// Closes every connection, but leaves the characters in the world for their players to resume.
    pub fn shut_down(&mut self, now: Duration) {
        self.with_sessions(now, |sessions| sessions.end_all(Closing::Restarting));
    }

    /// Takes one message from a shard's link.
    pub fn handle_shard(&mut self, now: Duration, from: ShardId, message: ToGateway) {
        self.with_sessions(now, |sessions| sessions.handle_shard(now, from, message));
    }

    /// A shard has accepted this gateway's stream. Until then nothing is sent to it or taken from it.
    pub fn handle_link_up(&mut self, now: Duration, shard: ShardId) {
        self.with_sessions(now, |sessions| sessions.handle_link_up(now, shard));
    }

    /// Whatever was on its way to or from the shard may be lost.
    pub fn handle_link_down(&mut self, now: Duration, shard: ShardId) {
        self.with_sessions(now, |sessions| sessions.handle_link_down(now, shard));
    }

    /// The link to a shard that is no longer listed counts as down.
    pub fn handle_directory(&mut self, now: Duration, directory: Directory) {
        self.with_sessions(now, |sessions| sessions.handle_directory(now, directory));
    }

    /// `layout` is the last one, or has grown from that.
    pub fn set_layout(&mut self, now: Duration, layout: Arc<Layout>) {
        self.sessions.layout = layout.clone();
        self.fan_out.set_layout(now, layout, self.clients.subregions());
    }

    pub fn handle_bus(&mut self, now: Duration, event: BusEvent) {
        match event {
            BusEvent::Message(Subject::Subregion(_), batch) => {
                self.fan_out.replica.handle_message(now, batch);
                self.clients.recheck_loading();
            }
            BusEvent::Message(Subject::Everyone, event) => self.clients.send_to_all(event),
            BusEvent::Message(Subject::Channel(_), line) => {
                Line::decode(line).into_iter().for_each(|line| self.clients.send_to_channel(line))
            }
            BusEvent::Message(Subject::Ask(_) | Subject::Online | Subject::Probe, _) => {}
            BusEvent::Connected => self.fan_out.replica.handle_reconnect(now),
        }
    }

    /// The caller came to a flush this much later than it meant to, for want of CPU.
    pub fn handle_lag(&mut self, lag: Duration) {
        self.schedule.handle_lag(lag);
    }

    /// `None` while there is nothing to wait for.
    pub fn next_timeout(&self) -> Option<Duration> {
        let times =
            [self.sessions.next_timeout(), self.next_batch(), self.replica().next_timeout()];
        times.into_iter().flatten().min()
    }

    /// Harmless to call early.
    pub fn handle_timeout(&mut self, now: Duration) {
        self.fan_out.replica.handle_timeout(now);
        self.clients.recheck_loading();
        self.with_sessions(now, |sessions| sessions.handle_timeout(now));
    }

    /// Until when the caller may let inputs gather, so that they are handled in batches.
    pub fn next_round(&self) -> Duration {
        self.schedule.next_round()
    }

    /// `None` while there is nothing to send. The time may be in the past.
    pub fn next_flush(&self) -> Option<Duration> {
        (self.replica().has_deltas() || self.clients.has_due() || self.schedule.has_booked())
            .then(|| self.next_round())
    }

    /// Calls `write` once for each connection that has something to get and whose write slot has
    /// come. Harmless to call early.
    pub fn flush(&mut self, now: Duration, write: impl FnMut(Output<'_>)) {
        self.flush_into(now, &mut Vec::new()).for_each(write);
    }

    /// All writes are put together first, as each system call leaves the processor's caches cold.
    pub(crate) fn flush_into<'a>(
        &mut self,
        now: Duration,
        buffer: &'a mut Vec<u8>,
    ) -> impl Iterator<Item = Output<'a>> + use<'a> {
        buffer.clear();
        self.clients.take_changes(now, &mut self.fan_out, &mut self.schedule);
        let (mut writes, too_slow) =
            self.clients.write(now, &mut self.fan_out, &mut self.schedule, buffer);
        self.stats.writes += writes.len() as u64;
        self.stats.bytes += buffer.len() as u64;
        too_slow.into_iter().for_each(|entity| self.close(now, entity, Closing::Slow));
        self.clients.write_ends(buffer, &mut writes);
        let buffer = &buffer[..];
        writes.into_iter().map(|(connection, at, end)| Output {
            connection,
            bytes: &buffer[at],
            end,
        })
    }

    /// All that waits for each shard, in order. Under load it is held back until a timeout.
    pub fn take_batches(&mut self, now: Duration) -> BTreeMap<ShardId, Vec<ToShard>> {
        if self.next_batch().is_none_or(|due| now < due) {
            return BTreeMap::new();
        }
        self.schedule.sent_batches(now);
        self.sessions.out.routes.take_outgoing()
    }

    /// The next thing for the bus to do.
    pub fn poll_bus(&mut self) -> Option<BusRequest> {
        self.clients.channels.poll_bus().or_else(|| self.fan_out.poll_bus(self.clients.count() > 0))
    }

    /// Whether the directory has proved out of date since the last call.
    pub fn take_directory_wish(&mut self) -> bool {
        self.sessions.out.routes.take_is_stale()
    }

    /// Sets a floor under the write interval, so that a test with few players has write slots too.
    pub fn set_least_interval(&mut self, interval: Duration) {
        self.schedule.least_interval = interval;
    }

    /// Takes time in proportion to the players.
    pub fn stats(&self) -> GatewayStats {
        GatewayStats {
            players: self.clients.count(),
            unattached: self.sessions.unattached(),
            write_interval: self.schedule.interval(),
            replica: self.replica().stats(),
            ..self.stats
        }
    }

    /// Whether every player, timer and subscription has been released.
    pub fn is_empty(&self) -> bool {
        self.sessions.is_empty()
            && self.clients.is_empty()
            && self.fan_out.is_empty()
            && !self.schedule.has_booked()
            && self.next_timeout().is_none()
    }

    pub(crate) fn journal(&mut self) -> &mut Journal {
        &mut self.sessions.out.journal
    }

    pub(crate) fn replica(&self) -> &Replica {
        &self.fan_out.replica
    }

    pub(crate) fn player(&self, connection: ConnectionId) -> Option<Player> {
        Some(self.sessions.get(self.clients.entity(connection)?)?.player())
    }

    pub(crate) fn unanswered(&self, entity: EntityId, number: u32) -> Option<Received> {
        self.sessions.get(entity)?.unanswered(number)
    }

    fn next_batch(&self) -> Option<Duration> {
        self.sessions.out.routes.waiting().map(|messages| self.schedule.next_batch(messages))
    }

    /// Closes the connection, and has the character leave.
    fn close(&mut self, now: Duration, entity: EntityId, why: Closing) {
        if self.clients.close(now, entity, Some(End::Closed(why)), &mut self.fan_out) {
            self.with_sessions(now, |sessions| sessions.leave(now, entity));
        }
    }

    /// Gives the sessions an input, and passes their replies on to the clients.
    fn with_sessions(&mut self, now: Duration, input: impl FnOnce(&mut Sessions)) {
        input(&mut self.sessions);
        for (entity, reply) in self.sessions.out.replies.drain(..) {
            self.clients.handle_reply(now, entity, reply, &mut self.fan_out);
        }
    }
}
