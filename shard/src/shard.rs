//! The shard's state machine. Each module below adds one concern to it.

mod attention;
mod commits;
mod effects;
mod glimpse;
mod handoff;
mod heartbeat;
mod hooks;
mod items;
mod motion;
mod players;
mod presence;
mod recovery;
mod regions;
mod schedule;

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use pampa_feed::{BusEvent, Record, Subject};
use pampa_proto::{
    feed::Ask,
    shard::{Inspected, PeerMessage, ToGateway, peer_message},
};
use pampa_store::{Standing, Stored};
use pampa_world::{EntityId, Epoch, GatewayId, RegionId, ShardId, SubregionId, World};
use prost::Message;
use rand::{SeedableRng, rngs::SmallRng};

pub(crate) use self::glimpse::Glimpse;
use crate::{
    Input, Output, Rules, Settings, ShardStats, Status,
    clock::Clock,
    cluster::Cluster,
    entity::Doing,
    expiries::Expiries,
    guard::Guard,
    publisher::Publisher,
    rules::call::Mint,
    scene::{Phase, Scene},
};

/// One life of a shard, from joining to being stopped or taken for dead.
///
/// It opens no socket and reads no clock. The caller gives it any number of inputs by
/// [`handle`](Self::handle), then calls [`tick`](Self::tick) and carries out the outputs. It also
/// ticks at [`next_timeout`](Self::next_timeout). `now` never goes back. Once the
/// [`status`](Self::status) is not `Running`, the shard does nothing more.
#[derive(Debug)]
pub struct Shard {
    id: ShardId,
    settings: Settings,
    rules: Rules,
    guard: Guard,
    now: Duration,
    clock: Clock,
    status: Status,
    scene: Scene,
    mint: Mint,
    publisher: Publisher,
    cluster: Cluster,
    attention: attention::Attention,
    commits: commits::Commits,
    handoffs: handoff::Handoffs,
    heartbeat: heartbeat::Heartbeat,
    moves: regions::Moves,
    players: players::Players,
    schedule: schedule::Schedule,
    expiries: Expiries,
    /// The rows of creatures and fixtures in its regions that are set aside.
    set_aside: BTreeMap<EntityId, Stored>,
    /// Effects that are looking for their target, with when to look again.
    wandering: VecDeque<(Duration, pampa_proto::shard::Effect)>,
    to_gateways: BTreeMap<GatewayId, Vec<ToGateway>>,
    to_peers: BTreeMap<ShardId, Vec<PeerMessage>>,
    outputs: Vec<Output>,
    stats: ShardStats,
}

impl Shard {
    /// `id` comes from `Store::join_shard`.
    pub fn new(id: ShardId, world: Arc<World>, rules: Rules, settings: Settings) -> Self {
        let regions = world.layout.regions().len();
        Self {
            id,
            rules,
            guard: Guard::new(settings.running.clone()),
            now: Duration::ZERO,
            clock: Clock::new(settings.clock_origin),
            status: Status::Running,
            cluster: Cluster::new(id, world.layout.clone()),
            scene: Scene::new(world),
            mint: Mint::new(id, SmallRng::seed_from_u64(settings.seed ^ id.0)),
            publisher: Publisher::new(regions),
            attention: Default::default(),
            commits: Default::default(),
            handoffs: Default::default(),
            heartbeat: heartbeat::Heartbeat::new(regions),
            moves: Default::default(),
            players: Default::default(),
            schedule: Default::default(),
            expiries: Expiries::default(),
            set_aside: BTreeMap::new(),
            wandering: VecDeque::new(),
            to_gateways: BTreeMap::new(),
            to_peers: BTreeMap::new(),
            outputs: Vec::new(),
            stats: ShardStats::default(),
            settings,
        }
    }

    pub fn handle(&mut self, now: Duration, input: Input) {
        if self.status != Status::Running {
            return;
        }
        self.now = now;
        match input {
            Input::Gateway(gateway, message) => self.handle_gateway(gateway, message),
            Input::GatewayLost(gateway) => self.handle_gateway_lost(gateway),
            Input::Peer(peer, message) => self.handle_peer(peer, message),
            Input::Stream(peer, is_up) => self.handle_stream(peer, is_up),
            Input::Bus(event) => self.handle_bus(event),
            Input::BusFault(fault) => self.cluster.monitor.nats = fault,
            Input::PayloadLimit(limit) => self.publisher.payload_limit = limit,
            Input::Receipt(Some(receipt)) => self.handle_receipt(receipt),
            Input::Receipt(None) => self.status = Status::Fenced,
            Input::Pulse(pulse) => self.handle_pulse(pulse),
            Input::Poke => self.beat_soon(),
            Input::Hold(time) => self.hold(time),
            Input::Stop => self.stop(),
        }
    }

    fn handle_peer(&mut self, peer: ShardId, message: PeerMessage) {
        match message.message {
            Some(peer_message::Message::Offer(offer)) => self.handle_offer(peer, offer),
            Some(peer_message::Message::Answer(answer)) => self.handle_answer(peer, answer),
            Some(peer_message::Message::Effect(effect)) => self.route(effect),
            Some(peer_message::Message::Poke(_)) => self.beat_soon(),
            None => {}
        }
    }

