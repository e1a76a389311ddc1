//! How changes in the world travel from the shard that owns a subregion to all who follow it.
//!
//! A [`Bus`] carries messages on [`Subject`]s, over NATS or inside one process. A [`Replica`] makes
//! one well-formed copy of the entities from many subregions' feeds. Only the bus does I/O.
//!
//! ```
//! # use pampa_feed::{BusEvent, BusRequest, LocalBus, Subject};
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() {
//! let mut bus = LocalBus::default().connect();
//! assert_eq!(bus.recv().await, BusEvent::Connected);
//! bus.send([
//!     BusRequest::Subscribe(Subject::Everyone),
//!     BusRequest::Publish(Subject::Everyone, "hello".into()),
//! ]);
//! assert_eq!(bus.recv().await, BusEvent::Message(Subject::Everyone, "hello".into()));
//! # }
//! ```
//!
//! Of Pampa's crates this one may depend on `pampa-world`, `pampa-proto` and `pampa-telemetry`.

mod bus;
mod connector;
mod entities;
mod follower;
mod local_bus;
mod message;
mod order;
mod replica;
mod subject;
mod tracer;

pub use bus::{Bus, BusError, NatsUser, NatsUserError};
pub use connector::Connector;
pub use entities::{Delta, GRACE, PassingEvent};
pub use local_bus::LocalBus;
pub use message::{BusEvent, BusRequest, Role};
pub use replica::{LINGER, Replica, ReplicaStats};
pub use subject::{Operation, Subject};
pub use tracer::FeedTracer;
