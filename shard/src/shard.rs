//! The shard's state machine. It routes inputs to the protocols, and the journal to its readers.

use std::{sync::Arc, time::Duration};

use pampa_feed::{BusEvent, Subject};
use pampa_proto::{
    feed::Ask,
    shard::{Inspected, peer_message::Message},
};
use pampa_rules::host::Rules;
use pampa_store::{HeartbeatReply, Lane, Receipt, Standing, Verdict};
use pampa_world::{EntityId, EntityInfo, Epoch, RegionId, ShardId, SubregionId, World};
use prost::Message as _;

use crate::{
    context::{Context, Waiter},
    entity::Doing,
    io::{Input, Output, Status},
    journal::Entry,
    play::{hooks, presence},
    protocols::{
        effects::Effects, handoffs::Handoffs, heartbeats::Heartbeats, instances::Instances,
        items::Items, region_moves::RegionMoves, releases::Releases, sessions::Sessions,
    },
    readers::{Readers, stats::ShardStats},
    runner::Runner,
    settings::Settings,
    state::Phase,
};

/// A shard, from joining the cluster until it is stopped or taken for dead.
///
/// It opens no socket and reads no clock. The caller gives it any number of inputs by
/// [`handle`](Self::handle), then calls [`tick`](Self::tick) and carries out the outputs. It also
/// ticks at [`next_timeout`](Self::next_timeout). `now` never goes back. Once the
/// [`status`](Self::status) is not `Running`, the shard does nothing more.
///
/// The [crate's page](crate) has an example.
#[derive(Debug)]
pub struct Shard {
    cx: Context,
    status: Status,
    resume_time: Duration,
    id_limit: u32,
    sessions: Sessions,
    handoffs: Handoffs,
    moves: RegionMoves,
    effects: Effects,
    items: Items,
    instances: Instances,
    heartbeats: Heartbeats,
    releases: Releases,
    readers: Readers,
}

impl Shard {
    /// `id` comes from `Store::join_shard`.
    pub fn new(id: ShardId, world: Arc<World>, rules: Rules, settings: Settings) -> Self {
        let cx = Context::new(id, world, rules, &settings);
        Self {
            readers: Readers::new(&cx),
            cx,
            status: Status::Running,
            resume_time: settings.resume_time,
            id_limit: settings.id_limit,
            sessions: Sessions::default(),
            handoffs: Handoffs::default(),
            moves: RegionMoves::new(settings.block),
            effects: Effects::default(),
            items: Items::default(),
            instances: Instances::default(),
            heartbeats: Heartbeats::new(settings.failover_after),
            releases: Releases::new(settings.placements),
        }
    }

    pub fn handle(&mut self, now: Duration, input: Input) {
        if self.status != Status::Running {
            return;
        }
        let cx = &mut self.cx;
        cx.time.advance(now);
        match input {
            Input::Gateway(gateway, message) => self.sessions.handle(cx, gateway, message),
            Input::GatewayLost(gateway) => Sessions::handle_gateway_lost(cx, gateway),
            Input::Peer(peer, message) => match message.message {
                Some(Message::Offer(offer)) => self.handoffs.handle_offer(cx, peer, offer),
                Some(Message::Answer(answer)) => self.handoffs.handle_answer(cx, peer, answer),
                Some(Message::Effect(effect)) => cx.outbox.effects.push_back(effect),
                Some(Message::Refresh(_)) => cx.cluster.refresh(),
                None => {}
            },
            Input::Stream(peer, is_up) => cx.cluster.handle_stream(now, peer, is_up),
            Input::Bus(event) => self.handle_bus(now, event),
            Input::BusFault(fault) => cx.cluster.monitor.nats = fault,
            Input::PayloadLimit(limit) => self.readers.publisher.payload_limit = limit,
            Input::Receipt(Some(receipt)) => self.handle_receipt(receipt),
            Input::Receipt(None) => self.status = Status::Fenced,
            Input::HeartbeatReply(Some(reply)) => self.handle_heartbeat_reply(reply),
            Input::HeartbeatReply(None) => self.heartbeats.handle_outage(cx),
            Input::Release(edition) => {
                self.releases.handle_edition(cx, *edition);
                self.readers.interest.wake_all(cx);
            }
            Input::ReleaseRefused(number, cause) => self.releases.refused = Some((number, cause)),
            Input::Refresh => cx.cluster.refresh(),
            Input::Hold(time) => cx.scheduler.hold(&cx.state, now, time),
            Input::Stop => self.moves.handle_stop(cx),
        }
        self.effects.send(&mut self.cx);
    }

