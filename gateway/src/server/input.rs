//! What the other tasks tell the driver.

use std::{sync::Arc, time::Duration};

use pampa_proto::{
    client::Command,
    shard::{GatewayBatch, ShardBatch},
};
use pampa_store::{Directory, Eviction};
use pampa_world::{EntityId, Layout, ShardId};
use tokio::sync::{mpsc, oneshot};

use super::outbox::Outbox;
use crate::{Arrival, ConnectionId, LoginTrace};

pub(super) enum Input {
    Join(ConnectionId, Box<(Arrival, LoginTrace)>, Arc<Outbox>),
    /// With when it was read.
    Command(ConnectionId, Command, Duration),
    Logout(ConnectionId),
    CaughtUp(ConnectionId),
    Close(ConnectionId),
    Link(LinkId, LinkEvent),
    /// The driver answers with how soon to read it again.
    Directory(Box<Directory>, oneshot::Sender<Duration>),
    /// Why the last heartbeat could not be written, if it could not.
    WriteFault(Option<String>),
    /// The static world now has this version.
    WorldChanged(String, Arc<Layout>),
    Evict(Box<Eviction>),
    /// The characters of which everything is traced.
    Trace(Vec<EntityId>),
}

/// Tells a link's events from those that an earlier link to the shard left in the queue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct LinkId {
    pub shard: ShardId,
    pub number: u64,
}

pub(super) enum LinkEvent {
    Up(mpsc::Sender<GatewayBatch>),
    Batch(ShardBatch),
    Down,
}
