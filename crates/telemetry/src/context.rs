//! What names a span to other processes.

use std::{
    fmt,
    hash::{DefaultHasher, Hash, Hasher},
};

use opentelemetry::trace::{
    FutureExt, SpanContext, SpanId, TraceContextExt, TraceFlags, TraceId, TraceState,
};
use tracing::Instrument;

/// A sampled span's trace id and span id. It prints as a W3C `traceparent`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Context {
    pub(crate) trace: TraceId,
    pub(crate) span: SpanId,
}

impl Context {
    /// The name of the header, or of the key in gRPC metadata.
    pub const HEADER: &str = "traceparent";

    /// The start of a new trace.
    pub fn random() -> Self {
        Self { trace: rand::random::<u128>().into(), span: rand::random::<u64>().into() }
    }

    /// The root of the trace of a shard's death, which all can work out without being told.
    pub fn of_failover(shard: u64, address: &str) -> Self {
        let hash = |part: u8| {
            let mut hasher = DefaultHasher::new();
            (part, shard, address).hash(&mut hasher);
            hasher.finish()
        };
        let trace = u128::from(hash(0)) << 64 | u128::from(hash(1));
        Self { trace: trace.into(), span: hash(2).into() }
    }

    /// `None` for a `traceparent` that is malformed or not sampled.
    pub fn parse(traceparent: &str) -> Option<Self> {
        let mut parts = traceparent.split('-').skip(1);
        let trace = TraceId::from_hex(parts.next()?).ok()?;
        let span = SpanId::from_hex(parts.next()?).ok()?;
        let flags = TraceFlags::new(u8::from_str_radix(parts.next()?, 16).ok()?);
        let context = Self { trace, span };
        (flags.is_sampled() && context.to_otel().is_valid()).then_some(context)
    }

    pub fn trace_id(self) -> String {
        self.trace.to_string()
    }

    /// Has all that `work` logs carry the context's ids.
    pub fn scope<F: Future>(context: Option<Self>, work: F) -> impl Future<Output = F::Output> {
        let (for_terminal, for_collector) = Self::for_logs(context);
        work.instrument(for_terminal).with_context(for_collector)
    }

    /// Like [`scope`](Self::scope), for what does not wait.
    pub fn in_scope<T>(context: Option<Self>, work: impl FnOnce() -> T) -> T {
        let (for_terminal, for_collector) = Self::for_logs(context);
        let _attached = for_collector.attach();
        for_terminal.in_scope(work)
    }

    fn for_logs(context: Option<Self>) -> (tracing::Span, opentelemetry::Context) {
        let empty = opentelemetry::Context::new();
        let Some(context) = context else { return (tracing::Span::none(), empty) };
        // At the highest level, so that no filter of levels takes the ids off a line.
        let ids = tracing::error_span!(parent: None, "trace", trace_id = %context.trace, span_id = %context.span);
        (ids, empty.with_remote_span_context(context.to_otel()))
    }

    /// Another span of the same trace.
    pub(crate) fn sibling(self) -> Self {
        Self { span: rand::random::<u64>().into(), ..self }
    }

    pub(crate) fn to_otel(self) -> SpanContext {
        SpanContext::new(self.trace, self.span, TraceFlags::SAMPLED, false, TraceState::NONE)
    }
}

impl fmt::Display for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "00-{}-{}-01", self.trace, self.span)
    }
}

#[cfg(test)]
mod tests {
    use super::Context;

    #[test]
    fn only_a_sound_and_sampled_traceparent_is_taken() {
        let good = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";
        assert_eq!(Context::parse(good).unwrap().to_string(), good);
        for bad in [
            "",
            "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-00",
            "00-00000000000000000000000000000000-00f067aa0ba902b7-01",
            "00-4bf92f3577b34da6a3ce929d0e0e4736-ñ-01",
        ] {
            assert_eq!(Context::parse(bad), None, "{bad}");
        }
    }
}
