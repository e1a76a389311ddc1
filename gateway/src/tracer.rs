//! Makes spans, and times commands, from the journal.

use std::{
    collections::BTreeMap,
    ops::RangeInclusive,
    sync::Arc,
    time::{Duration, Instant},
};

use pampa_feed::FeedTracer;
use pampa_proto::shard::{ToShard, Trace, to_shard::Message};
use pampa_store::Directory;
use pampa_telemetry::{Context, Sampler, Span, SpanKind, Words, key, metrics};
use pampa_world::{EntityId, Layout, Pace, Rate, ShardId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    ConnectionId,
    journal::{Answer, Entry, Player, Received},
};

/// A command that takes this long is traced after all, though only as the gateway saw it.
const SLOW: Duration = Duration::from_millis(250);
/// How many of those are kept. Under overload all are slow.
const SLOW_RATE: Rate = Rate { period: Duration::from_millis(100), burst: 5 };
/// How many of a dead shard's players are followed in its trace, besides those chosen by name.
const REENTRIES: usize = 16;
/// Stands for a command's number in the call of a login, a re-entry or a logout.
const SESSION: u32 = 0;

static REASONS: Words = Words::new();

pub(crate) struct Tracer {
    pub layout: Arc<Layout>,
    start: Instant,
    sampler: Sampler,
    /// The characters of which an operator wants everything.
    pub chosen: FxHashSet<EntityId>,
    pub feed: FeedTracer,
    names: FxHashMap<EntityId, Arc<str>>,
    /// The traced requests that wait for a shard, by the command's number.
    calls: BTreeMap<(EntityId, u32), Call>,
    open: FxHashSet<ConnectionId>,
    /// Only those that have something, as most writes answer nothing.
    writes: FxHashMap<ConnectionId, NextWrite>,
    /// The trace that each shard's death would be. One that leaves of its own accord has none.
    failovers: BTreeMap<ShardId, Context>,
    slow: Pace,
}

/// What the tracer needs to know of a login.
#[derive(Debug, Default)]
pub struct LoginTrace {
    /// The character's.
    pub name: String,
    /// The login's own, which ends with the first view.
    pub span: Span,
}

/// The span of all that the player waits for, and of the part that shards take.
struct Call {
    root: Span,
    shard: Span,
}

/// What ends with a connection's next write.
#[derive(Default)]
struct NextWrite {
    spans: Vec<Span>,
    /// Each with whether it is traced.
    answers: Vec<(Answer, bool)>,
}

impl Tracer {
    pub fn new(layout: Arc<Layout>, start: Instant) -> Self {
        let (sampler, chosen, feed, names, calls, open, writes, failovers, slow) =
            Default::default();
        Self { layout, start, sampler, chosen, feed, names, calls, open, writes, failovers, slow }
    }

    pub fn read(&mut self, entry: Entry) {
        match entry {
            Entry::Received(Player { entity, .. }, command) => {
                if self.sampler.picks() || self.chosen.contains(&entity) {
                    self.calls.insert((entity, command.number), self.call(command, None));
                }
            }
            Entry::Answered(answer @ Answer { player, command, .. }, refusal) => {
                let reason = refusal.map(|reason| REASONS.label(&reason));
                reason.inspect(|&reason| metrics::REFUSALS.record(&[reason], 1.0));
                let root = self.take(player, command.number);
                if let Some(write) = self.next_write(player.connection) {
                    write.answers.push((answer, root.is_some()));
                }
                if let Some(root) = root {
                    self.await_write(player, root.with(key::OUTCOME, reason.unwrap_or("done")));
                }
            }
            Entry::Attached(player) => {
                if let Some(root) = self.take(player, SESSION) {
                    self.await_write(player, root);
                }
            }
            Entry::ShardLost(shard, players) => self.follow_reentries(shard, players),
            Entry::Leaving(player) => {
                self.begin_session_call(player, Span::root("logout"), "leave")
            }
            Entry::Left(player) => drop(self.take(player, SESSION)),
            Entry::Ended(player) => {
                while let Some((&(_, number), _)) = self.calls.range(all_of(player.entity)).next() {
                    self.abandon(player, number);
                }
                self.names.remove(&player.entity);
            }
        }
    }

    pub fn join(&mut self, player: Player, LoginTrace { name, span }: LoginTrace) {
        self.names.insert(player.entity, name.into());
        self.open.insert(player.connection);
        self.begin_session_call(player, span, "attach");
    }

    pub fn close(&mut self, connection: ConnectionId) {
        self.open.remove(&connection);
        self.writes.remove(&connection);
    }

    fn next_write(&mut self, connection: ConnectionId) -> Option<&mut NextWrite> {
        self.open.contains(&connection).then(|| self.writes.entry(connection).or_default())
    }

    pub fn set_directory(&mut self, directory: &Directory) {
        let staying = directory.shards.iter().filter(|(_, shard)| !shard.draining);
        self.failovers =
            staying.map(|(&id, it)| (id, Context::of_failover(id.0, &it.address))).collect();
    }

    /// Adds the gateway's part to a trace that a shard has begun for a command that was not sampled.
    pub fn adopt(&mut self, trace: &Trace, command: Received) {
        let key = (EntityId(trace.entity), command.number);
        if let Some(context) = Context::parse(&trace.traceparent)
            && !self.calls.contains_key(&key)
        {
            self.calls.insert(key, self.call(command, Some(context)));
        }
    }

