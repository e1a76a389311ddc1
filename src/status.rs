//! `pampa status`: who is alive, and who has what.

use std::{collections::BTreeMap, time::Duration};

use anyhow::Result;
use pampa_store::{Directory, Link, SetAside, Standings, Store};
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
    #[arg(long, env = "PAMPA_JSON")]
    json: bool,
}

#[derive(Serialize)]
struct Status {
    regions: usize,
    unowned_regions: usize,
    players: u32,
    /// The one that shards are to run. 0 if none has been published.
    release: u64,
    shards: Vec<ShardStatus>,
    gateways: Vec<Process>,
    /// Entities that stay out of the world, as a hook never returned for them.
    set_aside: Vec<SetAside>,
}

/// A gateway, or what a shard has in common with one.
#[derive(Serialize)]
struct Process {
    id: String,
    address: String,
    players: u32,
    /// The URL of its admin port.
    admin: Option<String>,
    /// Why it cannot do its job.
    fault: Option<String>,
    /// Its link to each shard.
    links: BTreeMap<ShardId, Link>,
    #[serde(skip)]
    broken: Vec<String>,
}

#[derive(Serialize)]
struct ShardStatus {
    #[serde(flatten)]
    process: Process,
    regions: usize,
    /// The first and last region of each run.
    block: Vec<[RegionId; 2]>,
    load: u32,
    tick_micros: u32,
    draining: bool,
    release: u64,
    /// Why it cannot run the current release.
    release_error: Option<String>,
}

pub async fn run(args: StatusArgs) -> Result<()> {
    let store = args.database.open().await?;
    let status = Status::read(&store).await?;
    if args.json {
        println!("{}", serde_json::to_string(&status)?);
    } else {
        status.print();
    }
    Ok(())
}

/// The directory, less the processes whose heartbeat was not seen to move.
///
/// A row outlives its process, and comparing times would rest on the hosts' clocks.
pub async fn living(store: &Store) -> Result<Directory> {
    let first = store.directory(&Directory::default()).await?;
    let give_up = Instant::now() + WATCH;
    loop {
        let mut now = store.directory(&first).await?;
        let listed = now.shards.len() + now.gateways.len();
        now.shards.retain(|id, it| first.shards.get(id).is_none_or(|was| was.beat != it.beat));
        now.gateways.retain(|id, it| first.gateways.get(id).is_none_or(|was| was.beat != it.beat));
        if now.shards.len() + now.gateways.len() == listed || Instant::now() > give_up {
            return Ok(now);
        }
        sleep(POLL_INTERVAL).await;
    }
}

impl Status {
    async fn read(store: &Store) -> Result<Self> {
        let directory = living(store).await?;
        let standings = Standings::of(&directory.shards, directory.gateways.iter());
        let ports = store.admin_ports("shard").await?;
        let shards = Vec::from_iter(directory.shards.iter().map(|(&id, shard)| ShardStatus {
            process: Process {
                id: id.to_string(),
                address: shard.address.clone(),
                players: shard.report.players,
                admin: ports.get(&id.0).cloned(),
                fault: standings.shards[&id].fault().map(Into::into),
                links: shard.report.health.links.clone(),
                broken: shard.report.health.faults().collect(),
            },
            regions: directory.block(Some(id)).count(),
            block: runs(&directory, id),
            load: shard.report.load.values().sum(),
            tick_micros: shard.report.tick_micros,
            draining: shard.draining,
            release: shard.report.release,
            release_error: shard.report.refused_release.clone().map(|(_, cause)| cause),
        }));
        let ports = store.admin_ports("gateway").await?;
        let gateways = directory.gateways.values().map(|gateway| Process {
            id: gateway.id.to_string(),
            address: gateway.address.clone(),
            players: gateway.players,
            admin: ports.get(&gateway.id.0).cloned(),
            fault: standings.gateways[&gateway.id].fault().map(Into::into),
            broken: gateway.health.faults().collect(),
            links: gateway.health.links.clone(),
        });
        Ok(Self {
            regions: directory.regions.len(),
            unowned_regions: directory.block(None).count(),
            players: shards.iter().map(|shard| shard.process.players).sum(),
            release: directory.release,
            shards,
            gateways: gateways.collect(),
            set_aside: store.entities_set_aside().await?,
        })
    }

    fn print(&self) {
        let Self { regions, unowned_regions, players, release, .. } = self;
        println!(
            "{regions} regions, {unowned_regions} unowned, {players} players, release {release}\n"
        );
        println!(
            "SHARD    ADDRESS                 STATE     PLAYERS     LOAD  TICK µs  REGIONS  \
             ADMIN                       BLOCK"
        );
        for shard in &self.shards {
            let ShardStatus { process, regions, load, tick_micros, .. } = shard;
            let Process { id, address, players, admin, fault, .. } = process;
            let state = match fault {
                _ if shard.draining => "draining",
                Some(_) => "unfit",
                None => "serving",
            };
            let runs = shard.block.iter().map(|[first, last]| {
                if first == last { first.to_string() } else { format!("{first}-{last}") }
            });
            let admin = admin.as_deref().unwrap_or("-");
            let block = runs.collect::<Vec<_>>().join(",");
            println!(
                "{id:<8} {address:<23} {state:<8} {players:>8} {load:>8} {tick_micros:>8} \
                 {regions:>8}  {admin:<27} {block}"
            );
        }
        println!("\nGATEWAY  ADDRESS                           PLAYERS  ADMIN");
        for Process { id, address, players, admin, .. } in &self.gateways {
            println!("{id:<8} {address:<32} {players:>8}  {}", admin.as_deref().unwrap_or("-"));
        }
        println!();
        let shards = self.shards.iter().map(|shard| ("shard", &shard.process));
        let all = shards.chain(self.gateways.iter().map(|gateway| ("gateway", gateway)));
        for (role, Process { id, fault, broken, .. }) in all {
            fault.iter().for_each(|why| println!("{role} {id} is not serving: {why}"));
            broken.iter().for_each(|link| println!("{role} {id} {link}"));
        }
        for ShardStatus { process, release, release_error, .. } in &self.shards {
            release_error.iter().for_each(|why| {
                println!("shard {} still runs release {release}: {why}", process.id)
            });
        }
        for SetAside { entity, name, hook } in &self.set_aside {
            println!("entity {entity} {name:?} is set aside: its hook `{hook}` never returned");
        }
    }
}

fn runs(directory: &Directory, shard: ShardId) -> Vec<[RegionId; 2]> {
    let block: Vec<RegionId> = directory.block(Some(shard)).collect();
    block.chunk_by(|a, b| a.0 + 1 == b.0).map(|run| [run[0], run[run.len() - 1]]).collect()
}
