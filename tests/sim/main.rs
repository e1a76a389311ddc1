//! The simulator: Pampa's promises, checked on the virtual-time driver of `pampa-testkit`.
//!
//! One seed fixes every delay, loss and crash. `PAMPA_SEED=N` runs that seed alone.
//! `PAMPA_SEEDS=N` runs the first N, and `PAMPA_SEEDS=M..N` a range.

// The simulator.
mod audit;
mod checks;
mod game;
mod model;
mod model_audit;
mod observer;
mod sim;

// Random play.
mod cases;
mod planes;
mod players;
mod run;
mod seeds;

// Tests of one case each.
mod connections;
mod health;
mod hooks;
mod operations;
mod views;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
