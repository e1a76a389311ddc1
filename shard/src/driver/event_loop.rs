//! The loop that joins one [`Shard`] to its sockets, database and clock.

use std::{collections::BTreeMap, time::Duration};

use pampa_feed::{Bus, BusEvent, BusRequest, Role, Subject};
use pampa_proto::{
    CLUSTER_VERSION,
    shard::{Open, PeerMessage, ShardBatch, ToGateway},
};
use pampa_rules::host::Rules;
use pampa_store::{Directory, Heartbeat, HeartbeatReply, Receipt, Standing};
use pampa_telemetry::{Context, Span, key, metrics};
use pampa_world::{GatewayId, ShardId};

use tokio::{
    sync::mpsc,
    task::JoinSet,
    time::{Instant, sleep_until, timeout},
};
use tokio_util::sync::CancellationToken;

use super::{
    database::{self, Database},
    editions::{self, Unfit},
    peers::Peers,
    service::{Call, Link},
    shared::{Shared, SharedVitals},
};
use crate::{
    edition::Edition,
    io::{Input, Output, Status},
    shard::Shard,
    split::{BATCH_BYTES, split},
    traced::TracedShard,
};

/// Within the ten seconds that Docker gives a container to stop.
const STOP_TIME: Duration = Duration::from_secs(8);
/// Inputs of each kind that one tick takes, so that a flood cannot put the tick off.
const INPUTS_PER_TICK: usize = 1024;

/// Batches that may wait for a shard that is not in the directory yet.
const UNLISTED_LIMIT: usize = 256;
/// While gateways' batches come closer together than this, what can wait goes with the next one.
/// A tick costs far more than any one thing that it does, here and in the processes that it wakes.
const BATCH_GAP: Duration = Duration::from_millis(30);
/// A connection that was cut off answers nothing.
const RELEASE_TIME: Duration = Duration::from_secs(20);
const REPORT_INTERVAL: Duration = Duration::from_millis(500);

pub(super) struct EventLoop<'a> {
    shard: TracedShard,
    vitals: SharedVitals,
    reported: Instant,
    database: &'a Database,
    bus: &'a mut Bus,
    calls: &'a mut mpsc::Receiver<Call>,
    world_version: &'a str,
    rules: &'a Rules,
    /// The newest release that is running, or has been refused.
    release: u64,
    is_reading_release: bool,
    began: Instant,
    /// When the last two batches came from gateways, the earlier first.
    batches: [Duration; 2],
    gateways: BTreeMap<GatewayId, Link>,
    peers: Peers,
    to_unlisted: Vec<(ShardId, Vec<PeerMessage>)>,
    directory: Directory,
    tasks: JoinSet<Done>,
    evicting: bool,
    /// Why the last heartbeat failed, if it did.
    database_fault: Option<String>,
    /// Those that the shard has subscribed to, which the next shard must not inherit.
    subjects: Vec<Subject>,
    /// The time spent in ticks since the last report, and their number.
    ticks: (Duration, u32),
}

enum Done {
    Commit(Option<Receipt>),
    Heartbeat(Result<HeartbeatReply, String>),
    Evict,
    Release(Option<Result<Edition, Unfit>>),
}

impl<'a> EventLoop<'a> {
    pub fn new(
        shard: Shard,
        vitals: SharedVitals,
        shared: &'a Shared,
        bus: &'a mut Bus,
        calls: &'a mut mpsc::Receiver<Call>,
    ) -> Self {
        let (version, caller) = (CLUSTER_VERSION, shard.id().0);
        let world_version = &shared.world.base;
        let open =
            Open { version, world_version: world_version.clone(), caller, ..Open::default() };
        Self {
            rules: &shared.rules,
            release: shard.release(),
            is_reading_release: false,
            shard: TracedShard::new(shard),
            vitals,
            reported: Instant::now(),
            database: &shared.database,
            bus,
            calls,
            world_version,
            began: Instant::now(),
            batches: [Duration::ZERO, Duration::ZERO],
            gateways: BTreeMap::new(),
            peers: Peers::new(shared.rpc.clone(), open),
            to_unlisted: Vec::new(),
            directory: Directory::default(),
            tasks: JoinSet::new(),
            evicting: false,
            database_fault: None,
            subjects: Vec::new(),
            ticks: (Duration::ZERO, 0),
        }
    }

