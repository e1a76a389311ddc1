//! The one task that owns the state machine.

use std::{iter, sync::Arc, time::Duration};

use pampa_feed::Bus;
use pampa_proto::client::Command;
use pampa_store::{Directory, Eviction};
use rustc_hash::FxHashMap;
use tokio::{
    sync::{mpsc, watch},
    time::{Instant, sleep_until},
};

use super::{
    Realm,
    link::{LinkEvent, LinkId, Links},
};
use crate::{Arrival, Closing, ConnectionId, Gateway, GatewayStats, connection::Outbox};

const STATS_INTERVAL: Duration = Duration::from_millis(500);
/// Timers are no finer than this, so a shorter pause is skipped.
const SHORTEST_PAUSE: Duration = Duration::from_millis(1);
/// The most that is taken from each queue between two looks at the clock.
const INTAKE: usize = 4096;

pub(crate) enum Input {
    Join(ConnectionId, Box<Arrival>, Arc<Outbox>),
    Command(ConnectionId, Command),
    Logout(ConnectionId),
    CaughtUp(ConnectionId),
    Close(ConnectionId),
    Link(LinkId, LinkEvent),
    Directory(Box<Directory>),
    Evict(Box<Eviction>),
}

pub(super) struct Hub {
    gateway: Gateway,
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
        gateway: Gateway,
        bus: Bus,
        links: Links,
        inputs: mpsc::Receiver<Input>,
        stats: watch::Sender<GatewayStats>,
    ) -> Self {
        let (outboxes, next_stats, start) = (FxHashMap::default(), Duration::ZERO, Instant::now());
        Self { gateway, bus, links, inputs, outboxes, stats, next_stats, start }
    }

    /// Never returns. Safe to cancel.
    pub async fn run(&mut self, realm: &Realm) {
        let mut meant_to_wake = Duration::ZERO;
        loop {
            self.turn(meant_to_wake);
            if self.gateway.take_directory_wish() {
                realm.directory_wanted.notify_one();
            }
            let pause = self.gateway.gathering_time();
            let due =
                [self.gateway.next_flush(), self.gateway.next_timeout()].into_iter().flatten();
            let due = due.fold(self.next_stats, Duration::min);
            meant_to_wake = due.min(self.now() + pause);
            if pause >= SHORTEST_PAUSE {
                sleep_until(self.start + meant_to_wake).await;
            }
            if self.inputs.is_empty() {
                tokio::select! {
                    biased;
                    event = self.bus.recv() => self.gateway.handle_bus(self.now(), event),
                    Some(input) = self.inputs.recv() => self.handle(self.now(), input),
                    () = sleep_until(self.start + due) => {}
                }
                meant_to_wake = self.now();
            } else {
                tokio::task::consume_budget().await;
            }
        }
    }

    pub fn shut_down(&mut self) {
        self.inputs.close();
        self.gateway.shut_down(self.now());
        self.flush(self.now());
    }

    fn turn(&mut self, meant_to_wake: Duration) {
        let now = self.now();
        for _ in 0..INTAKE {
            let Ok(input) = self.inputs.try_recv() else { break };
            self.handle(now, input);
        }
        for event in iter::from_fn(|| self.bus.try_recv()).take(INTAKE) {
            self.gateway.handle_bus(now, event);
        }
        if self.gateway.next_timeout().is_some_and(|at| at <= now) {
            self.gateway.handle_timeout(now);
        }
        if let Some(due) = self.gateway.next_flush().filter(|&due| due <= now) {
            self.gateway.handle_lag(now.saturating_sub(due.max(meant_to_wake)));
            self.flush(now);
        }
        self.bus.send(iter::from_fn(|| self.gateway.poll_bus()));
        while let Some((shard, messages)) = self.gateway.poll_shard() {
            if !self.links.send(shard, messages) {
                self.gateway.handle_link_down(now, shard);
            }
        }
        if self.next_stats <= now {
            self.next_stats = now + STATS_INTERVAL;
            self.stats.send_replace(self.gateway.stats());
        }
    }

    fn handle(&mut self, now: Duration, input: Input) {
        let gateway = &mut self.gateway;
        match input {
            Input::Join(connection, arrival, outbox) => {
                self.outboxes.insert(connection, outbox);
                gateway.join(now, connection, *arrival);
            }
            Input::Command(connection, command) => gateway.handle_command(now, connection, command),
            Input::Logout(connection) => gateway.handle_logout(now, connection),
            Input::CaughtUp(connection) => gateway.handle_caught_up(connection),
            Input::Close(connection) => {
                self.outboxes.remove(&connection);
                gateway.handle_close(now, connection);
            }
            Input::Link(link, event) if self.links.note(link, &event) => match event {
                LinkEvent::Up(_) => gateway.handle_link_up(now, link.shard),
                LinkEvent::Down => gateway.handle_link_down(now, link.shard),
                LinkEvent::Messages(messages) => {
                    for message in messages {
                        gateway.handle_shard(now, link.shard, message);
                    }
                }
            },
            Input::Link(..) => {}
            Input::Directory(directory) => {
                self.links.follow(&directory);
                gateway.handle_directory(now, *directory);
            }
            Input::Evict(eviction) => {
                let Eviction { character, session, code, detail, .. } = *eviction;
                gateway.evict(now, character, session, Closing::Evicted { code, detail });
            }
        }
    }

    fn flush(&mut self, now: Duration) {
        let mut behind = Vec::new();
        self.gateway.flush(now, |output| {
            if let Some(outbox) = self.outboxes.get(&output.connection)
                && !outbox.push(output.bytes, output.end)
            {
                behind.push(output.connection);
            }
        });
        behind.into_iter().for_each(|connection| self.gateway.handle_behind(connection));
    }

    fn now(&self) -> Duration {
        self.start.elapsed()
    }
}
