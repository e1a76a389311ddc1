//! Where gateways and other shards are told to call a shard.

use std::{io, net::SocketAddr, time::Duration};

const WATCH_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(super) enum Address {
    Fixed(String),
    /// This port at whatever address the host has. A container that is put back on its network
    /// can get another.
    Own(u16),
}

impl Address {
    /// `advertise` is a host, with or without a port.
    pub fn new(bound: SocketAddr, advertise: Option<&str>) -> Self {
        let has_port =
            |host: &str| host.rsplit_once(':').is_some_and(|(_, it)| it.parse::<u16>().is_ok());
        match advertise {
            Some(host) if has_port(host) => Self::Fixed(host.to_owned()),
            Some(host) => Self::Fixed(format!("{host}:{}", bound.port())),
            None if bound.ip().is_unspecified() => Self::Own(bound.port()),
            None => Self::Fixed(bound.to_string()),
        }
    }

    /// The host and port as they are now.
    pub async fn find(&self) -> io::Result<String> {
        let first = self.all().await?.into_iter().next();
        first.ok_or_else(|| io::Error::other("this host's name has only loopback addresses"))
    }

    /// Waits until the host has addresses, and `advertised` is none of them.
    pub async fn moved_from(&self, advertised: &String) {
        while !self.all().await.is_ok_and(|all| !all.is_empty() && !all.contains(advertised)) {
            tokio::time::sleep(WATCH_INTERVAL).await;
        }
    }

    async fn all(&self) -> io::Result<Vec<String>> {
        let port = match self {
            Self::Fixed(address) => return Ok(vec![address.clone()]),
            Self::Own(port) => *port,
        };
        let name = gethostname::gethostname().to_string_lossy().into_owned();
        let found = tokio::net::lookup_host((name, port)).await?;
        Ok(found.filter(|at| !at.ip().is_loopback()).map(|at| at.to_string()).collect())
    }
}
