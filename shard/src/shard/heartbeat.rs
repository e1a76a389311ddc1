//! The shard's heartbeat, the load that it reports, and what it does on each pulse.

use std::time::Duration;

use pampa_store::{Beat, Pulse, Report};
use pampa_world::RegionId;

use super::Shard;
use crate::{Output, Status};

const BEAT_INTERVAL: Duration = Duration::from_millis(300);
/// While nobody plays, heartbeats are nearly all that a world costs, and nobody waits for a failover.
const EMPTY_INTERVAL: Duration = Duration::from_millis(550);
/// However often it is poked.
const SHORTEST_INTERVAL: Duration = Duration::from_millis(10);
const REPORT_INTERVAL: Duration = Duration::from_secs(1);
/// The weight of the last second in a region's load.
const SMOOTHING: f32 = 0.4;

#[derive(Debug)]
pub(super) struct Heartbeat {
    in_flight: bool,
    last: Duration,
    next: Duration,
    /// By region id: commands and turns since `measured`.
    work: Vec<u32>,
    loads: Vec<f32>,
    measured: Duration,
    report: Report,
    /// Whether the database is known to have `report`.
    reported: bool,
}

impl Heartbeat {
    pub fn new(regions: usize) -> Self {
        Self {
            in_flight: false,
            last: Duration::ZERO,
            next: Duration::ZERO,
            work: vec![0; regions],
            loads: vec![0.0; regions],
            measured: Duration::ZERO,
            report: Report::default(),
            reported: true,
        }
    }

    pub fn next_due(&self) -> Option<Duration> {
        (!self.in_flight).then_some(self.next)
    }

    pub fn count_work(&mut self, region: RegionId) {
        self.work[region.0 as usize] += 1;
    }

    /// A region's load goes with it.
    pub fn inherit(&mut self, region: RegionId, load: u32) {
        (self.loads[region.0 as usize], self.work[region.0 as usize]) = (load as f32, 0);
    }
}

impl Shard {
    pub(super) fn beat_soon(&mut self) {
        self.heartbeat.next = self.heartbeat.next.min(self.heartbeat.last + SHORTEST_INTERVAL);
    }

    pub(super) fn beat_if_due(&mut self) {
        if self.heartbeat.next_due().is_none_or(|due| self.now < due) {
            return;
        }
        if self.now >= self.heartbeat.measured + REPORT_INTERVAL {
            self.measure();
        }
        let heartbeat = &mut self.heartbeat;
        (heartbeat.in_flight, heartbeat.last) = (true, self.now);
        heartbeat.next = self.now
            + if self.cluster.is_empty_of_players() { EMPTY_INTERVAL } else { BEAT_INTERVAL };
        let report = (!heartbeat.reported).then(|| heartbeat.report.clone());
        let beat = Beat { shard: self.id, draining: self.moves.is_stopping(), report };
        self.outputs.push(Output::Beat(beat));
    }

    fn measure(&mut self) {
        let heartbeat = &mut self.heartbeat;
        let seconds = (self.now - heartbeat.measured).as_secs_f32();
        heartbeat.measured = self.now;
        let mut report =
            Report { resyncs: self.scene.replica.stats().resyncs, ..Report::default() };
        for entity in self.scene.entities.values().filter(|entity| entity.player.is_some()) {
            report.players += 1;
            *report.players_in.entry(entity.region()).or_default() += 1;
        }
        for region in self.scene.block() {
            let work = std::mem::take(&mut heartbeat.work[region.0 as usize]) as f32 / seconds;
            let players = report.players_in.get(&region).copied().unwrap_or(0) as f32;
            let load = &mut heartbeat.loads[region.0 as usize];
            *load += SMOOTHING * (work + players - *load);
            if *load >= 0.5 {
                report.load.insert(region, load.round() as u32);
            }
        }
        heartbeat.reported &= report == heartbeat.report;
        heartbeat.report = report;
    }

    pub(super) fn handle_pulse(&mut self, pulse: Option<Pulse>) {
        self.heartbeat.in_flight = false;
        let Some(Pulse { directory, notices, records }) = pulse else {
            return self.cluster.handle_outage();
        };
        if !directory.shards.contains_key(&self.id) {
            self.status = Status::Fenced;
            return;
        }
        self.heartbeat.reported = true;
        self.commits.records_known = records;
        notices.into_iter().for_each(|notice| self.commits.reread(notice));
        let members_changed = self.cluster.handle_directory(self.now, &directory);
        for (shard, stuck_at) in self.cluster.silent(self.settings.failover_after) {
            self.outputs.push(Output::Evict { shard, stuck_at });
        }
        self.plan_moves(members_changed);
    }
}
