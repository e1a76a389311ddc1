//! The client library, for games, bots and tests written in Rust.
//!
//! [`Client`] plays over TCP or WebSocket. [`View`] is the protocol without I/O, for a program that
//! has its own socket. Every type that they show is exported here, so no other Pampa crate is needed.
//!
//! ```no_run
//! # async fn play() -> Result<(), pampa_client::ClientError> {
//! use pampa_client::{Client, Direction, Gateways};
//!
//! let mut client = Client::connect(Gateways::plain(["127.0.0.1:7666"])).await?;
//! client.register("Ana", "a long password").await?;
//! let step = client.step(Direction::East).await?;
//! if let Err(reason) = client.answer(step).await? {
//!     println!("refused: {reason}");
//! }
//! loop {
//!     println!("{:?}", client.next_event().await?);
//! }
//! # }
//! ```
//!
//! Of Pampa's crates this one may depend on `pampa-proto` and `pampa-world` alone.

mod client;
mod connection;
mod entity;
mod event;
mod prediction;
#[doc(hidden)]
pub mod sample;
mod tls;
mod view;

pub use bytes::Bytes;
pub use client::{Client, ClientError, Gateways};
pub use entity::Entity;
pub use event::{Departure, Event, Violation};
/// The messages on the wire.
pub use pampa_proto::client as protocol;
pub use pampa_proto::client::{
    Characters, Details, Failure, Item, Waiting, Welcome, command::Action,
};
pub use pampa_world::{Cell, Direction, EntityId, Kind, LiveTile, Terrain, Tile, Way};
pub use prediction::{Map, Pose};
pub use tls::{Tls, TlsError};
pub use view::{Player, View};
