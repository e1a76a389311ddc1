//! `pampa bots`: load, measurement, and the check of what players see.

use std::{path::PathBuf, sync::Arc};

use anyhow::{Context, Result, ensure};
use pampa_bots::{Report, Settings};
use pampa_client::{Gateways, Tls};
use pampa_store::Store;

use crate::{
    credentials::{CredentialArgs, read_text},
    database::Database,
    process,
};

#[derive(clap::Args)]
pub struct BotsArgs {
    #[command(flatten)]
    database: Database,
    /// A gateway's TCP port, or its HTTP port as ws://HOST:PORT or wss://HOST:PORT. The bots are shared out among all that are given
    #[arg(long, env = "PAMPA_GATEWAY", value_name = "ADDR", required = true)]
    #[arg(num_args = 1.., value_delimiter = ',')]
    gateway: Vec<String>,
    #[command(flatten)]
    settings: Settings,
    /// At the end, hold the creatures still and compare each view with the shards' own state
    #[arg(long, env = "PAMPA_CHECK")]
    check: bool,
    /// Print the report as one JSON object
    #[arg(long, env = "PAMPA_JSON")]
    json: bool,
    /// Speak TLS to the gateways, trusting this authority (PEM)
    #[arg(long, env = "PAMPA_TLS_CA", value_name = "FILE")]
    tls_ca: Option<PathBuf>,
    /// Speak TLS to the gateways, trusting the certificate that has this SHA-256 hash
    #[arg(long, env = "PAMPA_TLS_FINGERPRINT", value_name = "HEX", conflicts_with = "tls_ca")]
    tls_fingerprint: Option<String>,
    /// Speak TLS to the gateways, trusting the self-signed certificate in the database
    #[arg(long, env = "PAMPA_TLS_SELF_SIGNED")]
    tls_self_signed: bool,
    #[command(flatten)]
    credentials: CredentialArgs,
}

pub async fn run(args: BotsArgs) -> Result<()> {
    let store = args.database.open().await?;
    let settings = Settings {
        gateways: Gateways { tls: args.tls(&store).await?, addresses: args.gateway },
        check: args.check.then(|| args.credentials.load()).transpose()?,
        ..args.settings
    };
    let world = store.load_world().await?.context("the database holds no world")?;
    let show = |report: &Report| match args.json {
        true => println!("{}", serde_json::to_string(report).expect("a report is plain data")),
        false => print!("{report}"),
    };
    let stop = process::stop_on_signal()?;
    let report = pampa_bots::run(&settings, &store, Arc::new(world), &stop, &show).await?;
    let first = report.faults.first().map_or("", String::as_str);
    ensure!(report.violations == 0, "{} violations. {first}", report.violations);
    let lost = settings.count - report.connected;
    ensure!(lost == 0, "{lost} bots were out of the world at the end. {first}");
    Ok(())
}

impl BotsArgs {
    async fn tls(&self, store: &Store) -> Result<Option<Tls>> {
        Ok(Some(match (&self.tls_ca, &self.tls_fingerprint) {
            (Some(path), _) => {
                Tls::authority(read_text(path)?.as_bytes()).context(path.display().to_string())?
            }
            (_, Some(fingerprint)) => Tls::fingerprint(fingerprint)?,
            _ if self.tls_self_signed => stored_certificate(store).await?,
            _ => return Ok(None),
        }))
    }
}

/// Trust in the self-signed certificate that gateways keep in the database.
pub async fn stored_certificate(store: &Store) -> Result<Tls> {
    let pem = store.stored_secret("certificate").await?;
    Ok(Tls::certificate(pem.context("no gateway has made a certificate")?.as_bytes())?)
}
