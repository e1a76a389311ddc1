//! Where one signal goes and how, by the `OTEL_EXPORTER_OTLP_*` variables.

use std::time::Duration;

use opentelemetry_otlp::{
    Compression, Protocol, WithExportConfig, WithHttpConfig, WithTonicConfig,
};
use tonic::metadata::MetadataMap;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Uri};

use super::{
    http::HttpSender,
    trust::Trust,
    variables::{LONGEST, Variables, Warning},
};

const GRPC_PORT: u16 = 4317;
const HTTP_PORT: u16 = 4318;
const DEFAULT_TIMEOUT_MILLIS: u32 = 10_000;

/// `traces`, `metrics` or `logs`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Signal(pub &'static str);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Transport {
    Grpc,
    Http,
}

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

impl Signal {
    /// The variable that gives an option: this signal's own if it is set, or else the shared one.
    pub fn variable(self, variables: &Variables, option: &str) -> String {
        let [own, shared] = self.variables(option);
        if variables.text(&own).is_some() { own } else { shared }
    }

    fn variables(self, option: &str) -> [String; 2] {
        [format!("{}_{option}", self.0.to_uppercase()), option.into()]
            .map(|end| format!("OTEL_EXPORTER_OTLP_{end}"))
    }

    /// The first value that `read` can use.
    fn option<T>(self, option: &str, read: impl FnMut(&str) -> Option<T>) -> Option<T> {
        self.variables(option).iter().map(String::as_str).find_map(read)
    }

    pub fn unusable(self, name: &str, cause: impl ToString) -> Warning {
        Warning::Unusable { signal: self.0, name: name.into(), cause: cause.to_string() }
    }

    /// Whether the signal goes over OTLP. It does unasked only if it has an endpoint.
    fn is_wanted(self, variables: &mut Variables) -> bool {
        let name = format!("OTEL_{}_EXPORTER", self.0.to_uppercase());
        let list = variables.text(&name).unwrap_or_default().to_owned();
        let mut asked = None;
        for entry in list.split(',').map(str::trim).filter(|entry| !entry.is_empty()) {
            match (self.0, entry.to_lowercase().as_str()) {
                (_, "otlp") => asked = Some(true),
                // The admin port always serves Prometheus.
                (_, "none") | ("metrics", "prometheus") => asked = asked.or(Some(false)),
                _ => variables.warn(Warning::Ignored {
                    name: name.clone(),
                    value: entry.into(),
                    wanted: "otlp or none".into(),
                }),
            }
        }
        asked.unwrap_or_else(|| variables.text(&self.variable(variables, "ENDPOINT")).is_some())
    }

    fn transport(self, variables: &mut Variables) -> Option<Transport> {
        self.option("PROTOCOL", |name| {
            if variables.text(name)?.eq_ignore_ascii_case("http/json") {
                variables.warn(Warning::Json { name: name.into() });
                return Some(Transport::Http);
            }
            variables.choice(name, &[("grpc", Transport::Grpc), ("http/protobuf", Transport::Http)])
        })
    }

    fn url(self, variables: &mut Variables, chosen: Option<Transport>) -> Result<String, Warning> {
        let name = self.variable(variables, "ENDPOINT");
        let is_http = chosen == Some(Transport::Http);
        let default = format!("http://localhost:{}", if is_http { HTTP_PORT } else { GRPC_PORT });
        let mut url = variables.text(&name).map_or(default, Into::into);
        if !is_http && url.starts_with("unix:") {
            return Ok(url);
        }
        if !url.contains("://") {
            let insecure = self.option("INSECURE", |name| variables.switch(name));
            url.insert_str(0, if insecure == Some(true) { "http://" } else { "https://" });
        }
        if is_http && name == "OTEL_EXPORTER_OTLP_ENDPOINT" {
            url = format!("{}/v1/{}", url.trim_end_matches('/'), self.0);
        }
        let parsed = url.parse::<Uri>().ok();
        let parsed = parsed.filter(|url| matches!(url.scheme_str(), Some("http" | "https")));
        let parsed =
            parsed.ok_or_else(|| self.unusable(&name, "it is not an http or https URL"))?;
        if chosen.is_none() && (parsed.port_u16() == Some(HTTP_PORT) || parsed.path() != "/") {
            variables.warn(Warning::LooksLikeHttp { name });
        }
        Ok(parsed.to_string())
    }
}

impl Destination {
    /// `None` if the signal is off, or cannot be sent where it was meant to go.
    pub fn of(signal: Signal, variables: &mut Variables) -> Option<Self> {
        if variables.switch("OTEL_SDK_DISABLED") == Some(true) || !signal.is_wanted(variables) {
            return None;
        }
        Self::read(signal, variables).map_err(|warning| variables.warn(warning)).ok()
    }

    fn read(signal: Signal, variables: &mut Variables) -> Result<Self, Warning> {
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
