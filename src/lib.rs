//! The `pampa` command as a library: arguments, and the wiring of the other crates.
//!
//! A studio depends on this crate alone. It implements the rules and calls [`run`] from its `main`:
//!
//! ```no_run
//! use pampa::{Ctx, Game, Refusal};
//!
//! struct Waving;
//!
//! impl Game for Waving {
//!     type Command = ();
//!     type Event = String;
//!     type Effect = ();
//!     type Public = ();
//!     type Private = ();
//!
//!     fn command(&self, ctx: &mut Ctx<Self>, (): ()) -> Result<(), Refusal> {
//!         ctx.emit(format!("{} waves", ctx.name()));
//!         Ok(())
//!     }
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     pampa::run(Waving) // A server with every subcommand of `pampa`.
//! }
//! ```

mod account;
mod admin;
mod all_in_one;
mod backup;
mod bots;
mod cli;
mod credentials;
mod database;
mod game;
mod gateway;
mod health;
mod process;
mod shard;
mod status;
mod tools;
mod watch;
mod webhooks;
mod world;

use std::{
    io::{Write, stderr},
    process::ExitCode,
};

pub use clap;
pub use pampa_rules::*;
pub use pampa_scripts as scripts;

/// Tests a game in virtual time, with shard borders where the test wants them.
pub mod harness {
    pub use pampa_maps::generate;
    pub use pampa_testkit::*;
}

/// Runs the subcommand that the process's arguments name, under the rules of `game`.
///
/// A failure is printed on standard error with its cause.
pub fn run<G: Game>(game: G) -> ExitCode {
    run_with(|(): ()| game)
}

/// Like [`run`], for a game with flags of its own. Each needs a default.
///
/// `pampa` and `pampa shard` take the flags. Give every shard the same.
pub fn run_with<S: clap::Args, G: Into<host::Rules>>(game: impl FnOnce(S) -> G) -> ExitCode {
    let (cli, settings) = cli::Cli::parse_with();
    match cli.run(game(settings).into()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // `eprintln!` panics if the terminal is gone.
            _ = writeln!(stderr(), "error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
