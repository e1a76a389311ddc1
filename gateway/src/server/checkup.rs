//! Whether this gateway can do its job, and whether its players would be better off at another.

use std::time::Duration;

use pampa_store::{Directory, Health, Monitor, Standing};
use pampa_world::GatewayId;

/// The directory is read at least once a second, so the database is away if none comes for this long.
const DIRECTORY_AGE: Duration = Duration::from_millis(2500);
/// How long it is unfit, while another gateway is fit, before it sends its players there.
const SHED_AFTER: Duration = Duration::from_secs(2);

pub(super) struct Checkup {
    id: GatewayId,
    pub monitor: Monitor,
    /// Why the last heartbeat could not be written, as when the disk is full.
    pub write_fault: Option<String>,
    directory_read: Duration,
    rewinds: Option<u64>,
    unfit_since: Option<Duration>,
}

/// What a checkup has found.
pub(super) struct Findings {
    pub health: Health,
    pub readiness: Result<(), String>,
    pub sheds: bool,
}

impl Checkup {
    pub fn new(id: GatewayId) -> Self {
        let (monitor, write_fault, directory_read, rewinds, unfit_since) = Default::default();
        Self { id, monitor, write_fault, directory_read, rewinds, unfit_since }
    }

    /// False if the database has lost commits since the last one, so that all that the gateway knows is void.
    pub fn handle_directory(&mut self, now: Duration, directory: &Directory) -> bool {
        self.directory_read = now;
        self.monitor.handle_directory(now, directory);
        self.rewinds.replace(directory.rewinds).is_none_or(|last| last == directory.rewinds)
    }

    pub fn run(&mut self, now: Duration) -> Findings {
        let (health, standings) = (self.monitor.health(now), self.monitor.standings(now));
        let standing = standings.of_gateway(&health);
        let mut others = standings.gateways.iter().filter(|(id, _)| **id != self.id);
        let has_better =
            matches!(standing, Standing::Unfit(_)) && others.any(|(_, it)| *it == Standing::Fit);
        self.unfit_since = self.unfit_since.or(Some(now)).filter(|_| has_better);
        let readiness = match (&self.write_fault, &health.nats, standing) {
            _ if now > self.directory_read + DIRECTORY_AGE => Err("the database is away".into()),
            (Some(cause), ..) => Err(format!("the database takes no writes: {cause}")),
            (_, Some(cause), _) => Err(format!("NATS is away: {cause}")),
            (.., Standing::Fit) => Ok(()),
            (.., Standing::Untried) => Err("it reaches no shard".into()),
            (.., Standing::Unfit(why) | Standing::LastResort(why)) => Err(why),
        };
        let sheds = self.unfit_since.is_some_and(|since| now >= since + SHED_AFTER);
        Findings { health, readiness, sheds }
    }
}
