//! The one task that owns the state machine.

use std::{iter, sync::Arc, time::Duration};

use pampa_feed::{Bus, BusEvent, Role};
use pampa_proto::client::Command;
use pampa_store::{Directory, Eviction};
use pampa_telemetry::{Span, Vitals, metrics};
use pampa_world::{EntityId, GatewayId, Layout};
use rustc_hash::FxHashMap;
use tokio::{
    sync::{mpsc, watch},
    task::{unconstrained, yield_now},
    time::{Instant, sleep_until},
};

use super::{
    Realm,
    checkup::{Checkup, Findings},
    doze,
    link::{LinkEvent, LinkId, Links},
};
use crate::{
    Arrival, Closing, ConnectionId, GatewayStats, Introduction, ObservedGateway, connection::Outbox,
};

const STATS_INTERVAL: Duration = Duration::from_millis(500);
/// A timer fires up to this much late, so a shorter round is not waited for.
const TIMER_GRAIN: Duration = Duration::from_millis(1);
/// The most that is taken from each queue between two looks at the clock.
const INTAKE: usize = 4096;
/// How often the other tasks may run before a round, while they still bring more.
const GATHERINGS: usize = 8;

pub(crate) enum Input {
    Join(ConnectionId, Box<(Arrival, Introduction)>, Arc<Outbox>),
    /// With when it was read.
    Command(ConnectionId, Command, Instant),
    Logout(ConnectionId),
    CaughtUp(ConnectionId),
    Close(ConnectionId),
    Link(LinkId, LinkEvent),
    Directory(Box<Directory>),
    /// Why the last heartbeat could not be written, if it could not.
    WriteFault(Option<String>),
    Evict(Box<Eviction>),
    /// The characters of which everything is traced.
    Trace(Vec<EntityId>),
}

pub(super) struct Hub {
    gateway: ObservedGateway,
    vitals: Vitals,
    checkup: Checkup,
    /// The database has lost commits.
    is_void: bool,
    bus: Bus,
    links: Links,
    inputs: mpsc::Receiver<Input>,
    outboxes: FxHashMap<ConnectionId, Arc<Outbox>>,
    stats: watch::Sender<GatewayStats>,
    next_stats: Duration,
    start: Instant,
}

impl Hub {
    pub fn new(
        id: GatewayId,
        layout: Arc<Layout>,
        bus: Bus,
        links: Links,
        inputs: mpsc::Receiver<Input>,
        stats: watch::Sender<GatewayStats>,
    ) -> Self {
        let (outboxes, next_stats, start) = (FxHashMap::default(), Duration::ZERO, Instant::now());
        let gateway = ObservedGateway::new(layout, start.into_std());
        let vitals = Vitals::new("gateway", id.0);
        crate::observed::announce_reasons();
        Self {
            gateway,
            vitals,
            checkup: Checkup::new(id),
            is_void: false,
            bus,
            links,
            inputs,
            outboxes,
            stats,
            next_stats,
            start,
        }
    }

    /// Returns only if the database has lost commits. Safe to cancel.
    pub async fn run(&mut self, realm: &Realm) {
        let mut meant_to_wake = Duration::ZERO;
        while !self.is_void {
            let now = self.now();
            self.take_in(now);
            if self.forward(now) {
                // The shards work on these while this thread writes.
                yield_now().await;
            }
            if let Some(due) = self.gateway.next_flush().filter(|&due| due <= now) {
                self.gateway.handle_lag(now.saturating_sub(due.max(meant_to_wake)));
                // A task may otherwise write to only so many sockets before it has to yield.
                unconstrained(async { self.flush(now) }).await;
                self.forward(now);
            }
            if self.next_stats <= now {
                self.next_stats = now + STATS_INTERVAL;
                self.report(now, realm);
            }
            if self.gateway.take_directory_wish() {
                realm.directory_wanted.notify_one();
            }
            meant_to_wake = self.wait(now, realm).await;
        }
    }

    /// Waits for the round after the one that `began`, and for something to do in it. Returns when
    /// that should have been.
    async fn wait(&mut self, began: Duration, realm: &Realm) -> Duration {
        let round = self.gateway.next_round().max(began);
        if round > began + TIMER_GRAIN && round > self.now() {
            // A login is a chain of round trips to the database, each of which would wait a round.
            doze::allow((!realm.accounts.is_busy()).then_some(self.start + round + TIMER_GRAIN));
            sleep_until(self.start + round).await;
        }
        self.gather().await;
        let due = [self.gateway.next_flush(), self.gateway.next_timeout()];
        let due = due.into_iter().flatten().fold(self.next_stats, Duration::min);
        if due > self.now() && self.inputs.is_empty() {
            tokio::select! {
                biased;
                (event, span) = self.bus.recv_traced() => self.handle_bus(self.now(), event, span),
                Some(input) = self.inputs.recv() => self.handle(self.now(), input),
                () = sleep_until(self.start + due) => {}
            }
            return self.now();
        }
        round
    }

    /// Lets the tasks that read sockets go first, so that what came while dozing is in this round.
    async fn gather(&self) {
        let waiting = || self.inputs.len() + self.bus.waiting();
        for _ in 0..GATHERINGS {
            let before = waiting();
            yield_now().await;
            if waiting() == before {
                break;
            }
        }
    }

