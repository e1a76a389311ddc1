//! The gateway that holds players' connections.
//!
//! [`Gateway`] is the state machine, with no socket or clock. Of Pampa's crates this one depends on
//! `pampa-feed`, `pampa-store`, `pampa-world` and `pampa-proto`.

mod closing;
mod machine;

pub use closing::Closing;
pub use machine::{Arrival, ConnectionId, End, Gateway, GatewayStats, MAX_PENDING, Output};
