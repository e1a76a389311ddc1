//! What a server needs of the operating system.

use anyhow::Result;
use tokio_util::sync::CancellationToken;

/// Each player takes a descriptor, and the usual soft limit is 1,024.
pub fn raise_open_file_limit() {
    if let Err(cause) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!(%cause, "could not raise the limit on open files");
    }
}

/// A token that SIGTERM or Ctrl-C cancels. A further Ctrl-C ends the process at once.
///
/// From this call on those signals no longer end the process, so the caller must watch the token.
pub fn stop_on_signal() -> Result<CancellationToken> {
    #[cfg(unix)]
    let (mut interrupt, mut terminate) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    #[cfg(windows)]
    let (mut interrupt, mut terminate) = {
        use tokio::signal::windows::{ctrl_c, ctrl_close};
        (ctrl_c()?, ctrl_close()?)
    };
    let stop = CancellationToken::new();
    let cancel = stop.clone();
    tokio::spawn(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
        tracing::info!("stopping");
        cancel.cancel();
        interrupt.recv().await;
        std::process::exit(130);
    });
    Ok(stop)
}
