//! The one task that owns the state machine.

use std::{iter, sync::Arc, time::Duration};

use pampa_feed::Bus;
use pampa_proto::client::Command;
use pampa_store::{Directory, Eviction};
use pampa_telemetry::{Vitals, metrics};
use pampa_world::{EntityId, GatewayId, Layout};
use rustc_hash::FxHashMap;
use tokio::{
    sync::{mpsc, watch},
    task::{unconstrained, yield_now},
    time::{Instant, sleep_until},
};

use super::{
    Realm, doze,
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
/// The directory is read at least once a second, so the database is away if none comes for this long.
const DIRECTORY_AGE: Duration = Duration::from_millis(2500);

pub(crate) enum Input {
    Join(ConnectionId, Box<(Arrival, Introduction)>, Arc<Outbox>),
    /// With when it was read.
    Command(ConnectionId, Command, Instant),
    Logout(ConnectionId),
    CaughtUp(ConnectionId),
    Close(ConnectionId),
    Link(LinkId, LinkEvent),
    Directory(Box<Directory>),
    Evict(Box<Eviction>),
    /// The characters of which everything is traced.
    Trace(Vec<EntityId>),
}

pub(super) struct Hub {
    gateway: ObservedGateway,
    vitals: Vitals,
    directory_read: Duration,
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
        let (vitals, directory_read) = (Vitals::new("gateway", id.0), Duration::ZERO);
        crate::observed::announce_reasons();
        Self {
            gateway,
            vitals,
            directory_read,
            bus,
            links,
            inputs,
            outboxes,
            stats,
            next_stats,
            start,
        }
    }

    /// Never returns. Safe to cancel.
    pub async fn run(&mut self, realm: &Realm) {
        let mut meant_to_wake = Duration::ZERO;
        loop {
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
                self.report(now);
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
                (event, span) = self.bus.recv_traced() => self.gateway.handle_bus(self.now(), event, span),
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
        for (event, span) in iter::from_fn(|| self.bus.try_recv()).take(INTAKE) {
            self.gateway.handle_bus(now, event, span);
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

    fn report(&mut self, now: Duration) {
        let (readings, (links, batches)) = (&mut self.vitals.readings, self.links.depth());
        self.stats.send_replace(self.gateway.report(readings));
        self.bus.report("gateway", readings);
        readings.set(&metrics::QUEUE_DEPTH, &["gateway", "inputs"], self.inputs.len());
        readings.set(&metrics::QUEUE_DEPTH, &["gateway", "to_shards"], batches);
        self.vitals.report(if now > self.directory_read + DIRECTORY_AGE {
            Err("the database is away")
        } else if !self.bus.is_connected() {
            Err("NATS is away")
        } else if links == 0 {
            Err("it reaches no shard")
        } else {
            Ok(())
        });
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
                LinkEvent::Up(_) => gateway.handle_link_up(now, link.shard),
                LinkEvent::Down => gateway.handle_link_down(now, link.shard),
                LinkEvent::Messages(batch) => {
                    gateway.handle_shard_traces(batch.traces);
                    for message in batch.messages {
                        gateway.handle_shard(now, link.shard, message);
                    }
                }
            },
            Input::Link(..) => {}
            Input::Directory(directory) => {
                self.directory_read = now;
                self.links.follow(&directory);
                gateway.handle_directory(now, *directory);
            }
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
