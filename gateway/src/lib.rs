//! The gateway that holds players' connections.
//!
//! [`Gateway`] is the state machine, with no socket or clock, and [`Server`] runs it behind TCP,
//! WebSocket and HTTP. Of Pampa's crates this one depends on `pampa-feed`, `pampa-store`,
//! `pampa-world` and `pampa-proto`.

mod accounts;
mod closing;
mod connection;
mod machine;
mod observed;
mod rate;
mod server;
mod settings;

pub use accounts::{JwtError, JwtRules, JwtVerifier, Password, PasswordError};
pub use closing::Closing;
pub use connection::Frames;
pub use machine::{Arrival, ConnectionId, End, Gateway, GatewayStats, MAX_PENDING, Output};
pub use observed::{Introduction, ObservedGateway};
pub use server::{Server, ServerError, TlsError, read_proxy_header, runtime};
pub use settings::{Limits, Settings, TlsMode};
