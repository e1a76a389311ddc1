//! Sends the game's webhooks to the studio's server, signed as Standard Webhooks says.

use std::time::{Duration, SystemTime};

use base64::prelude::*;
use futures::future::join_all;
use pampa_store::{Store, Webhook};
use pampa_telemetry::{metrics::WEBHOOKS, system_trust};
use ring::hmac;
use tokio::{
    task::spawn_blocking,
    time::{sleep, timeout},
};
use ureq::{Agent, http::Uri};

const POLL_INTERVAL: Duration = Duration::from_millis(500);
const AT_ONCE: usize = 16;
const TIME_LIMIT: Duration = Duration::from_secs(10);
/// After this long another shard sends the webhook, as this one may have died.
const CLAIM_TIME: Duration = Duration::from_secs(15);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(600);
const SHORTEST_SECRET: usize = 24;

/// Where webhooks go, and the key that signs them.
#[derive(Clone)]
pub struct Webhooks {
    url: Uri,
    key: hmac::Key,
    agent: Agent,
}

/// Why webhooks cannot be sent.
#[derive(Debug, thiserror::Error)]
pub enum WebhookError {
    /// It cannot be read, or has another scheme.
    #[error("--webhook-url must begin with https:// or http://")]
    Url,
    /// It is not base64, or too short.
    #[error(
        "the webhook secret must be {SHORTEST_SECRET} bytes or more in base64: make one with `openssl rand -base64 32`"
    )]
    Secret,
}

impl Webhooks {
    /// `secret` is base64, and may begin with `whsec_`.
    pub fn new(url: &str, secret: &str) -> Result<Self, WebhookError> {
        let url: Uri = url.trim().parse().or(Err(WebhookError::Url))?;
        let secret = BASE64_STANDARD.decode(secret.trim().trim_start_matches("whsec_")).ok();
        let secret = secret.filter(|it| it.len() >= SHORTEST_SECRET).ok_or(WebhookError::Secret)?;
        let config = Agent::config_builder()
            .timeout_global(Some(TIME_LIMIT))
            .max_redirects(0)
            .http_status_as_error(false)
            .tls_config(system_trust());
        let config = match url.scheme_str() {
            Some("https") => config,
            // The client would send plain HTTP through `HTTPS_PROXY` too.
            Some("http") => config.proxy(None),
            _ => return Err(WebhookError::Url),
        };
        Ok(Self {
            url,
            key: hmac::Key::new(hmac::HMAC_SHA256, &secret),
            agent: config.build().into(),
        })
    }

    /// Sends all that are due, for ever.
    pub async fn run(self, store: Store) {
        loop {
            match timeout(TIME_LIMIT, store.claim_webhooks(AT_ONCE, CLAIM_TIME)).await {
                Ok(Ok(due)) if !due.is_empty() => {
                    _ = join_all(due.into_iter().map(|it| self.send(&store, it))).await
                }
                _ => sleep(POLL_INTERVAL).await,
            }
        }
    }

    async fn send(&self, store: &Store, webhook: Webhook) {
        let (id, tries, sender) = (webhook.id, webhook.tries, self.clone());
        let failure =
            spawn_blocking(move || sender.post(&webhook)).await.expect("no request panics").err();
        WEBHOOKS.record(&[if failure.is_some() { "failed" } else { "taken" }], 1.0);
        let retry_in = failure.map(|cause| {
            tracing::warn!(%id, tries, cause, "a webhook was not taken, and will be sent again");
            LONGEST_RETRY.min(FIRST_RETRY * 2_u32.pow((tries - 1).min(16)))
        });
        // If this fails, the webhook is sent again when its claim has run out.
        _ = timeout(TIME_LIMIT, store.settle_webhook(id, retry_in)).await;
    }

    /// It blocks.
    fn post(&self, Webhook { id, body, .. }: &Webhook) -> Result<(), String> {
        let (id, time) =
            (format!("msg_{id}"), SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs());
        let signature = hmac::sign(&self.key, format!("{id}.{time}.{body}").as_bytes());
        let request = (self.agent.post(&self.url).content_type("application/json"))
            .header("webhook-id", id)
            .header("webhook-timestamp", time)
            .header("webhook-signature", format!("v1,{}", BASE64_STANDARD.encode(signature)));
        match request.send(body).map_err(|error| error.to_string())?.status() {
            status if status.is_success() => Ok(()),
            status => Err(format!("the server answered {status}")),
        }
    }
}
