//! The bevy_replicon contender of Pampa's benchmark: a server, and the bots that load it.
//!
//! It depends on no Pampa crate. The trace file and the JSON report are all that it shares with
//! the harness.

mod bots;
mod grid;
mod protocol;
mod server;
mod trace;

use std::{net::SocketAddr, path::PathBuf, process::ExitCode, time::Duration};

use anyhow::Result;
use clap::Parser;

use trace::Trace;

// Replicon and renet allocate for every message and packet.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The bevy_replicon contender of Pampa's benchmark.
#[derive(Parser)]
enum Command {
    /// Replicate the players of a trace, until killed.
    Serve {
        /// The JSON trace that says where each player starts.
        #[arg(long, value_name = "FILE")]
        trace: PathBuf,
        /// The UDP address to listen on.
        #[arg(long, value_name = "ADDR")]
        listen: SocketAddr,
        /// Replication ticks a second.
        #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=1000))]
        hz: u32,
    },
    /// Walk the players of a trace, check their views, and print a JSON report.
    Bots {
        /// The trace that the server was given.
        #[arg(long, value_name = "FILE")]
        trace: PathBuf,
        /// The server's UDP address.
        #[arg(long, value_name = "ADDR")]
        server: SocketAddr,
        /// Seconds to walk before measuring.
        #[arg(long, value_name = "S", value_parser = seconds)]
        warm_up: Duration,
        /// Seconds to measure.
        #[arg(long, value_name = "S", value_parser = seconds)]
        seconds: Duration,
    },
}

fn main() -> Result<ExitCode> {
    match Command::parse() {
        Command::Serve { trace, listen, hz } => {
            server::run(Trace::load(&trace)?, listen, hz)?;
            Ok(ExitCode::SUCCESS)
        }
        Command::Bots { trace, server, warm_up, seconds } => {
            let report = bots::run(&Trace::load(&trace)?, server, warm_up, seconds)?;
            println!("{}", serde_json::to_string(&report)?);
            Ok(if report.passed() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
        }
    }
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}
