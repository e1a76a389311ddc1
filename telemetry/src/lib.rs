//! Logs, traces and metrics.
//!
//! It depends on no other crate of Pampa.

use std::io::{IsTerminal, stderr};

use tracing_subscriber::{EnvFilter, filter::ParseError};

/// Flags that every subcommand takes.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Telemetry")]
pub struct Settings {
    /// What to log: a level, or directives such as info,pampa_shard=debug
    #[arg(long, env = "PAMPA_LOG", value_name = "FILTER", global = true)]
    #[arg(default_value = "info,async_nats=off,sqlx=error")]
    pub log: String,
}

/// Why telemetry could not start.
#[derive(Debug, thiserror::Error)]
pub enum TelemetryError {
    /// `--log` cannot be read.
    #[error("bad --log filter: {0}")]
    Filter(ParseError),
}

/// Keeps the exporters alive.
#[derive(Debug)]
pub struct Telemetry {}

/// Sends logs to standard error. Call it once, inside the runtime.
pub fn init(settings: &Settings, role: &'static str) -> Result<Telemetry, TelemetryError> {
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::try_new(&settings.log).map_err(TelemetryError::Filter)?)
        .with_writer(stderr)
        .with_ansi(stderr().is_terminal())
        .init();
    tracing::debug!(role, version = env!("CARGO_PKG_VERSION"), "started");
    Ok(Telemetry {})
}

impl Telemetry {
    /// Sends what is still queued.
    pub async fn shutdown(self) {}
}
