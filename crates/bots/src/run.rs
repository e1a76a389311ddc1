//! Bots that walk the real map over real sockets, measure what they see, and check their views.

mod bot;
mod cast;
mod check;
mod gait;
mod ledger;
mod report;
mod runtime;
mod swarm;
mod trace;
mod trader;
mod trail;
mod truth;
mod witness;

use std::{convert::Infallible, future::pending, sync::Arc, time::Duration};

use futures::{StreamExt, TryStreamExt, stream};
use pampa_proto::rpc::Rpc;
use pampa_store::{AccountError, Directory, Store, StoreError};
use pampa_world::{EntityId, World};
use rand::{SeedableRng, rngs::SmallRng};
use tokio::{
    sync::mpsc,
    task::JoinSet,
    time::{Instant, sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use self::{
    bot::{Bot, Order},
    cast::Part,
    runtime::Wakeful,
    swarm::Swarm,
    truth::Truth,
};
pub use self::{
    report::{Items, Percentiles, Report},
    runtime::runtime,
    trace::{Trace, Track},
};
use crate::{ClientError, Gateways};

const ENTERING_AT_ONCE: usize = 100;
const DIRECTORY_INTERVAL: Duration = Duration::from_secs(1);
/// How long the last commands may take to be answered, and the bots to log out.
const PARTING_LIMIT: Duration = Duration::from_secs(30);

/// Where the bots stand and what they do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Scenario {
    /// Wander over all the land of the main plane
    Spread,
    /// Wander inside one view
    Crowd,
    /// Pace to and fro across shard borders
    Border,
    /// Stand still, all over the main plane's land
    Idle,
    /// Drop, grab and hand over items on shard borders, in the game that ships
    Items,
    /// Amble about where new players appear
    Stroll,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub gateways: Gateways,
    pub scenario: Scenario,
    pub count: usize,
    /// The share of the main plane's land that `Spread` and `Idle` start on, above 0 and up to 1.
    pub land: f64,
    /// How long they walk before anything but a fault is counted.
    pub warm_up: Duration,
    /// From when all are in the world and warmed up. With `None` they walk until they are stopped.
    pub duration: Option<Duration>,
    /// Fixes where they start and which turns they take, and is a part of their names.
    pub seed: u64,
    /// How to reach the shards, to compare each view with what they hold at the end.
    pub check: Option<Rpc>,
    /// A view that is still wrong this long into the check is a violation.
    pub settle: Duration,
}

/// Why a run has no report.
#[derive(Debug, thiserror::Error)]
pub enum BotsError {
    #[error("{0}")]
    Store(StoreError),
    #[error("making the bots' characters: {0}")]
    Enlist(AccountError),
    #[error("this scenario has room for {room} bots in this world, not {count}")]
    NoRoom { room: usize, count: usize },
    #[error("no shard border crosses open land: this scenario needs two shards or more")]
    NoBorder,
    #[error("a bot could not enter the world: {0}")]
    Enter(ClientError),
    #[error("a bot logged in but was not put in the world: is a shard running?")]
    NoShard,
    #[error("the shards cannot be inspected: {0}")]
    Inspect(String),
    #[error("stopped before all the bots were in the world")]
    Stopped,
}

/// Puts the bots in the world, lets them walk, checks them if asked, and logs them out.
///
/// `stop` ends the walk early, and the rest still happens.
pub async fn run(
    settings: &Settings,
    store: &Store,
    world: Arc<World>,
    stop: &CancellationToken,
) -> Result<Report, BotsError> {
    let entered = stop.run_until_cancelled(Run::enter(settings, store, world)).await;
    let mut run = entered.ok_or(BotsError::Stopped)??;
    let report = run.play(stop).await;
    run.orders.clear();
    _ = timeout(PARTING_LIMIT, run.tasks.join_all()).await;
    report
}

struct Run<'a> {
    settings: &'a Settings,
    swarm: Arc<Swarm>,
    parts: Vec<Part>,
    /// For each bot. A bot logs out when its channel closes.
    orders: Vec<mpsc::Sender<Order>>,
    tasks: JoinSet<()>,
    rng: SmallRng,
}

