//! Instruments that can be declared as statics, and what feeds them.

use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use opentelemetry::{
    KeyValue,
    metrics::{Counter, Gauge, Histogram, UpDownCounter},
};
use prometheus::{Registry, TextEncoder};

/// In seconds.
const BUCKETS: [f64; 14] =
    [0.0001, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0];
const WORD_LIMIT: usize = 64;
const WORD_LENGTH: usize = 32;

pub(crate) static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::new);

/// Every metric, in Prometheus's text format.
pub fn scrape() -> String {
    TextEncoder::new().encode_to_string(&REGISTRY.gather()).expect("the SDK makes valid metrics")
}

/// One of [`metrics`](crate::metrics). Label values are `'static`, so no id or name can be one.
#[derive(Debug)]
pub struct Metric {
    kind: Kind,
    name: &'static str,
    unit: &'static str,
    labels: &'static [&'static str],
    help: &'static str,
    instrument: OnceLock<Instrument>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    /// It only rises.
    Counter,
    /// A size, summed over the shards of one process.
    UpDown,
    /// A size that all the shards of one process see alike.
    Gauge,
    Histogram,
}

#[derive(Debug)]
enum Instrument {
    Counter(Counter<f64>),
    UpDown(UpDownCounter<f64>),
    Gauge(Gauge<f64>),
    Histogram(Histogram<f64>),
}

impl Metric {
    pub(crate) const fn new(
        kind: Kind,
        name: &'static str,
        unit: &'static str,
        labels: &'static [&'static str],
        help: &'static str,
    ) -> Self {
        Self { kind, name, unit, labels, help, instrument: OnceLock::new() }
    }

    /// Adds to a counter, sets a gauge, or notes a time in seconds in a histogram.
    pub fn record(&self, labels: &[&'static str], value: f64) {
        debug_assert_eq!(labels.len(), self.labels.len(), "the labels of {}", self.name);
        let pair = |(&key, &value): (&&'static str, &&'static str)| KeyValue::new(key, value);
        let labels: Vec<KeyValue> = self.labels.iter().zip(labels).map(pair).collect();
        match self.instrument.get_or_init(|| self.build()) {
            Instrument::Counter(total) => total.add(value, &labels),
            Instrument::UpDown(level) => level.add(value, &labels),
            Instrument::Gauge(last) => last.record(value, &labels),
            Instrument::Histogram(times) => times.record(value, &labels),
        }
    }

    /// Shows a counter as 0 for these values of its label. Prometheus sees no rise from nothing to 1.
    pub fn announce(&self, values: &[&'static str]) {
        values.iter().for_each(|&value| self.record(&[value], 0.0));
    }

    fn build(&self) -> Instrument {
        let meter = opentelemetry::global::meter("pampa");
        macro_rules! described {
            ($builder:ident) => {
                meter.$builder(self.name).with_unit(self.unit).with_description(self.help.trim())
            };
        }
        match self.kind {
            Kind::Counter => Instrument::Counter(described!(f64_counter).build()),
            Kind::UpDown => Instrument::UpDown(described!(f64_up_down_counter).build()),
            Kind::Gauge => Instrument::Gauge(described!(f64_gauge).build()),
            Kind::Histogram => Instrument::Histogram(
                described!(f64_histogram).with_boundaries(BUCKETS.into()).build(),
            ),
        }
    }
}

/// Feeds metrics from a state machine's own counts. Dropping it takes its sizes back.
#[derive(Debug, Default)]
pub struct StatsRecorder(Vec<(&'static Metric, Vec<&'static str>, f64)>);

impl StatsRecorder {
    /// `value` is a size now, or a count since the readings were made.
    pub fn set(
        &mut self,
        metric: &'static Metric,
        labels: &[&'static str],
        value: impl TryInto<u64>,
    ) {
        let value = value.try_into().unwrap_or(0) as f64;
        let found = self.0.iter_mut().find(|it| std::ptr::eq(it.0, metric) && it.1 == labels);
        let last = found.map(|(_, _, last)| std::mem::replace(last, value));
        if last.is_none() {
            self.0.push((metric, labels.into(), value));
        }
        if metric.kind == Kind::Gauge {
            metric.record(labels, value);
        } else if last != Some(value) {
            metric.record(labels, value - last.unwrap_or(0.0));
        }
    }
}

impl Drop for StatsRecorder {
    fn drop(&mut self) {
        for (metric, labels, last) in self.0.iter().filter(|it| it.0.kind == Kind::UpDown) {
            metric.record(labels, -last);
        }
    }
}

/// Makes label values of the words that a game chooses, of which there could be any number.
#[derive(Debug, Default)]
pub struct Words(Mutex<Vec<&'static str>>);

impl Words {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// `other` for what is not a short lower-case word, or once there are too many.
    pub fn label(&self, word: &str) -> &'static str {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(found) = known.iter().find(|&&it| it == word) {
            return found;
        }
        let is_word = (1..=WORD_LENGTH).contains(&word.len())
            && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
        if !is_word || known.len() >= WORD_LIMIT {
            return "other";
        }
        let word = word.to_owned().leak();
        known.push(word);
        word
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn a_game_cannot_make_labels_without_end() {
        let words = Words::new();
        assert_eq!(words.label("too_far"), "too_far");
        assert_eq!(words.label("Ana said \"hi\""), "other");
        let made = ('a'..='z').flat_map(|a| ('a'..='z').map(move |b| format!("{a}{b}")));
        let labels: BTreeSet<&str> = made.map(|word| words.label(&word)).collect();
        assert_eq!(labels.len(), WORD_LIMIT);
        assert_eq!(words.label("too_far"), "too_far");
    }
}
