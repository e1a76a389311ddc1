//! The state machine together with the tracer that reads its journal.

use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
    time::{Duration, Instant},
};

use pampa_feed::{BusEvent, BusRequest, Subject};
use pampa_proto::shard::{GatewayBatch, ShardBatch};
use pampa_store::Directory;
use pampa_telemetry::{Span, StatsRecorder, metrics::*};
use pampa_world::{EntityId, Layout, ShardId};

use crate::{Arrival, ConnectionId, Gateway, GatewayStats, LoginTrace, Output, tracer::Tracer};

/// A [`Gateway`] whose messages travel with their spans. Its other methods are the gateway's.
pub struct TracedGateway {
    gateway: Gateway,
    tracer: Tracer,
}

impl TracedGateway {
    /// `start` is the moment at which `now` was zero.
    pub fn new(layout: Arc<Layout>, start: Instant) -> Self {
        let mut gateway = Gateway::new(layout.clone());
        gateway.journal().has_reader = true;
        Self { gateway, tracer: Tracer::new(layout, start) }
    }

    pub fn set_layout(&mut self, now: Duration, layout: Arc<Layout>) {
        self.gateway.set_layout(now, layout.clone());
        self.tracer.layout = layout;
    }

    /// Traces all that these characters do, in place of those chosen before.
    pub fn choose(&mut self, characters: Vec<EntityId>) {
        self.tracer.chosen = characters.into_iter().collect();
    }

    pub fn join(
        &mut self,
        now: Duration,
        connection: ConnectionId,
        arrival: Arrival,
        trace: LoginTrace,
    ) {
        self.gateway.join(now, connection, arrival);
        self.read_journal();
        if let Some(player) = self.gateway.player(connection) {
            self.tracer.join(player, trace);
        }
    }

    pub fn handle_close(&mut self, now: Duration, connection: ConnectionId) {
        self.gateway.handle_close(now, connection);
        self.tracer.close(connection);
    }

    pub fn handle_batch(&mut self, now: Duration, from: ShardId, batch: ShardBatch) {
        for trace in batch.traces {
            if let Some(command) = self.gateway.unanswered(EntityId(trace.entity), trace.command) {
                self.tracer.adopt(&trace, command);
            }
        }
        batch.messages.into_iter().for_each(|it| self.gateway.handle_shard(now, from, it));
        self.read_journal();
    }

    pub fn handle_directory(&mut self, now: Duration, directory: Directory) {
        UNOWNED.record(&[], directory.block(None).count() as f64);
        self.gateway.handle_directory(now, directory.clone());
        // The failover of a shard that has left the directory is known only by the one before.
        self.read_journal();
        self.tracer.set_directory(&directory);
    }

    /// `span` is the one that the bus gave with the event.
    pub fn handle_bus(&mut self, now: Duration, event: BusEvent, span: Span) {
        let BusEvent::Message(Subject::Subregion(at), _) = event else {
            return self.gateway.handle_bus(now, event);
        };
        self.gateway.handle_bus(now, event);
        self.tracer.feed.received(at, &span, self.gateway.replica());
    }

    pub fn poll_bus(&mut self) -> Option<(BusRequest, Span)> {
        let request = self.gateway.poll_bus()?;
        let span = self.tracer.feed.request(&request);
        Some((request, span))
    }

    /// All that waits for each shard, with the traces that go with it.
    pub fn take_batches(&mut self, now: Duration) -> Vec<(ShardId, GatewayBatch)> {
        self.read_journal();
        let batches = self.gateway.take_batches(now).into_iter().map(|(shard, messages)| {
            let traces = self.tracer.sent(shard, &messages);
            (shard, GatewayBatch { open: None, messages, traces })
        });
        batches.collect()
    }

    /// Each output comes with the spans that are to end once its bytes are on their way.
    pub fn flush<'a>(
        &mut self,
        now: Duration,
        buffer: &'a mut Vec<u8>,
    ) -> impl Iterator<Item = (Output<'a>, Vec<Span>)> {
        self.gateway.flush_into(now, buffer).map(move |output| {
            let spans = self.tracer.written(now, output.connection);
            (output, spans)
        })
    }

    /// Reports the gateway's counts as metrics. Call it twice a second.
    pub fn report(&mut self, readings: &mut StatsRecorder) -> GatewayStats {
        let stats = self.gateway.stats();
        self.tracer.feed.report("gateway", stats.replica, readings);
        readings.set(&GATEWAY_PLAYERS, &[], stats.players);
        readings.set(&UNATTACHED, &[], stats.unattached);
        readings.set(&WRITES, &[], stats.writes);
        readings.set(&PLAYER_BYTES, &["transmit"], stats.bytes);
        readings.set(&PLAYER_BYTES, &["receive"], stats.command_bytes);
        readings.set(&FELL_BEHIND, &[], stats.fell_behind);
        stats
    }

    fn read_journal(&mut self) {
        self.gateway.journal().drain().for_each(|entry| self.tracer.read(entry));
    }
}

impl Deref for TracedGateway {
    type Target = Gateway;

    fn deref(&self) -> &Gateway {
        &self.gateway
    }
}

impl DerefMut for TracedGateway {
    fn deref_mut(&mut self) -> &mut Gateway {
        &mut self.gateway
    }
}
