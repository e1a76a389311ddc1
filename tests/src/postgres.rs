//! A PostgreSQL server of the test's own.

use std::{
    net::SocketAddr,
    os::unix::{fs::chown, process::CommandExt},
    path::Path,
    process::Command,
    thread,
    time::{Duration, Instant},
};

use nix::unistd::{Uid, User};
use tempfile::TempDir;

use crate::{PATIENCE, Process, Signal, free_address, machine::required, run};

#[derive(Debug)]
pub struct Postgres {
    process: Process,
    pub address: SocketAddr,
    folder: TempDir,
}

impl Postgres {
    pub async fn start() -> Self {
        // Under /tmp itself, which the server's user can enter wherever TMPDIR points.
        let folder = TempDir::with_prefix_in("pampa-postgres-", "/tmp").expect("a data folder");
        if let Some(user) = unprivileged() {
            chown(&folder, Some(user.uid.into()), Some(user.gid.into())).expect("giving it away");
        }
        let init = ["--auth=trust", "--username=pampa", "--no-sync", "--no-locale", "-E", "UTF8"];
        run(server_command("initdb", folder.path()).args(init)).await;
        let address = free_address();
        Self { process: spawn(folder.path(), address).await, address, folder }
    }

    /// The URL of a database that is empty at first.
    pub fn url(&self) -> String {
        self.url_of("postgres")
    }

    /// Makes a further database, and returns its URL.
    pub async fn create_database(&self, name: &str) -> String {
        self.sql(&format!("CREATE DATABASE {name}")).await;
        self.url_of(name)
    }

    /// Runs statements in the database of [`Postgres::url`], and returns the rows, one a line.
    pub async fn sql(&self, statements: &str) -> String {
        let mut psql = Command::new(required("psql"));
        run(psql.args(["-XAtq", &self.url(), "-c", statements])).await.trim_end().into()
    }

    /// Ends the server without a checkpoint, so that its next start is a crash recovery.
    pub fn crash(&mut self) {
        // SIGKILL would leave its workers running.
        self.process.signal(Signal::SIGQUIT);
        let give_up = Instant::now() + PATIENCE;
        while self.process.is_running() && Instant::now() < give_up {
            thread::sleep(Duration::from_millis(5));
        }
    }

    /// Crashes the server if it runs, and starts it again with the same data and port.
    pub async fn restart(&mut self) {
        self.crash();
        self.process = spawn(self.folder.path(), self.address).await;
    }

    /// The id of the process that its workers are children of.
    pub fn pid(&self) -> u32 {
        self.process.pid()
    }

    fn url_of(&self, database: &str) -> String {
        format!("postgres://pampa@{}/{database}", self.address)
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}

async fn spawn(folder: &Path, address: SocketAddr) -> Process {
    let mut command = server_command("postgres", folder);
    command.args(["-h", "127.0.0.1", "-k", "", "-p", &address.port().to_string()]);
    let mut process = Process::spawn("postgres", &mut command);
    process.wait_for("ready to accept connections").await;
    process
}

fn server_command(name: &str, folder: &Path) -> Command {
    let mut command = Command::new(required(name));
    command.current_dir(folder).env("PGDATA", folder.join("data")).env("LC_ALL", "C");
    if let Some(user) = unprivileged() {
        command.uid(user.uid.into()).gid(user.gid.into());
    }
    command
}

/// Whom to run the server as, since it refuses to run as root.
fn unprivileged() -> Option<User> {
    let nobody = || User::from_name("nobody").ok().flatten().expect("a user called nobody");
    Uid::effective().is_root().then(nobody)
}
