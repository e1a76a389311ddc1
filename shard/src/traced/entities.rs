//! The spans of what single entities do: commands, handoffs and transactions.

use std::{
    mem,
    sync::Arc,
    time::{Duration, Instant},
};

use pampa_proto::shard::{Trace, to_gateway::Message};
use pampa_store::{Operation, Verdict};
use pampa_telemetry::{Context, Span, SpanKind, key};
use pampa_world::{EntityId, Pace, Rate, Row, ShardId, SubregionId};
use rustc_hash::FxHashMap;

use super::results::Results;
use crate::{
    context::Context as Shard,
    journal::{Entry, OfferEnd},
};

const PLAY: &str = "pampa.shard.Shard/Play";
const PEER: &str = "pampa.shard.Shard/Peer";
/// Stands for an attach or a leave where a command's number would be.
const SESSION: u32 = 0;
/// Handoffs are traced for being rare. Beyond this their spans would cost more than they do, so
/// they are sampled like other steps.
const RARE_HANDOFFS: Rate = Rate { period: Duration::from_millis(10), burst: 1000 };
const SPAN_LIMIT: Duration = Duration::from_secs(30);

#[derive(Debug, Default)]
pub(super) struct EntitySpans {
    open: FxHashMap<EntityId, Spans>,
    handoffs: Pace,
}

/// One entity's open spans.
#[derive(Debug, Default)]
struct Spans {
    id: EntityId,
    last_begun: Duration,
    /// A character's name, and where the entity is or was last.
    name: Option<Arc<str>>,
    subregion: Option<SubregionId>,
    /// What the gateway waits for, by command number.
    calls: Vec<(u32, Span)>,
    handoff: Span,
    arrival: Span,
    transaction: Span,
    /// A trace that began at a shard, of which the gateway is yet to hear.
    origin: Option<Trace>,
}

impl EntitySpans {
    pub fn handle_gateway_trace(&mut self, cx: &Shard, trace: &Trace) {
        let spans = self.begin(cx, EntityId(trace.entity));
        if spans.call(trace.command).is_none() {
            spans
                .calls
                .push((trace.command, apply(Context::parse(&trace.traceparent), trace.command)));
        }
    }

    pub fn handle_peer_trace(&mut self, cx: &Shard, from: ShardId, trace: Trace) {
        let spans = self.begin(cx, EntityId(trace.entity));
        let span = Span::under(Context::parse(&trace.traceparent), "arrive");
        spans.arrival = span.rpc(SpanKind::Server, PEER).with_number(key::PEER, from.0);
        let origin = Trace { traceparent: trace.origin, origin: String::new(), ..trace };
        spans.origin = Some(origin).filter(|origin| !origin.traceparent.is_empty());
    }

    pub fn read(&mut self, cx: &Shard, entry: &Entry, results: &mut Results) {
        match *entry {
            Entry::Offered { id, to, command } => self.begin_handoff(cx, id, to, command, results),
            Entry::TransactionBegun { id, command, changes } => {
                let (span, _) = self.caused(cx, id, command, "transaction", results);
                self.begin(cx, id).transaction = span.with_number("pampa.changes", changes);
            }
            Entry::HookFailed { id, hook, command, ref error } => {
                let (mut span, _) = self.caused(cx, id, command, "hook", results);
                span.set("pampa.hook", hook.name());
                span.set("exception.message", Arc::<str>::from(error.as_str()));
                self.begin(cx, id).describe(cx, span).fail("failed");
            }
            _ if self.open.is_empty() => {}
            _ => {
                if let Some(spans) = entry.entity().and_then(|id| self.open.get_mut(&id)) {
                    spans.read(cx, entry, results);
                }
            }
        }
    }

