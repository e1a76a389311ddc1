//! `pampa gateway`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use pampa_feed::Connector;
use pampa_gateway::{JwtRules, JwtVerifier, MOST_CHARACTERS, Server, Settings, TlsMode};
use pampa_proto::rpc::Rpc;
use pampa_shard::Rules;

use crate::{
    admin::AdminArgs,
    credentials::{CredentialArgs, read_text},
    database::Database,
    process,
};

#[derive(clap::Args)]
pub struct GatewayCommand {
    #[command(flatten)]
    database: Database,
    /// nats://HOST:PORT, or several with commas between
    #[arg(long, env = "PAMPA_NATS", value_name = "URL", hide_env_values = true)]
    nats: String,
    #[command(flatten)]
    gateway: GatewayArgs,
    #[command(flatten)]
    admin: AdminArgs,
    #[command(flatten)]
    credentials: CredentialArgs,
}

/// The flags that a gateway has, alone or in the one-command run.
#[derive(Clone, clap::Args)]
pub struct GatewayArgs {
    /// The certificate chain (PEM), read again when it changes [default beyond loopback: self-signed]
    #[arg(long, env = "PAMPA_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    #[arg(help_heading = SECURITY)]
    tls_cert: Option<PathBuf>,
    /// The certificate's key (PEM)
    #[arg(long, env = "PAMPA_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    #[arg(help_heading = SECURITY)]
    tls_key: Option<PathBuf>,
    /// Speak no TLS, because a proxy in front does
    #[arg(long, env = "PAMPA_TLS_BY_PROXY", help_heading = SECURITY)]
    tls_by_proxy: bool,
    #[command(flatten)]
    settings: Settings,
    /// Accept logins signed with the HMAC secret in this file
    #[arg(long, env = "PAMPA_JWT_SECRET_FILE", value_name = "FILE", help_heading = SECURITY)]
    jwt_secret_file: Option<PathBuf>,
    /// Accept logins signed for this RSA, ECDSA or Ed25519 public key (PEM)
    #[arg(long, env = "PAMPA_JWT_PUBLIC_KEY", value_name = "FILE", help_heading = SECURITY)]
    #[arg(conflicts_with = "jwt_secret_file")]
    jwt_public_key: Option<PathBuf>,
    /// Accept logins signed for the JSON Web Key Set at this URL or in this file, as it changes
    #[arg(long, env = "PAMPA_JWT_JWKS", value_name = "URL|FILE", help_heading = SECURITY)]
    #[arg(conflicts_with_all = ["jwt_secret_file", "jwt_public_key"], hide_env_values = true)]
    jwt_jwks: Option<String>,
    #[command(flatten)]
    jwt_rules: JwtRules,
}

const SECURITY: &str = "Security";

pub async fn run(command: GatewayCommand, rules: Rules) -> Result<()> {
    let (store, rpc) = (command.database.open_or_wait()?, command.credentials.load()?);
    let _admin = command.admin.start(&command.database, &rpc, 1)?;
    let server = Server::bind(command.gateway.settings(rpc.clone(), &rules)?).await?;
    let bus = Connector::Nats(command.nats, rpc.credentials().clone().into());
    Ok(server.run(store, bus, process::stop_on_signal()?).await?)
}

impl GatewayArgs {
    pub fn settings(mut self, rpc: Rpc, rules: &Rules) -> Result<Settings> {
        // A studio that gives out the accounts also gives out the names.
        let usual =
            if self.settings.closed_registration { 1 } else { rules.0.constants().characters };
        self.settings.characters.get_or_insert(usual.clamp(1, MOST_CHARACTERS));
        #[cfg(unix)]
        if self.settings.limits.fit_to_descriptors(rlimit::Resource::NOFILE.get_soft()?) {
            let connections = self.settings.limits.max_connections;
            tracing::info!(connections, "the limit on open files (ulimit -n) allows no more");
        }
        let jwt = self.jwt()?;
        let tls = match self.tls_cert.zip(self.tls_key) {
            Some((certificate, key)) => {
                ensure!(!self.tls_by_proxy, "give --tls-cert or --tls-by-proxy, not both");
                TlsMode::Files { certificate, key }
            }
            None if self.tls_by_proxy => TlsMode::ByProxy,
            None => TlsMode::SelfSigned,
        };
        Ok(Settings { rpc, tls, jwt, ..self.settings })
    }

    fn jwt(&self) -> Result<Option<JwtVerifier>> {
        let rules = self.jwt_rules.clone();
        if let Some(place) = &self.jwt_jwks {
            let verifier = JwtVerifier::with_key_set(place, rules);
            return Ok(Some(verifier.with_context(|| format!("reading --jwt-jwks {place}"))?));
        }
        let (path, make): (_, fn(&str, JwtRules) -> _) =
            match (&self.jwt_secret_file, &self.jwt_public_key) {
                (Some(path), _) => (path, JwtVerifier::with_secret),
                (_, Some(path)) => (path, JwtVerifier::with_public_key),
                (None, None) => return Ok(None),
            };
        let verifier = make(&read_text(path)?, rules);
        Ok(Some(verifier.with_context(|| format!("reading {}", path.display()))?))
    }
}
