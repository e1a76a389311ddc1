//! Whether this gateway can do its job, and whether its players would be better off at another.

use std::{collections::BTreeMap, ops::Range, time::Duration};

use pampa_store::{Directory, Health, Monitor, Standing};
use pampa_world::{GatewayId, ShardId};

const DIRECTORY_INTERVAL: Duration = Duration::from_millis(250);
/// While the world is served and nobody plays. A directory that proves out of date is read at once.
const EMPTY_INTERVAL: Duration = Duration::from_secs(1);
/// While a failover may be under way, which is when a shard's last heartbeat is of `FAILOVER_AGE`.
const FAILOVER_INTERVAL: Duration = Duration::from_millis(50);
const FAILOVER_AGE: Range<Duration> = Duration::from_millis(600)..Duration::from_secs(3);
/// The directory is read at least once a second, so the database is away if none comes for this long.
const DIRECTORY_AGE: Duration = Duration::from_millis(2500);
/// How long it is unfit, while another gateway is fit, before it sends its players there.
const SHED_AFTER: Duration = Duration::from_secs(2);

pub(super) struct HealthCheck {
    id: GatewayId,
    pub monitor: Monitor,
    /// Why the last heartbeat could not be written, as when the disk is full.
    pub write_fault: Option<String>,
    directory_read: Duration,
    /// The last heartbeat of each shard that is listed, or was while its failover may go on.
    heartbeats: BTreeMap<ShardId, Duration>,
    rewinds: Option<u64>,
    unfit_since: Option<Duration>,
}

impl HealthCheck {
    pub fn new(now: Duration, id: GatewayId) -> Self {
        let (monitor, write_fault, heartbeats, rewinds, unfit_since) = Default::default();
        Self { id, monitor, write_fault, directory_read: now, heartbeats, rewinds, unfit_since }
    }

    /// False if the database has lost commits since the last one, so that all that the gateway knows is wrong.
    pub fn handle_directory(&mut self, now: Duration, directory: &Directory) -> bool {
        self.directory_read = now;
        self.monitor.handle_directory(now, directory);
        self.heartbeats.retain(|_, last| now < *last + FAILOVER_AGE.end);
        let listed = directory.shards.keys().copied();
        self.heartbeats
            .extend(listed.filter_map(|id| Some((id, self.monitor.last_heartbeat(id)?))));
        self.rewinds.replace(directory.rewinds).is_none_or(|last| last == directory.rewinds)
    }

    /// How soon to read the directory again, after the one that has just been handled.
    pub fn directory_interval(&self, directory: &Directory) -> Duration {
        let is_late = |(&shard, &last): (&ShardId, &Duration)| {
            let age = self.directory_read - last;
            // A shard is not called until its heartbeat is seen to move, so that is watched for too.
            age < FAILOVER_AGE.end && (age >= FAILOVER_AGE.start || !self.monitor.has_lived(shard))
        };
        if self.heartbeats.iter().any(is_late) {
            FAILOVER_INTERVAL
        } else if directory.is_empty_of_players()
            && directory.is_served()
            && !directory.shards.is_empty()
        {
            EMPTY_INTERVAL
        } else {
            DIRECTORY_INTERVAL
        }
    }

    /// Says what, if anything, keeps a gateway of this `health` from doing all its work.
    pub fn readiness(&mut self, now: Duration, health: &Health) -> Result<(), String> {
        let standings = self.monitor.standings(now);
        let standing = standings.of_gateway(health);
        let mut others = standings.gateways.iter().filter(|(id, _)| **id != self.id);
        let has_better =
            matches!(standing, Standing::Unfit(_)) && others.any(|(_, it)| *it == Standing::Fit);
        self.unfit_since = self.unfit_since.or(Some(now)).filter(|_| has_better);
        match (&self.write_fault, standing) {
            _ if now > self.directory_read + DIRECTORY_AGE => Err("the database is away".into()),
            (Some(cause), _) => Err(format!("the database takes no writes: {cause}")),
            (_, Standing::Fit) => Ok(()),
            (_, Standing::Untried) => Err("it reaches no shard".into()),
            (_, Standing::Unfit(why) | Standing::LastResort(why)) => Err(why),
        }
    }

    /// Whether to send the players to another gateway.
    pub fn sheds(&self, now: Duration) -> bool {
        self.unfit_since.is_some_and(|since| now >= since + SHED_AFTER)
    }
}

#[cfg(test)]
mod tests {
    use pampa_store::ShardEntry;

    use super::*;

    #[test]
    fn the_directory_is_read_often_only_while_a_shard_is_unproved_or_may_be_failing_over() {
        let mut check = HealthCheck::new(Duration::ZERO, GatewayId(1));
        let is_read_often = |(millis, beat): (u64, Option<u64>)| {
            let mut directory = Directory::default();
            directory
                .shards
                .extend(beat.map(|beat| (ShardId(1), ShardEntry { beat, ..<_>::default() })));
            check.handle_directory(Duration::from_millis(millis), &directory);
            check.directory_interval(&directory) == FAILOVER_INTERVAL
        };
        let readings = [
            (0, Some(1)),
            (300, Some(2)),
            (800, Some(2)),
            (900, Some(2)),
            (1500, None),
            (3300, None),
        ];
        assert_eq!(readings.map(is_read_often), [true, false, false, true, true, false]);
    }
}
