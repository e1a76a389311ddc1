//! Traces and times a gateway by watching what goes in and what comes out.
//!
//! The state machine knows nothing of this, so nothing that it decides can depend on a trace.

mod player;
mod readings;
mod shards;

use std::{
    collections::BTreeMap,
    ops::{Deref, DerefMut},
    sync::Arc,
    time::{Duration, Instant},
};

use pampa_feed::{BusEvent, BusRequest, FeedObserver, Subject};
use pampa_proto::client::Command;
use pampa_telemetry::{Context, Sampler, Span, metrics::COMMAND_TIME};
use pampa_world::{EntityId, Layout, ShardId};
use rustc_hash::{FxHashMap, FxHashSet};

use self::player::{Answered, Call, Player};
pub(crate) use self::readings::{announce_reasons, count_disconnect, count_login};
use crate::{Arrival, ConnectionId, Gateway, Output};

/// A command that takes this long is traced after all, though only as the gateway saw it.
const SLOW: Duration = Duration::from_millis(250);
/// How many of those are kept between two reports. Under overload all are slow.
const SLOW_PER_REPORT: u32 = 5;

/// A [`Gateway`] that makes spans and measures its commands. Its other methods are the gateway's.
pub struct ObservedGateway {
    gateway: Gateway,
    layout: Arc<Layout>,
    /// The moment at which the `now` that the gateway is given was zero.
    start: Instant,
    sampler: Sampler,
    /// The characters of which an operator wants everything.
    chosen: FxHashSet<EntityId>,
    players: FxHashMap<EntityId, Player>,
    connections: FxHashMap<ConnectionId, EntityId>,
    /// Those who may have a call open.
    traced: FxHashSet<EntityId>,
    writes: FxHashMap<ConnectionId, NextWrite>,
    /// The trace that each shard's death would be, unless it is leaving of its own accord.
    failovers: BTreeMap<ShardId, Option<Context>>,
    feed: FeedObserver,
    slow_budget: u32,
    bytes_received: u64,
}

/// What ends with a connection's next write.
#[derive(Default)]
struct NextWrite {
    spans: Vec<Span>,
    answers: Vec<Answered>,
}

/// What a connection knows of a login, beyond what the state machine needs.
#[derive(Debug, Default)]
pub struct Introduction {
    pub name: String,
    /// The login's own, which ends with the first view.
    pub span: Span,
}

impl Deref for ObservedGateway {
    type Target = Gateway;

    fn deref(&self) -> &Gateway {
        &self.gateway
    }
}

impl DerefMut for ObservedGateway {
    fn deref_mut(&mut self) -> &mut Gateway {
        &mut self.gateway
    }
}

impl ObservedGateway {
    pub fn new(layout: Arc<Layout>, start: Instant) -> Self {
        Self {
            gateway: Gateway::new(layout.clone()),
            layout,
            start,
            sampler: Sampler::default(),
            chosen: FxHashSet::default(),
            players: FxHashMap::default(),
            connections: FxHashMap::default(),
            traced: FxHashSet::default(),
            writes: FxHashMap::default(),
            failovers: BTreeMap::new(),
            feed: FeedObserver::default(),
            slow_budget: SLOW_PER_REPORT,
            bytes_received: 0,
        }
    }

    /// Traces all that these characters do, in place of those chosen before.
    pub fn choose(&mut self, characters: Vec<EntityId>) {
        self.chosen = characters.into_iter().collect();
    }

    pub fn join(
        &mut self,
        now: Duration,
        connection: ConnectionId,
        arrival: Arrival,
        who: Introduction,
    ) {
        let (id, session) = (arrival.entity, arrival.login.session);
        if self.players.get(&id).is_none_or(|other| other.session < session) {
            self.players.insert(id, Player::new(id, who.name, connection, session));
            self.connections.insert(connection, id);
            self.begin_session_call(id, who.span, "attach");
        }
        self.gateway.join(now, connection, arrival);
    }

