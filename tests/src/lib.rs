//! A harness for tests against real processes: `pampa`, nats-server and PostgreSQL.
//!
//! Each test gets servers of its own on free loopback ports, and [`Cluster`] is where to start.
//! Dropping a thing ends its process, and prints the end of its log if the test is failing.

mod admin;
mod certificates;
mod cluster;
mod collector;
mod compose;
mod game_folder;
mod godot;
mod http;
mod machine;
mod nats;
mod pgbouncer;
mod players;
mod postgres;
mod probe;
mod process;
mod python;
mod relay;
mod signer;
mod solo;
mod trading;
mod wait;
mod web_server;
mod worlds;

pub use admin::AdminPort;
pub use certificates::certificates;
pub use cluster::{Cluster, FAILOVER, Gateway, Plan, Shard};
pub use collector::{Collector, Span};
pub use compose::Compose;
pub use game_folder::GameFolder;
pub use godot::Godot;
pub use http::{get, get_response};
pub use machine::{
    build_folder, free_address, pampa, pampa_binary, program, repository, skip, without_settings,
};
pub use nats::Nats;
pub use nix::sys::signal::Signal;
pub use pgbouncer::PgBouncer;
pub use players::{Border, assert_clean, walk, wander};
pub use postgres::{Locks, Postgres};
pub use probe::{Probe, credentials, frame, hello, loopback, socket_from};
pub use process::{Process, fail, run};
pub use python::{browse, python, python_client};
pub use relay::Relay;
pub use signer::Signer;
pub use solo::{Solo, pampa_on, sqlite_url, store_small_world};
pub use trading::{amount_held, drop_one, outcome, pick_up};
pub use wait::{PATIENCE, eventually, within};
pub use web_server::WebServer;
pub use worlds::real_world;
