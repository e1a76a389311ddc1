//! The shard's heartbeat, the load that it reports, and what it does on each pulse.

use std::time::Duration;

use pampa_feed::{BusRequest, Subject};
use pampa_store::{Beat, PROBE_INTERVAL, Pulse, Report};
use pampa_world::{RegionId, ShardId};

use super::Shard;
use crate::{Output, Status};

const BEAT_INTERVAL: Duration = Duration::from_millis(300);
/// While nobody plays, heartbeats are nearly all that a world costs, and nobody waits for a failover.
const EMPTY_INTERVAL: Duration = Duration::from_millis(550);
/// What a heartbeat may be late by, besides the database's own delay, in a shard whose connections have closed.
const BEAT_SLACK: Duration = Duration::from_millis(150);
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
    /// Absent until the first pulse, which says what cluster this is.
    next_probe: Option<Duration>,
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
            next_probe: None,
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

    pub fn next_probe(&self) -> Option<Duration> {
        self.next_probe
    }

    pub fn probe_soon(&mut self) {
        self.next_probe = self.next_probe.map(|_| Duration::ZERO);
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

    pub(super) fn handle_stream(&mut self, peer: ShardId, is_up: bool) {
        if self.cluster.handle_stream(self.now, peer, is_up) {
            self.beat_soon();
        }
    }

    pub(super) fn handle_probe(&mut self, shard: ShardId) {
        self.cluster.monitor.handle_probe(self.now, shard);
        if self.cluster.monitor.health(self.now) != self.heartbeat.report.health {
            self.beat_soon();
        }
    }

    pub(super) fn probe_if_due(&mut self) {
        // A little early will do, which spares an idle shard waking for it.
        if self.heartbeat.next_probe.is_some_and(|due| due <= self.now + PROBE_INTERVAL / 2) {
            self.heartbeat.next_probe = Some(self.now + PROBE_INTERVAL * 5 / 4);
            self.outputs.push(Output::Bus(BusRequest::probe(self.id)));
        }
    }

    pub(super) fn beat_if_due(&mut self) {
        if self.heartbeat.next_due().is_none_or(|due| self.now < due) {
            return;
        }
        if self.now >= self.heartbeat.measured + REPORT_INTERVAL {
            self.measure();
        }
        let (health, next) = (
            self.cluster.monitor.health(self.now),
            self.now + interval(self.cluster.is_empty_of_players()),
        );
        let heartbeat = &mut self.heartbeat;
        (heartbeat.in_flight, heartbeat.last, heartbeat.next) = (true, self.now, next);
        heartbeat.reported &= health == heartbeat.report.health;
        heartbeat.report.health = health;
        heartbeat.report.state_version = self.rules.0.constants().state_version;
        let beat = Beat {
            shard: self.id,
            draining: self.moves.is_stopping(),
            report: (!heartbeat.reported).then(|| heartbeat.report.clone()),
            records: self.commits.records_held(),
            commits: self.commits.confirmed(),
        };
        self.outputs.push(Output::Beat(beat));
    }

    fn measure(&mut self) {
        let heartbeat = &mut self.heartbeat;
        let seconds = (self.now - heartbeat.measured).as_secs_f32();
        heartbeat.measured = self.now;
        let mut report = Report {
            resyncs: self.scene.replica.stats().resyncs,
            health: heartbeat.report.health.clone(),
            state_version: heartbeat.report.state_version,
            ..Report::default()
        };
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
        let Some(Pulse { directory, notices, records, clock, set_aside }) = pulse else {
            return self.cluster.handle_outage();
        };
        if !directory.shards.contains_key(&self.id) {
            self.status = Status::Fenced;
            return;
        }
        self.heartbeat.reported = true;
        self.commits.records_known = records;
        notices.into_iter().for_each(|notice| self.commits.reread(notice));
        if let Some(reading) = clock {
            self.clock.correct(reading, self.heartbeat.last, self.now);
        }
        self.cluster.set_aside = set_aside;
        self.bring_back();
        if self.heartbeat.next_probe.is_none() {
            self.outputs.push(Output::Bus(BusRequest::Subscribe(Subject::Probe)));
        }
        if self.cluster.monitor.handle_directory(self.now, &directory) {
            self.heartbeat.next_probe = Some(self.now);
        }
        let members_changed = self.cluster.handle_directory(self.now, &directory);
        if members_changed {
            self.end_offers_to_the_gone();
        }

        let once_closed = interval(self.cluster.may_seem_empty(self.now))
            + BEAT_SLACK
            + 2 * (self.now - self.heartbeat.last);
        for (shard, stuck_at, dead_at) in
            self.cluster.deadlines(self.settings.failover_after, once_closed)
        {
            match dead_at <= self.now {
                true => self.outputs.push(Output::Evict { shard, stuck_at }),
                false => self.heartbeat.next = self.heartbeat.next.min(dead_at),
            }
        }
        self.plan_moves(members_changed);
    }
}

fn interval(is_empty: bool) -> Duration {
    if is_empty { EMPTY_INTERVAL } else { BEAT_INTERVAL }
}
