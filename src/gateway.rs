//! `pampa gateway`.

use std::{
    net::{IpAddr, SocketAddr},
    path::PathBuf,
};

use anyhow::{Context, Result, ensure};
use axum::http::Uri;
use ipnet::IpNet;
use pampa_feed::Bus;
use pampa_gateway::{JwtRules, JwtVerifier, Limits, Server, Settings, TlsMode};
use pampa_proto::rpc::Rpc;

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
    /// The players' TCP port
    #[arg(long, env = "PAMPA_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:7666")]
    #[arg(value_parser = address)]
    pub listen: SocketAddr,
    /// The port for the page, the WebSocket and the world's files
    #[arg(long, env = "PAMPA_HTTP", value_name = "ADDR", default_value = "127.0.0.1:8080")]
    #[arg(value_parser = address)]
    pub http: SocketAddr,
    /// Serve this folder in place of the browser client that ships
    #[arg(long, env = "PAMPA_WEB", value_name = "DIR")]
    web: Option<PathBuf>,
    /// Take no new accounts, other than by signed token
    #[arg(long, env = "PAMPA_CLOSED_REGISTRATION", value_parser = switch())]
    closed_registration: bool,

    /// The certificate chain (PEM), read again when it changes [default beyond loopback: self-signed]
    #[arg(long, env = "PAMPA_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    #[arg(help_heading = SECURITY)]
    tls_cert: Option<PathBuf>,
    /// The certificate's key (PEM)
    #[arg(long, env = "PAMPA_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    #[arg(help_heading = SECURITY)]
    tls_key: Option<PathBuf>,
    /// Speak no TLS, because a proxy in front does
    #[arg(long, env = "PAMPA_TLS_BY_PROXY", value_parser = switch(), help_heading = SECURITY)]
    tls_by_proxy: bool,
    /// Addresses or networks of proxies, whose PROXY header or X-Forwarded-For is believed
    #[arg(long, env = "PAMPA_PROXY_FROM", value_name = "CIDR", value_delimiter = ',')]
    #[arg(value_parser = network, help_heading = SECURITY)]
    proxy_from: Vec<IpNet>,
    /// Addresses or networks, such as the bots', that have no limits for each address
    #[arg(long, env = "PAMPA_UNLIMITED_FROM", value_name = "CIDR", value_delimiter = ',')]
    #[arg(value_parser = network, default_value = "127.0.0.1,::1", help_heading = SECURITY)]
    unlimited_from: Vec<IpNet>,
    /// Other origins whose pages may connect, such as https://play.example.com
    #[arg(long, env = "PAMPA_ALLOW_ORIGIN", value_name = "URL", value_delimiter = ',')]
    #[arg(value_parser = origin, help_heading = SECURITY)]
    allow_origin: Vec<String>,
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
    /// The `iss` that a signed login must have
    #[arg(long, env = "PAMPA_JWT_ISSUER", value_name = "TEXT", help_heading = SECURITY)]
    jwt_issuer: Option<String>,
    /// The `aud` that a signed login must have
    #[arg(long, env = "PAMPA_JWT_AUDIENCE", value_name = "TEXT", default_value = "pampa")]
    #[arg(help_heading = SECURITY)]
    jwt_audience: String,
    /// The claims to try for a new character's name, such as nickname,user_metadata.name
    #[arg(long, env = "PAMPA_JWT_NAME_CLAIM", value_name = "CLAIM", value_delimiter = ',')]
    #[arg(default_value = "name", help_heading = SECURITY)]
    jwt_name_claim: Vec<String>,

    #[command(flatten)]
    limits: Limits,
}

const SECURITY: &str = "Security";

pub async fn run(command: GatewayCommand) -> Result<()> {
    let (store, rpc) = (command.database.open_or_wait()?, command.credentials.load()?);
    let _admin = command.admin.start(&command.database.url, &rpc, 1)?;
    let server = Server::bind(command.gateway.settings(rpc.clone())?).await?;
    let (urls, credentials) = (&command.nats, rpc.credentials());
    let connect = |world: String| async move { Bus::nats(urls, &world, credentials).await };
    Ok(server.run(store, connect, process::stop_on_signal()?).await?)
}

impl GatewayArgs {
    pub fn settings(mut self, rpc: Rpc) -> Result<Settings> {
        #[cfg(unix)]
        if self.limits.fit_to_descriptors(rlimit::Resource::NOFILE.get_soft()?) {
            let connections = self.limits.max_connections;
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
        Ok(Settings {
            listen: self.listen,
            http: self.http,
            web: self.web,
            rpc,
            tls,
            proxy_from: self.proxy_from,
            unlimited_from: self.unlimited_from,
            allow_origin: self.allow_origin,
            closed_registration: self.closed_registration,
            jwt,
            limits: self.limits,
        })
    }

    fn jwt(&self) -> Result<Option<JwtVerifier>> {
        let rules = JwtRules {
            audience: self.jwt_audience.clone(),
            issuer: self.jwt_issuer.clone(),
            name_claims: self.jwt_name_claim.iter().map(|claim| claim.trim().into()).collect(),
        };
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

/// Takes 1, yes and on from a variable, as well as true.
fn switch() -> clap::builder::BoolishValueParser {
    clap::builder::BoolishValueParser::new()
}

pub fn address(text: &str) -> Result<SocketAddr> {
    let mut found = std::net::ToSocketAddrs::to_socket_addrs(text.trim())?;
    found.next().context("the name has no address")
}

fn network(text: &str) -> Result<IpNet> {
    let text = text.trim();
    Ok(text.parse::<IpAddr>().map(IpNet::from).or_else(|_| text.parse())?)
}

/// In the form that browsers send it in.
fn origin(text: &str) -> Result<String> {
    let url: Uri = text.trim().parse()?;
    let (scheme, host) =
        url.scheme_str().zip(url.host()).context("it needs a scheme and a host")?;
    Ok(match (scheme, url.port_u16()) {
        (_, None) | ("http", Some(80)) | ("https", Some(443)) => format!("{scheme}://{host}"),
        (_, Some(port)) => format!("{scheme}://{host}:{port}"),
    })
}
