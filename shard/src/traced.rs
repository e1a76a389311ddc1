//! Traces a shard by watching what goes in and what comes out.
//!
//! The state machine knows nothing of this, so nothing that it decides can depend on a trace.

mod moves;
mod readings;
mod stories;

use std::{
    collections::BTreeMap,
    ops::Deref,
    time::{Duration, Instant},
};

use pampa_feed::{BusEvent, BusRequest, FeedObserver, Subject};
use pampa_proto::{feed::Ask, shard::Trace};
use pampa_store::Commit;
use pampa_telemetry::{Context, Span, is_tracing, key};
use pampa_world::{GatewayId, ShardId, SubregionId};
use prost::Message;

use self::{moves::Moves, stories::Stories};
use crate::{Input, Output, Shard};

/// A [`Shard`] that makes spans.
///
/// Give it a batch's traces before the batch's messages. After a [`tick`](Self::tick), ask it for
/// the traces or span that go with each output, and then call [`end_tick`](Self::end_tick).
#[derive(Debug)]
pub struct ObservedShard {
    shard: Shard,
    stories: Stories,
    moves: Moves,
    feed: FeedObserver,
    news: News,
}

/// What has come of traced work in this tick.
#[derive(Debug, Default)]
struct News {
    /// The spans that may have caused a subregion's batch.
    causes: Vec<(SubregionId, Context)>,
    /// The spans that wait for the commit in each lane.
    committing: [Vec<Context>; 2],
    to_gateways: BTreeMap<GatewayId, Vec<Trace>>,
    to_peers: BTreeMap<ShardId, Vec<Trace>>,
}

impl Deref for ObservedShard {
    type Target = Shard;

    fn deref(&self) -> &Shard {
        &self.shard
    }
}

impl ObservedShard {
    pub fn new(shard: Shard) -> Self {
        let (stories, moves, feed, news) = Default::default();
        Self { shard, stories, moves, feed, news }
    }

    pub fn handle_gateway_traces(&mut self, traces: Vec<Trace>) {
        traces.iter().filter(|_| is_tracing()).for_each(|it| self.stories.called(&self.shard, it));
    }

    pub fn handle_peer_traces(&mut self, from: ShardId, traces: Vec<Trace>) {
        for trace in traces.iter().filter(|_| is_tracing()) {
            match trace.entity {
                0 => self.moves.promised(trace),
                _ => self.stories.offered(from, trace),
            }
        }
    }

    #[inline]
    pub fn handle(&mut self, now: Duration, input: Input) {
        if is_tracing() {
            self.stories.handle(now, &input);
            self.moves.handle(&input);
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
                self.news.causes.extend(wanted.into_iter().map(|at| (SubregionId(at), context)));
            }
            _ => {}
        }
        self.shard.handle(now, Input::Bus(event));
        if let Some(at) = subregion {
            self.feed.received(at, &span, self.shard.replica());
        }
    }

    pub fn tick(&mut self, now: Duration) -> Vec<Output> {
        let mut outputs = self.shard.tick(now);
        if is_tracing() {
            self.stories.follow(now, &self.shard, &outputs, &mut self.news);
            self.moves.follow(&self.shard, &outputs, &mut self.news);
            self.news.find_carriers(&mut outputs);
        }
        outputs
    }

    pub fn traces_for_gateway(&mut self, gateway: GatewayId) -> Vec<Trace> {
        self.news.to_gateways.remove(&gateway).unwrap_or_default()
    }

    pub fn traces_for_peer(&mut self, peer: ShardId) -> Vec<Trace> {
        self.news.to_peers.remove(&peer).unwrap_or_default()
    }

    #[inline]
    pub fn request_span(&mut self, request: &BusRequest) -> Span {
        let BusRequest::Publish(subject @ Subject::Subregion(at), _) = request else {
            return self.feed.request(request);
        };
        if !self.news.causes.iter().any(|(place, _)| place == at) {
            return Span::default();
        }
        let causes = self.news.causes.iter().filter(|(place, _)| place == at);
        let span = subject.span(pampa_feed::Operation::Publish, causes.map(|&(_, cause)| cause));
        span.with_number(key::EPOCH, self.shard.epoch(at.region()).0)
    }

    /// To be held until the database has answered.
    pub fn commit_span(&mut self, commit: &Commit, system: &'static str) -> Span {
        let mut span = Span::batch(self.news.committing[commit.lane as usize].drain(..), "COMMIT");
        if commit.operations.len() > 1 {
            span = span.with_number("db.operation.batch.size", commit.operations.len());
        }
        span.database(system, "COMMIT").with_number(key::SHARD, self.shard.id().0)
    }

    #[inline]
    pub fn end_tick(&mut self, began: Instant) {
        if !self.news.causes.is_empty() {
            let tick = Span::batch(self.news.causes.drain(..).map(|(_, cause)| cause), "tick");
            drop(tick.since(began).with_number(key::SHARD, self.shard.id().0));
        }
    }

    /// Since when another shard's heartbeat has been seen to stand still, while tracing is on.
    pub fn silent_since(&self, shard: ShardId) -> Option<Instant> {
        self.moves.silent_since(shard)
    }
}

impl News {
    /// Adds an empty batch for traces that have no message to go with.
    fn find_carriers(&self, outputs: &mut Vec<Output>) {
        for &to in self.to_gateways.keys() {
            if !outputs.iter().any(|it| matches!(it, Output::Gateway(id, _) if *id == to)) {
                outputs.push(Output::Gateway(to, Vec::new()));
            }
        }
        for &to in self.to_peers.keys() {
            if !outputs.iter().any(|it| matches!(it, Output::Peer(id, _) if *id == to)) {
                outputs.push(Output::Peer(to, Vec::new()));
            }
        }
    }
}

fn commits(outputs: &[Output]) -> impl Iterator<Item = &Commit> {
    outputs.iter().filter_map(|output| match output {
        Output::Commit(commit) => Some(commit),
        _ => None,
    })
}
