//! What every part of a shard works with.

use std::{sync::Arc, time::Duration};

use pampa_proto::shard::Effect;
use pampa_rules::host::{Cause, Outcome, Rules};
use pampa_store::{Lane, Stored};
use pampa_world::{EntityId, Inventory, Row, ShardId, World};
use rustc_hash::FxHashSet;

use crate::{
    clock::Time, cluster::Cluster, commits::Commits, host::Host, outbox::Outbox,
    running::SharedState, saved, scheduler::Scheduler, settings::Settings, state::State,
};

/// Each part of a shard keeps its own fields, and is given this to read and change the world.
#[derive(Debug)]
pub(crate) struct Context {
    pub me: ShardId,
    /// The number of the release that it runs.
    pub release: u64,
    pub time: Time,
    pub state: SharedState,
    pub game: Host,
    pub cluster: Cluster,
    pub scheduler: Scheduler,
    pub commits: Commits<Waiter>,
    pub outbox: Outbox,
    /// The planes that the database has just said are no open instances.
    pub closed: FxHashSet<u32>,
}

/// Who gets the verdict of an operation.
#[derive(Debug, Default)]
pub(crate) enum Waiter {
    #[default]
    Nobody,
    Load,
    Give,
    Login(EntityId),
    Logout(EntityId),
    /// By the number that this shard gave the arrival, and by that of its own attempt.
    Arrival(u64),
    Reclaim(u64),
    Transaction(EntityId, Job, Box<Outcome>),
    /// The hook waits for the items of this holder.
    Fetch {
        id: EntityId,
        job: Job,
        holder: EntityId,
    },
    Search(Effect),
    /// The row is the shard's if the operation is done.
    Admit(Box<Stored>),
    /// The instance's plane, and its members.
    Close(u32, Vec<EntityId>),
}

/// A hook that is to run.
#[derive(Debug)]
pub(crate) struct Job {
    pub cause: Cause,
    /// Present for one that was among the entity's timers: how often it has been undone.
    pub tries: Option<u32>,
    /// The holders whose items have been read for it.
    pub fetched: Vec<(EntityId, Inventory)>,
}

impl Context {
    pub fn new(me: ShardId, world: Arc<World>, rules: Rules, settings: &Settings) -> Self {
        Self {
            me,
            release: settings.release,
            time: Time { now: Duration::ZERO, since_1970: settings.clock_origin },
            game: Host::new(me, rules, settings),
            cluster: Cluster::new(me, world.layout.clone()),
            state: SharedState(Arc::new(State::new(world, &settings.placements))),
            scheduler: Scheduler::default(),
            commits: Commits::new(me),
            outbox: Outbox::default(),
            closed: FxHashSet::default(),
        }
    }

    pub fn now(&self) -> Duration {
        self.time.now
    }

    /// Whether new work for the lane should be taken on.
    pub fn can_commit(&self, lane: Lane) -> bool {
        self.cluster.is_database_reachable() && self.commits.has_room(self.now(), lane)
    }

    /// An entity's row as it would be saved now.
    pub fn row(&self, id: EntityId) -> Row {
        saved::row(self.time, self.state.entity(id))
    }
}

impl From<Cause> for Job {
    fn from(cause: Cause) -> Self {
        Self { cause, tries: None, fetched: Vec::new() }
    }
}