impl<'a> Run<'a> {
    async fn enter(
        settings: &'a Settings,
        store: &Store,
        world: Arc<World>,
    ) -> Result<Self, BotsError> {
        let Settings { scenario, count, seed, land, .. } = *settings;
        let _wakeful = Wakeful::begin();
        let mut rng = SmallRng::seed_from_u64(seed);
        let directory = if scenario.is_on_borders() {
            cast::steady_directory(store).await
        } else {
            store.directory(&Directory::default()).await
        };
        let directory = directory.map_err(BotsError::Store)?;
        let parts = cast::cast(scenario, count, land, &world, &directory, &mut rng)?;
        let names = (0..count).map(|index| scenario.name(seed, index));
        let roll: Vec<_> = names.zip(parts.iter().map(|part| part.home)).collect();
        let enlisted = store.enlist_bots(&world.layout, &roll).await.map_err(BotsError::Enlist)?;

        let ids: Vec<EntityId> = enlisted.iter().map(|bot| bot.entity).collect();
        let swarm = Arc::new(Swarm::new(settings, store.clone(), world, directory, &ids));
        let entering = enlisted.into_iter().zip(parts.clone()).enumerate();
        let mut entering = stream::iter(entering)
            .map(|(index, (bot, part))| Bot::enter(swarm.clone(), index, bot.token, part))
            .buffered(ENTERING_AT_ONCE);
        let (mut orders, mut tasks) = (Vec::new(), JoinSet::new());
        while let Some(bot) = entering.try_next().await? {
            let (sender, receiver) = mpsc::channel(4);
            orders.push(sender);
            tasks.spawn(bot.run(receiver));
        }
        drop(entering);
        tracing::info!(count, "all the bots are in the world");
        Ok(Self { settings, swarm, parts, orders, tasks, rng })
    }

    async fn play(&mut self, stop: &CancellationToken) -> Result<Report, BotsError> {
        let (swarm, settings) = (self.swarm.clone(), self.settings);
        let before = match &settings.check {
            Some(rpc) => Some(Truth::read_patiently(&swarm, rpc).await?),
            None => None,
        };
        let resyncs_before = report::resyncs(&swarm.store).await;

        let mut start = swarm.start();
        for bot in &self.orders {
            _ = bot.try_send(Order::Walk(start));
        }
        let time_up = async {
            if !settings.warm_up.is_zero() {
                tracing::info!("the bots are warming up");
                sleep(settings.warm_up).await;
                start = swarm.count_afresh();
            }
            tracing::info!("the bots are walking");
            match settings.duration {
                Some(duration) => sleep(duration).await,
                None => pending().await,
            }
        };
        tokio::select! {
            _ = stop.run_until_cancelled(time_up) => {}
            never = self.follow_borders() => match never {},
        }
        let walked = swarm.rest() - start;
        tracing::info!("the bots have stopped");
        let give_up = Instant::now() + PARTING_LIMIT;
        while !swarm.is_still() && Instant::now() < give_up {
            sleep(Duration::from_millis(20)).await;
        }

        let mut report = swarm.report(walked);
        if let (Some(rpc), Some(before)) = (&settings.check, before) {
            let after = check::check(&swarm, &self.orders, rpc, &mut report).await?;
            // The shards' own count would take in the warm-up.
            if settings.warm_up.is_zero() {
                report.shard_crossings = after.handoffs_since(&before, &swarm);
            }
            if let Some((before, after)) = before.stock.as_ref().zip(after.stock.as_ref()) {
                swarm.lock().ledger.audit(before, after, &swarm.indices, &mut report);
            }
        }
        let resyncs = resyncs_before.zip(report::resyncs(&swarm.store).await);
        report.resyncs = resyncs.map(|(before, after)| report::rise(&before, &after));
        swarm.conclude(&mut report);
        Ok(report)
    }

    /// Regions move as the shards even out their load, and a border scenario must move with them.
    async fn follow_borders(&mut self) -> Infallible {
        let (world, mut last) = (&self.swarm.world, self.swarm.lock().directory.clone());
        loop {
            sleep(DIRECTORY_INTERVAL).await;
            let Ok(directory) = self.swarm.store.directory(&last).await else { continue };
            self.swarm.lock().directory = directory.clone();
            let steady = directory.regions == last.regions && directory.is_served();
            if steady && self.settings.scenario.is_on_borders() {
                for index in cast::recast(&mut self.parts, world, &directory, &mut self.rng) {
                    _ = self.orders[index].try_send(Order::Recast(self.parts[index]));
                }
            }
            last = directory;
        }
    }
}

impl Scenario {
    fn is_on_borders(self) -> bool {
        matches!(self, Self::Border | Self::Items)
    }

    /// Runs that differ in scenario or seed have different characters, and can share a world.
    fn name(self, seed: u64, index: usize) -> String {
        match (self, seed) {
            (Self::Stroll, 0) => format!("Gaucho#{}", index + 1),
            _ => format!("{self:?}#{seed}.{}", index + 1),
        }
    }
}
