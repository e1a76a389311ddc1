//! Shards and gateways as real processes, with their NATS and database.

use std::{
    collections::BTreeSet, net::SocketAddr, path::PathBuf, process::Command, sync::Arc,
    time::Duration,
};

use pampa_client::Client;
use pampa_store::{Directory, Store};
use pampa_world::{ShardId, Source, World};
use tempfile::TempDir;
use tokio::time::Instant;

use crate::{
    Nats, Postgres, Process, Relay, eventually, free_address, get, machine::without_settings,
    pampa, run,
};

/// How long ownership must stay the same to count as settled: several rounds of balancing.
const CALM: Duration = Duration::from_millis(1500);

/// A busy machine can keep a process waiting for longer than the default of `--failover-ms`.
pub const FAILOVER: Duration = Duration::from_secs(4);

/// What to start. The default is two shards and a gateway on PostgreSQL and the generated world.
#[derive(Clone, Debug)]
pub struct Plan {
    /// What to import, in place of the generated world.
    pub world: Option<PathBuf>,
    /// Or a world to store as it is.
    pub source: Option<Source>,
    /// Or a game's folder to publish.
    pub game: Option<PathBuf>,
    pub shards: usize,
    pub gateways: usize,
    pub sqlite: bool,
    /// Puts [`Cluster::database_relay`] between every `pampa` process and PostgreSQL.
    pub database_lag: Option<Duration>,
    /// For `--failover-ms`, which is [`FAILOVER`] by default. A benchmark leaves it to the product.
    pub failover: Option<Duration>,
    pub nats_servers: usize,
    /// Lines for nats-server's configuration, such as `max_payload: 4096`.
    pub nats_settings: String,
    /// Variables for every `pampa` process, such as `("PAMPA_LOG", "debug")`.
    pub env: Vec<(String, String)>,
    /// Another game's binary to run in place of `pampa`.
    pub binary: Option<PathBuf>,
}

impl Default for Plan {
    fn default() -> Self {
        Self {
            world: None,
            source: None,
            game: None,
            shards: 2,
            gateways: 1,
            sqlite: false,
            database_lag: None,
            failover: Some(FAILOVER),
            nats_servers: 1,
            nats_settings: String::new(),
            env: Vec::new(),
            binary: None,
        }
    }
}

impl Plan {
    /// The default, with the product's own time for a failover.
    pub fn measured() -> Self {
        Self { failover: None, ..Self::default() }
    }

    /// Adds a variable for every `pampa` process.
    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.env.push((name.into(), value.to_string()));
        self
    }

    /// For a test of memory. With huge pages a process grows by 2 MB at a time, whatever it uses.
    pub fn with_small_pages(self) -> Self {
        self.with("MIMALLOC_ALLOW_THP", 0)
    }
}

#[derive(Debug)]
pub struct Shard {
    pub process: Process,
    /// Of its gRPC server.
    pub address: SocketAddr,
}

#[derive(Debug)]
pub struct Gateway {
    pub process: Process,
    pub tcp: SocketAddr,
    pub http: SocketAddr,
}

/// A running cluster. Processes that have ended stay in the lists, with their logs.
///
/// ```no_run
/// # async fn test() {
/// use pampa_tests::{Cluster, Plan};
///
/// let mut cluster = Cluster::start(Plan { shards: 3, ..Plan::default() }).await;
/// let border = cluster.border().await;
/// let mut ana = cluster.player("ana", border.from).await;
/// cluster.shard_at(border.to).await.process.kill();
/// cluster.settle().await;
/// let step = ana.step(border.direction).await.unwrap();
/// assert_eq!(ana.answer(step).await.unwrap(), Ok(()));
/// # }
/// ```
pub struct Cluster {
    pub gateways: Vec<Gateway>,
    pub shards: Vec<Shard>,
    pub nats: Vec<Nats>,
    pub store: Store,
    pub postgres: Option<Postgres>,
    pub database_relay: Option<Relay>,
    /// The URL for `--database`. A change holds for the processes that start after it.
    pub database: String,
    pub world: Arc<World>,
    /// For the test's own files.
    pub folder: TempDir,
    /// A change to `env` or `binary` holds for the processes that start after it.
    pub plan: Plan,
}

impl Cluster {
    /// Starts everything, and [settles](Cluster::settle).
    pub async fn start(plan: Plan) -> Self {
        let folder = TempDir::with_prefix("pampa-test-").expect("a folder for the test");
        let nats = Nats::start(plan.nats_servers, &plan.nats_settings).await;
        let postgres = if plan.sqlite { None } else { Some(Postgres::start().await) };
        let file = || format!("sqlite://{}", folder.path().join("pampa.db").display());
        let database = postgres.as_ref().map_or_else(file, Postgres::url);

        let mut fill = command(&plan, &database);
        match (&plan.world, &plan.source) {
            _ if let Some(game) = &plan.game => {
                run(fill.args(["publish", "--skip-tests"]).arg(game)).await
            }
            (Some(path), _) => run(fill.args(["world", "import"]).arg(path)).await,
            (None, Some(_)) => run(fill.arg("migrate")).await,
            (None, None) => run(fill.args(["world", "generate"])).await,
        };
        let store = Store::open(&database).expect("the database");
        if let Some(source) = &plan.source {
            store.save_world(source).await.expect("storing the world");
        }
        let world = store.load_world().await.expect("reading the world").expect("a stored world");
        let database_relay = match postgres.as_ref().zip(plan.database_lag) {
            Some((postgres, lag)) => Some(Relay::to_any(vec![postgres.address], lag).await),
            None => None,
        };
        let relayed = database_relay.as_ref().map(|relay| Postgres::url_at(&[relay.address]));
        let mut cluster = Self {
            gateways: Vec::new(),
            shards: Vec::new(),
            nats,
            store,
            postgres,
            database_relay,
            database: relayed.unwrap_or(database),
            world: Arc::new(world),
            folder,
            plan,
        };
        (0..cluster.plan.shards).for_each(|_| _ = cluster.add_shard(&[]));
        (0..cluster.plan.gateways).for_each(|_| _ = cluster.add_gateway(&[]));
        cluster.settle().await;
        cluster
    }

