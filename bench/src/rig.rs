//! The servers under measurement. Pampa's cluster stays up from one run to the next.

use std::{env, fs, path::PathBuf, process::Command};

use anyhow::{Context, Result, anyhow, ensure};
use pampa_bots::{Scenario, Trace};
use pampa_tests::{
    Cluster, Collector, Nats, Plan, Process, Signal, certificates, eventually, free_address,
    repository,
};
use sqlx::{Connection, PgConnection};
use tokio::time::Instant;

use crate::{
    row::{Contender, DENSE_LAND, Row, SHARDS, Variant},
    run::{Role, Run},
    window::{Timing, Window, wait_for_line},
};

/// The floor and the peers save nothing and balance nothing, so they are steady at once.
const PEER_TIMING: Timing = Timing { warm_up: 2, seconds: 5 };
/// nats-server's own defaults, which are more patient with a slow reader than Pampa's settings.
const PLAIN_NATS: &str = "write_deadline: \"10s\"\nmax_pending: 64MB\nping_interval: \"2m\"\n";
/// How far the floor's volume may be from what was asked of it.
const VOLUME_TOLERANCE: f64 = 0.1;

pub struct Rig {
    cluster: Cluster,
    /// Kept open, as a new connection would cost PostgreSQL a process inside the window.
    database: PgConnection,
    seed: u64,
    /// Whether the running gateway speaks TLS.
    is_secure: bool,
    /// The names of the bots that are hidden.
    hidden: Vec<String>,
    /// The last run of Pampa, whose volume the floor is to match.
    last: Option<Run>,
    /// Tracing is off without an endpoint. This one's CPU is not a part of the cost.
    _collector: Collector,
}

pub fn replicon_binary() -> PathBuf {
    repository().join("bench/replicon/target/release/pampa-bench-replicon")
}

