//! Which processes can do their job.
//!
//! Each shard and gateway says with its heartbeat which shards it can call, and which it hears on
//! NATS. Everyone works out the same [`Standing`]s from those reports. Nothing here does I/O.

mod judge;
mod monitor;

use std::{collections::BTreeMap, time::Duration};

use pampa_world::ShardId;
use serde::{Deserialize, Serialize};

pub use self::{
    judge::{Standing, Standings},
    monitor::Monitor,
};

/// How often each shard publishes a probe, by which the others hear it.
pub const PROBE_INTERVAL: Duration = Duration::from_secs(1);

/// What one process says of its links.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Health {
    /// A shard is left out while it is too soon to tell. A shard's own entry says if it hears itself.
    pub links: BTreeMap<ShardId, Link>,
    /// What its own connection to NATS says is wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nats: Option<String>,
}

/// What works between one process and a shard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    Up,
    /// Its gRPC port does not answer, or refuses the caller.
    NoCalls,
    /// Its probes do not arrive over NATS.
    NotHeard,
    Down,
}

impl Link {
    /// What is broken, as in "gateway 1 cannot call shard 2".
    pub fn fault(self) -> Option<&'static str> {
        match self {
            Self::Up => None,
            Self::NoCalls => Some("cannot call"),
            Self::NotHeard => Some("hears nothing on NATS from"),
            Self::Down => Some("can neither call nor hear"),
        }
    }
}

impl Health {
    /// Each broken link, as a phrase whose subject is the process.
    pub fn faults(&self) -> impl Iterator<Item = String> {
        let links = self
            .links
            .iter()
            .filter_map(|(id, link)| Some(format!("{} shard {id}", link.fault()?)));
        self.nats
            .iter()
            .map(|cause| format!("has no working NATS connection: {cause}"))
            .chain(links)
    }
}