    /// Returns `Running` if it was told to stop and could not finish in time.
    pub async fn run(mut self, stop: &CancellationToken) -> Status {
        let mut deadline = None;
        let timer = sleep_until(self.began);
        tokio::pin!(timer);
        self.input(Input::PayloadLimit(self.bus.payload_limit()));
        while self.shard.status() == Status::Running
            && deadline.is_none_or(|it| Instant::now() < it)
        {
            let next_batch = self.next_batch_by();
            let due = next_batch.or(self.shard.next_timeout()).map(|due| self.began + due);
            let wake = due.into_iter().chain(deadline).min();
            if let Some(wake) = wake.filter(|&wake| wake != timer.deadline()) {
                timer.as_mut().reset(wake);
            }
            tokio::select! {
                () = stop.cancelled(), if deadline.is_none() => {
                    deadline = Some(Instant::now() + STOP_TIME);
                    self.input(Input::Stop);
                }
                Some(done) = self.tasks.join_next() => self.handle_done(done.expect("no task panics")),
                Some(call) = self.calls.recv() => self.handle_call(call),
                (peer, is_up) = self.peers.next_change() => self.input(Input::Stream(peer, is_up)),
                event = self.bus.recv_traced(), if next_batch.is_none() => self.handle_bus(event),
                () = &mut timer, if wake.is_some() => {}
            }
            self.tick();
        }
        self.shard.status()
    }

    /// By when another batch should have come, if they are coming steadily.
    fn next_batch_by(&self) -> Option<Duration> {
        let [by_earlier, by] = self.batches.map(|at| at + BATCH_GAP);
        (self.batches[1] < by_earlier && self.began.elapsed() < by).then_some(by)
    }

    fn tick(&mut self) {
        let began = Instant::now();
        for _ in 0..INPUTS_PER_TICK {
            let (call, event) = (self.calls.try_recv().ok(), self.bus.try_recv());
            if call.is_none() && event.is_none() {
                break;
            }
            call.into_iter().for_each(|call| self.handle_call(call));
            event.into_iter().for_each(|event| self.handle_bus(event));
        }
        let mut requests = Vec::new();
        for output in self.shard.tick(self.began.elapsed()) {
            match output {
                Output::Bus(request) => {
                    match request {
                        BusRequest::Subscribe(subject) => self.subjects.push(subject),
                        BusRequest::Unsubscribe(subject) => {
                            self.subjects.retain(|&it| it != subject)
                        }
                        BusRequest::Publish(..) => {}
                    }
                    let span = self.shard.request_span(&request);
                    requests.push((request, span));
                }
                Output::Gateway(gateway, messages) => self.send_to_gateway(gateway, messages),
                Output::Peer(peer, messages) => self.send_to_peer(peer, messages),
                Output::Commit(commit) => {
                    let span = self.shard.commit_span(&commit, self.database.store.system());
                    let commit = database::commit(self.database.store.clone(), commit, span);
                    self.spawn(async { Done::Commit(commit.await) });
                }
                Output::Heartbeat(heartbeat) => self.heartbeat(heartbeat),
                Output::Evict { shard, stuck_at } => self.evict(shard, stuck_at),
            }
        }
        self.bus.send_traced(requests);
        self.shard.end_tick(began.into_std());
        let took = began.elapsed();
        self.ticks = (self.ticks.0 + took, self.ticks.1.saturating_add(1));
        metrics::TICK_TIME.record(&[], took.as_secs_f64());
        if began >= self.reported + REPORT_INTERVAL {
            self.reported = began;
            self.report();
        }
    }

    fn report(&mut self) {
        let bus_fault = self.bus.fault();
        self.input(Input::BusFault(bus_fault.clone()));
        let Some(vitals) = &mut *self.vitals.lock() else { return };
        let readings = &mut vitals.readings;
        self.shard.report(readings);
        self.bus.report("shard", readings);
        readings.set(&metrics::QUEUE_DEPTH, &["shard", "calls"], self.calls.len());
        let replies =
            self.gateways.values().map(|it| it.replies.max_capacity() - it.replies.capacity());
        readings.set(&metrics::QUEUE_DEPTH, &["shard", "replies"], replies.sum::<usize>());
        readings.set(&metrics::UNOWNED, &[], self.directory.block(None).count());
        let is_draining = self.directory.shards.get(&self.shard.id()).is_some_and(|me| me.draining);
        vitals.report(match (&self.database_fault, bus_fault) {
            (Some(cause), _) => Err(format!("the database is away: {cause}")),
            (_, Some(cause)) => Err(format!("it has no working NATS connection: {cause}")),
            _ if is_draining => Err("it is draining".into()),
            _ => self.shard.standing().fault().map_or(Ok(()), |why| Err(why.into())),
        });
    }

