//! The one task that owns the state machine. It works in rounds: take inputs, send, write, wait.

use std::{iter, sync::Arc, time::Duration};

use pampa_feed::{Bus, BusEvent, Role};
use pampa_proto::{
    client::{ServerMessage, server_message::Message},
    rpc::Rpc,
};
use pampa_store::Eviction;
use pampa_telemetry::{HealthReporter, Span, metrics};
use pampa_world::Layout;
use prost::Message as _;
use rustc_hash::FxHashMap;
use tokio::{
    sync::mpsc,
    task::{unconstrained, yield_now},
    time::sleep_until,
};

use super::{
    health::HealthCheck,
    input::{Input, LinkEvent},
    links::Links,
    outbox::Outbox,
    runtime,
    world::ServedWorld,
};
use crate::{
    Closing, ConnectionId, TracedGateway,
    clock::{self, START},
};

const STATS_INTERVAL: Duration = Duration::from_millis(500);
/// A timer fires up to this much late, so a shorter round is not waited for.
const TIMER_GRAIN: Duration = Duration::from_millis(1);
/// The most that is taken from each queue between two looks at the clock.
const INTAKE: usize = 4096;
/// How often the other tasks may run before a round, while they still bring more.
const GATHERINGS: usize = 8;

pub(super) struct Driver {
    world: Arc<ServedWorld>,
    gateway: TracedGateway,
    vitals: HealthReporter,
    health: HealthCheck,
    has_lost_commits: bool,
    bus: Bus,
    links: Links,
    inputs: mpsc::Receiver<Input>,
    outboxes: FxHashMap<ConnectionId, Arc<Outbox>>,
    next_stats: Duration,
}

impl Driver {
    pub fn new(
        world: Arc<ServedWorld>,
        layout: Arc<Layout>,
        bus: Bus,
        rpc: Rpc,
        inputs: mpsc::Receiver<Input>,
    ) -> Self {
        announce_metrics();
        Self {
            gateway: TracedGateway::new(layout, START.into_std()),
            vitals: HealthReporter::new("gateway", world.gateway.0),
            health: HealthCheck::new(clock::now(), world.gateway),
            has_lost_commits: false,
            links: Links::new(rpc, &world),
            world,
            bus,
            inputs,
            outboxes: FxHashMap::default(),
            next_stats: Duration::ZERO,
        }
    }