    fn begin_handoff(
        &mut self,
        cx: &Shard,
        id: EntityId,
        to: ShardId,
        command: Option<u32>,
        results: &mut Results,
    ) {
        let is_sampled = self.open.get(&id).is_some_and(|spans| !spans.calls.is_empty());
        if !is_sampled && !self.handoffs.try_take(RARE_HANDOFFS, cx.now(), 1) {
            return;
        }
        let (span, origin) = self.caused(cx, id, command, "handoff", results);
        if let Some(context) = span.context() {
            let Trace { traceparent: origin, command, .. } = origin.unwrap_or_default();
            let trace = Trace {
                traceparent: context.to_string(),
                entity: id.0,
                command,
                origin,
                regions: Vec::new(),
            };
            results.to_peers.entry(to).or_default().push(trace);
        }
        self.begin(cx, id).handoff = span.rpc(SpanKind::Client, PEER).with_number(key::PEER, to.0);
    }

    /// Begins the span of something rare, in the trace of the command that led to it, if one did.
    ///
    /// If that was not sampled, its trace begins here, and the gateway is told to add its part.
    fn caused(
        &mut self,
        cx: &Shard,
        id: EntityId,
        command: Option<u32>,
        name: &'static str,
        results: &mut Results,
    ) -> (Span, Option<Trace>) {
        let Some((command, player)) = command.zip(cx.state.get(id).and_then(|it| it.player()))
        else {
            return (Span::root(name), None);
        };
        let spans = self.begin(cx, id);
        if let Some(call) = spans.call(command) {
            return (Span::under(Some(call), name), None);
        }
        let context = Context::random();
        let call =
            apply(Some(context), command).since(Instant::now() - (cx.now() - player.heard_at));
        let span = call.child(name);
        spans.calls.push((command, call));
        let origin =
            Trace { traceparent: context.to_string(), entity: id.0, command, ..Trace::default() };
        results.to_gateways.entry(player.gateway).or_default().push(origin.clone());
        (span, Some(origin))
    }

    /// The span that waits for an operation, if that is traced.
    pub fn waiter(&self, operation: &Operation) -> Option<Context> {
        match operation {
            Operation::Transact { row, .. } => self.open.get(&row.id)?.transaction.context(),
            Operation::Take(row) => self.open.get(&row.id)?.innermost(),
            Operation::Enter { entity: id, .. } | Operation::Leave { row: Row { id, .. }, .. } => {
                self.open.get(id)?.call(SESSION)
            }
            _ => None,
        }
    }

    /// Forgets the entities with no open span, and ends the spans that have waited in vain.
    pub fn expire(&mut self, cx: &Shard) {
        let is_over =
            |it: &Spans| it.innermost().is_none() || cx.now() > it.last_begun + SPAN_LIMIT;
        for (_, mut spans) in self.open.extract_if(|_, spans| is_over(spans)) {
            let others =
                [&mut spans.handoff, &mut spans.arrival, &mut spans.transaction].map(mem::take);
            for span in mem::take(&mut spans.calls).into_iter().map(|(_, span)| span).chain(others)
            {
                spans.describe(cx, span).fail("timeout");
            }
        }
    }

    fn begin(&mut self, cx: &Shard, id: EntityId) -> &mut Spans {
        let spans = self.open.entry(id).or_default();
        (spans.id, spans.last_begun) = (id, cx.now());
        spans.look(cx);
        spans
    }
}

