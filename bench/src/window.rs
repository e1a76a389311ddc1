//! The measured window: from the driver's line that it is walking to its line that it has stopped.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use pampa_tests::Process;
use tokio::time::{Instant, sleep};

use crate::{
    cpu,
    run::{Role, Run},
};

pub const WALKING: &str = "the bots are walking";
pub const STOPPED: &str = "the bots have stopped";

const POLL_INTERVAL: Duration = Duration::from_millis(4);
/// How long before the expected end polling begins again.
const MARGIN: Duration = Duration::from_millis(300);
/// For the bots to enter, and to be checked and leave. Only a fault reaches it.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, Debug)]
pub struct Timing {
    pub warm_up: u32,
    pub seconds: u32,
}

pub struct Window {
    /// An empty world has none, and the window goes by the clock.
    bots: Option<Process>,
    servers: Vec<(Role, u32)>,
    timing: Timing,
    start: Sample,
}

struct Sample {
    at: Instant,
    servers: BTreeMap<Role, Duration>,
    bots: Option<Duration>,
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

impl Window {
    /// Waits out the warm-up. `servers` are the ids of the processes whose CPU is the cost.
    pub async fn open(
        mut bots: Option<Process>,
        servers: Vec<(Role, u32)>,
        timing: Timing,
    ) -> Result<Self> {
        sleep(Duration::from_secs(timing.warm_up.into()).saturating_sub(MARGIN)).await;
        wait_for(bots.as_mut(), WALKING).await?;
        let start = Sample::take(&servers, bots.as_ref())?;
        Ok(Self { bots, servers, timing, start })
    }

    /// Waits for the window's end, and notes the CPU that was used in it.
    pub async fn close(&mut self, run: &mut Run) -> Result<()> {
        let length = Duration::from_secs(self.timing.seconds.into());
        sleep(length.saturating_sub(MARGIN + self.start.at.elapsed())).await;
        wait_for(self.bots.as_mut(), STOPPED).await?;
        let (start, end) = (&self.start, Sample::take(&self.servers, self.bots.as_ref())?);

        let seconds = (end.at - start.at).as_secs_f64();
        let cores = |from, to: Duration| to.saturating_sub(from).as_secs_f64() / seconds;
        let roles = end.servers.iter().map(|(&role, &to)| (role, cores(start.servers[&role], to)));
        run.seconds = seconds;
        run.cores = roles.collect();
        run.bots_cores = start.bots.zip(end.bots).map(|(from, to)| cores(from, to));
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
}

impl Sample {
    fn take(servers: &[(Role, u32)], bots: Option<&Process>) -> Result<Self> {
        let bots = bots.and_then(|bots| cpu::of_process(bots.pid()));
        let mut sample = Self { at: Instant::now(), servers: BTreeMap::new(), bots };
        for &(role, pid) in servers {
            let read = if role == Role::Postgres { cpu::of_family } else { cpu::of_process };
            let used = read(pid).with_context(|| format!("{} has ended", role.name()))?;
            *sample.servers.entry(role).or_default() += used;
        }
        Ok(sample)
    }
}

async fn wait_for(process: Option<&mut Process>, line: &str) -> Result<()> {
    match process {
        Some(process) => wait_for_line(process, line).await,
        None => {
            sleep(MARGIN).await;
            Ok(())
        }
    }
}

/// Quicker to notice than [`Process::wait_for`], and a process that ends first is only an error.
pub async fn wait_for_line(process: &mut Process, line: &str) -> Result<()> {
    let give_up = Instant::now() + PATIENCE;
    while !process.log().contains(line) {
        if !process.is_running() && !process.log().contains(line) {
            bail!("{}", last_words(process));
        }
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
