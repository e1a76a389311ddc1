//! What all of a gateway's tasks have in common.

use std::sync::Arc;

use tokio::{
    sync::watch,
    time::{Instant, timeout_at},
};
use tokio_util::task::TaskTracker;

use super::{tls::Tls, world::ServedWorld};
use crate::{Settings, admission::Admission};

pub(super) struct Shared {
    /// With the ports that were given for 0.
    pub settings: Arc<Settings>,
    pub admission: Arc<Admission>,
    pub tls: Tls,
    /// Absent while the gateway waits for what it needs.
    pub world: watch::Sender<Option<Arc<ServedWorld>>>,
    pub connections: TaskTracker,
}

impl Shared {
    /// The world that is being served, if there is one by `deadline`.
    pub async fn world(&self, deadline: Instant) -> Option<Arc<ServedWorld>> {
        let mut world = self.world.subscribe();
        timeout_at(deadline, world.wait_for(Option::is_some)).await.ok()?.ok()?.clone()
    }
}
