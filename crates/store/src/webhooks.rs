//! The webhooks that wait to be sent. Any shard may send any of them.

use std::time::Duration;

use pampa_world::EntityId;

use crate::{
    Store, StoreError,
    columns::{Columns, from_columns},
};

/// A request for the studio's own server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Webhook {
    pub id: EntityId,
    /// JSON.
    pub body: String,
    /// How often it has been claimed, this time included.
    pub tries: u32,
}

from_columns! { Webhook { id, body, tries } }

impl Store {
    /// Takes up to `count` of those that are due. Nobody else gets them for `time`.
    pub async fn claim_webhooks(
        &self,
        count: usize,
        time: Duration,
    ) -> Result<Vec<Webhook>, StoreError> {
        let (now, time) = (self.dialect().now_ms(), time.as_millis());
        let lock = if self.postgres { "FOR UPDATE SKIP LOCKED" } else { "" };
        let claim = format!(
            "UPDATE webhooks SET due = {now} + {time}, tries = tries + 1 WHERE id IN
                 (SELECT id FROM webhooks WHERE due <= (SELECT {now}) ORDER BY due LIMIT {count} {lock})
             RETURNING id, body, tries;"
        );
        self.write_at_once(&claim).await?.iter().map(|row| Columns::of(row).take()).collect()
    }

    /// Deletes a webhook that has been taken, or with `retry_in` has it sent again then.
    pub async fn settle_webhook(
        &self,
        id: EntityId,
        retry_in: Option<Duration>,
    ) -> Result<(), StoreError> {
        let now = self.dialect().now_ms();
        let settle = match retry_in {
            Some(wait) => {
                format!("UPDATE webhooks SET due = {now} + {} WHERE id = {id};", wait.as_millis())
            }
            None => format!("DELETE FROM webhooks WHERE id = {id};"),
        };
        self.write_at_once(&settle).await.map(drop)
    }

    /// All that wait, oldest first.
    pub async fn webhooks(&self) -> Result<Vec<Webhook>, StoreError> {
        self.read("SELECT id, body, tries FROM webhooks ORDER BY due, id", &[]).await
    }

    /// How many wait to be sent.
    pub async fn waiting_webhooks(&self) -> Result<u64, StoreError> {
        Ok(self.read("SELECT COUNT(*) FROM webhooks", &[]).await?.pop().unwrap_or(0))
    }
}
