//! What an operator can set.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    num::{NonZeroU32, NonZeroUsize},
    path::PathBuf,
    time::Duration,
};

use ipnet::IpNet;
use pampa_proto::rpc::Rpc;

use crate::JwtVerifier;

/// How a [`Server`](crate::Server) runs. The default takes free ports on loopback.
#[derive(Clone)]
pub struct Settings {
    /// The players' TCP port.
    pub listen: SocketAddr,
    /// The page, the WebSocket and the world's files.
    pub http: SocketAddr,
    /// A folder to serve in place of the browser client that ships.
    pub web: Option<PathBuf>,
    pub rpc: Rpc,
    pub tls: TlsMode,
    /// Peers whose PROXY header or `X-Forwarded-For` names the client. Nobody else's is believed.
    pub proxy_from: Vec<IpNet>,
    /// Clients that the limits for each address do not apply to.
    pub unlimited_from: Vec<IpNet>,
    /// Origins whose pages may open the WebSocket, besides the gateway's own.
    pub allow_origin: Vec<String>,
    pub closed_registration: bool,
    pub jwt: Option<JwtVerifier>,
    pub limits: Limits,
}

/// Who keeps passwords from crossing the network in clear.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum TlsMode {
    /// The gateway, with a self-signed certificate, on each port that is not on loopback.
    #[default]
    SelfSigned,
    /// The gateway, on both ports. The PEM files are read again when they change.
    Files { certificate: PathBuf, key: PathBuf },
    /// A proxy in front.
    ByProxy,
}

/// Each is far above what honest play needs.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct Limits {
    /// Connections in all, over both ports
    #[arg(long, env = "PAMPA_MAX_CONNECTIONS", value_name = "N")]
    #[arg(default_value_t = Self::default().max_connections)]
    pub max_connections: NonZeroUsize,
    /// Connections from one IPv4 address or IPv6 /64
    #[arg(long, env = "PAMPA_CONNECTIONS_PER_ADDRESS", value_name = "N")]
    #[arg(default_value_t = Self::default().connections_per_address)]
    pub connections_per_address: NonZeroU32,
    /// The largest message from a client. It may send as many bytes each second
    #[arg(long, env = "PAMPA_FRAME_BYTES", value_name = "BYTES")]
    #[arg(default_value_t = Self::default().frame_bytes)]
    #[arg(value_parser = clap::value_parser!(u32).range(1024..=32_768))]
    pub frame_bytes: u32,
    /// Messages from a client each second. Four seconds' worth may come at once
    #[arg(long, env = "PAMPA_MESSAGES_PER_SECOND", value_name = "N")]
    #[arg(default_value_t = Self::default().messages_per_second)]
    pub messages_per_second: NonZeroU32,
    /// The time from connecting to Hello, TLS included
    #[arg(long, env = "PAMPA_HANDSHAKE_SECONDS", value_name = "S")]
    #[arg(default_value_t = Self::default().handshake_seconds)]
    pub handshake_seconds: NonZeroU32,
    /// The time that a player may send nothing. Half of it is allowed for logging in
    #[arg(long, env = "PAMPA_IDLE_SECONDS", value_name = "S")]
    #[arg(default_value_t = Self::default().idle_seconds)]
    pub idle_seconds: NonZeroU32,
    /// The time that a client whose socket is full may read nothing
    #[arg(long, env = "PAMPA_STALL_SECONDS", value_name = "S")]
    #[arg(default_value_t = Self::default().stall_seconds)]
    pub stall_seconds: NonZeroU32,
    /// Passwords hashed at once, at 19 MB each [default: half of the cores, at most 4]
    #[arg(long, env = "PAMPA_HASH_WORKERS", value_name = "N")]
    pub hash_workers: Option<NonZeroUsize>,
    /// How long a token resumes a login
    #[arg(long, env = "PAMPA_TOKEN_HOURS", value_name = "H")]
    #[arg(default_value_t = Self::default().token_hours)]
    pub token_hours: NonZeroU32,
}

impl Default for Settings {
    fn default() -> Self {
        let any_port = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
        let this_host: [IpAddr; 2] = [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
        Self {
            listen: any_port,
            http: any_port,
            web: None,
            rpc: Rpc::default(),
            tls: TlsMode::default(),
            proxy_from: Vec::new(),
            unlimited_from: this_host.map(IpNet::from).into(),
            allow_origin: Vec::new(),
            closed_registration: false,
            jwt: None,
            limits: Limits::default(),
        }
    }
}

impl Default for Limits {
    fn default() -> Self {
        let positive = |number| NonZeroU32::new(number).expect("no default is 0");
        Self {
            max_connections: NonZeroUsize::new(20_000).expect("it is not 0"),
            connections_per_address: positive(128),
            frame_bytes: 4096,
            messages_per_second: positive(50),
            handshake_seconds: positive(10),
            idle_seconds: positive(120),
            stall_seconds: positive(10),
            hash_workers: None,
            token_hours: positive(7 * 24),
        }
    }
}

impl Limits {
    /// Lowers `max_connections` so that clients cannot take the descriptors that shards, NATS and
    /// the database need. Returns whether it had to.
    pub fn fit_to_descriptors(&mut self, descriptors: u64) -> bool {
        // An eighth again may be open while they are told that the gateway is full.
        let room = usize::try_from(descriptors.saturating_sub(128) / 9 * 8).unwrap_or(usize::MAX);
        let room = NonZeroUsize::new(room).unwrap_or(NonZeroUsize::MIN);
        let wanted = self.max_connections;
        self.max_connections = wanted.min(room);
        room < wanted
    }

    pub(crate) fn handshake(&self) -> Duration {
        Duration::from_secs(self.handshake_seconds.get().into())
    }

    pub(crate) fn idle(&self) -> Duration {
        Duration::from_secs(self.idle_seconds.get().into())
    }

    pub(crate) fn stall(&self) -> Duration {
        Duration::from_secs(self.stall_seconds.get().into())
    }

    pub(crate) fn token_lifetime(&self) -> Duration {
        Duration::from_secs(3600) * self.token_hours.get()
    }
}
