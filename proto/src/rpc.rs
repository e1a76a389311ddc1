//! How calls to shards are carried: the one place that makes gRPC clients and servers.

use std::time::Duration;

use tonic::transport::{Channel, Endpoint, Error, Server, server::Router};

use crate::shard::{
    shard_client,
    shard_server::{Shard, ShardServer},
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);

// A host that is cut off closes nothing, so only pings can end its streams.
const PING_INTERVAL: Duration = Duration::from_secs(2);
const PING_TIMEOUT: Duration = Duration::from_secs(5);

/// A connection to one shard.
pub type ShardClient = shard_client::ShardClient<Channel>;

/// The settings that all processes of a cluster share for calls to shards.
#[derive(Clone, Debug, Default)]
pub struct Rpc {}

impl Rpc {
    /// Connects to the shard that registered `address`, a host and port.
    pub async fn connect(&self, address: &str) -> Result<ShardClient, Error> {
        let channel = Endpoint::from_shared(format!("http://{address}"))?
            .connect_timeout(CONNECT_TIMEOUT)
            .http2_keep_alive_interval(PING_INTERVAL)
            .keep_alive_timeout(PING_TIMEOUT)
            .connect()
            .await?;
        Ok(ShardClient::new(channel))
    }

    /// A server for a shard's calls.
    pub fn server(&self, shard: impl Shard) -> Result<Router, Error> {
        Ok(Server::builder()
            .http2_keepalive_interval(Some(PING_INTERVAL))
            .http2_keepalive_timeout(Some(PING_TIMEOUT))
            .add_service(ShardServer::new(shard)))
    }
}
