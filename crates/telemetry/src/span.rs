//! Spans that can be begun after the fact.
//!
//! Only a shard can tell that a step is a handoff, and by then the gateway has passed it on
//! unsampled. The SDK's tracer cannot give a span the id that its children already name, so spans
//! are put together here, and handed to the SDK's processor.

use std::{
    sync::OnceLock,
    time::{Instant, SystemTime},
};

use opentelemetry::{
    InstrumentationScope, KeyValue, Value,
    trace::{Event, Link, SpanId, SpanKind, Status},
};
use opentelemetry_sdk::trace::{
    BatchSpanProcessor, SpanData, SpanEvents, SpanLinks, SpanProcessor,
};

use crate::Context;

const EVENT_LIMIT: usize = 32;
const LINK_LIMIT: usize = 128;

pub(crate) static PROCESSOR: OnceLock<BatchSpanProcessor> = OnceLock::new();

/// The names of the attributes that many spans have.
pub mod key {
    pub const CHARACTER: &str = "pampa.character";
    pub const ENTITY: &str = "pampa.entity";
    pub const COMMAND: &str = "pampa.command";
    pub const SUBREGION: &str = "pampa.subregion";
    pub const REGION: &str = "pampa.region";
    pub const REGIONS: &str = "pampa.regions";
    pub const SHARD: &str = "pampa.shard";
    pub const EPOCH: &str = "pampa.epoch";
    /// The shard at the other end.
    pub const PEER: &str = "pampa.peer";
    pub const OUTCOME: &str = "pampa.outcome";
}

/// Whether spans go anywhere.
#[inline]
pub fn is_tracing() -> bool {
    PROCESSOR.get().is_some()
}

/// A span, which ends when it is dropped. The default records nothing, nor do its children.
#[derive(Debug, Default)]
pub struct Span(Option<Box<Open>>);

#[derive(Debug)]
struct Open {
    name: &'static str,
    context: Context,
    parent: SpanId,
    kind: SpanKind,
    start: Instant,
    end: Option<Instant>,
    attributes: Vec<KeyValue>,
    events: SpanEvents,
    /// All that a batch carries.
    carried: Vec<Context>,
    status: Status,
    discarded: bool,
}

impl Span {
    /// Begins a trace.
    pub fn root(name: &'static str) -> Self {
        if is_tracing() { Self::at(Context::random(), name) } else { Self::default() }
    }

    /// The root that others may already have taken for their parent.
    pub fn at(context: Context, name: &'static str) -> Self {
        Self(is_tracing().then(|| {
            Box::new(Open {
                name,
                context,
                parent: SpanId::INVALID,
                kind: SpanKind::Internal,
                start: Instant::now(),
                end: None,
                attributes: Vec::with_capacity(10),
                events: SpanEvents::default(),
                carried: Vec::new(),
                status: Status::Unset,
                discarded: false,
            })
        }))
    }

    /// A root, and its child whose context another process has chosen.
    pub fn above(context: Context, root: &'static str, child: &'static str) -> (Self, Self) {
        let above = context.sibling();
        (Self::at(above, root), Self::at(context, child).edit(|open| open.parent = above.span))
    }

    #[inline]
    pub fn under(parent: Option<Context>, name: &'static str) -> Self {
        let Some(parent) = parent else { return Self::default() };
        Self::at(parent.sibling(), name).edit(|open| open.parent = parent.span)
    }

    pub fn child(&self, name: &'static str) -> Self {
        Self::under(self.context(), name)
    }

    /// Work that is done for many at once. It is a child of the first, and links to all.
    ///
    /// Each of the others gets a copy that links to it, so that no trace has a hole.
    pub fn batch(carried: impl IntoIterator<Item = Context>, name: &'static str) -> Self {
        let mut all = Vec::new();
        for context in carried {
            if all.len() < LINK_LIMIT && !all.contains(&context) {
                all.push(context);
            }
        }
        Self::under(all.first().copied(), name).edit(|open| open.carried = all)
    }

    #[inline]
    pub fn context(&self) -> Option<Context> {
        self.0.as_ref().map(|open| open.context)
    }

    #[inline]
    pub fn is_recording(&self) -> bool {
        self.0.is_some()
    }

    pub fn kind(self, kind: SpanKind) -> Self {
        self.edit(|open| open.kind = kind)
    }

    /// One end of a call to a shard, or of a message in its stream.
    pub fn rpc(self, kind: SpanKind, method: &'static str) -> Self {
        self.kind(kind).with("rpc.system.name", "grpc").with("rpc.method", method)
    }

