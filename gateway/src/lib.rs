//! The gateway holds players' connections. It sends their commands to shards, and tells each player
//! what happens in their view.
//!
//! [`Gateway`] is the state machine, with no socket or clock. [`Server`] runs it behind TCP,
//! WebSocket and HTTP:
//!
//! ```
//! # use pampa_gateway::{Server, Settings};
//! # use tokio_util::sync::CancellationToken;
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let (store, bus) = (pampa_store::Store::in_memory().await?, pampa_feed::LocalBus::default());
//! let server = Server::bind(Settings::default()).await?;
//! println!("play at {}", server.url());
//!
//! let stop = CancellationToken::new();
//! stop.cancel(); // A real program does this on a signal.
//! server.run(store, pampa_feed::Connector::Local(bus), stop).await?;
//! # Ok(())
//! # }
//! ```
//!
//! Of Pampa's crates this one may depend on `pampa-feed`, `pampa-store`, `pampa-telemetry`,
//! `pampa-world` and `pampa-proto`.

mod accounts;
mod admission;
mod clock;
mod closing;
mod encode;
mod journal;
mod jwt;
mod last_error;
mod login;
mod machine;
mod rate;
mod server;
mod settings;
mod traced;
mod tracer;

pub use accounts::{Password, PasswordError};
pub use closing::Closing;
pub use jwt::{JwtError, JwtRules, JwtVerifier};
pub use login::{Arrival, ConnectionId, End, MAX_PENDING};
pub use machine::{Gateway, GatewayStats, Output};
pub use server::{Frames, Server, ServerError, TlsError, read_proxy_header, runtime};
pub use settings::{Limits, MOST_CHARACTERS, Settings, TlsMode};
pub use traced::TracedGateway;
pub use tracer::LoginTrace;
