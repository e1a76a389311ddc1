//! What item commands and handoffs cost as the database gets farther away.

mod load;

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, Result, bail};
use clap::value_parser;
use pampa_client::Client;
use pampa_tests::{Border, Cluster, Plan, amount_held};
use pampa_world::Tile;
use sqlx::{Connection, PgConnection};
use tokio::time::Instant;

use crate::{answers::Answers, report::figure, scorecard::Scorecard};

/// Enough that the shard, and not their waiting for answers, sets the rate.
const CROWD: usize = 400;
const TRADERS: usize = 20;
const NEWCOMERS: usize = 120;
/// Shards move regions five seconds after they see a new load.
const WARM_UP: Duration = Duration::from_secs(8);
/// The longest that creatures can be held, in milliseconds.
pub const HOLD: u32 = 30_000;

#[derive(clap::Args)]
pub struct Options {
    /// How long each row is measured
    #[arg(long, value_name = "S", default_value_t = 20, value_parser = value_parser!(u64).range(1..=25))]
    seconds: u64,
    /// The binary to measure [default: the one beside this]
    #[arg(long, value_name = "FILE")]
    pampa: Option<PathBuf>,
}

struct Table {
    window: Duration,
    card: Scorecard,
}

pub async fn run(options: Options) -> Result<()> {
    let window = Duration::from_secs(options.seconds);
    let mut table = Table { window, card: Scorecard::default() };
    let plan = Plan { binary: options.pampa, ..Plan::measured() };
    table.on_loopback(Cluster::start(Plan { shards: 1, ..plan.clone() }).await).await?;
    let away = |millis| Plan { database_lag: Some(Duration::from_millis(millis)), ..plan.clone() };
    table.at_5_ms(Cluster::start(away(5)).await).await?;
    table.at_20_ms(Cluster::start(away(20)).await).await?;
    table.at_50_ms(Cluster::start(away(50)).await).await?;
    table.card.print("A distant database", Some("Round trip"));
    Ok(())
}

impl Table {
    async fn on_loopback(&mut self, cluster: Cluster) -> Result<()> {
        self.begin(&cluster).await?;
        let mut crowd = traders(&cluster, cluster.world.start, CROWD).await?;
        let trades = trade(&cluster, &mut crowd, self.window).await;
        let rate = trades.count() as f64 / self.window.as_secs_f64();
        let measured = format!("{}; {trades}", figure(rate));
        let is_met = rate >= 2000.0 && trades.refused == 0;
        self.card.add("Item commands a second on one shard", "2,000", measured, is_met);
        Ok(())
    }

    async fn at_5_ms(&mut self, cluster: Cluster) -> Result<()> {
        self.begin(&cluster).await?;
        let mut all = traders(&cluster, cluster.border().await.from, 1 + TRADERS).await?;
        let alone = trade(&cluster, &mut all[..1], self.window).await;
        self.card.add_time("An item command alone", &alone, 50.0, 40.0);
        let (trades, steps) = trade_and_cross(&cluster, &mut all, self.window).await?;
        self.card.add_time("An item command beside 20 traders", &trades, 50.0, 40.0);
        self.card.add_time("A step over a border beside them", &steps, 99.0, 60.0);
        Ok(())
    }

    async fn at_20_ms(&mut self, cluster: Cluster) -> Result<()> {
        self.begin(&cluster).await?;
        let (centre, began) = (cluster.border().await.from, Instant::now());
        let mut all = traders(&cluster, centre, NEWCOMERS).await?;
        let took = figure(began.elapsed().as_secs_f64());
        let kit = amount_held(&cluster.newcomer("alone", centre).await);
        let once = holding(&cluster, &all, kit).await;
        let measured = format!("{once}, the last after {took} s");
        self.card.add(
            "Newcomers at once who get their kit, once",
            "120",
            measured,
            once == NEWCOMERS,
        );
        let trades = trade(&cluster, &mut all, self.window).await;
        self.card.add_time("An item command, as all 120 trade", &trades, 99.0, 200.0);
        Ok(())
    }

