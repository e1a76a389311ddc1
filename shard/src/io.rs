//! What goes into a shard and what comes out.

use std::time::Duration;

use pampa_feed::{BusEvent, BusRequest};
use pampa_proto::shard::{PeerMessage, ToGateway, ToShard};
use pampa_store::{Commit, Heartbeat, HeartbeatReply, Receipt};
use pampa_world::{GatewayId, ShardId};

use crate::edition::Edition;

#[derive(Debug)]
#[allow(clippy::large_enum_variant)]
pub enum Input {
    Gateway(GatewayId, ToShard),
    /// The gateway's stream has ended, or a new one replaces it.
    GatewayLost(GatewayId),
    Peer(ShardId, PeerMessage),
    /// This shard's stream to another has been accepted, or with `false` has ended.
    Stream(ShardId, bool),
    Bus(BusEvent),
    /// Why the connection to the bus is not working, or `None` if it is.
    BusFault(Option<String>),
    /// The largest message that the bus takes.
    PayloadLimit(usize),
    /// The answer to [`Output::Commit`]. `None` if the lease is lost.
    Receipt(Option<Receipt>),
    /// The answer to [`Output::Heartbeat`]. `None` if the database did not answer.
    HeartbeatReply(Option<HeartbeatReply>),
    /// From now on it runs this release.
    Release(Box<Edition>),
    /// The release of this number cannot be run, for this reason. The shard goes on with its own.
    ReleaseRefused(u64, String),
    /// The directory has changed, so the next heartbeat should not wait.
    Refresh,
    /// Stops creatures' turns and all timers for this long.
    Hold(Duration),
    /// Give all regions away, or save them if nobody can take them, and then stop.
    Stop,
}

#[derive(Debug)]
pub enum Output {
    /// To be sent in order, or dropped if the gateway has no stream.
    Gateway(GatewayId, Vec<ToGateway>),
    /// May be lost, but must not be repeated.
    Peer(ShardId, Vec<PeerMessage>),
    Bus(BusRequest),
    /// For `Store::commit`, again and again until it answers. There is one at a time in each lane.
    Commit(Commit),
    /// For `Store::heartbeat`, once. There is one at a time.
    Heartbeat(Heartbeat),
    /// For `Store::end_lease`. It needs no answer, and comes again while it is needed.
    Evict {
        shard: ShardId,
        stuck_at: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Running,
    /// It was taken for dead. Drop it with its streams, and join again as a new shard.
    Fenced,
    /// All is given away or saved. End its lease.
    Stopped,
}
