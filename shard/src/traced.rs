//! The tracer. It reads a shard's journal from outside, so nothing that the shard decides can depend on a trace.

mod entities;

mod regions;
mod results;

use std::{
    ops::Deref,
    time::{Duration, Instant},
};

use pampa_feed::{BusEvent, BusRequest, FeedTracer, Subject};
use pampa_proto::{feed::Ask, shard::Trace};
use pampa_store::Commit;
use pampa_telemetry::{Span, StatsRecorder, is_tracing, key, metrics};
use pampa_world::{GatewayId, ShardId, SubregionId};
use prost::Message;

use self::{entities::EntitySpans, regions::RegionSpans, results::Results};
use crate::{
    io::{Input, Output, Status},
    shard::Shard,
};

/// A [`Shard`] that makes spans.
///
/// Give it a batch's traces before the batch's messages. After a [`tick`](Self::tick), ask it for
/// the traces or span that go with each output, and then call [`end_tick`](Self::end_tick).
#[derive(Debug)]
pub struct TracedShard {
    shard: Shard,
    entities: EntitySpans,
    regions: RegionSpans,
    feed: FeedTracer,
    results: Results,
}

impl Deref for TracedShard {
    type Target = Shard;

    fn deref(&self) -> &Shard {
        &self.shard
    }
}

impl TracedShard {
    pub fn new(shard: Shard) -> Self {
        let (entities, regions, feed, results) = Default::default();
        Self { shard, entities, regions, feed, results }
    }

    pub fn handle_gateway_traces(&mut self, traces: Vec<Trace>) {
        for trace in traces.iter().filter(|_| is_tracing()) {
            self.entities.handle_gateway_trace(self.shard.context(), trace);
        }
    }

    pub fn handle_peer_traces(&mut self, from: ShardId, traces: Vec<Trace>) {
        for trace in traces.into_iter().filter(|_| is_tracing()) {
            match trace.entity {
                0 => self.regions.handle_trace(&trace),
                _ => self.entities.handle_peer_trace(self.shard.context(), from, trace),
            }
        }
    }

    #[inline]
    pub fn handle(&mut self, now: Duration, input: Input) {
        match &input {
            Input::HeartbeatReply(Some(reply)) if is_tracing() => {
                self.regions.handle_directory(&reply.directory)
            }
            Input::Receipt(None) => std::mem::take(&mut self.regions.open).fail("fenced"),
            // A region move is the only commit in flight.
            Input::Receipt(Some(_)) => self.regions.open = Span::default(),
            _ => {}
        }
        self.shard.handle(now, input);
    }

    /// `span` is the one that the bus gave with the event.
    pub fn handle_bus(&mut self, now: Duration, event: BusEvent, span: Span) {
        let mut subregion = None;
        match (&event, span.context()) {
            (BusEvent::Message(Subject::Subregion(at), _), _) => subregion = Some(*at),
            (BusEvent::Message(Subject::Ask(_), ask), Some(context)) => {
                let wanted = Ask::decode(ask.clone()).unwrap_or_default().snapshots;
                self.results.causes.extend(wanted.into_iter().map(|at| (SubregionId(at), context)));
            }
            _ => {}
        }
        self.shard.handle(now, Input::Bus(event));
        if let Some(at) = subregion {
            self.feed.received(at, &span, self.shard.context().state.replica());
        }
    }

    pub fn tick(&mut self, now: Duration) -> Vec<Output> {
        let was_running = self.status() == Status::Running;
        let mut outputs = self.shard.tick(now);
        if is_tracing() && was_running {
            for entry in self.shard.journal() {
                self.entities.read(self.shard.context(), entry, &mut self.results);
                self.regions.read(self.shard.context(), entry, &mut self.results);
            }
            self.results.add_carriers(&mut outputs);
        }
        outputs
    }

    pub fn traces_for_gateway(&mut self, gateway: GatewayId) -> Vec<Trace> {
        self.results.to_gateways.remove(&gateway).unwrap_or_default()
    }

    pub fn traces_for_peer(&mut self, peer: ShardId) -> Vec<Trace> {
        self.results.to_peers.remove(&peer).unwrap_or_default()
    }

    #[inline]
    pub fn request_span(&mut self, request: &BusRequest) -> Span {
        let BusRequest::Publish(subject @ Subject::Subregion(at), _) = request else {
            return self.feed.request(request);
        };
        let mut causes =
            self.results.causes.iter().filter(|it| it.0 == *at).map(|it| it.1).peekable();
        if causes.peek().is_none() {
            return Span::default();
        }
        let span = subject.span(pampa_feed::Operation::Publish, causes);
        span.with_number(key::EPOCH, self.shard.context().cluster.epoch(at.region()).0)
    }

    /// To be held until the database has answered.
    pub fn commit_span(&mut self, commit: &Commit, system: &'static str) -> Span {
        let waiters = commit.operations.iter().filter_map(|it| self.entities.waiter(it));
        let mut span = Span::batch(waiters.chain(self.regions.open.context()), "COMMIT");
        if commit.operations.len() > 1 {
            span = span.with_number("db.operation.batch.size", commit.operations.len());
        }
        span.database(system, "COMMIT").with_number(key::SHARD, self.id().0)
    }

    #[inline]
    pub fn end_tick(&mut self, began: Instant) {
        if !self.results.causes.is_empty() {
            let tick = Span::batch(self.results.causes.drain(..).map(|(_, cause)| cause), "tick");
            drop(tick.since(began).with_number(key::SHARD, self.id().0));
        }
    }

    /// Reports its counts, and ends the spans that have waited in vain. Call it each second.
    pub fn report(&mut self, readings: &mut StatsRecorder) {
        let stats = self.stats();
        self.entities.expire(self.shard.context());
        self.feed.report("shard", stats.replica, readings);
        readings.set(&metrics::SHARD_PLAYERS, &[], stats.players);
        readings.set(&metrics::ENTITIES, &[], stats.entities);
        readings.set(&metrics::GROUND_ITEMS, &[], stats.ground_items);
        readings.set(&metrics::REGIONS, &[], stats.regions);
        readings.set(&metrics::AWAKE, &[], stats.awake_subregions);
        readings.set(&metrics::SHARD_COMMANDS, &[], stats.commands);
        readings.set(&metrics::HANDOFFS, &["in"], stats.handoffs_in);
        readings.set(&metrics::HANDOFFS, &["out"], stats.handoffs_out);
        readings.set(&metrics::HANDOFFS, &["in_doubt"], stats.handoffs_in_doubt);
        readings.set(&metrics::REGION_MOVES, &["given"], stats.regions_given);
        readings.set(&metrics::REGION_MOVES, &["loaded"], stats.regions_loaded);
        readings.set(&metrics::TRANSACTIONS, &[], stats.transactions);
        readings.set(&metrics::PANICS, &[], stats.panics);
        readings.set(&metrics::INSTANCES, &[], stats.instances);
        readings.set(&metrics::LETTERS, &[], stats.letters_handled);
        readings.set(&metrics::UNDONE, &[], stats.undone);
        readings.set(&metrics::QUEUE_DEPTH, &["shard", "pending"], stats.pending);
        metrics::FAILOVERS.record(&[], 0.0);
    }
}
