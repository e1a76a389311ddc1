//! Logs, traces, metrics and health, for the drivers to report to.
//!
//! ```
//! use pampa_telemetry::{Span, metrics::HANDOFFS};
//!
//! let span = Span::root("handoff"); // It ends when it is dropped.
//! HANDOFFS.record(&["out"], 1.0);
//! assert!(!span.is_recording());
//! ```
//!
//! Before [`init`] all of it does nothing. It depends on no other crate of Pampa.

mod context;
mod export;
mod flood;
mod health;
mod logs;
mod metric;
pub mod metrics;
mod panics;
mod sampler;
mod span;

use std::time::Duration;

pub use context::Context;
pub use export::system_trust;
pub use health::{HealthReporter, Member, liveness, member_joined, members, readiness};
pub use logs::{LogFormat, Settings};
pub use metric::{Metric, StatsRecorder, Words, scrape};
pub use opentelemetry::trace::SpanKind;
pub use panics::{Panic, contain};
pub use sampler::Sampler;
pub use span::{Span, is_tracing, key};

use self::export::Exporters;

/// How long a collector that does not answer may hold up the end of the process.
const SHUTDOWN_LIMIT: Duration = Duration::from_secs(1);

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
    let exporters = service.map(Exporters::start).transpose().map_err(TelemetryError::Thread)?;
    logs::install(settings, exporters.as_ref().and_then(|it| it.logs.as_ref()))
        .map_err(TelemetryError::Filter)?;
    for warning in exporters.iter().flat_map(|exporters| &exporters.warnings) {
        tracing::warn!("{warning}");
    }
    panics::install_hook(settings.log_panic_text);
    Ok(Telemetry { exporters })
}

impl Telemetry {
    /// Sends what is still queued.
    pub async fn shutdown(self) {
        flood::report_suppressed();
        if let Some(exporters) = self.exporters {
            let flushed = tokio::task::spawn_blocking(|| exporters.shut_down());
            _ = tokio::time::timeout(SHUTDOWN_LIMIT, flushed).await;
        }
    }
}
