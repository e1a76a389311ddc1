//! The shard's heartbeat in the database, its probes on the bus, and its watch on other shards'.

use std::time::Duration;

use pampa_feed::{BusRequest, Subject};
use pampa_store::{Heartbeat, HeartbeatReply, PROBE_INTERVAL, Report};

use super::releases::Releases;
use crate::{cluster::News, context::Context, io::Output, readers::load::Load};

const INTERVAL: Duration = Duration::from_millis(300);
/// While nobody plays, heartbeats are nearly all that a world costs, and nobody waits for a failover.
const EMPTY_INTERVAL: Duration = Duration::from_millis(550);
/// What a heartbeat may be late by, besides the database's own delay, in a shard whose connections have closed.
const SLACK: Duration = Duration::from_millis(150);
/// However often a refresh is asked for.
const SHORTEST_INTERVAL: Duration = Duration::from_millis(10);

#[derive(Debug, Default)]
pub(crate) struct Heartbeats {
    /// As [`Settings::failover_after`](crate::Settings::failover_after).
    failover_after: Duration,
    in_flight: bool,
    last: Duration,
    next: Duration,
    /// Absent until the first reply, which says what cluster this is.
    next_probe: Option<Duration>,
    report: Report,
    /// Whether the database may lack `report`.
    is_unreported: bool,
}

impl Heartbeats {
    pub fn new(failover_after: Duration) -> Self {
        Self { failover_after, ..Self::default() }
    }

    pub fn handle_timeout(
        &mut self,
        cx: &mut Context,
        load: &mut Load,
        releases: &Releases,
        draining: bool,
    ) {
        let now = cx.now();
        // A little early will do, which spares an idle shard waking for it.
        if self.next_probe.is_some_and(|due| due <= now + PROBE_INTERVAL / 2) {
            self.next_probe = Some(now + PROBE_INTERVAL * 5 / 4);
            cx.outbox.bus(BusRequest::probe(cx.me));
        }
        if self.next_heartbeat(cx).is_none_or(|due| now < due) {
            return;
        }
        (self.in_flight, self.last) = (true, now);
        self.next = now + interval(cx.cluster.is_empty_of_players());
        cx.cluster.wants_refresh = false;
        let report = Report {
            health: cx.cluster.monitor.health(now),
            state_version: cx.game.constants().state_version,
            release: cx.release,
            regions: cx.state.world().regions.len() as u32,
            refused_release: releases.refused.clone(),
            ..load.measure(cx).unwrap_or_else(|| self.report.clone())
        };
        self.is_unreported |= report != self.report;
        self.report = report;
        cx.outbox.push(Output::Heartbeat(Heartbeat {
            shard: cx.me,
            draining,
            report: self.is_unreported.then(|| self.report.clone()),
            records: cx.commits.records_held(),
            commits: cx.commits.confirmed(),
        }));
    }

    /// The database did not answer.
    pub fn handle_outage(&mut self, cx: &mut Context) {
        self.in_flight = false;
        cx.cluster.handle_outage();
    }

    /// The shard must be in the reply's directory.
    pub fn handle_reply(&mut self, cx: &mut Context, reply: HeartbeatReply) -> News {
        let now = cx.now();
        (self.in_flight, self.is_unreported) = (false, false);
        cx.commits.handle_records(reply.records);
        reply.notices.into_iter().for_each(|notice| cx.commits.reread(notice));
        if let Some(reading) = reply.clock {
            cx.time.correct(reading, self.last);
        }
        cx.cluster.set_aside = reply.set_aside;
        if self.next_probe.is_none() {
            cx.outbox.bus(BusRequest::Subscribe(Subject::Probe));
        }
        let news = cx.cluster.handle_directory(now, &reply.directory);
        if news.has_newcomer {
            self.next_probe = Some(now);
        }

        let once_closed = interval(cx.cluster.may_seem_empty(now)) + SLACK + 2 * (now - self.last);
        for (shard, stuck_at, dead_at) in cx.cluster.deadlines(self.failover_after, once_closed) {
            match dead_at <= now {
                true => cx.outbox.push(Output::Evict { shard, stuck_at }),
                false => self.next = self.next.min(dead_at),
            }
        }
        news
    }

    pub fn handle_reconnect(&mut self) {
        self.next_probe = self.next_probe.map(|_| Duration::ZERO);
    }

    pub fn next_due(&self, cx: &Context) -> Option<Duration> {
        self.next_heartbeat(cx).into_iter().chain(self.next_probe).min()
    }

    fn next_heartbeat(&self, cx: &Context) -> Option<Duration> {
        let refresh =
            if cx.cluster.wants_refresh { self.last + SHORTEST_INTERVAL } else { Duration::MAX };
        (!self.in_flight).then_some(self.next.min(refresh))
    }
}

fn interval(is_empty: bool) -> Duration {
    if is_empty { EMPTY_INTERVAL } else { INTERVAL }
}
