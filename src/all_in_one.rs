//! `pampa` with no subcommand: a gateway, shards and a few bots in one process.

use std::{
    any::Any,
    fs::{File, TryLockError},
    net::{Ipv4Addr, SocketAddr},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use clap::value_parser;
use pampa_bots::Scenario;
use pampa_client::{Gateways, Tls};
use pampa_feed::{Connector, LocalBus};
use pampa_gateway::TlsMode;
use pampa_proto::rpc::Rpc;
use pampa_releases::{Error, Folder, Publisher};
use pampa_shard::Rules;
use pampa_store::{Directory, PostgresLock, Store};
use pampa_world::World;
use tokio::{
    task::JoinSet,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use crate::{
    admin::AdminArgs,
    bots::stored_certificate,
    credentials::{CredentialArgs, read_text},
    database::{Database, beside},
    gateway::GatewayArgs,
    process::{self, say},
    status,
    watch::{Watcher, complain},
    webhooks::WebhookArgs,
    world::{DEFAULT_SEED, DEFAULT_SIDE},
};

const STROLLERS: usize = 8;
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How long the bots have to log out once the process is to stop.
const LOGOUT_LIMIT: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct AllInOneArgs {
    /// sqlite://FILE, which is created if missing, or postgres://... It gets the game that ships if it has no world
    /// [default: pampa.db in the game's folder, or without --game in the current one]
    #[arg(long, env = "PAMPA_DATABASE", value_name = "URL", hide_env_values = true)]
    database: Option<String>,
    /// A game's folder to run. It is published at the start, and whenever a file in it is saved
    #[arg(long, env = "PAMPA_GAME", value_name = "DIR")]
    game: Option<PathBuf>,
    /// How many shards share the world
    #[arg(long, env = "PAMPA_SHARDS", value_name = "N", default_value_t = 4)]
    #[arg(value_parser = value_parser!(u32).range(1..=64))]
    shards: u32,
    /// Have no bots walking about
    #[arg(long, env = "PAMPA_NO_BOTS")]
    no_bots: bool,
    #[command(flatten)]
    gateway: GatewayArgs,
    #[command(flatten)]
    admin: AdminArgs,
    /// For the admin port alone.
    #[command(flatten)]
    credentials: CredentialArgs,
    #[command(flatten)]
    webhooks: WebhookArgs,
}

pub async fn run(args: AllInOneArgs, rules: Rules) -> Result<()> {
    let settings = args.gateway.settings(Rpc::default(), &rules)?;
    let tls = settings.tls.clone();
    let gateway = pampa_gateway::Server::bind(settings).await?;
    let (url, tcp) = (gateway.url(), gateway.tcp_address());
    let folder = args.game.clone().unwrap_or_default();
    ensure!(
        args.game.is_none() || folder.is_dir(),
        "there is no folder {}: `pampa new` makes one",
        folder.display()
    );
    let database = args
        .database
        .map_or_else(|| Database::at(&folder.join("pampa.db")), |url| Database { url });
    let store = database.open_or_create()?;
    let _lock = lock_instance(&database).await?;
    let admin = args.admin.start(&database, &args.credentials.load()?, args.shards as usize + 1)?;
    let publisher = Publisher {
        store: store.clone(),
        rules: rules.clone(),
        runs_tests: false,
        accepts_loss: false,
    };
    let mut watcher = args.game.map(|dir| Watcher::new(dir, publisher.clone()));
    let world = prepare(&publisher, watcher.as_mut()).await?;
    let webhooks = args.webhooks.start(&store)?;

    let (interrupted, stop) = (process::stop_on_signal()?, CancellationToken::new());
    let (bus, mut servers) = (Connector::Local(LocalBus::default()), JoinSet::<Result<()>>::new());
    for _ in 0..args.shards {
        let anywhere = (Ipv4Addr::LOCALHOST, 0).into();
        let shard = pampa_shard::Server::bind(Rpc::default(), anywhere, None).await?;
        let (store, world, rules, bus) =
            (store.for_shard(), world.clone(), rules.clone(), bus.clone());
        let running = shard.run(store, world, bus, rules, <_>::default(), stop.clone());
        servers.spawn(async { running.await.context("a shard") });
    }
    let running = gateway.run(store.clone(), bus, stop.clone());
    servers.spawn(async { running.await.context("the gateway") });

    let open = async {
        wait_until_served(&store).await;
        let (name, regions, shards) = (&world.name, world.regions.len(), args.shards);
        say(&format!("Pampa is serving \"{name}\": {regions} regions on {shards} shards."));
        say(&format!("  Play in a browser at {url}\n  Clients connect to {tcp}"));
        say(&format!("  Watch the shards at {}\n  Ctrl-C saves and stops.", admin.url()));
        if let Some(watcher) = watcher {
            say("  Save a file of the game, and it is live.");
            interrupted.run_until_cancelled(watcher.run()).await;
        } else if !args.no_bots
            && let Err(cause) = stroll(&store, &world, tcp, tls, &interrupted).await
        {
            tracing::warn!("no bots are walking about: {cause:#}");
        }
        interrupted.cancelled().await;
    };
    let overdue = async {
        interrupted.cancelled().await;
        sleep(LOGOUT_LIMIT).await;
    };
    let early = tokio::select! {
        () = open => None,
        () = overdue => None,
        ended = servers.join_next() => ended,
    };
    stop.cancel();
    let outcomes = servers.join_all().await;
    drop(webhooks);
    admin.stop().await;
    // After a stop, SQLite's one file is a whole backup.
    let merged = store.checkpoint().await.context("moving SQLite's log into its file");
    if matches!(merged, Ok(false)) {
        tracing::warn!(
            "another program is using the database, so the last saves are still in its -wal file: keep that with it"
        );
    }
    _ = timeout(LOGOUT_LIMIT, store.close()).await;
    early.transpose()?.into_iter().chain(outcomes).chain([merged.map(drop)]).collect()
}

/// Lets only one such process run on a database, until the lock is dropped or the process dies.
///
/// Each has a bus of its own, so two would share out the regions and never hear each other.
/// Heartbeats cannot tell, as neither has any while both are starting.
async fn lock_instance(database: &Database) -> Result<Box<dyn Any>> {
    const TAKEN: &str =
        "another pampa is running on this database: stop it first, or give another --database";
    let Some(file) = database.file() else {
        return Ok(Box::new(PostgresLock::take(&database.url).await?.context(TAKEN)?));
    };
    // Not the database itself: closing any descriptor of that drops SQLite's own locks.
    let path = beside(&file, "-lock");
    let doing = || format!("locking {}", path.display());
    let lock = File::options().write(true).create(true).truncate(false).open(&path);
    let lock = lock.with_context(doing)?;
    match lock.try_lock() {
        Ok(()) => Ok(Box::new(lock)),
        Err(TryLockError::WouldBlock) => bail!(TAKEN),
        Err(TryLockError::Error(cause)) => Err(cause).with_context(doing),
    }
}

async fn prepare(publisher: &Publisher, watcher: Option<&mut Watcher>) -> Result<Arc<World>> {
    let store = &publisher.store;
    store.migrate().await?;
    // Their feeds would never reach this process, nor its feeds them.
    let living = status::living(store).await?;
    ensure!(living.shards.is_empty(), "other shards are running on this database: stop them first");
    for &killed in store.directory(&living).await?.shards.keys() {
        store.end_lease(killed, None).await?;
    }
    let (is_empty, has_release) = (store.world_version().await?.is_none(), living.release > 0);
    match (watcher, publisher.rules.0.templates().into_iter().find(|it| it.is_default_game)) {
        (Some(watcher), _) => match watcher.publish().await {
            Err(refusal @ (Error::Mistake(_) | Error::Loss(_) | Error::OlderState { .. }))
                if has_release =>
            {
                complain(&refusal)
            }
            outcome => _ = outcome?,
        },
        (None, _) if !is_empty => {}
        (None, Some(game)) => _ = publisher.publish(Folder::of(game.files)).await?,
        (None, None) => {
            _ = store
                .save_world(&pampa_maps::generate(DEFAULT_SEED, DEFAULT_SIDE, DEFAULT_SIDE))
                .await?
        }
    }
    Ok(Arc::new(store.load_world().await?.context("the database holds no world")?))
}

async fn wait_until_served(store: &Store) {
    while !store.directory(&Directory::default()).await.is_ok_and(|now| now.is_served()) {
        sleep(POLL_INTERVAL).await;
    }
}

async fn stroll(
    store: &Store,
    world: &Arc<World>,
    mut gateway: SocketAddr,
    tls: TlsMode,
    stop: &CancellationToken,
) -> Result<()> {
    let tls = match tls {
        TlsMode::Files { certificate, .. } => {
            Some(Tls::certificate(read_text(&certificate)?.as_bytes())?)
        }
        TlsMode::SelfSigned if !gateway.ip().is_loopback() => {
            Some(stored_certificate(store).await?)
        }
        _ => None,
    };
    if gateway.ip().is_unspecified() {
        gateway.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let settings = pampa_bots::Settings {
        gateways: Gateways { addresses: vec![gateway.to_string()], tls },
        scenario: Scenario::Stroll,
        count: STROLLERS,
        land: 1.0,
        warm_up: Duration::ZERO,
        duration: None,
        seed: 0,
        check: None,
        settle: Duration::ZERO,
    };
    pampa_bots::run(&settings, store, world.clone(), stop, &|_| {}).await?;
    Ok(())
}
