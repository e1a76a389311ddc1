//! One bot's task: it steps on schedule, reads what comes, and resumes if its gateway goes.

use std::{sync::Arc, time::Duration};

use pampa_proto::client::command::Action;
use pampa_world::{Direction, Tile};
use rand::{SeedableRng, rngs::SmallRng};
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, sleep_until, timeout},
};

use super::{
    BotsError, Scenario,
    cast::Part,
    gait::{Gait, STEP_INTERVAL, Walker},
    swarm::{Presence, Swarm},
    trader::Trader,
    trail::Trail,
    truth::Truth,
    witness::Witness,
};
use crate::{Client, ClientError, Gateways};

/// How long no gateway may answer, at the start and after a lost connection.
const FIRST_PATIENCE: Duration = Duration::from_secs(10);
const LATER_PATIENCE: Duration = Duration::from_secs(60);
const ENTER_LIMIT: Duration = Duration::from_secs(60);
/// A bot that enters farther than this from its home was left in the world by an earlier run.
const NEAR_HOME: u32 = 40;
/// In a fuller view a bot steers by the other bots' claims alone, as looking would cost too much.
const BUSY_VIEW: usize = 150;

pub enum Order {
    Walk(Instant),
    Recast(Part),
    Compare(Arc<Truth>, oneshot::Sender<Result<usize, String>>),
}

pub struct Bot {
    swarm: Arc<Swarm>,
    index: usize,
    gateways: Gateways,
    token: String,
    client: Client,
    /// How many of the client's bytes are in the report.
    bytes_counted: u64,
    home: Tile,
    walker: Walker,
    trail: Trail,
    witness: Witness,
    trader: Option<Trader>,
    /// When its next step is, while it walks.
    due: Option<Instant>,
}

impl Bot {
    pub async fn enter(
        swarm: Arc<Swarm>,
        index: usize,
        token: String,
        part: Part,
    ) -> Result<Self, BotsError> {
        let mut gateways = swarm.settings.gateways.clone();
        let first = index.checked_rem(gateways.addresses.len()).unwrap_or(0);
        gateways.addresses.rotate_left(first);
        let entering = timeout(ENTER_LIMIT, Client::resume_any(&gateways, &token, FIRST_PATIENCE));
        let mut client =
            entering.await.map_err(|_| BotsError::NoShard)?.map_err(BotsError::Enter)?;

        let mut walker = Walker::new(part.gait, swarm.settings.seed, index);
        let mut trader = None;
        if swarm.settings.scenario == Scenario::Items {
            // A new character has been given its kit by the time that a command is answered.
            let turn = client.turn(Direction::South).await.map_err(BotsError::Enter)?;
            _ = client.answer(turn).await.map_err(BotsError::Enter)?;
            trader = Some(Trader::new(index, SmallRng::from_rng(&mut walker.rng)));
        }
        let mut trail = Trail::new(index);
        trail.displaced = client.view().tile().is_some_and(|at| at.distance(part.home) > NEAR_HOME);
        Ok(Self {
            walker,
            witness: Witness::new(&swarm, index),
            home: part.home,
            bytes_counted: 0,
            due: None,
            swarm,
            index,
            gateways,
            token,
            client,
            trail,
            trader,
        })
    }

    /// Plays until `orders` closes, and then logs out.
    pub async fn run(mut self, mut orders: mpsc::Receiver<Order>) {
        while let Err(error) = self.play(&mut orders).await {
            let resumed = if error.is_passing() { self.resume(&error).await } else { Err(error) };
            if let Err(error) = resumed {
                return self.give_up(&error);
            }
        }
        _ = self.client.logout().await;
    }

    async fn play(&mut self, orders: &mut mpsc::Receiver<Order>) -> Result<(), ClientError> {
        let timer = sleep_until(Instant::now());
        tokio::pin!(timer);
        loop {
            if self.trail.displaced && self.due.is_some() && self.swarm.lock().walking {
                Box::pin(self.go_home()).await?;
            }
            if let Some(due) = self.due.filter(|&due| due != timer.deadline()) {
                timer.as_mut().reset(due);
            }
            let (walking, stands) = (self.due.is_some(), self.walker.gait == Gait::Stand);
            tokio::select! {
                biased;
                heard = self.listen() => heard?,
                () = &mut timer, if walking => {
                    orders.try_recv().into_iter().for_each(|order| self.obey(order));
                    self.take_turn().await?;
                }
                // One that has turns looks for orders then, and not at everything that it reads.
                order = orders.recv(), if !walking || stands => match order {
                    Some(order) => self.obey(order),
                    None => return Ok(()),
                },
            }
        }
    }

    fn obey(&mut self, order: Order) {
        match order {
            Order::Walk(start) => self.due = Some(start + self.walker.phase),
            Order::Recast(part) => {
                (self.home, self.walker.gait, self.trail.displaced) = (part.home, part.gait, true);
            }
            Order::Compare(truth, reply) => _ = reply.send(truth.compare(self.client.view())),
        }
    }

