//! Export over OTLP, as the standard `OTEL_*` variables ask for it.

mod destination;
mod http;
mod trust;
mod variables;

use opentelemetry::KeyValue;
use opentelemetry_otlp::{LogExporter, MetricExporter, SpanExporter};
use opentelemetry_sdk::{
    Resource,
    logs::{self, BatchLogProcessor, SdkLoggerProvider},
    metrics::{PeriodicReader, SdkMeterProvider, Temporality},
    resource::TelemetryResourceDetector,
    trace::{self, BatchSpanProcessor, SpanProcessor},
};
use tokio::runtime::{Builder, Runtime};

pub use self::trust::system_trust;
use self::{
    destination::Destination,
    variables::{Signal, Transport, Variables},
};
use crate::{metric::REGISTRY, sampler::RATIO, span::PROCESSOR};

/// The share of plain commands that is traced unless `OTEL_TRACES_SAMPLER` says otherwise.
const DEFAULT_RATIO: f64 = 0.001;
/// A queue's memory is taken at the start.
const LONGEST_QUEUE: u32 = 1 << 20;

/// Builds an exporter, or warns. It is a macro as the signals' builders share no trait.
macro_rules! exporter {
    ($builder:expr, $destination:ident, $variables:ident) => {{
        let signal = $destination.signal;
        let built = match $destination.transport {
            Transport::Grpc => $destination.over_grpc($builder.with_tonic()).build(),
            Transport::Http => $destination.over_http($builder.with_http()).build(),
        };
        built.map_err(|cause| signal.give_up($variables, cause)).ok()
    }};
}

/// How spans or log lines wait for their export.
///
/// The SDK reads these too, but warns of nothing, and takes sizes with which it cannot work.
macro_rules! batching {
    ($sdk:ident, $variables:ident, $processor:literal, $delay_millis:literal) => {{
        let name = |option| format!("OTEL_{}_{option}", $processor);
        let mut size = |option| $variables.number(&name(option), 1..=LONGEST_QUEUE);
        $sdk::BatchConfigBuilder::default()
            .with_max_queue_size(size("MAX_QUEUE_SIZE").unwrap_or(2048) as usize)
            .with_max_export_batch_size(size("MAX_EXPORT_BATCH_SIZE").unwrap_or(512) as usize)
            .with_scheduled_delay($variables.interval(&name("SCHEDULE_DELAY"), $delay_millis))
            .build()
    }};
}

#[derive(Debug)]
pub(crate) struct Exporters {
    metrics: SdkMeterProvider,
    pub logs: Option<SdkLoggerProvider>,
    /// They are found before there is a log to put them in.
    pub warnings: Vec<String>,
}

impl Exporters {
    pub fn start(service: &'static str) -> std::io::Result<Self> {
        let mut variables = Variables::of_process();
        let destinations = ["traces", "metrics", "logs"]
            .map(|signal| Destination::of(Signal(signal), &mut variables));
        let uses_grpc = destinations.iter().flatten().any(|it| it.transport == Transport::Grpc);
        let _entered = uses_grpc.then(grpc_thread).transpose()?.map(Runtime::enter);
        let resource = resource(service, &mut variables);
        let [traces, metrics, logs] = destinations;

        if let Some((mut processor, ratio)) = traces.and_then(|to| span_export(to, &mut variables))
        {
            processor.set_resource(&resource);
            _ = (PROCESSOR.set(processor), RATIO.set(ratio));
        }

        let scraped = opentelemetry_prometheus::exporter().with_registry(REGISTRY.clone());
        let scraped = scraped.scope_info_enabled(false).build().expect("the registry is empty");
        let provider =
            SdkMeterProvider::builder().with_resource(resource.clone()).with_reader(scraped);
        let metrics = match metrics.and_then(|to| metric_export(to, &mut variables)) {
            Some(reader) => provider.with_reader(reader).build(),
            None => provider.build(),
        };
        opentelemetry::global::set_meter_provider(metrics.clone());
        crate::metrics::LOG_SUPPRESSED.record(&[], 0.0);

        let logs = logs.and_then(|to| log_export(to, &mut variables)).map(|processor| {
            SdkLoggerProvider::builder()
                .with_resource(resource)
                .with_log_processor(processor)
                .build()
        });
        Ok(Self { metrics, logs, warnings: variables.warnings })
    }

