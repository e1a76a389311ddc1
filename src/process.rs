//! What a server needs of the operating system.

use std::{
    io::{Write, stdout},
    net::SocketAddr,
};

use anyhow::{Context, Result};
use tokio_util::sync::CancellationToken;

/// Each player takes a descriptor, and the usual soft limit is 1,024.
pub fn raise_open_file_limit() {
    if let Err(cause) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!(%cause, "could not raise the limit on open files");
    }
}

/// Prints a line. Unlike `println!`, it does not panic if the terminal is gone.
pub fn say(line: &str) {
    _ = writeln!(stdout(), "{line}");
}

/// A token that SIGTERM, SIGHUP or Ctrl-C cancels. A further Ctrl-C ends the process at once.
///
/// From this call on those signals no longer end the process, so the caller must watch the token.
pub fn stop_on_signal() -> Result<CancellationToken> {
    #[cfg(unix)]
    let (mut interrupt, mut terminate, mut hang_up) = {
        use tokio::signal::unix::{SignalKind, signal};
        // A handler would undo `nohup`, whose whole purpose is to outlast the terminal.
        let hang_up = (!ignores_hang_up()).then(|| signal(SignalKind::hangup())).transpose()?;
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?, hang_up)
    };
    #[cfg(windows)]
    let (mut interrupt, mut terminate, mut hang_up) = {
        use tokio::signal::windows::{ctrl_c, ctrl_close, ctrl_shutdown};
        (ctrl_c()?, ctrl_shutdown()?, Some(ctrl_close()?))
    };
    let stop = CancellationToken::new();
    let cancel = stop.clone();
    tokio::spawn(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            Some(()) = async { hang_up.as_mut()?.recv().await } => {}
        }
        tracing::info!("stopping");
        cancel.cancel();
        interrupt.recv().await;
        std::process::exit(130);
    });
    Ok(stop)
}

/// Whether the process was started with SIGHUP ignored. Asking `sigaction` would need `unsafe`.
#[cfg(unix)]
fn ignores_hang_up() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    match status.lines().find_map(|line| line.strip_prefix("SigIgn:")) {
        // SIGHUP is signal 1, and so the lowest bit.
        Some(mask) => u128::from_str_radix(mask.trim(), 16).is_ok_and(|mask| mask & 1 == 1),
        // Where there is no /proc, a child tells: it inherits what is ignored.
        None => {
            let child = std::process::Command::new("/bin/sh").args(["-c", "kill -HUP $$"]).status();
            child.is_ok_and(|status| status.success())
        }
    }
}

/// Resolves the value of a flag such as `--listen`.
pub fn address(text: &str) -> Result<SocketAddr> {
    let mut found = std::net::ToSocketAddrs::to_socket_addrs(text.trim())?;
    found.next().context("the name has no address")
}
