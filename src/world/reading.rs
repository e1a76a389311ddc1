//! Reading a world from its files or from the database.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use pampa_maps::{Import, ImportSettings};
use pampa_world::{Finding, Source};

use crate::database::Database;

/// A world's files, or else the database that holds it.
#[derive(Args)]
pub struct Origin {
    /// A folder of maps, a Tiled map or a .world, to read in place of the stored world
    path: Option<PathBuf>,
    /// sqlite://FILE or postgres://...
    #[arg(long, env = "PAMPA_DATABASE", value_name = "URL", hide_env_values = true)]
    database: Option<String>,
    #[command(flatten)]
    settings: ImportSettings,
}

impl Origin {
    /// The world, and what its import found.
    pub async fn read(&self) -> Result<(Source, Vec<Finding>)> {
        match (&self.path, &self.database) {
            (Some(path), _) => import(path, &self.settings).map(|it| (it.source, it.findings)),
            (None, Some(url)) => load(&Database { url: url.clone() }).await,
            (None, None) => bail!("name a world's files, or its --database"),
        }
    }
}

pub fn import(path: &Path, settings: &ImportSettings) -> Result<Import> {
    Ok(pampa_maps::import(path, settings, &mut progress("Reading"))?)
}

pub async fn load(database: &Database) -> Result<(Source, Vec<Finding>)> {
    let store = database.open().await?;
    let source = store.load_source().await?;
    let source = source.context("the database has no world: run `pampa world import`")?;
    Ok((source, store.world_findings().await?))
}

/// A bar on a terminal, and elsewhere a line for each quarter of the work.
pub fn progress(verb: &'static str) -> impl FnMut(&str, usize, usize) {
    let style = ProgressStyle::with_template("{prefix} {wide_bar} {pos}/{len} {msg}s");
    let bar = ProgressBar::no_length()
        .with_style(style.expect("the template is sound"))
        .with_prefix(verb);
    let mut last_quarter = None;
    move |noun, done, all| {
        if done == 0 {
            bar.reset();
            bar.set_message(noun.to_owned());
        }
        bar.set_length(all as u64);
        bar.set_position(done as u64);
        if done == all {
            last_quarter = None;
            bar.finish_and_clear();
        } else if bar.is_hidden() && last_quarter.replace(4 * done / all) != Some(4 * done / all) {
            eprintln!("{verb} {noun} {} of {all}", done + 1);
        }
    }
}