    /// `read` is when the command came off its socket.
    pub fn handle_command(
        &mut self,
        now: Duration,
        connection: ConnectionId,
        command: Command,
        read: Instant,
    ) {
        if let Some(player) =
            self.connections.get(&connection).and_then(|id| self.players.get_mut(id))
        {
            self.bytes_received += prost::Message::encoded_len(&command) as u64;
            let is_traced = self.sampler.picks() || self.chosen.contains(&player.id);
            player.ask(&command, read, now, is_traced);
            if is_traced {
                self.traced.insert(player.id);
            }
        }
        self.gateway.handle_command(now, connection, command);
    }

    pub fn handle_logout(&mut self, now: Duration, connection: ConnectionId) {
        self.begin_logout(connection);
        self.gateway.handle_logout(now, connection);
    }

    pub fn handle_close(&mut self, now: Duration, connection: ConnectionId) {
        self.begin_logout(connection);
        self.forget(connection);
        self.gateway.handle_close(now, connection);
    }

    /// `span` is the one that the bus gave with the event.
    pub fn handle_bus(&mut self, now: Duration, event: BusEvent, span: Span) {
        let BusEvent::Message(Subject::Subregion(at), _) = event else {
            return self.gateway.handle_bus(now, event);
        };
        self.gateway.handle_bus(now, event);
        self.feed.received(at, &span, self.gateway.replica());
    }

    pub fn poll_bus(&mut self) -> Option<(BusRequest, Span)> {
        let request = self.gateway.poll_bus()?;
        let span = self.feed.request(&request);
        Some((request, span))
    }

    /// `write` also gets the spans that are to end once the bytes are on their way.
    pub fn flush(&mut self, now: Duration, mut write: impl FnMut(Output<'_>, Vec<Span>)) {
        let (flushed, mut ended) = (self.start + now, Vec::new());
        self.gateway.flush(now, |output| {
            if output.end.is_some() {
                ended.push(output.connection);
            }
            let NextWrite { mut spans, answers } =
                self.writes.remove(&output.connection).unwrap_or_default();
            for answer in answers {
                let took = flushed.saturating_duration_since(answer.read);
                COMMAND_TIME.record(&[], took.as_secs_f64());
                if took >= SLOW
                    && !answer.was_traced
                    && self.slow_budget > 0
                    && let Some(player) = self.players.get(&answer.id)
                {
                    self.slow_budget -= 1;
                    spans.extend(player.trace_slow(&answer, took, self.start, &self.layout));
                }
            }
            write(output, spans);
        });
        ended.into_iter().for_each(|connection| self.forget(connection));
    }

    fn begin_logout(&mut self, connection: ConnectionId) {
        let Some(&id) = self.connections.get(&connection) else { return };
        if let Some(player) = self.players.get_mut(&id).filter(|it| it.leaving_since.is_none()) {
            player.leaving_since = Some(Instant::now());
            self.begin_session_call(id, Span::root("logout"), "leave");
        }
    }

    fn begin_session_call(&mut self, id: EntityId, root: Span, name: &'static str) {
        if let Some(player) = self.players.get_mut(&id).filter(|_| root.is_recording()) {
            let shard = root.child(name);
            if let Some(earlier) = player.session_call.replace(Call::new(root, shard)) {
                player.end(earlier, &self.layout, 0).fail("abandoned");
            }
            self.traced.insert(id);
        }
    }

    /// A player stays until a shard has answered the logout, if that is being traced.
    fn forget(&mut self, connection: ConnectionId) {
        self.writes.remove(&connection);
        if let Some(id) = self.connections.remove(&connection)
            && self.players.get(&id).is_some_and(|player| {
                player.connection == connection
                    && (player.leaving_since.is_none() || player.session_call.is_none())
            })
        {
            self.abandon(id);
        }
    }

    fn abandon(&mut self, id: EntityId) {
        self.traced.remove(&id);
        let Some(mut player) = self.players.remove(&id) else { return };
        let commands = std::mem::take(&mut player.pending).into_iter();
        let calls = commands.filter_map(|command| Some((command.number, command.call?)));
        for (number, call) in calls.chain(player.session_call.take().map(|call| (0, call))) {
            player.end(call, &self.layout, number).fail("abandoned");
        }
    }
}
