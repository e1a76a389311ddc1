//! Every metric. `docs/observability.md` lists them by their names in Prometheus.

use std::time::Instant;

use crate::metric::{Kind, Metric};

/// Notes in [`DATABASE_TIME`] how long `call` takes.
pub async fn time_database<F: Future>(
    system: &'static str,
    operation: &'static str,
    call: F,
) -> F::Output {
    let began = Instant::now();
    let outcome = call.await;
    DATABASE_TIME.record(&[system, operation], began.elapsed().as_secs_f64());
    outcome
}

macro_rules! metrics {
    ($(#[doc = $help:literal] $id:ident: $kind:ident $name:literal in $unit:literal $(by $($label:literal),+)?;)*) => {$(
        #[doc = $help]
        pub static $id: Metric = Metric::new(Kind::$kind, $name, $unit, &[$($($label),+)?], $help);
    )*};
}

metrics! {
    /// The time that a shard's tick takes.
    TICK_TIME: Histogram "pampa.shard.tick.duration" in "s";
    /// Characters in the world.
    SHARD_PLAYERS: UpDown "pampa.shard.players" in "{player}";
    /// Characters, creatures, fixtures and actors.
    ENTITIES: UpDown "pampa.shard.entities" in "{entity}";
    /// Stacks of items on the ground.
    GROUND_ITEMS: UpDown "pampa.shard.ground_items" in "{item}";
    /// Regions that the shard owns.
    REGIONS: UpDown "pampa.shard.regions" in "{region}";
    /// Subregions whose creatures are awake.
    AWAKE: UpDown "pampa.shard.awake_subregions" in "{subregion}";
    /// Commands answered.
    SHARD_COMMANDS: Counter "pampa.shard.commands" in "{command}";
    /// Handoffs in, out, and settled by the database for want of an answer.
    HANDOFFS: Counter "pampa.shard.handoffs" in "{handoff}" by "kind";
    /// Regions given away and loaded.
    REGION_MOVES: Counter "pampa.shard.region_moves" in "{region}" by "kind";
    /// Other shards that this one took for dead.
    FAILOVERS: Counter "pampa.shard.failovers" in "{shard}";
    /// Hooks whose durable changes were committed.
    TRANSACTIONS: Counter "pampa.shard.transactions" in "{transaction}";
    /// Hooks of the game that panicked.
    PANICS: Counter "pampa.shard.panics" in "{panic}";
    /// Hooks other than commands that were undone, and of which the game was told.
    UNDONE: Counter "pampa.shard.undone_hooks" in "{hook}";
    /// Instances that the shard has open.
    INSTANCES: UpDown "pampa.shard.instances" in "{instance}";
    /// Letters handled.
    LETTERS: Counter "pampa.shard.letters" in "{letter}";
    /// Tries to send a webhook.
    WEBHOOKS: Counter "pampa.shard.webhooks" in "{request}" by "outcome";
    /// Hooks that never returned. Each cost its entity, which was set aside.
    STUCK_HOOKS: Counter "pampa.shard.stuck_hooks" in "{hook}" by "hook";

    /// The time from reading a command to sending its answer.
    COMMAND_TIME: Histogram "pampa.gateway.command.duration" in "s";
    /// The time that a flush takes.
    FLUSH_TIME: Histogram "pampa.gateway.flush.duration" in "s";
    /// Open connections of players, logged in or not.
    CONNECTIONS: UpDown "pampa.gateway.connections" in "{connection}";
    /// Players who are logged in.
    GATEWAY_PLAYERS: UpDown "pampa.gateway.players" in "{player}";
    /// Characters that wait for a shard.
    UNATTACHED: UpDown "pampa.gateway.unattached_players" in "{player}";
    /// Writes to players.
    WRITES: Counter "pampa.gateway.writes" in "{write}";
    /// Bytes of commands from players, and of the world to them.
    PLAYER_BYTES: Counter "pampa.gateway.io" in "By" by "direction";
    /// Commands refused.
    REFUSALS: Counter "pampa.gateway.refusals" in "{command}" by "reason";
    /// Logins, and why those that failed did.
    LOGINS: Counter "pampa.gateway.logins" in "{login}" by "outcome";
    /// Connections ended.
    DISCONNECTS: Counter "pampa.gateway.disconnects" in "{connection}" by "reason";
    /// Times that a slow client was left out until it had caught up.
    FELL_BEHIND: Counter "pampa.gateway.fell_behind" in "{client}";

    /// Subregions followed.
    SUBSCRIPTIONS: UpDown "pampa.feed.subscriptions" in "{subscription}" by "role";
    /// Subscriptions made and dropped.
    SUBSCRIPTION_CHANGES: Counter "pampa.feed.subscription_changes" in "{change}" by "role";
    /// Subregions that wait for a snapshot.
    LOADING: UpDown "pampa.feed.loading_subregions" in "{subregion}" by "role";
    /// Snapshots applied.
    SNAPSHOTS: Counter "pampa.feed.snapshots" in "{snapshot}" by "role";
    /// Gaps found in a feed, each of which takes a new snapshot.
    RESYNCS: Counter "pampa.feed.resyncs" in "{gap}" by "role";
    /// Bytes of messages to and from the bus.
    BUS_BYTES: Counter "pampa.feed.io" in "By" by "role", "direction";
    /// Messages not published, for want of room or of a connection.
    DROPPED: Counter "pampa.feed.dropped_messages" in "{message}" by "role";

    /// What waits in a queue.
    QUEUE_DEPTH: UpDown "pampa.queue.depth" in "{entry}" by "role", "queue";
    /// The time that a call to the database takes, whether or not it succeeds.
    DATABASE_TIME: Histogram "db.client.operation.duration" in "s" by "db.system.name", "db.operation.name";
    /// Regions of the whole world that no shard owns, as of the last directory read.
    UNOWNED: Gauge "pampa.unowned_regions" in "{region}";
    /// Shards or gateways in the process that cannot do all their work.
    UNREADY: UpDown "pampa.unready" in "{member}" by "role";
    /// Log lines left out because they came too often.
    LOG_SUPPRESSED: Counter "pampa.log.suppressed_lines" in "{line}";
}
