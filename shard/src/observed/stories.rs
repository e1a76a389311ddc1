//! The spans of what single entities do: commands, handoffs and transactions.

use std::{
    collections::VecDeque,
    mem,
    time::{Duration, Instant},
};

use pampa_proto::shard::{
    Answer, Carried, Offer, ToGateway, Trace, answer::Outcome, peer_message, to_gateway,
};
use pampa_store::{Operation, Row, Verdict};
use pampa_telemetry::{Context, Span, SpanKind, key};
use pampa_world::{EntityId, ShardId};
use prost::Message;
use rustc_hash::FxHashMap;

use super::{News, commits};
use crate::{Input, Output, Shard, shard::Glimpse};

const PLAY: &str = "pampa.shard.Shard/Play";
const PEER: &str = "pampa.shard.Shard/Peer";
/// Stands for an attach or a leave where a command's number would be.
const SESSION: u32 = 0;
/// How many messages back the arrival of an unsampled command can be found.
const ARRIVALS: usize = 1024;
/// Handoffs are traced for being rare: one each period, and a burst of a thousand. Beyond that their
/// spans would cost more than they do, so they are sampled like other steps.
const HANDOFF_PERIOD: Duration = Duration::from_millis(10);
const HANDOFF_BURST: u32 = 1000;
const SPAN_LIMIT: Duration = Duration::from_secs(30);

#[derive(Debug, Default)]
pub(super) struct Stories {
    open: FxHashMap<EntityId, Story>,
    /// The last messages from gateways: whom each was about, and when it came.
    arrivals: VecDeque<(u64, Duration)>,
    /// For each operation of the commit in flight in each lane, whom it is about.
    committing: [Vec<Option<EntityId>>; 2],
    /// What the database and other shards have said in this tick.
    verdicts: Vec<(EntityId, Verdict)>,
    answered: Vec<EntityId>,
    /// When the handoffs traced so far will have been paid for.
    handoffs_paid: Duration,
}

#[derive(Debug)]
struct Story {
    id: EntityId,
    last_begun: Instant,
    seen: Option<Glimpse>,
    /// What the gateway waits for, by command number.
    calls: Vec<(u32, Span)>,
    handoff: Span,
    arrival: Span,
    transaction: Span,
    /// A trace that began at a shard, of which the gateway is yet to hear.
    origin: Option<Trace>,
}

impl Stories {
    pub fn called(&mut self, shard: &Shard, trace: &Trace) {
        let story = self.begin(EntityId(trace.entity));
        story.look(shard);
        if story.call(trace.command).is_none() {
            story
                .calls
                .push((trace.command, apply(Context::parse(&trace.traceparent), trace.command)));
        }
    }

    pub fn offered(&mut self, from: ShardId, trace: &Trace) {
        let story = self.begin(EntityId(trace.entity));
        let span = Span::under(Context::parse(&trace.traceparent), "arrive");
        story.arrival = span.rpc(SpanKind::Server, PEER).with_number(key::PEER, from.0);
        let origin =
            Trace { traceparent: trace.origin.clone(), origin: String::new(), ..trace.clone() };
        story.origin = Some(origin).filter(|origin| !origin.traceparent.is_empty());
    }

    #[inline]
    pub fn handle(&mut self, now: Duration, input: &Input) {
        match input {
            Input::Gateway(_, message) => {
                if self.arrivals.len() == ARRIVALS {
                    self.arrivals.pop_front();
                }
                self.arrivals.push_back((message.entity, now));
            }
            Input::Peer(_, message) => {
                if let Some(peer_message::Message::Answer(answer)) = &message.message
                    && let Some(story) = self.open.get_mut(&EntityId(answer.entity))
                {
                    story.handoff.set(key::OUTCOME, outcome(answer));
                    self.answered.push(story.id);
                }
            }
            Input::Receipt(Some(receipt)) => {
                let verdicts =
                    self.committing[receipt.lane as usize].drain(..).zip(&receipt.verdicts);
                self.verdicts.extend(verdicts.filter_map(|(id, &verdict)| Some((id?, verdict))));
            }
            _ => {}
        }
    }

