//! The commands for a game's folder: `new`, `types`, `check`, `test`, `publish`, `rollback` and `releases`.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, Subcommand};
use pampa_releases::{Checked, Folder, Published, Publisher, test_types};
use pampa_shard::Rules;
use pampa_store::{Changes, unix_time};
use serde_json::json;
use tokio::task::spawn_blocking;

use crate::{database::Database, process::say, world::print_kept};

/// The file that an editor reads the scripts' types from.
const TYPES: &str = "pampa.d.luau";

#[derive(Subcommand)]
pub enum GameCommand {
    /// Make the folder of a small game that runs
    New {
        dir: PathBuf,
        /// The game to start from: valley is small, and adventure is the game that ships [default: valley]
        #[arg(long, env = "PAMPA_TEMPLATE", value_name = "NAME")]
        from: Option<String>,
    },
    /// Print the Luau type definitions of all that scripts can call
    Types,
    /// Find the mistakes in a game's folder
    Check { dir: PathBuf },
    /// Run a game's tests, in virtual time
    Test {
        dir: PathBuf,
        /// Run only the tests whose name or file holds this text
        #[arg(default_value = "")]
        filter: String,
    },
    /// Check and test a game's folder, and have every shard run it
    Publish {
        dir: PathBuf,
        /// Do not run its tests
        #[arg(long, env = "PAMPA_SKIP_TESTS")]
        skip_tests: bool,
        /// Do nothing if the database has a world
        #[arg(long, env = "PAMPA_IF_EMPTY")]
        if_empty: bool,
        #[command(flatten)]
        target: Target,
    },
    /// Go back to the release before
    Rollback {
        /// Go back to this release
        #[arg(long, env = "PAMPA_ROLLBACK_TO", value_name = "NUMBER")]
        to: Option<u64>,
        #[command(flatten)]
        target: Target,
    },
    /// List the releases that a rollback can go to
    Releases(Database),
}

#[derive(Args)]
pub struct Target {
    #[command(flatten)]
    database: Database,
    /// Go ahead even if players lose items or places by it
    #[arg(long, env = "PAMPA_ACCEPT_LOSS")]
    accept_loss: bool,
    /// Print one JSON object
    #[arg(long, env = "PAMPA_JSON")]
    json: bool,
}

pub async fn run(command: GameCommand, rules: Rules) -> Result<()> {
    match command {
        GameCommand::New { dir, from } => new(&dir, from.as_deref(), &rules)?,
        GameCommand::Types => say(types(&rules).trim_end()),
        GameCommand::Check { dir } => {
            let checked = check(&dir, &rules)?;
            let (regions, scripts) = (checked.world().regions.len(), checked.scripts());
            say(&format!("No mistakes. Regions: {regions}, scripts: {scripts}"));
        }
        GameCommand::Test { dir, filter } => {
            spawn_blocking(move || test(&dir, &filter, &rules)).await??
        }
        GameCommand::Publish { dir, skip_tests, if_empty, target } => {
            // Before the database is touched, so that a wrong path makes no file.
            let folder = Folder::read(&dir)?;
            let store = target.database.open_or_create()?;
            store.migrate().await?;
            if if_empty && store.world_version().await?.is_some() {
                return print_kept(target.json);
            }
            let publisher = Publisher {
                store,
                rules,
                runs_tests: !skip_tests,
                accepts_loss: target.accept_loss,
            };
            let published = publisher.publish(folder).await?;
            finish(&publisher, &published, None, target.json).await?;
        }
        GameCommand::Rollback { to, target } => {
            let store = target.database.open().await?;
            let publisher =
                Publisher { store, rules, runs_tests: false, accepts_loss: target.accept_loss };
            let (earlier, published) = publisher.roll_back(to).await?;
            finish(&publisher, &published, Some(earlier), target.json).await?;
        }
        GameCommand::Releases(database) => list(&database).await?,
    }
    Ok(())
}

