//! `pampa` with no subcommand: a whole world in one process.

use std::{net::SocketAddr, path::Path, process::Command};

use pampa_client::{Client, Gateways};

use crate::{
    Process, eventually, free_address, machine::without_settings, pampa, pampa_binary, run,
};

/// A one-process run with one shard and no bots.
#[derive(Debug)]
pub struct Solo {
    pub process: Process,
    pub tcp: SocketAddr,
    pub http: SocketAddr,
}

impl Solo {
    /// Waits until the process serves.
    pub async fn start(database: &str) -> Self {
        let mut solo = Self::spawn(database, &[]);
        solo.process.wait_for("Ctrl-C").await;
        solo
    }

    /// Does not wait for the process. `wrapper` is a command to start it through, such as `nohup`.
    pub fn spawn(database: &str, wrapper: &[&str]) -> Self {
        let (tcp, http) = (free_address(), free_address());
        // The tests may themselves run under `nohup`, which a child would inherit.
        let mut command = without_settings("env".as_ref());
        command.arg("--default-signal=HUP").args(wrapper).arg(pampa_binary());
        command.args(["--database", database, "--no-bots", "--shards", "1"]);
        command.args(["--listen", &tcp.to_string(), "--http", &http.to_string()]);
        Self { process: Process::spawn("pampa", &mut command), tcp, http }
    }

    /// A client that has been welcomed.
    pub async fn connect(&self) -> Client {
        eventually("the gateway", async || Client::connect(Gateways::plain([self.tcp])).await.ok())
            .await
    }
}

/// The URL of a SQLite file.
pub fn sqlite_url(file: &Path) -> String {
    format!("sqlite://{}", file.display())
}

/// `pampa` with `words`, which are split at spaces, on `database`.
pub fn pampa_on(database: &str, words: &str) -> Command {
    let mut command = pampa();
    command.env("PAMPA_DATABASE", database).args(words.split_whitespace());
    command
}

/// Stores a generated world that is quick to make.
pub async fn store_small_world(database: &str) {
    run(&mut pampa_on(database, "world generate --columns 2 --rows 2")).await;
}