    fn handle_bus(&mut self, event: BusEvent) {
        match event {
            BusEvent::Message(Subject::Subregion(_), message) => {
                self.scene.replica.handle_message(self.now, message);
            }
            BusEvent::Message(Subject::Ask(region), message) => {
                let ask = Ask::decode(message).unwrap_or_default();
                let within = |ids: Vec<u32>| {
                    ids.into_iter().map(SubregionId).filter(move |id| id.region() == region)
                };
                if self.scene.owned(region).is_some() {
                    within(ask.snapshots).for_each(|at| self.publisher.snapshot(at));
                    within(ask.beats).for_each(|at| self.publisher.beat(at));
                    within(ask.wake).for_each(|at| self.keep_awake(at));
                }
            }
            BusEvent::Message(Subject::Everyone, _) => {}
            BusEvent::Message(Subject::Probe, _) => {
                event.prober().into_iter().for_each(|it| self.handle_probe(it))
            }
            BusEvent::Connected => {
                self.scene.replica.handle_reconnect(self.now);
                self.heartbeat.probe_soon();
            }
        }
    }

    /// Runs all that is due, and returns what is to be done.
    pub fn tick(&mut self, now: Duration) -> Vec<Output> {
        if self.status != Status::Running {
            return Vec::new();
        }
        self.now = now;
        self.retry_effects();
        self.run_due();
        self.expire_items();
        self.attend();
        self.probe_if_due();
        self.beat_if_due();
        self.end_rest();
        self.commit_if_idle();
        self.finish_stopping();

        self.scene.replica.handle_timeout(now);
        self.scene.replica.take_deltas();
        self.outputs
            .extend(std::iter::from_fn(|| self.scene.replica.poll_request()).map(Output::Bus));
        self.publisher.flush(&self.scene, &mut self.outputs);
        self.send_owed();
        let gateways = std::mem::take(&mut self.to_gateways).into_iter();
        self.outputs.extend(gateways.map(|(id, messages)| Output::Gateway(id, messages)));
        let peers = std::mem::take(&mut self.to_peers).into_iter();
        self.outputs.extend(peers.map(|(id, messages)| Output::Peer(id, messages)));
        std::mem::take(&mut self.outputs)
    }

    /// When to tick next, if no input comes first. It can be in the past.
    pub fn next_timeout(&self) -> Option<Duration> {
        let times = [
            self.schedule.next_due(self.now),
            self.wandering.front().map(|(at, _)| *at),
            self.attention.next_due(),
            self.expiries.first().map(|(at, _)| at),
            self.heartbeat.next_due(),
            self.heartbeat.next_probe(),
            self.commits.next_due(),
            self.moves.next_due(),
            self.scene.replica.next_timeout(),
        ];
        times.into_iter().flatten().min().filter(|_| self.status == Status::Running)
    }

    pub fn id(&self) -> ShardId {
        self.id
    }

    pub fn status(&self) -> Status {
        self.status
    }

    /// Whether it can do its job, by all the reports in the last directory.
    pub fn standing(&self) -> &Standing {
        self.cluster.standing(self.id)
    }

    /// The regions that it serves, with their epochs.
    pub fn regions(&self) -> impl Iterator<Item = (RegionId, Epoch)> + '_ {
        self.scene.block().filter_map(|region| {
            let owned = self.scene.owned(region).filter(|owned| owned.phase != Phase::Giving)?;
            Some((region, owned.epoch))
        })
    }

    /// Every entity and item that it has in the world.
    pub fn inspect(&self) -> impl Iterator<Item = Inspected> + '_ {
        let entities = self.scene.entities.values().filter(|entity| entity.is_present());
        let entities = entities.map(|entity| (&entity.record, entity.handoffs));
        let all = entities.chain(self.scene.ground.values().map(|record| (record, 0)));
        all.map(|(record, handoffs)| Inspected { record: Some(record.into()), handoffs })
    }

    /// The characters, creatures and fixtures in the world, but for those frozen to go elsewhere.
    pub fn live(&self) -> impl Iterator<Item = &Record> {
        let live = self.scene.entities.values().filter(|entity| {
            entity.is_present()
                && matches!(entity.doing, Doing::Nothing | Doing::Committing)
                && self.scene.phase(entity.region()) != Some(Phase::Giving)
        });
        live.map(|entity| &entity.record)
    }

    /// An entity's private state, as JSON.
    pub fn private_state(&self, id: EntityId) -> Option<&[u8]> {
        self.scene.entities.get(&id).map(|entity| &entity.private[..])
    }

    /// Takes time in proportion to the entities.
    pub fn stats(&self) -> ShardStats {
        let entities = || self.scene.entities.values();
        let frozen = entities().filter(|entity| entity.doing != Doing::Nothing).count();
        ShardStats {
            regions: self.scene.block().count(),
            players: entities().filter(|entity| entity.player.is_some()).count(),
            entities: self.scene.entities.len(),
            ground_items: self.scene.ground.len(),
            records: self.scene.records.len(),
            awake_subregions: self.attention.awake.len(),
            pending: frozen
                + self.commits.pending()
                + self.players.pending()
                + self.wandering.len(),
            replica: self.scene.replica.stats(),
            panics: self.guard.panics,
            ..self.stats
        }
    }

    fn tell_peer(&mut self, peer: ShardId, message: peer_message::Message) {
        self.to_peers.entry(peer).or_default().push(PeerMessage { message: Some(message) });
    }
}