    /// Returns only if the database has lost commits. Safe to cancel.
    pub async fn run(&mut self) {
        let mut meant_to_wake = clock::now();
        while !self.has_lost_commits {
            let now = clock::now();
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
                self.report(now);
            }
            if self.gateway.take_directory_wish() {
                self.world.directory_is_stale.notify_one();
            }
            meant_to_wake = self.wait(now).await;
        }
    }

    /// Waits for the round after the one that `began`, and for something to do in it. Returns when
    /// that should have been.
    async fn wait(&mut self, began: Duration) -> Duration {
        let round = self.gateway.next_round().max(began);
        if round > began + TIMER_GRAIN && round > clock::now() {
            // A login is a chain of round trips to the database, each of which would wait a round.
            let may_sleep = !self.world.accounts.is_busy();
            runtime::allow_sleep(may_sleep.then_some(*START + round + TIMER_GRAIN));
            sleep_until(*START + round).await;
        }
        self.gather().await;
        let due = [self.gateway.next_flush(), self.gateway.next_timeout()];
        let due = due.into_iter().flatten().fold(self.next_stats, Duration::min);
        if due > clock::now() && self.inputs.is_empty() {
            tokio::select! {
                biased;
                (event, span) = self.bus.recv_traced() => self.handle_bus(clock::now(), event, span),
                Some(input) = self.inputs.recv() => self.handle(clock::now(), input),
                () = sleep_until(*START + due) => {}
            }
            return clock::now();
        }
        round
    }

    /// Lets the tasks that read sockets go first, so that what came while the thread slept is in this round.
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
        let now = clock::now();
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
        for (shard, batch) in self.gateway.take_batches(now) {
            sent = true;
            if !self.links.send(shard, batch) {
                self.gateway.handle_link_down(now, shard);
            }
        }
        sent
    }

    fn report(&mut self, now: Duration) {
        let readings = &mut self.vitals.readings;
        let stats = self.gateway.report(readings);
        self.bus.report("gateway", readings);
        readings.set(&metrics::QUEUE_DEPTH, &["gateway", "inputs"], self.inputs.len());
        readings.set(&metrics::QUEUE_DEPTH, &["gateway", "to_shards"], self.links.depth());
        self.health.monitor.nats = self.bus.fault();
        let health = self.health.monitor.health(now);
        let readiness = self.health.readiness(now, &health);
        self.world.entry.send_if_modified(|entry| {
            (entry.players, entry.resyncs) = (stats.players as u32, stats.replica.resyncs);
            std::mem::replace(&mut entry.health, health) != entry.health
        });
        let sheds = self.health.sheds(now) && !self.outboxes.is_empty();
        if sheds && let Err(cause) = &readiness {
            tracing::warn!(cause, "cannot do its job, and sends its players to another gateway");
            self.gateway.shut_down(now);
        }
        self.vitals.report(readiness.clone());
        _ = self.world.readiness.send_replace(readiness);
    }

    fn handle_bus(&mut self, now: Duration, event: BusEvent, span: Span) {
        match event.prober() {
            Some(shard) => _ = self.health.monitor.handle_probe(now, shard),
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
                gateway.handle_command_read_at(now, connection, command, read);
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
                    self.health.monitor.handle_stream(now, link.shard, true);
                    self.next_stats = now;
                }
                LinkEvent::Down => {
                    gateway.handle_link_down(now, link.shard);
                    self.health.monitor.handle_stream(now, link.shard, false);
                }
                LinkEvent::Batch(batch) => gateway.handle_batch(now, link.shard, batch),
            },
            Input::Link(..) => {}
            Input::Directory(directory, interval) => {
                self.has_lost_commits |= !self.health.handle_directory(now, &directory);
                _ = interval.send(self.health.directory_interval(&directory));
                self.bus.join(directory.cluster, Role::Gateway);
                // In a copy of another cluster's database, the shards that are listed are that one's.
                self.links.follow(&directory, |shard| self.health.monitor.has_lived(shard));
                gateway.handle_directory(now, *directory);
            }
            Input::WriteFault(fault) => self.health.write_fault = fault,
            Input::WorldChanged(version, layout) => {
                gateway.set_layout(now, layout);
                let message = ServerMessage { message: Some(Message::WorldChanged(version)) };
                let bytes = message.encode_length_delimited_to_vec();
                let behind = self
                    .outboxes
                    .iter()
                    .filter(|(_, outbox)| !outbox.push(&bytes, None, Vec::new()));
                behind.for_each(|(&connection, _)| gateway.handle_behind(connection));
            }
            Input::Trace(characters) => gateway.choose(characters),
            Input::Evict(eviction) => {
                let Eviction { character, session, code, detail, .. } = *eviction;
                gateway.evict(now, character, session, Closing::Evicted { code, detail });
            }
        }
    }

    fn flush(&mut self, now: Duration) {
        let (began, mut buffer) = (clock::now(), Vec::new());
        // Collected first, so that nothing but system calls comes between the system calls.
        let writes = self.gateway.flush(now, &mut buffer);
        let writes = writes.filter_map(|it| Some((self.outboxes.get(&it.0.connection)?, it)));
        for (outbox, (output, spans)) in writes.collect::<Vec<_>>() {
            if !outbox.push(output.bytes, output.end, spans) {
                self.gateway.handle_behind(output.connection);
            }
        }
        metrics::FLUSH_TIME.record(&[], (clock::now() - began).as_secs_f64());
    }
}

/// Shows the labels that alerts ask about before they first happen.
fn announce_metrics() {
    metrics::QUEUE_DEPTH.record(&["gateway", "logins"], 0.0);
    metrics::CONNECTIONS.record(&[], 0.0);
    metrics::REFUSALS.announce(&["blocked", "occupied", "unavailable", "failed"]);
    metrics::LOGINS.announce(&["done", "bad_credentials", "bad_token", "throttled", "unavailable"]);
    metrics::DISCONNECTS.announce(&["gone", "slow", "flood", "timeout", "unavailable", "full"]);
}
