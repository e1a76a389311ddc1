//! The `pampa` command as a library: arguments, and the wiring of the other crates.
//!
//! A studio depends on this crate alone. It implements the rules and calls [`run`] from its `main`.

mod bots;
mod cli;
mod credentials;
mod database;
mod drain;
mod process;
mod status;

use std::process::ExitCode;

use clap::Parser;

/// Runs the subcommand that the process's arguments name, under the rules of `game`.
///
/// A failure is printed on standard error with its cause.
pub fn run<G>(game: G) -> ExitCode {
    match cli::Cli::parse().run(game) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
