//! How the world's changes travel: subjects, the bus that carries them, and the replica that
//! turns many unordered feeds into one well-formed picture.
//!
//! Only [`Bus`] does I/O. Of Pampa's crates this one depends on `pampa-world`, `pampa-proto` and
//! `pampa-telemetry`.

mod bus;
mod follower;
mod observer;
mod order;
mod picture;
mod record;
mod replica;
mod subject;

pub use bus::{Bus, BusError, BusEvent, BusRequest, LocalBus, NatsUser, NatsUserError, Role};
pub use observer::FeedObserver;
pub use picture::{Delta, GRACE};
pub use record::Record;
pub use replica::{LINGER, Replica, ReplicaStats};
pub use subject::{Operation, Subject};