    /// Ends the spans that this tick has settled, and begins those that it has caused.
    #[inline]
    pub fn follow(&mut self, now: Duration, shard: &Shard, outputs: &[Output], news: &mut News) {
        if !self.verdicts.is_empty() || !self.answered.is_empty() {
            self.settle(shard, news);
        }
        for output in outputs {
            match output {
                Output::Gateway(_, messages) if !self.open.is_empty() => {
                    messages.iter().for_each(|message| self.told(shard, message, news));
                }
                Output::Peer(to, messages) => {
                    for message in messages.iter().filter_map(|it| it.message.as_ref()) {
                        match message {
                            peer_message::Message::Offer(it) => {
                                self.offer(now, shard, *to, it, news)
                            }
                            peer_message::Message::Answer(it) => self.answer(shard, it, news),
                            _ => {}
                        }
                    }
                }
                _ => {}
            }
        }
        for commit in commits(outputs) {
            for operation in &commit.operations {
                let waiter = self.commit(now, shard, operation, news);
                news.committing[commit.lane as usize].extend(waiter.map(|(_, span)| span));
                self.committing[commit.lane as usize].push(waiter.map(|(id, _)| id));
            }
        }
    }

    fn settle(&mut self, shard: &Shard, news: &mut News) {
        for (id, verdict) in self.verdicts.drain(..) {
            let Some(story) = self.open.get_mut(&id) else { continue };
            let transaction = mem::take(&mut story.transaction);
            story.end(shard, transaction.with(key::OUTCOME, word(verdict)), news);
            if verdict != Verdict::Done {
                mem::take(&mut story.arrival).fail("reclaimed");
            }
            self.answered.push(id);
        }
        for id in self.answered.drain(..) {
            if let Some(story) = self.open.get_mut(&id)
                && shard.glimpse(id).is_none_or(|now| !now.is_leaving)
            {
                let handoff = mem::take(&mut story.handoff);
                story.end(shard, handoff, news);
            }
        }
    }

    fn told(&mut self, shard: &Shard, message: &ToGateway, news: &mut News) {
        let Some(story) = self.open.get_mut(&EntityId(message.entity)) else { return };
        for (number, span) in mem::take(&mut story.calls) {
            let outcome = match &message.message {
                Some(to_gateway::Message::Own(own)) if number == SESSION => {
                    own.greeting.then_some("attached")
                }
                Some(to_gateway::Message::Own(own)) => {
                    let is_refused = own.refused.iter().any(|refusal| refusal.number == number);
                    (number <= own.answered).then_some(if is_refused { "refused" } else { "done" })
                }
                Some(to_gateway::Message::Elsewhere(_)) => Some("elsewhere"),
                Some(to_gateway::Message::Displaced(_)) => Some("displaced"),
                Some(to_gateway::Message::Left(_)) => Some("left"),
                Some(to_gateway::Message::Event(_)) | None => None,
            };
            match outcome {
                // What was published then is the handoff's doing.
                Some("elsewhere") => {
                    drop(story.describe(shard, span.with(key::OUTCOME, "elsewhere")))
                }
                Some(outcome) => story.end(shard, span.with(key::OUTCOME, outcome), news),
                None => story.calls.push((number, span)),
            }
        }
        story.look(shard);
        if story.is_over() {
            self.open.remove(&EntityId(message.entity));
        }
    }

