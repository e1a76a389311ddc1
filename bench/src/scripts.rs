//! What scripts cost, and what a publish does to those who play.

mod hook;

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, Result};
use pampa_tests::{Cluster, GameFolder, Plan, Process, Signal, eventually};
use tokio::time::{Instant, sleep};

use crate::{cpu, report::figure, scorecard::Scorecard};

const ROUNDS: usize = 5;
/// More, as one round's ratio can be off by a third.
const CREATURE_ROUNDS: usize = 15;
const WINDOW: Duration = Duration::from_secs(6);
const SETTLE: Duration = Duration::from_secs(2);
const GUARD: &str = "[creatures.guard]\nlook = 'guard'\ndamage = 5\n";
/// 3 by 3 regions.
const FIELD: [u32; 2] = [246, 258];
const GUARDS: &str = r#"<object id="1" type="spawn" name="guard" x="0" y="0" width="246" height="258">
    <properties><property name="count" type="int" value="1000"/></properties></object>"#;
/// What a guard does in Rust while it has no foe.
const TURN: &str = r#"
local WAYS, RAT = { "north", "east", "south", "west" }, creature("rat")
on.turn(creature("guard"), function(ctx)
    for _, other in ctx:nearby("creature", 7) do
        if other.definition == RAT then ctx:set_foe(other.id) end
    end
    if ctx:chance(1 / 2) then
        local way = if ctx:chance(1 / 3) then ctx:heading() else WAYS[ctx:random(1, 4)]
        local tile = ctx:step_from(ctx:tile(), way)
        if tile and not ctx:is_occupied(tile) and distance(tile, ctx:home()) <= 8 then ctx:step(way) end
    end
    return ctx:random(700, 1299) / 1000
end)"#;

#[derive(clap::Args)]
pub struct Options {
    /// The binary to measure [default: the one beside this]
    #[arg(long, value_name = "FILE")]
    pampa: Option<PathBuf>,
    /// An Argentum world to publish, in place of the game that ships
    #[arg(long, value_name = "DIR")]
    world: Option<PathBuf>,
}

pub async fn run(options: Options) -> Result<()> {
    let (plan, mut card) =
        (Plan { binary: options.pampa, ..Plan::measured() }, Scorecard::default());
    let micros = hook::time()?.as_secs_f64() * 1e6;
    card.add(
        "A scripted hook that reads and changes its state",
        "15 µs",
        format!("{} µs", figure(micros)),
        micros <= 15.0,
    );
    creatures(plan.clone(), &mut card).await?;
    publishing(plan, options.world, &mut card).await?;
    card.print("Scripts and publishing", None);
    Ok(())
}

/// One cluster runs both kinds of turn in turn, so that the machine's changing speed hits them alike.
async fn creatures(plan: Plan, card: &mut Scorecard) -> Result<()> {
    let game = GameFolder::new("valley").await;
    ["scripts", "tests"].into_iter().for_each(|part| game.remove(part));
    game.write("definitions/guard.toml", GUARD);
    game.write_field(
        FIELD,
        |_, _| false,
        &[GUARDS, &GUARDS.replace("id=\"1\"", "id=\"2\"")].concat(),
    );
    let cluster = Cluster::start(Plan { game: Some(game.path().into()), ..plan }).await;
    let _bots = bots(&cluster, 100).await;
    let (mut all, mut shards) = (Vec::new(), Vec::new());
    for _ in 0..CREATURE_ROUNDS {
        let mut used = Vec::new();
        for script in ["", TURN] {
            game.write("scripts/turn.luau", script);
            game.publish(&cluster, &[]).succeed().await;
            sleep(SETTLE).await;
            let before = cpu_used(&cluster)?;
            sleep(WINDOW).await;
            used.push(
                std::iter::zip(cpu_used(&cluster)?, before)
                    .map(|(after, before)| after - before)
                    .collect::<Vec<_>>(),
            );
        }
        all.push(used[1][0] / used[0][0]);
        shards.push(used[1][1] / used[0][1]);
    }
    let measured = format!("{}; the shards alone {}", spread(&mut all), spread(&mut shards));
    let what = "The cluster's CPU with 2,000 scripted creatures and 100 players, against Rust ones";
    card.add(what, "at most 1.2 times", measured, all[CREATURE_ROUNDS / 2] <= 1.2);
    Ok(())
}

