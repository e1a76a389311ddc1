//! The file in which a designer forces or forbids seams.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use serde::Deserialize;

use super::{map::Map, seams::Seam};
use crate::{Direction, WorldError, files};

#[derive(Default)]
pub struct Overrides {
    pub path: PathBuf,
    pub forced: BTreeSet<Seam>,
    pub forbidden: BTreeSet<Seam>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    force: Vec<Pair>,
    #[serde(default)]
    forbid: Vec<Pair>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pair {
    west: Option<u32>,
    east: Option<u32>,
    north: Option<u32>,
    south: Option<u32>,
}

impl Overrides {
    pub fn read(path: &Path, maps: &BTreeMap<u32, Map>) -> Result<Self, WorldError> {
        let refuse = |cause: String| WorldError::unusable(path, cause);
        let seam = |pair: &Pair| {
            let seam = match (pair.west, pair.east, pair.north, pair.south) {
                (Some(west), Some(east), None, None) => Seam::new(west, Direction::East, east),
                (None, None, Some(north), Some(south)) => Seam::new(north, Direction::South, south),
                _ => return Err(refuse("a seam needs west and east, or north and south".into())),
            };
            match [seam.first, seam.second].into_iter().find(|map| !maps.contains_key(map)) {
                Some(map) => Err(refuse(format!("there is no map {map}"))),
                None => Ok(seam),
            }
        };
        let file: File = files::read_toml(path)?;
        let forced: BTreeSet<_> = file.force.iter().map(seam).collect::<Result<_, _>>()?;
        let forbidden = file.forbid.iter().map(seam).collect::<Result<_, _>>()?;
        if let Some(seam) = forced.intersection(&forbidden).next() {
            return Err(refuse(format!("{seam} is both forced and forbidden")));
        }
        Ok(Self { path: path.into(), forced, forbidden })
    }
}
