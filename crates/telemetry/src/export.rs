//! Export over OTLP, as the standard `OTEL_*` variables ask for it.

mod destination;
mod http;
mod trust;
mod variables;

use std::time::Duration;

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

use self::{
    destination::{Destination, Signal, Transport},
    variables::{Variables, Warning},
};
use crate::{TelemetryError, metric::REGISTRY, sampler::RATIO, span::PROCESSOR};

/// The share of plain commands that is traced unless `OTEL_TRACES_SAMPLER` says otherwise.
const DEFAULT_RATIO: f64 = 0.001;
/// A queue's memory is taken at the start.
const LONGEST_QUEUE: u32 = 1 << 20;

/// Builds an exporter, or warns. It is a macro as the signals' builders share no trait.
macro_rules! exporter {
    ($builder:expr, $destination:ident, $variables:ident) => {{
        let signal = $destination.signal.0;
        let built = match $destination.transport {
            Transport::Grpc => $destination.over_grpc($builder.with_tonic()).build(),
            Transport::Http => $destination.over_http($builder.with_http()).build(),
        };
        built.map_err(|cause| $variables.warn(Warning::Exporter { signal, cause })).ok()
    }};
}

#[derive(Debug)]
pub(crate) struct Exporters {
    metrics: SdkMeterProvider,
    logs: Option<SdkLoggerProvider>,
    thread: Thread,
    /// They are found before there is a log to put them in.
    pub warnings: Vec<Warning>,
}

/// Carries the gRPC connections to the collector, so that they take no time from ticks.
#[derive(Debug)]
struct Thread(Option<Runtime>);

/// How spans or log lines wait for their export.
struct Batching {
    queue: usize,
    batch: usize,
    delay: Duration,
}

impl Exporters {
    pub fn start(service: &'static str) -> Result<Self, TelemetryError> {
        let mut variables = Variables::of_process();
        let destinations = ["traces", "metrics", "logs"]
            .map(|signal| Destination::of(Signal(signal), &mut variables));
        let uses_grpc = destinations.iter().flatten().any(|it| it.transport == Transport::Grpc);
        let runtime = uses_grpc.then(|| {
            Builder::new_multi_thread().worker_threads(1).thread_name("otlp").enable_all().build()
        });
        let thread = Thread(runtime.transpose().map_err(TelemetryError::Thread)?);
        let entered = thread.0.as_ref().map(Runtime::enter);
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
        drop(entered);
        Ok(Self { metrics, logs, thread, warnings: variables.warnings })
    }

    pub fn logs(&self) -> Option<&SdkLoggerProvider> {
        self.logs.as_ref()
    }

    /// Blocks until the collector has taken what is queued.
    pub fn shut_down(self) {
        _ = PROCESSOR.get().map(SpanProcessor::shutdown);
        _ = self.logs.map(|logs| logs.shutdown());
        _ = self.metrics.shutdown();
        drop(self.thread);
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        // A plain drop would panic inside another runtime.
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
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
    let Batching { queue, batch, delay } = Batching::read(variables, "BSP", 5000);
    let config = trace::BatchConfigBuilder::default()
        .with_max_queue_size(queue)
        .with_max_export_batch_size(batch)
        .with_scheduled_delay(delay);
    let exporter = exporter!(SpanExporter::builder(), to, variables)?;
    Some((BatchSpanProcessor::builder(exporter).with_batch_config(config.build()).build(), ratio))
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
    Some(
        PeriodicReader::builder(exporter!(builder, to, variables)?).with_interval(interval).build(),
    )
}

fn log_export(to: Destination, variables: &mut Variables) -> Option<BatchLogProcessor> {
    let Batching { queue, batch, delay } = Batching::read(variables, "BLRP", 1000);
    let config = logs::BatchConfigBuilder::default()
        .with_max_queue_size(queue)
        .with_max_export_batch_size(batch)
        .with_scheduled_delay(delay);
    let exporter = exporter!(LogExporter::builder(), to, variables)?;
    Some(BatchLogProcessor::builder(exporter).with_batch_config(config.build()).build())
}

/// `None` if nothing at all is to be traced.
fn ratio(variables: &mut Variables) -> Option<f64> {
    let wanted = "always_on, always_off or traceidratio, each with or without parentbased_";
    let all_or_none = variables.parsed("OTEL_TRACES_SAMPLER", wanted, |sampler| {
        match sampler.trim_start_matches("parentbased_") {
            "always_on" => Some(Some(true)),
            "always_off" => Some(Some(false)),
            "traceidratio" => Some(None),
            _ => None,
        }
    });
    if let Some(all) = all_or_none.flatten() {
        return all.then_some(1.0);
    }
    let share = |text: &str| text.parse().ok().filter(|share| (0.0..=1.0).contains(share));
    let ratio = variables.parsed("OTEL_TRACES_SAMPLER_ARG", "a number from 0 to 1", share);
    Some(ratio.unwrap_or(DEFAULT_RATIO))
}

impl Batching {
    /// The SDK reads these too, but warns of nothing, and takes sizes with which it cannot work.
    fn read(variables: &mut Variables, processor: &str, default_delay_millis: u32) -> Self {
        let name = |option| format!("OTEL_{processor}_{option}");
        let mut size = |option, default| {
            variables.number(&name(option), 1..=LONGEST_QUEUE).unwrap_or(default) as usize
        };
        Self {
            queue: size("MAX_QUEUE_SIZE", 2048),
            batch: size("MAX_EXPORT_BATCH_SIZE", 512),
            delay: variables.interval(&name("SCHEDULE_DELAY"), default_delay_millis),
        }
    }
}
