//! The shard's conversations with gateways, other shards and the database. Each is a type with
//! its own fields. It takes messages by `handle_*`, and answers through the `Context`.

pub(crate) mod effects;
pub(crate) mod handoffs;
pub(crate) mod heartbeats;
pub(crate) mod instances;
pub(crate) mod items;
pub(crate) mod region_moves;
pub(crate) mod releases;
pub(crate) mod sessions;
