//! Reads `OTEL_*` variables by the specification's rules: an empty one is unset, words match in
//! any case, and a value that cannot be used is a warning.

use std::{collections::BTreeMap, ops::RangeInclusive, time::Duration};

use opentelemetry_otlp::ExporterBuildError;

/// The longest duration that the specification asks for, in milliseconds.
pub(super) const LONGEST: u32 = i32::MAX as u32;

/// Something in the variables that Pampa cannot honour. None stops the process.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Warning {
    /// The default takes its place.
    #[error("{name} is {value:?}, which is ignored: it must be {wanted}")]
    Ignored { name: String, value: String, wanted: String },
    /// It may hold a secret, so it is not quoted.
    #[error("an entry of {name} is ignored: it must be NAME=VALUE, with the value percent-encoded")]
    Entry { name: String },
    #[error(
        "{name} is \"http/json\": sending http/protobuf, which collectors take at the same URL"
    )]
    Json { name: String },
    #[error(
        "{name} looks like a URL for OTLP over HTTP, but gRPC is the default: \
         set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf"
    )]
    LooksLikeHttp { name: String },
    /// To fall back would be to send to another collector, or to trust another authority.
    #[error("{signal} are not exported: {name}: {cause}")]
    Unusable { signal: &'static str, name: String, cause: String },
    #[error("{signal} are not exported: {cause}")]
    Exporter { signal: &'static str, cause: ExporterBuildError },
}

#[derive(Debug)]
pub(super) struct Variables {
    values: BTreeMap<String, String>,
    pub warnings: Vec<Warning>,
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
            self.warn(Warning::Ignored { name: name.into(), value, wanted: wanted.into() });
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
            self.warn(Warning::Entry { name: name.into() });
        }
        entries.into_iter().flatten().collect()
    }

    /// A variable that all signals share is read three times, and is warned of once.
    pub fn warn(&mut self, warning: Warning) {
        if self.warnings.iter().all(|known| known.to_string() != warning.to_string()) {
            self.warnings.push(warning);
        }
    }
}
