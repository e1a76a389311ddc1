//! Counts the instructions that tracing adds to a step. It needs valgrind.
//!
//! Walkers play on two shards and a gateway, joined in virtual time by their encoded batches. There
//! are no sockets, clients or creatures, whose work would make tracing's share look smaller. Spans
//! go to a real OTLP receiver, and their export is counted.

use std::{
    collections::BTreeSet,
    env, iter,
    process::Command,
    sync::Arc,
    time::{Duration, Instant},
};

use clap::{Args, FromArgMatches};
use pampa_feed::{BusEvent, BusRequest, Operation, Subject};
use pampa_gateway::{Arrival, ConnectionId, LoginTrace, TracedGateway};
use pampa_proto::{
    STEP_MS,
    client::{self, command::Action},
    shard::{PeerBatch, ShardBatch},
};
use pampa_rules::{Ctx, Game, Refusal};
use pampa_shard::{Input, Output, Rules, Settings, Shard, TracedShard};
use pampa_store::{Directory, Store};
use pampa_telemetry::{Span, StatsRecorder};
use pampa_tests::{Collector, Process};
use pampa_world::{DIRECTIONS, GatewayId, Geometry, ShardId, Tile, World};
use prost::Message;
use rand::{RngExt, SeedableRng, rngs::SmallRng};

const WALKERS: u64 = 500;
const SECONDS: u32 = 20;
const ROUND: Duration = Duration::from_millis(20);
const ROUNDS_PER_STEP: u32 = STEP_MS / ROUND.as_millis() as u32;
const GATEWAY: GatewayId = GatewayId(1);

#[tokio::main(flavor = "current_thread")]
async fn main() {
    if let Some(seconds) = env::args().nth(1) {
        return play(seconds.parse().unwrap()).await;
    }
    let collector = Collector::start();
    let mut off = None;
    for (name, endpoint) in [("off", ""), ("default", &collector.url)] {
        // The difference leaves out the start and the logins.
        let (short, long) =
            (count(1, endpoint, &collector).await, count(1 + SECONDS, endpoint, &collector).await);
        let [instructions, steps, handoffs, spans] = [0, 1, 2, 3].map(|it| long[it] - short[it]);
        let each = instructions / steps;
        let added = (each / *off.get_or_insert(each) - 1.0) * 100.0;
        println!(
            "{name:<8} {each:.0} instructions a step ({added:+.2}%): {steps} steps, {handoffs} handoffs, {spans} spans"
        );
    }
}

/// The instructions, steps, handoffs and spans of one run.
async fn count(seconds: u32, endpoint: &str, collector: &Collector) -> [f64; 4] {
    let before = collector.spans().len();
    let mut valgrind = Command::new("valgrind");
    valgrind.args(["--tool=callgrind", "--callgrind-out-file=/dev/null", "--fair-sched=yes"]);
    valgrind.arg(env::current_exe().unwrap()).arg(seconds.to_string());
    // Room for the logins, which all come at once.
    valgrind
        .env("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", endpoint)
        .env("OTEL_BSP_MAX_QUEUE_SIZE", "65536");
    let mut run = Process::spawn("valgrind", &mut valgrind);
    assert!(run.wait_at_most(Duration::from_secs(600)).await.success());
    let (log, output) = (run.log(), run.output());
    let instructions = log.split("Collected : ").nth(1).and_then(|it| it.lines().next()).unwrap();
    let (steps, handoffs) = output.trim().split_once(' ').unwrap();
    let [instructions, steps, handoffs] =
        [instructions, steps, handoffs].map(|it| it.parse().unwrap());
    let spans = &collector.spans()[before..];
    let traced =
        spans.iter().filter(|it| it.name == "arrive" && it.get("pampa.outcome") == "accepted");
    assert!(
        endpoint.is_empty() || traced.count() as f64 == handoffs,
        "some spans were not exported"
    );
    [instructions, steps, handoffs, spans.len() as f64]
}

