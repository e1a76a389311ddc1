//! `pampa status`: who is alive, and who has what.

use std::{collections::BTreeMap, time::Duration};

use anyhow::Result;
use clap::builder::BoolishValueParser;
use pampa_store::{Directory, GatewayEntry, Store};
use pampa_world::{RegionId, ShardId};
use serde::Serialize;
use tokio::time::{Instant, sleep};

use crate::database::Database;

/// How long a heartbeat may stand still before its process is left out.
const WATCH: Duration = Duration::from_millis(2500);
const POLL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct StatusArgs {
    #[command(flatten)]
    database: Database,
    /// Print one JSON object in place of the tables
    #[arg(long, env = "PAMPA_JSON", value_parser = BoolishValueParser::new())]
    json: bool,
}

#[derive(Serialize)]
struct Status {
    regions: usize,
    unowned_regions: usize,
    players: u32,
    shards: Vec<ShardStatus>,
    gateways: Vec<GatewayStatus>,
}

#[derive(Serialize)]
struct ShardStatus {
    id: String,
    address: String,
    regions: usize,
    /// The first and last region of each run.
    block: Vec<[RegionId; 2]>,
    players: u32,
    load: u32,
    tick_micros: u32,
    draining: bool,
    /// The URL of its admin port.
    admin: Option<String>,
}

#[derive(Serialize)]
struct GatewayStatus {
    id: String,
    address: String,
    players: u32,
    admin: Option<String>,
}

pub async fn run(args: StatusArgs) -> Result<()> {
    let store = args.database.open()?;
    store.check_schema().await?;
    let (directory, gateways) = living(&store).await?;
    let status = Status::new(
        &directory,
        gateways,
        [store.admin_ports("shard").await?, store.admin_ports("gateway").await?],
    );
    if args.json {
        println!("{}", serde_json::to_string(&status)?);
    } else {
        status.print();
    }
    Ok(())
}

/// The directory and gateways, less the processes whose heartbeat was not seen to move.
///
/// A row outlives its process, and comparing times would rest on the hosts' clocks.
pub async fn living(store: &Store) -> Result<(Directory, Vec<GatewayEntry>)> {
    let first = store.directory(&Directory::default()).await?;
    let first_gateways = store.gateways().await?;
    let give_up = Instant::now() + WATCH;
    loop {
        let (mut directory, mut gateways) =
            (store.directory(&first).await?, store.gateways().await?);
        let listed = directory.shards.len() + gateways.len();
        directory.shards.retain(|id, now| first.shards.get(id).is_none_or(|s| s.beat != now.beat));
        gateways.retain(|now| !first_gateways.iter().any(|g| (g.id, g.beat) == (now.id, now.beat)));
        if directory.shards.len() + gateways.len() == listed || Instant::now() > give_up {
            return Ok((directory, gateways));
        }
        sleep(POLL_INTERVAL).await;
    }
}

impl Status {
    fn new(
        directory: &Directory,
        gateways: Vec<GatewayEntry>,
        [shard_ports, gateway_ports]: [BTreeMap<u64, String>; 2],
    ) -> Self {
        let shards = directory.shards.iter().map(|(&id, shard)| ShardStatus {
            id: id.to_string(),
            address: shard.address.clone(),
            regions: directory.block(Some(id)).count(),
            block: runs(directory, id),
            players: shard.report.players,
            load: shard.report.load.values().sum(),
            tick_micros: shard.report.tick_micros,
            draining: shard.draining,
            admin: shard_ports.get(&id.0).cloned(),
        });
        let gateways = gateways.into_iter().map(|gateway| GatewayStatus {
            id: gateway.id.to_string(),
            address: gateway.address,
            players: gateway.players,
            admin: gateway_ports.get(&gateway.id.0).cloned(),
        });
        Self {
            regions: directory.regions.len(),
            unowned_regions: directory.block(None).count(),
            players: directory.shards.values().map(|shard| shard.report.players).sum(),
            shards: shards.collect(),
            gateways: gateways.collect(),
        }
    }

    fn print(&self) {
        let Self { regions, unowned_regions, players, .. } = self;
        println!("{regions} regions, {unowned_regions} unowned, {players} players\n");
        println!(
            "SHARD    ADDRESS                 STATE     PLAYERS     LOAD  TICK µs  REGIONS  \
             ADMIN                       BLOCK"
        );
        for shard in &self.shards {
            let ShardStatus { id, address, regions, players, load, tick_micros, .. } = shard;
            let state = if shard.draining { "draining" } else { "serving" };
            let runs = shard.block.iter().map(|[first, last]| {
                if first == last { first.to_string() } else { format!("{first}-{last}") }
            });
            let admin = shard.admin.as_deref().unwrap_or("-");
            let block = runs.collect::<Vec<_>>().join(",");
            println!(
                "{id:<8} {address:<23} {state:<8} {players:>8} {load:>8} {tick_micros:>8} \
                 {regions:>8}  {admin:<27} {block}"
            );
        }
        println!("\nGATEWAY  ADDRESS                           PLAYERS  ADMIN");
        for GatewayStatus { id, address, players, admin } in &self.gateways {
            println!("{id:<8} {address:<32} {players:>8}  {}", admin.as_deref().unwrap_or("-"));
        }
    }
}

fn runs(directory: &Directory, shard: ShardId) -> Vec<[RegionId; 2]> {
    let block: Vec<RegionId> = directory.block(Some(shard)).collect();
    block.chunk_by(|a, b| a.0 + 1 == b.0).map(|run| [run[0], run[run.len() - 1]]).collect()
}