async fn publishing(plan: Plan, world: Option<PathBuf>, card: &mut Scorecard) -> Result<()> {
    let game = GameFolder::new("adventure").await;
    if let Some(world) = &world {
        ["scripts", "tests", "definitions"].into_iter().for_each(|part| game.remove(part));
        game.write("game.toml", "");
        pampa_tests::run(
            std::process::Command::new("cp").arg("-r").arg(world).arg(game.path().join("maps")),
        )
        .await;
    }
    let (cluster, settings) = (
        Cluster::start(Plan { game: Some(game.path().into()), ..plan }).await,
        game.read("game.toml"),
    );
    let zone = |round| {
        format!(
            "[[zones]]\nname = 'Trial'\nat = 'start'\nsize = [{}, 60]\nsafe = true\n[[spawns]]\ncreature = '1'\nat = 'start'\ncount = {}\n",
            60 + round,
            1 + round
        )
    };
    type Change<'a> = &'a dyn Fn(usize);
    let cases: [(&str, f64, Change); 3] = [
        ("Publishing nothing new", 100.0, &|_| {}),
        ("Publishing scripts", 100.0, &|round| {
            game.write("scripts/trial.luau", format!("-- {round}"))
        }),
        ("Publishing a changed map", 250.0, &|round| {
            game.write("game.toml", format!("{settings}\n{}", zone(round)))
        }),
    ];
    for (what, longest_pause, change) in cases {
        let (mut bots, mut times) = (bots(&cluster, 1000).await, Vec::new());
        for round in 0..ROUNDS {
            change(round);
            let began = Instant::now();
            game.publish(&cluster, &["--skip-tests"]).succeed().await;
            times.push(began.elapsed().as_secs_f64());
            sleep(SETTLE).await;
        }
        bots.signal(Signal::SIGINT);
        let report = bots.json().await;
        let (pause, lost) = (
            report["longest_pause_ms"].as_f64().context("the bots' report")?,
            &report["disconnects"],
        );
        let measured = format!(
            "the command took {} s; longest pause {pause} ms; {lost} disconnected",
            spread(&mut times)
        );
        let is_quick = longest_pause > 100.0 || times[ROUNDS - 1] <= 1.0;
        let target = format!(
            "{}longest pause {longest_pause} ms",
            if longest_pause > 100.0 { "" } else { "live in 1 s, " }
        );
        card.add(
            &format!("{what}, under 1,000 bots"),
            &target,
            measured,
            is_quick && pause <= longest_pause && lost == 0,
        );
    }
    Ok(())
}

/// Returns when all walk, and their pauses count. They walk until they get SIGINT.
async fn bots(cluster: &Cluster, count: u32) -> Process {
    let players = async |wanted| {
        (cluster.directory().await.shards.values().map(|it| it.report.players).sum::<u32>()
            == wanted)
            .then_some(())
    };
    eventually("the last bots to leave", async || players(0).await).await;
    let bots = cluster.bots(&format!("--count {count} --seconds 600 --warm-up 2"));
    eventually("the bots", async || players(count).await).await;
    sleep(2 * SETTLE).await;
    bots
}

/// In seconds: of all the servers, and of the shards alone.
fn cpu_used(cluster: &Cluster) -> Result<[f64; 2]> {
    let shards = Vec::from_iter(cluster.shards.iter().map(|it| cpu::of_process(it.process.pid())));
    let others = cluster
        .gateways
        .iter()
        .map(|it| it.process.pid())
        .chain(cluster.nats.iter().map(|it| it.process.pid()));
    let others = Vec::from_iter(
        others
            .map(cpu::of_process)
            .chain(cluster.postgres.iter().map(|it| cpu::of_family(it.pid()))),
    );
    let sum = |all: Vec<Option<Duration>>| {
        all.into_iter().sum::<Option<Duration>>().context("a server has ended")
    };
    let (shards, others) = (sum(shards)?.as_secs_f64(), sum(others)?.as_secs_f64());
    Ok([shards + others, shards])
}

/// Sorts them, and gives the median with the range.
fn spread(values: &mut [f64]) -> String {
    values.sort_by(f64::total_cmp);
    format!("{:.2} ({:.2}–{:.2})", values[values.len() / 2], values[0], values[values.len() - 1])
}