struct Machines {
    now: Duration,
    store: Store,
    directory: Directory,
    shards: Vec<TracedShard>,
    gateway: TracedGateway,
    /// By the index of the shard, or `None` for the gateway.
    subscriptions: BTreeSet<(Subject, Option<usize>)>,
}

async fn play(seconds: u32) {
    let flags =
        pampa_telemetry::Settings::augment_args(clap::Command::new("")).get_matches_from([""]);
    let settings = pampa_telemetry::Settings::from_arg_matches(&flags).unwrap();
    let telemetry = pampa_telemetry::init(&settings, Some("pampa")).unwrap();
    let (start, mut rng) = (Instant::now(), SmallRng::seed_from_u64(1));
    let world = Arc::new(World::flat(Geometry::default(), 6, 6));
    let mut machines = Machines::new(&world, start).await;

    let [width, height] = world.geometry().region_size().map(|side| 6 * side as i32);
    let mut headings = Vec::new();
    for number in 0..WALKERS {
        let (name, store) = (format!("walker {number}"), &machines.store);
        let tile = Tile::new(0, rng.random_range(0..width), rng.random_range(0..height));
        let entity = store.create_character(&world.layout, &name, tile).await.unwrap();
        let arrival = Arrival {
            entity,
            account: entity,
            login: store.log_in(entity).await.unwrap(),
            role: String::new(),
        };
        let who = LoginTrace { name, span: Span::root("login") };
        machines.gateway.join(machines.now, ConnectionId(number), arrival, who);
        headings.push(DIRECTIONS[rng.random_range(0..4)]);
    }
    while machines.gateway.stats().unattached > 0 {
        machines.round().await;
    }
    let mut readings = [(); 3].map(|()| StatsRecorder::default());
    for round in 0..seconds * 1000 / ROUND.as_millis() as u32 {
        let (number, first) = (round / ROUNDS_PER_STEP + 1, u64::from(round % ROUNDS_PER_STEP));
        for walker in (first..WALKERS).step_by(ROUNDS_PER_STEP as usize) {
            let heading = &mut headings[walker as usize];
            if rng.random_ratio(1, 20) {
                *heading = DIRECTIONS[rng.random_range(0..4)];
            }
            let action = Some(Action::Step((*heading).into()));
            let (now, command) = (machines.now, client::Command { number, action });
            machines.gateway.handle_command(now, ConnectionId(walker), command);
        }
        machines.round().await;
        if round % 25 == 0 {
            machines.gateway.report(&mut readings[2]);
            machines.shards.iter_mut().zip(&mut readings).for_each(|(shard, it)| shard.report(it));
        }
    }
    for _ in 0..ROUNDS_PER_STEP {
        machines.round().await;
    }
    let steps: u64 = machines.shards.iter().map(|shard| shard.stats().commands).sum();
    let handoffs: u64 = machines.shards.iter().map(|shard| shard.stats().handoffs_in).sum();
    println!("{steps} {handoffs}");
    telemetry.shutdown().await;
}

impl Machines {
    async fn new(world: &Arc<World>, start: Instant) -> Self {
        let store = Store::in_memory().await.unwrap();
        store.populate(&world.layout, &[]).await.unwrap();
        let regions: Vec<_> = world.layout.regions().collect();
        let mut shards = Vec::new();
        for block in regions.chunks(regions.len() / 2) {
            let id = store.join_shard("here", &world.version).await.unwrap().unwrap();
            let settings = Settings { block: Some(block.into()), ..Settings::default() };
            let shard = Shard::new(id, world.clone(), Rules::new(Walking), settings);
            shards.push(TracedShard::new(shard));
        }
        let gateway = TracedGateway::new(world.layout.clone(), start);
        let (now, directory, subscriptions) = Default::default();
        let mut machines = Self { now, store, directory, shards, gateway, subscriptions };
        for _ in 0..50 {
            machines.round().await;
        }
        machines.gateway.handle_directory(machines.now, machines.directory.clone());
        for shard in &machines.shards {
            machines.gateway.handle_link_up(machines.now, shard.id());
        }
        machines
    }