    fn spawn(&mut self, call: impl Future<Output = Done> + Send + 'static) {
        self.tasks.spawn_on(call, &self.database.runtime);
    }

    fn input(&mut self, input: Input) {
        self.shard.handle(self.began.elapsed(), input);
    }

    fn handle_bus(&mut self, (event, span): (BusEvent, Span)) {
        if event == BusEvent::Connected {
            self.input(Input::PayloadLimit(self.bus.payload_limit()));
            self.input(Input::BusFault(self.bus.fault()));
        }
        self.shard.handle_bus(self.began.elapsed(), event, span);
    }

    fn handle_call(&mut self, call: Call) {
        let now = self.began.elapsed();
        let is_current =
            |gateway, stream| self.gateways.get(&gateway).is_some_and(|it| it.stream == stream);
        match call {
            Call::Open { open, link, verdict } => {
                let checked = self.check(&open);
                if let (Ok(()), Some(link)) = (&checked, link) {
                    self.input(Input::GatewayLost(GatewayId(open.caller)));
                    self.gateways.insert(GatewayId(open.caller), link);
                }
                _ = verdict.send(checked);
            }
            Call::Gateway { gateway, stream, messages, traces } if is_current(gateway, stream) => {
                self.batches = [self.batches[1], now];
                self.shard.handle_gateway_traces(traces);
                messages
                    .into_iter()
                    .for_each(|it| self.shard.handle(now, Input::Gateway(gateway, it)));
            }
            Call::GatewayGone { gateway, stream } if is_current(gateway, stream) => {
                self.cut(gateway)
            }
            Call::Peer { from, to, messages, traces } if to == self.shard.id() => {
                self.shard.handle_peer_traces(from, traces);
                messages.into_iter().for_each(|it| self.shard.handle(now, Input::Peer(from, it)));
            }
            Call::Inspect(answer) => _ = answer.send(self.shard.inspect().collect()),
            Call::Hold(time, done) => {
                self.input(Input::Hold(time));
                _ = done.send(());
            }
            Call::Gateway { .. } | Call::GatewayGone { .. } | Call::Peer { .. } => {}
        }
    }

    fn check(&self, open: &Open) -> Result<(), tonic::Status> {
        let cause = if open.version != CLUSTER_VERSION {
            let theirs = open.version;
            format!("the shard speaks cluster protocol {CLUSTER_VERSION}, and the caller {theirs}")
        } else if open.world_version != self.world_version {
            "the shard has another version of the world".to_owned()
        } else if open.cluster != self.directory.cluster && !self.directory.shards.is_empty() {
            "the shard is of another cluster".to_owned()
        } else if open.shard != self.shard.id().0 {
            format!("shard {} is no longer at this address", open.shard)
        } else {
            return Ok(());
        };
        Err(tonic::Status::failed_precondition(cause))
    }

    fn handle_done(&mut self, done: Done) {
        match done {
            Done::Commit(receipt) => self.input(Input::Receipt(receipt)),
            Done::Heartbeat(Ok(reply)) => {
                if self.database_fault.take().is_some() {
                    tracing::info!("the database is back");
                }
                self.directory = reply.directory.clone();
                // If its lease has gone, the directory may be that of a cluster founded since.
                if self.directory.shards.contains_key(&self.shard.id()) {
                    self.bus.join(self.directory.cluster, Role::Shard);
                    self.peers.follow(&self.directory);
                    self.follow_release();
                }
                for (peer, messages) in std::mem::take(&mut self.to_unlisted) {
                    _ = self.peers.send(peer, messages, Vec::new());
                }
                let standing = self.shard.standing().clone();
                self.input(Input::HeartbeatReply(Some(reply)));
                if *self.shard.standing() != standing {
                    if let Standing::Unfit(cause) | Standing::LastResort(cause) =
                        self.shard.standing()
                    {
                        tracing::warn!(
                            cause,
                            "cannot do its job, and leaves the regions to any shard that can"
                        );
                    }
                    self.report();
                }
            }
            Done::Heartbeat(Err(cause)) => {
                if self.database_fault.replace(cause.clone()).is_none() {
                    tracing::warn!(cause, "waiting for the database");
                }
                self.input(Input::HeartbeatReply(None));
            }
            Done::Release(loaded) => self.handle_release(loaded),
            Done::Evict => {
                self.evicting = false;
                self.input(Input::Refresh);
            }
        }
    }