    fn offer(&mut self, now: Duration, shard: &Shard, to: ShardId, offer: &Offer, news: &mut News) {
        let id = EntityId(offer.record.as_ref().map_or(0, |record| record.id));
        let is_sampled = self.open.get(&id).is_some_and(|story| !story.calls.is_empty());
        if !is_sampled && !self.is_handoff_rare(now) {
            return;
        }
        let (span, origin) = self.caused(now, shard, id, offer.carried.as_ref(), "handoff", news);
        if let Some(context) = span.context() {
            let Trace { traceparent: origin, command, .. } = origin.unwrap_or_default();
            let trace = Trace {
                traceparent: context.to_string(),
                entity: id.0,
                command,
                origin,
                regions: Vec::new(),
            };
            news.to_peers.entry(to).or_default().push(trace);
        }
        self.begin(id).handoff = span.rpc(SpanKind::Client, PEER).with_number(key::PEER, to.0);
    }

    fn is_handoff_rare(&mut self, now: Duration) -> bool {
        let paid = self.handoffs_paid.max(now) + HANDOFF_PERIOD;
        let is_rare = paid <= now + HANDOFF_PERIOD * HANDOFF_BURST;
        if is_rare {
            self.handoffs_paid = paid;
        }
        is_rare
    }

    fn answer(&mut self, shard: &Shard, answer: &Answer, news: &mut News) {
        let Some(story) = self.open.get_mut(&EntityId(answer.entity)) else { return };
        let arrival = mem::take(&mut story.arrival).with(key::OUTCOME, outcome(answer));
        story.end(shard, arrival, news);
        // This shard's greeting can reach the gateway before anything that the source has sent.
        if let (Some(origin), Some((gateway, _))) =
            (story.origin.take(), story.seen.as_ref().and_then(|it| it.player))
        {
            news.to_gateways.entry(gateway).or_default().push(origin);
        }
    }

    /// Returns the entity and the span that wait for the operation, if it is traced.
    fn commit(
        &mut self,
        now: Duration,
        shard: &Shard,
        operation: &Operation,
        news: &mut News,
    ) -> Option<(EntityId, Context)> {
        let (id, waiter) = match operation {
            Operation::Transact { row, changes } => {
                let carried = Carried::decode(row.carried.clone()).ok();
                let (span, _) =
                    self.caused(now, shard, row.id, carried.as_ref(), "transaction", news);
                let story = self.begin(row.id);
                story.transaction = span.with_number("pampa.changes", changes.len());
                (row.id, story.transaction.context())
            }
            Operation::Take(row) => {
                let story = self.open.get_mut(&row.id)?;
                if !story.arrival.is_recording() {
                    story.handoff.fail("unanswered");
                }
                (row.id, story.arrival.context().or(story.handoff.context()))
            }
            Operation::Enter { entity: id, .. } | Operation::Leave { row: Row { id, .. }, .. } => {
                (*id, self.open.get(id)?.call(SESSION))
            }
            _ => return None,
        };
        Some((id, waiter?))
    }

    /// Begins the span of something rare, in the trace of the command that led to it, if one did.
    ///
    /// If that was not sampled, its trace begins here, and the gateway is told to add its part.
    fn caused(
        &mut self,
        now: Duration,
        shard: &Shard,
        id: EntityId,
        after: Option<&Carried>,
        name: &'static str,
        news: &mut News,
    ) -> (Span, Option<Trace>) {
        let story = self.begin(id);
        story.look(shard);
        let number = after.and_then(|it| it.control.as_ref()).map_or(0, |it| it.answered);
        let player = story.seen.as_ref().and_then(|it| it.player);
        let Some((gateway, _)) = player.filter(|&(_, answered)| answered < number) else {
            return (Span::root(name), None);
        };
        if let Some(call) = story.call(number) {
            return (Span::under(Some(call), name), None);
        }
        let arrival = self.arrivals.iter().rfind(|(entity, _)| *entity == id.0);
        let waited = arrival.map_or(Duration::ZERO, |(_, at)| now.saturating_sub(*at));
        let context = Context::random();
        let call = apply(Some(context), number).since(Instant::now() - waited);
        let span = call.child(name);
        self.begin(id).calls.push((number, call));
        let origin = Trace {
            traceparent: context.to_string(),
            entity: id.0,
            command: number,
            ..Trace::default()
        };
        news.to_gateways.entry(gateway).or_default().push(origin.clone());
        (span, Some(origin))
    }

