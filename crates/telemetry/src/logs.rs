//! Where log lines go.

use std::io::{IsTerminal, stderr};

use opentelemetry_appender_tracing::layer::OpenTelemetryTracingBridge;
use opentelemetry_sdk::logs::SdkLoggerProvider;
use tracing_subscriber::{
    EnvFilter,
    filter::{ParseError, filter_fn},
    fmt,
    prelude::*,
};

use crate::flood::FloodLimit;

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
    pub log_panic_text: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    /// One object a line
    Json,
}

pub(crate) fn install(
    settings: &Settings,
    collector: Option<&SdkLoggerProvider>,
) -> Result<(), ParseError> {
    let filter = EnvFilter::try_new(&settings.log)?;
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
        .with(FloodLimit::start())
        .with(filter)
        .init();
    Ok(())
}
