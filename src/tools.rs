//! The small commands of an operator: `pampa drain`, `pampa bring-back` and `pampa trace`.

use std::time::Duration;

use anyhow::{Result, ensure};
use pampa_store::unix_time;
use pampa_world::{EntityId, ShardId};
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

/// Empties one shard while its process goes on running.
pub async fn drain(args: DrainArgs) -> Result<()> {
    let (store, shard) = (args.database.open().await?, ShardId(args.shard));
    let mut directory = status::living(&store).await?;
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

#[derive(clap::Args)]
pub struct BringBackArgs {
    /// The entity's id, as `pampa status` lists it [default: all of them]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    entity: Option<u64>,
    #[command(flatten)]
    database: Database,
}

pub async fn bring_back(args: BringBackArgs) -> Result<()> {
    let store = args.database.open().await?;
    let count = store.bring_back(args.entity.map(EntityId)).await?;
    if let Some(entity) = args.entity {
        ensure!(count > 0, "entity {entity} is not set aside: `pampa status` lists those that are");
    }
    println!("Brought back: {count}");
    Ok(())
}

#[derive(clap::Args)]
pub struct TraceArgs {
    /// The character. Without one, it lists those that are traced
    name: Option<String>,
    /// For how long. 0 stops it
    #[arg(long, env = "PAMPA_TRACE_MINUTES", value_name = "N", default_value_t = 60)]
    minutes: u32,
    #[command(flatten)]
    database: Database,
    /// Print one JSON object
    #[arg(long, env = "PAMPA_JSON")]
    json: bool,
}

pub async fn trace(args: TraceArgs) -> Result<()> {
    let store = args.database.open().await?;
    if let Some(name) = &args.name {
        store.trace_character(name, unix_time() + i64::from(args.minutes) * 60).await?;
    }
    let traced = store.traced_characters().await?;
    if args.json {
        println!("{}", serde_json::json!({ "traced": traced }));
    } else if traced.is_empty() {
        println!("Nobody is traced by name.");
    } else {
        for character in traced {
            let minutes = (character.until - unix_time() + 59) / 60;
            println!("{} is traced for {minutes} more minutes.", character.name);
        }
    }
    Ok(())
}