    /// Takes in what comes next. Safe to cancel.
    async fn listen(&mut self) -> Result<(), ClientError> {
        let Self { swarm, client, trail, witness, trader, .. } = self;
        let notice = |event| {
            witness.notice(swarm, &event);
            trail.notice(swarm, &event);
            trader.iter_mut().for_each(|trader| trader.notice(swarm, &event));
        };
        client.receive(notice).await?;
        let report = &mut self.swarm.lock().report;
        report.moves_received += std::mem::take(&mut self.witness.moves);
        report.bytes_received += self.client.bytes_received() - self.bytes_counted;
        self.bytes_counted = self.client.bytes_received();
        Ok(())
    }

    async fn take_turn(&mut self) -> Result<(), ClientError> {
        match self.decide() {
            Some(action) => self.client.act(action).await.map(drop),
            None => Ok(()),
        }
    }

    fn decide(&mut self) -> Option<Action> {
        let (swarm, view) = (&*self.swarm, self.client.view());
        let shared = &mut *swarm.lock();
        let due = self.due.take().filter(|_| shared.walking)?;
        // One that stands has no schedule to keep, but it is still to be put back if it dies.
        let stands = self.walker.gait == Gait::Stand;
        self.due = Some(due + if stands { Duration::from_secs(3600) } else { STEP_INTERVAL });
        shared.schedule_lag.saturating_record(due.elapsed().as_micros() as u64);
        if !view.can_command() {
            shared.report.steps_shed += 1;
            return None;
        }
        if let Some(action) = self.trader.as_mut().and_then(|t| t.choose(swarm, shared, view)) {
            self.trail.send(swarm, shared, None);
            return Some(action);
        }
        let entities = view.entities();
        let is_free = |tile| {
            !self.trail.is_claimed_by_another(shared, tile)
                && (entities.len() > BUSY_VIEW
                    || !entities.values().any(|e| e.solid && e.tile == tile))
        };
        let direction = self.walker.choose(&swarm.world, self.trail.tip()?, is_free)?;
        self.trail.send(swarm, shared, Some((direction, due)));
        Some(Action::Step(direction.into()))
    }

    /// Logs out, is placed anew and logs in. Otherwise the dead would gather in town, and every
    /// scenario would end as a crowd.
    async fn go_home(&mut self) -> Result<(), ClientError> {
        self.swarm.lock().members[self.index].presence = Presence::Away;
        // In a fight a logout takes seconds, which must not count as a wait for an answer.
        while self.client.view().pending() > 0 {
            self.listen().await?;
        }
        self.client.logout().await?;
        self.listen().await?;
        self.trail.forget(&mut self.swarm.lock());
        let Swarm { settings, store, world, .. } = &*self.swarm;
        let roll = [(settings.scenario.name(settings.seed, self.index), self.home)];
        if let Ok(mut placed) = store.enlist_bots(&world.layout, &roll).await {
            self.token = placed.remove(0).token;
            self.trail.displaced = false;
            self.swarm.lock().report.relocations += 1;
        }
        self.client.resume(&self.token).await?;
        self.come_back();
        Ok(())
    }

    async fn resume(&mut self, error: &ClientError) -> Result<(), ClientError> {
        tracing::debug!(bot = self.index, %error, "resuming");
        let waiting_since = {
            let shared = &mut *self.swarm.lock();
            shared.report.disconnects += u64::from(!matches!(error, ClientError::LoginFailed(_)));
            shared.members[self.index].presence = Presence::Away;
            self.trail.forget(shared).unwrap_or_else(Instant::now)
        };
        let addresses = &mut self.gateways.addresses;
        let lost = addresses.iter().position(|address| address == self.client.gateway());
        addresses.rotate_left(lost.map_or(0, |lost| lost + 1));
        self.client = Client::resume_any(&self.gateways, &self.token, LATER_PATIENCE).await?;
        self.bytes_counted = 0;
        self.swarm.lock().report.pause(waiting_since.elapsed());
        self.come_back();
        Ok(())
    }

    /// Takes up the schedule again, without the steps that fell due while it was away.
    fn come_back(&mut self) {
        self.witness = Witness::new(&self.swarm, self.index);
        self.trader.iter_mut().for_each(Trader::forget);
        let shared = &mut *self.swarm.lock();
        let member = &mut shared.members[self.index];
        (member.presence, member.returned) = (Presence::InWorld, Some(Instant::now()));
        while let Some(due) = self.due.as_mut().filter(|due| **due < Instant::now()) {
            *due += STEP_INTERVAL;
            shared.report.steps_skipped += u64::from(shared.walking);
        }
    }

    fn give_up(&mut self, error: &ClientError) {
        let shared = &mut *self.swarm.lock();
        self.trail.forget(shared);
        let presence = std::mem::replace(&mut shared.members[self.index].presence, Presence::Gone);
        match error {
            ClientError::Violation(what) => {
                shared.report.violation(format!("bot {}: {what}", self.index));
            }
            error => {
                shared.report.disconnects += u64::from(presence == Presence::InWorld);
                shared.report.fault(format!("bot {}: {error}", self.index));
            }
        }
    }
}
