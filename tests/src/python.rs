//! Python scripts, and through them a real browser.

use std::{net::SocketAddr, path::Path, process::Command};

use crate::{Process, repository, run};

/// A command for the Python that `scripts/install-tools` sets up, with the tests' libraries.
pub fn python() -> Command {
    let path = repository().join("target/python/bin/python");
    assert!(path.is_file(), "there is no {}: scripts/test installs it", path.display());
    let mut command = Command::new(path);
    command.env("PYTHONUNBUFFERED", "1").env("PYTHONUTF8", "1");
    command
}

/// Generates the protocol's module in `folder`. Returns what makes commands that can import the client.
pub async fn python_client(folder: &Path) -> impl Fn() -> Command + use<> {
    let mut protoc = python();
    protoc.args(["-m", "grpc_tools.protoc", "client.proto", "-I"]);
    run(protoc.arg(repository().join("proto/pampa")).arg("--python_out").arg(folder)).await;
    let path = format!("{}:{}", folder.display(), repository().join("clients/python").display());
    move || {
        let mut command = python();
        command.env("PYTHONPATH", &path);
        command
    }
}

/// Starts a script of `tests/browser`, which opens the page at `address` in headless Chromium.
pub fn browse(script: &str, address: SocketAddr) -> Process {
    let script = repository().join("tests/browser").join(script);
    Process::spawn("browser", python().arg(script).arg(format!("http://{address}/")))
}
