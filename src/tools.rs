//! `pampa drain`: empties one shard while its process goes on running.

use std::time::Duration;

use anyhow::{Result, ensure};
use pampa_world::ShardId;
use tokio::time::{Instant, sleep};

use crate::{database::Database, status};

const POLL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct DrainArgs {
    /// The shard's id, as `pampa status` shows it
    shard: u64,
    #[command(flatten)]
    database: Database,
    /// How long to wait for it to be empty
    #[arg(long, env = "PAMPA_DRAIN_SECONDS", default_value_t = 60)]
    seconds: u32,
}

pub async fn run(args: DrainArgs) -> Result<()> {
    let (store, shard) = (args.database.open()?, ShardId(args.shard));
    store.check_schema().await?;
    let (mut directory, _) = status::living(&store).await?;
    let unknown = format!("there is no live shard {shard}: `pampa status` lists them");
    ensure!(directory.shards.contains_key(&shard), unknown);
    ensure!(
        directory.shards.iter().any(|(&id, other)| id != shard && !other.draining),
        "no other shard can take the regions of shard {shard}: start one first"
    );
    ensure!(store.drain(shard).await?, unknown);

    let give_up = Instant::now() + Duration::from_secs(args.seconds.into());
    loop {
        directory = store.directory(&directory).await?;
        let left = directory.block(Some(shard)).count();
        if left == 0 {
            println!("shard {shard} is empty, and takes no regions until it is restarted");
            return Ok(());
        }
        ensure!(
            Instant::now() < give_up,
            "shard {shard} is still draining: {left} regions are left"
        );
        sleep(POLL_INTERVAL).await;
    }
}
