//! One run of the bots, from login to logout.

use std::{
    convert::Infallible,
    future::{pending, ready},
    sync::Arc,
    time::Duration,
};

use futures::{StreamExt, TryFutureExt, TryStreamExt, future::LocalBoxFuture, stream};
use pampa_store::{Directory, Store};
use pampa_world::{EntityId, World};
use rand::{SeedableRng, rngs::SmallRng};
use tokio::{
    sync::mpsc,
    task::JoinSet,
    time::{Instant, sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use crate::{
    BotsError, Report, Settings,
    assignment::{Assignment, assign, reassign, steady_directory},
    bot::{Bot, Order},
    check, report,
    runtime::MAY_SLEEP,
    swarm::Swarm,
    truth::Truth,
};

const ENTERING_AT_ONCE: usize = 100;
/// After a stop, how long those that are on their way in are waited for, so that they can log out.
const ARRIVAL_LIMIT: Duration = Duration::from_secs(1);
const DIRECTORY_INTERVAL: Duration = Duration::from_secs(1);
/// How long the last commands may take to be answered, and the bots to log out.
const LOGOUT_LIMIT: Duration = Duration::from_secs(30);

/// Puts the bots in the world, lets them walk, checks them if asked, and logs them out.
///
/// `stop` ends the walk early, and the rest still happens. `show` gets the report before the
/// logouts, which can take as long as the game keeps a character in a fight.
pub fn run<'a>(
    settings: &'a Settings,
    store: &'a Store,
    world: Arc<World>,
    stop: &'a CancellationToken,
    show: &'a dyn Fn(&Report),
) -> LocalBoxFuture<'a, Result<Report, BotsError>> {
    Box::pin(async move {
        MAY_SLEEP.set(false);
        let entered = Run::enter(settings, store, world, stop).await;
        MAY_SLEEP.set(true);
        let mut run = entered?;
        let report = match stop.is_cancelled() {
            true => Err(BotsError::Stopped),
            false => run.play(stop).await.inspect(show),
        };
        run.orders.clear();
        _ = timeout(LOGOUT_LIMIT, run.tasks.join_all()).await;
        report
    })
}

struct Run {
    swarm: Arc<Swarm>,
    assignments: Vec<Assignment>,
    /// For each bot. A bot logs out when its channel closes.
    orders: Vec<mpsc::Sender<Order>>,
    tasks: JoinSet<()>,
    rng: SmallRng,
}

impl Run {
    /// Makes the characters. Also returns their tokens.
    async fn prepare(
        settings: &Settings,
        store: &Store,
        world: Arc<World>,
    ) -> Result<(Self, Vec<String>), BotsError> {
        let Settings { scenario, count, seed, land, .. } = *settings;
        let mut rng = SmallRng::seed_from_u64(seed);
        let directory = if scenario.is_on_borders() {
            steady_directory(store).await
        } else {
            store.directory(&Directory::default()).await
        };
        let directory = directory.map_err(BotsError::Store)?;
        let assignments = assign(scenario, count, land, &world, &directory, &mut rng)?;
        let home = |index: usize| (scenario.bot_name(seed, index), assignments[index].home);
        let homes: Vec<_> = (0..count).map(home).collect();
        let created = store.create_bots(&world.layout, &homes).await.map_err(BotsError::Create)?;

        let ids: Vec<EntityId> = created.iter().map(|bot| bot.entity).collect();
        let swarm = Arc::new(Swarm::new(settings, store.clone(), world, directory, &ids));
        let run = Self { swarm, assignments, orders: Vec::new(), tasks: JoinSet::new(), rng };
        Ok((run, created.into_iter().map(|bot| bot.token).collect()))
    }

    /// After a stop, only some of the bots may be in the world.
    async fn enter(
        settings: &Settings,
        store: &Store,
        world: Arc<World>,
        stop: &CancellationToken,
    ) -> Result<Self, BotsError> {
        let prepared = stop.run_until_cancelled(Self::prepare(settings, store, world)).await;
        let (mut run, tokens) = prepared.ok_or(BotsError::Stopped)??;
        let Self { swarm, assignments, orders, tasks, .. } = &mut run;
        let enter = |(index, token)| {
            let (sender, receiver) = mpsc::channel(4);
            orders.push(sender);
            let entering = Bot::enter(swarm.clone(), index, token, assignments[index]);
            entering.map_ok(|bot| bot.run(receiver))
        };
        let overdue = async {
            stop.cancelled().await;
            sleep(ARRIVAL_LIMIT).await;
        };
        let queue = tokens.into_iter().enumerate().take_while(|_| !stop.is_cancelled());
        let entering = stream::iter(queue).map(enter).buffer_unordered(ENTERING_AT_ONCE);
        let start = |playing| {
            tasks.spawn(playing);
            ready(Ok(()))
        };
        entering.take_until(overdue).try_for_each(start).await?;
        Ok(run)
    }

    async fn play(&mut self, stop: &CancellationToken) -> Result<Report, BotsError> {
        let swarm = self.swarm.clone();
        let settings = &swarm.settings;
        tracing::info!(count = settings.count, "all the bots are in the world");
        let before = match &settings.check {
            Some(rpc) => Some(Truth::read_with_retries(&swarm, rpc).await?),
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
                start = swarm.reset_counts();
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
        swarm.lock().walking = false;
        let walked = start.elapsed();
        tracing::info!("the bots have stopped");
        let give_up = Instant::now() + LOGOUT_LIMIT;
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
            if steady && self.swarm.settings.scenario.is_on_borders() {
                for index in reassign(&mut self.assignments, world, &directory, &mut self.rng) {
                    _ = self.orders[index].try_send(Order::Reassign(self.assignments[index]));
                }
            }
            last = directory;
        }
    }
}
