//! The `pampa` command as a library: arguments, and the wiring of the other crates.
//!
//! A studio depends on this crate alone. It implements the rules and calls [`run`] from its `main`.

mod account;
mod admin;
mod all_in_one;
mod backup;
mod bots;
mod bring_back;
mod cli;
mod credentials;
mod database;
mod drain;
mod gateway;
mod health;
mod process;
mod shard;
mod sole_copy;
mod status;
mod trace;
mod world;

use std::{
    io::{Write, stderr},
    process::ExitCode,
};

pub use clap;
pub use pampa_harness as harness;
pub use pampa_shard::rules::*;

/// Runs the subcommand that the process's arguments name, under the rules of `game`.
///
/// A failure is printed on standard error with its cause.
pub fn run<G: Game>(game: G) -> ExitCode {
    run_with(|(): ()| game)
}

/// Like [`run`], for a game with flags of its own. Each needs a default.
///
/// `pampa` and `pampa shard` take the flags. Give every shard the same.
pub fn run_with<S: clap::Args, G: Game>(game: impl FnOnce(S) -> G) -> ExitCode {
    let (cli, settings) = cli::Cli::parse_with();
    match cli.run(pampa_shard::Rules::new(game(settings))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // `eprintln!` panics if the terminal is gone.
            _ = writeln!(stderr(), "error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