    /// Runs each shard and the gateway once.
    async fn round(&mut self) {
        self.now += ROUND;
        let now = self.now;
        for (to, batch) in self.gateway.take_batches(now) {
            let (batch, shard) = (sent(batch), self.shard(to));
            shard.handle_gateway_traces(batch.traces);
            for message in batch.messages {
                shard.handle(now, Input::Gateway(GATEWAY, message));
            }
        }
        for index in 0..self.shards.len() {
            self.tick(index).await;
        }
        self.gateway.handle_timeout(now);
        self.gateway.flush(now, &mut Vec::new()).for_each(|it| _ = std::hint::black_box(it));
        for (request, span) in iter::from_fn(|| self.gateway.poll_bus()).collect::<Vec<_>>() {
            self.broker(None, request, span);
        }
    }

    async fn tick(&mut self, index: usize) {
        let (now, began, id) = (self.now, Instant::now(), self.shards[index].id());
        let mut answers = Vec::new();
        for output in self.shards[index].tick(now) {
            let shard = &mut self.shards[index];
            match output {
                Output::Gateway(_, messages) => {
                    let traces = shard.traces_for_gateway(GATEWAY);
                    self.gateway.handle_batch(now, id, sent(ShardBatch { messages, traces }));
                }
                Output::Peer(to, messages) => {
                    let batch =
                        sent(PeerBatch { open: None, messages, traces: shard.traces_for_peer(to) });
                    self.shard(to).handle_peer_traces(id, batch.traces);
                    for message in batch.messages {
                        self.shard(to).handle(now, Input::Peer(id, message));
                    }
                }
                Output::Bus(request) => {
                    let span = shard.request_span(&request);
                    self.broker(Some(index), request, span);
                }
                Output::Commit(commit) => {
                    let _span = shard.commit_span(&commit, self.store.system());
                    answers.push(Input::Receipt(self.store.commit(&commit).await.unwrap()));
                }
                Output::Heartbeat(beat) => {
                    let reply = self.store.heartbeat(&beat, &self.directory).await.unwrap();
                    self.directory = reply.directory.clone();
                    answers.push(Input::HeartbeatReply(Some(reply)));
                }
                Output::Evict { .. } => unreachable!("nothing fails here"),
            }
        }
        self.shards[index].end_tick(began);
        answers.into_iter().for_each(|answer| self.shards[index].handle(now, answer));
    }

    fn broker(&mut self, from: Option<usize>, request: BusRequest, span: Span) {
        match request {
            BusRequest::Subscribe(subject) => _ = self.subscriptions.insert((subject, from)),
            BusRequest::Unsubscribe(subject) => _ = self.subscriptions.remove(&(subject, from)),
            BusRequest::Publish(subject, payload) => {
                let subscribers = (subject, None)..=(subject, Some(usize::MAX));
                for &(_, to) in self.subscriptions.range(subscribers) {
                    let event = BusEvent::Message(subject, payload.clone());
                    let span = span.context().map(|it| subject.span(Operation::Process, [it]));
                    let span = span.unwrap_or_default();
                    match to {
                        Some(index) => self.shards[index].handle_bus(self.now, event, span),
                        None => self.gateway.handle_bus(self.now, event, span),
                    }
                }
            }
        }
    }

    fn shard(&mut self, id: ShardId) -> &mut TracedShard {
        self.shards.iter_mut().find(|shard| shard.id() == id).unwrap()
    }
}

fn sent<M: Message + Default>(batch: M) -> M {
    M::decode(&batch.encode_to_vec()[..]).unwrap()
}

/// A game with no rules of its own.
struct Walking;

impl Game for Walking {
    type Command = ();
    type Event = ();
    type Effect = ();
    type Public = ();
    type Private = ();

    fn command(&self, _: &mut Ctx<Self>, (): ()) -> Result<(), Refusal> {
        Ok(())
    }
}