impl Rig {
    pub async fn start(binary: PathBuf, world: PathBuf, seed: u64) -> Result<Self> {
        let collector = Collector::discarding();
        let plan =
            Plan { world: Some(world), binary: Some(binary), shards: SHARDS, ..Plan::measured() };
        let cluster =
            Cluster::start(plan.with("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.url)).await;
        let files = ["authority.pem", "certificate.pem", "key.pem"];
        for (name, pem) in files.into_iter().zip(certificates(&["127.0.0.1"])) {
            fs::write(cluster.folder.path().join(name), pem)?;
        }
        let database = PgConnection::connect(&cluster.database).await?;
        Ok(Self {
            cluster,
            database,
            seed,
            is_secure: false,
            hidden: Vec::new(),
            last: None,
            _collector: collector,
        })
    }

    /// What goes wrong is in the run, which then does not count.
    pub async fn measure(&mut self, row: Row, round: u32, timing: Timing) -> Run {
        let (regions, began) = (self.cluster.world.regions.len(), Instant::now());
        let mut run = Run { row, round, regions, ..Run::default() };
        let outcome = match row.contender {
            Contender::Pampa => self.measure_pampa(&mut run, timing).await,
            _ => self.measure_peer(&mut run, timing.at_most(PEER_TIMING)).await,
        };
        run.failure = outcome.err().map(|error| format!("{error:#}"));
        run.wall_seconds = began.elapsed().as_secs_f64();
        if row.contender == Contender::Pampa {
            self.last = Some(run.clone());
        }
        run
    }

    async fn measure_pampa(&mut self, run: &mut Run, timing: Timing) -> Result<()> {
        let row = run.row;
        // A gateway that has had players keeps their memory for the next.
        let weighs_memory = row.workload == Scenario::Idle && row.players > 0;
        self.arrange(row, weighs_memory).await;
        self.hide_bots(row).await?;
        let bots = (row.players > 0).then(|| self.bots(row, timing));

        let Cluster { gateways, shards, nats, postgres, .. } = &mut self.cluster;
        let (gateway, nats) = (&mut gateways[0].process, &nats[0]);
        let resident = gateway.resident();
        let mut servers = vec![(Role::Gateway, gateway.pid()), (Role::Nats, nats.process.pid())];
        servers.extend(shards.iter().map(|shard| (Role::Shards, shard.process.pid())));
        servers.extend(postgres.iter().map(|postgres| (Role::Postgres, postgres.pid())));

        let bots = bots.map(|mut bots| Process::spawn("bots", &mut bots));
        let mut window = Window { bots, servers, counters: Some((&mut self.database, nats)) };
        window.measure(run, timing).await?;
        ensure!(gateway.is_running(), "the gateway has ended");
        ensure!(shards.iter_mut().all(|shard| shard.process.is_running()), "a shard has ended");
        let growth = gateway.resident().saturating_sub(resident);
        run.gateway_growth_bytes = weighs_memory.then_some(growth as f64);
        window.finish(run).await
    }

    /// Replaces the processes that are not as `row` wants them.
    async fn arrange(&mut self, row: Row, fresh_gateway: bool) {
        let (secure, cluster) = (row.variant == Variant::Wss, &mut self.cluster);
        let all_run = cluster.shards.iter_mut().all(|shard| shard.process.is_running());
        let new_shards = !all_run || cluster.shards.len() != row.shards();
        let new_gateway =
            fresh_gateway || secure != self.is_secure || !cluster.gateways[0].process.is_running();
        if new_shards {
            // All of them, or blocks would grow more ragged with each round.
            cluster.shards.iter_mut().for_each(|shard| shard.process.signal(Signal::SIGTERM));
            for mut shard in std::mem::take(&mut cluster.shards) {
                shard.process.wait().await;
            }
            (0..row.shards()).for_each(|_| _ = cluster.add_shard(&[]));
        }
        if new_gateway {
            let mut old = cluster.gateways.remove(0).process;
            old.signal(Signal::SIGTERM);
            old.wait().await;
            let folder = cluster.folder.path().display();
            let certificate = format!("--tls-cert={folder}/certificate.pem");
            let key = format!("--tls-key={folder}/key.pem");
            let tls = [certificate.as_str(), key.as_str()];
            cluster.add_gateway(if secure { &tls } else { &[] });
            self.is_secure = secure;
        }
        if new_shards || new_gateway {
            cluster.settle().await;
        }
    }

    /// Hides a tenth of the row's bots if it wants that, and reveals them for the next that does not.
    async fn hide_bots(&mut self, row: Row) -> Result<()> {
        let tenth =
            (0..row.players as usize).step_by(10).filter(|_| row.variant == Variant::Hidden);
        let wanted = Vec::from_iter(tenth.map(|index| row.workload.bot_name(self.seed, index)));
        let cluster = &self.cluster;
        // A character who has lost the role is revealed as it enters.
        for name in std::mem::replace(&mut self.hidden, wanted) {
            cluster.store.set_role(&name, "").await?;
        }
        for name in &self.hidden {
            let mut client = cluster.staff(name, cluster.world.start).await;
            // The last run may have left it dead, and it soon revives.
            let answer = eventually("a bot to live", async || {
                let hide = client.command(r#"{"type": "hide", "on": true}"#).await.ok()?;
                client.answer(hide).await.ok().filter(|answer| *answer != Err("dead".into()))
            });
            answer.await.map_err(|refusal| anyhow!("a bot could not hide: {refusal}"))?;
            client.logout().await?;
        }
        Ok(())
    }

    fn bots(&self, row: Row, timing: Timing) -> Command {
        let gateway = &self.cluster.gateways[0];
        let mut bots = self.cluster.pampa(&["bots", "--check", "--json"]);
        // The window is read from their log.
        bots.env_remove("PAMPA_LOG").env_remove("OTEL_EXPORTER_OTLP_ENDPOINT");
        bots.args(["--scenario", &row.workload_name()]).args(timing.flags());
        bots.args([format!("--count={}", row.players), format!("--seed={}", self.seed)]);
        if row.variant == Variant::Dense {
            bots.arg(format!("--land={DENSE_LAND}"));
        }
        if row.variant == Variant::Wss {
            bots.arg(format!("--gateway=wss://{}", gateway.http));
            bots.arg("--tls-ca").arg(self.cluster.folder.path().join("authority.pem"));
        } else {
            bots.arg(format!("--gateway={}", gateway.tcp));
        }
        bots
    }

    async fn measure_peer(&mut self, run: &mut Run, timing: Timing) -> Result<()> {
        let row = run.row;
        let trace = self.trace(row, timing)?;
        let volume = (row.contender == Contender::Floor).then(|| self.volume(row)).transpose()?;
        let (program, prefix) = match row.contender {
            Contender::Floor => (env::current_exe()?, "floor-"),
            Contender::Nats => (env::current_exe()?, "nats-"),
            _ => (replicon_binary(), ""),
        };

        let (role, server, address) = if row.contender == Contender::Nats {
            let Nats { process, address, .. } = Nats::start(1, PLAIN_NATS).await.remove(0);
            (Role::Nats, process, address)
        } else {
            let (mut serve, address) = (Command::new(&program), free_address());
            serve.arg(format!("{prefix}serve")).arg(format!("--listen={address}"));
            match volume {
                Some(volume) => serve.args(["--bytes-per-second", &volume.to_string()]),
                None => serve.arg("--trace").arg(&trace),
            };
            let mut server = Process::spawn("server", &mut serve);
            wait_for_line(&mut server, "listening").await?;
            (Role::Server, server, address)
        };
        let mut bots = Command::new(program);
        bots.args([&format!("{prefix}bots"), &format!("--server={address}"), "--trace"]).arg(trace);
        let bots = Some(Process::spawn("bots", bots.args(timing.flags())));

        let mut window = Window { bots, servers: vec![(role, server.pid())], counters: None };
        window.measure(run, timing).await?;
        window.finish(run).await?;
        if let Some((asked, got)) = volume.zip(volume_of(run)) {
            let is_close = (got / asked - 1.0).abs() <= VOLUME_TOLERANCE;
            ensure!(is_close, "each client got {got:.0} bytes a second, not {asked:.0}");
        }
        Ok(())
    }

    fn volume(&self, floor: Row) -> Result<f64> {
        let last = self.last.as_ref().filter(|last| last.row == floor.by(Contender::Pampa));
        last.and_then(volume_of).context("Pampa's run before it gave no volume to match")
    }

    /// The file of the walk that Pampa's bots take in this workload.
    fn trace(&self, row: Row, timing: Timing) -> Result<PathBuf> {
        // Five a second is more than they take.
        let steps = 5 * (timing.warm_up + timing.seconds + 1) as usize;
        let name = format!("{}-{}-{steps}.json", row.workload_name(), row.players);
        let path = self.cluster.folder.path().join(name);
        if !path.exists() {
            let (world, count) = (&self.cluster.world, row.players as usize);
            let trace = Trace::new(world, row.workload, count, self.seed, steps)?;
            fs::write(&path, serde_json::to_vec(&trace)?)?;
        }
        Ok(path)
    }
}

/// In bytes a second for each client.
fn volume_of(run: &Run) -> Option<f64> {
    Some(run.rate("/bytes_received")? / f64::from(run.row.players))
}
