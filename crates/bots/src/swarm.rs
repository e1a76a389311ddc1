//! What the bots of one run share.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use pampa_store::{Directory, Store};
use pampa_world::{Direction, EntityId, Tile, World};
use rustc_hash::{FxHashMap, FxHashSet};
use tokio::time::Instant;

use crate::{Report, Settings, Times, ledger::Ledger};

pub struct Swarm {
    pub settings: Settings,
    pub store: Store,
    pub world: Arc<World>,
    pub indices: FxHashMap<EntityId, usize>,
    shared: Mutex<Shared>,
}

#[derive(Default)]
pub struct Shared {
    pub directory: Directory,
    pub walking: bool,
    /// The tiles that bots stand on or are stepping to.
    pub claims: FxHashSet<Tile>,
    pub members: Vec<Member>,
    /// The counts so far.
    pub report: Report,
    pub ledger: Ledger,
    pub plain_latency: Times,
    pub border_latency: Times,
    pub schedule_lag: Times,
}

/// What the others may know of one bot.
#[derive(Clone, Debug, Default)]
pub struct Member {
    pub presence: Presence,
    /// When it last came back from being away.
    pub returned: Option<Instant>,
    /// Its unanswered steps and its last few accepted ones, oldest first.
    pub steps: VecDeque<SentStep>,
    /// When each unanswered command was sent, and whether it is a step.
    pub unanswered: VecDeque<(Instant, bool)>,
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
pub struct SentStep {
    /// Counts the bot's steps, from 1.
    pub serial: u64,
    pub direction: Direction,
    pub to: Tile,
    pub due: Instant,
    pub answered: bool,
    pub crosses_border: bool,
}

impl Member {
    /// A place in `steps`, or its length.
    pub fn first_unanswered(&self) -> usize {
        self.steps.iter().rposition(|step| step.answered).map_or(0, |last| last + 1)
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
        let members = vec![Member::default(); ids.len()];
        let shared = Mutex::new(Shared { directory, members, ..Shared::default() });
        let indices = ids.iter().copied().zip(0..).collect();
        Self { settings: settings.clone(), store, world, indices, shared }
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
    pub fn reset_counts(&self) -> Instant {
        let Shared { report, plain_latency, border_latency, schedule_lag, .. } = &mut *self.lock();
        (*plain_latency, *border_latency, *schedule_lag) = Default::default();
        let old = std::mem::take(report);
        (report.disconnects, report.violations) = (old.disconnects, old.violations);
        (report.flickers, report.step_backs) = (old.flickers, old.step_backs);
        (report.faults, report.items) = (old.faults, old.items);
        Instant::now()
    }

    /// Whether no bot waits for anything.
    pub fn is_still(&self) -> bool {
        let still = |bot: &Member| bot.unanswered.is_empty() && bot.presence != Presence::Away;
        self.lock().members.iter().all(still)
    }

    /// The report of the walk, before any check.
    pub fn report(&self, walked: Duration) -> Report {
        let shared = &mut *self.lock();
        for (index, member) in shared.members.iter().enumerate() {
            if let Some((sent, _)) = member.unanswered.front() {
                shared.report.pause(sent.elapsed());
                shared.report.violation(format!("P3: a command of bot {index} was never answered"));
            }
        }
        Report {
            seconds: walked.as_millis() as f64 / 1000.0,
            latency_ms: shared.plain_latency.merged_with(&shared.border_latency).percentiles(),
            plain_latency_ms: shared.plain_latency.percentiles(),
            border_latency_ms: shared.border_latency.percentiles(),
            schedule_lag_ms: shared.schedule_lag.percentiles(),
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
