//! The parts of a cluster, and what they send each other.

use pampa_feed::{BusEvent, BusRequest};
use pampa_gateway::Arrival;
use pampa_proto::{
    client::Command,
    shard::{ToGateway, ToShard},
};
use pampa_shard::Input;
use pampa_store::{Commit, Directory, Eviction, GatewayEntry, Heartbeat};
use pampa_world::ShardId;

/// Shards, gateways and clients are each numbered from 0, in the order in which they started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Node {
    Shard(usize),
    Gateway(usize),
    Client(usize),
    Bus,
    Database,
    /// In a [cut](super::Cluster::cut), all other nodes.
    Everyone,
}

/// The database gives out ids from 1.
pub fn shard_id(index: usize) -> ShardId {
    ShardId(index as u64 + 1)
}

pub fn shard_index(id: ShardId) -> usize {
    id.0 as usize - 1
}

#[derive(Debug)]
#[allow(clippy::large_enum_variant)]
pub enum Message {
    /// To a shard or gateway: its own timer.
    Wake,
    /// To a shard or gateway: its stream to this shard has opened or ended.
    Stream(ShardId, bool),
    BusEvent(BusEvent),

    // To a shard.
    Input(Input),
    Commands(Vec<ToShard>),
    Unanswered(Commit),

    // To a gateway.
    Replies(Vec<ToGateway>),
    /// `None` if the database did not answer.
    Directory(Option<Directory>),
    Evictions(Vec<Eviction>),
    Join(Arrival),
    Command(Command),
    LogOut,
    Close,
    CaughtUp,

    // To a client.
    Bytes(Vec<u8>),

    // To the bus.
    BusRequest(BusRequest),
    Disconnected,
    Reconnected,

    // To the database. A `Directory` is the last that the sender read.
    Commit(Commit),
    Retry(Commit),
    Heartbeat(Heartbeat, Directory),
    /// With the gateway's heartbeat, if one is due.
    ReadDirectory(Option<GatewayEntry>, Directory),
    Evict(ShardId, u64),
}
