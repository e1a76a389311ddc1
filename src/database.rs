//! The `--database` flag that nearly every subcommand has.

use anyhow::Result;
use pampa_store::Store;

// No `Debug`: the URL may hold a password.
#[derive(Clone, clap::Args)]
pub struct Database {
    /// sqlite://FILE, which is created if missing, or postgres://...
    #[arg(long = "database", env = "PAMPA_DATABASE", value_name = "URL", hide_env_values = true)]
    pub url: String,
}

impl Database {
    /// Connects at first use, so it succeeds while the database is away.
    pub fn open(&self) -> Result<Store> {
        Ok(Store::open(&self.url)?)
    }
}
