//! What one process observes of the others.

use std::{collections::BTreeMap, time::Duration};

use pampa_world::{GatewayId, ShardId};

use super::{Health, Link, PROBE_INTERVAL, Standings};
use crate::Directory;

/// How long a stream may be down, or a new shard unheard, before that is reported.
const GRACE: Duration = Duration::from_secs(2);
const DEAF_AFTER: Duration = PROBE_INTERVAL.saturating_mul(3);
/// The report of a process whose heartbeat has stood this long no longer counts.
const STALE_AFTER: Duration = Duration::from_secs(2);

/// Keeps one process's [`Health`], and judges the cluster by the reports of those that live.
#[derive(Debug, Default)]
pub struct Monitor {
    /// Absent in a gateway.
    me: Option<ShardId>,
    directory: Option<Directory>,
    shards: BTreeMap<ShardId, Watched>,
    gateways: BTreeMap<GatewayId, Heartbeat>,
    /// When each shard's last probe came. One can come before the shard is seen in the directory.
    heard: BTreeMap<ShardId, Duration>,
    /// What the connection to NATS says is wrong.
    pub nats: Option<String>,
}

#[derive(Debug)]
struct Watched {
    heartbeat: Heartbeat,
    /// Absent while there is a stream to it.
    uncalled_since: Option<Duration>,
    listed: Duration,
}

#[derive(Debug)]
struct Heartbeat {
    beat: u64,
    /// Absent until it is seen to move. A row outlives its process, and is in copies of the database.
    moved: Option<Duration>,
}

impl Heartbeat {
    fn see(&mut self, now: Duration, beat: u64) {
        if std::mem::replace(&mut self.beat, beat) != beat {
            self.moved = Some(now);
        }
    }

    fn is_live(&self, now: Duration) -> bool {
        self.moved.is_some_and(|moved| now < moved + STALE_AFTER)
    }
}

impl Monitor {
    pub fn of_shard(me: ShardId) -> Self {
        Self { me: Some(me), ..Self::default() }
    }

    /// Returns whether a process has joined.
    pub fn handle_directory(&mut self, now: Duration, directory: &Directory) -> bool {
        let is_first = self.directory.replace(directory.clone()).is_none();
        self.shards.retain(|id, _| directory.shards.contains_key(id));
        self.gateways.retain(|id, _| directory.gateways.contains_key(id));
        self.heard.retain(|_, at| now < *at + DEAF_AFTER);
        let known = self.shards.len() + self.gateways.len();
        for (&id, entry) in &directory.shards {
            let is_me = self.me == Some(id);
            let watched = self.shards.entry(id).or_insert_with(|| Watched {
                heartbeat: Heartbeat {
                    beat: entry.beat,
                    moved: (is_me || !is_first).then_some(now),
                },
                uncalled_since: (!is_me).then_some(now),
                listed: now,
            });
            watched.heartbeat.see(now, entry.beat);
        }
        for (&id, entry) in &directory.gateways {
            let new = Heartbeat { beat: entry.beat, moved: (!is_first).then_some(now) };
            self.gateways.entry(id).or_insert(new).see(now, entry.beat);
        }
        known < self.shards.len() + self.gateways.len()
    }

    /// This process's stream to a shard has opened or ended.
    pub fn handle_stream(&mut self, now: Duration, shard: ShardId, is_up: bool) {
        if let Some(watched) = self.shards.get_mut(&shard) {
            watched.uncalled_since = watched.uncalled_since.or(Some(now)).filter(|_| !is_up);
        }
    }

    pub fn handle_probe(&mut self, now: Duration, shard: ShardId) {
        self.heard.insert(shard, now);
    }

    /// Whether the shard's heartbeat was ever seen to move.
    pub fn has_lived(&self, shard: ShardId) -> bool {
        self.shards.get(&shard).is_some_and(|it| it.heartbeat.moved.is_some())
    }

    pub fn health(&self, now: Duration) -> Health {
        let link = |(&id, watched): (&ShardId, &Watched)| {
            let is_uncalled = watched.uncalled_since.is_some_and(|since| now >= since + GRACE);
            let is_heard = self.heard.get(&id).is_some_and(|&at| now < at + DEAF_AFTER);
            let link = match (is_uncalled, !is_heard && now >= watched.listed + GRACE) {
                (true, true) => Link::Down,
                (true, false) => Link::NoCalls,
                (false, true) => Link::NotHeard,
                _ if is_heard && watched.uncalled_since.is_none() => Link::Up,
                _ => return None,
            };
            Some((id, link))
        };
        Health { links: self.shards.iter().filter_map(link).collect(), nats: self.nats.clone() }
    }

    /// By the last directory.
    pub fn standings(&self, now: Duration) -> Standings {
        let Some(directory) = &self.directory else { return Standings::default() };
        // A shard that dies is taken off the list within moments, so one that is listed counts.
        let gateways = directory.gateways.iter().filter(|(id, _)| self.gateways[id].is_live(now));
        Standings::of(&directory.shards, gateways)
    }
}
