//! Does for a simulated gateway what the tokio driver does for a real one.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use pampa_feed::{BusRequest, Subject};
use pampa_gateway::{Closing, ConnectionId, Gateway, GatewayStats, MAX_PENDING};
use pampa_proto::client::Welcome;
use pampa_store::{Directory, Eviction, GatewayEntry, Health, Monitor};
use pampa_world::{GatewayId, Geometry, Layout};

use super::{
    message::{Message, Node, shard_id, shard_index},
    network::Network,
};

/// How often it reads the directory, and how often at most when it knows that to be out of date.
const READ_INTERVAL: Duration = Duration::from_millis(250);
const SHORTEST_READ_INTERVAL: Duration = Duration::from_millis(25);
const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(500);
const SHORTEST_SLEEP: Duration = Duration::from_millis(1);

pub struct GatewayNode {
    pub is_running: bool,
    /// A client that leaves more bytes than this unread has fallen behind.
    pub backlog_limit: usize,
    gateway: Gateway,
    index: usize,
    /// Its own time counts from here, as a process's does.
    started: Duration,
    backlogs: BTreeMap<usize, Backlog>,
    monitor: Monitor,
    directory: Directory,
    is_reading: bool,
    last_read: Duration,
    next_read: Duration,
    /// What its last heartbeat said, and when the next is due if that stays the same.
    reported: (Health, Duration),
}

/// What has been written to a client since it stopped reading. A connection's last words do not count.
#[derive(Clone, Copy, Debug, Default)]
pub struct Backlog {
    pub bytes: usize,
    pub last_write: usize,
}

impl GatewayNode {
    pub(super) fn start(network: &mut Network, index: usize, layout: Arc<Layout>) -> Self {
        let me = Node::Gateway(index);
        network.send(me, Node::Bus, Message::BusRequest(BusRequest::Subscribe(Subject::Probe)));
        network.wake(me, Duration::ZERO);
        Self {
            is_running: true,
            backlog_limit: 64 << 10,
            gateway: Gateway::new(layout),
            index,
            started: network.now(),
            backlogs: BTreeMap::new(),
            monitor: Monitor::default(),
            directory: Directory::default(),
            is_reading: false,
            last_read: Duration::ZERO,
            next_read: Duration::ZERO,
            reported: Default::default(),
        }
    }

    pub(super) fn welcome(geometry: Geometry) -> Welcome {
        let [region_width, region_height] = geometry.region_size();
        let [window_width, window_height] = geometry.window_size();
        Welcome {
            region_width,
            region_height,
            window_width,
            window_height,
            max_pending: MAX_PENDING,
            ..Welcome::default()
        }
    }

    /// Has it write to each player at most once in `interval`, as it does under load.
    pub fn set_least_interval(&mut self, interval: Duration) {
        self.gateway.set_least_interval(interval);
    }

    pub fn stats(&self) -> GatewayStats {
        self.gateway.stats()
    }

    /// Whether it has released every player, timer and subscription.
    pub fn is_empty(&self) -> bool {
        self.gateway.is_empty()
    }

    /// By client.
    pub fn backlogs(&self) -> &BTreeMap<usize, Backlog> {
        &self.backlogs
    }

    /// The last one that it has read.
    pub fn directory(&self) -> &Directory {
        &self.directory
    }

    pub(super) fn handle(&mut self, network: &mut Network, from: Node, message: Message) {
        let now = network.now() - self.started;
        match (from, message) {
            (Node::Client(client), message) => self.handle_client(now, client, message),
            (Node::Shard(shard), Message::Replies(replies)) => {
                let shard = shard_id(shard);
                replies.into_iter().for_each(|it| self.gateway.handle_shard(now, shard, it));
            }
            (_, Message::BusEvent(event)) => match event.prober() {
                Some(shard) => _ = self.monitor.handle_probe(now, shard),
                None => self.gateway.handle_bus(now, event),
            },
            (_, Message::Stream(shard, is_up)) => {
                self.monitor.handle_stream(now, shard, is_up);
                match is_up {
                    true => self.gateway.handle_link_up(now, shard),
                    false => self.gateway.handle_link_down(now, shard),
                }
            }
            (_, Message::Directory(directory)) => {
                self.is_reading = false;
                if let Some(directory) = directory {
                    network.update_streams(Node::Gateway(self.index), &directory);
                    self.monitor.handle_directory(now, &directory);
                    self.gateway.handle_directory(now, directory.clone());
                    self.directory = directory;
                }
            }
            (_, Message::Evictions(evictions)) => {
                for Eviction { character, session, code, detail, .. } in evictions {
                    self.gateway.evict(now, character, session, Closing::Evicted { code, detail });
                }
            }
            (_, Message::Wake) => {}
            other => unreachable!("a gateway got {other:?}"),
        }
        self.tick(network, now);
    }

