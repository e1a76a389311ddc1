//! The measured window: from the driver's line that it is walking to its line that it has stopped.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Context, Result, ensure};
use pampa_tests::{Nats, Process};
use sqlx::PgConnection;
use tokio::time::{Instant, sleep};

use crate::{
    cpu,
    run::{Role, Run},
    traffic::Traffic,
};

pub const WALKING: &str = "the bots are walking";
pub const STOPPED: &str = "the bots have stopped";

const POLL_INTERVAL: Duration = Duration::from_millis(4);
/// How long before the expected end polling begins again.
const MARGIN: Duration = Duration::from_millis(300);
/// For the bots to enter, and to be checked and leave. Only a fault reaches it.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Timing {
    /// How long they walk before the measured window
    #[arg(long, value_name = "S")]
    pub warm_up: u32,
    /// The length of the measured window
    #[arg(long, value_name = "S")]
    pub seconds: u32,
}

pub struct Window<'a> {
    /// An empty world has none, and the window goes by the clock.
    pub bots: Option<Process>,
    /// The ids of the processes whose CPU is the cost.
    pub servers: Vec<(Role, u32)>,
    /// Where Pampa's traffic is counted.
    pub counters: Option<(&'a mut PgConnection, &'a Nats)>,
}

struct Sample {
    at: Instant,
    servers: BTreeMap<Role, Duration>,
    bots: Option<Duration>,
    traffic: Option<Traffic>,
}

impl Timing {
    /// This, but no longer than `other` in either part.
    pub fn at_most(self, other: Self) -> Self {
        Self { warm_up: self.warm_up.min(other.warm_up), seconds: self.seconds.min(other.seconds) }
    }

    /// For any driver.
    pub fn flags(self) -> [String; 2] {
        [format!("--warm-up={}", self.warm_up), format!("--seconds={}", self.seconds)]
    }
}

impl Window<'_> {
    /// Waits out the warm-up and the window, and notes the CPU and the traffic of the window.
    pub async fn measure(&mut self, run: &mut Run, timing: Timing) -> Result<()> {
        let start = self.sample(WALKING, Instant::now(), timing.warm_up).await?;
        let end = self.sample(STOPPED, start.at, timing.seconds).await?;

        let seconds = (end.at - start.at).as_secs_f64();
        let cores = |from, to: Duration| to.saturating_sub(from).as_secs_f64() / seconds;
        let roles = end.servers.iter().map(|(&role, &to)| (role, cores(start.servers[&role], to)));
        run.seconds = seconds;
        run.cores = roles.collect();
        run.bots_cores = start.bots.zip(end.bots).map(|(from, to)| cores(from, to));
        let rates = |(from, to)| Traffic::from_fn(|field| (field(to) - field(from)) / seconds);
        run.traffic = start.traffic.zip(end.traffic).map(rates);
        Ok(())
    }

    /// Waits for the driver's check, and notes its report.
    pub async fn finish(self, run: &mut Run) -> Result<()> {
        let Some(mut bots) = self.bots else { return Ok(()) };
        let give_up = Instant::now() + PATIENCE;
        while bots.is_running() {
            ensure!(Instant::now() < give_up, "the driver did not end");
            sleep(10 * POLL_INTERVAL).await;
        }
        run.bots = serde_json::from_str(&bots.output()).unwrap_or_default();
        ensure!(bots.wait().await.success(), "{}", last_words(&bots));
        Ok(())
    }

    /// Reads every counter when the driver says `line`, which is due some `seconds` after `since`.
    async fn sample(&mut self, line: &str, since: Instant, seconds: u32) -> Result<Sample> {
        sleep(Duration::from_secs(seconds.into()).saturating_sub(MARGIN + since.elapsed())).await;
        match &mut self.bots {
            Some(bots) => wait_for_line(bots, line).await?,
            None => sleep(MARGIN).await,
        }
        let bots = self.bots.as_ref().and_then(|bots| cpu::of_process(bots.pid()));
        let mut sample =
            Sample { at: Instant::now(), servers: BTreeMap::new(), bots, traffic: None };
        for &(role, pid) in &self.servers {
            let read = if role == Role::Postgres { cpu::of_family } else { cpu::of_process };
            let used = read(pid).with_context(|| format!("{} has ended", role.name()))?;
            *sample.servers.entry(role).or_default() += used;
        }
        if let Some((database, nats)) = &mut self.counters {
            sample.traffic = Some(Traffic::read(database, nats).await?);
        }
        Ok(sample)
    }
}

/// Quicker to notice than [`Process::wait_for`], and a process that ends first is only an error.
pub async fn wait_for_line(process: &mut Process, line: &str) -> Result<()> {
    let give_up = Instant::now() + PATIENCE;
    while !process.log().contains(line) {
        ensure!(process.is_running() || process.log().contains(line), "{}", last_words(process));
        ensure!(Instant::now() < give_up, "gave up waiting for {line:?}");
        sleep(POLL_INTERVAL).await;
    }
    Ok(())
}

/// Its error, which a backtrace may follow, or else its last line.
fn last_words(process: &Process) -> String {
    let log = process.log();
    let error = log.lines().rfind(|line| line.to_lowercase().starts_with("error"));
    error.or(log.trim_end().lines().next_back()).unwrap_or("it ended in silence").into()
}
