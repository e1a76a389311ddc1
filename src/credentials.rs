//! The flags by which a process proves that it belongs to the cluster.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use pampa_feed::NatsUser;
use pampa_proto::rpc::{Credentials, Rpc};

// No `Debug`: it holds a secret.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Cluster credentials")]
pub struct CredentialArgs {
    /// A file with the secret that shards and NATS ask for. Needed beyond loopback
    #[arg(long, env = "PAMPA_CLUSTER_SECRET_FILE", value_name = "FILE")]
    cluster_secret_file: Option<PathBuf>,
    /// The secret itself, best given by the variable
    #[arg(long, env = "PAMPA_CLUSTER_SECRET", value_name = "SECRET", hide_env_values = true)]
    #[arg(conflicts_with = "cluster_secret_file")]
    cluster_secret: Option<String>,
    /// Speak TLS to shards and NATS, trusting this authority (PEM)
    #[arg(long, env = "PAMPA_CLUSTER_CA", value_name = "FILE")]
    cluster_ca: Option<PathBuf>,
    /// A shard's certificate (PEM), for the name pampa-shard
    #[arg(long, env = "PAMPA_CLUSTER_CERT", value_name = "FILE")]
    #[arg(requires_all = ["cluster_key", "cluster_ca"])]
    cluster_cert: Option<PathBuf>,
    /// The key of that certificate (PEM)
    #[arg(long, env = "PAMPA_CLUSTER_KEY", value_name = "FILE", requires = "cluster_cert")]
    cluster_key: Option<PathBuf>,
    /// A NATS credentials file (.creds), to give NATS in place of the secret
    #[arg(long, env = "PAMPA_NATS_CREDENTIALS", value_name = "FILE")]
    nats_credentials: Option<PathBuf>,
}

impl CredentialArgs {
    pub fn load(&self) -> Result<Rpc> {
        let from_file = self.cluster_secret_file.as_deref().map(read_text).transpose()?;
        // The bus would wait for ever, as it does for a server that is away.
        self.nats_credentials.as_deref().map(NatsUser::read).transpose()?;
        Ok(Rpc::new(Credentials {
            secret: from_file.or(self.cluster_secret.clone()),
            authority: self.cluster_ca.clone(),
            identity: self.cluster_cert.clone().zip(self.cluster_key.clone()),
            nats_file: self.nats_credentials.clone(),
        })?)
    }
}

/// A secret or key, without the byte order mark and line end that editors add.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).with_context(|| format!("reading {}", path.display()))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.trim().to_owned())
}
