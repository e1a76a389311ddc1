//! The real shard, gateway and client state machines and the real SQL, in virtual time.
//!
//! One seed fixes every delay, loss and crash. `PAMPA_SEED=N` runs that seed alone, and
//! `PAMPA_SEEDS=N` sets how many are run.

mod clients;
mod connections;
mod faults;
mod game;
mod gateways;
mod health;
mod hooks;
mod network;
mod operations;
mod promises;
mod seeds;
mod shards;
mod sim;
mod views;
