//! A PostgreSQL server of the test's own.

use std::{
    net::SocketAddr,
    os::unix::{fs::chown, process::CommandExt},
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::{Duration, Instant},
};

use nix::unistd::{Uid, User};
use tempfile::TempDir;

use crate::{
    PATIENCE, Process, Signal, eventually, free_address,
    machine::{kept, required},
    run,
};

/// Finds the session that holds [`Locks`].
const HOLDER: &str = "FROM pg_stat_activity WHERE application_name = 'locks'";

#[derive(Debug)]
pub struct Postgres {
    process: Process,
    pub address: SocketAddr,
    folder: TempDir,
}

/// A transaction of the test's own, which stays open until it is released.
#[derive(Debug)]
pub struct Locks<'a> {
    postgres: &'a Postgres,
    _psql: Process,
}

impl Postgres {
    pub async fn start() -> Self {
        let folder = data_folder();
        run(Command::new("cp").arg("-a").arg(empty_data().await).arg(folder.path().join("data")))
            .await;
        let address = free_address();
        Self { process: spawn(folder.path(), address).await, address, folder }
    }

    /// Starts an asynchronous standby of the server that `primary` leads to.
    pub async fn standby(primary: SocketAddr, address: SocketAddr) -> Self {
        let folder = data_folder();
        let mut copy = server_command("pg_basebackup", folder.path());
        copy.args(["--write-recovery-conf", "--no-sync", "--checkpoint=fast", "--pgdata=data"]);
        run(copy.args(["--dbname", &Self::url_at(&[primary])])).await;
        Self { process: spawn(folder.path(), address).await, address, folder }
    }

    /// Makes a standby take writes.
    pub async fn promote(&self) {
        assert_eq!(self.sql("SELECT pg_promote()").await, "t");
    }

    /// Changes a setting of the server, also for its open sessions.
    pub async fn set(&self, name: &str, value: &str) {
        self.sql(&format!("ALTER SYSTEM SET {name} = '{value}'")).await;
        self.sql("SELECT pg_reload_conf()").await;
        self.wait_until(&format!("current_setting('{name}') = '{value}'")).await;
    }

    /// Waits until an expression in SQL is true.
    pub async fn wait_until(&self, condition: &str) {
        let ask = format!("SELECT {condition}");
        eventually(condition, async || (self.sql(&ask).await == "t").then_some(())).await;
    }

    /// Runs `statement` in a transaction, and keeps the locks that it takes.
    pub async fn lock(&self, statement: &str) -> Locks<'_> {
        let mut psql = Command::new(required("psql"));
        let hold = format!("BEGIN; {statement}; SELECT pg_sleep(600)");
        psql.env("PGAPPNAME", "locks").args(["-XAtq", &self.url(), "-c", &hold]);
        let _psql = Process::spawn("psql", &mut psql);
        self.wait_until(&format!("EXISTS (SELECT {HOLDER} AND wait_event = 'PgSleep')")).await;
        Locks { postgres: self, _psql }
    }

    /// As [`Postgres::url`], for a server that is reached at any of `hosts`.
    pub fn url_at(hosts: &[SocketAddr]) -> String {
        let hosts: Vec<String> = hosts.iter().map(ToString::to_string).collect();
        format!("postgres://pampa@{}/postgres", hosts.join(","))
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

    pub fn url_of(&self, database: &str) -> String {
        format!("postgres://pampa@{}/{database}", self.address)
    }
}

impl Locks<'_> {
    /// Waits until another transaction waits for them.
    pub async fn wait_for_waiter(&self) {
        let blocks = format!("(SELECT pid {HOLDER}) = ANY (pg_blocking_pids(pid))");
        self.postgres
            .wait_until(&format!("EXISTS (SELECT FROM pg_stat_activity WHERE {blocks})"))
            .await;
    }

    pub async fn release(self) {
        self.postgres.sql(&format!("SELECT pg_terminate_backend(pid) {HOLDER}")).await;
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}

/// What `initdb` makes. It is made once for each build folder and version, as copying is quicker.
async fn empty_data() -> PathBuf {
    let version = run(Command::new(required("initdb")).arg("--version")).await;
    let name = version.trim().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    kept(&name, async |place| {
        let folder = data_folder();
        let init = ["--auth=trust", "--username=pampa", "--no-sync", "--no-locale", "-E", "UTF8"];
        run(server_command("initdb", folder.path()).args(init)).await;
        run(Command::new("cp").arg("-a").arg(folder.path().join("data")).arg(place)).await;
    })
    .await
}

fn data_folder() -> TempDir {
    // Under /tmp itself, which the server's user can enter wherever TMPDIR points.
    let folder = TempDir::with_prefix_in("pampa-postgres-", "/tmp").expect("a data folder");
    if let Some(user) = unprivileged() {
        chown(&folder, Some(user.uid.into()), Some(user.gid.into())).expect("giving it away");
    }
    folder
}

async fn spawn(folder: &Path, address: SocketAddr) -> Process {
    let mut command = server_command("postgres", folder);
    command.args(["-h", "127.0.0.1", "-k", "", "-p", &address.port().to_string()]);
    let mut process = Process::spawn("postgres", &mut command);
    // A standby's line goes on with "read-only connections".
    process.wait_for("ready to accept").await;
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
