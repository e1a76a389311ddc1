//! What the bots of one run share.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use hdrhistogram::Histogram;
use pampa_store::{Directory, Store};
use pampa_world::{Direction, EntityId, Tile, World};
use rustc_hash::{FxHashMap, FxHashSet};
use tokio::time::Instant;

use super::{Percentiles, Report, Settings, ledger::Ledger};

pub struct Swarm {
    pub settings: Settings,
    pub store: Store,
    pub world: Arc<World>,
    pub indices: FxHashMap<EntityId, usize>,
    shared: Mutex<Shared>,
}

pub struct Shared {
    pub directory: Directory,
    pub walking: bool,
    /// The tiles that bots stand on or are stepping to.
    pub claims: FxHashSet<Tile>,
    pub members: Vec<Member>,
    /// The counts so far.
    pub report: Report,
    pub ledger: Ledger,
    pub plain_latency: Histogram<u32>,
    pub border_latency: Histogram<u32>,
    pub schedule_lag: Histogram<u32>,
}

/// What the others may know of one bot.
#[derive(Clone, Debug, Default)]
pub struct Member {
    pub presence: Presence,
    /// When it last came back from being away.
    pub returned: Option<Instant>,
    /// Its unanswered steps and its last few accepted ones, oldest first.
    pub strides: VecDeque<Stride>,
    /// When the oldest of its unanswered commands was sent.
    pub waiting_since: Option<Instant>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Presence {
    #[default]
    InWorld,
    /// It is resuming, or being put back in its place.
    Away,
    Gone,
}

#[derive(Clone, Copy, Debug)]
pub struct Stride {
    /// Rises through the bot's whole life, from 1.
    pub serial: u64,
    pub direction: Direction,
    pub to: Tile,
    pub due: Instant,
    pub answered: bool,
    pub crosses_border: bool,
}

impl Member {
    /// A place in `strides`, or its length.
    pub fn first_unanswered(&self) -> usize {
        self.strides.iter().rposition(|stride| stride.answered).map_or(0, |last| last + 1)
    }
}

impl Swarm {
    pub fn new(
        settings: &Settings,
        store: Store,
        world: Arc<World>,
        directory: Directory,
        ids: &[EntityId],
    ) -> Self {
        let an_hour = || Histogram::new_with_max(3_600_000_000, 2).expect("valid bounds");
        let shared = Shared {
            directory,
            walking: false,
            claims: FxHashSet::default(),
            members: vec![Member::default(); ids.len()],
            report: Report::default(),
            ledger: Ledger::default(),
            plain_latency: an_hour(),
            border_latency: an_hour(),
            schedule_lag: an_hour(),
        };
        let indices = ids.iter().copied().zip(0..).collect();
        Self { settings: settings.clone(), store, world, indices, shared: Mutex::new(shared) }
    }

    pub fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().expect("no bot panics")
    }

    /// Begins the walk. What it took to enter is not part of the traffic.
    pub fn start(&self) -> Instant {
        let mut shared = self.lock();
        shared.walking = true;
        (shared.report.moves_received, shared.report.bytes_received) = (0, 0);
        Instant::now()
    }

    /// Ends the warm-up. Its faults and item transfers still count.
    pub fn count_afresh(&self) -> Instant {
        let Shared { report, plain_latency, border_latency, schedule_lag, .. } = &mut *self.lock();
        [plain_latency, border_latency, schedule_lag].into_iter().for_each(Histogram::reset);
        let Report { disconnects, violations, faults, flickers, step_backs, items, .. } =
            std::mem::take(report);
        *report = Report {
            disconnects,
            violations,
            faults,
            flickers,
            step_backs,
            items,
            ..<_>::default()
        };
        Instant::now()
    }

    pub fn rest(&self) -> Instant {
        self.lock().walking = false;
        Instant::now()
    }

    /// Whether no bot waits for anything.
    pub fn is_still(&self) -> bool {
        let still = |bot: &Member| bot.waiting_since.is_none() && bot.presence != Presence::Away;
        self.lock().members.iter().all(still)
    }

    /// The report of the walk, before any check.
    pub fn report(&self, walked: Duration) -> Report {
        let shared = &mut *self.lock();
        for (index, member) in shared.members.iter().enumerate() {
            if let Some(since) = member.waiting_since {
                shared.report.pause(since.elapsed());
                shared.report.violation(format!("P3: a command of bot {index} was never answered"));
            }
        }
        Report {
            seconds: walked.as_millis() as f64 / 1000.0,
            latency_ms: Percentiles::of(&(shared.plain_latency.clone() + &shared.border_latency)),
            plain_latency_ms: Percentiles::of(&shared.plain_latency),
            border_latency_ms: Percentiles::of(&shared.border_latency),
            schedule_lag_ms: Percentiles::of(&shared.schedule_lag),
            ..std::mem::take(&mut shared.report)
        }
    }

    /// Adds what went wrong since [`Swarm::report`], and who is left.
    pub fn conclude(&self, report: &mut Report) {
        let shared = &mut *self.lock();
        let present = shared.members.iter().filter(|bot| bot.presence == Presence::InWorld);
        report.connected = present.count();
        report.disconnects += shared.report.disconnects;
        report.violations += shared.report.violations;
        report.faults.append(&mut shared.report.faults);
    }
}