    async fn at_50_ms(&mut self, cluster: Cluster) -> Result<()> {
        self.begin(&cluster).await?;
        let leases = cluster.directory().await.shards;
        let mut all = traders(&cluster, cluster.border().await.from, NEWCOMERS).await?;
        let kit = amount_held(&all[0]);
        let (trades, steps) = trade_and_cross(&cluster, &mut all, self.window).await?;
        self.card.add(
            "An item command, as 120 trade",
            "none refused",
            &trades,
            trades.refused == 0,
        );
        self.card.add(
            "A step over a border beside them",
            "none refused",
            &steps,
            steps.refused == 0,
        );
        let wrong = all.len() - holding(&cluster, &all, kit).await;
        self.card.add("Traders who lost or gained an item", "0", wrong, wrong == 0);
        let now = cluster.directory().await.shards;
        let dead = leases.keys().filter(|id| !now.contains_key(id)).count();
        self.card.add("Shards taken for dead", "0", dead, dead == 0);
        Ok(())
    }

    /// Times the round trip as the shards have it, since a relay is never exact.
    async fn begin(&mut self, cluster: &Cluster) -> Result<()> {
        let (mut db, mut pings) =
            (PgConnection::connect(&cluster.database).await?, Answers::default());
        for _ in 0..21 {
            let sent = Instant::now();
            db.ping().await?;
            pings.note(sent, Ok(()));
        }
        let name = cluster.plan.database_lag.map_or("loopback".into(), |lag| format!("{lag:?}"));
        self.card.label =
            Some(format!("{} ({})", name.replace("ms", " ms"), figure(pings.millis(0.5))));
        Ok(())
    }
}

/// Newcomers round `centre`, which they leave free.
async fn traders(cluster: &Cluster, centre: Tile, count: usize) -> Result<Vec<Client>> {
    let mut spots = cluster.spots(centre, 8);
    spots.retain(|tile| tile.distance(centre) > 4);
    cluster.hold(HOLD).await;
    Ok(cluster.newcomers("trader", spots.get(..count).context("the world is too small")?).await)
}

async fn trade(cluster: &Cluster, traders: &mut [Client], window: Duration) -> Answers {
    cluster.hold(HOLD).await;
    load::trade(traders, window).await
}

/// Measures again if the shards have moved the border from under the walkers.
async fn trade_and_cross(
    cluster: &Cluster,
    traders: &mut [Client],
    window: Duration,
) -> Result<(Answers, Answers)> {
    let mut refused = trade(cluster, traders, WARM_UP).await.refused;
    for round in 0..3 {
        let border = cluster.border().await;
        let mut walkers = cluster.newcomers(&format!("walker{round}"), &lanes(border)).await;
        let crossing = load::cross(&mut walkers, border, window);
        let (mut trades, steps) = tokio::join!(trade(cluster, traders, window), crossing);
        let directory = cluster.directory().await;
        let owner = |tile| cluster.world.layout.region_at(tile).and_then(|it| directory.owner(it));
        if lanes(border).into_iter().all(|it| owner(it) != owner(it.toward(border.direction))) {
            trades.refused += refused;
            return Ok((trades, steps));
        }
        refused += trades.refused;
        for walker in &mut walkers {
            walker.logout().await?;
        }
    }
    bail!("the shard border kept moving")
}

/// Five tiles side by side along the border, which has open land for two steps all round.
fn lanes(Border { from, to, .. }: Border) -> Vec<Tile> {
    (-2..=2).map(|side| from.offset(side * (to.y - from.y), side * (to.x - from.x))).collect()
}

/// How many of the players hold just `amount` things, by the database.
async fn holding(cluster: &Cluster, players: &[Client], amount: u32) -> usize {
    let stored = cluster.amounts_stored().await;
    let players = players.iter().filter_map(|client| client.view().player());
    players.filter(|player| stored.get(&player.id) == Some(&amount)).count()
}
