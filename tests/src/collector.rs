//! A real OTLP receiver, and what it has been sent.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::Read,
    sync::{Arc, Mutex, MutexGuard},
};

use axum::{
    body::Bytes,
    http::HeaderMap,
    middleware::map_request,
    routing::{MethodRouter, post},
};
use opentelemetry_proto::tonic::{
    collector::{
        logs::v1::{logs_service_server::*, *},
        metrics::v1::{metrics_service_server::*, *},
        trace::v1::{trace_service_server::*, *},
    },
    common::v1::{KeyValue, any_value::Value},
    logs::v1::LogRecord,
};
use tonic::{
    Request, Response, Status, codec::CompressionEncoding::Gzip, service::Routes,
    transport::ServerTlsConfig,
};

use crate::{Plan, WebServer, eventually};

/// It takes gRPC and HTTP on one port of loopback until it is dropped.
pub struct Collector {
    pub url: String,
    inbox: Inbox,
    _server: WebServer,
}

#[derive(Clone, Default)]
struct Inbox(Arc<Mutex<Received>>);

#[derive(Default)]
struct Received {
    spans: Vec<Span>,
    metrics: BTreeSet<String>,
    logs: Vec<LogRecord>,
    /// Every request as it came, to search for what must not be there.
    bytes: Vec<u8>,
    requests: Vec<(String, HeaderMap)>,
    discards: bool,
    stalls: bool,
    stalled: usize,
}

#[derive(Clone, Debug)]
pub struct Span {
    pub name: String,
    /// In hexadecimal, as are the other ids. A root's parent is empty.
    pub trace: String,
    pub id: String,
    pub parent: String,
    pub links: Vec<String>,
    /// Its own, and its process's.
    pub attributes: BTreeMap<String, String>,
    /// Of the process that made it.
    pub pid: u32,
}

impl Collector {
    pub fn start() -> Self {
        Self::with_tls(None)
    }

    pub fn with_tls(tls: Option<ServerTlsConfig>) -> Self {
        let inbox = Inbox::default();
        let noted = inbox.clone();
        let note = move |request: axum::extract::Request| {
            let mut received = noted.lock();
            if !received.discards {
                received.requests.push((request.uri().path().into(), request.headers().clone()));
            }
            std::future::ready(request)
        };
        let router = Routes::new(TraceServiceServer::new(inbox.clone()).accept_compressed(Gzip))
            .add_service(MetricsServiceServer::new(inbox.clone()).accept_compressed(Gzip))
            .add_service(LogsServiceServer::new(inbox.clone()).accept_compressed(Gzip))
            .into_axum_router()
            .route(
                "/v1/traces",
                inbox.by_http(|to, it| async move { _ = TraceService::export(&to, it).await }),
            )
            .route(
                "/v1/metrics",
                inbox.by_http(|to, it| async move { _ = MetricsService::export(&to, it).await }),
            )
            .route(
                "/v1/logs",
                inbox.by_http(|to, it| async move { _ = LogsService::export(&to, it).await }),
            )
            .layer(map_request(note));
        let server = WebServer::start(router, tls);
        Self { url: server.url.clone(), inbox, _server: server }
    }

    /// One that answers every request and keeps nothing, for long runs.
    pub fn discarding() -> Self {
        let collector = Self::start();
        collector.inbox.lock().discards = true;
        collector
    }

    /// Has the plan's processes export here, and promptly.
    pub fn attach(&self, plan: Plan) -> Plan {
        plan.with("OTEL_EXPORTER_OTLP_ENDPOINT", &self.url)
            .with("OTEL_BSP_SCHEDULE_DELAY", 50)
            .with("OTEL_BLRP_SCHEDULE_DELAY", 50)
            .with("OTEL_METRIC_EXPORT_INTERVAL", 1000)
    }

    /// From now on it takes requests and never answers.
    pub fn stall(&self) {
        self.inbox.lock().stalls = true;
    }

    /// How many requests it has left unanswered.
    pub fn stalled(&self) -> usize {
        self.inbox.lock().stalled
    }

    /// The path and the headers of each.
    pub fn requests(&self) -> Vec<(String, HeaderMap)> {
        self.inbox.lock().requests.clone()
    }

    pub fn spans(&self) -> Vec<Span> {
        self.inbox.lock().spans.clone()
    }

    pub fn has_metric(&self, name: &str) -> bool {
        self.inbox.lock().metrics.contains(name)
    }

    pub fn has_log_in(&self, trace: &str) -> bool {
        self.inbox.lock().logs.iter().any(|line| hex::encode(&line.trace_id) == trace)
    }

    /// Whether anything that it was sent holds `text`.
    pub fn has_seen(&self, text: &str) -> bool {
        String::from_utf8_lossy(&self.inbox.lock().bytes).contains(text)
    }

    /// Waits for a span.
    pub async fn span(&self, name: &str, wanted: impl Fn(&Span) -> bool) -> Span {
        let find = async || {
            self.inbox.lock().spans.iter().find(|it| it.name == name && wanted(it)).cloned()
        };
        eventually(&format!("a span named {name}"), find).await
    }

