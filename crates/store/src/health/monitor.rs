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
    /// When each one's heartbeat was last seen to move.
    gateways: BTreeMap<GatewayId, Duration>,
    /// When each shard's last probe came. One can come before the shard is seen in the directory.
    heard: BTreeMap<ShardId, Duration>,
    /// What the connection to NATS says is wrong.
    pub nats: Option<String>,
}

#[derive(Debug)]
struct Watched {
    /// When its heartbeat was last seen to move.
    moved: Option<Duration>,
    /// Absent while there is a stream to it.
    uncalled_since: Option<Duration>,
    listed: Duration,
}

impl Monitor {
    pub fn of_shard(me: ShardId) -> Self {
        Self { me: Some(me), ..Self::default() }
    }

    /// Returns whether a process has joined.
    pub fn handle_directory(&mut self, now: Duration, directory: &Directory) -> bool {
        let last = self.directory.replace(directory.clone());
        self.shards.retain(|id, _| directory.shards.contains_key(id));
        self.gateways.retain(|id, _| directory.gateways.contains_key(id));
        self.heard.retain(|_, at| now < *at + DEAF_AFTER);
        // The first reading shows no life. A row outlives its process, and is in copies of the database.
        let (is_first, last) = (last.is_none(), last.unwrap_or_default());
        for (&id, entry) in &directory.shards {
            let is_me = self.me == Some(id);
            let uncalled_since = (!is_me).then_some(now);
            let new = Watched { moved: is_me.then_some(now), uncalled_since, listed: now };
            let watched = self.shards.entry(id).or_insert(new);
            if !is_first && last.shards.get(&id).is_none_or(|was| was.beat != entry.beat) {
                watched.moved = Some(now);
            }
        }
        for (&id, entry) in &directory.gateways {
            if !is_first && last.gateways.get(&id).is_none_or(|was| was.beat != entry.beat) {
                self.gateways.insert(id, now);
            }
        }
        directory.shards.keys().any(|id| !last.shards.contains_key(id))
            || directory.gateways.keys().any(|id| !last.gateways.contains_key(id))
    }

    /// This process's stream to a shard has opened or ended.
    pub fn handle_stream(&mut self, now: Duration, shard: ShardId, is_up: bool) {
        if let Some(watched) = self.shards.get_mut(&shard) {
            watched.uncalled_since = watched.uncalled_since.or(Some(now)).filter(|_| !is_up);
        }
    }

    /// Returns whether that is news.
    pub fn handle_probe(&mut self, now: Duration, shard: ShardId) -> bool {
        self.heard.insert(shard, now).is_none_or(|last| now >= last + DEAF_AFTER)
    }

    /// When a listed shard's heartbeat was last seen to move, or else when it was first listed.
    pub fn last_heartbeat(&self, shard: ShardId) -> Option<Duration> {
        self.shards.get(&shard).map(|it| it.moved.unwrap_or(it.listed))
    }

    /// Whether the shard's heartbeat was ever seen to move.
    pub fn has_lived(&self, shard: ShardId) -> bool {
        self.shards.get(&shard).is_some_and(|it| it.moved.is_some())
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
        let is_live = |id| self.gateways.get(id).is_some_and(|&moved| now < moved + STALE_AFTER);
        Standings::of(&directory.shards, directory.gateways.iter().filter(|&(id, _)| is_live(id)))
    }
}