impl Spans {
    fn read(&mut self, cx: &Shard, entry: &Entry, results: &mut Results) {
        self.look(cx);
        let mut cause =
            |at, span: Option<Context>| results.causes.extend(span.map(|span| (at, span)));
        match *entry {
            Entry::Entered { at, .. }
            | Entry::Moved { at, .. }
            | Entry::Changed { at, .. }
            | Entry::Left { at, .. }
            | Entry::Emitted { at, .. } => {
                cause(at, self.innermost());
            }
            Entry::ChangedSubregion { from, to, .. } => {
                [from, to].into_iter().for_each(|at| cause(at, self.innermost()))
            }
            Entry::Answered { number, is_refused, .. } => {
                self.subregion.into_iter().for_each(|at| cause(at, self.call(number)));
                self.end_calls(cx, if is_refused { "refused" } else { "done" }, |it| {
                    it != SESSION && it <= number
                });
            }
            Entry::Attached(id) => {
                self.end_calls(cx, "attached", |it| it == SESSION);
                let answered =
                    cx.state.get(id).and_then(|it| it.player()).map_or(0, |it| it.answered);
                self.end_calls(cx, "done", |it| it <= answered);
            }
            Entry::Told(_, ref message) => match **message {
                Message::Elsewhere(_) => self.end_calls(cx, "elsewhere", |_| true),
                Message::Displaced(_) => self.end_calls(cx, "displaced", |_| true),
                Message::Left(_) => self.end_calls(cx, "left", |_| true),
                _ => {}
            },
            Entry::TransactionEnded { verdict, .. } => {
                // What it has dropped or picked up is in the entity's own subregion, as a rule.
                self.subregion.into_iter().for_each(|at| cause(at, self.transaction.context()));
                let span = mem::take(&mut self.transaction);
                drop(self.describe(cx, span.with(key::OUTCOME, verdict_word(verdict))));
            }
            Entry::OfferUnanswered(_) => self.handoff.fail("unanswered"),
            Entry::OfferEnded(_, ref end) => {
                let span = mem::take(&mut self.handoff);
                drop(self.describe(cx, with_end(span, end)));
            }
            Entry::ArrivalEnded(id, ref end) => {
                let span = mem::take(&mut self.arrival);
                drop(self.describe(cx, with_end(span, end)));
                // This shard's greeting can reach the gateway before anything that the source has sent.
                if let Some((origin, to)) =
                    self.origin.take().zip(cx.state.get(id).and_then(|it| it.session()))
                {
                    results.to_gateways.entry(to.gateway).or_default().push(origin);
                }
            }
            _ => {}
        }
    }

    fn end_calls(&mut self, cx: &Shard, outcome: &'static str, is_ended: impl Fn(u32) -> bool) {
        for (_, span) in self.calls.extract_if(.., |(it, _)| is_ended(*it)).collect::<Vec<_>>() {
            drop(self.describe(cx, span.with(key::OUTCOME, outcome)));
        }
    }

    fn call(&self, number: u32) -> Option<Context> {
        self.calls.iter().find(|(it, _)| *it == number)?.1.context()
    }

    /// The span that the entity's changes are part of just now.
    fn innermost(&self) -> Option<Context> {
        let calls = self.calls.iter().map(|(_, span)| span);
        [&self.arrival, &self.handoff, &self.transaction]
            .into_iter()
            .chain(calls)
            .find_map(Span::context)
    }

    fn look(&mut self, cx: &Shard) {
        if let Some(entity) = cx.state.get(self.id) {
            self.name = entity.player().map(|_| entity.info.name.clone());
            self.subregion = Some(entity.subregion);
        }
    }

    fn describe(&self, cx: &Shard, span: Span) -> Span {
        let mut span = span.with_number(key::SHARD, cx.me.0).with_number(key::ENTITY, self.id.0);
        self.name.iter().for_each(|name| span.set(key::CHARACTER, name.clone()));
        let Some(at) = self.subregion else { return span };
        let span = span.with_number(key::SUBREGION, at.0).with_number(key::REGION, at.region().0);
        span.with_number(key::EPOCH, cx.cluster.epoch(at.region()).0)
    }
}

fn apply(parent: Option<Context>, number: u32) -> Span {
    let span = Span::under(parent, "apply").rpc(SpanKind::Server, PLAY);
    if number == SESSION { span } else { span.with_number(key::COMMAND, number) }
}

fn with_end(mut span: Span, end: &OfferEnd) -> Span {
    match end {
        OfferEnd::Accepted => span.set(key::OUTCOME, "accepted"),
        OfferEnd::Refused(_) => span.set(key::OUTCOME, "refused"),
        OfferEnd::Retry | OfferEnd::Beyond(_) => span.set(key::OUTCOME, "retry"),
        OfferEnd::Reclaimed => span.fail("reclaimed"),
    }
    span
}

fn verdict_word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Done | Verdict::Found(_) => "done",
        Verdict::Stale => "stale",
        Verdict::Conflict => "conflict",
        Verdict::Handled => "handled",
        Verdict::Failed => "failed",
        Verdict::Full => "full",
        Verdict::Outdated => "record_changed",
    }
}
