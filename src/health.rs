//! `pampa health`: a container's health check, in an image that has no other program for it.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use pampa_proto::shard::Empty;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
    time::timeout,
};

use crate::credentials::CredentialArgs;

const LIMIT: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct HealthArgs {
    /// The port of a shard, which must be able to do all its work
    #[arg(long, env = "PAMPA_HEALTH_SHARD", value_name = "ADDR")]
    #[arg(required_unless_present = "gateway")]
    shard: Option<String>,
    /// The --http port of a gateway, which must be taking players
    #[arg(long, env = "PAMPA_HEALTH_GATEWAY", value_name = "ADDR")]
    gateway: Option<String>,
    #[command(flatten)]
    credentials: CredentialArgs,
}

pub async fn run(args: HealthArgs) -> Result<()> {
    timeout(LIMIT, ask(args)).await.context("there was no answer")?
}

async fn ask(args: HealthArgs) -> Result<()> {
    if let Some(address) = &args.shard {
        let shard = args.credentials.load()?.connect(address).await;
        let ready = shard.with_context(|| format!("reaching {address}"))?.ready(Empty {}).await;
        ready.map_err(|status| anyhow!("{}", status.message()))?;
    }
    if let Some(address) = &args.gateway {
        let socket = TcpStream::connect(address).await;
        let mut socket = BufReader::new(socket.with_context(|| format!("reaching {address}"))?);
        socket.write_all(b"GET /health HTTP/1.0\r\n\r\n").await?;
        let status = socket.lines().next_line().await?.unwrap_or_default();
        ensure!(status.contains(" 200 "), "the gateway answered {status:?}");
    }
    Ok(())
}