    fn handle_bus(&mut self, now: Duration, event: BusEvent) {
        let (cx, readers) = (&mut self.cx, &mut self.readers);
        match event {
            BusEvent::Message(Subject::Subregion(_), batch) => {
                cx.state.replica_mut().handle_message(now, batch)
            }
            BusEvent::Message(Subject::Ask(region), ask) if cx.state.regions().owns(region) => {
                let ask = Ask::decode(ask).unwrap_or_default();
                let within = |ids: Vec<u64>| {
                    let ids = ids.into_iter().map(SubregionId);
                    ids.filter(|&it| it.region() == region && cx.state.regions().has_subregion(it))
                };
                within(ask.snapshots).for_each(|at| readers.publisher.send_snapshot(at));
                within(ask.keepalives).for_each(|at| readers.publisher.send_keepalive(at));
                within(ask.wake).for_each(|at| readers.interest.keep_awake(now, at));
            }
            BusEvent::Message(Subject::Online, roster)
                if let Some(announcer) = &mut readers.announcer =>
            {
                announcer.handle_message(cx, roster)
            }
            BusEvent::Message(..) => {
                event.prober().into_iter().for_each(|it| cx.cluster.handle_probe(now, it))
            }
            BusEvent::Connected => {
                cx.state.replica_mut().handle_reconnect(now);
                self.heartbeats.handle_reconnect();
                readers.announcer.iter_mut().for_each(|it| it.handle_reconnect());
            }
        }
    }

    fn handle_receipt(&mut self, mut receipt: Receipt) {
        let cx = &mut self.cx;
        let waiters = cx.commits.handle_receipt(&mut receipt);
        receipt.records.drain(..).for_each(|record| cx.state.set_record(record));
        let receipt = &receipt;
        for (waiter, &verdict) in waiters.into_iter().zip(&receipt.verdicts) {
            match waiter {
                Waiter::Nobody => {}
                Waiter::Load => self.moves.handle_loaded(cx, receipt),
                Waiter::Give => self.moves.handle_given(cx),
                Waiter::Login(id) => self.sessions.handle_login(cx, id, verdict, receipt),
                Waiter::Logout(id) => Sessions::handle_logout(cx, id),
                Waiter::Arrival(number) => {
                    self.handoffs.handle_arrival(cx, number, verdict, receipt)
                }
                Waiter::Reclaim(attempt) => self.handoffs.handle_reclaim(cx, attempt, verdict),
                Waiter::Transaction(id, job, outcome) => {
                    hooks::handle_verdict(cx, (id, job, *outcome), verdict, receipt)
                }
                Waiter::Search(effect) => Effects::handle_search(cx, effect, verdict, receipt),
                Waiter::Fetch { id, job, holder } => {
                    hooks::handle_fetched(cx, id, job, holder, receipt)
                }
                Waiter::Admit(stored) if verdict == Verdict::Done => {
                    presence::admit_stored(cx, &stored, receipt)
                }
                Waiter::Admit(_) => {}
                Waiter::Close(plane, members) => {
                    self.instances.handle_closed(cx, plane, &members, verdict)
                }
            }
        }
        self.instances.handle_receipt(cx, receipt);
        self.items.handle_receipt(cx, receipt);
        receipt.notices.iter().for_each(|&notice| cx.commits.reread(notice));
        receipt.notified.iter().for_each(|&shard| cx.outbox.refresh(shard));
    }

    fn handle_heartbeat_reply(&mut self, reply: HeartbeatReply) {
        if !reply.directory.shards.contains_key(&self.cx.me) {
            return self.status = Status::Fenced;
        }
        let news = self.heartbeats.handle_reply(&mut self.cx, reply);
        if news.members_changed {
            self.handoffs.handle_members_changed(&mut self.cx);
        }
        self.moves.handle_directory(&mut self.cx, news);
        self.releases.take_added(&mut self.cx);
    }

