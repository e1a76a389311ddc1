//! Reads `OTEL_*` variables by the specification's rules: an empty one is unset, words match in
//! any case, and a value that cannot be used is a warning.

use std::{collections::BTreeMap, fmt::Display, ops::RangeInclusive, time::Duration};

use ureq::http::Uri;

const GRPC_PORT: u16 = 4317;
const HTTP_PORT: u16 = 4318;

/// The longest duration that the specification asks for, in milliseconds.
pub(super) const LONGEST: u32 = i32::MAX as u32;

#[derive(Debug)]
pub(super) struct Variables {
    values: BTreeMap<String, String>,
    /// All that Pampa cannot honour. None of it stops the process.
    pub warnings: Vec<String>,
}

impl Variables {
    pub fn of_process() -> Self {
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        Self::new(std::env::vars_os().map(|(name, value)| (text(name), text(value))))
    }

    pub fn new(all: impl IntoIterator<Item = (String, String)>) -> Self {
        let all = all.into_iter().map(|(name, value)| (name, value.trim().to_owned()));
        let set = all.filter(|(name, value)| name.starts_with("OTEL_") && !value.is_empty());
        Self { values: set.collect(), warnings: Vec::new() }
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }

    /// What `parse` makes of the value in lower case.
    pub fn parsed<T>(
        &mut self,
        name: &str,
        wanted: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Option<T> {
        let value = self.text(name)?.to_owned();
        let parsed = parse(&value.to_lowercase());
        if parsed.is_none() {
            self.ignore(name, &value, wanted);
        }
        parsed
    }

    pub fn choice<T: Copy>(&mut self, name: &str, choices: &[(&str, T)]) -> Option<T> {
        let words: Vec<&str> = choices.iter().map(|&(word, _)| word).collect();
        self.parsed(name, &format!("one of {}", words.join(", ")), |value| {
            choices.iter().find(|&&(word, _)| word == value).map(|&(_, meaning)| meaning)
        })
    }

    pub fn switch(&mut self, name: &str) -> Option<bool> {
        self.choice(name, &[("true", true), ("false", false)])
    }

    pub fn number(&mut self, name: &str, range: RangeInclusive<u32>) -> Option<u32> {
        let wanted = format!("a whole number from {} to {}", range.start(), range.end());
        self.parsed(name, &wanted, |value| value.parse().ok().filter(|it| range.contains(it)))
    }

    /// The pause between exports. With 0 the exporter's thread would spin.
    pub fn interval(&mut self, name: &str, default_millis: u32) -> Duration {
        Duration::from_millis(self.number(name, 1..=LONGEST).unwrap_or(default_millis).into())
    }

    /// A list such as `a=1,b=two%20words`. `check` refuses an entry with `None`.
    pub fn pairs<T>(&mut self, name: &str, check: impl Fn(&str, &str) -> Option<T>) -> Vec<T> {
        let read = |entry: &str| {
            let (key, value) = entry.split_once('=').filter(|(key, _)| !key.trim().is_empty())?;
            let value = percent_encoding::percent_decode_str(value.trim()).decode_utf8().ok()?;
            check(key.trim(), &value)
        };
        let entries = self.text(name).unwrap_or_default().split(',');
        let entries: Vec<_> = entries.filter(|entry| !entry.trim().is_empty()).map(read).collect();
        if entries.iter().any(Option::is_none) {
            // It may hold a secret, so it is not quoted.
            let wanted = "NAME=VALUE, with the value percent-encoded";
            self.warn(format!("an entry of {name} is ignored: it must be {wanted}"));
        }
        entries.into_iter().flatten().collect()
    }

    fn ignore(&mut self, name: &str, value: &str, wanted: &str) {
        self.warn(format!("{name} is {value:?}, which is ignored: it must be {wanted}"));
    }

    /// A variable that all signals share is read three times, and is warned of once.
    fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

/// `traces`, `metrics` or `logs`. It reads its own `OTEL_EXPORTER_OTLP_*` variables.
#[derive(Clone, Copy, Debug)]
pub(super) struct Signal(pub &'static str);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Transport {
    Grpc,
    Http,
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
    pub fn option<T>(self, option: &str, read: impl FnMut(&str) -> Option<T>) -> Option<T> {
        self.variables(option).iter().map(String::as_str).find_map(read)
    }

    /// To fall back would be to send to another collector, or to trust another authority.
    pub fn give_up(self, variables: &mut Variables, cause: impl Display) {
        variables.warn(format!("{} are not exported: {cause}", self.0));
    }

    /// Whether the signal goes over OTLP. It does unasked only if it has an endpoint.
    pub fn is_wanted(self, variables: &mut Variables) -> bool {
        let name = format!("OTEL_{}_EXPORTER", self.0.to_uppercase());
        let list = variables.text(&name).unwrap_or_default().to_owned();
        let mut asked = None;
        for entry in list.split(',').map(str::trim).filter(|entry| !entry.is_empty()) {
            match (self.0, entry.to_lowercase().as_str()) {
                (_, "otlp") => asked = Some(true),
                // The admin port always serves Prometheus.
                (_, "none") | ("metrics", "prometheus") => asked = asked.or(Some(false)),
                _ => variables.ignore(&name, entry, "otlp or none"),
            }
        }
        asked.unwrap_or_else(|| variables.text(&self.variable(variables, "ENDPOINT")).is_some())
    }

    pub fn transport(self, variables: &mut Variables) -> Option<Transport> {
        self.option("PROTOCOL", |name| {
            if variables.text(name)?.eq_ignore_ascii_case("http/json") {
                let instead = "sending http/protobuf, which collectors take at the same URL";
                variables.warn(format!("{name} is \"http/json\": {instead}"));
                return Some(Transport::Http);
            }
            variables.choice(name, &[("grpc", Transport::Grpc), ("http/protobuf", Transport::Http)])
        })
    }

    pub fn url(
        self,
        variables: &mut Variables,
        chosen: Option<Transport>,
    ) -> Result<String, String> {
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
        let parsed = parsed.ok_or_else(|| format!("{name}: it is not an http or https URL"))?;
        if chosen.is_none() && (parsed.port_u16() == Some(HTTP_PORT) || parsed.path() != "/") {
            variables.warn(format!(
                "{name} looks like a URL for OTLP over HTTP, but gRPC is the default: \
                 set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf"
            ));
        }
        Ok(parsed.to_string())
    }
}
