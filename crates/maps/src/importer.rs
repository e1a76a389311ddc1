//! The way in for every format.

use std::{
    ops::{AddAssign, RangeInclusive},
    path::{Path, PathBuf},
};

use serde::Serialize;

use crate::{Finding, Source, SourceMap, Terrain, World, WorldError, argentum, files, tiled};

/// No world has more regions than this.
pub const MOST_REGIONS: usize = 10_000;

/// What cannot be learnt from a world's files. The defaults suit every known source.
#[derive(Clone, Debug, Default)]
pub struct ImportSettings {
    /// By default, the name of the folder or file.
    pub name: Option<String>,
    pub window: Option<[u32; 2]>,
    /// Tiled only.
    pub region: Option<[u32; 2]>,
    /// Argentum's `Dat` folder, or the TOML file of a Tiled world.
    pub definitions: Option<PathBuf>,
    /// Argentum only: the ground graphics that are water.
    pub water: Vec<RangeInclusive<u32>>,
    /// Argentum only: seams to force or forbid.
    pub overrides: Option<PathBuf>,
    pub atlas: Option<PathBuf>,
    /// [Keys for clients](crate::PublicKeys), besides those that the files name.
    pub public_keys: Vec<String>,
}

/// A world that has been read, and what there is to tell of it.
#[derive(Debug)]
pub struct Import {
    pub source: Source,
    /// For each of the world's maps, as the files have it before any mending.
    pub counts: Vec<Counts>,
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

/// Is told how many maps have been read, and of how many.
pub type Progress<'a> = &'a mut dyn FnMut(usize, usize);

/// Reads an Argentum folder, or a Tiled `.tmx` or `.world`.
pub fn import(
    path: &Path,
    settings: &ImportSettings,
    progress: Progress,
) -> Result<Import, WorldError> {
    let whole = path.canonicalize().map_err(WorldError::io(path))?;
    let misplaced = |what: &str| Err(WorldError::unusable(path, what));
    let mut import = match files::extension(path).as_str() {
        _ if path.is_dir() && settings.region.is_some() => {
            return misplaced("an Argentum world's exits fix its region size, so it cannot be set");
        }
        _ if path.is_dir() => argentum::import(&whole, settings, progress)?,
        "tmx" | "world" if !settings.water.is_empty() || settings.overrides.is_some() => {
            return misplaced("water graphics and seam overrides are for Argentum worlds only");
        }
        "tmx" | "world" => tiled::import(path, settings, progress)?,
        "tmj" | "json" => return misplaced("Tiled's JSON maps are not supported: save it as .tmx"),
        _ => return misplaced("it is not an Argentum folder, a .tmx or a .world"),
    };
    import.source.world.public_keys.add(&settings.public_keys);
    let name = &mut import.source.world.name;
    *name = subject_name(settings.name.as_ref().unwrap_or(name));
    Ok(import)
}

/// `name` as it can be a part of a NATS subject.
fn subject_name(name: &str) -> String {
    let name: String = name.to_ascii_lowercase().chars().take(40).collect();
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.map(String::from).reduce(|name, word| name + "-" + &word).unwrap_or("world".into())
}

impl World {
    /// The tiles of each of its maps.
    pub fn counts(&self) -> Vec<Counts> {
        let count = |map: &SourceMap| map.area.tiles().map(|tile| self.terrain(tile)).collect();
        self.maps.iter().map(count).collect()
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

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.blocked += other.blocked;
        self.water += other.water;
        self.walkable += other.walkable;
    }
}