    /// A `pampa` command for this cluster: the database and NATS are in its variables.
    pub fn pampa(&self, args: &[&str]) -> Command {
        let nats: Vec<String> = self.nats.iter().map(Nats::url).collect();
        let mut command = command(&self.plan, &self.database);
        command.env("PAMPA_NATS", nats.join(",")).args(args);
        command
    }

    /// Starts a shard with further flags, and does not wait for it.
    pub fn add_shard(&mut self, flags: &[&str]) -> &mut Shard {
        self.add_shard_at(free_address(), flags)
    }

    /// Like [`Cluster::add_shard`], on a port of the caller's choosing.
    pub fn add_shard_at(&mut self, address: SocketAddr, flags: &[&str]) -> &mut Shard {
        let mut command = self.pampa(&["shard", "--listen", &address.to_string()]);
        let process = Process::spawn(&format!("shard{}", self.shards.len()), command.args(flags));
        self.shards.push(Shard { process, address });
        self.shards.last_mut().expect("just added")
    }

    /// Starts a gateway with further flags, and does not wait for it.
    pub fn add_gateway(&mut self, flags: &[&str]) -> &mut Gateway {
        self.add_gateway_at(free_address(), free_address(), flags)
    }

    /// Like [`Cluster::add_gateway`], on the ports of one that has ended.
    pub fn add_gateway_at(
        &mut self,
        tcp: SocketAddr,
        http: SocketAddr,
        flags: &[&str],
    ) -> &mut Gateway {
        let mut command =
            self.pampa(&["gateway", "--listen", &tcp.to_string(), "--http", &http.to_string()]);
        let name = format!("gateway{}", self.gateways.len());
        self.gateways.push(Gateway {
            process: Process::spawn(&name, command.args(flags)),
            tcp,
            http,
        });
        self.gateways.last_mut().expect("just added")
    }

    /// Waits until the running shards, and no others, share all the regions and have stopped
    /// moving them, and until the running gateways answer.
    pub async fn settle(&mut self) -> Directory {
        let shards = self
            .shards
            .iter_mut()
            .filter_map(|shard| shard.process.is_running().then(|| shard.address.to_string()));
        let running: BTreeSet<String> = shards.collect();
        let (mut last, mut since) = (Directory::default(), Instant::now());
        let directory = eventually("the shards to settle", async || {
            let now = self.store.directory(&last).await.ok()?;
            if now.regions != last.regions {
                since = Instant::now();
            }
            last = now.clone();
            let calm = running.len() < 2 || since.elapsed() > CALM;
            (running.is_empty() || calm && is_shared_by(&now, &running)).then_some(now)
        })
        .await;
        for gateway in &mut self.gateways {
            eventually("a gateway to answer", async || {
                let health = get(&format!("http://{}/health", gateway.http), &[]).await;
                // With no shard it cannot be healthy.
                let healthy = health.is_some_and(|(status, _)| status == 200 || running.is_empty());
                (healthy || !gateway.process.is_running()).then_some(())
            })
            .await;
        }
        directory
    }

    /// Waits for the database if it is away.
    pub async fn directory(&self) -> Directory {
        let read = async || self.store.directory(&Directory::default()).await.ok();
        eventually("the directory", read).await
    }

    /// The id that `self.shards[index]` now has, if it holds a lease.
    pub async fn shard_id(&self, index: usize) -> Option<ShardId> {
        let address = self.shards[index].address.to_string();
        let shards = self.directory().await.shards;
        shards.into_iter().rfind(|(_, shard)| shard.address == address).map(|(id, _)| id)
    }

    /// A client that has been welcomed by `self.gateways[index]`, and may go on to the others.
    pub async fn connect(&self, index: usize) -> Client {
        let mut gateways = self.gateway_list();
        gateways.addresses.rotate_left(index);
        Client::connect(gateways).await.expect("connecting to a gateway")
    }
}

fn command(plan: &Plan, database: &str) -> Command {
    let mut command = plan.binary.as_deref().map_or_else(pampa, without_settings);
    command.envs(plan.failover.map(|it| ("PAMPA_FAILOVER_MS", it.as_millis().to_string())));
    command.env("PAMPA_DATABASE", database).envs(plan.env.iter().cloned());
    command
}

fn is_shared_by(directory: &Directory, addresses: &BTreeSet<String>) -> bool {
    let listed: Vec<&String> = directory.shards.values().map(|shard| &shard.address).collect();
    let working = directory.shards.iter().filter(|(_, shard)| !shard.draining);
    let busy = working.clone().filter(|(id, _)| directory.block(Some(**id)).next().is_some());
    listed.len() == addresses.len()
        && listed.iter().all(|&address| addresses.contains(address))
        && busy.count() == working.count().min(directory.regions.len())
        && directory.is_served()
}
