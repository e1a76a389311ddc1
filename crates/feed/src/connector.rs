//! Which bus a process uses.

use futures::future::BoxFuture;
use pampa_proto::rpc::Credentials;

use crate::{Bus, BusError, LocalBus};

/// Opens connections to one bus.
#[derive(Clone)]
pub enum Connector {
    /// As for [`Bus::nats`].
    Nats(String, Box<Credentials>),
    Local(LocalBus),
}

impl Connector {
    pub fn connect<'a>(&'a self, world: &'a str) -> BoxFuture<'a, Result<Bus, BusError>> {
        match self {
            Self::Nats(urls, credentials) => Box::pin(Bus::nats(urls, world, credentials)),
            Self::Local(bus) => Box::pin(async { Ok(bus.connect()) }),
        }
    }
}
