//! Where one signal goes and how, by the `OTEL_EXPORTER_OTLP_*` variables.

use std::time::Duration;

use opentelemetry_otlp::{
    Compression, Protocol, WithExportConfig, WithHttpConfig, WithTonicConfig,
};
use tonic::metadata::MetadataMap;
use ureq::http::{HeaderMap, HeaderName, HeaderValue};

use super::{
    http::HttpSender,
    trust::Trust,
    variables::{LONGEST, Signal, Transport, Variables},
};

const DEFAULT_TIMEOUT_MILLIS: u32 = 10_000;

pub(super) struct Destination {
    pub signal: Signal,
    pub transport: Transport,
    url: String,
    /// Present if the URL is `https`.
    trust: Option<Trust>,
    headers: HeaderMap,
    timeout: Duration,
    compression: Option<Compression>,
}

impl Destination {
    /// `None` if the signal is off, or cannot be sent where it was meant to go.
    pub fn of(signal: Signal, variables: &mut Variables) -> Option<Self> {
        if variables.switch("OTEL_SDK_DISABLED") == Some(true) || !signal.is_wanted(variables) {
            return None;
        }
        Self::read(signal, variables).map_err(|cause| signal.give_up(variables, cause)).ok()
    }

    fn read(signal: Signal, variables: &mut Variables) -> Result<Self, String> {
        let transport = signal.transport(variables);
        let url = signal.url(variables, transport)?;
        let trust =
            url.starts_with("https:").then(|| Trust::read(signal, variables)).transpose()?;
        let headers = variables.pairs(&signal.variable(variables, "HEADERS"), |name, value| {
            let mut value = HeaderValue::from_str(value).ok()?;
            value.set_sensitive(true);
            Some((name.parse::<HeaderName>().ok()?, value))
        });
        let timeout = match signal.option("TIMEOUT", |name| variables.number(name, 0..=LONGEST)) {
            None => DEFAULT_TIMEOUT_MILLIS,
            // The specification's way to say "no limit".
            Some(0) => LONGEST,
            Some(millis) => millis,
        };
        let compressions = [("gzip", Some(Compression::Gzip)), ("none", None)];
        let compression =
            signal.option("COMPRESSION", |name| variables.choice(name, &compressions));
        Ok(Self {
            signal,
            transport: transport.unwrap_or(Transport::Grpc),
            url,
            trust,
            headers: headers.into_iter().collect(),
            timeout: Duration::from_millis(timeout.into()),
            compression: compression.flatten(),
        })
    }

    pub fn over_grpc<B: WithExportConfig + WithTonicConfig>(self, mut exporter: B) -> B {
        if let Some(trust) = self.trust {
            exporter = exporter.with_tls_config(trust.for_grpc());
        }
        if let Some(compression) = self.compression {
            exporter = exporter.with_compression(compression);
        }
        exporter
            .with_endpoint(self.url)
            .with_timeout(self.timeout)
            .with_metadata(MetadataMap::from_headers(self.headers))
    }

    pub fn over_http<B: WithExportConfig + WithHttpConfig>(self, mut exporter: B) -> B {
        if let Some(compression) = self.compression {
            exporter = exporter.with_compression(compression);
        }
        let tls = self.trust.map(Trust::for_http);
        exporter
            .with_protocol(Protocol::HttpBinary)
            .with_endpoint(self.url)
            .with_timeout(self.timeout)
            .with_http_client(HttpSender::new(self.signal, tls, self.headers, self.timeout))
    }
}

#[cfg(test)]
mod tests {
    use super::{Destination, Signal, Transport, Variables};

    /// Where metrics go, and the number of warnings. `@` stands for `OTEL_EXPORTER_OTLP_`.
    fn metrics(settings: &str) -> (Option<(Transport, String)>, usize) {
        let settings = settings.replace('@', "OTEL_EXPORTER_OTLP_");
        let pairs = settings.split(' ').filter_map(|setting| setting.split_once('='));
        let mut variables = Variables::new(pairs.map(|(name, value)| (name.into(), value.into())));
        let destination = Destination::of(Signal("metrics"), &mut variables);
        (destination.map(|it| (it.transport, it.url)), variables.warnings.len())
    }

    #[test]
    fn the_url_and_the_transport_follow_the_specification() {
        let grpc = |url: &str| Some((Transport::Grpc, url.to_owned()));
        let http = |url: &str| Some((Transport::Http, url.to_owned()));
        for (settings, destination, warnings) in [
            ("", None, 0),
            ("@ENDPOINT=http://c:4317", grpc("http://c:4317/"), 0),
            ("@ENDPOINT=http://c:4318", grpc("http://c:4318/"), 1),
            ("@ENDPOINT=c:4317", grpc("https://c:4317/"), 0),
            ("@ENDPOINT=c:4317 @INSECURE=TRUE", grpc("http://c:4317/"), 0),
            ("@ENDPOINT=https://c @INSECURE=true", grpc("https://c/"), 0),
            ("@ENDPOINT=unix:///run/c", grpc("unix:///run/c"), 0),
            ("@ENDPOINT=ftp://c", None, 1),
            ("@ENDPOINT=http://c/A/ @PROTOCOL=HTTP/protobuf", http("http://c/A/v1/metrics"), 0),
            ("@ENDPOINT=http://c @PROTOCOL=http/json", http("http://c/v1/metrics"), 1),
            ("@METRICS_ENDPOINT=http://c/m @PROTOCOL=http/protobuf", http("http://c/m"), 0),
            ("@METRICS_ENDPOINT= @ENDPOINT=http://c @PROTOCOL=pigeon", grpc("http://c/"), 1),
            ("@ENDPOINT=http://c @PROTOCOL=http/json @METRICS_PROTOCOL=grpc", grpc("http://c/"), 0),
            ("@TRACES_ENDPOINT=http://c", None, 0),
            ("OTEL_METRICS_EXPORTER=otlp", grpc("http://localhost:4317/"), 0),
            ("@ENDPOINT=http://c OTEL_METRICS_EXPORTER=prometheus", None, 0),
            ("@ENDPOINT=http://c OTEL_METRICS_EXPORTER=prometheus,otlp", grpc("http://c/"), 0),
            ("@ENDPOINT=http://c OTEL_METRICS_EXPORTER=console", grpc("http://c/"), 1),
            ("@ENDPOINT=http://c OTEL_SDK_DISABLED=True", None, 0),
            ("@ENDPOINT=http://c OTEL_SDK_DISABLED=1", grpc("http://c/"), 1),
            ("@ENDPOINT=https://c @CLIENT_KEY=key.pem", None, 1),
        ] {
            assert_eq!(metrics(settings), (destination, warnings), "{settings}");
        }
    }
}
