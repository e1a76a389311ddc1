//! The spans of regions that change owner.

use std::{collections::BTreeMap, sync::Arc, time::Instant};

use pampa_proto::shard::Trace;
use pampa_store::{Directory, Operation, Ownership};
use pampa_telemetry::{Context, Span, key};
use pampa_world::{RegionId, ShardId};

use super::{News, commits};
use crate::{Input, Output, Shard};

#[derive(Debug, Default)]
pub(super) struct Moves {
    /// The move that each region on its way here is part of.
    promised: BTreeMap<RegionId, Context>,
    /// The shards that live, and the dead for as long as a region names them.
    members: BTreeMap<ShardId, Member>,
    regions: Arc<[Ownership]>,
    /// The gift or load that is being committed.
    open: Span,
}

#[derive(Debug)]
struct Member {
    beat: (u64, Instant),
    /// Absent for one that is leaving of its own accord.
    failover: Option<Context>,
    is_listed: bool,
}

impl Moves {
    pub fn promised(&mut self, trace: &Trace) {
        let Some(context) = Context::parse(&trace.traceparent) else { return };
        self.promised.extend(trace.regions.iter().map(|&region| (RegionId(region), context)));
    }

    #[inline]
    pub fn handle(&mut self, input: &Input) {
        match input {
            Input::Pulse(Some(pulse)) => self.read(&pulse.directory),
            Input::Receipt(None) => std::mem::take(&mut self.open).fail("fenced"),
            Input::Receipt(Some(_)) => self.open = Span::default(),
            _ => {}
        }
    }

    fn read(&mut self, directory: &Directory) {
        self.regions = directory.regions.clone();
        self.members.retain(|id, member| {
            member.is_listed = directory.shards.contains_key(id);
            member.is_listed || self.regions.iter().any(|region| region.holder == *id)
        });
        let now = Instant::now();
        for (&id, entry) in &directory.shards {
            let member = self.members.entry(id).or_insert_with(|| Member {
                beat: (entry.beat, now),
                failover: Some(Context::of_failover(id.0, &entry.address)),
                is_listed: true,
            });
            member.failover.take_if(|_| entry.draining);
            if member.beat.0 != entry.beat {
                member.beat = (entry.beat, now);
            }
        }
    }

    pub fn silent_since(&self, shard: ShardId) -> Option<Instant> {
        self.members.get(&shard).map(|member| member.beat.1)
    }

    #[inline]
    pub fn follow(&mut self, shard: &Shard, outputs: &[Output], news: &mut News) {
        // A move is the only commit in flight.
        let Some(commit) = commits(outputs).next() else { return };
        let (span, regions) = match &commit.operations[..] {
            [Operation::Give { regions, heir, .. }] => {
                let span = Span::root("region move").with_number(key::PEER, heir.0);
                // Told now, the heir knows of the move before it can find it in the database.
                if let Some(context) = span.context().filter(|_| heir.0 != 0) {
                    let (traceparent, regions) =
                        (context.to_string(), regions.iter().map(|it| it.0));
                    let trace =
                        Trace { traceparent, regions: regions.collect(), ..Trace::default() };
                    news.to_peers.entry(*heir).or_default().push(trace);
                }
                (span, regions.clone())
            }
            [Operation::Load(wanted)] => {
                let regions: Vec<RegionId> = wanted.iter().map(|&(region, _)| region).collect();
                let span =
                    Span::batch(regions.iter().filter_map(|&it| self.cause(it)), "load regions");
                (if span.is_recording() { span } else { Span::root("load regions") }, regions)
            }
            _ => return,
        };
        let Some(&first) = regions.first() else { return span.discard() };
        news.committing[commit.lane as usize].extend(span.context());
        self.open = span
            .with_number(key::SHARD, shard.id().0)
            .with_number(key::REGIONS, regions.len())
            .with_number(key::REGION, first.0)
            .with_number(key::EPOCH, shard.epoch(first).0 + 1);
    }

    fn cause(&mut self, region: RegionId) -> Option<Context> {
        let promised = self.promised.remove(&region);
        let holder = self.members.get(&self.regions.get(region.0 as usize)?.holder)?;
        if holder.is_listed { promised } else { holder.failover }
    }
}
