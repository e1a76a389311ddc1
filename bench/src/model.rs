//! What instances, channels and letters cost, in the game that ships.

use std::{cell::RefCell, path::PathBuf, time::Duration};

use anyhow::{Context, Result, ensure};
use futures::future::{join_all, try_join_all};
use pampa_client::{Client, Event};
use pampa_tests::{Cluster, Plan, outcome, within};
use pampa_world::{Geometry, Source, Tile, World};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

use crate::{
    answers::Answers,
    cpu,
    distance::HOLD,
    report::{figure, grouped},
    scorecard::Scorecard,
};

const WINDOW: Duration = Duration::from_secs(20);
/// After the window, for what is still on its way.
const GRACE: Duration = Duration::from_secs(2);
const INSTANCES: usize = 500;
const MEMBERS: usize = 300;
const WRITERS: usize = 850;
/// The game lets a player send a burst of 30 letters, which must last for the window.
const LETTER_INTERVAL: Duration = Duration::from_millis(670);
const LINE_INTERVAL: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Options {
    /// The binary to measure [default: the one beside this]
    #[arg(long, value_name = "FILE")]
    pampa: Option<PathBuf>,
}

pub async fn run(options: Options) -> Result<()> {
    let plan = Plan { binary: options.pampa, ..Plan::measured() };
    let mut card = Scorecard::default();
    instances(Cluster::start(plan.clone()).await, &mut card).await?;
    // No creature is there to kill the players.
    let plan = Plan { source: Some(Source::new(World::flat(Geometry::default(), 4, 4))), ..plan };
    let away = Plan { database_lag: Some(Duration::from_millis(5)), ..plan.clone() };
    channel(Cluster::start(Plan { gateways: 4, ..plan }).await, &mut card).await?;
    letters(Cluster::start(away).await, &mut card).await?;
    card.print("The world model", None);
    Ok(())
}

async fn instances(cluster: Cluster, card: &mut Scorecard) -> Result<()> {
    let placements = cluster.store.current("").await?.placements;
    let below = Vec::from_iter(placements.iter().filter(|(_, it)| it.tile.plane == 1));
    let to = below.first().context("the world has no dungeon")?.1.tile;
    let before = idle_percent(&cluster).await?;
    let mut staff = cluster.staff("warden", cluster.world.start).await;
    open(&cluster, &mut staff, to, INSTANCES).await?;
    let opened = open(&cluster, &mut staff, to, 300).await?;
    staff.logout().await?;
    let after = idle_percent(&cluster).await?;
    let open = cluster
        .postgres
        .as_ref()
        .context("PostgreSQL")?
        .sql("SELECT count(*) FROM instances")
        .await;
    ensure!(open.trim() == (INSTANCES + 300).to_string(), "{open} instances are open");

    let what = format!(
        "Opening an instance of {} things and standing in it, with 500 to 800 open",
        below.len()
    );
    let idle = format!("{}% of a core with 800, and {}% with none", figure(after), figure(before));
    card.add_time(&what, &opened, 99.0, 100.0);
    let what = "The CPU of the shards and PostgreSQL, with only empty instances";
    card.add(what, "no more: within 0.5% of a core", idle, after - before <= 0.5);
    Ok(())
}

/// Each time runs until the player has the new instance's view.
async fn open(cluster: &Cluster, staff: &mut Client, to: Tile, count: usize) -> Result<Answers> {
    let mut answers = Answers::default();
    for index in 0..count {
        if index % 200 == 0 {
            // Or the dungeon's creatures would kill the player.
            cluster.hold(HOLD).await;
        }
        let (sent, last) = (Instant::now(), staff.view().instance());
        let command = staff.command(json!({"type": "instance", "to": to}).to_string()).await?;
        let answer = outcome(staff, command).await;
        if answer.is_ok() {
            let is_there =
                staff.wait_until(|it| it.instance() != last && !it.entities().is_empty());
            within("the instance's view", is_there).await?;
        }
        answers.note(sent, answer);
        // A gateway takes 50 messages a second from a client.
        sleep_until(sent + Duration::from_millis(25)).await;
    }
    cluster.hold(0).await;
    Ok(answers)
}

/// Of the shards and PostgreSQL, once the last saves are over.
async fn idle_percent(cluster: &Cluster) -> Result<f64> {
    let used = || {
        let shards = cluster.shards.iter().map(|it| cpu::of_process(it.process.pid()));
        let all = shards.chain(cluster.postgres.iter().map(|it| cpu::of_family(it.pid())));
        all.sum::<Option<Duration>>().context("a server has ended")
    };
    sleep(Duration::from_secs(12)).await;
    let before = used()?;
    sleep(WINDOW).await;
    Ok(100.0 * (used()? - before).div_duration_f64(WINDOW))
}