    pub fn expire(&mut self, shard: &Shard) {
        for (_, mut story) in
            self.open.extract_if(|_, it| it.is_over() || it.last_begun.elapsed() > SPAN_LIMIT)
        {
            let others =
                [&mut story.handoff, &mut story.arrival, &mut story.transaction].map(mem::take);
            for span in mem::take(&mut story.calls).into_iter().map(|(_, span)| span).chain(others)
            {
                story.describe(shard, span).fail("timeout");
            }
        }
    }

    fn begin(&mut self, id: EntityId) -> &mut Story {
        let last_begun = Instant::now();
        let story = self.open.entry(id).or_insert_with(|| {
            let (seen, calls, handoff, arrival, transaction, origin) = Default::default();
            Story { id, last_begun, seen, calls, handoff, arrival, transaction, origin }
        });
        story.last_begun = last_begun;
        story
    }
}

impl Story {
    fn call(&self, number: u32) -> Option<Context> {
        self.calls.iter().find(|(it, _)| *it == number)?.1.context()
    }

    /// Once the entity has gone, the last glimpse stands.
    fn look(&mut self, shard: &Shard) {
        self.seen = shard.glimpse(self.id).or(self.seen.take());
    }

    fn is_over(&self) -> bool {
        let others = [&self.handoff, &self.arrival, &self.transaction];
        self.calls.is_empty() && !others.into_iter().any(Span::is_recording)
    }

    /// Ends a span, and makes it a cause of the batches of where the entity was and is.
    fn end(&mut self, shard: &Shard, span: Span, news: &mut News) {
        let Some(context) = span.context() else { return };
        let before = self.seen.as_ref().map(|seen| seen.subregion);
        self.look(shard);
        let places = before.into_iter().chain(self.seen.as_ref().map(|seen| seen.subregion));
        news.causes.extend(places.map(|at| (at, context)));
        drop(self.describe(shard, span));
    }

    fn describe(&self, shard: &Shard, span: Span) -> Span {
        let mut span =
            span.with_number(key::SHARD, shard.id().0).with_number(key::ENTITY, self.id.0);
        let Some(Glimpse { name, subregion, epoch, player, .. }) = &self.seen else { return span };
        if player.is_some() {
            span.set(key::CHARACTER, name.clone());
        }
        let span = span.with_number(key::SUBREGION, subregion.0);
        span.with_number(key::REGION, subregion.region().0).with_number(key::EPOCH, epoch.0)
    }
}

fn apply(parent: Option<Context>, number: u32) -> Span {
    let span = Span::under(parent, "apply").rpc(SpanKind::Server, PLAY);
    if number == SESSION { span } else { span.with_number(key::COMMAND, number) }
}

fn outcome(answer: &Answer) -> &'static str {
    match answer.outcome {
        Some(Outcome::Accepted(_)) => "accepted",
        Some(Outcome::Refused(_)) => "refused",
        Some(Outcome::Retry(_)) | None => "retry",
    }
}

fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Done | Verdict::Found(_) => "done",
        Verdict::Stale => "stale",
        Verdict::Conflict => "conflict",
        Verdict::Failed => "failed",
        Verdict::Full => "full",
        Verdict::RecordChanged => "record_changed",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_of_handoffs_is_traced_and_then_a_hundred_a_second() {
        let mut stories = Stories::default();
        let mut traced_at = |second| {
            (0..5000).filter(|_| stories.is_handoff_rare(Duration::from_secs(second))).count()
        };
        assert_eq!([0, 1, 60].map(&mut traced_at), [1000, 100, 1000]);
    }
}
