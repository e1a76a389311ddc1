//! For a server that starts before its database is there.

use std::time::Duration;

use crate::StoreError;

const RETRY: Duration = Duration::from_millis(200);

/// Tries until there is an answer, or a failure that waiting cannot mend. `None` means that there
/// is no world yet. The log says what it waits for, once for each cause.
pub async fn wait_for<T, F: Future<Output = Result<Option<T>, StoreError>>>(
    attempt: impl Fn() -> F,
) -> Result<T, StoreError> {
    let mut last_cause = String::new();
    loop {
        let (what, cause) = match attempt().await {
            Ok(Some(found)) => return Ok(found),
            Ok(None) | Err(StoreError::OlderSchema { found: 0, .. }) => {
                ("a world", "run `pampa world import` or `pampa world generate`".to_owned())
            }
            Err(cause @ (StoreError::Database(_) | StoreError::OlderSchema { .. })) => {
                ("the database", cause.to_string())
            }
            Err(fatal) => return Err(fatal),
        };
        if cause != last_cause {
            tracing::warn!(cause, "waiting for {what}");
            last_cause = cause;
        }
        tokio::time::sleep(RETRY).await;
    }
}
