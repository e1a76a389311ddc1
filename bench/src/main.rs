//! The benchmark: what Pampa costs for each player, beside a bare floor and two peers.
//!
//! It runs real processes through the harness of `pampa-tests`. Nothing depends on this crate.

mod answers;
mod cpu;
mod distance;
mod model;
mod peers;
mod report;
mod rig;
mod rounds;
mod row;
mod run;
mod scorecard;
mod scripts;
mod search;
mod traffic;
mod window;

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Parser, Subcommand};
use tokio::signal::unix::{SignalKind, signal};

use crate::peers::{driver, floor, nats};

/// Measures Pampa, a floor and two peers in interleaved rounds, and prints a report in Markdown
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    options: rounds::Options,
}

#[derive(Subcommand)]
enum Command {
    /// Makes the report from the results of an earlier benchmark, finished or not
    Report {
        /// A file of JSON lines, as left in target/bench
        results: PathBuf,
        /// Where the plots go [default: beside the results]
        #[arg(long, value_name = "DIR")]
        plots: Option<PathBuf>,
    },
    /// Measures item commands and handoffs with the database 0, 5, 20 and 50 ms away
    Distance(distance::Options),
    /// Measures instances, channels and letters
    Model(model::Options),
    /// Measures scripted hooks, scripted creatures and publishing
    Scripts(scripts::Options),
    /// The floor: reads commands and writes filler at 20 Hz
    FloorServe(floor::ServeArgs),
    /// Walks a trace against the floor
    FloorBots(driver::Args),
    /// Walks a trace against a plain nats-server
    NatsBots(driver::Args),
}

fn main() -> Result<()> {
    let cli = Cli::parse();
    rlimit::increase_nofile_limit(u64::MAX)?;
    match cli.command {
        None => benchmark(
            rounds::run(cli.options),
            ": `scripts/bench report FILE` reports the runs so far",
        ),
        Some(Command::Distance(options)) => benchmark(distance::run(options), ""),
        Some(Command::Model(options)) => benchmark(model::run(options), ""),
        Some(Command::Scripts(options)) => benchmark(scripts::run(options), ""),
        Some(Command::Report { results, plots }) => report::print(&results, plots.as_deref()),
        Some(Command::FloorServe(args)) => floor::serve(&args),
        Some(Command::FloorBots(args)) => driver::main(args, floor::drive),
        Some(Command::NatsBots(args)) => driver::main(args, nats::drive),
    }
}

fn benchmark(work: impl Future<Output = Result<()>>, if_interrupted: &str) -> Result<()> {
    // The worker keeps the collector answering while this thread makes a trace.
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    runtime.worker_threads(1).enable_all().build()?.block_on(async {
        let mut interrupt = signal(SignalKind::interrupt())?;
        let mut terminate = signal(SignalKind::terminate())?;
        // Dropping the work ends its processes and removes its folders.
        tokio::select! {
            biased;
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            done = work => return done,
        }
        bail!("interrupted{if_interrupted}")
    })
}
