//! PgBouncer in transaction mode, and otherwise with its default settings.

use std::{fs, net::SocketAddr, process::Command};

use nix::unistd::Uid;
use tempfile::NamedTempFile;

use crate::{Postgres, Process, free_address, repository, skip};

#[derive(Debug)]
pub struct PgBouncer {
    address: SocketAddr,
    _process: Process,
    _settings: NamedTempFile,
}

impl PgBouncer {
    /// Starts the PgBouncer of a Debian release: 1.18 for `bookworm`, and 1.24 for `trixie`.
    ///
    /// If that is not installed it reports the test as skipped and returns `None`.
    pub async fn start(release: &str, postgres: &Postgres) -> Option<Self> {
        let program = repository().join(format!("target/tools/bin/pgbouncer-{release}"));
        if !program.is_file() {
            skip(&format!("there is no pgbouncer-{release}: on Debian, scripts/test builds it"));
            return None;
        }
        let (address, settings) = (free_address(), NamedTempFile::new().expect("a file"));
        let text = format!(
            "[databases]\n* = host=127.0.0.1 port={} user=pampa\n\
             [pgbouncer]\npool_mode = transaction\nauth_type = any\n\
             listen_addr = 127.0.0.1\nlisten_port = {}\nunix_socket_dir =\n",
            postgres.address.port(),
            address.port()
        );
        fs::write(&settings, text).expect("writing PgBouncer's settings");
        let mut command = Command::new(program);
        if Uid::effective().is_root() {
            command.args(["-u", "nobody"]);
        }
        let mut process = Process::spawn("pgbouncer", command.arg(settings.path()));
        process.wait_for("process up").await;
        Some(Self { address, _process: process, _settings: settings })
    }

    pub fn url_of(&self, database: &str) -> String {
        format!("postgres://pampa@{}/{database}", self.address)
    }
}
