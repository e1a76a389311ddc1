//! `pampa bots`: load, measurement, and the check of what players see.

use std::{path::PathBuf, sync::Arc, time::Duration};

use anyhow::{Context, Result, ensure};
use clap::{builder::BoolishValueParser, value_parser};
use pampa_client::{
    Gateways, Tls,
    bots::{self, Scenario, Settings},
};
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
    #[arg(long, env = "PAMPA_COUNT", default_value_t = 100, value_name = "N")]
    #[arg(help = "How many bots", value_parser = value_parser!(u32).range(1..=100_000))]
    count: u32,
    /// How long they walk once all are in the world. Ctrl-C ends the walk early
    #[arg(long, env = "PAMPA_SECONDS", default_value_t = 60, value_name = "S")]
    seconds: u32,
    /// How long they walk before that, with only faults counted
    #[arg(long, env = "PAMPA_WARM_UP", default_value_t = 0, value_name = "S")]
    warm_up: u32,
    /// The share of the main plane's land that `spread` and `idle` start on
    #[arg(long, env = "PAMPA_LAND", default_value_t = 1.0, value_name = "SHARE")]
    #[arg(value_parser = share)]
    land: f64,
    /// Where they stand and what they do
    #[arg(long, env = "PAMPA_SCENARIO", default_value = "spread")]
    scenario: Scenario,
    /// Fixes where they start. Runs at the same time need different seeds or scenarios
    #[arg(long, env = "PAMPA_SEED", default_value_t = 1, value_name = "N")]
    seed: u64,
    /// At the end, hold the creatures still and compare each view with the shards' own state
    #[arg(long, env = "PAMPA_CHECK", value_parser = BoolishValueParser::new())]
    check: bool,
    /// How long a view may take to become true in the check
    #[arg(long, env = "PAMPA_SETTLE_SECONDS", default_value_t = 15, value_name = "S")]
    settle_seconds: u32,
    /// Print the report as one JSON object
    #[arg(long, env = "PAMPA_JSON", value_parser = BoolishValueParser::new())]
    json: bool,
    /// Speak TLS to the gateways, trusting this authority (PEM)
    #[arg(long, env = "PAMPA_TLS_CA", value_name = "FILE")]
    tls_ca: Option<PathBuf>,
    /// Speak TLS to the gateways, trusting the certificate that has this SHA-256 hash
    #[arg(long, env = "PAMPA_TLS_FINGERPRINT", value_name = "HEX", conflicts_with = "tls_ca")]
    tls_fingerprint: Option<String>,
    /// Speak TLS to the gateways, trusting the self-signed certificate in the database
    #[arg(long, env = "PAMPA_TLS_SELF_SIGNED", value_parser = BoolishValueParser::new())]
    tls_self_signed: bool,
    #[command(flatten)]
    credentials: CredentialArgs,
}

pub async fn run(args: BotsArgs) -> Result<()> {
    let store = args.database.open()?;
    store.check_schema().await?;
    let settings = Settings {
        gateways: Gateways { tls: args.tls(&store).await?, addresses: args.gateway },
        scenario: args.scenario,
        count: args.count as usize,
        land: args.land,
        warm_up: Duration::from_secs(args.warm_up.into()),
        duration: Some(Duration::from_secs(args.seconds.into())),
        seed: args.seed,
        check: args.check.then(|| args.credentials.load()).transpose()?,
        settle: Duration::from_secs(args.settle_seconds.into()),
    };
    let world = store.load_world().await?.context("the database holds no world")?;
    let report = bots::run(&settings, &store, Arc::new(world), &process::stop_on_signal()?).await?;

    if args.json {
        println!("{}", serde_json::to_string(&report)?);
    } else {
        print!("{report}");
    }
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

fn share(text: &str) -> Result<f64> {
    let share = text.trim().parse()?;
    ensure!(0.0 < share && share <= 1.0, "a share is above 0 and at most 1");
    Ok(share)
}

/// Trust in the self-signed certificate that gateways keep in the database.
pub async fn stored_certificate(store: &Store) -> Result<Tls> {
    let pem = store.stored_secret("certificate").await?;
    Ok(Tls::certificate(pem.context("no gateway has made a certificate")?.as_bytes())?)
}
