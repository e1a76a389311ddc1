//! `pampa status`: who is alive, and who has what.

use std::{collections::BTreeMap, time::Duration};

use anyhow::Result;
use clap::builder::BoolishValueParser;
use pampa_store::{Directory, GatewayEntry, Health, Link, SetAside, Standing, Standings, Store};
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
    /// Entities that stay out of the world, as a hook never returned for them.
    set_aside: Vec<SetAside>,
}

/// Whether a process can do its job.
#[derive(Serialize)]
struct Condition {
    /// Why it cannot.
    fault: Option<String>,
    /// Its link to each shard.
    links: BTreeMap<ShardId, Link>,
    #[serde(skip)]
    broken: Vec<String>,
}

impl Condition {
    fn new(standing: &Standing, health: &Health) -> Self {
        let fault = standing.fault().map(Into::into);
        Self { fault, links: health.links.clone(), broken: health.faults().collect() }
    }

    fn print(&self, role: &str, id: &str) {
        self.fault.iter().for_each(|why| println!("{role} {id} is not serving: {why}"));
        self.broken.iter().for_each(|link| println!("{role} {id} {link}"));
    }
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
    #[serde(flatten)]
    condition: Condition,
}

#[derive(Serialize)]
struct GatewayStatus {
    id: String,
    address: String,
    players: u32,
    admin: Option<String>,
    #[serde(flatten)]
    condition: Condition,
}

pub async fn run(args: StatusArgs) -> Result<()> {
    let store = args.database.open()?;
    store.check_schema().await?;
    let (directory, gateways) = living(&store).await?;
    let status = Status::new(
        &directory,
        gateways,
        [store.admin_ports("shard").await?, store.admin_ports("gateway").await?],
        store.entities_set_aside().await?,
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
        set_aside: Vec<SetAside>,
    ) -> Self {
        let standings = Standings::of(&directory.shards, gateways.iter().map(|it| (&it.id, it)));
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
            condition: Condition::new(&standings.shards[&id], &shard.report.health),
        });
        let gateways = gateways.into_iter().map(|gateway| GatewayStatus {
            id: gateway.id.to_string(),
            address: gateway.address,
            players: gateway.players,
            admin: gateway_ports.get(&gateway.id.0).cloned(),
            condition: Condition::new(&standings.gateways[&gateway.id], &gateway.health),
        });
        Self {
            regions: directory.regions.len(),
            unowned_regions: directory.block(None).count(),
            players: directory.shards.values().map(|shard| shard.report.players).sum(),
            shards: shards.collect(),
            gateways: gateways.collect(),
            set_aside,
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
            let state = match shard.condition.fault {
                _ if shard.draining => "draining",
                Some(_) => "unfit",
                None => "serving",
            };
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
        for GatewayStatus { id, address, players, admin, .. } in &self.gateways {
            println!("{id:<8} {address:<32} {players:>8}  {}", admin.as_deref().unwrap_or("-"));
        }
        println!();
        self.shards.iter().for_each(|shard| shard.condition.print("shard", &shard.id));
        self.gateways.iter().for_each(|gateway| gateway.condition.print("gateway", &gateway.id));
        for SetAside { entity, name, hook } in &self.set_aside {
            println!("entity {entity} {name:?} is set aside: its hook `{hook}` never returned");
        }
    }
}

fn runs(directory: &Directory, shard: ShardId) -> Vec<[RegionId; 2]> {
    let block: Vec<RegionId> = directory.block(Some(shard)).collect();
    block.chunk_by(|a, b| a.0 + 1 == b.0).map(|run| [run[0], run[run.len() - 1]]).collect()
}
