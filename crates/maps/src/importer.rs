//! What every importer takes and returns.

use std::{ops::RangeInclusive, path::PathBuf, ptr};

use serde::Serialize;

use pampa_world::{Finding, Source, SourceMap, Terrain, Tile, World};

/// No world has more regions than this.
pub const MOST_REGIONS: usize = 10_000;

/// What cannot be learnt from a world's files. The defaults suit every known source.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Reading the files")]
pub struct ImportSettings {
    /// The world's name in NATS subjects [default: that of the folder or file]
    #[arg(long, env = "PAMPA_WORLD_NAME")]
    pub name: Option<String>,
    /// The game window, in tiles [default: 17x13]
    #[arg(long, env = "PAMPA_WORLD_WINDOW", value_name = "WxH", value_parser = size)]
    pub window: Option<[u32; 2]>,
    /// Tiled: the size of the regions to cut [default: 82x86]
    #[arg(long, env = "PAMPA_WORLD_REGION", value_name = "WxH", value_parser = size)]
    pub region: Option<[u32; 2]>,
    /// Argentum's Dat folder, or the TOML file of a Tiled world [default: the nearest]
    #[arg(long, env = "PAMPA_WORLD_DEFINITIONS", value_name = "PATH")]
    pub definitions: Option<PathBuf>,
    /// Argentum: the ground graphics that are water, as in 1505-1520,5665-5680 [default: the fork's]
    #[arg(long, env = "PAMPA_WORLD_WATER", value_name = "RANGES", value_delimiter = ',', value_parser = range)]
    pub water: Vec<RangeInclusive<u32>>,
    /// Argentum: seams to force or forbid [default: overrides.toml in the folder]
    #[arg(long, env = "PAMPA_WORLD_OVERRIDES", value_name = "FILE")]
    pub overrides: Option<PathBuf>,
    /// JSON from graphic number to a rectangle of an image [default: atlas.json in an Argentum folder]
    #[arg(long, env = "PAMPA_WORLD_ATLAS", value_name = "FILE")]
    pub atlas: Option<PathBuf>,
    /// Argentum: the client's folder, for its art [default: one inside the folder]
    #[arg(long, env = "PAMPA_WORLD_CLIENT", value_name = "FOLDER")]
    pub client: Option<PathBuf>,
    /// More keys of definitions and zones for clients to see, as in desc,creatures.maxhp
    #[arg(long, env = "PAMPA_WORLD_PUBLIC_KEYS", value_name = "KEYS", value_delimiter = ',')]
    pub public_keys: Vec<String>,
}

/// A world that has been read, and what there is to tell of it.
#[derive(Debug)]
pub struct Import {
    pub source: Source,
    /// For each of the world's maps, as the files have it before any repair.
    pub counts: Vec<Counts>,
    /// Tiles that lead elsewhere. With Tiled, also those that have become seams.
    pub teleports: usize,
    /// What was read, and as what: a line for each kind.
    pub understood: Vec<String>,
    /// Everything that was moved, dropped or ignored.
    pub findings: Vec<Finding>,
}

/// Numbers of tiles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub blocked: u64,
    pub water: u64,
    pub walkable: u64,
}

/// Is told what is being counted, such as "map", how many are done, and of how many.
pub type Progress<'a> = &'a mut dyn FnMut(&str, usize, usize);

impl Import {
    /// The report on a world that has no repairs to tell of.
    pub fn of(source: Source) -> Self {
        let (counts, teleports) = (Counts::of_maps(&source.world), source.world.teleports.len());
        Self { source, counts, teleports, understood: Vec::new(), findings: Vec::new() }
    }
}

impl Counts {
    /// The tiles of each of the world's maps. A border that two share counts once.
    pub fn of_maps(world: &World) -> Vec<Counts> {
        let count = |map: &SourceMap| {
            let is_own = |&tile: &Tile| world.map_at(tile).is_some_and(|it| ptr::eq(it, map));
            map.area.tiles().filter(is_own).map(|tile| world.terrain(tile)).collect()
        };
        world.maps.iter().map(count).collect()
    }
}

impl FromIterator<Terrain> for Counts {
    fn from_iter<I: IntoIterator<Item = Terrain>>(tiles: I) -> Self {
        let mut counts = Self::default();
        for terrain in tiles {
            match (terrain.is_wall(), terrain.is_water()) {
                (true, _) => counts.blocked += 1,
                (false, true) => counts.water += 1,
                (false, false) => counts.walkable += 1,
            }
        }
        counts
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
