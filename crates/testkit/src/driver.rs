//! Runs the real shard, gateway and client state machines, and the real SQL, in virtual time.
//!
//! [`Harness`](crate::Harness) and Pampa's simulator are both built on [`Cluster`]. One seed fixes
//! every delay and loss. Nothing fails unless it is asked to. To test a game, use the harness.

mod bus;
mod client;
mod cluster;
mod database;
mod faults;
mod gateway;
mod message;
mod network;
mod shard;

pub use bus::Bus;
pub use client::Client;
pub use cluster::Cluster;
pub use database::{CLOCK_ORIGIN, Database, DatabaseStats};
pub use faults::{Fault, Moment, Trap, Traps};
pub use gateway::{Backlog, GatewayNode};
pub use message::Node;
pub use network::Network;
pub use shard::ShardNode;