async fn channel(mut cluster: Cluster, card: &mut Scorecard) -> Result<()> {
    let mut members = players(&cluster, MEMBERS).await?;
    for member in &mut members {
        let join = member.command(json!({"type": "join", "channel": "trade"}).to_string()).await?;
        ensure!(outcome(member, join).await.is_ok(), "a player could not join");
    }
    for (what, stops_database) in [
        ("A line to 300 members over 4 gateways, 30 lines a second", false),
        ("The same, with PostgreSQL stopped", true),
    ] {
        if stops_database {
            cluster.postgres.as_mut().context("PostgreSQL")?.crash();
        }
        let chat = |_, text| json!({"type": "chat", "channel": "trade", "text": text});
        let (sent, heard) = exchange(&mut members, LINE_INTERVAL, "chat", chat).await?;
        let lost = (sent * MEMBERS).abs_diff(heard.count());
        let is_met = lost + heard.refused == 0 && heard.millis(0.99) <= 100.0;
        card.add(what, "p99 100 ms", format!("{heard}, {lost} lost"), is_met);
    }
    Ok(())
}

async fn letters(cluster: Cluster, card: &mut Scorecard) -> Result<()> {
    let mut writers = players(&cluster, WRITERS).await?;
    let mail = |index, text| json!({"type": "mail", "name": name((index + WRITERS / 2) % WRITERS), "text": text});
    let (sent, read) = exchange(&mut writers, LETTER_INTERVAL, "mail", mail).await?;
    let (rate, lost) = (read.count() as f64 / WINDOW.as_secs_f64(), sent.abs_diff(read.count()));
    let measured = format!("{}; {read}, {lost} lost", grouped(rate as i64));
    let is_met = rate >= 1000.0 && lost + read.refused == 0;
    let what = "Letters posted and handled a second, with the database 5 ms away";
    card.add(what, "1,000", measured, is_met);
    Ok(())
}

fn name(index: usize) -> String {
    format!("player#{index}")
}

/// Spread over the land, and over the gateways.
async fn players(cluster: &Cluster, count: usize) -> Result<Vec<Client>> {
    let spots = cluster.spots(cluster.world.start, 5);
    ensure!(spots.len() >= count, "the world is too small");
    let mut players = Vec::new();
    for (chunk, first) in Vec::from_iter(spots.iter().step_by(spots.len() / count).take(count))
        .chunks(50)
        .zip((0..).step_by(50))
    {
        let enter = async |(&&tile, index): (&&Tile, usize)| {
            cluster.player_through(index % cluster.gateways.len(), &name(index), tile).await
        };
        players.extend(join_all(chunk.iter().zip(first..).map(enter)).await);
    }
    Ok(players)
}

/// Each player sends a command in each `interval`, whose text is the time. Returns how many were
/// sent, and how long after that each event of `kind` came to anyone.
async fn exchange(
    players: &mut [Client],
    interval: Duration,
    kind: &str,
    command: impl Fn(usize, String) -> Value,
) -> Result<(usize, Answers)> {
    let (start, stagger) = (Instant::now(), interval / players.len() as u32);
    let (end, answers) = (start + WINDOW, RefCell::new(Answers::default()));
    let note = |event| match event {
        Event::Game(json) => {
            let event: Value = serde_json::from_slice(&json).unwrap_or_default();
            let micros = event["text"].as_str().and_then(|it| it.parse().ok());
            if let Some(micros) = micros.filter(|_| event["type"] == kind) {
                answers.borrow_mut().note(start + Duration::from_micros(micros), Ok(()));
            }
        }
        Event::Answered { refusal: Some(_), .. } => answers.borrow_mut().refused += 1,
        _ => {}
    };
    let play = async |(index, player): (usize, &mut Client)| {
        let (mut due, mut sent) = (start + stagger * index as u32, 0);
        loop {
            let next = if due < end { due } else { end + GRACE };
            while let Ok(received) = timeout_at(next, player.receive(note)).await {
                received?;
            }
            if due >= end {
                return anyhow::Ok(sent);
            }
            player
                .command(command(index, (due - start).as_micros().to_string()).to_string())
                .await?;
            (due, sent) = (due + interval, sent + 1);
        }
    };
    let sent = try_join_all(players.iter_mut().enumerate().map(play)).await?;
    Ok((sent.iter().sum(), answers.into_inner()))
}
