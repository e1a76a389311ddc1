//! Liveness and readiness of the shards and gateways in this process.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use tokio::sync::Notify;

use crate::{StatsRecorder, metrics::UNREADY};

/// A loop reports every two seconds at least, even with the database away.
const STUCK_AFTER: Duration = Duration::from_secs(10);

type Reports = BTreeMap<Member, (Instant, Result<(), String>)>;

static REPORTS: Mutex<Reports> = Mutex::new(BTreeMap::new());
static JOINED: Notify = Notify::const_new();

/// A shard or gateway that runs in this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Member {
    pub role: &'static str,
    pub id: u64,
}

/// Held by a member's loop for as long as it runs.
#[derive(Debug)]
pub struct HealthReporter {
    member: Member,
    pub readings: StatsRecorder,
}

impl HealthReporter {
    pub fn new(role: &'static str, id: u64) -> Self {
        let mut health = Self { member: Member { role, id }, readings: StatsRecorder::default() };
        health.report(Err("it is starting".into()));
        JOINED.notify_one();
        health
    }

    /// Says that the loop still runs. An error says why it cannot serve.
    pub fn report(&mut self, readiness: Result<(), String>) {
        self.readings.set(&UNREADY, &[self.member.role], u8::from(readiness.is_err()));
        reports().insert(self.member, (Instant::now(), readiness));
    }
}

impl Drop for HealthReporter {
    fn drop(&mut self) {
        reports().remove(&self.member);
    }
}

/// Fails only for what a restart would mend. Waiting for another service is not that.
pub fn liveness() -> Result<(), String> {
    match reports().iter().find(|(_, (at, _))| at.elapsed() > STUCK_AFTER) {
        Some((Member { role, id }, (at, _))) => {
            Err(format!("{role} {id}: its loop has stood still for {} s", at.elapsed().as_secs()))
        }
        None => Ok(()),
    }
}

/// Fails unless `expected` members run, and each can do all its work.
pub fn readiness(expected: usize) -> Result<(), String> {
    liveness()?;
    let reports = reports();
    if reports.len() < expected {
        return Err("not in the cluster: it needs the database, a world and NATS".into());
    }
    reports.iter().try_for_each(|(Member { role, id }, (_, readiness))| {
        readiness.as_ref().copied().map_err(|why| format!("{role} {id}: {why}"))
    })
}

pub fn members() -> Vec<Member> {
    reports().keys().copied().collect()
}

/// Waits until a member has joined since the last call. It is for one waiter.
pub async fn member_joined() {
    JOINED.notified().await;
}

fn reports() -> MutexGuard<'static, Reports> {
    REPORTS.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waiting_is_alive_but_not_ready_and_standing_still_is_neither() {
        assert!(liveness().is_ok() && readiness(1).is_err());
        let mut health = HealthReporter::new("shard", 7);
        health.report(Err("NATS is away".into()));
        assert_eq!((liveness(), readiness(1)), (Ok(()), Err("shard 7: NATS is away".into())));
        health.report(Ok(()));
        assert_eq!(readiness(1), Ok(()));

        reports().values_mut().for_each(|(at, _)| *at -= STUCK_AFTER * 2);
        assert!(liveness().unwrap_err().contains("stood still"));
        assert_eq!(readiness(1), liveness());
    }
}
