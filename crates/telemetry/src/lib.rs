//! Logs, traces, metrics and health, for the drivers to report to.
//!
//! Before [`init`] all of it does nothing. It depends on no other crate of Pampa.

mod context;
mod export;
mod flood;
mod logs;
mod metric;
pub mod metrics;
mod panics;
mod sampler;
mod span;
mod vitals;

use std::time::Duration;

pub use context::Context;
pub use metric::{Metric, Readings, Words, scrape};
pub use opentelemetry::trace::SpanKind;
pub use panics::{Panic, contain};
pub use sampler::Sampler;
pub use span::{Span, is_tracing, key};
pub use vitals::{Member, Vitals, liveness, member_joined, members, readiness};

use self::export::Exporters;

/// How long a collector that does not answer may hold up the end of the process.
const SHUTDOWN_LIMIT: Duration = Duration::from_secs(1);

/// Flags that every subcommand takes.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Telemetry")]
pub struct Settings {
    /// What to log: a level, or directives such as info,pampa_shard=debug
    #[arg(long, env = "PAMPA_LOG", value_name = "FILTER", global = true)]
    #[arg(default_value = "info,async_nats=off,sqlx=error")]
    pub log: String,
    /// How to write the log
    #[arg(long, env = "PAMPA_LOG_FORMAT", value_name = "FORMAT", global = true)]
    #[arg(default_value = "text", ignore_case = true)]
    pub log_format: LogFormat,
    /// Log all that the game's panics say, though it may quote what players typed
    #[arg(long, env = "PAMPA_LOG_PANIC_TEXT", global = true)]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    pub log_panic_text: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    /// One object a line
    Json,
}

/// Why telemetry could not start.
#[derive(Debug, thiserror::Error)]
pub enum TelemetryError {
    /// `--log` cannot be read.
    #[error("bad --log filter: {0}")]
    Filter(tracing_subscriber::filter::ParseError),
    /// The system has no thread to spare.
    #[error("starting the exporters' thread: {0}")]
    Thread(std::io::Error),
}

/// Keeps the exporters alive.
#[derive(Debug)]
pub struct Telemetry {
    exporters: Option<Exporters>,
}

/// Sends logs to standard error. Call it once, inside the runtime.
///
/// A server gives its `service` name, and then also exports as the `OTEL_*` variables say.
/// A value there that cannot be used is a warning in the log, and never an error.
pub fn init(
    settings: &Settings,
    service: Option<&'static str>,
) -> Result<Telemetry, TelemetryError> {
    let exporters = service.map(Exporters::start).transpose()?;
    logs::install(settings, exporters.as_ref().and_then(Exporters::logs))?;
    for warning in exporters.iter().flat_map(|exporters| &exporters.warnings) {
        tracing::warn!("{warning}");
    }
    panics::install_hook(settings.log_panic_text);
    Ok(Telemetry { exporters })
}

impl Telemetry {
    /// Sends what is still queued.
    pub async fn shutdown(self) {
        flood::own_up();
        if let Some(exporters) = self.exporters {
            let flushed = tokio::task::spawn_blocking(|| exporters.shut_down());
            _ = tokio::time::timeout(SHUTDOWN_LIMIT, flushed).await;
        }
    }
}
