//! The spans of regions that change owner.

use std::collections::BTreeMap;

use pampa_proto::shard::Trace;
use pampa_store::Directory;
use pampa_telemetry::{Context, Span, key};
use pampa_world::{RegionId, ShardId};

use super::results::Results;
use crate::{cluster::Cluster, context, journal::Entry};

#[derive(Debug, Default)]
pub(super) struct RegionSpans {
    /// The move that each region on its way here is part of.
    moves: BTreeMap<RegionId, Context>,
    /// The trace that a shard's failover has or would have, for as long as a region names that shard.
    failovers: BTreeMap<ShardId, Context>,
    /// The give or load that is being committed.
    pub open: Span,
}

impl RegionSpans {
    pub fn handle_trace(&mut self, trace: &Trace) {
        let Some(context) = Context::parse(&trace.traceparent) else { return };
        self.moves.extend(trace.regions.iter().map(|&region| (RegionId(region), context)));
    }

    pub fn handle_directory(&mut self, directory: &Directory) {
        self.failovers.retain(|id, _| {
            !directory.shards.contains_key(id)
                && directory.regions.iter().any(|it| it.holder == *id)
        });
        let staying = directory.shards.iter().filter(|(_, shard)| !shard.draining);
        self.failovers
            .extend(staying.map(|(&id, it)| (id, Context::of_failover(id.0, &it.address))));
    }

    pub fn read(&mut self, cx: &context::Context, entry: &Entry, results: &mut Results) {
        let (span, regions) = match entry {
            Entry::Giving { regions, to } => {
                let span = Span::root("region move").with_number(key::PEER, to.0);
                // Told now, the new owner knows of the move before it can find it in the database.
                if let Some(context) = span.context().filter(|_| to.0 != 0) {
                    let (traceparent, regions) =
                        (context.to_string(), regions.iter().map(|it| it.0).collect());
                    results.to_peers.entry(*to).or_default().push(Trace {
                        traceparent,
                        regions,
                        ..Trace::default()
                    });
                }
                (span, regions)
            }
            Entry::Loading(regions) => {
                let causes = regions.iter().filter_map(|&region| self.cause(&cx.cluster, region));
                let span = Span::batch(causes, "load regions");
                (if span.is_recording() { span } else { Span::root("load regions") }, regions)
            }
            _ => return,
        };
        self.open = span
            .with_number(key::SHARD, cx.me.0)
            .with_number(key::REGIONS, regions.len())
            .with_number(key::REGION, regions[0].0)
            .with_number(key::EPOCH, cx.cluster.epoch(regions[0]).0 + 1);
    }

    fn cause(&mut self, cluster: &Cluster, region: RegionId) -> Option<Context> {
        let (holder, given) = (cluster.holder(region), self.moves.remove(&region));
        if cluster.is_member(holder) { given } else { self.failovers.get(&holder).copied() }
    }
}
