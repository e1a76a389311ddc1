//! The client library, and the bots that are built on it.
//!
//! [`View`] is the protocol without I/O, and [`Client`] runs one over TCP. Of Pampa's crates they
//! need `pampa-proto` and `pampa-world` alone. The bots also read `pampa-store`.

pub mod bots;
mod client;
mod connection;
mod event;
mod tls;
mod view;

pub use client::{Client, ClientError, Gateways};
pub use event::{Departure, Event, Violation};
pub use tls::{Tls, TlsError};
pub use view::{Entity, Player, View};