    /// Runs all that is due, and returns what is to be done.
    pub fn tick(&mut self, now: Duration) -> Vec<Output> {
        if self.status != Status::Running {
            return Vec::new();
        }
        let Self { cx, sessions, handoffs, effects, readers, resume_time, .. } = self;
        cx.time.advance(now);
        cx.state.follow_replica(now);
        self.items.handle_timeout(cx);
        effects.handle_timeout(cx);
        handoffs.handle_timeout(cx);
        let (interest, resume_time) = (&readers.interest, *resume_time);
        Runner { sessions, handoffs, effects, interest, resume_time }.run_due(cx);
        self.instances.handle_timeout(cx, handoffs);
        if cx.game.ids_used() >= self.id_limit && !self.moves.is_stopping() {
            self.moves.handle_stop(cx);
        }
        if !self.moves.poll(cx, handoffs) {
            for lane in [Lane::Travel, Lane::State] {
                let saves = || readers.saver.take_rows(&mut cx.state, cx.time);
                cx.commits
                    .poll(cx.time, lane, saves)
                    .into_iter()
                    .for_each(|it| cx.outbox.push(Output::Commit(it)));
            }
        }
        hooks::report_faults(cx, None);
        readers.read(cx);
        readers.journal.iter().for_each(|entry| self.instances.read(cx, entry));
        self.heartbeats.handle_timeout(
            cx,
            &mut readers.load,
            &self.releases,
            self.moves.is_stopping(),
        );
        if self.moves.poll_stopped(cx) {
            self.status = Status::Stopped;
        }
        cx.outbox.take()
    }

    /// When to tick next, if no input comes first. It can be in the past.
    pub fn next_timeout(&self) -> Option<Duration> {
        let cx = &self.cx;
        let times = [
            cx.scheduler.next_due(cx.now()),
            self.handoffs.next_due(),
            self.moves.next_due(),
            self.effects.next_due(),
            self.items.next_due(),
            self.instances.next_due(),
            self.heartbeats.next_due(cx),
            self.readers.next_due(cx),
        ];
        times.into_iter().flatten().min().filter(|_| self.status == Status::Running)
    }
}

/// What can be read of a shard.
impl Shard {
    pub fn id(&self) -> ShardId {
        self.cx.me
    }

    pub fn status(&self) -> Status {
        self.status
    }

    /// The number of the release that it runs.
    pub fn release(&self) -> u64 {
        self.cx.release
    }

    /// How many hooks have panicked or failed.
    pub fn panics(&self) -> u64 {
        self.cx.game.panics()
    }

    /// The error that the game last [failed](pampa_rules::Ctx::fail) a hook with.
    pub fn last_fault(&self) -> Option<&str> {
        self.cx.game.last_fault()
    }

    /// Whether it can do its job, by all the reports in the last directory.
    pub fn standing(&self) -> &Standing {
        self.cx.cluster.standing(self.cx.me)
    }

    /// The regions that it serves, with their epochs.
    pub fn regions(&self) -> impl Iterator<Item = (RegionId, Epoch)> + '_ {
        let state = &self.cx.state;
        let served = state
            .regions()
            .block()
            .filter(|&region| state.regions().phase(region) != Some(Phase::Giving));
        served.filter_map(|region| Some((region, state.regions().epoch(region)?)))
    }

    /// Every entity, item and live tile that it has in the world.
    pub fn inspect(&self) -> impl Iterator<Item = Inspected> + '_ {
        let entities = self.cx.state.entities().filter(|it| it.is_present);
        let entities = entities.map(|it| (&it.info, it.handoffs, it.sight.to_vec()));
        let all = entities.chain(self.cx.state.items().map(|it| (it, 0, Vec::new())));
        all.map(|(info, handoffs, sight)| Inspected { info: Some(info.into()), handoffs, sight })
    }

    /// The characters, creatures and fixtures in the world, but for those frozen to go elsewhere.
    pub fn live(&self) -> impl Iterator<Item = &EntityInfo> {
        let live = self.cx.state.entities().filter(|entity| {
            entity.is_present
                && matches!(entity.work.doing, Doing::Nothing | Doing::Committing)
                && self.cx.state.regions().phase(entity.region()) != Some(Phase::Giving)
        });
        live.map(|entity| &entity.info)
    }

    /// An entity's private state, as JSON.
    pub fn private_state(&self, id: EntityId) -> Option<&[u8]> {
        self.cx.state.get(id).map(|entity| &entity.private[..])
    }

    pub fn stats(&self) -> ShardStats {
        let waiting = self.sessions.pending() + self.effects.pending() + self.handoffs.pending();
        self.readers.stats.with_sizes(&self.cx, self.readers.interest.awake(), waiting)
    }

    /// How many entities wait for a commit or a handoff. It looks at them all, so it is for tests.
    pub fn frozen(&self) -> usize {
        self.cx.state.entities().filter(|it| it.work.doing != Doing::Nothing).count()
    }

    pub(crate) fn context(&self) -> &Context {
        &self.cx
    }

    /// That of the last tick.
    pub(crate) fn journal(&self) -> &[Entry] {
        &self.readers.journal
    }
}