    /// The traces that go with a batch for `shard`.
    pub fn sent(&mut self, shard: ShardId, messages: &[ToShard]) -> Vec<Trace> {
        let mut traces = Vec::new();
        if self.calls.is_empty() {
            return traces;
        }
        for &ToShard { entity, ref message, .. } in messages {
            for (&(_, command), call) in self.calls.range_mut(all_of(EntityId(entity))) {
                let is_sent = match message {
                    Some(Message::Commands(it)) => {
                        it.commands.iter().any(|it| it.number == command)
                    }
                    _ => command == SESSION,
                };
                if let Some(context) = call.shard.context().filter(|_| is_sent) {
                    call.shard.event("sent", shard.0);
                    let traceparent = context.to_string();
                    traces.push(Trace { traceparent, entity, command, ..Trace::default() });
                } else if let Some(Message::Attach(_)) = message {
                    call.shard.event("attach", shard.0);
                }
            }
        }
        traces
    }

    /// Times the answers in a connection's write, and returns the spans that end with it.
    pub fn written(&mut self, now: Duration, connection: ConnectionId) -> Vec<Span> {
        let Some(write) = self.writes.remove(&connection) else { return Vec::new() };
        let (mut spans, mut slow) = (write.spans, Vec::new());
        for (answer, is_traced) in write.answers {
            let took = now.saturating_sub(answer.command.read);
            metrics::COMMAND_TIME.record(&[], took.as_secs_f64());
            if took >= SLOW && !is_traced && self.slow.try_take(SLOW_RATE, now, 1) {
                slow.push((answer, took.as_millis() as u64));
            }
        }
        for (Answer { player, command, at }, millis) in slow {
            let (Call { root, shard }, at) = (self.call(command, None), self.start + at);
            let Some(context) = root.context() else { break };
            let character = self.names.get(&player.entity).map(|name| &**name);
            Context::in_scope(Some(context), || {
                tracing::info!(character, millis, "a command was slow")
            });
            spans.push(root.child("write").since(at));
            let call = Call { root: root.with("pampa.slow", true), shard: shard.until(at) };
            spans.push(self.end(call, player, command.number));
        }
        spans
    }

    /// Follows some of a lost shard's players until another shard has greeted them.
    fn follow_reentries(&mut self, shard: ShardId, mut players: Vec<Player>) {
        players.retain(|player| !self.calls.contains_key(&(player.entity, SESSION)));
        for (place, &player) in players.iter().enumerate() {
            if place < REENTRIES || self.chosen.contains(&player.entity) {
                let span = match self.failovers.get(&shard) {
                    Some(&failover) => Span::under(Some(failover), "reenter"),
                    None => Span::root("reenter"),
                };
                let span = span
                    .with_number(key::PEER, shard.0)
                    .with_number("pampa.players", players.len());
                self.begin_session_call(player, span, "attach");
            }
        }
    }

    /// `chosen` is the context that a shard has already given to the `forward` span.
    fn call(&self, command: Received, chosen: Option<Context>) -> Call {
        let (root, shard) = match chosen {
            Some(context) => Span::above(context, command.kind, "forward"),
            None => {
                let root = Span::root(command.kind);
                let shard = root.child("forward");
                (root, shard)
            }
        };
        let [read, taken] = [command.read, command.taken].map(|it| self.start + it);
        Call { root: root.since(read), shard: shard.since(taken.max(read)) }
    }

    fn begin_session_call(&mut self, player: Player, root: Span, name: &'static str) {
        self.abandon(player, SESSION);
        if root.is_recording() {
            self.calls.insert((player.entity, SESSION), Call { shard: root.child(name), root });
        }
    }

    /// Keeps `root` open until the answer is written. A change of view joins its trace.
    fn await_write(&mut self, player: Player, root: Span) {
        if let Some((cause, to)) = root.context().zip(player.subregion) {
            self.feed.view_moved(cause, &self.layout, player.previous, to);
        }
        if let Some(write) = self.next_write(player.connection) {
            write.spans.extend([root.child("write"), root]);
        }
    }

    fn abandon(&mut self, player: Player, number: u32) {
        if let Some(mut root) = self.take(player, number) {
            root.fail("abandoned");
        }
    }

    fn take(&mut self, player: Player, number: u32) -> Option<Span> {
        self.calls.remove(&(player.entity, number)).map(|call| self.end(call, player, number))
    }

    /// Ends the shards' part of a call, and returns its root.
    fn end(&self, Call { root, shard }: Call, player: Player, number: u32) -> Span {
        let name = self.names.get(&player.entity).cloned().unwrap_or_default();
        let mut root = root.kind(SpanKind::Server).with(key::CHARACTER, name);
        let shard = shard.rpc(SpanKind::Client, "pampa.shard.Shard/Play");
        if let Some(id) = player.shard {
            drop(shard.with_number(key::SHARD, id.0));
            root = root.with_number(key::SHARD, id.0);
        }
        if let Some(at) = player.subregion {
            root = root.with_number(key::SUBREGION, at.0).with_number(key::REGION, at.region().0);
        }
        if number != SESSION {
            root = root.with_number(key::COMMAND, number);
        }
        root.with_number(key::ENTITY, player.entity.0)
    }
}

fn all_of(entity: EntityId) -> RangeInclusive<(EntityId, u32)> {
    (entity, 0)..=(entity, u32::MAX)
}
