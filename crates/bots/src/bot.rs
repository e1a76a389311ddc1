//! One bot's task: it steps on schedule, reads what comes, and resumes if its gateway goes.

use std::{sync::Arc, time::Duration};

use pampa_proto::client::command::Action;
use pampa_world::{Direction, Tile};
use rand::{SeedableRng, rngs::SmallRng};
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, sleep_until, timeout},
};

use crate::{
    BotsError, Scenario,
    assignment::Assignment,
    movement::{Movement, STEP_INTERVAL, Walker},
    observer::Observer,
    prediction::Prediction,
    swarm::{Presence, Swarm},
    trader::Trader,
    truth::Truth,
};
use pampa_client::{Client, ClientError, Gateways};

/// How long no gateway may answer, at the start and after a lost connection.
const CONNECT_LIMIT: Duration = Duration::from_secs(10);
const RECONNECT_LIMIT: Duration = Duration::from_secs(60);
const ENTER_LIMIT: Duration = Duration::from_secs(60);
/// A bot that enters farther than this from its home was left in the world by an earlier run.
const NEAR_HOME: u32 = 40;
/// In a fuller view a bot steers by the other bots' claims alone, as looking would cost too much.
const BUSY_VIEW: usize = 150;

pub enum Order {
    Walk(Instant),
    Reassign(Assignment),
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
    prediction: Prediction,
    observer: Observer,
    trader: Option<Trader>,
    /// When its next step is, while it walks.
    due: Option<Instant>,
}

impl Bot {
    pub async fn enter(
        swarm: Arc<Swarm>,
        index: usize,
        token: String,
        assignment: Assignment,
    ) -> Result<Self, BotsError> {
        let mut gateways = swarm.settings.gateways.clone();
        let first = index.checked_rem(gateways.addresses.len()).unwrap_or(0);
        gateways.addresses.rotate_left(first);
        let entering = timeout(ENTER_LIMIT, Client::resume_any(&gateways, &token, CONNECT_LIMIT));
        let mut client =
            entering.await.map_err(|_| BotsError::NoShard)?.map_err(BotsError::Enter)?;

        let mut walker = Walker::new(assignment.movement, swarm.settings.seed, index);
        let mut trader = None;
        if swarm.settings.scenario == Scenario::Items {
            // A new character has been given its kit by the time that a command is answered.
            let turn = client.turn(Direction::South).await.map_err(BotsError::Enter)?;
            _ = client.answer(turn).await.map_err(BotsError::Enter)?;
            trader = Some(Trader::new(index, SmallRng::from_rng(&mut walker.rng)));
        }
        let mut prediction = Prediction::new(index);
        prediction.displaced =
            client.view().tile().is_some_and(|at| at.distance(assignment.home) > NEAR_HOME);
        Ok(Self {
            walker,
            observer: Observer::new(&swarm, index),
            home: assignment.home,
            bytes_counted: 0,
            due: None,
            swarm,
            index,
            gateways,
            token,
            client,
            prediction,
            trader,
        })
    }

    /// Plays until `orders` closes, and then logs out.
    pub async fn run(mut self, mut orders: mpsc::Receiver<Order>) {
        while let Err(error) = self.play(&mut orders).await {
            let resumed = if error.is_temporary() { self.resume(&error).await } else { Err(error) };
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
            if self.prediction.displaced && self.due.is_some() && self.swarm.lock().walking {
                Box::pin(self.go_home()).await?;
            }
            if let Some(due) = self.due.filter(|&due| due != timer.deadline()) {
                timer.as_mut().reset(due);
            }
            let (walking, stands) = (self.due.is_some(), self.walker.movement == Movement::Stand);
            tokio::select! {
                biased;
                heard = self.listen() => heard?,
                () = &mut timer, if walking => {
                    orders.try_recv().into_iter().for_each(|order| self.on_order(order));
                    if let Some(action) = self.decide() { self.client.act(action).await?; }
                }
                // A walking bot looks for orders at each step, not at each message that it reads.
                order = orders.recv(), if !walking || stands => match order {
                    Some(order) => self.on_order(order),
                    None => return Ok(()),
                },
            }
        }
    }

    fn on_order(&mut self, order: Order) {
        match order {
            Order::Walk(start) => self.due = Some(start + self.walker.phase),
            Order::Reassign(assignment) => {
                (self.home, self.walker.movement, self.prediction.displaced) =
                    (assignment.home, assignment.movement, true);
            }
            Order::Compare(truth, reply) => _ = reply.send(truth.compare(self.client.view())),
        }
    }

    /// Takes in what comes next. Safe to cancel.
    async fn listen(&mut self) -> Result<(), ClientError> {
        let Self { swarm, client, prediction, observer, trader, .. } = self;
        let on_event = |event| {
            observer.on_event(swarm, &event);
            prediction.on_event(swarm, &event);
            trader.iter_mut().for_each(|trader| trader.on_event(swarm, &event));
        };
        client.receive(on_event).await?;
        let report = &mut self.swarm.lock().report;
        report.moves_received += std::mem::take(&mut self.observer.moves);
        report.bytes_received += self.client.bytes_received() - self.bytes_counted;
        self.bytes_counted = self.client.bytes_received();
        Ok(())
    }

    fn decide(&mut self) -> Option<Action> {
        let (swarm, view) = (&*self.swarm, self.client.view());
        let shared = &mut *swarm.lock();
        let due = self.due.take().filter(|_| shared.walking)?;
        // One that stands has no schedule to keep, but it is still to be put back if it dies.
        let stands = self.walker.movement == Movement::Stand;
        self.due = Some(due + if stands { Duration::from_secs(3600) } else { STEP_INTERVAL });
        shared.schedule_lag.record(due.elapsed());
        if !view.can_command() {
            shared.report.steps_shed += 1;
            return None;
        }
        if let Some(action) = self.trader.as_mut().and_then(|t| t.choose(swarm, shared, view)) {
            self.prediction.send(swarm, shared, None);
            return Some(action);
        }
        let entities = view.entities();
        let is_free = |tile| {
            !self.prediction.is_claimed_by_another(shared, tile)
                && (entities.len() > BUSY_VIEW
                    || !entities.values().any(|e| e.solid && e.tile == tile))
        };
        let direction = self.walker.choose(&swarm.world, self.prediction.tip()?, is_free)?;
        self.prediction.send(swarm, shared, Some((direction, due)));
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
        self.prediction.forget(&mut self.swarm.lock());
        let Swarm { settings, store, world, .. } = &*self.swarm;
        let homes = [(settings.scenario.bot_name(settings.seed, self.index), self.home)];
        if let Ok(mut placed) = store.create_bots(&world.layout, &homes).await {
            self.token = placed.remove(0).token;
            self.prediction.displaced = false;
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
            self.prediction.forget(shared).unwrap_or_else(Instant::now)
        };
        let addresses = &mut self.gateways.addresses;
        let lost = addresses.iter().position(|address| address == self.client.gateway());
        addresses.rotate_left(lost.map_or(0, |lost| lost + 1));
        self.client = Client::resume_any(&self.gateways, &self.token, RECONNECT_LIMIT).await?;
        self.bytes_counted = 0;
        self.swarm.lock().report.pause(waiting_since.elapsed());
        self.come_back();
        Ok(())
    }

    /// Takes up the schedule again, without the steps that fell due while it was away.
    fn come_back(&mut self) {
        self.observer = Observer::new(&self.swarm, self.index);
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
        self.prediction.forget(shared);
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
