//! A real shard, gateway and clients that run one after another, so that each can be timed on true input.

use std::{collections::BTreeSet, hint::black_box, sync::Arc, time::Duration};

use bytes::Bytes;
use pampa_bots::{Scenario, Trace};
use pampa_client::{Event, View, sample};
use pampa_feed::{BusEvent, BusRequest, Replica, Subject};
use pampa_game::Adventure;
use pampa_gateway::{Arrival, ConnectionId, Gateway, MAX_PENDING};
use pampa_proto::{
    client::{Command, client_message::Message, command::Action},
    shard::ToGateway,
};
use pampa_shard::{Input, Output, Rules, Settings, Shard};
use pampa_store::{Directory, Store};
use pampa_world::{GatewayId, Geometry, Tile, World};
use tokio::runtime::{Builder, Runtime};

/// Longer than a step takes, and than the gateway ever holds back a flush.
const ROUND: Duration = Duration::from_millis(250);
/// Regions along each side, which gives a spread player about ten others in view.
const SIDE: i32 = 12;
const TRACE_STEPS: usize = 200;
const SETTLING_ROUNDS: usize = 20;
const MOST_SETTLINGS: usize = 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Shard,
    Database,
    Replica,
    Gateway,
    Views,
    Players,
}

/// One round.
pub const PARTS: [Part; 6] =
    [Part::Shard, Part::Database, Part::Replica, Part::Gateway, Part::Views, Part::Players];

pub struct Relay {
    /// By all views together, in the last round.
    pub moves_seen: usize,
    now: Duration,
    step: usize,
    trace: Trace,
    shard: Shard,
    gateway: Gateway,
    /// Apart from the gateway's, and following the whole world.
    replica: Replica,
    /// Each with the bytes that it has yet to read.
    views: Vec<(View, Vec<u8>)>,
    store: Store,
    runtime: Runtime,
    commands: Vec<(ConnectionId, Command)>,
    inputs: Vec<Input>,
    outputs: Vec<Output>,
    feed: Vec<(Subject, Bytes)>,
    replies: Vec<ToGateway>,
}

impl Relay {
    /// With the players in the world and walking.
    pub fn start(scenario: Scenario) -> Self {
        let world = Arc::new(World::flat(Geometry::default(), SIDE, SIDE));
        let (layout, count) =
            (&world.layout, if scenario == Scenario::Crowd { 1000 } else { 3000 });
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        let store = runtime.block_on(Store::in_memory()).unwrap();
        runtime.block_on(store.populate(layout, &[])).unwrap();
        let id = runtime.block_on(store.join_shard("micro", &world.version)).unwrap().unwrap();
        let rules = Rules::new(Adventure::default());
        rules.load(&world).unwrap();
        let settings = Settings { block: Some(layout.regions().collect()), ..Settings::default() };
        let mut relay = Self {
            moves_seen: 0,
            now: Duration::ZERO,
            step: 0,
            trace: Trace::new(&world, scenario, count, 1, TRACE_STEPS).unwrap(),
            shard: Shard::new(id, world.clone(), rules, settings),
            gateway: Gateway::new(layout.clone()),
            replica: Replica::new(layout.clone()),
            views: Vec::new(),
            store,
            runtime,
            commands: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            feed: Vec::new(),
            replies: Vec::new(),
        };
        relay.settle();
        let directory = relay.runtime.block_on(relay.store.directory(&Directory::default()));
        relay.gateway.handle_directory(relay.now, directory.unwrap());
        relay.gateway.handle_link_up(relay.now, id);
        (0..count).for_each(|index| relay.join(&world, index));
        let tiles = layout.regions().flat_map(|it| world.geometry().tiles(layout.cell(it)));
        let subregions: BTreeSet<_> = tiles.filter_map(|tile| layout.subregion_at(tile)).collect();
        subregions.into_iter().for_each(|it| relay.replica.watch(relay.now, it));
        // The shard takes in only so many characters with each commit.
        for _ in 0..MOST_SETTLINGS {
            relay.settle();
            if relay.step >= SETTLING_ROUNDS / 2 {
                break;
            }
        }
        relay.assert_busy();
        relay
    }

    pub fn players(&self) -> usize {
        self.views.len()
    }

    /// A relay that had come to a halt would be timed as very quick.
    pub fn assert_busy(&self) {
        assert!(self.moves_seen > 5 * self.players(), "only {} moves were seen", self.moves_seen);
        assert_eq!(self.replica.resyncs(), 0);
    }

