//! Counts connections, in all and by address.

use std::{
    collections::{HashMap, hash_map::Entry},
    net::{IpAddr, Ipv6Addr},
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use tokio::time::Instant;

use crate::{
    Closing, ConnectionId, Settings, clock,
    rate::{self, Paces},
};

/// The time that a refused client gets for TLS, so that it can be told why.
const REFUSAL_TIME: Duration = Duration::from_secs(2);

pub(crate) struct Admission {
    settings: Arc<Settings>,
    counts: Mutex<Counts>,
}

struct Counts {
    accepted: u64,
    admitted: usize,
    /// Connections that are being told why they are refused.
    refused: usize,
    by_network: HashMap<IpAddr, u32>,
    /// Each new connection can cost a TLS handshake.
    arrivals: Paces<IpAddr>,
}

/// Where a client is, as far as limits go.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Source {
    /// An IPv4 address, or an IPv6 /64, since one household has all of that.
    pub network: IpAddr,
    pub unlimited: bool,
}

/// A connection's place in the counts, until it is dropped.
pub(crate) struct Permit {
    admission: Arc<Admission>,
    pub connection: ConnectionId,
    pub source: Source,
    /// The peer, while it is a proxy that has not named one client for the whole connection.
    pub proxy: Option<IpAddr>,
    /// When the handshake must be over.
    pub deadline: Instant,
    pub refusal: Option<Closing>,
}

impl Admission {
    pub fn new(settings: Arc<Settings>) -> Self {
        let arrivals = Paces::new(rate::per_second(settings.limits.connections_per_address.get()));
        let counts =
            Counts { accepted: 0, admitted: 0, refused: 0, by_network: HashMap::new(), arrivals };
        Self { settings, counts: Mutex::new(counts) }
    }

    pub fn source(&self, client: IpAddr) -> Source {
        Source {
            network: match client {
                IpAddr::V4(_) => client,
                IpAddr::V6(v6) => Ipv6Addr::from_bits(v6.to_bits() >> 64 << 64).into(),
            },
            unlimited: self.settings.unlimited_from.iter().any(|network| network.contains(&client)),
        }
    }

    /// `None` if so many are being refused that there is no room to tell this one why.
    pub fn admit(self: &Arc<Self>, client: IpAddr, is_proxy: bool) -> Option<Permit> {
        let (limits, now) = (&self.settings.limits, Instant::now());
        let mut source = self.source(client);
        source.unlimited |= is_proxy;
        let mut counts = self.counts();
        let open = counts.by_network.get(&source.network).copied().unwrap_or(0);
        let refusal = if counts.admitted >= limits.max_connections.get() {
            Some(Closing::Full)
        } else if source.unlimited {
            None
        } else {
            let has_room = open < limits.connections_per_address.get();
            (!has_room || !counts.arrivals.try_take(clock::now(), source.network))
                .then_some(Closing::Crowded)
        };
        if refusal.is_none() {
            counts.admitted += 1;
            counts.by_network.insert(source.network, open + 1);
        } else if counts.refused < limits.max_connections.get().div_ceil(8).max(8) {
            counts.refused += 1;
        } else {
            return None;
        }
        counts.accepted += 1;
        let deadline = now + if refusal.is_some() { REFUSAL_TIME } else { limits.handshake };
        let (connection, proxy) = (ConnectionId(counts.accepted), is_proxy.then_some(client));
        Some(Permit { admission: self.clone(), connection, source, proxy, deadline, refusal })
    }

    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.counts.lock().expect("nothing panics while it holds the counts")
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut counts = self.admission.counts();
        if self.refusal.is_some() {
            counts.refused -= 1;
            return;
        }
        counts.admitted -= 1;
        if let Entry::Occupied(mut open) = counts.by_network.entry(self.source.network) {
            *open.get_mut() -= 1;
            if *open.get() == 0 {
                open.remove();
            }
        }
    }
}