    /// The caller's end of a call that opens a stream, with its context in the call's metadata.
    pub fn call<T>(method: &'static str, request: &mut tonic::Request<T>) -> Self {
        let span = Self::root(method).rpc(SpanKind::Client, method);
        if let Some(value) = span.context().and_then(|it| it.to_string().parse().ok()) {
            request.metadata_mut().insert(Context::HEADER, value);
        }
        span
    }

    /// The shard's end of a call, if the caller traces it.
    pub fn serve<T>(method: &'static str, request: &tonic::Request<T>) -> Self {
        let header = request.metadata().get(Context::HEADER).and_then(|it| it.to_str().ok());
        Self::under(header.and_then(Context::parse), method).rpc(SpanKind::Server, method)
    }

    /// Ends either, and passes its outcome on.
    pub fn answered<T>(mut self, outcome: Result<T, tonic::Status>) -> Result<T, tonic::Status> {
        match &outcome {
            Ok(_) => self.set("rpc.response.status_code", "OK"),
            Err(status) => self.fail(format!("{:?}", status.code())),
        }
        outcome
    }

    pub fn database(self, system: &'static str, operation: &'static str) -> Self {
        let span = self.kind(SpanKind::Client).with("db.system.name", system);
        span.with("db.operation.name", operation)
    }

    pub fn since(self, start: Instant) -> Self {
        self.edit(|open| open.start = start)
    }

    pub fn until(self, end: Instant) -> Self {
        self.edit(|open| open.end = Some(end))
    }

    #[inline]
    pub fn with(mut self, key: &'static str, value: impl Into<Value>) -> Self {
        self.set(key, value);
        self
    }

    #[inline]
    pub fn with_number(self, key: &'static str, number: impl TryInto<i64>) -> Self {
        self.with(key, number.try_into().unwrap_or(i64::MAX))
    }

    #[inline]
    pub fn set(&mut self, key: &'static str, value: impl Into<Value>) {
        if let Some(open) = &mut self.0 {
            open.attributes.push(KeyValue::new(key, value));
        }
    }

    /// Marks a moment that concerns a shard.
    pub fn event(&mut self, name: &'static str, shard: u64) {
        let Some(Open { events, .. }) = self.0.as_deref_mut() else { return };
        if events.len() < EVENT_LIMIT {
            let shard = vec![KeyValue::new(key::SHARD, shard as i64)];
            events.events.push(Event::new(name, SystemTime::now(), shard, 0));
        } else {
            events.dropped_count += 1;
        }
    }

    /// `why` is one word, of few that there can be. The first failure stands.
    pub fn fail(&mut self, why: impl Into<Value>) {
        if let Some(open) = self.0.as_mut().filter(|open| open.status == Status::Unset) {
            let why = why.into();
            open.status = Status::error(why.to_string());
            open.attributes.push(KeyValue::new("error.type", why));
        }
    }

    /// Ends it without exporting it.
    pub fn discard(self) {
        self.edit(|open| open.discarded = true);
    }

    fn edit(mut self, change: impl FnOnce(&mut Open)) -> Self {
        self.0.as_deref_mut().map(change);
        self
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        let Some(processor) = PROCESSOR.get().filter(|_| !self.discarded) else { return };
        let (now, clock) = (Instant::now(), SystemTime::now());
        let links = |to: &[Context]| {
            let mut links = SpanLinks::default();
            links.links.extend(to.iter().map(|it| Link::with_context(it.to_otel())));
            links
        };
        let span = SpanData {
            span_context: self.context.to_otel(),
            parent_span_id: self.parent,
            parent_span_is_remote: self.parent != SpanId::INVALID
                && matches!(self.kind, SpanKind::Server | SpanKind::Consumer),
            span_kind: self.kind.clone(),
            name: self.name.into(),
            start_time: clock - now.duration_since(self.start),
            end_time: clock - now.duration_since(self.end.unwrap_or(now)),
            attributes: std::mem::take(&mut self.attributes),
            dropped_attributes_count: 0,
            events: std::mem::take(&mut self.events),
            links: links(&self.carried),
            status: std::mem::take(&mut self.status),
            instrumentation_scope: InstrumentationScope::builder("pampa").build(),
        };
        for other in self.carried.iter().skip(1) {
            processor.on_end(SpanData {
                span_context: other.sibling().to_otel(),
                parent_span_id: other.span,
                links: links(&[self.context]),
                ..span.clone()
            });
        }
        processor.on_end(span);
    }
}
