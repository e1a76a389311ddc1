//! Carries OTLP over HTTP.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};
use ureq::{Agent, http::HeaderMap, tls::TlsConfig};

use super::variables::Signal;

const ANSWER_LIMIT: u64 = 1 << 20;

/// It blocks, which is right here: the SDK calls each exporter on a thread of its own.
#[derive(Debug)]
pub(super) struct HttpSender {
    signal: Signal,
    agent: Agent,
    headers: HeaderMap,
    is_failing: AtomicBool,
}

impl HttpSender {
    pub fn new(
        signal: Signal,
        tls: Option<TlsConfig>,
        headers: HeaderMap,
        timeout: Duration,
    ) -> Self {
        // A redirect could take the headers, with their API key, to another host.
        let config = Agent::config_builder()
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_global(Some(timeout));
        let config = match tls {
            Some(tls) => config.tls_config(tls),
            // The client would send plain HTTP through `HTTPS_PROXY` too.
            None => config.proxy(None),
        };
        Self { signal, agent: config.build().into(), headers, is_failing: AtomicBool::new(false) }
    }

    fn send(&self, request: Request<Bytes>) -> Result<Response<Bytes>, ureq::Error> {
        let (mut head, body) = request.into_parts();
        head.headers.extend(self.headers.clone());
        let (head, body) = self.agent.run(Request::from_parts(head, &body[..]))?.into_parts();
        let body = body.into_with_config().limit(ANSWER_LIMIT).read_to_vec()?;
        Ok(Response::from_parts(head, body.into()))
    }
}

#[async_trait::async_trait]
impl HttpClient for HttpSender {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let answer = self.send(request);
        let was_failing = self.is_failing.swap(answer.is_err(), Ordering::Relaxed);
        if let (Err(cause), false) = (&answer, was_failing) {
            // The SDK says only "network error". The target keeps this line from being exported.
            let signal = self.signal.0;
            tracing::warn!(target: "otlp", signal, %cause, "cannot reach the collector");
        }
        Ok(answer?)
    }
}
