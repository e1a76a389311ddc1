//! Where log lines go.

use std::io::{IsTerminal, stderr};

use opentelemetry_appender_tracing::layer::OpenTelemetryTracingBridge;
use opentelemetry_sdk::logs::SdkLoggerProvider;
use tracing_subscriber::{EnvFilter, filter::filter_fn, fmt, prelude::*};

use crate::{LogFormat, Settings, TelemetryError, flood::FloodGate};

pub(crate) fn install(
    settings: &Settings,
    collector: Option<&SdkLoggerProvider>,
) -> Result<(), TelemetryError> {
    let filter = EnvFilter::try_new(&settings.log).map_err(TelemetryError::Filter)?;
    let lines = fmt::layer().with_writer(stderr);
    let lines = match settings.log_format {
        LogFormat::Text => lines.with_ansi(stderr().is_terminal()).boxed(),
        LogFormat::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
    };
    // What the exporter's own libraries say of sending a line would make more lines to send.
    let own = filter_fn(|line| line.target().starts_with("pampa"));
    let exported = collector.map(|it| OpenTelemetryTracingBridge::new(it).with_filter(own));
    tracing_subscriber::registry()
        .with(lines)
        .with(exported)
        .with(FloodGate::open())
        .with(filter)
        .init();
    Ok(())
}
