//! Export over OTLP, as the standard `OTEL_*` variables ask for it.

use opentelemetry::KeyValue;
use opentelemetry_otlp::{
    LogExporter, MetricExporter, SpanExporter, WithTonicConfig,
    tonic_types::transport::ClientTlsConfig,
};
use opentelemetry_sdk::{
    Resource,
    logs::SdkLoggerProvider,
    metrics::SdkMeterProvider,
    resource::{EnvResourceDetector, TelemetryResourceDetector},
    trace::{BatchSpanProcessor, SpanProcessor},
};
use tokio::runtime::{Builder, Runtime};

use crate::{TelemetryError, metric::REGISTRY, sampler::RATIO, span::PROCESSOR};

/// The share of plain commands that is traced unless `OTEL_TRACES_SAMPLER` says otherwise.
const DEFAULT_RATIO: f64 = 0.001;

#[derive(Debug)]
pub(crate) struct Exporters {
    metrics: SdkMeterProvider,
    logs: Option<SdkLoggerProvider>,
    thread: Thread,
}

/// Carries the connections to the collector, so that they take no time from ticks.
#[derive(Debug)]
struct Thread(Option<Runtime>);

impl Exporters {
    pub fn start(service: &'static str) -> Result<Self, TelemetryError> {
        let ratio = if is_wanted("TRACES")? { ratio()? } else { None };
        let (sends_metrics, sends_logs) = (is_wanted("METRICS")?, is_wanted("LOGS")?);
        let runtime = (ratio.is_some() || sends_metrics || sends_logs).then(|| {
            Builder::new_multi_thread().worker_threads(1).thread_name("otlp").enable_all().build()
        });
        let thread = Thread(runtime.transpose().map_err(TelemetryError::Thread)?);
        let entered = thread.0.as_ref().map(Runtime::enter);
        let resource = resource(service);

        if let Some(ratio) = ratio {
            let exporter = trusting(SpanExporter::builder().with_tonic(), "TRACES").build()?;
            let mut processor = BatchSpanProcessor::builder(exporter).build();
            processor.set_resource(&resource);
            _ = (PROCESSOR.set(processor), RATIO.set(ratio));
        }

        let scraped = opentelemetry_prometheus::exporter().with_registry(REGISTRY.clone());
        let scraped = scraped.scope_info_enabled(false).build().expect("the registry is empty");
        let mut metrics =
            SdkMeterProvider::builder().with_resource(resource.clone()).with_reader(scraped);
        if sends_metrics {
            let exporter = trusting(MetricExporter::builder().with_tonic(), "METRICS").build()?;
            metrics = metrics.with_periodic_exporter(exporter);
        }
        let metrics = metrics.build();
        opentelemetry::global::set_meter_provider(metrics.clone());
        crate::metrics::LOG_SUPPRESSED.record(&[], 0.0);

        let logs = sends_logs
            .then(|| trusting(LogExporter::builder().with_tonic(), "LOGS").build())
            .transpose()?;
        let logs = logs.map(|exporter| {
            SdkLoggerProvider::builder()
                .with_resource(resource)
                .with_batch_exporter(exporter)
                .build()
        });
        drop(entered);
        Ok(Self { metrics, logs, thread })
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
fn resource(service: &'static str) -> Resource {
    let host = gethostname::gethostname().to_string_lossy().into_owned();
    let own = [
        KeyValue::new("service.name", service),
        KeyValue::new("service.version", env!("CARGO_PKG_VERSION")),
        KeyValue::new("service.instance.id", format!("{host}-{}", std::process::id())),
        KeyValue::new("host.name", host),
    ];
    Resource::builder_empty()
        .with_attributes(own)
        .with_detector(Box::new(TelemetryResourceDetector))
        .with_detector(Box::new(EnvResourceDetector::new()))
        .with_attributes(variable("OTEL_SERVICE_NAME").map(|it| KeyValue::new("service.name", it)))
        .build()
}

/// By itself the exporter trusts no authority at all.
fn trusting<B: WithTonicConfig>(exporter: B, signal: &str) -> B {
    match option(signal, "ENDPOINT").is_some_and(|(url, _)| !url.starts_with("http:")) {
        true => exporter.with_tls_config(ClientTlsConfig::new().with_enabled_roots()),
        false => exporter,
    }
}

/// The value of an exporter's option, and the variable that gave it.
fn option(signal: &str, option: &str) -> Option<(String, String)> {
    let names = [format!("{signal}_{option}"), option.to_owned()];
    let mut names = names.into_iter().map(|name| format!("OTEL_EXPORTER_OTLP_{name}"));
    names.find_map(|name| Some((word(&name)?, name)))
}

/// Whether a signal has an endpoint, and is not turned off.
fn is_wanted(signal: &str) -> Result<bool, TelemetryError> {
    if word("OTEL_SDK_DISABLED").as_deref() == Some("true") || option(signal, "ENDPOINT").is_none()
    {
        return Ok(false);
    }
    let name = format!("OTEL_{signal}_EXPORTER");
    match word(&name) {
        Some(value) if value == "none" => return Ok(false),
        Some(value) if value != "otlp" => {
            return Err(TelemetryError::Variable { name, value, wanted: "otlp or none" });
        }
        _ => {}
    }
    match option(signal, "PROTOCOL").filter(|(value, _)| value != "grpc") {
        Some((value, name)) => Err(TelemetryError::Variable { name, value, wanted: "grpc" }),
        None => Ok(true),
    }
}

/// `None` if nothing at all is to be traced.
fn ratio() -> Result<Option<f64>, TelemetryError> {
    let sampler = word("OTEL_TRACES_SAMPLER").unwrap_or("traceidratio".into());
    let (name, value, wanted) = match sampler.trim_start_matches("parentbased_") {
        "always_on" => return Ok(Some(1.0)),
        "always_off" => return Ok(None),
        "traceidratio" => {
            let name = "OTEL_TRACES_SAMPLER_ARG";
            let Some(value) = word(name) else { return Ok(Some(DEFAULT_RATIO)) };
            match value.parse() {
                Ok(ratio @ 0.0..=1.0) => return Ok(Some(ratio)),
                _ => (name, value, "a number from 0 to 1"),
            }
        }
        _ => ("OTEL_TRACES_SAMPLER", sampler, "always_on, always_off or traceidratio"),
    };
    Err(TelemetryError::Variable { name: name.into(), value, wanted })
}

/// An empty variable counts as unset, as the specification says.
fn variable(name: &str) -> Option<String> {
    Some(std::env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty())
}

fn word(name: &str) -> Option<String> {
    variable(name).map(|value| value.to_lowercase())
}
