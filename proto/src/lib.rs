//! Wire formats: the client protocol, the feed and calls to shards.
//!
//! The types are generated from `proto/pampa/`. This crate depends on no other crate of Pampa.

pub mod rpc;

/// The version of the client protocol, sent in the handshake.
pub const CLIENT_VERSION: u32 = 1;

/// The version of the feed and of calls to shards. Processes that differ in it refuse each other.
pub const CLUSTER_VERSION: u32 = 3;

/// The usual time of a step, which shards enforce and gateways tell their clients.
pub const STEP_MS: u32 = 200;

/// Between a player's client and a gateway.
pub mod client {
    tonic::include_proto!("pampa.client");
}

/// On NATS.
pub mod feed {
    tonic::include_proto!("pampa.feed");
}

/// Calls to a shard.
#[allow(clippy::large_enum_variant)]
pub mod shard {
    tonic::include_proto!("pampa.shard");
}

/// The files that clients draw regions from.
pub mod region {
    tonic::include_proto!("pampa.region");
}
