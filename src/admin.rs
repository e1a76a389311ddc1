//! The flags of the admin port, and `pampa map`, which serves nothing else.

use std::net::SocketAddr;

use anyhow::Result;
use pampa_admin::Admin;
use pampa_proto::rpc::Rpc;

use crate::{
    credentials::CredentialArgs,
    database::Database,
    process::{self, address},
};

#[derive(clap::Args)]
#[command(next_help_heading = "Admin port")]
pub struct AdminArgs {
    /// Where to serve the live map, metrics and health. Port 0 is any free one
    #[arg(long, env = "PAMPA_ADMIN", value_name = "ADDR", default_value = "127.0.0.1:0")]
    #[arg(value_parser = address)]
    admin: SocketAddr,
    /// Where a browser finds Jaeger, for the live map's links to traces
    #[arg(long, env = "PAMPA_JAEGER_URL", value_name = "URL")]
    jaeger_url: Option<String>,
}

#[derive(clap::Args)]
pub struct MapCommand {
    #[command(flatten)]
    database: Database,
    #[command(flatten)]
    admin: AdminArgs,
    #[command(flatten)]
    credentials: CredentialArgs,
}

impl AdminArgs {
    /// `members` is how many shards and gateways the process runs.
    pub fn start(self, database: &Database, rpc: &Rpc, members: usize) -> Result<Admin> {
        let store = database.open_lazily()?;
        Ok(Admin::start(self.admin, rpc.credentials(), store, members, self.jaeger_url)?)
    }
}

pub async fn run(command: MapCommand) -> Result<()> {
    let stop = process::stop_on_signal()?;
    let admin = command.admin.start(&command.database, &command.credentials.load()?, 0)?;
    if let Err(cause) = command.database.check_exists() {
        tracing::warn!("{cause}");
    }
    process::say(&format!("The live map is at {}", admin.url()));
    stop.cancelled().await;
    admin.stop().await;
    Ok(())
}