    /// Blocks until the collector has taken what is queued.
    pub fn shut_down(self) {
        _ = PROCESSOR.get().map(SpanProcessor::shutdown);
        _ = self.logs.map(|logs| logs.shutdown());
        _ = self.metrics.shutdown();
    }
}

/// Carries the connections to the collector until the process ends, so that ticks lose no time.
fn grpc_thread() -> std::io::Result<&'static Runtime> {
    let mut builder = Builder::new_multi_thread();
    Ok(Box::leak(Box::new(builder.worker_threads(1).thread_name("otlp").enable_all().build()?)))
}

/// Later attributes win, so the variables override Pampa's own.
fn resource(service: &'static str, variables: &mut Variables) -> Resource {
    let host = gethostname::gethostname().to_string_lossy().into_owned();
    let own = [
        KeyValue::new("service.name", service),
        KeyValue::new("service.version", env!("CARGO_PKG_VERSION")),
        KeyValue::new("service.instance.id", format!("{host}-{}", std::process::id())),
        KeyValue::new("host.name", host),
    ];
    let attribute = |key: &str, value: &str| Some(KeyValue::new(key.to_owned(), value.to_owned()));
    let name = variables.text("OTEL_SERVICE_NAME").and_then(|name| attribute("service.name", name));
    Resource::builder_empty()
        .with_attributes(own)
        .with_detector(Box::new(TelemetryResourceDetector))
        // The SDK's detector leaves the values percent-encoded.
        .with_attributes(variables.pairs("OTEL_RESOURCE_ATTRIBUTES", attribute))
        .with_attributes(name)
        .build()
}

/// Also gives the share of plain commands to trace.
fn span_export(to: Destination, variables: &mut Variables) -> Option<(BatchSpanProcessor, f64)> {
    let ratio = ratio(variables)?;
    let config = batching!(trace, variables, "BSP", 5000);
    let exporter = exporter!(SpanExporter::builder(), to, variables)?;
    Some((BatchSpanProcessor::builder(exporter).with_batch_config(config).build(), ratio))
}

fn metric_export(
    to: Destination,
    variables: &mut Variables,
) -> Option<PeriodicReader<MetricExporter>> {
    let choices = [
        ("cumulative", Temporality::Cumulative),
        ("delta", Temporality::Delta),
        ("lowmemory", Temporality::LowMemory),
    ];
    let chosen = variables.choice("OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE", &choices);
    let builder = MetricExporter::builder().with_temporality(chosen.unwrap_or_default());
    let interval = variables.interval("OTEL_METRIC_EXPORT_INTERVAL", 60_000);
    let exporter = exporter!(builder, to, variables)?;
    Some(PeriodicReader::builder(exporter).with_interval(interval).build())
}

fn log_export(to: Destination, variables: &mut Variables) -> Option<BatchLogProcessor> {
    let config = batching!(logs, variables, "BLRP", 1000);
    let exporter = exporter!(LogExporter::builder(), to, variables)?;
    Some(BatchLogProcessor::builder(exporter).with_batch_config(config).build())
}

/// `None` if nothing at all is to be traced.
fn ratio(variables: &mut Variables) -> Option<f64> {
    let wanted = "always_on, always_off or traceidratio, each with or without parentbased_";
    let sampler = variables.parsed("OTEL_TRACES_SAMPLER", wanted, |sampler| {
        let known = ["always_on", "always_off", "traceidratio"];
        known.into_iter().find(|&it| it == sampler.trim_start_matches("parentbased_"))
    });
    let share = |text: &str| text.parse().ok().filter(|share| (0.0..=1.0).contains(share));
    match sampler {
        Some("always_on") => Some(1.0),
        Some("always_off") => None,
        _ => variables
            .parsed("OTEL_TRACES_SAMPLER_ARG", "a number from 0 to 1", share)
            .or(Some(DEFAULT_RATIO)),
    }
}
