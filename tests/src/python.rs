//! Python scripts, and through them a real browser.

use std::{net::SocketAddr, process::Command};

use crate::{Process, repository};

/// A command for the Python that `scripts/install-tools` sets up, with the tests' libraries.
pub fn python() -> Command {
    let path = repository().join("target/python/bin/python");
    assert!(path.is_file(), "there is no {}: scripts/test installs it", path.display());
    let mut command = Command::new(path);
    command.env("PYTHONUNBUFFERED", "1").env("PYTHONUTF8", "1");
    command
}

/// Starts a script of `tests/browser`, which opens the page at `address` in headless Chromium.
pub fn browse(script: &str, address: SocketAddr) -> Process {
    let script = repository().join("tests/browser").join(script);
    Process::spawn("browser", python().arg(script).arg(format!("http://{address}/")))
}