    /// Waits until `from` has a child of the first name and process, which has one of the second,
    /// and so on. Returns the last.
    pub async fn chain(&self, from: &Span, links: &[(&str, u32)]) -> Span {
        let what = format!("{links:?} under {}", from.name);
        eventually(&what, async || descend(&self.inbox.lock().spans, from, links).cloned()).await
    }
}

fn descend<'a>(all: &'a [Span], from: &'a Span, links: &[(&str, u32)]) -> Option<&'a Span> {
    let Some((&(name, pid), rest)) = links.split_first() else { return Some(from) };
    let children = all.iter().filter(|it| it.trace == from.trace && it.parent == from.id);
    children.filter(|it| it.name == name && it.pid == pid).find_map(|it| descend(all, it, rest))
}

impl Span {
    /// Empty if it has no such attribute.
    pub fn get(&self, key: &str) -> &str {
        self.attributes.get(key).map_or("", String::as_str)
    }
}

impl Drop for Collector {
    fn drop(&mut self) {
        if std::thread::panicking() {
            for Span { trace, id, parent, name, pid, .. } in
                self.inbox.lock().spans.iter().take(500)
            {
                eprintln!("{trace:.6} {parent:6.6} > {id:.6} {pid} {name}");
            }
        }
    }
}

impl Inbox {
    fn lock(&self) -> MutexGuard<'_, Received> {
        self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    /// Its answer has no body, which is a success in protobuf.
    fn by_http<M, F>(&self, export: fn(Self, Request<M>) -> F) -> MethodRouter
    where
        M: prost::Message + Default + 'static,
        F: Future<Output = ()> + Send + 'static,
    {
        let inbox = self.clone();
        post(move |headers: HeaderMap, body: Bytes| {
            let mut plain = Vec::new();
            if headers.contains_key("content-encoding") {
                flate2::read::GzDecoder::new(&body[..]).read_to_end(&mut plain).expect("gzip");
            } else {
                plain.extend(body);
            }
            export(inbox, Request::new(M::decode(&plain[..]).expect("protobuf")))
        })
    }

    async fn take<M: prost::Message + Default>(&self, request: Request<M>) -> M {
        if self.lock().discards {
            return M::default();
        }
        if self.lock().stalls {
            self.lock().stalled += 1;
            std::future::pending::<()>().await;
        }
        self.lock().bytes.extend(request.get_ref().encode_to_vec());
        request.into_inner()
    }
}

#[tonic::async_trait]
impl TraceService for Inbox {
    async fn export(
        &self,
        request: Request<ExportTraceServiceRequest>,
    ) -> Result<Response<ExportTraceServiceResponse>, Status> {
        for batch in self.take(request).await.resource_spans {
            let process = batch.resource.unwrap_or_default().attributes;
            for span in batch.scope_spans.into_iter().flat_map(|scope| scope.spans) {
                let attributes: BTreeMap<_, _> =
                    process.iter().chain(&span.attributes).map(pair).collect();
                let pid = attributes["service.instance.id"]
                    .rsplit('-')
                    .next()
                    .and_then(|it| it.parse().ok());
                self.lock().spans.push(Span {
                    name: span.name,
                    trace: hex::encode(span.trace_id),
                    id: hex::encode(span.span_id),
                    parent: hex::encode(span.parent_span_id),
                    links: span.links.iter().map(|link| hex::encode(&link.span_id)).collect(),
                    attributes,
                    pid: pid.expect("the instance id ends in the process id"),
                });
            }
        }
        Ok(Response::new(Default::default()))
    }
}

#[tonic::async_trait]
impl MetricsService for Inbox {
    async fn export(
        &self,
        request: Request<ExportMetricsServiceRequest>,
    ) -> Result<Response<ExportMetricsServiceResponse>, Status> {
        let scopes =
            self.take(request).await.resource_metrics.into_iter().flat_map(|it| it.scope_metrics);
        self.lock().metrics.extend(scopes.flat_map(|it| it.metrics).map(|it| it.name));
        Ok(Response::new(Default::default()))
    }
}

#[tonic::async_trait]
impl LogsService for Inbox {
    async fn export(
        &self,
        request: Request<ExportLogsServiceRequest>,
    ) -> Result<Response<ExportLogsServiceResponse>, Status> {
        let scopes =
            self.take(request).await.resource_logs.into_iter().flat_map(|it| it.scope_logs);
        self.lock().logs.extend(scopes.flat_map(|it| it.log_records));
        Ok(Response::new(Default::default()))
    }
}

fn pair(attribute: &KeyValue) -> (String, String) {
    let value = match attribute.value.as_ref().and_then(|it| it.value.as_ref()) {
        Some(Value::StringValue(text)) => text.clone(),
        Some(Value::IntValue(number)) => number.to_string(),
        other => format!("{other:?}"),
    };
    (attribute.key.clone(), value)
}