    pub fn shut_down(&mut self) {
        self.inputs.close();
        let now = self.now();
        self.gateway.shut_down(now);
        self.flush(now);
    }

    fn take_in(&mut self, now: Duration) {
        for _ in 0..INTAKE {
            let Ok(input) = self.inputs.try_recv() else { break };
            self.handle(now, input);
        }
        for _ in 0..INTAKE {
            let Some((event, span)) = self.bus.try_recv() else { break };
            self.handle_bus(now, event, span);
        }
        if self.gateway.next_timeout().is_some_and(|at| at <= now) {
            self.gateway.handle_timeout(now);
        }
    }

    /// Sends what waits for the bus and for shards. Returns whether shards got anything.
    fn forward(&mut self, now: Duration) -> bool {
        self.bus.send_traced(iter::from_fn(|| self.gateway.poll_bus()));
        let mut sent = false;
        for (shard, messages, traces) in self.gateway.take_batches(now) {
            sent = true;
            if !self.links.send(shard, messages, traces) {
                self.gateway.handle_link_down(now, shard);
            }
        }
        sent
    }

    fn report(&mut self, now: Duration, realm: &Realm) {
        let readings = &mut self.vitals.readings;
        self.stats.send_replace(self.gateway.report(readings));
        self.bus.report("gateway", readings);
        readings.set(&metrics::QUEUE_DEPTH, &["gateway", "inputs"], self.inputs.len());
        readings.set(&metrics::QUEUE_DEPTH, &["gateway", "to_shards"], self.links.depth());
        self.checkup.monitor.nats = self.bus.fault();
        let Findings { health, readiness, sheds } = self.checkup.run(now);
        realm.health.send_if_modified(|last| std::mem::replace(last, health) != *last);
        if let Some(cause) = readiness.as_ref().err().filter(|_| sheds && !self.outboxes.is_empty())
        {
            tracing::warn!(cause, "cannot do its job, and sends its players to another gateway");
            self.gateway.shut_down(now);
        }
        self.vitals.report(readiness.clone());
        _ = realm.readiness.send_replace(readiness);
    }

    fn handle_bus(&mut self, now: Duration, event: BusEvent, span: Span) {
        match event.prober() {
            Some(shard) => self.checkup.monitor.handle_probe(now, shard),
            None => self.gateway.handle_bus(now, event, span),
        }
    }

    fn handle(&mut self, now: Duration, input: Input) {
        let gateway = &mut self.gateway;
        match input {
            Input::Join(connection, arrival, outbox) => {
                self.outboxes.insert(connection, outbox);
                gateway.join(now, connection, arrival.0, arrival.1);
            }
            Input::Command(connection, command, read) => {
                gateway.handle_command(now, connection, command, read.into_std());
            }
            Input::Logout(connection) => gateway.handle_logout(now, connection),
            Input::CaughtUp(connection) => gateway.handle_caught_up(connection),
            Input::Close(connection) => {
                self.outboxes.remove(&connection);
                gateway.handle_close(now, connection);
            }
            Input::Link(link, event) if self.links.note(link, &event) => match event {
                LinkEvent::Up(_) => {
                    gateway.handle_link_up(now, link.shard);
                    self.checkup.monitor.handle_stream(now, link.shard, true);
                    self.next_stats = now;
                }
                LinkEvent::Down => {
                    gateway.handle_link_down(now, link.shard);
                    self.checkup.monitor.handle_stream(now, link.shard, false);
                }
                LinkEvent::Messages(batch) => {
                    gateway.handle_shard_traces(batch.traces);
                    for message in batch.messages {
                        gateway.handle_shard(now, link.shard, message);
                    }
                }
            },
            Input::Link(..) => {}
            Input::Directory(directory) => {
                self.is_void |= !self.checkup.handle_directory(now, &directory);
                self.bus.join(directory.cluster, Role::Gateway);
                // In a copy of another cluster's database, the shards that are listed are that one's.
                self.links.follow(&directory, |shard| self.checkup.monitor.has_lived(shard));
                gateway.handle_directory(now, *directory);
            }
            Input::WriteFault(fault) => self.checkup.write_fault = fault,
            Input::Trace(characters) => gateway.choose(characters),
            Input::Evict(eviction) => {
                let Eviction { character, session, code, detail, .. } = *eviction;
                gateway.evict(now, character, session, Closing::Evicted { code, detail });
            }
        }
    }

    fn flush(&mut self, now: Duration) {
        // All are put together first, as each system call leaves the processor's caches cold.
        let (began, mut bytes) = (self.now(), Vec::new());
        let mut writes = Vec::new();
        self.gateway.flush(now, |output, spans| {
            let Some(outbox) = self.outboxes.get(&output.connection) else { return };
            let range = bytes.len()..bytes.len() + output.bytes.len();
            bytes.extend_from_slice(output.bytes);
            writes.push((output.connection, outbox, range, output.end, spans));
        });
        for (connection, outbox, range, end, spans) in writes {
            if !outbox.push(&bytes[range], end, spans) {
                self.gateway.handle_behind(connection);
            }
        }
        metrics::FLUSH_TIME.record(&[], self.now().saturating_sub(began).as_secs_f64());
    }

    fn now(&self) -> Duration {
        self.start.elapsed()
    }
}