    pub fn play(&mut self, part: Part) {
        match part {
            Part::Shard => self.tick_shard(),
            Part::Database => self.carry_outputs(),
            Part::Replica => self.apply_feed(),
            Part::Gateway => self.run_gateway(),
            Part::Views => self.decode(),
            Part::Players => self.choose_steps(),
        }
    }

    fn settle(&mut self) {
        (0..SETTLING_ROUNDS).flat_map(|_| PARTS).for_each(|part| self.play(part));
    }

    fn join(&mut self, world: &World, index: usize) {
        let (track, name) = (&self.trace.players[index], format!("Walker {index}"));
        let made =
            self.store.create_character(&world.layout, &name, Tile::new(0, track.x, track.y));
        let entity = self.runtime.block_on(made).unwrap();
        let login = self.runtime.block_on(self.store.log_in(entity)).unwrap();
        let arrival = Arrival { entity, account: entity, login, role: String::new() };
        self.gateway.join(self.now, ConnectionId(index as u64), arrival);
        let view = sample::view_of(sample::login(entity.0, MAX_PENDING)).expect("a login");
        self.views.push((view, Vec::new()));
    }

    fn tick_shard(&mut self) {
        self.inputs.drain(..).for_each(|input| self.shard.handle(self.now, input));
        let end = self.now + ROUND;
        // It may put off a part of its work, such as publishing, until later in the round.
        let mut next = Some(self.now);
        while let Some(at) = next.filter(|&at| at < end) {
            self.now = self.now.max(at);
            self.outputs.extend(self.shard.tick(self.now));
            next = self.shard.next_timeout();
        }
        self.now = end;
    }

    fn carry_outputs(&mut self) {
        for output in self.outputs.drain(..) {
            match output {
                Output::Gateway(_, replies) => self.replies.extend(replies),
                Output::Bus(BusRequest::Publish(subject @ Subject::Subregion(_), batch)) => {
                    self.feed.push((subject, batch));
                }
                Output::Commit(commit) => {
                    let receipt = self.runtime.block_on(self.store.commit(&commit));
                    self.inputs.push(Input::Receipt(receipt.unwrap()));
                }
                Output::Heartbeat(beat) => {
                    let reply =
                        self.runtime.block_on(self.store.heartbeat(&beat, &Directory::default()));
                    self.inputs.push(Input::HeartbeatReply(Some(reply.unwrap())));
                }
                _ => {}
            }
        }
    }

    fn apply_feed(&mut self) {
        self.feed
            .iter()
            .for_each(|(_, batch)| self.replica.handle_message(self.now, batch.clone()));
        self.replica.handle_timeout(self.now);
        black_box(self.replica.take_deltas());
        while let Some(request) = self.replica.poll_request() {
            self.inputs.extend(published(request));
        }
    }

    fn run_gateway(&mut self) {
        let (now, gateway) = (self.now, &mut self.gateway);
        for (subject, batch) in self.feed.drain(..) {
            gateway.handle_bus(now, BusEvent::Message(subject, batch));
        }
        self.replies.drain(..).for_each(|reply| gateway.handle_shard(now, self.shard.id(), reply));
        gateway.handle_timeout(now);
        gateway
            .flush(now, |output| self.views[output.connection.0 as usize].1.extend(output.bytes));
        self.commands.drain(..).for_each(|(from, it)| gateway.handle_command(now, from, it));
        for (_, batch) in gateway.take_batches(now) {
            self.inputs.extend(batch.into_iter().map(|it| Input::Gateway(GatewayId(1), it)));
        }
        while let Some(request) = gateway.poll_bus() {
            self.inputs.extend(published(request));
        }
    }

    fn decode(&mut self) {
        self.moves_seen = 0;
        for (view, bytes) in &mut self.views {
            let count =
                |event| self.moves_seen += usize::from(matches!(event, Event::Moved { .. }));
            view.handle_bytes(bytes, count).expect("the gateway keeps to the protocol");
            bytes.clear();
        }
    }

    fn choose_steps(&mut self) {
        if self.views.is_empty() || !self.views.iter().all(|(view, _)| view.is_in_world()) {
            return;
        }
        for ((id, (view, _)), track) in (0..).zip(&mut self.views).zip(&self.trace.players) {
            let direction = track.directions().nth(self.step % TRACE_STEPS).flatten();
            let message = direction.and_then(|way| view.command(Action::Step(way.into()))?.message);
            if let Some(Message::Command(command)) = message {
                self.commands.push((ConnectionId(id), command));
            }
        }
        self.step += 1;
    }
}

fn published(request: BusRequest) -> Option<Input> {
    let BusRequest::Publish(subject, message) = request else { return None };
    Some(Input::Bus(BusEvent::Message(subject, message)))
}
