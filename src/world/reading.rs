//! The flags that say where a world is and how to read it.

use std::{
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};
use clap::Args;
use pampa_world::{Finding, Import, ImportSettings, Source};

use crate::database::Database;

#[derive(Args)]
#[command(next_help_heading = "Reading the files")]
pub struct ImportFlags {
    /// The world's name in NATS subjects [default: that of the folder or file]
    #[arg(long, env = "PAMPA_WORLD_NAME")]
    name: Option<String>,
    /// The game window, in tiles [default: 17x13]
    #[arg(long, env = "PAMPA_WORLD_WINDOW", value_name = "WxH", value_parser = size)]
    window: Option<[u32; 2]>,
    /// Tiled: the size of the regions to cut [default: 82x86]
    #[arg(long, env = "PAMPA_WORLD_REGION", value_name = "WxH", value_parser = size)]
    region: Option<[u32; 2]>,
    /// Argentum's Dat folder, or the TOML file of a Tiled world [default: the nearest]
    #[arg(long, env = "PAMPA_WORLD_DEFINITIONS", value_name = "PATH")]
    definitions: Option<PathBuf>,
    /// Argentum: the ground graphics that are water, as in 1505-1520,5665-5680 [default: the fork's]
    #[arg(long, env = "PAMPA_WORLD_WATER", value_name = "RANGES", value_delimiter = ',', value_parser = range)]
    water: Vec<RangeInclusive<u32>>,
    /// Argentum: seams to force or forbid [default: overrides.toml in the folder]
    #[arg(long, env = "PAMPA_WORLD_OVERRIDES", value_name = "FILE")]
    overrides: Option<PathBuf>,
    /// JSON from graphic number to a rectangle of an image [default: atlas.json in an Argentum folder]
    #[arg(long, env = "PAMPA_WORLD_ATLAS", value_name = "FILE")]
    atlas: Option<PathBuf>,
    /// More keys of definitions and zones for clients to see, as in desc,creatures.maxhp
    #[arg(long, env = "PAMPA_WORLD_PUBLIC_KEYS", value_name = "KEYS", value_delimiter = ',')]
    public_keys: Vec<String>,
}

/// A world's files, or else the database that holds it.
#[derive(Args)]
pub struct Origin {
    /// An Argentum folder, a .tmx or a .world, to read in place of the stored world
    path: Option<PathBuf>,
    /// sqlite://FILE or postgres://...
    #[arg(long, env = "PAMPA_DATABASE", value_name = "URL", hide_env_values = true)]
    database: Option<String>,
    #[command(flatten)]
    flags: ImportFlags,
}

impl ImportFlags {
    pub fn import(&self, path: &Path) -> Result<Import> {
        let settings = ImportSettings {
            name: self.name.clone(),
            window: self.window,
            region: self.region,
            definitions: self.definitions.clone(),
            water: self.water.clone(),
            overrides: self.overrides.clone(),
            atlas: self.atlas.clone(),
            public_keys: self.public_keys.clone(),
        };
        Ok(pampa_world::import(path, &settings, &mut super::progress("Reading"))?)
    }
}

impl Origin {
    /// The world, and what its import found.
    pub async fn read(&self) -> Result<(Source, Vec<Finding>)> {
        match (&self.path, &self.database) {
            (Some(path), _) => self.flags.import(path).map(|read| (read.source, read.findings)),
            (None, Some(url)) => super::load(&Database { url: url.clone() }.open()?).await,
            (None, None) => bail!("name a world's files, or its --database"),
        }
    }
}

fn size(text: &str) -> Result<[u32; 2], &'static str> {
    let side = |text: &str| text.trim().parse().ok().filter(|&side| side > 0);
    let sides =
        text.split_once(['x', 'X']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    sides.ok_or("give a width and a height, as in 17x13")
}

fn range(text: &str) -> Result<RangeInclusive<u32>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let ends = first.trim().parse().ok().zip(last.trim().parse().ok());
    let range = ends.map(|(first, last)| first..=last).filter(|range| !range.is_empty());
    range.ok_or("give a number, or the first and the last, as in 1505-1520")
}
