//! What operators can see: traces, metrics, logs, health and the live map.

mod export;
mod health;
mod live_map;
mod logs;
mod metrics;
mod traces;

/// The manual, which the tests hold to what the processes do.
const MANUAL: &str = include_str!("../../../docs/observability.md");
