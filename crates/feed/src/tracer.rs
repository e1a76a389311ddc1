//! Traces and measures what a replica does, by watching what passes between it and the bus.

use std::time::{Duration, Instant};

use pampa_telemetry::{Context, Span, StatsRecorder, key, metrics};
use pampa_world::{Layout, SubregionId};
use rustc_hash::FxHashMap;

use crate::{BusRequest, LINGER, Operation, Replica, ReplicaStats, Subject};

/// A subscription that is dropped any later was kept by someone else.
const DROP_WITHIN: Duration = LINGER.saturating_add(Duration::from_secs(1));
const SNAPSHOT_LIMIT: Duration = Duration::from_secs(30);

/// It only watches: nothing that the replica does depends on it.
#[derive(Debug, Default)]
pub struct FeedTracer {
    resyncs: u64,
    /// Subregions that traced players have begun or ceased to see.
    gained: FxHashMap<SubregionId, Context>,
    lost: FxHashMap<SubregionId, (Context, Instant)>,
    /// Waits for a snapshot.
    loading: FxHashMap<SubregionId, (Span, Instant)>,
}

impl FeedTracer {
    /// Puts the subscriptions that a change of view causes in the trace of its `cause`.
    pub fn view_moved(
        &mut self,
        cause: Context,
        layout: &Layout,
        from: Option<SubregionId>,
        to: SubregionId,
    ) {
        if from == Some(to) {
            return;
        }
        let (now, before) = (Instant::now(), from.iter().flat_map(|&from| layout.view(from)));
        let (before, after): (Vec<_>, Vec<_>) = (before.collect(), layout.view(to).collect());
        self.gained.extend(after.iter().filter(|it| !before.contains(it)).map(|&it| (it, cause)));
        self.lost
            .extend(before.iter().filter(|it| !after.contains(it)).map(|&it| (it, (cause, now))));
    }

    /// The span that goes with a request to the bus.
    pub fn request(&mut self, request: &BusRequest) -> Span {
        match *request {
            BusRequest::Subscribe(subject @ Subject::Subregion(at)) => {
                let Some(cause) = self.gained.remove(&at) else { return Span::default() };
                let span = subject.span(Operation::Subscribe, [cause]);
                self.wait(at, Span::under(Some(cause), "snapshot"));
                span
            }
            BusRequest::Unsubscribe(subject @ Subject::Subregion(at)) => {
                self.loading.remove(&at);
                subject.span(Operation::Unsubscribe, self.lost.remove(&at).map(|(cause, _)| cause))
            }
            BusRequest::Publish(subject @ Subject::Ask(region), _) if !self.loading.is_empty() => {
                let waits = region.subregions().filter_map(|at| self.loading.get(&at));
                subject.span(Operation::Publish, waits.filter_map(|(span, _)| span.context()))
            }
            _ => Span::default(),
        }
    }

    /// The replica has just been given a message of `at`, which came with `span`.
    #[inline]
    pub fn received(&mut self, at: SubregionId, span: &Span, replica: &Replica) {
        if std::mem::replace(&mut self.resyncs, replica.resyncs()) != self.resyncs {
            let resync =
                if span.is_recording() { span.child("resync") } else { Span::root("resync") };
            self.wait(at, resync);
        } else if self.loading.contains_key(&at) && replica.is_synced(at) {
            self.loading.remove(&at);
        }
    }

    fn wait(&mut self, at: SubregionId, span: Span) {
        if span.is_recording() {
            let span =
                span.with_number(key::SUBREGION, at.0).with_number(key::REGION, at.region().0);
            self.loading.insert(at, (span, Instant::now()));
        }
    }

    /// Reports the replica's counts, and lets go of what has waited in vain. Call it each second.
    pub fn report(
        &mut self,
        role: &'static str,
        stats: ReplicaStats,
        readings: &mut StatsRecorder,
    ) {
        self.gained.clear();
        self.lost.retain(|_, (_, since)| since.elapsed() < DROP_WITHIN);
        let overdue = self.loading.extract_if(|_, (_, since)| since.elapsed() > SNAPSHOT_LIMIT);
        overdue.for_each(|(_, (mut span, _))| span.fail("timeout"));

        readings.set(&metrics::SUBSCRIPTIONS, &[role], stats.subscriptions);
        readings.set(&metrics::SUBSCRIPTION_CHANGES, &[role], stats.subscription_changes);
        readings.set(&metrics::LOADING, &[role], stats.loading);
        readings.set(&metrics::SNAPSHOTS, &[role], stats.snapshots);
        readings.set(&metrics::RESYNCS, &[role], stats.resyncs);
    }
}
