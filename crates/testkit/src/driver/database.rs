//! The real store, on SQLite in memory.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use pampa_shard::Input;
use pampa_store::{Attempt, Commit, HeartbeatReply, Store, StoreError, Verdict};
use pampa_world::ShardId;
use rand::RngExt;
use tokio::runtime::{Builder, Runtime};

use super::{
    message::{Message, Node},
    network::Network,
};

/// The database's clock when a run begins: 2030, so that a time of 0 in a game's state is past.
pub const CLOCK_ORIGIN: Duration = Duration::from_secs(1_893_456_000);
/// How long a shard waits for the answer to a commit.
const RETRY_AFTER: Duration = Duration::from_millis(100);

pub struct Database {
    /// The share of commits whose answer is lost, after they have gone through.
    pub receipt_loss: f64,
    /// Answers heartbeats without SQL until the next commit, which makes idle time cheap. No
    /// heartbeat is then seen to move, so shards must not take each other for dead.
    pub caches_heartbeats: bool,
    /// Tells gateways whom to put out, each time that they read the directory.
    pub tells_evictions: bool,
    pub stats: DatabaseStats,
    /// Its clock when the run began. Move it only while no shard runs.
    pub clock_origin: Duration,
    leases: BTreeSet<ShardId>,
    cache: BTreeMap<Node, HeartbeatReply>,
    store: Store,
    runtime: Runtime,
}

/// How often each rare thing has happened.
#[derive(Clone, Copy, Debug, Default)]
pub struct DatabaseStats {
    pub evictions: u64,
    pub retries: u64,
    /// Commits of which only a part was done.
    pub partial_commits: u64,
    /// Commits in which a hook lost a race for a record.
    pub record_races: u64,
    /// Commits from shards that had lost their lease, and those of them that got a receipt.
    pub stale_commits: u64,
    pub stale_receipts: u64,
}

impl Database {
    pub(super) fn new() -> Self {
        let runtime = Builder::new_current_thread().enable_time().build().expect("a runtime");
        let store = runtime.block_on(Store::in_memory()).expect("a database in memory");
        let (stats, leases, cache) = Default::default();
        Self {
            receipt_loss: 0.0,
            caches_heartbeats: false,
            tells_evictions: false,
            stats,
            clock_origin: CLOCK_ORIGIN,
            leases,
            cache,
            store,
            runtime,
        }
    }

    /// Runs a query, in no virtual time.
    pub fn ask<T>(&self, query: impl AsyncFnOnce(&Store) -> Result<T, StoreError>) -> T {
        self.runtime.block_on(query(&self.store)).unwrap_or_else(|error| panic!("{error}"))
    }

    pub fn has_lease(&self, shard: ShardId) -> bool {
        self.leases.contains(&shard)
    }

    pub(super) fn begin_lease(&mut self) -> ShardId {
        let id = self.ask(async |store| store.join_shard("", "").await);
        let id = id.expect("no world is stored, so none differs");
        self.leases.insert(id);
        self.cache.clear();
        id
    }

    /// As [`Store::end_lease`].
    pub fn end_lease(&mut self, shard: ShardId, stuck_at: Option<u64>) {
        if self.ask(async |store| store.end_lease(shard, stuck_at).await) {
            self.leases.remove(&shard);
            self.cache.clear();
            self.stats.evictions += u64::from(stuck_at.is_some());
        }
    }

    pub(super) fn handle(&mut self, network: &mut Network, from: Node, message: Message) {
        let is_up = network.connects(from, Node::Database);
        let answer = match message {
            Message::Commit(commit) => {
                return self.commit(network, from, Attempt::first(&commit), commit);
            }
            Message::Retry(commit) => {
                self.stats.retries += 1;
                return self.commit(network, from, Attempt::first(&commit).lighter(), commit);
            }
            Message::Evict(shard, stuck_at) if is_up => {
                return self.end_lease(shard, Some(stuck_at));
            }
            Message::Evict(..) => return,
            Message::Heartbeat(beat, last) => {
                if beat.draining {
                    self.cache.clear();
                }
                let query = async |store: &Store| store.heartbeat(&beat, &last).await;
                let clock = Some(self.clock_origin + network.now());
                let reply = is_up.then(|| HeartbeatReply { clock, ..self.cached(from, query) });
                Message::Input(Input::HeartbeatReply(reply))
            }
            Message::ReadDirectory(entry, last) => {
                if is_up && self.tells_evictions {
                    let evictions = self.ask(async |store| store.evictions(0).await);
                    network.send(Node::Database, from, Message::Evictions(evictions));
                }
                let query = async |store: &Store| {
                    if let Some(entry) = &entry {
                        store.beat_gateway(entry).await?;
                    }
                    let directory = store.directory(&last).await?;
                    Ok(HeartbeatReply { directory, ..HeartbeatReply::default() })
                };
                Message::Directory(is_up.then(|| self.cached(from, query).directory))
            }
            other => unreachable!("the database got {other:?}"),
        };
        network.send(Node::Database, from, answer);
    }

    fn commit(&mut self, network: &mut Network, from: Node, attempt: Attempt, commit: Commit) {
        if network.connects(from, Node::Database) {
            self.cache.clear();
            let receipt = self.ask(async |store| store.attempt(&commit, attempt).await);
            let is_stale = u64::from(!self.has_lease(commit.shard));
            self.stats.stale_commits += is_stale;
            if let Some(receipt) = &receipt {
                self.stats.stale_receipts += is_stale;
                self.stats.partial_commits += u64::from(!receipt.left_over.is_empty());
                self.stats.record_races += u64::from(receipt.verdicts.contains(&Verdict::Outdated));
            }
            network.traps.see_commit(&commit, true);
            if !network.rng.random_bool(self.receipt_loss) {
                return network.send(Node::Database, from, Message::Input(Input::Receipt(receipt)));
            }
        }
        network.send_after(RETRY_AFTER, from, from, Message::Unanswered(commit));
    }

    fn cached(
        &mut self,
        asker: Node,
        query: impl AsyncFnOnce(&Store) -> Result<HeartbeatReply, StoreError>,
    ) -> HeartbeatReply {
        let reply = self.cache.get(&asker).cloned().unwrap_or_else(|| self.ask(query));
        if self.caches_heartbeats {
            self.cache.entry(asker).or_insert_with(|| reply.clone());
        }
        reply
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.runtime.block_on(self.store.close());
    }
}
