//! Follows the gateway's talk with shards.

use std::time::Duration;

use pampa_proto::shard::{Own, ToGateway, ToShard, Trace, to_gateway, to_shard};
use pampa_store::Directory;
use pampa_telemetry::{Context, Span, Words, is_tracing, key, metrics};
use pampa_world::{EntityId, ShardId, Tile};

use super::{Answered, Call, ObservedGateway};

/// How many of a dead shard's players are followed in its trace, besides those chosen by name.
const REENTRIES: usize = 16;

static REASONS: Words = Words::new();

impl ObservedGateway {
    /// All that waits for each shard, with the traces that go with it.
    pub fn take_batches(&mut self, now: Duration) -> Vec<(ShardId, Vec<ToShard>, Vec<Trace>)> {
        let batches = self.gateway.take_batches(now).into_iter();
        let with_traces = |(shard, messages): (ShardId, Vec<ToShard>)| {
            let mut traces = Vec::new();
            if !self.traced.is_empty() {
                messages.iter().for_each(|message| self.sent(shard, message, &mut traces));
            }
            (shard, messages, traces)
        };
        batches.map(with_traces).collect()
    }

    fn sent(&mut self, shard: ShardId, message: &ToShard, traces: &mut Vec<Trace>) {
        let id = EntityId(message.entity);
        let Some(player) = self.traced.get(&id).and_then(|id| self.players.get_mut(id)) else {
            return;
        };
        let mut carry = |call: &mut Call, command| {
            call.shard.event("sent", shard.0);
            traces.extend(call.shard.context().map(|context| Trace {
                traceparent: context.to_string(),
                entity: id.0,
                command,
                ..Trace::default()
            }));
        };
        let calls = player.pending.iter_mut().filter_map(|it| Some((it.number, it.call.as_mut()?)));
        match &message.message {
            Some(to_shard::Message::Commands(sent)) => {
                let is_sent = |number| sent.commands.iter().any(|it| it.number == number);
                calls.filter(|it| is_sent(it.0)).for_each(|(number, call)| carry(call, number));
            }
            Some(to_shard::Message::Attach(_)) => {
                calls.for_each(|(_, call)| call.shard.event("attach", shard.0));
                player.session_call.iter_mut().for_each(|call| carry(call, 0));
            }
            _ => player.session_call.iter_mut().for_each(|call| carry(call, 0)),
        }
    }

    /// Takes the traces that shards have begun for commands that were not sampled.
    pub fn handle_shard_traces(&mut self, traces: Vec<Trace>) {
        for Trace { traceparent, entity, command, .. } in traces {
            if let Some(context) = Context::parse(&traceparent)
                && let Some(player) = self.players.get_mut(&EntityId(entity))
                && player.adopt(command, context, self.start)
            {
                self.traced.insert(player.id);
            }
        }
    }

    pub fn handle_shard(&mut self, now: Duration, from: ShardId, message: ToGateway) {
        match &message.message {
            Some(to_gateway::Message::Own(own)) => self.own(now, from, &message, own),
            Some(to_gateway::Message::Left(_)) => self.left(&message),
            _ => {}
        }
        self.gateway.handle_shard(now, from, message);
    }

    fn own(&mut self, now: Duration, from: ShardId, message: &ToGateway, own: &Own) {
        let id = EntityId(message.entity);
        let Some(player) = self.players.get_mut(&id).filter(|it| it.session == message.session)
        else {
            return;
        };
        let before = std::mem::replace(&mut player.tile, own.tile.map(Tile::from));
        player.shard = Some(from);
        let mut ended = Vec::new();
        while let Some(command) = player.pending.pop_front_if(|it| it.number <= own.answered) {
            let super::player::Pending { number, kind, read, taken, call } = command;
            let refusal = own.refused.iter().find(|refusal| refusal.number == number);
            let reason = refusal.map(|refusal| REASONS.label(&refusal.reason));
            reason.inspect(|&reason| metrics::REFUSALS.record(&[reason], 1.0));
            self.writes.entry(player.connection).or_default().answers.push(Answered {
                id,
                number,
                kind,
                read,
                taken,
                at: now,
                was_traced: call.is_some(),
            });
            if let Some(call) = call {
                ended.push(
                    player
                        .end(call, &self.layout, number)
                        .with(key::OUTCOME, reason.unwrap_or("done")),
                );
            }
        }
        if own.greeting
            && player.leaving_since.is_none()
            && let Some(call) = player.session_call.take()
        {
            ended.push(player.end(call, &self.layout, 0));
        }
        let Some(cause) = ended.last().and_then(Span::context) else { return };
        let [before, after] = [before, player.tile].map(|tile| self.layout.subregion_at(tile?));
        if let Some(after) = after.filter(|&after| before != Some(after)) {
            self.feed.view_moved(cause, &self.layout, before, after);
        }
        if player.session_call.is_none() && player.pending.iter().all(|it| it.call.is_none()) {
            self.traced.remove(&id);
        }
        let writes = &mut self.writes.entry(player.connection).or_default().spans;
        writes.push(Span::batch(ended.iter().filter_map(Span::context), "write"));
        writes.extend(ended);
    }

    fn left(&mut self, message: &ToGateway) {
        let id = EntityId(message.entity);
        let Some(player) = self.players.get_mut(&id).filter(|it| it.session == message.session)
        else {
            return;
        };
        if let Some(call) = player.session_call.take() {
            drop(player.end(call, &self.layout, 0));
        }
        self.abandon(id);
    }

    pub fn handle_link_down(&mut self, now: Duration, shard: ShardId) {
        self.lose(shard);
        self.gateway.handle_link_down(now, shard);
    }

    pub fn handle_directory(&mut self, now: Duration, directory: Directory) {
        metrics::UNOWNED.record(&[], directory.block(None).count() as f64);
        let gone = self.failovers.keys().copied().filter(|it| !directory.shards.contains_key(it));
        for shard in gone.collect::<Vec<_>>() {
            self.lose(shard);
            self.failovers.remove(&shard);
        }
        for (&id, entry) in directory.shards.iter().filter(|_| is_tracing()) {
            let failover = || Some(Context::of_failover(id.0, &entry.address));
            self.failovers.entry(id).or_insert_with(failover).take_if(|_| entry.draining);
        }
        self.gateway.handle_directory(now, directory);
    }

    /// Follows some of a lost shard's players until another has greeted them.
    fn lose(&mut self, shard: ShardId) {
        let Some(&failover) = self.failovers.get(&shard) else { return };
        let stranded = self.players.values_mut().filter_map(|player| {
            player.shard.take_if(|it| *it == shard)?;
            player.session_call.is_none().then_some(player.id)
        });
        let stranded: Vec<EntityId> = stranded.collect();
        for (place, &id) in stranded.iter().enumerate() {
            if place < REENTRIES || self.chosen.contains(&id) {
                let span = failover
                    .map_or_else(|| Span::root("reenter"), |it| Span::under(Some(it), "reenter"));
                let span = span
                    .with_number(key::PEER, shard.0)
                    .with_number("pampa.players", stranded.len());
                self.begin_session_call(id, span, "attach");
            }
        }
    }
}
