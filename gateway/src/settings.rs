//! What an operator can set.

use std::{
    error::Error,
    net::{IpAddr, SocketAddr, ToSocketAddrs},
    num::{NonZeroU32, NonZeroUsize},
    path::PathBuf,
    time::Duration,
};

use axum::http::Uri;
use clap::{Args, FromArgMatches};
use ipnet::IpNet;
use pampa_proto::rpc::Rpc;

use crate::jwt::JwtVerifier;

/// A login locks the rows of all the account's characters.
pub const MOST_CHARACTERS: u32 = 50;

/// How a [`Server`](crate::Server) runs. The default takes free ports on loopback.
///
/// ```
/// # use pampa_gateway::Settings;
/// let mut settings = Settings { closed_registration: true, ..Settings::default() };
/// // Make room for the descriptors that the process needs for other things.
/// assert!(settings.limits.fit_to_descriptors(1024));
/// assert!(settings.limits.max_connections.get() < 1024);
/// ```
#[derive(Clone, Args)]
#[group(skip)]
pub struct Settings {
    /// The players' TCP port
    #[arg(long, env = "PAMPA_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:7666")]
    #[arg(value_parser = address)]
    pub listen: SocketAddr,
    /// The port for the page, the WebSocket and the world's files
    #[arg(long, env = "PAMPA_HTTP", value_name = "ADDR", default_value = "127.0.0.1:8080")]
    #[arg(value_parser = address)]
    pub http: SocketAddr,
    /// Serve this folder in place of the browser client that ships
    #[arg(long, env = "PAMPA_WEB", value_name = "DIR")]
    pub web: Option<PathBuf>,
    /// Take no new accounts, other than by signed token
    #[arg(long, env = "PAMPA_CLOSED_REGISTRATION")]
    pub closed_registration: bool,
    /// Characters that an account may have [default: the game's number, or 1 with --closed-registration]
    #[arg(long, env = "PAMPA_CHARACTERS", value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=MOST_CHARACTERS as i64))]
    pub characters: Option<u32>,
    /// Addresses or networks of proxies, whose PROXY header or X-Forwarded-For is believed
    #[arg(long, env = "PAMPA_PROXY_FROM", value_name = "CIDR", value_delimiter = ',')]
    #[arg(value_parser = network, help_heading = "Security")]
    pub proxy_from: Vec<IpNet>,
    /// Addresses or networks, such as the bots', that have no limits for each address
    #[arg(long, env = "PAMPA_UNLIMITED_FROM", value_name = "CIDR", value_delimiter = ',')]
    #[arg(value_parser = network, default_value = "127.0.0.1,::1", help_heading = "Security")]
    pub unlimited_from: Vec<IpNet>,
    /// Other origins whose pages may connect, such as https://play.example.com
    #[arg(long, env = "PAMPA_ALLOW_ORIGIN", value_name = "URL", value_delimiter = ',')]
    #[arg(value_parser = origin, help_heading = "Security")]
    #[allow(rustdoc::bare_urls, reason = "it is the text of --help")]
    pub allow_origin: Vec<String>,
    #[command(flatten)]
    pub limits: Limits,
    #[arg(skip)]
    pub rpc: Rpc,
    #[arg(skip)]
    pub tls: TlsMode,
    #[arg(skip)]
    pub jwt: Option<JwtVerifier>,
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
#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "Limits")]
pub struct Limits {
    /// Connections in all, over both ports
    #[arg(long, env = "PAMPA_MAX_CONNECTIONS", value_name = "N", default_value = "20000")]
    pub max_connections: NonZeroUsize,
    /// Connections from one IPv4 address or IPv6 /64
    #[arg(long, env = "PAMPA_CONNECTIONS_PER_ADDRESS", value_name = "N")]
    #[arg(default_value = "128")]
    pub connections_per_address: NonZeroU32,
    /// The largest message from a client. It may send as many bytes each second
    #[arg(long, env = "PAMPA_FRAME_BYTES", value_name = "BYTES")]
    #[arg(default_value = "4096", value_parser = clap::value_parser!(u32).range(1024..=32_768))]
    pub frame_bytes: u32,
    /// Messages from a client each second. Four seconds' worth may come at once
    #[arg(long, env = "PAMPA_MESSAGES_PER_SECOND", value_name = "N", default_value = "50")]
    pub messages_per_second: NonZeroU32,
    /// The time from connecting to Hello, TLS included
    #[arg(id = "handshake-seconds", long, env = "PAMPA_HANDSHAKE_SECONDS", value_name = "S")]
    #[arg(default_value = "10", value_parser = seconds)]
    pub handshake: Duration,
    /// The time that a player may send nothing. Half of it is allowed for logging in
    #[arg(id = "idle-seconds", long, env = "PAMPA_IDLE_SECONDS", value_name = "S")]
    #[arg(default_value = "120", value_parser = seconds)]
    pub idle: Duration,
    /// The time that a client whose socket is full may read nothing
    #[arg(id = "stall-seconds", long, env = "PAMPA_STALL_SECONDS", value_name = "S")]
    #[arg(default_value = "10", value_parser = seconds)]
    pub stall: Duration,
    /// Passwords hashed at once, at 19 MB each [default: half of the cores, at most 4]
    #[arg(long, env = "PAMPA_HASH_WORKERS", value_name = "N")]
    pub hash_workers: Option<NonZeroUsize>,
    /// How long a token resumes a login
    #[arg(id = "token-hours", long, env = "PAMPA_TOKEN_HOURS", value_name = "H")]
    #[arg(default_value = "168", value_parser = hours)]
    pub token_lifetime: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        let flags = Self::augment_args(clap::Command::new("")).mut_args(|flag| flag.env(None));
        let given = flags.get_matches_from(["", "--listen=127.0.0.1:0", "--http=127.0.0.1:0"]);
        Self::from_arg_matches(&given).expect("every flag has a default")
    }
}

impl Settings {
    pub(crate) fn uses_tls(&self, port: SocketAddr) -> bool {
        match self.tls {
            TlsMode::SelfSigned => !port.ip().is_loopback(),
            TlsMode::Files { .. } => true,
            TlsMode::ByProxy => false,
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
}

type Parsed<T> = Result<T, Box<dyn Error + Send + Sync>>;

fn seconds(text: &str) -> Parsed<Duration> {
    Ok(Duration::from_secs(text.parse::<NonZeroU32>()?.get().into()))
}

fn hours(text: &str) -> Parsed<Duration> {
    Ok(seconds(text)? * 3600)
}

fn address(text: &str) -> Parsed<SocketAddr> {
    Ok(text.trim().to_socket_addrs()?.next().ok_or("the name has no address")?)
}

fn network(text: &str) -> Parsed<IpNet> {
    let text = text.trim();
    Ok(text.parse::<IpAddr>().map(IpNet::from).or_else(|_| text.parse())?)
}

/// In the form that browsers send it in.
fn origin(text: &str) -> Parsed<String> {
    let url: Uri = text.trim().parse()?;
    let (scheme, host) = url.scheme_str().zip(url.host()).ok_or("it needs a scheme and a host")?;
    Ok(match (scheme, url.port_u16()) {
        (_, None) | ("http", Some(80)) | ("https", Some(443)) => format!("{scheme}://{host}"),
        (_, Some(port)) => format!("{scheme}://{host}:{port}"),
    })
}