fn new(dir: &Path, name: Option<&str>, rules: &Rules) -> Result<()> {
    let all = rules.0.templates();
    let names = Vec::from_iter(all.iter().map(|it| it.name)).join(", ");
    ensure!(!all.is_empty(), "this game has no folder to start from");
    let found =
        all.into_iter().find(|it| name.is_none_or(|name| it.name.eq_ignore_ascii_case(name)));
    let mut files = found.with_context(|| format!("--from must be one of {names}"))?.files;
    files.insert(TYPES.into(), types(rules).into());
    Folder::write(dir, &files)?;
    say(&format!("Made {0}. Run it with: pampa --game {0}", dir.display()));
    Ok(())
}

fn types(rules: &Rules) -> String {
    format!(
        "-- Made by `pampa types`. Do not edit it.\n\n{}{}",
        rules.0.script_types(),
        test_types()
    )
}

fn check(dir: &Path, rules: &Rules) -> Result<Checked> {
    let checked = Folder::read(dir)?.check(rules)?;
    checked.findings().iter().for_each(|finding| eprintln!("warning: {finding}"));
    Ok(checked)
}

fn test(dir: &Path, filter: &str, rules: &Rules) -> Result<()> {
    let outcomes = check(dir, rules)?.test(filter, |outcome| {
        say(&format!(
            "{} {}",
            if outcome.error.is_some() { "FAILED" } else { "ok    " },
            outcome.name
        ))
    })?;
    ensure!(
        filter.is_empty() || !outcomes.is_empty(),
        "no test has {filter:?} in its name or its file's"
    );
    let failures = Vec::from_iter(
        outcomes
            .iter()
            .filter_map(|it| Some(format!("{}\n  in the test {:?}", it.error.as_ref()?, it.name))),
    );
    if !failures.is_empty() {
        bail!("{} of {} tests failed\n{}", failures.len(), outcomes.len(), failures.join("\n"));
    }
    say(&format!("Tests passed: {}", outcomes.len()));
    Ok(())
}

/// `copy_of` is the release that a rollback has gone to.
async fn finish(
    publisher: &Publisher,
    published: &Published,
    copy_of: Option<u64>,
    json: bool,
) -> Result<()> {
    let Published { number, is_new, tests, findings, changes } = published;
    findings.iter().for_each(|finding| eprintln!("warning: {finding}"));
    let shards = publisher.wait_for_shards(*number).await?;
    publisher.store.close().await;
    if json {
        let report = json!({"release": number, "is_new": is_new, "copy_of": copy_of, "tests": tests, "shards": shards, "changes": changes});
        say(&report.to_string());
        return Ok(());
    }
    say(&match (is_new, copy_of) {
        (false, _) => {
            format!("Nothing has changed since release {number}. Shards that run it: {shards}")
        }
        (true, None) => format!(
            "Published release {number}. Tests passed: {tests}, shards that run it: {shards}"
        ),
        (true, Some(earlier)) => format!(
            "Published release {earlier} again, as release {number}. Shards that run it: {shards}"
        ),
    });
    if let Some(Changes { regions_changed, placed, removed, losses, .. }) = changes {
        say(&format!(
            "Regions changed: {regions_changed}, things placed: {placed}, removed: {removed}"
        ));
        losses.iter().for_each(|loss| say(&format!("Loss: {loss}")));
    }
    Ok(())
}

async fn list(database: &Database) -> Result<()> {
    let all = database.open().await?.releases().await?;
    say(if all.is_empty() {
        "No release has been published"
    } else {
        "RELEASE  STATE VERSION  PUBLISHED"
    });
    for release in all {
        let age = Duration::from_secs((unix_time() as u64).saturating_sub(release.published));
        say(&format!(
            "{:<7}  {:<13}  {} ago",
            release.number,
            release.state_version,
            indicatif::HumanDuration(age)
        ));
    }
    Ok(())
}