    fn follow_release(&mut self) {
        if self.directory.release > self.release
            && !std::mem::replace(&mut self.is_reading_release, true)
        {
            let (store, rules) = (self.database.store.clone(), self.rules.clone());
            let world = self.shard.context().state.world().clone();
            self.spawn(async move {
                let loaded = timeout(RELEASE_TIME, editions::load(&store, rules, world)).await;
                Done::Release(loaded.ok())
            });
        }
    }

    /// Nothing has come if the database did not answer.
    fn handle_release(&mut self, loaded: Option<Result<Edition, Unfit>>) {
        self.is_reading_release = false;
        match loaded {
            Some(Ok(edition)) => {
                self.release = edition.number;
                tracing::info!(release = edition.number, "runs a new release");
                self.input(Input::Release(Box::new(edition)));
            }
            Some(Err(Unfit::Refused(number, cause))) => {
                self.release = number;
                tracing::error!(
                    release = number,
                    cause,
                    "cannot run the new release, and goes on with the last"
                );
                self.input(Input::ReleaseRefused(number, cause));
            }
            // The next heartbeat tries again, or finds that the lease has gone with the old world.
            Some(Err(Unfit::Unread(_) | Unfit::OtherWorld)) | None => {}
        }
    }

    fn send_to_gateway(&mut self, gateway: GatewayId, messages: Vec<ToGateway>) {
        let mut traces = self.shard.traces_for_gateway(gateway);
        let Some(link) = self.gateways.get(&gateway) else { return };
        if !split(messages, BATCH_BYTES).into_iter().all(|messages| {
            link.replies
                .try_send(ShardBatch { messages, traces: std::mem::take(&mut traces) })
                .is_ok()
        }) {
            self.cut(gateway);
        }
    }

    fn cut(&mut self, gateway: GatewayId) {
        self.gateways.remove(&gateway);
        self.input(Input::GatewayLost(gateway));
    }

    fn send_to_peer(&mut self, peer: ShardId, messages: Vec<PeerMessage>) {
        let traces = self.shard.traces_for_peer(peer);
        if let Err(messages) = self.peers.send(peer, messages, traces)
            && self.to_unlisted.len() < UNLISTED_LIMIT
        {
            self.to_unlisted.push((peer, messages));
            self.input(Input::Refresh);
        }
    }

    fn heartbeat(&mut self, mut heartbeat: Heartbeat) {
        if let Some(report) = &mut heartbeat.report {
            let (time, ticks) = std::mem::take(&mut self.ticks);
            report.tick_micros = (time / ticks.max(1)).as_micros() as u32;
        }
        let heartbeat =
            database::heartbeat(self.database.store.clone(), heartbeat, self.directory.clone());
        self.spawn(async { Done::Heartbeat(heartbeat.await) });
    }

    /// One at a time, so that waiting for locks cannot use up the pool.
    fn evict(&mut self, shard: ShardId, stuck_at: u64) {
        if !std::mem::replace(&mut self.evicting, true) {
            let address = self.directory.shards.get(&shard).map_or("", |dead| &dead.address);
            let last_heartbeat = self.shard.context().cluster.monitor.last_heartbeat(shard);
            let span = Span::at(Context::of_failover(shard.0, address), "failover")
                .since(last_heartbeat.map_or_else(Instant::now, |at| self.began + at).into_std())
                .with_number(key::SHARD, self.shard.id().0);
            let regions = self.directory.block(Some(shard)).count();
            let evict =
                database::evict(self.database.store.clone(), shard, stuck_at, regions, span);
            self.spawn(async {
                evict.await;
                Done::Evict
            });
        }
    }
}

impl Drop for EventLoop<'_> {
    fn drop(&mut self) {
        self.bus.send(self.subjects.drain(..).map(BusRequest::Unsubscribe));
    }
}
