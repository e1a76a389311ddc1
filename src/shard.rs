//! `pampa shard`.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use anyhow::Result;
use pampa_feed::Connector;
use pampa_shard::{Rules, Server, Settings};
use pampa_store::wait_for;

use crate::{
    admin::AdminArgs,
    credentials::CredentialArgs,
    database::Database,
    process::{self, address},
    webhooks::WebhookArgs,
};

#[derive(clap::Args)]
pub struct ShardCommand {
    #[command(flatten)]
    database: Database,
    /// nats://HOST:PORT, or several with commas between
    #[arg(long, env = "PAMPA_NATS", value_name = "URL", hide_env_values = true)]
    nats: String,
    /// Where gateways and other shards call it. Port 0 is any free one
    #[arg(long, env = "PAMPA_SHARD_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:0")]
    #[arg(value_parser = address)]
    listen: SocketAddr,
    /// The address that they are told to call [default: --listen, or for 0.0.0.0 the host's own]
    #[arg(long, env = "PAMPA_ADVERTISE", value_name = "HOST[:PORT]")]
    advertise: Option<String>,
    /// Take another shard for dead when its heartbeat has stood still this long, or sooner if its connections have closed
    #[arg(long, env = "PAMPA_FAILOVER_MS", value_name = "MS", default_value_t = 1200)]
    #[arg(value_parser = clap::value_parser!(u32).range(1000..))]
    failover_ms: u32,
    /// Keep a character in the world this long after its gateway has gone
    #[arg(long, env = "PAMPA_RESUME_SECONDS", value_name = "S", default_value_t = 10)]
    #[arg(value_parser = clap::value_parser!(u32).range(2..))]
    resume_seconds: u32,
    #[command(flatten)]
    admin: AdminArgs,
    #[command(flatten)]
    credentials: CredentialArgs,
    #[command(flatten)]
    webhooks: WebhookArgs,
}

pub async fn run(command: ShardCommand, rules: Rules) -> Result<()> {
    let (store, rpc) = (command.database.open_or_wait()?, command.credentials.load()?);
    let _admin = command.admin.start(&command.database, &rpc, 1)?;
    let _webhooks = command.webhooks.start(&store)?;
    let stop = process::stop_on_signal()?;
    let server = Server::bind(rpc.clone(), command.listen, command.advertise.as_deref()).await?;
    let world = wait_for(async || {
        store.check_schema().await?;
        store.load_world().await
    });
    let Some(world) = stop.run_until_cancelled(world).await else { return Ok(()) };
    let world = Arc::new(world?);
    let bus = Connector::Nats(command.nats, rpc.credentials().clone().into());
    let settings = Settings {
        failover_after: Duration::from_millis(command.failover_ms.into()),
        resume_time: Duration::from_secs(command.resume_seconds.into()),
        ..Settings::default()
    };
    Ok(server.run(store, world, bus, rules, settings, stop).await?)
}
