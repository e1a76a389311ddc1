//! The flags that say where the game's webhooks go.

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, Result};
use pampa_shard::Webhooks;
use pampa_store::Store;
use tokio_util::task::AbortOnDropHandle;

use crate::credentials::read_text;

/// How often a shard with no `--webhook-url` looks whether it needs one.
const CHECK_INTERVAL: Duration = Duration::from_secs(60);

// No `Debug`: it holds a secret.
#[derive(clap::Args)]
#[command(next_help_heading = "Webhooks")]
pub struct WebhookArgs {
    /// Where the game's webhooks are posted. Without it they wait in the database
    #[arg(long, env = "PAMPA_WEBHOOK_URL", value_name = "URL", hide_env_values = true)]
    webhook_url: Option<String>,
    /// A file with the secret that signs them, in base64
    #[arg(long, env = "PAMPA_WEBHOOK_SECRET_FILE", value_name = "FILE")]
    webhook_secret_file: Option<PathBuf>,
    /// The secret itself, best given by the variable
    #[arg(long, env = "PAMPA_WEBHOOK_SECRET", value_name = "SECRET", hide_env_values = true)]
    #[arg(conflicts_with = "webhook_secret_file")]
    webhook_secret: Option<String>,
}

impl WebhookArgs {
    /// Sends webhooks until the handle is dropped.
    pub fn start(self, store: &Store) -> Result<AbortOnDropHandle<()>> {
        let Some(url) = self.webhook_url else {
            return Ok(AbortOnDropHandle::new(tokio::spawn(warn_if_any_wait(store.clone()))));
        };
        let from_file = self.webhook_secret_file.as_deref().map(read_text).transpose()?;
        let secret = from_file
            .or(self.webhook_secret)
            .context("--webhook-url needs --webhook-secret-file")?;
        Ok(AbortOnDropHandle::new(tokio::spawn(Webhooks::new(&url, &secret)?.run(store.apart(1)))))
    }
}

async fn warn_if_any_wait(store: Store) {
    loop {
        tokio::time::sleep(CHECK_INTERVAL).await;
        if let Ok(waiting @ 1..) = store.waiting_webhooks().await {
            return tracing::warn!(
                waiting,
                "the game has webhooks to send, and this shard has no --webhook-url"
            );
        }
    }
}