    fn handle_client(&mut self, now: Duration, client: usize, message: Message) {
        let (gateway, connection) = (&mut self.gateway, ConnectionId(client as u64));
        match message {
            Message::Join(arrival) => gateway.join(now, connection, arrival),
            Message::Command(command) => gateway.handle_command(now, connection, command),
            Message::LogOut => gateway.handle_logout(now, connection),
            Message::Close => gateway.handle_close(now, connection),
            Message::CaughtUp => {
                if self.backlogs.remove(&client).is_some_and(|it| it.bytes > self.backlog_limit) {
                    gateway.handle_caught_up(connection);
                }
            }
            other => unreachable!("a client sent {other:?}"),
        }
    }

    fn tick(&mut self, network: &mut Network, now: Duration) {
        let me = Node::Gateway(self.index);
        if self.gateway.next_timeout().is_some_and(|at| at <= now) {
            self.gateway.handle_timeout(now);
        }
        if self.gateway.next_flush().is_some_and(|at| at <= now) {
            self.flush(network, now);
        }
        for (shard, commands) in self.gateway.take_batches(now) {
            if network.has_stream(me, shard_index(shard)) {
                network.send(me, Node::Shard(shard_index(shard)), Message::Commands(commands));
            }
        }
        while let Some(request) = self.gateway.poll_bus() {
            network.send(me, Node::Bus, Message::BusRequest(request));
        }
        if self.gateway.take_directory_wish() {
            self.next_read = self.last_read + SHORTEST_READ_INTERVAL;
        }
        if !self.is_reading && self.next_read <= now {
            self.read_directory(network, now);
        }
        let next_read = (!self.is_reading).then_some(self.next_read);
        let times = [self.gateway.next_timeout(), self.gateway.next_flush(), next_read];
        if let Some(next) = times.into_iter().flatten().min() {
            network.wake(me, next.saturating_sub(now).max(SHORTEST_SLEEP));
        }
    }

    fn read_directory(&mut self, network: &mut Network, now: Duration) {
        (self.is_reading, self.last_read, self.next_read) = (true, now, now + READ_INTERVAL);
        let (id, health) = (GatewayId(self.index as u64 + 1), self.monitor.health(now));
        let heartbeat = (health != self.reported.0 || self.reported.1 <= now).then(|| {
            self.reported = (health.clone(), now + HEARTBEAT_INTERVAL);
            GatewayEntry { id, health, ..GatewayEntry::default() }
        });
        let read = Message::ReadDirectory(heartbeat, self.directory.clone());
        network.send(Node::Gateway(self.index), Node::Database, read);
    }

    fn flush(&mut self, network: &mut Network, now: Duration) {
        let mut behind = Vec::new();
        self.gateway.flush(now, |output| {
            let client = output.connection.0 as usize;
            let is_unread =
                network.is_frozen(Node::Client(client)) || self.backlogs.contains_key(&client);
            if is_unread && output.end.is_none() {
                let backlog = self.backlogs.entry(client).or_default();
                backlog.last_write = output.bytes.len();
                backlog.bytes += backlog.last_write;
                behind.extend((backlog.bytes > self.backlog_limit).then_some(output.connection));
            }
            let bytes = Message::Bytes(output.bytes.to_vec());
            network.send(Node::Gateway(self.index), Node::Client(client), bytes);
        });
        behind.into_iter().for_each(|connection| self.gateway.handle_behind(connection));
    }
}
